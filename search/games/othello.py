"""Othello on 4x4, 6x6 or 8x8 squares. Black (X) moves first.

A move must outflank a line of opposing discs, which are then flipped. A player who has no such move passes. When
neither player has one, the side with more discs wins, and the empty squares count towards its margin of victory.

A state is two bitboards: the mover's discs and the opponent's.

        a  b  c  d  e  f  g  h
    1   0  1  2  3  4  5  6  7      Smaller boards use the top left corner of these bits.
    2   8  9 10 11 12 13 14 15      A move is written as a square (`d3`) or `pass`. A position is written as
    ...                             the squares row by row (X, O or -), then a space and the side to move.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from search.bits import count_bits, lowest_bit, shift_down, signed, without_lowest
from search.compiler import compiled
from search.diagram import Commentary, Diagram
from search.errors import NotationError, SelfplayError, quoted
from search.evaluator import HandWeighted
from search.game import Game, Kernels
from search.games.grid import add_boards, diagonals, grid_squares, grid_symmetries, windows
from search.pointers import Reals, Struct, Words, words_at
from search.position import Position, State
from search.rules import DRAWN, FORCED, IRREVERSIBLE, LOST, QUIET, WON, add_child
from search.word_rows import row_of, union_of

WIDTHS = (4, 6, 8)
ROW = 8  # bits from one row to the next
PASS = 64
COLUMN_NAMES = "abcdefgh"
STEPS = (1, ROW - 1, ROW, ROW + 1)  # the shifts along the four lines through a square; each is used in both directions
# Only discs in columns b to g can be outflanked sideways. Masking with them stops a line from wrapping round an edge.
INNER_COLUMNS = 0x7E7E7E7E7E7E7E7E
OUTFLANKED = tuple(-1 if step == ROW else INNER_COLUMNS for step in STEPS)

OWN, OTHER = range(2)
STATE_WORDS = 2
WIDTH, BOARD, CORNERS, EDGES = range(4)  # indices into `sizes`; the last three are bitboards

HEURISTIC_WEIGHTS = {"disc": 0.01, "corner": 1.0, "beside_corner": -0.3, "edge": 0.05, "mobility": 0.1}
DISC_WEIGHT, CORNER_WEIGHT, BESIDE_CORNER_WEIGHT, EDGE_WEIGHT, MOBILITY_WEIGHT = range(len(HEURISTIC_WEIGHTS))

# The standard weighted piece counter from the research on learning Othello. Each weight applies to the named
# square and to all squares that are symmetric to it.
TABLE_WEIGHTS = {
    **{"a1": 1.0, "b1": -0.25, "c1": 0.1, "d1": 0.05},
    **{"b2": -0.25, "c2": 0.01, "d2": 0.01},
    **{"c3": 0.05, "d3": 0.02},
    **{"d4": 0.01},
}


def _symmetric_squares(square: str) -> int:
    """Return the bitboard of this square and all its rotations and reflections."""
    bit = (int(square[1]) - 1) * ROW + COLUMN_NAMES.index(square[0])
    return signed(sum(1 << image for image in {bit, *(symmetry[bit] for symmetry in grid_symmetries(ROW))}))


TABLE_SQUARES = tuple(map(_symmetric_squares, TABLE_WEIGHTS))


@compiled
def _runs(start: int, other: int) -> tuple[Any, Any]:
    """Return the unbroken runs of opposing discs that lead away from `start`, towards higher and towards lower bits.

    Each is a row with a word for each line.
    """
    steps, inner = row_of(STEPS), row_of(OUTFLANKED) & other
    up, down = start << steps & inner, shift_down(start, steps) & inner
    up, down = up | up << steps & inner, down | shift_down(down, steps) & inner
    pairs, strides = inner & inner << steps, steps << 1
    for _ in range(2):  # a run has at most six discs, and two are already found
        up, down = up | up << strides & pairs, down | shift_down(down, strides) & shift_down(pairs, steps)
    return up, down


@compiled
def _legal_squares(own: int, other: int, board: int) -> int:
    up, down = _runs(own, other)
    return union_of(up << row_of(STEPS) | shift_down(down, row_of(STEPS))) & board & ~(own | other)


@compiled
def _flips(disc: int, own: int, other: int) -> int:
    """Return the opposing discs that placing `disc` would flip: those in a run from it, and in one back from `own`."""
    (up, down), (own_up, own_down) = _runs(disc, other), _runs(own, other)
    return union_of(up & own_down | down & own_up)


@compiled
def margin(sizes: Words, state: Words) -> int:
    """Return the mover's lead in discs at the end of a game. The empty squares go to the winner."""
    lead = count_bits(state[OWN]) - count_bits(state[OTHER])
    empty = count_bits(sizes[BOARD] & ~(state[OWN] | state[OTHER]))
    return lead + empty if lead > 0 else lead - empty if lead < 0 else 0


