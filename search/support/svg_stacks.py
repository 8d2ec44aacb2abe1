"""Drawing a `Diagram` whose cells hold stacks of men, as a backgammon board's do.

The classes and `data-` attributes are those of `svg.py`. Only the top man of a stack is a piece, which can be dragged.
"""

from collections.abc import Sequence
from html import escape

from search.diagram import Cell, Diagram

_CELL_WIDTH, _CELL_HEIGHT, _GAP, _RIM = 100, 500, 120, 48
_MAN, _DRAWN_MEN, _FLAT_MAN = 47, 5, 30  # a man's radius; the most that a stack shows; a man's height in the tray
_FRAME, _FELT, _TRAY, _INK, _POINTS = "#4a3324", "#2f6b4f", "#2e1f15", "#f3e4c6", ("#d9c39a", "#b0503c")
_DIE, _DIE_STEP, _SPOT = 84, 104, 22  # a die's side; the distance between dice, and between spots
_PAIRS_OF_SPOTS = ((1, -1), (1, 1), (1, 0))  # each of these comes with its opposite


def draw_stacks(diagram: Diagram, pieces: Sequence[tuple[str, str]], pixels: int) -> str:
    """Return the diagram as an `<svg>` element that is `pixels` wide. `pieces` holds each side's fill and outline."""
    width, height = _CELL_WIDTH * diagram.columns, 2 * _CELL_HEIGHT + _GAP
    whole = (-_RIM // 2, -_RIM, width + _RIM, height + 2 * _RIM)
    columns = sorted({cell.column for cell in diagram.cells if cell.label})  # the others are the bar and the tray
    middle = _CELL_WIDTH * (columns[-6] + 3)  # of the right half
    dice = enumerate(diagram.dice)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{diagram.look}" viewBox="{" ".join(map(str, whole))}" '
        f'width="{pixels}" height="{pixels * whole[3] // whole[2]}" font-family="sans-serif" text-anchor="middle">',
        '<rect x="{}" y="{}" width="{}" height="{}" rx="18" fill="{}"/>'.format(*whole, _FRAME),
        *(
            f'<rect x="{_CELL_WIDTH * c}" width="{6 * _CELL_WIDTH}" height="{height}" fill="{_FELT}"/>'
            for c in columns[::6]
        ),
        *(_stack(cell, diagram, pieces) for cell in diagram.cells),
        *(draw_die(face, middle + _DIE_STEP * (at - (len(diagram.dice) - 1) / 2), height / 2) for at, face in dice),
        "</svg>",
    ]
    return "".join(parts)


def _stack(cell: Cell, diagram: Diagram, pieces: Sequence[tuple[str, str]]) -> str:
    """Return a cell with its men. `edge` is the y of the board's edge, seen from the middle of the cell."""
    x, y = _CELL_WIDTH * cell.column + _CELL_WIDTH // 2, _CELL_HEIGHT // 2 + cell.row * (_CELL_HEIGHT + _GAP)
    inward, count = -1 if cell.row else 1, cell.count or 0
    edge, is_tray = -inward * _CELL_HEIGHT // 2, not cell.label and cell.column in (0, diagram.columns - 1)
    box = f'x="{-_CELL_WIDTH // 2}" y="{-_CELL_HEIGHT // 2}" width="{_CELL_WIDTH}" height="{_CELL_HEIGHT}"'
    data = f'data-cell="{escape(cell.name)}" data-group="" data-x="{x}"'
    shapes = [f'<rect {box} fill="{_FELT if cell.label else _FRAME}"/>']
    if cell.label:
        colour = _POINTS[int(cell.name) % 2]
        shapes.append(f'<path d="M-48 {edge} L0 {-edge * 0.9} L48 {edge} Z" fill="{colour}"/>')
        shapes.append(
            f'<text y="{edge - inward * _RIM // 2 + 14}" font-size="38" fill="{_INK}">{escape(cell.label)}</text>'
        )
    elif is_tray:
        shapes.append(f'<rect {box} rx="8" transform="scale(0.84 1)" fill="{_TRAY}"/>')
    shapes.append(f'<rect {box} class="tint" fill="none"/>')
    top = ""
    if cell.owner is not None:
        face, outline = pieces[cell.owner]
        pen = f'fill="{face}" stroke="{outline if cell.owner == 0 else _POINTS[0]}" stroke-width="2"'
        if is_tray:
            places = (edge + inward * (_FLAT_MAN + 3) * (man + 0.5) - _FLAT_MAN / 2 for man in range(count))
            shapes += [f'<rect x="-38" y="{at}" width="76" height="{_FLAT_MAN}" rx="6" {pen}/>' for at in places]
        else:
            *below, last = (edge + inward * _MAN * (2 * man + 1) for man in range(min(count, _DRAWN_MEN)))
            shapes += [f'<circle cy="{at}" r="{_MAN - 1}" {pen}/>' for at in below]
            ink = pieces[1 - cell.owner][0]
            number = f'<text y="15" font-size="42" fill="{ink}">{count}</text>' if count > _DRAWN_MEN else ""
            top = f'<g class="piece side{cell.owner}" {data} data-y="{y + last}" transform="translate({x} {y + last})">'
            top += f'<circle r="{_MAN - 1}" {pen}/>{number}</g>'
    group = f'<g class="cell" {data} data-y="{y}" data-count="{count}" transform="translate({x} {y})">'
    return f"{group}{''.join(shapes)}</g>{top}"


def draw_die(face: int, x: float, y: float) -> str:
    spots = [(sign * right, sign * down) for right, down in _PAIRS_OF_SPOTS[: face // 2] for sign in (1, -1)]
    drawn = "".join(
        f'<circle cx="{_SPOT * right}" cy="{_SPOT * down}" r="8"/>' for right, down in spots + [(0, 0)] * (face % 2)
    )
    square = f'<rect x="{-_DIE // 2}" y="{-_DIE // 2}" width="{_DIE}" height="{_DIE}" rx="14" fill="#fdfaf2"/>'
    group = f'<g class="die" role="img" aria-label="a die showing {face}" transform="translate({x} {y})">'
    return f"{group}{square}{drawn}</g>"
