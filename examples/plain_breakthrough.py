"""Breakthrough in ordinary Python. `breakthrough.py` is the same game, written with the kit."""

import selfplay

ROWS, COLUMNS = 5, 4


class PlainBreakthrough(selfplay.PythonGame):
    name = "plain-breakthrough"
    rules_text = "Step forward, straight or diagonally, and capture diagonally. Reach the far row to win."
    shape = (ROWS, COLUMNS)

    def start(self):
        return "O" * 2 * COLUMNS + "." * (ROWS - 4) * COLUMNS + "X" * 2 * COLUMNS, "X"

    def mover(self, state):
        return state[1]

    def moves(self, state):
        board, side = state
        ahead = -COLUMNS if side == "X" else COLUMNS
        return [
            (cell, cell + ahead + step)
            for cell, piece in enumerate(board)
            if piece == side
            for step in (-1, 0, 1)
            if 0 <= cell % COLUMNS + step < COLUMNS and board[cell + ahead + step] not in (side if step else "XO")
        ]

    def play(self, state, move):
        board, side = list(state[0]), state[1]
        board[move[0]], board[move[1]] = ".", side
        return "".join(board), "O" if side == "X" else "X"

    def result(self, state):
        board = state[0]
        if "X" in board[:COLUMNS] or "O" not in board:
            return 1
        return -1 if "O" in board[-COLUMNS:] or "X" not in board else None
