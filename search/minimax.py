"""Minimax and alpha-beta in ordinary Python: slow, short, and what the compiled search is tested against.

Both are written as negamax: a value is always for the side to move, so each side maximises the negative of the
values one ply down. Beyond `depth` they follow only the moves that must be played out before evaluating.
"""

import math
from collections.abc import Callable

from search.evaluator import WIN
from search.position import Position
from search.rules import FLAGS, FORCED, HINT, MOVE, NOISY, WIDE_QUIESCENCE

Evaluate = Callable[[Position, int], float]  # for the side to move, so many plies below the root


def minimax(position: Position, depth: int, evaluate: Evaluate, ply: int = 0) -> float:
    """The value of a position, by trying everything."""
    best, moves = _choices(position, depth, evaluate, ply)
    for move in moves:
        best = max(best, -minimax(position.play(move), depth - 1, evaluate, ply + 1))
    return best


def alphabeta(
    position: Position, depth: int, evaluate: Evaluate, alpha: float = -math.inf, beta: float = math.inf, ply: int = 0
) -> float:
    """The same value with less work. The mover is already sure of `alpha`, and the opponent can hold it to `beta`."""
    best, moves = _choices(position, depth, evaluate, ply)
    for move in moves:
        if best >= beta:
            break  # the opponent will not let the game come here, so the other moves do not matter
        best = max(best, -alphabeta(position.play(move), depth - 1, evaluate, -beta, -max(alpha, best), ply + 1))
    return best


def _choices(position: Position, depth: int, evaluate: Evaluate, ply: int) -> tuple[float, list[str]]:
    """What the mover has without moving, and the moves to try."""
    if position.outcome is not None:
        return position.outcome * (WIN - ply), []  # a quicker win is worth more
    if position.repetitions and ply > 0:
        return 0.0, []  # whoever could come back here once can do so again, and draw
    if depth > 0 or position.status == FORCED:
        return -math.inf, position.moves()
    noisy = position.noisy_moves()
    return evaluate(position, ply), noisy if depth > -WIDE_QUIESCENCE or not noisy else [_likeliest_noisy(position)]


def _likeliest_noisy(position: Position) -> str:
    noisy = (child for child in position.game.children(position.state).tolist() if child[FLAGS] & NOISY)
    return position.game.spell(max(noisy, key=lambda child: child[HINT])[MOVE], position.side)
