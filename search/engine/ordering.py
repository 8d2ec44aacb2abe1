"""Move ordering: the best move of an earlier search, then the game's hint, then moves that refuted other lines."""

from search.bits import WORD_BITS, scattered, shift_down
from search.compiler import compiled, loops_are_short
from search.engine.structs import HISTORY_BITS
from search.pointers import Struct, Words
from search.rules import FLAGS, HINT, MOVE, NOISY, STATE, child_at, copy_words

NO_CHILD = -1
FIRST, TRIED = 2**62, -(2**62)  # ranks

_HINT_SHIFT = 32
_MAX_HISTORY = 2**30


@compiled
def rank_children(search: Struct, children: Words, count: int, mover: int, favourite: int) -> None:
    """Replace each child's hint with its rank."""
    loops_are_short()
    for index in range(count):
        child = child_at(children, index, search.rules.state_words)
        refutations = search.history[mover, _history_slot(child[MOVE])]
        child[HINT] = FIRST if index == favourite else (child[HINT] << _HINT_SHIFT) + refutations


@compiled
def keep_noisy(rules: Struct, children: Words, count: int, only_one: bool) -> int:
    """Move the noisy children, or just the first with the highest hint, to the front. Returns how many."""
    loops_are_short()
    kept, words = 0, rules.state_words
    for index in range(count):
        child = child_at(children, index, words)
        if child[FLAGS] & NOISY and not (only_one and kept and child[HINT] <= children[HINT]):
            kept = 1 if only_one else kept + 1
            copy_words(child, child_at(children, kept - 1, words), STATE + words)
    return kept


@compiled
def take_next(rules: Struct, children: Words, count: int) -> int:
    """The index of the best-ranked child not yet tried. Most nodes end after one, so sorting would be wasted."""
    loops_are_short()
    best, best_rank = 0, TRIED
    for index in range(count):
        rank = child_at(children, index, rules.state_words)[HINT]
        if rank > best_rank:
            best, best_rank = index, rank
    child_at(children, best, rules.state_words)[HINT] = TRIED
    return best


@compiled
def update_history(search: Struct, move: int, depth: int, mover: int) -> None:
    slot = _history_slot(move)
    search.history[mover, slot] = min(search.history[mover, slot] + depth * depth, _MAX_HISTORY)


@compiled
def clear_history(search: Struct) -> None:
    for slot in range(1 << HISTORY_BITS):
        search.history[0, slot] = search.history[1, slot] = 0


@compiled
def _history_slot(move: int) -> int:
    return shift_down(scattered(move), WORD_BITS - HISTORY_BITS)
