"""This is English (American) checkers.

Black starts on squares 1-12 and moves first. Men move only forward, and kings move one square forward or back.
Capturing is compulsory and a multiple jump must be completed, but a player may choose among the captures. Crowning ends
the move. A player who cannot move loses. A game is drawn when a position occurs for the third time, or after 80 plies
without a capture or a man's move. `board.py` shows the square numbers.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from types import MappingProxyType

from search.diagram import Cell, Diagram, Gesture
from search.game import Game, Kernels
from search.games.checkers import board, moves, notation, terms, variants
from search.games.checkers.endgames.tables import TABLE, CheckersTables
from search.games.grid import windows
from search.position import Position, State
from search.support.kernel_cache import cache_root

_ROWS, _PER_ROW = 8, 4
_MAX_IRREVERSIBLE_MOVES = 2 * board.PIECES_A_SIDE * _ROWS  # a man steps at most seven times and is captured once


def _row_and_column(index: int) -> tuple[int, int]:
    rank, file = divmod(index, _PER_ROW)
    return _ROWS - 1 - rank, 2 * (_PER_ROW - 1 - file) + rank % 2


class Checkers(Game):
    """This class joins the checkers kernels with the game's notation, diagram and endgame tables."""

    name = "checkers"
    sides = notation.SIDE_NAMES
    start_text = "B:W21-32:B1-12"

    kernels = Kernels(moves.status, moves.expand, moves.features)
    state_words = board.STATE_WORDS
    max_moves = board.MAX_MOVES
    can_repeat = True
    max_idle_plies = 80
    max_plies = (_MAX_IRREVERSIBLE_MOVES + 1) * max_idle_plies

    pieces = ("own man", "own king", "opposing man", "opposing king")
    squares = tuple(_row_and_column(index) for index in range(board.SQUARES))
    turned_squares = range(board.SQUARES - 1, -1, -1)
    patterns = (*windows(squares, 4, 3), *windows(squares, 2, 4))

    hand_weighted = terms.HAND_WEIGHTED
    match_opening_plies = 3
    balance_margin = 0.5  # measured in men

    position_tag = "FEN"
    record_tags = MappingProxyType({"GameType": variants.GAME_TYPE})
    check_record = staticmethod(variants.check_variant)

    write_move = staticmethod(notation.write_move)

    def read_position(self, text: str) -> Position:
        return Position(self, *notation.read_fen(text))

    def write_position(self, position: Position) -> str:
        return notation.write_fen(position.state, position.side)

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        return notation.match_move(text, legal)

    @cached_property
    def endgames(self) -> CheckersTables | None:
        if self.kernels != Checkers.kernels:  # the tables hold only for the English rules
            return None
        return CheckersTables(cache_root() / "endgames" / f"checkers-v{TABLE.version}")

    def diagram(self, state: State, side: int) -> Diagram:
        """Draw the board as books print it, with Black at the top."""
        cells = []
        for square in range(1, board.SQUARES + 1):
            bit, (row, column) = 1 << board.bit_of(square, side), self.squares[board.SQUARES - square]
            owner = side if state[board.OWN] & bit else 1 - side if state[board.OTHER] & bit else None
            cells.append(Cell(str(square), row, column, owner, bool(state[board.KINGS] & bit), str(square)))
        return Diagram("checkered", _ROWS, _ROWS, cells, bottom_side=board.WHITE)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        return [tuple(re.split("[-x]", move))]

    def board_text(self, state: State, side: int) -> str:
        """Draw the board as text. Kings are capital letters, and an empty square shows its number."""
        rows = [["  "] * _ROWS for _ in range(_ROWS)]
        for cell in self.diagram(state, side).cells:
            letter = "" if cell.owner is None else notation.SIDE_LETTERS[cell.owner]
            rows[cell.row][cell.column] = f"({letter if cell.is_crowned else letter.lower()})" if letter else cell.name
        return "\n".join("".join(cell.center(3) for cell in row).rstrip() for row in rows)
