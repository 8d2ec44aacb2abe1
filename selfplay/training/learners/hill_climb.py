"""Pollack and Blair's co-evolutionary hill climbing. It learns only from wins and losses.

One network plays short matches against mutants of itself. When a mutant wins, the network moves a small step towards
it. To replace it outright would let one lucky match undo much learning.
"""

from dataclasses import dataclass

import numpy as np

from search.support.settings import setting
from selfplay.training.learners.learner import Learner, LearnerState, Step
from selfplay.training.learners.settings import Settings


@dataclass(frozen=True)
class HillClimbSettings(Settings):
    """Settings of the method `hillclimb`."""

    depth: int = Settings.with_default("depth", 1)
    title_games: int = Settings.with_default("title_games", 24)
    challenges: int = setting(1_000, "Mutants that are tried, one after another, in each generation.", 1, 1_000_000)
    mutation: float = setting(0.05, "Standard deviation of the noise added to a mutant's weights.", 0, 10)
    blend: float = setting(0.05, "How far the network moves towards a mutant that wins; 0 turns learning off.")
    match_pairs: int = setting(2, "Pairs of games in a match at first. The mutant may lose only one game.", 1, 100)
    most_successes: float = setting(0.15, "If a larger share of a generation's mutants win, matches get a pair longer.")
    zero_start: int = setting(0, "1 to start with every weight zero, as the paper does, unless --init is given.", 0, 1)


class HillClimb(Learner[HillClimbSettings]):
    """The candidate is the one network."""

    settings_class = HillClimbSettings

    def start(self, rng: np.random.Generator) -> Step:
        weights = self.tools.initial_weights(rng)
        if self.settings.zero_start and not self.settings.init:
            weights = np.zeros_like(weights)
        return Step({"weights": weights, "pairs": np.array([self.settings.match_pairs])}, weights)

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings, weights, pairs, successes = self.settings, state["weights"], int(state["pairs"][0]), 0
        for _ in range(settings.challenges):
            # 1. Mutate.
            mutant = weights + np.float32(settings.mutation) * self.tools.mutations(1, rng)[0]

            # 2. Play. Both games of a pair have the same opening and the same dice, and only who won counts.
            _, played = self.tools.play(np.stack([mutant, weights]), np.tile([0, 1], (pairs, 1)), settings.depth, rng)
            lead = played.outcomes[0::2].sum() - played.outcomes[1::2].sum()

            # 3. Move towards a mutant that won all its games but one.
            if lead >= max(2 * pairs - 2, 1):
                weights, successes = weights + np.float32(settings.blend) * (mutant - weights), successes + 1

        # 4. When mutants often win, most of them win by luck, so the test gets harder.
        share = successes / settings.challenges
        curves = {"population/successes": share, "population/match_games": 2.0 * pairs}
        return Step(
            {"weights": weights, "pairs": np.array([pairs + (share > settings.most_successes)])}, weights, curves
        )
