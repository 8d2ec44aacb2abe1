"""Python's own `perf_counter_ns`, read from compiled code without taking the GIL."""

import ctypes
import sys

from numba import types

from search.compiler import compiled
from search.pointers import INT, WORDS, c_address, caller, scratch

if sys.version_info >= (3, 13):
    _FUNCTION = ctypes.pythonapi.PyTime_PerfCounterRaw
    _call = caller(types.intc(WORDS))

    @compiled
    def nanoseconds(clock: int) -> int:
        now = scratch()
        _call(clock, (now,))
        return now[0]

else:
    _FUNCTION = ctypes.pythonapi._PyTime_GetPerfCounter
    _call = caller(INT())

    @compiled
    def nanoseconds(clock: int) -> int:
        return _call(clock, ())


# Passed in as data: cached code cannot hold an address.
CLOCK = c_address(_FUNCTION)
