"""The delta rule for a linear score, one position after another."""

import math

import numpy as np

from search.compiler import entry_point


@entry_point
def follow_deltas(
    fixed: np.ndarray, terms: np.ndarray, targets: np.ndarray, rate: float, coefficients: np.ndarray
) -> float:
    """Move the coefficients so that tanh(fixed + terms @ coefficients) nears each target. Returns the mean |delta|."""
    total = 0.0
    for row in range(len(targets)):
        score = fixed[row]
        for term in range(len(coefficients)):
            score += coefficients[term] * terms[row, term]
        delta = targets[row] - math.tanh(score)
        for term in range(len(coefficients)):
            coefficients[term] += rate * delta * terms[row, term]
        total += abs(delta)
    return total / max(len(targets), 1)
