"""An evolution strategy (ES) with antithetic sampling. It learns only from wins, draws and losses.

Each update samples a batch of mutants of one parent, which the settings call a brood. The mutants come in antithetic
pairs: the same perturbation is added to one and subtracted from the other. The two play each other, or both play the
same opponent from a hall of fame of earlier candidates. The parent then moves along each perturbation in proportion to
the pair's difference in score.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.settings import MlpSettings
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.training.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.training.learners.settings import GradientSettings, Settings, averaging_setting
from selfplay.training.learners.whitening import whiten

MUTATION_ANNEALING = 0.3  # whitened mutations shrink as this power of the learning rate
# The fields' defaults suit the model pairs in checkers. With any other model, these replace them.
MLP_DEFAULTS = {"model": "mlp", "hidden": 16, "opening_plies": 10, "pair_games": 4, "broods": 10, "hall_share": 0.3}
HALL_OF_FAME_SIZE = 8
HALL_OF_FAME_EVERY = 5  # generations between additions


@dataclass(frozen=True)
class EvolveSettings(Settings):
    """Settings of the method `evolve`."""

    model: str = Settings.with_default("model", "pairs")
    generations: int = Settings.with_default("generations", 160)
    opening_plies: int = Settings.with_default("opening_plies", 20)
    title_games: int = Settings.with_default("title_games", 32)
    population: int = setting(100, "Mutants sampled for each update.", 2, 2_000)
    pair_games: int = setting(16, "Games for each pair of mutants; a multiple of 4.", 4, 100)
    broods: int = setting(5, "Updates per generation. Each samples a new batch (brood) of mutants.", 1, 1_000)
    mutation: float = setting(0.02, "Standard deviation of the noise added to a mutant's weights.", 0, 10)
    learning_rate: float = GradientSettings.with_default("learning_rate", 0.3)
    anneal: int = GradientSettings.with_default("anneal", 0)
    averaging: float = averaging_setting()
    whitening: float = setting(
        600.0,
        "With the model pairs: how far mutations shrink where they would change the scores most; 0 for not at all.",
        0,
        10**6,
    )
    hall_share: float = setting(0.0, "The share of updates whose mutants play earlier candidates, not each other.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population % 2 or self.pair_games % 4:
            raise SelfplayError("mutants come in pairs: population must be even, and pair_games a multiple of 4")

    @classmethod
    def defaults_with(cls, game: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
        is_mlp = game != "checkers" or not given.keys().isdisjoint(MlpSettings.flags())
        return {} if given.get("model", "mlp" if is_mlp else cls.model) == cls.model else MLP_DEFAULTS

    @property
    def network_count(self) -> int:
        return self.population + HALL_OF_FAME_SIZE


class Evolve(Learner[EvolveSettings]):
    """The candidate is a moving average of the parent's weights."""

    settings_class = EvolveSettings

    def start(self, rng: np.random.Generator) -> Step:
        weights = self.tools.initial_weights(rng)
        if not self.settings.init:
            (weights,) = self.tools.antisymmetric(weights[None])
        return Step(
            {"weights": weights, "average": weights, "hall": np.tile(weights, (HALL_OF_FAME_SIZE, 1))}, weights, {}
        )

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings, parent, hall_of_fame = self.settings, state["weights"], state["hall"]
        pairs, decay = settings.population // 2, self.decay(generation)
        rate = settings.learning_rate * decay
        whitening = whiten(self.tools, parent, settings.whitening, settings.depth, rng)
        if whitening is not None:
            parent = whitening.parent
        for _ in range(settings.broods):
            # 1. Sample one perturbation for each antithetic pair.
            noise = self.tools.antisymmetric(self.tools.mutations(pairs, rng))
            if whitening is not None:
                noise = whitening.shaped(noise) * np.float32(decay**MUTATION_ANNEALING)
            perturbations = settings.mutation * noise

            # 2. Measure each pair's difference in fitness by playing games.
            if rng.random() < settings.hall_share:
                differences, played = self._play_hall_of_fame(parent, perturbations, hall_of_fame, rng)
            else:
                each = settings.pair_games // 2
                differences, played = self.tools.play_mirrored(parent, perturbations, each, settings.depth, rng)

            # 3. Step along the estimated gradient: the perturbations, weighted by those differences.
            parent = parent + rate / pairs**0.5 * np.einsum("p,pw->w", differences, perturbations)

        # 4. Update the moving average, which regularly replaces the oldest member of the hall of fame.
        average = running_average(state["average"], parent, settings.averaging, generation)
        if generation % HALL_OF_FAME_EVERY == 0:
            hall_of_fame = np.vstack([hall_of_fame[1:], average])
        curves = {
            "population/mean_lead": float(np.abs(differences).mean()),
            "population/output_size": self.tools.output_size(parent, played),
            "learning/rate": rate,
        }
        return Step({"weights": parent, "average": average, "hall": hall_of_fame}, average, curves)

    def _play_hall_of_fame(
        self, parent: np.ndarray, perturbations: np.ndarray, hall_of_fame: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, Trajectories]:
        """Play both mutants of each pair against one earlier candidate. Return their gaps in score, and the games."""
        players, mutants = (
            np.vstack([parent + perturbations, parent - perturbations, hall_of_fame]),
            2 * len(perturbations),
        )
        opponents = mutants + np.tile(rng.integers(len(hall_of_fame), size=len(perturbations)), 2)
        pairings = np.stack([np.arange(mutants), opponents], axis=1).repeat(self.settings.pair_games // 4, axis=0)
        scores, played = self.tools.play(players, pairings, self.settings.depth, rng, rounds=2)
        return np.subtract(*np.split(scores[:mutants], 2), dtype=np.float32), played
