"""Reading a game from Gambit's `.nfg`, in either form, or from CSV as a spreadsheet saves it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from search.errors import NotationError, SelfplayError, quoted
from search.matrix.normal_form import MAX_OUTCOMES, MAX_PLAYERS, NormalForm, check_size
from search.text_files import read_text

MAX_CHARACTERS = 5_000_000
MAX_PAYOFF = 10**100

_MAX_NESTING = 2
_MAX_CELLS = 2 * MAX_PLAYERS * MAX_OUTCOMES
_NUMBER = re.compile(
    r"[-+]?(?:[0-9]{1,40}/0*[1-9][0-9]{0,39}|(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,2})?)"
)
_NFG_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s,{}"]+', re.DOTALL)
_BLANKS = " \t\N{NO-BREAK SPACE}"


def read_game(path: Path) -> NormalForm:
    text = read_text(path, MAX_CHARACTERS).strip("\n")
    try:
        return (
            _read_nfg(text)
            if re.match(r"\s*NFG\s", text, re.IGNORECASE) or path.suffix.lower() == ".nfg"
            else _read_csv(text)
        )
    except (SelfplayError, csv.Error) as error:
        raise NotationError(f"{path}: {error}") from None


def read_number(text: Any) -> Fraction:
    if not isinstance(text, str) or not _NUMBER.fullmatch(plain := text.replace("\N{MINUS SIGN}", "-")):
        raise NotationError(f"{quoted(text)} is not a number like 3, -0.5 or 2/7")
    if abs(number := Fraction(plain)) > MAX_PAYOFF:
        raise NotationError(f"{quoted(text)} is beyond the limit of {float(MAX_PAYOFF):g}")
    return number


def _numbered(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]


def _read_nfg(text: str) -> NormalForm:
    match _groups(iter(_NFG_TOKEN.findall(text)), 0):
        case [str(magic), "1", str(), str(title), list(players), list(strategies), *body] if magic.upper() == "NFG":
            body = body[1:] if body and isinstance(body[0], str) and body[0].startswith('"') else body  # a comment
        case _:
            raise NotationError('it should begin like NFG 1 R "title" { "one" "other" } { 2 2 }')
    shape = [len(each) if isinstance(each, list) else _whole(each) for each in strategies]
    check_size(shape)
    if len(players) != len(shape):
        raise NotationError(f"it has {len(players)} players, and strategies for {len(shape)}")
    if body and isinstance(body[0], list):
        body = _payoffs_of_outcomes(body[0], body[1:], len(players))
    if len(body) != (needed := len(shape) * math.prod(shape)):
        raise NotationError(f"it has {len(body):,} payoffs, and needs {needed:,}")
    payoffs = np.array([read_number(word) for word in body]).reshape(len(shape), *shape, order="F")
    names = [
        _names(each) if isinstance(each, list) else _numbered(n) for each, n in zip(strategies, shape, strict=True)
    ]
    return NormalForm(_names(players), names, payoffs, _unquoted(title))


def _groups(tokens: Iterator[str], depth: int) -> list[Any]:
    """The words up to a closing brace, with a list for each pair of braces among them."""
    items: list[Any] = []
    for token in tokens:
        if token == "}" and depth:
            return items
        if token in ("}", '"') or (token == "{" and depth == _MAX_NESTING):
            raise NotationError(f"a {token} is out of place, or never closed")
        items.append(_groups(tokens, depth + 1) if token == "{" else token)
    if depth:
        raise NotationError("a { is never closed")
    return items


def _payoffs_of_outcomes(outcomes: list[Any], numbers: list[Any], players: int) -> list[Any]:
    """Outcome 0 pays nothing."""
    if not all(isinstance(outcome, list) and len(outcome) == 1 + players for outcome in outcomes):
        raise NotationError(f"each outcome needs a name and {players} payoffs")
    if (highest := max(map(_whole, numbers), default=0)) > len(outcomes):
        raise NotationError(f"there is no outcome {highest}: it lists {len(outcomes)}")
    listed = [["", *["0"] * players], *outcomes]
    return [payoff for number in numbers for payoff in listed[int(number)][1:]]


def _whole(word: Any) -> int:
    if not isinstance(word, str) or not re.fullmatch("[0-9]{1,9}", word):
        raise NotationError(f"{quoted(word)} is not a whole number")
    return int(word)


def _unquoted(word: Any) -> str:
    if not isinstance(word, str) or not word.startswith('"'):
        raise NotationError(f"{quoted(word)} is not a name in quotes")
    return re.sub(r'\\(["\\])', r"\1", word[1:-1])


def _names(words: Sequence[Any]) -> list[str]:
    return [_unquoted(word) or number for word, number in zip(words, _numbered(len(words)), strict=True)]


def _read_csv(text: str) -> NormalForm:
    rows = _cells(text)
    while len(rows) > 2 and any(rows[-1][1:]) and not any(rows[0][1:]) and not _payoffs_in(rows[0][0]):
        del rows[0]  # a title
    players = len(rows[0]) // 2
    if players > 1 and len(rows) > 1 and not any(_payoffs_in(row[column]) for row in rows for column in range(players)):
        return _from_outcome_list(rows, players)
    has_column_names = not rows[0][0] or not any(map(_payoffs_in, rows[0]))
    body = rows[has_column_names:]
    has_row_names = not rows[0][0] or not any(_payoffs_in(row[0]) for row in body)
    shape = len(body), len(rows[0]) - has_row_names
    check_size(shape)
    cells = [[_payoffs_in(cell) for cell in row[has_row_names:]] for row in body]
    for row, column in np.ndindex(shape):
        if not (0 < len(cells[row][column]) == len(cells[0][0]) <= 2):
            place = f"row {row + 1 + has_column_names}, column {column + 1 + has_row_names}"
            cell = quoted(body[row][column + has_row_names])
            raise NotationError(f"{place} holds {cell}: every cell needs two payoffs, like 3,4, or every cell one")
    if has_column_names and not all(rows[0][1:]):
        raise NotationError('a column has no name; a cell with a comma in it needs quotes, as in "3,4"')
    payoffs = np.moveaxis(np.array(cells), 2, 0)
    row_names = [row[0] for row in body] if has_row_names else _numbered(shape[0])
    column_names = rows[0][has_row_names:] if has_column_names else _numbered(shape[1])
    return NormalForm(("Row", "Column"), (row_names, column_names), np.concatenate([payoffs, -payoffs])[:2])


def _cells(text: str) -> list[list[str]]:
    """Without empty rows and columns, and with decimal commas made points."""
    told = re.match(r"sep=(.)\n", text)
    text = text[told.end() :] if told else text
    delimiter = told[1] if told else _delimiter(re.sub(r'"[^"]*"', "", text).strip().split("\n")[0].strip(" \t"))
    if delimiter == "," and '"' not in text:
        text = re.sub(r"\([^()\n]{1,200}\)", r'"\g<0>"', text)  # typed by hand, as in (3, 4),(0, 0)
    rows = [
        [cell.strip(_BLANKS) for cell in row]
        for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    ]
    if not (rows := [row for row in rows if any(row)]):
        raise NotationError("it is empty")
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    if len(rows) * len(used) > _MAX_CELLS:
        raise NotationError(f"it has more than {_MAX_CELLS:,} cells; the limit is {MAX_OUTCOMES:,} outcomes")
    rows = [[row[column] if column < len(row) else "" for column in used] for row in rows]
    # 3,4 is a pair of payoffs, unless it can only be a number, since others like it have no comma.
    numeric = [cell for row in rows[1:] for cell in row[1:] if _payoffs_in(cell)]
    if delimiter != "," and any("," not in cell or len(_payoffs_in(cell)) > 2 for cell in numeric):
        return [[re.sub(r"(?<=\d),(?=\d)", ".", cell) for cell in row] for row in rows]
    return rows


def _delimiter(first_line: str) -> str:
    """In `3;4,0;0` the semicolons are within the cells."""
    cells = first_line.split(",")
    are_pairs = len(cells) > 1 and all(cell.count(";") == 1 for cell in cells)
    return "\t" if "\t" in first_line else ";" if ";" in first_line and not are_pairs else ","


def _payoffs_in(cell: str) -> list[Fraction]:
    """Empty if the cell holds anything else."""
    cell = re.sub(r"^\(([0-9.]+)\)$", r"-\1", cell)  # as accountants write a loss
    try:
        return [read_number(word) for word in re.split(r"[\s,;|]+", cell.strip("()[]' "))]
    except NotationError:
        return []


def _from_outcome_list(rows: list[list[str]], players: int) -> NormalForm:
    """A heading, and a row for each outcome: each player's strategy, and then each one's payoff."""
    heading, *body = rows
    if len(heading) != 2 * players:
        raise NotationError("a list of outcomes needs a column for each player's strategy, then one for each payoff")
    strategies = [list(dict.fromkeys(row[player] for row in body)) for player in range(players)]
    check_size(shape := [len(names) for names in strategies])
    if not len(body) == len({tuple(row[:players]) for row in body}) == math.prod(shape):
        raise NotationError(f"it must list each of the {math.prod(shape):,} outcomes once")
    payoffs = np.empty((*shape, players), object)
    for row in body:
        outcome = [names.index(name) for names, name in zip(strategies, row, strict=False)]
        payoffs[tuple(outcome)] = [read_number(cell) for cell in row[players:]]
    return NormalForm(heading[:players], strategies, np.moveaxis(payoffs, -1, 0))
