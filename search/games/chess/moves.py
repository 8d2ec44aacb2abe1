"""The moves of chess, compiled."""

from search.bits import count_bits, lowest_bit, reverse_bytes, without_lowest
from search.compiler import compiled, loops_are_short
from search.games.chess.board import (
    BISHOP,
    DIAGONAL,
    FILES,
    FIRST_RANK,
    KINDS,
    KINGS,
    KNIGHT,
    KNIGHTS,
    LAST_RANK,
    LIGHT_SQUARES,
    OTHER,
    OTHER_SIDE,
    OWN,
    PAWN,
    PAWN_ATTACKS,
    PAWNS,
    PROMOTION_SHIFT,
    QUEEN,
    RIGHTS,
    ROOK,
    SECOND_RANK,
    SIXTH_RANK,
    STATE_WORDS,
    STRAIGHT,
    TARGET_SHIFT,
    diagonal_attacks,
    has,
    is_attacked,
    kind_on,
    of_kind,
    piece_attacks,
    straight_attacks,
)
from search.pointers import Words
from search.rules import DRAWN, FORCED, IRREVERSIBLE, LOST, NOISY, QUIET, TENSE, add_child

KING_HOME = 4
# For each way to castle: the rook's square, the king's target, and the squares between the two pieces.
CASTLINGS = ((7, 6, 0b01100000), (0, 2, 0b00001110))


