"""Turns a `PythonGame`'s features into a network's inputs, by what random games have shown of them.

The largest regular block of the features is the board. Each symbol that occurs there gets a plane, and a number with
many values gets a plane for each of some thresholds. Any other value gets squares off the board in the same way.
The second side sees the two sides' planes exchanged, so both learn from every game. It also has a copy of the planes to
itself, for whatever differs between the sides.
"""

import dataclasses
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from search.bits import WORD_BITS
from search.errors import SelfplayError, quoted
from search.games.python_game.sample import Step
from search.pointers import SCRATCH_WORDS

MAX_INPUTS = SCRATCH_WORDS * WORD_BITS
MAX_SYMBOLS, MAX_COUNT = 64, 1 << 16
_FEW_NUMBERS = 5  # up to so many stand for kinds of piece, and more for amounts
_THRESHOLD_INPUTS, _THRESHOLDS = 1_500, (4, 48)  # the inputs to spend on thresholds; the least and most for a number
_CHUNK_VALUES, _REMEMBERED_CHUNKS = 1 << 12, 1 << 14
_BLANKS = (None, "", " ", ".", "-", "_", 0)
_ADVICE = "define features, to return the board as rows of symbols or small numbers"

Shape = tuple[int, ...]
Flatten = Callable[[Any], tuple[Any, ...]]


class Kind(NamedTuple):
    """What one plane, or one square off the board, says of a value."""

    name: str
    holds: Callable[[Any], bool]
    is_amount: bool = False


