"""Loads a game by its name, or from a user's file.

`registry.py` lists the built-in games. To add one, copy `tictactoe.py`, and enter it in `FAMILIES` and `GAMES`.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from search.errors import SelfplayError, quoted
from search.games.python_game.definition import PythonGame
from search.games.registry import DEFAULT_GAME, FAMILIES, GAMES, GAMES_BY_SUFFIX, OPENSPIEL, built_in_game, is_built_in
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

_users_games: dict[str, "Game"] = {}  # the user's games that this process has loaded, by name


def load_game(game: "str | os.PathLike[str] | Game | PythonGame", *, accept_edited: bool = False) -> "Game":
    """Return the game with this name, or the game that a Python file defines.

    A user's game is checked with a few random games when it is first loaded. From then on its name means that game,
    even if a built-in game has the same name. Loading a file runs its code, so pass only a path that the user has
    given. For a name that was read from a checkpoint or a record, use `search.games.game_named`, which never runs a
    file.

    Args:
        game: A game's name, such as `"checkers"`, `"connect4-5x4"` or `"openspiel:pentago"`, the path of a `.py` file
            that defines one game, a `PythonGame`, or a `Game` object.
        accept_edited: Whether a user's game may, from now on, use checkpoints and runs that were made with another
            version of its file. Their networks must still fit its board.

    Returns:
        The game.

    Raises:
        SelfplayError: The name is unknown, the file cannot be read or run, or a user's game fails its check.

    Example:
        >>> import selfplay
        >>> game = selfplay.load_game("tictactoe")
        >>> print(game.start().play("0"))
        X........
    """
    if accept_edited:
        (edited := load_game(game)).accepts_edited = True
        return edited
    if isinstance(game, str | os.PathLike):
        name = os.fspath(game)
        return game_from(Source.read(user_path(name))) if is_python_file(name) else game_named(name)
    if isinstance(game, PythonGame | type):
        from search.games.python_game.adapter import adapter_for

        game = adapter_for(game)
    if not game.is_built_in and _users_games.get(game.name) is not game:
        from search.games.user_games import refuse_if_faulty  # imported late, because it loads Numba

        refuse_if_faulty(game)
        _users_games[game.name] = game
    by_name = game.reload or (game_named, (game.name,))
    game.reload = by_name if game.source is None else (game_from, (game.source, game.helpers_digest))
    return game


def game_from(source: Source, helpers_digest: str | None = None) -> "Game":
    """Run a user's Python source, and return the game that it defines, after checking it and any given digest."""
    from search.games.user_games import defined_in

    game = defined_in(source)
    if helpers_digest not in (None, game.helpers_digest):
        raise SelfplayError(f"the helper files of {source.path} differ from those that {game.name} was loaded with")
    return load_game(game)


def game_named(name: str) -> "Game":
    """Return the user's loaded game of this name, or else the built-in one. This never runs a file."""
    if is_python_file(name):
        raise SelfplayError(f"{quoted(name)} is code, which is run only if you name it yourself, as the game")
    if name.startswith(OPENSPIEL) and name not in _users_games:
        from search.games.openspiel import openspiel_game

        game = openspiel_game(name.removeprefix(OPENSPIEL))
        return load_game(_users_games.setdefault(game.name, game))
    return load_game(_users_games.get(name) or built_in_game(name.strip().lower()))


def is_game(name: str) -> bool:
    """Return whether the name is that of a loaded user's game, a built-in one of any size, or OpenSpiel's."""
    return name in _users_games or is_built_in(name) or name.startswith(OPENSPIEL)


def stored_game(name: str, header: Mapping[str, Any], holder: object) -> "Game":
    """Return the game that a checkpoint or a run was made for.

    For a user's game, the stored `header` holds the hashes of its file. `holder` names the checkpoint or the run in
    error messages.
    """
    is_from_file = header.get("game_digest") is not None
    if is_from_file and name not in _users_games:
        raise SelfplayError(
            f"{holder} is for {quoted(name)}, a game from a Python file, which is never run unasked: "
            "name that file with --game, or after train"
        )
    game = game_named(name)
    if not is_from_file and is_built_in(name) and not game.is_built_in:
        raise SelfplayError(f"{holder} is for the built-in game {name}, not for your game of that name")
    if (is_from_file or game.digests) and not (game.matches(header) or game.accepts_edited):
        raise SelfplayError(
            f"{holder} was made with another version of the file that defines {name}, or of a helper file: name that "
            "one (look for game* in the run's folder), or add --accept-edited to use this one"
        )
    return game
