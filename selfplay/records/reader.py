"""This module reads game records and checks their moves against the rules. One bad game does not affect the others."""

import functools
import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TextIO, cast

from search.errors import NotationError, SelfplayError, quoted
from search.game import Game
from search.games import DEFAULT_GAME, GAMES_BY_SUFFIX, game_named, is_game, load_game
from search.games.draughts import records as draughts_records
from search.position import Position, State
from search.support.files import failing_to, user_path
from search.support.standard_error import warn
from search.support.text_files import open_text
from selfplay.records import mat, sgf, words
from selfplay.records.grammar import NoteCallback, written_games
from selfplay.records.moves import BadMoveError, Interpretation, resolve_moves
from selfplay.records.prose import FileContext
from selfplay.records.record import Record
from selfplay.records.written import WrittenGame

FILE_KIND = "file of games"

_EXAMINED_CHARACTERS = 4_096  # this much of a file shows its format
_NO_RESULTS = ("", "*", "?", "-", "0-0")
_OTHELLO_TRANSCRIPT = re.compile(r"(d3|c4|f5|e6)([a-h][1-8]){2}", re.IGNORECASE)


@dataclass(frozen=True)
class ValidGame:
    """A valid game is a record whose moves are all legal, together with its place in the file."""

    number: int  # The first game in the file is number 1.
    file_line: int
    record: Record
    states: Sequence[State]  # These are the starting state and the state after each move.
    final_side: int  # This side is to move after the last move.

    @property
    def final_position(self) -> Position:
        """This is the position after the last move, without the history that the draw rules need."""
        return Position(self.record.start.game, self.states[-1], self.final_side)


@dataclass(frozen=True)
class Problem:
    """A problem says what is wrong with one game in a file, and where."""

    number: int  # The first game in the file is number 1.
    file_line: int
    cause: str
    ply: int | None = None  # If a move is at fault, this is its ply, counted from 1.

    def __str__(self) -> str:
        return f"game {self.number}, line {self.file_line}{f', ply {self.ply}' if self.ply else ''}: {self.cause}"


def read_records(
    path: str | os.PathLike[str], game: Game | str | None = None, *, skip_bad: bool = False
) -> Iterator[Record]:
    """Read the games in a PDN, PGN, SGF or .mat file one at a time, checking every move against the rules.

    Args:
        path: The file to read.
        game: The game or its name. By default each record's own tags or notation decide. Failing that, a `.pgn`
            file holds chess, and any other file holds the variant of draughts that its squares suggest.
        skip_bad: Whether to skip an invalid game with a warning, instead of raising an error.

    Yields:
        A `Record` for each valid game, with its moves in full notation.

    Raises:
        NotationError: The file holds no games, or a game is invalid and `skip_bad` is false.
        SelfplayError: The file cannot be read as text.

    Example:
        >>> import selfplay
        >>> from pathlib import Path
        >>> _ = Path("games.pdn").write_text("1. 11-15 23-19 2. 8-11 1/2-1/2")
        >>> for record in selfplay.read_records("games.pdn"):
        ...     print(record.moves, record.result)
        ['11-15', '23-19', '8-11'] 0
    """
    for entry in check_file(path, game):
        if not isinstance(entry, Problem):
            yield entry.record
        elif skip_bad:
            warn(f"Skipped {os.fspath(path)}, {entry}")
        else:
            raise NotationError(f"{os.fspath(path)}, {entry}")


def game_in(path: str | os.PathLike[str], *, may_guess: bool = True) -> Game | None:
    """Return the game that the file's first record identifies, or else the one that its suffix implies, or None.

    With `may_guess`, the record's squares may also suggest a variant of draughts.
    """
    with open_text(user_path(path), FILE_KIND) as text, failing_to("read", user_path(path)):
        first = next(games_in_any_format(text, os.fspath(path)), WrittenGame())
    game = _game_of_record(first) or _game_of_suffix(path)
    try:
        return game or _draughts_in(first, may_guess, lambda _, message: warn(f"{os.fspath(path)}: {message}"))
    except NotationError:  # Its rules are not played here, which reading the file will report.
        return None


def games_in_any_format(
    text: TextIO, name: str, context: FileContext | None = None, note: NoteCallback | None = None
) -> Iterator[WrittenGame]:
    """Yield each game in the text, which is SGF or a match file if it begins as one does, or is named so."""
    first = text.read(_EXAMINED_CHARACTERS)
    if mat.START.search(first) or name.lower().endswith(mat.SUFFIX):
        return mat.written_games(first + text.read(mat.MAX_CHARACTERS), (context or FileContext()).game)
    if sgf.START.match(first.lstrip()) or (name.lower().endswith(sgf.SUFFIX) and sgf.START.search(first)):
        return sgf.written_games(first + text.read(sgf.MAX_CHARACTERS), (context or FileContext()).game)
    return written_games(cast(TextIO, _Rewound(first, text)), context, note)


