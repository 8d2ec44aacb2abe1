"""A guard stands between the search and the kernels that a user wrote, so that a wrong index is an error and no crash.

Such a kernel is compiled for `CheckedWords`, which raise an exception outside their bounds. Its wrapper catches that,
tells Python, and gives the search a harmless answer. Python raises the error once the compiled code has returned.
Built-in kernels are called directly.
"""

import functools
import threading
import zlib
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numba import types

from search.compiler import Kernel, address_of
from search.errors import SelfplayError
from search.game_parts.interpreter import CheckedPointer, Interpreter
from search.pointers import BYTES, INT, WORDS, Words, address, as_words, c_address, c_callback, caller, checked
from search.rules import IRREVERSIBLE, SIGNATURES, STATE
from search.support.kernel_cache import code_hash, is_users

# A header lies just before a game's `sizes`, at these indices. It holds the address of `Guard._report`, and the number
# of items in each kind of array that a kernel is given.
REPORT, SIZES, BOARD, CHILDREN, BITS, INPUTS, NEW_STATE, OTHER_STATE = _HEADER = range(-8, 0)

# The kind of array that a kernel fills. Any other kernel can only read a second state.
_FILLS = {
    "expand": CHILDREN,
    "generate": CHILDREN,
    "features": BITS,
    "derive": INPUTS,
    "make_move": NEW_STATE,
    "null_move": NEW_STATE,
}

_REPORT = types.void(INT, WORDS, WORDS, INT)  # a wrapper's key, and its kernel's state, further array and number
_call_report = caller(_REPORT)

_wrapped: dict[int, tuple[Kernel, Any, int]] = {}  # the arguments of `_wrapper`, by the wrapper's key
_kernel: Kernel = None  # each wrapper has its own copy of this module's globals, in which this is its kernel


class KernelError(SelfplayError):
    """A user's kernel left an array's bounds, or raised an exception."""


class Guard:
    """Holds a game's `sizes` behind their header, and the faults that its kernels have reported."""

    def __init__(
        self, sizes: Sequence[int], board: int, state_words: int, moves: int, bit_words: tuple[int, int]
    ) -> None:
        """`board` is how many items of a state a kernel may index, and `moves` how many children a buffer holds.

        `bit_words` is how many words hold the features, and how many hold the derived inputs too.
        """
        self._callback, self._state_words = c_callback(_REPORT, self._report), state_words
        lengths = (len(sizes), board, moves * (STATE + state_words), *bit_words, state_words, state_words)
        self._header = dict(zip(_HEADER, (c_address(self._callback), *lengths), strict=True))
        self._words = np.array([*self._header.values(), *sizes], np.int64)
        self.sizes_at = address(self._words) + len(_HEADER) * self._words.itemsize
        self._faults: dict[threading.Thread, BaseException] = {}

    def check(self) -> None:
        """Raise `KernelError` if a kernel has failed on this thread, or on one that has ended, since the last call."""
        for thread in list(self._faults):
            is_ours = thread is threading.current_thread() or not thread.is_alive()
            if is_ours and (fault := self._faults.pop(thread, None)):
                raise fault

    def note(self, error: BaseException) -> None:
        """Keep this thread's first fault for `check`."""
        self._faults.setdefault(threading.current_thread(), error)

    def _report(self, key: int, state: Any, array: Any, number: int) -> None:
        """Note a kernel's fault, and fill its array with something that the search can safely go on with."""
        words, kind = state[: self._state_words], _wrapped[key][2]
        harmless = {CHILDREN: [0, IRREVERSIBLE, 1, *words], BITS: [0] * self._header[BITS], NEW_STATE: words}
        for index, word in enumerate(harmless.get(kind, ())):
            array[index] = word
        if threading.current_thread() not in self._faults:
            contents = array[: self._state_words] if kind == OTHER_STATE else [0] * self._header[kind]
            self.note(KernelError(self._explain(key, words, contents, number)))

    def _explain(self, key: int, state: list[int], array: list[int], number: int) -> str:
        """Run the kernel again as Python, to find the line. If that shows nothing, name the function."""
        sizes = CheckedPointer(self._words[len(_HEADER) :].tolist())
        kernel, signature, _ = _wrapped[key]
        whole, size = CheckedPointer(state), self._header[BOARD]
        board = whole.byte_window(size) if signature.args[1] == BYTES else whole.window(0, size)
        further = (CheckedPointer(array) if each == WORDS else number for each in signature.args[2:])
        if fault := Interpreter().fault_in(kernel, sizes, board, *further):
            return fault
        code = kernel.py_func.__code__
        return f"{Path(code.co_filename).name}, line {code.co_firstlineno}: an index in {code.co_name} is out of range"


