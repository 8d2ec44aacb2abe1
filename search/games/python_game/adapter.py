"""Makes a `Game` of a `PythonGame`, so that the same search and the same learners serve it."""

import copy
import random
import re
from collections.abc import Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from search.diagram import Cell, Diagram, Gesture
from search.errors import NotationError, SelfplayError, check_range, quoted
from search.evaluator import HandWeighted, always_even
from search.game import Game, Kernels
from search.games.python_game import kernels
from search.games.python_game.callbacks import Callbacks
from search.games.python_game.definition import PythonGame
from search.games.python_game.encoding import Encoding, shown
from search.games.python_game.referee import Line, Referee, words_for
from search.games.python_game.sample import play_sample
from search.position import Position, State
from search.rules import CHANCE, MAX_MOVES, QUIET

MAX_PLIES = 2_000
_SPARE_MOVES, _LEAST_MOVES = 4, 64  # the room for moves is so many times the most that random games had

_adapters: dict[tuple[type, str], "Adapter"] = {}


def adapter_for(rules: PythonGame | type[PythonGame]) -> "Adapter":
    """Return the `Game` for these rules. Objects of one class with the same attributes get the same one."""
    if isinstance(rules, type):
        if not issubclass(rules, PythonGame):
            raise SelfplayError(f"{rules.__name__} is a class: pass an object of it, or a subclass of PythonGame")
        try:
            rules = rules()
        except TypeError as error:
            raise SelfplayError(f"{rules.__name__} cannot be made without arguments: {error}") from error  # type: ignore[union-attr]
    if (known := next((each for each in _adapters.values() if each.python is rules), None)) is not None:
        return known
    if (key := (type(rules), repr(vars(rules)))) not in _adapters:
        _adapters[key] = Adapter(rules)
    return _adapters[key]


