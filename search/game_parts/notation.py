"""How a game's positions, moves and records are written and read."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache

from search.errors import NotationError, quoted
from search.game_parts.rules import SPARE_ROOM, GameRules
from search.position import Position, State

MAX_NOTATION_LENGTH = 1_000

_REMEMBERED_MOVES = 1 << 16


class GameNotation(GameRules):
    """The part of a game that turns text into positions and moves, and back."""

    start_text: str  # the first position of a game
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

    def start(self) -> Position:
        return self.parse(self.start_text)

    def parse(self, text: str) -> Position:
        if len(text) > MAX_NOTATION_LENGTH:
            raise NotationError(f"a position has at most {MAX_NOTATION_LENGTH:,} characters, not {len(text):,}")
        position = self.read_position(text)
        if position.outcome is None and not len(self.children(position.state, SPARE_ROOM)):
            raise NotationError(f"{quoted(text)} is not finished, by the rules of {self.name}, and yet has no move")
        return position

    def spell_line(self, state: State, side: int, moves: Sequence[int]) -> list[str]:
        """Write a line of play from this state, whose moves are numbers from compiled code, in the game's notation."""
        return list(map(self.spell, moves, self.sides_along(state, side, moves)))

    @cached_property
    def spell(self) -> Callable[[int, int], str]:
        """`write_move`, remembered."""
        return lru_cache(_REMEMBERED_MOVES)(self.write_move)

    def record_moves(self, start: Position, moves: Sequence[str]) -> list[str]:
        """A game's moves as its records write them."""
        return list(moves)

    @property
    def record_tags(self) -> Mapping[str, str]:
        """The tags by which a record names this game."""
        return {"Variant": self.name}

    def check_record(self, tags: Mapping[str, str], moves: Sequence[str]) -> None:
        """Raises `NotationError` if the record is plainly one of another game."""
        if "FEN" in tags or "GameType" in tags:
            raise NotationError(f"this is a game of draughts or chess, not of {self.name}")
