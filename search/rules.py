"""The compiled side of the game socket: what a game's kernels say, and how the search reaches them.

A state is a fixed number of int64 words, seen from the side to move. Equal positions have equal words.
Sides strictly alternate: a pass is a move. `sizes` holds the game's own parameters, such as a board's width.

    status(sizes, state)              one of the six values below
    expand(sizes, state, children)    writes each successor with `add_child`, and returns how many
    features(sizes, state, bits)      writes the network's inputs as a bit set: input i is bit i % 64 of word i // 64
    margin(sizes, state)              by how much the side to move has won a finished game; for solvers only
"""

import numba
from numba import types

from search.bits import mix, scattered, wrapping_add
from search.compiler import compiled, loops_are_short
from search.pointers import INT, WORDS, Struct, Words, advance, caller, word_struct, words_at

# The status of a finished game is its outcome for the side to move.
LOST, DRAWN, WON = -1, 0, 1
QUIET = 2  # the position can be evaluated as it stands
TENSE = 3  # the mover may stand pat, or try a noisy move
FORCED = 4  # the mover may not stand pat: quiescence tries every move

# A move's flags.
IRREVERSIBLE = 1  # no earlier position can return, and the count of plies without progress starts again
NOISY = 2  # quiescence tries it from a tense position

# A child's words: the move's identity, its flags, an ordering hint (higher is tried sooner), then the state.
MOVE, FLAGS, HINT, STATE = range(4)

# So many plies into quiescence, a tense position tries only the first of its noisy moves with the highest hint.
# Otherwise an untrained network, which may never care to stand pat, would follow every order of every capture.
WIDE_QUIESCENCE = 2

REPETITIONS_TO_DRAW = 3
MAX_IDLE_PLIES = 256

STATUS = MARGIN = INT(WORDS, WORDS)
EXPAND = INT(WORDS, WORDS, WORDS)
FEATURES = types.void(WORDS, WORDS, WORDS)

# A game as compiled code sees it.
RULES = word_struct(
    *("sizes", "status", "expand", "features", "margin"),  # addresses
    *("state_words", "feature_count", "feature_words", "max_moves", "max_plies", "max_idle_plies"),
    "moves_outlast_game",
)
RULES_TYPE = numba.from_dtype(RULES)

_call_status, _call_expand, _call_features = caller(STATUS), caller(EXPAND), caller(FEATURES)


@compiled
def child_at(children: Words, index: int, state_words: int) -> Words:
    return advance(children, index * (STATE + state_words))


@compiled
def add_child(children: Words, index: int, state_words: int, move: int, flags: int, hint: int) -> Words:
    """Begin successor number `index`. Returns its state, for the game to fill in from the next mover's side."""
    child = child_at(children, index, state_words)
    child[MOVE], child[FLAGS], child[HINT] = move, flags, hint
    return advance(child, STATE)


@compiled
def status_of(rules: Struct, state: Words) -> int:
    return _call_status(rules.status, (words_at(rules.sizes), state))


@compiled
def is_over(status: int) -> bool:
    return status <= WON


@compiled
def expand(rules: Struct, state: Words, children: Words) -> int:
    """Write the successors of an unfinished position, and count them."""
    return _call_expand(rules.expand, (words_at(rules.sizes), state, children))


@compiled
def write_features(rules: Struct, state: Words, bits: Words) -> None:
    _call_features(rules.features, (words_at(rules.sizes), state, bits))


@compiled
def margin_of(rules: Struct, state: Words) -> int:
    return _call_status(rules.margin, (words_at(rules.sizes), state))


@compiled
def key_of(rules: Struct, state: Words) -> int:
    """A 64-bit hash of the position."""
    loops_are_short()
    key = 0
    for word in range(rules.state_words):
        key = wrapping_add(key, mix(scattered(word + 1), state[word]))  # summed, so all are mixed at once
    return key


@compiled
def copy_words(source: Words, target: Words, count: int) -> None:
    for word in range(count):
        target[word] = source[word]
