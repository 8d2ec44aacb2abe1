"""The value of a zero-sum matrix game whose payoffs are floats."""

from fractions import Fraction

import numpy as np
import numpy.typing as npt

from search.matrix.linear_program import maximise_minimum


def maximin(payoffs: npt.ArrayLike) -> tuple[float, np.ndarray]:
    """Return the most that the row player can guarantee, and a mixed strategy that guarantees it."""
    # Twelve digits drop the rounding error that would make 1 - 0.8 differ from 0.2.
    exact = np.array([[Fraction(f"{payoff:.12g}") for payoff in row] for row in np.asarray(payoffs, float)])
    value, probabilities = maximise_minimum(exact.T)
    return float(value), np.array(probabilities, float)
