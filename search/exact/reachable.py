"""Every position that play can reach, found breadth first. The same board with the other side to move is another."""

import time

import numpy as np

from search.compiler import compiled, entry_point
from search.exact.budget import MEGABYTE, Budget, OutOfReachError
from search.pointers import Struct, Words, advance, pointer
from search.position import Position
from search.rules import FLAGS, STATE, child_at, copy_words, expand, is_over, key_of, mover_after, status_of
from search.support.progress import progress_bar

_CHUNK = 1 << 16  # positions in one compiled call
_SLOTS_PER_POSITION = 2
_EMPTY = 0  # a slot holds 1 + a position's row


def reachable(start: Position, budget: Budget, progress: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The states and their sides to move, the nearest first. Finished games and the start are among them."""
    game = start.game
    bytes_each = 8 * game.state_words + 1 + 4 * _SLOTS_PER_POSITION
    room = budget.memory * MEGABYTE // bytes_each
    try:
        states, sides = np.empty((room, game.state_words), np.int64), np.empty(room, np.int8)
        slots = np.zeros(_SLOTS_PER_POSITION * room, np.uint32)
    except MemoryError:
        raise OutOfReachError(f"this machine has no {budget.memory:,} MB to spare: lower --memory") from None
    states[0], sides[0] = start.state, start.side
    children = game.room_for_children()[0]
    done, count = _explore(game.rules, states, sides, slots, children, 0, 0, 0)
    began = time.monotonic()
    with progress_bar("Counting", "positions", progress) as bar:
        while done < count:
            limit = budget.spent(count, time.monotonic() - began)
            if limit or count + game.max_moves > room:
                limit = limit or f"{budget.memory:,} MB (--memory)"
                raise OutOfReachError(
                    f"{game.name} has too many positions: over {count:,} within the budget of {limit}"
                )
            done, count = _explore(game.rules, states, sides, slots, children, done, done + _CHUNK, count)
            bar.update(count - bar.n)
    return states[:count], sides[:count]


@entry_point
def _explore(
    rules: np.ndarray,
    states: np.ndarray,
    sides: np.ndarray,
    slots: np.ndarray,
    children: np.ndarray,
    done: int,
    end: int,
    count: int,
) -> tuple[int, int]:
    """Add the children of rows `done` to `end`, while there is room. The first call only enters row 0."""
    game = rules[0]
    if count == 0:
        count = _add(game, states, sides, slots, count, pointer(states[0]), sides[0])
    while done < min(end, count) and count + game.max_moves <= len(states):
        state = pointer(states[done])
        for index in range(0 if is_over(status_of(game, state)) else expand(game, state, pointer(children))):
            child = child_at(pointer(children), index, game.state_words)
            side = mover_after(sides[done], child[FLAGS])
            count = _add(game, states, sides, slots, count, advance(child, STATE), side)
        done += 1
    return done, count


@compiled
def _add(
    rules: Struct, states: np.ndarray, sides: np.ndarray, slots: np.ndarray, count: int, state: Words, side: int
) -> int:
    slot = key_of(rules, state) % len(slots)
    while slots[slot] != _EMPTY:
        row = int(slots[slot]) - 1
        same = sides[row] == side
        for word in range(rules.state_words):
            same &= states[row, word] == state[word]
        if same:
            return count
        slot = (slot + 1) % len(slots)
    copy_words(state, pointer(states[count]), rules.state_words)
    sides[count], slots[slot] = side, count + 1
    return count + 1
