"""Compiled code for a batch of training positions: gathering it, and the steps that the gradient kernels share."""

import math

import numpy as np

from search.bits import WORD_BITS, WORD_BYTES, lowest_bit, without_lowest
from search.compiler import compiled, entry_point
from search.pointers import advance, byte_window, bytes_between, pointer, prefetch

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]  # the features, points and squares that `Model.loss` takes


def gather(positions: Batch, rows: np.ndarray, images: np.ndarray) -> Batch:
    """Return these rows of positions whose features are packed, unpacked and with each input moved to its image."""
    count = len(rows)
    batch = np.zeros((count, len(images)), np.uint8), np.empty(count, np.float32), np.empty(count, np.int64)
    _gather(positions, rows, images, batch)
    return batch


@entry_point
def _gather(positions: Batch, rows: np.ndarray, images: np.ndarray, batch: Batch) -> None:
    (bits, all_points, all_squares), (features, points, squares) = positions, batch
    for index, row in enumerate(rows):  # in so short a loop, the waits for memory overlap
        prefetch(np.int64(bits.ctypes.data) + row * bits.strides[0])
        points[index], squares[index] = all_points[row], all_squares[row]
    for index, row in enumerate(rows):
        squares[index] = images[squares[index]] if 0 <= squares[index] < len(images) else squares[index]
        unpacked = pointer(features[index])
        for word in range(bits.shape[1]):
            active = bits[row, word]
            while active and word * WORD_BITS + lowest_bit(active) < len(images):
                unpacked[pointer(images)[word * WORD_BITS + lowest_bit(active)]] = 1
                active = without_lowest(active)


@compiled
def list_active(row: np.ndarray, active: np.ndarray) -> int:
    """Write the indices of a row's 1s to `active`, and return their number. `active` needs one spare place."""
    count, whole_words = 0, len(row) - len(row) % WORD_BYTES
    for start in range(0, whole_words, WORD_BITS):
        ones = bytes_between(byte_window(advance(pointer(row), start), WORD_BITS), whole_words - start, 1, 1)
        while ones:
            active[count], count = start + lowest_bit(ones), count + 1
            ones = without_lowest(ones)
    for index in range(whole_words, len(row)):
        active[count], count = index, count + (row[index] == 1)
    return count


@compiled
def loss_and_slope(score: float, points: float) -> tuple[float, float]:
    """Return one position's `value_loss`, and its derivative by the score."""
    odds = math.exp(-2.0 * abs(score))
    predicted = (1.0 if score > 0 else odds) / (1 + odds)
    return 2.0 * (max(score, 0.0) - score * points) + math.log(1 + odds), 2 * (predicted - points)
