"""The transposition table: one entry to a slot, and a new position always replaces an old one.

Under a depth limit alone the search must give exactly minimax's value. It then trusts an entry only at the very
depth it was searched to, and only straight after an irreversible move, where no draw depends on the way there.
"""

from search.compiler import compiled
from search.engine.records import ENTRY
from search.evaluator import MAX_EVALUATION
from search.pointers import Record, record_viewer

AT_LEAST, AT_MOST = 1, 2  # an exact value is both

_ENTRY_BYTES = ENTRY.itemsize
_entry_at = record_viewer(ENTRY)


@compiled
def slot_for(search: Record, key: int) -> Record:
    return _entry_at(search.table_at + (key & (search.style.table_entries - 1)) * _ENTRY_BYTES)


@compiled
def clear_table(search: Record) -> None:
    for index in range(search.style.table_entries):
        entry = slot_for(search, index)
        entry.key, entry.value, entry.child, entry.depth, entry.bound = 0, 0.0, 0, 0, 0


@compiled
def stored_value(search: Record, entry: Record, ply: int) -> float:
    return further(search, float(entry.value), ply)


@compiled
def settles(search: Record, entry: Record, depth: int, ply: int, idle: int, alpha: float, beta: float) -> bool:
    """Whether the entry puts the value outside the window. One inside it is searched if its line is wanted."""
    if entry.depth < depth or (search.style.by_depth_alone and (entry.depth != depth or idle > 0)):
        return False
    value = stored_value(search, entry, ply)
    if entry.bound == AT_LEAST + AT_MOST and not search.style.line:
        return True
    return (value >= beta and entry.bound & AT_LEAST != 0) or (value <= alpha and entry.bound & AT_MOST != 0)


@compiled
def store(
    search: Record, key: int, child: int, value: float, depth: int, ply: int, idle: int, alpha: float, beta: float
) -> None:
    entry = slot_for(search, key)
    if entry.key == key and not search.style.by_depth_alone:
        if entry.depth > depth + 1:  # a trial or a reduced search must not wipe out what a full one found
            return
        if value <= alpha:  # no move was shown to be best
            child = entry.child
    entry.key, entry.value, entry.child, entry.depth = key, further(search, value, -ply), child, depth
    if search.style.by_depth_alone and idle > 0:
        entry.bound = 0
    else:
        entry.bound = AT_LEAST * (value > alpha) + AT_MOST * (value < beta)


@compiled
def further(search: Record, value: float, plies: int) -> float:
    """The same result so many plies further off: wins are stored as counted from their own position."""
    if abs(value) <= MAX_EVALUATION or not search.style.quick_wins:
        return value
    return value - plies if value > 0 else value + plies
