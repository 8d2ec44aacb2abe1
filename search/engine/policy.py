"""If its evaluator has a policy, the selective search orders, reduces and prunes moves by that, and keeps no history.

A move's *surprise* is the gap between its logit and the highest: the logarithm of how many times less likely it is.
"""

import math

from search.compiler import compiled, loops_are_short
from search.engine.ordering import FIRST
from search.evaluator import rate_moves
from search.pointers import Struct, Words, advance, as_reals, words_at
from search.rules import FLAG_BITS, FLAGS, HINT, child_at

_ONE, _MAX_SURPRISE = 1_024, 100.0  # a surprise is kept above a child's flags, in fixed point
_FLAG_MASK = (1 << FLAG_BITS) - 1


@compiled
def rank_by_policy(search: Struct, state: Words, children: Words, count: int, mover: int, first_child: int) -> None:
    """Replace each child's hint with its rank, for `take_next`, and note its surprise. `first_child` has none."""
    loops_are_short()
    words, highest = search.rules.state_words, -math.inf
    rate_moves(search.options.evaluator, search.rules, state, words_at(search.workspaces_at[mover]), children, count)
    for index in range(count):
        highest = max(highest, _logit(child_at(children, index, words)))
    for index in range(count):
        child = child_at(children, index, words)
        gap = int(min(_MAX_SURPRISE, highest - _logit(child)) * _ONE) * (index != first_child)
        child[FLAGS], child[HINT] = (
            child[FLAGS] & _FLAG_MASK | gap << FLAG_BITS,
            FIRST if index == first_child else -gap,
        )


@compiled
def surprise(child: Words) -> float:
    """Return a child's surprise, which is 0 without a policy."""
    return (child[FLAGS] >> FLAG_BITS) * (1 / _ONE)


@compiled
def is_too_surprising(options: Struct, surprise: float, depth: int) -> bool:
    """Say whether the policy thinks so little of a move that it is not searched."""
    return surprise > options.policy_margin + options.policy_growth * depth


@compiled
def _logit(child: Words) -> float:
    return as_reals(advance(child, HINT))[0]
