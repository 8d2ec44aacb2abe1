"""Go with area scoring, positional superko and no suicide.

The game ends after two passes in a row, or at `max_plies`. Every stone on the board then counts as alive, so dead
stones must be captured first. A chain is a connected set of stones of one colour, and its liberties are the empty
points beside it.
"""

import math
from collections.abc import Sequence
from types import MappingProxyType

import numpy as np
import scipy.ndimage

from search.compiler import compiled
from search.diagram import Commentary
from search.errors import NotationError, SelfplayError, check_range, quoted
from search.game import Game
from search.games.grid import centre_first, grid_squares, grid_symmetries, windows
from search.games.grid_game import GridGame, layout
from search.games.grid_game.board import (
    EMPTY,
    NOWHERE,
    ONGOING,
    OTHER,
    OWN,
    add_move,
    cell_count,
    extras,
    neighbour,
    parameter,
    side_to_move,
    zeros,
)
from search.games.grid_game.kernels import piece_lead
from search.games.registry import built_in_game
from search.pointers import Words
from search.position import Position, State
from search.rules import DRAWN, LOST, WON

MIN_SIZE, MAX_SIZE = 2, 9
DEFAULT_KOMI, MAX_KOMI, KOMI_DECIMALS = 7.5, 100, 3
PLIES_PER_POINT, LEAST_PLIES = 3, 100  # these set the limit on a game's length
NEIGHBOURS = 4

PASSES = 0  # the index of the extra state: the number of passes in a row
QUARTERS_OF_KOMI, MOVE_ORDER = range(2)  # indices of the parameters


@compiled
def _flood(sizes: Words, board: Words, first: int, regions: Words, points: Words) -> int:
    """List in `points` all that is connected to `first` and has the same content. Return the number of those points.

    Each of them is marked in `regions` with `first` + 1.
    """
    points[0], regions[first], count, done = first, first + 1, 1, 0
    while done < count:
        for direction in range(NEIGHBOURS):
            near = neighbour(sizes, points[done], direction)
            if near != NOWHERE and board[near] == board[first] and not regions[near]:
                points[count], regions[near], count = near, first + 1, count + 1
        done += 1
    return count


@compiled
def _find_chains(sizes: Words, board: Words, chains: Words, liberties: Words) -> None:
    """Give each stone its chain's number, from 1, and count each chain's liberties under that number."""
    points, counted_for = zeros(cell_count(sizes)), zeros(cell_count(sizes))
    for first in range(cell_count(sizes)):
        if board[first] != EMPTY and not chains[first]:
            for index in range(_flood(sizes, board, first, chains, points)):
                for direction in range(NEIGHBOURS):
                    near = neighbour(sizes, points[index], direction)
                    if near != NOWHERE and board[near] == EMPTY and counted_for[near] != chains[first]:
                        counted_for[near] = chains[first]
                        liberties[chains[first]] += 1


@compiled
def area_lead(sizes: Words, board: Words) -> int:
    """Return the mover's area minus the opponent's. An area is a side's stones and the points only they border."""
    regions, points, lead = zeros(cell_count(sizes)), zeros(cell_count(sizes)), 0
    for first in range(cell_count(sizes)):
        lead += board[first]
        if board[first] == EMPTY and not regions[first]:
            count, borders_own, borders_other = _flood(sizes, board, first, regions, points), False, False
            for index in range(count):
                for direction in range(NEIGHBOURS):
                    near = neighbour(sizes, points[index], direction)
                    borders_own |= near != NOWHERE and board[near] == OWN
                    borders_other |= near != NOWHERE and board[near] == OTHER
            lead += count * (borders_own - borders_other)
    return lead


@compiled
def liberty_lead(sizes: Words, board: Words) -> int:
    """Return the liberties of the mover's chains minus those of the opponent's."""
    chains, liberties, lead = zeros(cell_count(sizes)), zeros(cell_count(sizes) + 1), 0
    _find_chains(sizes, board, chains, liberties)
    for point in range(cell_count(sizes)):
        lead += board[point] * liberties[point + 1]
    return lead


@compiled
def final_score(sizes: Words, board: Words) -> int:
    """Return the mover's lead in quarter points, with the komi given to White."""
    komi = parameter(sizes, QUARTERS_OF_KOMI)
    return 4 * area_lead(sizes, board) + (komi if side_to_move(sizes, board) else -komi)


@compiled
def status(sizes: Words, board: Words) -> int:
    if extras(sizes, board)[PASSES] < 2:
        return ONGOING
    lead = final_score(sizes, board)
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@compiled
def moves(sizes: Words, board: Words, children: Words) -> int:
    """List the captures, the other moves that are not suicide, and a pass. The kit drops those that repeat a board."""
    chains, liberties, count = zeros(cell_count(sizes)), zeros(cell_count(sizes) + 1), 0
    _find_chains(sizes, board, chains, liberties)
    others, other_count = zeros(cell_count(sizes)), 0
    for index in range(cell_count(sizes)):
        point, captures, has_liberty = parameter(sizes, MOVE_ORDER + index), False, False
        for direction in range(NEIGHBOURS if board[point] == EMPTY else 0):
            near = neighbour(sizes, point, direction)
            if near != NOWHERE:
                captures |= board[near] == OTHER and liberties[chains[near]] == 1
                has_liberty |= board[near] == EMPTY or (board[near] == OWN and liberties[chains[near]] > 1)
        if captures:
            _capture(sizes, _place(sizes, board, children, count, point), point, chains, liberties)
            count += 1
        elif has_liberty:
            others[other_count], other_count = point, other_count + 1
    for index in range(other_count):
        _place(sizes, board, children, count + index, others[index])
    extras(sizes, add_move(sizes, board, children, count + other_count, NOWHERE, NOWHERE))[PASSES] += 1
    return count + other_count + 1


