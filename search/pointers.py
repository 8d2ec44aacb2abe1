"""Gives compiled code raw pointers and calls by address.

A pointer is indexed like an array. Only `CheckedWords`, which a user's kernels get, have bounds. Code that hands out an
address must keep the array behind it alive. In a Numba `intrinsic`, the first parameter is the typing context, which
callers do not pass.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from search.bits import WORD_BITS, WORD_BYTES
from search.compiler import Kernel, compiled
from search.support.kernel_cache import is_users

Words = Any  # a pointer to int64
Bytes = Any  # a pointer to int8
Reals = Any  # a pointer to float32
Struct = Any  # one element of a structured NumPy array, which compiled code passes by reference

INT = types.int64
WORDS = types.CPointer(INT)
BYTES = types.CPointer(types.int8)
REALS = types.CPointer(types.float32)

SCRATCH_WORDS = 64
MAX_STACK_WORDS = 2_048
CACHE_LINE = 64


def address(array: np.ndarray) -> int:
    """Return the address of a contiguous array's data."""
    if not array.flags.c_contiguous:
        raise ValueError("compiled code needs a contiguous array")
    return array.ctypes.data


def word_struct(*names: str) -> np.dtype:
    """Declare a struct whose fields are all int64."""
    return np.dtype([(name, np.int64) for name in names], align=True)


def words_in(dtype: np.dtype) -> int:
    """Return the size of a struct in words."""
    return dtype.itemsize // np.int64().nbytes


def struct(dtype: np.dtype, /, **fields: Any) -> np.ndarray:
    """Return an array of one struct of this dtype. Every field must be given, by name."""
    if fields.keys() != set(dtype.names or ()):
        raise TypeError(f"the struct has the fields {dtype.names}, not {tuple(fields)}")
    packed = np.zeros(1, dtype)
    for name, value in fields.items():
        packed[name] = value
    return packed


def aligned_zeros(count: int, dtype: np.dtype) -> np.ndarray:
    """Return a flat array of zeros that starts on a cache line, where loads are fastest."""
    room = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -address(room) % CACHE_LINE
    return room[start : start + count * dtype.itemsize].view(dtype)


def aligned_copy(values: np.ndarray) -> np.ndarray:
    """Return a flat copy of an array that starts on a cache line."""
    copy = aligned_zeros(values.size, values.dtype)
    copy[:] = values.ravel()
    return copy


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """Return a pointer to a contiguous array's data."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, args[0]).data

    return (types.CPointer(array.dtype)(array), emit) if array.layout == "C" else None


class CheckedWords(types.Type):
    """The Numba type of a pointer to int64 that raises `IndexError` outside its bounds.

    A function is compiled once for each type that it is given, so one with raw pointers pays nothing for this. The
    items may be stored as bytes, and then a value that does not fit is an error too. That is a field and not a second
    type, so that a user's variable can hold either kind; the optimiser removes its test.
    """

    def can_convert_to(self, typing_context: Any, other: Any) -> Any:
        return Conversion.safe if other == WORDS else None


CHECKED = CheckedWords("CheckedWords")


@register_model(CheckedWords)
class _CheckedModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("start", WORDS), ("first_index", INT), ("size", INT), ("item_bytes", INT)])


@lower_cast(CheckedWords, types.CPointer)
def _without_bounds(context: Any, builder: Any, source: Any, target: Any, words: Any) -> Any:
    return builder.extract_value(words, 0)


def _with_bounds(builder: Any, start: Any, size: Any, item_bytes: Any = None) -> Any:
    size = builder.select(builder.icmp_signed(">", size, size.type(0)), size, size.type(0))
    fields = [builder.bitcast(start, size.type.as_pointer()), size.type(0), size, item_bytes or size.type(WORD_BYTES)]
    return cgutils.make_anonymous_struct(builder, fields)


def _item_at(builder: Any, words: Any, index: Any) -> Any:
    """Emit code that returns the address of an item of `CheckedWords`, as a pointer to int64."""
    start, _, _, item_bytes = cgutils.unpack_tuple(builder, words, 4)
    place = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [builder.mul(index, item_bytes)])
    return builder.bitcast(place, start.type)


def _holds_bytes(builder: Any, words: Any) -> Any:
    return builder.icmp_signed("==", builder.extract_value(words, 3), ir.IntType(64)(1))


def _checked_place(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit code that returns the address of `args[0][args[1]]`, or raises `IndexError`."""
    _, first, size, _ = cgutils.unpack_tuple(builder, args[0], 4)
    index = context.cast(builder, args[1], signature.args[1], INT)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", builder.sub(index, first), size)):
        context.call_conv.return_user_exc(builder, IndexError, ("an index is outside its array",))
    return _item_at(builder, args[0], index)


@type_callable(operator.getitem)
def _type_read(_: Any) -> Any:
    return lambda words, index: INT if words == CHECKED and isinstance(index, types.Integer) else None


