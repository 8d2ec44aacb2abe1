"""This module reads the game that a request describes, and checks its moves."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from search.errors import SelfplayError, quoted, unknown
from search.games import game_named
from search.position import Position
from selfplay.analysis.review import MARKS
from selfplay.players.roster import Roster
from selfplay.records.record import Record, result_in
from selfplay.records.tokens import MAX_NESTING, TAG_NAME
from selfplay.web.validation import field

MAX_PLIES = 2_000


def record_in(body: dict[str, Any], roster: Roster) -> Record:
    """Return the game that a request describes, with its moves checked and in full notation."""
    if (name := field(body, "game", str)) not in roster.offered_games():
        raise unknown("game", name, roster.games())
    game = game_named(name)
    return _line_from(game.parse(field(body, "start", str, "").strip() or game.start_text), body)


def annotated_record_in(body: dict[str, Any], roster: Roster) -> Record:
    """Return that game with its result, its tags, its comments, its marks and its side lines."""
    record, tags, comments = record_in(body, roster), field(body, "tags", dict, {}), field(body, "comments", dict, {})
    marks = field(body, "marks", dict, {})
    if not all(key.isdecimal() and mark in list(MARKS) for key, mark in marks.items()):
        raise SelfplayError(f"marks must give one of {', '.join(MARKS)} for each of some plies")
    record = replace(record, marks={int(ply): mark for ply, mark in marks.items()})
    if not all(re.fullmatch(TAG_NAME, key) and isinstance(value, str) for key, value in (tags | comments).items()):
        raise SelfplayError("tags and comments must be text, under names of letters and digits")
    if (given := body.get("result")) not in (None, -1, 0, 1):
        raise SelfplayError(f"result must be 1, 0, -1 or null, not {quoted(given)}")
    result, by_ply = result_in(record.positions()[-1]), {int(k): text for k, text in comments.items() if k.isdecimal()}
    return replace(
        _with_variations(record, body, 0), result=given if result is None else result, tags=tags, comments=by_ply
    )


def steps_in(body: dict[str, Any]) -> list[tuple[str, ...]]:
    """Return the steps of a move that is under way."""
    steps = field(body, "steps", list, [])
    if not all(isinstance(step, list) and _are_texts(step) for step in steps):
        raise SelfplayError("steps must be a list of lists of cells")
    return list(map(tuple, steps))


def _line_from(start: Position, body: dict[str, Any]) -> Record:
    position, written, moves = start, field(body, "moves", list, []), []
    if len(written) > MAX_PLIES or not _are_texts(written):
        raise SelfplayError(f"moves must be a list of at most {MAX_PLIES:,} moves, each as text")
    for move in written:
        position = position.played_on()  # An uploaded game may continue past a draw.
        moves.append(start.game.spell(position.move_code(move), position.side))
        position = position.play(moves[-1])
    return Record(start, moves)


def _with_variations(record: Record, body: dict[str, Any], depth: int) -> Record:
    """Add the body's `variations`. Each has the `ply` of the move that it replaces, `moves` and `variations`."""
    positions, variations = record.positions(), dict[int, list[Record]]()
    for line in field(body, "variations", list, []):
        if depth == MAX_NESTING or not isinstance(line, dict):
            raise SelfplayError(f"variations must be objects, nested at most {MAX_NESTING} deep")
        if not (1 <= (ply := field(line, "ply", int)) <= len(record.moves) and line.get("moves")):
            raise SelfplayError("a variation must have moves, and replace one of its line's")
        variations.setdefault(ply, []).append(_with_variations(_line_from(positions[ply - 1], line), line, depth + 1))
    return replace(record, variations=variations)


def _are_texts(items: Sequence[object]) -> bool:
    return all(isinstance(item, str) for item in items)
