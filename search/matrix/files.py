"""Reading a matrix game from a file: Gambit's `.nfg`, or a sheet such as a CSV file."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

from search.errors import NotationError, SelfplayError
from search.matrix.delimiters import likely_delimiters, notes_on_lines, split_cells, without_row_brackets
from search.matrix.layouts import read_layout
from search.matrix.nfg import read_nfg
from search.matrix.normal_form import NormalForm
from search.matrix.notation import is_numeric
from search.matrix.sheet import AmbiguousSheetError, Sheet, SheetOptions
from search.support.standard_error import warn
from search.support.text_files import read_text

MAX_CHARACTERS = 5_000_000


def read_game(path: Path, options: SheetOptions | None = None, tell: Callable[[str], None] = warn) -> NormalForm:
    """Read the game in a file. `tell` is given a note of each thing that was assumed or left out.

    A sheet with two likely readings raises `NotationError`, unless `options` choose between them.
    """
    text = read_text(path, MAX_CHARACTERS)
    try:
        if re.match(r"\s*NFG\s", text, re.IGNORECASE) or path.suffix.lower() == ".nfg":
            return read_nfg(text)
        game, notes = _read_sheet(without_row_brackets(text), options or SheetOptions())
    except (SelfplayError, csv.Error) as error:
        raise NotationError(f"{path}: {error}") from None
    for note in notes:
        tell(f"note: {path}: {note}")
    return game


def _read_sheet(text: str, options: SheetOptions) -> tuple[NormalForm, list[str]]:
    """Try each likely delimiter. A less likely one counts only if it gives every player a choice of strategies."""
    results: list[tuple[NormalForm, list[str]] | SelfplayError] = []
    for delimiter in likely_delimiters(text, options):
        try:
            sheet = Sheet(split_cells(text, delimiter), delimiter, options)
            sheet.notes += notes_on_lines(text, delimiter, len(sheet.rows[0]))
            game = read_layout(sheet)
        except SelfplayError as error:
            if isinstance(error, AmbiguousSheetError) and (not results or sum(map(is_numeric, sheet.rows[-1])) > 1):
                raise
            results.append(error)
            continue
        if min(game.shape) > 1:
            return game, sheet.notes
        results.append((game, sheet.notes))
    if isinstance(results[0], SelfplayError):
        raise results[0]
    return results[0]
