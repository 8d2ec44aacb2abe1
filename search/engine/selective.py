"""Where a selective search looks less deep. The numbers were tuned in checkers.

A lead is measured in the evaluator's `pruning_scale`, and one without a pruning_scale is never pruned by its leads.
"""

from search.compiler import compiled

NULL_WINDOW = 1e-6  # so narrow that a search only says on which side of it the value lies

# Near the horizon, a position that stands this far above beta for each ply left is not searched at all.
REVERSE_FUTILITY_DEPTH, REVERSE_FUTILITY_MARGIN = 2, 0.07
# Further up it is not searched in full if a much shallower search clears beta by this much for each ply (ProbCut).
PROBCUT_DEPTH_SHARE, PROBCUT_MARGIN = 0.4, 0.02
# And it gets a ply less if it stands below alpha by this, and by `PROBCUT_MARGIN` for each ply.
RAZORING_MARGIN = 0.3

_LATE, _LATE_IN_BEST_LINE, _VERY_LATE = 2, 4, 5  # moves tried before
_DEEP, _VERY_DEEP = 6, 11  # plies left


@compiled
def is_null_window(alpha: float, beta: float) -> bool:
    return beta - alpha < 2 * NULL_WINDOW


@compiled
def reduction(turn: int, depth: int, null_window: bool) -> int:
    """Plies to take off the search of a late move. If it turns out well it is searched again."""
    if depth < 2 or turn < (_LATE if null_window else _LATE_IN_BEST_LINE):
        return 0
    return 1 + (null_window and turn >= _VERY_LATE) + (depth >= _DEEP) + (depth >= _VERY_DEEP)
