"""This is the solver's compiled null-window search. It decides whether a position's exact score reaches a target.

A score is the margin of victory in a game that has one, and otherwise as defined in `search.game_parts.endgames`.
Distances count from the position itself, so a target of "a win in n plies" limits the search to n plies. Draws by
repetition and by too many reversible plies are ignored.
"""

import numba
import numpy as np

from search.compiler import compiled, entry_point, loops_are_short, recursive
from search.engine.ordering import FIRST, NO_CHILD, TRIED, take_next
from search.game_parts.endgames import EXACT_WIN, NOT_KNOWN, TABLES, probe
from search.pointers import INT, WORDS, Struct, Words, advance, pointer, read_shared, struct_viewer, words_at
from search.rules import HINT, RULES, STATE, child_at, expand, is_over, key_of, margin_of, status_of

MAX_PROOF_PLY = 320
RUNNING, STOPPED, TOO_DEEP = range(3)

# A transposition table entry holds bounds on the score, the best child, and the number of nodes spent (`work`).
BOUNDS = np.dtype(
    [("key", np.int64), ("lower", np.int16), ("upper", np.int16), ("child", np.int16), ("work", np.int16)], align=True
)
# This is the search state. Fields named `*_at` are addresses, and `halt` is RUNNING, STOPPED or TOO_DEEP.
PROVER = np.dtype(
    [
        ("rules", RULES),
        ("tables", TABLES),
        ("by_margin", np.bool_),
        ("table_at", np.int64),
        ("table_pairs", np.int64),  # a power of two
        ("stack_at", np.int64),
        ("stop_at", np.int64),
        ("nodes", np.int64),
        ("max_nodes", np.int64),
        ("halt", np.int64),
    ],
    align=True,
)

_BOUNDS_BYTES = BOUNDS.itemsize
_MAX_WORK = 2**15 - 1
_bounds_at = struct_viewer(BOUNDS)


@compiled
def _known_score(prover: Struct, state: Words) -> int:
    """Return the score of a finished game or of a position in the endgame tables, and otherwise `NOT_KNOWN`."""
    status = status_of(prover.rules, state)
    if not is_over(status):
        return probe(prover.tables, state)
    return margin_of(prover.rules, state) if prover.by_margin else status * EXACT_WIN


@compiled
def _add_plies(prover: Struct, score: int, plies: int) -> int:
    """Return the score of the same win or loss `plies` plies later. A margin or a draw does not change."""
    return score if prover.by_margin or score == 0 else score - plies if score > 0 else score + plies


@compiled
def _slot(prover: Struct, key: int) -> Struct:
    """Return this key's entry from its bucket of two, or else the entry to replace: the one that took less work."""
    first_at = prover.table_at + (key & (prover.table_pairs - 1)) * 2 * _BOUNDS_BYTES
    first, second = _bounds_at(first_at), _bounds_at(first_at + _BOUNDS_BYTES)
    return first if first.key == key or (second.key != key and first.work <= second.work) else second


@compiled
def _store(prover: Struct, key: int, bound: int, target: int, child: int, work: int) -> None:
    """Store a result of `_prove` in the transposition table, tightening the bounds that are already there."""
    slot = _slot(prover, key)
    if slot.key != key:
        slot.key, slot.lower, slot.upper, slot.child, slot.work = key, -EXACT_WIN, EXACT_WIN, NO_CHILD, 0
    slot.work = min(slot.work + work, _MAX_WORK)
    if bound >= target:
        slot.lower, slot.child = max(slot.lower, bound), child
    else:
        slot.upper = min(slot.upper, bound)


@recursive(INT(numba.from_dtype(PROVER), WORDS, WORDS, INT, INT))
def _prove(prover: Struct, state: Words, children: Words, ply: int, target: int) -> int:
    """Return a lower bound on the score if the score reaches the target, and otherwise an upper bound.

    The position must not have a `_known_score`. The result means nothing once `prover.halt` is set.
    """
    loops_are_short()
    rules = prover.rules

    # 1. The game lasts at least one more ply, which settles the most extreme targets (mate distance pruning).
    if not -EXACT_WIN + 1 < target < EXACT_WIN:
        return EXACT_WIN - 1 if target > 0 else 1 - EXACT_WIN

    # 2. Probe the transposition table, and then check the limits.
    key = key_of(rules, state)
    slot, first_child = _slot(prover, key), NO_CHILD
    if slot.key == key:
        if slot.lower >= target or slot.upper < target:
            return slot.lower if slot.lower >= target else slot.upper
        first_child = slot.child
    if prover.nodes >= prover.max_nodes or ply >= MAX_PROOF_PLY or read_shared(words_at(prover.stop_at)):
        prover.halt = TOO_DEEP if ply >= MAX_PROOF_PLY else STOPPED
        return 0

    # 3. Score the moves that end the game or enter the endgame tables, since they need no search.
    count = expand(rules, state, children)
    best, best_child, open_moves, nodes_before = -EXACT_WIN, NO_CHILD, 0, prover.nodes
    prover.nodes += count
    for index in range(count):
        child = child_at(children, index, rules.state_words)
        known = _known_score(prover, advance(child, STATE))
        if known == NOT_KNOWN:
            child[HINT], open_moves = FIRST if index == first_child else child[HINT], open_moves + 1
        else:
            child[HINT], best = TRIED, max(best, _add_plies(prover, -known, 1))
    if best >= target:
        return best

    # 4. Search the other moves, until one reaches the target.
    grandchildren, reply_target = child_at(children, count, rules.state_words), 1 - _add_plies(prover, target, -1)
    for _ in range(open_moves):
        best_child = take_next(rules, children, count)
        following = advance(child_at(children, best_child, rules.state_words), STATE)
        best = max(best, _add_plies(prover, -_prove(prover, following, grandchildren, ply + 1, reply_target), 1))
        if prover.halt != RUNNING:
            return 0
        if best >= target:
            break
    _store(prover, key, best, target, best_child, prover.nodes - nodes_before)
    return best


@entry_point
def prove(provers: np.ndarray, state: np.ndarray, target: int, max_nodes: int) -> tuple[int, int, int]:
    """Test a state's score against a target. Return the bound, the total nodes so far, and the `halt` code.

    The bound is a lower bound if it reaches the target, and otherwise an upper bound. It means nothing unless the code
    is `RUNNING`.
    """
    prover = provers[0]
    prover.halt, prover.max_nodes = RUNNING, max_nodes
    bound = _known_score(prover, pointer(state))
    if bound == NOT_KNOWN:
        bound = _prove(prover, pointer(state), words_at(prover.stack_at), np.int64(0), target)
    return bound, prover.nodes, prover.halt
