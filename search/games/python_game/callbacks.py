"""The Python side of `kernels.py`: it finds the Python state behind some words, and answers for it."""

import ctypes
import sys
from array import array
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any

from search.bits import WORD_BITS, WORD_BYTES
from search.errors import SelfplayError
from search.games.python_game import kernels
from search.games.python_game.encoding import Encoding
from search.games.python_game.kernels import FEATURES, PLACE_BITS, PLACES_PER_WORD, PLY, STATUS_BITS
from search.games.python_game.referee import CODE_BITS, Line, Referee
from search.pointers import c_address
from search.position import State
from search.rules import CHANCE, DRAWN, LOST, MAX_MOVES

_TAG_BITS, _STATUS_MASK = STATUS_BITS + 1, (1 << STATUS_BITS) - 1
_SLOTS = 1 << 12  # Python states that are kept at hand; any other is found by playing its path
_KEY_BYTES = 7

Listing = tuple[int, Any, list[int], Any, bytes]  # a key, its state, its `Moves`, and their words for `generate`


class Callbacks:
    """No exception can pass through compiled code, so a callback hands it to `report`, and gives a harmless answer."""

    def __init__(
        self,
        referee: Referee,
        encoding: Encoding,
        counts_plies: bool,
        has_extra_turns: bool,
        report: Callable[[BaseException], None],
    ) -> None:
        """With `counts_plies`, the same state at another ply has another key, as a draw by length demands."""
        self._referee, self._rules, self._encoding, self._report = referee, referee.rules, encoding, report
        self._counts_plies, self._has_extra_turns = counts_plies, has_extra_turns
        self.feature_words = -(-len(encoding.pieces) * encoding.squares // WORD_BITS)
        self.state_words = FEATURES + self.feature_words + self._rules.max_plies // PLACES_PER_WORD + 1
        self._states: list[tuple[int, Any]] = [(-1, None)] * _SLOTS
        self._listed: list[Listing] = [(-1, None, [], None, b"")] * _SLOTS
        # Addresses are passed as numbers, since ctypes takes far longer to make a pointer.
        self._functions = [
            ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + len(signature.args)))(function)
            for signature, function in (
                (kernels.LIST, self._list),
                (kernels.PLAY, self._play),
                (kernels.ENCODE, self._encode),
            )
        ]
        self.sizes = (*map(c_address, self._functions), self.feature_words, self.state_words)

    def path_in(self, words: Sequence[int]) -> list[int]:
        first = FEATURES + self.feature_words
        places = (divmod(ply, PLACES_PER_WORD) for ply in range(words[PLY]))
        return [int(words[first + word]) >> part * PLACE_BITS & (1 << PLACE_BITS) - 1 for word, part in places]

    def words_of(self, line: Line) -> State:
        """Return the words that `expand` gives to a line's last state."""
        inputs = self._encoding.inputs(self._rules.features(line.state), line.side, line.status == CHANCE)
        path = sum(place << ply * PLACE_BITS for ply, place in enumerate(line.path))
        packed = (inputs | path << self.feature_words * WORD_BITS).to_bytes(
            (self.state_words - FEATURES) * WORD_BYTES, "little"
        )
        return self._key(line.state, len(line.path), line.status, line.side), len(line.path), 1, *array("q", packed)

    def _key(self, state: Any, ply: int, status: int, side: int) -> int:
        digest = int.from_bytes(blake2b(self._rules.identity(state), digest_size=_KEY_BYTES).digest())
        return ((digest ^ ply * self._counts_plies) << STATUS_BITS | status - LOST) << 1 | side

    def _line_at(self, address: int) -> Line:
        words = array("q", ctypes.string_at(address, self.state_words * WORD_BYTES))
        return self._referee.line().play(*self.path_in(words))

    def _state(self, key: int, address: int) -> Any:
        known, state = self._states[(key >> _TAG_BITS) % _SLOTS]
        return state if known == key else self._line_at(address).state

    def _listing(self, key: int, address: int) -> Listing:
        slot = (key >> _TAG_BITS) % _SLOTS
        if (listing := self._listed[slot])[0] == key:
            return listing
        state, status = self._state(key, address), (key >> 1 & _STATUS_MASK) + LOST
        codes, by_code = self._referee.moves(state, status)
        words = array("q", codes)[: MAX_MOVES + 1]
        if status == CHANCE:
            weights = self._referee.weights(state, map(by_code.__getitem__, words))
            words = array("q", [weight << CODE_BITS | code for weight, code in zip(weights, words, strict=True)])
        listing = self._listed[slot] = key, state, codes, by_code, words.tobytes()
        return listing

    def _list(self, key: int, address: int, target: int) -> int:
        try:
            words = self._listing(key, address)[-1]
        except BaseException as error:
            words = array("q", [1]).tobytes()
            self._fail(error, address)
        ctypes.memmove(target, words, len(words))
        return len(words) // WORD_BYTES

    def _play(self, key: int, address: int, place: int, ply: int) -> int:
        try:
            _, state, codes, by_code, _ = self._listing(key, address)
            state = self._rules.play(state, by_code[codes[place]])
            status, side = self._referee.judge(state, ply, key & 1)
            if side == key & 1 and not self._has_extra_turns:
                raise SelfplayError("a side moves twice, which random games did not show: set has_extra_turns = True")
            key = self._key(state, ply, status, side)
            self._states[(key >> _TAG_BITS) % _SLOTS] = key, state
            return key
        except BaseException as error:
            self._fail(error, address)
            return (DRAWN - LOST) << 1 | ~key & 1

    def _encode(self, key: int, address: int, target: int) -> int:
        try:
            features = self._rules.features(self._state(key, address))
            inputs = self._encoding.inputs(features, key & 1, key >> 1 & _STATUS_MASK == CHANCE - LOST)
        except BaseException as error:
            inputs = 0
            self._fail(error, address)
        size = self.feature_words * WORD_BYTES
        ctypes.memmove(target, inputs.to_bytes(size, sys.byteorder), size)
        return 0

    def _fail(self, error: BaseException, address: int) -> None:
        if isinstance(error, Exception):
            try:
                line = self._line_at(address)
            except Exception:
                line = None
            error = self._referee.explained(error, line)
        self._report(error)