@compiled
def status(sizes: Words, state: Words) -> int:
    """Return QUIET if the mover can place a disc, FORCED if the mover must pass, and otherwise the outcome."""
    if _legal_squares(state[OWN], state[OTHER], sizes[BOARD]):
        return QUIET
    if _legal_squares(state[OTHER], state[OWN], sizes[BOARD]):
        return FORCED
    lead = margin(sizes, state)
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    """Write the successor of each legal move, or of a pass if there is none, and return how many there are."""
    own, other = state[OWN], state[OTHER]
    squares, count = _legal_squares(own, other, sizes[BOARD]), 0
    if not squares:
        child = add_child(children, 0, STATE_WORDS, PASS, IRREVERSIBLE, 0)
        child[OWN], child[OTHER] = other, own
        return 1
    while squares:
        square = lowest_bit(squares)
        squares = without_lowest(squares)
        disc = 1 << square
        flips = _flips(disc, own, other)
        # A move that leaves the opponent few replies, and no corner, tends to be good and to have a small subtree.
        replies = _legal_squares(other ^ flips, own | disc | flips, sizes[BOARD])
        hint = (disc & sizes[CORNERS] != 0) - count_bits(replies) - count_bits(replies & sizes[CORNERS])
        child = add_child(children, count, STATE_WORDS, square, IRREVERSIBLE, hint)
        child[OWN], child[OTHER] = other ^ flips, own | disc | flips
        count += 1
    return count


@compiled
def moves_left(sizes: Words, state: Words) -> int:
    return count_bits(sizes[BOARD] & ~(state[OWN] | state[OTHER]))


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    """Write the mover's discs and then the opponent's, row by row, as the network's inputs."""
    add_boards(bits, 0, (state[OWN], state[OTHER]), sizes[WIDTH], sizes[WIDTH], ROW)


@compiled
def derive(sizes: Words, state: Words, bits: Words) -> None:
    own, other, board = state[OWN], state[OTHER], sizes[BOARD]
    planes = _legal_squares(own, other, board), _legal_squares(other, own, board)
    add_boards(bits, 2, planes, sizes[WIDTH], sizes[WIDTH], ROW)


