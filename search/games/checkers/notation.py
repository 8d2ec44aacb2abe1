"""This module reads and writes checkers positions as PDN FEN (`B:W21-32:B1-12`), and moves as `11-15` or `9x18x27`."""

import re
from collections.abc import Iterator, Sequence

from search.errors import NotationError, quoted
from search.games.checkers import board
from search.games.checkers.board import BLACK, PIECES_A_SIDE, SQUARES, WHITE, bit_of, square_of
from search.position import State

SIDE_LETTERS = "BW"
SIDE_NAMES = ("Black", "White")
CROWNING_SQUARES = {BLACK: range(29, 33), WHITE: range(1, 5)}

_TAG = re.compile(r'(?:\[FEN)?"(.*)"\]?')
_FEN = re.compile(r"([BW]):([BW])([^:]*):([BW])([^:]*?)\.?")
_PIECES = re.compile(r"(K?)([0-9]+)(?:-K?([0-9]+))?")
_MOVE = re.compile(r"[0-9]{1,2}(?:[-x:][0-9]{1,2})+")
# Word processors put dashes and multiplication signs in place of - and x.
_PLAIN_SIGNS = str.maketrans("\N{EN DASH}\N{MINUS SIGN}\N{MULTIPLICATION SIGN}", "--x")


def read_fen(text: str) -> tuple[State, int]:
    """Return the state and the side to move that a FEN describes, or raise `NotationError`."""
    try:
        return _read_fen(_normalise(text).upper())
    except NotationError as error:
        raise NotationError(f"{quoted(text)} is not a checkers position: {error}") from None


def write_fen(state: State, side: int) -> str:
    """Return the FEN of a state with `side` to move."""
    own, other, kings = state

    def listed(colour: int) -> str:
        pieces = own if colour == side else other
        bits = ((square, 1 << bit_of(square, side)) for square in range(1, SQUARES + 1))
        return ",".join(f"K{square}" if kings & bit else str(square) for square, bit in bits if pieces & bit)

    return f"{SIDE_LETTERS[side]}:W{listed(WHITE)}:B{listed(BLACK)}"


def write_move(move: int, side: int) -> str:
    """Return the notation of an encoded move, with every square that the piece lands on."""
    jumps = move >> board.JUMPS_SHIFT & board.JUMPS_MASK
    path = [move & board.BIT_MASK]
    for leg in range(jumps or 1):
        direction = move >> (board.PATH_SHIFT + board.DIRECTION_BITS * leg) & board.DIRECTION_MASK
        path.append(path[-1] + board.STEPS[direction] * (2 if jumps else 1))
    return ("x" if jumps else "-").join(str(square_of(bit, side)) for bit in path)


def match_move(text: str, legal: Sequence[str]) -> list[str]:
    """Return the legal moves that `text` can mean.

    Either `-` or `x` is accepted for any move, and a multiple jump may omit its intermediate squares.
    """
    if not _MOVE.fullmatch(normalised := _normalise(text).lower()):
        raise NotationError(f"{quoted(text)} is not a checkers move: write it like 11-15 or 9x18x27")
    written = _squares(normalised)
    exact = [move for move in legal if _squares(move) == written]
    return exact or [move for move in legal if _abbreviates(written, _squares(move))]


def _normalise(text: str) -> str:
    """Replace typographic signs and remove spaces. A space between digits stays, so that `1 2` is not read as 12."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.translate(_PLAIN_SIGNS).split()))


def _squares(move: str) -> list[int]:
    return [int(square) for square in re.findall(r"\d+", move)]


def _abbreviates(written: list[int], path: list[int]) -> bool:
    """Return whether `written` is `path` with none, some or all of its intermediate squares omitted."""
    between = iter(path[1:-1])
    return written[0] == path[0] and written[-1] == path[-1] and all(square in between for square in written[1:-1])


def _read_fen(text: str) -> tuple[State, int]:
    tag = _TAG.fullmatch(text)
    fen = _FEN.fullmatch(tag[1] if tag else text)
    if not fen or fen[2] == fen[4]:
        raise NotationError("write the side to move, then White's and Black's squares, like B:W21-32:B1-11,K12")
    side = SIDE_LETTERS.index(fen[1])
    pieces, kings = [0, 0], 0
    for letter, listed in (fen.group(2, 3), fen.group(4, 5)):
        colour = SIDE_LETTERS.index(letter)
        for square, is_king in _read_pieces(listed):
            bit = 1 << bit_of(square, side)
            if bit & (pieces[BLACK] | pieces[WHITE]):
                raise NotationError(f"square {square} holds two pieces")
            if square in CROWNING_SQUARES[colour] and not is_king:
                raise NotationError(f"{SIDE_NAMES[colour]}'s man on {square} is on its crowning row; write K{square}")
            pieces[colour] |= bit
            kings |= bit * is_king
        if (count := pieces[colour].bit_count()) > PIECES_A_SIDE:
            raise NotationError(f"{SIDE_NAMES[colour]} has {count} pieces, and a side has at most {PIECES_A_SIDE}")
    if not any(pieces):
        raise NotationError("the board is empty")
    return (pieces[side], pieces[1 - side], kings), side


def _read_pieces(listed: str) -> Iterator[tuple[int, bool]]:
    """Yield each square in one side's list, and whether it holds a king."""
    for item in filter(None, re.split("[, ]", listed)):
        if not (found := _PIECES.fullmatch(item)):
            raise NotationError(f"{quoted(item)} is not a square (7), a king (K7) or a range (1-12)")
        first, last = int(found[2]), int(found[3] or found[2])
        for square in (first, last):
            if not 1 <= square <= SQUARES:
                raise NotationError(f"there is no square {quoted(square)}; they run from 1 to {SQUARES}")
        if first > last:
            raise NotationError(f"the range {item} runs backwards")
        yield from ((square, bool(found[1])) for square in range(first, last + 1))
