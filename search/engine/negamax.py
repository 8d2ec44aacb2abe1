"""Fail-soft alpha-beta below the root, for any game and any evaluator. `search.minimax` is its plain twin."""

import math

from numba import types

from search.compiler import compiled, loops_are_short, recursive
from search.endgames import NOT_KNOWN, probe
from search.engine.clock import nanoseconds
from search.engine.ordering import NO_CHILD, keep_noisy, note_refutation, rank_children, take_next
from search.engine.records import MAX_PLY, SEARCH_TYPE
from search.engine.selective import (
    HOPELESS_LEAD,
    SCOUT_WINDOW,
    STANDING_DEPTH,
    STANDING_LEAD,
    TRIAL_LEAD,
    TRIAL_SHARE,
    is_scout,
    reduction,
)
from search.engine.table import further, settles, slot_for, store, stored_value
from search.evaluator import MAX_EVALUATION, WIN, evaluate
from search.pointers import INT, WORDS, Record, Words, advance, read_shared, words_at
from search.rules import (
    FLAGS,
    FORCED,
    IRREVERSIBLE,
    MOVE,
    NOISY,
    QUIET,
    STATE,
    WIDE_QUIESCENCE,
    child_at,
    expand,
    is_over,
    key_of,
    status_of,
)

NODES_BETWEEN_CHECKS = 256

_EVALUATION_KEY = 2


@compiled
def out_of_budget(search: Record) -> bool:
    search.next_check = min(search.nodes + NODES_BETWEEN_CHECKS, search.style.nodes)
    search.stopped = (
        search.nodes >= search.style.nodes
        or read_shared(words_at(search.stop_at)) != 0
        or (search.style.nanoseconds > 0 and nanoseconds(search.clock_at) >= search.deadline)
    )
    return search.stopped


@compiled
def idle_after(child: Words, idle: int) -> int:
    """The count of plies without progress once this move is made."""
    return 0 if child[FLAGS] & IRREVERSIBLE else idle + 1


@compiled
def extend_line(search: Record, ply: int, move: int) -> None:
    """The best line from `ply` is now this move, and then the best line from the next ply."""
    loops_are_short()
    end = search.line_ends[ply + 1] if search.style.line else ply + 1
    search.lines[ply, ply] = move
    for later in range(ply + 1, end):
        search.lines[ply, later] = search.lines[ply + 1, later]
    search.line_ends[ply] = end


@compiled
def repetitions(search: Record, key: int, index: int, idle: int) -> int:
    """How often the position at this index of the path has stood in the `idle` plies before it."""
    loops_are_short()
    count = 0
    for back in range(2, idle + 1, 2):
        count += search.path[index - back] == key
    return count


@compiled
def _goes_nowhere(search: Record, state: Words, ply: int, idle: int) -> bool:
    """Whoever could repeat a position once can do so again, so the first repetition counts as the draw."""
    rules = search.rules
    if idle >= rules.max_idle_plies:
        return True
    return idle > 1 and repetitions(search, key_of(rules, state), search.root + ply, idle) > 0


@compiled
def _is_extended(status: int, depth: int, ply: int) -> bool:
    """Past the horizon: one ply if the searcher is not to move, and two more, once, if it must then capture."""
    return ply < MAX_PLY and (depth >= -2 if ply & 1 else depth >= -1 and status == FORCED)


@compiled
def evaluation(search: Record, state: Words, ply: int) -> float:
    """A slow evaluator's answers are kept in the table, under keys of their own."""
    notes = words_at(search.notes_at[ply & 1])
    if not search.style.is_slow:
        return evaluate(search.style.evaluator, search.rules, state, notes, ply)
    key = key_of(search.rules, state) ^ (ply & 1) ^ _EVALUATION_KEY
    entry = slot_for(search, key)
    if entry.key != key:
        entry.key, entry.value = key, evaluate(search.style.evaluator, search.rules, state, notes, ply)
    return float(entry.value)


