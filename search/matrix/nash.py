"""All extreme Nash equilibria of a game for two, in exact arithmetic, so that degenerate games need no care.

Each player has a polytope of mixtures, scaled so that no reply earns more than 1. A vertex has the labels of the
strategies that it leaves unplayed, and of the best replies to it. Two vertices that hold all the labels between them
are an equilibrium, and every other equilibrium is a blend of such (Mangasarian, 1964).
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from search.errors import SelfplayError
from search.matrix.normal_form import Mixture, NormalForm

MAX_ENUMERATED = 24  # strategies of both players together; the vertices grow exponentially with them

_Tableau = list[list[int]]  # a row is the right-hand side, the slacks' columns, and then the strategies'


def extreme_equilibria(game: NormalForm) -> list[list[Mixture]]:
    """The pure ones come first."""
    if len(game.shape) != 2 or sum(game.shape) > MAX_ENUMERATED:
        raise SelfplayError(
            f"mixed equilibria are enumerated for two players with at most {MAX_ENUMERATED} strategies between them"
        )
    of_rows, of_columns = list(_vertices(game.payoffs[1].T).items()), list(_vertices(game.payoffs[0]).items())
    column_replies = np.array([replies for _, replies in of_columns])
    column_supports = np.array([_support(mixture) for mixture, _ in of_columns])
    found: list[list[Mixture]] = [
        [mixture, of_columns[index][0]]
        for mixture, replies in of_rows
        for index in np.flatnonzero((column_supports & ~replies == 0) & (_support(mixture) & ~column_replies == 0))
    ]
    return sorted(found, key=_simplest_first)


def _simplest_first(profile: list[Mixture]) -> tuple[int, list[Fraction]]:
    chances = [chance for mixture in profile for chance in mixture]
    return sum(map(bool, chances)), [-chance for chance in chances]


def _support(mixture: Mixture) -> int:
    return sum(1 << index for index, chance in enumerate(mixture) if chance)


def _vertices(payoffs: np.ndarray) -> dict[tuple[Fraction, ...], int]:
    """Of the mixtures of columns, where the rows earn these payoffs. Each has the set of its best rows, as bits."""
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


def _bases(start: _Tableau) -> Iterator[tuple[list[int], _Tableau]]:
    """Every basis that pivots reach. Ties in the ratio test are broken lexicographically, which misses no vertex."""
    slacks = list(range(1, 1 + len(start)))
    waiting, seen = [(slacks, start, 1)], {frozenset(slacks)}
    while waiting:
        basis, tableau, divisor = waiting.pop()
        yield basis, tableau
        for entering in set(range(1, len(start[0]))).difference(basis):
            leaving = _least_ratio(tableau, entering)
            following = [*basis[:leaving], entering, *basis[leaving + 1 :]]
            if frozenset(following) not in seen:
                seen.add(frozenset(following))
                waiting.append((following, _pivot(tableau, leaving, entering, divisor), tableau[leaving][entering]))


def _least_ratio(tableau: _Tableau, column: int) -> int:
    least, *others = (index for index, row in enumerate(tableau) if row[column] > 0)
    for index in others:
        row, best = tableau[index], tableau[least]
        if next(filter(None, (a * best[column] - b * row[column] for a, b in zip(row, best, strict=True)))) < 0:
            least = index
    return least


def _pivot(tableau: _Tableau, leaving: int, column: int, divisor: int) -> _Tableau:
    """Integer pivoting: the previous pivot divides every entry exactly."""
    pivots = tableau[leaving]
    return [
        row
        if row is pivots
        else [(a * pivots[column] - b * row[column]) // divisor for a, b in zip(row, pivots, strict=True)]
        for row in tableau
    ]
