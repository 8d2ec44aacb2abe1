"""One ply for Python, in one compiled call: it makes a move, and lists the next moves in the order of their names.

The kernel cannot spell, so it has a cache with each move's *rank*, which is the start of its name's sort key. Where a
move is missing or two ranks are equal, Python sorts the names and fills the cache. Otherwise the kernel appends them to
a Python list itself, which NumPy would take twice as long to make.
"""

import ctypes
import functools
import re
import struct
import threading
from typing import Any

import numpy as np
from numba import types

from search.bits import WORD_BYTES
from search.compiler import compiled, entry_point, loops_are_short, python_entry_point
from search.pointers import (
    INT,
    Struct,
    Words,
    address,
    advance,
    as_words,
    c_address,
    caller,
    pointer,
    struct_viewer,
    word_struct,
    words_at,
)
from search.rules import (
    ALL_MOVES,
    COUNT_BITS,
    EXTRA_TURN,
    FLAGS,
    MOVE,
    RULES,
    STATE,
    child_at,
    counts_after,
    expand,
    generate,
    is_over,
    state_after,
    status_of,
)

# A state's words, its side, the move's flags, the status, the ending counts and the moves.
Step = tuple[bytearray, int, int, int, int, list[str]]

_SLOTS = 16_381  # in the cache, for each side; a prime spreads any game's codes
_CODE, _RANK = range(2)  # the words of a slot
_REMEMBERED = 1 << 17  # names
_ILLEGAL, _UNSORTED = -2, -1  # in place of a number of moves
_NUMBER, _LONG_NUMBER = re.compile(r"\d+"), 0xD7FF

_ROOM = word_struct(
    *("rules_at", "children_at", "cache_at", "names_at", "ranks_at", "slots_at", "append_at", "count", "has_stages")
)
_call_append = caller(types.intc(INT, INT))
_room_at, _rules_at = struct_viewer(_ROOM), struct_viewer(RULES)
_WORDS = types.ByteArray(types.uint8, 1, "C")
_STEP_ARGUMENTS = (INT, _WORDS, _WORDS, INT, INT, INT, INT, types.boolean)


class Stepper:
    """Makes the plies of one game on one thread. The latest position's children are kept for the move that follows."""

    def __init__(self, game: Any) -> None:
        self._game, self._size, self._is_checked = game, game.state_words * WORD_BYTES, not game.is_built_in
        self._children = game.room_for_children()[0]
        self._children[:] = 0  # `make_move` may leave unused words as they are
        self._cache, self._names = np.zeros((2 * _SLOTS, 2), np.int64), np.empty(2 * _SLOTS, object)
        self._ranks, self._slots = np.empty((2, 2 * game.max_moves), np.int64)
        arrays = game.rules, self._children, self._cache, self._names, self._ranks, self._slots
        append_at = c_address(ctypes.pythonapi.PyList_Append)
        self._room = np.array([(*map(address, arrays), append_at, 0, not game.is_in_python)], _ROOM)
        self._room_at = address(self._room)
        self._listed: bytearray | None = None  # the state whose children are at hand
        self._step = _step.compile(_STEP_ARGUMENTS)  # this skips the dispatcher
        self.unpack = struct.Struct(f"{game.state_words}q").unpack  # turns words into a state
        self.codes: tuple[dict[str, int], dict[str, int]] = {}, {}  # of each side's moves, as they were last seen

    def step(self, words: bytearray, side: int, move: int, counts: int) -> Step | None:
        """Make the move with this code, given the draw counts. Return None if it is illegal."""
        after, is_listed, self._listed = bytearray(self._size), words is self._listed, None
        moves: list[str] = []
        count, flags, status, counts = self._step(self._room_at, words, after, id(moves), side, move, counts, is_listed)
        if self._is_checked:
            self._game.check_move_counts()
        if count == _ILLEGAL:
            return None
        self._listed, side = after, side if flags & EXTRA_TURN else 1 - side
        return after, side, flags, status, counts, self._sorted(side) if count == _UNSORTED else moves

    def moves(self, words: bytearray, side: int) -> list[str]:
        """Return a state's moves, sorted."""
        self._listed, moves = None, list[str]()
        count = _list_moves(self._room_at, words, id(moves), side)
        self._game.check_move_counts()
        self._listed = words
        return self._sorted(side) if count == _UNSORTED else moves

    def _sorted(self, side: int) -> list[str]:
        moves = self._children[: self._room["count"][0], MOVE]
        if len(self.codes[side]) > _SLOTS:
            self.codes[side].clear()
            self._cache[:] = 0  # or the moves in it would never get their codes again
        named = self._game.write_sorted(moves) or self._ranked(moves.tolist(), side)
        self.codes[side].update(named)
        return list(named)

    def _ranked(self, moves: list[int], side: int) -> dict[str, int]:
        """Return the moves by their names, sorted, and put them into the cache."""
        names, slots = [self._game.spell(move, side) for move in moves], self._slots[: len(moves)]
        keys = list(map(_sort_key, names))
        self._cache[slots, _CODE], self._names[slots] = moves, names
        self._cache[slots, _RANK] = np.array(keys, f"S{WORD_BYTES}").view(">u8") >> 2 | 1
        return {name: move for _, name, move in sorted(zip(keys, names, moves, strict=True))}


