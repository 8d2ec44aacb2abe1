"""What a network is told of a Go position beyond its stones."""

from search.compiler import compiled
from search.games.cell_sets import (
    NO_CELLS,
    Cells,
    beside,
    both,
    either,
    first_of,
    flood,
    is_empty,
    size_of,
    steps,
    without,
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
