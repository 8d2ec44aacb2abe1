"""Hex, with or without the swap rule. Black joins the top and bottom edges, and White the left and right.

White sees the board reflected in its long diagonal. So the side to move always joins top to bottom, and a network needs
to learn only one of the two tasks.
"""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import scipy.ndimage

from search.compiler import compiled
from search.diagram import Commentary
from search.errors import NotationError, SelfplayError, check_range, quoted
from search.evaluator import HandWeighted, always_even
from search.game import Game
from search.games.cell_sets import LEFT, MAX_WIDTH, RIGHT, beside_hexagons, both, is_empty, part, without
from search.games.grid import centre_first, grid_squares, windows
from search.games.grid_game import GridGame, layout
from search.games.grid_game.board import (
    EMPTY,
    NOWHERE,
    ONGOING,
    OTHER,
    OWN,
    cell_count,
    neighbour,
    row_count,
    side_to_move,
    zeros,
)
from search.games.grid_game.kernels import board_of, cells_holding, list_move, list_placements, set_side, turn_board
from search.games.hex import inputs
from search.pointers import Bytes, Words
from search.position import Position, State
from search.rules import LOST, NOISY_MOVES, copy_words

MIN_SIZE, DEFAULT_SIZE, MAX_SMALL = 2, 11, 4
NEIGHBOURS = 6
_TOUCHING = ((0, 1, 1), (1, 1, 1), (1, 1, 0))  # a cell and its neighbours


@compiled
def status(sizes: Words, board: Bytes) -> int:
    """Return LOST if the opponent's stones join the left edge to the right, which a flood fill finds out."""
    width, left = row_count(sizes), cells_holding(sizes, board, OTHER)
    front, goal = both(left, part(width, LEFT)), both(left, part(width, RIGHT))
    while not is_empty(front) and not is_empty(goal):
        if not is_empty(both(front, goal)):
            return LOST
        left = without(left, front)
        front = both(beside_hexagons(width, front), left)
    return ONGOING


@compiled
def generate(sizes: Words, state: Words, children: Words, stage: int) -> int:
    """List a move for each empty cell."""
    empty = cells_holding(sizes, board_of(sizes, state), EMPTY)
    return 0 if stage == NOISY_MOVES else list_placements(sizes, children, 0, empty)


@compiled
def generate_or_swap(sizes: Words, state: Words, children: Words, stage: int) -> int:
    """List the empty cells and, as White's first move, the swap."""
    count, board = generate(sizes, state, children, stage), board_of(sizes, state)
    can_swap = count == cell_count(sizes) - 1 and not is_empty(cells_holding(sizes, board, OTHER))
    return list_move(sizes, children, count, layout.NAMED) if can_swap and side_to_move(sizes, board) else count


@compiled
def make_move(sizes: Words, state: Words, move: int, after: Words) -> None:
    """Write the state after a move. The swap reflects Black's stone and makes it white, which a turn undoes."""
    if move == layout.NAMED:
        copy_words(state, after, sizes[layout.BOARD_WORDS])
    else:
        turn_board(sizes, state, after)
        board_of(sizes, after)[sizes[sizes[layout.TURNED_AT] + move - 1]] = OTHER
    set_side(sizes, state, after, True)


@compiled
def _stones_needed(sizes: Words, board: Bytes, owner: int) -> int:
    """Return the fewest stones that would join the owner's two edges, by the Bellman-Ford method."""
    size, cells = row_count(sizes), cell_count(sizes)
    needed, step, fewest, has_changed = zeros(cells), size if owner == OWN else 1, cells, True
    for cell in range(cells):
        needed[cell] = cells
    while has_changed:
        has_changed = False
        for cell in range(cells):
            if board[cell] != -owner:
                line = cell // step % size  # how far the cell is from the owner's first edge
                before = 0 if line == 0 else cells
                for direction in range(NEIGHBOURS):
                    near = neighbour(sizes, cell, direction)
                    before = before if near == NOWHERE else min(before, needed[near])
                if before + (board[cell] == EMPTY) < needed[cell]:
                    needed[cell], has_changed = before + (board[cell] == EMPTY), True
                fewest = min(fewest, needed[cell]) if line == size - 1 else fewest
    return fewest


