"""The earlier boards that a state of a `GridGame` remembers, as hashes, where repetition is illegal or loses.

A board's hash is the sum of its cells' hashes, as side 0 sees them, less that of the history's first board.
"""

from search.bits import WORD_BYTES, mix, scattered, wrapping_add, wrapping_multiply
from search.compiler import compiled
from search.games.grid_game import layout
from search.games.grid_game.board import EMPTY, cell_count, side_to_move
from search.pointers import Words, advance, byte_window
from search.rules import copy_words

_BYTE_BITS, _BYTE_MASK = 8, 0xFF


@compiled
def cell_hash(sizes: Words, state: Words, cell: int, value: int) -> int:
    """Hash a value in a cell of a state's board. The lowest byte is 1 and the next is the cell, unless it is empty."""
    side = side_to_move(sizes, byte_window(state, 0))
    place = sizes[sizes[layout.TURNED_AT] + cell] if side and sizes[layout.TURNED_AT] else cell
    random_bits = mix(scattered(place + 1), -value if side and not sizes[layout.MAX_COUNT] else value)
    return 0 if value == EMPTY else (random_bits << _BYTE_BITS | place) << _BYTE_BITS | 1


@compiled
def minus(key: int, other: int) -> int:
    return wrapping_add(key, wrapping_multiply(other, -1))


@compiled
def hashes_of(sizes: Words, state: Words) -> tuple[Words, int]:
    """Return the hashes of a state's boards, and the index of the last, which is that of its own board."""
    history = advance(state, sizes[layout.HISTORY_AT])
    return advance(history, layout.HASHES), history[layout.PLIES]


@compiled
def hash_after(sizes: Words, state: Words, after: Words) -> int:
    """Return the hash of the board after a move, which is still seen from the mover's side."""
    hashes, plies = hashes_of(sizes, state)
    key, old, new = hashes[plies], byte_window(state, 0), byte_window(after, 0)
    for word in range(sizes[layout.BOARD_WORDS]):
        end = min((word + 1) * WORD_BYTES, cell_count(sizes)) if after[word] != state[word] else 0
        for cell in range(word * WORD_BYTES, end):
            if new[cell] != old[cell]:
                key = wrapping_add(key, cell_hash(sizes, state, cell, new[cell]))
                key = minus(key, cell_hash(sizes, state, cell, old[cell]))
    return key


@compiled
def is_repeat(sizes: Words, state: Words, key: int) -> bool:
    """Say whether a move to a board with this hash brings back an earlier one. A pass does not."""
    (hashes, plies), occurrences = hashes_of(sizes, state), 0
    for ply in range(plies):
        occurrences += hashes[ply] == key
    return occurrences > 0 and key != hashes[plies]


@compiled
def added_cell(sizes: Words, state: Words, difference: int, value: int) -> int:
    """Return the cell that changes the hash by this much if it is filled with `value`, or else -1.

    So one pass over the history finds every placement that would repeat a board. The board must not be one that turns.
    """
    cell = difference >> _BYTE_BITS & _BYTE_MASK
    return cell if difference & _BYTE_MASK == 1 and difference == cell_hash(sizes, state, cell, value) else -1


@compiled
def extend(sizes: Words, state: Words, after: Words, key: int, has_repeated: bool) -> None:
    """Copy the used part of a state's history into `after`, and add the hash of its board."""
    earlier, history = advance(state, sizes[layout.HISTORY_AT]), advance(after, sizes[layout.HISTORY_AT])
    plies = earlier[layout.PLIES] + 1
    copy_words(advance(earlier, layout.HASHES), advance(history, layout.HASHES), plies)
    history[layout.PLIES], history[layout.HAS_REPEATED] = plies, has_repeated
    history[layout.DIGEST], history[layout.HASHES + plies] = mix(earlier[layout.DIGEST], key), key


@compiled
def clear_unused(sizes: Words, state: Words) -> None:
    """Fill the rest of a history with zeros, so that equal positions have equal words."""
    hashes, plies = hashes_of(sizes, state)
    for ply in range(plies + 1, sizes[layout.MAX_PLIES] + 1):
        hashes[ply] = 0
