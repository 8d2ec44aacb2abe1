"""The transposition table: one entry to a slot, and a new position always replaces an old one.

Under a depth limit alone the search must give exactly minimax's value. It then trusts an entry only at the very
depth it was searched to, and only straight after an irreversible move, where no draw depends on the way there.
"""

from search.compiler import compiled
from search.engine.structs import ENTRY
from search.evaluator import MAX_EVALUATION
from search.pointers import Struct, struct_viewer

AT_LEAST, AT_MOST = 1, 2  # an exact value is both

_ENTRY_BYTES = ENTRY.itemsize
_entry_at = struct_viewer(ENTRY)


@compiled
def slot_for(search: Struct, key: int) -> Struct:
    return _entry_at(search.table_at + (key & (search.options.table_entries - 1)) * _ENTRY_BYTES)


@compiled
def clear_table(search: Struct) -> None:
    for index in range(search.options.table_entries):
        entry = slot_for(search, index)
        entry.key, entry.value, entry.child, entry.depth, entry.bound = 0, 0.0, 0, 0, 0


@compiled
def stored_value(search: Struct, entry: Struct, ply: int) -> float:
    return add_plies(search, float(entry.value), ply)


@compiled
def causes_cutoff(
    search: Struct, entry: Struct, depth: int, ply: int, reversible: int, alpha: float, beta: float
) -> bool:
    """Whether the entry puts the value outside the window. One inside it is searched if its line is wanted."""
    if entry.depth < depth or (search.options.by_depth_alone and (entry.depth != depth or reversible > 0)):
        return False
    value = stored_value(search, entry, ply)
    if entry.bound == AT_LEAST + AT_MOST and not search.options.line:
        return True
    return (value >= beta and entry.bound & AT_LEAST != 0) or (value <= alpha and entry.bound & AT_MOST != 0)


@compiled
def store(
    search: Struct, key: int, child: int, value: float, depth: int, ply: int, reversible: int, alpha: float, beta: float
) -> None:
    entry = slot_for(search, key)
    if entry.key == key and not search.options.by_depth_alone:
        if entry.depth > depth + 1:  # a trial or a reduced search must not wipe out what a full one found
            return
        if value <= alpha:  # no move was shown to be best
            child = entry.child
    entry.key, entry.value, entry.child, entry.depth = key, add_plies(search, value, -ply), child, depth
    if search.options.by_depth_alone and reversible > 0:
        entry.bound = 0
    else:
        entry.bound = AT_LEAST * (value > alpha) + AT_MOST * (value < beta)


@compiled
def add_plies(search: Struct, value: float, plies: int) -> float:
    """The same result so many plies add_plies off: wins are stored as counted from their own position."""
    if abs(value) <= MAX_EVALUATION or not search.options.quick_wins:
        return value
    return value - plies if value > 0 else value + plies
