"""Plays the games of a `PythonGame` in several processes, since Python runs only one thread at a time.

The processes take seconds to start, so games are played here until they are ready. A game is the same wherever it is
played.
"""

import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from search.engine.playout import Lineup
from search.engine.searcher import Searcher
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError
from search.game import Game
from search.support.standard_error import warn
from search.support.threads import POLL_SECONDS, Workers
from selfplay.matches.schedule import Schedule

WORTH_STARTING = 1.5  # seconds of play on this process
IDLE_SECONDS = 60  # after these a process ends, even if its parent was killed


class Processes:
    """The processes that have loaded one game."""

    _latest: "Processes | None" = None

    def __init__(self, game: Game, count: int) -> None:
        self._game, self._count, self._lock, self._seconds = game, count, threading.Lock(), 0.0
        self._pool: Any = None
        self._loaded: list[Future[Trajectories]] = []

    @classmethod
    def of(cls, game: Game, count: int) -> "Processes":
        """Return the processes for a game, and end those of any other."""
        if cls._latest is None or (cls._latest._game, cls._latest._count) != (game, count):
            if cls._latest is not None and cls._latest._pool is not None:
                cls._latest._pool.shutdown(wait=False)
            cls._latest = cls(game, count)
        return cls._latest

    def play(self, searchers: Sequence[Searcher], workers: Workers, job: Schedule) -> Trajectories:
        """Play one job. Call this on one of the `workers`, whose stop flag ends it."""
        with self._lock:
            if not self._is_ready(searchers, job):
                began, played = time.perf_counter(), job.play(Lineup(self._game, searchers), workers.stop)
                self._seconds += time.perf_counter() - began
                return played
            pool, future = self._pool, self._pool.submit(_play, self._game, searchers, job)
        while not wait([future], POLL_SECONDS).done:
            if workers.stop[0]:
                self._end(pool)
        if isinstance(error := future.exception(), SelfplayError) or error is None:
            return future.result()
        self._end(pool)
        raise SelfplayError(f"a process that played {self._game.name} failed: {type(error).__name__}: {error}")

    def _is_ready(self, searchers: Sequence[Searcher], job: Schedule) -> bool:
        if self._pool is None and self._count > 1 and self._seconds > WORTH_STARTING:
            from loky import ProcessPoolExecutor

            deaf = signal.SIGINT, signal.SIG_IGN  # Ctrl-C is for this process to handle
            self._pool = ProcessPoolExecutor(
                self._count, timeout=IDLE_SECONDS, initializer=signal.signal, initargs=deaf
            )
            first_ply = Schedule(job.seats[:1], job.states[:1], job.sides[:1], job.seeds[:1], max_plies=1)
            self._loaded = [self._pool.submit(_play, self._game, searchers, first_ply) for _ in range(self._count)]
        if self._pool is None or not all(each.done() for each in self._loaded):
            return False
        if error := next(filter(None, (each.exception() for each in self._loaded)), None):
            warn(f"{self._game.name} plays on one core, since no other process could load it: {error}")
            self._pool.shutdown(wait=False)
            self._pool, self._seconds = None, -np.inf
        return error is None

    def _end(self, pool: Any) -> None:
        with self._lock:
            if self._pool is pool:
                self._pool, self._seconds = None, 0.0
                pool.shutdown(kill_workers=True)


def _play(game: Game, searchers: Sequence[Searcher], job: Schedule) -> Trajectories:
    return job.play(Lineup(game, searchers), np.zeros(1, np.int64))
