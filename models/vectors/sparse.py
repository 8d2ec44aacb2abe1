"""A layer whose inputs are 0 or 1, and few of them 1, is a sum of rows."""

from typing import Any

import numpy as np

from models.vectors.floats import add, load_row
from search.bits import WORD_BITS, lowest_bit, without_lowest
from search.compiler import compiled
from search.pointers import Reals, Struct, Words


@compiled
def add_active_rows(rules: Struct, bits: Words, sums: Any, rows: Reals, linear: Reals) -> tuple[Any, np.float32]:
    """`sums` plus the row of each feature that is on, and the sum of those features' `linear` weights.

    The second is the same for every block of rows, but cheaper here than in a loop of its own.
    """
    linear_sum = np.float32(0)
    for word in range(rules.feature_words):
        active = bits[word]
        while active:
            feature = word * WORD_BITS + lowest_bit(active)
            active = without_lowest(active)
            sums = add(sums, load_row(rows, feature))
            linear_sum += linear[feature]
    return sums, linear_sum
