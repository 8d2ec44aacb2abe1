"""All that a file with a game of your own needs to import. `docs/extending.md` shows how."""

from search.compiler import compiled
from search.evaluator import HandWeighted
from search.game import Game, Kernels
from search.games.grid_game import CELLS, COLUMNS, EMPTY, NOWHERE, OTHER, OWN, ROWS, GridGame, add_move
from search.pointers import Words
from search.rules import DRAWN, FORCED, IRREVERSIBLE, LOST, NOISY, QUIET, TENSE, WON, add_child

__all__ = [
    "CELLS",
    "COLUMNS",
    "DRAWN",
    "EMPTY",
    "FORCED",
    "IRREVERSIBLE",
    "LOST",
    "NOISY",
    "NOWHERE",
    "OTHER",
    "OWN",
    "QUIET",
    "ROWS",
    "TENSE",
    "WON",
    "Game",
    "GridGame",
    "HandWeighted",
    "Kernels",
    "Words",
    "add_child",
    "add_move",
    "compiled",
]
