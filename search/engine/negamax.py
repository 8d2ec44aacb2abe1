"""This is fail-soft alpha-beta search below the root, for any game and any evaluator.

`search.minimax` is its plain reference version. The horizon is the depth at which quiescence search takes over.
"""

import math

from numba import types

from search.compiler import compiled, loops_are_short, recursive
from search.engine.clock import nanoseconds
from search.engine.ordering import NO_CHILD, keep_noisy, rank_children, take_next, update_history
from search.engine.selective import NULL_WINDOW, is_null_window, reduction
from search.engine.structs import MAX_PLY, SEARCH_TYPE
from search.engine.table import add_plies, causes_cutoff, slot_for, store, stored_value
from search.evaluator import MAX_EVALUATION, OPPONENT, WIN, evaluate
from search.game_parts.endgames import NOT_KNOWN, probe
from search.pointers import INT, WORDS, Struct, Words, advance, read_shared, words_at
from search.rules import (
    EXTRA_TURN,
    FLAGS,
    FORCED,
    IRREVERSIBLE,
    MOVE,
    NOISY,
    QUIET,
    REPETITIONS_TO_DRAW,
    STATE,
    WIDE_QUIESCENCE,
    child_at,
    expand,
    is_over,
    key_of,
    payoff_of,
    status_of,
)

NODES_BETWEEN_CHECKS = 256

_EVALUATION_KEY = 2  # this is XORed into a key, to keep cached evaluations apart from search results in the table


@compiled
def out_of_budget(search: Struct) -> bool:
    """Check the node limit, the stop flag and the clock, and set and return `search.stopped`."""
    search.next_check = min(search.nodes + NODES_BETWEEN_CHECKS, search.max_nodes)
    search.stopped = (
        search.nodes >= search.max_nodes
        or read_shared(words_at(search.stop_at)) != 0
        or (search.options.nanoseconds > 0 and nanoseconds(search.clock_at) >= search.deadline)
    )
    return search.stopped


@compiled
def reversible_after(child: Words, reversible: int) -> int:
    """Return the number of consecutive reversible plies after this child's move, given the number before it."""
    return 0 if child[FLAGS] & IRREVERSIBLE else reversible + 1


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
def _is_drawn_by_rule(search: Struct, state: Words, ply: int, reversible: int) -> bool:
    """Say whether a position is drawn by repetition or by too many reversible plies.

    A side that can repeat a position within the search can repeat it again, so that already counts as a draw. The moves
    before the root may have been mistakes, so a position from there must occur as often as the rules say.
    """
    rules = search.rules
    if reversible >= rules.max_idle_plies:
        return True
    if reversible <= 1:
        return False
    key, index = key_of(rules, state), search.root + ply
    count = repetitions(search, key, index, reversible)
    return count > 0 and (count + 1 >= REPETITIONS_TO_DRAW or repetitions(search, key, index, min(ply, reversible)) > 0)


@compiled
def _is_extended(status: int, depth: int, ply: int, mover: int) -> bool:
    """Say whether `extend_to_even` carries this line on past the horizon.

    It adds one ply if the opponent is to move, and two more, once, if the searcher must then capture.
    """
    return ply < MAX_PLY and (depth >= -2 if mover == OPPONENT else depth >= -1 and status == FORCED)


@compiled
def evaluation(search: Struct, state: Words, mover: int) -> float:
    """Return the evaluator's value of a state. A slow evaluator's values are cached in the table."""
    workspace = words_at(search.workspaces_at[mover])
    if not search.options.is_slow:
        return evaluate(search.options.evaluator, search.rules, state, workspace, mover)
    key = key_of(search.rules, state) ^ mover ^ _EVALUATION_KEY
    entry = slot_for(search, key)
    if entry.key != key:
        entry.key, entry.value = key, evaluate(search.options.evaluator, search.rules, state, workspace, mover)
    return float(entry.value)


