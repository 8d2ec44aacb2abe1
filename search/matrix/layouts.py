"""The two layouts of a sheet: a table with a cell for each outcome, and a list with a row for each outcome."""

import math
import re

import numpy as np

from search.errors import NotationError, quoted
from search.matrix.delimiters import without_empty_columns
from search.matrix.normal_form import MAX_PLAYERS, MAX_STRATEGIES, NormalForm, check_size, default_names
from search.matrix.notation import NOTATIONS, is_numeric, read_cell
from search.matrix.payoff_cells import read_payoffs
from search.matrix.sheet import AmbiguousSheetError, Rows, Sheet, transposed
from search.matrix.totals import drop_totals

# A top left cell that heads a column of names, and is unlikely to be the name of a strategy.
_CORNER = re.compile(
    r"#|unnamed: \d+|(?:row|col|column|index|id|no|name|player|strategy|strategies|action|move|payoff)s?\.?|.*\\.*",
    re.IGNORECASE,
)
_SPARE_LINES = 10  # room for names and totals, in the check of size that is made before they are known


def read_layout(sheet: Sheet) -> NormalForm:
    """Find the game in a sheet's cells."""
    _drop_titles(sheet)
    height, width = len(sheet.rows), len(sheet.rows[0])
    if width > 2 * MAX_PLAYERS + _SPARE_LINES and max(height, width) > MAX_STRATEGIES + _SPARE_LINES:
        check_size((height, width))
    _align_header(sheet)
    _drop_index(sheet)
    drop_totals(sheet)
    if not sheet.rows:
        raise NotationError("it holds nothing but totals")
    return _read_list(sheet) if _is_list(sheet) else _read_table(sheet)


def _drop_titles(sheet: Sheet) -> None:
    """Remove the lines of text above and below the game."""
    rows, top = sheet.rows, 0
    while len(rows) - top > 2 and (_is_one_text(rows[top]) or _is_title_above_header(rows[top], rows[top + 1])):
        if len(set(rows[top + 1][1:])) == 1 < len(set(rows[top][1:])) and all(rows[top][1:]):
            rows[top], rows[top + 1] = rows[top + 1], rows[top]  # the names are above a row of units
        top += 1
    end = len(rows)
    while end - top > 2 and _is_one_text(rows[end - 1]) and re.search("[ :]", rows[end - 1][0]):
        end -= 1
    if all(map(_is_one_text, rows[top:end])) or not any(any(row[1:]) for row in rows):
        return
    for row in rows[:top] + rows[end:]:
        if len(sheet.notes) < _SPARE_LINES:
            sheet.notes.append(f"the line {quoted(' '.join(filter(None, row)))} was left out, as a title or a remark")
    sheet.rows = without_empty_columns(rows[top:end])


def _is_one_text(row: list[str]) -> bool:
    return not any(row[1:]) and not is_numeric(row[0])


def _is_title_above_header(row: list[str], below: list[str]) -> bool:
    has_no_payoffs = not any(map(is_numeric, row)) or row.count("") > below.count("")
    return has_no_payoffs and (not any(map(is_numeric, below)) or (not below[0] and not is_numeric(row[-1])))


def _align_header(sheet: Sheet) -> None:
    """Add the empty top left cell that R, pandas' printout and tables aligned with spaces leave out."""
    header, *body = sheet.rows
    if body and len(header) > 2 and not header[-1] and all(header[:-1]) and all(row[-1] for row in body):
        names = [row[0] for row in body]
        is_header = _counts(header[:-1]) or not any(map(is_numeric, header))
        if (is_header and (_counts(names) or not any(map(is_numeric, names)))) or sheet.options.names == "both":
            sheet.rows[0] = ["", *header[:-1]]


def _drop_index(sheet: Sheet) -> None:
    """Remove a first column of row numbers, such as pandas writes, if another column has the names."""
    while len(sheet.rows) > 2 and len(sheet.rows[0]) > 2:
        corner, *numbers = (row[0] for row in sheet.rows)
        rest = [row[1:] for row in sheet.rows]
        is_index = not corner or _CORNER.fullmatch(corner)
        if not is_index or not all(map(str.isdecimal, numbers)) or len(set(numbers)) < len(numbers):
            return
        has_names = not any(is_numeric(row[0]) for row in rest[1:]) and all(row[0] for row in rest[1:])
        if not (has_names or _CORNER.fullmatch(rest[0][0]) or _lists_every_outcome(rest)):
            return
        sheet.notes.append("the first column was left out, as it only numbers the rows")
        sheet.rows = rest


def _counts(cells: list[str]) -> bool:
    """Tell whether the cells count up from 0 or 1."""
    return len(cells) > 1 and any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def _lists_every_outcome(rows: Rows) -> bool:
    """Tell whether, below a header, the left half of the rows holds each combination of its values exactly once."""
    (header, *body), players = rows, len(rows[0]) // 2
    if len(header) % 2 or players < 2 or not body or not all(header) or any(map(is_numeric, header[:players])):
        return False
    shape = [len({row[player] for row in body}) for player in range(players)]
    return min(shape) > 1 and len(body) == len({tuple(row[:players]) for row in body}) == math.prod(shape)


def _is_list(sheet: Sheet) -> bool:
    rows, players = sheet.rows, len(sheet.rows[0]) // 2
    if sheet.options.layout or sheet.options.names:
        return sheet.options.layout == "list"
    if players > 1 and len(rows) > 1 and not any(is_numeric(cell) for row in rows for cell in row[:players]):
        return True
    if not _lists_every_outcome(rows):
        return False
    if all(is_numeric(cell) for row in rows[1:] for cell in row[1:]):
        raise AmbiguousSheetError(
            f"it may be a list of outcomes, whose first {players} columns hold numbered strategies, or a table of "
            "payoffs: add --layout list or --layout table"
        )
    return True


