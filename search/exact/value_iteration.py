"""Value iteration finds the equity (the expected payoff under perfect play) of every position in a game of chance.

Positions can come back in such a game, so no order of solving them exists. Every position that can be reached is
therefore listed with its successors, and all the equities are updated from each other until they stop changing.

A position's entry in `links` is its number of groups, and then the groups. Its equity is the weighted mean, over the
groups, of the best equity in each. A player's position has one group: its moves. A chance position has one for each
outcome. An outcome after which a side may not stand pat, such as a roll in backgammon, holds that side's moves and gets
no row of its own, which saves most of the rows.
"""

import time
from dataclasses import dataclass

import numpy as np

from search.compiler import compiled, entry_point
from search.exact.budget import Budget, OutOfReachError
from search.exact.reachable import EMPTY, SLOTS_PER_POSITION, put_state, slot_of
from search.game import Game
from search.pointers import Struct, Words, advance, pointer
from search.position import State
from search.rules import (
    CHANCE,
    EXTRA_TURN,
    FLAGS,
    FORCED,
    HINT,
    STATE,
    child_at,
    expand,
    is_over,
    key_of,
    payoff_of,
    status_of,
)
from search.support.memory import MEGABYTE, allocating
from search.support.progress import progress_bar

TOLERANCE = 1e-8  # the iteration ends when no equity changes by more than this in a sweep

_CHUNK = 1 << 12  # one compiled call lists the successors of this many positions
_SWEPT_AT_ONCE = 1 << 18
_SIZE_BITS = 16  # a group begins with its weight and its size in one link, whose sign says whether the turn passes
_ROW_OVERHEAD = 8 + 8 + 4 * SLOTS_PER_POSITION  # the bytes of a row's start, its equity and its slots
_POSITION_SHARE = 0.5  # the share of the memory that the positions may take


@dataclass(frozen=True)
class EquityTable:
    """Positions with their equities for the side to move. With each, it has all that can follow."""

    game: Game
    states: np.ndarray
    equities: np.ndarray
    slots: np.ndarray  # a hash table of the rows, as in `reachable`

    @staticmethod
    def of(game: Game, states: np.ndarray, equities: np.ndarray) -> "EquityTable":
        """Build the table of these distinct states."""
        slots = np.zeros(SLOTS_PER_POSITION * len(states) + 1, np.uint32)
        _enter(game.rules, states, slots)
        return EquityTable(game, states, equities, slots)

    @staticmethod
    def empty(game: Game) -> "EquityTable":
        return EquityTable.of(game, np.zeros((0, game.state_words), np.int64), np.zeros(0))

    def look_up(self, states: np.ndarray) -> np.ndarray:
        """Return the equity of each state, or NaN for one that the table lacks."""
        found = np.empty(len(states))
        _look_up(self.game.rules, self.states, self.slots, self.equities, np.ascontiguousarray(states), found)
        return found

    def extended(self, state: State, budget: Budget, progress: bool = False) -> "EquityTable":
        """Return a table that also has this state, or raise `OutOfReachError`. The known equities do not change."""
        began, known = time.monotonic(), len(self.states)
        states, starts, links = _list_positions(self, state, budget, progress)
        equities = np.append(self.equities, np.zeros(len(states) - known))
        _set_payoffs(self.game.rules, states[known:], equities[known:])
        change = np.inf
        with progress_bar("Solving", "sweeps", progress) as bar:
            while change > TOLERANCE:
                change = 0.0
                for end in range(len(states), known, -_SWEPT_AT_ONCE):
                    change = max(change, _sweep(starts, links, equities, max(end - _SWEPT_AT_ONCE, known), end))
                    if limit := budget.spent(0, time.monotonic() - began):
                        raise OutOfReachError(f"the equities had not settled within the budget of {limit}")
                bar.update()
        del starts, links
        return EquityTable.of(self.game, states.copy(), equities)


