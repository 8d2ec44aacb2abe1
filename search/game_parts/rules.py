"""A game's rules: its compiled functions, the bounds that they keep to, and the calls that reach them from Python."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from search.bits import WORD_BITS
from search.compiler import Kernel, address_of, compiled
from search.errors import SelfplayError, check_range
from search.game_parts import walks
from search.game_parts.endgames import EndgameTables
from search.pointers import SCRATCH_WORDS, Words, address, struct
from search.position import State
from search.rules import (
    EXPAND,
    FEATURES,
    FLAGS,
    MARGIN,
    MAX_IDLE_PLIES,
    MAX_PAYOFF,
    MOVE,
    PAYOFF,
    RULES,
    STATE,
    STATUS,
    side_after,
)

MAX_MOVES = 4_096
SPARE_ROOM = 8  # times `max_moves`, for a game that is not yet known to keep to it

# What a game may have that an algorithm may not support. These words appear in the refusal.
EXTRA_TURNS, PAYOFFS, CHANCE = "extra turns", "wins worth more than one point", "chance"


@compiled
def _not_given(sizes: Words, state: Words) -> int:
    return 0


@dataclass(frozen=True)
class Kernels:
    """A game's compiled functions. `search.rules` says what each does."""

    status: Kernel
    expand: Kernel
    features: Kernel
    margin: Kernel = _not_given
    payoff: Kernel = _not_given


class GameRules(ABC):
    """The part of a game that says which moves are legal and who has won. It works on states, not on text."""

    name: str
    sides: tuple[str, str]  # the first mover first

    kernels: Kernels
    sizes: Sequence[int] = ()  # passed to every kernel

    # The kind of game. Each algorithm checks these with `check_supported_by`.
    has_extra_turns = False  # whether any move is flagged `EXTRA_TURN`
    max_payoff = 1  # the most points that a win can be worth; above 1, the game needs a `payoff` kernel
    has_chance = False  # whether dice or cards decide anything; no algorithm supports that yet

    # Buffers are sized from these bounds.
    state_words: int
    max_moves: int  # in one position
    max_plies: int  # in one game
    is_small = False  # whether the solver can play it from the start, within seconds
    can_repeat = False  # whether any move is reversible
    moves_outlast_game = False  # whether a drawn position can have legal moves, as with two bare kings in chess
    max_idle_plies = MAX_IDLE_PLIES  # this many reversible moves in a row draw

    @property
    @abstractmethod
    def feature_count(self) -> int:
        """Return the number of network inputs."""

    @property
    def feature_words(self) -> int:
        return -(-self.feature_count // WORD_BITS)

    @property
    def has_margin(self) -> bool:
        return self.kernels.margin is not _not_given

    def check_supported_by(self, algorithm: str, *supported: str) -> None:
        """Refuse this game if it has `EXTRA_TURNS`, `PAYOFFS` or `CHANCE` and that is not among the `supported`."""
        traits = {EXTRA_TURNS: self.has_extra_turns, PAYOFFS: self.max_payoff > 1, CHANCE: self.has_chance}
        if unsupported := [trait for trait, has_it in traits.items() if has_it and trait not in supported]:
            raise SelfplayError(f"{self.name} has {' and '.join(unsupported)}, which {algorithm} does not support")

    @cached_property
    def rules(self) -> np.ndarray:
        """The game as compiled code takes it: an array of one `RULES` record."""
        check_range("a game's feature count", self.feature_count, 1, SCRATCH_WORDS * WORD_BITS)
        check_range("max_moves", self.max_moves, 1, MAX_MOVES)
        check_range("max_idle_plies", self.max_idle_plies, 1, MAX_IDLE_PLIES)
        check_range("max_payoff", self.max_payoff, 1, MAX_PAYOFF)
        if (self.max_payoff > 1) != (self.kernels.payoff is not _not_given):
            raise SelfplayError("a payoff kernel and a max_payoff above 1 go together: give both, or neither")
        self._sizes = np.array(self.sizes, np.int64)
        return struct(
            RULES,
            sizes=address(self._sizes),
            status=address_of(self.kernels.status, STATUS),
            expand=address_of(self.kernels.expand, EXPAND),
            features=address_of(self.kernels.features, FEATURES),
            payoff=address_of(self.kernels.payoff, PAYOFF),
            margin=address_of(self.kernels.margin, MARGIN),
            state_words=self.state_words,
            feature_count=self.feature_count,
            feature_words=self.feature_words,
            max_moves=self.max_moves,
            max_plies=self.max_plies,
            max_idle_plies=self.max_idle_plies,
            max_payoff=self.max_payoff,
            moves_outlast_game=self.moves_outlast_game,
        )

    def room_for_children(self, positions: int = 1) -> np.ndarray:
        return np.empty((positions, self.max_moves, STATE + self.state_words), np.int64)

    def children(self, state: State, room: int = 1) -> np.ndarray:
        """One row for each successor: move, flags, hint and state. A finished game has none, as a rule."""
        children = self.room_for_children(room).reshape(-1, STATE + self.state_words)
        return children[: walks.successors(self.rules, np.array(state, np.int64), children)]

    def all_children(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The children of many states, one after another, and how many each has."""
        counts, room = np.empty(len(states), np.int64), self.room_for_children()[0]
        walks.all_successors(self.rules, states, counts, room, room[:0])
        children = np.empty((counts.sum(), room.shape[1]), np.int64)
        walks.all_successors(self.rules, states, counts, room, children)
        return children, counts

    def statuses(self, states: np.ndarray) -> np.ndarray:
        found = np.empty(len(states), np.int64)
        walks.statuses(self.rules, states, found)
        return found

    def keys(self, states: np.ndarray) -> np.ndarray:
        """A 64-bit hash of each state."""
        found = np.empty(len(states), np.int64)
        walks.keys(self.rules, states, found)
        return found

    def payoff(self, state: State) -> int:
        """Return the points that a finished game pays the side to move."""
        return int(walks.payoff(self.rules, np.array(state, np.int64)))

    def sides_along(self, state: State, side: int, moves: Sequence[int]) -> list[int]:
        """Return the side that makes each of these moves from this state, and then the side to move after the last."""
        if not self.has_extra_turns:
            return [(side + ply) % 2 for ply in range(len(moves) + 1)]
        sides = [side]
        for move in moves:
            child = next(child for child in self.children(state).tolist() if child[MOVE] == move)
            state = tuple(child[STATE:])
            sides.append(side_after(sides[-1], child[FLAGS]))
        return sides

    def margin(self, state: State) -> int:
        return int(walks.margin(self.rules, np.array(state, np.int64)))

    def perft(self, state: State, depth: int) -> int:
        """How many sequences of `depth` moves there are, draw rules aside."""
        if depth < 1:
            return 1
        levels = self.room_for_children(depth)
        return int(walks.perft(self.rules, np.array(state, np.int64), levels, np.zeros(depth, np.int64)))

    def by_theory(self, state: State) -> int | None:
        """For solvers only: the outcome of a position that is too large to search, where a theorem gives it."""
        return None

    @cached_property
    def endgames(self) -> EndgameTables | None:
        return None

    def require_endgames(self) -> EndgameTables:
        if self.endgames is None:
            raise SelfplayError(f"{self.name} has no endgame tables")
        return self.endgames
