"""What a network is told of a Go position beyond its stones."""

from search.compiler import compiled
from search.games.cell_sets import (
    BOARD,
    NO_CELLS,
    Cells,
    add_plane,
    beside,
    both,
    either,
    first_of,
    flood,
    is_empty,
    part,
    read_plane,
    size_of,
    steps,
    without,
)
from search.games.grid_game import layout
from search.pointers import Words

PLANES = tuple(
    f"{owner}, {count}" for owner in ("own", "opposing") for count in ("in atari", "two liberties", "three liberties")
)


@compiled
def by_liberties(width: int, stones: Cells, empty: Cells) -> tuple[Cells, Cells, Cells]:
    """Return those of one side's stones whose chains have one liberty, two, and three."""
    # Lone stones are counted all at once. Each set holds those with at least so many liberties.
    lone = without(stones, beside(width, stones))
    one = two = three = four = NO_CELLS
    for has_liberty in steps(width, empty):
        four, three = either(four, both(three, has_liberty)), either(three, both(two, has_liberty))
        two, one = either(two, both(one, has_liberty)), either(one, both(lone, has_liberty))
    one, two, three = without(one, two), without(two, three), without(three, four)

    left = without(stones, lone)
    while not is_empty(left):
        chain = flood(width, first_of(left), left)
        liberties, left = size_of(both(beside(width, chain), empty)), without(left, chain)
        one = either(one, chain) if liberties == 1 else one
        two = either(two, chain) if liberties == 2 else two
        three = either(three, chain) if liberties == 3 else three
    return one, two, three


@compiled
def derive(sizes: Words, board: Words, bits: Words) -> None:
    width, cells, squares = sizes[layout.ROWS], sizes[layout.CELLS], sizes[layout.SQUARES]
    own, other = read_plane(width, bits, 0), read_plane(width, bits, squares)
    empty, first = without(part(width, BOARD), either(own, other)), 2 * squares
    for stones in (own, other):
        for plane in by_liberties(width, stones, empty):
            add_plane(bits, first, plane)
            first += cells
