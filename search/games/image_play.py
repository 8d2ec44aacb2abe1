"""Tests a symmetry by playing random games side by side with their images under it.

Each child of a position gets a key, which hashes its features and what the rules say of it. The image's features are
hashed with permuted numbers, so the two positions have the same keys if the symmetry holds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from search.bits import WORD_BITS, fraction, lowest_bit, mix, without_lowest, wrapping_add
from search.compiler import compiled, entry_point
from search.game import Game
from search.pointers import Struct, Words, advance, pointer
from search.rules import (
    CHANCE,
    EXTRA_TURN,
    FLAGS,
    HINT,
    IRREVERSIBLE,
    MOVE,
    STATE,
    child_at,
    copy_words,
    expand,
    is_over,
    margin_of,
    mover_after,
    payoff_of,
    status_of,
    write_features,
)


class ImagePlay(NamedTuple):
    """What `play_images` saw.

    Attributes:
        mismatch: The row of the pair whose game differed from its image, or None.
        marks: For the games and for their images, a hash for each feature of the children that had it, or 0 if none
            did. A feature and its image have the same mark.
    """

    mismatch: int | None
    marks: np.ndarray


def play_images(
    game: Game,
    symmetry: Sequence[int],
    pairs: np.ndarray,
    games: int,
    children: int = 0,
    seed: int = 0,
    ignored: Sequence[int] = (),
    digits: Sequence[int] = (),
) -> ImagePlay:
    """Play from each of the `pairs` of a state and its image in turn, until the moves or their outcomes differ.

    Play stops once it has seen both so many `games` and so many `children`. The `ignored` squares are not compared. If
    `digits` is given, the moves' codes must agree too, once it has permuted their last two digits in its own base.
    """
    rng, squares = np.random.default_rng(seed), np.arange(len(game.squares))
    numbers = rng.integers(2**63, size=(len(game.pieces), len(squares))) * ~np.isin(squares, ignored)
    turned = squares if game.turned_squares is None else np.array(game.turned_squares)
    views = np.array(symmetry), turned[np.array(symmetry)[np.argsort(turned)]]  # the other side sees a symmetry turned
    tables = np.array([[numbers.ravel(), numbers[:, view].ravel()] for view in views])
    codes, marks = np.array([range(len(digits)), digits], np.int64), np.zeros((2, game.feature_count), np.int64)
    rooms = game.room_for_children()[0], game.room_for_children()[0]
    scratch = np.zeros((2, game.max_moves), np.int64), np.zeros(game.feature_words, np.int64)
    played = 0
    while played < games or children > 0:
        row, seed, lingers = played % len(pairs), int(rng.integers(2**63)), played % 2 == 1
        seen = _play(game.rules, pairs[row].copy(), seed, lingers, tables, codes, marks, rooms, *scratch)
        game.check_move_counts()
        if seen < 0:
            return ImagePlay(row, marks)
        played, children = played + 1, children - max(seen, 1)
    return ImagePlay(None, marks)


@entry_point
def _play(
    rules: np.ndarray,
    pair: np.ndarray,
    seed: int,
    lingers: bool,
    tables: np.ndarray,
    codes: np.ndarray,
    marks: np.ndarray,
    rooms: tuple[np.ndarray, np.ndarray],
    keys: np.ndarray,
    bits: np.ndarray,
) -> int:
    """Play one game and its image. Return the number of children compared, or -1 if they differed.

    A game that `lingers` ends only when it must, and so passes by many more endings.
    """
    game, view, seen = rules[0], 0, 0
    for _ in range(game.max_plies):
        seed, status, balance, count, choice, best = mix(seed, 0), status_of(game, pointer(pair[0])), 0, 0, 0, -2.0
        if is_over(status):
            break
        for which in range(2):
            count = expand(game, pointer(pair[which]), pointer(rooms[which]))
            for index in range(count):
                child = child_at(pointer(rooms[which]), index, game.state_words)
                after = status_of(game, advance(child, STATE))
                key = mix(_outcome_key(game, child, status, after, seed), _code_key(child[MOVE], codes[which]))
                table = pointer(tables[mover_after(view, child[FLAGS]), which])
                write_features(game, advance(child, STATE), pointer(bits))
                keys[which, index] = key = _add_features(key, bits, table, pointer(marks[which]))
                balance = wrapping_add(balance, ~key if which else wrapping_add(key, 1))  # ~key is -(key + 1)
                lot = fraction(key) - (1.0 if lingers and is_over(after) else 0.0)
                if not which and lot > best:
                    choice, best = index, lot
        if balance:
            return -1
        if count <= 0:  # a fault of the rules, which `find_faults` reports
            break
        for which in range(2):
            index = 0
            while keys[which, index] != keys[0, choice] and index < count - 1:
                index += 1
            copy_words(advance(pointer(rooms[which][index]), STATE), pointer(pair[which]), game.state_words)
        view, seen = mover_after(view, rooms[0][choice, FLAGS]), seen + count
    return seen


@compiled
def _outcome_key(game: Struct, child: Words, before: int, after: int, seed: int) -> int:
    """Hash a child's status, its flags, its weight if chance picks it, and its scores if the game is over."""
    key = mix(mix(mix(seed, after), child[FLAGS] & (EXTRA_TURN | IRREVERSIBLE)), child[HINT] * (before == CHANCE))
    state = advance(child, STATE)
    return mix(mix(key, margin_of(game, state)), payoff_of(game, state, after)) if is_over(after) else key


@compiled
def _code_key(code: int, digits: np.ndarray) -> int:
    base = len(digits)
    return (code // base**2 * base + digits[code // base % base]) * base + digits[code % base] if base else 0


@compiled
def _add_features(key: int, bits: np.ndarray, table: Words, marks: Words) -> int:
    """Hash the features that are set into `key`. Add the result to their marks, and return it."""
    for is_marking in (False, True):
        for word in range(len(bits)):
            left = bits[word]
            while left:
                feature, left = word * WORD_BITS + lowest_bit(left), without_lowest(left)
                if is_marking:
                    marks[feature] = wrapping_add(marks[feature], key)
                else:
                    key = wrapping_add(key, table[feature])
        key = key if is_marking else mix(key, 0)
    return key
