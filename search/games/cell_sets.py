"""Sets of cells on a square board of up to 13 by 13, for compiled code.

A set is a tuple of three words. The cells are numbered row by row from the top left, and cell i is bit i % 64 of word
i // 64, as in a game's features.
"""

import numpy as np

from search.bits import WORD_BITS, count_bits, lowest_bit, shift_down, signed, wrapping_multiply
from search.compiler import compiled
from search.pointers import Words
from search.word_rows import row_of

Cells = tuple[int, int, int]

MAX_WIDTH = 13
NO_CELLS = (0, 0, 0)
BOARD, TOP, BOTTOM, LEFT, RIGHT = range(5)  # the sets that `part` knows


def _parts(width: int) -> list[list[int]]:
    grid = np.arange(width * width).reshape(width, width)
    sets = (sum(1 << int(cell) for cell in each.flat) for each in (grid, grid[0], grid[-1], grid[:, 0], grid[:, -1]))
    return [[signed(bits >> word * WORD_BITS & 2**WORD_BITS - 1) for word in range(3)] for bits in sets]


_PARTS = np.array([_parts(max(width, 1)) for width in range(MAX_WIDTH + 1)])


@compiled
def part(width: int, which: int) -> Cells:
    """Return the whole `BOARD`, or one of its edges."""
    return _PARTS[width, which, 0], _PARTS[width, which, 1], _PARTS[width, which, 2]


@compiled
def both(one: Cells, other: Cells) -> Cells:
    return one[0] & other[0], one[1] & other[1], one[2] & other[2]


@compiled
def either(one: Cells, other: Cells) -> Cells:
    return one[0] | other[0], one[1] | other[1], one[2] | other[2]


@compiled
def without(one: Cells, other: Cells) -> Cells:
    return one[0] & (other[0] ^ -1), one[1] & (other[1] ^ -1), one[2] & (other[2] ^ -1)


@compiled
def is_empty(cells: Cells) -> bool:
    return cells[0] | cells[1] | cells[2] == 0


@compiled
def size_of(cells: Cells) -> int:
    return count_bits(cells[0]) + count_bits(cells[1]) + count_bits(cells[2])


@compiled
def only(cell: int) -> Cells:
    """Return the set of one cell."""
    bit, word = 1 << (cell & WORD_BITS - 1), cell >> 6
    return bit * (word == 0), bit * (word == 1), bit * (word == 2)


@compiled
def first_of(cells: Cells) -> Cells:
    """Return the set of the lowest cell."""
    low, middle, high = cells[0], cells[1] * (cells[0] == 0), cells[2] * (cells[0] | cells[1] == 0)
    return low & wrapping_multiply(low, -1), middle & wrapping_multiply(middle, -1), high & wrapping_multiply(high, -1)


@compiled
def lowest_cell(cells: Cells) -> int:
    if cells[0]:
        return lowest_bit(cells[0])
    return WORD_BITS + lowest_bit(cells[1]) if cells[1] else 2 * WORD_BITS + lowest_bit(cells[2])


@compiled
def _later(cells: Cells, places: int) -> Cells:
    """Add from 1 to 63 to each cell's number."""
    back = WORD_BITS - places
    low, middle, high = cells
    return low << places, middle << places | shift_down(low, back), high << places | shift_down(middle, back)


@compiled
def _earlier(cells: Cells, places: int) -> Cells:
    back = WORD_BITS - places
    low, middle, high = cells
    return shift_down(low, places) | middle << back, shift_down(middle, places) | high << back, shift_down(high, places)


@compiled
def steps(width: int, cells: Cells) -> tuple[Cells, Cells, Cells, Cells]:
    """Return the set moved one cell up, down, left and right. A step down may leave cells beyond the board."""
    left, right = _earlier(without(cells, part(width, LEFT)), 1), _later(without(cells, part(width, RIGHT)), 1)
    return _earlier(cells, width), _later(cells, width), left, right


@compiled
def hexagon_steps(width: int, cells: Cells) -> tuple[Cells, Cells, Cells, Cells, Cells, Cells]:
    """Return the four `steps`, and the two more that a board of hexagons has."""
    up, down, left, right = steps(width, cells)
    return up, down, left, right, _earlier(right, width), _later(left, width)


@compiled
def beside(width: int, cells: Cells) -> Cells:
    """Return the cells that share a side with one of these, and maybe some beyond the board."""
    up, down, left, right = steps(width, cells)
    return either(either(up, down), either(left, right))


@compiled
def beside_hexagons(width: int, cells: Cells) -> Cells:
    """Do as `beside` does, on a board of hexagons."""
    up, down, left, right, up_right, down_left = hexagon_steps(width, cells)
    return either(either(either(up, down), either(left, right)), either(up_right, down_left))


@compiled
def flood(width: int, start: Cells, within: Cells) -> Cells:
    """Return `start`, and the cells of `within` that are joined to it through others of `within`."""
    reached, front = start, without(both(beside(width, start), within), start)
    while not is_empty(front):
        reached = either(reached, front)
        front = without(both(beside(width, front), within), reached)
    return reached


@compiled
def side_by_side(a: Cells, b: Cells, c: Cells, d: Cells) -> Cells:
    """Join four sets into one of word rows, on which the steps and the set operations work at no extra cost."""
    return row_of((a[0], b[0], c[0], d[0])), row_of((a[1], b[1], c[1], d[1])), row_of((a[2], b[2], c[2], d[2]))


@compiled
def add_plane(bits: Words, first: int, cells: Cells) -> None:
    """Add a set to a network's inputs, from bit `first` on. Four words are touched from there on."""
    word, places = first >> 6, first & WORD_BITS - 1
    if places:
        bits[word + 3] |= shift_down(cells[2], WORD_BITS - places)
        cells = _later(cells, places)
    bits[word] |= cells[0]
    bits[word + 1] |= cells[1]
    bits[word + 2] |= cells[2]
