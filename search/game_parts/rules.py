"""A game's rules: its kernels, their size limits, and the methods that call them from Python."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from search.bits import WORD_BITS
from search.compiler import Kernel
from search.errors import SelfplayError, check_range
from search.game_parts import walks
from search.game_parts.endgames import EndgameTables
from search.game_parts.guard import Guard, guarded_address
from search.pointers import SCRATCH_WORDS, address, struct
from search.position import State
from search.rules import MAX_IDLE_PLIES, MAX_MOVES, MAX_PAYOFF, RULES, SIGNATURES, STATE

_BUILT_IN_PACKAGE = "search.games."
_NODES_BETWEEN_CHECKS = (256, 4)  # of the clock: in a compiled game, and in Python
_PERFT_CHUNK = 1 << 12  # this many states are expanded at a time

# The traits of a game that an algorithm may not support. The strings appear in the error message.
EXTRA_TURNS, PAYOFFS, CHANCE_MOVES = "extra turns", "wins worth more than one point", "chance"


@dataclass(frozen=True)
class Kernels:
    """A game's compiled functions. `search.rules` states the contract of each."""

    status: Kernel
    expand: Kernel
    features: Kernel
    margin: Kernel = None
    payoff: Kernel = None
    generate: Kernel = None
    make_move: Kernel = None
    null_move: Kernel = None
    loses_exchange: Kernel = None
    ending_counts: Kernel = None
    derive: Kernel = None
    move_square: Kernel = None
    idleness: Kernel = None
    moves_left: Kernel = None


