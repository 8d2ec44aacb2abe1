"""The loss of an `nnue` network and its gradient, in one kernel that needs no autograd.

The kernel adds the parameters up into padded tables, takes a position at a time through those, and then hands the
tables' gradients back to the parameters. Only the active features cost anything. `NNUE.forward` is the reference.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from models.nnue.quantised import PHASES
from models.vectors.batches import list_active, loss_and_slope
from models.vectors.floats import (
    LANES,
    add,
    add_scaled,
    clipped,
    dot,
    load_row,
    multiply,
    store_row,
    where_between,
    zeros_like,
)
from search.compiler import compiled, entry_point
from search.pointers import Reals, advance, aligned_zeros, pointer

_FLOAT = np.dtype(np.float32)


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
    """The summed weights, or their gradients, as flat arrays. Each group is padded to a multiple of `LANES`."""

    rows: np.ndarray  # each input's first factors and then its second; a row of biases for each view comes last
    output: np.ndarray  # a row for each phase
    linear: np.ndarray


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
        width = LANES * -(-len(self._parameters[0].output) // (views * LANES))
        sizes = (inputs + views) * 2 * width, PHASES * views * width, inputs
        self._tables = [_Tables(*(aligned_zeros(size, _FLOAT) for size in sizes)) for _ in range(2)]
        self._others = sharing, squares, aligned_zeros(2 * views * width, _FLOAT), np.empty(inputs + 1, np.int64)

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
    sums: np.ndarray,
    active: np.ndarray,
    features: np.ndarray,
    points: np.ndarray,
) -> float:
    """Return the positions' mean loss, and write its gradients."""
    for array in tables[:] + table_gradients[:] + gradients[:-1] + gradients.parts:
        for index in range(len(array)):
            array[index] = 0
    _exchange(tables, parameters, sharing, squares, True)
    loss, feature_count = 0.0, len(parameters.piece_linear) * squares
    for position in range(len(features)):
        inputs = active[: list_active(features[position], active)]
        pieces = 0
        for feature in inputs:
            pieces += feature < feature_count
        phase = min(pieces * PHASES // squares, PHASES - 1)
        score = _forward(tables, sharing.views, inputs, phase, sums) + parameters.phase_bias[phase]
        own_loss, slope = loss_and_slope(score, points[position])
        loss, error = loss + own_loss, np.float32(slope / len(features))
        gradients.phase_bias[phase] += error
        _backward(tables, table_gradients, sharing.views, inputs, phase, sums, error)
    _exchange(table_gradients, gradients, sharing, squares, False)
    return loss / len(features)


@compiled
def _forward(tables: _Tables, views: np.ndarray, inputs: np.ndarray, phase: int, sums: np.ndarray) -> np.float32:
    """Return the score without its bias, and keep the hidden layer's sums."""
    all_blocks, score = len(sums) // (2 * LANES), np.float32(0)
    blocks = all_blocks // len(views)
    for view in range(len(views)):
        seen = pointer(views[view])
        for block in range(blocks):
            rows, at = advance(pointer(tables.rows), block * LANES), (len(tables.linear) + view) * 2 * blocks
            first, second = load_row(rows, at), load_row(rows, at + blocks)
            for index in range(len(inputs)):
                at = seen[pointer(inputs)[index]] * 2 * blocks
                first, second = add(first, load_row(rows, at)), add(second, load_row(rows, at + blocks))
            at = view * blocks + block
            store_row(advance(pointer(sums), 2 * at * LANES), first)
            store_row(advance(pointer(sums), (2 * at + 1) * LANES), second)
            output = load_row(pointer(tables.output), phase * all_blocks + at)
            score += dot(multiply(clipped(first), clipped(second)), output)
    for feature in inputs:
        score += pointer(tables.linear)[feature]
    return score


@compiled
def _backward(
    tables: _Tables,
    gradients: _Tables,
    views: np.ndarray,
    inputs: np.ndarray,
    phase: int,
    sums: np.ndarray,
    error: float,
) -> None:
    """Add to the tables' gradients, given the derivative of the loss by the score."""
    all_blocks = len(sums) // (2 * LANES)
    blocks = all_blocks // len(views)
    for view in range(len(views)):
        seen = pointer(views[view])
        for block in range(blocks):
            rows, at = advance(pointer(gradients.rows), block * LANES), view * blocks + block
            first, second = load_row(pointer(sums), 2 * at), load_row(pointer(sums), 2 * at + 1)
            at, units = phase * all_blocks + at, multiply(clipped(first), clipped(second))
            _add_to_row(pointer(gradients.output), at, add_scaled(zeros_like(units), units, error))
            errors = add_scaled(zeros_like(units), load_row(pointer(tables.output), at), error)
            first_errors = where_between(multiply(errors, clipped(second)), first, 1)
            second_errors = where_between(multiply(errors, clipped(first)), second, 1)
            for index in range(len(inputs) + 1):
                at = (seen[pointer(inputs)[index]] if index < len(inputs) else len(tables.linear) + view) * 2 * blocks
                _add_to_row(rows, at, first_errors)
                _add_to_row(rows, at + blocks, second_errors)
    for feature in inputs:
        pointer(gradients.linear)[feature] += error


@compiled
def _add_to_row(table: Reals, row: int, values: Any) -> None:
    store_row(advance(table, row * LANES), add(load_row(table, row), values))


@compiled
def _exchange(tables: _Tables, parameters: _Parameters, sharing: Sharing, squares: int, is_forward: bool) -> None:
    """Add the parameters to the tables, or on the way back, the tables' gradients to the parameters'."""
    (views, inputs), hidden = sharing.views.shape, len(parameters.output)
    group, width = -(-hidden // views), len(tables.output) // (PHASES * views)
    for feature in range(inputs):
        for part in range(len(parameters.parts)):
            for factor in range(2):
                at, start = (2 * feature + factor) * width, (2 * sharing.rows[part, feature] + factor) * group
                _carry(tables.rows, at, parameters.parts[part], start, group, sharing.scales[part], is_forward)
        _carry(tables.linear, feature, parameters.linear, feature, 1, 1, is_forward)
        if feature // squares < len(parameters.piece_linear):  # a derived input is no piece
            _carry(tables.linear, feature, parameters.piece_linear, feature // squares, 1, 1, is_forward)
    for view in range(views):
        first, count = view * group, min(group, hidden - view * group)
        for factor in range(2):
            at = (2 * (inputs + view) + factor) * width
            _carry(tables.rows, at, parameters.bias, factor * hidden + first, count, 1, is_forward)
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
