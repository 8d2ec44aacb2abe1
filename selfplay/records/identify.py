"""Which game a written record is of, and which position it starts from."""

import re
from pathlib import Path

from search.errors import NotationError
from search.game import Game
from search.games import DEFAULT_GAME, GAMES_BY_SUFFIX, game_named, is_game, load_game
from search.games.draughts import records as draughts_records
from search.position import Position
from selfplay.records import words
from selfplay.records.written import NoteCallback, WrittenGame

_OTHELLO_TRANSCRIPT = re.compile(r"(d3|c4|f5|e6)([a-h][1-8]){2}", re.IGNORECASE)


def start_of(written: WrittenGame, wanted: Game | None, implied: Game | None, note: NoteCallback) -> Position:
    """Return a record's starting position. `wanted` is the user's game, and `implied` that of the file's suffix."""
    game = named_game(written, wanted) or implied or draughts_in(written, True, note) or load_game(DEFAULT_GAME)
    if wanted is not None and game != wanted:
        raise NotationError(f"this is a game of {game.name}, not of {wanted.name}")
    tags, setup = written.tags, _setup_of(written, game.position_tag)
    if not setup and words.POSITION.match(tags.get("Position", "")):
        setup = tags["Position"]
    if not setup and "1" in (tags.get("SetUp"), tags.get("Setup")):
        note(written.line, f"the SetUp tag has no {game.position_tag} tag with it, so the usual start was used")
    game.check_record(tags | {game.position_tag: setup} if setup or game.position_tag in tags else tags, written.moves)
    return game.parse(setup) if setup else game.start()


def named_game(written: WrittenGame, wanted: Game | None = None) -> Game | None:
    """Return the game that the Variant tag names, or else `wanted`. Othello shows by a transcript or a disc count."""
    if is_game(variant := written.tags.get("Variant", "")):
        return game_named(variant)
    if wanted is None and words.SQUARES.fullmatch(written.first_move):
        score = words.SCORE.fullmatch(written.tags.get("Result") or written.closing_result)
        is_count = score and int(score[1]) + int(score[2]) > 2 and _OTHELLO_TRANSCRIPT.match("".join(written.moves))
        if is_count or _OTHELLO_TRANSCRIPT.match(written.first_move):
            return game_named("othello")
    return wanted


def draughts_in(written: WrittenGame, may_guess: bool, note: NoteCallback) -> Game | None:
    """Return the variant of draughts that a record's tags name, or else one that its squares suggest, or None."""
    if name := draughts_records.named_by_tags(written.tags):
        return game_named(name)
    name = draughts_records.suggested_by_squares(_setup_of(written, "FEN"), written.moves) if may_guess else None
    if name == draughts_records.RUSSIAN:
        note(written.line, f"lettered records that name no game were read as {name}; for other rules, use --game")
    return None if name is None else game_named(name)


def game_of_suffix(name: str) -> Game | None:
    """Return the game that a file's name implies, or None."""
    game = GAMES_BY_SUFFIX.get(Path(name).suffix.lower())
    return None if game is None else game_named(game)


def _setup_of(written: WrittenGame, tag: str) -> str:
    """Return a record's starting position, or "" for the usual one. A tag whose value is unknown holds a `?`."""
    return written.setup or written.tags.get(tag, "").strip().removesuffix("?")