class GameRules(ABC):
    """The part of a game that says which moves are legal and who has won. It works on states, not on text.

    A game must set the attributes that have no default. Buffers are sized from `state_words`, `max_moves` and
    `max_plies`, so those three must never be too small. A `states` argument is a contiguous int64 array with one state
    in each row.

    Attributes:
        name: The name by which commands and checkpoints refer to the game.
        sides: The names of side 0, which moves first, and side 1.
        kernels: The compiled functions that hold the rules.
        sizes: The game's own parameters, such as a board's width. They are passed to every kernel.
        has_extra_turns: Whether any move is flagged `EXTRA_TURN`.
        max_payoff: The most points that a win can be worth. Above 1, the game needs a `payoff` kernel.
        has_chance: Whether any position has the status `CHANCE`.
        state_words: The number of int64 words in a state.
        max_moves: The most legal moves in any position.
        max_plies: The most plies in one game.
        margin_unit: The points that one unit of the `margin` kernel stands for, such as 0.5 where half points occur.
        holds_history: Whether a state includes earlier positions, which its text leaves out.
        history_words: How many words at the end of a state hold those positions. An opening book and a selective
            search ignore them.
        digested_words: How many words at the end of a state a key leaves out, because an earlier word is their hash.
        is_small: Whether the solver can solve the starting position within seconds.
        can_repeat: Whether any move is reversible, so that a position can occur twice.
        moves_outlast_game: Whether a drawn position can still have legal moves, as with two bare kings in chess.
        is_in_python: Whether the kernels call back into Python, which makes a node about a hundred times as slow.
        max_idle_plies: The number of reversible plies in a row after which the game is drawn.
    """

    name: str
    sides: tuple[str, str]

    kernels: Kernels
    sizes: Sequence[int] = ()

    # An algorithm that lacks one of these three checks with `check_supported_by`.
    has_extra_turns = False
    max_payoff = 1
    has_chance = False

    state_words: int
    max_moves: int
    max_plies: int
    margin_unit: float = 1
    holds_history = False
    history_words = digested_words = 0
    is_small = False
    can_repeat = False
    moves_outlast_game = False
    is_in_python = False
    max_idle_plies = MAX_IDLE_PLIES

    @property
    @abstractmethod
    def feature_count(self) -> int:
        """The number of features, which are the inputs that every network takes."""

    @property
    def feature_words(self) -> int:
        """The number of int64 words that hold the features as bits."""
        return -(-self.feature_count // WORD_BITS)

    @property
    @abstractmethod
    def input_count(self) -> int:
        """The number of features and derived inputs together."""

    @property
    @abstractmethod
    def board_squares(self) -> int:
        """The number of squares that lie on the board. Any others come last, and stand for other state."""

    @property
    def input_words(self) -> int:
        return -(-self.input_count // WORD_BITS)

    @property
    def is_built_in(self) -> bool:
        return type(self).__module__.startswith(_BUILT_IN_PACKAGE)

    @property
    def has_margin(self) -> bool:
        return self.kernels.margin is not None

    @property
    def indexed_words(self) -> int:
        """How many of a state's items a user's kernel may index."""
        return self.state_words

    def check_supported_by(self, algorithm: str, *supported: str) -> None:
        """Raise `SelfplayError` if the game has a trait that the named algorithm does not support.

        `supported` lists the traits that it does support, out of `EXTRA_TURNS`, `PAYOFFS` and `CHANCE_MOVES`.
        """
        traits = {EXTRA_TURNS: self.has_extra_turns, PAYOFFS: self.max_payoff > 1, CHANCE_MOVES: self.has_chance}
        if unsupported := [trait for trait, has_it in traits.items() if has_it and trait not in supported]:
            raise SelfplayError(f"{self.name} has {' and '.join(unsupported)}, which {algorithm} does not support")

    @cached_property
    def rules(self) -> np.ndarray:
        """The game as compiled code takes it: an array that holds one `RULES` struct.

        The first use checks the game's limits, and compiles its kernels or loads them from the cache.
        """
        check_range("a game's feature count", self.feature_count, 1, SCRATCH_WORDS * WORD_BITS)
        check_range("that count with the derived inputs", self.input_count, 1, SCRATCH_WORDS * WORD_BITS)
        check_range("max_moves", self.max_moves, 1, MAX_MOVES)
        check_range("max_idle_plies", self.max_idle_plies, 1, MAX_IDLE_PLIES)
        check_range("max_payoff", self.max_payoff, 1, MAX_PAYOFF)
        if (self.max_payoff > 1) != (self.kernels.payoff is not None):
            raise SelfplayError("a payoff kernel and a max_payoff above 1 go together: give both, or neither")
        if (self.kernels.generate is None) != (self.kernels.make_move is None):
            raise SelfplayError("the kernels generate and make_move go together: give both, or neither")
        if self.has_chance and self.can_repeat:
            raise SelfplayError("a game of chance has no draw by repetition: drop can_repeat")
        moves = self.max_moves if self.is_built_in else MAX_MOVES + 1  # see `room_for_children`
        bit_words = self.feature_words, self.input_words
        self._guard = Guard(self.sizes, self.indexed_words, self.state_words, moves, bit_words)
        self._overflow = np.zeros(1, np.int64)
        return struct(
            RULES,
            sizes=self._guard.sizes_at,
            **{name: guarded_address(getattr(self.kernels, name), name) for name in SIGNATURES},
            state_words=self.state_words,
            feature_count=self.feature_count,
            feature_words=self.feature_words,
            input_words=self.input_words,
            board_squares=self.board_squares,
            max_moves=self.max_moves,
            max_plies=self.max_plies,
            max_idle_plies=self.max_idle_plies,
            max_payoff=self.max_payoff,
            key_words=self.state_words - self.digested_words,
            board_key_words=self.state_words - self.history_words,
            moves_outlast_game=self.moves_outlast_game,
            nodes_between_checks=_NODES_BETWEEN_CHECKS[self.is_in_python],
            overflow_at=address(self._overflow),
        )

    def check_move_counts(self) -> None:
        """Raise `SelfplayError` if compiled code has met too many moves, or a wrong index, since the last call."""
        self._guard.check()
        if count := int(self._overflow[0]):
            self._overflow[0] = 0
            raise SelfplayError(
                f"a position of {self.name} has {count:,} moves, but its max_moves is {self.max_moves:,}: "
                f"set max_moves in the game's class to at least that, and at most {MAX_MOVES:,}"
            )

    def note_fault(self, error: BaseException) -> None:
        """Have `check_move_counts` raise an exception that a kernel's callback has caught."""
        self._guard.note(error)

    def _run(self, walk: Kernel, *arguments: Any) -> Any:
        """Call one of the `walks` for this game, and raise `SelfplayError` if a kernel failed on the way."""
        result = walk(self.rules, *arguments)
        self.check_move_counts()
        return result

    def room_for_children(self, positions: int = 1) -> np.ndarray:
        """Return an uninitialised buffer for the children of `positions` positions, indexed by position first."""
        rows, spare = positions * self.max_moves, 0 if self.is_built_in else MAX_MOVES + 1  # see `add_child`
        room = np.empty((rows + spare, STATE + self.state_words), np.int64)
        return room[:rows].reshape(positions, self.max_moves, -1)

    def children(self, state: State) -> np.ndarray:
        """Return a row for each legal move, which holds the move's code, its flags, its hint and the new state.

        A finished game has no children, unless `moves_outlast_game` is set.
        """
        children = self.room_for_children()[0]
        count = self._run(walks.successors, _words(state), children)
        return children[:count].copy()  # a view would keep the whole buffer alive

    def all_children(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the children of all the states, concatenated in order, and the number that each state has."""
        counts = self._child_counts(states)
        children = np.empty((counts.sum(), STATE + self.state_words), np.int64)
        self._run(walks.all_successors, states, counts, self.room_for_children()[0], children)
        return children, counts

    def _child_counts(self, states: np.ndarray) -> np.ndarray:
        counts, room = np.empty(len(states), np.int64), self.room_for_children()[0]
        self._run(walks.all_successors, states, counts, room, room[:0])
        return counts

    def statuses(self, states: np.ndarray) -> np.ndarray:
        """Return the status of each state, as listed in `search.rules`."""
        found = np.empty(len(states), np.int64)
        self._run(walks.statuses, _words(states), found)
        return found

    def keys(self, states: np.ndarray) -> np.ndarray:
        """Return a 64-bit hash of each state."""
        found = np.empty(len(states), np.int64)
        walks.keys(self.rules, states, found)
        return found

    def payoff(self, state: State) -> int:
        """Return the points that a finished game pays the side to move."""
        return self._run(walks.payoff, _words(state))

    def drawn_outcome(self, state: State, seed: int) -> int:
        """Return the code of the outcome that this seed gives in a chance position."""
        return self._run(walks.drawn_outcome, _words(state), self.room_for_children()[0], seed)

    def margin(self, state: State) -> int:
        """Return a finished game's margin of victory for the side to move, or 0 if the game has no margins."""
        return self._run(walks.margin, _words(state))

    def points(self, margin: int) -> float:
        """Convert a result of the `margin` kernel to the points that players count. Whole points give an int."""
        points = margin * self.margin_unit
        return int(points) if points == int(points) else points

    def perft(self, state: State, depth: int) -> int:
        """Count the sequences of `depth` legal moves from a state, which is the usual test of a move generator.

        Draws by repetition and by too many plies without progress are ignored.
        """

        def count(states: np.ndarray, depth: int) -> int:
            if depth == 1:
                return int(self._child_counts(states).sum())
            chunks = np.split(states, range(_PERFT_CHUNK, len(states), _PERFT_CHUNK))
            return sum(count(_words(self.all_children(chunk)[0][:, STATE:]), depth - 1) for chunk in chunks)

        return count(_words([state]), depth) if depth > 0 else 1

    def by_theory(self, state: State) -> int | None:
        """Return a state's outcome for the side to move (1, 0 or -1) if a theorem gives it, and otherwise None.

        Only solvers call this. A game may override it for positions that are too large to search.
        """
        return None

    @cached_property
    def endgames(self) -> EndgameTables | None:
        """The game's endgame tables, or None if it has none."""
        return None

    def require_endgames(self) -> EndgameTables:
        """Return the game's endgame tables, or raise `SelfplayError` if it has none."""
        if self.endgames is None:
            raise SelfplayError(f"{self.name} has no endgame tables")
        return self.endgames


def _words(values: Any) -> np.ndarray:
    return np.ascontiguousarray(values, np.int64)
