"""Running a user's kernel as plain Python, to find the line on which it failed.

Compiled code notices a wrong index, but cannot say where it was. Python's traceback gives the line.
"""

import traceback
from array import array
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from search import bits, compiler, pointers
from search.bits import WORD_BITS
from search.compiler import Kernel

_SEARCH = Path(__file__).parents[1]
_ALL_BITS, _SIGN_BIT = 2**WORD_BITS - 1, 2 ** (WORD_BITS - 1)
_BYTE = range(-128, 128)


class Word(int):
    """A `Word` is an integer that wraps round at 64 bits, and gives 0 if divided by 0, as in compiled code."""


def _word(value: int) -> Word:
    return Word(((value + _SIGN_BIT) & _ALL_BITS) - _SIGN_BIT)


def _wrapping(operation: Callable[[int, Any], Any]) -> Callable[[int, Any], Any]:
    def wrapped(left: int, right: Any) -> Any:
        try:
            return _word(operation(left, right)) if isinstance(right, int) else NotImplemented
        except ZeroDivisionError:
            return Word(0)

    return wrapped


for _name in ("add", "sub", "mul", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor"):
    for _method in (f"__{_name}__", f"__r{_name}__"):
        setattr(Word, _method, _wrapping(getattr(int, _method)))


class CheckedPointer:
    """A pointer that indexes `words` from `start`, and may reach only the indices in `allowed`."""

    def __init__(self, words: list[int] | memoryview, start: int = 0, allowed: range | None = None) -> None:
        self.words, self.start = memoryview(array("q", words)) if isinstance(words, list) else words, start
        self.allowed = range(len(words)) if allowed is None else allowed

    def __getitem__(self, index: int) -> Word:
        return Word(self.words[self._place(index)])

    def __setitem__(self, index: int, value: int) -> None:
        place, word = self._place(index), _word(int(value))
        if self.words.itemsize == 1 and not _BYTE.start <= word < _BYTE.stop:
            raise OverflowError(f"the value {word} does not fit a board, whose numbers run from -128 to 127")
        self.words[place] = word

    def advance(self, count: int) -> "CheckedPointer":
        """Return a pointer `count` words further on, with the same bounds."""
        return CheckedPointer(self.words, self.start + int(count), self.allowed)

    def window(self, offset: int, size: int) -> "CheckedPointer":
        """Return a pointer to the `size` words at `offset`, which may reach only those."""
        start = self.start + int(offset)
        return CheckedPointer(self.words, start, range(start, start + int(size)))

    def byte_window(self, size: int) -> "CheckedPointer":
        """Return a pointer to the first `size` bytes, which may reach only those."""
        return CheckedPointer(self.words.cast("b"), self.start * self.words.itemsize).window(0, size)

    def _place(self, index: int) -> int:
        place = self.start + int(index)
        if place not in self.allowed:
            first, last = self.allowed.start - self.start, self.allowed.stop - 1 - self.start
            reach = f"runs from {first} to {last}" if self.allowed else "is empty"
            raise IndexError(f"the index {int(index)} is outside its array, which {reach}")
        return place


def _reversed(word: int, digits: int) -> Word:
    """Reverse the order of a word's groups of `digits` bits."""
    text = f"{int(word) & _ALL_BITS:064b}"
    return _word(int("".join(text[at : at + digits] for at in range(WORD_BITS - digits, -1, -digits)), 2))


# These stand in for the compiled functions that have no Python body, or whose bodies would check nothing.
_STAND_INS: dict[Any, Callable[..., Any]] = {
    pointers.advance: CheckedPointer.advance,
    pointers.window: CheckedPointer.window,
    pointers.scratch: lambda: CheckedPointer([0] * pointers.SCRATCH_WORDS),
    pointers.stack_zeros: lambda count: CheckedPointer([0] * min(count, pointers.MAX_STACK_WORDS)),
    pointers.byte_window: CheckedPointer.byte_window,
    pointers.holds_bytes: lambda _: False,  # so that a board is copied item by item
    compiler.loops_are_short: lambda: None,
    bits.count_bits: lambda word: (int(word) & _ALL_BITS).bit_count(),
    bits.lowest_bit: lambda word: (int(word) & -int(word) & _ALL_BITS or 2**WORD_BITS).bit_length() - 1,
    bits.highest_bit: lambda word: (int(word) & _ALL_BITS).bit_length() - 1,
    bits.reverse_bits: lambda word: _reversed(word, 1),
    bits.reverse_bytes: lambda word: _reversed(word, 8),
    bits.shift_down: lambda word, places: _word((int(word) & _ALL_BITS) >> int(places)),
    bits.wrapping_add: lambda left, right: _word(int(left) + int(right)),
    bits.wrapping_multiply: lambda left, right: _word(int(left) * int(right)),
}
_STAND_INS_BY_ID = {id(kernel): stand_in for kernel, stand_in in _STAND_INS.items()}


class Interpreter:
    """An interpreter makes Python versions of kernels, and of the compiled functions that they call."""

    def __init__(self) -> None:
        self._made: dict[int, Any] = dict(_STAND_INS_BY_ID)

    def fault_in(self, kernel: Kernel, *arguments: Any) -> str | None:
        """Call a user's kernel. If it leaves an array's bounds or raises, return a sentence that names the line."""
        try:
            self._translated(kernel, ())(*arguments)
        except Exception as error:
            frames = [each for each in traceback.extract_tb(error.__traceback__) if not _is_ours(each.filename)]
            cause = error if isinstance(error, IndexError | OverflowError) else repr(error)
            return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: {cause}" if frames else None
        return None

    def _translated(self, value: Any, attributes: tuple[str, ...]) -> Any:
        """Return what Python code should use for a global value. Of a module, it needs only these attributes."""
        if isinstance(value, ModuleType):
            found = (name for name in attributes if name in vars(value))
            others = {name: tuple(each for each in attributes if each != name) for name in found}
            return SimpleNamespace(**{name: self._translated(vars(value)[name], others[name]) for name in others})
        if id(value) not in self._made and hasattr(value, "py_func"):
            function, names = value.py_func, dict[str, Any]()
            code = function.__code__
            cells = tuple(CellType() for _ in function.__closure__ or ())
            self._made[id(value)] = FunctionType(code, names, None, function.__defaults__, cells)
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._translated(original.cell_contents, code.co_names)
            used = (name for name in code.co_names if name in function.__globals__)
            names |= {name: self._translated(function.__globals__[name], code.co_names) for name in used}
        return self._made.get(id(value), value)


def _is_ours(file: str) -> bool:
    return Path(file).is_relative_to(_SEARCH)
