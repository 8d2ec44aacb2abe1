"""The curves that only a network has: its scores against the fixed baselines, its named weights and its picture."""

from typing import Any

import numpy as np

from search.support.threads import Workers
from selfplay.training.learners.learner import Learner
from selfplay.training.learners.settings import PICTURE_STREAM, Settings
from selfplay.training.learners.tools import LearnerTools
from selfplay.training.monitoring.baselines import MAIN_BASELINE, Baselines, Measurement
from selfplay.training.monitoring.monitor import Generation, Monitor
from selfplay.training.monitoring.piece_values import can_draw, draw_piece_values
from selfplay.training.run_folder import RunState

PICTURE_EVERY = 20  # piece values are drawn at generation 1, and then once in this many times `measure_every`
PICTURE_GAMES, PICTURE_POSITIONS = 100, 5_000


class NetworkMonitor(Monitor):
    """The monitor of `selfplay train`."""

    def __init__(self, learner: Learner[Any], settings: Settings, tools: LearnerTools, workers: Workers) -> None:
        super().__init__(settings, tools, workers)
        self._learner, self._tools, self._baselines = learner, tools, Baselines(settings, workers)
        self._measured: dict[int, Measurement] = {}  # only the latest, keyed by its champion's generation

    def measure(self, state: RunState) -> Measurement:
        """Play the champion against the fixed baselines, unless this champion was the last to be measured."""
        if state.crowned not in self._measured:
            champion = self._tools.player(state.champions[-1], self._settings.match_depth)
            self._measured = {state.crowned: self._baselines.measure(champion)}
        return self._measured[state.crowned]

    def status(self, state: RunState) -> list[str]:
        matches = (each.matches[MAIN_BASELINE] for each in self._measured.values() if each.matches)
        return [
            *super().status(state),
            *(f"{match.score:.2f} against {MAIN_BASELINE}" for match in matches),
        ]

    def _baseline_names(self) -> list[str]:
        return self._baselines.names

    def _log_strength(self, state: RunState) -> RunState:
        self._curves.add_measurement(state.generation, self.measure(state))
        return super()._log_strength(state)

    def _log_learning(self, state: RunState, generation: Generation) -> None:
        super()._log_learning(state, generation)
        number, named = state.generation, self._tools.model(generation.step.candidate).named_weights()
        self._curves.add_scalars(number, {f"coefficients/{name}": value for name, (value, _) in named.items()})
        if number == 1 or number % (PICTURE_EVERY * (self._settings.measure_every or 1)) == 0:
            if can_draw(self._tools.model(state.champions[-1])):
                self._curves.add_picture(number, "piece_values", self._picture(state))
            for tag, png in self._learner.pictures(state.learner, number).items():
                self._curves.add_picture(number, tag, png)

    def _picture(self, state: RunState) -> bytes:
        """Draw the champion's piece values, from positions that it meets when it plays itself."""
        champion, rng = state.champions[-1:], self._settings.rng(state.generation, PICTURE_STREAM)
        _, played = self._tools.play(champion, np.zeros((PICTURE_GAMES, 2), int), 1, rng, noise=0.1)
        states = rng.permutation(played.states)[:PICTURE_POSITIONS]
        return draw_piece_values(self._tools.model(champion[0]), self._tools.game.features(states))
