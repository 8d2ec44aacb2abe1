"""The transposition table stores search results and evaluations by position.

A key picks a bucket of entries. A new position replaces the bucket's least useful entry, which is the shallowest,
allowing for its age.

With only a depth limit, the search must return exactly the minimax value. It then trusts an entry only at the depth to
which it was searched, and only straight after an irreversible move, where no draw depends on the path taken.
"""

import math

from search.bits import WORD_BYTES
from search.compiler import compiled
from search.engine.ordering import NO_CHILD
from search.engine.structs import BUCKET, BUCKET_ENTRIES, ENTRY
from search.evaluator import MAX_EVALUATION
from search.pointers import Struct, struct_viewer, words_at

AT_LEAST, AT_MOST = 1, 2  # these bits mark a value as a lower or an upper bound; an exact value has both
EXACT = AT_LEAST | AT_MOST
AGE_STEP = 4  # each search adds this to the age, which leaves the bits of the bound free

_AGE_MASK = 0xFF & ~EXACT
_NOT_SEARCHED = -64  # the depth of an entry that holds only an evaluation
_ENTRY_BYTES, _BUCKET_BYTES = ENTRY.itemsize, BUCKET.itemsize
_entry_at = struct_viewer(ENTRY)


@compiled
def bucket_address(search: Struct, key: int) -> int:
    return search.table_at + (key & (search.options.table_buckets - 1)) * _BUCKET_BYTES


@compiled
def entry_for(search: Struct, key: int) -> Struct:
    """Return this key's entry. If it has none, give it an empty one in place of the least useful."""
    first = bucket_address(search, key)
    for index in range(BUCKET_ENTRIES):
        entry = _entry_at(first + index * _ENTRY_BYTES)
        if entry.key == key:
            return entry
    entry = _entry_at(first)
    for index in range(1, BUCKET_ENTRIES):
        other = _entry_at(first + index * _ENTRY_BYTES)
        entry = other if _worth(search, other) < _worth(search, entry) else entry
    entry.key, entry.evaluation, entry.child = key, math.nan, NO_CHILD
    entry.depth, entry.bound_and_age = _NOT_SEARCHED, search.age & _AGE_MASK
    return entry


@compiled
def _worth(search: Struct, entry: Struct) -> int:
    """Return an entry's depth, less `AGE_STEP` for each search since it was written. An unused entry is worth least."""
    age = (search.age - (entry.bound_and_age & _AGE_MASK)) & _AGE_MASK
    return entry.depth - age - (_AGE_MASK - _NOT_SEARCHED) * (entry.key == 0)


@compiled
def clear_table(search: Struct) -> None:
    words = words_at(search.table_at)
    for word in range(search.options.table_buckets * _BUCKET_BYTES // WORD_BYTES):
        words[word] = 0


@compiled
def stored_value(search: Struct, entry: Struct, ply: int) -> float:
    """Return an entry's value, with the distance to a win or loss counted from the root."""
    return add_plies(search, float(entry.value), ply)


@compiled
def causes_cutoff(search: Struct, entry: Struct, depth: int, ply: int, counts: int, alpha: float, beta: float) -> bool:
    """Say whether the entry's value can be returned without searching the position.

    That is so if the entry is deep enough and proves the value to be outside (alpha, beta). An exact value inside the
    window is used only if the principal variation is not wanted, because the table holds no lines.
    """
    if entry.depth < depth or (search.options.by_depth_alone and (entry.depth != depth or counts != 0)):
        return False
    value, bound = stored_value(search, entry, ply), entry.bound_and_age & EXACT
    if bound == EXACT and not search.options.line:
        return True
    return (value >= beta and bound & AT_LEAST != 0) or (value <= alpha and bound & AT_MOST != 0)


@compiled
def refined(entry: Struct, estimate: float) -> float:
    """Return the entry's value if its bound shows that to be nearer the truth than an estimate, and otherwise that."""
    value = float(entry.value)
    is_nearer = entry.bound_and_age & (AT_LEAST if value > estimate else AT_MOST) != 0
    return value if is_nearer and abs(value) < MAX_EVALUATION else estimate


@compiled
def store(
    search: Struct, key: int, child: int, value: float, depth: int, ply: int, counts: int, alpha: float, beta: float
) -> None:
    """Store the value and best child from a search with the window (alpha, beta), and the kind of bound it gives."""
    entry, age = entry_for(search, key), search.age & _AGE_MASK
    bound = AT_LEAST * (value > alpha) + AT_MOST * (value < beta)
    if search.options.by_depth_alone:
        bound *= counts == 0
    elif entry.depth > depth + 1:  # ProbCut or a reduced search must not overwrite a deeper result
        entry.bound_and_age = entry.bound_and_age & EXACT | age
        return
    elif value <= alpha and entry.child != NO_CHILD:  # no move was shown to be best
        child = entry.child
    entry.value, entry.child, entry.depth = add_plies(search, value, -ply), child, depth
    entry.bound_and_age = bound | age


@compiled
def add_plies(search: Struct, value: float, plies: int) -> float:
    """Return the score of the same win or loss `plies` plies later. Other values do not change.

    The table counts the distance to a win from the stored position, whereas the search counts it from the root.
    """
    if abs(value) <= MAX_EVALUATION or not search.options.quick_wins:
        return value
    return value - plies if value > 0 else value + plies
