"""Reads and writes backgammon's positions and rolls, and reads its plays, as GNU Backgammon does."""

import base64
import itertools
import re
from collections.abc import Sequence

from search.errors import NotationError, quoted
from search.games.backgammon.board import BAR, OFF, PLACES, POINTS, Board
from search.games.backgammon.moves import MAX_STEPS

PASS = "pass"

_ID_BYTES = 10
_ROLL = r"([1-6])[-, ]?([1-6])"
_POSITION = re.compile(rf"(?:Position ID:?\s*)?([A-Za-z0-9+/]{{14}})(?:==)?(?:[\s:]+{_ROLL})?")
_PLACES = {str(place): place for place in range(PLACES)} | {"bar": BAR, "b": BAR, "off": OFF, "o": OFF}
_PATH = re.compile(r"(\w+\*?(?:[/-]\w+\*?)+)(?:\(([1-4])\))?\*?")


def position_id(board: Board) -> str:
    """Return the Position ID: for each place of the opponent and then of the mover, a 1 for each man and then a 0."""
    bits = "".join("1" * count + "0" for side in board[::-1] for count in side[OFF + 1 :])
    return base64.b64encode(int(bits[::-1], 2).to_bytes(_ID_BYTES, "little")).decode().rstrip("=")


def read_position(text: str, men: int, name: str) -> tuple[Board, int]:
    """Return the board and the dice of a position with this many men a side. The dice are 0 if there are none."""
    refusal = f"{quoted(text)} is not a position of {name}"
    if not (found := _POSITION.fullmatch(text.strip())):
        raise NotationError(f"{refusal}: write a Position ID of 14 characters, and any dice, as in 4HPwATDgc/ABMA 31")
    bits = f"{int.from_bytes(base64.b64decode(f'{found[1]}=='), 'little'):0{8 * _ID_BYTES}b}"[::-1]
    counts = [len(run) for run in bits.split("0")]
    other, own = counts[:BAR], counts[BAR : 2 * BAR]
    if len(counts) <= 2 * BAR or any(counts[2 * BAR :]) or max(sum(own), sum(other)) > men:
        raise NotationError(f"{refusal}: a side has more than {men} men")
    board = (men - sum(own), *own), (men - sum(other), *other)
    if shared := [point for point in range(1, POINTS + 1) if board[0][point] and board[1][BAR - point]]:
        raise NotationError(f"{refusal}: both sides have men on point {shared[0]}")
    if not any(counts):
        raise NotationError(f"{refusal}: both sides have borne off all their men")
    return board, _dice(found[2], found[3]) if found[2] and any(own) and any(other) else 0


def read_roll(text: str) -> int:
    """Return the dice, the higher first."""
    if not (found := re.fullmatch(_ROLL, text.strip())):
        raise NotationError(f"{quoted(text)} is not a roll: write the two dice, as in 31")
    return _dice(*found.groups())


def _dice(one: str, other: str) -> int:
    return int(max(one, other) + min(one, other))


def read_play(text: str) -> list[tuple[int, int]]:
    """Return the origin and the target of each part of a written play. Its stars are not needed."""
    refusal = NotationError(f"{quoted(text)} is not a play: write each man's origin and target, as in 8/5 6/5")
    tidy = re.sub(r"\s*([/(-])\s*|\s+(?=[*)])", r"\1", text.lower()).replace(",", " ").split()
    parts = []
    for word in [] if tidy == [PASS] else tidy or [""]:
        if not (found := _PATH.fullmatch(word)):
            raise refusal
        places = [_PLACES.get(name, -1) for name in re.findall(r"\w+", found[1])]
        parts += list(itertools.pairwise(places)) * int(found[2] or 1)
    if len(parts) > MAX_STEPS or not all(origin > target >= OFF for origin, target in parts):
        raise refusal
    return parts


def after_moving(board: Board, parts: Sequence[tuple[int, int]]) -> Board:
    """Return the board after the mover's men have gone from each origin to its target. Nothing is checked."""
    own, other = map(list, board)
    for origin, target in parts:
        own[origin] -= 1
        own[target] += 1
        if target != OFF and other[BAR - target] == 1:
            other[BAR - target] = 0
            other[BAR] += 1
    return tuple(own), tuple(other)
