"""The steps that the plain search and the selective search both take at a node.

The horizon is the depth at which quiescence search takes over.
"""

import math

from search.compiler import compiled, loops_are_short
from search.engine.clock import nanoseconds
from search.engine.structs import MAX_PLY
from search.engine.table import add_plies, entry_for
from search.evaluator import OPPONENT, WIN, evaluate
from search.game_parts.endgames import probe
from search.pointers import Struct, Words, read_shared, words_at
from search.rules import (
    COUNT_MASK,
    FORCED,
    REPETITIONS_TO_DRAW,
    copy_words,
    is_out_of_plies,
    is_over,
    key_of,
    payoff_of,
)


@compiled
def out_of_budget(search: Struct) -> bool:
    """Check the node limit, the stop flag and the clock, and set and return `search.stopped`."""
    search.next_check = min(search.nodes + search.rules.nodes_between_checks, search.max_nodes)
    search.stopped = (
        search.nodes >= search.max_nodes
        or read_shared(words_at(search.stop_at)) != 0
        or (search.options.nanoseconds > 0 and nanoseconds(search.clock_at) >= search.deadline)
    )
    return search.stopped


@compiled
def extend_line(search: Struct, ply: int, move: int) -> None:
    """Set the principal variation at `ply` to this move, followed by the principal variation at the next ply."""
    loops_are_short()
    end = search.line_ends[ply + 1] if search.options.line else ply + 1
    search.lines[ply, ply] = move
    for later in range(ply + 1, end):
        search.lines[ply, later] = search.lines[ply + 1, later]
    search.line_ends[ply] = end


@compiled
def repetitions(search: Struct, key: int, index: int, reversible: int) -> int:
    """Count how often `key`, at this index of `search.path`, occurred in the `reversible` plies before it."""
    loops_are_short()
    count = 0
    for back in range(2, reversible + 1, 2):
        count += search.path[index - back] == key
    return count


@compiled
def _is_drawn_by_rule(search: Struct, state: Words, ply: int, counts: int) -> bool:
    """Say whether a position is drawn by repetition or by too many plies without progress.

    A side that can repeat a position within the search can repeat it again, so that already counts as a draw. The moves
    before the root may have been mistakes, so a position from there must occur as often as the rules say.
    """
    rules, reversible = search.rules, counts & COUNT_MASK
    if is_out_of_plies(rules, state, counts):
        return True
    if reversible <= 1:
        return False
    key, index = key_of(rules, state), search.root + ply
    count = repetitions(search, key, index, reversible)
    return count > 0 and (count + 1 >= REPETITIONS_TO_DRAW or repetitions(search, key, index, min(ply, reversible)) > 0)


@compiled
def known_value(search: Struct, state: Words, status: int, ply: int, counts: int) -> float:
    """Return the value of a position that is over, drawn by rule, or in the endgame tables, and otherwise NaN.

    A win in the tables is taken only if the draw counts are 0, as after a capture: then no earlier position can recur.
    """
    if is_over(status):
        return payoff_of(search.rules, state, status) * WIN - status * ply * search.options.quick_wins
    if counts != 0 and _is_drawn_by_rule(search, state, ply, counts):
        return 0.0
    if not search.options.tables.pieces:
        return math.nan
    lower, upper = probe(search.options.tables, state, counts)
    is_known = lower == upper == 0 or (counts == 0 and lower * upper > 0)
    return add_plies(search, float(upper if upper > 0 else lower), ply) if is_known else math.nan


@compiled
def is_past_horizon(options: Struct, status: int, depth: int, ply: int, mover: int) -> bool:
    """Say whether a node belongs to quiescence search.

    `extend_to_even` adds one ply if the opponent is to move, and two more, once, if the searcher must then capture.
    """
    if depth > 0 or not options.extend_to_even or ply >= MAX_PLY:
        return depth <= 0
    return depth < -2 if mover == OPPONENT else depth < -1 or status != FORCED


@compiled
def evaluation(search: Struct, state: Words, mover: int) -> float:
    """Return the evaluator's value of a state. A slow evaluator's values are cached in the table."""
    if search.options.is_slow:
        key = key_of(search.rules, state) ^ mover
        return cached_evaluation(search, entry_for(search, key), key, state, mover)
    return _checked_evaluation(search, state, mover)


@compiled
def cached_evaluation(search: Struct, entry: Struct, key: int, state: Words, mover: int) -> float:
    """Return the evaluation in a position's entry, calling the evaluator first if it has none."""
    value = float(entry.evaluation)
    if math.isnan(value):
        value = _checked_evaluation(search, state, mover)
        if entry.key == key:  # another thread may have taken the entry meanwhile
            entry.evaluation = value
    return value


@compiled
def _checked_evaluation(search: Struct, state: Words, mover: int) -> float:
    """Call the evaluator. If it gives NaN, end the search, and keep the state for `SearchState.check` to report."""
    value = evaluate(search.options.evaluator, search.rules, state, words_at(search.workspaces_at[mover]), mover)
    if not math.isnan(value):
        return value
    copy_words(state, words_at(search.failed_state_at), search.rules.state_words)
    search.has_failed, search.failed_mover, search.max_nodes, search.next_check = True, mover, 0, 0
    return 0.0
