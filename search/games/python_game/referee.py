"""The referee asks a `PythonGame` about its states, and gives the answers in the search's terms."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from search.errors import SelfplayError, quoted
from search.games.python_game.definition import PythonGame
from search.rules import CHANCE, DRAWN, QUIET
from search.support.user_files import Source

CODE_BITS = 48
_NUMBERS = range(1 << CODE_BITS - 1)  # such a move is its own code, and any other has a higher one
_HEAVIEST = 7_560  # the weight of the likeliest outcome; it has many divisors, so the odds of dice stay exact
_REMEMBERED_MOVES = 1 << 16

Moves = tuple[list[int], Mapping[int, Any] | range]  # the codes in order, and the move of each code


class _Codes(dict[Any, int]):
    """The code of each move that has lately been met, and the name of every code."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}

    def __missing__(self, move: Any) -> int:
        if len(self) >= _REMEMBERED_MOVES:
            self.clear()
        return self.setdefault(move, self.of(move))

    def of(self, move: Any) -> int:
        if type(move) is int and move in _NUMBERS:
            return move
        digest = blake2b(str(move).encode(errors="replace"), digest_size=CODE_BITS // 8).digest()
        self.names[code := int.from_bytes(digest) | len(_NUMBERS)] = str(move)
        return code


class Referee:
    """A move's *code* is a hash of its name. Moves are always in the order of their codes, whatever the game's own."""

    def __init__(self, rules: PythonGame) -> None:
        self.rules, self._codes = rules, _Codes()
        self.has_chance = type(rules).chances is not PythonGame.chances
        with self.explaining():
            self.start = rules.start()
            self._first = rules.mover(self.start)

    def moves(self, state: Any, status: int) -> Moves:
        if not (moves := list((self.rules.chances(state) or ()) if status == CHANCE else self.rules.moves(state))):
            raise SelfplayError("there is no move, but result is None: end the game there, or add a pass")
        if type(moves[0]) is int and set(map(type, moves)) == {int}:
            numbers = sorted(set(moves))
            if numbers[0] in _NUMBERS and numbers[-1] in _NUMBERS:
                return numbers, _NUMBERS
        try:
            by_code = dict(zip(map(self._codes.__getitem__, moves), moves, strict=True))
        except TypeError:  # a move need not be hashable
            by_code = {self._codes.of(move): move for move in moves}
        return sorted(by_code), by_code

    def name(self, code: int) -> str:
        """Return the name of a move that this process has met."""
        return str(code) if code in _NUMBERS else self._codes.names[code]

    def weights(self, state: Any, outcomes: Iterable[Any]) -> list[int]:
        """Return whole numbers in proportion to these outcomes' probabilities."""
        chances = self.rules.chances(state) or {}
        return [max(round(_HEAVIEST * chances[each] / max(chances.values())), 1) for each in outcomes]

    def judge(self, state: Any, ply: int, last_side: int) -> tuple[int, int]:
        """Return a state's status and its side to move. After a game's last move, that is always the other side."""
        rules = self.rules
        if (result := rules.result(state)) is not None:
            return (int(result > 0) - int(result < 0)) * (2 * last_side - 1), 1 - last_side
        if ply >= rules.max_plies:
            return DRAWN, 1 - last_side
        return CHANCE if self.has_chance and rules.chances(state) else QUIET, int(rules.mover(state) != self._first)

    def line(self) -> "Line":
        """Return a game that has not begun."""
        return Line(self)

    @contextmanager
    def explaining(self, line: "Line | None" = None) -> Iterator[None]:
        """Raise an exception in the game's methods as a `SelfplayError`, with its line and any moves that led to it."""
        try:
            yield
        except Exception as error:
            raise self.explained(error, line) from error

    def explained(self, error: Exception, line: "Line | None") -> SelfplayError:
        file = Source(self.rules.play.__code__.co_filename, "")
        cause = f"{type(self.rules).__name__}: {error}" if isinstance(error, SelfplayError) else file.explain(error)
        return SelfplayError(cause if line is None else f"{cause}, in the state {quoted(repr(line.state))}")


class Line:
    """A game in progress. Its `path` has each move's place in the order of the codes."""

    def __init__(self, referee: Referee) -> None:
        self._referee, self.state, self.path = referee, referee.start, list[int]()
        self.status, self.side = referee.judge(self.state, 0, 1)
        self._moves: Moves | None = None

    @property
    def moves(self) -> Moves:
        if self._moves is None:
            self._moves = self._referee.moves(self.state, self.status) if self.status >= QUIET else ([], {})
        return self._moves

    @property
    def names(self) -> list[str]:
        return list(map(self._referee.name, self.moves[0]))

    def play(self, *places: int) -> "Line":
        """Make these moves, and return the line itself."""
        for place in places:
            codes, by_code = self.moves
            self.state, self.path = self._referee.rules.play(self.state, by_code[codes[place]]), [*self.path, place]
            self.status, self.side = self._referee.judge(self.state, len(self.path), self.side)
            self._moves = None
        return self


def words_for(names: Sequence[str]) -> list[str]:
    """Return a distinct word for each of a position's moves, since records give spaces and brackets other meanings."""
    words = list(map(_as_word, names))
    counts = Counter(words)
    return [
        word if word == name or counts[word] == 1 else f"{word}.{sorted(names).index(name) + 1}"
        for word, name in zip(words, names, strict=True)
    ]


@lru_cache(_REMEMBERED_MOVES)
def _as_word(name: str) -> str:
    if re.fullmatch(r"[0-9]+|[A-Za-z]\w*(-\w+)*", name, re.ASCII):
        return name
    word = "_".join(re.findall(r"[A-Za-z0-9]+", name))
    return word if word[:1].isalpha() else f"m{word}"
