"""Lays out a backgammon position, and holds the kernels that only read one.

Each side numbers its own places: 0 is off the board, 1 to 24 are the points in the order opposite to its travel, and 25
is the bar. So one side's point p is the other's point 25 - p.

A place's count of men has four binary digits, and each digit has a word of its own (bit slicing). In each word, bit p
is for the mover's place p, and bit `OTHER` + p for the opponent's. One operation then works on all the places at once.
A fifth word holds the dice, as in 31, or 0 before they are rolled.
"""

from collections.abc import Sequence

from search.bits import WORD_BITS, count_bits, lowest_bit, without_lowest
from search.compiler import compiled
from search.pointers import Reals, Struct, Words
from search.position import State
from search.rules import CHANCE, FORCED, LOST, WON

OFF, HOME, POINTS, BAR, PLACES = 0, 6, 24, 25, 26
OTHER = 32
DIGITS = DICE = 4  # the words of the counts come first, and then that of the dice
STATE_WORDS = 5
MEN, FEATURE_WORDS, OPENING = range(3)  # `sizes` holds the first two, and then the words of the opening's men
SINGLE, GAMMON, BACKGAMMON = 1, 2, 3  # the points for each kind of win
PIP, BLOT, POINT, HOME_POINT, BORNE_OFF = range(5)  # the indices of the heuristic's weights

ONE_SIDE = (1 << PLACES) - 1
IN_PLAY = ONE_SIDE & ~(1 << OFF)
ON_POINTS = IN_PLAY & ~(1 << BAR)
AT_HOME = (1 << HOME + 1) - 2
_FAR_BEHIND = IN_PLAY & -(1 << BAR - HOME)  # in the opponent's home board, or on the bar

Men = tuple[int, int, int, int]  # the four words of the counts
Board = tuple[tuple[int, ...], tuple[int, ...]]  # the count on each place, for the mover and for its opponent


def state_of(board: Sequence[Sequence[int]], dice: int = 0) -> State:
    """Pack the two sides' counts and the dice into a state."""
    counts = [(side * OTHER + place, count) for side in range(2) for place, count in enumerate(board[side])]
    return (*(sum((count >> digit & 1) << bit for bit, count in counts) for digit in range(DIGITS)), dice)


def board_of(state: Sequence[int]) -> Board:
    """Unpack a state's counts."""
    ones, twos, fours, eights = state[:DIGITS]
    own, other = (
        tuple((ones >> b & 1) + 2 * (twos >> b & 1) + 4 * (fours >> b & 1) + 8 * (eights >> b & 1) for b in bits)
        for bits in (range(PLACES), range(OTHER, OTHER + PLACES))
    )
    return own, other


@compiled
def men_in(words: Words) -> Men:
    return words[0], words[1], words[2], words[3]


@compiled
def occupied(men: Men) -> int:
    """Return the places that hold a man."""
    return men[0] | men[1] | men[2] | men[3]


@compiled
def stacked(men: Men) -> int:
    """Return the places that hold two men or more."""
    return men[1] | men[2] | men[3]


@compiled
def with_man(men: Men, places: int) -> Men:
    """Add a man to each of these places. A digit changes if all the lower ones carry."""
    ones, twos, fours, eights = men
    return ones ^ places, twos ^ places & ones, fours ^ places & ones & twos, eights ^ places & ones & twos & fours


@compiled
def without_man(men: Men, places: int) -> Men:
    """Take a man from each of these places. A digit changes if all the lower ones borrow."""
    ones, twos, fours, eights = men
    past_ones, past_twos = places & ~ones, places & ~(ones | twos)
    return ones ^ places, twos ^ past_ones, fours ^ past_twos, eights ^ past_twos & ~fours


@compiled
def status(sizes: Words, state: Words) -> int:
    """Return who has borne off every man, if anyone has. A position is evaluated before its roll, and never after."""
    places = occupied(men_in(state))
    if not places >> OTHER & IN_PLAY:
        return LOST
    if not places & IN_PLAY:
        return WON
    return FORCED if state[DICE] else CHANCE


@compiled
def payoff(sizes: Words, state: Words) -> int:
    """Return the points of a finished game, which depend on how far the loser has come."""
    places = occupied(men_in(state))
    has_won = not places & IN_PLAY
    loser = places >> OTHER if has_won else places
    points = SINGLE if loser >> OFF & 1 else BACKGAMMON if loser & _FAR_BEHIND else GAMMON
    return points if has_won else -points


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    """Write an input for each side, each place and each n, which says that the place holds at least n men."""
    for word in range(sizes[FEATURE_WORDS]):
        bits[word] = 0
    men = men_in(state)
    for height in range(sizes[MEN]):
        places = occupied(men)
        if not places:
            break
        _set_plane(bits, height, places & ONE_SIDE)
        _set_plane(bits, sizes[MEN] + height, places >> OTHER)
        men = without_man(men, places)


@compiled
def _set_plane(bits: Words, plane: int, places: int) -> None:
    word, shift = divmod(plane * PLACES, WORD_BITS)
    bits[word] |= places << shift
    if shift > WORD_BITS - PLACES:
        bits[word + 1] |= places >> WORD_BITS - shift


@compiled
def pips(state: Words, side: int) -> int:
    """Return how far the men of one side still have to go. `side` is 0 or `OTHER`."""
    total = 0
    for digit in range(DIGITS):
        places = state[digit] >> side & ONE_SIDE
        while places:
            total += lowest_bit(places) << digit
            places = without_lowest(places)
    return total


@compiled
def pip_lead(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Evaluate the mover's lead in the race."""
    return weights[PIP] * (pips(state, OTHER) - pips(state, 0))


@compiled
def structure(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Evaluate the race, the blots, the points held and the men borne off."""
    men, value = men_in(state), pip_lead(rules, state, dimensions, weights)
    for side in (0, OTHER):
        held, off = stacked(men) >> side & ON_POINTS, 0
        for digit in range(DIGITS):
            off += (state[digit] >> side + OFF & 1) << digit
        terms = weights[BLOT] * count_bits(occupied(men) >> side & ON_POINTS & ~held) + weights[BORNE_OFF] * off
        terms += weights[POINT] * count_bits(held) + weights[HOME_POINT] * count_bits(held & AT_HOME)
        value += -terms if side else terms
    return value
