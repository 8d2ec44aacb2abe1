"""The flags that several commands share, as type annotations for their dataclasses."""

import os
from pathlib import Path
from typing import Annotated, Any

import tyro

from search.engine.limits import DEFAULT_DEPTH
from search.errors import SelfplayError
from search.games import DEFAULT_GAME, GAMES
from search.support.files import user_path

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


def check_distinct(**paths: Path | None) -> None:
    """The keywords are flags that name files, of which one must not replace another."""
    flags: dict[str, str] = {}
    for name, path in paths.items():
        if path is not None and (other := flags.setdefault(os.path.realpath(user_path(path)), name)) != name:
            raise SelfplayError(f"--{other} and --{name} both name {path}: choose another for one of them")
