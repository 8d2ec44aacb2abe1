"""The compiled evaluator of the `nnue` model, with int16 weights and an incrementally updated accumulator.

The accumulator holds the hidden layer's sums for the last position evaluated. The next position is seldom more than a
move or two away, so only a few weight rows need to be added or subtracted. Integer sums are exact, so a score does not
depend on which positions were evaluated before.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from models.vectors.floats import LANES, store_row
from models.vectors.integers import PRODUCT_SHIFT, add_signed, add_weighted_products, load_shorts, no_totals, total_of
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
    words_in,
)
from search.rules import write_features, write_inputs

PHASES = 16

_MAX_SHORT, _MAX_LONG = 2**15 - 1, 2**31 - 1
_MAX_ONE = 2**12  # the upper limit on the integer that stands for 1.0 in the accumulator
_LINEAR_ONE = 2**20  # the integer that stands for 1.0 in the linear weights
_MAX_LINEAR = 2**20  # linear weights are clipped to this, so that their sum always fits in a word
# A unit's first factor is scaled up to this many bits, so that the high half of its product keeps enough precision.
_FACTOR_BITS = 14
_WORD_SHORTS, _WORD_FLOATS = 4, 2  # int16 and float32 values in a word
_PHASE_BITS = 32  # the number of fractional bits in `phase_step`

# The workspace holds this header, the accumulator, the last position's features, and room for a list of changes.
_HEADER = word_struct(
    "units",  # the number of hidden units, padded to a multiple of `LANES`
    "one",  # the integer that stands for 1.0 in the accumulator
    "gain",  # scales a unit's first factor up to `_FACTOR_BITS`
    "linear_sum",  # the sum of the linear weights for the last position
    *("linear_at", "output_at", "phase_at"),  # offsets into the weights
    "phase_step",  # how far each piece advances the phase, in fixed point
)
_HEADER_WORDS = words_in(_HEADER)  # one cache line, which keeps the accumulator aligned
_header_of = struct_caster(_HEADER)


@dataclass(frozen=True)
class QuantisedWeights:
    """The numbers that the search uses, and that `selfplay export` writes. See docs/exporting.md."""

    weight: np.ndarray  # int16, a row for each input: the units' first factors, and then their second factors
    bias: np.ndarray  # int16, laid out like such a row
    one: int  # the integer that stands for 1.0 in those
    gain: int
    output: np.ndarray  # int16, a row for each phase
    linear: np.ndarray  # int64, one for each input
    phase_bias: np.ndarray  # float32
    phase_scale: np.ndarray  # float32; it turns a phase's integer total into a score


def quantise(
    game: Game, linear: np.ndarray, weight: np.ndarray, bias: np.ndarray, output: np.ndarray, phase_bias: np.ndarray
) -> QuantisedWeights:
    """Round the network's weights to integers that are as large as they can be without any overflow."""
    one = _accumulator_scale(game, weight, bias)
    gain = 2**_FACTOR_BITS // one
    full_unit = gain * one * one / 2**PRODUCT_SHIFT  # what a fully active unit with weight 1 adds to the total
    sizes = np.abs(output.astype(float)) + 1e-9
    # Each phase's output weights are scaled up as far as int16 weights and an int32 total allow.
    scales = np.minimum(_MAX_SHORT / sizes.max(1), _MAX_LONG / (2 * full_unit * sizes.sum(1)))
    return QuantisedWeights(
        weight=(weight * one).round().astype(np.int16),
        bias=(bias * one).round().astype(np.int16),
        one=one,
        gain=gain,
        output=(output * scales[:, None]).round().astype(np.int16),
        linear=(linear.astype(float).clip(-_MAX_LINEAR, _MAX_LINEAR) * _LINEAR_ONE).round().astype(np.int64),
        phase_bias=phase_bias.copy(),
        phase_scale=(1 / (full_unit * scales)).astype(np.float32),
    )


