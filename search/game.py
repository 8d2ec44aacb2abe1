"""The game socket: a subclass names its kernels and bounds, and reads and writes the game's notation."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from search import games, walks
from search.bits import WORD_BITS
from search.compiler import Kernel, address_of, compiled
from search.diagram import Cell, Diagram, Gesture
from search.endgames import EndgameTables
from search.errors import NotationError, SelfplayError, check_range, quoted
from search.evaluator import MAX_EVALUATION, HandWeighted, piece_count
from search.pointers import SCRATCH_WORDS, Words, address, struct
from search.position import Position, State
from search.rules import EXPAND, FEATURES, MARGIN, MAX_IDLE_PLIES, RULES, STATE, STATUS
from search.user_files import Source

MAX_NOTATION_LENGTH = 1_000
MAX_MOVES = 4_096
SPARE_ROOM = 8  # times `max_moves`, for a game that is not yet known to keep to it

_REMEMBERED_MOVES = 1 << 16


@compiled
def _no_margin(sizes: Words, state: Words) -> int:
    return 0


@dataclass(frozen=True)
class Kernels:
    """A game's compiled functions. `search.rules` says what each does."""

    status: Kernel
    expand: Kernel
    features: Kernel
    margin: Kernel = _no_margin


class Game(ABC):
    """A game for two players who move in turn, with no chance and nothing hidden."""

    name: str
    sides: tuple[str, str]  # the first mover first
    start_text: str
    source: Source | None = None  # of a user's own game

    kernels: Kernels
    sizes: Sequence[int] = ()  # passed to every kernel

    # Buffers are sized from these bounds.
    state_words: int
    max_moves: int  # in one position
    max_plies: int  # in one game
    is_small = False  # whether the solver can play it from the start, within seconds
    can_repeat = False  # whether any move is reversible
    moves_outlast_game = False  # whether a drawn position can have legal moves, as with two bare kings in chess
    max_idle_plies = MAX_IDLE_PLIES  # this many reversible moves in a row draw

    # Feature `p * len(squares) + s` says that piece kind p stands on square s, as the mover sees the board.
    pieces: Sequence[str]
    squares: Sequence[tuple[int, int]]  # (row from the top, column)
    symmetries: Sequence[Sequence[int]] = ()  # permutations of the squares that change nothing, the identity aside
    is_partisan = True  # whether the first half of `pieces` are the mover's, and the rest the opponent's in that order
    turned_squares: Sequence[int] | None = None  # each square as the other side sees it, if the board turns
    patterns: Sequence[Sequence[int]] = ()  # groups of squares for the `ntuple` model; symmetries add their images

    hand_weighted: Mapping[str, HandWeighted] = MappingProxyType(
        dict.fromkeys(("material", "heuristic"), HandWeighted(piece_count, {"piece": 1.0}))
    )
    match_opening_plies = 2  # how far from the start the openings of a match lie, at least
    training_defaults: Mapping[str, Any] = MappingProxyType({})  # settings that suit this game better than the usual
    # An opening is roughly balanced if a short search with `heuristic` scores it within this; None takes them all.
    balance_margin: float | None = MAX_EVALUATION

    position_tag = "Position"  # the tag that holds a record's set-up
    record_suffix = ".pdn"
    transcript_move: str | None = None  # a pattern for one move, if records may run moves together, as in f5d6c3

    @abstractmethod
    def read_position(self, text: str) -> Position:
        """Raises `NotationError`."""

    @abstractmethod
    def write_position(self, position: Position) -> str: ...

    @abstractmethod
    def write_move(self, move: int, side: int) -> str: ...

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        """The legal moves that `text` can mean. It may raise `NotationError` if that is no move at all."""
        return [move for move in legal if move.lower() == text.strip().lower()]

    def record_moves(self, start: Position, moves: Sequence[str]) -> list[str]:
        """A game's moves as its records write them."""
        return list(moves)

    def spell_line(self, moves: Sequence[int], side: int) -> list[str]:
        """Moves as compiled code identifies them, in the game's notation. `side` makes the first."""
        return [self.spell(move, (side + ply) % 2) for ply, move in enumerate(moves)]

    @cached_property
    def spell(self) -> Callable[[int, int], str]:
        """`write_move`, remembered."""
        return lru_cache(_REMEMBERED_MOVES)(self.write_move)

    def board_text(self, state: State, side: int) -> str:
        """The board as text. This one suits a board that does not turn, and shows only whose each piece is."""
        diagram = Game.diagram(self, state, side)
        marks = np.full((diagram.rows, diagram.columns), ".")
        for cell in diagram.cells:
            marks[cell.row, cell.column] = "." if cell.owner is None else self.sides[cell.owner][0]
        return "\n".join(" ".join(row) for row in marks)

    def diagram(self, state: State, side: int) -> Diagram:
        """The board for pictures. This one suits the same games as `board_text` does, and names its cells by number."""
        features = self.features(np.array([state], np.int64)).reshape(-1, len(self.squares))
        own, other = (half.sum(0) for half in np.array_split(features, 2))
        rows, columns = (np.max(self.squares, axis=0) + 1).tolist()
        cells = [
            Cell(str(index), row, column, side if own[index] else 1 - side if other[index] else None, label=str(index))
            for index, (row, column) in enumerate(self.squares)
        ]
        return Diagram("paper", rows, columns, cells)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        """The ways to make a legal move by touching the diagram's cells. One with none gets a button."""
        return [(move,)] if any(cell.name == move for cell in self.diagram(state, side).cells) else []

    @property
    def record_tags(self) -> Mapping[str, str]:
        """The tags by which a record names this game."""
        return {"Variant": self.name}

    def check_record(self, tags: Mapping[str, str], moves: Sequence[str]) -> None:
        """Raises `NotationError` if the record is plainly one of another game."""
        if "FEN" in tags or "GameType" in tags:
            raise NotationError(f"this is a game of draughts or chess, not of {self.name}")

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

    @cached_property
    def digest(self) -> str | None:
        """Of the file that defines a user's game. A built-in game has none, nor has one typed at a prompt."""
        if self.source is not None or games.is_built_in(self.name):
            return None if self.source is None else self.source.digest
        path = Path(getattr(sys.modules.get(type(self).__module__), "__file__", None) or "")
        return Source.read(path).digest if path.is_file() else None

    @property
    def has_margin(self) -> bool:
        return self.kernels.margin is not _no_margin

    def start(self) -> Position:
        return self.parse(self.start_text)

    def parse(self, text: str) -> Position:
        if len(text) > MAX_NOTATION_LENGTH:
            raise NotationError(f"a position has at most {MAX_NOTATION_LENGTH:,} characters, not {len(text):,}")
        position = self.read_position(text)
        if position.outcome is None and not len(self.children(position.state, SPARE_ROOM)):
            raise NotationError(f"{quoted(text)} is not finished, by the rules of {self.name}, and yet has no move")
        return position

    @property
    def feature_count(self) -> int:
        return len(self.pieces) * len(self.squares)

    @property
    def feature_words(self) -> int:
        return -(-self.feature_count // WORD_BITS)

    @cached_property
    def rules(self) -> np.ndarray:
        """The game as compiled code takes it: an array of one `RULES` record."""
        check_range("a game's feature count", self.feature_count, 1, SCRATCH_WORDS * WORD_BITS)
        check_range("max_moves", self.max_moves, 1, MAX_MOVES)
        check_range("max_idle_plies", self.max_idle_plies, 1, MAX_IDLE_PLIES)
        self._sizes = np.array(self.sizes, np.int64)
        return struct(
            RULES,
            sizes=address(self._sizes),
            status=address_of(self.kernels.status, STATUS),
            expand=address_of(self.kernels.expand, EXPAND),
            features=address_of(self.kernels.features, FEATURES),
            margin=address_of(self.kernels.margin, MARGIN),
            state_words=self.state_words,
            feature_count=self.feature_count,
            feature_words=self.feature_words,
            max_moves=self.max_moves,
            max_plies=self.max_plies,
            max_idle_plies=self.max_idle_plies,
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

    def margin(self, state: State) -> int:
        return int(walks.margin(self.rules, np.array(state, np.int64)))

    def feature_bits(self, states: np.ndarray) -> np.ndarray:
        """Each state's features, packed in words."""
        bits = np.zeros((len(states), self.feature_words), np.int64)
        walks.features(self.rules, states, bits)
        return bits

    def unpack_features(self, bits: np.ndarray) -> np.ndarray:
        """Packed features as rows of 0 and 1."""
        return np.unpackbits(bits.view(np.uint8), axis=1, count=self.feature_count, bitorder="little")

    def features(self, states: np.ndarray) -> np.ndarray:
        return self.unpack_features(self.feature_bits(states))

    def feature_symmetries(self) -> np.ndarray:
        """The symmetries as permutations of the features, one to a row, the identity first."""
        grid = np.arange(self.feature_count).reshape(len(self.pieces), -1)
        return np.array([grid.ravel(), *(grid[:, list(squares)].ravel() for squares in self.symmetries)])

    def opposite_features(self) -> np.ndarray:
        """The permutation of a partisan game's features that shows the same board from the other side."""
        grid = np.roll(np.arange(self.feature_count).reshape(len(self.pieces), -1), len(self.pieces) // 2, axis=0)
        return (grid if self.turned_squares is None else grid[:, list(self.turned_squares)]).ravel()

    def random_states(self, plies: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Unfinished states, each up to so many random plies from the start, and the side to move in each."""
        start = self.start()
        states = np.tile(np.array(start.state, np.int64), (len(plies), 1))
        made = plies.astype(np.int64)
        walks.wander(self.rules, states, made, rng.integers(2**63, size=len(plies)), self.room_for_children()[0])
        return states, (start.side + made) % 2

    def perft(self, state: State, depth: int) -> int:
        """How many sequences of `depth` moves there are, draw rules aside."""
        if depth < 1:
            return 1
        levels = self.room_for_children(depth)
        return int(walks.perft(self.rules, np.array(state, np.int64), levels, np.zeros(depth, np.int64)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process, so a game travels by its name or its source."""
        return (games.game_named, (self.name,)) if self.source is None else (games.game_from, (self.source,))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.digest) == (other.name, other.digest)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Game {self.name}>"
