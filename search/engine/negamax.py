"""Fail-soft alpha-beta below the root, for any game and any evaluator. `search.minimax` is its plain twin."""

import math

from numba import types

from search.compiler import compiled, loops_are_short, recursive
from search.engine.clock import nanoseconds
from search.engine.ordering import NO_CHILD, keep_noisy, rank_children, take_next, update_history
from search.engine.selective import (
    NULL_WINDOW,
    PROBCUT_DEPTH_SHARE,
    PROBCUT_MARGIN,
    RAZORING_MARGIN,
    REVERSE_FUTILITY_DEPTH,
    REVERSE_FUTILITY_MARGIN,
    is_null_window,
    reduction,
)
from search.engine.structs import MAX_PLY, SEARCH_TYPE
from search.engine.table import add_plies, causes_cutoff, slot_for, store, stored_value
from search.evaluator import MAX_EVALUATION, WIN, evaluate
from search.game_parts.endgames import NOT_KNOWN, probe
from search.pointers import INT, WORDS, Struct, Words, advance, read_shared, words_at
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
def out_of_budget(search: Struct) -> bool:
    search.next_check = min(search.nodes + NODES_BETWEEN_CHECKS, search.options.nodes)
    search.stopped = (
        search.nodes >= search.options.nodes
        or read_shared(words_at(search.stop_at)) != 0
        or (search.options.nanoseconds > 0 and nanoseconds(search.clock_at) >= search.deadline)
    )
    return search.stopped


@compiled
def reversible_after(child: Words, reversible: int) -> int:
    """The count of plies without progress once this move is made."""
    return 0 if child[FLAGS] & IRREVERSIBLE else reversible + 1


@compiled
def extend_line(search: Struct, ply: int, move: int) -> None:
    """The best line from `ply` is now this move, and then the best line from the next ply."""
    loops_are_short()
    end = search.line_ends[ply + 1] if search.options.line else ply + 1
    search.lines[ply, ply] = move
    for later in range(ply + 1, end):
        search.lines[ply, later] = search.lines[ply + 1, later]
    search.line_ends[ply] = end


@compiled
def repetitions(search: Struct, key: int, index: int, reversible: int) -> int:
    """How often the position at this index of the path has stood in the `reversible` plies before it."""
    loops_are_short()
    count = 0
    for back in range(2, reversible + 1, 2):
        count += search.path[index - back] == key
    return count


@compiled
def _is_drawn_by_rule(search: Struct, state: Words, ply: int, reversible: int) -> bool:
    """Whoever could repeat a position once can do so again, so the first repetition counts as the draw."""
    rules = search.rules
    if reversible >= rules.max_idle_plies:
        return True
    return reversible > 1 and repetitions(search, key_of(rules, state), search.root + ply, reversible) > 0


@compiled
def _is_extended(status: int, depth: int, ply: int) -> bool:
    """Past the horizon: one ply if the searcher is not to move, and two more, once, if it must then capture."""
    return ply < MAX_PLY and (depth >= -2 if ply & 1 else depth >= -1 and status == FORCED)


@compiled
def evaluation(search: Struct, state: Words, ply: int) -> float:
    """A slow evaluator's answers are kept in the table, under keys of their own."""
    workspace = words_at(search.workspaces_at[ply & 1])
    if not search.options.is_slow:
        return evaluate(search.options.evaluator, search.rules, state, workspace, ply)
    key = key_of(search.rules, state) ^ (ply & 1) ^ _EVALUATION_KEY
    entry = slot_for(search, key)
    if entry.key != key:
        entry.key, entry.value = key, evaluate(search.options.evaluator, search.rules, state, workspace, ply)
    return float(entry.value)


