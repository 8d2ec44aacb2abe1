"""This module reads and writes the Smart Game Format (SGF), in which games of Go and Hex are recorded.

Only a game's main line is read. A file may hold several games, one after another.
"""

import re
import string
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, cast

from sgfmill import sgf_grammar

from search.errors import NotationError, SelfplayError, quoted
from search.game import Game
from search.games.registry import built_in_game, family_of
from selfplay.records.record import RESULT_TEXTS, Record, result_in
from selfplay.records.written import WrittenGame

if TYPE_CHECKING:
    from search.games.grid_game import GridGame

SUFFIX = ".sgf"
MAX_CHARACTERS = 20_000_000
START = re.compile(r"\(\s*;\s*[A-Za-z]+\s*\[")

_GAME_NUMBERS = {"go": "1", "hex": "11"}
_DEFAULT_SIZES = {"go": "19", "hex": "11"}
_COLOURS = "BW"
_TAGS = {"PB": "Black", "PW": "White", "EV": "Event", "PC": "Site", "DT": "Date", "RO": "Round"}
_MARKS = {"?": ("BM", "1"), "??": ("BM", "2"), "!": ("TE", "1"), "!!": ("TE", "2"), "?!": ("DO", ""), "!?": ("IT", "")}
_SETUP = {"AB": 1, "AW": -1, "AE": 0}  # the value that each property gives a cell
_POSITION = "POSITION"  # our own property, for a start with passes or a ko, which SGF cannot set up

Node = dict[str, list[str]]


def written_games(text: str, wanted: Game | None) -> Iterator[WrittenGame]:
    """Yield each game in SGF text, with its moves in this project's notation. `wanted` supplies a missing komi."""
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"an SGF file may have at most {MAX_CHARACTERS:,} characters")
    content, line, start, end = text.encode(errors="replace"), 1, 0, 0
    while found := re.compile(rb"\(\s*;").search(content, end):
        line += content.count(b"\n", start, found.start())
        start, (_, end) = found.start(), sgf_grammar.tokenise(content, found.start())
        written = WrittenGame(line)
        try:
            tree = sgf_grammar.parse_sgf_game(content[start:end])
        except ValueError as error:
            written.fail(line, f"this is not valid SGF: {error}")
        else:
            try:
                _fill(written, list(map(_decoded, sgf_grammar.main_sequence_iter(tree))), wanted)
            except SelfplayError as error:
                written.fail(line, str(error))
        yield written


def _decoded(node: Mapping[str, list[bytes]]) -> Node:
    return {name: [sgf_grammar.text_value(raw).decode().strip() for raw in values] for name, values in node.items()}


def _fill(written: WrittenGame, nodes: list[Node], wanted: Game | None) -> None:
    """Put the main line's tags, set-up, moves and comments into `written`."""
    root = {name: values[0] for name, values in nodes[0].items()}
    game = _game_of(root, wanted)
    written.tags = {
        _TAGS.get(name, name.title()): text for name, text in root.items() if name in _TAGS or len(name) > 2
    }
    written.tags |= {"Variant": game.name, "Result": _read_result(root.get("RE", ""))}
    cells, first_side = [0] * game.rows**2, None
    for node in nodes:
        if written.moves and not _SETUP.keys().isdisjoint(node):
            raise NotationError(f"stones are added or removed after move {len(written.moves)}, which no move can do")
        for name in _SETUP.keys() & node.keys():
            for cell in (cell for value in node[name] for cell in _cells_in(game, value)):
                cells[cell] = _SETUP[name]
        for side, colour in enumerate(_COLOURS):
            if not written.moves and (colour in node or node.get("PL", [""])[0].upper() == colour):
                first_side = side
            if colour in node and node[colour][0].lower() not in ("resign", "forfeit"):
                if side != ((first_side or 0) + len(written.moves)) % 2:
                    raise NotationError(f"{game.sides[side]} moves twice in a row, at move {len(written.moves) + 1}")
                written.moves.append(_read_move(game, node[colour][0]))
                written.move_lines.append(written.line)
        for comment in node.get("C", ()):
            written.add_comment(comment)
    is_handicap = first_side is None and root.get("HA", "0") not in ("", "0", "1")  # White then moves first
    if (any(cells) or first_side) and _POSITION not in root:
        written.setup = str(game.position_of(cells, first_side or int(is_handicap)))


def _game_of(root: Mapping[str, str], wanted: Game | None) -> "GridGame":
    families = {number: family for family, number in _GAME_NUMBERS.items()}
    if (family := families.get(root.get("GM", "1"))) is None:
        raise NotationError(f"this is game number {quoted(root['GM'])} of SGF; only Go (1) and Hex (11) are read")
    name = f"{family}-{root.get('SZ', _DEFAULT_SIZES[family]).replace(':', 'x')}"
    if family == "go":
        komi = root.get("KM") or str(getattr(wanted, "komi", 0))
        name += f"-k{komi.replace(',', '.').removeprefix('+')}"
    if not re.fullmatch(r"[a-z]+-[0-9x]+(-k-?[0-9]+(\.[0-9]+)?)?", name):
        raise NotationError(f"the size (SZ) and the komi (KM) must be numbers, and here they give {quoted(name)}")
    return cast("GridGame", built_in_game(name))


