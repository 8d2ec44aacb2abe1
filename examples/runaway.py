"""This checkers evaluator is plain Python. It counts material, with a bonus for each row that a man has advanced.

selfplay arena examples/runaway.py material --depth 2
"""

import numpy as np

from selfplay import Position

KING = 1.5
MAN = 1 + 0.02 * (np.arange(32) // 4)  # a man's value on each square, counted from its own side's back row


def evaluate(position: Position) -> float:
    """Return the value of the position for the side to move."""
    own_men, own_kings, other_men, other_kings = position.features()
    return own_men @ MAN - other_men[::-1] @ MAN + KING * (own_kings.sum() - other_kings.sum())
