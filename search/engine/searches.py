"""The contract of a search, and the table of searches. `search_for` chooses one by what the game declares.

`root.py` deepens, keeps to the limits and breaks ties for every search. A search supplies the three kernels below.
Their values are scores for the side to move, in the search's own units.

    search_node(search, state, children, depth, ply, mover, counts, alpha, beta)
        returns the score of `state`, or a bound on it if that lies outside (alpha, beta). `children` is free space on
        the move stack, `depth` the plies left to the horizon, and `ply` the plies from the root. `mover` is `SEARCHER`
        or `OPPONENT`, and `counts` holds the draw counts. The result means nothing once `search.stopped` is set
    rank_root(search, state, children, count, depth, first_child)
        ranks the root's moves for `take_next`, with `first_child` at the top, and returns how many of them to search.
        It returns 0 to have them all searched in turn
    estimate_root(search, state)
        returns the root's score without searching

A score is for showing, and for comparing with one that a person gave. Whatever calculates with a search's result, such
as a training target or the size of a mistake, takes the expected payoff that comes with it in a `Thought` and in
`Trajectories`. That is in the game's points, whichever search found it.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from importlib import import_module

import numpy as np
import numpy.typing as npt

from search.compiler import address_of
from search.engine.limits import ANALYSIS_LIMITS, DEFAULT_CHANCE_DEPTH, REVIEW_LIMITS, Limits, Selectivity
from search.engine.structs import KERNELS
from search.evaluator import MAX_EVALUATION, WIN
from search.game import Game


class Search(ABC):
    """A way to search below the root, with the meaning of its scores and the limits that suit it.

    Attributes:
        module: The name of the module that defines its three kernels. Importing it compiles them.
        reduces: Whether the root first tries its later moves with a null window and less depth.
        thresholds: The fields of `Selectivity` that it reads when a player is selective.
        default_limits: The limits of a player that was given none.
        analysis_limits: The limits of an analysis that was given none.
        review_limits: The same, for each move of a game.
        mistakes: The least that a blunder, a mistake and a dubious move lose, as shares of `clear_lead`.
    """

    module: str
    reduces = False
    thresholds: tuple[str, ...] = ()
    default_limits: Limits
    analysis_limits: Limits
    review_limits: Limits
    mistakes: tuple[float, float, float]

    @cached_property
    def addresses(self) -> dict[str, int]:
        """The kernels' addresses, by their fields in `OPTIONS`."""
        kernels = import_module(self.module)
        return {f"{name}_at": address_of(getattr(kernels, name), kind) for name, kind in KERNELS.items()}

    @abstractmethod
    def expected_payoffs(self, scores: npt.ArrayLike, game: Game) -> np.ndarray:
        """Convert scores to expected payoffs, in points."""

    @abstractmethod
    def final_score(self, payoff: int) -> float:
        """Return the score of a game that has just ended with this payoff."""

    @abstractmethod
    def clear_lead(self, game: Game) -> float:
        """Return the expected payoff at which a game counts as decided, and a graph of it ends."""

    @abstractmethod
    def depth_like(self, depth: int) -> int:
        """Return the depth to use where alpha-beta would search to this one."""


class Expectiminimax(Search):
    """The search for games of chance. It averages its scores, so they are expected payoffs already."""

    module = "search.engine.expectiminimax"
    thresholds = ("candidates", "candidate_margin")
    default_limits = analysis_limits = review_limits = Limits(DEFAULT_CHANCE_DEPTH)
    mistakes = (0.16, 0.08, 0.04)

    def expected_payoffs(self, scores: npt.ArrayLike, game: Game) -> np.ndarray:
        return np.asarray(scores)

    def final_score(self, payoff: int) -> float:
        return payoff

    def clear_lead(self, game: Game) -> float:
        return 1  # larger leads are rare

    def depth_like(self, depth: int) -> int:
        return max(depth.bit_length() - 1, 1)  # every roll multiplies the work of a ply


class Negamax(Search):
    """Exact alpha-beta. A score is an evaluation, or `WIN` for each point of a forced win, less its plies.

    Unlike expected payoffs, such scores keep large leads apart, and put a quicker win first.
    """

    module = "search.engine.negamax"
    default_limits, analysis_limits, review_limits = Limits(), ANALYSIS_LIMITS, REVIEW_LIMITS
    mistakes = (0.5, 0.24, 0.12)

    def expected_payoffs(self, scores: npt.ArrayLike, game: Game) -> np.ndarray:
        is_forced = np.abs(scores) > MAX_EVALUATION
        return np.where(is_forced, np.round(np.divide(scores, WIN)), game.max_payoff * np.tanh(scores))

    def final_score(self, payoff: int) -> float:
        return payoff * WIN

    def clear_lead(self, game: Game) -> float:
        return game.max_payoff

    def depth_like(self, depth: int) -> int:
        return depth


class Selective(Negamax):
    """Alpha-beta that prunes and reduces unpromising lines."""

    module = "search.engine.selective"
    reduces = True
    thresholds = tuple(name for name in Selectivity.flags() if name not in Expectiminimax.thresholds)


SEARCHES: dict[str, Search] = {"negamax": Negamax(), "selective": Selective(), "expectiminimax": Expectiminimax()}


def search_for(game: Game, is_selective: bool | None = False) -> Search:
    """Return the search that plays a game. Being selective changes neither its scores' meaning nor its limits."""
    return SEARCHES["expectiminimax" if game.has_chance else "selective" if is_selective else "negamax"]
