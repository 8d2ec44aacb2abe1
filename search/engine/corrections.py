"""Correction history: the selective search learns, during a game, where its evaluator is wrong.

A position's correction is a sum of scores: one for each of its state's first words, such as the pawns in chess, and one
for the last two moves. Each search of a position moves them towards the gap between its value and its evaluation.
"""

import math

from search.bits import hashed, scattered, wrapping_add
from search.compiler import compiled, loops_are_short
from search.engine.structs import CORRECTION_BITS
from search.pointers import Struct, Words

_MOST_WORDS = 7
_MOST_DEPTH = 8  # a deeper search counts for more, up to this
_MOST_ERROR = 0.25  # in units of `pruning_scale`; a larger one is tactics, which similar positions do not share
# Each score is drawn towards 0, so as to stay within this. The searches that it learns from use the corrections
# themselves, so without that pull a long search drifts in one side's favour.
_MOST_SCORE = 0.12


@compiled
def correction(search: Struct, state: Words, ply: int, mover: int) -> float:
    """Return what to add to a position's evaluation."""
    loops_are_short()
    total = 0.0
    for part in range(_parts(search)):
        total += search.corrections[_slot(search, state, ply, mover, part)]
    return total


@compiled
def learn_correction(search: Struct, state: Words, ply: int, mover: int, depth: int, error: float) -> None:
    """Learn that a search to this depth found a value of `error` more than the corrected evaluation."""
    loops_are_short()
    most, limit = _MOST_ERROR * search.options.pruning_scale, _MOST_SCORE * search.options.pruning_scale
    step = search.options.correction_rate * min(depth, _MOST_DEPTH) * max(min(error, most), -most)
    for part in range(_parts(search)):
        slot = _slot(search, state, ply, mover, part)
        search.corrections[slot] += step - search.corrections[slot] * abs(step) / limit


@compiled
def clear_corrections(search: Struct) -> None:
    for slot in range((1 << CORRECTION_BITS) * (_parts(search) > 0)):
        search.corrections[slot] = 0


@compiled
def _parts(search: Struct) -> int:
    is_on = search.options.correction_rate > 0 and search.options.pruning_scale < math.inf
    return is_on * (min(search.rules.board_key_words, _MOST_WORDS) + 1)


@compiled
def _slot(search: Struct, state: Words, ply: int, mover: int, part: int) -> int:
    word = state[part - 1] if part else scattered(search.moves[ply]) ^ search.moves[ply + 1]
    return hashed(wrapping_add(word ^ word >> 31, scattered(2 * part + mover)), CORRECTION_BITS)
