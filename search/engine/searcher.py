"""The Python interface to the compiled search. It sets the options, and runs searches."""

import functools
from dataclasses import dataclass, field

import numpy as np

from search.engine import root
from search.engine.limits import MAX_HASH, MAX_MS, MAX_THREADS, Limits, Refinements, Selectivity, selectivity_of
from search.engine.opening_book import OpeningBook
from search.engine.search_state import SearchState
from search.engine.searches import search_for
from search.engine.structs import BUCKET, CHOOSE_MOVE, OPTIONS, UNLIMITED
from search.engine.thought import Thought
from search.errors import SelfplayError, check_range
from search.evaluator import SEARCHER, Evaluator
from search.game import Game
from search.game_parts.endgames import NO_TABLES
from search.pointers import address, struct
from search.position import Position
from search.support.memory import MEGABYTE

MIN_TABLE_BITS, MAX_TABLE_BITS = 8, 21  # these count the positions that a search may store; 4 kB to 32 MB
_BUCKET_BITS = 2  # one bucket is allowed for every four of those
_SPARE_BITS, _SLOW_BITS = 4, 10  # added to a table's size in bits; the second if it also caches evaluations
_NODES_PER_MS = 10_000  # a rough rate, only for sizing the table
_QUICK_DEPTH, _QUICK_NODES, _QUICK_MS = 2, 2_000, 20
_NEVER = np.zeros(1, np.int64)  # a stop flag that is never set