def _read_result(text: str) -> str:
    """Convert a result such as B+3.5 to its form in PDN. Text that is no result is left for the reader to report."""
    word = text.partition("+")[0].strip().lower()
    results = {
        "b": 1,
        "black": 1,
        "w": -1,
        "white": -1,
        "0": 0,
        "draw": 0,
        "jigo": 0,
        "": None,
        "void": None,
        "?": None,
    }
    return RESULT_TEXTS[results[word]] if word in results else text


def _read_move(game: "GridGame", text: str) -> str:
    if text.lower() in ("", "tt", "pass"):
        return "pass"
    if text.lower().startswith("swap"):
        raise NotationError("this game uses the swap rule, which is not played here")
    return game.cell_names[_cell_at(game, text)]


def _cell_at(game: "GridGame", text: str) -> int:
    """Return the number of a cell, given its column and row as two letters, or, in Hex, by its usual name."""
    point, letters = text.lower(), string.ascii_lowercase[: game.rows]
    if family_of(game) == "hex" and point in game.cell_names:
        return game.cell_names.index(point)
    if len(point) != 2 or not set(point) <= set(letters):
        raise NotationError(f"{quoted(text)} is not a point of {game.name}")
    return letters.index(point[1]) * game.columns + letters.index(point[0])


def _cells_in(game: "GridGame", text: str) -> list[int]:
    """Return the cells of a set-up value: none, one point, or a rectangle such as aa:cc."""
    corners = [divmod(_cell_at(game, corner), game.columns) for corner in text.split(":") if text]
    rows, columns = (range(min(each), max(each) + 1) for each in zip(*corners, strict=True)) if corners else ((), ())
    return [row * game.columns + column for row in rows for column in columns]


def sgf_text(record: Record) -> str:
    """Format a game of Go or Hex. A tag that SGF has no name for is written under its own name, in capitals."""
    start, game = record.start, record.start.game
    names = {tag: name for name, tag in _TAGS.items()}
    own = {re.sub("[^A-Z]", "", tag.upper())[:64]: text for tag, text in record.tags.items() if tag not in names}
    root = {
        name: [text] for name, text in own.items() if len(name) > 2 and name not in ("RESULT", "VARIANT", _POSITION)
    }
    root |= {names[tag]: [text] for tag, text in record.tags.items() if tag in names}
    root |= {"FF": ["4"], "CA": ["UTF-8"], "GM": [_GAME_NUMBERS[str(family_of(game))]], "SZ": [str(game.rows)]}
    if family_of(game) == "go":
        root |= {"KM": [f"{game.komi:g}"], "RU": ["Chinese"]}
    if record.result is not None:
        root["RE"] = [_write_result(record)]
    cells = list(zip(game.cell_names, game.cells_of(start.state, start.side), strict=True))
    for name, value in _SETUP.items():
        if value and (points := [_point(game, cell) for cell, held in cells if held == value]):
            root[name] = points
    if str(start) != str(game.position_of([held for _, held in cells], start.side)):
        root[_POSITION] = [str(start)]
    root |= {"PL": ["W"]} if start.side else {}
    root |= {"C": [record.comments[0]]} if record.comments.get(0) else {}
    return f"{sgf_grammar.serialise_game_tree(_tree_of(record, [root])).decode()}\n"


def _tree_of(record: Record, before: list[Node]) -> sgf_grammar.Coarse_game_tree:
    """Return the tree of these nodes and then the record's moves. It branches at each move that has variations."""
    tree = branch = sgf_grammar.Coarse_game_tree()
    tree.sequence += map(_encoded, before)
    for ply, move in enumerate(record.moves, start=1):
        if variations := record.variations.get(ply):
            branch.children = [sgf_grammar.Coarse_game_tree(), *(_tree_of(line, []) for line in variations)]
            branch = branch.children[0]
        mark = [_MARKS[record.marks[ply]]] if record.marks.get(ply) in _MARKS else []
        node = {_COLOURS[(record.start.side + ply - 1) % 2]: [_point(record.start.game, move.strip().lower())]}
        node |= {name: [text] for name, text in mark}
        branch.sequence.append(_encoded(node | ({"C": [record.comments[ply]]} if record.comments.get(ply) else {})))
    return tree


def _encoded(node: Node) -> dict[str, list[bytes]]:
    return {name: [sgf_grammar.escape_text(text.encode(errors="replace")) for text in node[name]] for name in node}


def _write_result(record: Record) -> str:
    """Return the winner, with the margin if the moves end the game that way."""
    if not record.result:
        return "0"
    end = record.positions()[-1]
    is_scored = end.game.has_margin and result_in(end) == record.result
    margin = f"{abs(end.game.points(end.game.margin(end.state))):g}" if is_scored else ""
    return f"{_COLOURS[record.result < 0]}+{margin}"


def _point(game: "GridGame", move: str) -> str:
    """Write a move as SGF does: in Hex by its usual name, and in Go as two letters, or nothing for a pass."""
    if family_of(game) == "hex" or move == "pass":
        return move.replace("pass", "")
    if move not in game.cell_names:
        raise NotationError(f"{quoted(move)} is not a move of {game.name}")
    row, column = divmod(game.cell_names.index(move), game.columns)
    return string.ascii_lowercase[column] + string.ascii_lowercase[row]


def is_sgf_game(game: Game) -> bool:
    """Say whether a game's records are written in SGF."""
    return family_of(game) in _GAME_NUMBERS