class Encoding:
    """The inputs of one game.

    Attributes:
        flat: Turns features into a flat tuple of values.
        layers: The index in that tuple of each cell of the board, by layer, row and column.
        extras: The indices of the other values.
        kinds: The layer and the kind of each of the first side's planes.
        owners: The side that each of those belongs to, or None.
    """

    def __init__(self, steps: Sequence[Step], shape: Shape) -> None:
        flatten, blocks = _structure([step.features for step in steps], True)
        self.flat: Flatten = flatten or _alone
        rows = [self.flat(step.features) for step in steps]
        columns = list(zip(*rows, strict=True))
        self.layers = _board_in(blocks, shape)
        self.extras = sorted(set(range(len(columns))).difference(self.layers.flat))
        cells, most = self.layers[0].size, int(np.clip(_THRESHOLD_INPUTS // len(columns), *_THRESHOLDS))
        self.kinds = [
            (number, kind)
            for number, layer in enumerate(self.layers)
            for kind in _kinds([columns[index] for index in layer.flat], most, len(self.layers) > 1)
        ]
        others = [(index, kind) for index in self.extras for kind in _kinds([columns[index]], most, True)]
        self.owners, exchanged = self._sides(rows, steps)

        self.squares = cells + len(others) + 2  # the last two say whether chance moves, and which side does
        count = len(self.kinds)
        has_copies = 2 * count * self.squares <= MAX_INPUTS
        self.pieces = [
            f"{kind.name} in layer {layer}" if len(self.layers) > 1 else kind.name for layer, kind in self.kinds
        ]
        self.pieces += [f"{name}, for the second side" for name in self.pieces] * has_copies
        if count * self.squares > MAX_INPUTS:
            raise SelfplayError(f"the features need over {MAX_INPUTS:,} inputs: {_ADVICE}")

        # For each side and each value, the bits that each of its kinds sets.
        masks: list[list[list[tuple[Kind, int]]]] = [[[] for _ in columns] for _ in range(2)]
        for plane, (layer, kind) in enumerate(self.kinds):
            second = [exchanged[plane], count + plane] if has_copies else [plane]
            for cell, index in enumerate(self.layers[layer].flat):
                for side, planes in enumerate(([plane], second)):
                    masks[side][index].append((kind, sum(1 << each * self.squares + cell for each in planes)))
        for square, (index, kind) in enumerate(others, cells):
            for side in range(2):
                masks[side][index].append((kind, 1 << square))
        length = max(int(math.log(_CHUNK_VALUES, max(2, *(len(set(each)) for each in columns)))), 1)
        cuts = [slice(first, first + length) for first in range(0, len(columns) + length, length)]
        self._cut, self._chunks = operator.itemgetter(*cuts), [[_Chunks(each[cut]) for cut in cuts] for each in masks]

    def inputs(self, features: Any, side: int, is_chance: bool) -> int:
        """Return the inputs as the bits of a number."""
        chunks = self._cut(self.flat(features))
        return sum(map(operator.getitem, self._chunks[side], chunks), (2 * side + is_chance) << self.squares - 2)

    def planes(self, values: tuple[Any, ...]) -> np.ndarray:
        """Say which kinds each cell holds, given the flat values. The result has a row for each kind."""
        layers = self.layers.reshape(len(self.layers), -1).tolist()
        return np.array([[kind.holds(values[index]) for index in layers[layer]] for layer, kind in self.kinds], bool)

    def _sides(self, rows: list[tuple[Any, ...]], steps: Sequence[Step]) -> tuple[list[int | None], list[int]]:
        """Return each kind's owner and its counterpart. A side's moves add to its own pieces, or else move them."""
        owners: list[int | None] = []
        sides, totals = np.array([-1 if step.side is None else step.side for step in steps[1:]]), []
        for layer, kind in self.kinds:
            pick = operator.itemgetter(*self.layers[layer].flat, 0)
            held = np.array([] if kind.is_amount else [list(map(kind.holds, pick(row)[:-1])) for row in rows], np.int8)
            changes = np.diff(held.reshape(len(rows), -1), axis=0)
            first, second = (
                changes[sides == side].sum() + np.sum(changes[sides == side] > 0) / 100 for side in range(2)
            )
            owners.append(int(second > first) if 2 * abs(first - second) > abs(first) + abs(second) else None)
            totals.append(held.sum())
        ours, theirs = (sorted((k for k, o in enumerate(owners) if o == s), key=totals.__getitem__) for s in range(2))
        pairs = dict(zip(ours + theirs, theirs + ours, strict=True)) if len(ours) == len(theirs) else {}
        return owners, [pairs.get(kind, kind) for kind in range(len(owners))]


class _Chunks(dict[tuple[Any, ...], int]):
    """The bits of a few neighbouring values. Looking those up together is several times as fast as one by one."""

    def __init__(self, masks: list[list[tuple[Kind, int]]]) -> None:
        self._masks = masks

    def __missing__(self, values: tuple[Any, ...]) -> int:
        if len(self) >= _REMEMBERED_CHUNKS:
            self.clear()
        pairs = zip(values, self._masks, strict=False)
        bits = self[values] = sum(mask for value, masks in pairs for kind, mask in masks if kind.holds(value))
        return bits


def _structure(values: list[Any], is_whole: bool = False) -> tuple[Flatten | None, list[Shape]]:
    """Return the function that flattens such values, or None if each is one symbol, and the shapes of their blocks."""
    first = values[0]
    if isinstance(first, np.ndarray):
        return lambda array: tuple(array.ravel().tolist()), [first.shape]
    if dataclasses.is_dataclass(first):
        fields = operator.attrgetter(*(each.name for each in dataclasses.fields(first)))
        flatten, blocks = _structure(list(map(fields, values)))
        return lambda value: (flatten or _alone)(fields(value)), blocks
    if not all(isinstance(value, tuple | list | str | bytes) for value in values):
        return None, [()]
    shortest, longest = min(map(len, values)), max(map(len, values))
    if longest == 0 or (isinstance(first, str) and not is_whole and (longest == 1 or shortest < longest)):
        return None, [()]
    if shortest < longest:
        padding = (0 if all(isinstance(item, Real) for item in chain(*values)) else None,) * longest
        return lambda value: (*value, *padding)[:longest], [(longest,)]
    parts, shapes = zip(*(_structure(list(column)) for column in zip(*values, strict=True)), strict=True)
    is_regular = len(shapes[0]) == 1 and shapes.count(shapes[0]) == len(shapes)
    blocks = [(longest, *shapes[0][0])] if is_regular else list(chain(*shapes))
    if not any(parts):
        return tuple, blocks
    if all(part is tuple for part in parts):
        return lambda value: tuple(chain(*value)), blocks
    flatteners = [part or _alone for part in parts]
    return lambda value: sum(map(operator.call, flatteners, value), ()), blocks


def shown(value: Any) -> str:
    return "." if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _alone(value: Any) -> tuple[Any]:
    return (value,)


def _board_in(blocks: list[Shape], given: Shape) -> np.ndarray:
    """Return the indices of the largest block, by layer, row and column."""
    sizes = list(map(math.prod, blocks))
    first, size = sum(sizes[: sizes.index(max(sizes))]), max(sizes)
    shape = given or tuple(length for length in blocks[sizes.index(size)] if length > 1)
    if math.prod(shape) > size:
        raise SelfplayError(f"shape is {given}, but the largest sequence in the features has only {size} items")
    if len(shape) < 2:
        side = math.isqrt(size)
        shape = (side, side) if size >= 9 and side * side == size else (1, size)
    indices = first + np.arange(math.prod(shape)).reshape(-1, *shape[-2:])
    has_layers_last = len(shape) == 3 and shape[2] < shape[0] and shape[1] != shape[2]
    return indices.transpose(2, 0, 1) if has_layers_last else indices


def _kinds(columns: list[tuple[Any, ...]], most_thresholds: int, is_complete: bool) -> list[Kind]:
    """Return the kinds that tell these values apart. The blank gets none."""
    try:
        counts = Counter(chain(*columns))
    except TypeError as error:
        raise SelfplayError(f"the features hold an {error}: {_ADVICE}") from None
    blank = next((each for each in _BLANKS if each in counts and not is_complete), counts.most_common(1)[0][0])
    if len(counts) > _FEW_NUMBERS and all(isinstance(value, Real) for value in counts):
        ordered = sorted(counts)[1:]
        if isinstance(ordered[-1], int) and ordered[-1] >= MAX_COUNT:
            raise SelfplayError(f"a network can make nothing of numbers as large as {ordered[-1]:,}: {_ADVICE}")
        thresholds = ordered[:: -(-len(ordered) // most_thresholds)]
        return [Kind(f"at least {each:g}", partial(operator.le, each), True) for each in thresholds]
    if len(counts) > MAX_SYMBOLS:
        raise SelfplayError(f"the features hold over {MAX_SYMBOLS} symbols, such as {quoted(repr(blank))}: {_ADVICE}")
    kinds = [Kind(shown(value), partial(operator.eq, value)) for value in counts if value != blank]
    # Random games may have missed a piece, such as a king.
    return kinds if kinds and is_complete else [*kinds, Kind("any other", lambda value: value not in counts)]
