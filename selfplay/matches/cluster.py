"""Plays batches of games on a Dask cluster.

The players are sent to the scheduler once per batch. Each job refers to them by a digest, and a worker fetches them
when it first needs them.
"""

import asyncio
import functools
import hashlib
import pickle
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from search.engine.playout import Lineup
from search.engine.searcher import Searcher
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError, quoted
from search.game import Game
from search.support.standard_error import warn
from search.support.threads import Workers, open_workers
from selfplay.installation import release
from selfplay.matches.schedule import Schedule
from selfplay.players.player import GAME_TABLES, check_tables_fit

CONNECT_SECONDS = 5
# A scheduler may be silent for this long, because its first job makes it import, and perhaps compile, this package.
BUSY_SECONDS = 120
EMPTY_SECONDS = 30  # how long to wait for a cluster that has no workers
# A job should take about this long. Dask spends some milliseconds on each job, but a lost job must be played again.
JOB_SECONDS = 0.25
SHORTEST_JOB_SECONDS = 0.03

_JOBS_PER_THREAD = 3  # how many jobs are kept submitted for each thread of the cluster
_POLL_SECONDS = 0.5
_MAX_DEATHS = 3  # the batch fails once Dask has given up on one job this often because its workers kept dying
_PACKAGES = Path(__file__).parents[2]

_lineups: dict[str, tuple[str, Lineup]] = {}  # a worker's cache of each client's latest players, with their digest
_KEPT_LINEUPS = 8
_fetching = threading.Lock()


