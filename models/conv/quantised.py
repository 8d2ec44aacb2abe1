"""Rounds a `conv` network's weights to integers, as large as they can be without overflow, and packs them."""

import math

import numpy as np

from models.conv import kernels
from models.conv.layout import BLOCK, Layout
from models.conv.tables import Tables
from models.vectors.integers import PRODUCT_SHIFT
from search.evaluator import Evaluator
from search.game import Game
from search.pointers import CACHE_LINE, struct

_MAX_SHORT, _MAX_LONG = 2**15 - 1, 2**31 - 1
_PRUNING_SCALE = 2.5  # one stone moves the score further than one move does in checkers


def quantised_evaluator(game: Game, layout: Layout, tables: Tables) -> Evaluator:
    """Return the compiled evaluator."""
    # A factor of 1.0 is scaled up as far as a region's total allows.
    full_factor = math.isqrt((_MAX_SHORT << PRODUCT_SHIFT) // max(layout.region_sizes.max(), 3))
    gain = math.ceil(full_factor / _largest_one(game, layout, tables))
    one = full_factor // gain
    channel_scale = 2**PRODUCT_SHIFT / (one * gain) ** 2

    # Each instruction of the head's first layer takes two totals, so their weights lie side by side.
    first = tables.first[1:].reshape(-1, BLOCK // 2, 2, BLOCK).swapaxes(2, 3).astype(float)
    largest, largest_sum = (each.max(initial=1e-9) for each in (np.abs(first), np.abs(first).sum((1, 3))))
    first_one = min(_MAX_SHORT / largest, (_MAX_LONG // _MAX_SHORT - BLOCK) / largest_sum)

    weights, in_weights = _packed(
        np.float32,
        rows=_shorts(tables.rows * one),
        first=_shorts(first * first_one),
        first_bias=tables.first[0],
        **{name: getattr(tables, name) for name in ("second", "output", "query", "move_bias")},
        **{name: getattr(layout, name) for name in ("reach", "links", "region_ends", "cell_of_square")},
    )
    workspace, in_workspace = _packed(
        np.int64,
        header=np.zeros(1, kernels.HEADER),
        sums=_shorts(tables.bias * one),
        totals=np.zeros(BLOCK, np.int16),
        units=np.zeros(BLOCK, np.float32),
        last_state=np.zeros(game.state_words, np.int64),
        last_inputs=np.zeros(game.input_words, np.int64),
    )
    del in_workspace["header_at"]
    sizes = {"cells": len(tables.bias), "regions": len(layout.region_ends), "blocks": len(tables.query)}
    scales = {"one": one, "gain": gain, "channel_scale": channel_scale, "first_scale": channel_scale / first_one}
    others = {"global_rows": len(tables.rows) - game.input_count, "score": math.nan}
    header = struct(kernels.HEADER, **in_weights, **in_workspace, **sizes, **scales, **others).view(np.int64)
    workspace[: len(header)] = header

    has_policy = game.kernels.move_square is not None and tables.query.any()  # only gradient descent trains it
    policy = kernels.rate_moves if has_policy else None
    return Evaluator(kernels.evaluate, weights, workspace, pruning_scale=_PRUNING_SCALE, policy=policy)


def _largest_one(game: Game, layout: Layout, tables: Tables) -> int:
    """Return the largest integer that can stand for 1.0, if no position may overflow a sum."""
    planes, taps, width = len(layout.sources), layout.neighbours.shape[1], tables.bias.shape[1]
    rows, squares = tables.rows.astype(float), len(game.squares)
    filters, state, by_input = np.split(rows, [planes * taps, len(rows) - game.input_count])
    kinds = len(game.pieces) if game.is_partisan and game.max_active is None else 1  # these never share a square

    def most(values: np.ndarray, places: int) -> np.ndarray:
        exclusive, others = np.split(values.clip(min=0).reshape(len(values), -1), [kinds * places])
        return exclusive.reshape(kinds, places, -1).max(0).sum(0) + others.sum(0)

    def bound(sign: int) -> float:
        by_state = (sign * state).clip(min=0).reshape(-1, len(layout.places), width).sum(0)
        on_board = most(sign * filters, taps) + by_state
        return (np.vstack([on_board, most(sign * by_input, squares)]) + sign * tables.bias).max()

    rounding = max(game.input_count, planes * taps)
    return max(int((_MAX_SHORT - rounding) / max(bound(1), bound(-1), 1e-9)), 1)


def _shorts(values: np.ndarray) -> np.ndarray:
    return values.round().astype(np.int16)


def _packed(kind: type, **arrays: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """Join the arrays into one of this type, each on a cache line. Also return their places, as `HEADER` names them."""
    raw = (np.frombuffer(array.tobytes(), np.uint8) for array in arrays.values())
    parts: list[np.ndarray] = [np.pad(part, (0, -len(part) % CACHE_LINE)).view(kind) for part in raw]
    starts = np.cumsum([0, *map(len, parts[:-1])]).tolist()
    return np.concatenate(parts), {f"{name}_at": start for name, start in zip(arrays, starts, strict=True)}
