"""Chellapilla and Fogel's evolution. The defaults are their 2001 experiment, which made Blondie24.

Each parent has one child, by self-adapting mutation. Everyone then plays a few games against others picked at
random, and those with most points become the next parents.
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
KING_RANGE, KING_STEP = (1.0, 3.0), 0.1
MAX_PLIES = 200  # a game is drawn after 100 moves each
MUTATION_RANGE = (1e-12, 1e6)  # only so that a very long run cannot overflow
# Their search knew no repetitions, and had two extensions in place of quiescence.
SEARCH = Refinements(line=False, quiescence=False, repetition=False, extend_forced=True, extend_to_even=True)


@dataclass(frozen=True)
class FogelSettings(Settings):
    model: str = Settings.with_default("model", "blondie24")
    generations: int = Settings.with_default("generations", 840)
    depth: int = Settings.with_default("depth", 4)
    opening_plies: int = Settings.with_default("opening_plies", 0)
    title_games: int = Settings.with_default("title_games", 0)
    measure_every: int = Settings.with_default("measure_every", 20)
    population: int = setting(30, "Parents and their children, one each.", 2, MAX_POPULATION)
    games_each: int = setting(5, "Games that each member plays as the first mover.", 1, 100)
    mutation: float = setting(0.05, "Every weight's own mutation size, at first.", 0, 10)
    king_mutation: str = setting(
        "steps", "By 0.1, as in 2001, or by a factor, as in 1999.", choices=("steps", "factor")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population % 2:
            raise SelfplayError(f"population must be even, since each parent has a child: try {self.population + 1}")

    @property
    def network_count(self) -> int:
        return self.population


class Fogel(Learner[FogelSettings]):
    settings_class = FogelSettings

    def __init__(self, settings: FogelSettings, tools: "LearnerTools") -> None:
        super().__init__(settings, tools)
        model = tools.model()
        places = model.split_vectors(np.arange(len(model.vector()))[None])
        self._king = places["king"].ravel() if "king" in places else np.zeros(0, int)  # where in a row of weights

    def start(self, rng: np.random.Generator) -> Step:
        parents = np.stack([self.tools.random_weights(rng) for _ in range(self.settings.population // 2)])
        return Step({"weights": parents, "sigmas": np.full_like(parents, self.settings.mutation)}, parents[0], {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        # 1. Each parent has a child.
        children, child_sigmas = self.mutate(state["weights"], state["sigmas"], rng)
        members, sigmas = np.vstack([state["weights"], children]), np.vstack([state["sigmas"], child_sigmas])

        # 2. Each member moves first against others drawn at random. Both players of a game get its points.
        first = np.repeat(np.arange(len(members)), self.settings.games_each)
        second = (first + rng.integers(1, len(members), len(first))) % len(members)
        seats = np.stack([first, second], axis=1)
        played = self.tools.play_once(members, seats, self.settings.depth, rng, MAX_PLIES, refinements=SEARCH)
        points = np.bincount(seats.ravel(), POINTS[1 + np.outer(played.outcomes, [1, -1])].ravel())

        # 3. The better half become the parents. Chance settles ties.
        survivors = np.lexsort((rng.random(len(members)), -points))[: len(children)]
        curves = {
            "population/fitness_spread": float(np.ptp(points)),
            "population/mutation_size": float(np.median(sigmas[survivors])),
            "population/children_surviving": float(np.mean(survivors >= len(children))),
            "population/output_size": self.tools.output_size(members[survivors[0]], played),
        }
        if len(self._king):
            curves["population/king_value"] = float(members[survivors, self._king].mean())
        return Step({"weights": members[survivors], "sigmas": sigmas[survivors]}, members[survivors[0]], curves)

    def mutate(
        self, weights: np.ndarray, sigmas: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every weight's mutation size changes first, and then moves that weight."""
        tau = 1 / math.sqrt(2 * math.sqrt(weights.shape[1] - len(self._king)))
        sigmas = np.clip(sigmas * np.exp(tau * rng.standard_normal(sigmas.shape, np.float32)), *MUTATION_RANGE)
        children = weights + sigmas * rng.standard_normal(weights.shape, np.float32)
        kings = weights[:, self._king]
        if self.settings.king_mutation == "steps":
            kings = kings + KING_STEP * rng.integers(-1, 2, kings.shape)
        else:
            kings = kings * np.exp(rng.standard_normal(kings.shape) / math.sqrt(2))
        children[:, self._king] = np.clip(kings, *KING_RANGE)
        return children, sigmas
