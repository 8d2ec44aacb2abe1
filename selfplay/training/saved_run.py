"""`load_run` reads a run's settings and curves from its folder."""

import io
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from search.errors import SelfplayError
from search.support.figures import drawing
from search.support.files import user_path
from search.support.notebook import html_picture, html_table
from selfplay.training.run_folder import RunFolder

GENERATION = "generation"  # the first column of the curves

_SHOWN = ("game", "method", "model")
_PANELS = {
    "Rating against mcts": "progress/rating",
    "Elo against its own ancestors": "progress/elo",
    "Score against the fixed baselines": "score/",
}


@dataclass(frozen=True)
class SavedRun:
    """What a run's folder held when it was read. In a notebook it shows its learning curves.

    Attributes:
        folder: The run's folder.
        best: The champion's checkpoint file.
        settings: The run's settings, by name.
        generations: The number of generations completed.
        games: The number of training games played.
        seconds: The time spent on those generations.
        curves: Lists of equal length, with one entry for each generation from 0. The first is `generation`, and the
            others are named by their TensorBoard tags. An entry is NaN where its generation was not measured.

    Example:
        >>> import selfplay
        >>> tiny = dict(generations=1, generation_games=24, epochs=1, yardstick_games=0, verify_positions=0)
        >>> run = selfplay.load_run(selfplay.run_training("tictactoe", **tiny).folder)
        >>> run.games, run.settings["method"]
        (24, 'population')
    """

    folder: Path
    best: Path
    settings: dict[str, Any] = field(repr=False)
    generations: int
    games: int
    seconds: float
    curves: dict[str, list[float]] = field(repr=False)

    def _repr_html_(self) -> str:
        rows: list[tuple[str, Any]] = [(name, self.settings[name]) for name in _SHOWN if name in self.settings]
        rows += [("trained for", f"{self.generations:,} generations, {self.games:,} games, {self.seconds:.0f} s")]
        table = html_table(f"The run in {self.folder}", rows)
        return table + html_picture(self._picture(), "learning curves") if "progress/elo" in self.curves else table

    def _picture(self) -> bytes:
        panels = {title: prefix for title, prefix in _PANELS.items() if any(t.startswith(prefix) for t in self.curves)}
        with drawing(picture := io.BytesIO(), 3.5 * len(panels), 3) as figure:
            row = figure.subplots(1, len(panels), squeeze=False)[0]
            for axes, (title, prefix) in zip(row, panels.items(), strict=True):
                axes.set(title=title, xlabel=GENERATION)
                axes.locator_params(axis="x", integer=True)
                for tag in (tag for tag in self.curves if tag.startswith(prefix)):
                    values = np.array(self.curves[tag])
                    measured = np.flatnonzero(~np.isnan(values))
                    axes.plot(measured, values[measured], ".-", label=tag)
                    axes.legend()
        return picture.getvalue()


def load_run(folder: str | os.PathLike[str]) -> SavedRun:
    """Read a run of `selfplay train` or `selfplay tune`, which may still be going on. This needs no file of your own.

    Args:
        folder: The run's folder.

    Returns:
        A `SavedRun`. Its `curves` are plain columns, which `pandas.DataFrame` takes as they are.

    Raises:
        SelfplayError: The folder holds no run.
        CheckpointError: The run's state is damaged.

    Example:
        >>> import selfplay
        >>> tiny = dict(generations=2, generation_games=24, epochs=1, yardstick_games=0, verify_positions=0)
        >>> curves = selfplay.load_run(selfplay.run_training("tictactoe", **tiny).folder).curves
        >>> curves["generation"], curves["run/games"]
        ([0, 1, 2], [nan, 24.0, 48.0])
    """
    run = RunFolder(user_path(folder))
    if not run.holds_run:
        raise SelfplayError(f"there is no run in {run.path}: name the folder that holds its state.safetensors")
    state, settings = run.load(needs_game=False)
    curves = _read_curves(run.path, state.generation)
    return SavedRun(run.path, run.best, settings, state.generation, state.games, state.seconds, curves)


def _read_curves(folder: Path, last: int) -> dict[str, list[float]]:
    """Read the scalars up to generation `last` as TensorBoard does, without those that a resumed run discarded."""
    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()  # 0 keeps every point
    curves: dict[str, list[float]] = {GENERATION: list(range(last + 1))}
    for tag in sorted(events.Tags()["scalars"]):
        points = {event.step: event.value for event in events.Scalars(tag)}
        curves[tag] = [points.get(generation, math.nan) for generation in range(last + 1)]
    return curves
