"""Lays out the chess board as a bitboard, and finds the squares that each piece attacks.

8   56 57 58 59 60 61 62 63      The side to move is always at the bottom: with Black to move,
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
MAX_MOVES = 256  # the most that is known in a reachable position is 218

# A state is these eight bitboards. DIAGONAL holds the bishops and queens, and STRAIGHT the rooks and queens. RIGHTS
# holds the rooks that may still castle, and the en passant square.
OWN, OTHER, PAWNS, KNIGHTS, DIAGONAL, STRAIGHT, KINGS, RIGHTS = range(8)
STATE_WORDS = 8

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
KINDS = 6

# A move is encoded in one word: from the low bits up, its origin, its target, and the kind that a pawn promotes to.
SQUARE_MASK, TARGET_SHIFT, PROMOTION_SHIFT = 0b111111, 6, 12

FIRST_RANK, SECOND_RANK, SIXTH_RANK, LAST_RANK = (signed(0xFF << FILES * rank) for rank in (0, 1, 5, 7))
ALL_SQUARES = -1  # every bit is set
A_FILE = 0x0101010101010101
LIGHT_SQUARES = 0x55AA55AA55AA55AA


def _target_table(steps: list[tuple[int, int]]) -> np.ndarray:
    """Return, for each square, the bitboard of the squares at these (rank, file) offsets from it."""
    places = [divmod(square, FILES) for square in range(SQUARES)]
    return np.array(
        [
            signed(sum(1 << to for to, (r, f) in enumerate(places) if (r - rank, f - file) in steps))
            for rank, file in places
        ]
    )


# These four directions lead to higher bits, and the two diagonal ones come first. `_DIRECTIONS` adds their opposites.
RISING = [(1, 1), (1, -1), (1, 0), (0, 1)]
_DIRECTIONS = RISING + [(-ranks, -files) for ranks, files in RISING]
_RAYS = np.array([_target_table([(n * ranks, n * files) for n in range(1, FILES)]) for ranks, files in _DIRECTIONS])
_OPPOSITE = len(RISING)

PAWN_ATTACKS = _target_table(RISING[:2])
KING_ATTACKS = _target_table(_DIRECTIONS)
KNIGHT_ATTACKS = _target_table([(r, f) for r in (-2, -1, 1, 2) for f in (-2, -1, 1, 2) if abs(r) != abs(f)])


@compiled
def _line_attacks(direction: int, square: int, occupied: int) -> int:
    """Return the squares attacked in both directions along a line, up to and including the first piece each way.

    A ray that meets no piece uses h8 or a1 as its blocker, because no ray continues beyond those corners.
    """
    up, down = _RAYS[direction, square], _RAYS[direction + _OPPOSITE, square]
    beyond_up = _RAYS[direction, min(lowest_bit(up & occupied), SQUARES - 1)]
    beyond_down = _RAYS[direction + _OPPOSITE, highest_bit(down & occupied | 1)]
    return (up ^ beyond_up) | (down ^ beyond_down)


@compiled
def diagonal_attacks(square: int, occupied: int) -> int:
    """Return the squares that a bishop on `square` attacks."""
    return _line_attacks(0, square, occupied) | _line_attacks(1, square, occupied)


@compiled
def straight_attacks(square: int, occupied: int) -> int:
    """Return the squares that a rook on `square` attacks."""
    return _line_attacks(2, square, occupied) | _line_attacks(3, square, occupied)


@compiled
def piece_attacks(state: Words, square: int) -> int:
    """Return the squares attacked by the piece on `square`, which may be of either side but must not be a pawn."""
    if has(state[KNIGHTS], square):
        return KNIGHT_ATTACKS[square]
    if has(state[KINGS], square):
        return KING_ATTACKS[square]
    occupied = state[OWN] | state[OTHER]
    diagonal = diagonal_attacks(square, occupied) if has(state[DIAGONAL], square) else 0
    return diagonal | (straight_attacks(square, occupied) if has(state[STRAIGHT], square) else 0)


@compiled
def attackers_of(state: Words, square: int, occupied: int) -> int:
    """Return the pieces that attack a square, if only `occupied` squares block them. All pawns attack as opponents."""
    near = PAWN_ATTACKS[square] & state[PAWNS] | KNIGHT_ATTACKS[square] & state[KNIGHTS]
    near |= KING_ATTACKS[square] & state[KINGS]
    far = diagonal_attacks(square, occupied) & state[DIAGONAL] | straight_attacks(square, occupied) & state[STRAIGHT]
    return near | far


@compiled
def is_attacked(state: Words, square: int, occupied: int, attackers: int) -> bool:
    """Return whether any of the opposing `attackers` attacks the square."""
    return attackers_of(state, square, occupied) & attackers != 0


@compiled
def has(squares: int, square: int) -> bool:
    return shift_down(squares, square) & 1 != 0


@compiled
def of_kind(state: Words, kind: int) -> int:
    """Return the bitboard of both sides' pieces of one kind."""
    diagonal, straight = state[DIAGONAL], state[STRAIGHT]
    sliders = (diagonal & ~straight, straight & ~diagonal, diagonal & straight)
    return (state[PAWNS], state[KNIGHTS], *sliders, state[KINGS])[kind]


@compiled
def kind_on(state: Words, square: int) -> int:
    """Return the kind of piece on a square. An empty square gives PAWN, which is right for an en passant capture."""
    sliding = BISHOP * has(state[DIAGONAL], square) + ROOK * has(state[STRAIGHT], square)
    return min(sliding, QUEEN) + KNIGHT * has(state[KNIGHTS], square) + KING * has(state[KINGS], square)
