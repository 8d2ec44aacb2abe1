"""The short way to write a game: one kind of piece on a rectangular board. `docs/extending.md` walks through it.

A board is a word for each cell, row by row from the top left, and always as the side to move sees it.

    status(sizes, board)             LOST, DRAWN, WON or ONGOING, for the side to move
    moves(sizes, board, children)    calls `add_move` for each legal move, and returns how many there are
"""

import re
import string
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from search.bits import WORD_BITS
from search.compiler import Kernel, address_of, compiled
from search.diagram import Diagram, Gesture
from search.errors import NotationError, SelfplayError, quoted
from search.game import Game, Kernels
from search.games.grid import grid_squares
from search.pointers import Words, advance, caller
from search.position import Position, State
from search.rules import EXPAND, FLAGS, IRREVERSIBLE, QUIET, STATE, add_child, child_at, copy_words

ONGOING = QUIET  # such a game has no quiescence
EMPTY, OWN, OTHER = 0, 1, -1
NOWHERE = -1  # a new piece comes from here, and a pass also goes here
_ROWS, _COLUMNS, _CELLS, _TURNS_ROUND, _CAN_REPEAT, _MOVES = range(6)  # the sizes
MAX_SIDE = 16

_PLACES = MAX_SIDE * MAX_SIDE + 1  # a move's identity has two digits in this base
_call_moves = caller(EXPAND)


@compiled
def row_count(sizes: Words) -> int:
    return sizes[_ROWS]


@compiled
def column_count(sizes: Words) -> int:
    return sizes[_COLUMNS]


@compiled
def cell_count(sizes: Words) -> int:
    return sizes[_CELLS]


@compiled
def add_move(sizes: Words, board: Words, children: Words, count: int, origin: int, target: int) -> Words:
    """Make move number `count`, which puts an own piece on `target`. Returns the new board, for any other changes."""
    after = add_child(children, count, cell_count(sizes), (origin + 1) * _PLACES + target + 1, IRREVERSIBLE, 0)
    copy_words(board, after, cell_count(sizes))
    if origin != NOWHERE:
        after[origin] = EMPTY
    if target != NOWHERE:
        after[target] = OWN
    return after


@compiled
def _expand(sizes: Words, board: Words, children: Words) -> int:
    """Hands each new board over to the other side."""
    count, cells = _call_moves(sizes[_MOVES], (sizes, board, children)), cell_count(sizes)
    for index in range(count):
        child = child_at(children, index, cells)
        after, more_pieces = advance(child, STATE), 0
        for cell in range(cells):
            after[cell] = -after[cell]
            more_pieces += abs(after[cell]) - abs(board[cell])
        for cell in range(cells // 2 if sizes[_TURNS_ROUND] else 0):
            after[cell], after[cells - 1 - cell] = after[cells - 1 - cell], after[cell]
        if sizes[_CAN_REPEAT] and not more_pieces:
            child[FLAGS] = 0
    return count


@compiled
def _features(sizes: Words, board: Words, bits: Words) -> None:
    for word in range(-(-2 * cell_count(sizes) // WORD_BITS)):
        bits[word] = 0
    for cell in range(cell_count(sizes)):
        feature = cell + cell_count(sizes) * (board[cell] == OTHER)
        bits[feature // WORD_BITS] |= (board[cell] != EMPTY) << feature % WORD_BITS


class GridGame(Game):
    """A subclass sets `name`, `start_text`, `status` and `moves`."""

    status: ClassVar[Kernel]
    moves: ClassVar[Kernel]
    turns_round = False  # whether each side sees the board from its own end, so that forward is always up

    sides = ("X", "O")
    pieces = ("own piece", "opposing piece")
    max_plies = 1_000

    def __init__(self) -> None:
        if missing := [name for name in ("name", "start_text", "status", "moves") if not hasattr(self, name)]:
            raise SelfplayError(f"{type(self).__name__} must also set {', '.join(missing)}")
        rows = self.start_text.split()[0].split("/")
        self.rows, self.columns = len(rows), len(rows[0])
        if max(self.rows, self.columns) > MAX_SIDE:
            raise SelfplayError(f"a board has at most {MAX_SIDE} rows and {MAX_SIDE} columns")
        self.squares, self.state_words = grid_squares(self.columns, self.rows), self.rows * self.columns
        self.turned_squares = range(self.state_words)[::-1] if self.turns_round else None
        self.max_moves = getattr(self, "max_moves", 8 * self.state_words)
        self.kernels = Kernels(type(self).status, _expand, _features)
        self._names = [f"{string.ascii_lowercase[column]}{self.rows - row}" for row, column in self.squares]

    @cached_property
    def sizes(self) -> tuple[int, ...]:  # type: ignore[override]
        moves = address_of(type(self).moves, EXPAND)
        return self.rows, self.columns, self.state_words, self.turns_round, self.can_repeat, moves

    def read_position(self, text: str) -> Position:
        if not re.fullmatch(rf"([XO.]{{{self.columns}}}/?){{{self.rows}}}\s+[XO]", marks := text.strip().upper()):
            raise NotationError(
                f"{quoted(text)} is not a position of {self.name}: write {self.rows} rows of {self.columns} marks "
                "(X, O or .) with / between them, then a space and the side to move"
            )
        cells = [EMPTY if mark == "." else OWN if mark == marks[-1] else OTHER for mark in re.findall("[XO.]", marks)]
        side = "XO".index(marks[-1])
        return Position(self, tuple(cells[:-1][:: self._direction(side)]), side)

    def write_position(self, position: Position) -> str:
        state, side = position.state, position.side
        letters = {EMPTY: ".", OWN: "XO"[side], OTHER: "OX"[side]}
        marks = "".join(letters[cell] for cell in state[:: self._direction(side)])
        return f"{'/'.join(re.findall('.' * self.columns, marks))} {letters[OWN]}"

    def write_move(self, move: int, side: int) -> str:
        names = ["", *self._names[:: self._direction(side)]]
        return "".join(names[place] for place in divmod(move, _PLACES)) or "pass"

    def board_text(self, state: State, side: int) -> str:
        rows = str(Position(self, state, side)).split()[0].split("/")
        lines = [f"{self.rows - index:2} {' '.join(row)}" for index, row in enumerate(rows)]
        return "\n".join([*lines, f"   {' '.join(string.ascii_lowercase[: self.columns])}"])

    def diagram(self, state: State, side: int) -> Diagram:
        plain = super().diagram(state[:: self._direction(side)], side)
        cells = [replace(cell, name=name, label="") for cell, name in zip(plain.cells, self._names, strict=True)]
        names = [str(self.rows - row) for row in range(self.rows)], string.ascii_lowercase[: self.columns]
        return Diagram("felt", self.rows, self.columns, cells, *names, 0 if self.turns_round else None)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        return [] if move == "pass" else [tuple(re.findall("[a-z][0-9]+", move))]

    def _direction(self, side: int) -> int:
        return -1 if side and self.turns_round else 1
