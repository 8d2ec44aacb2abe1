"""How a position looks, so that SVG, the browser and the terminal can all draw it."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

Look = Literal[
    "backgammon", "checkered", "chessboard", "felt", "frame", "hexagons", "paper", "pits", "points", "tokens"
]
Gesture = tuple[str, ...]  # the names of the cells that a user clicks, in order, to make a move

FIGURES = {
    name: unicodedata.lookup(f"black chess {name}") for name in ("pawn", "knight", "bishop", "rook", "queen", "king")
}


@dataclass(frozen=True)
class Cell:
    """One square of a diagram, with the piece that stands on it, if any."""

    name: str
    row: int  # counted from the top
    column: int
    owner: int | None = None  # the side whose piece stands here
    is_crowned: bool = False
    label: str = ""  # text to show in the cell
    turned_label: str = ""  # the same for the side at the top, if it numbers the cells otherwise
    group: str = ""  # a click on any cell of a group, such as a column, selects the group's playable cell
    figure: str = ""  # one of `FIGURES`, drawn in place of a disc
    letter: str = ""  # written on the disc, to tell kinds of piece apart
    count: int | None = None  # the number of the owner's men in a stack, or of seeds in a pit, which have no owner
    height: int = 1  # the number of rows that the cell spans, as a store of seeds does


@dataclass(frozen=True)
class Diagram:
    """A board's cells, with its size, its visual style and the names of its rows and columns.

    With the look "hexagons", each row is half a cell further right than the row above it.
    """

    look: Look
    rows: int
    columns: int
    cells: Sequence[Cell]
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    bottom_side: int | None = None  # the side shown at the bottom; None if the board is never rotated
    has_goal_edges: bool = False  # whether the top and bottom edges have side 0's colour, and the others side 1's
    is_white_first: bool = False  # whether side 0 has the light pieces, on a board where it usually has the dark
    dice: Sequence[int] = ()  # the dice that are still to be played, or the one just rolled

    def seen_by(self, side: int | None) -> "Diagram":
        """Return the diagram with `side` at the bottom. It is unchanged if that is None or the board never rotates."""
        if side is None or self.bottom_side in (None, side):
            return self
        cells = [replace(c, row=self.rows - c.height - c.row, column=self.columns - 1 - c.column) for c in self.cells]
        cells = [replace(c, label=c.turned_label, turned_label=c.label) if c.turned_label else c for c in cells]
        return replace(
            self, cells=cells, row_names=self.row_names[::-1], column_names=self.column_names[::-1], bottom_side=side
        )


@dataclass(frozen=True)
class Steps:
    """A move under way, in a game where a person makes a move in several steps."""

    diagram: Diagram  # the board after the steps so far
    following: Mapping[Gesture, str | None]  # each possible next step, with the move that it completes, if any
    moves: Mapping[str, Gesture]  # the moves that can still be completed, each with the steps that it lacks


@dataclass(frozen=True)
class Commentary:
    """What a person should be told about a position, beyond its pieces."""

    text: str = ""  # why the game is over, as in "checkmate", or else what the mover must know, as in "check"
    cells: Sequence[str] = ()  # the names of the cells that this is about, such as a winning line
    counts: Sequence[str] = ()  # a figure for each side, as in "12 discs"