@lower_builtin(operator.getitem, CheckedWords, types.Integer)
def _emit_read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place, value = _checked_place(context, builder, signature, args), cgutils.alloca_once(builder, ir.IntType(64))
    with builder.if_else(_holds_bytes(builder, args[0])) as (in_bytes, in_words):
        with in_bytes:
            builder.store(builder.sext(builder.load(builder.bitcast(place, cgutils.voidptr_t)), ir.IntType(64)), value)
        with in_words:
            builder.store(builder.load(place), value)
    return builder.load(value)


@type_callable(operator.setitem)
def _type_write(_: Any) -> Any:
    return lambda words, index, value: (
        types.void(CHECKED, INT, INT) if words == CHECKED and isinstance(index, types.Integer) else None
    )


@lower_builtin(operator.setitem, CheckedWords, INT, INT)
def _emit_write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place, byte = _checked_place(context, builder, signature, args), builder.trunc(args[2], ir.IntType(8))
    with builder.if_else(_holds_bytes(builder, args[0])) as (in_bytes, in_words):
        with in_bytes:
            with cgutils.if_unlikely(builder, builder.icmp_signed("!=", builder.sext(byte, args[2].type), args[2])):
                context.call_conv.return_user_exc(builder, OverflowError, ("a value does not fit a byte",))
            builder.store(byte, builder.bitcast(place, cgutils.voidptr_t))
        with in_words:
            builder.store(args[2], place)
    return context.get_dummy_value()


