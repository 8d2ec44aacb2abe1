"""The curves that only a network has: its rating, its scores against the baselines, its named weights and pictures."""

import importlib
import math
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from search.support.threads import Workers
from selfplay.matches.schedule import StartPositions
from selfplay.training.learners.learner import Learner
from selfplay.training.learners.settings import PICTURE_STREAM, Settings
from selfplay.training.learners.tools import LearnerTools
from selfplay.training.monitoring.baselines import Baselines, Measurement
from selfplay.training.monitoring.ladder import Ladder, LadderRating, ladder_rating
from selfplay.training.monitoring.monitor import Generation, Monitor
from selfplay.training.monitoring.piece_values import can_draw, draw_piece_values
from selfplay.training.run_folder import RunState

BASELINES_SHARE, ANCESTORS_SHARE = 0.15, 0.25  # of a measurement's time; the ladder has the rest
LEAST_ROLLOUTS = 16  # the ladder may always go this high under `measure_every`
PICTURE_EVERY = 20  # under `measure_every`, pictures are drawn at generation 1, and then at one measurement in so many
FIRST_PICTURE, PICTURE_SPACING = 60.0, 2  # otherwise after this many seconds, and then each this many times as late
PIECE_VALUES_SECONDS = 1.0  # a run with a time limit ends without that picture unless it has saved this much
PICTURE_GAMES, PICTURE_POSITIONS = 100, 5_000


class NetworkMonitor(Monitor):
    """The monitor of `selfplay train`."""

    def __init__(self, learner: Learner[Any], settings: Settings, tools: LearnerTools, workers: Workers) -> None:
        super().__init__(settings, tools, workers)
        self._learner, self._tools = learner, tools
        self._baselines = Baselines(settings, self._openings[: max(settings.yardstick_games // 2, 1)], workers)
        self._ladder = Ladder(tools, StartPositions.of(self._openings), workers) if self._openings else None
        self._measured: dict[int, Measurement] = {}  # only the latest, keyed by its champion's generation
        importlib.import_module("matplotlib.figure")
        tools.game.features(np.array([tools.game.start().state]))  # this compiles what the picture needs

    def start(self, state: RunState, folder: Path, seconds: float | None = None) -> None:
        self._has_named_weights = bool(self._tools.model(state.champions[-1]).named_weights())
        self._drawn, self._next_picture, self._is_timed = state.generation, FIRST_PICTURE, seconds is not None
        super().start(state, folder, seconds)

    def measure(self, state: RunState, seconds: float = math.inf, is_final: bool = True) -> Measurement:
        """Play the champion against the fixed baselines, unless this champion was the last to be measured."""
        if state.crowned not in self._measured:
            champion = self._tools.player(state.champions[-1], self._settings.match_depth)
            self._measured = {state.crowned: self._baselines.measure(champion, seconds, is_final)}
        return self._measured[state.crowned]

    def rating(self, state: RunState) -> LadderRating | None:
        """Return the latest rating on the ladder, or None if there is none."""
        return ladder_rating(state.progress)

    def _strength(self, state: RunState) -> list[str]:
        return [str(self.rating(state) or "no rating yet")]

    def _baseline_names(self) -> list[str]:
        return self._baselines.names

    def _measure(self, state: RunState, seconds: float, is_final: bool) -> RunState:
        began, every = perf_counter(), self._settings.measure_every
        if is_final and not every:
            self._measured = {}  # there is time for more games now
        self.measure(state, BASELINES_SHARE * seconds, is_final)
        state = super()._measure(state, ANCESTORS_SHARE * seconds, is_final)
        if self._ladder is None:
            return state
        # `measure_every` gives curves that repeat, so the training games limit the ladder, in place of the clock.
        rollouts = every * state.games / max(state.generation, 1) / (2 * len(self._openings)) if every else math.inf
        left = max(seconds - (perf_counter() - began), ANCESTORS_SHARE * seconds)
        return replace(state, progress=self._ladder.rate(state, left, max(rollouts, LEAST_ROLLOUTS)))

    def _log_strength(self, state: RunState) -> None:
        super()._log_strength(state)
        self._curves.add_measurement(state.generation, self.measure(state))
        if rating := self.rating(state):
            self._log_rating(state, "rating", rating.points, rating.low, rating.high)

    def _log_learning(self, state: RunState, generation: Generation) -> None:
        super()._log_learning(state, generation)
        number, every = state.generation, self._settings.measure_every
        if self._has_named_weights:
            named = self._tools.model(generation.step.candidate).named_weights()
            self._curves.add_scalars(number, {f"coefficients/{name}": value for name, (value, _) in named.items()})
        if every:
            is_due = number == 1 or number % (PICTURE_EVERY * every) == 0
        else:
            is_due = self._allowance.elapsed >= self._next_picture and self._allowance.left >= PIECE_VALUES_SECONDS
        if is_due:
            self._draw(state, shows_pieces=True)
            self._next_picture = PICTURE_SPACING * self._allowance.elapsed

    def _draw_last(self, state: RunState) -> None:
        if state.generation > self._drawn:
            self._draw(state, not self._is_timed or self._allowance.left >= PIECE_VALUES_SECONDS)

    def _draw(self, state: RunState, shows_pieces: bool) -> None:
        self._drawn, pictures = state.generation, self._learner.pictures(state.learner, state.generation)
        if shows_pieces and can_draw(self._tools.model(state.champions[-1])):
            pictures = {"piece_values": self._piece_values(state), **pictures}
        for tag, png in pictures.items():
            self._curves.add_picture(state.generation, tag, png)

    def _piece_values(self, state: RunState) -> bytes:
        """Draw the champion's piece values, from positions that it meets when it plays itself."""
        champion, rng = state.champions[-1:], self._settings.rng(state.generation, PICTURE_STREAM)
        _, played = self._tools.play(champion, np.zeros((PICTURE_GAMES, 2), int), 1, rng, noise=0.1)
        states = rng.permutation(played.states)[:PICTURE_POSITIONS]
        return draw_piece_values(self._tools.model(champion[0]), self._tools.game.features(states))
