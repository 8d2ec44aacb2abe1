"""`find_faults`, which users run to check a game of their own."""

import os

from search.errors import SelfplayError, check_range
from search.game import Game
from search.games import load_game
from search.games.python_game.adapter import adapter_for
from search.games.python_game.definition import PythonGame
from search.games.user_games import check_name, defined_in, faults_of
from search.support.files import user_path
from search.support.user_files import Source, is_python_file

MAX_CHECKED_GAMES = 100_000


def find_faults(game: str | os.PathLike[str] | Game | PythonGame, games: int = 50, seed: int = 0) -> list[str]:
    """Play random games, and report where a game breaks the assumptions that the search makes.

    The checks cover move generation, notation, network inputs, symmetries and the board's diagram. They stop after the
    first random game that shows a fault, so run them again after each fix.

    Args:
        game: The path of a `.py` file that defines a game, a `PythonGame`, a `Game`, or a game's name. A file is run.
        games: How many random games to play, from 1 to 100,000.
        seed: The seed for the random moves.

    Returns:
        One sentence for each kind of fault, with a position that shows it where there is one. The list is empty if no
        fault was found.

    Raises:
        SelfplayError: `games` is out of range, the name is unknown, or the file cannot be read.

    Example:
        >>> import selfplay
        >>> selfplay.find_faults("tictactoe", games=3)
        []
    """
    check_range("games", games, 1, MAX_CHECKED_GAMES)
    if isinstance(game, str | os.PathLike) and not is_python_file(os.fspath(game)):
        game = load_game(game)
    source = Source.read(user_path(game)) if isinstance(game, str | os.PathLike) else None
    try:
        defined = game if isinstance(game, Game) else defined_in(source) if source else adapter_for(game)  # type: ignore[arg-type]
        if defined is not game:
            check_name(defined)
    except SelfplayError as error:
        return [str(error)]
    return faults_of(defined, games, seed)
