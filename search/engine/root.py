"""The root of the search, which runs iterative deepening and chooses among equally good moves.

Iterative deepening searches the root's moves in passes, each deeper than the last. The functions that Python calls take
an array of `SEARCH` structs and the index of the one to use, which is called `seat`.
"""

import math

import numpy as np
from numba import types

from search.bits import fraction, mix
from search.compiler import compiled, entry_point
from search.engine.clock import nanoseconds
from search.engine.continuations import NO_MOVE, clear_continuations, contexts, history_of, note_move
from search.engine.corrections import clear_corrections
from search.engine.manners import score_to_beat
from search.engine.nodes import extend_line
from search.engine.opening_book import probe_book
from search.engine.ordering import NO_CHILD, clear_history, take_next
from search.engine.policy import is_too_surprising, surprise
from search.engine.pruning import NULL_WINDOW, reduction
from search.engine.structs import (
    ANALYSE,
    CHOOSE_MOVE,
    KERNELS,
    MOVES_REMEMBERED,
    RANK_MOVES,
    RANKED_MOVE,
    SEARCH_TYPE,
    UNLIMITED,
)
from search.engine.table import AGE_STEP, add_plies, clear_table
from search.evaluator import MAX_EVALUATION, SEARCHER, WIN
from search.pointers import INT, WORDS, Struct, Words, advance, caller, pointer, struct_viewer, words_at
from search.rules import (
    COUNT_MASK,
    FLAGS,
    FORCED,
    MOVE,
    NOISY,
    STATE,
    child_at,
    copy_words,
    counts_after,
    expand,
    idleness_of,
    is_over,
    key_of,
    mover_after,
    status_of,
)

_TIE_WINDOW = 1e-9  # lowering alpha by this much lets the search tell an equal move from a worse one
_NOISE_STREAM = -1  # no move has this code, so the chance of a random move is independent of the tie-break keys
_ONLY_MOVE_SAVING = 8  # an only move is searched just for its score, with limits this many times smaller
_UNSETTLED_TIME = 2  # the soft limit is multiplied by this while the best move keeps changing
_ROOT_WIDTH = 3  # the root allows this many times the surprise, so that a policy can learn of moves that it underrates
_ASPIRATION_DEPTH, _WIDEST = 4, 2  # a narrow window needs this depth, and is given up at this width
_RANKED_MOVE_BYTES = RANKED_MOVE.itemsize
_ranked_move_at = struct_viewer(RANKED_MOVE)

SETTLE = types.float64(SEARCH_TYPE, WORDS, INT)
GROW = types.void(SEARCH_TYPE)
_call_settle, _call_grow = caller(SETTLE), caller(GROW)
_call_search_node, _call_rank_root, _call_estimate_root = map(caller, KERNELS.values())


@entry_point
def clear(searches: np.ndarray, seat: int) -> None:
    """Clear the transposition table, the history scores and the evaluator's workspaces."""
    if not searches[seat].options.grow_at:  # a tree overwrites what it needs
        clear_table(searches[seat])
    clear_history(searches[seat])
    if searches[seat].options.reduces:
        clear_continuations(searches[seat])
        clear_corrections(searches[seat])
    searches[seat].age, searches[seat].has_old_proofs = 0, True
    init_workspaces(searches, seat)


@entry_point
def init_workspaces(searches: np.ndarray, seat: int) -> None:
    """Initialise the evaluator's workspaces from its dimensions.

    A new search state needs only this, not `clear`. Its table is already zero, and clearing it would fault in every
    page.
    """
    search = searches[seat]
    evaluator = search.options.evaluator
    for mover in range(2):
        copy_words(words_at(evaluator.dimensions), words_at(search.workspaces_at[mover]), evaluator.dimension_count)


@entry_point
def set_history(searches: np.ndarray, seat: int, history: np.ndarray) -> None:
    """Store the keys of the game's states since its last irreversible move, so that the search sees repetitions."""
    search = searches[seat]
    for index in range(len(history)):
        search.path[index] = key_of(search.rules, pointer(history[index]))


