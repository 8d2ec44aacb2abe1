"""This module holds a game as it was parsed from a file, before its moves are checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from selfplay.records.tokens import MAX_TOKEN

MAX_COMMENT_CHARACTERS = 2_000_000  # Any further comments in the same game are dropped.

_UNIQUE_TAGS = {"FEN", "Position", "Result"}


class Break(NamedTuple):
    """A break is a line end in a game without tags, where another game might begin."""

    moves_before: int
    is_blank_line: bool


@dataclass
class WrittenGame:
    """A written game holds one game's tags, moves and comments as text. If `fault` is set, it may be incomplete."""

    line: int = 0  # This is the line on which the game begins, or 0 until it has begun.
    tags: dict[str, str] = field(default_factory=dict)
    setup: str | None = None  # This is a starting position given outside the tags.
    moves: list[str] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    closing_result: str | None = None
    fault: tuple[int, str] | None = None  # This is the line number and the cause of the first syntax error.
    past_tags: bool = False
    is_numbered: bool = False
    has_heading: bool = False  # A line of prose followed some of the moves, so another game may begin there.
    comment_characters: int = 0

    def is_ended_by(self, tag: str, after_blank_line: bool) -> bool:
        """Return whether a tag of this name begins the next game.

        Any tag after the moves does. A repeated tag may, since some games have neither moves nor a result, but other
        games simply repeat one of their own tags.
        """
        if self.past_tags or tag not in self.tags:
            return self.past_tags
        is_whole = not _UNIQUE_TAGS.isdisjoint(self.tags)
        return after_blank_line or tag in _UNIQUE_TAGS or (is_whole and tag == next(iter(self.tags)))

    def add_comment(self, text: str) -> None:
        """Attach a comment to the latest move, within the limits on size."""
        ply, words = len(self.moves), " ".join(text.split())
        before = self.comments.get(ply, "")
        self.comment_characters += len(words) + 1
        if self.line and self.comment_characters <= MAX_COMMENT_CHARACTERS and len(before) < MAX_TOKEN:
            self.comments[ply] = f"{before} {words}".strip()[:MAX_TOKEN]

    def fail(self, line: int, cause: str) -> None:
        """Record a syntax error, unless the game already has one."""
        self.line, self.fault = self.line or line, self.fault or (line, cause)

    def split(self, breaks: Sequence[Break]) -> list["WrittenGame"]:
        """Split this game into several, starting a new one at each of the given breaks."""
        cuts, parts = [each.moves_before for each in breaks], list[WrittenGame]()
        for start, end in zip([0, *cuts], [*cuts, len(self.moves)], strict=True):
            part = WrittenGame(
                self.move_lines[start], moves=self.moves[start:end], move_lines=self.move_lines[start:end]
            )
            plies = range(start + bool(parts), end + 1)
            part.comments = {ply - start: self.comments[ply] for ply in plies if ply in self.comments}
            parts.append(part)
        parts[0].line, parts[0].setup, parts[-1].closing_result = self.line, self.setup, self.closing_result
        return parts
