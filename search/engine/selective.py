"""The selective search below the root: alpha-beta that spends less on lines that look unimportant.

It takes the steps of `negamax.py`, and adds the pruning and the reductions that chess programs use. Its thresholds are
options: see `Selectivity` in `limits.py`.
"""

import math

import numpy as np
from numba import types

from search.compiler import compiled, loops_are_short, recursive
from search.engine import negamax
from search.engine.continuations import (
    NO_MOVE,
    contexts,
    history_of,
    last_move,
    learn_from_cutoff,
    note_move,
    rank_by_history,
)
from search.engine.corrections import correction, learn_correction
from search.engine.nodes import cached_evaluation, evaluation, extend_line, is_past_horizon, known_value, out_of_budget
from search.engine.ordering import NO_CHILD, keep_noisy, take_next
from search.engine.policy import is_too_surprising, rank_by_policy, surprise
from search.engine.pruning import NULL_WINDOW, is_null_window, is_too_late, null_move_depth, reduction
from search.engine.structs import MAX_PLY, SEARCH_TYPE
from search.engine.table import bucket_address, causes_cutoff, entry_for, refined, store, stored_value
from search.evaluator import MAX_EVALUATION, SEARCHER, WIN
from search.pointers import INT, WORDS, Struct, Words, advance, prefetch
from search.rules import (
    ALL_MOVES,
    EXTRA_TURN,
    FLAGS,
    FORCED,
    MOVE,
    NOISY,
    NOISY_MOVES,
    QUIET,
    QUIET_MOVES,
    STATE,
    TENSE,
    board_key_of,
    child_at,
    counts_after,
    generate,
    loses_exchange,
    make_null_move,
    mover_after,
    moves_left,
    state_after,
    status_of,
)

_RAZORING_DEPTH = 3  # razoring applies from this depth
_EXCHANGE_DEPTH = 6  # up to this depth, a move that loses material is pruned


@compiled
def _enter(search: Struct, state: Words, depth: int, ply: int, mover: int) -> int:
    """Note the key of the state that is about to be searched at `ply`, and return its status.

    The state's bucket of the table is fetched meanwhile.
    """
    key = board_key_of(search.rules, state)
    search.path[search.root + ply] = key
    if depth > 0:
        prefetch(bucket_address(search, key ^ mover))
    return status_of(search.rules, state)


