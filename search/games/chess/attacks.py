"""The squares that whole sets of pieces attack, found along every line at once."""

from typing import Any

from search.bits import lowest_bit, shift_down, signed
from search.compiler import compiled
from search.games.chess.board import (
    A_FILE,
    DIAGONAL,
    FILES,
    KING_ATTACKS,
    KINGS,
    KNIGHTS,
    OTHER,
    OWN,
    PAWNS,
    RISING,
    STRAIGHT,
)
from search.pointers import Words
from search.word_rows import row_of, union_of

_H_FILE = signed(A_FILE << FILES - 1)


def _shifts(steps: list[tuple[int, int]]) -> tuple[tuple[int, ...], ...]:
    """Return each (rank, file) step's shift, and the squares that it and its opposite can reach without wrapping."""

    def reached(files: int) -> int:
        return signed(sum(A_FILE << file for file in range(FILES) if 0 <= file - files < FILES))

    each = ((FILES * ranks + files, reached(files), reached(-files)) for ranks, files in steps)
    return tuple(zip(*each, strict=True))


_STEPS, _STEP_UP, _STEP_DOWN = _shifts(RISING)
_JUMPS, _JUMP_UP, _JUMP_DOWN = _shifts([(1, -2), (1, 2), (2, -1), (2, 1)])


@compiled
def _slides(queens: int, empty: int) -> Any:
    """Return a row of the squares that these pieces attack: along each diagonal, the files and the ranks."""
    up = down = row_of((queens, queens, queens, queens))
    up_open, down_open, strides = row_of(_STEP_UP) & empty, row_of(_STEP_DOWN) & empty, row_of(_STEPS)
    for _ in range(3):  # each round doubles the distance
        up, down = up | up << strides & up_open, down | shift_down(down, strides) & down_open
        up_open, down_open = up_open & up_open << strides, down_open & shift_down(down_open, strides)
        strides = strides << 1
    return up << row_of(_STEPS) & row_of(_STEP_UP) | shift_down(down, row_of(_STEPS)) & row_of(_STEP_DOWN)


@compiled
def _jumps(knights: int) -> Any:
    return knights << row_of(_JUMPS) & row_of(_JUMP_UP) | shift_down(knights, row_of(_JUMPS)) & row_of(_JUMP_DOWN)


@compiled
def diagonally_below(squares: int) -> int:
    """Return the squares that opposing pawns on these would attack."""
    return shift_down(squares & ~A_FILE, FILES + 1) | shift_down(squares & ~_H_FILE, FILES - 1)


@compiled
def capturers(state: Words) -> int:
    """Return the mover's pieces that attack an opposing one. Each is where its prey would attack, if of its kind."""
    prey, sliders = state[OTHER], row_of((state[DIAGONAL], state[DIAGONAL], state[STRAIGHT], state[STRAIGHT]))
    found = union_of(_slides(prey, ~(state[OWN] | prey)) & sliders | _jumps(prey) & state[KNIGHTS])
    king = state[KINGS] if KING_ATTACKS[lowest_bit(state[KINGS] & state[OWN])] & prey else 0
    return (found | king | diagonally_below(prey) & state[PAWNS]) & state[OWN]
