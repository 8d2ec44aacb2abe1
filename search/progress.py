"""The progress bar of any work that ends in a report."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_DELAY = 0.5  # seconds


def progress_bar(doing: str, unit: str, shown: bool, items: Iterable[Any] = (), total: int | None = None) -> tqdm:
    """It appears only on a terminal and if the work takes a while, and leaves no trace."""
    hidden = None if shown else True
    return tqdm(items, doing, total, unit=f" {unit}", unit_scale=not total, delay=_DELAY, leave=False, disable=hidden)
