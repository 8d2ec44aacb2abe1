"""Converts games, positions and records to the JSON that the page expects."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from search.diagram import FIGURES, Gesture
from search.game import Game
from search.games.registry import sizes_of
from search.position import Position
from search.support.svg import colour_names, draw_svg, piece_colours
from selfplay.records.reader import Problem, ValidGame
from selfplay.records.record import Record, result_in, write_ending

MAX_LISTED_GAMES, MAX_LISTED_PROBLEMS = 100_000, 500

_PASS, _DIE_FACES = "pass", set("123456")
_CLICKS_BY_LENGTH = (  # of the longest gesture
    "Use the buttons beside the board.",
    "Click a marked cell to play there.",
    "Click a piece and then each square that it lands on, or drag it.",
)


@functools.lru_cache(typed=True)  # a redefined game equals its old version
def side_names(game: Game) -> Sequence[str]:
    """Return the names of the sides for the page. X and O go by their colours, unless the board shows X and O."""
    start = game.start()
    return (game.sides == ("X", "O") and colour_names(game.diagram(start.state, start.side))) or game.sides


def game_view(game: Game) -> dict[str, Any]:
    """Describe a game for the dialog that sets one up."""
    sizes = [{"name": name, "about": about} for about, name in sizes_of(game).items()]
    return {"sides": game.sides, "sideNames": side_names(game), "start": game.start_text, "sizes": sizes}


def position_view(record: Record, bottom: int, made: Sequence[Gesture] = ()) -> dict[str, Any]:
    """Describe the record's last position, with its picture and legal moves.

    The side `bottom` is drawn nearest. `made` holds the steps of a move that is under way.
    """
    *earlier, position = record.positions()
    game, state, side = position.game, position.state, position.side
    steps = None if position.outcome is not None else game.steps(state, side, made)
    diagram = (steps.diagram if steps else game.diagram(state, side)).seen_by(bottom)
    if earlier and earlier[-1].chances() and record.moves[-1] in _DIE_FACES:
        diagram = replace(diagram, dice=[int(record.moves[-1])])
    commentary, names, is_over = game.commentary(state, side), side_names(game), position.outcome is not None
    return {
        "svg": draw_svg(diagram),
        "text": str(position),
        "moves": record.moves,
        "plies": _plies(record, earlier),
        "sides": game.sides,
        "sideNames": names,
        "rules": game.rules_text,
        "clicks": _clicks_text(game),
        "colours": piece_colours(diagram),
        "turns": diagram.bottom_side is not None,
        "recordSuffix": game.record_suffix,
        "side": side,
        "result": result_in(position),
        "ending": write_ending(position, sides=names) if is_over else None,
        "endingsFor": [write_ending(position, you, names) for you in range(2)] if is_over else None,
        "remark": commentary.text,
        "marked": commentary.cells,
        "counts": commentary.counts,
        "isChance": bool(position.chances()),
        "mustCapture": bool(position.moves()) and position.noisy_moves() == position.moves(),
        "mustPass": position.moves() == [_PASS],
        "legal": [{"move": m, "gestures": [rest]} for m, rest in steps.moves.items()] if steps else _legal(position),
        "steps": steps and [{"path": path, "move": move} for path, move in steps.following.items()],
        "last": _last_cells(earlier, record.moves),
        "news": _news([*earlier, position], record.moves),
    }


def _plies(record: Record, before: Sequence[Position]) -> list[dict[str, Any]]:
    """Describe each move as a move list shows it. A move's number rises when the turn comes back to side 0."""
    labels = record.start.game.record_moves(record.start, record.moves)
    number, plies = (record.start.ply or 0) // 2 + 1, []
    for ply, (position, label) in enumerate(zip(before, labels, strict=True)):
        number += bool(ply) and (before[ply - 1].side, position.side) == (1, 0)
        plies.append({"label": label, "number": number, "side": position.side, "isChance": bool(position.chances())})
    return plies