class Adapter(Game):
    """A position is written as the moves that lead to it, so reading one runs nothing but the rules."""

    kernels = Kernels(
        kernels.status, kernels.expand, kernels.features, generate=kernels.generate, make_move=kernels.make_move
    )
    is_in_python, is_built_in, is_partisan = True, False, False
    start_text, balance_margin = "", None
    hand_weighted = MappingProxyType(dict.fromkeys(("material", "heuristic"), HandWeighted(always_even, {})))

    def __init__(self, rules: PythonGame) -> None:
        check_range("max_plies", rules.max_plies, 1, MAX_PLIES)
        self.python, self._referee, self.reload = rules, Referee(rules), (adapter_for, (rules,))
        self.name = rules.name or re.sub(r"[^a-z0-9]", "", type(rules).__name__.lower())
        self.sides, self.rules_text, self.max_plies = tuple(rules.sides), rules.rules_text, rules.max_plies  # type: ignore[assignment]
        self.max_position_length = 100 * rules.max_plies

        sample = play_sample(self._referee)
        self.has_chance = self._referee.has_chance
        if sample.has_extra_turns and len(sample.movers) == 1 and not self.has_chance:
            raise SelfplayError(
                f"{type(rules).__name__}: mover always gives {quoted(*sample.movers)}, so one side never moves"
            )
        self.has_extra_turns = rules.has_extra_turns or sample.has_extra_turns or self.has_chance
        self.max_moves = rules.max_moves or min(max(_SPARE_MOVES * sample.most_moves, _LEAST_MOVES), MAX_MOVES)
        with self._referee.explaining():
            self._encoding = encoding = Encoding(sample.steps, tuple(rules.shape))
        rows, columns = encoding.layers[0].shape
        self.pieces, self.squares = encoding.pieces, [divmod(each, columns) for each in range(encoding.squares)]
        self._cell_names = [f"{row},{column}" for row in range(rows) for column in range(columns)]

        counts_plies = sample.has_run_out or (sample.has_repeated and not self.has_chance)
        self._callbacks = Callbacks(self._referee, encoding, counts_plies, self.has_extra_turns, self.note_fault)
        self.sizes, self.state_words = self._callbacks.sizes, self._callbacks.state_words
        self.history_words = self.digested_words = self.state_words - 1
        self._line_of = lru_cache(64)(self._replay)

    @property
    def board_squares(self) -> int:
        return len(self._cell_names)

    @property
    def defining_class(self) -> type:
        return type(self.python)

    def own_state(self, position: Position) -> Any:
        """Return the state that the game's own methods take."""
        return self._line(position.state).state

    def check_by_play(self, games: int, seed: int) -> None:
        """Play more random games than loading does, and raise `SelfplayError` at the first fault."""
        for number in range(games):
            play_sample(self._referee, 1, seed * games + number + 1)

    def random_walks(self, plies: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The compiled walk would make every move of a position in order to choose one."""
        chooser, lines = random.Random(int(rng.integers(2**63))), []
        with self._referee.explaining():
            for count in plies.tolist():
                line = self._referee.line()
                for _ in range(count):
                    if (longer := self._after(line, chooser.randrange(len(line.moves[0])))).status < QUIET:
                        break
                    line = longer
                lines.append(line)
            states = np.array(list(map(self._callbacks.words_of, lines)), np.int64).reshape(-1, self.state_words)
        return states, states[:, kernels.KEY] & 1, states[:, kernels.PLY].copy()

    # Notation

    def read_position(self, text: str) -> Position:
        line, moves = self._line_of(()), list[str]()
        for number, word in enumerate(text.split(), start=1):
            with self._referee.explaining(line):
                if len(meant := self.match_move((), 0, word, line.names)) == 1:
                    line, moves = self._after(line, line.names.index(meant[0])), [*moves, *meant]
                    continue
            cause = f"it must be one of {quoted(' '.join(words_for(line.names)))}" if line.names else "the game is over"
            raise NotationError(f"{quoted(text)} is not a list of moves of {self.name}: at move {number} {cause}")
        with self._referee.explaining(line):
            return Position(self, self._callbacks.words_of(line), line.side, moves_so_far=tuple(moves))

    def write_position(self, position: Position) -> str:
        line, words = self._referee.line(), []
        with self._referee.explaining(line):
            for place in self._callbacks.path_in(position.state):
                words.append(words_for(line.names)[place])
                line.play(place)
        return " ".join(words)

    def write_move(self, move: int, side: int) -> str:
        return self._referee.name(move)

    def spell_moves(self, state: State, side: int, moves: Sequence[int]) -> list[str]:
        """Another process may have played these, so their names are found by playing them here."""
        line = copy.copy(self._line(state))
        with self._referee.explaining(line):
            for move in moves:
                line.play(line.moves[0].index(move))
        return list(map(self._referee.name, moves))

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        """A move may be given by its name, whatever its case and spaces, or by its word in a record."""
        if text in legal or text in (words := words_for(legal)):
            return [text if text in legal else legal[words.index(text)]]
        return [move for move in legal if "".join(move.lower().split()) == "".join(text.lower().split())]

    def record_moves(self, start: Position, moves: Sequence[str]) -> list[str]:
        line, words = copy.copy(self._line(start.state)), []
        for move in moves:
            place = line.names.index(self.match_move((), 0, move, line.names)[0])
            words.append(words_for(line.names)[place])
            line.play(place)
        return words

    # View

    def board_text(self, state: State, side: int) -> str:
        with self._referee.explaining(line := self._line(state)):
            if (text := self.python.text(line.state)) is not None:
                return text.rstrip("\n")
        texts = np.array(list(map(shown, self._values(line))))
        board = np.char.rjust(texts[self._encoding.layers], max(map(len, texts[self._encoding.layers].flat)))
        rows = [" | ".join(map(" ".join, layers)) for layers in board.swapaxes(0, 1)]
        return "\n".join([*rows, " ".join(texts[self._encoding.extras])]).rstrip("\n")

    def diagram(self, state: State, side: int) -> Diagram:
        """A piece that belongs to a side is a disc, and any other value is written in its cell."""
        encoding, values, cells = self._encoding, self._values(self._line(state)), []
        for square, held in enumerate(encoding.planes(values).T):
            kind = next((each for each in np.flatnonzero(held) if encoding.owners[each] is not None), None)
            owner, text = None if kind is None else encoding.owners[kind], ""
            if len(encoding.layers) == 1:
                text = shown(values[encoding.layers.flat[square]]) * bool(held.any() or encoding.kinds[0][1].is_amount)
            elif kind is not None:
                text = str(encoding.kinds[kind][0])
            label, letter = (text[:4], "") if owner is None else ("", text[:2] * (encoding.owners.count(owner) > 1))
            cells.append(Cell(self._cell_names[square], *self.squares[square], owner, label=label, letter=letter))
        return Diagram("felt", encoding.layers.shape[1], encoding.layers.shape[2], cells)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        """A move that fills one cell is a click there, and one that also empties a cell is a click on both."""
        line = self._line(state)
        if line.status == CHANCE:
            return []
        with self._referee.explaining(line):
            after = self._after(line, line.names.index(move))
        is_own = np.array(self._encoding.owners) == side
        before, now = (self._encoding.planes(self._values(each))[is_own].any(0) for each in (line, after))
        was_empty = self._encoding.planes(self._values(line)).sum(0) == 0
        left, reached = np.flatnonzero(before & ~now), np.flatnonzero(now & ~before)
        reached = reached[was_empty[reached]] if len(reached) > 1 else reached  # the others have been turned over
        return [tuple(self._cell_names[each] for each in (*left, *reached))] if len(left) <= len(reached) == 1 else []

    def _values(self, line: Line) -> tuple[Any, ...]:
        with self._referee.explaining(line):
            return self._encoding.flat(self.python.features(line.state))

    def _line(self, state: State) -> Line:
        return self._line_of(tuple(self._callbacks.path_in(state)))

    def _replay(self, path: tuple[int, ...]) -> Line:
        with self._referee.explaining():
            return self._referee.line().play(*path)

    @staticmethod
    def _after(line: Line, place: int) -> Line:
        return copy.copy(line).play(place)

    def __eq__(self, other: object) -> bool:
        return self is other  # two objects of one class may have different rules

    __hash__ = Game.__hash__
