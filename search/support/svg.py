"""Drawing a `Diagram` as SVG.

The picture needs no style sheet. Its classes and `data-` attributes are for the board in the browser.
"""

import itertools
import math
from dataclasses import dataclass
from html import escape

from search.diagram import FIGURES, Cell, Diagram
from search.support.svg_stacks import draw_die, draw_stacks

CELL = 100  # the side of a cell, in SVG units
WIDTH = 360  # the picture's default width, in pixels

_RIM, _NAMED_RIM = 14, 40  # the border's width, without and with the names of rows and columns
_HEXAGON_RIM = 70  # this leaves room for the corners of the goal edges
_HEXAGON_ROW = 3**0.5 / 2  # the distance between rows of hexagons, in cells
_HEXAGON = "0,-58 50,-29 50,29 0,58 -50,29 -50,-29"
_SEED, _SEEDS_IN_RING = "#f3e4c6", 12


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
    "hexagons": _Colours("#c9a66b", "#c9a66b", "#e3c58f", "#5a4526", (_BLACK, _WHITE)),
    "pits": _Colours("#a9743f", "#a9743f", "#5d3a1c", "#2e1c0c", (_BLACK, _WHITE)),
    "points": _Colours("#dcb36a", "#dcb36a", "#dcb36a", "#4a3817", (_BLACK, _WHITE)),
    "paper": _Colours("#f6f1e6", "#3d3a34", "#f6f1e6", "#8d8676", (("#c8442f", ""), ("#2461b3", ""))),
    "tokens": _Colours("#f6f1e6", "#f6f1e6", "#f6f1e6", "#6d6759", (("#d29a3a", "#94681c"),) * 2),
}
_COLOURS["backgammon"] = _COLOURS["felt"]
_COLOUR_NAMES = {"frame": ("Red", "Yellow"), "chessboard": ("White", "Black")}
_COLOUR_NAMES |= dict.fromkeys(("felt", "hexagons", "points"), ("Black", "White"))
_NO_EMOJI = "\N{VARIATION SELECTOR-15}"
_CROWN = "M-19 12 L-23 -11 L-10 -1 L0 -17 L10 -1 L23 -11 L19 12 Z"


def piece_colours(diagram: Diagram) -> list[str]:
    """Return the colour of each side's pieces."""
    return [face for face, _ in _faces_and_edges(diagram)]


def colour_names(diagram: Diagram) -> tuple[str, str] | None:
    """Return the name of each side's colour, or None where the pieces are not told apart by a plain colour."""
    return _COLOUR_NAMES.get(diagram.look)


def _faces_and_edges(diagram: Diagram) -> tuple[tuple[str, str], ...]:
    return _COLOURS[diagram.look].pieces[:: -1 if diagram.is_white_first else 1]


def is_light(cell: Cell, look: str) -> bool:
    """Say whether a cell is a light square of a chessboard."""
    return look == "chessboard" and (cell.row + cell.column) % 2 == 0


