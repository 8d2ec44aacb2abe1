"""Re-exports the public names for games and positions."""

from search.game import Game
from search.games import load_game
from search.games.faults import find_faults
from search.games.python_game.definition import PythonGame
from search.position import Position
