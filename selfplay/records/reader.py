"""Reading files of games, and checking their moves against the rules. One bad game does not affect the others."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import BinaryIO, TextIO

from search.errors import NotationError, SelfplayError, quoted
from search.game import Game
from search.games import load_game
from search.position import Position, State
from search.support.files import user_path
from search.support.standard_error import warn
from search.support.text_files import as_text, open_bytes, whole_text
from selfplay.records import identify, words
from selfplay.records.mat import reader as mat
from selfplay.records.moves import BadMoveError, record_of, resolve_moves
from selfplay.records.pdn import grammar
from selfplay.records.pdn.prose import FileContext
from selfplay.records.record import Record
from selfplay.records.sgf import reader as sgf
from selfplay.records.sgf.encoding import decoded_as_declared
from selfplay.records.sgf.properties import START as SGF_START
from selfplay.records.written import MAX_PLIES, NoteCallback, WrittenGame

MAX_WHOLE_FILE = 20_000_000  # characters of SGF or of a match file, which are not read in pieces

_EXAMINED_CHARACTERS = 4_096  # this much of a file shows its format


@dataclass(frozen=True)
class ValidGame:
    """A record whose moves are all legal, with its place in the file."""

    number: int  # from 1
    file_line: int
    record: Record
    positions: Sequence[Position]  # the start, and the position after each move; none has a history

    @property
    def states(self) -> list[State]:
        return [position.state for position in self.positions]


@dataclass(frozen=True)
class Problem:
    """What is wrong with one game in a file, and where."""

    number: int  # from 1
    file_line: int
    cause: str
    ply: int | None = None  # of the move that is at fault, from 1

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
        >>> _ = Path("games.pdn").write_text("1. 11-15 23-19 2. 8-11! (2. 9-14) 1/2-1/2")
        >>> for record in selfplay.read_records("games.pdn"):
        ...     print(record.moves, record.result, record.marks, record.variations[3][0].moves)
        ['11-15', '23-19', '8-11'] 0 {3: '!'} ['9-14']
    """
    for entry in check_file(path, game):
        if not isinstance(entry, Problem):
            yield entry.record
        elif skip_bad:
            warn(f"Skipped {os.fspath(path)}, {entry}")
        else:
            raise NotationError(f"{os.fspath(path)}, {entry}")


def decoded(file: BinaryIO, name: str) -> TextIO:
    """Return the text of a file of games. SGF can name its own encoding."""
    return decoded_as_declared(file, MAX_WHOLE_FILE) or as_text(file, name, "file of games")


