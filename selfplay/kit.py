"""Everything that a file with your own game needs to import. `docs/extending.md` is the guide.

A game is a subclass of `GridGame` with two `@compiled` functions, `status` and `moves`. Both see the board from the
point of view of the side to move, so the rules are written once for both sides. `board[cell]` counts the cells from 0,
row by row from the top left. A variant of draughts needs no functions: it is a subclass of `Draughts`.

Attributes:
    EMPTY: The value of `board[cell]` where there is no piece.
    OWN: The value of `board[cell]` for a piece of the side to move.
    OTHER: The value of `board[cell]` for a piece of the opponent.
    ONGOING: What `status` returns while the game is not over.
    CHANCE: What `status` returns when chance makes the next move, for example by the roll of a die.
    WON: What `status` returns when the side to move has won.
    LOST: What `status` returns when the side to move has lost, as it has after the opponent's winning move.
    DRAWN: What `status` returns when the game has ended in a draw.
    NOWHERE: The `origin` to give `add_move` for a newly placed piece. A pass has it as both `origin` and `target`.
    Words: The type annotation for `sizes`, `board` and `children`. Each is a pointer to integers. It is indexed like
        an array, but it has no length. An index out of range is an error that names its line, and so is a value outside
        -128 to 127 on a board.

Example:
    `help(GridGame)` shows a whole game, and each function's example shows a part of one.

    >>> from selfplay.kit import OTHER, OWN
    >>> OTHER == -OWN  # a board changes sides by changing its signs
    True
"""

from search.compiler import compiled
from search.games.draughts import Draughts
from search.games.grid_game import GridGame
from search.games.grid_game.board import (
    EMPTY,
    NOWHERE,
    ONGOING,
    OTHER,
    OWN,
    add_move,
    add_named_move,
    cell_count,
    column_count,
    extra_turn,
    extras,
    neighbour,
    parameter,
    row_count,
    side_to_move,
    zeros,
)
from search.pointers import Words
from search.rules import CHANCE, DRAWN, LOST, WON

__all__ = [
    "CHANCE",
    "DRAWN",
    "EMPTY",
    "LOST",
    "NOWHERE",
    "ONGOING",
    "OTHER",
    "OWN",
    "WON",
    "Draughts",
    "GridGame",
    "Words",
    "add_move",
    "add_named_move",
    "cell_count",
    "column_count",
    "compiled",
    "extra_turn",
    "extras",
    "neighbour",
    "parameter",
    "row_count",
    "side_to_move",
    "zeros",
]
