"""All that a file with a game of your own needs to import. `docs/extending.md` shows how."""

from search.compiler import compiled
from search.games.grid_game import CELLS, COLUMNS, EMPTY, NOWHERE, OTHER, OWN, ROWS, GridGame, add_move
from search.pointers import Words
from search.rules import DRAWN, LOST, QUIET, WON

__all__ = [
    "CELLS",
    "COLUMNS",
    "DRAWN",
    "EMPTY",
    "LOST",
    "NOWHERE",
    "OTHER",
    "OWN",
    "QUIET",
    "ROWS",
    "WON",
    "GridGame",
    "Words",
    "add_move",
    "compiled",
]