def _list_positions(
    table: EquityTable, state: State, budget: Budget, progress: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the states, with the new ones that `state` leads to; where each new one's links start; and the links."""
    game, done, memory, began = table.game, len(table.states), budget.memory * MEGABYTE, time.monotonic()
    row_bytes = table.states.itemsize * game.state_words + _ROW_OVERHEAD
    most_links = 1 + game.max_moves * (1 + game.max_moves)  # of one position; this spare room is never used up
    rows = done + int(_POSITION_SHARE * memory) // row_bytes + most_links
    with allocating(budget.memory, "--memory"):  # only the pages that are written to take up memory
        states, starts = np.empty((rows, game.state_words), np.int64), np.empty(rows, np.int64)
        links = np.empty(memory // np.int32().nbytes + most_links, np.int32)
        slots = np.zeros(SLOTS_PER_POSITION * rows, np.uint32)
    states[:done], states[done] = table.states, state
    children, count, used = game.room_for_children(2), done + 1, 0
    _enter(game.rules, states[:count], slots)
    with progress_bar("Listing", "positions", progress) as bar:
        while done < count:
            limit = budget.spent(count, time.monotonic() - began)
            spent = (count - len(table.states)) * row_bytes + links[:used].nbytes
            if limit or count >= rows - most_links or spent >= memory:
                limit = limit or f"{budget.memory:,} MB (--memory)"
                raise OutOfReachError(f"there are over {count:,} positions, which is beyond the budget of {limit}")
            room = (rows - most_links, len(links) - most_links)
            done, count, used = _link(game.rules, states, slots, starts, links, children, done, count, used, *room)
            bar.update(count - bar.n)
    game.check_move_counts()
    return states[:count], starts, links


@compiled
def _row_of(rules: Struct, states: np.ndarray, slots: np.ndarray, count: int, state: Words) -> int:
    """Return a state's row. A new state is put in row `count`."""
    slot = slot_of(rules, states, slots, state, key_of(rules, state))
    if slots[slot] == EMPTY:
        put_state(states, slots, slot, count, state)
    return int(slots[slot]) - 1


@entry_point
def _enter(rules: np.ndarray, states: np.ndarray, slots: np.ndarray) -> None:
    """Enter all these states in an empty hash table."""
    for row in range(len(states)):
        _row_of(rules[0], states, slots, row, pointer(states[row]))


@entry_point
def _link(
    rules: np.ndarray,
    states: np.ndarray,
    slots: np.ndarray,
    starts: np.ndarray,
    links: np.ndarray,
    children: np.ndarray,
    done: int,
    count: int,
    used: int,
    most_rows: int,
    most_used: int,
) -> tuple[int, int, int]:
    """Link a chunk of rows from `done` on, while there is room. Return the new `done`, `count` and `used`.

    A link to a position is twice its row, plus one if the other side is to move there.
    """
    game, outcomes, moves, end = rules[0], pointer(children[0]), pointer(children[1]), done + _CHUNK
    while done < min(end, count) and count < most_rows and used < most_used:
        state = pointer(states[done])
        status = status_of(game, state)
        groups = 0 if is_over(status) else expand(game, state, outcomes) if status == CHANCE else 1
        starts[done], links[used], used = used, groups, used + 1
        for group in range(groups):
            members, size, weight, sign = moves, 1, 1, 1
            if status == CHANCE:
                outcome = child_at(outcomes, group, game.state_words)
                weight = outcome[HINT]
                if status_of(game, advance(outcome, STATE)) == FORCED:
                    size, sign = expand(game, advance(outcome, STATE), moves), 1 if outcome[FLAGS] & EXTRA_TURN else -1
                else:
                    members = outcome
            else:
                size = expand(game, state, moves)
            links[used], used = sign * (weight << _SIZE_BITS | size), used + 1
            for index in range(size):
                child = child_at(members, index, game.state_words)
                row = _row_of(game, states, slots, count, advance(child, STATE))
                count += row == count
                links[used], used = 2 * row + (not child[FLAGS] & EXTRA_TURN), used + 1
        done += 1
    return done, count, used


@entry_point
def _set_payoffs(rules: np.ndarray, states: np.ndarray, equities: np.ndarray) -> None:
    for row in range(len(states)):
        status = status_of(rules[0], pointer(states[row]))
        if is_over(status):
            equities[row] = payoff_of(rules[0], pointer(states[row]), status)


@entry_point
def _sweep(starts: np.ndarray, links: np.ndarray, equities: np.ndarray, first: int, end: int) -> float:
    """Update these rows' equities in place, the latest positions first, and return the largest change."""
    change = 0.0
    for row in range(end - 1, first - 1, -1):
        at, total, weights = starts[row] + 1, 0.0, 0
        for _ in range(links[starts[row]]):
            head, best = abs(links[at]), -np.inf
            weight, size = head >> _SIZE_BITS, head & (1 << _SIZE_BITS) - 1
            for member in range(at + 1, at + 1 + size):
                best = max(best, equities[links[member] >> 1] * (1 - 2 * (links[member] & 1)))
            total, weights, at = total + (best if links[at] > 0 else -best) * weight, weights + weight, at + 1 + size
        if weights:
            change, equities[row] = max(change, abs(total / weights - equities[row])), total / weights
    return change


@entry_point
def _look_up(
    rules: np.ndarray, known: np.ndarray, slots: np.ndarray, equities: np.ndarray, states: np.ndarray, found: np.ndarray
) -> None:
    for index in range(len(states)):
        state = pointer(states[index])
        slot = slot_of(rules[0], known, slots, state, key_of(rules[0], state))
        found[index] = np.nan if slots[slot] == EMPTY else equities[slots[slot] - 1]
