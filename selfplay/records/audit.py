"""Checking a whole file of records, and their results against the endgame tables."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from search.exact.budget import Budget
from search.game import Game
from selfplay.records.reader import Problem, SoundGame
from selfplay.records.record import RESULT_TEXTS, Record

if TYPE_CHECKING:
    from search.exact.solver import Solver

MAX_LISTED = 10_000  # each of problems, disagreements and notes; the rest are only counted


@dataclass(frozen=True)
class Note:
    """Text that was skipped though it could be moves, or that could be read in another way."""

    file_line: int
    cause: str

    def __str__(self) -> str:
        return f"line {self.file_line}: {self.cause}"


@dataclass
class Audit:
    games: int = 0  # the bad ones included
    bad_games: int = 0
    plies: int = 0  # of the sound games
    problems: list[Problem] = field(default_factory=list)
    within_tables: int = 0  # games with a result that end in a position of the endgame tables
    agreeing: int = 0
    disagreements: list[Problem] = field(default_factory=list)
    note_count: int = 0
    notes: list[Note] = field(default_factory=list)

    def note(self, file_line: int, cause: str) -> None:
        self.note_count += 1
        if len(self.notes) < MAX_LISTED:
            self.notes.append(Note(file_line, cause))


def audit(
    entries: Iterable[SoundGame | Problem], found: Audit, endgames: int, keep: Callable[[Record], None] | None = None
) -> None:
    """Counts the entries into `found`. `keep` is given each sound game."""
    for entry in entries:
        found.games += 1
        if isinstance(entry, Problem):
            found.bad_games += 1
            if len(found.problems) < MAX_LISTED:
                found.problems.append(entry)
            continue
        found.plies += len(entry.record.moves)
        if keep is not None:
            keep(entry.record)
        if endgames and entry.record.result is not None:
            _compare_with_tables(entry, endgames, found)


def _compare_with_tables(entry: SoundGame, pieces: int, found: Audit) -> None:
    position = entry.final_position
    tables = position.game.require_endgames()
    if tables.count_pieces(position.state) > pieces:
        return
    exact = _solver(position.game).outcome(position) * (-1) ** position.side
    found.within_tables += 1
    found.agreeing += exact == entry.record.result
    if exact != entry.record.result and len(found.disagreements) < MAX_LISTED:
        claimed = RESULT_TEXTS[entry.record.result]
        cause = f"the record says {claimed}, and perfect play from {position} gives {RESULT_TEXTS[exact]}"
        found.disagreements.append(Problem(entry.number, entry.file_line, cause))


@functools.cache
def _solver(game: Game) -> "Solver":
    from search.exact.solver import Solver  # compiles the proof search, which a plain replay does not need

    return Solver(game, Budget(memory=1))  # it only looks positions up
