"""Reading records: each game's moves are checked against the rules, and a bad game does not spoil the rest."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from search.errors import AmbiguousMoveError, NotationError, SelfplayError, warn
from search.files import failing_to, user_path
from search.game import Game
from search.games import DEFAULT_GAME, GAMES_BY_SUFFIX, game_named, is_game, load_game
from search.position import Position, State
from search.rules import MOVE, STATE
from search.text_files import open_text
from selfplay.records.grammar import WrittenGame, written_games
from selfplay.records.record import Record

FILE_KIND = "file of games"
MAX_READINGS = 64  # that a game's shortened moves may leave open at once

_RESULTS = {"1-0": 1, "2-0": 1, "0-1": -1, "0-2": -1, "1/2-1/2": 0, "½-½": 0, "1-1": 0}


@dataclass(frozen=True)
class SoundGame:
    number: int  # in its file, from 1
    file_line: int
    record: Record
    states: Sequence[State]  # at the start, and after each move

    @property
    def final_position(self) -> Position:
        """Without its history."""
        start = self.record.start
        return Position(start.game, self.states[-1], (start.side + len(self.record.moves)) % 2)


@dataclass(frozen=True)
class Problem:
    number: int  # of the game in its file, from 1
    file_line: int
    cause: str
    ply: int | None = None  # from 1, if a move is at fault

    def __str__(self) -> str:
        return f"game {self.number}, line {self.file_line}{f', ply {self.ply}' if self.ply else ''}: {self.cause}"


class _Reading(NamedTuple):
    """One way to understand the moves so far, as a chain back to the start."""

    state: State
    move: str = ""
    before: "_Reading | None" = None


class _BadMoveError(Exception):
    """Its arguments are the move's index and the cause."""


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
    """The game that a file's first record names, if it names one, or else that the file's own name implies."""
    with open_text(user_path(path), FILE_KIND) as text, failing_to("read", user_path(path)):
        variant = next(written_games(text), WrittenGame()).tags.get("Variant", "")
    return game_named(variant) if is_game(variant) else _implied_by(path)


def _implied_by(path: str | os.PathLike[str]) -> Game | None:
    name = GAMES_BY_SUFFIX.get(Path(path).suffix.lower())
    return None if name is None else game_named(name)


def check_file(path: str | os.PathLike[str], game: Game | str | None = None) -> Iterator[SoundGame | Problem]:
    with open_text(user_path(path), FILE_KIND) as text, failing_to("read", user_path(path)):
        yield from check_games(text, game, os.fspath(path))


def check_games(
    text: TextIO, game: Game | str | None = None, name: str = "the text", plies: int | None = None
) -> Iterator[SoundGame | Problem]:
    """One entry for each game. Unless `game` is given, each record names its own, or is checkers; in a `.pgn`, chess.

    Moves after the first `plies` are not looked at.
    """
    wanted, implied, number = None if game is None else load_game(game), _implied_by(name), 0
    for number, written in enumerate(written_games(text), start=1):
        written.moves = written.moves[:plies]
        yield _check(written, number, wanted, implied)
    if not number:
        raise NotationError(f'{name} holds no games: a record has tags like [Event "name"], moves, or both')


def _check(written: WrittenGame, number: int, wanted: Game | None, implied: Game | None) -> SoundGame | Problem:
    if written.fault:
        return Problem(number, *written.fault)
    try:
        start = _start(written, wanted, implied)
        chain = _follow(start, written.moves)
    except SelfplayError as error:
        return Problem(number, written.line, str(error))
    except _BadMoveError as error:
        index, cause = error.args
        return Problem(number, written.move_lines[index], cause, index + 1)
    result = _RESULTS.get(written.tags.get("Result", "").strip(), _RESULTS.get(written.closing_result or ""))
    record = Record(start, [link.move for link in chain[1:]], result, written.tags, written.comments)
    return SoundGame(number, written.line, record, [link.state for link in chain])


def _start(written: WrittenGame, wanted: Game | None, implied: Game | None) -> Position:
    variant = written.tags.get("Variant", "")
    game = game_named(variant) if is_game(variant) else wanted or implied or load_game(DEFAULT_GAME)
    if wanted is not None and game != wanted:
        raise NotationError(f"this is a game of {game.name}, not of {wanted.name}")
    game.check_record(written.tags, written.moves)
    setup = written.tags.get(game.position_tag, "").strip()
    return game.parse(setup) if setup else _start_of(game)


@functools.cache
def _start_of(game: Game) -> Position:
    return game.start()


def _follow(start: Position, moves: Sequence[str]) -> list[_Reading]:
    """The draw rules are left out: people play on past them."""
    game, readings = start.game, [_Reading(start.state)]
    for index, text in enumerate(moves):
        side = (start.side + index) % 2
        try:
            following = [longer for reading in readings for longer in _meanings(game, reading, side, text)]
            if not following:
                Position(game, readings[0].state, side).play(text)  # raises, with the legal moves
        except SelfplayError as error:
            raise _BadMoveError(index, str(error)) from None
        readings = following
        if len(readings) > MAX_READINGS:
            break
    chains = [_unwind(reading) for reading in readings[:2]]
    if len(chains) > 1:
        fork = next(index for index, (ours, theirs) in enumerate(zip(*chains, strict=True)) if ours is not theirs) - 1
        try:
            Position(game, chains[0][fork].state, (start.side + fork) % 2).play(moves[fork])
        except AmbiguousMoveError as error:
            raise _BadMoveError(fork, f"{error}; the moves that follow do not settle it") from None
    return chains[0]


def _meanings(game: Game, reading: _Reading, side: int, text: str) -> list[_Reading]:
    children = {game.spell(child[MOVE], side): child for child in game.children(reading.state).tolist()}
    if text in children:
        return [_Reading(tuple(children[text][STATE:]), text, reading)]
    # Two ways round a king's loop are one reading, since they lead to one position.
    meant = {
        tuple(children[move][STATE:]): move
        for move in reversed(game.match_move(reading.state, side, text, list(children)))
    }
    return [_Reading(state, move, reading) for state, move in meant.items()]


def _unwind(last: _Reading) -> list[_Reading]:
    chain = [last]
    while chain[-1].before is not None:
        chain.append(chain[-1].before)
    return chain[::-1]