@recursive(types.float64(SEARCH_TYPE, WORDS, WORDS, INT, INT, INT, INT, types.float64, types.float64))
def negamax(
    search: Struct,
    state: Words,
    children: Words,
    depth: int,
    ply: int,
    mover: int,
    reversible: int,
    alpha: float,
    beta: float,
) -> float:
    """Return the value of `state` for the side to move, or a bound on it if it lies outside (alpha, beta).

    `children` is free space on the move stack, `depth` the plies left to the horizon, and `ply` the plies from the
    root. `mover` is `SEARCHER` or `OPPONENT`, and `reversible` counts the plies since the last irreversible move.
    The result means nothing once `search.stopped` is set.
    """
    loops_are_short()
    rules, options = search.rules, search.options

    # 1. Check the limits on nodes and time.
    if search.nodes >= search.next_check and out_of_budget(search):
        return 0.0
    search.nodes += 1
    search.line_ends[ply] = ply

    # 2. Return the result if the game is over, drawn by rule, or in the endgame tables.
    status = status_of(rules, state)
    if is_over(status):
        return payoff_of(rules, state, status) * WIN - status * ply * options.quick_wins
    reversible *= options.repetition  # with the draw rules off, no value depends on the path to this node
    if reversible > 0 and _is_drawn_by_rule(search, state, ply, reversible):
        return 0.0
    known = probe(options.tables, state)
    if known != NOT_KNOWN:
        return add_plies(search, float(known), ply)

    # 3. Quiescence: past the horizon, stand pat (take the evaluation without moving) where the rules allow it.
    best = -math.inf
    if depth <= 0 and not (options.extend_to_even and _is_extended(status, depth, ply, mover)):
        if status == QUIET or not options.quiescence or ply >= MAX_PLY:
            return evaluation(search, state, mover)
        if status != FORCED:
            best = evaluation(search, state, mover)
            if best >= beta:
                return best
    noisy_only = best > -math.inf

    # 4. Probe the transposition table. Near the horizon, searching with a fast evaluator is cheaper than a probe.
    search.path[search.root + ply] = key_of(rules, state)
    key = search.path[search.root + ply] ^ mover  # a value may depend on which side is the searcher's
    use_table, best_child = options.table and (depth + options.selective > 1 or options.is_slow), NO_CHILD
    entry = slot_for(search, key)
    if use_table and entry.key == key:
        if causes_cutoff(search, entry, depth, ply, reversible, alpha, beta):
            return stored_value(search, entry, ply)
        best_child = entry.child

    # 5. In a selective search, prune a node that is too deep to give a quicker win than is known. Then prune by the
    #    static evaluation: razoring, ProbCut and reverse futility pruning.
    quickest_win = rules.max_payoff * WIN - ply - 1
    if options.selective and options.quick_wins and alpha >= quickest_win:
        return quickest_win
    null_window, scale = options.selective and is_null_window(alpha, beta), options.pruning_scale
    if null_window and depth > 0 and status != FORCED and abs(beta) + scale < MAX_EVALUATION:
        estimate, is_deep = evaluation(search, state, mover), depth > options.futility_depth
        margin = scale * depth * (options.probcut_margin if is_deep else options.futility_margin)
        if is_deep and estimate < alpha - scale * options.razoring_margin - margin:
            depth -= 1
        elif is_deep and estimate >= beta:
            shallow, bound = int(depth * options.probcut_share), beta + margin
            estimate = negamax(search, state, children, shallow, ply, mover, reversible, bound - NULL_WINDOW, bound)
        if estimate >= beta + margin or search.stopped:
            return estimate if estimate > MAX_EVALUATION else estimate - margin

    # 6. Generate the moves and order them.
    count = expand(rules, state, children)
    if noisy_only:
        count = keep_noisy(rules, children, count, depth <= -WIDE_QUIESCENCE)
    stack = child_at(children, count, rules.state_words)
    is_only_move = (options.extend_forced or options.selective) and count == 1 and 0 < depth < MAX_PLY - ply
    new_depth = depth if is_only_move else depth - 1
    ordered = options.ordering and count > 1
    if ordered:
        rank_children(search, children, count, mover, best_child)

    # 7. Search the moves in that order, until one is too good for the opponent to allow (a beta cutoff).
    for tried in range(count):
        index = take_next(rules, children, count) if ordered else tried
        child = child_at(children, index, rules.state_words)
        after, low, child_reversible = advance(child, STATE), max(alpha, best), reversible_after(child, reversible)
        value = math.inf
        if child[FLAGS] & EXTRA_TURN:
            value = negamax(search, after, stack, new_depth, ply + 1, mover, child_reversible, low, beta)
        else:
            # Principal variation search with late move reductions: first ask only whether the move beats `low`.
            if options.selective and tried > 0 and depth > 0:
                cut = 0 if status == FORCED or child[FLAGS] & NOISY else reduction(options, tried, depth, null_window)
                if cut or not null_window:
                    reduced, high = max(new_depth - cut, 0), low + NULL_WINDOW
                    value = -negamax(search, after, stack, reduced, ply + 1, 1 - mover, child_reversible, -high, -low)
            if value > low:
                value = -negamax(search, after, stack, new_depth, ply + 1, 1 - mover, child_reversible, -beta, -low)
        if search.stopped:
            return 0.0
        if value > best:
            best, best_child = value, index
            if value >= beta:
                if not child[FLAGS] & NOISY:
                    update_history(search, child[MOVE], max(depth, 1), mover)
                break
            if value > alpha:
                extend_line(search, ply, child[MOVE])

    # 8. Store the result in the transposition table.
    if use_table:
        store(search, key, best_child, best, depth, ply, reversible, alpha, beta)
    return best