class _Rewound(io.TextIOBase):
    """This stream gives text that was already read, and then the rest. A pipe cannot seek back."""

    def __init__(self, first: str, rest: TextIO) -> None:
        self._first, self._rest = io.StringIO(first), rest

    def read(self, size: int | None = -1) -> str:
        text = self._first.read(size)
        return text + self._rest.read(size - len(text) if size and size > 0 else -1)


def _game_of_record(written: WrittenGame, wanted: Game | None = None) -> Game | None:
    """Return the game that a record identifies, or else `wanted`.

    The Variant tag names the game. Othello is also recognised by a transcript (`f5d6c3`) or a final disc count.
    """
    if is_game(variant := written.tags.get("Variant", "")):
        return game_named(variant)
    if wanted is None and written.moves and words.SQUARES.fullmatch(written.moves[0]):
        score = words.SCORE.fullmatch(written.tags.get("Result") or written.closing_result or "")
        is_count = score and int(score[1]) + int(score[2]) > 2 and _OTHELLO_TRANSCRIPT.match("".join(written.moves))
        if is_count or _OTHELLO_TRANSCRIPT.match(written.moves[0]):
            return game_named("othello")
    return wanted


def _draughts_in(written: WrittenGame, may_guess: bool, note: NoteCallback) -> Game | None:
    """Return the variant of draughts that a record's tags name, or else one that its squares suggest, or None."""
    if name := draughts_records.named_by_tags(written.tags):
        return game_named(name)
    name = draughts_records.suggested_by_squares(_setup_of(written, "FEN"), written.moves) if may_guess else None
    if name == draughts_records.RUSSIAN:
        note(written.line, f"lettered records that name no game were read as {name}; for other rules, use --game")
    return None if name is None else game_named(name)


def _setup_of(written: WrittenGame, tag: str) -> str:
    """Return a record's starting position, or "" for the usual one. A tag whose value is unknown holds a `?`."""
    return written.setup or written.tags.get(tag, "").strip().removesuffix("?")


def _game_of_suffix(path: str | os.PathLike[str]) -> Game | None:
    name = GAMES_BY_SUFFIX.get(Path(path).suffix.lower())
    return None if name is None else game_named(name)


def check_file(
    path: str | os.PathLike[str], game: Game | str | None = None, note: NoteCallback | None = None
) -> Iterator[ValidGame | Problem]:
    """Open a file, and yield a `ValidGame` or a `Problem` for each game in it, as `check_games` does."""
    with open_text(user_path(path), FILE_KIND) as text, failing_to("read", user_path(path)):
        yield from check_games(text, game, os.fspath(path), note=note)


def check_games(
    text: TextIO,
    game: Game | str | None = None,
    name: str = "the text",
    plies: int | None = None,
    *,
    is_list: bool = False,
    note: NoteCallback | None = None,
) -> Iterator[ValidGame | Problem]:
    """Yield a `ValidGame` or a `Problem` for each game in the text.

    Unless `game` is given, each record identifies its own game. Failing that, it is chess if the file's `name` ends in
    `.pgn`, and otherwise checkers. Moves after the first `plies` are ignored. With `is_list`, lines without tags are
    separate games where the rules allow it. `note` is called about text that was skipped or is ambiguous; by default it
    prints a warning.
    """
    wanted, implied, number = None if game is None else load_game(game), _game_of_suffix(name), 0
    note = note or (lambda line, message: warn(f"{name}, line {line}: {message}"))
    checker, first_note = _Checker(wanted, implied, plies, is_list, note), list[str]()

    def remember(line: int, message: str) -> None:
        first_note[:] = first_note or [f" (line {line}: {message})"]
        note(line, message)

    for written in games_in_any_format(text, name, FileContext(wanted or implied, is_list), remember):
        for entry in checker.entries(written):
            number += 1
            yield replace(entry, number=number)
    if not number:
        raise NotationError(
            f'{name} holds no games: a record has tags like [Event "name"], moves, or both{"".join(first_note)}'
        )


