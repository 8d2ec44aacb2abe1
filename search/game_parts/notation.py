"""The part of a game that reads and writes its positions, moves and game records."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from search.errors import NotationError, quoted
from search.game_parts.rules import GameRules
from search.game_parts.stepping import Steppers
from search.position import Position, State
from search.rules import FLAGS, MOVE, STATE, side_after

_MOVE_CACHE_SIZE = 1 << 16


class GameNotation(GameRules):
    """The part of a game that converts between text and positions or moves.

    A game must set `start_text` and implement `read_position`, `write_position` and `write_move`.

    Attributes:
        start_text: The starting position, as `read_position` reads it.
        max_position_length: The most characters in the text of a position.
        position_tag: The tag that holds a game record's starting position.
        record_suffix: The file extension for game records.
        transcript_move: A regular expression for one move, if records may run moves together, as in f5d6c3.
        protocol: The protocol in which other programs play a built-in game: "Hub", "UCI", "GTP" or "gnubg". A game for
            GTP also needs the methods `with_turn` and `is_idle_pass`, since GTP lets a side move out of turn.
        protocol_variant: The game's name in that protocol, if the protocol asks for one.
        has_implied_passes: Whether a side passes only when it has no move, so that other programs leave passes out.
        komi: The points that the second side is given, or None if the game has neither komi nor handicap stones.
    """

    start_text: str
    max_position_length = 1_000
    position_tag = "Position"
    record_suffix = ".pdn"
    transcript_move: str | None = None
    protocol: str | None = None
    protocol_variant = ""
    has_implied_passes = False
    komi: float | None = None

    @abstractmethod
    def read_position(self, text: str) -> Position:
        """Return the position that `text` describes. Callers use `parse`, which adds checks.

        It must accept whatever `write_position` writes, and raise `NotationError` for text that is malformed or
        describes an impossible position.
        """

    @abstractmethod
    def write_position(self, position: Position) -> str:
        """Return the position as text, from which `read_position` recovers its state and side to move."""

    @abstractmethod
    def write_move(self, move: int, side: int) -> str:
        """Return the notation for a move, given its code from the `expand` kernel and the side that makes it.

        The legal moves of a position must all get different text. The result is cached, so it may depend only on the
        arguments.
        """

    def write_sorted(self, codes: np.ndarray) -> dict[str, int] | None:
        """Return these move codes by their names, sorted, if the game can write them faster than a cache would."""
        return None

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        """Return those of the `legal` moves that a user's `text` can mean, in this state with `side` to move.

        An empty list makes the move illegal, and more than one match makes it ambiguous. An override may raise
        `NotationError` if the text is not a move at all. The default ignores case and surrounding spaces.
        """
        return [move for move in legal if move.lower() == text.strip().lower()]

    def start(self) -> Position:
        """Return the starting position."""
        return self._start

    @cached_property
    def _start(self) -> Position:
        return self.parse(self.start_text)

    def parse(self, text: str) -> Position:
        """Read a position from text.

        Args:
            text: A position in the game's notation, as `str(position)` writes it.

        Returns:
            The position.

        Raises:
            NotationError: The text is malformed or too long, or it describes an impossible position.
        """
        if len(text) > self.max_position_length:
            raise NotationError(f"a position has at most {self.max_position_length:,} characters, not {len(text):,}")
        position = self.read_position(text)
        if position.outcome is None and not position.moves():
            raise NotationError(f"{quoted(text)} is not finished, by the rules of {self.name}, and yet has no move")
        return position

    def spell_moves(self, state: State, side: int, moves: Sequence[int]) -> list[str]:
        """Return the notation for a sequence of move codes that is played from this state and side to move."""
        if not self.has_extra_turns:
            return [self.spell(move, (side + ply) % 2) for ply, move in enumerate(moves)]
        names = []
        for move in moves:
            names.append(self.spell(move, side))
            child = next(child for child in self.children(state).tolist() if child[MOVE] == move)
            state, side = tuple(child[STATE:]), side_after(side, child[FLAGS])
        return names

    @cached_property
    def spell(self) -> Callable[[int, int], str]:
        """A cached version of `write_move`."""
        return lru_cache(_MOVE_CACHE_SIZE)(self.write_move)

    @cached_property
    def steppers(self) -> Steppers:
        return Steppers(self)

    def resumed(self, state: State) -> State:
        """Return the state from which a record may go on, though the game is over. By default it stays over."""
        return state

    def record_moves(self, start: Position, moves: Sequence[str]) -> list[str]:
        """Return the moves played from `start` in the form that game records use. The default keeps them as is."""
        return list(moves)

    @property
    def record_tags(self) -> Mapping[str, str]:
        """The tags that identify this game in a game record."""
        return {"Variant": self.name}

    def check_record(self, tags: Mapping[str, str], moves: Sequence[str]) -> None:
        """Raise `NotationError` if a record's tags or moves show that it belongs to another game."""
        if "FEN" in tags or "GameType" in tags:
            raise NotationError(f"this is a game of draughts or chess, not of {self.name}")
