"""The compiled evaluator of the `conv` model, with int16 weights and incrementally updated sums.

The workspace holds every cell's sums for the last position evaluated. An input that has changed since then is added to
or taken from the cells in its window. Integer sums are exact, so a score does not depend on the positions before it.
"""

import math

import numpy as np

from models.conv.layout import BLOCK, END_LINK, FIRST_LINK, FIRST_ROW, REACH, Layout
from models.conv.tables import Tables, head, load_block, query_of
from models.vectors.floats import add_scaled, dot, rectified, store_row
from models.vectors.integers import (
    PRODUCT_SHIFT,
    add_products,
    add_signed,
    as_floats,
    load_shorts,
    no_products,
    weighted_rows,
)
from search.bits import WORD_BITS, lowest_bit, without_lowest
from search.compiler import compiled, loops_are_short
from search.evaluator import Evaluator
from search.game import Game
from search.pointers import (
    CACHE_LINE,
    Reals,
    Struct,
    Words,
    advance,
    as_reals,
    as_shorts,
    as_words,
    scratch,
    struct,
    struct_caster,
)
from search.rules import HINT, MOVE, child_at, square_of_move, write_inputs

_MAX_SHORT, _MAX_LONG = 2**15 - 1, 2**31 - 1
_REACH_WORDS = len(REACH)
_READ_ONLY = (*Tables._fields, "reach", "links", "region_ends", "cell_of_square")
_WRITTEN = ("sums", "totals", "units", "last_inputs")

# The workspace begins with this header. The fields that end in _at are places in the weights, counted in floats, and
# in the workspace, counted in words.
_HEADER = np.dtype(
    [
        *((f"{name}_at", np.int64) for name in (*_READ_ONLY, *_WRITTEN)),
        *((name, np.int64) for name in ("cells", "regions", "blocks", "global_rows", "has_score")),
        ("one", np.int64),  # the integer that stands for 1.0 in the sums
        ("gain", np.int64),  # scales a factor up, so that the high half of its product is precise enough
        ("channel_scale", np.float32),  # converts a channel to a float
        ("first_scale", np.float32),  # converts the sums of the head's first layer
        ("score", np.float32),  # of the last position
    ],
    align=True,
)
_header_of = struct_caster(_HEADER)


