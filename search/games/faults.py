"""`find_faults`, the check that a user runs on a game of their own."""

import os

from search.errors import SelfplayError, check_range
from search.game import Game
from search.games import load_game
from search.games.user_games import check_name, defined_in, faults_of
from search.support.files import user_path
from search.support.user_files import Source, is_python_file

MAX_CHECKED_GAMES = 100_000


def find_faults(game: str | os.PathLike[str] | Game, games: int = 50, seed: int = 0) -> list[str]:
    """Play so many random games, and say what is wrong: one sentence for each kind of fault, or none."""
    check_range("games", games, 1, MAX_CHECKED_GAMES)
    if isinstance(game, Game) or not is_python_file(os.fspath(game)):
        return faults_of(game if isinstance(game, Game) else load_game(game), games, seed)
    source = Source.read(user_path(game))
    try:
        check_name(defined := defined_in(source))
    except SelfplayError as error:
        return [str(error)]
    return faults_of(defined, games, seed)
