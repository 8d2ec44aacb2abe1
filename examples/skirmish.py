"""Skirmish, a small relative of chess, shows how to write a game with several kinds of piece.

There is no check. Whoever takes the opposing king wins, and whoever cannot move must pass.

    selfplay train examples/skirmish.py
"""

from selfplay.kit import (
    EMPTY,
    LOST,
    NOWHERE,
    ONGOING,
    GridGame,
    Words,
    add_move,
    cell_count,
    column_count,
    compiled,
    neighbour,
)

PAWN, ROOK, BISHOP, KING = 1, 2, 3, 4  # in the order of `piece_kinds`; the opponent's pieces are negative
WORTH = (0, 1, 4, 3, 0)
UP, UP_RIGHT, UP_LEFT = 0, 4, 7  # directions 0 to 3 are straight, and 4 to 7 diagonal


@compiled
def status(sizes: Words, board: Words) -> int:
    for cell in range(cell_count(sizes)):
        if board[cell] == KING:
            return ONGOING
    return LOST


@compiled
def may_go(kind: int, direction: int, is_capture: bool) -> bool:
    if kind == PAWN:
        return direction in (UP_RIGHT, UP_LEFT) if is_capture else direction == UP
    return kind == KING or (kind == ROOK) == (direction < UP_RIGHT)


@compiled
def moves(sizes: Words, board: Words, children: Words) -> int:
    count = 0
    for origin in range(cell_count(sizes)):
        kind = board[origin]
        for direction in range(8 if kind > 0 else 0):
            target = neighbour(sizes, origin, direction)
            while target != NOWHERE and board[target] <= EMPTY and may_go(kind, direction, board[target] < EMPTY):
                if kind == PAWN and target < column_count(sizes):  # the mover chooses what the pawn becomes
                    add_move(sizes, board, children, count, origin, target, ROOK)
                    add_move(sizes, board, children, count + 1, origin, target, BISHOP)
                    count += 2
                else:
                    add_move(sizes, board, children, count, origin, target)
                    count += 1
                slides_on = kind in (ROOK, BISHOP) and board[target] == EMPTY
                target = neighbour(sizes, target, direction) if slides_on else NOWHERE
    if count == 0:
        add_move(sizes, board, children, 0, NOWHERE, NOWHERE)
    return max(count, 1)


@compiled
def worth_lead(sizes: Words, board: Words) -> int:
    lead = 0
    for cell in range(cell_count(sizes)):
        lead += WORTH[board[cell]] if board[cell] > 0 else -WORTH[-board[cell]]
    return lead


class Skirmish(GridGame):
    name = "skirmish"
    rules_text = "The pieces move as in chess, but there is no check: take the king to win."
    start_text = "rbkbr/ppppp/...../...../PPPPP/RBKBR X"
    sides = ("White", "Black")
    board_shape = "chessboard"
    piece_kinds = {"P": "pawn", "R": "rook", "B": "bishop", "K": "king"}
    turns_round = True
    can_repeat = True
    max_idle_plies = 40
    status = status
    moves = moves
    material_terms = {"worth": (worth_lead, 1.0)}
