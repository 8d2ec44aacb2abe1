"""A position as people see it, for whatever draws it: SVG, the browser or the terminal."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

Look = Literal["checkered", "chessboard", "felt", "frame", "paper", "tokens"]
Gesture = tuple[str, ...]  # the cells that are touched, in order, to make a move

FIGURES = {
    name: unicodedata.lookup(f"black chess {name}") for name in ("pawn", "knight", "bishop", "rook", "queen", "king")
}


@dataclass(frozen=True)
class Cell:
    name: str
    row: int  # from the top
    column: int
    owner: int | None = None  # the side whose piece stands here
    is_crowned: bool = False
    label: str = ""  # shown in the cell
    group: str = ""  # touching any cell of a group means the one that can be played
    figure: str = ""  # one of `FIGURES`, drawn in place of a disc


@dataclass(frozen=True)
class Diagram:
    look: Look
    rows: int
    columns: int
    cells: Sequence[Cell]
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    bottom_side: int | None = None  # who sits at the bottom, on a board that can be turned round

    def seen_by(self, side: int | None) -> "Diagram":
        if side is None or self.bottom_side in (None, side):
            return self
        cells = [replace(c, row=self.rows - 1 - c.row, column=self.columns - 1 - c.column) for c in self.cells]
        return replace(
            self, cells=cells, row_names=self.row_names[::-1], column_names=self.column_names[::-1], bottom_side=side
        )
