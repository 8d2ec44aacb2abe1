"""This is the Python interface to the compiled search. It sets the options, owns the buffers and reads the results."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from search.engine import playout, root
from search.engine.clock import CLOCK
from search.engine.limits import MAX_HASH, MAX_MS, MAX_THREADS, Limits, Refinements, Selectivity
from search.engine.structs import CHOOSE_MOVE, ENTRY, MAX_PLY, OPTIONS, PLY, SEARCH, UNLIMITED
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError, check_range
from search.evaluator import SEARCHER, Evaluator
from search.game import Game
from search.game_parts.endgames import NO_TABLES
from search.game_parts.rules import EXTRA_TURNS, PAYOFFS
from search.pointers import address, aligned_copy, struct
from search.position import Position
from search.support.threads import check_not_stopped, interruptibly, open_workers

MIN_TABLE_BITS, MAX_TABLE_BITS = 8, 21  # 4 kB to 32 MB
_SPARE_BITS, _SLOW_BITS = 4, 10  # added to a table's size in bits; the second if it also caches evaluations
_MEGABYTE = 1 << 20
_NODES_PER_MS = 10_000  # a rough rate, only for sizing the table
_PLIES_PER_CALL = 1 << 15


@dataclass(frozen=True)
class Thought:
    """A `Thought` is a player's chosen move, with what its search found out.

    Attributes:
        move: The move, in the game's notation. A player of your own needs to give only this.
        score: The position's value for the side to move, in the evaluator's units. A win in n plies scores 10,000 - n,
            and a loss scores the negative of that.
        line: The expected moves of both sides (the principal variation), starting with `move`.
        depth: The greatest depth that was searched completely, in plies. It is 0 for a move made without search.
        nodes: The number of positions that the search visited.

    Example:
        >>> import selfplay
        >>> game = selfplay.load_game("tictactoe")
        >>> thought = selfplay.load_player("heuristic", game, depth=2).think(game.parse("XX.OO...."))
        >>> thought.move, thought.score, thought.line
        ('2', 9999.0, ['2'])
    """

    move: str
    score: float = 0.0
    line: list[str] = field(default_factory=list)
    depth: int = 0
    nodes: int = 0

    @staticmethod
    def found_by(search: np.void, position: Position, depth: int) -> "Thought":
        """Return the best move that a compiled search's `SEARCH` struct holds, after it has completed `depth`."""
        line = search["lines"][0, : search["line_ends"][0]]
        return thought_from(position, line, search["score"], depth, search["nodes"])


def thought_from(position: Position, line: np.ndarray, score: float, depth: int, nodes: int) -> Thought:
    """Build a `Thought` from a compiled search's results, in which `line` holds move codes."""
    moves = position.game.spell_moves(position.state, position.side, line.tolist())
    return Thought(moves[0], float(score) + 0.0, moves, int(depth), int(nodes))  # adding 0.0 turns -0.0 into 0.0