def guarded_address(kernel: Kernel, role: str, signature: Any = None) -> int:
    """Return the address at which to call a kernel, or 0 for None. A `role` in `SIGNATURES` needs no `signature`."""
    if kernel is None:
        return 0
    signature = signature or SIGNATURES[role]
    is_guarded = hasattr(kernel, "py_func") and is_users(kernel.py_func)
    wrapper = _wrapper(kernel, signature, _FILLS.get(role, OTHER_STATE)) if is_guarded else None
    return address_of(kernel, signature, wrapper)


@functools.cache
def _wrapper(kernel: Kernel, signature: Any, kind: int) -> Any:
    """Return a function with the kernel's signature that calls it on checked pointers."""
    # The key is compiled in and cached, so it must be the same in every process.
    code = kernel.py_func.__code__
    key = zlib.crc32(repr((code.co_filename, code.co_firstlineno, code_hash(kernel.py_func), signature, kind)).encode())
    _wrapped[key] = kernel, signature, kind
    answer = None if signature.return_type == types.void else int(kind == CHILDREN)

    def reads(sizes: Words, state: Words) -> Any:
        try:
            return _kernel(checked(sizes, sizes[SIZES]), checked(state, sizes[BOARD]))
        except Exception:
            _call_report(sizes[REPORT], (key, as_words(state), as_words(state), 0))
        return answer

    def reads_move(sizes: Words, state: Words, move: int) -> Any:
        try:
            return _kernel(checked(sizes, sizes[SIZES]), checked(state, sizes[BOARD]), move)
        except Exception:
            _call_report(sizes[REPORT], (key, state, state, move))
        return answer

    def fills(sizes: Words, state: Words, array: Words) -> Any:
        try:
            return _kernel(checked(sizes, sizes[SIZES]), checked(state, sizes[BOARD]), checked(array, sizes[kind]))
        except Exception:
            _call_report(sizes[REPORT], (key, as_words(state), array, 0))
        return answer

    def fills_stage(sizes: Words, state: Words, array: Words, stage: int) -> Any:
        try:
            return _kernel(
                checked(sizes, sizes[SIZES]), checked(state, sizes[BOARD]), checked(array, sizes[kind]), stage
            )
        except Exception:
            _call_report(sizes[REPORT], (key, state, array, stage))
        return answer

    def fills_after_move(sizes: Words, state: Words, move: int, array: Words) -> Any:
        try:
            return _kernel(
                checked(sizes, sizes[SIZES]), checked(state, sizes[BOARD]), move, checked(array, sizes[kind])
            )
        except Exception:
            _call_report(sizes[REPORT], (key, state, array, move))
        return answer

    by_arguments = {(): reads, (INT,): reads_move, (WORDS,): fills}
    chosen = {**by_arguments, (WORDS, INT): fills_stage, (INT, WORDS): fills_after_move}[signature.args[2:]]
    # Numba never finds the cached code of a closure over a kernel, so the kernel is a global instead.
    wrapper = FunctionType(chosen.__code__, globals() | {"_kernel": kernel}, closure=chosen.__closure__)
    # Cached machine code is linked by name, so two kernels' wrappers must not share one.
    wrapper.__qualname__ = f"guarded_{key}"
    return wrapper
