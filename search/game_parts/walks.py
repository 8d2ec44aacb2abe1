"""Compiled loops that call a game's kernels on NumPy arrays, for the methods of `Game` with the same names.

`rules` is always an array of one `RULES` struct. Compiled code cannot allocate, so callers pass in the output arrays.
"""

import numpy as np

from search.bits import fraction, mix
from search.compiler import entry_point
from search.pointers import advance, pointer, scratch
from search.rules import (
    FLAGS,
    MOVE,
    STATE,
    child_at,
    copy_words,
    draw_outcome,
    expand,
    generate,
    is_over,
    key_of,
    margin_of,
    mover_after,
    payoff_of,
    square_of_move,
    state_after,
    status_of,
    write_features,
    write_inputs,
)


@entry_point
def statuses(rules: np.ndarray, states: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(states)):
        found[row] = status_of(rules[0], pointer(states[row]))


@entry_point
def keys(rules: np.ndarray, states: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(states)):
        found[row] = key_of(rules[0], pointer(states[row]))


@entry_point
def features(rules: np.ndarray, states: np.ndarray, bits: np.ndarray) -> None:
    for row in range(len(states)):
        write_features(rules[0], pointer(states[row]), pointer(bits[row]))


@entry_point
def inputs(rules: np.ndarray, states: np.ndarray, bits: np.ndarray) -> None:
    room = scratch()
    for row in range(len(states)):
        write_inputs(rules[0], pointer(states[row]), room)
        copy_words(room, pointer(bits[row]), bits.shape[1])


@entry_point
def move_squares(rules: np.ndarray, states: np.ndarray, moves: np.ndarray, squares: np.ndarray) -> None:
    for row in range(len(moves)):
        squares[row] = square_of_move(rules[0], pointer(states[row]), moves[row])


@entry_point
def staged_successors(rules: np.ndarray, state: np.ndarray, stage: int, children: np.ndarray) -> int:
    """Write the children of one stage of move generation, with their states, and return how many there are."""
    count = generate(rules[0], pointer(state), pointer(children), stage)
    for index in range(count):
        state_after(rules[0], pointer(state), pointer(children[index]))
    return count


@entry_point
def payoff(rules: np.ndarray, state: np.ndarray) -> int:
    return payoff_of(rules[0], pointer(state), status_of(rules[0], pointer(state)))


@entry_point
def drawn_outcome(rules: np.ndarray, state: np.ndarray, children: np.ndarray, seed: int) -> int:
    count = expand(rules[0], pointer(state), pointer(children))
    return children[draw_outcome(rules[0], pointer(children), count, seed), MOVE]


@entry_point
def margin(rules: np.ndarray, state: np.ndarray) -> int:
    return margin_of(rules[0], pointer(state))


@entry_point
def successors(rules: np.ndarray, state: np.ndarray, children: np.ndarray) -> int:
    """Write the children of a state, which may be a finished game, and return how many there are."""
    if is_over(status_of(rules[0], pointer(state))) and not rules[0].moves_outlast_game:
        return 0
    return expand(rules[0], pointer(state), pointer(children))


@entry_point
def all_successors(
    rules: np.ndarray, states: np.ndarray, counts: np.ndarray, room: np.ndarray, found: np.ndarray
) -> None:
    """Write each state's number of children to `counts`, and the children to `found` as far as they fit.

    `room` is a temporary buffer for the children of one state.
    """
    used = 0
    for row in range(len(states)):
        counts[row] = successors(rules, states[row], room)
        if used + counts[row] <= len(found):
            copy_words(pointer(room), advance(pointer(found), used * room.shape[1]), counts[row] * room.shape[1])
        used += counts[row]


@entry_point
def random_walks(
    rules: np.ndarray, states: np.ndarray, sides: np.ndarray, plies: np.ndarray, seeds: np.ndarray, children: np.ndarray
) -> None:
    """Play `plies[row]` random moves from each state, and update the state and its side to move in place.

    A walk stops early if its next move would end the game, and then lowers its entry in `plies`.
    """
    game = rules[0]
    for row in range(len(states)):
        state = pointer(states[row])
        for ply in range(plies[row]):
            choice = int(fraction(mix(seeds[row], ply)) * expand(game, state, pointer(children)))
            child = child_at(pointer(children), choice, game.state_words)
            if is_over(status_of(game, advance(child, STATE))):
                plies[row] = ply
                break
            copy_words(advance(child, STATE), state, game.state_words)
            sides[row] = mover_after(sides[row], child[FLAGS])
