"""The part of `GridGame` that finds its symmetries, and what each does to the extra state, by random play."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from search.games.grid_game.layout import MOVE_BASE
from search.games.grid_game.notation import GridNotation
from search.games.image_play import play_images
from search.position import Position

Permutation = tuple[int, ...]

# A symmetry must hold for this many games, and for so many children that their cells add up to this many.
LEAST_GAMES, CELLS_COMPARED = 16, 12_000_000
CHILD_OVERHEAD = 20  # a child takes as long to compare as so many more cells would
RETESTS = 3

_UNLISTED: Sequence[Sequence[int]] = []


class Deferred(Sequence[Permutation]):
    """Permutations that are worked out when they are first read."""

    def __init__(self, work_out: Callable[[], list[Permutation]]) -> None:
        self._items = cache(work_out)

    def __getitem__(self, index: Any) -> Any:
        return self._items()[index]

    def __len__(self) -> int:
        return len(self._items())


class GridSymmetries(GridNotation):
    """`GridGame` documents the attribute `symmetries`.

    Those that are found become `near_symmetries`, which only training reads. The shape of a stored model depends on
    `symmetries`, so it must not depend on what a search finds.
    """

    symmetries = near_symmetries = _UNLISTED

    def __init__(self) -> None:
        super().__init__()
        self._other_squares = tuple(range(self.rows * self.columns, len(self.squares)))
        self._test_size = CELLS_COMPARED // (self.rows * self.columns + CHILD_OVERHEAD)
        self.finds_symmetries = self.symmetries is _UNLISTED and self.near_symmetries is _UNLISTED
        if self.finds_symmetries:
            self.symmetries, self.near_symmetries = (), Deferred(self._find_symmetries)
        elif self._other_squares:
            self.symmetries = Deferred(partial(self._extended, list(map(tuple, self.symmetries))))
            self.near_symmetries = Deferred(partial(self._extended, list(map(tuple, self.near_symmetries))))

    def _extended(self, listed: list[Permutation]) -> list[Permutation]:
        """Extend permutations of the cells to all the squares. One that fails its test leaves the others in place."""
        cells = list(range(self.rows * self.columns))
        is_in_doubt = bool(self.extra_state) and not self.is_built_in
        held = self._those_that_hold([each for each in listed if is_in_doubt and sorted(each) == cells])
        return [held.get(each, each + self._other_squares if len(each) == len(cells) else each) for each in listed]

    def _find_symmetries(self) -> list[Permutation]:
        """Return the largest set of rotations and reflections that keep the start and the rules, for both sides."""
        start, turned = self.start(), np.array(self.turned_squares or range(len(self.squares)))
        board, found = np.array(self.cells_of(start.state, start.side)), []
        for family in _candidates(self.rows, self.columns, self.board_shape == "hexagons"):
            fitting = (each for each in family if (board[each] == board).all())
            shared = (each for each in fitting if (turned[each] == each[turned[: len(each)]]).all())
            found.append(list(self._those_that_hold([tuple(each.tolist()) for each in shared]).values()))
        return max(found, key=len)

    def _those_that_hold(self, candidates: list[Permutation]) -> dict[Permutation, Permutation]:
        """Map each candidate that holds to its permutation of all the squares. A product of two needs no test."""
        cells = self.rows * self.columns
        held, failed = dict[Permutation, Permutation](), set[Permutation]()
        wanted = dict.fromkeys(each for each in candidates if each != tuple(range(cells)))
        for candidate in (each for each in wanted if each not in held):
            if not (whole := self._tested(candidate)):
                failed.add(candidate)
            fresh = {candidate: whole} if whole else {}
            while fresh:
                held |= fresh
                products = (tuple(first[at] for at in second) for first in held.values() for second in held.values())
                fresh = {each[:cells]: each for each in products if each[:cells] in wanted and each[:cells] not in held}
        # A rule that broke one candidate may be so rare that another passed by luck, so the rest are tested again.
        seeds = range(2, 2 + RETESTS) if failed else ()
        is_sound = all(map(self._holds, itertools.cycle(held.values()), seeds)) and not failed & held.keys()
        return held if is_sound else {}

    def _tested(self, cells: Permutation) -> Permutation | None:
        """Return a permutation of all the squares that moves the cells so and passes the test, or None."""
        return next(filter(self._holds, self._guesses(cells)), None)

    def _holds(self, whole: Permutation, seed: int = 0) -> bool:
        start, image = self._starts(whole)
        is_image = np.array_equal(start.features()[:, whole], image.features())
        pairs = np.array([[start.state, image.state]], np.int64)
        return is_image and play_images(self, whole, pairs, LEAST_GAMES, self._test_size, seed).mismatch is None

    def _starts(self, whole: Permutation) -> tuple[Position, Position]:
        """Return the starting position, and the same with its cells permuted."""
        start, extras = self.start(), list(map(int, self.start_text.split()[2:]))
        board = self.cells_of(start.state, start.side)
        return start, self.position_of([board[cell] for cell in whole[: len(board)]], start.side, extras)

    def _guesses(self, cells: Permutation) -> Iterator[Permutation]:
        """Yield what the symmetry may do: leave the extra state alone, or map values that occur in matching positions.

        Moves are matched by the cells that they lead to. If that fails, their origins and targets must match too.
        """
        yield (plain := cells + self._other_squares)
        values = list(self._other_squares[: sum(self.extra_state.values())])
        pairs = np.array([[each.state for each in self._starts(plain)]], np.int64)
        digits = [0, *(cell + 1 for cell in cells), *range(len(cells) + 1, MOVE_BASE)]
        for codes in ([], digits) if values else ():
            mismatch, marks = play_images(self, plain, pairs, LEAST_GAMES, self._test_size // 2, 1, values, codes)
            ours, theirs = marks[:, values]
            is_closed = np.array_equal(ours == 0, theirs == 0)  # or else a value is so rare that play missed its image
            if mismatch is None and is_closed and sorted(ours) == sorted(theirs):
                whole = np.array(plain)
                whole[len(cells) + theirs.argsort(kind="stable")] = len(cells) + ours.argsort(kind="stable")
                yield tuple(whole.tolist())


def _candidates(rows: int, columns: int, has_hexagons: bool) -> Iterator[list[np.ndarray]]:
    """Yield the rotations and reflections of the whole board, and then those of each figure that hexagons make in it.

    The figures are the two triangles and the large hexagon. The cells outside a figure stay in place.
    """
    grid = np.arange(rows * columns).reshape(rows, columns)
    images = (np.rot90(board, turns) for board in (grid, grid.T) for turns in range(4))
    yield [image.ravel() for image in images if image.shape == grid.shape]
    last, (row, column) = rows - 1, np.divmod(grid.ravel(), columns)
    for halves in (2, 4, 3) if has_hexagons and rows == columns else ():
        if halves * last % 2 == 0:
            axes = np.array([row, column, halves * last // 2 - row - column])  # a hexagon has three coordinates
            is_inside = (axes[2] >= 0) & (axes[2] <= last)
            orders = [order for each in (axes, last - axes)[: 1 + halves % 2] for order in itertools.permutations(each)]
            yield [np.where(is_inside, down * columns + right, grid.ravel()) for down, right, _ in orders]
