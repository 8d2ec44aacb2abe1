"""Parses a command's flags, runs it, and turns its errors into messages and exit statuses."""

import atexit
import functools
import gc
import io
import itertools
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from dataclasses import field, fields, make_dataclass
from typing import Annotated, Any

import tyro

from search.errors import SelfplayError
from search.games import load_game
from search.support.standard_error import say, write

USAGE_ERROR, INTERRUPTED = 2, 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_AcceptEdited = Annotated[bool, tyro.conf.arg(help="Use checkpoints and runs from before your game's file was edited.")]


def command(name: str, kind: Any) -> Callable[[Callable[[Any], int | None]], Callable[..., int]]:
    """Turn a function of a command's flags into one of its arguments, by default the command line's.

    The new function returns the exit status. `kind` is the dataclass of the flags or, if they depend on the arguments,
    a function that makes the dataclass from them.
    """
    return lambda function: functools.partial(_run, name, kind, function)


def _run(name: str, kind: Any, function: Callable[[Any], int | None], args: Sequence[str] | None = None) -> int:
    # Numba and torch make a million lasting objects, and collecting garbage among them takes a third of a launch.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Treat a job scheduler's stop signal like Ctrl-C.
    # Treat a closed terminal like Ctrl-C too, unless the signal is ignored, as under nohup.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Escape characters that the terminal cannot show, instead of failing.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = sys.argv[1:] if args is None else args
        flags = _parse(name, _with_shared_flags(kind if isinstance(kind, type) else kind(args)), args)
        from search.compiler import before_compiling

        before_compiling(lambda: say("Compiling the search for this machine; later launches skip this..."))
        if getattr(flags, "accept_edited", False) and flags.game:
            load_game(flags.game, accept_edited=True)
        status = function(flags) or 0
        sys.stdout.flush()
    except SelfplayError as error:
        say(f"error: {error}")
        return USAGE_ERROR
    except MemoryError as error:
        say(f"error: there is not enough memory{f' ({error})' if str(error) else ''}")
        return USAGE_ERROR
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # The reader of the output, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    finally:
        write("")  # A library's warning may be stuck in a broken stream.
    return status


def _with_shared_flags(kind: Any) -> Any:
    """Add `--accept-edited` to the flags of a command that takes a game."""
    if "game" not in (each.name for each in fields(kind)):
        return kind
    shared = [("accept_edited", _AcceptEdited, field(default=False))]
    return make_dataclass("Flags", shared, bases=(kind,), frozen=True, namespace={"__doc__": kind.__doc__})


def _parse(name: str, kind: Any, args: Sequence[str]) -> Any:
    config = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
    try:
        with redirect_stderr(io.StringIO()) as error_text:
            return tyro.cli(kind, prog=f"selfplay {name}", args=_join_dashed_values(args), config=config)
    except SystemExit as stop:
        if not stop.code:  # Tyro exits with status 0 after printing --help.
            raise
    raise SelfplayError(f"{_in_one_line(error_text.getvalue())} See: selfplay {name} --help")


def _join_dashed_values(args: Sequence[str]) -> list[str]:
    """Join `--position` to a value that starts with a dash, as Othello's do, so that it is not read as a flag."""
    joined: list[str] = []
    for arg in args:
        if joined[-1:] == ["--position"] and arg.startswith("-"):
            joined[-1] += f"={arg}"
        else:
            joined.append(arg)
    return joined


def _in_one_line(box: str) -> str:
    """Reduce tyro's boxed error message to one line: its first paragraph, and any suggested flag."""
    lines = [re.sub(r"[\u2500-\u257f]|\x1b\[[0-9;]*m", "", line).strip(" |+") for line in box.splitlines()[1:]]
    paragraphs = (group for is_text, group in itertools.groupby(lines, lambda line: bool(line.strip("-"))) if is_text)
    cause = " ".join(next(paragraphs, ["bad arguments"])).rstrip(".")
    cause = re.sub(r"no type matching (\S+) could be instantiated from \[(.*)\]", r"expected \1, not \2", cause)
    guess = re.search(r"Perhaps you meant: (--[\w-]+)", " ".join(lines))
    return f"{cause}. Did you mean {guess[1]}?" if guess else f"{cause}."