def _read_list(sheet: Sheet) -> NormalForm:
    """Read a header, and then a row for each outcome: each player's strategy, followed by each player's payoff."""
    header, *body = sheet.rows
    players, odd = divmod(len(header), 2)
    if odd:
        raise NotationError("a list of outcomes needs a column for each player's strategy, then one for each payoff")
    strategies = [list(dict.fromkeys(row[player] for row in body)) for player in range(players)]
    check_size(shape := [len(names) for names in strategies])
    if not len(body) == len({tuple(row[:players]) for row in body}) == math.prod(shape):
        raise NotationError(f"it must list each of the {math.prod(shape):,} outcomes once, below a header")
    listed = np.array(read_payoffs(sheet, 1, players, pairs_allowed=False)).reshape(-1, players)
    payoffs = np.empty((*shape, players), object)
    for row, own in zip(body, listed, strict=True):
        payoffs[tuple(names.index(name) for names, name in zip(strategies, row, strict=False))] = own
    return NormalForm(header[:players], strategies, np.moveaxis(payoffs, -1, 0))


def _read_table(sheet: Sheet) -> NormalForm:
    rows, names = sheet.rows, sheet.options.names
    top, left = (names in ("both", "columns"), names in ("both", "rows")) if names else _find_names(sheet)
    check_size(shape := (len(rows) - top, len(rows[0]) - left))
    if top and not all(rows[0][1:]):
        raise NotationError('a column has no name; a cell with a comma in it needs quotes, as in "3,4"')
    payoffs = np.array(read_payoffs(sheet, top, left, pairs_allowed=True)).T.reshape(-1, *shape)
    row_names = [row[0] for row in rows[top:]] if left else default_names(shape[0])
    column_names = rows[0][left:] if top else default_names(shape[1])
    if len(set(column_names)) < len(column_names):
        sheet.notes.append('columns with the same name were read as different strategies; write a pair like "3,4"')
    return NormalForm(("Row", "Column"), (row_names, column_names), np.concatenate([payoffs, -payoffs])[:2])


def _find_names(sheet: Sheet) -> tuple[bool, bool]:
    """Tell whether the first row of a table names its columns, and whether the first column names its rows."""
    rows, corner = sheet.rows, sheet.rows[0][0]
    if not corner:
        return True, True
    columns = transposed(rows)
    top, left = not any(map(is_numeric, rows[0])), not any(map(is_numeric, columns[0]))
    if len(rows) < 2 or len(columns) < 2 or (top and left):
        return top, left
    if not is_numeric(corner) and (not (top or left) or _holds_pairs_and_names(rows)):
        # In a smaller table the corner is more likely to be a mistyped payoff.
        is_filled = min(len(rows), len(columns)) > 2 and all(rows[0]) and all(columns[0])
        if is_filled and all(is_numeric(cell) for row in rows[1:] for cell in row[1:]):
            sheet.notes.append("the first row and the first column were read as the names of the strategies")
            return True, True
        return top, left
    if not top and not left and _counts(rows[0][1:]) and _counts(columns[0][1:]):
        raise AmbiguousSheetError(
            "the first row and column may number the strategies, or hold payoffs: add --names both or --names none"
        )
    if not top:
        flags = ("both", "rows") if left else ("columns", "none")
        _question_numbers(sheet, "row", rows, named=left, flags=flags)
    if not left:
        flags = ("both", "columns") if top else ("rows", "none")
        _question_numbers(sheet, "column", columns, named=top, flags=flags)
    return top, left


def _holds_pairs_and_names(rows: Rows) -> bool:
    """Tell whether the table holds pairs, while its first row and column hold at most one whole number in a cell."""
    edges = rows[0] + [row[0] for row in rows]
    return all(cell.isdecimal() or not is_numeric(cell) for cell in edges) and not any(
        read_cell(cell, NOTATIONS[0]) for row in rows[1:] for cell in row[1:]
    )


def _question_numbers(sheet: Sheet, kind: str, lines: Rows, *, named: bool, flags: tuple[str, str]) -> None:
    """Refuse a first line of numbers that are likely to be names, and add a note if they only might be.

    `named` says that each line begins with a name.
    """
    numbers, corner = lines[0][named:], lines[0][0]
    if len(lines) < 3 or len(numbers) < 2 or not all(map(is_numeric, numbers)):
        return
    counts, leaves_a_square = _counts(numbers), len(lines) - 1 == len(numbers)
    if named:
        # Rows named A, B, C often begin 1, 2 by chance, but a heading seldom stands above 1, 2 by chance.
        is_likely = bool(_CORNER.fullmatch(corner)) or (counts and (kind == "column" or leaves_a_square))
    else:
        is_likely = counts and leaves_a_square and (len(numbers) > 2 or (kind == "row" and corner == "0"))
    if is_likely:
        raise AmbiguousSheetError(
            f"the first {kind} ({quoted(' '.join(lines[0]))}) may hold the names of strategies, or payoffs: "
            f"add --names {flags[0]} if they are names, or --names {flags[1]} if they are payoffs"
        )
    are_distinct = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    if counts or (named and are_distinct and leaves_a_square and (kind == "column" or _rises(numbers))):
        sheet.notes.append(f"the first {kind} was read as payoffs; if its numbers are names, add --names {flags[0]}")


def _rises(numbers: list[str]) -> bool:
    return numbers == sorted(numbers, key=int)
