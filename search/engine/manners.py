"""Manners choose among the root's moves as a person would, where a network that knows only who won cannot.

Once a game of Go is decided, every move has much the same value. The winner would leave dead stones standing and fill
its own territory, and the loser would never pass. So a game may rank its moves by their *idleness*: 0 for a useful
move, more for one that is less so, and `ABSURD` for one that is never played. Some legal move must be less than absurd.
"""

import math

from search.compiler import compiled

CLEAR_LEAD = 2.0  # a network's score at which it expects to win 98 games in 100
_NUDGE = 0.03  # in an open game, the score that each step of idleness costs


@compiled
def score_to_beat(best: float, more_idle: int) -> float:
    """Return the score above which a move replaces the best so far, if it is idler by `more_idle`, which may be negative.

    Among moves that all keep a clear lead, or are all clearly lost, the least idle is preferred.
    """
    if not more_idle:
        return best
    if best >= CLEAR_LEAD:
        return math.inf if more_idle > 0 else CLEAR_LEAD
    if best <= -CLEAR_LEAD:
        return -CLEAR_LEAD if more_idle > 0 else -math.inf
    return best + _NUDGE * more_idle
