"""Gomoku on 9x9: five or more stones in a line win.

selfplay train examples/gomoku.py --model conv --minutes 2
"""

from selfplay.kit import DRAWN, EMPTY, LOST, NOWHERE, ONGOING, OTHER, GridGame, Words, add_move, compiled

N = 9


@compiled
def status(sizes: Words, board: Words) -> int:
    is_full = True
    for cell in range(N * N):
        if board[cell] == EMPTY:
            is_full = False
        elif board[cell] == OTHER:
            row, column = cell // N, cell % N
            for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
                if row + 4 * down < N and 0 <= column + 4 * right < N:
                    length = 1
                    while length < 5 and board[cell + length * (down * N + right)] == OTHER:
                        length += 1
                    if length == 5:
                        return LOST
    return DRAWN if is_full else ONGOING


@compiled
def moves(sizes: Words, board: Words, children: Words) -> int:
    count = 0
    for cell in range(N * N):
        if board[cell] == EMPTY:
            add_move(sizes, board, children, count, NOWHERE, cell)
            count += 1
    return count


class Gomoku(GridGame):
    name = "gomoku"
    start_text = "/".join(["." * N] * N) + " X"
    status = status
    moves = moves
