"""This module solves endgame slices by retrograde analysis, working back from finished games one ply at a time.

A move that neither captures nor crowns leads from a slice into its mirror, which is the slice with the two sides
swapped. A slice and its mirror are therefore solved together. Captures and crownings lead into slices that have already
been solved.
"""

from collections.abc import Callable

import numpy as np

from search.bits import lowest_bit
from search.compiler import compiled, entry_point
from search.errors import SelfplayError
from search.game import Game
from search.games.draughts.board import (
    DIRECTIONS,
    KINGS,
    OTHER,
    OWN,
    STATE_WORDS,
    behind,
    slid,
    step_of,
    turned,
    variant_at,
)
from search.games.draughts.endgames.index import DRAW, Material, index_of, look_up, material_of, place, slice_size
from search.pointers import Struct, Words, advance, pointer, scratch
from search.rules import FORCED, STATE, child_at, expand, status_of
from search.support.threads import check_not_stopped

CHUNK = 1 << 20  # the most positions in one compiled call, since Ctrl-C must wait for the call to return
LOST_NOW = 1  # the byte of a position whose mover has no move
MAX_BYTE = 255

# While a slice is being solved, it is an array with these three rows and a column for each position.
VALUE = 0  # the position's byte: DRAW until a result is found, and a win may still be replaced by a quicker one
OPEN_MOVES = 1  # how many moves are not yet known to lose
SLOWEST_LOSS = 2  # the highest byte that a losing move into an already solved slice leads to


def mirror(material: Material) -> Material:
    """Return the same material with the two sides swapped."""
    return material[2], material[3], material[0], material[1]


def solve(
    game: Game, size: int, material: Material, directory: np.ndarray, report_progress: Callable[[float], object]
) -> dict[Material, np.ndarray]:
    """Solve a slice and its mirror, and return the bytes of each.

    `directory` must hold every slice that their captures and crownings lead to. `report_progress` is called with
    amounts of work that add up to about the number of positions solved.
    """
    work = {each: np.zeros((3, slice_size(size, each)), np.uint8) for each in (material, mirror(material))}
    children = game.room_for_children().ravel()
    chunks = [(each, start) for each, rows in work.items() for start in range(0, rows.shape[1], CHUNK)]
    for each, start in chunks:
        check_not_stopped()
        report_progress(_initialise(game.rules, each, work[each], start, directory, children) / 2)
    byte = LOST_NOW
    while byte <= max(rows[VALUE].max() for rows in work.values()):
        if byte == MAX_BYTE:
            raise SelfplayError(f"{game.name} has endings too long for the tables, which hold {MAX_BYTE - 2} plies")
        for each, start in chunks:
            check_not_stopped()
            found = start + np.flatnonzero(work[each][VALUE, start : start + CHUNK] == byte)
            _propagate(game.rules, each, found, byte, work[mirror(each)])
            report_progress(len(found) / 2)
        byte += 1
    report_progress(sum(np.count_nonzero(rows[VALUE] == DRAW) for rows in work.values()) / 2)
    return {each: rows[VALUE].copy() for each, rows in work.items()}


@compiled
def is_win(byte: int) -> bool:
    """Return whether this byte means that the side to move wins."""
    return byte != DRAW and byte % 2 == 0


@entry_point
def _initialise(
    game: np.ndarray, material: Material, rows: np.ndarray, start: int, directory: np.ndarray, buffer: np.ndarray
) -> int:
    """Count the open moves of each position in a chunk, and score the moves into slices that are already solved.

    Return the number of indices covered.
    """
    state, children, end = scratch(), pointer(buffer), min(start + CHUNK, rows.shape[1])
    rules, variant = game[0], variant_at(game[0].sizes)
    mirrored = (material[2], material[3], material[0], material[1])
    for index in range(start, end):
        if not place(variant, material, index, state):
            continue
        quickest_win, slowest_loss, open_moves = DRAW, 0, 0
        for number in range(expand(rules, state, children)):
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
def _propagate(game: np.ndarray, material: Material, indices: np.ndarray, byte: int, mirror_rows: np.ndarray) -> None:
    """Pass `byte`, the final value of the positions at `indices`, to their predecessors in the mirror slice."""
    state = scratch()
    for index in indices:
        place(variant_at(game[0].sizes), material, index, state)
        _visit_predecessors(game[0], state, byte, mirror_rows)


@compiled
def _visit_predecessors(rules: Struct, state: Words, byte: int, mirror_rows: np.ndarray) -> None:
    """Update each position that leads to `state` by a move that neither captures nor crowns."""
    variant, before = variant_at(rules.sizes), scratch()
    # These show the board from the previous mover's side.
    own, other, kings = turned(variant, state[OTHER]), turned(variant, state[OWN]), turned(variant, state[KINGS])
    empty, pieces = variant.board & ~(own | other), own
    while pieces:
        piece = 1 << lowest_bit(pieces)
        pieces ^= piece
        origins = behind(variant, piece) & empty
        for direction in range(DIRECTIONS if piece & kings else 0):
            origins |= slid(piece, step_of(variant, direction), empty, variant.flying_kings != 0)
        while origins:
            origin = 1 << lowest_bit(origins)
            origins ^= origin
            before[OWN], before[OTHER] = own ^ piece ^ origin, other
            before[KINGS] = kings ^ piece ^ origin if kings & piece else kings
            if status_of(rules, before) != FORCED:  # a step is illegal if a capture is compulsory
                _update_predecessor(mirror_rows, index_of(variant, before[OWN], other, before[KINGS]), byte)


@compiled
def _update_predecessor(rows: np.ndarray, index: int, byte: int) -> None:
    """Update the position at `index`, given that one of its moves leads to a position with the value `byte`."""
    if is_win(byte):
        rows[OPEN_MOVES, index] -= 1
        if rows[OPEN_MOVES, index] == 0:
            rows[VALUE, index] = max(byte, rows[SLOWEST_LOSS, index]) + 1
    elif rows[VALUE, index] == DRAW or rows[VALUE, index] > byte + 1:
        rows[VALUE, index] = byte + 1
