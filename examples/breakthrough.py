"""Breakthrough, Dan Troyka's race, on five rows of four.

A piece steps one row forward, straight or aslant, and captures only aslant. Whoever reaches the far row wins, and
whoever has no piece left loses.

    selfplay train examples/breakthrough.py
"""

from selfplay.kit import (
    EMPTY,
    LOST,
    ONGOING,
    OTHER,
    OWN,
    WON,
    GridGame,
    Words,
    add_move,
    cell_count,
    column_count,
    compiled,
)


@compiled
def status(sizes: Words, board: Words) -> int:
    """The side to move sits at the bottom, so the opponent's goal is the last row."""
    for cell in range(cell_count(sizes) - column_count(sizes), cell_count(sizes)):
        if board[cell] == OTHER:
            return LOST
    for cell in range(cell_count(sizes)):
        if board[cell] == OWN:  # the foremost piece can always step aslant, so the game goes on
            return WON if cell < column_count(sizes) else ONGOING
    return LOST


@compiled
def moves(sizes: Words, board: Words, children: Words) -> int:
    width, count = column_count(sizes), 0
    for origin in range(width, cell_count(sizes)):
        for sideways in (-1, 0, 1):
            if board[origin] == OWN and 0 <= origin % width + sideways < width:
                target = origin - width + sideways
                if board[target] == EMPTY or (sideways and board[target] == OTHER):
                    add_move(sizes, board, children, count, origin, target)
                    count += 1
    return count


class Breakthrough(GridGame):
    name = "breakthrough"
    start_text = "OOOO/OOOO/..../XXXX/XXXX X"
    turns_round = True
    status = status
    moves = moves
