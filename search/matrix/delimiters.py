"""Splitting a sheet's text into cells, at commas, semicolons, tabs, bars or spaces."""

import csv
import io
import itertools
import re

from search.errors import NotationError, quoted
from search.matrix.normal_form import MAX_OUTCOMES, MAX_PLAYERS
from search.matrix.notation import is_numeric
from search.matrix.sheet import Rows, SheetOptions

SPACE = " "

_MAX_CELLS = 2 * (MAX_PLAYERS + 1) * (MAX_OUTCOMES + 10)
_DECLARED = re.compile(r'\s*"?sep=(.)"?\n')  # Excel's way to name the delimiter
_COMMENT = re.compile(r"\s*#(?![^\s,;]*[,;\t])")  # but a first cell may be "#" or "#1"
_RULE = re.compile(r"[\s|:+]*[-=]{2}[-=\s|:+]*|```\w*")  # a ruled line, or Markdown's code fence
_BRACKETED = r"\((?:[^()\n]|\([^()\n]{1,80}\)){1,200}\)|\[[^][\n]{1,200}\]"
_WORD = re.compile(rf'"[^"]*"|(?:{_BRACKETED}|[,;] |[^ \t])++')
_ROW = r"\[[^][]*+\]"
_BRACKETED_ROWS = re.compile(rf"\[(?:\s*+{_ROW},?)++\s*+\]|{_ROW}(?:,? *+\n\s*+{_ROW})++,?")
_PAIRS_WITH_SEMICOLONS = re.compile(r"(?:[^,;\d][^,;]*,)?[^,;a-zA-Z]+;[^,;]+(?:,[^,;]+;[^,;]+)+")  # 3;4,0;0


def without_row_brackets(text: str) -> str:
    """Rewrite a matrix with each row in square brackets, as Python and NumPy print it, as one plain line per row."""
    if not _BRACKETED_ROWS.fullmatch(text.strip()):
        return text
    return "\n".join(" ".join(row[1:-1].split()) for row in re.findall(_ROW, text))


def likely_delimiters(text: str, options: SheetOptions) -> list[str]:
    """Return the delimiters that the text may use, with the most likely first."""
    if declared := _DECLARED.match(text):
        return [declared[1]]
    lines = [line.strip() for line in re.sub(r'"[^"]*"', _mask, text).split("\n") if not _COMMENT.match(line)]
    is_markdown = any("|" in line and _RULE.fullmatch(line) for line in lines)
    lines = [line for line in lines if line and not _RULE.fullmatch(line)]
    if lines and (lines[-1].startswith("|") or (is_markdown and "|" in lines[-1])):
        return ["|"]
    counts = {mark: sum(mark in re.sub(_BRACKETED, "x", line) for line in lines[:200]) for mark in "\t;,"}
    # A delimiter is in every row of payoffs. A mark that is only in titles does not count.
    rows = [line for line in lines[:200] if re.search(r"\d", line)]
    marks = [mark for mark in counts if counts[mark] and 2 * sum(mark in row for row in rows) >= len(rows)]
    marks.sort(key=lambda mark: (mark != "\t", -counts[mark]))
    if options.decimal != "comma" and rows and all(map(_PAIRS_WITH_SEMICOLONS.fullmatch, rows)):
        marks.sort(key=lambda mark: mark != "," or counts[","] < counts[";"])
    if not marks and not any(SPACE in row for row in rows):  # a single column
        return [","]
    # Splitting at spaces would close up the empty cells of a file with tabs.
    return marks if "\t" in marks else [*marks, SPACE]


def _mask(quotation: re.Match[str]) -> str:
    """Hide the delimiters in a quoted cell, but not the fact that it holds a number."""
    return "0" if is_numeric(quotation[0][1:-1]) else "x"


