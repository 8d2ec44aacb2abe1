"""The Go Text Protocol (GTP) also serves Hex, Othello and any game without a protocol of its own."""

from search.game import Game
from search.position import Position

COLOURS = ("black", "white")
PASS, RESIGN = "pass", "resign"
SWAP, SWAP_PIECES = "swap", "swap-pieces"  # our name for the swap in Hex, and GTP's


def read_move(text: str) -> str:
    """Convert a GTP move to this project's notation."""
    return SWAP if text.lower() == SWAP_PIECES else text.lower()


def board_size(game: Game) -> int:
    return game.diagram(game.start().state, 0).rows


def stones(position: Position) -> dict[str, int]:
    """Return the side that owns each occupied cell, by the cell's name."""
    cells = position.game.diagram(position.state, position.side).cells
    return {cell.name: cell.owner for cell in cells if cell.owner is not None}


def written(position: Position, move: str) -> str:
    """Return a move as a record has it, which is free of the characters that mean something else in GTP."""
    return position.game.record_moves(position, [move])[0]
