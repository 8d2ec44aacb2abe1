"""These functions convert positions, analyses and records to the JSON that the page expects."""

import functools
import itertools
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from search.evaluator import write_score
from search.exact.budget import Budget, OutOfReachError
from search.game import Game
from search.position import Position
from search.support.svg import draw_svg, piece_colours
from selfplay.analysis.position import expected_points, rank_moves
from selfplay.players.player import Player
from selfplay.records.reader import Problem, ValidGame
from selfplay.records.record import Record, result_in, write_ending

if TYPE_CHECKING:
    from search.exact.solver import Solver

MAX_LISTED_GAMES = 500
SOLVER_BUDGET = Budget(seconds=0.5, memory=32)

_solver_lock = threading.Lock()  # Two threads must not build the same endgame tables.


def position_view(record: Record, bottom: int) -> dict[str, Any]:
    """Describe the record's last position, with its picture and legal moves. The side `bottom` is drawn nearest."""
    *earlier, position = record.positions()
    game, legal = position.game, position.moves()
    diagram = game.diagram(position.state, position.side).seen_by(bottom)
    last = game.gestures(earlier[-1].state, earlier[-1].side, record.moves[-1]) if earlier else []
    return {
        "svg": draw_svg(diagram),
        "text": str(position),
        "moves": record.moves,
        "sides": game.sides,
        "rules": game.rules_text,
        "colours": piece_colours(diagram),
        "turns": diagram.bottom_side is not None,
        "recordSuffix": game.record_suffix,
        "side": position.side,
        "movers": [each.side for each in earlier],
        "result": result_in(position),
        "ending": None if position.outcome is None else write_ending(position),
        "mustCapture": bool(legal) and position.noisy_moves() == legal,
        "legal": [{"move": move, "gestures": game.gestures(position.state, position.side, move)} for move in legal],
        "last": last[0] if len({(path[0], path[-1]) for path in last}) == 1 else [],
    }


def analysis_view(adviser: Player, position: Position) -> dict[str, Any]:
    """Describe the adviser's score and expected line for each legal move, from best to worst."""
    ranking = rank_moves(adviser, position)
    moves = [
        {
            "move": each.move,
            "score": write_score(each.score),
            "points": expected_points(each.score, position.game),
            "line": each.line,
        }
        for each in ranking
    ]
    return {"depth": ranking[0].depth, "moves": moves}


def exact_view(position: Position) -> dict[str, Any]:
    """Describe the position's exact value and best moves, or return an empty dictionary if that would take long."""
    tables = position.game.endgames
    if position.outcome is not None or (tables and tables.count_pieces(position.state) > tables.default_pieces):
        return {}
    try:
        with _solver_lock:
            solution = _solver(position.game).solve(position)
    except OutOfReachError:
        return {}
    return {"verdict": solution.verdict(position), "best": solution.best_moves}


def upload_view(entries: Iterable[ValidGame | Problem], offered: list[str]) -> dict[str, Any]:
    """Describe the valid games and the problems in an uploaded file. Only the games named in `offered` are listed."""
    listed = list(itertools.islice(entries, MAX_LISTED_GAMES + 1))
    records = [entry.record for entry in listed[:MAX_LISTED_GAMES] if isinstance(entry, ValidGame)]
    not_offered = {record.start.game.name for record in records} - set(offered)
    records = [record for record in records if record.start.game.name in offered]
    games = [
        {"game": each.start.game.name, "start": str(each.start), "moves": each.moves, "result": each.result}
        | {
            "tags": each.tags,
            "comments": each.comments,
            "names": [
                side if each.tags.get(side, "") in ("", "?") else each.tags[side] for side in each.start.game.sides
            ],
        }
        for each in records
    ]
    problems = [str(entry) for entry in listed if isinstance(entry, Problem)]
    problems += [f"to see {name}, start with: selfplay play --game {name}" for name in sorted(not_offered)]
    if len(listed) > MAX_LISTED_GAMES:
        problems.append(f"only the first {MAX_LISTED_GAMES} games are listed")
    return {"games": games, "problems": problems}


@functools.lru_cache(4)
def _solver(game: Game) -> "Solver":
    from search.exact.solver import Solver  # Importing this compiles the proof search, so it waits until it is needed.

    return Solver(game, SOLVER_BUDGET)
