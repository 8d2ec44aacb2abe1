"""What GTP asks of a Go engine alone: where handicap stones go, and which stones form chains."""

import numpy as np
import scipy.ndimage

from search.errors import SelfplayError
from search.games.go import Go
from search.games.grid import centre_first
from search.games.grid_game import OTHER, OWN
from search.position import Position

MIN_HANDICAP = 2
_FOURTH_LINE_FROM = 13  # on smaller boards, the fixed stones stand on the third line
_CORNERS_FROM, _ALL_FROM = 7, 9  # the smallest boards with four fixed stones, and with nine if the size is odd


def fixed_handicap(game: Go, count: int) -> list[str]:
    """Return the points that GTP prescribes for this many stones."""
    if count < MIN_HANDICAP or len(points := _fixed_points(game, count)) < count:
        raise SelfplayError("invalid number of stones")
    return points


def free_handicap(game: Go, count: int) -> list[str]:
    """Choose points for this many stones: the fixed ones, and then the others from the centre outwards."""
    if not MIN_HANDICAP <= count < len(game.cell_names):
        raise SelfplayError("invalid number of stones")
    others = (game.cell_names[point] for point in centre_first(game.rows))
    return list(dict.fromkeys([*_fixed_points(game, count), *others]))[:count]


def _fixed_points(game: Go, count: int) -> list[str]:
    """Return up to `count` fixed points. An odd number above four includes the centre."""
    near = 3 if game.rows >= _FOURTH_LINE_FROM else 2
    middle, far = game.rows // 2, game.rows - 1 - near
    places = [(far, near), (near, far), (near, near), (far, far)] if game.rows >= _CORNERS_FROM else []
    if game.rows >= _ALL_FROM and game.rows % 2 and count > len(places):
        sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
        places = [*[*places, *sides][: count - count % 2], (middle, middle)]
    return [game.cell_names[row * game.rows + column] for row, column in places[:count]]


def chains(position: Position) -> list[list[str]]:
    """Return the points of each chain of stones."""
    game, found = position.game, []
    board = np.reshape(game.cells_of(position.state, position.side), (game.rows, game.columns))
    for colour in (OWN, OTHER):
        labels, count = scipy.ndimage.label(board == colour)
        found += [np.flatnonzero(labels == label) for label in range(1, count + 1)]
    return [[game.cell_names[point] for point in chain] for chain in found]
