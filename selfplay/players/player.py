"""`Player` is the interface of anything that chooses moves. The searching and the perfect player implement it here."""

import copy
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from search.engine.limits import Limits, Selectivity, selectivity_of
from search.engine.search_state import SearchState
from search.engine.searcher import Searcher
from search.engine.searches import search_for
from search.engine.thought import Thought
from search.engine.time_control import TimeControl
from search.errors import SelfplayError, printable
from search.game import Game
from search.games import load_game
from search.position import Position
from search.support.memory import MEGABYTE, allocating
from search.support.settings import NumericOption

if TYPE_CHECKING:
    from models.model import Model
    from search.exact.equities import EquitySolver
    from search.exact.solver import Solver

SEED_BITS = 63
GAME_TABLES = "a table for each side of its game"


class Player(ABC):
    """A player chooses moves in one game. Subclass this and write `choose` to make your own.

    The other methods have defaults that suit a player without limits, memory or resources. Override `within` and
    `at_most` if it has search limits, `for_one_game` if it remembers anything between moves, and `close` if it holds a
    resource such as a process.

    Args:
        name: The name to show in results and game records.
        game: The `Game` to play, or its name.
        seed: The seed for calls of `think` that give none.

    Attributes:
        name: The player's name.
        game: The `Game` that it plays.
        origin: What its checkpoint says about its training, such as the `generation`. It is empty for a player without
            a checkpoint.
        numeric_options: The options in its name that `selfplay tune` can change, with their values and ranges.
        time_control: The clock with which it begins each game of a match, or None if it cannot lose on time.
        games_per_core: How many of its games a match should run on each core. More suits a player that mostly waits.

    Example:
        >>> import selfplay
        >>> class FirstMove(selfplay.Player):
        ...     def choose(self, position, seed):
        ...         return selfplay.Thought(min(position.moves()))
        >>> player = FirstMove("first", "checkers")
        >>> player.think(player.game.start()).move
        '10-14'
        >>> selfplay.play_match(player, "material", games=2, depth=1).games
        2
    """

    numeric_options: Mapping[str, NumericOption] = MappingProxyType({})
    time_control: TimeControl | None = None
    games_per_core = 1
    file_digest = ""  # of the Python file that defines it, with its helpers, so that a journal notices an edit

    def __init__(self, name: str, game: Game | str, seed: int = 0) -> None:
        self.name = printable(str(name))
        self.game = load_game(game)
        self.origin: Mapping[str, Any] = {}
        self._seeds = random.Random(seed)

    @abstractmethod
    def choose(self, position: Position, seed: int) -> Thought:
        """Choose a move. Subclasses implement this, and callers use `think`.

        A match calls this from several threads at once, so it must be thread-safe.

        Args:
            position: An unfinished position of this player's game.
            seed: The seed for all of this call's random choices. Matches are repeatable only if no other source of
                randomness is used.

        Returns:
            A `Thought` whose `move` is one of `position.moves()`. Its other fields are optional.

        Raises:
            ForfeitError: The player cannot go on. In a match it then loses this game.
        """

    def think(self, position: Position, seed: int | None = None) -> Thought:
        """Check the position, and return the player's move in it.

        Args:
            position: An unfinished position of this player's game.
            seed: The seed for random choices. By default, each call takes the next from the player's own sequence.

        Returns:
            A `Thought`, which holds the move, its score and the expected continuation.

        Raises:
            SelfplayError: The position is finished, is one where chance moves, or belongs to another game.
        """
        self.check_plays(position.game)
        if position.outcome is not None:
            raise SelfplayError(f"there is no move to find: the game is over in {position}")
        if position.chances():
            raise SelfplayError(f"chance moves in {position}: first play one of {', '.join(position.moves())}")
        seed = self._seeds.getrandbits(SEED_BITS) if seed is None else int(seed) % 2**SEED_BITS
        thought = self.choose(position, seed)
        if thought.expected_payoff or not thought.score:
            return thought
        return replace(thought, expected_payoff=float(search_for(self.game).expected_payoffs(thought.score, self.game)))

    def within(self, limits: Limits) -> "Player":
        """Return a copy with other limits on depth, nodes and time. A player without limits returns itself."""
        return self

    def at_most(self, ms: float) -> "Player":
        """Return a copy that also keeps each move within `ms` milliseconds. A quick player returns itself."""
        return self

    def on_clock(self, tc: TimeControl) -> "Player":
        """Return a player that keeps to this clock. A match calls this before each move if `time_control` is set."""
        return self

    def for_one_game(self) -> AbstractContextManager["Player"]:
        """Return a context manager that gives the player of a single game. A match enters it once for each game.

        A player that remembers anything between moves should give a copy with its own memory, because games run
        concurrently.
        """
        return nullcontext(self)

    def close(self) -> None:  # noqa: B027  (most players hold nothing)
        """Release any resources that the player holds, such as an engine's processes.

        A match closes the players that it loaded itself, but not a `Player` that was passed to it.
        """

    def check_plays(self, game: Game) -> None:
        """Raise `SelfplayError` unless this player plays the given game."""
        if game != self.game:
            raise SelfplayError(f"{self.name} plays {self.game.name}, not {game.name}")

    def __repr__(self) -> str:
        return f"<{self.game.name} player {self.name}>"


