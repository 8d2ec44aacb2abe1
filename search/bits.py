"""Bit operations on int64 for compiled code.

None uses uint64, because Numba converts to float when an expression mixes signed and unsigned words.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from search.compiler import compiled
from search.word_rows import ROW, on_each_word

WORD_BITS, WORD_BYTES = 64, 8

_UNARY, _BINARY = types.int64(types.int64), types.int64(types.int64, types.int64)
# The constants of the SplitMix64 generator, as signed words.
_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64
_MIX_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_MIX_SECOND = 0x94D049BB133111EB - 2**64
_SCATTER = 0x2545F4914F6CDD1D  # any large odd number would do
_FRACTION_BITS = 53


def signed(bits: int) -> int:
    """Convert an unsigned 64-bit Python integer to the int64 value that has the same bits."""
    return bits - (bits >> (WORD_BITS - 1) << WORD_BITS)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Return the number of set bits in a word (its population count)."""
    return _UNARY, lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit, or 64 if there is none."""
    return _UNARY, lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def _leading_zeros(_: Any, word: Any) -> Any:
    return _UNARY, lambda context, builder, signature, args: builder.ctlz(args[0], ir.IntType(1)(0))


@compiled
def highest_bit(word: int) -> int:
    """Return the index of the highest set bit, or -1 if there is none."""
    return WORD_BITS - 1 - _leading_zeros(word)


@intrinsic
def reverse_bits(_: Any, word: Any) -> Any:
    """Return the word with bit i moved to bit 63 - i, for every i."""
    return _UNARY, lambda context, builder, signature, args: builder.bitreverse(args[0])


@intrinsic
def reverse_bytes(_: Any, word: Any) -> Any:
    """Return the word with its eight bytes in reverse order."""
    return _UNARY, lambda context, builder, signature, args: builder.bswap(args[0])


@intrinsic
def shift_down(_: Any, word: Any, places: Any) -> Any:
    """Shift a word right and fill with zeros (a logical shift). The operator `>>` would copy the sign bit."""
    if ROW in (word, places):
        return on_each_word("lshr", word, places)
    return _BINARY, lambda context, builder, signature, args: builder.lshr(*args)


@intrinsic
def wrapping_add(_: Any, left: Any, right: Any) -> Any:
    """Add two words, wrapping on overflow. With the ordinary +, - and *, LLVM assumes that nothing overflows."""
    return _BINARY, lambda context, builder, signature, args: builder.add(*args)


@intrinsic
def wrapping_multiply(_: Any, left: Any, right: Any) -> Any:
    """Multiply two words, wrapping on overflow."""
    return _BINARY, lambda context, builder, signature, args: builder.mul(*args)


@compiled
def scattered(number: int) -> int:
    """Spread a small number over a whole word by multiplicative hashing, which is cheaper than `mix`."""
    return wrapping_multiply(number, _SCATTER)


@compiled
def hashed(number: int, bits: int) -> int:
    """Hash a small number to an index of this many bits."""
    return shift_down(scattered(number), WORD_BITS - bits)


@compiled
def without_lowest(word: int) -> int:
    """Return the word with its lowest set bit cleared."""
    return word & wrapping_add(word, -1)


@compiled
def mix(seed: int, word: int) -> int:
    """Hash two words into one with SplitMix64. The result serves both as a hash and as a random number."""
    bits = wrapping_add(seed ^ word, _GOLDEN_RATIO)
    bits = wrapping_multiply(bits ^ shift_down(bits, 30), _MIX_FIRST)
    bits = wrapping_multiply(bits ^ shift_down(bits, 27), _MIX_SECOND)
    return bits ^ shift_down(bits, 31)


@compiled
def fraction(random_word: int) -> float:
    """Convert a random word to a uniform number in [0, 1)."""
    return shift_down(random_word, WORD_BITS - _FRACTION_BITS) / (1 << _FRACTION_BITS)
