"""Simultaneous perturbation stochastic approximation (SPSA), as engine authors use it to tune from game results.

Every option is moved up or down at random, all at once. That player meets its mirror image, in which each option is
moved the other way. The options then take a small step towards whichever of the two scored more.
"""

from typing import Any

import numpy as np

from search.errors import SelfplayError
from search.support.standard_error import warn
from selfplay.training.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.training.learners.settings import annealing
from selfplay.training.tuning.parameters import OptionTools
from selfplay.training.tuning.settings import PERTURBATIONS, TuneSettings

GAIN = 0.5  # the first updates move an option by about this share of its perturbation
AVERAGING = 0.7  # the decay of the moving average that is the result


class Spsa(Learner[Any]):
    """A learner whose vectors hold the values of options in place of a network's weights."""

    def __init__(self, settings: TuneSettings, tools: OptionTools) -> None:
        self._settings, self._tools = settings, tools
        self._start, self._low, self._high = np.array([(p.start, p.low, p.high) for p in tools.parameters], float).T
        # A whole number must move by at least 1, or rounding would make the two players the same.
        self._sizes = np.array([max(settings.step * p.scale, p.is_whole) for p in tools.parameters], float)

    def start(self, rng: np.random.Generator) -> Step:
        return Step({"values": self._start, "average": self._start, "start": self._start}, self._start, {})

    def check_resumes(self, state: LearnerState) -> None:
        if not np.array_equal(state["start"], self._start):
            raise SelfplayError("the player's starting values have changed since this run began: start a new run")

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        values = state["values"]

        # 1. Draw the perturbations, and play each against its mirror image.
        signs = rng.choice([-1.0, 1.0], (PERTURBATIONS, len(values)))
        pairs = self._settings.generation_games // (2 * PERTURBATIONS)
        leads, played = self._tools.play_mirrored(values, self._sizes * signs, pairs, self._settings.depth, rng)
        if played.forfeits:
            count, cause = len(played.forfeits), next(iter(played.forfeits.values()))
            warn(f"Generation {generation} counts {count} forfeited games as losses. In the first, {cause}")

        # 2. Estimate the gradient. Dividing by the size of the results makes the step independent of how much the
        #    options matter, and of how many games are drawn.
        gradient = leads @ signs / (np.linalg.norm(leads) or 1)

        # 3. Take a step, which shrinks as the run goes on, and average out the noise.
        values = values + GAIN * annealing((generation - 1) / self._settings.anneal) * self._sizes * gradient
        values = values.clip(self._low, self._high)
        average = running_average(state["average"], values, AVERAGING, generation)

        curves = {
            f"options/{each.name}": float(value) for each, value in zip(self._tools.parameters, average, strict=True)
        }
        return Step(state | {"values": values, "average": average}, average, curves)
