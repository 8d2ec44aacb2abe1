"""Move ordering makes alpha-beta prune more, by trying the most promising moves first.

The best move from an earlier search comes first. The others are ordered by the game's hint, and then by the history
heuristic, which prefers moves that have caused beta cutoffs elsewhere in the tree.
"""

from search.bits import hashed
from search.compiler import compiled, loops_are_short
from search.engine.structs import HISTORY_BITS
from search.pointers import Struct, Words
from search.rules import FLAGS, HINT, MOVE, NOISY, STATE, child_at, copy_words

NO_CHILD = -1
FIRST, TRIED = 2**62, -(2**62)  # the ranks of the child to try first, and of one already tried

_HINT_SHIFT = 32
_MANY_MOVES = 16  # with fewer, to look for an equal rank costs more than it saves
_MAX_HISTORY = 2**30


@compiled
def rank_children(search: Struct, children: Words, count: int, mover: int, first_child: int) -> None:
    """Replace each child's hint with its rank, for `take_next`. The index `first_child` gets the top rank."""
    loops_are_short()
    for index in range(count):
        child = child_at(children, index, search.rules.state_words)
        history_score = search.history[mover, hashed(child[MOVE], HISTORY_BITS)]
        child[HINT] = FIRST if index == first_child else (child[HINT] << _HINT_SHIFT) + history_score


@compiled
def keep_noisy(rules: Struct, children: Words, count: int, only_one: bool) -> int:
    """Move the noisy children to the front of the buffer, and return how many were kept.

    With `only_one`, keep just the first of those with the highest hint.
    """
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
    """Return the index of the untried child with the highest rank, and mark it as tried.

    Most nodes are cut off after one move, so sorting all the children would waste time.
    """
    return take_following(rules, children, count, count, FIRST)[0]


@compiled
def take_following(rules: Struct, children: Words, count: int, last: int, rank: int) -> tuple[int, int]:
    """Do as `take_next` does, and return the child's rank too. `last` and `rank` are what the last call returned.

    The first call gives `count` and `FIRST`. Where many moves have the same rank, this finds each of them at once.
    """
    loops_are_short()
    for index in range(last + 1, count if count >= _MANY_MOVES else 0):
        child = child_at(children, index, rules.state_words)
        if child[HINT] == rank:
            child[HINT] = TRIED
            return index, rank
    best, best_rank = 0, TRIED
    for index in range(count):
        rank = child_at(children, index, rules.state_words)[HINT]
        if rank > best_rank:
            best, best_rank = index, rank
    child_at(children, best, rules.state_words)[HINT] = TRIED
    return best, best_rank


@compiled
def update_history(search: Struct, move: int, depth: int, mover: int) -> None:
    """Raise the history score of a move that caused a beta cutoff. A deeper cutoff counts for more."""
    slot = hashed(move, HISTORY_BITS)
    search.history[mover, slot] = min(search.history[mover, slot] + depth * depth, _MAX_HISTORY)


@compiled
def clear_history(search: Struct) -> None:
    for slot in range(1 << HISTORY_BITS):
        search.history[0, slot] = search.history[1, slot] = 0
