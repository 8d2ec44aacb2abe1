"""Connect Four. X drops the first disc, and four in a line win. A full board without such a line is a draw.

A state is two bitboards: the mover's discs and the opponent's.

    5 12 19 26 33 40 47      These are the bits of the 7x6 board. Each column has a spare bit
    4 11 18 25 32 39 46      on top, so that no line runs on into the next column.
    3 10 17 24 31 38 45
    2  9 16 23 30 37 44      A move is written as a column, counted from 1.
    1  8 15 22 29 36 43      A position is written as the columns played so far, such as `4453`.
    0  7 14 21 28 35 42
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

from search.bits import WORD_BITS, count_bits, shift_down, signed, wrapping_add
from search.compiler import compiled
from search.diagram import Commentary, Diagram, Gesture
from search.errors import NotationError, SelfplayError, check_range, quoted
from search.evaluator import HandWeighted, always_even
from search.game import Game, Kernels
from search.games.grid import add_boards, cells_in_lines, diagonals, windows
from search.pointers import Reals, Struct, Words, words_at
from search.position import Position, State
from search.rules import DRAWN, IRREVERSIBLE, LOST, QUIET, add_child

STANDARD = (7, 6)
MIN_SIDE, MAX_WIDTH = 3, 9  # a column must be written as one digit

MAX_SMALL_CELLS = 20  # up to this size, every position can be listed and near-perfect play can be learned

OWN, OTHER = range(2)
STATE_WORDS = 2
WIDTH, HEIGHT, BOARD, BOTTOM, CENTRE = range(5)  # indices into `sizes`; the last three are bitboards
THREAT_WEIGHT, CENTRE_WEIGHT = range(2)

# The move-ordering hints. Winning comes first and blocking a win second, and playing just below the
# opponent's winning cell comes last. Other moves are ordered by the mover's threats afterwards, and then by closeness
# to the centre.
WINS, BLOCKS, LETS_THEM_WIN, PER_THREAT = 4_000, 2_000, -2_000, 16


@compiled
def has_four(discs: int, height: int) -> bool:
    """Return whether the discs contain four in a line: vertical, horizontal or diagonal."""
    fours = 0
    for step in (1, height, height + 1, height + 2):
        pairs = discs & shift_down(discs, step)
        fours |= pairs & shift_down(pairs, 2 * step)
    return fours != 0


@compiled
def winning_cells(discs: int, height: int) -> int:
    """Return the cells, whether free or not, where one more disc would make four in a line."""
    cells = (discs << 1) & (discs << 2) & (discs << 3)
    for step in (height, height + 1, height + 2):
        before, after = discs << step, shift_down(discs, step)
        cells |= before & (before << step) & ((before << 2 * step) | after)
        cells |= after & shift_down(after, step) & (shift_down(after, 2 * step) | before)
    return cells


@compiled
def _playable(sizes: Words, state: Words) -> int:
    """Return each column's lowest free cell. The carry of a sum runs up to it."""
    return wrapping_add(state[OWN] | state[OTHER], sizes[BOTTOM]) & sizes[BOARD]


@compiled
def status(sizes: Words, state: Words) -> int:
    if has_four(state[OTHER], sizes[HEIGHT]):
        return LOST
    return DRAWN if state[OWN] | state[OTHER] == sizes[BOARD] else QUIET


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    own, other, height = state[OWN], state[OTHER], sizes[HEIGHT]
    free, playable = sizes[BOARD] & ~(own | other), _playable(sizes, state)
    winning, losing = winning_cells(own, height), winning_cells(other, height) & free
    count = 0
    for column in range(sizes[WIDTH]):
        disc = playable & ((1 << height) - 1) << column * (height + 1)
        if disc:
            off_centre = abs(2 * column + 1 - sizes[WIDTH])
            hint = PER_THREAT * count_bits(winning_cells(own | disc, height) & free) - off_centre
            hint += WINS * (disc & winning != 0) + BLOCKS * (disc & losing != 0)
            hint += LETS_THEM_WIN * (disc << 1 & losing != 0)
            child = add_child(children, count, STATE_WORDS, column, IRREVERSIBLE, hint)
            child[OWN], child[OTHER] = other, own | disc
            count += 1
    return count


@compiled
def moves_left(sizes: Words, state: Words) -> int:
    return count_bits(sizes[BOARD] & ~(state[OWN] | state[OTHER]))


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    """Write the mover's discs and then the opponent's, column by column, as the network's inputs."""
    add_boards(bits, 0, (state[OWN], state[OTHER]), sizes[WIDTH], sizes[HEIGHT], sizes[HEIGHT] + 1)


@compiled
def derive(sizes: Words, state: Words, bits: Words) -> None:
    own, other, height = state[OWN], state[OTHER], sizes[HEIGHT]
    free, playable = sizes[BOARD] & ~(own | other), _playable(sizes, state)
    winning, losing = winning_cells(own, height) & free, winning_cells(other, height) & free
    planes = playable, winning & ~playable, losing & ~playable, winning & playable, losing & playable
    add_boards(bits, 2, planes, sizes[WIDTH], height, height + 1)


