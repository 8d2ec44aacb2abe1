"""Run compiled work on threads, so that Ctrl-C is heard at once: Python cannot interrupt compiled code."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from typing import TypeVar

import numpy as np

from search.errors import check_range

MAX_WORKERS = 1_024
POLL_SECONDS = 0.05  # how soon a wait notices Ctrl-C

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
        """Start all the jobs, and yield their results in order."""
        return _results(deque(self._pool.submit(work, job) for job in jobs))

    def start(self, work: Callable[[], Result]) -> Future[Result]:
        return self._pool.submit(work)


def result_of(future: Future[Result]) -> Result:
    """Wait for a job's result in short spells, because on Windows Ctrl-C cannot interrupt a wait for a lock."""
    while not future.done():
        wait([future], POLL_SECONDS)
    return future.result()


def _results(futures: deque[Future[Result]]) -> Iterator[Result]:
    try:
        while futures:
            yield result_of(futures.popleft())
    finally:
        for future in futures:
            future.cancel()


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
            return result_of(workers.start(lambda: work(workers.stop)))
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
    """Count the cores that this process may use, given its affinity and a container's CPU quota."""
    import loky  # here, so that commands which count no cores start sooner

    return min(loky.cpu_count(), MAX_WORKERS)
