"""Numba intrinsics that treat a row of float32 values as one value, which LLVM keeps in vector registers.

Each element of a row is called a lane. An ordinary Numba loop would keep a row of sums in memory. The order of the
additions is fixed, and does not depend on the processor.

An intrinsic's first parameter is Numba's typing context, which callers do not pass. It returns its signature and a
function that emits its LLVM code.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from search.compiler import Kernel
from search.pointers import INT, REALS

LANES = 64  # the default width of a row

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
# The coefficients, in powers of x squared, of a truncation of Lambert's continued fraction for tanh. The
# error is less than 1e-5.
_TANH_NUMERATOR, _TANH_DENOMINATOR = (
    (1, 990, 135_135, 4_729_725, 34_459_425),
    (45, 13_860, 945_945, 16_216_200, 34_459_425),
)
_TANH_SATURATES = 6.3


class Lanes(types.Type):
    """The Numba type of a row.

    A row is stored as an array of vectors, because LLVM handles a vector one lane at a time unless its width is a power
    of two.
    """

    def __init__(self, width: int, element: Any = _FLOAT) -> None:
        super().__init__(name=f"Lanes({width} x {element})")
        part = math.gcd(width, LANES)
        self.parts = ir.ArrayType(ir.VectorType(element, part), width // part)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.parts)


@functools.cache
def row_loader(width: int, element: Any = _FLOAT) -> Kernel:
    """Return a compiled function `load(table, row)`, which loads one row of a table with this width."""
    lanes = Lanes(width, element)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.gep(args[0], [builder.mul(args[1], args[1].type(width))])
        return builder.load(builder.bitcast(start, lanes.parts.as_pointer()), align=1)

    return intrinsic(lambda _, table, row: (lanes(table, INT), emit))


load_row = row_loader(LANES)


@intrinsic
def store_row(_: Any, start: Any, values: Any) -> Any:
    """Store a row, of floats or of integers, at the pointer `start`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], builder.bitcast(args[0], args[1].type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(start, values), emit


@intrinsic
def zeros_like(_: Any, values: Any) -> Any:
    """Return a row of zeros as wide as `values`."""
    return values(values), _for_each_vector(lambda builder, part: _constant_like(part, 0))


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), _for_each_vector(lambda builder, *parts: builder.fadd(*parts))


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), _for_each_vector(lambda builder, *parts: builder.fmul(*parts))


@intrinsic
def add_scaled(_: Any, sums: Any, values: Any, factor: Any) -> Any:
    """Return `sums + values * factor`, where `factor` is a scalar."""

    def emit(builder: Any, sums: Any, values: Any, factor: Any) -> Any:
        return _multiply_add(builder, values, broadcast(builder, sums, factor), sums)

    return sums(sums, sums, types.float32), _for_each_vector(emit)


@intrinsic
def clipped(_: Any, values: Any) -> Any:
    """Clip each lane to between 0 and 1."""
    return values(values), _for_each_vector(lambda builder, part: _clamp(builder, part, 0, 1))


@intrinsic
def rectified(_: Any, values: Any) -> Any:
    """Raise each negative lane to 0."""
    return values(values), _for_each_vector(lambda builder, part: _clamp(builder, part, 0, math.inf))


@intrinsic
def where_between(_: Any, values: Any, tested: Any, high: Any) -> Any:
    """Keep the lanes of `values` in which `tested` lies strictly between 0 and `high`, and clear the others."""

    def emit(builder: Any, values: Any, tested: Any, high: Any) -> Any:
        zero, high = _constant_like(values, 0), broadcast(builder, values, high)
        is_between = builder.and_(builder.fcmp_ordered(">", tested, zero), builder.fcmp_ordered("<", tested, high))
        return builder.select(is_between, values, zero)

    return values(values, values, types.float32), _for_each_vector(emit)


@intrinsic
def tanh(_: Any, values: Any) -> Any:
    """Return an approximation of tanh in each lane."""

    def emit(builder: Any, part: Any) -> Any:
        x = _clamp(builder, part, -_TANH_SATURATES, _TANH_SATURATES)
        square = builder.fmul(x, x)

        def polynomial(coefficients: tuple[int, ...]) -> Any:
            first, *rest = (_constant_like(x, coefficient) for coefficient in coefficients)
            return functools.reduce(lambda so_far, term: _multiply_add(builder, so_far, square, term), rest, first)

        return builder.fdiv(builder.fmul(x, polynomial(_TANH_NUMERATOR)), polynomial(_TANH_DENOMINATOR))

    return values(values), _for_each_vector(emit)


@intrinsic
def in_memory(_: Any, values: Any) -> Any:
    """Copy a row to the stack and return a pointer to it, so that its lanes can be read by index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, args[0]), _FLOAT.as_pointer())

    return REALS(values), emit


@intrinsic
def positive_lanes(_: Any, values: Any) -> Any:
    """Return a word in which bit i is set if lane i is above zero. The row must be `LANES` wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (whole,) = cgutils.unpack_tuple(builder, args[0])
        return builder.bitcast(builder.fcmp_ordered(">", whole, _constant_like(whole, 0)), ir.IntType(LANES))

    return INT(values), emit


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """Return the dot product of two rows. Their width must be a power of two, up to `LANES`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ((first,), (second,)) = (cgutils.unpack_tuple(builder, lanes) for lanes in args)
        return horizontal_sum(builder, builder.fmul(first, second), builder.fadd)

    return types.float32(left, left), emit


def horizontal_sum(builder: Any, terms: Any, add_vectors: Callable[..., Any]) -> Any:
    """Emit code that sums a vector's lanes, by adding the upper half to the lower half until one lane is left."""
    while (width := terms.type.count // 2) > 0:
        halves = (lane_indices(range(start, start + width)) for start in (0, width))
        terms = add_vectors(*(builder.shuffle_vector(terms, terms, half) for half in halves))
    return builder.extract_element(terms, _INDEX(0))


def broadcast(builder: Any, like: Any, number: Any) -> Any:
    """Emit code for a vector of the same type as `like`, with `number` in every lane."""
    in_first_lane = builder.insert_element(like.type(None), number, _INDEX(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, lane_indices([0] * like.type.count))


def lane_indices(lanes: Sequence[int]) -> Any:
    """Return the constant vector of lane numbers that LLVM's shuffle instruction takes."""
    return ir.VectorType(_INDEX, len(lanes))(list(lanes))


def _for_each_vector(emit_part: Callable[..., Any]) -> Callable[..., Any]:
    """Turn an emitter for single vectors into an emitter for whole rows. Scalar arguments are passed unchanged."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def part(value: Any, index: int) -> Any:
            return builder.extract_value(value, index) if isinstance(value.type, ir.ArrayType) else value

        parts = [emit_part(builder, *(part(value, index) for value in args)) for index in range(args[0].type.count)]
        return cgutils.pack_array(builder, parts)

    return emit


def _constant_like(like: Any, value: float) -> Any:
    return like.type([float(value)] * like.type.count)


def _clamp(builder: Any, values: Any, low: float, high: float) -> Any:
    for comparison, limit in ((">", _constant_like(values, low)), ("<", _constant_like(values, high))):
        values = builder.select(builder.fcmp_ordered(comparison, values, limit), values, limit)
    return values


def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Emit `left * right + addend`, as one fused instruction where the processor has it."""
    signature = ir.FunctionType(left.type, [left.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{left.type.count}f32")
    return builder.call(function, [left, right, addend])
