"""Lists every position that play can reach, by breadth-first search.

The same board counts as two positions if it can occur with either side to move.
"""

import time

import numpy as np

from search.compiler import compiled, entry_point
from search.exact.budget import Budget, OutOfReachError
from search.pointers import Struct, Words, advance, pointer
from search.position import Position
from search.rules import FLAGS, STATE, child_at, expand, is_over, key_of, mover_after, status_of
from search.support.memory import MEGABYTE, allocating
from search.support.progress import progress_bar

_CHUNK = 1 << 16  # one compiled call expands this many positions
SLOTS_PER_POSITION = 2
EMPTY = 0  # any other value in a slot of the hash table is 1 + the row of a position


def reachable(start: Position, budget: Budget, progress: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return the states that can be reached from `start`, nearest first, and the side to move in each.

    The states include finished games and `start` itself. Raise `OutOfReachError` if they exceed the budget.
    """
    game = start.game
    bytes_each = np.int64().nbytes * game.state_words + 1 + 4 * SLOTS_PER_POSITION
    room = budget.memory * MEGABYTE // bytes_each
    with allocating(budget.memory, "--memory"):
        states, sides = np.empty((room, game.state_words), np.int64), np.empty(room, np.int8)
        slots = np.zeros(SLOTS_PER_POSITION * room, np.uint32)
    sides[0] = start.side
    children, state = game.room_for_children()[0], np.array(start.state, np.int64)
    done, count = _explore(game.rules, states, sides, slots, state, children, 0, 0, 0)
    began = time.monotonic()
    with progress_bar("Counting", "positions", progress) as bar:
        while done < count:
            limit = budget.spent(count, time.monotonic() - began)
            if limit or count + game.max_moves > room:
                limit = limit or f"{budget.memory:,} MB (--memory)"
                raise OutOfReachError(
                    f"{game.name} has too many positions: over {count:,} within the budget of {limit}"
                )
            done, count = _explore(game.rules, states, sides, slots, state, children, done, done + _CHUNK, count)
            bar.update(count - bar.n)
    game.check_move_counts()
    return states[:count], sides[:count]


@entry_point
def _explore(
    rules: np.ndarray,
    states: np.ndarray,
    sides: np.ndarray,
    slots: np.ndarray,
    current: np.ndarray,
    children: np.ndarray,
    done: int,
    end: int,
    count: int,
) -> tuple[int, int]:
    """Add the children of rows `done` up to `end`, while there is room. Return the new `done` and `count`.

    `count` is the number of rows in use. The first call, in which it is 0, only enters the state `current`.
    """
    game, state = rules[0], pointer(current)
    if count == 0:
        count = _add(game, states, sides, slots, count, state, sides[0])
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
    """Append a position unless the hash table already has it, and return the new number of rows."""
    slot = slot_of(rules, states, slots, state, key_of(rules, state))
    while slots[slot] != EMPTY and sides[slots[slot] - 1] != side:
        slot = slot_of(rules, states, slots, state, slot + 1)
    if slots[slot] != EMPTY:
        return count
    put_state(states, slots, slot, count, state)
    sides[count] = side
    return count + 1


@compiled
def slot_of(rules: Struct, states: np.ndarray, slots: np.ndarray, state: Words, first: int) -> int:
    """Return the next slot from `first` on that holds this state or is empty (linear probing)."""
    slot = first % len(slots)
    while slots[slot] != EMPTY:
        same = True
        for word in range(rules.key_words):
            same &= states[slots[slot] - 1, word] == state[word]
        if same:
            break
        slot = (slot + 1) % len(slots)
    return slot


@compiled
def put_state(states: np.ndarray, slots: np.ndarray, slot: int, row: int, state: Words) -> None:
    """Write a state to this row, and make an empty slot point to it."""
    for word in range(states.shape[1]):
        states[row, word] = state[word]
    slots[slot] = row + 1
