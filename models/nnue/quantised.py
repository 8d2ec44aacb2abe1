"""The `nnue` model as the search calls it: int16 weights, and sums that are updated in place of made afresh.

The kernel keeps the features and the sums of the last position that it saw. The next is seldom more than a move or
two away, so only a few rows come or go. Whole numbers add up exactly, so a score does not depend on what came before.
"""

import numpy as np

from models.vectors.floats import LANES
from models.vectors.integers import PRODUCT_SHIFT, add_signed, load, store, weighted_products
from search.bits import WORD_BITS, count_bits, lowest_bit, without_lowest
from search.compiler import compiled, loops_are_short
from search.evaluator import Evaluator
from search.game import Game
from search.pointers import (
    Reals,
    Struct,
    Words,
    advance,
    as_shorts,
    as_words,
    scratch,
    struct,
    struct_caster,
    word_struct,
)
from search.rules import write_features

PHASES = 16

_MAX_SHORT, _MAX_LONG = 2**15 - 1, 2**31 - 1
_LINEAR_ONE = 2**20
_MAX_LINEAR = 2**20  # so that the sum of any number of them fits a word
_FACTOR_BITS = 14  # a first factor is scaled up to this, so that the high half of its product keeps its precision
_WORD_SHORTS = 4  # int16 values in a word
_PHASE_BITS = 32  # of the fraction in `phase_step`

# The workspace holds this header, then the accumulator, the features that it stands for, and a list of changes.
_HEADER = word_struct(
    "units",  # padded to a multiple of `LANES`
    "one",  # the whole number that stands for 1 in the accumulator
    "gain",  # scales a unit's first factor up to `_FACTOR_BITS`
    "linear_sum",  # the linear path's sum for the last position
    *("linear_at", "output_at", "phase_at"),  # offsets into the weights
    "phase_step",  # phases for each piece, as a binary fraction
)
_HEADER_WORDS = _HEADER.itemsize // np.int64().nbytes  # one cache line, so the accumulator starts on the next
_header_of = struct_caster(_HEADER)


def quantised_evaluator(
    game: Game, linear: np.ndarray, weight: np.ndarray, bias: np.ndarray, output: np.ndarray, phase_bias: np.ndarray
) -> Evaluator:
    """Its weights are the features' rows, each phase's output row, the linear path, and each phase's bias and scale."""
    hidden, units = output.shape[1], output.shape[1] + -output.shape[1] % LANES

    def padded(rows: np.ndarray) -> np.ndarray:
        return np.pad(rows.reshape(-1, hidden), ((0, 0), (0, units - hidden))).round().astype(np.int16).ravel()

    one = _largest_one(game, weight, bias)
    gain = 2**_FACTOR_BITS // one
    worth = gain * one * one / 2**PRODUCT_SHIFT  # of a unit that is fully on, for a weight of 1
    sizes = np.abs(output.astype(float)) + 1e-9
    scales = np.minimum(_MAX_SHORT / sizes.max(1), _MAX_LONG / (2 * worth * sizes.sum(1)))
    parts = (
        padded(weight * one),
        padded(output * scales[:, None]),
        (linear.astype(float).clip(-_MAX_LINEAR, _MAX_LINEAR) * _LINEAR_ONE).round().astype(np.int64),
        np.stack([phase_bias, 1 / (worth * scales)], axis=1).astype(np.float32).ravel(),
    )
    output_at, linear_at, phase_at = np.cumsum([part.nbytes // np.float32().nbytes for part in parts[:-1]])
    phase_step = -(-(PHASES << _PHASE_BITS) // len(game.squares))
    offsets = {"linear_at": linear_at, "output_at": output_at, "phase_at": phase_at}
    header = struct(_HEADER, units=units, one=one, gain=gain, linear_sum=0, phase_step=phase_step, **offsets)
    room = np.zeros(game.feature_words + game.feature_count, np.int64)
    workspace = np.concatenate([header.view(np.int64), padded(bias * one).view(np.int64), room])
    return Evaluator(_evaluate, np.concatenate([part.view(np.float32) for part in parts]), workspace, pruning_scale=1.0)


def _largest_one(game: Game, weight: np.ndarray, bias: np.ndarray) -> int:
    """The whole number that stands for 1: as large as it can be while no position's sums overflow."""
    by_square = weight.reshape(len(game.pieces) if game.is_partisan else 1, -1, len(bias))  # one piece to a square
    highest, lowest = by_square.max(0).clip(min=0).sum(0) + bias, by_square.min(0).clip(max=0).sum(0) + bias
    rounding = by_square.shape[1]
    return int(np.clip((_MAX_SHORT - rounding) / max(highest.max(), -lowest.min(), 1e-9), 1, 2**12))


@compiled
def _evaluate(rules: Struct, state: Words, workspace: Words, weights: Reals) -> float:
    loops_are_short()
    header, bits = _header_of(workspace), scratch()
    units = header.units
    known = advance(workspace, _HEADER_WORDS + 2 * units // _WORD_SHORTS)
    changes, linear = advance(known, rules.feature_words), as_words(advance(weights, header.linear_at))
    write_features(rules, state, bits)

    # 1. List the features that came or went: twice the start of each one's row, and one more if it came.
    count, pieces, linear_sum = 0, 0, header.linear_sum
    for word in range(rules.feature_words):
        changed, known[word] = bits[word] ^ known[word], bits[word]
        pieces += count_bits(bits[word])
        while changed:
            bit = lowest_bit(changed)
            changed = without_lowest(changed)
            feature, came = word * WORD_BITS + bit, bits[word] >> bit & 1
            changes[count] = (feature * 2 * units) << 1 | came
            linear_sum += linear[feature] * (2 * came - 1)
            count += 1
    header.linear_sum = linear_sum

    # 2. Update the sums and score them, as many units at a time as the registers hold.
    phase = min(pieces * header.phase_step >> _PHASE_BITS, PHASES - 1)
    sums, rows, total = as_shorts(advance(workspace, _HEADER_WORDS)), as_shorts(weights), 0
    output = advance(as_shorts(advance(weights, header.output_at)), phase * units)
    for start in range(0, units, LANES):
        first, second = load(advance(sums, start)), load(advance(sums, units + start))
        for index in range(count):
            row, sign = advance(rows, (changes[index] >> 1) + start), 2 * (changes[index] & 1) - 1
            first, second = add_signed(first, load(row), sign), add_signed(second, load(advance(row, units)), sign)
        store(advance(sums, start), first)
        store(advance(sums, units + start), second)
        total += weighted_products(first, second, load(advance(output, start)), header.one, header.gain)

    bias_and_scale = advance(weights, header.phase_at + 2 * phase)
    return bias_and_scale[0] + bias_and_scale[1] * total + linear_sum * (1 / _LINEAR_ONE)
