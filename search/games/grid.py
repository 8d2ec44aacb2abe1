"""Helpers shared by games on rectangular boards."""

from collections.abc import Sequence

import numpy as np

from search.bits import WORD_BITS, shift_down
from search.compiler import compiled, loops_are_short
from search.diagram import Diagram
from search.pointers import Words


def grid_squares(width: int, height: int) -> tuple[tuple[int, int], ...]:
    """Return the (row, column) of each square, row by row from the top left."""
    return tuple((row, column) for row in range(height) for column in range(width))


def grid_symmetries(width: int) -> tuple[tuple[int, ...], ...]:
    """Return the three rotations and four reflections of a square board, as permutations of its squares."""
    grid = np.arange(width * width).reshape(width, width)
    images = [np.rot90(board, turns) for board in (grid, grid.T) for turns in range(4)]
    return tuple(tuple(image.ravel().tolist()) for image in images[1:])


def centre_first(width: int, slant: int = 0) -> list[int]:
    """Return a square board's squares, from the centre outwards. Searches are quicker if they try moves in this order.

    `slant` is 1 if the squares stand for hexagons, each row of which is half a cell further right.
    """
    rows, columns = np.array(grid_squares(width, width)).T - (width - 1) / 2
    return np.argsort(rows**2 + slant * rows * columns + columns**2, kind="stable").tolist()


def windows(squares: Sequence[tuple[int, int]], height: int, width: int) -> list[tuple[int, ...]]:
    """Return the indices of the squares inside each rectangle of this size that fits on the board."""
    rows, columns = np.max(squares, axis=0) + 1
    return [
        tuple(
            index
            for index, (row, column) in enumerate(squares)
            if 0 <= row - top < height and 0 <= column - left < width
        )
        for top in range(rows - height + 1)
        for left in range(columns - width + 1)
    ]


def diagonals(squares: Sequence[tuple[int, int]], shortest: int) -> list[tuple[int, ...]]:
    """Return the indices of the squares on each diagonal that is at least `shortest` long and runs down to the right.

    The diagonals that run down to the left are omitted, because a game's mirror symmetry produces them.
    """
    offsets = sorted({column - row for row, column in squares})
    found = (tuple(i for i, (row, column) in enumerate(squares) if column - row == offset) for offset in offsets)
    return [diagonal for diagonal in found if len(diagonal) >= shortest]


@compiled
def add_boards(bits: Words, first: int, boards: tuple[int, ...], lines: int, length: int, stride: int) -> None:
    """Write bitboards to a network's inputs without their padding bits, as its planes from number `first` on.

    Each has `lines` rows or columns of `length` squares, which start `stride` bits apart. Any earlier planes must have
    been written already.
    """
    loops_are_short()
    cells = lines * length
    for plane, board in enumerate(boards):
        packed = board if length == stride else 0
        for line in range(0 if length == stride else lines):
            packed |= (shift_down(board, line * stride) & (1 << length) - 1) << line * length
        word, places = divmod((first + plane) * cells, WORD_BITS)
        bits[word] = bits[word] & (1 << places) - 1 | packed << places
        if places + cells > WORD_BITS:
            bits[word + 1] = shift_down(packed, WORD_BITS - places)


def cells_in_lines(diagram: Diagram, owner: int, length: int) -> list[str]:
    """Return the names of the cells in every row, column or diagonal of `length` pieces that one side has."""
    owned = {(cell.row, cell.column): cell.name for cell in diagram.cells if cell.owner == owner}
    lines = (
        [owned.get((row + step * down, column + step * right)) for step in range(length)]
        for row, column in owned
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    )
    return sorted({name for line in lines if None not in line for name in line if name})
