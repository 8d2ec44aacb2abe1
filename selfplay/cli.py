"""What all commands share: how flags are read, and how results and mistakes are shown."""

import io
import itertools
import json
import math
import os
import re
import shlex
import shutil
import signal
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from pathlib import Path, PurePath
from typing import Annotated, Any, TypeVar

import tyro

from search.engine.limits import DEFAULT_DEPTH
from search.errors import SelfplayError
from search.games import DEFAULT_GAME, GAMES
from search.support.files import user_path
from search.support.standard_error import say, standard_error

USAGE_ERROR, INTERRUPTED = 2, 130

Flags = TypeVar("Flags")

Json = Annotated[bool, tyro.conf.arg(help="Print one JSON object, and nothing else, on standard output.")]
Overwrite = Annotated[bool, tyro.conf.arg(help="Replace the --record if it exists.")]


def flag(metavar: str, meaning: str) -> Any:
    return tyro.conf.arg(metavar=metavar, help=meaning)


def optional(metavar: str, meaning: str, default: object) -> Any:
    """Annotates a flag that is None unless given; `default` says what happens then."""
    return tyro.conf.arg(metavar=metavar, help=meaning, help_behavior_hint=f"(default: {default})")


GAME_HELP = f"{', '.join(GAMES)}, or your own game.py"
PLAYER_HELP = (
    "A checkpoint, a run's folder, pretrained, random, material, heuristic, perfect, engine:COMMAND or evaluator.py. "
    "A suffix sets its own limit or weights: material@depth=6,king=1.3"
)
Depth = Annotated[int | None, optional("N", "Plies searched before quiescence.", DEFAULT_DEPTH)]
Nodes = Annotated[int | None, optional("N", "Positions visited for each move.", "no limit")]
Milliseconds = Annotated[float | None, optional("X", "Milliseconds for each move.", "no limit")]
PositionText = Annotated[str | None, optional("P", "In the game's own notation.", "the start")]
Seconds = Annotated[float, flag("X", "The solver gives up on a position, or a count, after this long.")]
Memory = Annotated[int, flag("MB", "The most that the solver may use, endgame tables aside.")]
GameName = Annotated[str | None, optional("NAME", GAME_HELP, f"a checkpoint's own, else {DEFAULT_GAME}")]
ClusterAddress = Annotated[str | None, optional("ADDRESS", "A Dask scheduler whose workers play the games.", "none")]
WorkerCount = Annotated[int | None, optional("N", "Threads that play games; they change no result.", "all cores")]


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


def check_distinct(**paths: Path | None) -> None:
    """The keywords are flags that name files, of which one must not replace another."""
    flags: dict[str, str] = {}
    for name, path in paths.items():
        if path is not None and (other := flags.setdefault(os.path.realpath(user_path(path)), name)) != name:
            raise SelfplayError(f"--{other} and --{name} both name {path}: choose another for one of them")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def shell_word(path: PurePath) -> str:
    """Quote a path so that it can be pasted into this system's shell, where it will not pass for a flag."""
    text = f".{os.sep}{path}" if str(path).startswith("-") else str(path)
    return _quote_for_windows(text) if sys.platform == "win32" else shlex.quote(text)


def own_program(name: str) -> str:
    """Return the word that starts a program of this Python's environment, which may not be on the PATH."""
    beside = Path(sysconfig.get_path("scripts")) / (f"{name}.exe" if sys.platform == "win32" else name)
    on_path = shutil.which(beside.name)
    if not beside.exists() or (on_path and beside.samefile(on_path)):
        return name
    path = beside.relative_to(Path.cwd()) if beside.is_relative_to(Path.cwd()) else beside
    if sys.platform == "win32":  # PowerShell takes a word that begins with a quote for a string, not a program
        return (path.anchor or ".\\") + _quote_for_windows(str(path).removeprefix(path.anchor))
    return shell_word(path)


def _quote_for_windows(text: str) -> str:
    """Quote for both cmd and PowerShell. Text that either would expand inside double quotes suits PowerShell alone."""
    if re.fullmatch(r"[\w.:/\\-]+", text):
        return text
    if re.search(r"[$`\u201c-\u201e]|%.*%", text):
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'


def print_json(report: Mapping[str, Any]) -> None:
    print(json.dumps(_finite(report), allow_nan=False))


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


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
