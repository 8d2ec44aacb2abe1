"""Chellapilla and Fogel's evolutionary programming. Its defaults are their 2001 Blondie24 experiment.

Each parent has one offspring, by self-adaptive Gaussian mutation. Every member then plays a few games against randomly
chosen opponents, and the half with the most points become the next parents.

The settings `self_adaptation`, `search`, `reproduction`, `initial_weights` and `anneal` each depart from the paper in
one way. The preset `blondie24-revised` uses them all.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from search.engine.limits import Refinements
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.training.learners.learner import Learner, LearnerState, Step
from selfplay.training.learners.settings import MAX_GENERATIONS, MAX_POPULATION, Settings

if TYPE_CHECKING:
    from models.fogel import Blondie24
    from selfplay.training.learners.tools import LearnerTools

POINTS = np.array([-2, 0, 1])  # for a loss, a draw and a win
KING_RANGE, KING_STEP = (1.0, 3.0), 0.1  # the limits and the mutation step of the king value, K
MAX_PLIES = 200  # a game is drawn after 100 moves each
MUTATION_RANGE = (1e-12, 1e6)  # only so that a very long run cannot overflow
# The papers' search did not detect repetitions, and used two depth extensions instead of quiescence search.
SEARCH = Refinements(line=False, quiescence=False, repetition=False, extend_forced=True, extend_to_even=True)


@dataclass(frozen=True)
class FogelSettings(Settings):
    """Settings of the method `fogel`."""

    model: str = Settings.with_default("model", "blondie24")
    generations: int = Settings.with_default("generations", 840)
    depth: int = Settings.with_default("depth", 4)
    opening_plies: int = Settings.with_default("opening_plies", 0)
    title_games: int = Settings.with_default("title_games", 16)
    population: int = setting(30, "Networks that play in each generation; an even number.", 2, MAX_POPULATION)
    games_each: int = setting(5, "Games that each member plays as the first mover.", 1, 100)
    mutation: float = setting(0.05, "The initial mutation size (sigma) of every weight.", 0, 10)
    king_mutation: str = setting(
        "steps",
        "How the king value mutates: in steps of 0.1 (2001) or by a factor (1999).",
        choices=("steps", "factor"),
    )
    self_adaptation: float = setting(1.0, "How fast the mutation sizes mutate: 1 as in the paper, 0 not at all.", 0, 10)
    search: str = setting(
        "paper",
        "The search in training games: the paper's, or the usual one, which has quiescence and sees repetitions.",
        choices=("paper", "usual"),
    )
    reproduction: str = setting(
        "parents",
        "Whether the better half become parents, or one parent has mirrored pairs of offspring that play each other.",
        choices=("parents", "mirrored"),
    )
    initial_weights: str = setting(
        "uniform",
        "The paper's random weights, or a first layer in which each node detects a piece on one square.",
        choices=("uniform", "detectors"),
    )
    anneal: int = setting(
        0, "Generations over which the steps of mirrored reproduction shrink; 0 for never.", 0, MAX_GENERATIONS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.population % 2:
            raise SelfplayError(f"population must be even, since each parent has a child: try {self.population + 1}")
        if self.reproduction == "mirrored" and self.self_adaptation:
            raise SelfplayError("mirrored reproduction cannot select mutation sizes: set self_adaptation to 0")
        if self.anneal and self.reproduction != "mirrored":
            raise SelfplayError("only mirrored reproduction takes steps that can shrink: set anneal to 0")
        if self.initial_weights == "detectors" and self.model != "blondie24":
            raise SelfplayError(f"the model {self.model} has no detectors: set initial_weights to uniform")

    @property
    def network_count(self) -> int:
        return self.population


class Fogel(Learner[FogelSettings]):
    """A population that evolves without gradients. The candidate is its best parent."""

    settings_class = FogelSettings

    def __init__(self, settings: FogelSettings, tools: "LearnerTools") -> None:
        super().__init__(settings, tools)
        model = tools.model()
        indices = model.split_vectors(np.arange(len(model.vector()))[None])
        # This is where a weight vector holds the king value. It is empty if the model has none.
        self._king_index = indices["king"].ravel() if "king" in indices else np.zeros(0, int)
        self._search = SEARCH if settings.search == "paper" else Refinements(line=False)

    def start(self, rng: np.random.Generator) -> Step:
        count = 1 if self.settings.reproduction == "mirrored" else self.settings.population // 2
        parents = np.stack([self._initial_weights(rng) for _ in range(count)])
        return Step({"weights": parents, "sigmas": np.full_like(parents, self.settings.mutation)}, parents[0], {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        if self.settings.reproduction == "mirrored":
            return self._mirrored_step(state, generation, rng)

        # 1. Variation: each parent has one offspring.
        children, child_sigmas = self.mutate(state["weights"], state["sigmas"], rng)
        members, sigmas = np.vstack([state["weights"], children]), np.vstack([state["sigmas"], child_sigmas])

        # 2. Competition: each member moves first against random opponents. Both players of a game score points.
        first = np.repeat(np.arange(len(members)), self.settings.games_each)
        second = (first + rng.integers(1, len(members), len(first))) % len(members)
        seats = np.stack([first, second], axis=1)
        played = self.tools.play_once(members, seats, self.settings.depth, rng, MAX_PLIES, refinements=self._search)
        points = np.bincount(seats.ravel(), POINTS[1 + np.outer(played.outcomes, [1, -1])].ravel())

        # 3. Selection: the half with the most points become the next parents. Ties are broken at random.
        survivors = np.lexsort((rng.random(len(members)), -points))[: len(children)]
        curves = self._parent_curves(members[survivors], sigmas[survivors], played) | {
            "population/fitness_spread": float(np.ptp(points)),
            "population/children_surviving": float(np.mean(survivors >= len(children))),
        }
        return Step({"weights": members[survivors], "sigmas": sigmas[survivors]}, members[survivors[0]], curves)

    def _mirrored_step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        """Make a generation in which a single parent has all the offspring."""
        settings, parent, sigmas = self.settings, state["weights"], state["sigmas"]

        # 1. Variation: offspring come in pairs. The mutation that is added to one is subtracted from the other.
        pairs = settings.population // 2
        children, _ = self.mutate(parent.repeat(pairs, axis=0), sigmas.repeat(pairs, axis=0), rng)
        changes = children - parent

        # 2. Competition: the two of a pair play each other, with both colours from each opening.
        leads, played = self.tools.play_mirrored(
            parent, changes, settings.games_each, settings.depth, rng, refinements=self._search
        )

        # 3. Recombination: the parent moves to the mean of the offspring, each weighted by its score.
        rate = self.decay(generation) if settings.anneal else 1.0
        parent = parent + rate / pairs * np.einsum("p,pw->w", leads, changes)
        parent[:, self._king_index] = np.clip(parent[:, self._king_index], *KING_RANGE)
        curves = self._parent_curves(parent, sigmas, played) | {
            "population/mean_lead": float(np.abs(leads).mean()),
            "learning/rate": rate,
        }
        return Step({"weights": parent, "sigmas": sigmas}, parent[0], curves)

    def mutate(
        self, weights: np.ndarray, sigmas: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the offspring's weights and sigmas, made by self-adaptive mutation.

        Each weight has its own standard deviation, sigma. Sigma is mutated first, by a log-normal factor, and then
        scales the Gaussian noise that is added to the weight. The king value mutates by its own rule.
        """
        tau = self.settings.self_adaptation / math.sqrt(2 * math.sqrt(weights.shape[1] - len(self._king_index)))
        sigmas = np.clip(sigmas * np.exp(tau * rng.standard_normal(sigmas.shape, np.float32)), *MUTATION_RANGE)
        children = weights + sigmas * rng.standard_normal(weights.shape, np.float32) * self.tools.mutable
        kings = weights[:, self._king_index]
        if self.settings.king_mutation == "steps":
            kings = kings + KING_STEP * rng.integers(-1, 2, kings.shape)
        else:
            kings = kings * np.exp(rng.standard_normal(kings.shape) / math.sqrt(2))
        children[:, self._king_index] = np.clip(kings, *KING_RANGE)
        return children, sigmas

    def _initial_weights(self, rng: np.random.Generator) -> np.ndarray:
        if self.settings.initial_weights == "detectors" and not self.settings.init:
            return cast("Blondie24", self.tools.model()).randomise_as_detectors(rng).vector()
        return self.tools.initial_weights(rng)

    def _parent_curves(self, parents: np.ndarray, sigmas: np.ndarray, played: Trajectories) -> dict[str, float]:
        """Return the curves that show whether the parents' weights drift. The best parent must come first."""
        curves = {
            "population/mutation_size": float(np.median(sigmas)),
            "population/mean_mutation_size": float(sigmas.mean()),
            "population/mean_absolute_weight": float(np.abs(np.delete(parents, self._king_index, axis=1)).mean()),
            "population/output_size": self.tools.output_size(parents[0], played),
        }
        if len(self._king_index):
            # With no weights but the king value, the network's score is the piece sum.
            piece_sum = np.zeros_like(parents[0])
            piece_sum[self._king_index] = parents[0, self._king_index]
            learned = self.tools.sample_scores(parents[0], played) - self.tools.sample_scores(piece_sum, played)
            curves["population/learned_spread"] = float(learned.std())
            curves["population/king_value"] = float(parents[:, self._king_index].mean())
        return curves
