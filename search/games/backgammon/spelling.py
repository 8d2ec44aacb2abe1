"""Writes plays, as in `24/13`, `8/5(2) 6/3*(2)` or `bar/22*/18`. A man's stop on the way is named if it hits.

This is compiled, because a roll has dozens of plays that are seldom seen again. A man's *path* is a set of places.
"""

import numpy as np

from search.bits import highest_bit, without_lowest
from search.compiler import compiled, entry_point
from search.games.backgammon.board import BAR
from search.games.backgammon.moves import MAX_STEPS, PLACE_BITS, STEP_BITS
from search.games.backgammon.notation import PASS

_WIDTH = 40  # of the longest play
_PAD = b"\1"  # stands before a single digit, so that the texts sort by their numbers
_PLACES = np.array([b"off", *(str(place).encode().rjust(2, _PAD) for place in range(1, BAR)), b"bar"])
_LETTERS = _PLACES.view(np.uint8).reshape(len(_PLACES), -1)
_SPACE, _SLASH, _STAR, _OPEN, _ZERO, _CLOSE = b" /*(0)"


def named_plays(codes: np.ndarray) -> dict[str, int]:
    """Return the codes of some plays by their names, sorted."""
    letters = np.zeros((len(codes), _WIDTH), np.uint8)
    _write_plays(codes := codes.copy(), np.empty(MAX_STEPS, np.int64), letters)
    order = (texts := letters.view(f"S{_WIDTH}").ravel()).argsort()
    names = b"\n".join(texts[order].tolist()).replace(_PAD, b"").decode() or PASS
    return dict(zip(names.split("\n"), codes[order].tolist(), strict=True))


@entry_point
def _write_plays(codes: np.ndarray, paths: np.ndarray, letters: np.ndarray) -> None:
    for row in range(len(codes)):
        hits, text, at = _find_paths(codes[row], paths), letters[row], 0
        for _ in range(MAX_STEPS):
            path = max(paths[0], paths[1], paths[2], paths[3])
            count, origin = 0, highest_bit(path)
            for index in range(MAX_STEPS):
                if path and paths[index] == path:
                    count, paths[index] = count + 1, 0
            while path:
                place = highest_bit(path)
                at = _put(text, at, _SLASH if place != origin else _SPACE if at else 0)
                for letter in range(_LETTERS.shape[1]):
                    at = _put(text, at, _LETTERS[place, letter])
                if place != origin and hits >> place & 1:
                    at, hits = _put(text, at, _STAR), hits ^ 1 << place
                path ^= 1 << place
            if count > 1:
                at = _put(text, _put(text, _put(text, at, _OPEN), _ZERO + count), _CLOSE)


@compiled
def _find_paths(code: int, paths: np.ndarray) -> int:
    """Write the places that are named for each man, and return those where a man is hit."""
    hits, ends = 0, 0
    for index in range(MAX_STEPS):
        paths[index] = 0
    for later in range(MAX_STEPS - 1, -1, -1):
        step = (code >> later * STEP_BITS) % (1 << STEP_BITS)
        if step:
            origin, target = step >> (1 + PLACE_BITS), (step >> 1) % (1 << PLACE_BITS)
            for man in range(MAX_STEPS):
                if paths[man] == 0 or _end(paths[man]) == 1 << origin:
                    break
            paths[man] |= 1 << origin | 1 << target
            hits |= (step & 1) << target
    for index in range(MAX_STEPS):
        ends |= _end(paths[index])
    for index in range(MAX_STEPS):
        path = paths[index]
        if path:
            paths[index] = (1 << highest_bit(path)) | (path & hits & ~ends) | _end(path)
    return hits


@compiled
def _end(path: int) -> int:
    return path ^ without_lowest(path)


@compiled
def _put(text: np.ndarray, at: int, letter: int) -> int:
    """Add a letter unless it is 0, and return the new length."""
    text[at] = letter
    return at + (letter != 0)
