"""Writing a run's TensorBoard event files. TensorBoard's step is the generation."""

import io
import math
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import DATA_CLASS_BLOB_SEQUENCE, DATA_CLASS_SCALAR, Summary
from torch.utils.tensorboard import RecordWriter, summary

from search.support.files import failing_to, write_all
from selfplay.training.learners.settings import RunSettings
from selfplay.training.monitoring.baselines import Measurement
from selfplay.training.monitoring.descriptions import description_of

_EVENTS = re.compile(r"events\.out\.tfevents\.([0-9]{10})\.")
_BOUNDS = ("", "low", "high")
_SYNC_SECONDS = 2  # waiting for the disk after every short generation would use up the time for measuring


class Curves:
    """A writer that keeps TensorBoard's events in memory until `flush` is called.

    `SummaryWriter` would not do. It gives no chart a description, its thread prints a traceback when the disk is full,
    and its files may sort out of order after a quick resume, which hides the newer points.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        """Start a new event file in the folder. Whatever earlier files hold from `first_step` on is discarded."""
        with failing_to("write in", folder):
            folder.mkdir(exist_ok=True)
        # TensorBoard reads files in name order, so the new name must sort last even if the clock was set back.
        stamps = (int(found[1]) + 1 for path in folder.iterdir() if (found := _EVENTS.match(path.name)))
        self._path = folder / f"events.out.tfevents.{max([int(time.time()), *stamps])}.selfplay"
        self._buffer, self._described_tags, self._synced = io.BytesIO(), set[str](), -math.inf
        self._add(0, file_version="brain.Event:2")
        # A START event makes TensorBoard discard what an unfinished generation logged. TensorBoard ignores the first
        # START of a run, so a new run writes one too.
        self._add(first_step, session_log=SessionLog(status=SessionLog.START))
        self.flush()

    def describe(self, settings: RunSettings, baselines: Sequence[str]) -> None:
        """Add a table of the settings, and the layout of the charts that show each score and Elo with its interval."""
        flags = {name: flag for part in settings.parts() for name, flag in part.flags().items()}
        rows = [
            f"| {name} | {value} | {flags[name].metadata['meaning']} |" for name, value in settings.by_name().items()
        ]
        table = "\n".join(["| setting | value | meaning |", "|---|---|---|", *rows])
        self._add(0, summary=summary.text("settings", table))
        ratings = ({"on the ladder": "rating"} if baselines else {}) | {"against its ancestors": "elo"}
        against = {f"against {name}": name for name in baselines}
        layout = {
            f"{measure.capitalize()} with its 95% interval": {
                title: ["Margin", [_tag(measure, name, bound) for bound in _BOUNDS]] for title, name in charts.items()
            }
            for measure, charts in (("progress", ratings), ("score", against), ("elo", against))
        }
        self._add(0, summary=summary.custom_scalars(layout))

    def add_measurement(self, generation: int, measurement: Measurement) -> None:
        """Add the solver's figures, and the score and Elo against each baseline with their intervals."""
        self.add_scalars(generation, measurement.exact)
        for name, result in measurement.matches.items():
            # A score of 0 or 1 has an infinite Elo, so it is plotted as if one of the games had been a draw.
            cap = 400 * math.log10(2 * result.games - 1)
            scores = (result.score, result.score_low, result.score_high)
            elos = np.clip((result.elo, result.elo_low, result.elo_high), -cap, cap)
            self.add_interval(generation, "score", name, scores)
            self.add_interval(generation, "elo", name, elos)

    def add_interval(self, generation: int, measure: str, name: str, values: Iterable[float]) -> None:
        """Add a point to the curve `measure/name`, followed by the low and the high end of its interval."""
        self.add_scalars(generation, dict(zip((_tag(measure, name, bound) for bound in _BOUNDS), values, strict=True)))

    def add_scalars(self, generation: int, values: Mapping[str, float]) -> None:
        """Add one point to each curve in `values`, which is keyed by tag."""
        for tag, value in values.items():
            self._add(generation, summary=self._described(summary.scalar(tag, value), "scalars", DATA_CLASS_SCALAR))

    def add_picture(self, generation: int, tag: str, png: bytes) -> None:
        """Add a PNG image under this tag."""
        pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
        picture = summary.image(tag, pixels, dataformats="HWC")
        self._add(generation, summary=self._described(picture, "images", DATA_CLASS_BLOB_SEQUENCE))

    def flush(self) -> None:
        """Append the buffered events to the file, and now and then wait until they are on disk."""
        events, self._buffer = self._buffer.getvalue(), io.BytesIO()
        with failing_to("write", self._path), self._path.open("ab", buffering=0) as file:
            write_all(file.fileno(), events)
            if time.monotonic() - self._synced >= _SYNC_SECONDS:
                os.fsync(file.fileno())
                self._synced = time.monotonic()

    def _described(self, point: Summary, plugin: str, data_class: int) -> Summary:
        """Add its description to a tag's first point or picture in this file."""
        value = point.value[0]
        if value.tag not in self._described_tags:
            self._described_tags.add(value.tag)
            value.metadata.summary_description = description_of(value.tag)
            # Without these two, TensorBoard's fast loader drops the description.
            value.metadata.plugin_data.plugin_name, value.metadata.data_class = plugin, data_class
        return point

    def _add(self, step: int, **content: Any) -> None:
        RecordWriter(self._buffer).write(Event(wall_time=time.time(), step=step, **content).SerializeToString())


def _tag(measure: str, name: str, bound: str) -> str:
    return f"{measure}_interval/{name}_{bound}" if bound else f"{measure}/{name}"
