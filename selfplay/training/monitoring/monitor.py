"""The monitor decides what TensorBoard shows of a run. Nothing that it measures affects the weights.

Unless `measure_every` says when, it measures as often and as well as its `Allowance` lets it. `network_monitor.py` adds
what only a network has, such as the rating on the ladder.
"""

import importlib
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from search.support.threads import Workers
from selfplay.matches.openings import Opening, generate_openings
from selfplay.training.learners.game_tools import GameCounts, GameTools
from selfplay.training.learners.learner import Step
from selfplay.training.learners.settings import RunSettings
from selfplay.training.monitoring.allowance import LEAST_FINAL, LEAST_SECONDS, Allowance
from selfplay.training.monitoring.curves import Curves
from selfplay.training.monitoring.progress import Progress, latest_rating
from selfplay.training.run_folder import OTHER_AXES, RunState

RATING_GAMES = 3  # a rating may play this many times `yardstick_games`
FIRST_SHARE = 0.1  # generation 0 is measured on credit, for this share of the final measurement's time

_BEYOND_ANY_STEP = 2**62
_SEED = 0  # every run has the same openings, so that curves can be compared


@dataclass(frozen=True)
class Generation:
    """What the learner did in one generation."""

    step: Step
    counts: GameCounts  # training games only, without the gating games
    games_per_second: float  # the time spent on learning counts too


class Monitor:
    """Writes the curves that every run has: the Elo against the ancestors, the games, and the learner's own.

    Whatever takes time only once is done on construction, before any clock starts.
    """

    def __init__(self, settings: RunSettings, tools: GameTools, workers: Workers) -> None:
        self._settings, self._games_per_second, self._openings = settings, 0.0, list[Opening]()
        if settings.yardstick_games:
            importlib.import_module("scipy.optimize")
            pairs = max(RATING_GAMES * settings.yardstick_games // 2, 1)
            self._openings = list(generate_openings(tools.game, pairs, np.random.default_rng(_SEED), workers))
        self._progress = Progress(tools, settings.match_depth, self._openings, workers)

    def start(self, state: RunState, folder: Path, seconds: float | None = None) -> None:
        """Open the curves of a run that begins or resumes at this state, and is planned to go on for `seconds`."""
        self._allowance, self._written, self._last_seconds = Allowance(seconds), state.generation or -1, 0.0
        self._unwritten: RunState | None = None  # the last state that was measured; see `log`
        with self._allowance.spending():
            self._curves = Curves(folder, self._written + 1)
            # These steps are not generations, so they need a run of their own in TensorBoard, where none is discarded.
            self._other_axes = Curves(folder / OTHER_AXES, _BEYOND_ANY_STEP)
            if state.generation == 0:
                self._curves.describe(self._settings, self._baseline_names())
                self._write(self._measure_in(state, FIRST_SHARE * self._allowance.reserve))
                self._curves.flush()

    def log(self, state: RunState, generation: Generation) -> RunState:
        """Write one generation's curves to disk, and return its state with the ratings brought up to date."""
        self._games_per_second, every = generation.games_per_second, self._settings.measure_every
        with self._allowance.spending():
            if self._unwritten:
                self._write(self._unwritten)
            if every and state.generation % every == 0:
                self._write(state := self._measure_in(state, math.inf))
            elif not every and (seconds := self._allowance.take()):
                # If this is the last generation, `finish` will give it a better point.
                self._unwritten = state = self._measure_in(state, seconds)
            self._log_learning(state, generation)
            self._curves.flush()
        return state

    @property
    def reserve(self) -> float:
        """The seconds that `finish` will want. It grows if measurements take longer than they were given."""
        is_paced = self._settings.yardstick_games and not self._settings.measure_every
        return max(self._allowance.reserve if is_paced else LEAST_FINAL, self._last_seconds)

    def finish(self, state: RunState) -> RunState:
        """Make the final measurement and pictures, and return the state with the final ratings."""
        every = self._settings.measure_every
        with self._allowance.spending():
            self._draw_last(state)
            if not every or state.generation % every or state.generation == 0:
                seconds = min(max(self._allowance.left, LEAST_SECONDS), 2 * self._allowance.reserve)
                self._write(state := self._measure_in(state, seconds, is_final=True))
            self._curves.flush()
        return state

    def status(self, state: RunState) -> list[str]:
        """Return the speed and the latest strength, for the progress bar."""
        speed = [f"{self._games_per_second:,.0f} games/s"] if self._games_per_second else []
        return speed + (self._strength(state) if self._settings.yardstick_games else [])

    def _strength(self, state: RunState) -> list[str]:
        rating = latest_rating(state.progress)
        return [f"Elo {rating.elo:+z.0f} +/-{(rating.high - rating.low) / 2:.0f}"]

    def _baseline_names(self) -> list[str]:
        return []

    def _draw_last(self, state: RunState) -> None:
        """Draw the final pictures."""

    def _measure_in(self, state: RunState, seconds: float, is_final: bool = False) -> RunState:
        """Measure the champion in about this time, or in full under `measure_every`."""
        began = self._allowance.elapsed
        state = self._measure(state, math.inf if self._settings.measure_every else seconds, is_final)
        self._last_seconds = self._allowance.elapsed - began
        return state

    def _measure(self, state: RunState, seconds: float, is_final: bool) -> RunState:
        return replace(state, progress=self._progress.rate(state, seconds)) if self._openings else state

    def _write(self, state: RunState) -> None:
        """Write what was measured of this state, unless its generation has its points already."""
        if state.generation > self._written:
            self._log_strength(state)
            self._other_axes.flush()
        self._written, self._unwritten = state.generation, None

    def _log_strength(self, state: RunState) -> None:
        if self._openings:
            self._log_rating(state, "elo", *latest_rating(state.progress))

    def _log_rating(self, state: RunState, name: str, value: float, low: float, high: float) -> None:
        self._curves.add_interval(state.generation, "progress", name, (value, low, high))
        self._other_axes.add_scalars(state.games, {f"by_games/progress_{name}": value})
        self._other_axes.add_scalars(round(state.seconds), {f"by_seconds/progress_{name}": value})

    def _log_learning(self, state: RunState, generation: Generation) -> None:
        totals = {"title/crowned_in": state.crowned, "run/games": state.games, "run/seconds": state.seconds}
        self._curves.add_scalars(state.generation, generation.step.curves | _game_curves(generation) | totals)


def _game_curves(generation: Generation) -> dict[str, float]:
    if not (counts := generation.counts).games:
        return {}
    return {
        "games/draw_rate": counts.draws / counts.games,
        "games/length": counts.plies / counts.games,
        "games/per_second": generation.games_per_second,
    }
