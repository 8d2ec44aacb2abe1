"""Rules that say which lines a selective search prunes or reduces. `Selectivity` holds their numbers."""

import numpy as np

from search.compiler import compiled
from search.engine.structs import MAX_PLY
from search.pointers import Struct

NULL_WINDOW = 1e-6  # a search with a window this narrow says only whether the value is above or below it

_LOGARITHMS = np.log(np.arange(MAX_PLY + 1).clip(min=1))
_NULL_MOVE_REDUCTION, _NULL_MOVE_DIVISOR = 4, 4  # a null move costs this many plies, and one more for each few left


@compiled
def is_null_window(alpha: float, beta: float) -> bool:
    """Say whether (alpha, beta) is a null window, allowing for rounding."""
    return beta - alpha < 2 * NULL_WINDOW


@compiled
def null_move_depth(depth: int) -> int:
    """Return the depth to which the position after a null move is searched."""
    return max(depth - _NULL_MOVE_REDUCTION - depth // _NULL_MOVE_DIVISOR, 0)


@compiled
def is_too_late(options: Struct, tried: int, depth: int) -> bool:
    """Say whether late move pruning gives up on a node after `tried` moves."""
    return tried >= options.lmp_moves + options.lmp_growth * depth * depth


@compiled
def reduction(
    options: Struct, tried: int, depth: int, is_principal: bool, is_forcing: bool, history: float, surprise: float
) -> int:
    """Return the late move reduction, in plies, for a quiet move that comes after `tried` others.

    If the reduced search finds the move good, the caller searches it again to the full depth.
    """
    plies = options.lmr_base + options.lmr_growth * _LOGARITHMS[depth] * _LOGARITHMS[min(tried + 1, MAX_PLY)]
    plies -= options.lmr_principal * is_principal
    plies -= options.lmr_forcing * is_forcing + options.lmr_history * history
    plies += options.lmr_policy * surprise
    return max(min(int(plies), depth - 1), 0)
