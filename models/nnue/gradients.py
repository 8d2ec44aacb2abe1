"""The loss of an `nnue` network and its gradient, in one kernel that needs no autograd.

The kernel adds the parameters up into padded tables, takes the positions through those, and then hands the tables'
gradients back to the parameters. Only the active features cost anything. A chunk of positions goes through one
block of units at a time, so that the block's weights stay in the fastest cache. `NNUE.forward` is the reference.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from models.nnue.quantised import PHASES
from models.vectors.batches import list_active, loss_and_slope
from models.vectors.floats import (
    add,
    add_scaled,
    clipped,
    dot,
    multiply,
    row_loader,
    store_row,
    where_between,
    zeros_like,
)
from search.compiler import compiled, entry_point, loops_are_short
from search.pointers import Reals, Words, advance, aligned_zeros, pointer

_FLOAT = np.dtype(np.float32)
_BLOCK = 32  # units; the two factors of more would not fit in the registers of AVX2
_CHUNK = 128  # positions
_load = row_loader(_BLOCK)


class Sharing(NamedTuple):
    """How the hidden weights are added up from parts. The units form groups, each with its own view of the board."""

    views: np.ndarray  # for each view and input, the input whose weights count
    rows: np.ndarray  # for each part and input, the row of the part that counts
    scales: np.ndarray  # float32, for each part


class _Parameters(NamedTuple):
    """The model's parameters, or their gradients, as flat arrays."""

    linear: np.ndarray
    piece_linear: np.ndarray
    bias: np.ndarray
    output: np.ndarray
    phase_output: np.ndarray
    phase_bias: np.ndarray
    parts: tuple[np.ndarray, ...]


class _Tables(NamedTuple):
    """The summed weights, or their gradients, as flat arrays. Each group is padded to a multiple of `_BLOCK`."""

    rows: np.ndarray  # by block, input and factor; the biases of each view count as a further input
    output: np.ndarray  # a row for each phase
    linear: np.ndarray


class _Chunk(NamedTuple):
    """Room for what is known of each position in a chunk."""

    inputs: np.ndarray  # a row of the active ones
    counts: np.ndarray  # of those
    phases: np.ndarray
    scores: np.ndarray  # on the way back, the loss's derivatives by them
    sums: np.ndarray  # by block, view, position and factor


