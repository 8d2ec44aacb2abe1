"""The time that measuring may take: a fixed share of the run's own, which is saved up and then spent."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

SHARE = 0.08  # of a run's time, for all that the monitor does
FINAL_SHARE, LEAST_FINAL, MOST_FINAL = 0.035, 0.6, 60.0  # the final measurement's part of that, and its bounds in s
LEAST_SECONDS = 0.15  # a shorter measurement would say nothing
LEAST_PAIRS = 2  # a match plays these even if there is no time for them


class Allowance:
    """An account of seconds, from now on. `planned` is how long the run is meant to last, if that is known."""

    def __init__(self, planned: float | None) -> None:
        self._planned, self._began, self._spent, self._taken_at = planned or 0.0, perf_counter(), 0.0, 0.0
        self._spending_since: float | None = None

    @property
    def elapsed(self) -> float:
        return perf_counter() - self._began

    @property
    def reserve(self) -> float:
        """The seconds that are kept back for the final measurement."""
        return min(max(FINAL_SHARE * self._horizon, LEAST_FINAL), MOST_FINAL)

    @property
    def left(self) -> float:
        """The seconds that could be spent if the run ended now. It is negative after an overrun."""
        spending = 0 if self._spending_since is None else perf_counter() - self._spending_since
        return SHARE * self.elapsed - self._spent - spending

    def take(self) -> float:
        """Return the seconds saved for a measurement, or 0 if it is too early for one.

        The gaps grow as the square root of the time so far, which gives two minutes about 20 points and a night 300.
        """
        now, kept_back = self.elapsed, self.reserve / self._horizon
        gap, saved = math.sqrt(now), self.left - kept_back * now
        if now - self._taken_at < gap or saved < max((SHARE - kept_back) * gap / 2, LEAST_SECONDS):
            return 0.0
        self._taken_at = now
        return min(saved, MOST_FINAL)

    @contextmanager
    def spending(self) -> Iterator[None]:
        """Charge the time of the `with` block."""
        self._spending_since = began = perf_counter()
        try:
            yield
        finally:
            self._spent, self._spending_since = self._spent + perf_counter() - began, None

    @property
    def _horizon(self) -> float:
        return max(self._planned, self.elapsed, LEAST_FINAL)


def batches(count: int, seconds: float) -> Iterator[slice]:
    """Cut `count` pairs of games into batches, and yield as many as the caller can play in about this time."""
    began, done, size = perf_counter(), 0, count if seconds == math.inf else LEAST_PAIRS
    while (size := min(size, count - done)) > 0:
        yield slice(done, done := done + size)
        used = max(perf_counter() - began, 1e-9)
        size = int(min(done * (seconds - used) / used, 4 * done))
