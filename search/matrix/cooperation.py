"""Correlated equilibria and Nash's bargaining solution, which are both lotteries over a game's outcomes."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from search.matrix.linear_program import Constraint, maximise_minimum
from search.matrix.normal_form import NormalForm, Outcome, player_matrix

Lottery = dict[Outcome, Fraction]  # each outcome's probability


def best_correlated_equilibrium(game: NormalForm) -> Lottery:
    """Return the correlated equilibrium with the greatest total payoff."""
    indices = np.arange(np.prod(game.shape)).reshape(game.shape)
    constraints = []  # a player who is advised to play one strategy must not gain by playing another
    for player in range(len(game.players)):
        payoffs = player_matrix(game.payoffs, player)
        outcomes = np.moveaxis(indices, player, 0).reshape(payoffs.shape)
        for advised, other in itertools.permutations(range(len(payoffs)), 2):
            constraints.append(Constraint(outcomes[advised], payoffs[advised] - payoffs[other]))
    probabilities = maximise_minimum(game.payoffs.sum(0).reshape(1, -1), constraints).probabilities
    return {outcome: p for outcome, p in zip(np.ndindex(game.shape), probabilities, strict=True) if p}


def nash_bargain(game: NormalForm, threats: Sequence[Fraction]) -> Lottery:
    """Return the lottery that maximises the product of two players' gains over their payoffs without a deal."""
    disagreement = np.array([Fraction(threat) for threat in threats])
    gains = {tuple(game.payoffs_at(outcome) - disagreement): outcome for outcome in game.pareto_optimal()}
    points = list(gains)
    frontier = [(points[corner], gains[points[corner]]) for corner in upper_hull(points)]
    offers = [(point, {outcome: Fraction(1)}) for point, outcome in frontier]
    for ((x, y), left), ((next_x, next_y), right) in itertools.pairwise(frontier):
        share = -(x / (next_x - x) + y / (next_y - y)) / 2  # where the product peaks along this edge
        if 0 < share < 1:
            point = x + share * (next_x - x), y + share * (next_y - y)
            offers.append((point, {left: 1 - share, right: share}))
    return max(offers, key=lambda offer: (max(offer[0][0], 0) * max(offer[0][1], 0), min(offer[0])))[1]


def upper_hull(points: Sequence[tuple[Fraction, ...]]) -> list[int]:
    """Return the indices of the corners of the points' upper convex hull, from left to right."""
    hull: list[int] = []
    for index in sorted(range(len(points)), key=points.__getitem__):
        while len(hull) > 1:
            (ax, ay), (bx, by), (cx, cy) = points[hull[-2]], points[hull[-1]], points[index]
            if (bx - ax) * (cy - ay) < (by - ay) * (cx - ax):
                break
            hull.pop()
        hull.append(index)
    return hull


def lottery_payoffs(game: NormalForm, lottery: Lottery) -> list[Fraction]:
    """Return each player's expected payoff under a lottery."""
    return np.sum([game.payoffs_at(outcome) * probability for outcome, probability in lottery.items()], 0).tolist()
