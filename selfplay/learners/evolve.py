"""An evolution strategy that sees only wins, draws and losses.

One ancestor has broods of mutants, in pairs: what is added to one of a pair is taken from the other. The two play
each other, or both play the same earlier champion, and the ancestor moves a little towards whichever did better.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from search.engine.trajectories import Trajectories
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.learners.settings import GradientSettings, Settings, annealing, averaging_setting

HALL_SIZE, HALL_EVERY = 8, 5  # champions in the hall of fame, and generations between them


@dataclass(frozen=True)
class EvolveSettings(Settings):
    model_defaults: ClassVar[Mapping[str, Any]] = {"hidden": 16}

    generations: int = Settings.with_default("generations", 240)
    title_games: int = Settings.with_default("title_games", 0)
    measure_every: int = Settings.with_default("measure_every", 5)
    population: int = setting(100, "Mutants in each brood.", 2, 2_000)
    pair_games: int = setting(4, "Games for each pair of mutants; a multiple of 4.", 4, 100)
    broods: int = setting(10, "Broods in a generation; the ancestor moves after each.", 1, 1_000)
    mutation: float = setting(0.02, "Spread of the noise on a mutant's weights.", 0, 10)
    learning_rate: float = GradientSettings.with_default("learning_rate", 0.3)
    anneal: int = GradientSettings.with_default("anneal", 240)
    averaging: float = averaging_setting()
    hall_share: float = setting(0.3, "The share of broods that play the hall of fame, and not each other.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population % 2 or self.pair_games % 4:
            raise SelfplayError("mutants come in pairs: population must be even, and pair_games a multiple of 4")

    @property
    def network_count(self) -> int:
        return self.population + HALL_SIZE


class Evolve(Learner[EvolveSettings]):
    settings_class = EvolveSettings

    def start(self, rng: np.random.Generator) -> Step:
        (weights,) = self.tools.model().antisymmetric(self.tools.random_weights(rng)[None])
        return Step({"weights": weights, "average": weights, "hall": np.tile(weights, (HALL_SIZE, 1))}, weights, {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings, model, ancestor, hall = self.settings, self.tools.model(), state["weights"], state["hall"]
        pairs, rate = settings.population // 2, settings.learning_rate * annealing(generation, settings.anneal)
        for _ in range(settings.broods):
            changes = settings.mutation * model.antisymmetric(model.mutations(pairs, rng))
            leads, played = self._leads(np.vstack([ancestor + changes, ancestor - changes]), hall, rng)
            ancestor = ancestor + rate / pairs**0.5 * np.einsum("p,pw->w", leads, changes)
        average = running_average(state["average"], ancestor, settings.averaging, generation)
        if generation % HALL_EVERY == 0:
            hall = np.vstack([hall[1:], average])
        curves = {
            "population/mean_lead": float(np.abs(leads).mean()),
            "population/output_size": self.tools.output_size(ancestor, played),
            "learning/rate": rate,
        }
        return Step({"weights": ancestor, "average": average, "hall": hall}, average, curves)

    def _leads(
        self, mutants: np.ndarray, hall: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Trajectories]:
        """By how much each mutant of the first half outscored its mirror image in the second, and the games."""
        settings, everyone = self.settings, np.arange(len(mutants))
        if rng.random() < settings.hall_share:
            rivals = len(mutants) + np.tile(rng.integers(len(hall), size=len(mutants) // 2), 2)
            pairings = np.stack([everyone, rivals], axis=1).repeat(settings.pair_games // 4, axis=0)
            scores, played = self.tools.play(np.vstack([mutants, hall]), pairings, settings.depth, rng, rounds=2)
        else:
            pairings = everyone.reshape(2, -1).T.repeat(settings.pair_games // 2, axis=0)
            scores, played = self.tools.play(mutants, pairings, settings.depth, rng)
        return np.subtract(*np.split(scores[everyone], 2), dtype=np.float32), played
