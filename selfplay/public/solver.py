"""This module re-exports the exact solver. It is separate because importing the solver compiles it."""

from search.exact.solver import Solution, solve_position

__all__ = ["Solution", "solve_position"]
