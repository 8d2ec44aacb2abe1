"""The chess board as bits, and the squares that each piece attacks.

8   56 57 58 59 60 61 62 63      The mover always sits at the bottom: with Black to move,
...                              the ranks are reversed, and the files stay as they are.
1    0  1  2  3  4  5  6  7
     a  b  c  d  e  f  g  h
"""

import numpy as np

from search.bits import highest_bit, lowest_bit, shift_down, signed
from search.compiler import compiled
from search.pointers import Words

WHITE, BLACK = 0, 1
FILES, SQUARES = 8, 64
OTHER_SIDE = 56  # `square ^ OTHER_SIDE` is the square as the other side sees it
MAX_MOVES = 256  # the record for a position that a game can reach is 218

# A state's words. A queen is in both DIAGONAL and STRAIGHT. RIGHTS holds the rooks that may still castle,
# and the square on which a pawn can be taken in passing.
OWN, OTHER, PAWNS, KNIGHTS, DIAGONAL, STRAIGHT, KINGS, RIGHTS = range(8)
STATE_WORDS = 8

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
KINDS = 6

# A move's identity: the square it starts from, the square it ends on, and the kind that a pawn becomes.
SQUARE_MASK, TARGET_SHIFT, PROMOTION_SHIFT = 0b111111, 6, 12

FIRST_RANK, SECOND_RANK, SIXTH_RANK, LAST_RANK = (signed(0xFF << FILES * rank) for rank in (0, 1, 5, 7))
A_FILE = 0x0101010101010101
LIGHT_SQUARES = 0x55AA55AA55AA55AA


def _reached(steps: list[tuple[int, int]]) -> np.ndarray:
    """For each square, the squares so many ranks and files away."""
    places = [divmod(square, FILES) for square in range(SQUARES)]
    return np.array(
        [
            signed(sum(1 << to for to, (r, f) in enumerate(places) if (r - rank, f - file) in steps))
            for rank, file in places
        ]
    )


# Four directions towards higher bits, the diagonal ones first, and then their opposites.
_RISING = [(1, 1), (1, -1), (1, 0), (0, 1)]
_DIRECTIONS = _RISING + [(-ranks, -files) for ranks, files in _RISING]
_RAYS = np.array([_reached([(n * ranks, n * files) for n in range(1, FILES)]) for ranks, files in _DIRECTIONS])
_OPPOSITE = len(_RISING)

PAWN_ATTACKS = _reached(_RISING[:2])
KING_ATTACKS = _reached(_DIRECTIONS)
KNIGHT_ATTACKS = _reached([(r, f) for r in (-2, -1, 1, 2) for f in (-2, -1, 1, 2) if abs(r) != abs(f)])


@compiled
def _line(direction: int, square: int, occupied: int) -> int:
    """Both ways along a line, up to and including the first piece. Nothing lies beyond the corners, h8 and a1."""
    up, down = _RAYS[direction, square], _RAYS[direction + _OPPOSITE, square]
    beyond_up = _RAYS[direction, min(lowest_bit(up & occupied), SQUARES - 1)]
    beyond_down = _RAYS[direction + _OPPOSITE, highest_bit(down & occupied | 1)]
    return (up ^ beyond_up) | (down ^ beyond_down)


@compiled
def diagonal_attacks(square: int, occupied: int) -> int:
    return _line(0, square, occupied) | _line(1, square, occupied)


@compiled
def straight_attacks(square: int, occupied: int) -> int:
    return _line(2, square, occupied) | _line(3, square, occupied)


@compiled
def piece_attacks(state: Words, square: int) -> int:
    """For a piece of either side that is no pawn."""
    if has(state[KNIGHTS], square):
        return KNIGHT_ATTACKS[square]
    if has(state[KINGS], square):
        return KING_ATTACKS[square]
    occupied = state[OWN] | state[OTHER]
    diagonal = diagonal_attacks(square, occupied) if has(state[DIAGONAL], square) else 0
    return diagonal | (straight_attacks(square, occupied) if has(state[STRAIGHT], square) else 0)


@compiled
def is_attacked(state: Words, square: int, occupied: int, attackers: int) -> bool:
    """Whether any of these opposing pieces attacks the square, if just the `occupied` squares are in their way."""
    near = PAWN_ATTACKS[square] & state[PAWNS] | KNIGHT_ATTACKS[square] & state[KNIGHTS]
    near |= KING_ATTACKS[square] & state[KINGS]
    far = diagonal_attacks(square, occupied) & state[DIAGONAL] | straight_attacks(square, occupied) & state[STRAIGHT]
    return (near | far) & attackers != 0


@compiled
def has(squares: int, square: int) -> bool:
    return shift_down(squares, square) & 1 != 0


@compiled
def of_kind(state: Words, kind: int) -> int:
    """Both sides' pieces of one kind."""
    diagonal, straight = state[DIAGONAL], state[STRAIGHT]
    sliders = (diagonal & ~straight, straight & ~diagonal, diagonal & straight)
    return (state[PAWNS], state[KNIGHTS], *sliders, state[KINGS])[kind]


@compiled
def kind_on(state: Words, square: int) -> int:
    """An empty square passes for a pawn, which is what a capture in passing takes."""
    sliding = BISHOP * has(state[DIAGONAL], square) + ROOK * has(state[STRAIGHT], square)
    return min(sliding, QUEEN) + KNIGHT * has(state[KNIGHTS], square) + KING * has(state[KINGS], square)
