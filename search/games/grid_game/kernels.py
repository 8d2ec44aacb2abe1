"""Kernels that wrap the functions that a `GridGame`'s author wrote, to meet the contract in `search.rules`."""

import numpy as np
from numba import types

from search.bits import WORD_BITS, shift_down, wrapping_add
from search.compiler import compiled, loops_are_short
from search.games.cell_sets import Cells, size_of
from search.games.grid_game import history, layout
from search.games.grid_game.board import EMPTY, NOWHERE, ONGOING, add_move, cell_count, extras
from search.pointers import (
    BYTES,
    INT,
    WORDS,
    Bytes,
    Reals,
    Struct,
    Words,
    advance,
    byte_window,
    bytes_between,
    caller,
    scratch,
    words_at,
)
from search.rules import (
    ALL_MOVES,
    EXTRA_TURN,
    FLAGS,
    HINT,
    IRREVERSIBLE,
    LOST,
    MAX_MOVES,
    MOVE,
    NOISY_MOVES,
    SIGNATURES,
    STATE,
    WON,
    add_child,
    child_at,
    copy_words,
)

# The signatures of the author's functions: `status` or `final_score`, `moves`, and a hand-weighted term.
STATUS, MOVES, TERM = INT(WORDS, BYTES), INT(WORDS, BYTES, WORDS), types.float64(WORDS, BYTES)

_WORD_SHIFT = WORD_BITS.bit_length() - 1  # Numba's // and % are slower, since they allow for negative numbers
_LOW_BITS, _ONES = 0x7F7F7F7F7F7F7F7F, 0x0101010101010101
_MOST = 127  # the largest value of a byte
_call_moves, _call_status, _call_term = caller(MOVES), caller(STATUS), caller(TERM)
_call_generate, _call_make_move = caller(SIGNATURES["generate"]), caller(SIGNATURES["make_move"])


@compiled
def board_of(sizes: Words, state: Words) -> Bytes:
    """Return a state's board, as the author's functions take it."""
    return byte_window(state, cell_count(sizes))


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    """Run both of the game's stages, and clear the unused end of each history."""
    count, words = (
        _call_generate(sizes[layout.GENERATE], (sizes, state, children, np.int64(ALL_MOVES))),
        sizes[layout.STATE_WORDS],
    )
    for index in range(min(count, MAX_MOVES + 1)):  # the caller reports a count that is too high
        child = child_at(children, index, words)
        _call_make_move(sizes[layout.MAKE_MOVE], (sizes, state, child[MOVE], advance(child, STATE)))
        if sizes[layout.HISTORY_AT]:
            history.clear_unused(sizes, advance(child, STATE))
    return count


@compiled
def generate(sizes: Words, state: Words, children: Words, stage: int) -> int:
    """Call the author's `moves`, which leaves each board as the mover sees it, and drop any forbidden repetitions."""
    if stage == NOISY_MOVES:
        return 0
    listed, count = _call_moves(sizes[layout.MOVES], (sizes, board_of(sizes, state), children)), 0
    if not sizes[layout.FORBIDS_REPEATS] or listed <= 0:
        return listed
    for index in range(min(listed, MAX_MOVES + 1)):
        child = child_at(children, index, sizes[layout.STATE_WORDS])
        if not history.is_repeat(sizes, state, history.hash_after(sizes, state, advance(child, STATE))):
            copy_words(child, child_at(children, count, sizes[layout.STATE_WORDS]), STATE + sizes[layout.BOARD_WORDS])
            count += 1
    if not count:  # a side whose every move is forbidden must pass
        add_move(sizes, board_of(sizes, state), children, count, NOWHERE, NOWHERE)
    return max(count, 1)


