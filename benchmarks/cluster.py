"""Time one training run on one worker, on two, and on two Dask workers across a slow link, of which one is killed.

It then estimates the speed-up on many cores. The link joins two network namespaces of its own, so it needs root, and
Debian's iproute2, vde-switch and vde-wirefilter.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import selfplay
from selfplay.training.generation import Trainer
from selfplay.training.learners.tools import LearnerTools

CORES = (2, 16, 64, 256)
HOSTS = {"home": "10.77.0.1", "far": "10.77.0.2"}
SCHEDULER = f"{HOSTS['home']}:8786"
PYTHON = [sys.executable, "-m"]

Launcher = Callable[..., subprocess.Popen[bytes]]


@contextmanager
def network(folder: str, delay_ms: float) -> Iterator[Launcher]:
    """Join the hosts by a link with this round trip, and yield a function that starts a program on one of them."""
    names = {host: f"selfplay-{os.getpid()}-{host}" for host in (*HOSTS, "wire")}

    def ip(host: str, *words: str) -> None:
        subprocess.run(["ip", "-n", names[host], *words], check=True)

    def start(host: str, *words: str, **options: Any) -> subprocess.Popen[bytes]:
        command = ["ip", "netns", "exec", names[host], *words]
        options.setdefault("stderr", subprocess.DEVNULL)
        process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, cwd=folder, **options))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        for name in names.values():
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        start("wire", "vde_switch", "--hub", "--nostdin", "--tap", "home", "--sock", f"{folder}/hub")
        time.sleep(1)
        start("wire", "wirefilter", "-v", f"{folder}/hub:tap://far", "-d", str(delay_ms / 2), stdout=subprocess.DEVNULL)
        time.sleep(1)
        for host, address in HOSTS.items():
            ip("wire", "link", "set", host, "netns", names[host])
            ip(host, "address", "add", f"{address}/24", "dev", host)
            for device in (host, "lo"):
                ip(host, "link", "set", device, "up")
        yield start


def on_cluster(folder: str, games: int, delay_ms: float, kills_after: float) -> dict[str, Any]:
    """Train on two distant workers. One is killed on the way, and another takes its place."""
    no_dashboard = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = ("far", *PYTHON, "dask", "worker", SCHEDULER, "--nthreads", "1", "--no-nanny", *no_dashboard)
    with network(folder, delay_ms) as start:
        start("home", *PYTHON, "dask", "scheduler", "--host", HOSTS["home"], *no_dashboard)
        doomed, _ = start(*worker), start(*worker)
        time.sleep(5)
        flags = ("--games", str(games), "--yardstick-games", "0", "--out", "far", "--cluster", SCHEDULER, "--json")
        run = start("home", *PYTHON, "selfplay.train", "checkers", *flags, stdout=subprocess.PIPE, stderr=None)
        time.sleep(kills_after)
        assert run.poll() is None, "the run ended before the kill"
        doomed.send_signal(signal.SIGKILL)
        start(*worker)
        return dict(json.loads(run.communicate()[0]))


def on_one_worker(train: Callable[[int], selfplay.TrainingResult]) -> selfplay.TrainingResult:
    """Train, and print what Amdahl's law makes of the times. One member's gradient steps cannot be shared out."""
    serial, fits = list[float](), list[list[float]]()
    generation, fit = Trainer.next_generation, LearnerTools._fit

    def timed(function: Callable[..., Any], times: list[float], *args: Any) -> Any:
        began, result = time.thread_time(), function(*args)
        times.append(time.thread_time() - began)
        return result

    def timed_generation(*args: Any) -> Any:
        fits.append([])
        return timed(generation, serial, *args)

    with (
        mock.patch.object(Trainer, "next_generation", timed_generation),
        mock.patch.object(LearnerTools, "_fit", lambda *args: timed(fit, fits[-1], *args)),
    ):
        run = train(1)
    whole, learning, longest = run.seconds, sum(map(sum, fits)), sum(map(max, fits))
    shares = f"serial {sum(serial) / whole:.1%}, gradient steps {learning / whole:.1%}"
    print(f"one worker: {whole:.1f} s; {shares}, those of each generation's slowest member {longest / whole:.1%}")
    for cores in CORES:
        shared = (whole - sum(serial) - learning) / cores + sum(max(*each, sum(each) / cores) for each in fits)
        print(f"  estimated speed-up on {cores} cores: {whole / (sum(serial) + shared):.2f}")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=150_000)
    parser.add_argument("--delay", type=float, default=20, help="the link's round trip, in ms")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:

        def train(workers: int) -> selfplay.TrainingResult:
            out = Path(folder, str(workers))
            return selfplay.run_training("checkers", games=flags.games, yardstick_games=0, workers=workers, out=out)

        one, two = on_one_worker(train), train(2)
        print(f"two workers: {two.seconds:.1f} s, a speed-up of {one.seconds / two.seconds:.2f}", two.seconds_by_phase)
        far = on_cluster(folder, flags.games, flags.delay, kills_after=two.seconds / 2)
        print(
            f"Dask: {far['seconds']:.1f} s, {far['seconds'] / two.seconds:.2f} times as long", far["seconds_by_phase"]
        )
        weights = [selfplay.load_model(Path(folder, name)).vector() for name in ("1", "2", "far")]
        print("the same weights:", all(np.array_equal(each, weights[0]) for each in weights))


if __name__ == "__main__":
    main()
