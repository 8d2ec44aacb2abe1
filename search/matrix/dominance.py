"""Striking out the strategies that no sensible player would use, round after round."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from search.matrix.normal_form import NormalForm, against_the_rest
from search.matrix.zero_sum import maximin

TOLERANCE = 1e-7  # of a player's range of payoffs; only for dominance by a mixture


@dataclass(frozen=True)
class Elimination:
    round: int
    player: int
    strategy: int
    by: dict[int, float]  # the mixture that dominates it


def eliminate(game: NormalForm, *, weak: bool) -> tuple[list[list[int]], list[Elimination]]:
    """Each player's surviving strategies, and how the others fell.

    Each round strikes out all that are dominated at its start. Under weak dominance another order may leave others.
    """
    left, fallen = [list(range(count)) for count in game.shape], list[Elimination]()
    while True:
        round_number, rest = fallen[-1].round + 1 if fallen else 1, np.ix_(range(len(left)), *left)
        falling = []
        for player, own in enumerate(left):
            ranks, payoffs = (against_the_rest(table[rest], player) for table in (game.ranks, game.scaled))
            for row, strategy in enumerate(own):
                if by := _by_one_row(ranks, row, weak) or _by_a_mixture(payoffs, row, weak):
                    falling.append(Elimination(round_number, player, strategy, {own[n]: p for n, p in by.items()}))
        if not falling:
            return left, fallen
        for each in falling:
            left[each.player].remove(each.strategy)
        fallen += falling


def _by_one_row(ranks: np.ndarray, row: int, weak: bool) -> dict[int, float]:
    better = ranks > ranks[row]
    dominates = (ranks >= ranks[row]).all(1) & better.any(1) if weak else better.all(1)
    return {int(dominates.argmax()): 1.0} if dominates.any() else {}


def _by_a_mixture(payoffs: np.ndarray, row: int, weak: bool) -> dict[int, float]:
    gains = payoffs - payoffs[row]
    if (np.delete(gains, row, 0) < 0).all(0).any():  # it is the one best reply to something
        return {}
    if weak:  # the greatest total gain with a loss nowhere
        found = linprog(-gains.sum(1), -gains.T, np.zeros(gains.shape[1]), [np.ones(len(gains))], [1])
        gain, mixture = -found.fun, found.x
    else:
        gain, mixture = maximin(gains)
    mixture[row] = 0
    return {n: p / mixture.sum() for n, p in enumerate(mixture.tolist()) if p > TOLERANCE} if gain > TOLERANCE else {}
