"""A sheet of cells while it is being read, with the user's choices and the reader's notes."""

from dataclasses import dataclass, field
from typing import Literal

from search.errors import NotationError

Rows = list[list[str]]


class AmbiguousSheetError(NotationError):
    """The sheet has two likely readings, and the user must choose one."""


@dataclass(frozen=True)
class SheetOptions:
    """Holds the flags of `selfplay matrix` that say how to read a sheet. None leaves a choice to the reader."""

    layout: Literal["table", "list"] | None = None
    names: Literal["both", "rows", "columns", "none"] | None = None
    cells: Literal["single", "pair"] | None = None
    decimal: Literal["point", "comma"] | None = None
    totals: Literal["drop", "keep"] | None = None


@dataclass
class Sheet:
    """Holds rows of equal length. The reader removes those that are not part of the game, and adds notes."""

    rows: Rows
    delimiter: str
    options: SheetOptions
    notes: list[str] = field(default_factory=list)


def transposed(rows: Rows) -> Rows:
    """Return the columns as rows."""
    return list(map(list, zip(*rows, strict=True)))
