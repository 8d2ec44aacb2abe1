"""Retrograde analysis: work back from the ends, one ply at a time.

A plain move leads from a slice into its mirror, the one with the sides swapped, so the two are solved together.
Captures and crownings lead into slices that are already known.
"""

from collections.abc import Callable

import numpy as np

from search.bits import lowest_bit
from search.compiler import compiled, entry_point
from search.games.checkers import moves
from search.games.checkers.board import BOARD, KINGS, MAX_MOVES, OTHER, OWN, STATE_WORDS, ahead, behind, turned
from search.games.checkers.endgames.index import DRAW, Material, index_of, look_up, material_of, place, slice_size
from search.pointers import Words, advance, pointer, scratch
from search.rules import STATE, child_at
from search.support.threads import check_not_stopped

CHUNK = 1 << 20  # positions in one compiled call, which Ctrl-C has to wait for
LOST_NOW = 1  # the byte of a position without moves

# The rows of a slice as it is being solved.
VALUE = 0  # DRAW until a result is found; a win may yet be shortened
OPEN_MOVES = 1  # moves not yet known to lose
SLOWEST_LOSS = 2  # the highest byte among the known slices' wins that it can move into


def mirror(material: Material) -> Material:
    return material[2], material[3], material[0], material[1]


def solve(material: Material, directory: np.ndarray, advanced: Callable[[float], object]) -> dict[Material, np.ndarray]:
    """The slice and its mirror. `advanced` is told of the work done, which adds up to about their size."""
    work = {each: np.zeros((3, slice_size(each)), np.uint8) for each in (material, mirror(material))}
    children = np.empty(MAX_MOVES * (STATE + STATE_WORDS), np.int64)
    chunks = [(each, start) for each, rows in work.items() for start in range(0, rows.shape[1], CHUNK)]
    for each, start in chunks:
        check_not_stopped()
        advanced(_look_ahead(each, work[each], start, directory, children) / 2)
    byte = LOST_NOW
    while byte <= max(rows[VALUE].max() for rows in work.values()):
        for each, start in chunks:
            check_not_stopped()
            found = start + np.flatnonzero(work[each][VALUE, start : start + CHUNK] == byte)
            _pass_back(each, found, byte, work[mirror(each)])
            advanced(len(found) / 2)
        byte += 1
    advanced(sum(np.count_nonzero(rows[VALUE] == DRAW) for rows in work.values()) / 2)
    return {each: rows[VALUE].copy() for each, rows in work.items()}


@compiled
def is_win(byte: int) -> bool:
    return byte != DRAW and byte % 2 == 0


@entry_point
def _look_ahead(material: Material, rows: np.ndarray, start: int, directory: np.ndarray, buffer: np.ndarray) -> int:
    """Count each position's moves, and settle those that leave the two slices."""
    state, children, end = scratch(), pointer(buffer), min(start + CHUNK, rows.shape[1])
    mirrored = (material[2], material[3], material[0], material[1])
    for index in range(start, end):
        if not place(material, index, state):
            continue
        quickest_win, slowest_loss, open_moves = DRAW, 0, 0
        for number in range(moves.expand(state, state, children)):  # checkers has no sizes to pass
            child = advance(child_at(children, number, STATE_WORDS), STATE)
            byte = DRAW if child[OWN] else LOST_NOW
            if child[OWN] and material_of(child[OWN], child[OTHER], child[KINGS]) != mirrored:
                byte = look_up(pointer(directory), child)
            if is_win(byte):
                slowest_loss = max(slowest_loss, byte)
                continue
            open_moves += 1
            if byte != DRAW and (quickest_win == DRAW or byte + 1 < quickest_win):
                quickest_win = byte + 1
        rows[VALUE, index] = quickest_win if open_moves else slowest_loss + 1
        rows[OPEN_MOVES, index], rows[SLOWEST_LOSS, index] = open_moves, slowest_loss
    return end - start


@entry_point
def _pass_back(material: Material, indices: np.ndarray, byte: int, earlier: np.ndarray) -> None:
    """These positions' value is final. Tell every position of the mirror that has a plain move to one of them."""
    state = scratch()
    for index in indices:
        place(material, index, state)
        _take_back_moves(state, byte, earlier)


@compiled
def _take_back_moves(state: Words, byte: int, earlier: np.ndarray) -> None:
    own, other, kings = turned(state[OTHER]), turned(state[OWN]), turned(state[KINGS])  # as the last mover sees it
    empty, pieces = BOARD & ~(own | other), own
    while pieces:
        piece = 1 << lowest_bit(pieces)
        pieces ^= piece
        origins = (behind(piece) | ahead(piece & kings)) & empty
        while origins:
            origin = 1 << lowest_bit(origins)
            origins ^= origin
            own_before, kings_before = own ^ piece ^ origin, kings ^ piece ^ origin if kings & piece else kings
            if not moves.jumpers_of(own_before, other, kings_before):  # else it had to capture
                _learn(earlier, index_of(own_before, other, kings_before), byte)


@compiled
def _learn(rows: np.ndarray, index: int, byte: int) -> None:
    """One of this position's moves leads to a position of value `byte`."""
    if is_win(byte):
        rows[OPEN_MOVES, index] -= 1
        if rows[OPEN_MOVES, index] == 0:
            rows[VALUE, index] = max(byte, rows[SLOWEST_LOSS, index]) + 1
    elif rows[VALUE, index] == DRAW or rows[VALUE, index] > byte + 1:
        rows[VALUE, index] = byte + 1
