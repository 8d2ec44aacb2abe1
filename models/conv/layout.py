"""Which weights of a `conv` network join which input to which cell. Training and the search read the same tables."""

import functools
from dataclasses import dataclass

import numpy as np

from search.game import Game

BLOCK = 32  # the kernels take this many channels at a time, which is also the width of the head
BANDS = 3  # the board is pooled in this many bands of rows, by as many of columns

# The columns of `Layout.reach`.
FIRST_LINK, END_LINK, FIRST_ROW = REACH = range(3)


@dataclass(frozen=True)
class Layout:
    """The wiring for one game and one size of window.

    The network's cells are the board's squares, sorted by region, and then the *global cell*, which is a region of its
    own. The first layer is a table of rows: the filters, with a row for each plane and *tap* (a place in the window);
    a row for each cell and each square off the board, which holds other state; and a row for each input, which goes
    to the global cell.
    """

    sources: np.ndarray  # the input on each plane, row and column, or one past the last input
    places: np.ndarray  # each cell's place in a flattened plane
    state_inputs: np.ndarray  # the inputs of the squares off the board
    neighbours: np.ndarray  # for each cell and tap, 1 if the tap lies on the board
    cell_of_square: np.ndarray  # it ends with the global cell, which stands for a move without a square
    region_ends: np.ndarray  # the cell after each region's last
    reach: np.ndarray  # for each input, its stretch of `links`, and the row from which those count
    links: np.ndarray  # int16; each is a cell, and the row that the input adds to its sums

    @property
    def region_sizes(self) -> np.ndarray:
        return np.diff(self.region_ends, prepend=0)


@functools.lru_cache(16, typed=True)  # two versions of a game in a notebook are equal, but for their class
def layout_of(game: Game, window: int) -> Layout:
    """Return the wiring of a network for this game."""
    cells, squares, taps = game.board_squares, len(game.squares), window * window
    coordinates = np.array(game.squares[:cells])
    height, width = shape = coordinates.max(0) + 1
    regions = ((2 * coordinates + 1) * BANDS // (2 * shape)) @ [BANDS, 1]
    order = np.argsort(regions, kind="stable")
    places = coordinates[order] @ [width, 1]

    features = np.arange(game.feature_count).reshape(-1, squares)
    derived = game.feature_count + np.arange(len(game.derived_planes) * cells).reshape(-1, cells)
    planes, state_inputs = np.vstack([features[:, :cells], derived])[:, order], features[0, cells:]
    sources = np.full((len(planes), height * width), game.input_count)
    sources[:, places] = planes

    offsets = coordinates[order, None] - coordinates[order] + window // 2  # of each square, in each cell's window
    square, cell = np.nonzero(((offsets >= 0) & (offsets < window)).all(2))
    tap = offsets[square, cell] @ [window, 1]
    neighbours = np.zeros((cells, taps), np.float32)
    neighbours[cell, tap] = 1

    reach, starts = np.zeros((game.input_count, len(REACH)), np.int64), np.searchsorted(square, range(cells + 1))
    reach[planes, FIRST_LINK], reach[planes, END_LINK] = starts[:-1], starts[1:]
    reach[planes, FIRST_ROW] = taps * np.arange(len(planes))[:, None]
    reach[state_inputs, FIRST_LINK], reach[state_inputs, END_LINK] = len(cell), len(cell) + cells
    reach[state_inputs, FIRST_ROW] = taps * len(planes) + cells * np.arange(len(state_inputs))
    links = np.column_stack([[*cell, *range(cells)], [*tap, *range(cells)]]).astype(np.int16)

    cell_of_square = np.append(np.argsort(order), cells)
    region_ends = np.cumsum([*np.unique(regions, return_counts=True)[1], 1])
    sources = sources.reshape(-1, height, width)
    return Layout(sources, places, state_inputs, neighbours, cell_of_square, region_ends, reach, links)
