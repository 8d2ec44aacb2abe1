"""Finds a user's game in a Python file, and checks the game before the search relies on it."""

import functools
import re
from pathlib import Path
from types import ModuleType

import numba
from numba.core.errors import NumbaError

from search.errors import SelfplayError
from search.game import Game
from search.games import conformance
from search.games.python_game.adapter import Adapter, adapter_for
from search.games.python_game.definition import PythonGame
from search.support.user_files import Source, is_python_file

GAMES_ON_LOADING = 5  # how many random games check a user's game each time it is loaded

_LIBRARIES = (Path(numba.__file__).resolve().parent, Path(__file__).resolve().parents[1])
_REQUIRED = ("name", "sides", "start_text", "kernels", "state_words", "max_moves", "max_plies", "pieces", "squares")


def refuse_if_faulty(game: Game) -> None:
    """Raise `SelfplayError` if the game's name is not allowed or a few random games reveal a fault."""
    check_name(game)
    if faults := faults_of(game, GAMES_ON_LOADING, 0):
        raise SelfplayError("\n".join(faults))


def defined_in(source: Source) -> Game:
    """Run the source, and return an instance of the one game class that it defines.

    The file may also define base classes of that class. The game's rules are not checked here.
    """
    source.allow_imports_beside()
    return _game_in(source, source.run())


@functools.cache  # the module is a new one whenever a helper has changed
def _game_in(source: Source, module: ModuleType) -> Game:
    game_class = source.only_subclass((PythonGame, Game), "PythonGame, GridGame or Game")
    try:
        game = game_class()
    except Exception as error:
        raise SelfplayError(source.explain(error)) from error
    game = adapter_for(game) if isinstance(game, PythonGame) else game
    if missing := [name for name in _REQUIRED if not hasattr(game, name)]:
        raise SelfplayError(f"{game_class.__name__} must also set {', '.join(missing)}")
    game.source, game.helpers = source, source.helpers()
    return game


def check_name(game: Game) -> None:
    """Raise `SelfplayError` if a user's game has a malformed name."""
    if not re.fullmatch(r"[a-z][a-z0-9_.-]{0,39}", str(game.name)) or is_python_file(game.name):
        raise SelfplayError(f"{game.defining_class.__name__} needs a name of small letters and digits")


def faults_of(game: Game, games: int, seed: int) -> list[str]:
    """Return the faults that `games` random games reveal. A compile error or an exception counts as a fault."""
    try:
        if isinstance(game, Adapter):  # its kernels are ours, so only the user's methods need checking
            game.check_by_play(games, seed)
            return []
        return conformance.random_play_faults(game, games, seed)
    except NumbaError as error:
        return [f"{game.name}: {_explain_compile_error(str(error))}"]
    except Exception as error:
        if game.source and not isinstance(error, SelfplayError):
            return [game.source.explain(error)]
        return [str(error) if game.is_in_python else f"{game.name}: {error}"]


def _explain_compile_error(message: str) -> str:
    """Reduce Numba's report to the line of the user's code and the cause, with advice if that is an allocation."""
    message = re.sub(r"\x1b\[[0-9;]*m", "", message)  # removes terminal colour codes
    cause = next(line.strip() for line in message.splitlines() if line.strip() and not line.startswith("Failed in"))
    if re.search(r"NRT required|requires NRT|NRT is|[Ll]ist|np\.(zeros|empty|ones|array)|array\(", message):
        cause = "a kernel cannot make a list or an array: use zeros(count) from selfplay.kit, or a tuple"
    places = re.findall(r'File "([^"]+)", line (\d+)|at (.+?\.py) \((\d+)\)', message)
    for file, line in (("".join(place[::2]), "".join(place[1::2])) for place in places):
        if not any(Path(file).resolve().is_relative_to(library) for library in _LIBRARIES):
            return f"Numba cannot compile {Path(file).name}, line {line}: {cause}"
    return f"Numba cannot compile a kernel: {cause}"
