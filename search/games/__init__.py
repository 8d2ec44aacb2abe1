"""The registry of games. Each is imported, and so compiled, only when it is asked for."""

import functools
import inspect
import os
import pkgutil
import re
from typing import TYPE_CHECKING

from search.errors import SelfplayError, quoted, unknown
from search.files import user_path
from search.user_files import Source, is_python_file

if TYPE_CHECKING:
    from search.game import Game

# A family's class takes the numbers after the dash: connect4-5x4 is ConnectFour((5, 4)).
FAMILIES = {
    "checkers": "search.games.checkers:Checkers",
    "tictactoe": "search.games.tictactoe:TicTacToe",
    "grundy": "search.games.grundy:Grundy",
    "connect4": "search.games.connect4:ConnectFour",
    "othello": "search.games.othello:Othello",
    "chess": "search.games.chess:Chess",
}
# Each family, and examples of the sizes.
GAMES = (
    "checkers",
    "tictactoe",
    "grundy-7",
    "connect4",
    "connect4-5x4",
    "othello",
    "othello-6x6",
    "othello-4x4",
    "chess",
)
DEFAULT_GAME = "checkers"
GAMES_BY_SUFFIX = {".pgn": "chess"}  # for a file of records that do not name their game

_NAME = re.compile(r"([a-z0-9]+)(?:-([0-9]{1,6}(?:x[0-9]{1,6})?))?")
_users_games: dict[str, "Game"] = {}  # that have been loaded in this process


def load_game(game: "str | os.PathLike[str] | Game") -> "Game":
    """The game of this name, or the one that a Python file defines. A user's game is checked on first sight.

    This may run that file, so it is only for what the user has named. A name found in a file goes to `game_named`.
    """
    if isinstance(game, str | os.PathLike):
        name = os.fspath(game)
        return game_from(Source.read(user_path(name))) if is_python_file(name) else game_named(name)
    is_ours = type(game).__module__.startswith(f"{__name__}.")
    if not is_ours and _users_games.get(game.name) is not game:
        from search.games.own import refuse_if_faulty  # compiles

        refuse_if_faulty(game)
        _users_games[game.name] = game
    return game


def game_from(source: Source) -> "Game":
    from search.games.own import defined_in

    return load_game(defined_in(source))


def game_named(name: str) -> "Game":
    """A built-in game, or one that the user has loaded already."""
    if is_python_file(name):
        raise SelfplayError(f"{quoted(name)} is code, which is run only if you name it yourself, as the game")
    return _users_games.get(name) or _built_in(name.strip().lower())


def is_game(name: str) -> bool:
    """Whether the name is that of a user's game or of a family of games, whatever size it asks for."""
    return name in _users_games or is_built_in(name)


def is_built_in(name: str) -> bool:
    return name.strip().lower().partition("-")[0] in FAMILIES


def stored_game(name: str, digest: object, holder: object) -> "Game":
    """The game that a checkpoint or a run was made for. `digest` is that of its source, if it is a user's."""
    if digest is not None and name not in _users_games:
        raise SelfplayError(
            f"{holder} is for {quoted(name)}, a game from a Python file, which is never run unasked: "
            "name that file with --game, or after train"
        )
    if (game := game_named(name)).digest != digest:
        raise SelfplayError(f"{holder} was made with another version of the file that defines {name}: name that one")
    return game


@functools.cache
def _built_in(name: str) -> "Game":
    if not (parts := _NAME.fullmatch(name)) or not is_built_in(name):
        raise unknown("game", name, (*GAMES, "a Python file"))
    family = pkgutil.resolve_name(FAMILIES[parts[1]])
    if parts[2] is None:
        return family()
    if not inspect.signature(family).parameters:
        raise SelfplayError(f"{parts[1]} comes in one size: leave out -{parts[2]}")
    return family(tuple(map(int, parts[2].split("x"))))
