"""All that a file with a game of your own needs to import. `docs/extending.md` shows how."""

from search.compiler import compiled
from search.games.grid_game import (
    EMPTY,
    NOWHERE,
    ONGOING,
    OTHER,
    OWN,
    GridGame,
    add_move,
    cell_count,
    column_count,
    row_count,
)
from search.pointers import Words
from search.rules import DRAWN, LOST, WON

__all__ = [
    "DRAWN",
    "EMPTY",
    "LOST",
    "NOWHERE",
    "ONGOING",
    "OTHER",
    "OWN",
    "WON",
    "GridGame",
    "Words",
    "add_move",
    "cell_count",
    "column_count",
    "compiled",
    "row_count",
]
