"""Numba intrinsics that keep rows of int16 values in vector registers, for quantised networks.

A row is `LANES` wide. Integer sums are exact, so the results are the same on every processor.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from models.vectors.floats import LANES, Lanes, broadcast, horizontal_sum, lane_indices, row_loader
from search.pointers import INT

PRODUCT_SHIFT = 16  # the product of two int16 values drops this many low bits

_SHORT, _LONG = ir.IntType(16), ir.IntType(32)
_HALF = LANES // 2
_ROW, _HALF_ROW, _HALF_FLOATS, _TOTALS = Lanes(LANES, _SHORT), Lanes(_HALF, _SHORT), Lanes(_HALF), Lanes(_HALF, _LONG)

load_shorts = row_loader(LANES, _SHORT)


@intrinsic
def add_signed(_: Any, sums: Any, row: Any, sign: Any) -> Any:
    """Return `sums + row * sign`. Overflow wraps round, so only the final sum needs to fit in int16."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, row = _vector(builder, args[0]), _vector(builder, args[1])
        signed = builder.mul(row, broadcast(builder, row, builder.trunc(args[2], _SHORT)))
        return cgutils.pack_array(builder, [builder.add(sums, signed)])

    return _ROW(_ROW, _ROW, INT), emit


@intrinsic
def no_totals(_: Any) -> Any:
    """Return zeros, for `add_weighted_products`."""
    return _TOTALS(), lambda *_: _TOTALS.parts(None)


@intrinsic
def add_weighted_products(_: Any, totals: Any, left: Any, right: Any, weights: Any, one: Any, gain: Any) -> Any:
    """Add each lane's `(left * gain * weights >> PRODUCT_SHIFT) * right` to one of the int32 totals.

    `left` and `right` are first clipped to between 0 and `one`.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        totals, left, right, weights = (_vector(builder, row) for row in args[:4])
        one, gain = (broadcast(builder, left, builder.trunc(number, _SHORT)) for number in args[4:])
        high = _high_product(builder, builder.mul(_clipped(builder, left, one), gain), weights)
        terms = _paired_products(builder, high, _clipped(builder, right, one))
        return cgutils.pack_array(builder, [builder.add(totals, terms)])

    return _TOTALS(_TOTALS, _ROW, _ROW, _ROW, INT, INT), emit


@intrinsic
def total_of(_: Any, totals: Any) -> Any:
    """Return the sum of those totals."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sext(horizontal_sum(builder, _vector(builder, args[0]), builder.add), ir.IntType(64))

    return INT(_TOTALS), emit


@intrinsic
def no_products(_: Any) -> Any:
    """Return a half row of zeros, for `add_products`."""
    return _HALF_ROW(), lambda *_: _HALF_ROW.parts(None)


@intrinsic
def add_products(_: Any, totals: Any, row: Any, one: Any, gain: Any) -> Any:
    """Clip a row to between 0 and `one`, multiply it by `gain`, and add its halves' product `>> PRODUCT_SHIFT`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        totals, row = _vector(builder, args[0]), _vector(builder, args[1])
        one, gain = (broadcast(builder, totals, builder.trunc(number, _SHORT)) for number in args[2:])
        halves = (builder.shuffle_vector(row, row, lane_indices(range(at, at + _HALF))) for at in (0, _HALF))
        product = _high_product(builder, *(builder.mul(_clipped(builder, half, one), gain) for half in halves))
        return cgutils.pack_array(builder, [builder.add(totals, product)])

    return _HALF_ROW(_HALF_ROW, _ROW, INT, INT), emit


@intrinsic
def as_floats(_: Any, values: Any) -> Any:
    """Convert a half row to floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, [builder.sitofp(_vector(builder, args[0]), _HALF_FLOATS.parts.element)])

    return _HALF_FLOATS(_HALF_ROW), emit


@intrinsic
def weighted_rows(_: Any, inputs: Any, table: Any) -> Any:
    """Multiply a half row of inputs by a square table, and return the sums as floats. They must fit in int32.

    The table has a whole row for each pair of inputs, with their two weights for each sum side by side.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, longs = _ROW.parts.element, ir.VectorType(_LONG, _HALF)
        pairs, rows = builder.bitcast(args[0], _LONG.as_pointer()), builder.bitcast(args[1], row.as_pointer())
        sums = [longs(None)] * 2  # two chains of additions overlap
        for index in range(_HALF // 2):
            pair, weights = (builder.load(builder.gep(start, [_LONG(index)]), align=1) for start in (pairs, rows))
            repeated = builder.bitcast(broadcast(builder, sums[0], pair), row)
            sums[index % 2] = builder.add(sums[index % 2], _paired_products(builder, repeated, weights))
        return cgutils.pack_array(builder, [builder.sitofp(builder.add(*sums), _HALF_FLOATS.parts.element)])

    return _HALF_FLOATS(inputs, table), emit


def _clipped(builder: Any, values: Any, one: Any) -> Any:
    raised = builder.select(builder.icmp_signed(">", values, values.type(None)), values, values.type(None))
    return builder.select(builder.icmp_signed("<", raised, one), raised, one)


def _product(builder: Any, left: Any, right: Any) -> Any:
    wide = ir.VectorType(_LONG, left.type.count)
    return builder.mul(builder.sext(left, wide), builder.sext(right, wide))


def _high_product(builder: Any, left: Any, right: Any) -> Any:
    """Emit `left * right >> PRODUCT_SHIFT`, in the form that LLVM compiles to the x86 instruction pmulhw."""
    product = _product(builder, left, right)
    return builder.trunc(builder.lshr(product, product.type([PRODUCT_SHIFT] * left.type.count)), left.type)


def _paired_products(builder: Any, left: Any, right: Any) -> Any:
    """Emit the int32 sums of neighbouring lanes' products, in the form that LLVM compiles to pmaddwd."""
    terms = _product(builder, left, right)
    return builder.add(*(builder.shuffle_vector(terms, terms, lane_indices(range(at, LANES, 2))) for at in (0, 1)))


def _vector(builder: Any, row: Any) -> Any:
    return builder.extract_value(row, 0)
