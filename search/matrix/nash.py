"""All extreme Nash equilibria of a two-player game, by vertex enumeration in exact arithmetic.

Each player has a best-response polytope: their mixed strategies, scaled so that no response earns more than 1. A vertex
is labelled with the strategies that it does not play, and with the opponent's best responses to it. Two vertices that
have every label between them are an extreme equilibrium. Every other equilibrium is a convex combination of extreme
ones (Mangasarian, 1964). Exact arithmetic makes this right for degenerate games too.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from search.errors import SelfplayError
from search.matrix.normal_form import Mixture, NormalForm
from search.matrix.pivoting import Tableau, leaving_row, pivot

MAX_ENUMERATED = 24  # strategies of both players together; the vertices grow exponentially with them


def extreme_equilibria(game: NormalForm) -> list[list[Mixture]]:
    """Return every extreme equilibrium as a pair of mixed strategies, with the pure equilibria first."""
    if len(game.shape) != 2 or sum(game.shape) > MAX_ENUMERATED:
        raise SelfplayError(
            f"mixed equilibria are enumerated for two players with at most {MAX_ENUMERATED} strategies between them"
        )
    of_rows, of_columns = list(_vertices(game.payoffs[1].T).items()), list(_vertices(game.payoffs[0]).items())
    column_responses = np.array([responses for _, responses in of_columns])
    column_supports = np.array([_support(mixture) for mixture, _ in of_columns])
    found: list[list[Mixture]] = [
        [mixture, of_columns[index][0]]
        for mixture, responses in of_rows
        for index in np.flatnonzero((column_supports & ~responses == 0) & (_support(mixture) & ~column_responses == 0))
    ]
    return sorted(found, key=_simplest_first)


def _simplest_first(profile: list[Mixture]) -> tuple[int, list[Fraction]]:
    probabilities = [probability for mixture in profile for probability in mixture]
    return sum(map(bool, probabilities)), [-probability for probability in probabilities]


def _support(mixture: Mixture) -> int:
    return sum(1 << index for index, probability in enumerate(mixture) if probability)


def _vertices(payoffs: np.ndarray) -> dict[tuple[Fraction, ...], int]:
    """Map each vertex of the column player's polytope to a bit set of the rows that are best responses to it."""
    (rows, columns), vertices = payoffs.shape, {}
    positive = payoffs - payoffs.min() + 1
    scale = math.lcm(*(payoff.denominator for payoff in positive.flat))
    start = [
        [1, *(int(n == row) for n in range(rows)), *(int(p * scale) for p in positive[row])] for row in range(rows)
    ]
    for basis, tableau in _bases(start):
        levels = {column: row[0] for column, row in zip(basis, tableau, strict=True)}
        weights = [levels.get(1 + rows + column, 0) for column in range(columns)]
        if total := sum(weights):
            best_rows = sum(1 << row for row in range(rows) if not levels.get(1 + row))
            vertices[tuple(Fraction(weight, total) for weight in weights)] = best_rows
    return vertices


def _bases(start: Tableau) -> Iterator[tuple[list[int], Tableau]]:
    """Yield every basis that lexicographic pivoting reaches, with its tableau. These cover all the vertices."""
    slacks = list(range(1, 1 + len(start)))
    waiting, seen = [(slacks, start, 1)], {frozenset(slacks)}
    while waiting:
        basis, tableau, divisor = waiting.pop()
        yield basis, tableau
        for entering in set(range(1, len(start[0]))).difference(basis):
            leaving = leaving_row(tableau, entering)
            following = [*basis[:leaving], entering, *basis[leaving + 1 :]]
            if frozenset(following) not in seen:
                seen.add(frozenset(following))
                waiting.append((following, pivot(tableau, leaving, entering, divisor), tableau[leaving][entering]))