@compiled
def _place(sizes: Words, board: Words, children: Words, count: int, point: int) -> Words:
    after = add_move(sizes, board, children, count, NOWHERE, point)
    extras(sizes, after)[PASSES] = 0
    return after


@compiled
def _capture(sizes: Words, after: Words, point: int, chains: Words, liberties: Words) -> None:
    """Remove the opposing chains whose last liberty was this point."""
    for direction in range(NEIGHBOURS):
        near = neighbour(sizes, point, direction)
        if near != NOWHERE and after[near] == OTHER and liberties[chains[near]] == 1:
            for stone in range(cell_count(sizes)):
                after[stone] = EMPTY if chains[stone] == chains[near] else after[stone]


class Go(GridGame):
    """Go on a board of any size from 2 to 9. `komi` is the number of points that White is given."""

    sides = ("Black", "White")
    record_suffix, protocol = ".sgf", "GTP"
    komi: float
    board_shape = "points"
    status, moves, final_score = status, moves, final_score
    margin_unit = 0.25
    extra_state = MappingProxyType({"passes in a row": 2})
    sides_differ = True  # because of the komi
    repetition = "illegal"

    material_terms = MappingProxyType({"stone": (piece_lead, 1.0)})
    heuristic_terms = MappingProxyType(
        {"stone": (piece_lead, 1.0), "area": (area_lead, 0.1), "liberty": (liberty_lead, 0.3)}
    )
    match_opening_plies = 1
    balance_margin = None  # the hand-weighted terms know nothing of the komi

    def __init__(self, size: Sequence[int] = (MAX_SIZE,), komi: float = DEFAULT_KOMI) -> None:
        if len(set(size)) != 1:
            raise SelfplayError("Go takes one size, as in go-5 or go-5-k24.5")
        check_range("the size", width := size[0], MIN_SIZE, MAX_SIZE)
        check_range("the komi", komi, -MAX_KOMI, MAX_KOMI, whole=False)
        if komi != round(komi, KOMI_DECIMALS):
            raise SelfplayError(f"the komi may have at most {KOMI_DECIMALS} decimals, not {komi}")
        self.komi, self.name = komi, f"go-{width}" + ("" if komi == DEFAULT_KOMI else f"-k{komi:zg}")
        self.rules_text = (
            "Surround stones to capture them. No move may repeat an earlier board. After two passes, each side scores "
            f"its stones and the points that only they border, and White {komi:g} more."
        )
        self.start_text, squares = "/".join(["." * width] * width) + " X", grid_squares(width, width)
        self.symmetries, self.patterns = grid_symmetries(width), windows(squares, 2, 3)
        # The solver's scores are small integers. Areas are whole, so any fraction orders the results as a quarter does.
        quarters = 4 * math.floor(komi) + 1 if 2 * komi % 1 else int(4 * komi)
        self.parameters = (quarters, *centre_first(width))
        self.max_moves, self.max_plies = len(squares) + 1, max(PLIES_PER_POINT * len(squares), LEAST_PLIES)
        self.is_small = width == MIN_SIZE
        super().__init__()

    def read_position(self, text: str) -> Position:
        position = super().read_position(text)
        board = np.reshape(self.cells_of(position.state, position.side), (self.rows, self.columns))
        beside_empty = scipy.ndimage.binary_dilation(board == EMPTY)
        for colour in (OWN, OTHER):
            chains, count = scipy.ndimage.label(board == colour)
            if len(set(chains[beside_empty].tolist()) - {0}) < count:
                raise NotationError(f"{quoted(text)} is not a position of Go: a chain of stones has no liberty")
        return position

    def with_komi(self, komi: float) -> Game:
        """Return the same game with the nearest komi that it can hold."""
        return built_in_game(f"go-{self.rows}-k{round(max(-MAX_KOMI, min(komi, MAX_KOMI)), KOMI_DECIMALS):f}")

    def is_idle_pass(self, position: Position, side: int) -> bool:
        """Say whether a pass changes nothing, as after two others."""
        return position.state[self._cells + PASSES] == 2

    def with_turn(self, position: Position, side: int) -> Position:
        """Return the same board with this side to move, even out of turn or after the end. The ko rule still holds.

        The count of passes starts again. At the limit on its length, the oldest boards are forgotten.
        """
        if position.side == side and position.outcome is None:
            return position
        history = position.state[self._history_at :]
        hashes = history[layout.HASHES :][: history[layout.PLIES] + 1]
        hashes = hashes[-self.max_plies // 2 :] if len(hashes) > self.max_plies else hashes
        board = self.position_of(self.cells_of(position.state, position.side), side).state
        words = (*board[: self._history_at], len(hashes) - 1, 0, *hashes)
        return Position(self, (*words, *board[len(words) :]), side)

    def resumed(self, state: State) -> State:
        """Take back one of the two passes, as players do who dispute which stones are dead."""
        passes = self._cells + PASSES
        return (*state[:passes], min(state[passes], 1), *state[passes + 1 :])

    def points(self, margin: int) -> float:
        """Convert a margin to points. An odd quarter stands for the komi's fraction, for the mover or against."""
        if margin % 2 == 0:
            return super().points(margin)
        whole = round(margin / 4)
        return round(whole + (margin - 4 * whole) * (self.komi % 1), KOMI_DECIMALS)

    def commentary(self, state: State, side: int) -> Commentary:
        if Position(self, state, side).outcome is None or not (margin := self.margin(state)):
            return Commentary()
        return Commentary(f"{abs(self.points(margin)):g} more points of area, with the komi")
