"""This module stops users' files from shadowing the `search` and `models` packages, whose names are common."""

import importlib.util
import sys
from pathlib import Path

SIBLINGS = ("search", "models")

_INSTALLED_IN = Path(__file__).resolve().parents[2]


def prevent_shadowing() -> None:
    """Make sure that `search` and `models` import this project's packages.

    If another file would be imported instead, a command exits with a message that names the file, and a library import
    raises `ImportError`.
    """
    as_command = _started_as_command()
    if as_command and Path(sys.path[0]).resolve() == Path.cwd().resolve() != _INSTALLED_IN:
        del sys.path[0]  # `python -m` put the working folder first, but a command imports nothing from there.
    for name in SIBLINGS:
        found = _location(name)
        if found is not None and found.resolve() != (_INSTALLED_IN / name).resolve():
            message = f"{found} hides selfplay's own `{name}` package: rename it, or run from another folder"
            if as_command or Path(sys.argv[0]).stem == "selfplay":
                print(f"error: {message}", file=sys.stderr)
                raise SystemExit(2)
            raise ImportError(message)


def _started_as_command() -> bool:
    # While Python is still locating the module named by `-m`, `sys.argv[0]` is "-m".
    modules = (argument.removeprefix("-m").partition(".")[0] for argument in sys.orig_argv)
    return sys.argv[:1] == ["-m"] and "selfplay" in modules


def _location(name: str) -> Path | None:
    """Return the file or folder that importing this name would load, or None if there is none."""
    spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else importlib.util.find_spec(name)
    places = [*(spec.submodule_search_locations or ()), spec.origin] if spec else []
    return Path(places[0]) if places and places[0] else None
