"""Fail-soft alpha-beta search below the root, for any game and any evaluator.

It prunes only what cannot change the value. `search.minimax` is its plain reference version, and `selective.py` holds
the search that gives up exactness to get deeper.
"""

import math

from search.compiler import compiled, loops_are_short, recursive
from search.engine.nodes import evaluation, extend_line, is_past_horizon, known_value, out_of_budget
from search.engine.ordering import FIRST, NO_CHILD, keep_noisy, rank_children, take_following, update_history
from search.engine.structs import MAX_PLY, SEARCH_NODE
from search.engine.table import causes_cutoff, entry_for, store, stored_value
from search.evaluator import SEARCHER
from search.pointers import Struct, Words
from search.rules import (
    ALL_MOVES,
    EXTRA_TURN,
    FLAGS,
    FORCED,
    MOVE,
    NOISY,
    NOISY_MOVES,
    QUIET,
    WIDE_QUIESCENCE,
    child_at,
    counts_after,
    generate,
    key_of,
    state_after,
    status_of,
)


@recursive(SEARCH_NODE)
def negamax(
    search: Struct,
    state: Words,
    children: Words,
    depth: int,
    ply: int,
    mover: int,
    counts: int,
    alpha: float,
    beta: float,
) -> float:
    """Return the score of `state`, or a bound on it. `searches.py` explains the arguments."""
    loops_are_short()
    rules, options = search.rules, search.options

    # 1. Check the limits on nodes and time.
    if search.nodes >= search.next_check and out_of_budget(search):
        return 0.0
    search.nodes += 1
    search.line_ends[ply] = ply

    # 2. Return the result if the game is over, drawn by rule, or in the endgame tables.
    status = status_of(rules, state)
    counts *= options.repetition  # with the draw rules off, no value depends on the path to this node
    known = known_value(search, state, status, ply, counts)
    if not math.isnan(known):
        return known

    # 3. Quiescence: past the horizon, stand pat (take the evaluation without moving) where the rules allow it.
    best = -math.inf
    if is_past_horizon(options, status, depth, ply, mover):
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
    use_table, best_child = options.table and (depth > 1 or options.is_slow), NO_CHILD
    if use_table:
        entry = entry_for(search, key)
        if causes_cutoff(search, entry, depth, ply, counts, alpha, beta):
            return stored_value(search, entry, ply)
        best_child = entry.child

    # 5. Generate the moves and order them.
    count = generate(rules, state, children, NOISY_MOVES if noisy_only else ALL_MOVES)
    if noisy_only:
        count = keep_noisy(rules, children, count, depth <= -WIDE_QUIESCENCE)
    stack = child_at(children, count, rules.state_words)
    is_only_move = options.extend_forced and count == 1 and 0 < depth < MAX_PLY - ply
    new_depth = depth if is_only_move else depth - 1
    ordered = options.ordering and count > 1
    if ordered:
        rank_children(search, children, count, mover, best_child)

    # 6. Search the moves in that order, until one is too good for the opponent to allow (a beta cutoff).
    index, rank = count, FIRST
    for tried in range(count):
        index, rank = take_following(rules, children, count, index, rank) if ordered else (tried, rank)
        child = child_at(children, index, rules.state_words)
        after, low = state_after(rules, state, child), max(alpha, best)
        child_counts = counts_after(rules, state, child, counts)
        if child[FLAGS] & EXTRA_TURN:
            value = negamax(search, after, stack, new_depth, ply + 1, mover, child_counts, low, beta)
        else:
            value = -negamax(search, after, stack, new_depth, ply + 1, 1 - mover, child_counts, -beta, -low)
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

    # 7. Store the result in the transposition table.
    if use_table:
        store(search, key, best_child, best, depth, ply, counts, alpha, beta)
    return best


@compiled
def search_node(
    search: Struct, state: Words, stack: Words, depth: int, ply: int, mover: int, counts: int, alpha: float, beta: float
) -> float:
    """Enter the search from the root."""
    return negamax(search, state, stack, depth, ply, mover, counts, alpha, beta)


@compiled
def rank_root(search: Struct, state: Words, children: Words, count: int, depth: int, first_child: int) -> int:
    """Rank the root's moves as those of any node."""
    rank_children(search, children, count, SEARCHER, first_child)
    return count * search.options.ordering


@compiled
def estimate_root(search: Struct, state: Words) -> float:
    """Return the root's evaluation."""
    return evaluation(search, state, SEARCHER)