@compiled
def material(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    return weights[DISC_WEIGHT] * (count_bits(state[OWN]) - count_bits(state[OTHER]))


@compiled
def heuristic(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    sizes, own, other = words_at(rules.sizes), state[OWN], state[OTHER]
    risky = sizes[CORNERS] & ~(own | other)  # the next two lines add the neighbours of these empty corners
    risky |= (risky << 1 | shift_down(risky, 1)) & INNER_COLUMNS
    risky |= risky << ROW | shift_down(risky, ROW)
    ours, theirs = _legal_squares(own, other, sizes[BOARD]), _legal_squares(other, own, sizes[BOARD])
    return (
        weights[DISC_WEIGHT] * _lead_on(sizes[BOARD], own, other)
        + weights[CORNER_WEIGHT] * _lead_on(sizes[CORNERS], own, other)
        + weights[BESIDE_CORNER_WEIGHT] * _lead_on(risky, own, other)
        + weights[EDGE_WEIGHT] * _lead_on(sizes[EDGES], own, other)
        + weights[MOBILITY_WEIGHT] * _lead_on(sizes[BOARD], ours, theirs)
    )


@compiled
def table(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Score the position with the weighted piece counter, `TABLE_WEIGHTS`."""
    value = 0.0
    for kind in range(len(TABLE_SQUARES)):
        value += weights[kind] * _lead_on(TABLE_SQUARES[kind], state[OWN], state[OTHER])
    return value


@compiled
def _lead_on(squares: int, own: int, other: int) -> int:
    return count_bits(own & squares) - count_bits(other & squares)


HAND_WEIGHTED = {
    "material": HandWeighted(material, {"disc": 1.0}),
    "heuristic": HandWeighted(heuristic, HEURISTIC_WEIGHTS),
}


class Othello(Game):
    sides = ("X", "O")
    rules_text = (
        "Place a disc so that it traps a line of opposing discs, which turn over. If you cannot, you pass. "
        "When neither side can move, the one with more discs wins."
    )
    kernels = Kernels(status, expand, features, margin, derive=derive, moves_left=moves_left)
    state_words = STATE_WORDS
    pieces = ("own disc", "opposing disc")
    selectivity = MappingProxyType({"futility_margin": 0.11, "iir_depth": 3, "hint_weight": 0.06, "aspiration": 0.08})
    derived_planes, opposite_planes = ("own move", "opposing move"), (1, 0)
    transcript_move = "[a-h][1-8]|pass|pa|ps|--"
    protocol, has_implied_passes = "GTP", True

    def __init__(self, size: Sequence[int] = (8, 8)) -> None:
        if len(size) != 2 or size[0] != size[1] or size[0] not in WIDTHS:
            raise SelfplayError("Othello comes as othello-4x4, othello-6x6 and othello (8x8)")
        self.width = width = size[0]
        self.name = "othello" if width == ROW else f"othello-{width}x{width}"
        self.max_moves, self.max_plies = width * width, 2 * width * width
        self.squares, self.symmetries = grid_squares(width, width), grid_symmetries(width)
        corner_blocks = (windows(self.squares, *shape)[0] for shape in ((3, 3), (2, 4)))
        self.patterns = [*windows(self.squares, 1, width), *diagonals(self.squares, 4), *corner_blocks]
        self.hand_weighted = HAND_WEIGHTED | ({"table": HandWeighted(table, TABLE_WEIGHTS)} if width == ROW else {})

        rim, middle = (0, width - 1), (width // 2 - 1, width // 2)
        corners = self._bitboard_where(lambda row, column: row in rim and column in rim)
        edges = self._bitboard_where(lambda row, column: (row in rim) != (column in rim))
        self.sizes = (width, self._bitboard_where(lambda row, column: True), corners, edges)
        first = ("XO"[row == column] if row in middle and column in middle else "-" for row, column in self.squares)
        self.start_text = f"{''.join(first)} X"
        # A balanced opening is less than a corner from level. The 4x4 board has hardly any, so there all are used.
        self.balance_margin = 0.9 if width > 4 else None
        self.is_small = width == 4

    def read_position(self, text: str) -> Position:
        marks = re.sub(r"[\s/]", "", text.partition(";")[0]).upper()  # problem files put answers after a semicolon
        if not re.fullmatch(rf"[XO.-]{{{len(self.squares)}}}[XO]", marks):
            raise NotationError(
                f"{quoted(text)} is not a position of {self.name}: "
                f"write {len(self.squares)} squares as X, O or -, then a space and the side to move"
            )
        side = self.sides.index(marks[-1])

        def discs(letter: str) -> int:
            return self._bitboard_where(lambda row, column: marks[row * self.width + column] == letter)

        return Position(self, (discs(self.sides[side]), discs(self.sides[1 - side])), side)

    def write_position(self, position: Position) -> str:
        state, own, other = position.state, self.sides[position.side], self.sides[1 - position.side]
        bits = (row * ROW + column for row, column in self.squares)
        marks = (own if state[OWN] >> bit & 1 else other if state[OTHER] >> bit & 1 else "-" for bit in bits)
        return f"{''.join(marks)} {own}"

    def write_move(self, move: int, side: int) -> str:
        return "pass" if move == PASS else f"{COLUMN_NAMES[move % ROW]}{move // ROW + 1}"

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        if not re.fullmatch("[a-h][1-8]|pass", meant := text.strip().lower()):
            raise NotationError(f"{quoted(text)} is not an Othello move: write a square like d3, or pass")
        return [move for move in legal if move == meant]

    def board_text(self, state: State, side: int) -> str:
        rows = (f"{number} {row}" for number, row in enumerate(super().board_text(state, side).splitlines(), start=1))
        return "\n".join([f"  {' '.join(COLUMN_NAMES[: self.width])}", *rows])

    def diagram(self, state: State, side: int) -> Diagram:
        plain = super().diagram(state, side)
        cells = [replace(c, name=self.write_move(c.row * ROW + c.column, side), label="") for c in plain.cells]
        row_names = [str(row + 1) for row in range(self.width)]
        return replace(plain, look="felt", cells=cells, row_names=row_names, column_names=COLUMN_NAMES[: self.width])

    def commentary(self, state: State, side: int) -> Commentary:
        owners = [cell.owner for cell in self.diagram(state, side).cells]
        counts, is_over = [owners.count(each) for each in range(2)], Position(self, state, side).outcome is not None
        text = f"{max(counts)} discs to {min(counts)}" if is_over else ""
        return Commentary(text, counts=[f"{count} disc{'s' * (count != 1)}" for count in counts])

    def _bitboard_where(self, holds: Callable[[int, int], bool]) -> int:
        return signed(sum(1 << row * ROW + column for row, column in self.squares if holds(row, column)))

    def is_idle_pass(self, position: Position, side: int) -> bool:
        """Say whether a pass changes nothing, because it is out of turn or after the end."""
        position = self.with_turn(position, side)
        return position.side != side or position.outcome is not None

    def with_turn(self, position: Position, side: int) -> Position:
        """Return the position with this side to move if its opponent must pass, and otherwise unchanged."""
        return position.play("pass") if position.side != side and position.moves() == ["pass"] else position
