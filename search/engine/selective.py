"""These are the tests that a selective search makes. Its thresholds are options: see `Selectivity` in `limits.py`."""

from search.compiler import compiled
from search.pointers import Struct

NULL_WINDOW = 1e-6  # a search with a window this narrow says only whether the value is above or below it


@compiled
def is_null_window(alpha: float, beta: float) -> bool:
    """Say whether (alpha, beta) is a null window, allowing for rounding."""
    return beta - alpha < 2 * NULL_WINDOW


@compiled
def reduction(options: Struct, tried: int, depth: int, null_window: bool) -> int:
    """Return the late move reduction, in plies, for a move that comes after `tried` others.

    If the reduced search finds the move good, the caller searches it again to the full depth.
    """
    if depth < 2 or tried < (options.lmr_moves if null_window else options.lmr_pv_moves):
        return 0
    is_very_late = null_window and tried >= options.lmr_late_moves
    return 1 + is_very_late + (depth >= options.lmr_depth) + (depth >= options.lmr_second_depth)
