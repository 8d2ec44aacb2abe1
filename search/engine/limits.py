"""Settings that say when a search stops, and which refinements of alpha-beta it uses."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from search.engine.time_control import TimeControl
from search.errors import check_range
from search.support.settings import CheckedSettings, setting

DEFAULT_DEPTH = 4
DEFAULT_CHANCE_DEPTH = 2  # every roll multiplies the work of a ply
MAX_DEPTH = 64
MAX_NODES = 10**15
MAX_HASH = 16_384  # MB
MAX_THREADS = 256
MAX_MS = 24 * 60 * 60 * 1000


@dataclass(frozen=True)
class Limits:
    """A search stops at whichever limit it meets first. With none, it goes to `DEFAULT_DEPTH`."""

    depth: int | None = None  # plies to search before quiescence search takes over
    nodes: int | None = None
    ms: float | None = None
    tc: TimeControl | None = None  # the clock as it stands before this move

    def __post_init__(self) -> None:
        if self.depth is not None:
            check_range("depth", self.depth, 1, MAX_DEPTH)
        if self.nodes is not None:
            check_range("nodes", self.nodes, 1, MAX_NODES)
        if self.ms is not None:
            check_range("ms", self.ms, 0.01, MAX_MS, whole=False)

    def __str__(self) -> str:
        budget = [f"{value:,} {unit}" for value, unit in ((self.nodes, "nodes"), (self.ms, "ms")) if value]
        budget += [f"a clock of {self.tc}"] if self.tc else []
        return ", ".join([f"depth {self.deepest}", *budget] if self.depth or not budget else budget)

    def or_else(self, default: "Limits") -> "Limits":
        """Return these limits, or `default` if there are none."""
        return default if self == Limits() else self

    def at_most(self, ms: float) -> "Limits":
        """Return these limits with the time capped at `ms` milliseconds."""
        return Limits(self.deepest, self.nodes, min(self.fixed_ms or ms, ms))

    @property
    def fixed_ms(self) -> float | None:
        """The time for a search that does not manage its clock, or None if time is no limit."""
        return min(1000 * self.tc.even_share, self.ms or MAX_MS) if self.tc else self.ms

    @property
    def by_depth_alone(self) -> bool:
        """Whether there is no limit on nodes or time."""
        return self.nodes is None and self.ms is None and self.tc is None

    @property
    def deepest(self) -> int:
        """The greatest depth that the search may reach, whether or not `depth` was given."""
        return self.depth or (DEFAULT_DEPTH if self.by_depth_alone else MAX_DEPTH)


ANALYSIS_LIMITS = Limits(depth=10, nodes=5_000_000)
REVIEW_LIMITS = Limits(nodes=3_000_000)  # at depth 10, a master's losing move can still look best


@dataclass(frozen=True)
class Refinements:
    """Switches that turn the refinements of alpha-beta on and off.

    At a fixed depth, the first four and the last two change only the amount of work. The others can change the value.
    """

    ordering: bool = True  # try the most promising moves first
    deepening: bool = True  # use iterative deepening: search to depth 1, 2, 3..., so that each pass guides the next
    table: bool = True  # keep searched positions in a transposition table
    line: bool = True  # keep the principal variation, which is the line of best play
    quiescence: bool = True  # play out captures before evaluating
    repetition: bool = True  # detect draws by repetition and by too many reversible plies
    quick_wins: bool = True  # prefer a quick win and a slow loss
    extend_forced: bool = False  # search one ply deeper after a move that was the only legal one
    extend_to_even: bool = False  # end lines on the searcher's turn, and two plies later if it must then capture
    manage_time: bool = True  # on a clock, prefer to stop between passes, and think longer when the best move changes
    exchanges: bool = True  # in a selective search, prune the moves that the game knows to lose material
    manners: bool = True  # with a policy, finish a decided game of Go as a person would
    selective: bool | None = None  # prune and reduce unpromising lines; None means only under a node or time limit
    star1: bool = True  # leave a chance node once its remaining outcomes cannot bring it back into the window
    star2: bool = True  # first try one move after each outcome, which may be enough to leave it

    def under(self, limits: Limits) -> "Refinements":
        """Return these refinements with `selective` decided for these limits, if it was None."""
        return replace(self, selective=not limits.by_depth_alone) if self.selective is None else self


@dataclass(frozen=True)
class Selectivity(CheckedSettings):
    """Numbers that say where a selective search prunes a line or reduces its depth.

    The defaults were tuned in checkers, and a game's `selectivity` overrides them. The margins are multiples of the
    evaluator's `pruning_scale`. With an evaluator that has none, no node is pruned by its evaluation. A game of chance
    uses only the last two numbers, and no other game uses those.
    """

    futility_depth: int = setting(4, "Reverse futility pruning applies up to this depth, and ProbCut above it.", 0, 16)
    futility_margin: float = setting(0.09, "The lead over beta, for each ply left, that prunes a node.", 0, 10)
    probcut_share: float = setting(0.42, "The depth of ProbCut's trial search, as a share of the depth left.", 0, 0.9)
    probcut_margin: float = setting(0.045, "The lead over beta, for each ply left, that the trial must show.", 0, 10)
    razoring_margin: float = setting(0.2, "A node that is this much further below alpha gets one ply less.", 0, 100)
    iir_depth: int = setting(4, "From this depth, a node with no move in the table gets one ply less.", 2, MAX_DEPTH)
    quiescence_plies: int = setting(2, "Plies past the horizon after which only one capture is tried.", 0, 16)
    lmp_moves: float = setting(6.0, "Late move pruning skips the quiet moves after this many.", 1, 4_096)
    lmp_growth: float = setting(1.5, "Moves added to that, times the square of the depth.", 0, 64)
    lmr_base: float = setting(0.5, "The late move reduction, in plies, before the terms below.", -8, 8)
    lmr_growth: float = setting(1.0, "Plies added, times log(depth) times log(the move's place in the order).", 0, 8)
    lmr_principal: float = setting(0.5, "Plies taken off on the principal variation.", -8, 8)
    lmr_forcing: float = setting(-1.0, "Plies taken off for a move that forces the reply, such as a check.", -8, 8)
    lmr_history: float = setting(1.5, "Plies taken off for a perfect history, and added for the worst.", -8, 8)
    history_rate: float = setting(0.018, "How fast history scores change, for each ply of a cutoff's depth.", 0, 1)
    hint_weight: float = setting(0.03, "The history that one point of the game's ordering hint is worth.", 0, 100)
    aspiration: float = setting(0.06, "The first window reaches this far from the last score; 0 for none.", 0, 100)
    correction_rate: float = setting(0.004, "How fast the evaluation's corrections change; 0 for none.", 0, 0.1)
    solving_moves: int = setting(8, "So near the end of the game, a search that can reach it is exact.", 0, 64)
    policy_margin: float = setting(1.1, "A move whose logit is this far below the highest is pruned.", 0, 100)
    policy_growth: float = setting(0.35, "Added to that for each ply left.", 0, 100)
    lmr_policy: float = setting(0.3, "Plies of reduction added for each unit of that gap.", -8, 8)
    candidates: int = setting(8, "The most moves that are searched further, of those that look best.", 1, 4_096)
    candidate_margin: float = setting(0.16, "The points by which such a move may look worse than the best.", 0, 200)


def selectivity_of(game: Any, **changes: float) -> Selectivity:
    """Return a game's thresholds, with any changes."""
    return _selectivity(**{**game.selectivity, **changes})


_selectivity = functools.lru_cache(typed=True)(Selectivity)  # checking the ranges takes longer than a shallow search
