"""Time `selfplay train checkers` from launch to its first games, with an empty compile cache and then a warm one."""

import os
import subprocess
import sys
import tempfile
import time

WARM_LAUNCHES = 3


def seconds_to_first_games(folder: str) -> float:
    """Return the seconds until the progress bar appears, which follows compilation and the first pair of games."""
    command = [sys.executable, "-m", "selfplay.train", "checkers", "--generations", "0"]
    environment = {**os.environ, "SELFPLAY_CACHE": folder, "NUMBA_CACHE_DIR": ""}
    began, seen = time.perf_counter(), b""
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stderr
        while b"% |" not in seen:
            if not (more := os.read(run.stderr.fileno(), 4096)):
                raise SystemExit(seen.decode())
            seen += more
        seconds = time.perf_counter() - began
        run.communicate()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(f"empty cache {seconds_to_first_games(folder):5.1f} s")
        for _ in range(WARM_LAUNCHES):
            print(f"warm cache  {seconds_to_first_games(folder):5.1f} s")


if __name__ == "__main__":
    main()