class SearchPlayer(Player):
    """Runs a search with an evaluator."""

    def __init__(self, name: str, game: Game, searcher: Searcher, seed: int = 0) -> None:
        super().__init__(name, game, seed)
        self.searcher = searcher
        self.load_model: Callable[[], Model] | None = None  # of a checkpoint; the searcher needs only its evaluator
        self.time_control = searcher.limits.tc
        self.numeric_options = _selectivity_options(searcher, game)
        self._search_state: SearchState | None = None  # see `for_one_game`

    def choose(self, position: Position, seed: int) -> Thought:
        return self.searcher.think(position, seed, self._search_state)

    def for_one_game(self) -> AbstractContextManager["SearchPlayer"]:
        """Give a copy that keeps its search state, such as the transposition table, from one move to the next."""
        if self.time_control:  # compile before the clock runs
            self.within(Limits(depth=1)).choose(self.game.start(), 0)
        player = copy.copy(self)
        player._search_state = self.searcher.new_state(self.game)
        return nullcontext(player)

    def within(self, limits: Limits) -> "SearchPlayer":
        limited = copy.copy(self)
        if not self.searcher.is_random:
            refinements = replace(self.searcher.refinements, deepening=True)
            limited.searcher = replace(self.searcher, limits=limits, refinements=refinements)
            limited.time_control = limits.tc
        return limited

    def on_clock(self, tc: TimeControl) -> "SearchPlayer":
        return self.within(replace(self.searcher.limits, tc=tc))

    def at_most(self, ms: float) -> "SearchPlayer":
        searcher, capped = self.searcher, self.within(self.searcher.limits.at_most(ms))
        # A time limit normally turns on selective search, but a cap must not change how a fixed-depth player searches.
        selective = searcher.refinements.under(searcher.limits).selective
        capped.searcher = replace(
            capped.searcher, refinements=replace(capped.searcher.refinements, selective=selective)
        )
        return capped


class PerfectPlayer(Player):
    """Picks at random among the solver's best moves. It raises `OutOfReachError` if the solver does."""

    def __init__(self, name: str, solver: "Solver | EquitySolver", seed: int = 0) -> None:
        super().__init__(name, solver.game, seed)
        self._solver = solver

    def choose(self, position: Position, seed: int) -> Thought:
        score, moves, nodes = self._solver.best(position)
        move = random.Random(seed).choice(moves)
        return Thought(move, float(score * self.game.margin_unit), [move], 0, nodes, self._solver.payoff_of(score))

    def final_score(self, position: Position) -> float:
        """Return the score of a finished game, on the solver's scale."""
        return self._solver.final_score(position)

    def at_most(self, ms: float) -> "PerfectPlayer":
        capped = copy.copy(self)
        capped._solver = self._solver.at_most(ms / 1000)
        return capped


def table_megabytes(player: Player) -> int:
    """Return the size of the table that the player's option `hash` asks for, or 0 without that option."""
    wanted = player.searcher.hash if isinstance(player, SearchPlayer) else None
    return 1 << int(wanted).bit_length() - 1 if wanted else 0


def check_tables_fit(megabytes: int, workers: int, each_has: str = "a table") -> None:
    """Refuse tables of this size for each worker, unless the machine can hold them all at once.

    The system grants each table on its own, and would kill the program later as they fill. So ask it for their sum.
    """
    options = "hash or --workers" if workers > 1 else "hash"
    with allocating(total := megabytes * workers, f"{options}; each worker has {each_has}"):
        np.empty(total * MEGABYTE, np.uint8)


def _selectivity_options(searcher: Searcher, game: Game) -> dict[str, NumericOption]:
    """Return the thresholds of the selective search that have an effect on this searcher."""
    if not searcher.evaluates or not searcher.refinements.under(searcher.limits).selective:
        return {}
    selectivity = searcher.selectivity or selectivity_of(game)
    prunes = math.isfinite(searcher.evaluator.pruning_scale)
    return {
        name: NumericOption(getattr(selectivity, name), low, high, field.type is int)
        for name, field in Selectivity.flags().items()
        for low, high in [field.metadata["range"]]
        if name in search_for(game, is_selective=True).thresholds
        and (prunes or not name.startswith(("futility_", "probcut_", "razoring_", "aspiration", "correction_")))
        and (game.kernels.moves_left is not None or not name.startswith("solving_"))
        and not any(word in name for word in (("history", "hint") if searcher.evaluator.policy else ("policy",)))
    }