@compiled
def make_move(sizes: Words, state: Words, move: int, after: Words) -> None:
    """Make the board that `generate` left in a child into the state of the side that moves next."""
    child = advance(after, -STATE)
    changes_side = not child[FLAGS] & EXTRA_TURN
    if sizes[layout.CAN_REPEAT] and changes_side and _pieces_on(sizes, after) == _pieces_on(sizes, state):
        child[FLAGS] &= ~IRREVERSIBLE  # a move that leaves the number of pieces unchanged counts as reversible
    if sizes[layout.HISTORY_AT]:
        key = history.hash_after(sizes, state, after)
        history.extend(
            sizes, state, after, key, not sizes[layout.FORBIDS_REPEATS] and history.is_repeat(sizes, state, key)
        )
    if changes_side:
        turn_board(sizes, after, after)
    set_side(sizes, state, after, changes_side)


@compiled
def list_move(sizes: Words, children: Words, count: int, move: int) -> int:
    """Add a move without its board, in a game that has its own stages, and return the new count."""
    add_child(children, count, sizes[layout.STATE_WORDS], move, IRREVERSIBLE, 1)
    return count + 1


@compiled
def list_placements(sizes: Words, children: Words, count: int, cells: Cells) -> int:
    """Do as `list_move` does for a new piece on each of these cells, in the order that the parameters give."""
    words, order, stride = scratch(), advance(sizes, sizes[layout.PARAMETERS_AT]), STATE + sizes[layout.STATE_WORDS]
    words[0], words[1], words[2] = cells
    at, end = count * stride, (count + size_of(cells)) * stride
    while at < end:
        cell, order = order[0], advance(order, 1)
        children[at + MOVE], children[at + FLAGS], children[at + HINT] = cell + 1, IRREVERSIBLE, 1
        at += stride & -(words[cell >> _WORD_SHIFT] >> (cell & WORD_BITS - 1) & 1)  # a branch would cost more
    return count + size_of(cells)


@compiled
def turn_board(sizes: Words, state: Words, after: Words) -> None:
    """Write a state's board as the other side sees it, perhaps in the same place."""
    loops_are_short()
    signs, swaps = advance(sizes, sizes[layout.SIGNS_AT]), advance(sizes, sizes[layout.SWAPS_AT])
    for word in range(sizes[layout.BOARD_WORDS]):
        inverted = state[word] ^ signs[word]  # adding 1 to each inverted byte, with no carry out of it, negates it
        after[word] = wrapping_add(inverted & _LOW_BITS, signs[word] & _ONES) ^ (inverted & ~_LOW_BITS)
    board = board_of(sizes, after)
    for swap in range(sizes[layout.SWAP_COUNT]):
        one, other = swaps[2 * swap], swaps[2 * swap + 1]
        board[one], board[other] = board[other], board[one]


@compiled
def set_side(sizes: Words, state: Words, after: Words, changes_side: bool) -> None:
    """Write the side to move after a move, if the game's states hold it."""
    if sizes[layout.SIDE_AT]:
        board_of(sizes, after)[sizes[layout.SIDE_AT]] = board_of(sizes, state)[sizes[layout.SIDE_AT]] ^ changes_side


@compiled
def _cells_between(sizes: Words, board: Bytes, first: int, low: int, high: int) -> int:
    """Return a bit for each of the 64 cells from `first` on, which is set if its value is from `low` to `high`."""
    return (
        bytes_between(advance(board, first), cell_count(sizes) - first, low, high) if first < cell_count(sizes) else 0
    )


@compiled
def cells_holding(sizes: Words, board: Bytes, value: int) -> Cells:
    """Return the set of the cells that hold a value, on a board that is small enough for `search.games.cell_sets`."""
    return (
        _cells_between(sizes, board, 0, value, value),
        _cells_between(sizes, board, WORD_BITS, value, value),
        _cells_between(sizes, board, 2 * WORD_BITS, value, value),
    )


@compiled
def _pieces_on(sizes: Words, state: Words) -> int:
    board, count = board_of(sizes, state), 0
    for cell in range(cell_count(sizes)):
        count += board[cell] if sizes[layout.MAX_COUNT] else board[cell] != EMPTY
    return count


