"""This module maps a position to its index in the endgame tables, and defines the byte that is stored there.

There is one table, called a slice, for each combination of the numbers of own men, own kings, opposing men and opposing
kings. The placement of each of the four groups is ranked among the squares available to it, and the four ranks are the
digits of a mixed-radix index. The two sides' men are ranked independently, so some indices would put two men on one
square. Those unused indices are called holes.
"""

import math

import numpy as np

from search.bits import count_bits, highest_bit, lowest_bit, without_lowest
from search.compiler import compiled
from search.game_parts.endgames import EXACT_WIN, NOT_KNOWN
from search.games.draughts.board import KINGS, OTHER, OWN, variant_at
from search.pointers import Struct, Words, bytes_at

Material = tuple[int, int, int, int]  # own men, own kings, opposing men, opposing kings

MAX_PIECES, MAX_SQUARES = 5, 50
# A byte of 0 means a draw. Any other byte is 1 + the number of plies to the end of the game. The side to move wins if
# that number of plies is odd, and loses if it is even.
DRAW = 0
NOT_LOADED = -1  # what `look_up` returns in place of a byte when it has no table

_COUNTS = MAX_PIECES + 1
SLOTS = _COUNTS**4  # after these, the directory ends with the address of the game's `VARIANT` struct
_CHOOSE = np.array([[math.comb(squares, pieces) for pieces in range(_COUNTS)] for squares in range(MAX_SQUARES + 1)])


def slice_size(size: int, material: Material) -> int:
    """Return the number of indices in a slice, including the holes, on a board of `size` rows."""
    return math.prod(_placement_counts.py_func(size, material))


@compiled
def _placement_counts(size: int, material: Material) -> tuple[int, int, int, int]:
    """Return the number of ways to place each of the four groups, in the order of `Material`."""
    own_men, own_kings, other_men, other_kings = material
    squares = size * size // 2
    for_men, free = squares - size // 2, squares - own_men - other_men  # no man stands on its crowning row
    return (
        _CHOOSE[for_men, own_men],
        _CHOOSE[free, own_kings],
        _CHOOSE[for_men, other_men],
        _CHOOSE[free - own_kings, other_kings],
    )


@compiled
def material_of(own: int, other: int, kings: int) -> Material:
    """Return the numbers of own men, own kings, opposing men and opposing kings."""
    return count_bits(own & ~kings), count_bits(own & kings), count_bits(other & ~kings), count_bits(other & kings)


@compiled
def slot_of(material: Material) -> int:
    """Return the slice's index in the directory, which is the array of the loaded slices' addresses."""
    return ((material[0] * _COUNTS + material[1]) * _COUNTS + material[2]) * _COUNTS + material[3]


@compiled
def index_of(variant: Struct, own: int, other: int, kings: int) -> int:
    """Return the position's index within its slice."""
    _, own_king_ways, other_men_ways, other_king_ways = _placement_counts(variant.size, material_of(own, other, kings))
    free = variant.board & ~((own | other) & ~kings)
    index = _rank(own & ~kings, variant.board & ~variant.crowning_row)
    index = index * other_men_ways + _rank(other & ~kings, variant.board & ~variant.home_row)
    index = index * own_king_ways + _rank(own & kings, free)
    return index * other_king_ways + _rank(other & kings, free & ~own)


@compiled
def place(variant: Struct, material: Material, index: int, state: Words) -> bool:
    """Write the position with this index in the slice into `state`. Return False if the index is a hole."""
    _, own_king_ways, other_men_ways, other_king_ways = _placement_counts(variant.size, material)
    index, other_kings_rank = divmod(index, other_king_ways)
    index, own_kings_rank = divmod(index, own_king_ways)
    own_men_rank, other_men_rank = divmod(index, other_men_ways)
    own_men = _unrank(own_men_rank, material[0], variant.board & ~variant.crowning_row)
    other_men = _unrank(other_men_rank, material[2], variant.board & ~variant.home_row)
    if own_men & other_men:
        return False
    free = variant.board & ~(own_men | other_men)
    own_kings = _unrank(own_kings_rank, material[1], free)
    other_kings = _unrank(other_kings_rank, material[3], free & ~own_kings)
    state[OWN], state[OTHER], state[KINGS] = own_men | own_kings, other_men | other_kings, own_kings | other_kings
    return True


@compiled
def look_up(directory: Words, state: Words) -> int:
    """Return the position's byte, or `NOT_LOADED`. The position must have at most `MAX_PIECES` pieces."""
    own, other, kings = state[OWN], state[OTHER], state[KINGS]
    table = directory[slot_of(material_of(own, other, kings))]
    return int(bytes_at(table)[index_of(variant_at(directory[SLOTS]), own, other, kings)]) if table else NOT_LOADED


@compiled
def probe(directory: Words, state: Words, pieces: int) -> int:
    """Return the position's exact score, or `NOT_KNOWN` if it has more than `pieces` pieces or no loaded slice."""
    byte = look_up(directory, state) if count_bits(state[OWN] | state[OTHER]) <= pieces else NOT_LOADED
    if byte <= DRAW:
        return 0 if byte == DRAW else NOT_KNOWN
    plies = byte - 1
    return EXACT_WIN - plies if plies & 1 else plies - EXACT_WIN


@compiled
def _rank(pieces: int, squares: int) -> int:
    """Return the rank of this placement of pieces among `squares`, in the combinatorial number system."""
    rank, placed = 0, 0
    while pieces:
        placed += 1
        rank += _CHOOSE[count_bits(squares & ((1 << lowest_bit(pieces)) - 1)), placed]
        pieces = without_lowest(pieces)
    return rank


@compiled
def _unrank(rank: int, count: int, squares: int) -> int:
    """Return the placement of `count` pieces among `squares` that has this rank. This is the inverse of `_rank`."""
    pieces = 0
    while count:
        top = 1 << highest_bit(squares)
        squares ^= top
        below = _CHOOSE[count_bits(squares), count]
        if below <= rank:
            pieces, rank, count = pieces | top, rank - below, count - 1
    return pieces
