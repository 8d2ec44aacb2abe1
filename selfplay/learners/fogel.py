"""This method is Chellapilla and Fogel's evolutionary programming. Its defaults are their 2001 Blondie24 experiment.

Each parent has one offspring, by self-adaptive Gaussian mutation. Every member then plays a few games against randomly
chosen opponents, and the half with the most points become the next parents.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from search.engine.limits import Refinements
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.learners.learner import Learner, LearnerState, Step
from selfplay.learners.settings import MAX_POPULATION, Settings

if TYPE_CHECKING:
    from selfplay.learners.tools import LearnerTools

POINTS = np.array([-2, 0, 1])  # for a loss, a draw and a win
KING_RANGE, KING_STEP = (1.0, 3.0), 0.1  # the limits and the mutation step of the king value, K
MAX_PLIES = 200  # a game is drawn after 100 moves each
MUTATION_RANGE = (1e-12, 1e6)  # only so that a very long run cannot overflow
# The papers' search did not detect repetitions, and used two depth extensions instead of quiescence search.
SEARCH = Refinements(line=False, quiescence=False, repetition=False, extend_forced=True, extend_to_even=True)


@dataclass(frozen=True)
class FogelSettings(Settings):
    """These are the settings of the method `fogel`."""

    model: str = Settings.with_default("model", "blondie24")
    generations: int = Settings.with_default("generations", 840)
    depth: int = Settings.with_default("depth", 4)
    opening_plies: int = Settings.with_default("opening_plies", 0)
    title_games: int = Settings.with_default("title_games", 0)
    measure_every: int = Settings.with_default("measure_every", 20)
    population: int = setting(30, "Networks in the population: half parents, half their offspring.", 2, MAX_POPULATION)
    games_each: int = setting(5, "Games that each member plays as the first mover.", 1, 100)
    mutation: float = setting(0.05, "The initial mutation size (sigma) of every weight.", 0, 10)
    king_mutation: str = setting(
        "steps",
        "How the king value mutates: in steps of 0.1 (2001) or by a factor (1999).",
        choices=("steps", "factor"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population % 2:
            raise SelfplayError(f"population must be even, since each parent has a child: try {self.population + 1}")

    @property
    def network_count(self) -> int:
        return self.population


class Fogel(Learner[FogelSettings]):
    """This learner evolves a population without gradients. Its candidate is the member with the most points."""

    settings_class = FogelSettings

    def __init__(self, settings: FogelSettings, tools: "LearnerTools") -> None:
        super().__init__(settings, tools)
        model = tools.model()
        indices = model.split_vectors(np.arange(len(model.vector()))[None])
        # This is where a weight vector holds the king value. It is empty if the model has none.
        self._king_index = indices["king"].ravel() if "king" in indices else np.zeros(0, int)

    def start(self, rng: np.random.Generator) -> Step:
        parents = np.stack([self.tools.random_weights(rng) for _ in range(self.settings.population // 2)])
        return Step({"weights": parents, "sigmas": np.full_like(parents, self.settings.mutation)}, parents[0], {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        # 1. Variation: each parent has one offspring.
        children, child_sigmas = self.mutate(state["weights"], state["sigmas"], rng)
        members, sigmas = np.vstack([state["weights"], children]), np.vstack([state["sigmas"], child_sigmas])

        # 2. Competition: each member moves first against random opponents. Both players of a game score points.
        first = np.repeat(np.arange(len(members)), self.settings.games_each)
        second = (first + rng.integers(1, len(members), len(first))) % len(members)
        seats = np.stack([first, second], axis=1)
        played = self.tools.play_once(members, seats, self.settings.depth, rng, MAX_PLIES, refinements=SEARCH)
        points = np.bincount(seats.ravel(), POINTS[1 + np.outer(played.outcomes, [1, -1])].ravel())

        # 3. Selection: the half with the most points become the next parents. Ties are broken at random.
        survivors = np.lexsort((rng.random(len(members)), -points))[: len(children)]
        curves = {
            "population/fitness_spread": float(np.ptp(points)),
            "population/mutation_size": float(np.median(sigmas[survivors])),
            "population/children_surviving": float(np.mean(survivors >= len(children))),
            "population/output_size": self.tools.output_size(members[survivors[0]], played),
        }
        if len(self._king_index):
            curves["population/king_value"] = float(members[survivors, self._king_index].mean())
        return Step({"weights": members[survivors], "sigmas": sigmas[survivors]}, members[survivors[0]], curves)

    def mutate(
        self, weights: np.ndarray, sigmas: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the offspring's weights and sigmas, made by self-adaptive mutation.

        Each weight has its own standard deviation, sigma. Sigma is mutated first, by a log-normal factor, and then
        scales the Gaussian noise that is added to the weight. The king value mutates by its own rule.
        """
        tau = 1 / math.sqrt(2 * math.sqrt(weights.shape[1] - len(self._king_index)))
        sigmas = np.clip(sigmas * np.exp(tau * rng.standard_normal(sigmas.shape, np.float32)), *MUTATION_RANGE)
        children = weights + sigmas * rng.standard_normal(weights.shape, np.float32)
        kings = weights[:, self._king_index]
        if self.settings.king_mutation == "steps":
            kings = kings + KING_STEP * rng.integers(-1, 2, kings.shape)
        else:
            kings = kings * np.exp(rng.standard_normal(kings.shape) / math.sqrt(2))
        children[:, self._king_index] = np.clip(kings, *KING_RANGE)
        return children, sigmas