class Cluster(Workers):
    """Workers that play games on a Dask cluster. Other work, such as learning, stays on this machine's threads."""

    def __init__(self, threads: int, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise SelfplayError("--cluster needs Dask: pip install distributed") from None
        super().__init__(threads)
        self._dask, self._address = distributed, address
        self._threads, self._counted_at = 0, 0.0  # the cluster's thread count, and when it was last checked
        self._pair_seconds: dict[object, float] = {}  # the latest time per pair of games, by the players' limits
        # The client is constructed in two steps so that it can be closed if it fails to connect. Otherwise it would
        # hang the program at exit.
        self._client: Any = distributed.Client.__new__(distributed.Client)
        try:
            self._connect()
            with self._reporting_errors():
                self._await_workers()
                self._client.run(_check_version, _version())
        except BaseException:
            self.close()
            raise

    def _connect(self) -> None:
        try:
            self._dask.Client.__init__(self._client, self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            cause = str(error) or f"it was silent for {CONNECT_SECONDS} s, and may be busy"
            raise SelfplayError(
                f"no Dask scheduler answers at {quoted(self._address)}: {cause}. If it requires TLS, begin the address "
                "with tls:// and set require-encryption and the certificates under distributed.comm in Dask's settings"
            ) from None

    def close(self) -> None:
        super().close()
        with suppress(Exception):  # the scheduler may be gone
            self._client.sync(
                self._client.scheduler.set_metadata, keys=[self._client.id], value=None, callback_timeout=1
            )
        with suppress(Exception):
            self._client.close(timeout=1)

    def play(
        self, game: Game, searchers: Sequence[Searcher], schedule: Schedule, megabytes: int
    ) -> Iterator[Trajectories]:
        """Play the scheduled games, and yield them in order, in chunks of whole pairs.

        If a worker is lost, Dask plays its job again. Each game is still yielded exactly once. `megabytes` is the
        size of one game's tables.
        """
        players = pickle.dumps((game, searchers, megabytes))
        batch_id = (_version(), self._client.id, hashlib.sha256(players).hexdigest())
        limits, sent = frozenset(searcher.limits for searcher in searchers), 0
        in_flight: deque[tuple[Schedule, Any]] = deque()
        with self._reporting_errors(), ExitStack() as ending:
            ending.callback(lambda: [transfer.cancel() for _, transfer in in_flight])
            self._client.set_metadata([self._client.id], (batch_id[-1], players))
            self._await_workers()
            while in_flight or sent < len(schedule):
                while sent < len(schedule) and len(in_flight) < _JOBS_PER_THREAD * self._threads:
                    job = schedule[sent : sent + 2 * self._pairs_per_job(limits, (len(schedule) - sent) // 2)]
                    in_flight.append((job, self._submit(batch_id, job)))
                    sent += len(job)
                if time.monotonic() > self._counted_at + _POLL_SECONDS:
                    self._await_workers()
                job, transfer = in_flight.popleft()
                played, seconds = self._result(transfer, batch_id, job)
                self._pair_seconds[limits] = 2 * seconds / len(job)
                yield played

    def _pairs_per_job(self, limits: object, pairs_left: int) -> int:
        """Return the size of the next job. Jobs shrink towards the end of a batch, so that workers finish together."""
        seconds = self._pair_seconds.get(limits, JOB_SECONDS)
        return max(
            int(np.clip(pairs_left / (2 * self._threads), SHORTEST_JOB_SECONDS / seconds, JOB_SECONDS / seconds)), 1
        )

    def _submit(self, batch_id: tuple[str, ...], job: Schedule) -> Future[Any]:
        """Start a job, and ask for its result at once, or every job in turn would wait for a round trip."""
        gather = self._client.gather(self._client.submit(_play, *batch_id, job, pure=False), asynchronous=True)
        return asyncio.run_coroutine_threadsafe(gather, self._client.loop.asyncio_loop)

    def _result(self, transfer: Future[Any], batch_id: tuple[str, ...], job: Schedule) -> tuple[Trajectories, float]:
        """Return a job's games and their duration, while watching the cluster. If Dask gives up on it, try again."""
        deaths = 0
        while True:
            try:
                while not wait([transfer], _POLL_SECONDS).done:
                    self._await_workers()
                return transfer.result()
            except self._dask.KilledWorker:
                if (deaths := deaths + 1) == _MAX_DEATHS:
                    raise
            finally:
                transfer.cancel()
            transfer = self._submit(batch_id, job)

    def _count_threads(self) -> int:
        try:
            return sum(self._client.nthreads(callback_timeout=BUSY_SECONDS).values())
        except TimeoutError:
            raise SelfplayError(
                f"the scheduler at {self._address} has been silent for {BUSY_SECONDS} s: it is busy or out of reach"
            ) from None

    def _await_workers(self) -> None:
        """Wait until the cluster has a worker, and update the count of its threads."""
        deadline, has_warned = time.monotonic() + EMPTY_SECONDS, False
        while not (threads := self._count_threads()):
            start = f"start one with: dask worker {self._address}"
            if time.monotonic() > deadline:
                raise SelfplayError(f"the cluster has had no workers for {EMPTY_SECONDS} s; {start}")
            if not has_warned:
                warn(f"The cluster has no workers. Waiting {EMPTY_SECONDS} s; {start}")
            has_warned = True
            time.sleep(_POLL_SECONDS)
        self._threads, self._counted_at = threads, time.monotonic()

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        """Turn any failure inside the `with` block into a `SelfplayError` that names the cause."""
        try:
            yield
        except SelfplayError:
            raise
        except ImportError as error:
            raise SelfplayError(f"a worker lacks this version of selfplay ({error}): install it there") from error
        except Exception as error:  # Dask raises many different exceptions for a lost scheduler
            raise SelfplayError(f"the cluster at {self._address} failed: {type(error).__name__}: {error}") from error


@functools.cache
def _version() -> str:
    """Return the release, a digest of the source code and Numba's version. Any of them can change a game's moves."""
    digest = hashlib.sha256()
    for source in sorted(
        path for package in ("search", "models", "selfplay") for path in (_PACKAGES / package).rglob("*.py")
    ):
        digest.update(source.read_text("utf-8").encode())
    return f"{release()}+{digest.hexdigest()[:8]} with Numba {numba.__version__}"


def _check_version(wanted: str, dask_worker: Any) -> None:
    """Run on a worker, which Dask passes by this argument's name."""
    if _version() != wanted:
        raise SelfplayError(
            f"the worker {dask_worker.address} has selfplay {_version()}, not {wanted}: "
            "stop it, or install the same version"
        )


def _play(version: str, client: str, digest: str, schedule: Schedule) -> tuple[Trajectories, float] | None:
    """Run one job on a worker. Return its games and their duration in seconds, or None if they are no longer wanted."""
    from distributed import get_worker

    _check_version(version, worker := get_worker())  # this worker may have joined after the first check
    if (lineup := _lineup_of(client, digest, worker)) is None:
        return None
    began = time.perf_counter()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask cannot stop a running task, and an abandoned search might never end. So play on a thread that can be stopped.
    with open_workers(1) as own:
        games = own.start(lambda: schedule.play(lineup, own.stop))
        while task.state != "cancelled":
            with suppress(TimeoutError):
                return games.result(_POLL_SECONDS), time.perf_counter() - began
    return None


def _lineup_of(client: str, digest: str, worker: Any) -> Lineup | None:
    """Return the client's players, fetching them if necessary, or None if the client has begun another batch."""
    with _fetching:
        if (known := _lineups.get(client)) is None or known[0] != digest:
            latest, players = worker.client.get_metadata([client], None) or (None, b"")
            if latest != digest:
                return None
            game, searchers, megabytes = pickle.loads(players)
            check_tables_fit(megabytes, worker.state.nthreads, GAME_TABLES)
            for pieces in {searcher.endgames for searcher in searchers} - {0}:
                game.require_endgames().load(pieces)
            if len(_lineups) >= _KEPT_LINEUPS:
                _lineups.clear()
            known = _lineups[client] = digest, Lineup(game, searchers)
        return known[1]
