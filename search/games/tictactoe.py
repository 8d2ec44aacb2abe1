"""Tic-tac-toe. X moves first, and three in a line win.

0 1 2      A move is a cell's number.
3 4 5      A position is the nine cells in this order, such as `X.O......`.
6 7 8
"""

import re
from collections.abc import Sequence
from types import MappingProxyType

from search.bits import count_bits
from search.compiler import compiled
from search.errors import NotationError, quoted
from search.evaluator import HandWeighted, always_even
from search.game import Game, Kernels
from search.games.grid import diagonals, grid_squares, grid_symmetries, windows
from search.pointers import Reals, Struct, Words
from search.position import Position, State
from search.rules import DRAWN, IRREVERSIBLE, LOST, QUIET, add_child

WIDTH, CELLS = 3, 9
FULL = (1 << CELLS) - 1
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # an octal digit is a row
LINES_THROUGH = (3, 2, 3, 2, 4, 2, 3, 2, 3)

OWN, OTHER = range(2)
STATE_WORDS = 2
ONE, TWO = range(2)  # the heuristic's weights


@compiled
def status(sizes: Words, state: Words) -> int:
    for line in LINES:
        if state[OTHER] & line == line:
            return LOST
    return DRAWN if state[OWN] | state[OTHER] == FULL else QUIET


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    count = 0
    for cell in range(CELLS):
        if not (state[OWN] | state[OTHER]) >> cell & 1:
            child = add_child(children, count, STATE_WORDS, cell, IRREVERSIBLE, LINES_THROUGH[cell])
            child[OWN], child[OTHER] = state[OTHER], state[OWN] | 1 << cell
            count += 1
    return count


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    bits[0] = state[OWN] | state[OTHER] << CELLS


@compiled
def open_lines(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Lines that only one side has marked, weighted by whether it has one mark there or two."""
    value = 0.0
    for line in LINES:
        own, other = count_bits(state[OWN] & line), count_bits(state[OTHER] & line)
        if (own == 0) != (other == 0):
            worth = weights[ONE] if own + other == 1 else weights[TWO]
            value += worth if own else -worth
    return value


class TicTacToe(Game):
    name = "tictactoe"
    sides = ("X", "O")
    transcript_move = "[0-9]"
    start_text = "." * CELLS

    kernels = Kernels(status, expand, features)
    state_words = STATE_WORDS
    max_moves = max_plies = CELLS

    pieces = ("own mark", "opposing mark")
    squares = grid_squares(WIDTH, WIDTH)
    symmetries = grid_symmetries(WIDTH)
    patterns = (*windows(squares, 2, 3), *diagonals(squares, 3))

    hand_weighted = MappingProxyType(
        {"material": HandWeighted(always_even, {}), "heuristic": HandWeighted(open_lines, {"one": 1.0, "two": 3.0})}
    )
    match_opening_plies = 1
    is_small = True

    def read_position(self, text: str) -> Position:
        cells = re.sub(r"[\s/|]", "", text).upper()
        refusal = f"{quoted(text)} is not a tic-tac-toe position"
        if not re.fullmatch(r"[XO._-]{9}", cells):
            raise NotationError(f"{refusal}: write nine cells, row by row, like X.O......")
        side = cells.count("X") - cells.count("O")
        if side not in (0, 1):
            raise NotationError(f"{refusal}: X moves first, so X has as many marks as O or one more")
        marks = [sum(1 << cell for cell in range(CELLS) if cells[cell] == letter) for letter in self.sides]
        if any(marks[side] & line == line for line in LINES):
            raise NotationError(f"{refusal}: play went on after {self.sides[side]} had won")
        return Position(self, (marks[side], marks[1 - side]), side)

    def write_position(self, position: Position) -> str:
        state, own, other = position.state, self.sides[position.side], self.sides[1 - position.side]
        return "".join(own if state[OWN] >> c & 1 else other if state[OTHER] >> c & 1 else "." for c in range(CELLS))

    def write_move(self, move: int, side: int) -> str:
        return str(move)

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        if not re.fullmatch("[0-8]", text.strip()):
            raise NotationError(f"{quoted(text)} is not a tic-tac-toe move: write a cell from 0 to 8, row by row")
        return [move for move in legal if move == text.strip()]
