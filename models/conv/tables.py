"""The weights of a `conv` network as its kernels take them, and the steps that training and the search share."""

from typing import Any, NamedTuple

from models.conv.layout import BLOCK
from models.vectors.floats import dot, rectified, row_loader
from models.vectors.layers import dense_summer
from search.compiler import compiled
from search.pointers import Reals, advance

QUERY_SIZE = (1 + BLOCK) * BLOCK  # of one block's table

load_block, dense_sums = row_loader(BLOCK), dense_summer(BLOCK)


class Tables(NamedTuple):
    """Tensors or arrays, with the shared and scaled parameters already combined."""

    rows: Any  # of the first layer; `Layout` describes them
    bias: Any  # each cell's sums on an empty board
    first: Any  # the head's layers
    second: Any
    query: Any
    output: Any  # the sizes of the tables above are whole cache lines
    move_bias: Any


@compiled
def head(first: Reals, second_table: Reals, output: Reals) -> tuple[float, Any]:
    """Return the score and the second layer's units, given the first layer's."""
    second = rectified(dense_sums(first, BLOCK, second_table))
    return dot(load_block(first, 0), load_block(output, 0)) + dot(second, load_block(output, 1)) + output[
        2 * BLOCK
    ], second


@compiled
def query_of(first: Reals, query_table: Reals, block: int) -> Any:
    """Return the policy's query for one block of channels."""
    return dense_sums(first, BLOCK, advance(query_table, block * QUERY_SIZE))
