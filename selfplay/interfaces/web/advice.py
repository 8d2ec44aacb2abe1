"""Describes what a player or the solver thinks of a position, as the JSON that the page expects.

A `score` or `points` is for the side to move. The page shows `firstScore` and `firstPoints`, which are for side 0.
"""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from search.engine.thought import Thought
from search.errors import SelfplayError
from search.evaluator import MAX_EVALUATION, write_score
from search.position import Position
from selfplay.analysis.position import expected_points, rank_moves
from selfplay.analysis.review import SHOWN_PLIES, MoveReview, review_move
from selfplay.interfaces.web.views import side_names
from selfplay.players.player import PerfectPlayer, Player
from selfplay.records.record import Record

if TYPE_CHECKING:
    from search.exact.solution import Solution


def analysis_view(adviser: Player, position: Position) -> dict[str, Any]:
    """Describe the adviser's score and expected line for each legal move, from best to worst."""
    ranking = rank_moves(adviser, position)
    return {"depth": ranking[0].depth, "player": adviser.name, "moves": [_ranked(position, each) for each in ranking]}


def review_view(adviser: Player, record: Record) -> dict[str, Any]:
    """Describe the record's last move as `selfplay analyze` judges it. A move of chance gives an empty dictionary."""
    if not record.moves or (position := record.positions()[-2]).chances() or position.outcome is not None:
        return {}
    review, judge = None, "perfect play"
    if perfect := _perfect_in(position):
        with suppress(SelfplayError):  # a bad move may be too hard to solve
            review = review_move(perfect[0], position, record.moves[-1], len(record.moves))
    if review is None:
        review = review_move(adviser, position, record.moves[-1], len(record.moves))
        judge = f"{adviser.name}, depth {review.depth}"
    better = position.game.record_moves(position, review.best_line[:SHOWN_PLIES])
    return {"mark": review.mark, "better": better, "judge": judge, **_for_first_side(position, review)}


def exact_view(position: Position, ranks: bool = False) -> dict[str, Any]:
    """Describe the position's exact value and best moves, or return an empty dictionary if that would take long.

    With `ranks`, each move's exact value comes too, from best to worst.
    """
    if not (solved := _perfect_in(position)):
        return {}
    game, (perfect, solution) = position.game, solved
    verdict = solution.verdict(position).replace(game.sides[position.side], side_names(game)[position.side], 1)
    view: dict[str, Any] = {"verdict": verdict, "best": solution.best_moves}
    if ranks:
        view["moves"] = [
            _ranked(position, each) | (_as_result(position, each.score) if solution.equity is None else {})
            for each in _exact_ranking(perfect, position, solution.best_moves)
        ]
    return view


def _perfect_in(position: Position) -> tuple[Player, "Solution"] | None:
    """Return a perfect player and its solution, if it can solve this position at once."""
    from search.exact.quick import quick_solution, quick_solver  # compiles the proof search, so it waits until needed

    solution = quick_solution(position)
    return None if solution is None else (PerfectPlayer("perfect", quick_solver(position.game)), solution)


def _exact_ranking(perfect: Player, position: Position, best: list[str]) -> list[Thought]:
    """Rank the moves by their exact values. If a bad move is too hard to solve, rank only the best ones."""
    try:
        return rank_moves(perfect, position)
    except SelfplayError:
        thought = perfect.think(position, 0)
        return [replace(thought, move=move, line=[move]) for move in best]


def _as_result(position: Position, score: float) -> dict[str, Any]:
    """Put an exact score into words, unless it is a distance to the end."""
    game, lead = position.game, -score if position.side else score
    if not lead:
        return {"firstScore": "draw"}
    if game.has_margin or game.by_theory(position.state) is not None:  # a theorem gives no distance
        return {"firstScore": f"{side_names(game)[lead < 0]} wins" + (f" by {abs(lead):g}" if game.has_margin else "")}
    return {}


def _ranked(position: Position, thought: Thought) -> dict[str, Any]:
    return {
        "move": thought.move,
        "score": write_score(thought.score),
        "points": expected_points(thought.expected_payoff, position.game),
        "line": thought.line,
        "labels": position.game.record_moves(position, thought.line),
        **_for_first_side(position, thought),
    }


def _for_first_side(position: Position, judged: Thought | MoveReview) -> dict[str, Any]:
    game, sign = position.game, -1 if position.side else 1
    lead = sign * judged.score
    text = write_score(lead)
    if abs(lead) > MAX_EVALUATION:
        text = write_score(abs(lead)).replace("win", f"{side_names(game)[lead < 0]} wins")
    return {"firstScore": text, "firstPoints": expected_points(sign * judged.expected_payoff, game)}
