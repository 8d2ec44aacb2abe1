"""Bit tricks on int64 for compiled code. Mixing in uint64 would make Numba turn to floats, so none is used."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from search.compiler import compiled

WORD_BITS = 64

_UNARY, _BINARY = types.int64(types.int64), types.int64(types.int64, types.int64)
# SplitMix64's constants, as signed words.
_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64
_MIX_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_MIX_SECOND = 0x94D049BB133111EB - 2**64
_SCATTER = 0x2545F4914F6CDD1D  # any large odd number would do
_FRACTION_BITS = 53


def signed(bits: int) -> int:
    """Python's 64 bits as the int64 that holds them."""
    return bits - (bits >> (WORD_BITS - 1) << WORD_BITS)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return _UNARY, lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The index of the lowest set bit; 64 if there is none."""
    return _UNARY, lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def _leading_zeros(_: Any, word: Any) -> Any:
    return _UNARY, lambda context, builder, signature, args: builder.ctlz(args[0], ir.IntType(1)(0))


@compiled
def highest_bit(word: int) -> int:
    return WORD_BITS - 1 - _leading_zeros(word)


@intrinsic
def reverse_bits(_: Any, word: Any) -> Any:
    return _UNARY, lambda context, builder, signature, args: builder.bitreverse(args[0])


@intrinsic
def reverse_bytes(_: Any, word: Any) -> Any:
    return _UNARY, lambda context, builder, signature, args: builder.bswap(args[0])


@intrinsic
def shift_down(_: Any, word: Any, places: Any) -> Any:
    """`word >> places`, filling with zeros where `>>` would copy the sign."""
    return _BINARY, lambda context, builder, signature, args: builder.lshr(*args)


@intrinsic
def wrapping_add(_: Any, left: Any, right: Any) -> Any:
    """`left + right` where it may overflow. With plain +, - and *, LLVM assumes that it never does."""
    return _BINARY, lambda context, builder, signature, args: builder.add(*args)


@intrinsic
def wrapping_multiply(_: Any, left: Any, right: Any) -> Any:
    return _BINARY, lambda context, builder, signature, args: builder.mul(*args)


@compiled
def scattered(number: int) -> int:
    """A small number spread over a whole word, at less cost than `mix`."""
    return wrapping_multiply(number, _SCATTER)


@compiled
def without_lowest(word: int) -> int:
    return word & wrapping_add(word, -1)


@compiled
def mix(seed: int, word: int) -> int:
    """A random-looking word that depends on every bit of both. It serves as hash and as random number."""
    bits = wrapping_add(seed ^ word, _GOLDEN_RATIO)
    bits = wrapping_multiply(bits ^ shift_down(bits, 30), _MIX_FIRST)
    bits = wrapping_multiply(bits ^ shift_down(bits, 27), _MIX_SECOND)
    return bits ^ shift_down(bits, 31)


@compiled
def fraction(random_word: int) -> float:
    """A random word as a number in [0, 1)."""
    return shift_down(random_word, WORD_BITS - _FRACTION_BITS) / (1 << _FRACTION_BITS)