@dataclass(frozen=True)
class Searcher:
    """An evaluator, together with the limits and options for searching with it."""

    evaluator: Evaluator
    limits: Limits = field(default_factory=Limits)
    refinements: Refinements = field(default_factory=Refinements)
    noise: float = 0.0  # the chance of a random move in place of the best
    endgames: int = 0  # probe the endgame tables for positions with up to this many pieces; they must be loaded
    selectivity: Selectivity | None = None  # by default, the game's
    hash: int | None = None  # the table's size in MB, which is rounded down to a power of two; by default it is fitted
    threads: int = 1  # searches of one position that share a table; under a depth limit alone, only one runs
    book: OpeningBook | None = None  # an analysis ignores it
    averages_rolls: bool = False  # in a whole game, also search each chance position, which gives a better target

    def __post_init__(self) -> None:
        check_range("noise", self.noise, 0, 1, whole=False)
        check_range("threads", self.threads, 1, MAX_THREADS)
        if self.threads > 1 and not self.evaluator.is_compiled:
            raise SelfplayError("threads needs a compiled evaluator, because Python runs one thread at a time")
        if self.hash is not None:
            check_range("hash", self.hash, 1, MAX_HASH)
        if not (self.refinements.deepening or self.limits.by_depth_alone):
            raise SelfplayError("a limit on nodes or time needs deepening: leave it on, or give a depth alone")

    @property
    def is_random(self) -> bool:
        """Whether every move is random, so that searching is pointless."""
        return self.noise == 1

    @property
    def evaluates(self) -> bool:
        """Whether the evaluator has any say in the moves."""
        return not self.is_random

    @property
    def thread_count(self) -> int:
        """The number of threads that really search. With more than one, the value would not be exact."""
        return 1 if self.limits.by_depth_alone else self.threads

    def think(self, position: Position, seed: int = 0, earlier: SearchState | None = None) -> Thought:
        """Search an unfinished position, and return the chosen move.

        The seed breaks ties and decides on random moves. `earlier` is a search state to reuse, as in `prepare_state`.
        """
        assert position.outcome is None
        state, search_state = np.array(position.state, np.int64), self.prepare_state(position, earlier)
        with search_state.helping(position, seed):
            stop = _NEVER if self._is_quick(position.game) else None
            search_state.run(root.choose_move, 0, state, position.counts, seed, stop=stop)
        return search_state.thought(position)

    def _is_quick(self, game: Game) -> bool:
        """Say whether a search ends too soon to need Ctrl-C, so that starting a thread for it would only slow it."""
        limits, is_compiled = self.limits, self.evaluator.is_compiled and not game.is_in_python
        is_small = limits.deepest <= _QUICK_DEPTH or (limits.nodes or UNLIMITED) <= _QUICK_NODES
        return (is_small or (limits.ms or MAX_MS) <= _QUICK_MS) and is_compiled and not self.endgames

    def new_state(self, game: Game, options: np.ndarray | None = None) -> SearchState:
        """Return a new search state for this game, with an empty transposition table."""
        search_state = SearchState(
            game, self.options(game) if options is None else options, self.thread_count, share_table=True
        )
        for seat in range(self.thread_count):
            root.init_workspaces(search_state.searches, seat)
        return search_state

    def prepare_state(self, position: Position, earlier: SearchState | None = None) -> SearchState:
        """Return a search state that is ready to search this position, and knows its history.

        `earlier` must come from this evaluator's searches in the same game. It is reused if its table is large enough
        and the search has a node or time limit. Otherwise a new search state is made.
        """
        game, options, search_state = position.game, self.options(position.game), earlier
        if (
            search_state is None
            or options["by_depth_alone"]
            or options["table_buckets"] > search_state.table_buckets
            or len(search_state.searches) != self.thread_count
        ):
            search_state = self.new_state(game, options)
        search_state.side = position.side
        search_state.evaluator = self.evaluator.for_search(position.side, search_state.abandon)
        options["evaluator"], options["table_buckets"] = search_state.evaluator.as_struct(), search_state.table_buckets
        search_state.searches["options"], search_state.searches["task"] = options, CHOOSE_MOVE
        history = np.array(position.history, np.int64).reshape(-1, game.state_words)
        for seat in range(self.thread_count):
            root.set_history(search_state.searches, seat, history)
        return search_state

    def quiet_leaves(self, game: Game, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play out each state's captures by quiescence search, and return the states at which best play ends.

        Also return a sign for each: 1 if the same side is to move there as in the original state, and otherwise -1.
        """
        leaves, movers, search_state = states.copy(), np.zeros(len(states), np.int64), self.new_state(game)
        search_state.run(root.find_leaves, leaves, movers)
        return leaves, np.where(movers == SEARCHER, 1, -1)

    def _table_buckets(self, game: Game) -> int:
        """Return a table size no larger than the search can use, because the table is cleared for every game."""
        if self.hash is not None:
            return 1 << (self.hash * MEGABYTE // BUCKET.itemsize).bit_length() - 1
        bits = [
            MAX_TABLE_BITS if self.refinements.table else 0,
            self.limits.deepest * _bits_per_ply(game) + (_SLOW_BITS if self.evaluator.is_slow else _SPARE_BITS),
        ]
        if self.limits.nodes is not None:
            bits.append(int(self.limits.nodes).bit_length())
        if self.limits.ms is not None:
            bits.append(int(self.limits.ms * _NODES_PER_MS).bit_length())
        return 1 << max(MIN_TABLE_BITS, min(bits)) - _BUCKET_BITS

    def _soft_and_hard_ms(self) -> tuple[float, float]:
        """Return the time after which no pass begins, and the time at which the search stops. 0 means never."""
        limits = self.limits
        if limits.tc is None or not self.refinements.manage_time:
            return 0, limits.fixed_ms or 0
        soft, hard = limits.tc.soft_and_hard()
        return 1000 * soft, min(1000 * hard, limits.ms or MAX_MS)

    def options(self, game: Game) -> np.ndarray:
        """Return the `OPTIONS` struct for this game."""
        limits, (soft_ms, hard_ms) = self.limits, self._soft_and_hard_ms()
        refinements = self.refinements.under(limits)
        depth = limits.deepest if refinements.selective else min(limits.deepest, game.max_plies)
        search = search_for(game, refinements.selective)
        has_manners = refinements.manners and bool(self.evaluator.policy and game.kernels.idleness)
        return struct(
            OPTIONS,
            evaluator=self.evaluator.as_struct(),
            tables=game.require_endgames().as_struct(self.endgames) if self.endgames else NO_TABLES,
            grow_at=0,
            rollout_plies=game.max_plies,
            scores_are_payoffs=game.has_chance,
            book_at=address(self.book.moves) if self.book else 0,
            book_size=len(self.book.moves) if self.book else 0,
            book_words=game.state_words - game.history_words,
            depth=depth,
            nodes=limits.nodes or UNLIMITED,
            nanoseconds=int(hard_ms * 1e6),
            soft_nanoseconds=int(soft_ms * 1e6),
            table_buckets=self._table_buckets(game),
            noise=self.noise,
            averages_rolls=self.averages_rolls,
            pruning_scale=self.evaluator.pruning_scale,
            is_slow=self.evaluator.is_slow and refinements.table,
            reduces=search.reduces,
            follows_policy=search.reduces and refinements.ordering and self.evaluator.policy is not None,
            by_depth_alone=limits.by_depth_alone,
            **vars(refinements) | {"manners": has_manners},
            **vars(self.selectivity or selectivity_of(game)),
            **search.addresses,
        )


@functools.lru_cache(typed=True)  # two versions of a game in a notebook are equal, but for their class
def _bits_per_ply(game: Game) -> int:
    """Estimate how fast alpha-beta's tree grows: by the square root of the number of moves, for each ply."""
    return max((len(game.start().moves()).bit_length() - 1) // 2, 1)
