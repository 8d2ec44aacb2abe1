"""The loss of a `conv` network and its gradient, in one kernel that takes a position at a time.

Only the active inputs cost anything, and a position's sums never leave the cache. `Conv` has the reference in torch.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch

from models.conv.layout import BLOCK, END_LINK, FIRST_LINK, FIRST_ROW, Layout
from models.conv.tables import QUERY_SIZE, Tables, dense_sums, head, load_block, query_of
from models.model import UNKNOWN_MOVE
from models.vectors.batches import list_active, loss_and_slope
from models.vectors.floats import (
    add,
    add_scaled,
    clipped,
    dot,
    load_row,
    multiply,
    rectified,
    store_row,
    where_between,
    zeros_like,
)
from search.compiler import compiled, entry_point, loops_are_short
from search.pointers import Reals, advance, aligned_zeros, pointer

_FLOAT = np.dtype(np.float32)


class _Wiring(NamedTuple):
    """The parts of a `Layout` that the kernel needs, and the network's sizes."""

    reach: np.ndarray
    links: np.ndarray
    region_starts: np.ndarray  # and then the number of cells
    cells: int
    blocks: int
    global_rows: int  # the first of the global cell's rows


class _Pass(NamedTuple):
    """One position's values. An *error* is the derivative of the loss by a value."""

    sums: np.ndarray  # these become their errors on the way back
    channels: np.ndarray
    totals: np.ndarray
    total_errors: np.ndarray
    first: np.ndarray  # the units of the head's first layer
    first_errors: np.ndarray
    logits: np.ndarray  # these too become their errors
    summed_totals: np.ndarray  # over the positions so far


