"""What the commands share: their common flags, from which tyro builds each parser, and ways to print a result."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import tyro
from tyro.conf import Positional as Positional

from search.engine.limits import DEFAULT_CHANCE_DEPTH, DEFAULT_DEPTH
from search.errors import SelfplayError
from search.games import DEFAULT_GAME, GAMES
from search.support.files import user_path
from search.support.standard_error import say as say
from selfplay.interfaces.cli.runner import INTERRUPTED as INTERRUPTED
from selfplay.interfaces.cli.runner import command as command


def flag(metavar: str, help_text: str) -> Any:
    """Return the annotation that gives a flag its placeholder and its help text."""
    return tyro.conf.arg(metavar=metavar, help=help_text)


def switch(help_text: str) -> Any:
    """Return the annotation for a flag without a value."""
    return tyro.conf.arg(help=help_text)


def optional(metavar: str, help_text: str, default: object = "none") -> Any:
    """Return the annotation for a flag that is None unless given. `default` tells the user what happens then."""
    return tyro.conf.arg(metavar=metavar, help=help_text, help_behavior_hint=f"(default: {default})")


GAME_HELP = f"{', '.join(GAMES)}, or your own game.py"
PLAYER_HELP = (
    "A checkpoint, a run's folder, pretrained, random, material, heuristic, mcts, perfect, gnubg, engine:COMMAND or "
    "evaluator.py. Add a suffix to set this player's search limit or weights, as in material@depth=6,king=1.3"
)
Json = Annotated[bool, switch("Print one JSON object, and nothing else, on standard output.")]
OverwriteRun = Annotated[bool, switch("Delete the run in --out, if there is one, and start anew.")]
Overwrite = Annotated[bool, switch("Replace files that already exist.")]
Player = Annotated[Positional[str], flag("PLAYER", PLAYER_HELP)]
_DEPTHS = f"{DEFAULT_DEPTH}, or {DEFAULT_CHANCE_DEPTH} with dice"
Depth = Annotated[int | None, optional("N", "Search depth in plies, before quiescence search.", _DEPTHS)]
Nodes = Annotated[int | None, optional("N", "Search at most N positions for each move.", "no limit")]
Milliseconds = Annotated[float | None, optional("X", "Search for at most X milliseconds for each move.", "no limit")]
PositionText = Annotated[str | None, optional("P", "The position, in the game's notation.", "the start")]
Seconds = Annotated[float, flag("X", "Give up solving a position, or counting positions, after X seconds.")]
Memory = Annotated[int, flag("MB", "The solver's memory limit, not counting endgame tables.")]
GameName = Annotated[str | None, optional("NAME", GAME_HELP, f"the checkpoint's game, else {DEFAULT_GAME}")]
ClusterAddress = Annotated[str | None, optional("ADDRESS", "Play the games on the workers of this Dask scheduler.")]
Device = Annotated[str, flag("NAME", "The torch device for gradient steps, such as cuda.")]
WorkerCount = Annotated[int | None, optional("N", "Use N threads. The results do not depend on N.", "all cores")]


def check_distinct(**paths: Path | None) -> None:
    """Raise `SelfplayError` if two flags name the same file. Each keyword is the name of a flag."""
    flags: dict[str, str] = {}
    for name, path in paths.items():
        if path is not None and (other := flags.setdefault(os.path.realpath(user_path(path)), name)) != name:
            raise SelfplayError(f"--{other} and --{name} both name {path}: choose another for one of them")


def counted(count: int, one: str, many: str | None = None) -> str:
    """Return a count with its noun in the singular or the plural, such as "1 game" or "1,200 games"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def keywords(flags: Any) -> dict[str, Any]:
    """Return the flags that have a value, as keywords for the function that does the command's work."""
    given = {name: value for name, value in vars(flags).items() if value is not None}
    return {name: value for name, value in given.items() if name not in ("json", "accept_edited")}


def print_result(flags: Any, report: Mapping[str, Any], text: str) -> None:
    """Print the report with `--json`, and otherwise the text."""
    if flags.json:
        print_json(report)
    else:
        print(text)


def print_json(report: Mapping[str, Any]) -> None:
    """Print a report as one line of JSON. NaN and infinity, which JSON lacks, become null."""
    print(json.dumps(_finite(report), allow_nan=False))


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
