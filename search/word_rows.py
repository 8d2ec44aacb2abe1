"""A row of four int64 words that compiled code treats as one value, and keeps in a vector register.

The operators `&`, `|`, `^` and `<<`, and `shift_down`, work on each word of a row. So code that was written for one
bitboard handles four at once. A plain integer beside a row counts as four copies.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, 4)


class _WordRow(types.Type):
    pass


ROW = _WordRow("WordRow")


@register_model(_WordRow)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _vector(builder: Any, words: list[Any]) -> Any:
    vector = _VECTOR(None)
    for index, word in enumerate(words):
        vector = builder.insert_element(vector, word, _WORD(index))
    return vector


@intrinsic
def row_of(_: Any, words: Any) -> Any:
    """Make a row from a tuple of four words."""
    return ROW(words), lambda context, builder, signature, args: _vector(
        builder, cgutils.unpack_tuple(builder, args[0])
    )


@intrinsic
def word_of(_: Any, row: Any, index: Any) -> Any:
    return types.int64(ROW, types.int64), lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def union_of(_: Any, row: Any) -> Any:
    """Return the bits that are set in any of the four words."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_WORD, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.or.v4i64"), args)

    return types.int64(ROW), emit


@intrinsic
def is_zero(_: Any, row: Any) -> Any:
    """Say whether all four words are 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = builder.bitcast(args[0], ir.IntType(_WORD.width * _VECTOR.count))
        return builder.icmp_unsigned("==", whole, whole.type(0))

    return types.boolean(ROW), emit


def on_each_word(instruction: str, *kinds: Any) -> tuple[Any, Callable[..., Any]]:
    """Return the signature and the emitter of an intrinsic that applies an LLVM instruction to rows or integers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*(x if x.type == _VECTOR else _vector(builder, [x] * 4) for x in args))

    return ROW(*(ROW if kind == ROW else types.int64 for kind in kinds)), emit


def _overload(operation: Callable[..., Any], instruction: str) -> None:
    apply = intrinsic(lambda _, left, right: on_each_word(instruction, left, right))
    typer = overload(operation, jit_options={"forceinline": True})
    typer(lambda left, right: (lambda left, right: apply(left, right)) if ROW in (left, right) else None)


for _operation, _instruction in (
    (operator.and_, "and_"),
    (operator.or_, "or_"),
    (operator.xor, "xor"),
    (operator.lshift, "shl"),
):
    _overload(_operation, _instruction)