@recursive(types.float64(SEARCH_TYPE, WORDS, WORDS, INT, INT, INT, types.float64, types.float64))
def negamax(
    search: Struct, state: Words, children: Words, depth: int, ply: int, reversible: int, alpha: float, beta: float
) -> float:
    """The value of `state`, or a bound on it outside (alpha, beta). Meaningless once `search.stopped` is set."""
    loops_are_short()
    rules, options = search.rules, search.options

    # 1. Keep to the budget.
    if search.nodes >= search.next_check and out_of_budget(search):
        return 0.0
    search.nodes += 1
    search.line_ends[ply] = ply

    # 2. Is the game over, or its result in the endgame tables?
    status = status_of(rules, state)
    if is_over(status):
        return status * (WIN - ply * options.quick_wins)
    reversible *= options.repetition  # without that rule, no value depends on the way here
    if reversible > 0 and _is_drawn_by_rule(search, state, ply, reversible):
        return 0.0
    known = probe(options.tables, state)
    if known != NOT_KNOWN:
        return add_plies(search, float(known), ply)

    # 3. At the horizon, stand pat where the rules allow it.
    best = -math.inf
    if depth <= 0 and not (options.extend_to_even and _is_extended(status, depth, ply)):
        if status == QUIET or not options.quiescence or ply >= MAX_PLY:
            return evaluation(search, state, ply)
        if status != FORCED:
            best = evaluation(search, state, ply)
            if best >= beta:
                return best
    noisy_only = best > -math.inf

    # 4. Ask the table, except next to the horizon, where a quick evaluator costs less than a read from memory.
    search.path[search.root + ply] = key_of(rules, state)
    key = search.path[search.root + ply] ^ (ply & 1)  # a value may depend on which side is the searcher's
    use_table, best_child = options.table and (depth + options.selective > 1 or options.is_slow), NO_CHILD
    entry = slot_for(search, key)
    if use_table and entry.key == key:
        if causes_cutoff(search, entry, depth, ply, reversible, alpha, beta):
            return stored_value(search, entry, ply)
        best_child = entry.child

    # 5. A selective search trusts a clear lead.
    null_window = options.selective and is_null_window(alpha, beta)
    if null_window and depth > 0 and status != FORCED and abs(beta) + options.pruning_scale < MAX_EVALUATION:
        standing = evaluation(search, state, ply)
        lead = (
            options.pruning_scale
            * depth
            * (REVERSE_FUTILITY_MARGIN if depth <= REVERSE_FUTILITY_DEPTH else PROBCUT_MARGIN)
        )
        if depth > REVERSE_FUTILITY_DEPTH and standing < alpha - options.pruning_scale * RAZORING_MARGIN - lead:
            depth -= 1
        elif depth > REVERSE_FUTILITY_DEPTH and standing >= beta:
            bar = beta + lead
            standing = negamax(
                search, state, children, int(depth * PROBCUT_DEPTH_SHARE), ply, reversible, bar - NULL_WINDOW, bar
            )
        if standing >= beta + lead or search.stopped:
            return standing if standing > MAX_EVALUATION else standing - lead

    # 6. Try the moves, likeliest first, until one is too good for the opponent to allow.
    count = expand(rules, state, children)
    if noisy_only:
        count = keep_noisy(rules, children, count, depth <= -WIDE_QUIESCENCE)
    stack = child_at(children, count, rules.state_words)
    is_free = (options.extend_forced or options.selective) and count == 1 and 0 < depth < MAX_PLY - ply
    child_depth = depth if is_free else depth - 1
    ordered = options.ordering and count > 1
    if ordered:
        rank_children(search, children, count, ply, best_child)
    for turn in range(count):
        index = take_next(rules, children, count) if ordered else turn
        child = child_at(children, index, rules.state_words)
        following, floor, child_reversible = (
            advance(child, STATE),
            max(alpha, best),
            reversible_after(child, reversible),
        )
        value = math.inf
        if options.selective and turn > 0 and depth > 0:  # first ask only whether it might be better
            cut = 0 if status == FORCED or child[FLAGS] & NOISY else reduction(turn, depth, null_window)
            if cut or not null_window:
                less_deep, ceiling = max(child_depth - cut, 0), floor + NULL_WINDOW
                value = -negamax(search, following, stack, less_deep, ply + 1, child_reversible, -ceiling, -floor)
        if value > floor:
            value = -negamax(search, following, stack, child_depth, ply + 1, child_reversible, -beta, -floor)
        if search.stopped:
            return 0.0
        if value > best:
            best, best_child = value, index
            if value >= beta:
                if not child[FLAGS] & NOISY:
                    update_history(search, child[MOVE], max(depth, 1), ply)
                break
            if value > alpha:
                extend_line(search, ply, child[MOVE])

    # 7. Tell the table.
    if use_table:
        store(search, key, best_child, best, depth, ply, reversible, alpha, beta)
    return best