@compiled
def status(sizes: Words, state: Words) -> int:
    """A king in check may not stand pat."""
    if _cannot_be_won(state):
        return DRAWN
    in_check, suspects = is_in_check(state), _suspects(state)
    pieces, can_move = state[OWN], False
    while pieces:
        origin = lowest_bit(pieces)
        pieces = without_lowest(pieces)
        noisy = _noisy_squares(state, origin)
        targets = _legal_targets(state, origin, noisy if can_move else -1, suspects)
        if targets and in_check:
            return FORCED
        if targets & noisy:
            return TENSE
        can_move |= targets != 0
    return QUIET if can_move else LOST if in_check else DRAWN


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    pieces, suspects, count = state[OWN], _suspects(state), 0
    while pieces:
        origin = lowest_bit(pieces)
        pieces = without_lowest(pieces)
        targets = _legal_targets(state, origin, -1, suspects)
        while targets:
            target = lowest_bit(targets)
            targets = without_lowest(targets)
            promotes = has(state[PAWNS], origin) and has(LAST_RANK, target)
            for promotion in range(KNIGHT if promotes else PAWN, (QUEEN if promotes else PAWN) + 1):
                _add_move(state, origin, target, promotion, children, count)
                count += 1
    for rook, target, between in CASTLINGS:
        if has(state[RIGHTS], rook) and not between & (state[OWN] | state[OTHER]) and _is_safe_way(state, target):
            child, rook_squares = _add_move(state, KING_HOME, target, PAWN, children, count), 1 << rook
            rook_squares = reverse_bytes(rook_squares | 1 << (KING_HOME + target) // 2)
            child[OTHER] ^= rook_squares
            child[STRAIGHT] ^= rook_squares
            count += 1
    return count


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    for kind in range(KINDS):
        bits[kind], bits[KINDS + kind] = of_kind(state, kind) & state[OWN], of_kind(state, kind) & state[OTHER]


@compiled
def is_in_check(state: Words) -> bool:
    return is_attacked(state, lowest_bit(state[KINGS] & state[OWN]), state[OWN] | state[OTHER], state[OTHER])


@compiled
def _cannot_be_won(state: Words) -> bool:
    """Besides the kings there is one knight at most, or only bishops on squares of one colour."""
    bishops = state[DIAGONAL]
    if state[PAWNS] | state[STRAIGHT]:
        return False
    if state[KNIGHTS]:
        return count_bits(state[KNIGHTS] | bishops) == 1
    return not (bishops & LIGHT_SQUARES and bishops & ~LIGHT_SQUARES)


@compiled
def _suspects(state: Words) -> int:
    """The pieces whose moves might leave their king in check: all if it is, else itself and those in line with it."""
    king, occupied = state[KINGS] & state[OWN], state[OWN] | state[OTHER]
    square = lowest_bit(king)
    diagonal = diagonal_attacks(square, state[OTHER])
    straight = straight_attacks(square, state[OTHER])
    shields = (diagonal if diagonal & state[OTHER] & state[DIAGONAL] else 0) | (
        straight if straight & state[OTHER] & state[STRAIGHT] else 0
    )
    return -1 if is_attacked(state, square, occupied, state[OTHER]) else king | shields


@compiled
def _noisy_squares(state: Words, origin: int) -> int:
    """Where a piece would capture or promote."""
    return state[OTHER] | (state[RIGHTS] & SIXTH_RANK | LAST_RANK if has(state[PAWNS], origin) else 0)


@compiled
def _legal_targets(state: Words, origin: int, wanted: int, suspects: int) -> int:
    """Those of the `wanted` squares that the piece can move to, castling aside."""
    piece, empty, in_passing = 1 << origin, ~(state[OWN] | state[OTHER]), 0
    if piece & state[PAWNS]:
        step, in_passing = piece << FILES & empty, PAWN_ATTACKS[origin] & state[RIGHTS] & SIXTH_RANK
        targets = step | (step << FILES & empty if piece & SECOND_RANK else 0)
        targets |= PAWN_ATTACKS[origin] & state[OTHER] | in_passing
    else:
        targets = piece_attacks(state, origin) & ~state[OWN]
    targets &= wanted
    doubtful = targets if piece & suspects else targets & in_passing
    while doubtful:
        target = lowest_bit(doubtful)
        doubtful = without_lowest(doubtful)
        victim = 1 << (target - FILES if has(in_passing, target) else target)
        king = target if piece & state[KINGS] else lowest_bit(state[KINGS] & state[OWN])
        if is_attacked(state, king, ~(empty | piece | victim) | 1 << target, state[OTHER] & ~victim):
            targets ^= 1 << target
    return targets


@compiled
def _is_safe_way(state: Words, target: int) -> bool:
    """A king may not castle out of, through or into check."""
    for square in range(min(KING_HOME, target), max(KING_HOME, target) + 1):
        if is_attacked(state, square, state[OWN] | state[OTHER], state[OTHER]):
            return False
    return True


@compiled
def _add_move(state: Words, origin: int, target: int, promotion: int, children: Words, index: int) -> Words:
    left, entered, kind = 1 << origin, 1 << target, kind_on(state, origin)
    in_passing = kind == PAWN and entered & state[RIGHTS] & SIXTH_RANK != 0
    victim = 1 << target - FILES if in_passing else entered & state[OTHER]
    flags = (IRREVERSIBLE if victim or kind == PAWN else 0) | (NOISY if victim or promotion == QUEEN else 0)
    # The most valuable victim first, by the least valuable attacker.
    hint = (FILES * (kind_on(state, target) + 1) - kind if victim else 0) + FILES * QUEEN * (promotion == QUEEN)
    move = origin | target << TARGET_SHIFT | promotion << PROMOTION_SHIFT
    child = add_child(children, index, STATE_WORDS, move, flags, hint)

    kind, kept = max(kind, promotion), ~(left | victim)
    child[OWN], child[OTHER] = reverse_bytes(state[OTHER] & kept), reverse_bytes(state[OWN] & kept | entered)
    child[PAWNS] = reverse_bytes(state[PAWNS] & kept | entered * (kind == PAWN))
    child[KNIGHTS] = reverse_bytes(state[KNIGHTS] & kept | entered * (kind == KNIGHT))
    child[DIAGONAL] = reverse_bytes(state[DIAGONAL] & kept | entered * (kind in (BISHOP, QUEEN)))
    child[STRAIGHT] = reverse_bytes(state[STRAIGHT] & kept | entered * (kind in (ROOK, QUEEN)))
    child[KINGS] = reverse_bytes(state[KINGS] & kept | entered * (left & state[KINGS] != 0))
    child[RIGHTS] = reverse_bytes(state[RIGHTS] & kept & ~SIXTH_RANK & ~(FIRST_RANK if left & state[KINGS] else 0))
    if kind == PAWN and target == origin + 2 * FILES:
        offer_in_passing(child, (origin + FILES) ^ OTHER_SIDE)
    return child


@compiled
def offer_in_passing(state: Words, square: int) -> None:
    """Note the square that a pawn has skipped only if it can be taken there, so that equal positions stay equal."""
    loops_are_short()
    state[RIGHTS] |= 1 << square
    for taker in (square - FILES - 1, square - FILES + 1):
        if has(state[OWN] & state[PAWNS], taker) and _legal_targets(state, taker, 1 << square, -1):
            return
    state[RIGHTS] ^= 1 << square