class FusedLoss:
    """A `LossFunction` that overwrites the gradients of these tensors, which come in the order of `_Parameters`."""

    def __init__(self, tensors: Sequence[torch.Tensor], sharing: Sharing, squares: int) -> None:
        def flat(tensors: Sequence[Any]) -> _Parameters:
            arrays = [tensor.detach().view(-1).numpy() for tensor in tensors]
            return _Parameters._make([*arrays[: -len(sharing.scales)], tuple(arrays[-len(sharing.scales) :])])

        for tensor in tensors:
            tensor.grad = torch.zeros_like(tensor)
        self._parameters = flat(tensors), flat([tensor.grad for tensor in tensors])
        views, inputs = sharing.views.shape
        width = _BLOCK * -(-len(self._parameters[0].output) // (views * _BLOCK))
        sizes = (inputs + views) * 2 * width, PHASES * views * width, inputs
        self._tables = [_Tables(*(aligned_zeros(size, _FLOAT) for size in sizes)) for _ in range(2)]
        active, (counts, phases) = np.empty((_CHUNK, inputs + 1), np.int64), np.empty((2, _CHUNK), np.int64)
        sums = aligned_zeros(_CHUNK * 2 * views * width, _FLOAT)
        self._others = sharing, squares, _Chunk(active, counts, phases, np.empty(_CHUNK, _FLOAT), sums)

    def __call__(self, features: np.ndarray, points: np.ndarray, squares: np.ndarray) -> float:
        return _mean_loss(*self._parameters, *self._tables, *self._others, features, points)


@entry_point
def _mean_loss(
    parameters: _Parameters,
    gradients: _Parameters,
    tables: _Tables,
    table_gradients: _Tables,
    sharing: Sharing,
    squares: int,
    chunk: _Chunk,
    features: np.ndarray,
    points: np.ndarray,
) -> float:
    """Return the positions' mean loss, and write its gradients."""
    for array in tables[:] + table_gradients[:] + gradients[:-1] + gradients.parts:
        for index in range(len(array)):
            array[index] = 0
    _exchange(tables, parameters, sharing, squares, True)
    loss, feature_count = 0.0, len(parameters.piece_linear) * squares
    for start in range(0, len(features), _CHUNK):
        size = min(len(features) - start, _CHUNK)
        for position in range(size):
            inputs, pieces, score = pointer(chunk.inputs[position]), 0, np.float32(0)
            chunk.counts[position] = list_active(features[start + position], chunk.inputs[position])
            for index in range(chunk.counts[position]):
                pieces, score = pieces + (inputs[index] < feature_count), score + pointer(tables.linear)[inputs[index]]
            phase = chunk.phases[position] = min(pieces * PHASES // squares, PHASES - 1)
            chunk.scores[position] = score + parameters.phase_bias[phase]
        _pass(tables, table_gradients, sharing.views, chunk, size, True)
        for position in range(size):
            own_loss, slope = loss_and_slope(chunk.scores[position], points[start + position])
            loss, error = loss + own_loss, np.float32(slope / len(features))
            chunk.scores[position] = error
            gradients.phase_bias[chunk.phases[position]] += error
            for index in range(chunk.counts[position]):
                pointer(table_gradients.linear)[chunk.inputs[position, index]] += error
        _pass(tables, table_gradients, sharing.views, chunk, size, False)
    _exchange(table_gradients, gradients, sharing, squares, False)
    return loss / len(features)


@compiled
def _pass(tables: _Tables, gradients: _Tables, views: np.ndarray, chunk: _Chunk, size: int, is_forward: bool) -> None:
    """Add the hidden layer's part to the chunk's scores, or on the way back, add to the tables' gradients."""
    loops_are_short()
    all_blocks, row_count = len(tables.output) // (PHASES * _BLOCK), len(tables.linear) + len(views)
    blocks, scores, sums = all_blocks // len(views), pointer(chunk.scores), pointer(chunk.sums)
    for block in range(blocks):
        rows = advance(pointer(tables.rows if is_forward else gradients.rows), block * row_count * 2 * _BLOCK)
        for view in range(len(views)):
            seen, bias = pointer(views[view]), len(tables.linear) + view
            for position in range(size):
                inputs, count = pointer(chunk.inputs[position]), chunk.counts[position]
                at = chunk.phases[position] * all_blocks + view * blocks + block
                output = _load(pointer(tables.output), at)
                if is_forward:
                    scores[position] += dot(_forward(rows, bias, seen, inputs, count, sums), output)
                else:
                    errors = add_scaled(zeros_like(output), output, scores[position])
                    units = _backward(rows, bias, seen, inputs, count, sums, errors)
                    _add_to_row(pointer(gradients.output), at, add_scaled(zeros_like(units), units, scores[position]))
                sums = advance(sums, 2 * _BLOCK)


@compiled
def _forward(rows: Reals, bias: int, seen: Words, inputs: Words, count: int, sums: Reals) -> Any:
    """Return a block's units in one position, and keep their sums."""
    first, second = _load(rows, 2 * bias), _load(rows, 2 * bias + 1)
    for index in range(count):
        row = 2 * seen[inputs[index]]
        first, second = add(first, _load(rows, row)), add(second, _load(rows, row + 1))
    store_row(sums, first)
    store_row(advance(sums, _BLOCK), second)
    return multiply(clipped(first), clipped(second))


@compiled
def _backward(rows: Reals, bias: int, seen: Words, inputs: Words, count: int, sums: Reals, errors: Any) -> Any:
    """Add to a block's gradients, given the loss's derivatives by its units, and return the units."""
    first, second = _load(sums, 0), _load(sums, 1)
    first_errors = where_between(multiply(errors, clipped(second)), first, 1)
    second_errors = where_between(multiply(errors, clipped(first)), second, 1)
    for index in range(count + 1):
        row = 2 * (seen[inputs[index]] if index < count else bias)
        _add_to_row(rows, row, first_errors)
        _add_to_row(rows, row + 1, second_errors)
    return multiply(clipped(first), clipped(second))


@compiled
def _add_to_row(table: Reals, row: int, values: Any) -> None:
    store_row(advance(table, row * _BLOCK), add(_load(table, row), values))


@compiled
def _exchange(tables: _Tables, parameters: _Parameters, sharing: Sharing, squares: int, is_forward: bool) -> None:
    """Add the parameters to the tables, or on the way back, the tables' gradients to the parameters'."""
    (views, inputs), hidden = sharing.views.shape, len(parameters.output)
    group, width = -(-hidden // views), len(tables.output) // (PHASES * views)
    for block in range(width // _BLOCK):
        for factor in range(2):
            rows, first = tables.rows[(2 * block * (inputs + views) + factor) * _BLOCK :], block * _BLOCK
            count = min(group - first, _BLOCK)
            for part in range(len(parameters.parts)):
                weights, scale = parameters.parts[part], sharing.scales[part]
                for feature in range(inputs):
                    start = (2 * sharing.rows[part, feature] + factor) * group + first
                    _carry(rows, 2 * feature * _BLOCK, weights, start, count, scale, is_forward)
            for view in range(views):
                at, unit = 2 * (inputs + view) * _BLOCK, view * group + first
                _carry(rows, at, parameters.bias, factor * hidden + unit, min(count, hidden - unit), 1, is_forward)
    for feature in range(inputs):
        _carry(tables.linear, feature, parameters.linear, feature, 1, 1, is_forward)
        if feature // squares < len(parameters.piece_linear):  # a derived input is no piece
            _carry(tables.linear, feature, parameters.piece_linear, feature // squares, 1, 1, is_forward)
    for view in range(views):
        first, count = view * group, min(group, hidden - view * group)
        for phase in range(PHASES):
            at = (phase * views + view) * width
            _carry(tables.output, at, parameters.output, first, count, 1, is_forward)
            _carry(tables.output, at, parameters.phase_output, phase * hidden + first, count, 1, is_forward)


@compiled
def _carry(
    table: np.ndarray, at: int, parameter: np.ndarray, start: int, count: int, scale: float, is_forward: bool
) -> None:
    in_table, in_parameter = advance(pointer(table), at), advance(pointer(parameter), start)
    target, source = (in_table, in_parameter) if is_forward else (in_parameter, in_table)
    for index in range(count):
        target[index] += np.float32(scale) * source[index]