def quantised_evaluator(game: Game, layout: Layout, tables: Tables) -> Evaluator:
    """Round the weights to integers that are as large as they can be without any overflow, and pack them."""
    highest = math.isqrt((_MAX_SHORT << PRODUCT_SHIFT) // max(layout.region_sizes.max(), 3))  # for a factor of 1
    gain = math.ceil(highest / _largest_one(game, layout, tables))
    one = highest // gain
    channel_scale = 2**PRODUCT_SHIFT / (one * gain) ** 2

    # Each instruction of the first layer takes two totals, so their weights lie side by side.
    first = tables.first[1:].reshape(-1, BLOCK // 2, 2, BLOCK).swapaxes(2, 3).astype(float)
    first_one = min(
        _MAX_SHORT / np.abs(first).max(initial=1e-9),
        (_MAX_LONG // _MAX_SHORT - BLOCK) / np.abs(first).sum((1, 3)).max(initial=1e-9),
    )
    integers = {"rows": _shorts(tables.rows * one), "bias": tables.first[0], "first": _shorts(first * first_one)}
    weights, weight_places = _packed(_READ_ONLY, tables._asdict() | integers | vars(layout), np.float32)

    blocks = len(tables.query)
    written = {
        "header": np.zeros(1, _HEADER),
        "sums": _shorts(tables.bias * one),
        "totals": np.zeros(BLOCK, np.int16),
        "units": np.zeros(BLOCK, np.float32),
        "last_inputs": np.zeros(game.input_words, np.int64),
    }
    workspace, places = _packed(("header", *_WRITTEN), written, np.int64)
    del places["header_at"]
    sizes = {"cells": len(tables.bias), "regions": len(layout.region_ends), "blocks": blocks}
    scales = {"one": one, "gain": gain, "channel_scale": channel_scale, "first_scale": channel_scale / first_one}
    header = struct(
        _HEADER,
        **weight_places,
        **places,
        **sizes,
        **scales,
        global_rows=len(tables.rows) - game.input_count,
        has_score=0,
        score=0,
    )
    workspace[: header.nbytes // workspace.itemsize] = header.view(np.int64)
    has_policy = game.kernels.move_square is not None and tables.query.any()  # only gradient descent trains it
    return Evaluator(_evaluate, weights, workspace, pruning_scale=1.0, policy=_rate_moves if has_policy else None)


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


def _packed(names: tuple[str, ...], arrays: dict[str, np.ndarray], kind: type) -> tuple[np.ndarray, dict[str, int]]:
    """Join the named arrays into one of this type, each on a cache line. Also return their places in it."""
    raw = (np.frombuffer(arrays[name].tobytes(), np.uint8) for name in names)
    parts = [np.pad(part, (0, -len(part) % CACHE_LINE)).view(kind) for part in raw]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    return np.concatenate(parts), {f"{name}_at": start for name, start in zip(names, starts, strict=False)}


@compiled
def _update_sums(rules: Struct, state: Words, workspace: Words, weights: Reals) -> None:
    """Bring the cells' sums up to date with the inputs that differ from the last position's."""
    header, bits = _header_of(workspace), scratch()
    last, sums = advance(workspace, header.last_inputs_at), as_shorts(advance(workspace, header.sums_at))
    rows, links = as_shorts(advance(weights, header.rows_at)), as_shorts(advance(weights, header.links_at))
    blocks, global_cell, global_rows = header.blocks, header.cells - 1, header.global_rows
    write_inputs(rules, state, bits)
    for word in range(rules.input_words):
        changed, last[word] = bits[word] ^ last[word], bits[word]
        while changed:
            bit, changed, header.has_score = lowest_bit(changed), without_lowest(changed), False
            index, sign = word * WORD_BITS + bit, 2 * (bits[word] >> bit & 1) - 1
            reach = advance(as_words(advance(weights, header.reach_at)), index * _REACH_WORDS)
            for block in range(blocks):
                own_sums = advance(sums, block * 2 * BLOCK)
                own_rows = advance(rows, (reach[FIRST_ROW] * blocks + block) * 2 * BLOCK)
                for link in range(reach[FIRST_LINK], reach[END_LINK]):
                    _add_row(own_sums, links[2 * link] * blocks, own_rows, links[2 * link + 1] * blocks, sign)
                _add_row(own_sums, global_cell * blocks, rows, (global_rows + index) * blocks + block, sign)


@compiled
def _add_row(sums: Words, cell: int, rows: Words, row: int, sign: int) -> None:
    store_row(advance(sums, cell * 2 * BLOCK), add_signed(load_shorts(sums, cell), load_shorts(rows, row), sign))


@compiled
def _evaluate(rules: Struct, state: Words, workspace: Words, weights: Reals) -> float:
    loops_are_short()
    header = _header_of(workspace)
    _update_sums(rules, state, workspace, weights)
    if header.has_score:
        return header.score
    sums, totals = as_shorts(advance(workspace, header.sums_at)), as_shorts(advance(workspace, header.totals_at))
    region_ends, table = as_words(advance(weights, header.region_ends_at)), as_shorts(advance(weights, header.first_at))
    blocks, one, gain = header.blocks, header.one, header.gain
    first, start = load_block(advance(weights, header.bias_at), 0), 0
    for region in range(header.regions):
        for block in range(blocks):
            total = no_products()
            for cell in range(start, region_ends[region]):
                total = add_products(total, load_shorts(sums, cell * blocks + block), one, gain)
            store_row(totals, total)
            rows = advance(table, (region * blocks + block) * BLOCK * BLOCK)
            first = add_scaled(first, weighted_rows(totals, rows), header.first_scale)
        start = region_ends[region]
    units = as_reals(advance(workspace, header.units_at))
    store_row(units, rectified(first))
    header.score, _ = head(units, advance(weights, header.second_at), advance(weights, header.output_at))
    header.has_score = True
    return header.score


@compiled
def _rate_moves(rules: Struct, state: Words, workspace: Words, weights: Reals, children: Words, count: int) -> None:
    loops_are_short()
    _evaluate(rules, state, workspace, weights)
    header = _header_of(workspace)
    sums, units = as_shorts(advance(workspace, header.sums_at)), as_reals(advance(workspace, header.units_at))
    cell_of_square, move_bias = (
        as_words(advance(weights, header.cell_of_square_at)),
        advance(weights, header.move_bias_at),
    )
    blocks, one, gain, scale = header.blocks, header.one, header.gain, header.channel_scale
    for block in range(blocks):
        query = query_of(units, advance(weights, header.query_at), block)
        for index in range(count):
            child = child_at(children, index, rules.state_words)
            square = square_of_move(rules, child[MOVE])
            cell, logit = cell_of_square[square if square >= 0 else header.cells - 1], as_reals(advance(child, HINT))
            channels = as_floats(add_products(no_products(), load_shorts(sums, cell * blocks + block), one, gain))
            logit[0] = (logit[0] if block else move_bias[cell]) + scale * dot(query, channels)
