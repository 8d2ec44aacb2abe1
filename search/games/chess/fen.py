"""Reads and writes chess positions as FEN, and also reads EPD.

A `Board` is a dictionary from square numbers (a1 is 0) to piece letters, with capitals for White.
"""

import re

import numpy as np

from search.compiler import entry_point
from search.errors import NotationError, quoted
from search.games.chess import moves
from search.games.chess.board import (
    BLACK,
    DIAGONAL,
    FILES,
    KINGS,
    KNIGHTS,
    OTHER,
    OTHER_SIDE,
    OWN,
    PAWNS,
    RIGHTS,
    SQUARES,
    STRAIGHT,
    WHITE,
)
from search.pointers import pointer
from search.position import State

LETTERS = "pnbrqk"  # indexed by the kind of piece, from PAWN to KING
SQUARE_NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]

Board = dict[int, str]

_SIDE_LETTERS = "wb"
_KIND_WORDS = {PAWNS: "p", KNIGHTS: "n", DIAGONAL: "bq", STRAIGHT: "rq", KINGS: "k"}
_CASTLING = {"K": (7, 4), "Q": (0, 4), "k": (63, 60), "q": (56, 60)}  # the rook's square and the king's
_GAPS = {ord(str(count)): "." * count for count in range(1, FILES + 1)}
_RANKS = re.compile("(?:[pnbrqkPNBRQK.]{8}/){7}[pnbrqkPNBRQK.]{8}")
# For each bitboard of a state but the last, a table that turns its letters into 1 and any other into 0.
_DIGITS = [
    bytes(b"01"[chr(code) in letters] for code in range(256))
    for letters in (LETTERS.upper(), LETTERS, *(each + each.upper() for each in _KIND_WORDS.values()))
]
_FEN = re.compile(
    r"(?P<board>[^\s;]+)\s+(?P<side>[wb])(?:\s+(?P<castling>[KQ]+|-)(?:\s+(?P<en_passant>[a-h][36]|-)"
    r"(?:\s+(?P<halfmoves>[0-9]{1,6})(?:\s+(?P<number>[0-9]{1,6}))?)?)?)?"
    r"(?P<operations>\s*;.*|(?(en_passant)\s+[a-z]\w*[\s;].*))?",  # EPD's operations, such as `bm e4;`
    re.IGNORECASE,
)
# This matches a list of moves after a FEN, which must not be mistaken for EPD operations such as the comment `c0`.
_MOVES = re.compile(r"\s*(?:moves|(?!c[0-9]\s+(?:\"|.*;))[NBRQK]?[a-h]?[1-8]?x?[a-h][1-8][qrbn]?)\s")


def read_fen(text: str) -> tuple[State, int, int, int]:
    """Parse a FEN into the state, the side to move, the halfmove clock and the number of plies played so far."""
    try:
        if not (fields := _FEN.fullmatch(text.strip())):
            raise NotationError("write the board, w or b, the castling rights and the en passant square, as in FEN")
        operations = fields["operations"] or ""
        if _MOVES.match(operations):
            raise NotationError("moves follow it; write a record with a FEN tag")
        halfmoves = _epd_counter(operations, "hmvc", int(fields["halfmoves"] or 0))
        number = _epd_counter(operations, "fmvn", int(fields["number"] or 1))
        board, side = _read_board(fields["board"]), _SIDE_LETTERS.index(fields["side"].lower())
        state, seen_by_other = _states_of(board, _castling_rooks(board, fields["castling"] or ""))[:: -1 if side else 1]
        if _is_in_check(seen_by_other):
            raise NotationError("the side that has just moved is in check")
        if fields["en_passant"] not in (None, "-"):
            _set_en_passant_square(state, _en_passant_square(board, side, fields["en_passant"].lower()))
    except NotationError as error:
        raise NotationError(f"{quoted(text)} is not a chess position: {error}") from None
    return tuple(state.tolist()), side, halfmoves, 2 * max(number - 1, 0) + side


def _epd_counter(operations: str, name: str, default: int) -> int:
    """Return the number in the EPD operation `name`, such as `hmvc 99;`, or `default` if there is none."""
    if not operations:
        return default
    unquoted = re.sub(r'"([^"]*)"', lambda text: text[1] if text[1].isdecimal() else "?", operations)
    if not (found := re.search(rf"(?:^|;)\s*{name}\b([^;]*)", unquoted, re.IGNORECASE)):
        return default
    if not re.fullmatch(r"\+?[0-9]{1,6}", found[1].strip()):
        raise NotationError(f"{name} needs a whole number and a semicolon, as in {name} 12;")
    return int(found[1])


