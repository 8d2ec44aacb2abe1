"""Reading records: each game's moves are checked against the rules, and a bad game does not spoil the rest."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from search.errors import NotationError, SelfplayError, quoted
from search.game import Game
from search.games import DEFAULT_GAME, GAMES_BY_SUFFIX, game_named, is_game, load_game
from search.position import Position, State
from search.support.files import failing_to, user_path
from search.support.standard_error import warn
from search.support.text_files import open_text
from selfplay.records import words
from selfplay.records.following import BadMoveError, Reading, follow
from selfplay.records.grammar import Noter, written_games
from selfplay.records.prose import Expected
from selfplay.records.record import Record
from selfplay.records.written import WrittenGame

FILE_KIND = "file of games"

_NO_RESULTS = ("", "*", "?", "-", "0-0")
_OTHELLO_TRANSCRIPT = re.compile(r"(d3|c4|f5|e6)([a-h][1-8]){2}", re.IGNORECASE)


@dataclass(frozen=True)
class SoundGame:
    number: int  # in its file, from 1
    file_line: int
    record: Record
    states: Sequence[State]  # at the start, and after each move
    final_side: int  # to move after the last move

    @property
    def final_position(self) -> Position:
        """Without its history."""
        return Position(self.record.start.game, self.states[-1], self.final_side)


@dataclass(frozen=True)
class Problem:
    number: int  # of the game in its file, from 1
    file_line: int
    cause: str
    ply: int | None = None  # from 1, if a move is at fault

    def __str__(self) -> str:
        return f"game {self.number}, line {self.file_line}{f', ply {self.ply}' if self.ply else ''}: {self.cause}"


def read_records(
    path: str | os.PathLike[str], game: Game | str | None = None, *, skip_bad: bool = False
) -> Iterator[Record]:
    """The games in a file, one at a time. A bad one raises `NotationError`, or is skipped with a warning."""
    for entry in check_file(path, game):
        if not isinstance(entry, Problem):
            yield entry.record
        elif skip_bad:
            warn(f"Skipped {os.fspath(path)}, {entry}")
        else:
            raise NotationError(f"{os.fspath(path)}, {entry}")


def game_in(path: str | os.PathLike[str]) -> Game | None:
    """The game that a file's first record shows, if it shows one, or else that the file's own name implies."""
    with open_text(user_path(path), FILE_KIND) as text, failing_to("read", user_path(path)):
        return _shown_by(next(written_games(text), WrittenGame())) or _implied_by(path)


def _shown_by(written: WrittenGame, wanted: Game | None = None) -> Game | None:
    """A record names its game in a tag. Othello also shows in a transcript, or in a count of discs."""
    if is_game(variant := written.tags.get("Variant", "")):
        return game_named(variant)
    if wanted is None and written.moves and words.SQUARES.fullmatch(written.moves[0]):
        score = words.SCORE.fullmatch(written.tags.get("Result") or written.closing_result or "")
        is_count = score and int(score[1]) + int(score[2]) > 2 and _OTHELLO_TRANSCRIPT.match("".join(written.moves))
        if is_count or _OTHELLO_TRANSCRIPT.match(written.moves[0]):
            return game_named("othello")
    return wanted


def _implied_by(path: str | os.PathLike[str]) -> Game | None:
    name = GAMES_BY_SUFFIX.get(Path(path).suffix.lower())
    return None if name is None else game_named(name)


def check_file(
    path: str | os.PathLike[str], game: Game | str | None = None, note: Noter | None = None
) -> Iterator[SoundGame | Problem]:
    with open_text(user_path(path), FILE_KIND) as text, failing_to("read", user_path(path)):
        yield from check_games(text, game, os.fspath(path), note=note)


def check_games(
    text: TextIO,
    game: Game | str | None = None,
    name: str = "the text",
    plies: int | None = None,
    *,
    is_list: bool = False,
    note: Noter | None = None,
) -> Iterator[SoundGame | Problem]:
    """One entry for each game. Unless `game` is given, each record names its own, or is checkers; in a `.pgn`, chess.

    Moves after the first `plies` are not looked at. With `is_list`, lines without tags are separate games if they
    can be. `note` is told what was skipped or is in doubt; by default that is a warning.
    """
    wanted, implied, number = None if game is None else load_game(game), _implied_by(name), 0
    note = note or (lambda line, message: warn(f"{name}, line {line}: {message}"))
    checker, first_note = _Checker(wanted, implied, plies, is_list, note), list[str]()

    def remember(line: int, message: str) -> None:
        first_note[:] = first_note or [f" (line {line}: {message})"]
        note(line, message)

    for written in written_games(text, Expected(wanted or implied, is_list), remember):
        for entry in checker.entries(written):
            number += 1
            yield replace(entry, number=number)
    if not number:
        raise NotationError(
            f'{name} holds no games: a record has tags like [Event "name"], moves, or both{"".join(first_note)}'
        )


@dataclass(frozen=True)
class _Checker:
    """Checks written games. It leaves the numbering of its entries to the caller."""

    wanted: Game | None
    implied: Game | None
    plies: int | None
    is_list: bool
    note: Noter

    def entries(self, written: WrittenGame) -> Sequence[SoundGame | Problem]:
        """Lines without tags may be one game or several. The rules settle which, and a note says if they cannot."""
        if written.fault or not written.breaks:
            return [self._check(written)]
        whole = self._check(written, is_cut=False)
        paragraphs = [each for each in written.breaks if each.is_blank_line]
        by_line = [self._check(part) for part in written.split(written.breaks)]
        by_paragraph = [self._check(part) for part in written.split(paragraphs)] if paragraphs else []
        if isinstance(whole, Problem):
            if _are_sound(by_line) or _are_sound(by_paragraph):
                return by_line if _are_sound(by_line) else by_paragraph
            for parts in (by_line, by_paragraph):  # a list with bad entries, if most of them at least begin well
                begin_well = sum(isinstance(part, SoundGame) or part.ply != 1 for part in parts[1:])
                if parts and 2 * begin_well > len(parts) - 1:
                    return parts
        elif _are_sound(by_line):
            is_open = written.closing_result is None
            are_transcripts = len(written.moves) == len(by_line) < len(whole.record.moves)
            if are_transcripts or (self.is_list and (is_open or written.setup)):
                return by_line
            if is_open and paragraphs:
                return by_paragraph
            if is_open or self.is_list or written.setup:
                self.note(
                    written.line,
                    f"{len(by_line):,} lines were read as one game, though each could be a game of its own; "
                    "if they are, end each with *",
                )
        return [self._check(written)]

    def _check(self, written: WrittenGame, is_cut: bool = True) -> SoundGame | Problem:
        if written.fault:
            return Problem(0, *written.fault)
        try:
            start = self._start(written)
            chain = follow(start, written.moves, self.plies if is_cut else None)
            result = self._result(written, start.game)
        except SelfplayError as error:
            return Problem(0, written.line, str(error))
        except BadMoveError as error:
            index, ply, cause = error.args
            if ply == 1 and not (self.wanted or self.implied or written.tags or words.SCORE.match(written.moves[0])):
                cause += "; if this is another game, name it with --game"
            return Problem(0, written.move_lines[index], cause, ply)
        record = Record(start, [link.move for link in chain[1:]], result, written.tags, _by_ply(written, chain))
        return SoundGame(0, written.line, record, [link.state for link in chain], chain[-1].side)

    def _start(self, written: WrittenGame) -> Position:
        game = _shown_by(written, self.wanted) or self.implied or load_game(DEFAULT_GAME)
        if self.wanted is not None and game != self.wanted:
            raise NotationError(f"this is a game of {game.name}, not of {self.wanted.name}")
        setup = written.setup or written.tags.get(game.position_tag, "").strip()
        if not setup and words.POSITION.match(written.tags.get("Position", "")):
            setup = written.tags["Position"]
        if not setup and "1" in (written.tags.get("SetUp"), written.tags.get("Setup")):
            self.note(
                written.line, f"the SetUp tag has no {game.position_tag} tag with it, so the usual start was used"
            )
        game.check_record(written.tags | {game.position_tag: setup} if setup else written.tags, written.moves)
        return game.parse(setup) if setup else _start_of(game)

    def _result(self, written: WrittenGame, game: Game) -> int | None:
        tagged, closing = written.tags.get("Result", "").strip(), written.closing_result or ""
        results = [words.read_result(text, game.has_margin) for text in (tagged, closing)]
        if results[1] is None and closing not in _NO_RESULTS:
            raise NotationError(f"{quoted(closing)} is neither a move nor a result of {game.name}")
        if results == [None, None] and tagged not in _NO_RESULTS:
            self.note(written.line, f"the result {quoted(tagged)} was not understood; write 1-0, 0-1 or 1/2-1/2")
        return results[1] if results[0] is None else results[0]


def _are_sound(entries: Sequence[SoundGame | Problem]) -> bool:
    return bool(entries) and all(isinstance(entry, SoundGame) for entry in entries)


def _by_ply(written: WrittenGame, chain: Sequence[Reading]) -> dict[int, str]:
    """The comments, keyed by plies and not by words: a word may be a whole transcript, or imply a pass."""
    if not written.comments:
        return {}
    plies = {link.word + 1: link.ply for link in chain}
    return {plies[count]: text for count, text in written.comments.items() if count in plies}


@functools.cache
def _start_of(game: Game) -> Position:
    return game.start()