@compiled
def heuristic(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Score the mover's lead in threats (free cells that would complete a four) and in central discs."""
    sizes, own, other = words_at(rules.sizes), state[OWN], state[OTHER]
    free, height = sizes[BOARD] & ~(own | other), sizes[HEIGHT]
    threats = count_bits(winning_cells(own, height) & free) - count_bits(winning_cells(other, height) & free)
    centre = count_bits(own & sizes[CENTRE]) - count_bits(other & sizes[CENTRE])
    return weights[THREAT_WEIGHT] * threats + weights[CENTRE_WEIGHT] * centre


class ConnectFour(Game):
    sides = ("X", "O")
    rules_text = "Drop discs into the columns in turn. Four of yours in a row, a column or a diagonal win."
    clicks_text = "Click anywhere in a column to drop a disc there."
    transcript_move = "[0-9]"
    start_text = ""
    kernels = Kernels(status, expand, features, derive=derive, moves_left=moves_left)
    state_words = STATE_WORDS
    pieces = ("own disc", "opposing disc")
    derived_planes = ("playable", "own threat", "opposing threat", "own playable threat", "opposing playable threat")
    hand_weighted = MappingProxyType(
        {
            "material": HandWeighted(always_even, {}),  # no disc is ever captured
            "heuristic": HandWeighted(heuristic, {"threat": 1.0, "centre": 0.4}),
        }
    )

    def __init__(self, size: Sequence[int] = STANDARD) -> None:
        if len(size) != 2:
            raise SelfplayError("Connect Four takes a width and a height, as in connect4-5x4")
        self.width, self.height = width, height = size
        check_range("the width", width, MIN_SIDE, MAX_WIDTH)
        check_range(f"at width {width}, the height", height, MIN_SIDE, WORD_BITS // width - 1)
        self.name = "connect4" if (width, height) == STANDARD else f"connect4-{width}x{height}"
        self.max_moves, self.max_plies = width, width * height

        cells = [(column, row) for column in range(width) for row in range(height)]
        self.squares = [(height - 1 - row, column) for column, row in cells]
        self.symmetries = [[cells.index((width - 1 - column, row)) for column, row in cells]]
        self.patterns = [*diagonals(self.squares, 4), *windows(self.squares, 3, 3)]
        self.patterns += [*windows(self.squares, 2, 4), *windows(self.squares, 4, 2)]
        bottom = [(column, 0) for column in range(width)]
        centre = [(column, row) for column, row in cells if abs(2 * column + 1 - width) <= 1]
        self.sizes = (width, height, *(sum(self._bit(*cell) for cell in part) for part in (cells, bottom, centre)))
        self.is_small = len(cells) <= MAX_SMALL_CELLS

    def read_position(self, text: str) -> Position:
        refusal = f"{quoted(text)} is not a position of {self.name}"
        if not re.fullmatch(f"[1-{self.width}]*", columns := _columns(text)):
            raise NotationError(f"{refusal}: write the columns played so far, each from 1 to {self.width}")
        position = Position(self, (0, 0), 0)
        for number, column in enumerate(columns, start=1):
            if column not in position.moves():
                cause = f"column {column} is full" if position.outcome is None else "the game is over"
                raise NotationError(f"{refusal}: at move {number} {cause}")
            position = position.play(column)
        return position

    def write_position(self, position: Position) -> str:
        """Return the columns played so far. If they are not known, find a move order that reaches the position."""
        if len(position.moves_so_far) == (position.state[OWN] | position.state[OTHER]).bit_count():
            return "".join(position.moves_so_far)

        @functools.cache
        def moves_to(own: int, other: int) -> str | None:
            if not own | other:
                return ""
            for column in range(self.width):
                filled = sum(bool((own | other) & self._bit(column, row)) for row in range(self.height))
                top = self._bit(column, filled - 1) & other if filled else 0
                if not top or Position(self, (own, other ^ top), 0).status == LOST:
                    continue
                if (earlier := moves_to(other ^ top, own)) is not None:
                    return f"{earlier}{column + 1}"
            return None

        return moves_to(*position.state) or ""

    def write_move(self, move: int, side: int) -> str:
        return str(move + 1)

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        if not re.fullmatch(f"[1-{self.width}]", text.strip()):
            raise NotationError(f"{quoted(text)} is not a move of {self.name}: write a column from 1 to {self.width}")
        return [move for move in legal if move == text.strip()]

    def board_text(self, state: State, side: int) -> str:
        return f"{super().board_text(state, side)}\n{' '.join(str(column + 1) for column in range(self.width))}"

    def diagram(self, state: State, side: int) -> Diagram:
        plain, names = super().diagram(state, side), [str(column + 1) for column in range(self.width)]
        cells = [
            replace(c, name=f"{names[c.column]}.{self.height - c.row}", label="", group=names[c.column])
            for c in plain.cells
        ]
        return replace(plain, look="frame", cells=cells, column_names=names)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        free = [cell for cell in self.diagram(state, side).cells if cell.group == move and cell.owner is None]
        return [(max(free, key=lambda cell: cell.row).name,)]

    def commentary(self, state: State, side: int) -> Commentary:
        line = cells_in_lines(self.diagram(state, side), 1 - side, 4)
        return Commentary("four in a line" if line else "", line)

    def _bit(self, column: int, row: int) -> int:
        return signed(1 << column * (self.height + 1) + row)


def _columns(text: str) -> str:
    """Return the columns in `text` without separators.

    The columns may be written all together (`4453`) or all apart (`4 4 5 3`). A single number after a run of columns is
    a score, as in files of test positions, and is dropped.
    """
    if scored := re.fullmatch(r"\s*([0-9]{2,})\s+[-+]?[0-9]{1,2}\s*", text):
        return scored[1]
    parts = text.replace(",", " ").split()
    return "".join(parts) if all(len(part) == 1 for part in parts) else text.strip()