def write_fen(state: State, side: int, halfmoves: int, ply: int) -> str:
    """Return the FEN of a state, given the side to move, the halfmove clock and the number of plies played."""
    board, rights = board_of(state, side), _squares_of(state[RIGHTS], side)
    placement = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(ranks_of(board)))
    castling = "".join(letter for letter, (rook, _) in _CASTLING.items() if rook in rights)
    en_passant = "".join(SQUARE_NAMES[square] for square in rights if square not in board)
    return f"{placement} {_SIDE_LETTERS[side]} {castling or '-'} {en_passant or '-'} {halfmoves} {ply // 2 + 1}"


def board_of(state: State, side: int) -> Board:
    """Convert a state with `side` to move into a `Board`."""
    board: Board = {}
    for word, letters in _KIND_WORDS.items():
        board |= {square: "q" if square in board else letters[0] for square in _squares_of(state[word], side)}
    white = _squares_of(state[OWN if side == WHITE else OTHER], side)
    return board | {square: board[square].upper() for square in white}


def ranks_of(board: Board) -> list[str]:
    """Return the ranks as text, from the eighth down, with a dot for each empty square."""
    return ["".join(board.get(rank * FILES + file, ".") for file in range(FILES)) for rank in reversed(range(FILES))]


def _squares_of(bits: int, side: int) -> list[int]:
    """Return the squares of a bitboard that is seen from `side`, numbered from White's point of view."""
    return [bit ^ OTHER_SIDE * side for bit in range(SQUARES) if bits >> bit & 1]


def _read_board(placement: str) -> str:
    """Return a letter or a dot for each square, from a1 on."""
    ranks = (dotted := placement.translate(_GAPS)).split("/")
    if not _RANKS.fullmatch(dotted):
        raise NotationError("the board needs eight ranks of eight squares, with the letters PNBRQK and pnbrqk")
    if "p" in (ranks[0] + ranks[-1]).lower():
        raise NotationError("a pawn stands on the first or the last rank")
    for name, letters in (("White", LETTERS.upper()), ("Black", LETTERS)):
        pawns, knights, bishops, rooks, queens, kings = map(placement.count, letters)
        if kings != 1:
            raise NotationError(f"{name} needs exactly one king")
        promoted = max(knights - 2, 0) + max(bishops - 2, 0) + max(rooks - 2, 0) + max(queens - 1, 0)
        if pawns + promoted > FILES:  # this check keeps the move count within MAX_MOVES
            raise NotationError(f"{name} has more pieces than eight pawns could have become")
    return "".join(reversed(ranks))


def _castling_rooks(board: str, castling: str) -> int:
    """Return the bitboard of the rooks that may castle, after checking that they and their kings are at home."""
    rooks = 0
    for letter in castling.strip("-"):
        rook, king = _CASTLING[letter]
        if board[rook] + board[king] != ("RK" if letter.isupper() else "rk"):
            raise NotationError(f"the castling right {letter} needs its king and its rook at home")
        rooks |= 1 << rook
    return rooks


def _en_passant_square(board: str, side: int, name: str) -> int:
    """Check that a pawn has just passed over the named square, and return it from the mover's point of view."""
    square, ahead = SQUARE_NAMES.index(name), -FILES if side == BLACK else FILES
    if name[1] != "63"[side] or board[square - ahead] + board[square] + board[square + ahead] != "pP"[side] + "..":
        raise NotationError(f"no pawn has just passed over {name}")
    return square ^ OTHER_SIDE * side


def _states_of(board: str, rooks: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the states with White and with Black to move. Reversing a bitboard's bytes reverses its ranks."""
    squares = board.encode()[::-1]
    white, black, *others = *(int(squares.translate(digits), 2) for digits in _DIGITS), rooks
    states = np.array([[white, black, *others], [black, white, *others]], np.uint64).view(np.int64)
    return states[WHITE], states[BLACK].byteswap()


@entry_point
def _is_in_check(state: np.ndarray) -> bool:
    return moves.is_in_check(pointer(state))


@entry_point
def _set_en_passant_square(state: np.ndarray, square: int) -> None:
    moves.set_en_passant_square(pointer(state), square)
