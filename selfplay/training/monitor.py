"""The monitor decides what TensorBoard shows of a run. Nothing that it measures affects the weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from search.support.threads import Workers
from selfplay.training.baselines import MAIN_BASELINE, Baselines, Measurement
from selfplay.training.curves import Curves
from selfplay.training.piece_values import draw_piece_values
from selfplay.training.progress import Progress, latest_rating
from selfplay.training.run_folder import RunState
from selfplay.training.trainer import PICTURE_STREAM, Generation, Trainer

EARLY_GENERATIONS, USUAL_INTERVAL = 10, 5  # unless told, each early generation is measured, and then one in five
PICTURE_EVERY = 20  # piece values are drawn at generation 1, and then once in this many times `measure_every`
PICTURE_GAMES, PICTURE_POSITIONS = 100, 5_000
OTHER_AXES = "other-axes"  # the sub-folder with the curves whose steps are games and seconds

_BEYOND_ANY_STEP = 2**62


class Monitor:
    """A monitor measures a run's generations, and writes the results as TensorBoard curves."""

    def __init__(self, trainer: Trainer, workers: Workers) -> None:
        self._trainer, self._settings, self._tools = trainer, trainer.settings, trainer.tools
        self._baselines = Baselines(trainer.settings, workers)
        self._progress = Progress(trainer.settings, trainer.tools, workers)
        self._measured: dict[int, Measurement] = {}  # only the latest, keyed by its champion's generation

    def start(self, state: RunState, folder: Path) -> None:
        """Open the curves of a run that begins or resumes at this state."""
        self._curves = Curves(folder, state.generation + 1 if state.generation else 0)
        # These steps are not generations, so they need a run of their own in TensorBoard, where none is discarded.
        self._other_axes = Curves(folder / OTHER_AXES, _BEYOND_ANY_STEP)
        if state.generation == 0:
            self._curves.describe(self._settings, self.measure(state).matches)
            self._log_strength(state)
            self._curves.flush()

    def log(self, generation: Generation) -> RunState:
        """Write one generation's curves to disk, and return its state with the champion's rating brought up to date."""
        state, curves, number = generation.state, self._curves, generation.state.generation
        if self._is_measured(number):
            state = self._log_strength(state)
        named = self._tools.model(generation.step.candidate).named_weights()
        curves.add_scalars(number, {f"coefficients/{name}": value for name, (value, _) in named.items()})
        curves.add_scalars(number, generation.step.curves | _game_curves(generation))
        curves.add_scalars(
            number, {"title/crowned_in": state.crowned, "run/games": state.games, "run/seconds": state.seconds}
        )
        if number == 1 or number % (PICTURE_EVERY * (self._settings.measure_every or 1)) == 0:
            curves.add_picture(number, "piece_values", self._picture(state))
        curves.flush()
        return state

    def measure(self, state: RunState) -> Measurement:
        """Play the champion against the fixed baselines, unless this champion was the last to be measured."""
        if state.crowned not in self._measured:
            champion = self._tools.player(state.champions[-1], self._settings.match_depth)
            self._measured = {state.crowned: self._baselines.measure(champion)}
        return self._measured[state.crowned]

    def status(self, generation: Generation, state: RunState) -> str:
        """Return the speed, the latest score and the latest rating, for the progress bar."""
        parts = [f"{generation.games_per_second:,.0f} games/s"] if generation.counts.games else []
        for matches in (each.matches for each in self._measured.values() if each.matches):
            rating = latest_rating(state.progress)
            parts.append(f"{matches[MAIN_BASELINE].score:.2f} v {MAIN_BASELINE}")
            parts.append(f"Elo {rating.elo:+.0f} ({rating.low:.0f} to {rating.high:.0f})")
        return ", ".join(parts)

    def _is_measured(self, generation: int) -> bool:
        if every := self._settings.measure_every:
            return generation % every == 0
        return generation <= EARLY_GENERATIONS or generation % USUAL_INTERVAL == 0

    def _log_strength(self, state: RunState) -> RunState:
        self._curves.add_measurement(state.generation, self.measure(state))
        if self._settings.yardstick_games:
            state = replace(state, progress=self._progress.rate(state))
            rating, score = latest_rating(state.progress), self.measure(state).matches[MAIN_BASELINE].score
            self._curves.add_rating(state.generation, rating)
            for axis, step in (("by_games", state.games), ("by_seconds", round(state.seconds))):
                curves = {f"{axis}/progress_elo": rating.elo, f"{axis}/score_{MAIN_BASELINE}": score}
                self._other_axes.add_scalars(step, curves)
            self._other_axes.flush()
        return state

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
