"""Kernels that generate the legal moves of chess. `search.rules` states their contract."""

import numpy as np

from search.bits import count_bits, lowest_bit, reverse_bytes, shift_down, without_lowest
from search.compiler import compiled, loops_are_short
from search.games.chess.attacks import capturers, diagonally_below
from search.games.chess.board import (
    ALL_SQUARES,
    BISHOP,
    DIAGONAL,
    FILES,
    FIRST_RANK,
    KINDS,
    KING,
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
    SQUARE_MASK,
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
from search.pointers import Words, advance
from search.rules import (
    ALL_MOVES,
    DRAWN,
    FORCED,
    IRREVERSIBLE,
    LOST,
    MOVE,
    NOISY,
    NOISY_MOVES,
    QUIET,
    QUIET_MOVES,
    STATE,
    TENSE,
    add_child,
    child_at,
)

KING_HOME = 4  # e1
# Each way to castle lists the rook's square, the king's target, and the bitboard of the squares between the two pieces.
CASTLINGS = ((7, 6, 0b01100000), (0, 2, 0b00001110))
_CASTLING_STEPS = 2  # the squares that the king moves
_VICTIM_WEIGHT = 8  # exceeds every kind's number, so that in an ordering hint the victim outweighs the attacker


@compiled
def status(sizes: Words, state: Words) -> int:
    """Return the outcome if the game is over, FORCED in check, TENSE if a capture or promotion is legal, or QUIET.

    FORCED keeps the quiescence search from standing pat while the king is in check.
    """
    if _has_insufficient_material(state):
        return DRAWN
    in_check, unsafe_movers = is_in_check(state), _unsafe_movers(state)
    if in_check:
        return FORCED if _can_move(state, state[OWN], False, unsafe_movers) else LOST
    if capturers(state) & ~unsafe_movers or _can_move(state, _noisy_movers(state), True, unsafe_movers):
        return TENSE
    can_push = (state[OWN] & state[PAWNS] & ~unsafe_movers) << FILES & ~(state[OWN] | state[OTHER])
    return QUIET if can_push or _can_move(state, state[OWN], False, unsafe_movers) else DRAWN


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    count = generate(sizes, state, children, np.int64(ALL_MOVES))
    for index in range(count):
        child = child_at(children, index, STATE_WORDS)
        make_move(sizes, state, child[MOVE], advance(child, STATE))
    return count


@compiled
def generate(sizes: Words, state: Words, children: Words, stage: int) -> int:
    pieces, unsafe_movers, count = (
        _noisy_movers(state) if stage == NOISY_MOVES else state[OWN],
        _unsafe_movers(state),
        0,
    )
    not_noisy = ~state[OTHER] if stage == QUIET_MOVES else ALL_SQUARES
    while pieces:
        origin = lowest_bit(pieces)
        pieces = without_lowest(pieces)
        wanted = _noisy_squares(state, origin) if stage == NOISY_MOVES else not_noisy
        targets, kind = _legal_targets(state, origin, wanted, unsafe_movers), kind_on(state, origin)
        while targets:
            target = lowest_bit(targets)
            targets = without_lowest(targets)
            promotes = kind == PAWN and has(LAST_RANK, target)
            for promotion in range(KNIGHT if promotes else PAWN, (QUEEN if promotes else PAWN) + 1):
                count += _list_move(state, kind, origin, target, promotion, stage, children, count)
    for rook, target, between in CASTLINGS:
        if (
            stage != NOISY_MOVES
            and has(state[RIGHTS], rook)
            and not between & (state[OWN] | state[OTHER])
            and _is_castling_path_safe(state, target)
        ):
            add_child(children, count, STATE_WORDS, KING_HOME | target << TARGET_SHIFT, 0, 0)
            count += 1
    return count


@compiled
def make_move(sizes: Words, state: Words, move: int, after: Words) -> None:
    origin, target = move & SQUARE_MASK, move >> TARGET_SHIFT & SQUARE_MASK
    origin_bit, target_bit, mover = 1 << origin, 1 << target, kind_on(state, origin)
    kind, kept = max(mover, move >> PROMOTION_SHIFT), ~(origin_bit | _victim(state, mover, target))
    rook_squares = 0
    if kind == KING and abs(target - origin) == _CASTLING_STEPS:
        rook_squares = 1 << CASTLINGS[int(target < origin)][0] | 1 << (origin + target) // 2
    after[OWN] = reverse_bytes(state[OTHER] & kept)
    after[OTHER] = reverse_bytes((state[OWN] & kept | target_bit) ^ rook_squares)
    after[PAWNS] = reverse_bytes(state[PAWNS] & kept | target_bit * (kind == PAWN))
    after[KNIGHTS] = reverse_bytes(state[KNIGHTS] & kept | target_bit * (kind == KNIGHT))
    after[DIAGONAL] = reverse_bytes(state[DIAGONAL] & kept | target_bit * (kind in (BISHOP, QUEEN)))
    after[STRAIGHT] = reverse_bytes((state[STRAIGHT] & kept | target_bit * (kind in (ROOK, QUEEN))) ^ rook_squares)
    after[KINGS] = reverse_bytes(state[KINGS] & kept | target_bit * (kind == KING))
    after[RIGHTS] = reverse_bytes(state[RIGHTS] & kept & ~SIXTH_RANK & ~(FIRST_RANK if kind == KING else 0))
    if kind == PAWN and target == origin + 2 * FILES:
        set_en_passant_square(after, (origin + FILES) ^ OTHER_SIDE)


@compiled
def null_move(sizes: Words, state: Words, after: Words) -> int:
    """Give the move to the opponent, unless the mover has only pawns beside its king, where zugzwang is common."""
    if not state[OWN] & ~(state[PAWNS] | state[KINGS]):
        return 0
    after[OWN], after[OTHER] = reverse_bytes(state[OTHER]), reverse_bytes(state[OWN])
    for word in range(PAWNS, RIGHTS):
        after[word] = reverse_bytes(state[word])
    after[RIGHTS] = reverse_bytes(state[RIGHTS] & ~SIXTH_RANK)
    return 1


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    """Write the network's inputs: a bitboard for each of the mover's six kinds of piece, and then the opponent's."""
    for kind in range(KINDS):
        bits[kind], bits[KINDS + kind] = of_kind(state, kind) & state[OWN], of_kind(state, kind) & state[OTHER]


@compiled
def is_in_check(state: Words) -> bool:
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
def _noisy_movers(state: Words) -> int:
    """Return the pieces that could capture or promote, if their king's safety did not matter."""
    pawns = diagonally_below(state[RIGHTS] & SIXTH_RANK) | shift_down(LAST_RANK, FILES)
    return capturers(state) | pawns & state[PAWNS] & state[OWN]


@compiled
def _can_move(state: Words, pieces: int, only_noisily: bool, unsafe_movers: int) -> bool:
    """Say whether any of these pieces has a legal move."""
    while pieces:
        origin = lowest_bit(pieces)
        if _legal_targets(state, origin, _noisy_squares(state, origin) if only_noisily else ALL_SQUARES, unsafe_movers):
            return True
        pieces = without_lowest(pieces)
    return False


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
def _victim(state: Words, kind: int, target: int) -> int:
    """Return the bitboard of the piece that a move to `target` by this kind of piece captures, or 0."""
    en_passant = kind == PAWN and has(state[RIGHTS] & SIXTH_RANK, target)
    return 1 << target - FILES if en_passant else 1 << target & state[OTHER]


@compiled
def _list_move(
    state: Words, kind: int, origin: int, target: int, promotion: int, stage: int, children: Words, index: int
) -> bool:
    """Write a move as child number `index`, and say whether it belongs to the stage.

    `promotion` is PAWN for a move that does not promote.
    """
    victim = _victim(state, kind, target)
    is_noisy = victim != 0 or promotion == QUEEN
    flags = (IRREVERSIBLE if victim or kind == PAWN else 0) | (NOISY if is_noisy else 0)
    # Captures are ordered by MVV-LVA: the most valuable victim first, and then the least valuable attacker.
    hint = _VICTIM_WEIGHT * (kind_on(state, target) + 1) - kind if victim else 0
    hint += _VICTIM_WEIGHT * QUEEN * (promotion == QUEEN)
    add_child(children, index, STATE_WORDS, origin | target << TARGET_SHIFT | promotion << PROMOTION_SHIFT, flags, hint)
    return stage != (QUIET_MOVES if is_noisy else NOISY_MOVES)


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