def split_cells(text: str, delimiter: str) -> Rows:
    """Return rows of equal length, without comments, ruled lines, or empty rows and columns."""
    declared = _DECLARED.match(text)
    lines = [line for line in text[declared.end() if declared else 0 :].split("\n") if line.strip()]
    comments = list(itertools.takewhile(_COMMENT.match, lines))
    rows = _split([line for line in lines if not _COMMENT.match(line) and not _RULE.fullmatch(line)], delimiter)
    if not rows:
        raise NotationError("it is empty")
    if comments and is_numeric(rows[0][-1]):
        # NumPy writes a header as a comment. Between spaces it cannot be told from prose, except above many rows.
        for header in _split([comments[-1].strip("# ")], delimiter):
            is_prose = delimiter == SPACE and len(rows) < len(header) + 2 * (len(header) < 4)
            if len(header) == len(rows[0]) and not any(map(is_numeric, header)) and not is_prose:
                rows.insert(0, header)
    return without_empty_columns(rows)


def notes_on_lines(text: str, delimiter: str, width: int) -> list[str]:
    """Return notes on the comments and blank lines that `split_cells` ignores, if they may matter to the game."""
    notes, lines = [], text.strip().split("\n")
    for line in filter(_COMMENT.match, lines):
        cells = line.strip("# ").split(None if delimiter == SPACE else delimiter)
        if len(cells) == width > 1 and is_numeric(cells[-1]):
            notes.append(f"lines that begin with #, such as {quoted(line)}, were left out as comments")
            break
    groups = itertools.groupby(lines, lambda line: bool(line.strip(f" \t{delimiter}")))
    heights = [sum(not _COMMENT.match(line) for line in group) for is_filled, group in groups if is_filled]
    if len(heights) > 1 and heights[-1] == heights[-2] > 1:
        notes.append(
            "the rows above and below a blank line were read as one table; if each block holds one player's payoffs, "
            'write a single table of pairs like "3,4"'
        )
    return notes


def without_empty_columns(rows: Rows) -> Rows:
    """Return the rows padded to equal length, without the columns that are empty in all of them."""
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    if len(rows) * len(used) > _MAX_CELLS:
        raise NotationError(f"it has more than {_MAX_CELLS:,} cells; the limit is {MAX_OUTCOMES:,} outcomes")
    return [[row[column] if column < len(row) else "" for column in used] for row in rows]


def _split(lines: list[str], delimiter: str) -> Rows:
    if len(lines) > _MAX_CELLS:
        raise NotationError(f"it has more than {_MAX_CELLS:,} lines; the limit is {MAX_OUTCOMES:,} outcomes")
    if delimiter == SPACE:
        return _split_at_spaces(lines)
    text = "\n".join(lines)
    if delimiter in ",;" and '"' not in text:  # typed by hand, as in (3, 4),(0, 0)
        text = re.sub(rf"(^|{delimiter}) *({_BRACKETED})(?= *(?:{delimiter}|$))", r'\1"\2"', text, flags=re.MULTILINE)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [cells for row in rows if any(cells := [cell.strip() for cell in row])]


def _split_at_spaces(lines: list[str]) -> Rows:
    """Split at spaces. Where wider gaps separate the columns, a single space may be part of a cell."""
    rows = [[word.strip('"') for word in _WORD.findall(line)] for line in lines]
    if sum(map(len, rows)) > _MAX_CELLS:
        raise NotationError(f"it has more than {_MAX_CELLS:,} cells; the limit is {MAX_OUTCOMES:,} outcomes")
    wide = [re.split(" {2,}", line.strip()) for line in lines]
    widths = {len(row) for row in wide[-2:]}
    # In "2 -3  4", the single space only makes room for the minus sign.
    has_spaced_numbers = any(re.search(r"\d [-+\u2212(]|\d [\d.]{1,2}\b|\d \d{4}", line) for line in lines[-2:])
    if len(widths) == 1 and min(widths) > 1 and not has_spaced_numbers and '"' not in lines[-1]:
        rows = wide
    # A line of words above the header is a title, and is kept as one cell.
    for index, (row, below) in enumerate(itertools.pairwise(rows)):
        if is_numeric(row[-1]) and (len(row) == len(rows[-1]) or is_numeric(row[0])):
            break
        if not is_numeric(below[-1]) or len(rows[-1]) - len(row) not in (0, 1):
            rows[index] = [" ".join(row)]
    return rows