@intrinsic
def checked(_: Any, start: Any, size: Any) -> Any:
    """Return a pointer that may reach only the `size` words or bytes at `start`."""
    item_bytes = ir.IntType(64)(start.dtype.bitwidth // 8)
    return CHECKED(start, INT), lambda context, builder, _, args: _with_bounds(builder, args[0], args[1], item_bytes)


@intrinsic
def byte_window(_: Any, start: Any, size: Any) -> Any:
    """Return a pointer to the first `size` bytes at `start`. The size matters only to `CheckedWords`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if start != CHECKED:
            return builder.bitcast(args[0], cgutils.voidptr_t)
        return _with_bounds(builder, builder.extract_value(args[0], 0), args[1], args[1].type(1))

    return (CHECKED if start == CHECKED else BYTES)(start, INT), emit


@intrinsic
def holds_bytes(_: Any, start: Any) -> Any:
    """Say whether a pointer's items are stored as bytes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _holds_bytes(builder, args[0]) if start == CHECKED else ir.IntType(1)(start == BYTES)

    return types.boolean(start), emit


@intrinsic
def bytes_between(_: Any, start: Any, count: Any, low: Any, high: Any) -> Any:
    """Return a word whose bit i says that byte i is from `low` to `high`, for up to 64 of the first `count` bytes.

    It compares them all at once, and reads only the words that hold them.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def is_counted(step: int) -> Any:
            places = ir.Constant(ir.VectorType(ir.IntType(8), WORD_BITS // step), list(range(0, WORD_BITS, step)))
            return builder.icmp_signed("<", places, spread(count, places.type.count))

        def spread(value: Any, lanes: int = WORD_BITS) -> Any:
            vector, first = ir.VectorType(ir.IntType(8), lanes)(None), ir.VectorType(ir.IntType(32), lanes)(None)
            vector = builder.insert_element(vector, builder.trunc(value, ir.IntType(8)), ir.IntType(32)(0))
            return builder.shuffle_vector(vector, vector, first)

        word, (start, count, low, high) = ir.IntType(64), args
        count = builder.select(builder.icmp_signed("<", count, word(WORD_BITS)), count, word(WORD_BITS))
        words = ir.VectorType(word, WORD_BYTES)
        operands = [builder.bitcast(start, words.as_pointer()), ir.IntType(32)(1), is_counted(WORD_BYTES), words(None)]
        kind = ir.FunctionType(words, [operand.type for operand in operands])
        load = cgutils.get_or_insert_function(builder.module, kind, "llvm.masked.load.v8i64.p0")
        above = builder.sub(builder.bitcast(builder.call(load, operands), spread(low).type), spread(low))
        is_between = builder.icmp_unsigned("<=", above, spread(builder.sub(high, low)))
        return builder.bitcast(builder.and_(is_between, is_counted(1)), word)

    return INT(BYTES, INT, INT, INT), emit


@intrinsic
def advance(_: Any, start: Any, count: Any) -> Any:
    """Return a pointer to the item that lies `count` items after `start`. It may reach the same items."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if start != CHECKED:
            return builder.gep(args[0], [args[1]])
        _, first, *rest = cgutils.unpack_tuple(builder, args[0], 4)
        return cgutils.make_anonymous_struct(builder, [_item_at(builder, *args), builder.sub(first, args[1]), *rest])

    return start(start, INT), emit


@intrinsic
def _resized(_: Any, start: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if start != CHECKED:
            return args[0]
        return _with_bounds(builder, builder.extract_value(args[0], 0), args[1], builder.extract_value(args[0], 3))

    return start(start, INT), emit


@compiled
def window(start: Words, offset: int, size: int) -> Words:
    """Return a pointer to the `size` items at `offset`. The size matters only to `CheckedWords`."""
    return _resized(advance(start, offset), size)


@compiled
def first_at_least(keys: Words, stride: int, count: int, key: int) -> int:
    """Search `count` sorted keys, which lie `stride` words apart, and return how many are less than `key`."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle * stride] < key else (low, middle)
    return low


def scratch() -> Words:
    """Return `SCRATCH_WORDS` uninitialised words on the stack, which last until the calling function returns."""
    raise NotImplementedError("only compiled code can call this")


def stack_zeros(count: int) -> Words:
    """Return `count` zeros on the stack, or `MAX_STACK_WORDS` if that is fewer. They last as `scratch` does."""
    raise NotImplementedError("only compiled code can call this")


def _stack_type(context: Any) -> Any:
    """Return the type of the words on the stack of the function that is being compiled."""
    return CHECKED if is_users(context.callstack[0].func_id.func) else WORDS


type_callable(scratch)(lambda context: lambda: _stack_type(context))
type_callable(stack_zeros)(lambda context: lambda count: _stack_type(context)(INT))


@lower_builtin(scratch)
def _emit_scratch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words, size = cgutils.alloca_once(builder, ir.IntType(64), size=SCRATCH_WORDS), ir.IntType(64)(SCRATCH_WORDS)
    return _with_bounds(builder, words, size) if signature.return_type == CHECKED else words


@lower_builtin(stack_zeros, INT)
def _emit_stack_zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words, most = cgutils.alloca_once(builder, ir.IntType(64), size=MAX_STACK_WORDS), args[0].type(MAX_STACK_WORDS)
    used = builder.select(builder.icmp_unsigned("<", args[0], most), args[0], most)
    cgutils.memset(builder, words, builder.mul(used, used.type(np.int64().nbytes)), 0)
    return _with_bounds(builder, words, used) if signature.return_type == CHECKED else words


@intrinsic
def read_shared(_: Any, word: Any) -> Any:
    """Read a word that another thread may write. The optimiser would hoist an ordinary read out of its loop."""
    return INT(WORDS), lambda context, builder, signature, args: builder.load_atomic(args[0], "monotonic", 8)


@intrinsic
def prefetch(_: Any, location: Any) -> Any:
    """Start to fetch the cache line at an address, so that a later read need not wait as long."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, flag = builder.inttoptr(args[0], cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = flag(0), flag(3), flag(1)
        builder.call(function, [start, for_reading, into_every_cache, as_data])
        return context.get_dummy_value()

    return types.void(INT), emit


def _viewer(kind: Any) -> Kernel:
    """Make a compiled function that converts an integer address to a pointer or struct of this Numba type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(kind))

    return intrinsic(lambda _, location: (kind(INT), emit))


words_at = _viewer(WORDS)
reals_at = _viewer(REALS)
bytes_at = _viewer(types.CPointer(types.uint8))


def _caster(kind: Any) -> Kernel:
    """Make a compiled function that casts a pointer to this Numba type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(kind))

    return intrinsic(lambda _, start: (kind(WORDS if start == CHECKED else start), emit))


# Casts of a pointer, so that the same memory is read as another type.
as_words = _caster(WORDS)
as_reals = _caster(REALS)
as_shorts = _caster(types.CPointer(types.int16))


def c_address(function: Any) -> int:
    """Return the address of a ctypes function, or 0 for None."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def c_callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Wrap a Python function so that compiled code can call it. The caller must keep the wrapper alive."""
    kinds: dict[Any, Any] = {
        INT: ctypes.c_int64,
        WORDS: ctypes.POINTER(ctypes.c_int64),
        REALS: ctypes.POINTER(ctypes.c_float),
        types.float32: ctypes.c_float,
    }
    c_types = (kinds.get(kind, ctypes.c_void_p) for kind in (signature.return_type, *signature.args))
    return ctypes.CFUNCTYPE(*c_types)(function)


def struct_viewer(dtype: np.dtype) -> Kernel:
    """Make a compiled function that takes an address and returns the struct of this dtype that lies there."""
    return _viewer(numba.from_dtype(dtype))


def struct_caster(dtype: np.dtype) -> Kernel:
    """Make a compiled function that reads the memory at a pointer as a struct of this dtype."""
    return _caster(numba.from_dtype(dtype))


def caller(callee: Any) -> Kernel:
    """Make a compiled function, `call(address, (arguments...))`, that calls C functions of the signature `callee`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parameters = [context.get_value_type(kind) for kind in callee.args]
        function = ir.FunctionType(context.get_value_type(callee.return_type), parameters)
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), cgutils.unpack_tuple(builder, args[1]))

    return intrinsic(lambda _, location, arguments: (callee.return_type(INT, types.Tuple(callee.args)), emit))
