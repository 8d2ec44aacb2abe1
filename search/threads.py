"""Run compiled work on threads, so that Ctrl-C is heard at once: Python cannot interrupt compiled code."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

import numpy as np

from search.errors import check_range

MAX_WORKERS = 1_024

Job = TypeVar("Job")
Result = TypeVar("Result")

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_this_thread = threading.local()


class Workers:
    """A pool of threads, and a flag that long jobs watch. Get one from `open_workers`."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.stop = np.zeros(1, np.int64)
        self._pool = ThreadPoolExecutor(count, "selfplay", setattr, (_this_thread, "stop", self.stop))

    def close(self) -> None:
        self.stop[0] = 1
        self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """The results, in the order of the jobs."""
        return self._pool.map(work, jobs)

    def start(self, work: Callable[[], Result]) -> Future[Result]:
        return self._pool.submit(work)


def open_workers(count: int | None = None) -> closing[Workers]:
    """However its block is left, the jobs are stopped and waited for."""
    return closing(Workers(thread_count(count)))


def thread_count(wanted: int | None) -> int:
    """One for each core, unless told."""
    count = available_cores() if wanted is None else wanted
    check_range("workers", count, 1, MAX_WORKERS)
    return count


def interruptibly(work: Callable[[np.ndarray], Result]) -> Result:
    """Run work that watches the stop flag it is given: here if this is a worker's thread, else on one."""
    if not hasattr(_this_thread, "stop"):
        with open_workers(1) as workers:
            return workers.start(lambda: work(workers.stop)).result()
    result = work(_this_thread.stop)
    check_not_stopped()
    return result


@contextmanager
def interrupts_held() -> Iterator[None]:
    """A Ctrl-C during this short block takes effect when it ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard: list[int] = []
    stops = [number for number in _STOPS if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, lambda number, _: heard.append(number)) for number in stops}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if heard:
        signal.raise_signal(heard[0])


def check_not_stopped() -> None:
    """Ends a worker's job once nobody is waiting for it."""
    if getattr(_this_thread, "stop", (0,))[0]:
        raise InterruptedError("the workers were stopped")


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)