def quantised_evaluator(game: Game, weights: QuantisedWeights) -> Evaluator:
    """Return the compiled evaluator.

    The packed weights are each input's row, each phase's output row, the linear weights, and each phase's bias and
    scale, in that order. Derived inputs change so often that their rows must fit in the processor's cache. So a network
    with those keeps each distinct block of a row once, and an index of the blocks comes last.
    """
    hidden = weights.output.shape[1]
    units = hidden + -hidden % LANES

    def padded(rows: np.ndarray) -> np.ndarray:
        return (np.pad(rows.reshape(-1, hidden), ((0, 0), (0, units - hidden))) if units > hidden else rows).ravel()

    by_phase = np.stack([weights.phase_bias, weights.phase_scale], axis=1).ravel()
    parts = [padded(weights.weight), padded(weights.output), weights.linear, by_phase]
    if has_derived := len(weights.linear) > game.feature_count:
        blocks = parts[0].reshape(-1, 2, units // LANES, LANES).transpose(2, 0, 1, 3).copy().reshape(-1, 2 * LANES)
        distinct, index = np.unique(blocks.view(f"V{blocks[0].nbytes}"), return_inverse=True)
        parts = [distinct, *parts[1:], index.ravel().astype(np.int64) * 2 * LANES]
    output_at, linear_at, phase_at = np.cumsum([part.nbytes // np.float32().nbytes for part in parts[:3]])
    phase_step = -(-(PHASES << _PHASE_BITS) // len(game.squares))
    offsets = {"linear_at": linear_at, "output_at": output_at, "phase_at": phase_at}
    scales = {"one": weights.one, "gain": weights.gain, "phase_step": phase_step}
    header = struct(_HEADER, units=units, linear_sum=0, **scales, **offsets)
    spare_words = np.zeros((game.input_words if has_derived else game.feature_words) + len(weights.linear), np.int64)
    workspace = np.concatenate([header.view(np.int64), padded(weights.bias).view(np.int64), spare_words])
    kernel = _evaluate_with_derived if has_derived else _evaluate
    return Evaluator(kernel, np.concatenate([part.view(np.float32) for part in parts]), workspace, pruning_scale=1.0)


def _accumulator_scale(game: Game, weight: np.ndarray, bias: np.ndarray) -> int:
    """Return the integer that stands for 1.0: the largest with which no position overflows the accumulator."""
    # In a partisan game a square holds at most one piece, which gives a tighter bound on the sums.
    weight, derived = np.split(weight, [game.feature_count])
    by_square = weight.reshape(len(game.pieces) if game.is_partisan else 1, -1, len(bias))
    highest, lowest = by_square.max(0), by_square.min(0)
    if game.max_active is not None:  # pieces share squares, so the bound comes from the most extreme weights
        ordered = np.sort(weight, axis=0)
        highest, lowest = ordered[-game.max_active :], ordered[: game.max_active]
    highest, lowest = np.vstack([highest, derived]).clip(min=0), np.vstack([lowest, derived]).clip(max=0)
    extreme = max((highest.sum(0) + bias).max(), -(lowest.sum(0) + bias).min(), 1e-9)
    return int(np.clip((_MAX_SHORT - len(highest)) / extreme, 1, _MAX_ONE))  # each term may be rounded up


@compiled
def _evaluate(rules: Struct, state: Words, workspace: Words, weights: Reals) -> float:
    loops_are_short()
    bits = scratch()
    write_features(rules, state, bits)
    return _score(rules, bits, False, workspace, weights)


@compiled
def _evaluate_with_derived(rules: Struct, state: Words, workspace: Words, weights: Reals) -> float:
    loops_are_short()
    bits = scratch()
    write_inputs(rules, state, bits)
    return _score(rules, bits, True, workspace, weights)


@compiled
def _score(rules: Struct, bits: Words, has_derived: bool, workspace: Words, weights: Reals) -> float:
    loops_are_short()
    header = _header_of(workspace)
    units, words = header.units, rules.input_words if has_derived else rules.feature_words
    last_features = advance(workspace, _HEADER_WORDS + 2 * units // _WORD_SHORTS)
    changes, linear = advance(last_features, words), as_words(advance(weights, header.linear_at))

    # 1. List the inputs that changed, each by the offset of its row or its place in the index. Those that were added
    # go to the front of `changes`, and those that were removed to its back. Writing both saves a branch.
    inputs = (header.phase_at - header.linear_at) // _WORD_FLOATS
    added, removed, pieces, linear_sum, back = 0, 0, 0, header.linear_sum, advance(changes, inputs - 1)
    for word in range(words):
        changed, last_features[word] = bits[word] ^ last_features[word], bits[word]
        derived_bits = max((word + 1) * WORD_BITS - rules.feature_count, 0) * has_derived
        pieces += count_bits(bits[word] << derived_bits) if derived_bits < WORD_BITS else 0
        while changed:
            bit = lowest_bit(changed)
            changed = without_lowest(changed)
            feature, is_added = word * WORD_BITS + bit, bits[word] >> bit & 1
            changes[added] = back[-removed] = feature if has_derived else feature * 2 * units
            linear_sum += linear[feature] * (2 * is_added - 1)
            added, removed = added + is_added, removed + 1 - is_added
    header.linear_sum = linear_sum

    # 2. Update the accumulator and sum the units' outputs, `LANES` units at a time so that they stay in registers.
    phase = min(pieces * header.phase_step >> _PHASE_BITS, PHASES - 1)
    sums, rows, totals = as_shorts(advance(workspace, _HEADER_WORDS)), as_shorts(weights), no_totals()
    output = advance(as_shorts(advance(weights, header.output_at)), phase * units)
    second_sums, apart, one, gain = advance(sums, units), LANES if has_derived else units, header.one, header.gain
    places = as_words(advance(weights, header.phase_at + 2 * PHASES))
    for block in range(units // LANES):
        factors = load_shorts(sums, block), load_shorts(second_sums, block)
        own_rows, own_places = advance(rows, 0 if has_derived else block * LANES), advance(places, block * inputs)
        for index in range(added):
            row = own_places[changes[index]] if has_derived else changes[index]
            factors = _with_row(factors, advance(own_rows, row), apart, 1)
        for index in range(removed):
            row = own_places[back[-index]] if has_derived else back[-index]
            factors = _with_row(factors, advance(own_rows, row), apart, -1)
        store_row(advance(sums, block * LANES), factors[0])
        store_row(advance(second_sums, block * LANES), factors[1])
        totals = add_weighted_products(totals, *factors, load_shorts(output, block), one, gain)

    bias_and_scale = advance(weights, header.phase_at + 2 * phase)
    return bias_and_scale[0] + bias_and_scale[1] * total_of(totals) + linear_sum * (1 / _LINEAR_ONE)


@compiled
def _with_row(factors: tuple[Any, Any], row: Words, apart: int, sign: int) -> tuple[Any, Any]:
    """Add or subtract one block of an input's row. Its two factors lie so far `apart`."""
    first, second = load_shorts(row, 0), load_shorts(advance(row, apart), 0)
    return add_signed(factors[0], first, sign), add_signed(factors[1], second, sign)
