"""The contract of a game's kernels, which are the compiled functions that hold its rules.

A state is a fixed number of int64 words, and always shows the board as the side to move sees it. Equal positions must
have equal words. `sizes` holds the game's own parameters, such as a board's width. No kernel may change `state`.

    status(sizes, state)              returns one of the seven statuses below
    expand(sizes, state, children)    writes each successor with `add_child`, and returns how many there are: at most
                                      the game's `max_moves`, and at least one if the game is not over
    features(sizes, state, bits)      writes the network's inputs as a bit set: input i is bit i % 64 of word i // 64
    payoff(sizes, state)              optional: returns the points that a finished game pays the side to move, negative
                                      for a loss. Without it, every win is worth one point
    margin(sizes, state)              optional: returns by how much the side to move has won a finished game, such as
                                      its lead in discs. Only the solver uses it
    ending_counts(sizes, before, after, counts)
                                      optional, for draw rules that count on through irreversible moves: returns the
                                      game's own counts after a move, given those before it. They start at 0. If the
                                      move reaches a limit of n plies, it returns -n, which draws an unfinished game

Compiled code carries one word of "draw counts" along a line of play. Its low `COUNT_BITS` hold the number of reversible
plies in a row, and the others hold the game's `ending_counts`.

Five more optional kernels make the search faster:

    generate(sizes, state, children, stage)    does as `expand` does, but leaves out the new states, and lists only the
                                               `NOISY_MOVES`, only the `QUIET_MOVES`, or `ALL_MOVES`, in the same order
    make_move(sizes, state, move, after)       writes the state after a move; it comes with `generate`
    null_move(sizes, state, after)             writes the state in which the opponent is to move instead. Returns 0, and
                                               need write nothing, where having to move could be a disadvantage
    loses_exchange(sizes, state, move)         returns 1 if the captures that would follow a move lose material, else 0
    moves_left(sizes, state)                   returns the most moves, passes aside, that the game can still last

Only a selective search uses the last three. `after` is the state of the move's own child, so `generate` may leave part
of it there. `make_move` may leave unused words among the game's `digested_words` as they are.

Three more serve the networks, and make a trained player pleasant to meet:

    derive(sizes, state, bits)          sets the derived inputs, given `bits` with the features and then zeros
    move_square(sizes, state, move)     returns the square that a move is about, such as its target, or -1. A policy
                                        rates the move by it
    idleness(sizes, state, move)        returns how little a move has to do with the game: see `engine/manners.py`

After a move the other side is to move, unless the move is flagged `EXTRA_TURN`. A pass counts as a move.

In a position whose status is `CHANCE`, nobody chooses: its children are the outcomes, such as the rolls of the dice.
An outcome's hint is its weight, from 1 to `MAX_WEIGHT`, and its probability is its share of all the weights. A game of
chance has no draw by repetition, so it flags every move `IRREVERSIBLE`, even though a position may come back.

At its depth limit, a search goes on through "noisy" moves, such as captures, until the position is calm enough to
evaluate. This is quiescence search. To "stand pat" there is to accept the evaluation without making a move.
"""

import numba
from numba import types

from search.bits import fraction, mix, scattered, wrapping_add
from search.compiler import compiled, loops_are_short
from search.pointers import INT, WORDS, Struct, Words, advance, caller, window, word_struct, words_at

# The status of a finished game is its outcome for the side to move.
LOST, DRAWN, WON = -1, 0, 1
QUIET = 2  # the position can be evaluated as it stands
TENSE = 3  # the side to move may stand pat, or try a noisy move
FORCED = 4  # the side to move may not stand pat, so quiescence search tries every move
CHANCE = 5  # chance picks the move; the position can be evaluated as it stands

# The flags that a move can have.
IRREVERSIBLE = 1  # no earlier position can occur again, so the count of reversible plies restarts
NOISY = 2  # quiescence search tries this move in a TENSE position
EXTRA_TURN = 4  # the same side moves again, and the new state is still seen from its side; it must be IRREVERSIBLE too
FLAG_BITS = 3  # the search may use the higher bits of that word

# A child is a row of words: the move's code, its flags, an ordering hint (higher is tried sooner), then the new state.
MOVE, FLAGS, HINT, STATE = range(4)

# After this many plies of quiescence search, a TENSE position tries just one noisy move: the first with the highest
# hint. Otherwise an untrained network, which may never prefer to stand pat, would try the captures in every order.
WIDE_QUIESCENCE = 2

