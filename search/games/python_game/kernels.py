"""The kernels of a `PythonGame`, which call back into Python for all that the state's words do not say.

A state's first word is its *key*: a hash of the Python state, with its status and its side to move in the low bits.
Its *path* has the place of each move from the start, so any process can play its way to the Python state. `expand` also
stores the features, so that learning from a game does not need that.
"""

from search.compiler import compiled, loops_are_short
from search.games.python_game.referee import CODE_BITS
from search.pointers import INT, WORDS, Words, advance, caller
from search.rules import ALL_MOVES, EXTRA_TURN, FLAGS, IRREVERSIBLE, LOST, MOVE, STATE, add_child, child_at, copy_words

KEY, PLY, HAS_FEATURES, FEATURES = range(4)  # the words of a state; the path follows the features
LIST_AT, PLAY_AT, ENCODE_AT, FEATURE_WORDS, STATE_WORDS = range(5)  # the words of `sizes`
STATUS_BITS, PLACE_BITS, PLACES_PER_WORD = 3, 16, 4

# Each callback gets the key and the words of a state.
LIST = INT(INT, WORDS, WORDS)  # writes a word for each move, with its weight above its code, and returns their count
PLAY = INT(INT, WORDS, INT, INT)  # returns the key after the move in this place, which makes this many plies
ENCODE = INT(INT, WORDS, WORDS)  # writes the features
_call_list, _call_play, _call_encode = map(caller, (LIST, PLAY, ENCODE))


@compiled
def status(sizes: Words, state: Words) -> int:
    return (state[KEY] >> 1 & (1 << STATUS_BITS) - 1) + LOST


@compiled
def generate(sizes: Words, state: Words, children: Words, stage: int) -> int:
    """Spread the listed moves into children, from the last, and leave each one's place for `make_move`."""
    count = _call_list(sizes[LIST_AT], (state[KEY], state, children))
    for place in range(count - 1, -1, -1):
        weight, code = divmod(children[place], 1 << CODE_BITS)
        add_child(children, place, sizes[STATE_WORDS], code, IRREVERSIBLE, weight)[PLY] = place
    return count


@compiled
def make_move(sizes: Words, state: Words, move: int, after: Words) -> None:
    """Only the new state shows whether the turn has passed, so this also completes its child's flags."""
    place, (word, part) = after[PLY], divmod(state[PLY], PLACES_PER_WORD)
    copy_words(state, after, sizes[STATE_WORDS])
    after[KEY] = _call_play(sizes[PLAY_AT], (state[KEY], state, place, state[PLY] + 1))
    after[PLY], after[HAS_FEATURES] = state[PLY] + 1, 0
    after[FEATURES + sizes[FEATURE_WORDS] + word] |= place << part * PLACE_BITS
    advance(after, FLAGS - STATE)[0] |= 0 if (after[KEY] ^ state[KEY]) & 1 else EXTRA_TURN


@compiled
def expand(sizes: Words, state: Words, children: Words) -> int:
    count = generate(sizes, state, children, ALL_MOVES)
    for place in range(count):
        child = child_at(children, place, sizes[STATE_WORDS])
        after = advance(child, STATE)
        make_move(sizes, state, child[MOVE], after)
        features(sizes, after, advance(after, FEATURES))
        after[HAS_FEATURES] = 1
    return count


@compiled
def features(sizes: Words, state: Words, bits: Words) -> None:
    loops_are_short()
    if state[HAS_FEATURES]:
        copy_words(advance(state, FEATURES), bits, sizes[FEATURE_WORDS])
    else:
        _call_encode(sizes[ENCODE_AT], (state[KEY], state, bits))
