"""Manners choose among the root's moves as a person would, where a network that knows only who won cannot.

Once a game of Go is decided, every move has much the same value. The winner would leave dead stones standing and fill
its own territory, and the loser would never pass. So a game may give a move an *idleness*, in hundredths of a point,
which the root takes off the move's expected payoff.
"""

import math

from search.compiler import compiled


@compiled
def score_to_beat(best: float, more_idle: int) -> float:
    """Return the score above which a move replaces the best so far, given how much idler it is."""
    if not more_idle or best == -math.inf:
        return best
    payoff = math.tanh(best) + more_idle / 100
    return math.atanh(payoff) if abs(payoff) < 1 else payoff * math.inf
