"""A row of float32 values as one value in compiled code, which LLVM keeps in vector registers.

Numba's own loops would keep such a sum in memory. The order of additions is fixed, whatever the processor.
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
from search.pointers import INT, REALS, load_as, spilled

LANES = 64  # the usual width

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
# Lambert's continued fraction for tanh, cut off and written in powers of x squared. It errs by less than 1e-5.
_TANH_ABOVE, _TANH_BELOW = (1, 990, 135_135, 4_729_725, 34_459_425), (45, 13_860, 945_945, 16_216_200, 34_459_425)
_TANH_SATURATES = 6.3


class Lanes(types.Type):
    """An array of vectors, because LLVM takes a vector apart lane by lane unless its width is a power of two."""

    def __init__(self, width: int, element: Any = _FLOAT) -> None:
        super().__init__(name=f"Lanes({width} x {element})")
        part = math.gcd(width, LANES)
        self.parts = ir.ArrayType(ir.VectorType(element, part), width // part)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.parts)


@functools.cache
def row_loader(width: int) -> Kernel:
    """A compiled function `load(table, row)` for tables of this width."""
    lanes = Lanes(width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.gep(args[0], [builder.mul(args[1], args[1].type(width))])
        return load_as(builder, start, lanes.parts, align=4)

    return intrinsic(lambda _, table, row: (lanes(REALS, INT), emit))


load_row = row_loader(LANES)


@intrinsic
def zeros_like(_: Any, values: Any) -> Any:
    return values(values), _part_by_part(lambda builder, part: _all(part, 0))


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), _part_by_part(lambda builder, *parts: builder.fadd(*parts))


@intrinsic
def add_scaled(_: Any, sums: Any, values: Any, factor: Any) -> Any:
    """`sums + values * factor`."""

    def emit(builder: Any, sums: Any, values: Any, factor: Any) -> Any:
        return _multiply_add(builder, values, every_lane(builder, sums, factor), sums)

    return sums(sums, sums, types.float32), _part_by_part(emit)


@intrinsic
def clipped(_: Any, values: Any) -> Any:
    """Each lane kept between 0 and 1."""
    return values(values), _part_by_part(lambda builder, part: _clamp(builder, part, 0, 1))


@intrinsic
def tanh(_: Any, values: Any) -> Any:
    def emit(builder: Any, part: Any) -> Any:
        x = _clamp(builder, part, -_TANH_SATURATES, _TANH_SATURATES)
        square = builder.fmul(x, x)

        def polynomial(coefficients: tuple[int, ...]) -> Any:
            first, *rest = (_all(x, coefficient) for coefficient in coefficients)
            return functools.reduce(lambda so_far, term: _multiply_add(builder, so_far, square, term), rest, first)

        return builder.fdiv(builder.fmul(x, polynomial(_TANH_ABOVE)), polynomial(_TANH_BELOW))

    return values(values), _part_by_part(emit)


@intrinsic
def in_memory(_: Any, values: Any) -> Any:
    """A pointer to a copy of the lanes, so that they can be read one by one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return spilled(builder, args[0], _FLOAT)

    return REALS(values), emit


@intrinsic
def positive_lanes(_: Any, values: Any) -> Any:
    """A word with a bit set for each of `LANES` lanes that is above zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (whole,) = cgutils.unpack_tuple(builder, args[0])
        return builder.bitcast(builder.fcmp_ordered(">", whole, _all(whole, 0)), ir.IntType(LANES))

    return INT(values), emit


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """For widths that are powers of two, up to `LANES`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ((first,), (second,)) = (cgutils.unpack_tuple(builder, lanes) for lanes in args)
        return folded(builder, builder.fmul(first, second), builder.fadd)

    return types.float32(left, left), emit


def folded(builder: Any, terms: Any, add_vectors: Callable[..., Any]) -> Any:
    """Code for the sum of a vector's lanes: the upper half is added to the lower until one is left."""
    while (width := terms.type.count // 2) > 0:
        halves = (lane_indices(range(start, start + width)) for start in (0, width))
        terms = add_vectors(*(builder.shuffle_vector(terms, terms, half) for half in halves))
    return builder.extract_element(terms, _INDEX(0))


def every_lane(builder: Any, like: Any, number: Any) -> Any:
    in_first_lane = builder.insert_element(like.type(None), number, _INDEX(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, lane_indices([0] * like.type.count))


def lane_indices(lanes: Sequence[int]) -> Any:
    return ir.VectorType(_INDEX, len(lanes))(list(lanes))


def _part_by_part(emit_part: Callable[..., Any]) -> Callable[..., Any]:
    """Code for whole lanes, from code for one vector of each. Other arguments are passed as they are."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def part(value: Any, index: int) -> Any:
            return builder.extract_value(value, index) if isinstance(value.type, ir.ArrayType) else value

        parts = [emit_part(builder, *(part(value, index) for value in args)) for index in range(args[0].type.count)]
        return cgutils.pack_array(builder, parts)

    return emit


def _all(like: Any, value: float) -> Any:
    return like.type([float(value)] * like.type.count)


def _clamp(builder: Any, values: Any, low: float, high: float) -> Any:
    raised = builder.select(builder.fcmp_ordered(">", values, _all(values, low)), values, _all(values, low))
    return builder.select(builder.fcmp_ordered("<", raised, _all(values, high)), raised, _all(values, high))


def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """One instruction where the processor has it."""
    signature = ir.FunctionType(left.type, [left.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{left.type.count}f32")
    return builder.call(function, [left, right, addend])