class FusedLoss:
    """Runs the kernel for `Tables` of one shape, and keeps its arrays from one batch to the next."""

    def __init__(self, layout: Layout, tables: Tables, policy_share: float) -> None:
        ends = np.cumsum([table.numel() for table in tables])
        self._weights, self._gradients = (aligned_zeros(ends[-1], _FLOAT) for _ in range(2))
        flat = (Tables(*np.split(each, ends[:-1])) for each in (self._weights, self._gradients))
        cells, blocks, totals = len(tables.bias), len(tables.query), len(tables.first) - 1
        starts, global_rows = np.append(0, layout.region_ends), len(tables.rows) - len(layout.reach)
        wiring = _Wiring(layout.reach, layout.links, starts, cells, blocks, global_rows)
        sizes = (tables.bias.numel(), tables.bias.numel() // 2, totals, totals, BLOCK, BLOCK, cells, totals)
        self._values = _Pass(*(aligned_zeros(size, _FLOAT) for size in sizes))
        self._arguments = wiring, *flat, self._values, np.empty(len(layout.reach) + 1, np.int64), policy_share

    def __call__(
        self, tables: Tables, features: np.ndarray, points: np.ndarray, best_cells: np.ndarray
    ) -> tuple[float, torch.Tensor]:
        """Return the mean loss and the regions' mean totals, and send the loss's gradients back through the tables."""
        weights = torch.cat([table.ravel() for table in tables])
        self._weights[:] = weights.detach().numpy()
        self._gradients[:] = self._values.summed_totals[:] = 0
        loss = _total_loss(*self._arguments, features, points, best_cells)
        (weights @ torch.from_numpy(self._gradients)).backward()
        return loss / len(features), torch.from_numpy(self._values.summed_totals / len(features))


@entry_point
def _total_loss(
    wiring: _Wiring,
    weights: Tables,
    gradients: Tables,
    values: _Pass,
    active: np.ndarray,
    policy_share: float,
    features: np.ndarray,
    points: np.ndarray,
    best_cells: np.ndarray,
) -> float:
    """Return the positions' total loss, and add the gradients of their mean loss."""
    loops_are_short()
    loss, batch, sums = 0.0, len(features), pointer(values.sums)
    for position in range(batch):
        count = list_active(features[position], active)
        for row in range(wiring.cells * wiring.blocks):
            store_row(advance(sums, row * 2 * BLOCK), load_row(pointer(weights.bias), row))
        _follow_links(wiring, active[:count], pointer(weights.rows), sums, True)
        _pool(wiring, values)
        loss += _value_loss(weights, gradients, values, points[position], batch)
        if best_cells[position] == UNKNOWN_MOVE:
            values.logits[:] = 0
        else:
            loss += policy_share * _policy_loss(
                wiring, weights, gradients, values, best_cells[position], policy_share / batch
            )
        _unpool(wiring, weights, gradients, values)
        _follow_links(wiring, active[:count], pointer(gradients.rows), sums, False)
    return loss


@compiled
def _follow_links(wiring: _Wiring, inputs: np.ndarray, rows: Reals, sums: Reals, is_forward: bool) -> None:
    """Add these inputs' rows to the sums that they reach, or on the way back, the sums' errors to the rows."""
    reach, links, blocks = wiring.reach, wiring.links, wiring.blocks
    for index in inputs:
        for block in range(blocks):
            for link in range(reach[index, FIRST_LINK], reach[index, END_LINK]):
                row, cell = reach[index, FIRST_ROW] + links[link, 1], links[link, 0]
                _carry(rows, row * blocks + block, sums, cell * blocks + block, is_forward)
            row, cell = wiring.global_rows + index, wiring.cells - 1
            _carry(rows, row * blocks + block, sums, cell * blocks + block, is_forward)


@compiled
def _carry(rows: Reals, row: int, sums: Reals, cell: int, is_forward: bool) -> None:
    target = advance(sums, cell * 2 * BLOCK) if is_forward else advance(rows, row * 2 * BLOCK)
    store_row(target, add(load_row(sums, cell), load_row(rows, row)))


@compiled
def _pool(wiring: _Wiring, values: _Pass) -> None:
    """Find the cells' channels and the regions' totals."""
    sums, starts, blocks = pointer(values.sums), wiring.region_starts, wiring.blocks
    for block in range(blocks):
        for region in range(len(starts) - 1):
            total = zeros_like(load_block(sums, 0))
            for cell in range(starts[region], starts[region + 1]):
                row = cell * blocks + block
                channels = multiply(clipped(load_block(sums, 2 * row)), clipped(load_block(sums, 2 * row + 1)))
                _store_block(values.channels, row, channels)
                total = add(total, channels)
            _store_block(values.totals, region * blocks + block, total)
            _add_to_block(pointer(values.summed_totals), region * blocks + block, total, 1)


@compiled
def _value_loss(weights: Tables, gradients: Tables, values: _Pass, points: float, batch: int) -> float:
    """Return the score's cross-entropy, and take its errors back to the head's first layer."""
    first, output, output_gradients = pointer(values.first), pointer(weights.output), pointer(gradients.output)
    store_row(first, rectified(dense_sums(pointer(values.totals), len(values.totals), pointer(weights.first))))
    score, second = head(first, pointer(weights.second), output)
    loss, slope = loss_and_slope(score, points)
    error, nothing = np.float32(slope / batch), zeros_like(second)
    _add_to_block(output_gradients, 0, load_block(first, 0), error)
    _add_to_block(output_gradients, 1, second, error)
    output_gradients[2 * BLOCK] += error
    _store_block(values.first_errors, 0, add_scaled(nothing, load_block(output, 0), error))
    errors = where_between(add_scaled(nothing, load_block(output, 1), error), second, math.inf)
    _dense_backward(values.first, pointer(weights.second), pointer(gradients.second), errors, values.first_errors)
    return loss


@compiled
def _policy_loss(wiring: _Wiring, weights: Tables, gradients: Tables, values: _Pass, best: int, scale: float) -> float:
    """Return the policy's cross-entropy, and take its errors, times `scale`, back to the head's first layer."""
    channels, logits, blocks = pointer(values.channels), values.logits, wiring.blocks
    for cell in range(wiring.cells):
        logits[cell] = weights.move_bias[cell]
    for block in range(blocks):
        query = query_of(pointer(values.first), pointer(weights.query), block)
        for cell in range(wiring.cells):
            logits[cell] += dot(query, load_block(channels, cell * blocks + block))
    loss = _cross_entropy(logits, best, scale)
    for block in range(blocks):
        errors = zeros_like(load_block(channels, 0))
        for cell in range(wiring.cells):
            errors = add_scaled(errors, load_block(channels, cell * blocks + block), logits[cell])
        table, its_gradients = (
            pointer(weights.query[block * QUERY_SIZE :]),
            pointer(gradients.query[block * QUERY_SIZE :]),
        )
        _dense_backward(values.first, table, its_gradients, errors, values.first_errors)
    for cell in range(wiring.cells):
        gradients.move_bias[cell] += logits[cell]
    return loss


@compiled
def _unpool(wiring: _Wiring, weights: Tables, gradients: Tables, values: _Pass) -> None:
    """Take the errors of the first layer and the logits back to the cells' sums."""
    first, sums, starts, blocks = pointer(values.first), pointer(values.sums), wiring.region_starts, wiring.blocks
    values.total_errors[:] = 0
    errors = where_between(load_block(pointer(values.first_errors), 0), load_block(first, 0), math.inf)
    _dense_backward(values.totals, pointer(weights.first), pointer(gradients.first), errors, values.total_errors)
    for block in range(blocks):
        query = query_of(first, pointer(weights.query), block)
        for region in range(len(starts) - 1):
            shared = load_block(pointer(values.total_errors), region * blocks + block)
            for cell in range(starts[region], starts[region + 1]):
                errors, row = add_scaled(shared, query, values.logits[cell]), cell * blocks + block
                one, other = load_block(sums, 2 * row), load_block(sums, 2 * row + 1)
                _store_block(values.sums, 2 * row, where_between(multiply(errors, clipped(other)), one, 1))
                _store_block(values.sums, 2 * row + 1, where_between(multiply(errors, clipped(one)), other, 1))
                _carry(pointer(gradients.bias), row, sums, row, False)


@compiled
def _store_block(array: np.ndarray, row: int, values: Any) -> None:
    store_row(advance(pointer(array), row * BLOCK), values)


@compiled
def _add_to_block(table: Reals, row: int, values: Any, factor: float) -> None:
    store_row(advance(table, row * BLOCK), add_scaled(load_block(table, row), values, factor))


@compiled
def _dense_backward(inputs: np.ndarray, table: Reals, gradients: Reals, errors: Any, input_errors: np.ndarray) -> None:
    """Add to a dense layer's gradients and to its inputs' errors, given the errors of its sums."""
    _add_to_block(gradients, 0, errors, 1)
    for index in range(len(inputs)):
        _add_to_block(gradients, 1 + index, errors, inputs[index])
        input_errors[index] += dot(errors, load_block(table, 1 + index))


@compiled
def _cross_entropy(logits: np.ndarray, best: int, scale: float) -> float:
    """Return -log of the best move's probability, and replace the logits with its derivatives, times `scale`."""
    highest, total = logits[0], np.float32(0)
    for logit in logits:
        highest = max(highest, logit)
    gap = highest - logits[best]
    for cell in range(len(logits)):
        logits[cell] = math.exp(logits[cell] - highest)
        total += logits[cell]
    for cell in range(len(logits)):
        logits[cell] = scale * (logits[cell] / total - (cell == best))
    return gap + math.log(total)
