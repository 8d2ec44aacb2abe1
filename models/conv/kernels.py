"""The compiled evaluator of the `conv` model, with int16 weights and incrementally updated sums.

The workspace holds every cell's sums for the last position evaluated. An input that has changed since then is added to
or taken from the cells in its window. Integer sums are exact, so a score does not depend on the positions before it.
"""

import math

import numpy as np

from models.conv.layout import BLOCK, END_LINK, FIRST_LINK, FIRST_ROW, REACH
from models.conv.tables import head, load_block, query_of
from models.vectors.floats import add_scaled, dot, rectified, store_row
from models.vectors.integers import add_products, add_signed, as_floats, load_shorts, no_products, weighted_rows
from search.bits import WORD_BITS, lowest_bit, without_lowest
from search.compiler import compiled, loops_are_short
from search.pointers import Reals, Struct, Words, advance, as_reals, as_shorts, as_words, scratch, struct_caster
from search.rules import HINT, MOVE, child_at, square_of_move, write_inputs

_REACH_WORDS = len(REACH)
_TABLES = ("rows", "first", "first_bias", "second", "output", "query", "move_bias")
_WIRING = ("reach", "links", "region_ends", "cell_of_square")
_WORKSPACE = ("sums", "totals", "units", "last_inputs", "last_state")

# The workspace begins with this header. The fields that end in _at are places in the weights, counted in floats, and
# in the workspace, counted in words.
HEADER = np.dtype(
    [
        *((f"{name}_at", np.int64) for name in (*_TABLES, *_WIRING, *_WORKSPACE)),
        *((name, np.int64) for name in ("cells", "regions", "blocks", "global_rows")),
        ("one", np.int64),  # the integer that stands for 1.0 in the sums
        ("gain", np.int64),  # scales a factor up, so that the high half of its product is precise enough
        ("channel_scale", np.float32),  # converts a channel to a float
        ("first_scale", np.float32),  # converts the sums of the head's first layer
        ("score", np.float32),  # of the last position, which the policy often meets again
    ],
    align=True,
)
_header_of = struct_caster(HEADER)


@compiled
def _update_sums(rules: Struct, state: Words, workspace: Words, weights: Reals) -> None:
    """Bring the cells' sums up to date with the inputs that differ from the last position's."""
    loops_are_short()
    header, bits = _header_of(workspace), scratch()
    last, sums = advance(workspace, header.last_inputs_at), as_shorts(advance(workspace, header.sums_at))
    rows, links = as_shorts(advance(weights, header.rows_at)), as_shorts(advance(weights, header.links_at))
    blocks, global_cell, global_rows = header.blocks, header.cells - 1, header.global_rows
    write_inputs(rules, state, bits)
    for word in range(rules.input_words):
        changed, last[word] = bits[word] ^ last[word], bits[word]
        while changed:
            bit, changed = lowest_bit(changed), without_lowest(changed)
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
def evaluate(rules: Struct, state: Words, workspace: Words, weights: Reals) -> float:
    """Return the score, and leave the sums and the head's first layer in the workspace."""
    loops_are_short()
    header, differences = _header_of(workspace), 0
    last_state = advance(workspace, header.last_state_at)
    for word in range(rules.key_words):
        differences, last_state[word] = differences | state[word] ^ last_state[word], state[word]
    if not differences and not math.isnan(header.score):
        return header.score
    _update_sums(rules, state, workspace, weights)
    sums, totals = as_shorts(advance(workspace, header.sums_at)), as_shorts(advance(workspace, header.totals_at))
    region_ends, table = as_words(advance(weights, header.region_ends_at)), as_shorts(advance(weights, header.first_at))
    blocks, one, gain = header.blocks, header.one, header.gain
    first, start = load_block(advance(weights, header.first_bias_at), 0), 0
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
    return header.score


@compiled
def rate_moves(rules: Struct, state: Words, workspace: Words, weights: Reals, children: Words, count: int) -> None:
    """Write each child's logit over its hint."""
    loops_are_short()
    evaluate(rules, state, workspace, weights)
    header = _header_of(workspace)
    sums, units = as_shorts(advance(workspace, header.sums_at)), as_reals(advance(workspace, header.units_at))
    cell_of_square = as_words(advance(weights, header.cell_of_square_at))
    move_bias, global_cell = advance(weights, header.move_bias_at), header.cells - 1
    blocks, one, gain, scale = header.blocks, header.one, header.gain, header.channel_scale
    for block in range(blocks):
        query = query_of(units, advance(weights, header.query_at), block)
        for index in range(count):
            child = child_at(children, index, rules.state_words)
            square = square_of_move(rules, state, child[MOVE])
            cell = cell_of_square[square] if square >= 0 else global_cell
            logit = as_reals(advance(child, HINT))
            channels = as_floats(add_products(no_products(), load_shorts(sums, cell * blocks + block), one, gain))
            logit[0] = (logit[0] if block else move_bias[cell]) + scale * dot(query, channels)