NOISY_MOVES, QUIET_MOVES, ALL_MOVES = range(3)  # the stages of move generation
MAX_MOVES = 4_096  # the limit on any game's `max_moves`
REPETITIONS_TO_DRAW = 3
MAX_IDLE_PLIES = 256
COUNT_BITS = MAX_IDLE_PLIES.bit_length()
COUNT_MASK = (1 << COUNT_BITS) - 1
MAX_PAYOFF = 100
MAX_WEIGHT = 10_000

STATUS = INT(WORDS, WORDS)
EXPAND = INT(WORDS, WORDS, WORDS)
SIGNATURES = {
    "status": STATUS,
    "expand": EXPAND,
    "features": types.void(WORDS, WORDS, WORDS),
    "payoff": STATUS,
    "margin": STATUS,
    "ending_counts": INT(WORDS, WORDS, WORDS, INT),
    "generate": INT(WORDS, WORDS, WORDS, INT),
    "make_move": types.void(WORDS, WORDS, INT, WORDS),
    "null_move": EXPAND,
    "loses_exchange": INT(WORDS, WORDS, INT),
    "moves_left": STATUS,
    "derive": types.void(WORDS, WORDS, WORDS),
    "move_square": INT(WORDS, WORDS, INT),
    "idleness": INT(WORDS, WORDS, INT),
}

# This struct describes a game to compiled code. `GameRules.rules` fills it in.
RULES = word_struct(
    "sizes",  # the address of the game's parameters
    *SIGNATURES,  # the address of each kernel, or 0 if the game lacks it
    *("state_words", "feature_count", "feature_words", "max_moves", "max_plies", "max_idle_plies", "max_payoff"),
    *("input_words", "board_squares"),
    *("moves_outlast_game", "nodes_between_checks"),
    *("key_words", "board_key_words"),  # how many words `key_of` and `board_key_of` hash
    "overflow_at",  # the address of a word that is set when a position has more moves than `max_moves`
)
RULES_TYPE = numba.from_dtype(RULES)

_call_status, _call_expand, _call_features = caller(STATUS), caller(EXPAND), caller(SIGNATURES["features"])
_call_generate, _call_make_move = caller(SIGNATURES["generate"]), caller(SIGNATURES["make_move"])
_call_on_move, _call_ending_counts = caller(SIGNATURES["loses_exchange"]), caller(SIGNATURES["ending_counts"])


@compiled
def child_at(children: Words, index: int, state_words: int) -> Words:
    """Return a pointer to child number `index` in a buffer of children."""
    return advance(children, index * (STATE + state_words))


@compiled
def add_child(children: Words, index: int, state_words: int, move: int, flags: int, hint: int) -> Words:
    """Write the move, flags and hint of child number `index`, and return a pointer to its state.

    The game must then fill in that state, as the side that moves next sees it. A buffer for a user's game ends in spare
    room for `MAX_MOVES` + 1 children, and the last of those takes any further ones, so no count can overrun it.
    """
    child = child_at(children, min(index, MAX_MOVES), state_words)
    child[MOVE], child[FLAGS], child[HINT] = move, flags, hint
    return window(child, STATE, state_words)


def side_after(side: int, flags: int) -> int:
    """Return the side to move, 0 or 1, after `side` has made a move with these flags."""
    return side if flags & EXTRA_TURN else 1 - side


mover_after = compiled(side_after)  # compiled code calls this version


@compiled
def status_of(rules: Struct, state: Words) -> int:
    """Call the game's `status` kernel."""
    return _call_status(rules.status, (words_at(rules.sizes), state))


@compiled
def is_over(status: int) -> bool:
    """Say whether a status is that of a finished game."""
    return status <= WON


@compiled
def expand(rules: Struct, state: Words, children: Words) -> int:
    """Write the children of an unfinished position, and return how many there are."""
    return _within_bound(rules, _call_expand(rules.expand, (words_at(rules.sizes), state, children)))


@compiled
def total_weight(rules: Struct, children: Words, count: int) -> int:
    """Return the sum of the weights of a chance position's outcomes."""
    total = 0
    for index in range(count):
        total += child_at(children, index, rules.state_words)[HINT]
    return total


@compiled
def draw_outcome(rules: Struct, children: Words, count: int, seed: int) -> int:
    """Return the index of the outcome that this seed gives. Each has its own probability."""
    left = int(fraction(mix(seed, 0)) * total_weight(rules, children, count))
    for index in range(count - 1):
        left -= child_at(children, index, rules.state_words)[HINT]
        if left < 0:
            return index
    return count - 1


@compiled
def _within_bound(rules: Struct, count: int) -> int:
    """Return a count of moves, cut to `max_moves`. Compiled code cannot raise, so Python later reports the cut."""
    if count > rules.max_moves:
        words_at(rules.overflow_at)[0] = count
    return min(count, rules.max_moves)