def draw_svg(diagram: Diagram) -> str:
    """Return the diagram as the text of an `<svg>` element."""
    look, colours, pieces = diagram.look, _COLOURS[diagram.look], _faces_and_edges(diagram)
    if look == "backgammon":
        return draw_stacks(diagram, pieces, WIDTH)
    rim = _HEXAGON_RIM if look == "hexagons" else _NAMED_RIM if diagram.row_names or diagram.column_names else _RIM
    width, height = (each + CELL // 2 for each in _centre(look, diagram.rows - 1, diagram.columns - 1))
    whole = (-rim, -rim, width + 2 * rim, height + 2 * rim + CELL * bool(diagram.dice))
    names = [(*_centre(look, row, -0.5), -rim // 2, 10, name) for row, name in enumerate(diagram.row_names)]
    bottom = diagram.rows - (0 if look == "hexagons" else 0.5)
    below = 12 if look == "hexagons" else 30
    names += [(*_centre(look, bottom, column), 0, below, name) for column, name in enumerate(diagram.column_names)]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{look}" viewBox="{" ".join(map(str, whole))}" '
        f'width="{WIDTH}" height="{WIDTH * whole[3] // whole[2]}" font-family="sans-serif">',
        '<rect x="{}" y="{}" width="{}" height="{}" rx="12" fill="{}"/>'.format(*whole, colours.rim),
        _ground(diagram, width, height),
        *(
            f'<text x="{x + right}" y="{y + down}" font-size="28" text-anchor="middle" fill="{colours.ink}">'
            f"{escape(name)}</text>"
            for x, y, right, down, name in names
        ),
        *(_cell(cell, diagram) for cell in diagram.cells),
        *(_piece(cell, look, *pieces[cell.owner]) for cell in diagram.cells if cell.owner is not None),
        *(_label(cell, look) for cell in diagram.cells if cell.label),
        *(draw_die(face, width / 2, height + rim + CELL // 2 - 4) for face in diagram.dice),
        "</svg>",
    ]
    return "".join(parts)


def _centre(look: str, row: float, column: float) -> tuple[int, int]:
    """Return the x and y of the middle of the cell at this row and column."""
    x, y = (column + row / 2, row * _HEXAGON_ROW) if look == "hexagons" else (column, row)
    return round(CELL * x) + CELL // 2, round(CELL * y) + CELL // 2


def _ground(diagram: Diagram, width: int, height: int) -> str:
    """Return what lies under the cells: the background, and any edges that the sides must join."""
    look, colours = diagram.look, _COLOURS[diagram.look]
    inset = 2 if look == "paper" else 0  # on paper, the background shows only as lines between the cells
    size = f'width="{width - 2 * inset}" height="{height - 2 * inset}"'
    ground = f'<rect x="{inset}" y="{inset}" {size} fill="{colours.ground}"/>'
    if not diagram.has_goal_edges:
        return ground
    reach = 0.75 if look == "hexagons" else 0.6  # from the middle of an outer cell, in cells
    top, left, bottom, right = -reach, -reach, diagram.rows - 1 + reach, diagram.columns - 1 + reach
    corners = [_centre(look, *corner) for corner in ((top, left), (top, right), (bottom, right), (bottom, left))]
    middle = _centre(look, (top + bottom) / 2, (left + right) / 2)
    for edge, ends in enumerate(itertools.pairwise([*corners, corners[0]])):
        points = " ".join(f"{x},{y}" for x, y in (*ends, middle))
        ground += f'<polygon points="{points}" fill="{colours.pieces[edge % 2][0]}"/>'
    return ground


def _open_group(cell: Cell, look: str, kind: str) -> str:
    """Return the opening tag of a group that is centred on this cell, and has the CSS classes `kind`."""
    x, y = _centre(look, cell.row + (cell.height - 1) / 2, cell.column)
    data = f'data-cell="{escape(cell.name)}" data-group="{escape(cell.group)}" data-x="{x}" data-y="{y}"'
    data += "" if cell.count is None else f' data-count="{cell.count}"'
    return f'<g class="{kind}" {data} transform="translate({x} {y})">'


def _cell(cell: Cell, diagram: Diagram) -> str:
    look, colours = diagram.look, _COLOURS[diagram.look]
    half = CELL / 2 - (1.5 if look in ("felt", "paper") else 0)
    outline, marks = f'rect x="{-half}" y="{-half}" width="{2 * half}" height="{2 * half}"', ""
    fill = colours.ground if is_light(cell, look) else colours.cell
    if look == "frame":
        marks = '<circle r="40" fill="#eef2f9"/>'
    elif look == "hexagons":
        outline = f'polygon points="{_HEXAGON}" stroke="{colours.ink}" stroke-width="2"'
    elif look == "pits":
        tall = CELL * cell.height - 12
        outline = f'rect x="-44" y="{-tall / 2}" width="88" height="{tall}" rx="44"'
    elif look == "points":  # the lines stop at the edge of the board
        left, right = -half * (cell.column > 0), half * (cell.column < diagram.columns - 1)
        top, bottom = -half * (cell.row > 0), half * (cell.row < diagram.rows - 1)
        marks = f'<path d="M{left} 0 H{right} M0 {top} V{bottom}" stroke="{colours.ink}" stroke-width="2.5"/>'
    marks += "" if cell.count is None else _seeds(cell.count)
    ground = f'<{outline} fill="{fill}"/><{outline} class="tint" fill="none"/>'
    return f"{_open_group(cell, look, 'cell')}{ground}{marks}</g>"


def _label(cell: Cell, look: str) -> str:
    """Return the text in a cell's corner. It lies above the pieces, with an outline."""
    (x, y), colours, size = _centre(look, cell.row, cell.column), _COLOURS[look], 12 if look == "paper" else 27
    pen = f'fill="{colours.ink}" stroke="{colours.rim}" stroke-width="{size // 5}" stroke-linejoin="round"'
    place = f'x="{x - 47}" y="{y - 47 + 0.8 * size:.0f}" paint-order="stroke"'
    return f'<text class="label" {place} font-size="{size}" {pen}>{escape(cell.label)}</text>'


def _seeds(count: int) -> str:
    """Return a number, in a ring of as many seeds as fit."""
    angles = (2 * math.pi * seed / _SEEDS_IN_RING for seed in range(min(count, _SEEDS_IN_RING)))
    ring = "".join(f'<circle cx="{31 * math.sin(a):.0f}" cy="{-31 * math.cos(a):.0f}" r="6.5"/>' for a in angles)
    number = f'<text y="10" font-size="28" text-anchor="middle" fill-opacity="{1 if count else 0.4}">{count}</text>'
    return f'<g fill="{_SEED}">{ring}{number}</g>'


def _piece(cell: Cell, look: str, face: str, edge: str) -> str:
    if cell.figure:
        pen = f'fill="{face}" stroke="{edge}" stroke-width="4" stroke-linejoin="round" paint-order="stroke"'
        shape = f'<text y="33" font-size="92" text-anchor="middle" data-figure="{cell.figure}" {pen}>'
        shape += f"{FIGURES[cell.figure]}{_NO_EMOJI}</text>"
    elif look == "paper":
        pen = f'fill="none" stroke="{face}" stroke-width="9" stroke-linecap="round"'
        shape = f'<circle r="26" {pen}/>' if cell.owner else f'<path d="M-24 -24 L24 24 M24 -24 L-24 24" {pen}/>'
    else:
        size = f'r="{45 if look == "points" else 37}"'
        shape = f'<circle cy="3" {size} fill="{edge}"/><circle {size} fill="{face}" stroke="{edge}" stroke-width="2"/>'
        if cell.is_crowned:
            shape += f'<path class="crown" d="{_CROWN}" fill="#e2aa2c" stroke="#8a6410" stroke-width="2"/>'
        elif cell.letter:
            ink = (_WHITE, _BLACK)[cell.owner or 0][0]
            pen = f'font-size="40" font-weight="bold" text-anchor="middle" fill="{ink}"'
            shape += f'<text y="14" data-figure="{escape(cell.letter)}" {pen}>{escape(cell.letter)}</text>'
        elif look in ("checkered", "frame", "tokens"):
            shape += '<circle r="25" fill="none" stroke="#888" stroke-opacity="0.4" stroke-width="2.5"/>'
    return f"{_open_group(cell, look, f'piece side{cell.owner}')}{shape}</g>"
