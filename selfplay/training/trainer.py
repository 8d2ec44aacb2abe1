"""The trainer runs one generation: the learner's step, and then gating. It neither logs nor saves."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from models.checkpoint import MAX_WEIGHT
from search.errors import SelfplayError
from search.games import game_named
from search.support.tensor_files import MAX_FILE_BYTES
from search.support.threads import Workers
from selfplay.learners.learner import Step
from selfplay.learners.registry import LEARNERS
from selfplay.learners.settings import Settings
from selfplay.learners.tools import GameCounts, LearnerTools
from selfplay.training import gating
from selfplay.training.run_folder import RunState

MAX_GENERATION_BYTES = 2**31  # the most memory that one generation's positions may take
USUAL_PLIES = 200  # the length of a game that is assumed when estimating that memory

# Each use of random numbers has its own stream, so that drawing more numbers for one does not change the others.
LEARNER_STREAM, GATING_STREAM, PICTURE_STREAM = range(3)


@dataclass(frozen=True)
class Generation:
    """This holds everything that one generation produced."""

    state: RunState  # the run's state after this generation
    step: Step  # the learner's candidate and figures
    counts: GameCounts  # training games only, without the gating games
    games_per_second: float  # the time spent on learning counts too


class Trainer:
    """A trainer makes each generation from the one before. It keeps nothing between them, so runs resume exactly."""

    def __init__(self, settings: Settings, workers: Workers, device: torch.device) -> None:
        _check_size(settings)
        self.settings = settings
        self.tools = LearnerTools(settings, workers, device)
        self.learner = LEARNERS[settings.method](settings, self.tools)
        self._compile()

    def first_state(self) -> RunState:
        """Return generation 0, whose champion has random weights."""
        step = self.learner.start(self.rng(0, LEARNER_STREAM))
        return RunState(0, games=0, seconds=0.0, crowned=0, champions=step.candidate[None], learner=step.state)

    def next_generation(self, state: RunState) -> Generation:
        """Make the generation that follows this state."""
        number, began = state.generation + 1, time.perf_counter()

        # 1. The learner plays games, selects and learns. `learners/population.py` has the default method's steps.
        with self.tools.counting() as counts:
            step = self.learner.step(state.learner, number, self.rng(number, LEARNER_STREAM))
        _check_not_diverged(step, number)
        games_per_second = counts.games / (time.perf_counter() - began)
        state = replace(state, generation=number, games=state.games + counts.games, learner=step.state)

        # 2. Gating: the learner's candidate becomes the champion only if it scores 0.5 or more against the champions.
        rng = self.rng(number, GATING_STREAM)
        if gating.passes_gate(step.candidate, state.champions, self.settings, self.tools, rng):
            state = replace(state, crowned=number, champions=gating.promote(step.candidate, state.champions))

        state = replace(state, seconds=state.seconds + time.perf_counter() - began)
        return Generation(state, step, counts, games_per_second)

    def fits(self, state: RunState) -> bool:
        """Return whether a saved state has the array shapes that these settings produce.

        If it has, the learner checks the state too, and may raise `SelfplayError`.
        """

        def shapes(of: RunState) -> tuple[object, ...]:
            return of.champions[-1:].shape, {name: tensor.shape for name, tensor in of.learner.items()}

        if shapes(state) != shapes(self.first_state()):
            return False
        self.learner.check_resumes(state.learner)
        return True

    def rng(self, generation: int, stream: int) -> np.random.Generator:
        """Return a random generator that depends only on the run's seed, the generation and the stream."""
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=(generation, stream)))

    def _compile(self) -> None:
        """Play and learn from one pair of games, so that every kernel is compiled before any clock starts."""
        tools, rng = self.tools, np.random.default_rng(0)
        _, played = tools.play(tools.random_weights(rng)[None], np.zeros((1, 2), int), 1, rng)
        tools.model().score_features(tools.game.features(played.states[:1])).sum().backward()
        tools.training_set(played, 1.0)
        tools.output_size(tools.random_weights(rng), played)


def _check_size(settings: Settings) -> None:
    """Refuse a run whose state could be written but never read back, or whose games would not fit in memory."""
    game = game_named(settings.game)
    game_bytes = min(game.max_plies, USUAL_PLIES) * game.state_words * np.int64().nbytes
    if (games := getattr(settings, "generation_games", 0)) * game_bytes > MAX_GENERATION_BYTES:
        raise SelfplayError(
            f"{games:,} games of {game.name} would not fit in memory: "
            f"the limit for generation_games is {MAX_GENERATION_BYTES // game_bytes:,}"
        )
    size = settings.new_model().vector().nbytes * (settings.network_count + gating.CHAMPIONS_KEPT + 1)
    if size > MAX_FILE_BYTES:
        raise SelfplayError(
            f"the run's state would take {size:,} bytes, over {MAX_FILE_BYTES:,}: lower population or hidden"
        )


def _check_not_diverged(step: Step, generation: int) -> None:
    numbers: dict[str, Any] = {**step.curves, **step.state}
    non_finite = [name for name, values in numbers.items() if not np.isfinite(values).all()]
    if non_finite or not np.abs(step.candidate).max() <= MAX_WEIGHT:
        raise SelfplayError(
            f"learning diverged in generation {generation}: "
            f"{', '.join(non_finite) or 'a weight'} became NaN or too large. "
            f"The run is saved at generation {generation - 1}; start another with a lower --learning-rate or --mutation"
        )