@dataclass(frozen=True)
class Searcher:
    """A `Searcher` is an evaluator together with the limits and options for searching with it."""

    evaluator: Evaluator
    limits: Limits = field(default_factory=Limits)
    refinements: Refinements = field(default_factory=Refinements)
    noise: float = 0.0  # the chance of a random move in place of the best
    endgames: int = 0  # probe the endgame tables for positions with up to this many pieces; they must be loaded
    selectivity: Selectivity = field(default_factory=Selectivity)
    hash: int | None = None  # the table's size in MB, which is rounded down to a power of two; by default it is fitted
    threads: int = 1  # searches of one position that share a table; under a depth limit alone, only one runs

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
        """This is true if every move is random, so that searching is pointless."""
        return self.noise == 1

    @property
    def thread_count(self) -> int:
        """This is the number of threads that really search. With more than one, the value would not be exact."""
        return 1 if self.limits.by_depth_alone else self.threads

    def think(self, position: Position, seed: int = 0, earlier: "SearchState | None" = None) -> Thought:
        """Search an unfinished position, and return the chosen move.

        The seed breaks ties and decides on random moves. `earlier` is a search state to reuse, as in `prepare_state`.
        """
        assert position.outcome is None
        state, search_state = np.array(position.state, np.int64), self.prepare_state(position, earlier)

        def search_until(stop: np.ndarray) -> None:
            search_state.watch(stop)
            with search_state.helping(position, seed):
                root.choose_move(search_state.searches, 0, state, len(position.history), seed)

        interruptibly(search_until)
        search_state.check()
        search, thought = search_state.searches[0], search_state.thought(position)
        # The search's score belongs to the best move, so a random move reports the static evaluation instead.
        return replace(thought, score=self.evaluator(position), depth=0) if search["is_random"] else thought

    def new_state(self, game: Game) -> "SearchState":
        """Return a new search state for this game, with an empty transposition table."""
        search_state = SearchState(game, self.options(game), self.thread_count, share_table=True)
        for seat in range(self.thread_count):
            root.init_workspaces(search_state.searches, seat)
        return search_state

    def prepare_state(self, position: Position, earlier: "SearchState | None" = None) -> "SearchState":
        """Return a search state that is ready to search this position, and knows its history.

        `earlier` must come from this evaluator's searches in the same game. It is reused if its table is large enough
        and the search has a node or time limit. Otherwise a new search state is made.
        """
        game, options, search_state = position.game, self.options(position.game), earlier
        if (
            search_state is None
            or options["by_depth_alone"]
            or options["table_entries"] > search_state.table_entries
            or len(search_state.searches) != self.thread_count
        ):
            search_state = self.new_state(game)
        search_state.evaluator = self.evaluator.for_search(position.side, search_state.abandon)
        options["evaluator"], options["table_entries"] = search_state.evaluator.as_struct(), search_state.table_entries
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

        def search_until(stop: np.ndarray) -> None:
            search_state.watch(stop)
            root.find_leaves(search_state.searches, leaves, movers)

        interruptibly(search_until)
        return leaves, np.where(movers == SEARCHER, 1, -1)

    def _table_entries(self, game: Game) -> int:
        """Return a table size no larger than the search can use, because the table is cleared for every game."""
        if self.hash is not None:
            return 1 << (self.hash * _MEGABYTE // ENTRY.itemsize).bit_length() - 1
        bits = [
            MAX_TABLE_BITS if self.refinements.table else 0,
            self.limits.deepest * _bits_per_ply(game) + (_SLOW_BITS if self.evaluator.is_slow else _SPARE_BITS),
        ]
        if self.limits.nodes is not None:
            bits.append(int(self.limits.nodes).bit_length())
        if ms := self._soft_and_hard_ms()[1]:
            bits.append(int(ms * _NODES_PER_MS).bit_length())
        return 1 << max(MIN_TABLE_BITS, min(bits))

    def _soft_and_hard_ms(self) -> tuple[float, float]:
        """Return the time after which no pass begins, and the time at which the search stops. 0 means never."""
        limits = self.limits
        if limits.tc is None or not self.refinements.manage_time:
            return 0, limits.fixed_ms or 0
        soft, hard = limits.tc.soft_and_hard()
        return 1000 * soft, min(1000 * hard, limits.ms or MAX_MS)

    def options(self, game: Game) -> np.ndarray:
        """Return the `OPTIONS` struct for this game, or raise `SelfplayError` if alpha-beta cannot play it."""
        game.check_supported_by("alpha-beta search", EXTRA_TURNS, PAYOFFS)
        limits, (soft_ms, hard_ms) = self.limits, self._soft_and_hard_ms()
        refinements = self.refinements.under(limits)
        depth = limits.deepest if refinements.selective else min(limits.deepest, game.max_plies)
        return struct(
            OPTIONS,
            evaluator=self.evaluator.as_struct(),
            tables=game.require_endgames().as_struct(self.endgames) if self.endgames else NO_TABLES,
            depth=depth,
            nodes=limits.nodes or UNLIMITED,
            nanoseconds=int(hard_ms * 1e6),
            soft_nanoseconds=int(soft_ms * 1e6),
            table_entries=self._table_entries(game),
            noise=self.noise,
            pruning_scale=self.evaluator.pruning_scale,
            is_slow=self.evaluator.is_slow and refinements.table,
            by_depth_alone=limits.by_depth_alone,
            **vars(refinements),
            **vars(self.selectivity),
        )


@functools.cache
def _bits_per_ply(game: Game) -> int:
    """Estimate how fast alpha-beta's tree grows: by the square root of the number of moves, for each ply."""
    return max((len(game.start().moves()).bit_length() - 1) // 2, 1)


class Lineup:
    """A `Lineup` plays games among a list of searchers. Any number of threads may use one lineup at once."""

    def __init__(self, game: Game, searchers: Sequence[Searcher]) -> None:
        self._game, self._rules = game, game.rules  # build the cached struct now, so that threads cannot race to do so
        self._searchers = tuple(searchers)  # keep them alive, because the options hold addresses of their weights
        self._all_options = np.concatenate([searcher.options(game) for searcher in searchers])

    def play(
        self, seats: np.ndarray, openings: np.ndarray, seeds: np.ndarray, max_plies: int | None, stop: np.ndarray
    ) -> Trajectories:
        """Play a batch of games in compiled code, and return their trajectories.

        Game g starts from the state `openings[g]` with the seed `seeds[g]`. `seats[g]` holds the indices of its two
        searchers, of which the first moves first. A game is drawn after `max_plies` plies, or the game's own limit if
        that is None. `stop` is the stop flag of the worker that makes this call.
        """
        game, parts, done, max_plies = self._game, [], 0, max_plies or self._game.max_plies
        search_state = SearchState(game, self._all_options[np.unique(seats)], 2)
        search_state.watch(stop)
        search_state.searches["rules"]["max_plies"] = max_plies
        room = max_plies + _PLIES_PER_CALL
        states, plies = np.empty((room, game.state_words), np.int64), np.empty(room, PLY)
        while done < len(seats):
            payoffs, lengths = np.empty((2, len(seats) - done), np.int64)
            games = (seats[done:], openings[done:], seeds[done:])
            count = playout.play_out(search_state.searches, self._all_options, *games, payoffs, lengths, states, plies)
            check_not_stopped()
            used = lengths[:count].sum()
            parts.append(Trajectories(payoffs[:count], lengths[:count], states[:used].copy(), plies[:used].copy()))
            done += count
        return Trajectories.join(parts)


class SearchState:
    """A `SearchState` owns an array of `SEARCH` structs, and the buffers that they point to."""

    def __init__(self, game: Game, all_options: np.ndarray, count: int = 1, share_table: bool = False) -> None:
        """Allocate `count` structs, with buffers that are large enough for any of `all_options`.

        Each struct starts with the first options. Call `root.init_workspaces` or `root.clear` before using it.
        """
        self.table_entries = int(all_options["table_entries"].max())
        self._tables = np.zeros((1 if share_table else count, self.table_entries), ENTRY)
        workspace = np.empty(all_options["evaluator"]["dimension_count"].max(), np.int64)
        self._workspaces = [[aligned_copy(workspace) for _ in range(2)] for _ in range(count)]
        self._stacks = [game.room_for_children(MAX_PLY + 1) for _ in range(count)]
        self.searches = np.zeros(count, SEARCH)
        self.searches["rules"], self.searches["options"] = game.rules, all_options[0]
        self.searches["workspaces_at"] = [[address(workspace) for workspace in sides] for sides in self._workspaces]
        self.searches["table_at"] = [address(table) for table in self._tables]
        self.searches["stack_at"] = [address(stack) for stack in self._stacks]
        self.searches["clock_at"] = CLOCK
        self.evaluator: Evaluator | None = None  # this keeps alive an evaluator that was made for one search
        self._failure: BaseException | None = None

    @contextmanager
    def helping(self, position: Position, seed: int) -> Iterator[None]:
        """Run all the searches but the first on threads of their own, until the block ends.

        This is Lazy SMP: the helpers search the same position, and help only by what they leave in the shared table.
        The table has no locks. A clash of two writes is rare, and costs one wrong value at worst.
        """
        if len(self.searches) == 1:
            yield
            return
        state, reversible = np.array(position.state, np.int64), len(position.history)
        with open_workers(len(self.searches) - 1) as helpers:
            self.searches["nodes"] = 0
            for seat in range(1, len(self.searches)):
                self.searches["stop_at"][seat] = address(helpers.stop)
                helpers.start(functools.partial(root.choose_move, self.searches, seat, state, reversible, seed ^ seat))
            yield

    def thought(self, position: Position) -> Thought:
        """Return the first search's best move so far, with the nodes of all the searches."""
        thought = Thought.found_by(self.searches[0], position, self.searches[0]["depth"])
        return replace(thought, nodes=int(self.searches["nodes"].sum()))

    def abandon(self, cause: BaseException) -> None:
        """End the running search from inside an evaluator's callback. `check` then raises `cause`."""
        self._failure = self._failure or cause
        self.searches["max_nodes"] = self.searches["next_check"] = 0

    def check(self) -> None:
        """Raise the exception that was passed to `abandon`, if there was one, and forget it."""
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure

    def watch(self, stop: np.ndarray) -> None:
        """Set the flag with which another thread can stop the search. Call this before running a search."""
        self._stop = stop
        self.searches["stop_at"][: 1 if len(self._tables) == 1 else None] = address(stop)  # helpers have their own
