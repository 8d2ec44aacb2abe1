"""Reads and writes chess moves in UCI notation (`g1f3`, `e7e8q`) and in SAN (`Nf3`, `e8=Q`)."""

import functools
import re
from collections.abc import Sequence

from search.errors import NotationError, quoted
from search.games.chess.board import (
    DIAGONAL,
    KNIGHTS,
    OTHER,
    OTHER_SIDE,
    PAWNS,
    PROMOTION_SHIFT,
    SQUARE_MASK,
    STRAIGHT,
    TARGET_SHIFT,
)
from search.games.chess.fen import LETTERS, SQUARE_NAMES
from search.position import State

_BITS = [{name: square ^ OTHER_SIDE * side for square, name in enumerate(SQUARE_NAMES)} for side in range(2)]
_CASTLINGS = {"g": "O-O", "c": "O-O-O"}  # keyed by the file that the king lands on
_MOVE = re.compile(
    r"(?P<piece>[PNBRQKnrqk])?(?P<file>[a-h])?(?P<rank>[1-8])?[-x:]?(?P<target>[a-h][1-8])=?(?P<promotion>[NBRQnbrq])?"
)
# A final N or TN marks a new move in opening theory, unless it could promote a pawn to a knight.
_NOVELTY = re.compile(r"^([KQRBN][a-h1-8x]{1,3}[18]|.{1,6}[2-7]|O-O(?:-O)?|.{2,7}?(?=[+!?]))[+!?]*T?N$")
# Books print figurines, and word processors put dashes and multiplication signs in place of - and x.
_PLAIN_SIGNS = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟\u2010\u2011\u2012\u2013\u2014\u2212\u00d7/", "KQRBNPKQRBNP------x=")


def write_move(move: int, side: int) -> str:
    """Return the UCI notation of an encoded move."""
    origin, target = (SQUARE_NAMES[(move >> shift & SQUARE_MASK) ^ OTHER_SIDE * side] for shift in (0, TARGET_SHIFT))
    return origin + target + (LETTERS[move >> PROMOTION_SHIFT] if move >> PROMOTION_SHIFT else "")


def match_move(state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
    """Return the legal moves that `text`, in UCI notation or SAN, can mean."""
    if isinstance(readings := _read_move(text), str):
        return [move for move in legal if _castling(state, side, move) == readings]
    meant = []
    for piece, file, rank, target, promotion in readings:
        for move in [move for move in legal if target in move]:
            fits = move[2:4] == target and file in move[0] and rank in move[1]
            if fits and promotion in move[4:] and piece in _piece(state, side, move) and move not in meant:
                meant.append(move)
    return meant


@functools.lru_cache(1 << 13)
def _read_move(text: str) -> str | list[tuple[str, str, str, str, str]]:
    """Return a castling, or else each reading's piece, file, rank, target and promotion, with "" for any."""
    bare = text.strip().translate(_PLAIN_SIGNS).rstrip("+#!? ").removesuffix("e.p.").removesuffix("ep").rstrip("+#!? ")
    bare = _NOVELTY.sub(r"\1", bare)
    if (castling := bare.upper().replace("0", "O")) in _CASTLINGS.values():
        return castling
    # In a move that is written all in capitals, B may mean the bishop or the b-file, so both are tried.
    spellings = [bare] if _MOVE.fullmatch(bare) else [bare.lower(), bare.capitalize()]
    readings = []
    for parts in filter(None, map(_MOVE.fullmatch, spellings)):
        piece = parts["piece"] or ("" if parts["file"] and parts["rank"] else "P")
        # A pawn move with no file and no x, such as e5, is not a capture, so the pawn starts on the target's file.
        file = parts["file"] or (parts["target"][0] if piece == "P" and "x" not in parts[0] else "")
        readings.append((piece.upper(), file, parts["rank"] or "", parts["target"], (parts["promotion"] or "").lower()))
    if not readings:
        raise NotationError(f"{quoted(text)} is not a chess move: write one like e2e4, Nf3 or O-O")
    return readings


def write_san(state: State, side: int, move: str, legal: Sequence[str]) -> str:
    """Return the SAN of a move that is given in UCI notation, without the sign for check or mate."""
    piece, target = _piece(state, side, move), move[2:4]
    if piece == "P":
        return (f"{move[0]}x" if move[0] != target[0] else "") + target + (f"={move[4].upper()}" if move[4:] else "")
    rivals = [each[:2] for each in legal if each != move and each[2:4] == target and _piece(state, side, each) == piece]
    origin = next(part for part in ("", move[0], move[1], move[:2]) if not any(part in rival for rival in rivals))
    return _castling(state, side, move) or piece + origin + "x" * (state[OTHER] >> _BITS[side][target] & 1) + target


def _piece(state: State, side: int, move: str) -> str:
    """Return the capital letter of the piece that makes a move."""
    bit = _BITS[side][move[:2]]
    if state[PAWNS] >> bit & 1:
        return "P"
    return "N" if state[KNIGHTS] >> bit & 1 else "KBRQ"[state[DIAGONAL] >> bit & 1 | (state[STRAIGHT] >> bit & 1) << 1]


def _castling(state: State, side: int, move: str) -> str | None:
    """Return `O-O` or `O-O-O` if the move castles, and otherwise None."""
    return _CASTLINGS.get(move[2]) if move[0] == "e" and _piece(state, side, move) == "K" else None
