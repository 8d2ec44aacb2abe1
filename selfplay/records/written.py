"""A game as a file has it, before its moves are checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from selfplay.records.tokens import MAX_TOKEN

MAX_COMMENTED = 2_000_000  # characters kept of one game's comments

_ONCE_A_GAME = {"FEN", "Position", "Result"}


class Break(NamedTuple):
    """A line end in a game without tags, where another game may begin."""

    moves_before: int
    is_blank_line: bool


@dataclass
class WrittenGame:
    """If `fault` is set, the rest may be incomplete."""

    line: int = 0  # where it begins; 0 until it does
    tags: dict[str, str] = field(default_factory=dict)
    setup: str | None = None  # a starting position that is not in a tag
    moves: list[str] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    closing_result: str | None = None
    fault: tuple[int, str] | None = None  # a line, and the cause
    past_tags: bool = False
    is_numbered: bool = False
    commented: int = 0

    def is_ended_by(self, tag: str, after_blank_line: bool) -> bool:
        """Some games have no moves and no result, and some repeat a tag of their own."""
        if self.past_tags or tag not in self.tags:
            return self.past_tags
        is_whole = not _ONCE_A_GAME.isdisjoint(self.tags)
        return after_blank_line or tag in _ONCE_A_GAME or (is_whole and tag == next(iter(self.tags)))

    def add_comment(self, text: str) -> None:
        ply, words = len(self.moves), " ".join(text.split())
        before = self.comments.get(ply, "")
        self.commented += len(words) + 1
        if self.line and self.commented <= MAX_COMMENTED and len(before) < MAX_TOKEN:
            self.comments[ply] = f"{before} {words}".strip()[:MAX_TOKEN]

    def fail(self, line: int, cause: str) -> None:
        self.line, self.fault = self.line or line, self.fault or (line, cause)

    def split(self, breaks: Sequence[Break]) -> list["WrittenGame"]:
        """Returns the games that this holds if each of these breaks begins a new one."""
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
