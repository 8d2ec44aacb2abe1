"""Finding the rows and columns of totals and averages that a spreadsheet adds beside the payoffs."""

import itertools
import re
import statistics
from collections import Counter
from fractions import Fraction

from search.errors import NotationError, quoted
from search.matrix.notation import NOTATIONS, is_numeric, read_cell
from search.matrix.sheet import AmbiguousSheetError, Rows, Sheet, transposed

_MAX_SUMMARIES = 10
_LABEL = r"(?:(?:grand|sub|row|col|column)[-_ .]*)?(?:{})s?(?:[-_ ]*(?:payoffs?|value|\(.*\)))?[:.]?"
_TOTAL = re.compile(_LABEL.format("total|totale|totaal|sum|summe|somme|suma|gesamt|Σ|∑"), re.IGNORECASE)
# These are also natural names for strategies, so only the numbers can show what they are.
_STATISTIC = re.compile(
    _LABEL.format("average|avg|mean|median|min|max|minimum|maximum|minima|maxima|all|overall|mittelwert|moyenne"),
    re.IGNORECASE,
)


def drop_totals(sheet: Sheet) -> None:
    """Remove the rows and columns that are named as totals or averages, if their numbers agree with the name."""
    if sheet.options.totals != "keep":
        rows = _without_totals(sheet.rows, "row", sheet)
        sheet.rows = transposed(_without_totals(transposed(rows), "column", sheet))


def _without_totals(lines: Rows, kind: str, sheet: Sheet) -> Rows:
    named = [index for index, line in enumerate(lines) if _is_label(line[0]) and any(map(is_numeric, line))]
    # A name that is repeated belongs to a strategy in a list of outcomes.
    names = [line[0] for line in lines]
    uses = Counter(names)
    named = [index for index in named if uses[names[index]] == 1]
    if len(named) > _MAX_SUMMARIES:
        raise NotationError(f"more than {_MAX_SUMMARIES} {kind}s look like totals: add --totals keep, or remove some")
    plain, dropped = [line for index, line in enumerate(lines) if index not in named], set()
    for index in named:
        line, name = lines[index], f"the {kind} named {quoted(names[index])}"
        is_total, is_last = _TOTAL.fullmatch(line[0]), set(range(index, len(lines))) <= set(named)
        if sheet.options.totals == "drop" or (
            (is_total or is_last) and (_summarises(line, plain) or _summarises(line, lines[:index]))
        ):
            dropped.add(index)
            sheet.notes.append(
                f"{name} was left out as a summary of the others; if it is a strategy, add --totals keep"
            )
        elif is_total:
            raise AmbiguousSheetError(
                f"{name} may be a total or a strategy, and its numbers are not the sums of the others: "
                "add --totals drop or --totals keep"
            )
        elif is_last:
            sheet.notes.append(f"{name} was read as a strategy; if it is a summary of the others, add --totals drop")
    last = len(lines) - 1
    if last not in named and not is_numeric(names[last]) and _is_sum(lines[last], lines[:last]):
        if not names[last] or sheet.options.totals == "drop":
            dropped.add(last)
            sheet.notes.append(f"the last {kind} was left out as the sum of the others; to keep it, add --totals keep")
        else:
            sheet.notes.append(f"the last {kind} is the sum of the others; if it is not a strategy, add --totals drop")
    return [line for index, line in enumerate(lines) if index not in dropped]


def _is_label(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell) or _STATISTIC.fullmatch(cell))


def _is_sum(line: list[str], others: Rows) -> bool:
    return sum(map(is_numeric, line)) > 1 and _summarises(line, others, sums_only=True)


def _summarises(line: list[str], others: Rows, *, sums_only: bool = False) -> bool:
    """Tell whether each number in the line is the same statistic of the numbers at its place in the other lines."""
    functions = [sum] if sums_only else [sum, statistics.mean, statistics.median, min, max]
    # The first of the other lines may hold numbers that are names.
    for notation, first in itertools.product(NOTATIONS, (0, 1)):
        if any(is_numeric(cell) and not read_cell(cell, notation) for cell in line):
            continue
        checks = []
        for place, cell in enumerate(line):
            if summary := read_cell(cell, notation):
                terms = [payoffs for other in others[first:] if (payoffs := read_cell(other[place], notation))]
                checks += [(number, [each[n] for each in terms]) for n, number in enumerate(summary)]
        if all(len(terms) > 1 for _, terms in checks) and any(
            all(_rounds_to(function(terms), number) for number, terms in checks)  # type: ignore[operator]
            for function in functions
        ):
            return True
    return False


def _rounds_to(exact: Fraction, shown: Fraction) -> bool:
    """Tell whether `shown` is `exact`, or `exact` rounded to at least one decimal place."""
    places = next((n for n in range(1, 10) if (shown * 10**n).denominator == 1), 10)
    return exact == shown or (shown != 0 and abs(exact - shown) <= Fraction(1, 2 * 10**places))
