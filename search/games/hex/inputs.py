"""What a network is told of a Hex position beyond its stones: which of them are linked to which edge."""

from search.compiler import compiled
from search.games.cell_sets import (
    BOARD,
    BOTTOM,
    LEFT,
    NO_CELLS,
    RIGHT,
    TOP,
    Cells,
    add_plane,
    beside_hexagons,
    both,
    either,
    hexagon_steps,
    part,
    without,
)
from search.games.grid_game import layout
from search.games.grid_game.board import OTHER, OWN
from search.games.grid_game.kernels import board_of, cells_holding
from search.pointers import Words

PLANES = (
    "own, linked to the top",
    "own, linked to the bottom",
    "opposing, linked to the left",
    "opposing, linked to the right",
)
TURNED_PLANES = (1, 0, 3, 2)


@compiled
def _linked(width: int, edge: int, stones: Cells, empty: Cells) -> Cells:
    """Return the stones that touch the edge or a linked stone, or that have two empty neighbours that do."""
    linked = NO_CELLS
    while True:
        touching, once, twice = either(part(width, edge), beside_hexagons(width, linked)), NO_CELLS, NO_CELLS
        for step in hexagon_steps(width, both(touching, empty)):
            once, twice = either(once, step), either(twice, both(once, step))
        before, linked = linked, either(linked, both(stones, either(touching, twice)))
        if linked == before:
            return linked


@compiled
def derive(sizes: Words, state: Words, bits: Words) -> None:
    width, cells, squares = sizes[layout.ROWS], sizes[layout.CELLS], sizes[layout.SQUARES]
    own, other = cells_holding(sizes, board_of(sizes, state), OWN), cells_holding(sizes, board_of(sizes, state), OTHER)
    empty = without(part(width, BOARD), either(own, other))
    for plane, (edge, stones) in enumerate(((TOP, own), (BOTTOM, own), (LEFT, other), (RIGHT, other))):
        add_plane(bits, 2 * squares + plane * cells, _linked(width, edge, stones, empty))
