"""Kalah, with six pits a side and four seeds in each.

The board's cells are numbered like this. The side to move always has the lower row and the store on the right.

    0   1  2  3  4  5  6
        7  8  9 10 11 12   13

    selfplay train examples/kalah.py
"""

from selfplay.kit import DRAWN, LOST, NOWHERE, ONGOING, WON, GridGame, Words, add_move, compiled, extra_turn

PITS = 6
THEIR_STORE, THEIR_FIRST, OUR_FIRST, OUR_STORE = 0, 1, 7, 13
SOWING = (7, 8, 9, 10, 11, 12, 13, 6, 5, 4, 3, 2, 1)  # anticlockwise, without the opponent's store


@compiled
def seeds_in_row(board: Words, first: int) -> int:
    seeds = 0
    for pit in range(first, first + PITS):
        seeds += board[pit]
    return seeds


@compiled
def store_lead(sizes: Words, board: Words) -> int:
    return board[OUR_STORE] - board[THEIR_STORE]


@compiled
def row_lead(sizes: Words, board: Words) -> int:
    return seeds_in_row(board, OUR_FIRST) - seeds_in_row(board, THEIR_FIRST)


@compiled
def final_score(sizes: Words, board: Words) -> int:
    """At the end, each side also keeps the seeds in its own row."""
    return store_lead(sizes, board) + row_lead(sizes, board)


@compiled
def status(sizes: Words, board: Words) -> int:
    if seeds_in_row(board, OUR_FIRST) and seeds_in_row(board, THEIR_FIRST):
        return ONGOING
    lead = final_score(sizes, board)
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@compiled
def moves(sizes: Words, board: Words, children: Words) -> int:
    count = 0
    for pit in range(OUR_FIRST, OUR_STORE):
        if board[pit]:
            after, last = add_move(sizes, board, children, count, pit, NOWHERE), pit  # this lifts the seeds
            for seed in range(1, board[pit] + 1):
                last = SOWING[(pit - OUR_FIRST + seed) % len(SOWING)]
                after[last] += 1
            if last == OUR_STORE:
                extra_turn(sizes, children, count)
            elif last >= OUR_FIRST and after[last] == 1 and after[last - PITS]:
                after[OUR_STORE] += 1 + after[last - PITS]
                after[last] = after[last - PITS] = 0
            count += 1
    return count


class Kalah(GridGame):
    name = "kalah"
    rules_text = (
        "Sow a pit's seeds anticlockwise. If the last falls in your store, move again. If it falls in an empty pit of "
        "yours, take it and any seeds opposite. When a row is empty, the side with more seeds wins."
    )
    clicks_text = "Click one of your pits to sow its seeds."
    start_text = "0,4,4,4,4,4,4/4,4,4,4,4,4,0 X"
    sides = ("South", "North")
    board_shape = "pits and stores"
    max_count = 48
    turns_round = True
    has_extra_turns = True
    status = status
    moves = moves
    final_score = final_score
    material_terms = {"store": (store_lead, 1.0)}
    heuristic_terms = {"store": (store_lead, 1.0), "row": (row_lead, 0.25)}
