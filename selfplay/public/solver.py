"""The public names of the exact solver, which is compiled when it is imported."""

from search.exact.solver import Solution, solve_position

__all__ = ["Solution", "solve_position"]
