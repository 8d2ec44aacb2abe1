"""This module draws a `Diagram` as SVG.

The picture needs no style sheet. Its classes and `data-` attributes are for the board in the browser.
"""

from dataclasses import dataclass
from html import escape

from search.diagram import FIGURES, Cell, Diagram

CELL = 100  # the side of a cell, in SVG units
WIDTH = 360  # the picture's default width, in pixels

_RIM, _NAMED_RIM = 14, 40  # the border's width, without and with the names of rows and columns


@dataclass(frozen=True)
class _Colours:
    rim: str
    ground: str
    cell: str
    ink: str  # the colour of labels
    pieces: tuple[tuple[str, str], tuple[str, str]]  # each side's fill and outline colours


_BLACK, _WHITE = ("#2b2724", "#0f0d0c"), ("#f7f1e4", "#b5a98e")
_COLOURS = {
    "checkered": _Colours("#4a3324", "#ecd9b4", "#a47550", "#f3e4c6", (_BLACK, _WHITE)),
    "chessboard": _Colours(
        "#4a3324", "#ecd9b4", "#b58863", "#f3e4c6", (("#ffffff", "#1c1917"), ("#2b2724", "#000000"))
    ),
    "felt": _Colours("#173d2b", "#173d2b", "#2f8557", "#cfe6d8", (_BLACK, _WHITE)),
    "frame": _Colours("#1f4fa8", "#1f4fa8", "#1f4fa8", "#dbe6fb", (("#e0483e", "#a92b24"), ("#f6c93e", "#c2961a"))),
    "paper": _Colours("#f6f1e6", "#3d3a34", "#f6f1e6", "#8d8676", (("#c8442f", ""), ("#2461b3", ""))),
    "tokens": _Colours("#f6f1e6", "#f6f1e6", "#f6f1e6", "#6d6759", (("#d29a3a", "#94681c"),) * 2),
}
_NO_EMOJI = "\N{VARIATION SELECTOR-15}"
_CROWN = "M-19 12 L-23 -11 L-10 -1 L0 -17 L10 -1 L23 -11 L19 12 Z"


def piece_colours(diagram: Diagram) -> list[str]:
    """Return the colour of each side's pieces."""
    return [face for face, _ in _COLOURS[diagram.look].pieces]


def is_light(cell: Cell, look: str) -> bool:
    """Say whether a cell is a light square of a chessboard."""
    return look == "chessboard" and (cell.row + cell.column) % 2 == 0


def draw_svg(diagram: Diagram) -> str:
    """Return the diagram as the text of an `<svg>` element."""
    colours = _COLOURS[diagram.look]
    rim = _NAMED_RIM if diagram.row_names or diagram.column_names else _RIM
    width, height = diagram.columns * CELL, diagram.rows * CELL
    inset = 2 if diagram.look == "paper" else 0  # on paper, the background shows only as lines between the cells
    whole = (-rim, -rim, width + 2 * rim, height + 2 * rim)
    names = [(-rim // 2, row * CELL + 58, name) for row, name in enumerate(diagram.row_names)]
    names += [(column * CELL + 50, height + 29, name) for column, name in enumerate(diagram.column_names)]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{diagram.look}" viewBox="{" ".join(map(str, whole))}" '
        f'width="{WIDTH}" height="{WIDTH * whole[3] // whole[2]}" font-family="sans-serif">',
        '<rect x="{}" y="{}" width="{}" height="{}" rx="12" fill="{}"/>'.format(*whole, colours.rim),
        f'<rect x="{inset}" y="{inset}" width="{width - 2 * inset}" height="{height - 2 * inset}" '
        f'fill="{colours.ground}"/>',
        *(
            f'<text x="{x}" y="{y}" font-size="22" text-anchor="middle" fill="{colours.ink}">{escape(name)}</text>'
            for x, y, name in names
        ),
        *(_cell(cell, diagram.look, colours) for cell in diagram.cells),
        *(_piece(cell, diagram.look, *colours.pieces[cell.owner]) for cell in diagram.cells if cell.owner is not None),
        "</svg>",
    ]
    return "".join(parts)


def _open_group(cell: Cell, kind: str) -> str:
    """Return the opening tag of a group that is centred on this cell, and has the CSS classes `kind`."""
    x, y = cell.column * CELL + CELL // 2, cell.row * CELL + CELL // 2
    data = f'data-cell="{escape(cell.name)}" data-group="{escape(cell.group)}" data-x="{x}" data-y="{y}"'
    return f'<g class="{kind}" {data} transform="translate({x} {y})">'


def _cell(cell: Cell, look: str, colours: _Colours) -> str:
    half = CELL / 2 - (1.5 if look in ("felt", "paper") else 0)
    square = f'x="{-half}" y="{-half}" width="{2 * half}" height="{2 * half}"'
    hole = '<circle r="40" fill="#eef2f9"/>' if look == "frame" else ""
    size = 9 if look == "paper" else 16
    label = f'<text x="-46" y="{size - 49}" font-size="{size}" fill="{colours.ink}">{escape(cell.label)}</text>'
    fill = colours.ground if is_light(cell, look) else colours.cell
    ground = f'<rect {square} fill="{fill}"/><rect class="tint" {square} fill="none"/>'
    return f"{_open_group(cell, 'cell')}{ground}{hole}{label if cell.label else ''}</g>"


def _piece(cell: Cell, look: str, face: str, edge: str) -> str:
    if cell.figure:
        pen = f'fill="{face}" stroke="{edge}" stroke-width="4" stroke-linejoin="round" paint-order="stroke"'
        shape = f'<text y="33" font-size="92" text-anchor="middle" data-figure="{cell.figure}" {pen}>'
        shape += f"{FIGURES[cell.figure]}{_NO_EMOJI}</text>"
    elif look == "paper":
        pen = f'fill="none" stroke="{face}" stroke-width="9" stroke-linecap="round"'
        shape = f'<circle r="26" {pen}/>' if cell.owner else f'<path d="M-24 -24 L24 24 M24 -24 L-24 24" {pen}/>'
    else:
        shape = f'<circle cy="3" r="37" fill="{edge}"/><circle r="37" fill="{face}" stroke="{edge}" stroke-width="2"/>'
        if cell.is_crowned:
            shape += f'<path class="crown" d="{_CROWN}" fill="#e2aa2c" stroke="#8a6410" stroke-width="2"/>'
        elif look != "felt":
            shape += '<circle r="25" fill="none" stroke="#888" stroke-opacity="0.4" stroke-width="2.5"/>'
    return f"{_open_group(cell, f'piece side{cell.owner}')}{shape}</g>"