@compiled
def distance_lead(sizes: Words, board: Bytes) -> int:
    """Return how many more stones the opponent needs to win than the side to move does."""
    return _stones_needed(sizes, board, OTHER) - _stones_needed(sizes, board, OWN)


class Hex(GridGame):
    """Hex on a rhombus of any size from 2 to 13."""

    sides = ("Black", "White")
    rules_text = "Place stones in turn. Join the two edges of your colour with a chain of your stones."
    record_suffix, protocol = ".sgf", "GTP"
    board_shape, goal_edges = "hexagons", True
    status, _own_stages = status, (generate, make_move)

    hand_weighted = MappingProxyType({**Game.hand_weighted, "material": HandWeighted(always_even, {})})
    heuristic_terms = MappingProxyType({"distance": (distance_lead, 1.0)})
    derived_planes, turned_planes = inputs.PLANES, inputs.TURNED_PLANES
    match_opening_plies = 1
    balance_margin = None  # a game without draws has no level openings

    def __init__(self, size: Sequence[int] = (DEFAULT_SIZE,)) -> None:
        if len(set(size)) != 1:
            raise SelfplayError("Hex takes one size, as in hex-7")
        check_range("the size", width := size[0], MIN_SIZE, MAX_WIDTH)
        self.name = "-".join(["hex", str(width), *self.move_names])
        self.start_text = "/".join(["." * width] * width) + " X"
        squares = grid_squares(width, width)
        self.turned_squares = [column * width + row for row, column in squares]
        self.symmetries, self.patterns = [range(len(squares))[::-1]], [*windows(squares, 2, 3), *windows(squares, 3, 2)]
        self.parameters = centre_first(width, slant=1)
        self.max_moves, self.max_plies = len(squares), len(squares) + len(self.move_names)
        self.is_small = width <= MAX_SMALL
        super().__init__()
        self.kernels = replace(self.kernels, derive=inputs.derive)

    def read_position(self, text: str) -> Position:
        position = super().read_position(text)
        if self.position_of(self.cells_of(position.state, position.side), 1 - position.side).outcome is not None:
            raise NotationError(f"{quoted(text)} is not a position of Hex: {self.sides[position.side]} has already won")
        return position

    def is_idle_pass(self, position: Position, side: int) -> bool:
        """Say whether a pass changes nothing. Hex allows none."""
        return False

    def with_turn(self, position: Position, side: int) -> Position:
        """Return the same board with this side to move, unless the game is over."""
        is_settled = position.side == side or position.outcome is not None
        return position if is_settled else self.position_of(self.cells_of(position.state, position.side), side)

    def commentary(self, state: State, side: int) -> Commentary:
        if Position(self, state, side).outcome is None:
            return Commentary()
        stones = np.reshape(self.cells_of(state, side), (self.rows, self.columns)) == (OWN if side else OTHER)
        chains, _ = scipy.ndimage.label(stones, _TOUCHING)
        edges = (chains if side else chains.T)[[0, -1]]
        winning = np.flatnonzero(stones & np.isin(chains, np.intersect1d(*edges)))
        return Commentary("a chain joins the two edges", [self.cell_names[cell] for cell in winning])


class HexWithSwap(Hex):
    """Hex in which White may take over Black's first move, so that Black must open with a fair one."""

    rules_text = f"{Hex.rules_text} White may swap in place of a first move, and so take over Black's stone."
    _own_stages, move_names = (generate_or_swap, make_move), ("swap",)
    sides_differ = True  # after a swap Black too faces a single stone, but may not swap back
