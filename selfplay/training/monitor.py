"""The monitor decides what TensorBoard shows of a run. Nothing that it measures affects the weights."""

from pathlib import Path

import numpy as np

from search.support.threads import Workers
from selfplay.training.baselines import MAIN_BASELINE, Baselines, Measurement
from selfplay.training.curves import Curves
from selfplay.training.piece_values import draw_piece_values
from selfplay.training.run_folder import RunState
from selfplay.training.trainer import PICTURE_STREAM, Generation, Trainer

PICTURE_EVERY = 20  # piece values are drawn at generation 1, and then once in this many measurements
PICTURE_GAMES, PICTURE_POSITIONS = 100, 5_000


class Monitor:
    """A monitor measures a run's generations, and writes the results as TensorBoard curves."""

    def __init__(self, trainer: Trainer, workers: Workers) -> None:
        self._trainer, self._settings, self._tools = trainer, trainer.settings, trainer.tools
        self._baselines = Baselines(trainer.settings, workers)
        self._measured: dict[int, Measurement] = {}  # only the latest, keyed by its champion's generation

    def start(self, state: RunState, folder: Path) -> None:
        """Open the curves of a run that begins or resumes at this state."""
        self._curves = Curves(folder, state.generation + 1 if state.generation else 0)
        if state.generation == 0:
            self._curves.describe(self._settings, self.measure(state).matches)
            self._curves.add_measurement(0, self.measure(state))
            self._curves.flush()

    def log(self, generation: Generation) -> None:
        """Write one generation's curves to disk."""
        state, curves, number = generation.state, self._curves, generation.state.generation
        if number % self._settings.measure_every == 0:
            curves.add_measurement(number, self.measure(state))
        named = self._tools.model(generation.step.candidate).named_weights()
        curves.add_scalars(number, {f"coefficients/{name}": value for name, (value, _) in named.items()})
        curves.add_scalars(number, generation.step.curves | _game_curves(generation))
        curves.add_scalars(number, {"title/crowned_in": state.crowned})
        if number == 1 or number % (PICTURE_EVERY * self._settings.measure_every) == 0:
            curves.add_picture(number, "piece_values", self._picture(state))
        curves.flush()

    def measure(self, state: RunState) -> Measurement:
        """Play the champion against the fixed baselines, unless this champion was the last to be measured."""
        if state.crowned not in self._measured:
            champion = self._tools.player(state.champions[-1], self._settings.match_depth)
            self._measured = {state.crowned: self._baselines.measure(champion)}
        return self._measured[state.crowned]

    def status(self, generation: Generation) -> str:
        """Return the speed and the latest score, for the progress bar."""
        speed = [f"{generation.games_per_second:,.0f} games/s"] if generation.counts.games else []
        matches = (each.matches[MAIN_BASELINE] for each in self._measured.values() if MAIN_BASELINE in each.matches)
        return ", ".join([*speed, *(f"{match.score:.2f} against {MAIN_BASELINE}" for match in matches)])

    def _picture(self, state: RunState) -> bytes:
        """Draw the champion's piece values, from positions that it meets when it plays itself."""
        champion, rng = state.champions[-1:], self._trainer.rng(state.generation, PICTURE_STREAM)
        _, played = self._tools.play(champion, np.zeros((PICTURE_GAMES, 2), int), 1, rng, noise=0.1)
        states = rng.permutation(played.states)[:PICTURE_POSITIONS]
        return draw_piece_values(self._tools.model(champion[0]), self._tools.game.features(states))


def _game_curves(generation: Generation) -> dict[str, float]:
    if not (counts := generation.counts).games:
        return {}
    return {
        "games/draw_rate": counts.draws / counts.games,
        "games/length": counts.plies / counts.games,
        "games/per_second": generation.games_per_second,
    }