@compiled
def status(sizes: Words, state: Words) -> int:
    """Call the author's `status`. The game also ends when the last move repeated a board, or the history is full."""
    board, at = board_of(sizes, state), sizes[layout.HISTORY_AT]
    found = WON if at and state[at + layout.HAS_REPEATED] else _call_status(sizes[layout.STATUS], (sizes, board))
    if not at or found != ONGOING or state[at + layout.PLIES] < sizes[layout.MAX_PLIES]:
        return found
    lead = _call_status(sizes[layout.FINAL_SCORE], (sizes, board)) if sizes[layout.FINAL_SCORE] else 0
    return max(LOST, min(lead, WON))


@compiled
def margin(sizes: Words, state: Words) -> int:
    """Call the author's `final_score`. A side that has lost by repeating a board loses by at least one."""
    lead, at = _call_status(sizes[layout.FINAL_SCORE], (sizes, board_of(sizes, state))), sizes[layout.HISTORY_AT]
    return max(lead, 1) if at and state[at + layout.HAS_REPEATED] else lead


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    """Write an input for each kind of piece on each cell, or for each count that a cell reaches, and then the rest."""
    loops_are_short()
    board, cells, squares, kinds = board_of(sizes, state), cell_count(sizes), sizes[layout.SQUARES], sizes[layout.KINDS]
    for word in range(sizes[layout.FEATURE_WORDS]):
        bits[word] = 0
    for first in range(0, cells, WORD_BITS):
        for kind in range(1, kinds + 1):
            most, at = kind if kind < kinds else _MOST, (kind - 1) * squares + first
            _set_bits(bits, at, _cells_between(sizes, board, first, kind, most))
            _set_bits(bits, at + kinds * squares, _cells_between(sizes, board, first, -most, -kind))
        for plane in range(sizes[layout.MAX_COUNT]):
            reached = _cells_between(sizes, board, first, plane + 1, _MOST)
            if not reached:
                break
            _set_bits(bits, plane * squares + first, reached)

    # Each value of the extra state has a square of its own, past the cells, and so has the side to move.
    square = cells
    for index in range(sizes[layout.EXTRAS]):
        value, limit = np.int64(extras(sizes, board)[index]), sizes[sizes[layout.EXTRA_LIMITS_AT] + index]
        _set_bits(bits, square + min(max(value, 1), limit) - 1, value > 0)
        square += limit
    if square < squares:
        side = board[sizes[layout.SIDE_AT]]
        _set_bits(bits, side * kinds * squares + square, kinds > 0 or side > 0)


@compiled
def _set_bits(bits: Words, first: int, more: int) -> None:
    """Add a word of bits to a bit set, from bit `first` on."""
    word, places = first >> _WORD_SHIFT, first & WORD_BITS - 1
    rest = shift_down(shift_down(more, 1), WORD_BITS - 1 - places)
    bits[word] |= more << places
    bits[word + (rest != 0)] |= rest


@compiled
def move_square(sizes: Words, state: Words, move: int) -> int:
    """Return a move's target, or its origin if it has none."""
    if move < layout.MOVE_BASE:
        return move - 1
    return (
        NOWHERE
        if move >= layout.NAMED
        else (move % layout.MOVE_BASE or move // layout.MOVE_BASE % layout.MOVE_BASE) - 1
    )


@compiled
def piece_lead(sizes: Words, board: Bytes) -> int:
    """Return the mover's pieces minus the opponent's. Of counts, the mover has those in the lower half of the board."""
    cells, lead = cell_count(sizes), 0
    for cell in range(cells):
        is_lower = max(-1, min(2 * cell + 1 - cells, 1))
        lead += board[cell] * is_lower if sizes[layout.MAX_COUNT] else (board[cell] > 0) - (board[cell] < 0)
    return lead


@compiled
def weighted_terms(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Evaluate a weighted sum of terms. `dimensions` holds their number, and the index of the first."""
    sizes, value = words_at(rules.sizes), 0.0
    for term in range(dimensions[0]):
        function = sizes[sizes[layout.TERMS_AT] + dimensions[1] + term]
        value += weights[term] * _call_term(function, (sizes, board_of(sizes, state)))
    return value