@recursive(types.float64(SEARCH_TYPE, WORDS, WORDS, INT, INT, INT, INT, INT, types.float64, types.float64))
def selective(
    search: Struct,
    state: Words,
    children: Words,
    status: int,
    depth: int,
    ply: int,
    mover: int,
    counts: int,
    alpha: float,
    beta: float,
) -> float:
    """Estimate what `negamax` returns, from the same arguments and the `status` that `_enter` gave."""
    loops_are_short()
    rules, options = search.rules, search.options

    # 1. Check the limits on nodes and time.
    if search.nodes >= search.next_check and out_of_budget(search):
        return 0.0
    search.nodes += 1
    search.line_ends[ply] = ply

    # 2. Return the result if it is known, or if the node is too deep to give a quicker win than one that is known.
    #    Close to the end of the game, hand over to the exact search.
    counts *= options.repetition
    known = known_value(search, state, status, ply, counts)
    if not math.isnan(known):
        return known
    quickest_win = rules.max_payoff * WIN - ply - 1
    if options.quick_wins and alpha >= quickest_win:
        return quickest_win
    left = moves_left(rules, state)
    if left <= min(options.solving_moves, depth):  # twice the depth leaves room for passes
        return negamax.negamax(search, state, children, 2 * left, ply, mover, counts, alpha, beta)

    # 3. Probe the transposition table. Past the horizon, a probe's cache miss costs more than it saves.
    key, use_table = search.path[search.root + ply] ^ mover, options.table and depth > 0
    best_child, estimate = NO_CHILD, math.nan
    if use_table:
        entry = entry_for(search, key)
        if causes_cutoff(search, entry, depth, ply, counts, alpha, beta):
            return stored_value(search, entry, ply)
        best_child = entry.child
        if status != FORCED:
            estimate = cached_evaluation(search, entry, key, state, mover)

    # 4. Evaluate, and add the correction. Past the horizon, stand pat where the rules allow it.
    is_quiescence = is_past_horizon(options, status, depth, ply, mover)
    is_leaf = is_quiescence and (status == QUIET or not options.quiescence or ply >= MAX_PLY)
    if not use_table and (is_leaf or status != FORCED):
        estimate = evaluation(search, state, mover)
    estimate += correction(search, state, ply, mover)
    noisy_only = is_quiescence and status != FORCED
    if is_leaf or (noisy_only and estimate >= beta):
        return estimate
    best = estimate if noisy_only else -math.inf

    # 5. Prune a node that is well above beta: by reverse futility pruning near the horizon, and otherwise if a
    #    shallow search agrees. That search follows a null move where the game has one, and is ProbCut elsewhere.
    #    Razoring takes a ply from a node that is well below alpha.
    is_principal, scale = not is_null_window(alpha, beta), options.pruning_scale
    if not is_principal and depth > 0 and status != FORCED and abs(beta) + scale < MAX_EVALUATION:
        likely = refined(entry, estimate) if use_table else estimate
        margin = scale * options.futility_margin * depth
        if depth <= options.futility_depth and likely >= beta + margin:
            return likely - margin
        margin, after = scale * options.probcut_margin * depth, advance(children, STATE)
        if depth > 1 and likely >= beta and last_move(search, ply) != NO_MOVE:
            if make_null_move(rules, state, after):
                note_move(search, ply, NO_MOVE)
                stack, left = child_at(children, 1, rules.state_words), null_move_depth(depth)
                next_status, idle = _enter(search, after, left, ply + 1, 1 - mover), np.int64(0)  # no line repeats
                value = -selective(search, after, stack, next_status, left, ply + 1, 1 - mover, idle, -beta, -alpha)
                if value >= beta:
                    return beta if value > MAX_EVALUATION else value  # a win after a pass proves nothing
            elif depth > options.futility_depth:
                left, low, high = int(depth * options.probcut_share), alpha + margin, beta + margin
                value = selective(search, state, children, status, left, ply, mover, counts, low, high)
                if value >= high:
                    return value if value > MAX_EVALUATION else value - margin
                best_child = entry_for(search, key).child if use_table else NO_CHILD
        elif depth >= _RAZORING_DEPTH and likely < alpha - scale * options.razoring_margin - margin:
            depth -= 1

    # 6. Internal iterative reduction: a deep node that was never searched before is probably unimportant.
    if depth >= options.iir_depth and best_child == NO_CHILD and use_table:
        depth -= 1

    # 7. Generate the moves and rank them. A game with stages lists its quiet moves only when they are needed.
    has_more = rules.generate != 0 and status == TENSE and not is_quiescence
    count = generate(rules, state, children, NOISY_MOVES if noisy_only or has_more else ALL_MOVES)
    if noisy_only:
        count = keep_noisy(rules, children, count, depth <= -options.quiescence_plies)
    starts = contexts(search, ply, mover)
    early = 1
    if options.follows_policy and count > 1 and not has_more and not noisy_only:
        rank_by_policy(search, state, children, count, mover, best_child)
    elif count > 1 or has_more:
        early = rank_by_history(search, state, children, count, starts, best_child)
    early, first_child = early * (best_child < count), best_child
    is_only_move = count == 1 and not has_more and 0 < depth < MAX_PLY - ply
    new_depth = depth if is_only_move else depth - 1

    # 8. Search the moves in that order, until one causes a beta cutoff.
    for tried in range(rules.max_moves):
        if has_more and tried == early:
            quiet = child_at(children, count, rules.state_words)
            more = generate(rules, state, quiet, QUIET_MOVES)
            rank_by_history(search, state, quiet, more, starts, first_child - count)
            count, has_more = count + more, False
        if tried == count:
            break
        index = take_next(rules, children, count) if count > 1 else 0
        child, low = child_at(children, index, rules.state_words), max(alpha, best)
        is_quiet = not child[FLAGS] & (NOISY | EXTRA_TURN) and status != FORCED

        # 9. Once one move avoids a loss, prune unlikely and late moves, and those that lose material near the horizon.
        if best > -MAX_EVALUATION:
            if is_quiet and (is_too_surprising(options, surprise(child), depth) or is_too_late(options, tried, depth)):
                break
            if options.exchanges and depth <= _EXCHANGE_DEPTH and loses_exchange(rules, state, child[MOVE]):
                continue

        # 10. Principal variation search with late move reductions: first ask only whether the move beats `low`.
        after, stack = state_after(rules, state, child), child_at(children, count, rules.state_words)
        next_mover, idle = mover_after(mover, child[FLAGS]), counts_after(rules, state, child, counts)
        next_status, value = _enter(search, after, new_depth, ply + 1, next_mover), math.inf
        note_move(search, ply, child[MOVE])
        if next_mover == mover:
            value = selective(search, after, stack, next_status, new_depth, ply + 1, mover, idle, low, beta)
        else:
            if tried > 0 and depth > 0:
                cut = 0
                if is_quiet and depth > 1:
                    history = history_of(search, starts, child[MOVE])
                    cut = reduction(
                        options, tried, depth, is_principal, next_status == FORCED, history, surprise(child)
                    )
                if cut or is_principal:
                    left, high = new_depth - cut, low + NULL_WINDOW
                    value = -selective(search, after, stack, next_status, left, ply + 1, next_mover, idle, -high, -low)
            if value > low:
                value = -selective(search, after, stack, next_status, new_depth, ply + 1, next_mover, idle, -beta, -low)
        if search.stopped:
            return 0.0
        if value > best:
            best, best_child = value, index
            if value >= beta:
                if is_quiet and not options.follows_policy:
                    learn_from_cutoff(search, children, count, starts, index, depth)
                break
            if value > alpha:
                extend_line(search, ply, child[MOVE])

    # 11. Correct the evaluator by the result, unless a capture explains it or it is a bound that says nothing new.
    if depth > 0 and status != FORCED and abs(best) < MAX_EVALUATION:
        is_noisy = best > alpha and child_at(children, best_child, rules.state_words)[FLAGS] & NOISY != 0
        if not is_noisy and (best > alpha if best > estimate else best < beta):
            learn_correction(search, state, ply, mover, depth, best - estimate)

    # 12. Store the result in the transposition table.
    if use_table:
        store(search, key, best_child, best, depth, ply, counts, alpha, beta)
    return best


@compiled
def search_node(
    search: Struct, state: Words, stack: Words, depth: int, ply: int, mover: int, counts: int, alpha: float, beta: float
) -> float:
    """Enter the search from the root."""
    status = _enter(search, state, depth, ply, mover)
    return selective(search, state, stack, status, depth, ply, mover, counts, alpha, beta)


@compiled
def rank_root(search: Struct, state: Words, children: Words, count: int, depth: int, first_child: int) -> int:
    """Rank the root's moves as those of any node."""
    if search.options.follows_policy:
        rank_by_policy(search, state, children, count, SEARCHER, first_child)
    else:
        rank_by_history(search, state, children, count, contexts(search, 0, SEARCHER), first_child)
    return count * search.options.ordering


estimate_root = negamax.estimate_root
