"""The transposition table stores search results by position. A new position always replaces the one in its slot.

With only a depth limit, the search must return exactly the minimax value. It then trusts an entry only at the depth to
which it was searched, and only straight after an irreversible move, where no draw depends on the path taken.
"""

from search.compiler import compiled
from search.engine.structs import ENTRY
from search.evaluator import MAX_EVALUATION
from search.pointers import Struct, struct_viewer

AT_LEAST, AT_MOST = 1, 2  # these bits mark a value as a lower or an upper bound; an exact value has both

_ENTRY_BYTES = ENTRY.itemsize
_entry_at = struct_viewer(ENTRY)


@compiled
def slot_for(search: Struct, key: int) -> Struct:
    """Return the entry in this key's slot. It may belong to another position, so the caller must compare keys."""
    return _entry_at(search.table_at + (key & (search.options.table_entries - 1)) * _ENTRY_BYTES)


@compiled
def clear_table(search: Struct) -> None:
    """Set every entry of the table to zero."""
    for index in range(search.options.table_entries):
        entry = slot_for(search, index)
        entry.key, entry.value, entry.child, entry.depth, entry.bound = 0, 0.0, 0, 0, 0


@compiled
def stored_value(search: Struct, entry: Struct, ply: int) -> float:
    """Return an entry's value, with the distance to a win or loss counted from the root."""
    return add_plies(search, float(entry.value), ply)


@compiled
def causes_cutoff(
    search: Struct, entry: Struct, depth: int, ply: int, reversible: int, alpha: float, beta: float
) -> bool:
    """Say whether the entry's value can be returned without searching the position.

    That is so if the entry is deep enough and proves the value to be outside (alpha, beta). An exact value inside the
    window is used only if the principal variation is not wanted, because the table holds no lines.
    """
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
    """Store the value and best child from a search with the window (alpha, beta), and the kind of bound it gives."""
    entry = slot_for(search, key)
    if entry.key == key and not search.options.by_depth_alone:
        if entry.depth > depth + 1:  # ProbCut or a reduced search must not overwrite a deeper result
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
    """Return the score of the same win or loss `plies` plies later. Other values do not change.

    The table counts the distance to a win from the stored position, whereas the search counts it from the root.
    """
    if abs(value) <= MAX_EVALUATION or not search.options.quick_wins:
        return value
    return value - plies if value > 0 else value + plies
