"""Running a command: reading its flags, and turning its errors into messages and exit statuses."""

import io
import itertools
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from typing import TypeVar

import tyro

from search.errors import SelfplayError
from search.support.standard_error import say, standard_error

USAGE_ERROR, INTERRUPTED = 2, 130

Flags = TypeVar("Flags")


def run_command(
    name: str, kind: type[Flags], command: Callable[[Flags], int | None], args: Sequence[str] | None
) -> int:
    """Read the flags into the dataclass `kind`, run the command, and return its exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is a Ctrl-C
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # and so is a closed terminal
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    sys.stderr = standard_error()  # for the warnings and logs of libraries too, up to the exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no reason to fail
    try:
        flags = _parse(name, kind, sys.argv[1:] if args is None else args)
        from search.compiler import before_compiling

        before_compiling(lambda: say("Compiling the search for this machine; later launches skip this..."))
        status = command(flags) or 0
        sys.stdout.flush()
    except SelfplayError as error:
        say(f"error: {error}")
        return USAGE_ERROR
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # whoever read the output has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _parse(name: str, kind: type[Flags], args: Sequence[str]) -> Flags:
    config = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    try:
        with redirect_stderr(io.StringIO()) as complaint:
            return tyro.cli(kind, prog=f"selfplay {name}", args=_join_dashed_values(args), config=config)
    except SystemExit as stop:
        if not stop.code:  # --help
            raise
    raise SelfplayError(f"{_in_one_line(complaint.getvalue())} See: selfplay {name} --help")


def _join_dashed_values(args: Sequence[str]) -> list[str]:
    """An Othello position begins with dashes, and must not pass for a flag."""
    joined: list[str] = []
    for arg in args:
        if joined[-1:] == ["--position"] and arg.startswith("-"):
            joined[-1] += f"={arg}"
        else:
            joined.append(arg)
    return joined


def _in_one_line(box: str) -> str:
    """Tyro frames a mistake in a box of many lines. Its first paragraph is the cause; a guess may follow."""
    lines = [re.sub(r"[\u2500-\u257f]|\x1b\[[0-9;]*m", "", line).strip(" |+") for line in box.splitlines()[1:]]
    paragraphs = (group for is_text, group in itertools.groupby(lines, lambda line: bool(line.strip("-"))) if is_text)
    cause = " ".join(next(paragraphs, ["bad arguments"])).rstrip(".")
    cause = re.sub(r"no type matching (\S+) could be instantiated from \[(.*)\]", r"expected \1, not \2", cause)
    guess = re.search(r"Perhaps you meant: (--[\w-]+)", " ".join(lines))
    return f"{cause}. Did you mean {guess[1]}?" if guess else f"{cause}."
