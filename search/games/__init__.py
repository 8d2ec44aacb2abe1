"""Loading a game by its name or from a user's file. `registry.py` lists the built-in games."""

import os
from typing import TYPE_CHECKING

from search.errors import SelfplayError, quoted
from search.games.registry import DEFAULT_GAME, FAMILIES, GAMES, GAMES_BY_SUFFIX, built_in_game, is_built_in
from search.support.files import user_path
from search.support.user_files import Source, is_python_file

if TYPE_CHECKING:
    from search.game import Game

__all__ = [
    "DEFAULT_GAME",
    "FAMILIES",
    "GAMES",
    "GAMES_BY_SUFFIX",
    "game_from",
    "game_named",
    "is_built_in",
    "is_game",
    "load_game",
    "stored_game",
]

_users_games: dict[str, "Game"] = {}  # that have been loaded in this process


def load_game(game: "str | os.PathLike[str] | Game") -> "Game":
    """The game of this name, or the one that a Python file defines. A user's game is checked on first sight.

    This may run that file, so it is only for what the user has named. A name found in a file goes to `game_named`.
    """
    if isinstance(game, str | os.PathLike):
        name = os.fspath(game)
        return game_from(Source.read(user_path(name))) if is_python_file(name) else game_named(name)
    if not game.is_built_in and _users_games.get(game.name) is not game:
        from search.games.user_games import refuse_if_faulty  # compiles

        refuse_if_faulty(game)
        _users_games[game.name] = game
    game.reload = (game_named, (game.name,)) if game.source is None else (game_from, (game.source,))
    return game


def game_from(source: Source) -> "Game":
    from search.games.user_games import defined_in

    return load_game(defined_in(source))


def game_named(name: str) -> "Game":
    """A built-in game, or one that the user has loaded already."""
    if is_python_file(name):
        raise SelfplayError(f"{quoted(name)} is code, which is run only if you name it yourself, as the game")
    return load_game(_users_games.get(name) or built_in_game(name.strip().lower()))


def is_game(name: str) -> bool:
    """Whether the name is that of a user's game or of a family of games, whatever size it asks for."""
    return name in _users_games or is_built_in(name)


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