class Steppers(threading.local):
    """Holds each thread's own `Stepper`."""

    def __init__(self, game: Any) -> None:
        self.own = Stepper(game)


@functools.lru_cache(_REMEMBERED)
def _sort_key(name: str) -> bytes:
    """Return a key that compares the numbers in a move by value, so that 9-13 sorts before 10-14."""
    return _NUMBER.sub(lambda digits: _number_key(digits[0]), name).encode(errors="surrogatepass")


@functools.lru_cache(1 << 10)
def _number_key(digits: str) -> str:
    return f"\0{chr(number)}" if (number := int(digits)) < _LONG_NUMBER else f"\0{chr(_LONG_NUMBER)}{number:064}"


@python_entry_point
def _step(
    room_at: int, words: Any, after: Any, moves_at: int, side: int, move: int, counts: int, is_listed: bool
) -> tuple[int, int, int, int]:
    loops_are_short()
    room, before, state = _room_at(room_at), as_words(pointer(words)), as_words(pointer(after))
    rules, children = _rules_at(room.rules_at), words_at(room.children_at)
    if not (is_listed and room.has_stages):
        _generate(room, before, room.has_stages)
    for index in range(room.count):
        child = child_at(children, index, rules.state_words)
        if child[MOVE] == move:
            made = state_after(rules, before, child) if room.has_stages else advance(child, STATE)
            flags, counts = child[FLAGS], counts_after(rules, before, child, counts) >> COUNT_BITS
            for word in range(rules.state_words):
                state[word], made[word] = made[word], 0
            status = _generate(room, state, True)
            return _sort(room, moves_at, side if flags & EXTRA_TURN else 1 - side), flags, status, counts
    return _ILLEGAL, 0, 0, 0


@python_entry_point
def _list_moves(room_at: int, words: Any, moves_at: int, side: int) -> int:
    _generate(_room_at(room_at), as_words(pointer(words)), True)
    return _sort(_room_at(room_at), moves_at, side)


@compiled
def _generate(room: Struct, state: Words, in_stages: bool) -> int:
    """Write a state's children and their count, and return its status."""
    rules, children = _rules_at(room.rules_at), words_at(room.children_at)
    status, room.count = status_of(rules, state), 0
    if rules.moves_outlast_game or not is_over(status):
        room.count = generate(rules, state, children, ALL_MOVES) if in_stages else expand(rules, state, children)
    return status


@entry_point
def _sort(room: Struct, moves_at: int, side: int) -> int:
    """Append the children's names to a Python list by their ranks, and return their count, or `_UNSORTED`."""
    count, words, is_known, total = room.count, _rules_at(room.rules_at).state_words, True, 0
    children, ranks, slots = words_at(room.children_at), words_at(room.ranks_at), words_at(room.slots_at)
    for index in range(count):
        move = child_at(children, index, words)[MOVE]
        slots[index] = side * _SLOTS + move % _SLOTS
        cached = advance(words_at(room.cache_at), 2 * slots[index])
        ranks[index], is_known = cached[_RANK], is_known & (cached[_CODE] == move) & (cached[_RANK] != 0)
    if not is_known:
        return _UNSORTED
    places = advance(slots, count)
    for index in range(count):
        place = 0
        for other in range(count):  # this vectorises, which beats a cleverer sort on a board's worth of moves
            place += ranks[other] < ranks[index]
        places[place], total = slots[index], total + place
    if total != count * (count - 1) // 2:
        return _UNSORTED
    for index in range(count):
        _call_append(room.append_at, (moves_at, words_at(room.names_at)[places[index]]))
    return count
