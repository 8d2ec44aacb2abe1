"""What a network is told of a backgammon position beyond its men: numbers that follow from the rules and the dice.

Each number is written as two inputs, one for its quotient by `_FINE` and one for the remainder.
"""

import numpy as np

from search.bits import WORD_BITS, count_bits, highest_bit, lowest_bit, reverse_bits, shift_down, without_lowest
from search.compiler import compiled
from search.games.backgammon.board import (
    AT_HOME,
    BAR,
    DIGITS,
    IN_PLAY,
    MEN,
    ON_POINTS,
    OTHER,
    PLACES,
    men_in,
    occupied,
    pips,
    stacked,
)
from search.games.backgammon.moves import FACES, MAX_STEPS
from search.pointers import Words

_FINE, _COARSE = 4, 12
_LARGEST = _FINE * _COARSE - 1
_NUMBERS = 2 * 8 + 2  # eight for each side, and the lead in the race on two scales
_HIGH, _LOW = np.array([(high, low) for high in range(1, FACES + 1) for low in range(1, high + 1)]).T.copy()
FLAGS = _NUMBERS * (_FINE + _COARSE)


@compiled
def derive(sizes: Words, state: Words, bits: Words) -> None:
    lead = pips(state, OTHER) - pips(state, 0)
    race = (lead + _LARGEST // 2, lead // 5 + _LARGEST // 2)
    first = 2 * sizes[MEN] * PLACES
    for number in _prospects(state, 0) + _prospects(state, OTHER) + race:
        coarse, fine = divmod(max(min(number, _LARGEST), 0), _FINE)
        for flag in (first + coarse, first + _COARSE + fine):
            bits[flag // WORD_BITS] |= 1 << flag % WORD_BITS
        first += _FINE + _COARSE


@compiled
def _prospects(state: Words, side: int) -> tuple[int, int, int, int, int, int, int, int]:
    """Return what one side could do if it rolled now, in rolls out of 36, and how far it has come."""
    men = men_in(state)
    own, held = occupied(men) >> side & IN_PLAY, stacked(men) >> side & IN_PLAY
    theirs, blocked = _turned(occupied(men) >> OTHER - side), _turned(stacked(men) >> OTHER - side)
    open_points, blots, rearmost = ON_POINTS & ~blocked, theirs & ~blocked & ON_POINTS, highest_bit(own | 1)
    on_bar = (own >> BAR) + (held >> BAR)

    # 1. The rolls that hit a man, the pips that it loses, the rolls that could hit two, and those that move the
    #    rearmost man by both dice.
    hits = loss = double_hits = escapes = 0
    for roll in range(len(_HIGH)):
        high, low = _HIGH[roll], _LOW[roll]
        ways, hit = 1 + (high != low), blots & _reach(own & ON_POINTS, on_bar, open_points, high, low)
        hits, loss = hits + ways * (hit != 0), loss + ways * highest_bit(hit | 1)
        double_hits += ways * (without_lowest(hit) != 0)
        escapes += ways * (~(blocked << high & blocked << low | blocked << high + low) >> rearmost & 1)

    # 2. The pips that it needs to pass the opponent's last man, and its longest row of points.
    last, contact, row, longest = lowest_bit(theirs | 1 << BAR), 0, held & ON_POINTS, 0
    for digit in range(DIGITS):
        behind = state[digit] >> side & IN_PLAY & -(2 << last)
        while behind:
            contact, behind = contact + (lowest_bit(behind) - last << digit), without_lowest(behind)
    while row:
        row, longest = row & row >> 1, longest + 1
    closed = count_bits(held & AT_HOME)
    return hits, loss // 12, double_hits, escapes, rearmost, (contact + 3) // 4, _FINE * longest, _FINE * closed


@compiled
def _reach(own: int, on_bar: int, open_points: int, high: int, low: int) -> int:
    """Return the points on which some man can land by this roll. Up to two men on the bar are allowed for."""
    first, free = 1 << BAR if on_bar else own, own if on_bar < 2 else 0
    by_high, by_low = first >> high & open_points, first >> low & open_points
    second = (by_high | free if by_high else 0) >> low | (by_low | free if by_low else 0) >> high
    landed = by_high | by_low | (second & open_points if on_bar < 2 else 0)
    for _ in range(MAX_STEPS - 2):
        landed |= (landed | own) >> high & open_points if high == low and landed else 0
    return landed


@compiled
def _turned(places: int) -> int:
    """Return the opponent's places in play, as this side numbers them. Its bar becomes place 0."""
    return shift_down(reverse_bits(places & IN_PLAY), WORD_BITS - 1 - BAR)