@compiled
def generate(rules: Struct, state: Words, children: Words, stage: int) -> int:
    """Write the children of one stage, and return how many there are. Get their states from `state_after`.

    A game without stages writes all its children, whatever the stage.
    """
    if not rules.generate:
        return expand(rules, state, children)
    return _within_bound(rules, _call_generate(rules.generate, (words_at(rules.sizes), state, children, stage)))


@compiled
def state_after(rules: Struct, state: Words, child: Words) -> Words:
    """Return the state of a child that `generate` wrote, making the move first if the game left that for later."""
    after = advance(child, STATE)
    if rules.make_move:
        _call_make_move(rules.make_move, (words_at(rules.sizes), state, child[MOVE], after))
    return after


@compiled
def make_null_move(rules: Struct, state: Words, after: Words) -> bool:
    """Write the state after a null move, and return whether the game allows one here."""
    return rules.null_move != 0 and _call_expand(rules.null_move, (words_at(rules.sizes), state, after)) != 0


@compiled
def loses_exchange(rules: Struct, state: Words, move: int) -> bool:
    """Say whether the game knows that a move loses material."""
    return rules.loses_exchange != 0 and _call_on_move(rules.loses_exchange, (words_at(rules.sizes), state, move)) != 0


@compiled
def moves_left(rules: Struct, state: Words) -> int:
    """Return the most moves, passes aside, that the game can still last, or `MAX_MOVES` if it does not say."""
    return _call_status(rules.moves_left, (words_at(rules.sizes), state)) if rules.moves_left else MAX_MOVES


@compiled
def write_features(rules: Struct, state: Words, bits: Words) -> None:
    """Call the game's `features` kernel, which writes the network's inputs to `bits`."""
    _call_features(rules.features, (words_at(rules.sizes), state, bits))


@compiled
def write_inputs(rules: Struct, state: Words, bits: Words) -> None:
    """Write the features and then the derived inputs to `bits`, which must come from `scratch`."""
    write_features(rules, state, bits)
    if rules.derive:
        for word in range(rules.feature_words, rules.input_words):
            bits[word] = 0
        _call_features(rules.derive, (words_at(rules.sizes), state, bits))


@compiled
def square_of_move(rules: Struct, state: Words, move: int) -> int:
    """Return the square that a move is about, or -1 if it has none or the game does not say."""
    square = _call_on_move(rules.move_square, (words_at(rules.sizes), state, move)) if rules.move_square else -1
    return square if 0 <= square < rules.board_squares else -1


@compiled
def idleness_of(rules: Struct, state: Words, move: int) -> int:
    """Call the game's `idleness` kernel."""
    return _call_on_move(rules.idleness, (words_at(rules.sizes), state, move))


@compiled
def payoff_of(rules: Struct, state: Words, status: int) -> int:
    """Return what a finished game with this status pays the side to move."""
    return status if rules.max_payoff == 1 else _call_status(rules.payoff, (words_at(rules.sizes), state))


@compiled
def margin_of(rules: Struct, state: Words) -> int:
    """Return the margin of victory of a finished game, for the side to move, or 0 if the game has no margins."""
    return _call_status(rules.margin, (words_at(rules.sizes), state)) if rules.margin else 0


@compiled
def counts_after(rules: Struct, state: Words, child: Words, counts: int) -> int:
    """Return the draw counts after a child's move, given those before it. The child must hold its state."""
    idle = 0 if child[FLAGS] & IRREVERSIBLE else (counts & COUNT_MASK) + 1
    if not rules.ending_counts:
        return idle
    arguments = (words_at(rules.sizes), state, advance(child, STATE), counts >> COUNT_BITS)
    return idle | _call_ending_counts(rules.ending_counts, arguments) << COUNT_BITS


@compiled
def is_out_of_plies(rules: Struct, state: Words, counts: int) -> bool:
    """Say whether one of the draw counts has reached its limit."""
    return counts < 0 or counts & COUNT_MASK >= rules.max_idle_plies


@compiled
def key_of(rules: Struct, state: Words) -> int:
    """Return a 64-bit hash of the state."""
    return _hash_of(state, rules.key_words)


@compiled
def board_key_of(rules: Struct, state: Words) -> int:
    """Return a hash that ignores any earlier positions in the state, and so finds more transpositions."""
    return _hash_of(state, rules.board_key_words)


@compiled
def _hash_of(state: Words, words: int) -> int:
    loops_are_short()
    key = 0
    for word in range(words):
        key = wrapping_add(key, mix(scattered(word + 1), state[word]))  # a sum lets the words mix in parallel
    return key


@compiled
def copy_words(source: Words, target: Words, count: int) -> None:
    """Copy `count` words from `source` to `target`."""
    for word in range(count):
        target[word] = source[word]
