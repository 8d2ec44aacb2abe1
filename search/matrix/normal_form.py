"""A game in which all players choose at once: a payoff for each of them in each outcome."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from search.errors import SelfplayError
from search.matrix.zero_sum import maximin

MAX_PLAYERS, MAX_STRATEGIES, MAX_OUTCOMES = 12, 100, 10_000

Mixture = Sequence[Fraction]  # a chance for each of one player's strategies
Outcome = tuple[int, ...]  # a strategy for each player


def check_size(shape: Sequence[int]) -> None:
    if not 1 <= len(shape) <= MAX_PLAYERS or min(shape) < 1:
        raise SelfplayError(f"a game needs 1 to {MAX_PLAYERS} players, each with a strategy")
    if max(shape) > MAX_STRATEGIES or math.prod(shape) > MAX_OUTCOMES:
        raise SelfplayError(f"the limit is {MAX_STRATEGIES} strategies for a player and {MAX_OUTCOMES:,} outcomes")


@dataclass(frozen=True)
class NormalForm:
    players: Sequence[str]
    strategies: Sequence[Sequence[str]]
    payoffs: np.ndarray  # exact fractions, by player and then by each player's strategy
    title: str = ""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.payoffs.shape[1:]

    @cached_property
    def ranks(self) -> np.ndarray:
        """Whole numbers in the order of the payoffs, which compare exactly and quickly."""
        return np.unique(self.payoffs, return_inverse=True)[1].reshape(self.payoffs.shape)

    @cached_property
    def scaled(self) -> np.ndarray:
        """Each player's payoffs from 0 to 1, as floats, so that a linear program's tolerance suits any units."""
        return np.array([(own - own.min()) / (own.max() - own.min() or 1) for own in self.payoffs], float)

    def pays(self, outcome: Outcome) -> np.ndarray:
        return np.moveaxis(self.payoffs, 0, -1)[outcome]

    def expected_payoffs(self, profile: Sequence[Mixture]) -> list[Fraction]:
        if tuple(map(len, profile)) != self.shape:
            raise SelfplayError(
                f"a profile has a chance for each strategy: {' and '.join(map(str, self.shape))} of them"
            )
        if any(min(mixture) < 0 or sum(mixture) != 1 for mixture in profile):
            raise SelfplayError("each player's chances must add up to 1, and none be negative; a third is 1/3")
        expected = self.payoffs
        for mixture in reversed(profile):
            expected = expected @ np.array(mixture, object)
        return expected.tolist()

    def safety_values(self) -> list[float]:
        """The most that each player can be sure of, though the others plot together."""
        shares = (maximin(against_the_rest(self.scaled, player))[0] for player in range(len(self.players)))
        return [
            float(own.min() + Fraction(share) * np.ptp(own)) for own, share in zip(self.payoffs, shares, strict=True)
        ]

    def pure_equilibria(self) -> list[Outcome]:
        is_best_reply = [own == own.max(player, keepdims=True) for player, own in enumerate(self.ranks)]
        return [tuple(outcome) for outcome in np.argwhere(np.all(is_best_reply, axis=0)).tolist()]

    def pareto_optimal(self) -> list[Outcome]:
        """The outcomes that no other betters for one player without harming another."""
        points = self.ranks.reshape(len(self.players), -1)
        totals = points.sum(0)
        is_bettered = (((points >= point[:, None]).all(0) & (totals > point.sum())).any() for point in points.T)
        return [outcome for outcome, bettered in zip(np.ndindex(self.shape), is_bettered, strict=True) if not bettered]

    def as_profile(self, outcome: Outcome) -> list[Mixture]:
        return [
            [Fraction(n == chosen) for n in range(count)] for chosen, count in zip(outcome, self.shape, strict=True)
        ]


def against_the_rest(payoffs: np.ndarray, player: int) -> np.ndarray:
    """One player's payoffs, with a row for each own strategy and a column for each choice of all the others."""
    return np.moveaxis(payoffs[player], player, 0).reshape(payoffs.shape[1 + player], -1)
