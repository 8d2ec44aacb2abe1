"""These thresholds say where a selective search prunes a line or reduces its depth. They were tuned in checkers.

The margins are multiples of the evaluator's `pruning_scale`. An evaluator without one gets only late move reductions.
"""

from search.compiler import compiled

NULL_WINDOW = 1e-6  # a search with a window this narrow says only whether the value is above or below it

# Reverse futility pruning: with at most this depth left, a node is not searched if its evaluation exceeds beta by
# this margin for each ply left.
REVERSE_FUTILITY_DEPTH, REVERSE_FUTILITY_MARGIN = 2, 0.07
# ProbCut: with more depth left, a node is cut off if a search to this share of the depth exceeds beta by this margin
# for each ply left.
PROBCUT_DEPTH_SHARE, PROBCUT_MARGIN = 0.4, 0.02
# Razoring: at those same depths, a node is searched one ply less deep if its evaluation is below alpha by this margin
# plus `PROBCUT_MARGIN` for each ply left.
RAZORING_MARGIN = 0.3

# Late move reductions grow with the number of moves already tried, and with the depth left.
_LATE, _LATE_IN_BEST_LINE, _VERY_LATE = 2, 4, 5  # moves already tried
_DEEP, _VERY_DEEP = 6, 11  # plies left


@compiled
def is_null_window(alpha: float, beta: float) -> bool:
    """Say whether (alpha, beta) is a null window, allowing for rounding."""
    return beta - alpha < 2 * NULL_WINDOW


@compiled
def reduction(tried: int, depth: int, null_window: bool) -> int:
    """Return the late move reduction, in plies, for a move that comes after `tried` others.

    If the reduced search finds the move good, the caller searches it again to the full depth.
    """
    if depth < 2 or tried < (_LATE if null_window else _LATE_IN_BEST_LINE):
        return 0
    return 1 + (null_window and tried >= _VERY_LATE) + (depth >= _DEEP) + (depth >= _VERY_DEEP)
