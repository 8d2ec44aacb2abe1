"""How idle a move of Go is, for `search/engine/manners.py`.

Points are *contested* if both sides border them, as they do the liberties of dead stones, or if they are a group's only
eye. A player with nothing contested left passes rather than play in either side's territory.
"""

from search.compiler import compiled
from search.games.cell_sets import (
    BOARD,
    Cells,
    beside,
    both,
    either,
    flood,
    is_empty,
    only,
    part,
    size_of,
    steps,
    without,
)
from search.games.go.moves import final_score, in_atari, points_of
from search.games.grid_game.board import cell_count, row_count
from search.games.grid_game.kernels import board_of
from search.pointers import Words

CONTESTED, PASS, IN_TERRITORY = 0, 6, 9
# Once no point borders both sides, the count stands unless an invasion succeeds.
LATE_DEFENCE, LATE_INVASION = 20, 66
ABSURD = 300  # more than the gap between a win and a loss
_LARGEST_DEAD_EYE = 7  # a group whose only eye is larger can divide it


@compiled
def idleness(sizes: Words, state: Words, move: int) -> int:
    if not move:
        return PASS
    width, point = row_count(sizes), only(move - 1)
    board = board_of(sizes, state)
    own, other, empty = points_of(sizes, board)
    region = flood(width, point, empty)
    border, size = both(beside(width, region), either(own, other)), size_of(region)
    is_own, is_opposing = is_empty(both(border, other)), is_empty(both(border, own))
    if is_own == is_opposing or 2 * size > cell_count(sizes):
        return CONTESTED
    chains = flood(width, border, own if is_own else other)
    if size == 1 and not is_empty(in_atari(width, chains, empty)):  # the move captures or connects
        return CONTESTED
    if size == 1 and _is_true_eye(width, point, other):
        return ABSURD
    liberties = both(beside(width, chains), empty)
    if size <= _LARGEST_DEAD_EYE and is_empty(without(liberties, region)):
        return CONTESTED
    if not is_empty(both(flood(width, own, empty), flood(width, other, empty))):
        return IN_TERRITORY
    if is_own:
        return LATE_DEFENCE if final_score(sizes, board) >= 0 else ABSURD
    return LATE_INVASION


@compiled
def _is_true_eye(width: int, point: Cells, other: Cells) -> bool:
    """Say whether the opponent holds too few of the diagonal points to make an eye false: none on an edge, or one."""
    up, down, _, _ = steps(width, point)
    _, _, left, right = steps(width, both(either(up, down), part(width, BOARD)))
    diagonals = either(left, right)
    return size_of(both(diagonals, other)) <= (size_of(diagonals) == 4)
