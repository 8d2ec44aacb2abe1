"""What a network is told of a Go position beyond its stones: their liberties, the ko and the komi."""

from search.compiler import compiled
from search.games.cell_sets import (
    NO_CELLS,
    Cells,
    add_plane,
    beside,
    both,
    either,
    first_of,
    flood,
    is_empty,
    only,
    size_of,
    steps,
    without,
)
from search.games.go.moves import KOMI, ko_point, points_of, private_words
from search.games.grid_game import layout
from search.games.grid_game.board import NOWHERE, cell_count, row_count, side_to_move
from search.games.grid_game.kernels import board_of
from search.pointers import Words

LIBERTIES = ("in atari", "with two liberties", "with three liberties")
PLANES = (*(f"{owner} stone {count}" for owner in ("own", "opposing") for count in LIBERTIES), "ko")
# The flags say by how many half points the komi is better for the mover than the usual one, and then how many worse.
USUAL_KOMI, KOMI_STEPS = 7, 32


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
def derive(sizes: Words, state: Words, bits: Words) -> None:
    board, width, cells = board_of(sizes, state), row_count(sizes), cell_count(sizes)
    (own, other, empty), first = points_of(sizes, board), 2 * sizes[layout.SQUARES]
    for stones in (own, other):
        for plane in by_liberties(width, stones, empty):
            add_plane(bits, first, plane)
            first += cells
    if ko_point(sizes, state) != NOWHERE:
        add_plane(bits, first, only(ko_point(sizes, state)))
    halves = (private_words(sizes, state)[KOMI] >> 1) - 2 * USUAL_KOMI
    if halves:
        is_worse = (halves > 0) != side_to_move(sizes, board)
        add_plane(bits, first + cells + KOMI_STEPS * is_worse, ((1 << min(abs(halves), KOMI_STEPS)) - 1, 0, 0))