@contextmanager
def open_records(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a file of games as text."""
    with open_bytes(user_path(path)) as file, decoded(file, os.fspath(path)) as text:
        yield text


def game_in(path: str | os.PathLike[str], *, may_guess: bool = True) -> Game | None:
    """Return the game that the file's first record identifies, or else the one that its suffix implies, or None.

    With `may_guess`, the record's squares may also suggest a variant of draughts.
    """
    name = os.fspath(path)
    with open_records(path) as text:
        first = next(games_in_any_format(text, name, FileContext()), WrittenGame())
    game = identify.named_game(first) or identify.game_of_suffix(name)
    try:
        return game or identify.draughts_in(first, may_guess, lambda _, message: warn(f"{name}: {message}"))
    except NotationError:  # Its rules are not played here, which reading the file will report.
        return None


def games_in_any_format(
    text: TextIO, name: str, context: FileContext, note: NoteCallback = lambda line, message: None
) -> Iterator[WrittenGame]:
    """Yield each game in the text, which is SGF or a match file if it begins as one does, or is named so."""
    first = text.read(_EXAMINED_CHARACTERS).lstrip("\ufeff")
    text.seek(0)
    if mat.START.search(first) or name.lower().endswith(".mat"):
        return mat.written_games(whole_text(text, name, MAX_WHOLE_FILE), context.game)
    if SGF_START.match(first.lstrip()) or (name.lower().endswith(".sgf") and SGF_START.search(first)):
        return sgf.written_games(whole_text(text, name, MAX_WHOLE_FILE), context.game)
    return grammar.written_games(text, context, note)


def check_file(
    path: str | os.PathLike[str], game: Game | str | None = None, note: NoteCallback | None = None
) -> Iterator[ValidGame | Problem]:
    """Open a file, and yield a `ValidGame` or a `Problem` for each game in it, as `check_games` does."""
    with open_records(path) as text:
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
    wanted, implied, number = None if game is None else load_game(game), identify.game_of_suffix(name), 0
    note = note or (lambda line, message: warn(f"{name}, line {line}: {message}"))
    checker = _Checker(wanted, implied, plies, is_list, note)
    for written in games_in_any_format(text, name, FileContext(wanted or implied, is_list), checker.note):
        for part in checker.divided(written):
            number += 1
            yield checker.check(part, number)
    if not number:
        raise NotationError(
            f'{name} holds no games: a record has tags like [Event "name"], moves, or both{checker.first_note}'
        )


@dataclass
class _Checker:
    """The checker turns a file's written games into valid games or problems."""

    wanted: Game | None
    implied: Game | None
    plies: int | None
    is_list: bool
    _note: NoteCallback
    first_note: str = ""
    _noted: set[str] = field(default_factory=set)

    def note(self, line: int, message: str) -> None:
        self.first_note = self.first_note or f" (line {line}: {message})"
        self._note(line, message)

    def divided(self, written: WrittenGame) -> list[WrittenGame]:
        """Divide lines of moves that have no tags into games.

        The punctuation says which division to try first, and the first that the rules allow is taken. If they allow
        none, it is the one with the most legal moves, so that the bad move is the one reported.
        """
        if written.fault or not written.breaks:
            return [written]
        paragraph_ends = [each for each in written.breaks if each.ends_paragraph]
        whole, lines, paragraphs = [written], written.split(written.breaks), written.split(paragraph_ends)
        is_open, plies = not written.closing_result, len(written.moves)
        if (self.is_list and (is_open or written.setup)) or all(map(_is_transcript, lines)):
            divisions = [lines, whole, paragraphs]
        elif paragraph_ends and (is_open or any(each.has_heading for each in paragraph_ends)):
            divisions = [paragraphs, whole, lines]
        else:
            divisions = [whole, lines, paragraphs]
        best = max(divisions, key=self._legal_moves)
        is_doubtful = best is whole and (is_open or self.is_list or written.setup)
        if is_doubtful and self._legal_moves(lines) == plies:
            cause = f"{len(lines):,} lines were read as one game, though each could be a game of its own"
            self.note(written.line, f"{cause}; if they are, end each with *")
        return best

    def _legal_moves(self, games: list[WrittenGame]) -> int:
        """Count the written moves that come before each game's first bad one."""
        count = 0
        for written in games:
            try:
                resolve_moves(self._start(written), written.moves)
                count += len(written.moves)
            except BadMoveError as error:
                count += error.args[0]
            except SelfplayError:
                continue
        return count

    def check(self, written: WrittenGame, number: int) -> ValidGame | Problem:
        """Play a written game by the rules."""
        if len(written.nodes) > MAX_PLIES + 1:
            written.fail(written.line, f"the game is longer than {MAX_PLIES:,} plies")
        if written.fault:
            return Problem(number, *written.fault)
        try:
            start = self._start(written)
            chain = resolve_moves(start, written.moves, self.plies)
            result, tags = self._result(written, start.game)
        except SelfplayError as error:
            return Problem(number, written.line, str(error))
        except BadMoveError as error:
            index, ply, cause = error.args
            if ply == 1 and not (self.wanted or self.implied or written.tags or words.SCORE.match(written.first_move)):
                cause += "; if this is another game, name it with --game"
            return Problem(number, written.nodes[index + 1].line, cause, ply)
        if self.plies is not None:
            del written.nodes[chain[-1].word + 2 :]
        record = replace(record_of(start, written, chain), result=result, tags=tags)
        return ValidGame(number, written.line, record, [link.position for link in chain])

    def _start(self, written: WrittenGame) -> Position:
        return identify.start_of(written, self.wanted, self.implied, self._note_once)

    def _note_once(self, line: int, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            self.note(line, message)

    def _result(self, written: WrittenGame, game: Game) -> tuple[int | None, dict[str, str]]:
        """Return the result from the Result tag, or else from after the moves, and the tags with it as written."""
        tagged, closing = written.tags.get("Result", "").strip(), written.closing_result
        by_tag, by_closing = (words.read_result(text, game.has_margin) for text in (tagged, closing))
        if by_closing is None and not words.is_no_result(closing):
            raise NotationError(f"{quoted(closing)} is neither a move nor a result of {game.name}")
        if by_tag is by_closing is None and not words.is_no_result(tagged):
            self.note(written.line, f"the result {quoted(tagged)} was not understood; write 1-0, 0-1 or 1/2-1/2")
        if None not in (by_tag, by_closing) and by_tag != by_closing:
            self.note(written.line, f"the moves end with {closing}, but the Result tag, which counts, says {tagged}")
        is_untagged = words.is_no_result(tagged) and closing not in ("", "*")
        return by_closing if by_tag is None else by_tag, written.tags | ({"Result": closing} if is_untagged else {})


def _is_transcript(written: WrittenGame) -> bool:
    """Say whether a game is one word in which several moves run together, such as `f5d6c3` or `4453`."""
    return len(written.moves) == 1 and bool(words.TRANSCRIPT.fullmatch(written.first_move))
