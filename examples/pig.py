"""Pig, a race to 100 with one die. Roll as often as you dare, and hold to bank the total. A 1 loses that total.

The three cells hold the mover's score, the total of this turn, and the opponent's score.

    selfplay solve examples/pig.py
    selfplay train examples/pig.py
"""

from selfplay.kit import CHANCE, ONGOING, WON, GridGame, Words, add_named_move, compiled, extra_turn, extras

GOAL, FACES = 100, 6
SCORE, TURN_TOTAL, THEIR_SCORE = range(3)
IS_ROLLING = 0  # the place of this number in the extra state
HOLD, ROLL = 0, 7  # places in `move_names`, where each face of the die has its own number


@compiled
def status(sizes: Words, board: Words) -> int:
    if board[SCORE] + board[TURN_TOTAL] >= GOAL:
        return WON
    return CHANCE if extras(sizes, board)[IS_ROLLING] else ONGOING


@compiled
def outcomes(sizes: Words, board: Words, children: Words) -> int:
    for face in range(1, FACES + 1):
        after = add_named_move(sizes, board, children, face - 1, face)
        extras(sizes, after)[IS_ROLLING] = False
        if face == 1:
            after[TURN_TOTAL] = 0
        else:
            after[TURN_TOTAL] += face
            extra_turn(sizes, children, face - 1)
    return FACES


@compiled
def moves(sizes: Words, board: Words, children: Words) -> int:
    if extras(sizes, board)[IS_ROLLING]:
        return outcomes(sizes, board, children)
    extras(sizes, add_named_move(sizes, board, children, 0, ROLL))[IS_ROLLING] = True
    extra_turn(sizes, children, 0)
    if not board[TURN_TOTAL]:
        return 1
    after = add_named_move(sizes, board, children, 1, HOLD)
    after[SCORE], after[TURN_TOTAL] = board[SCORE] + board[TURN_TOTAL], 0
    return 2


@compiled
def lead(sizes: Words, board: Words) -> int:
    return board[SCORE] - board[THEIR_SCORE]


@compiled
def at_stake(sizes: Words, board: Words) -> float:
    """Count this turn's total as it will stand, on average, after any roll that is under way."""
    return (board[TURN_TOTAL] * 5 + 20) / 6 if extras(sizes, board)[IS_ROLLING] else board[TURN_TOTAL]


class Pig(GridGame):
    name = "pig"
    rules_text = (
        "The pits hold X's score, this turn's total and O's score. Roll to add to the total, but a 1 loses it and "
        "ends your turn. Hold to bank it. The first to reach 100 wins."
    )
    start_text = "0,0,0 X"
    board_shape = "pits"
    max_count = GOAL + FACES
    turns_round = True  # this exchanges the two scores when the turn passes
    extra_state = {"rolling": 1}
    move_names = ("hold", "1", "2", "3", "4", "5", "6", "roll")
    has_chance = has_extra_turns = is_small = True
    max_plies = 4_000
    status = status
    moves = moves
    material_terms = {"lead": (lead, 0.02), "turn": (at_stake, 0.02)}
