"""Progress goes to standard error, as a bar on a terminal and as an occasional line in a file or a pipe."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from search.support.standard_error import say

LINE_SECONDS = 30  # the longest time between lines when standard error is not a terminal

_FIRST_LINE_SECONDS = 1
_DELAY = 0.5  # the seconds before a temporary bar appears


def progress_bar(doing: str, unit: str, shown: bool, items: Iterable[Any] = (), total: int | None = None) -> tqdm:
    """Return a temporary bar labelled `doing`. It appears only if the work takes a while, and is erased at the end."""
    options = {"unit": f" {unit}", "unit_scale": not total, "delay": _DELAY, "leave": False}
    return _bar(shown, iterable=items, desc=doing, total=total, **options)


def persistent_bar(layout: str, shown: bool, total: float | None, done: float = 0, smoothing: float = 0.1) -> tqdm:
    """Return a bar that appears at once and stays when the work ends. The layout is tqdm's `bar_format`."""
    return _bar(shown, bar_format=layout, total=total, initial=done, smoothing=smoothing)


def _bar(shown: bool, **options: Any) -> tqdm:
    if sys.stderr and sys.stderr.isatty():
        return tqdm(disable=not shown, dynamic_ncols=True, **options)
    first = _FIRST_LINE_SECONDS if options.get("leave", True) else LINE_SECONDS
    return _SlowingBar(file=_Lines(), disable=not shown, mininterval=first, miniters=0, position=0, **options)


class _SlowingBar(tqdm):
    """A bar that doubles the time between its lines, so that it shows progress soon and yet keeps a log short."""

    def refresh(self, *args: Any, **options: Any) -> None:
        self.mininterval = min(2 * self.mininterval, LINE_SECONDS)
        super().refresh(*args, **options)


class _Lines:
    """A stream that says each redraw of a bar as a separate line, and skips repeats."""

    _last = ""

    def write(self, drawing: str) -> None:
        if (line := drawing.strip()) and line != self._last:
            say(line)
            self._last = line
