"""What a network is told of a Hex position beyond its stones: which of them are linked to which edge."""

from search.compiler import compiled
from search.games.cell_sets import (
    BOARD,
    BOTTOM,
    LEFT,
    RIGHT,
    TOP,
    Cells,
    add_plane,
    beside_hexagons,
    both,
    either,
    hexagon_steps,
    part,
    side_by_side,
    without,
)
from search.games.grid_game import layout
from search.games.grid_game.board import OTHER, OWN, cell_count, row_count
from search.games.grid_game.kernels import board_of, cells_holding
from search.pointers import Words
from search.word_rows import is_zero, word_of

PLANES = (
    "own, linked to the top",
    "own, linked to the bottom",
    "opposing, linked to the left",
    "opposing, linked to the right",
)
TURNED_PLANES = (1, 0, 3, 2)


@compiled
def _linked(width: int, edges: Cells, stones: Cells, empty: Cells) -> Cells:
    """Return the stones that touch the edge or a linked stone, or that have two empty neighbours that do."""
    linked = nothing = without(edges, edges)
    while True:
        touching, once, twice = either(edges, beside_hexagons(width, linked)), nothing, nothing
        for step in hexagon_steps(width, both(touching, empty)):
            once, twice = either(once, step), either(twice, both(once, step))
        new = without(both(either(touching, twice), stones), linked)
        if is_zero(new[0] | new[1] | new[2]):
            return linked
        linked = either(linked, new)


@compiled
def derive(sizes: Words, state: Words, bits: Words) -> None:
    """Write the four planes, whose stones are found side by side."""
    width, board = row_count(sizes), board_of(sizes, state)
    own, other = cells_holding(sizes, board, OWN), cells_holding(sizes, board, OTHER)
    edges = side_by_side(part(width, TOP), part(width, BOTTOM), part(width, LEFT), part(width, RIGHT))
    empty = without(part(width, BOARD), either(own, other))
    low, middle, high = _linked(width, edges, side_by_side(own, own, other, other), empty)
    for plane in range(len(PLANES)):
        first = 2 * sizes[layout.SQUARES] + plane * cell_count(sizes)
        add_plane(bits, first, (word_of(low, plane), word_of(middle, plane), word_of(high, plane)))