@recursive(types.float64(SEARCH_TYPE, WORDS, WORDS, INT, INT, INT, types.float64, types.float64))
def negamax(
    search: Record, state: Words, children: Words, depth: int, ply: int, idle: int, alpha: float, beta: float
) -> float:
    """The value of `state`, or a bound on it outside (alpha, beta). Meaningless once `search.stopped` is set."""
    loops_are_short()
    rules, style = search.rules, search.style

    # 1. Keep to the budget.
    if search.nodes >= search.next_check and out_of_budget(search):
        return 0.0
    search.nodes += 1
    search.line_ends[ply] = ply

    # 2. Is the game over, or its result in the endgame tables?
    status = status_of(rules, state)
    if is_over(status):
        return status * (WIN - ply * style.quick_wins)
    idle *= style.repetition  # without that rule, no value depends on the way here
    if idle > 0 and _goes_nowhere(search, state, ply, idle):
        return 0.0
    known = probe(style.tables, state)
    if known != NOT_KNOWN:
        return further(search, float(known), ply)

    # 3. At the horizon, stand pat where the rules allow it.
    best = -math.inf
    if depth <= 0 and not (style.extend_to_even and _is_extended(status, depth, ply)):
        if status == QUIET or not style.quiescence or ply >= MAX_PLY:
            return evaluation(search, state, ply)
        if status != FORCED:
            best = evaluation(search, state, ply)
            if best >= beta:
                return best
    noisy_only = best > -math.inf

    # 4. Ask the table, except next to the horizon, where a quick evaluator costs less than a read from memory.
    search.path[search.root + ply] = key_of(rules, state)
    key = search.path[search.root + ply] ^ (ply & 1)  # a value may depend on which side is the searcher's
    use_table, best_child = style.table and (depth + style.selective > 1 or style.is_slow), NO_CHILD
    entry = slot_for(search, key)
    if use_table and entry.key == key:
        if settles(search, entry, depth, ply, idle, alpha, beta):
            return stored_value(search, entry, ply)
        best_child = entry.child

    # 5. A selective search trusts a clear lead.
    scouting = style.selective and is_scout(alpha, beta)
    if scouting and depth > 0 and status != FORCED and abs(beta) + style.margin < MAX_EVALUATION:
        standing = evaluation(search, state, ply)
        lead = style.margin * depth * (STANDING_LEAD if depth <= STANDING_DEPTH else TRIAL_LEAD)
        if depth > STANDING_DEPTH and standing < alpha - style.margin * HOPELESS_LEAD - lead:
            depth -= 1
        elif depth > STANDING_DEPTH and standing >= beta:
            bar = beta + lead
            standing = negamax(search, state, children, int(depth * TRIAL_SHARE), ply, idle, bar - SCOUT_WINDOW, bar)
        if standing >= beta + lead or search.stopped:
            return standing if standing > MAX_EVALUATION else standing - lead

    # 6. Try the moves, likeliest first, until one is too good for the opponent to allow.
    count = expand(rules, state, children)
    if noisy_only:
        count = keep_noisy(rules, children, count, depth <= -WIDE_QUIESCENCE)
    grandchildren = child_at(children, count, rules.state_words)
    is_free = (style.extend_forced or style.selective) and count == 1 and 0 < depth < MAX_PLY - ply
    child_depth = depth if is_free else depth - 1
    ordered = style.ordering and count > 1
    if ordered:
        rank_children(search, children, count, ply, best_child)
    for turn in range(count):
        index = take_next(rules, children, count) if ordered else turn
        child = child_at(children, index, rules.state_words)
        following, floor, child_idle = advance(child, STATE), max(alpha, best), idle_after(child, idle)
        value = math.inf
        if style.selective and turn > 0 and depth > 0:  # first ask only whether it might be better
            cut = 0 if status == FORCED or child[FLAGS] & NOISY else reduction(turn, depth, scouting)
            if cut or not scouting:
                less_deep, ceiling = max(child_depth - cut, 0), floor + SCOUT_WINDOW
                value = -negamax(search, following, grandchildren, less_deep, ply + 1, child_idle, -ceiling, -floor)
        if value > floor:
            value = -negamax(search, following, grandchildren, child_depth, ply + 1, child_idle, -beta, -floor)
        if search.stopped:
            return 0.0
        if value > best:
            best, best_child = value, index
            if value >= beta:
                if not child[FLAGS] & NOISY:
                    note_refutation(search, child[MOVE], max(depth, 1), ply)
                break
            if value > alpha:
                extend_line(search, ply, child[MOVE])

    # 7. Tell the table.
    if use_table:
        store(search, key, best_child, best, depth, ply, idle, alpha, beta)
    return best
