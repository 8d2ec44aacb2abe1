"""The loss of a `conv` network and its gradient, in one kernel that takes a position at a time.

Only the active inputs cost anything, and a position's sums never leave the cache. `Conv.plain_loss` is the reference.
"""

import math
from typing import Any

import numpy as np
import torch

from models.conv.layout import BLOCK, END_LINK, FIRST_LINK, FIRST_ROW, Layout
from models.conv.tables import QUERY_SIZE, Tables, dense_sums, head, load_block, query_of
from models.model import UNKNOWN_MOVE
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
from search.pointers import Reals, advance, aligned_copy, aligned_zeros, pointer

_FLOAT = np.dtype(np.float32)


class FusedLoss(torch.autograd.Function):
    """An autograd function whose forward pass also finds the gradients of the `Tables`."""

    @staticmethod
    def forward(
        context: Any,
        layout: Layout,
        features: np.ndarray,
        points: np.ndarray,
        cells: np.ndarray,
        policy_share: float,
        *tables: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the mean loss, and the regions' mean totals."""
        weights = Tables(*(aligned_copy(table.detach().numpy()) for table in tables))
        gradients = Tables(*(aligned_zeros(len(table), _FLOAT) for table in weights))
        sizes = (len(weights.bias), len(weights.bias) // 2, len(weights.first) // BLOCK, len(weights.move_bias))
        room = tuple(aligned_zeros(size, _FLOAT) for size in (*sizes, sizes[2], 4 * BLOCK, sizes[2] - 1))
        wiring, active = (layout.reach, layout.links, layout.region_ends), np.empty(features.shape[1] + 1, np.int64)
        targets = points.astype(np.float32), cells
        total = _losses(tuple(weights), tuple(gradients), *wiring, features, *targets, policy_share, active, *room)
        context.gradients = [
            torch.from_numpy(each).view_as(table) for each, table in zip(gradients, tables, strict=True)
        ]
        return torch.tensor(total / len(features)), torch.from_numpy(room[-1] / len(features))

    @staticmethod
    def backward(context: Any, *scales: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return (None,) * 5 + tuple(gradient.mul_(scales[0]) for gradient in context.gradients)


@entry_point
def _losses(
    weight_arrays: tuple[np.ndarray, ...],
    gradient_arrays: tuple[np.ndarray, ...],
    reach: np.ndarray,
    links: np.ndarray,
    region_ends: np.ndarray,
    features: np.ndarray,
    points: np.ndarray,
    best_cells: np.ndarray,
    policy_share: float,
    active: np.ndarray,
    sum_room: np.ndarray,
    channel_room: np.ndarray,
    pooled_room: np.ndarray,
    logits: np.ndarray,
    pooled_error_room: np.ndarray,
    head_room: np.ndarray,
    summed_totals: np.ndarray,
) -> float:
    """Return the total loss, and add the mean loss's gradients. An *error* is its derivative by a unit's value."""
    loops_are_short()
    weights, gradients = _pointers(weight_arrays), _pointers(gradient_arrays)
    sums, channels, pooled, pooled_errors = (
        pointer(sum_room),
        pointer(channel_room),
        pointer(pooled_room),
        pointer(pooled_error_room),
    )
    first, first_errors = pointer(head_room), advance(pointer(head_room), BLOCK)
    cells, inputs, total = len(logits), len(reach), 0.0
    blocks = len(channel_room) // (cells * BLOCK)
    global_rows, totals = len(weight_arrays[0]) // (2 * BLOCK * blocks) - inputs, len(region_ends) * blocks * BLOCK
    for position in range(len(features)):
        count = 0
        for index in range(inputs):
            active[count], count = index, count + features[position, index]

        # 1. The cells' sums and channels, and the regions' totals.
        for row in range(cells * blocks):
            store_row(advance(sums, row * 2 * BLOCK), load_row(weights.bias, row))
        for index in active[:count]:
            for block in range(blocks):
                for link in range(reach[index, FIRST_LINK], reach[index, END_LINK]):
                    row = reach[index, FIRST_ROW] + links[link, 1]
                    _add_row(sums, links[link, 0] * blocks + block, weights.rows, row * blocks + block)
                _add_row(sums, (cells - 1) * blocks + block, weights.rows, (global_rows + index) * blocks + block)
        for block in range(blocks):
            for region in range(len(region_ends)):
                region_total = zeros_like(load_block(sums, 0))
                for cell in range(region_ends[region - 1] if region else 0, region_ends[region]):
                    row = cell * blocks + block
                    product = multiply(clipped(load_block(sums, 2 * row)), clipped(load_block(sums, 2 * row + 1)))
                    store_row(advance(channels, row * BLOCK), product)
                    region_total = add(region_total, product)
                store_row(advance(pooled, (region * blocks + block) * BLOCK), region_total)
                _add_scaled_block(pointer(summed_totals), region * blocks + block, region_total, 1)

        # 2. The value's loss, and its errors back to the head's first layer.
        store_row(first, rectified(dense_sums(pooled, totals, weights.first)))
        score, second = head(first, weights.second, weights.output)
        total += np.logaddexp(0.0, 2.0 * score) - 2.0 * score * points[position]
        error, nothing = np.float32((math.tanh(score) + 1 - 2 * points[position]) / len(features)), zeros_like(second)
        _add_scaled_block(gradients.output, 0, load_block(first, 0), error)
        _add_scaled_block(gradients.output, 1, second, error)
        gradients.output[2 * BLOCK] += error
        store_row(first_errors, add_scaled(nothing, load_block(weights.output, 0), error))
        errors = where_between(add_scaled(nothing, load_block(weights.output, 1), error), second, math.inf)
        _dense_backward(first, BLOCK, weights.second, gradients.second, errors, first_errors)

        # 3. The same for the policy. `logits` ends up holding their errors.
        best = best_cells[position]
        for cell in range(cells):
            logits[cell] = weights.move_bias[cell] * (best != UNKNOWN_MOVE)
        if best != UNKNOWN_MOVE:
            for block in range(blocks):
                query = query_of(first, weights.query, block)
                for cell in range(cells):
                    logits[cell] += dot(query, load_block(channels, cell * blocks + block))
            total += policy_share * _cross_entropy(logits, best, policy_share / len(features))
            for block in range(blocks):
                errors, at = nothing, block * QUERY_SIZE
                for cell in range(cells):
                    errors = add_scaled(errors, load_block(channels, cell * blocks + block), logits[cell])
                _dense_backward(
                    first, BLOCK, advance(weights.query, at), advance(gradients.query, at), errors, first_errors
                )
            for cell in range(cells):
                gradients.move_bias[cell] += logits[cell]

        # 4. Back through the regions to the cells, whose sums are overwritten with their errors, and to the rows.
        for row in range(totals // BLOCK):
            store_row(advance(pooled_errors, row * BLOCK), nothing)
        errors = where_between(load_block(first_errors, 0), load_block(first, 0), math.inf)
        _dense_backward(pooled, totals, weights.first, gradients.first, errors, pooled_errors)
        for block in range(blocks):
            query = query_of(first, weights.query, block)
            for region in range(len(region_ends)):
                for cell in range(region_ends[region - 1] if region else 0, region_ends[region]):
                    errors, row = (
                        add_scaled(load_block(pooled_errors, region * blocks + block), query, logits[cell]),
                        cell * blocks + block,
                    )
                    one, other = load_block(sums, 2 * row), load_block(sums, 2 * row + 1)
                    store_row(advance(sums, 2 * row * BLOCK), where_between(multiply(errors, clipped(other)), one, 1))
                    store_row(
                        advance(sums, (2 * row + 1) * BLOCK), where_between(multiply(errors, clipped(one)), other, 1)
                    )
                    _add_row(gradients.bias, row, sums, row)
        for index in active[:count]:
            for block in range(blocks):
                for link in range(reach[index, FIRST_LINK], reach[index, END_LINK]):
                    row = reach[index, FIRST_ROW] + links[link, 1]
                    _add_row(gradients.rows, row * blocks + block, sums, links[link, 0] * blocks + block)
                _add_row(gradients.rows, (global_rows + index) * blocks + block, sums, (cells - 1) * blocks + block)
    return total


@compiled
def _pointers(arrays: tuple[np.ndarray, ...]) -> Tables:
    rows, bias, first, second, output, query, move_bias = arrays
    return Tables(
        pointer(rows),
        pointer(bias),
        pointer(first),
        pointer(second),
        pointer(output),
        pointer(query),
        pointer(move_bias),
    )


@compiled
def _add_row(targets: Reals, target: int, sources: Reals, source: int) -> None:
    """Add one row of a block's sums, with both factors, to another."""
    store_row(advance(targets, target * 2 * BLOCK), add(load_row(targets, target), load_row(sources, source)))


@compiled
def _add_scaled_block(table: Reals, row: int, values: Any, factor: float) -> None:
    store_row(advance(table, row * BLOCK), add_scaled(load_block(table, row), values, factor))


@compiled
def _dense_backward(
    inputs: Reals, count: int, table: Reals, gradients: Reals, errors: Any, input_errors: Reals
) -> None:
    """Add to a dense layer's gradients and to its inputs' errors, given the errors of its sums."""
    _add_scaled_block(gradients, 0, errors, 1)
    for index in range(count):
        _add_scaled_block(gradients, 1 + index, errors, inputs[index])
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
