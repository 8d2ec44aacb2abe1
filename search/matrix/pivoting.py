"""The simplex method's pivot step in whole numbers, which has no rounding error."""

# Each row is one constraint: its right-hand side, then the slack variables' columns, then the other variables'.
Tableau = list[list[int]]


def leaving_row(tableau: Tableau, column: int) -> int:
    """Return the row that wins the ratio test for a column. Ties are broken lexicographically, to prevent cycling."""
    least, *others = (index for index, row in enumerate(tableau) if row[column] > 0)
    for index in others:
        row, best = tableau[index], tableau[least]
        if next(filter(None, (a * best[column] - b * row[column] for a, b in zip(row, best, strict=True)))) < 0:
            least = index
    return least


def pivot(tableau: Tableau, leaving: int, column: int, divisor: int) -> Tableau:
    """Return the tableau after a pivot. `divisor` is the previous pivot element, which divides every entry exactly."""
    pivots = tableau[leaving]
    return [
        row
        if row is pivots
        else [(a * pivots[column] - b * row[column]) // divisor for a, b in zip(row, pivots, strict=True)]
        for row in tableau
    ]
