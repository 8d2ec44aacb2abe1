"""Another program, spoken to a line at a time. It may hang, flood or die without harm to us."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Sequence
from typing import IO

from search.errors import ForfeitError, quoted
from search.support.threads import POLL_SECONDS, check_not_stopped

MAX_LINE = 100_000  # characters

_WAITING_LINES = 1_000
_QUIT_SECONDS = 0.5


class Process:
    def __init__(self, command: Sequence[str]) -> None:
        try:
            # In a group of its own, it can be killed with whatever it starts, and our Ctrl-C does not make it forfeit.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except (OSError, ValueError) as error:
            raise ForfeitError(f"cannot start {quoted(command[0])}: {getattr(error, 'strerror', error)}") from error
        self._lines: queue.Queue[bytes] = queue.Queue(_WAITING_LINES)
        self._last_words = ""
        ended = threading.Event()
        threading.Thread(target=_pass_on, args=(self._process.stdout, self._lines, ended), daemon=True).start()
        self.kill = weakref.finalize(self, _kill, self._process, ended)  # also when Python exits

    def send(self, *lines: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # if it has died, `receive` will say so
            self._process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            self._process.stdin.flush()

    def receive(self, deadline: float) -> str | None:
        """The next line; None if `time.monotonic` passes the deadline first."""
        while (left := deadline - time.monotonic()) > 0:
            check_not_stopped()
            try:
                line = self._lines.get(timeout=min(left, POLL_SECONDS))
            except queue.Empty:
                line = None
            if line == b"" or (line is None and self._process.poll() is not None and self._lines.empty()):
                raise ForfeitError(self._obituary())
            if line is not None:
                self._last_words = line.decode(errors="replace").strip() or self._last_words
                return line.decode(errors="replace")
        return None

    def close(self, farewell: str) -> None:
        self.send(farewell)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_QUIT_SECONDS)
        self.kill()

    def _obituary(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_QUIT_SECONDS)
        status = self._process.returncode
        how = "closed its output" if status is None else f"exited with status {status}"
        return f"the engine {how}" + (f", after saying {quoted(self._last_words)}" if self._last_words else "")


def _pass_on(output: IO[bytes], lines: queue.Queue[bytes], ended: threading.Event) -> None:
    """An empty line marks the end."""
    with output:
        line = None
        while line != b"" and not ended.is_set():
            line = output.readline(MAX_LINE)
            while not ended.is_set():
                with contextlib.suppress(queue.Full):
                    lines.put(line, timeout=POLL_SECONDS)
                    break


def _kill(process: subprocess.Popen[bytes], ended: threading.Event) -> None:
    ended.set()
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    with contextlib.suppress(OSError):
        process.kill()
    process.wait()
    with contextlib.suppress(OSError):
        assert process.stdin is not None
        process.stdin.close()
