"""Totals of the errors in a file of records, and a comparison of the games' results with the endgame tables."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from search.exact.budget import Budget, OutOfReachError
from search.game import Game
from selfplay.records.reader import Problem, ValidGame
from selfplay.records.record import RESULT_TEXTS, Record

if TYPE_CHECKING:
    from search.exact.solver import Solver

# At most this many problems, disagreements and notes are listed, of each kind. Any more are only counted.
MAX_LISTED = 10_000


@dataclass(frozen=True)
class Note:
    """A warning about text that was skipped although it could be moves, or that could be read in another way."""

    file_line: int
    cause: str

    def __str__(self) -> str:
        return f"line {self.file_line}: {self.cause}"


@dataclass
class Audit:
    """The counts and the findings for one file. `selfplay replay --json` prints its fields."""

    games: int = 0  # This includes the bad games.
    bad_games: int = 0
    plies: int = 0  # Only valid games are counted.
    problems: list[Problem] = field(default_factory=list)
    within_tables: int = 0  # This counts games that have a result and end in a position in the endgame tables.
    agreeing: int = 0  # This counts those whose result matches the tables.
    disagreements: list[Problem] = field(default_factory=list)
    note_count: int = 0
    notes: list[Note] = field(default_factory=list)

    def note(self, file_line: int, cause: str) -> None:
        """Count a note about a line, and list it if there is room."""
        self.note_count += 1
        if len(self.notes) < MAX_LISTED:
            self.notes.append(Note(file_line, cause))


def audit(
    entries: Iterable[ValidGame | Problem],
    found: Audit,
    endgames: int,
    on_valid: Callable[[Record], None] | None = None,
) -> None:
    """Add the entries to the audit `found`, and pass each valid game's record to `on_valid`.

    The result of a game that ends with at most `endgames` pieces is compared with the endgame tables.
    """
    for entry in entries:
        found.games += 1
        if isinstance(entry, Problem):
            found.bad_games += 1
            if len(found.problems) < MAX_LISTED:
                found.problems.append(entry)
            continue
        found.plies += len(entry.record.moves)
        if on_valid is not None:
            on_valid(entry.record)
        if endgames and entry.record.result is not None:
            _compare_with_tables(entry, endgames, found)


def _compare_with_tables(entry: ValidGame, pieces: int, found: Audit) -> None:
    game = entry.record.start.game
    tables = game.endgames  # A file may mix games, whose tables differ.
    if tables is None or tables.count_pieces(entry.positions[-1].state) > min(pieces, tables.max_pieces):
        return
    position = entry.record.positions()[-1]
    position = position.played_on() if entry.record.result else position  # the players did not claim the draw
    try:
        exact = _solver(game).outcome(position) * (-1) ** position.side
    except OutOfReachError as error:
        found.note(entry.file_line, f"the result was not checked: {error}")
        return
    found.within_tables += 1
    found.agreeing += exact == entry.record.result
    if exact != entry.record.result and len(found.disagreements) < MAX_LISTED:
        claimed = RESULT_TEXTS[entry.record.result]
        cause = f"the record says {claimed}, and perfect play from {position} gives {RESULT_TEXTS[exact]}"
        found.disagreements.append(Problem(entry.number, entry.file_line, cause))


@functools.lru_cache(typed=True)  # a game that is defined again equals its old version
def _solver(game: Game) -> "Solver":
    # Importing this compiles the proof search, which is needed only for endgames.
    from search.exact.solver import Solver

    return Solver(game, Budget(memory=32))  # it looks most positions up in the tables
