"""Lists the rolls of the dice, and the legal plays of a roll.

A play has up to four steps, each of which moves one man by one die. Its code holds `STEP_BITS` bits for each step, the
last step lowest: the origin, the target, and whether it hits. A roll's code is `ROLL` plus the dice, as in 31.
"""

from search.bits import WORD_BITS, highest_bit, reverse_bits, shift_down
from search.compiler import compiled, loops_are_short
from search.games.backgammon.board import (
    AT_HOME,
    BAR,
    DICE,
    DIGITS,
    IN_PLAY,
    OFF,
    ON_POINTS,
    ONE_SIDE,
    OPENING,
    OTHER,
    STATE_WORDS,
    Men,
    men_in,
    occupied,
    stacked,
    with_man,
    without_man,
)
from search.pointers import Words, advance
from search.rules import EXTRA_TURN, FLAGS, HINT, IRREVERSIBLE, MOVE, STATE, add_child, child_at, copy_words

FACES, MAX_STEPS = 6, 4
PLACE_BITS, STEP_BITS = 5, 11
ROLL = 1 << MAX_STEPS * STEP_BITS
# A roll has at most 3,060 plays. The unfinished ones that lead to them need room too.
ROOM = 3_900

# An unfinished play is kept as a child, whose flags and hint hold the next step's highest origin, and its die.
_HIGHEST, _DIE = FLAGS, HINT


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    """Write the rolls, or the plays of the dice that were rolled, and return how many there are."""
    return _plays(state, children) if state[DICE] else _rolls(sizes, state, children)


@compiled
def _rolls(sizes: Words, state: Words, children: Words) -> int:
    """Write each roll, weighted by the ways in which it can fall. The opening roll is never a double."""
    count, is_opening = 0, men_in(state) == men_in(advance(sizes, OPENING))
    for high in range(1, FACES + 1):
        for low in range(1, high + 1 - is_opening):
            dice = 10 * high + low
            after = add_child(children, count, STATE_WORDS, ROLL + dice, IRREVERSIBLE | EXTRA_TURN, 1 + (high != low))
            copy_words(state, after, DIGITS)
            after[DICE] = dice
            count += 1
    return count


@compiled
def _plays(state: Words, children: Words) -> int:
    """Write one play for each position that the roll can lead to.

    The plays grow one step at a time, all together. The last round that finds any has those which use the most dice, as
    the rules demand. Each play moves its rearmost man first, which spares trying the same steps in another order.
    """
    loops_are_short()
    high, low = divmod(state[DICE], 10)
    men = men_in(state)
    open_points = ON_POINTS & ~shift_down(reverse_bits(stacked(men) >> OTHER), WORD_BITS - 1 - BAR)

    # 1. Begin with an empty play for each order of the dice.
    _add_play(children, 0, 0, men, BAR, high)
    _add_play(children, 1, 0, men, BAR, low)
    first, end, steps = 0, 1 + (high != low), 0

    # 2. Extend every play by every legal step.
    while steps < (MAX_STEPS if high == low else 2):
        count = end
        for index in range(first, end):
            play = child_at(children, index, STATE_WORDS)
            men, die = men_in(advance(play, STATE)), play[_DIE]
            origins = _origins(men, die, open_points) & (2 << play[_HIGHEST]) - 1
            while origins:
                origin = highest_bit(origins)
                origins ^= 1 << origin
                after, step = _step(men, origin, die)
                if high == low or steps == 0 or _is_new(children, end, count, after):
                    _add_play(children, count, play[MOVE] << STEP_BITS | step, after, origin, high + low - die)
                    count += 1
        if count == end:
            break
        first, end, steps = end, count, steps + 1

    # 3. Keep the finished plays, seen from the opponent's side. If only one die can be played, the higher comes first.
    count, die_left = 0, child_at(children, first, STATE_WORDS)[_DIE]
    for index in range(first, end):
        play = child_at(children, index, STATE_WORDS)
        if steps > 1 or play[_DIE] == die_left:
            men = men_in(advance(play, STATE))
            after = add_child(children, count, STATE_WORDS, play[MOVE], IRREVERSIBLE, 0)
            for digit in range(DIGITS):
                after[digit] = (men[digit] & ONE_SIDE) << OTHER | men[digit] >> OTHER
            after[DICE] = 0
            count += 1
    return count


@compiled
def _origins(men: Men, die: int, open_points: int) -> int:
    """Return the places from which a man can move by this die."""
    own = occupied(men) & IN_PLAY
    origins = (1 << BAR if own >> BAR else own) & open_points << die
    if own and not own & ~AT_HOME:  # a die that is higher than needed bears off the rearmost man
        origins |= own & 1 << min(die, highest_bit(own))
    return origins


@compiled
def _step(men: Men, origin: int, die: int) -> tuple[Men, int]:
    """Return the men after one step, and the step's code."""
    target = max(origin - die, OFF)
    men, blot = with_man(without_man(men, 1 << origin), 1 << target), 1 << OTHER + BAR - target
    hits = target != OFF and occupied(men) & blot != 0
    if hits:
        men = with_man(without_man(men, blot), 1 << OTHER + BAR)
    return men, (origin << PLACE_BITS | target) << 1 | hits


@compiled
def _add_play(children: Words, index: int, code: int, men: Men, highest: int, die: int) -> None:
    words = add_child(children, index, STATE_WORDS, code, highest, die)
    for digit in range(DIGITS):
        words[digit] = men[digit]


@compiled
def _is_new(children: Words, first: int, end: int, men: Men) -> bool:
    for index in range(first, end):  # noqa: SIM110  (Numba has no `all`)
        if men_in(advance(child_at(children, index, STATE_WORDS), STATE)) == men:
            return False
    return True


def steps_in(code: int) -> list[tuple[int, int, bool]]:
    """Return each step of a play as its origin, its target, and whether it hits."""
    steps = []
    while code:
        code, step = divmod(code, 1 << STEP_BITS)
        origin, target = divmod(step >> 1, 1 << PLACE_BITS)
        steps.append((origin, target, bool(step & 1)))
    return steps[::-1]
