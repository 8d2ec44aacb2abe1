"""These kernels generate the legal moves of chess."""

from search.bits import count_bits, lowest_bit, reverse_bytes, without_lowest
from search.compiler import compiled, loops_are_short
from search.games.chess.board import (
    ALL_SQUARES,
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

KING_HOME = 4  # e1
# Each way to castle lists the rook's square, the king's target, and the bitboard of the squares between the two pieces.
CASTLINGS = ((7, 6, 0b01100000), (0, 2, 0b00001110))
_VICTIM_WEIGHT = 8  # exceeds every kind's number, so that in an ordering hint the victim outweighs the attacker


@compiled
def status(sizes: Words, state: Words) -> int:
    """Return the outcome if the game is over, FORCED in check, TENSE if a capture or promotion is legal, or QUIET.

    FORCED keeps the quiescence search from standing pat while the king is in check.
    """
    if _has_insufficient_material(state):
        return DRAWN
    in_check, unsafe_movers = is_in_check(state), _unsafe_movers(state)
    pieces, can_move = state[OWN], False
    while pieces:
        origin = lowest_bit(pieces)
        pieces = without_lowest(pieces)
        noisy = _noisy_squares(state, origin)
        targets = _legal_targets(state, origin, noisy if can_move else ALL_SQUARES, unsafe_movers)
        if targets and in_check:
            return FORCED
        if targets & noisy:
            return TENSE
        can_move |= targets != 0
    return QUIET if can_move else LOST if in_check else DRAWN


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    """Write the successor of each legal move, and return how many there are."""
    pieces, unsafe_movers, count = state[OWN], _unsafe_movers(state), 0
    while pieces:
        origin = lowest_bit(pieces)
        pieces = without_lowest(pieces)
        targets = _legal_targets(state, origin, ALL_SQUARES, unsafe_movers)
        while targets:
            target = lowest_bit(targets)
            targets = without_lowest(targets)
            promotes = has(state[PAWNS], origin) and has(LAST_RANK, target)
            for promotion in range(KNIGHT if promotes else PAWN, (QUEEN if promotes else PAWN) + 1):
                _add_move(state, origin, target, promotion, children, count)
                count += 1
    for rook, target, between in CASTLINGS:
        if (
            has(state[RIGHTS], rook)
            and not between & (state[OWN] | state[OTHER])
            and _is_castling_path_safe(state, target)
        ):
            child, rook_squares = _add_move(state, KING_HOME, target, PAWN, children, count), 1 << rook
            rook_squares = reverse_bytes(rook_squares | 1 << (KING_HOME + target) // 2)
            child[OTHER] ^= rook_squares
            child[STRAIGHT] ^= rook_squares
            count += 1
    return count


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    """Write the network's inputs: a bitboard for each of the mover's six kinds of piece, and then the opponent's."""
    for kind in range(KINDS):
        bits[kind], bits[KINDS + kind] = of_kind(state, kind) & state[OWN], of_kind(state, kind) & state[OTHER]


@compiled
def is_in_check(state: Words) -> bool:
    """Return whether the side to move is in check."""
    return is_attacked(state, lowest_bit(state[KINGS] & state[OWN]), state[OWN] | state[OTHER], state[OTHER])


@compiled
def _has_insufficient_material(state: Words) -> bool:
    """Return whether, besides the kings, there is at most one knight, or only bishops on squares of one colour."""
    bishops = state[DIAGONAL]
    if state[PAWNS] | state[STRAIGHT]:
        return False
    if state[KNIGHTS]:
        return count_bits(state[KNIGHTS] | bishops) == 1
    return not (bishops & LIGHT_SQUARES and bishops & ~LIGHT_SQUARES)


@compiled
def _unsafe_movers(state: Words) -> int:
    """Return a bitboard that covers every piece whose move might leave its own king in check.

    In check, that is every piece. Otherwise it is the king, and the pieces that might be pinned to it.
    """
    king, occupied = state[KINGS] & state[OWN], state[OWN] | state[OTHER]
    square = lowest_bit(king)
    diagonal = diagonal_attacks(square, state[OTHER])
    straight = straight_attacks(square, state[OTHER])
    maybe_pinned = (diagonal if diagonal & state[OTHER] & state[DIAGONAL] else 0) | (
        straight if straight & state[OTHER] & state[STRAIGHT] else 0
    )
    return ALL_SQUARES if is_attacked(state, square, occupied, state[OTHER]) else king | maybe_pinned


@compiled
def _noisy_squares(state: Words, origin: int) -> int:
    """Return the squares where the piece on `origin` would capture or promote, if it could move there."""
    return state[OTHER] | (state[RIGHTS] & SIXTH_RANK | LAST_RANK if has(state[PAWNS], origin) else 0)


@compiled
def _legal_targets(state: Words, origin: int, wanted: int, unsafe_movers: int) -> int:
    """Return the `wanted` squares that the piece on `origin` can legally move to, apart from castling."""
    piece, empty, en_passant = 1 << origin, ~(state[OWN] | state[OTHER]), 0
    if piece & state[PAWNS]:
        step, en_passant = piece << FILES & empty, PAWN_ATTACKS[origin] & state[RIGHTS] & SIXTH_RANK
        targets = step | (step << FILES & empty if piece & SECOND_RANK else 0)
        targets |= PAWN_ATTACKS[origin] & state[OTHER] | en_passant
    else:
        targets = piece_attacks(state, origin) & ~state[OWN]
    targets &= wanted
    unverified = targets if piece & unsafe_movers else targets & en_passant
    while unverified:
        target = lowest_bit(unverified)
        unverified = without_lowest(unverified)
        victim = 1 << (target - FILES if has(en_passant, target) else target)
        king = target if piece & state[KINGS] else lowest_bit(state[KINGS] & state[OWN])
        if is_attacked(state, king, ~(empty | piece | victim) | 1 << target, state[OTHER] & ~victim):
            targets ^= 1 << target
    return targets


@compiled
def _is_castling_path_safe(state: Words, target: int) -> bool:
    """Return whether the king can castle to `target` without moving out of, through or into check."""
    for square in range(min(KING_HOME, target), max(KING_HOME, target) + 1):
        if is_attacked(state, square, state[OWN] | state[OTHER], state[OTHER]):
            return False
    return True


@compiled
def _add_move(state: Words, origin: int, target: int, promotion: int, children: Words, index: int) -> Words:
    """Write successor number `index`, from the next mover's point of view, and return its state.

    `promotion` is PAWN for a move that does not promote. In castling, the caller moves the rook.
    """
    origin_bit, target_bit, kind = 1 << origin, 1 << target, kind_on(state, origin)
    en_passant = kind == PAWN and target_bit & state[RIGHTS] & SIXTH_RANK != 0
    victim = 1 << target - FILES if en_passant else target_bit & state[OTHER]
    flags = (IRREVERSIBLE if victim or kind == PAWN else 0) | (NOISY if victim or promotion == QUEEN else 0)
    # Captures are ordered by MVV-LVA: the most valuable victim first, and then the least valuable attacker.
    hint = _VICTIM_WEIGHT * (kind_on(state, target) + 1) - kind if victim else 0
    hint += _VICTIM_WEIGHT * QUEEN * (promotion == QUEEN)
    move = origin | target << TARGET_SHIFT | promotion << PROMOTION_SHIFT
    child = add_child(children, index, STATE_WORDS, move, flags, hint)

    kind, kept = max(kind, promotion), ~(origin_bit | victim)
    child[OWN], child[OTHER] = reverse_bytes(state[OTHER] & kept), reverse_bytes(state[OWN] & kept | target_bit)
    child[PAWNS] = reverse_bytes(state[PAWNS] & kept | target_bit * (kind == PAWN))
    child[KNIGHTS] = reverse_bytes(state[KNIGHTS] & kept | target_bit * (kind == KNIGHT))
    child[DIAGONAL] = reverse_bytes(state[DIAGONAL] & kept | target_bit * (kind in (BISHOP, QUEEN)))
    child[STRAIGHT] = reverse_bytes(state[STRAIGHT] & kept | target_bit * (kind in (ROOK, QUEEN)))
    child[KINGS] = reverse_bytes(state[KINGS] & kept | target_bit * (origin_bit & state[KINGS] != 0))
    child[RIGHTS] = reverse_bytes(
        state[RIGHTS] & kept & ~SIXTH_RANK & ~(FIRST_RANK if origin_bit & state[KINGS] else 0)
    )
    if kind == PAWN and target == origin + 2 * FILES:
        set_en_passant_square(child, (origin + FILES) ^ OTHER_SIDE)
    return child


@compiled
def set_en_passant_square(state: Words, square: int) -> None:
    """Store the square that a pawn has just passed over, but only if an en passant capture there is legal.

    Otherwise two positions that the repetition rule treats as equal would have different states.
    """
    loops_are_short()
    state[RIGHTS] |= 1 << square
    for taker in (square - FILES - 1, square - FILES + 1):
        if has(state[OWN] & state[PAWNS], taker) and _legal_targets(state, taker, 1 << square, ALL_SQUARES):
            return
    state[RIGHTS] ^= 1 << square
