"""What players can get with a mediator's advice, or with a binding agreement."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from search.matrix.normal_form import NormalForm, Outcome, against_the_rest

Lottery = dict[Outcome, float]

_NEGLIGIBLE = 1e-9


def best_correlated_equilibrium(game: NormalForm) -> Lottery:
    """The lottery of greatest total payoff in which nobody gains by ignoring the strategy that it hands them."""
    numbers = np.arange(np.prod(game.shape)).reshape(game.shape)
    temptations = []  # a row for each player, strategy advised and strategy played, with the gain in each outcome
    for player in range(len(game.players)):
        payoffs = against_the_rest(game.scaled, player)
        for advised, outcomes in zip(payoffs, np.moveaxis(numbers, player, 0).reshape(payoffs.shape), strict=True):
            gains = sparse.coo_array(payoffs - advised)
            temptations.append(
                sparse.coo_array((gains.data, (gains.row, outcomes[gains.col])), (len(payoffs), numbers.size))
            )
    totals, limits = game.payoffs.sum(0).ravel(), sparse.vstack(temptations)
    welfare = ((totals - totals.min()) / (np.ptp(totals) or 1)).astype(float)
    chances = linprog(-welfare, limits, np.zeros(limits.shape[0]), [np.ones(numbers.size)], [1], method="highs-ipm").x
    return {outcome: p for outcome, p in zip(np.ndindex(game.shape), chances.tolist(), strict=True) if p > _NEGLIGIBLE}


def nash_bargain(game: NormalForm, threats: Sequence[float]) -> Lottery:
    """For two players: the lottery with the greatest product of their gains over what they get without agreement."""
    without = np.array([Fraction(threat) for threat in threats])
    frontier = list({tuple(game.pays(outcome) - without): outcome for outcome in game.pareto_optimal()}.items())
    frontier = [frontier[corner] for corner in upper_hull([point for point, _ in frontier])]
    offers = [(point, {outcome: 1.0}) for point, outcome in frontier]
    for ((x, y), left), ((next_x, next_y), right) in itertools.pairwise(frontier):
        share = -(x / (next_x - x) + y / (next_y - y)) / 2  # where the product peaks along this edge
        if 0 < share < 1:
            point = x + share * (next_x - x), y + share * (next_y - y)
            offers.append((point, {left: float(1 - share), right: float(share)}))
    return max(offers, key=lambda offer: (max(offer[0][0], 0) * max(offer[0][1], 0), min(offer[0])))[1]


def upper_hull(points: Sequence[tuple[Fraction, ...]]) -> list[int]:
    """The indices of the corners on top of the points' convex hull, from left to right. They may all lie in a line."""
    hull: list[int] = []
    for index in sorted(range(len(points)), key=points.__getitem__):
        while len(hull) > 1:
            (ax, ay), (bx, by), (cx, cy) = points[hull[-2]], points[hull[-1]], points[index]
            if (bx - ax) * (cy - ay) < (by - ay) * (cx - ax):
                break
            hull.pop()
        hull.append(index)
    return hull


def lottery_payoffs(game: NormalForm, lottery: Lottery) -> list[float]:
    return np.sum([game.pays(outcome).astype(float) * chance for outcome, chance in lottery.items()], 0).tolist()