@entry_point
def choose_move(searches: np.ndarray, seat: int, position: np.ndarray, counts: int, seed: int) -> None:
    """Search an unfinished position within the options' limits, and leave the chosen move in `search.child`.

    With probability `options.noise`, a random move then replaces the best one.
    """
    search = searches[seat]
    begin(searches, seat, position, counts, seed)
    if search.child == NO_CHILD:
        return
    if search.options.noise < 1 or search.options.by_depth_alone:  # training needs a score even for a random move
        deepen(searches, seat, search.options.depth)
    search.is_noisy = root_child(search, search.child)[FLAGS] & NOISY != 0
    search.is_random = fraction(mix(seed, _NOISE_STREAM)) < search.options.noise
    if search.is_random:
        _choose_at_random(search)


@entry_point
def begin(searches: np.ndarray, seat: int, position: np.ndarray, counts: int, seed: int) -> None:
    """Start the clock and the node count, and choose a random move to stand until `deepen` finds a better one.

    A move from the opening book decides the search at once. `counts` holds the position's draw counts, and the keys of
    the positions since the last irreversible move must already be in `search.path`.
    """
    search, state = searches[seat], pointer(position)
    search.nodes, search.next_check, search.stopped, search.is_decided = 1, 0, False, False
    search.began = nanoseconds(search.clock_at) if search.options.nanoseconds else 0
    search.max_nodes, search.deadline = search.options.nodes, search.began + search.options.nanoseconds
    search.root, search.counts, search.root_at = counts & COUNT_MASK, counts, position.ctypes.data
    search.path[search.root], search.proof_nodes = key_of(search.rules, state), 0
    search.depth, search.is_random, search.seed = 0, False, seed
    search.score = search.estimate = _call_estimate_root(search.options.estimate_root_at, (search, state))
    search.age += AGE_STEP
    for earlier in range(MOVES_REMEMBERED):
        search.moves[earlier] = NO_MOVE
    search.move_count = expand(search.rules, state, words_at(search.stack_at))
    _choose_at_random(search)
    known = probe_book(search, state) if search.options.book_size else NO_CHILD
    if search.task == CHOOSE_MOVE and known != NO_CHILD:
        search.child, search.is_decided = known, True
        search.lines[0, 0] = root_child(search, known)[MOVE]
    if search.move_count == 1 and search.task == CHOOSE_MOVE:
        search.max_nodes = -(-search.max_nodes // _ONLY_MOVE_SAVING)  # rounded up, since 0 means abandoned
        search.deadline = search.began + search.options.nanoseconds // _ONLY_MOVE_SAVING


@entry_point
def deepen(searches: np.ndarray, seat: int, max_passes: int) -> bool:
    """Run up to `max_passes` passes of iterative deepening, and return whether the search needs more."""
    search = searches[seat]
    for _ in range(max_passes):
        if _is_finished(search):
            break
        if search.options.grow_at:
            _call_grow(search.options.grow_at, (search,))
            continue
        depth, earlier_best = _next_depth(search), search.child
        # The first of several passes ignores the limits, so that the answer is never a random move.
        is_first = search.depth == 0 and (search.options.deepening or search.task != CHOOSE_MOVE)
        search.next_check = UNLIMITED if is_first and search.max_nodes else 0  # unless the search was abandoned
        if search.task == RANK_MOVES:
            _score_every_move(search, depth)
        else:
            _find_best_move(search, depth)
        if not search.stopped:
            search.depth, search.is_decided = depth, _is_decided(search, depth) or _is_late(search, earlier_best)
    return not _is_finished(search)


@entry_point
def find_leaves(searches: np.ndarray, states: np.ndarray, movers: np.ndarray) -> None:
    """Replace each state with the leaf that gives it its value in quiescence search.

    `movers` receives who is to move at each leaf: the `SEARCHER`, who was to move in the state, or its `OPPONENT`.
    """
    search = searches[0]
    rules, children = search.rules, words_at(search.stack_at)
    for row in range(len(states)):
        state, movers[row] = pointer(states[row]), SEARCHER
        search.nodes, search.next_check, search.max_nodes, search.root = 0, 0, UNLIMITED, 0
        search_node(search, state, children, 0, 0, SEARCHER, 0, -math.inf, math.inf)
        if search.stopped:
            return
        for ply in range(search.line_ends[0]):
            for index in range(expand(rules, state, children)):
                child = root_child(search, index)
                if child[MOVE] == search.lines[0, ply]:
                    copy_words(advance(child, STATE), state, rules.state_words)
                    movers[row] = mover_after(movers[row], child[FLAGS])


@compiled
def search_node(
    search: Struct, state: Words, stack: Words, depth: int, ply: int, mover: int, counts: int, alpha: float, beta: float
) -> float:
    """Call the search's kernel `search_node`."""
    arguments = (search, state, stack, depth, ply, mover, counts, alpha, beta)
    return _call_search_node(search.options.search_node_at, arguments)


@compiled
def root_child(search: Struct, index: int) -> Words:
    """Return a pointer to the root's child number `index`."""
    return child_at(words_at(search.stack_at), index, search.rules.state_words)


@compiled
def ranked_move(search: Struct, index: int) -> Struct:
    """Return the `RANKED_MOVE` for the root's child number `index`."""
    return _ranked_move_at(search.ranking_at + index * _RANKED_MOVE_BYTES)


@compiled
def _is_finished(search: Struct) -> bool:
    return search.stopped or search.is_decided or search.depth >= search.options.depth


@compiled
def _next_depth(search: Struct) -> int:
    """Return the depth of the next pass."""
    options = search.options
    if search.task != CHOOSE_MOVE:  # an analysis reports every depth
        return search.depth + 1
    if not options.deepening:
        return options.depth
    step = 1 + options.extend_to_even  # with that extension, an odd depth searches much the same tree as the next
    return search.depth + step if search.depth else 1 + (options.depth - 1) % step


@compiled
def _is_decided(search: Struct, depth: int) -> bool:
    """Say whether the search can stop early, because a deeper pass could not change its answer."""
    # Reductions may have hidden a quicker win, so a selective search goes on to twice the depth of the one it has.
    is_proved = abs(search.score) >= search.rules.max_payoff * WIN - depth // (1 + search.options.reduces)
    if search.task == CHOOSE_MOVE:  # under a depth limit alone, the score must be that of the full depth
        return not search.options.by_depth_alone and is_proved
    return search.task == ANALYSE and is_proved


@compiled
def _is_late(search: Struct, earlier_best: int) -> bool:
    """Say whether the soft limit has passed. It is longer after a pass that changed the best move."""
    soft = search.options.soft_nanoseconds * (_UNSETTLED_TIME if search.child != earlier_best else 1)
    return soft > 0 and nanoseconds(search.clock_at) - search.began >= soft


@compiled
def _tie_break_key(search: Struct, index: int) -> int:
    """Return a move's random key. Of equally good moves the highest key wins, in whatever order they are tried."""
    return mix(search.seed, root_child(search, index)[MOVE])


@compiled
def _choose_at_random(search: Struct) -> None:
    """Choose the root move with the highest tie-break key."""
    chosen, highest = 0, _tie_break_key(search, 0)
    for index in range(1, search.move_count):
        key = _tie_break_key(search, index)
        if key > highest:
            chosen, highest = index, key
    search.lines[0, 0], search.line_ends[0] = root_child(search, chosen)[MOVE], 1
    search.child = chosen if search.move_count else NO_CHILD  # only a faulty game has no move


@compiled
def _search_move(search: Struct, child: Words, depth: int, alpha: float, beta: float) -> float:
    """Return the value of a root move for the searcher, or a bound on it outside (alpha, beta)."""
    state, stack = advance(child, STATE), root_child(search, search.move_count)
    counts = counts_after(search.rules, words_at(search.root_at), child, search.counts)
    mover = mover_after(SEARCHER, child[FLAGS])
    sign, low, high = (1, alpha, beta) if mover == SEARCHER else (-1, -beta, -alpha)
    if search.options.tables.pieces:
        proved = _call_settle(search.settle_at, (search, state, counts))
        if not math.isnan(proved):
            search.nodes, search.line_ends[1] = search.nodes + 1, 1
            return sign * add_plies(search, proved, 1)
    note_move(search, 0, child[MOVE])
    return sign * search_node(search, state, stack, depth - 1, 1, mover, counts, low, high)


@compiled
def _may_beat(search: Struct, child: Words, tried: int, depth: int, alpha: float) -> bool:
    """Say whether a later root move beats alpha with a null window: first with its reduction, and then without."""
    cut = 0
    if not child[FLAGS] & NOISY:
        is_forcing = status_of(search.rules, advance(child, STATE)) == FORCED
        history = history_of(search, contexts(search, 0, SEARCHER), child[MOVE])
        cut = reduction(search.options, tried, depth, True, is_forcing, history, surprise(child))
    if cut and _search_move(search, child, depth - cut, alpha, alpha + NULL_WINDOW) <= alpha:
        return False
    return _search_move(search, child, depth, alpha, alpha + NULL_WINDOW) > alpha


@compiled
def _aspire(search: Struct, child: Words, depth: int, alpha: float) -> float:
    """Return what `_search_move` does with no beta, but try narrow windows around the last score first."""
    width, guess = search.options.aspiration * search.options.pruning_scale, max(search.score, alpha)
    if not (search.options.reduces and depth >= _ASPIRATION_DEPTH):
        width = math.inf
    low, high = guess - width, guess + width
    while 0 < width < _WIDEST * search.options.pruning_scale and abs(guess) < MAX_EVALUATION:
        guess = _search_move(search, child, depth, max(low, alpha), high)
        if search.stopped or guess <= alpha or low < guess < high:
            return guess
        width *= 2
        low, high = min(low, guess - width), max(high, guess + width)
    return _search_move(search, child, depth, alpha, math.inf)


@compiled
def _is_unlikely(search: Struct, child: Words, depth: int) -> bool:
    return is_too_surprising(search.options, surprise(child) / _ROOT_WIDTH, depth)


@compiled
def _find_best_move(search: Struct, depth: int) -> None:
    """Make one pass over the root's moves. If it is stopped, the best move so far is still a valid answer."""
    state, children, count = words_at(search.root_at), words_at(search.stack_at), search.move_count
    # The last pass replaced the moves' hints with their ranks. A policy needs no hints.
    if search.depth and not search.options.follows_policy:
        expand(search.rules, state, children)
    previous, best, best_idleness = search.child, -math.inf, 0
    has_manners = search.options.manners and search.task == CHOOSE_MOVE
    ranked = _call_rank_root(search.options.rank_root_at, (search, state, children, count, depth, previous))
    for tried in range(ranked or count):
        # The previous best move goes first even without ordering, so that an interrupted pass cannot pick a worse one.
        index = take_next(search.rules, children, count) if ranked else (previous + tried) % count
        child = root_child(search, index)
        if best > -MAX_EVALUATION and not best_idleness and _is_unlikely(search, child, depth):
            if search.depth:  # the later moves are less likely still, and the first pass saw whether any wins at once
                break
            if not is_over(status_of(search.rules, advance(child, STATE))):
                continue
        idleness = idleness_of(search.rules, state, child[MOVE]) if has_manners else 0
        bar = score_to_beat(best, idleness - best_idleness)
        if bar == math.inf:
            continue
        wins_ties = _tie_break_key(search, index) > _tie_break_key(search, search.child)
        alpha, value, is_preferred = bar - _TIE_WINDOW * wins_ties, -math.inf, bar < best or bar == -math.inf
        if not search.options.reduces or is_preferred or _may_beat(search, child, tried, depth, alpha):
            value = _aspire(search, child, depth, alpha)
        if search.stopped:
            return
        if value > bar or (value == bar and wins_ties):
            best = search.score = value
            search.child, best_idleness = index, idleness
            extend_line(search, 0, child[MOVE])


@compiled
def _score_every_move(search: Struct, depth: int) -> None:
    """Make one pass that writes each root move's exact score and line to the buffer at `ranking_at`."""
    for index in range(search.move_count):
        child, ranked = root_child(search, index), ranked_move(search, index)
        if ranked.is_skipped:
            continue
        ranked.score = _search_move(search, child, depth, -math.inf, math.inf)
        if search.stopped:
            return
        extend_line(search, 0, child[MOVE])
        ranked.nodes, ranked.line_end = search.nodes, search.line_ends[0]
        for ply in range(ranked.line_end):
            ranked.line[ply] = search.lines[0, ply]
