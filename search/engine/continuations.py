"""The selective search orders quiet moves by their history: how often each has refuted a line, or failed to.

A move has one score of its own, and one as a continuation of each of the two moves before it. All the scores share one
hashed table.
"""

from search.bits import hashed
from search.compiler import compiled, loops_are_short
from search.engine.ordering import FIRST, TRIED
from search.engine.structs import CONTINUATION_BITS, MOVES_REMEMBERED
from search.pointers import Struct, Words
from search.rules import FLAGS, HINT, MOVE, NOISY, child_at, loses_exchange

NO_MOVE = -1  # stands for a null move, and for the moves before the root

_MOVE_BITS = 12  # the continuations of one move lie within a stretch of the table that has this many bits
_MAX_SCORE = 1 << 14
_MAX_STEP = 0.15  # one cutoff moves a score at most this share of the way to its limit
_FULL_HISTORY = (MOVES_REMEMBERED + 1) * _MAX_SCORE
_NOISY_RANK = 1 << 48  # a noisy move ranks this much higher than a quiet one, or lower if it loses material
_NOISY_HINT_WEIGHT = 1 << 16


@compiled
def note_move(search: Struct, ply: int, move: int) -> None:
    """Record the move that is being tried at this ply."""
    search.moves[MOVES_REMEMBERED + ply] = move


@compiled
def last_move(search: Struct, ply: int) -> int:
    """Return the move that led to this ply."""
    return search.moves[MOVES_REMEMBERED + ply - 1]


@compiled
def contexts(search: Struct, ply: int, mover: int) -> tuple[int, int, int]:
    """Return where in the table this node's scores begin: the mover's own, and those after the last two moves."""
    before_last, last = search.moves[ply], search.moves[ply + 1]
    return (
        mover << _MOVE_BITS,
        hashed(4 * last + mover, CONTINUATION_BITS),
        hashed(4 * before_last + 2 + mover, CONTINUATION_BITS),
    )


@compiled
def history_of(search: Struct, starts: tuple[int, int, int], move: int) -> float:
    """Return a move's mean score in these contexts, from -1 to 1."""
    return _total(search, starts, move) * (1 / _FULL_HISTORY)


@compiled
def learn_from_cutoff(
    search: Struct, children: Words, count: int, starts: tuple[int, int, int], best: int, depth: int
) -> None:
    """Raise the scores of the quiet move that caused a cutoff, and lower those of the quiet moves tried before it."""
    loops_are_short()
    step = min(search.options.history_rate * max(depth, 1), _MAX_STEP)
    for index in range(count):
        child = child_at(children, index, search.rules.state_words)
        if child[HINT] == TRIED and not child[FLAGS] & NOISY:
            goal = _MAX_SCORE if index == best else -_MAX_SCORE
            for start in starts:
                slot = _slot(start, child[MOVE])
                search.continuations[slot] += int(step * (goal - search.continuations[slot]))


@compiled
def rank_by_history(
    search: Struct, state: Words, children: Words, count: int, starts: tuple[int, int, int], first_child: int
) -> int:
    """Replace each child's hint with its rank, for `take_next`, and return how many come before the quiet ones.

    The order is `first_child`, the noisy moves that lose no material, the quiet moves, and the other noisy moves.
    """
    loops_are_short()
    rules, options, early = search.rules, search.options, 0
    hint_weight = int(options.hint_weight * _FULL_HISTORY)
    for index in range(count):
        child = child_at(children, index, rules.state_words)
        rank = _total(search, starts, child[MOVE])
        if index == first_child:
            rank = FIRST
        elif child[FLAGS] & NOISY:
            is_losing = options.exchanges and loses_exchange(rules, state, child[MOVE])
            rank += child[HINT] * _NOISY_HINT_WEIGHT + (-_NOISY_RANK if is_losing else _NOISY_RANK)
        else:
            rank += child[HINT] * hint_weight
        child[HINT], early = rank * options.ordering, early + (rank > _NOISY_RANK // 2)
    return early


@compiled
def clear_continuations(search: Struct) -> None:
    for slot in range(1 << CONTINUATION_BITS):
        search.continuations[slot] = 0


@compiled
def _total(search: Struct, starts: tuple[int, int, int], move: int) -> int:
    own, after_last, after_other = starts
    scores = search.continuations
    return scores[_slot(own, move)] + scores[_slot(after_last, move)] + scores[_slot(after_other, move)]


@compiled
def _slot(start: int, move: int) -> int:
    return (start + hashed(move, _MOVE_BITS)) & ((1 << CONTINUATION_BITS) - 1)