def _legal(position: Position) -> list[dict[str, Any]]:
    """List the moves with their gestures. Moves that share a gesture also get a `choice`, which tells them apart."""
    gestures = {move: position.game.gestures(position.state, position.side, move) for move in position.moves()}
    uses = Counter(itertools.chain.from_iterable(gestures.values()))
    legal: list[dict[str, Any]] = [{"move": move, "gestures": paths} for move, paths in gestures.items()]
    for each in legal:
        if shared := [path for path in each["gestures"] if uses[path] > 1]:
            after = position.play(each["move"])
            figures = {cell.name: cell.figure for cell in after.game.diagram(after.state, after.side).cells}
            figure = figures.get(shared[0][-1])
            each["choice"] = f"{FIGURES[figure]} {figure.capitalize()}" if figure else each["move"]
    return legal


def _last_cells(before: Sequence[Position], moves: Sequence[str]) -> Gesture:
    """Return the cells of the last move that a player made."""
    if (ply := next((ply for ply in reversed(range(len(moves))) if not before[ply].chances()), None)) is None:
        return ()
    paths = before[ply].game.gestures(before[ply].state, before[ply].side, moves[ply])
    return paths[0] if len({(path[0], path[-1]) for path in paths}) == 1 else ()


def _news(positions: Sequence[Position], moves: Sequence[str]) -> str:
    """Say what the board does not show of the last move: a single die, a pass or an extra turn."""
    if not moves:
        return ""
    before, after, move = *positions[-2:], moves[-1]
    name = side_names(before.game)[before.side]
    if before.chances():
        return f"{name} rolled {move}." if move in _DIE_FACES else _news(positions[:-1], moves[:-1])
    if move == _PASS:
        return f"{name} could not move, and had to pass." if before.moves() == [_PASS] else f"{name} passed."
    return f"{name} has an extra turn." if after.side == before.side and not after.chances() else ""


@functools.lru_cache(typed=True)  # a redefined game equals its old version
def _clicks_text(game: Game) -> str:
    start = game.start()
    lengths = [len(path) for move in start.moves() for path in game.gestures(start.state, start.side, move)]
    return game.clicks_text or _CLICKS_BY_LENGTH[min(max(lengths, default=0), len(_CLICKS_BY_LENGTH) - 1)]


def upload_view(entries: Iterable[ValidGame | Problem], offers: Callable[[str], bool]) -> dict[str, Any]:
    """Describe the valid games and the problems in an uploaded file, as far as the page `offers` those games."""
    listed = list(itertools.islice(entries, MAX_LISTED_GAMES + 1))
    valid = [entry for entry in listed[:MAX_LISTED_GAMES] if isinstance(entry, ValidGame)]
    not_offered = set(itertools.filterfalse(offers, {entry.record.start.game.name for entry in valid}))
    games = [_record_view(each.number, each.record) for each in valid if each.record.start.game.name not in not_offered]
    problems = [str(entry) for entry in listed if isinstance(entry, Problem)][:MAX_LISTED_PROBLEMS]
    problems += [f"to see {name}, start with: selfplay play --game {name}" for name in sorted(not_offered)]
    if len(listed) > MAX_LISTED_GAMES:
        problems.append(f"only the first {MAX_LISTED_GAMES:,} games are listed")
    return {"games": games, "problems": problems}


def _record_view(number: int, record: Record) -> dict[str, Any]:
    names = [side if record.tags.get(side, "") in ("", "?") else record.tags[side] for side in record.start.game.sides]
    heading = {"number": number, "game": record.start.game.name, "start": str(record.start), "names": names}
    return heading | _line_view(record)


def _line_view(record: Record) -> dict[str, Any]:
    """Describe a line with its annotations and variations, in the form in which the page sends it back to be saved."""
    variations = [{"ply": ply, **_line_view(line)} for ply, lines in record.variations.items() for line in lines]
    names = ("moves", "result", "tags", "comments", "marks", "unplayed", "properties", "cube")
    return {name: getattr(record, name) for name in names} | {"variations": variations}
