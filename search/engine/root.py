"""The root of the search: iterative deepening, and the choice among equally good moves."""

import math

import numpy as np

from search.bits import fraction, mix
from search.compiler import compiled, entry_point
from search.engine.clock import nanoseconds
from search.engine.negamax import evaluation, extend_line, negamax, reversible_after
from search.engine.ordering import NO_CHILD, clear_history, rank_children, take_next
from search.engine.selective import NULL_WINDOW
from search.engine.table import clear_table
from search.evaluator import WIN
from search.pointers import Struct, Words, advance, pointer, words_at
from search.rules import MOVE, STATE, child_at, copy_words, expand, key_of

_TIE_WINDOW = 1e-9  # a window opened by this much tells a tie from a worse move
_NOISE_STREAM = -1  # no move has this identity


@entry_point
def clear(searches: np.ndarray, seat: int) -> None:
    """Clear what earlier searches left behind."""
    clear_table(searches[seat])
    clear_history(searches[seat])
    init_workspaces(searches, seat)


@entry_point
def init_workspaces(searches: np.ndarray, seat: int) -> None:
    """All that a new memory needs. Clearing its table too would touch every page, and off the clock."""
    search = searches[seat]
    evaluator = search.options.evaluator
    for side in range(2):
        copy_words(words_at(evaluator.dimensions), words_at(search.workspaces_at[side]), evaluator.dimension_count)


@entry_point
def set_history(searches: np.ndarray, history: np.ndarray) -> None:
    """Tell the first search the states since the last irreversible move."""
    search = searches[0]
    for index in range(len(history)):
        search.path[index] = key_of(search.rules, pointer(history[index]))


@entry_point
def choose_move(searches: np.ndarray, seat: int, position: np.ndarray, reversible: int, seed: int) -> None:
    """Search an unfinished position whose `reversible` predecessors are on the path. The answer is left in the record."""
    search, state = searches[seat], pointer(position)
    options, count = search.options, _begin(search, state, reversible, seed)
    if not count:
        search.child = NO_CHILD
        return
    stride = 1 + options.extend_to_even  # an odd depth would then search much the same tree as the next
    first = 1 + (options.depth - 1) % stride if options.deepening else options.depth
    for depth in range(first, options.depth + 1, stride):
        _search_to(search, state, depth, seed)
        if search.stopped:
            break
        search.depth = depth
        if not options.by_depth_alone and (count == 1 or abs(search.score) >= WIN - depth):
            break  # more thought cannot change the move

    search.is_random = fraction(mix(seed, _NOISE_STREAM)) < options.noise
    if search.is_random:
        _choose_at_random(search, state, seed)


@entry_point
def begin(searches: np.ndarray, position: np.ndarray, reversible: int, seed: int) -> None:
    """Start the clock of a search that Python deepens, with `search_all` or `search_one`."""
    _begin(searches[0], pointer(position), reversible, seed)


@entry_point
def search_all(searches: np.ndarray, position: np.ndarray, depth: int, seed: int) -> None:
    _search_to(searches[0], pointer(position), depth, seed)


@entry_point
def search_one(searches: np.ndarray, position: np.ndarray, depth: int, index: int) -> None:
    """Leave one move's exact score and its line in the record."""
    search = searches[0]
    count = expand(search.rules, pointer(position), words_at(search.stack_at))
    child, below = root_child(search, index), root_child(search, count)
    reversible = reversible_after(child, search.root)
    search.score = -negamax(search, advance(child, STATE), below, depth - 1, 1, reversible, -math.inf, math.inf)
    extend_line(search, 0, child[MOVE])


@entry_point
def find_leaves(searches: np.ndarray, states: np.ndarray, plies: np.ndarray) -> None:
    """Replace each state with the one whose value quiescence backs up to it, and say how many plies away that is."""
    search = searches[0]
    rules, children = search.rules, words_at(search.stack_at)
    for row in range(len(states)):
        state = pointer(states[row])
        search.nodes, search.next_check, search.root = 0, 0, 0
        negamax(search, state, children, 0, 0, 0, -math.inf, math.inf)
        if search.stopped:
            return
        plies[row] = search.line_ends[0]
        for ply in range(plies[row]):
            for index in range(expand(rules, state, children)):
                if root_child(search, index)[MOVE] == search.lines[0, ply]:
                    copy_words(advance(root_child(search, index), STATE), state, rules.state_words)


@compiled
def root_child(search: Struct, index: int) -> Words:
    return child_at(words_at(search.stack_at), index, search.rules.state_words)


@compiled
def _begin(search: Struct, state: Words, reversible: int, seed: int) -> int:
    """Until a search says better, the answer is a random move. Returns how many moves there are."""
    search.nodes, search.next_check, search.stopped = 1, 0, False
    search.deadline = nanoseconds(search.clock_at) + search.options.nanoseconds
    search.root, search.path[reversible] = reversible, key_of(search.rules, state)
    search.depth, search.score = 0, evaluation(search, state, 0)
    return _choose_at_random(search, state, seed)


@compiled
def _tie_break_key(search: Struct, index: int, seed: int) -> int:
    """Each move draws a lot, and of equally good moves the highest lot is played, in whatever order they are tried."""
    return mix(seed, root_child(search, index)[MOVE])


@compiled
def _choose_at_random(search: Struct, state: Words, seed: int) -> int:
    count = expand(search.rules, state, words_at(search.stack_at))
    search.child = 0
    for index in range(1, count):
        if _tie_break_key(search, index, seed) > _tie_break_key(search, search.child, seed):
            search.child = index
    search.lines[0, 0], search.line_ends[0] = root_child(search, search.child)[MOVE], 1
    return count


@compiled
def _search_to(search: Struct, state: Words, depth: int, seed: int) -> None:
    children = words_at(search.stack_at)
    count = expand(search.rules, state, children)
    stack = root_child(search, count)
    ordered, previous = search.options.ordering, search.child
    if ordered:
        rank_children(search, children, count, 0, previous)
    best = -math.inf
    for turn in range(count):
        # The last pass's choice goes first even without ordering: only then can half a pass be trusted.
        index = take_next(search.rules, children, count) if ordered else (previous + turn) % count
        child = root_child(search, index)
        wins_ties = _tie_break_key(search, index, seed) > _tie_break_key(search, search.child, seed)
        floor, reversible = best - _TIE_WINDOW * wins_ties, reversible_after(child, search.root)
        value, following = math.inf, advance(child, STATE)
        if search.options.selective and turn > 0:
            value = -negamax(search, following, stack, depth - 1, 1, reversible, -floor - NULL_WINDOW, -floor)
        if value > floor:
            value = -negamax(search, following, stack, depth - 1, 1, reversible, -math.inf, -floor)
        if search.stopped:
            return
        if value > best or (value == best and wins_ties):
            best = search.score = value
            search.child = index
            extend_line(search, 0, child[MOVE])