@dataclass(frozen=True)
class _Checker:
    """The checker turns written games into valid games or problems. The caller fills in their numbers."""

    wanted: Game | None
    implied: Game | None
    plies: int | None
    is_list: bool
    note: NoteCallback
    _noted: set[str] = field(default_factory=set)

    def _note_once(self, line: int, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            self.note(line, message)

    def entries(self, written: WrittenGame) -> Sequence[ValidGame | Problem]:
        """Check a written game, which may turn out to be several games if it has several lines and no tags.

        It is tried as one game, as one game per line, and as one game per paragraph. The rules usually leave only one
        choice. If they do not, a note tells the user which was taken.
        """
        if written.fault or not written.breaks:
            return [self._check(written)]
        whole = self._check(written, truncate=False)
        paragraphs = [each for each in written.breaks if each.is_blank_line]
        by_line = [self._check(part) for part in written.split(written.breaks)]
        by_paragraph = [self._check(part) for part in written.split(paragraphs)] if paragraphs else []
        if isinstance(whole, Problem):
            if _all_valid(by_line) or _all_valid(by_paragraph):
                return by_line if _all_valid(by_line) else by_paragraph
            # Treat it as a list with some bad entries if most entries after the first begin with a legal move.
            for parts in (by_line, by_paragraph):
                legal_starts = sum(isinstance(part, ValidGame) or part.ply != 1 for part in parts[1:])
                if parts and 2 * legal_starts > len(parts) - 1:
                    return parts
        elif _all_valid(by_line):
            has_no_result = written.closing_result is None
            are_transcripts = len(written.moves) == len(by_line) < len(whole.record.moves)
            if are_transcripts or (self.is_list and (has_no_result or written.setup)):
                return by_line
            if (has_no_result or written.has_heading) and paragraphs:
                return by_paragraph
            if has_no_result or self.is_list or written.setup:
                self.note(
                    written.line,
                    f"{len(by_line):,} lines were read as one game, though each could be a game of its own; "
                    "if they are, end each with *",
                )
        return [self._check(written)]

    def _check(self, written: WrittenGame, truncate: bool = True) -> ValidGame | Problem:
        if written.fault:
            return Problem(0, *written.fault)
        try:
            start = self._start(written)
            chain = resolve_moves(start, written.moves, self.plies if truncate else None)
            result = self._result(written, start.game)
        except SelfplayError as error:
            return Problem(0, written.line, str(error))
        except BadMoveError as error:
            index, ply, cause = error.args
            if ply == 1 and not (self.wanted or self.implied or written.tags or words.SCORE.match(written.moves[0])):
                cause += "; if this is another game, name it with --game"
            return Problem(0, written.move_lines[index], cause, ply)
        record = Record(
            start, [link.move for link in chain[1:]], result, written.tags, _comments_by_ply(written, chain)
        )
        return ValidGame(0, written.line, record, [link.state for link in chain], chain[-1].side)

    def _start(self, written: WrittenGame) -> Position:
        """Return the record's starting position, which also determines its game."""
        game = _game_of_record(written, self.wanted) or self.implied
        game = game or _draughts_in(written, True, self._note_once) or load_game(DEFAULT_GAME)
        if self.wanted is not None and game != self.wanted:
            raise NotationError(f"this is a game of {game.name}, not of {self.wanted.name}")
        setup = _setup_of(written, game.position_tag)
        if not setup and words.POSITION.match(written.tags.get("Position", "")):
            setup = written.tags["Position"]
        if not setup and "1" in (written.tags.get("SetUp"), written.tags.get("Setup")):
            self.note(
                written.line, f"the SetUp tag has no {game.position_tag} tag with it, so the usual start was used"
            )
        game.check_record(
            written.tags | {game.position_tag: setup} if setup or game.position_tag in written.tags else written.tags,
            written.moves,
        )
        return game.parse(setup) if setup else _start_of(game)

    def _result(self, written: WrittenGame, game: Game) -> int | None:
        """Return the result from the Result tag, or else from the end of the movetext."""
        tagged, closing = written.tags.get("Result", "").strip(), written.closing_result or ""
        results = [words.read_result(text, game.has_margin) for text in (tagged, closing)]
        if results[1] is None and closing not in _NO_RESULTS:
            raise NotationError(f"{quoted(closing)} is neither a move nor a result of {game.name}")
        if results == [None, None] and tagged not in _NO_RESULTS:
            self.note(written.line, f"the result {quoted(tagged)} was not understood; write 1-0, 0-1 or 1/2-1/2")
        return results[1] if results[0] is None else results[0]


def _all_valid(entries: Sequence[ValidGame | Problem]) -> bool:
    return bool(entries) and all(isinstance(entry, ValidGame) for entry in entries)


def _comments_by_ply(written: WrittenGame, chain: Sequence[Interpretation]) -> dict[int, str]:
    """Key the comments by ply instead of by word. One word can be a whole transcript, or imply a pass."""
    if not written.comments:
        return {}
    plies = {link.word + 1: link.ply for link in chain}
    return {plies[count]: text for count, text in written.comments.items() if count in plies}


@functools.cache
def _start_of(game: Game) -> Position:
    return game.start()
