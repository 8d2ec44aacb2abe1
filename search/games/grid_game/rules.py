"""The part of `GridGame` that turns an author's attributes into the rules and inputs that a `Game` needs."""

import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

from search.bits import WORD_BYTES
from search.compiler import Kernel
from search.errors import SelfplayError, check_range, unknown
from search.evaluator import HandWeighted
from search.game import Game, Kernels
from search.game_parts.guard import guarded_address
from search.games.grid import grid_squares
from search.games.grid_game import kernels, layout
from search.games.grid_game.shapes import Shape
from search.position import State

Terms = Mapping[str, tuple[Kernel, float]]

REPETITIONS = ("draw", "illegal", "loss")
MAX_COUNT = MAX_EXTRA_VALUE = 127  # a byte holds each
DEFAULT_PLIES, DEFAULT_REMEMBERED_PLIES, MAX_REMEMBERED_PLIES = 1_000, 200, 500


class GridRules(Game):
    """`GridGame` documents the attributes of this class."""

    status: ClassVar[Kernel]
    moves: ClassVar[Kernel]
    final_score: ClassVar[Kernel] = None

    # A built-in game may have its own `generate` and `make_move` in place of `moves`, and words that only those copy.
    _own_stages: tuple[Kernel, Kernel] | None = None
    _private_words: Sequence[int] = ()  # as they are in a new position

    sides = ("X", "O")
    pieces: Sequence[str] = ("own piece", "opposing piece")
    board_shape = "squares"
    turns_round = False
    piece_kinds: Mapping[str, str] = MappingProxyType({})
    max_count = 0
    extra_state: Mapping[str, int] = MappingProxyType({})
    sides_differ = False
    repetition = "draw"
    move_names: Sequence[str] = ()
    parameters: Sequence[int] = ()
    material_terms: Terms = MappingProxyType({})
    heuristic_terms: Terms = MappingProxyType({})
    max_plies = DEFAULT_PLIES

    def __init__(self) -> None:
        required = ("name", "start_text", "status", *(() if self._own_stages else ("moves",)))
        if missing := [name for name in required if not hasattr(self, name)]:
            raise SelfplayError(f"{type(self).__name__} must also set {', '.join(missing)}")
        self._check_choices()
        rows = self.start_text.split()[0].split("/")
        self.rows, self.columns = len(rows), len(rows[0].split(",") if self.max_count else rows[0])
        self._shape, self._cells = Shape(self.board_shape, self.rows, self.columns), self.rows * self.columns
        self._turned = list(range(self._cells)[::-1] if self.turns_round else self.turned_squares or ())
        turned_twice = [self._turned[cell % len(self._turned)] for cell in self._turned]
        if self._turned and turned_twice != list(range(self._cells)):
            raise SelfplayError("turned_squares must exchange the cells in pairs, so that two turns change nothing")
        self.max_moves = getattr(self, "max_moves", 8 * self._cells)
        self._lay_out_state()
        self._lay_out_inputs()
        self._terms = self._offer_terms()
        self._stages = generate, make_move = self._own_stages or (kernels.generate, kernels.make_move)
        margin = type(self).final_score and kernels.margin
        self.kernels = Kernels(
            kernels.status, kernels.expand, kernels.features, margin, move_square=kernels.move_square
        )
        if not self.has_chance:
            self.kernels = replace(self.kernels, generate=generate, make_move=make_move)

    def _check_choices(self) -> None:
        check_range("max_count", self.max_count, 0, MAX_COUNT)
        for name, limit in self.extra_state.items():
            check_range(f"the largest value of {name}", limit, 1, MAX_EXTRA_VALUE)
        if self.repetition not in REPETITIONS:
            raise unknown("repetition", self.repetition, REPETITIONS)
        if self.has_chance and self.repetition != "draw":
            raise SelfplayError("a game of chance has no rule on repetition: leave that out")
        if not all(re.fullmatch("[a-z0-9]+", str(name)) and isinstance(name, str) for name in self.move_names):
            raise SelfplayError('move_names must be words of small letters and digits, as in ("roll", "6")')
        if self.piece_kinds and self.max_count:
            raise SelfplayError("a cell holds either a piece or a count: set piece_kinds or max_count, but not both")
        if not all(len(letter) == 1 and "A" <= letter <= "Z" for letter in self.piece_kinds):
            raise SelfplayError('piece_kinds must map capital letters to names, as in {"P": "pawn", "K": "king"}')

    def _lay_out_state(self) -> None:
        self.holds_history, numbers = self.repetition != "draw", self._cells + len(self.extra_state)
        self._side_at, self._history_at = numbers if self.sides_differ or self.holds_history else 0, 0
        self.board_words = -(-(numbers + bool(self._side_at)) // WORD_BYTES)
        self.state_words = self.board_words + len(self._private_words)
        if self.holds_history:
            self.can_repeat = False  # the kernels deal with repetitions, so the search never meets one
            if next(each for each in (self, *type(self).__mro__) if "max_plies" in vars(each)) is GridRules:
                self.max_plies = DEFAULT_REMEMBERED_PLIES  # the author has set no limit
            check_range("max_plies", self.max_plies, 1, MAX_REMEMBERED_PLIES)
            self._history_at, self.state_words = self.state_words, self.state_words + layout.HASHES + self.max_plies + 1
            self.history_words, self.digested_words = self.state_words - self._history_at, self.max_plies + 1

    def _lay_out_inputs(self) -> None:
        """Name the network's inputs. State that is not on the board gets squares of its own, in further rows."""
        if self.max_count:
            self.pieces, self.is_partisan = [f"at least {count + 1}" for count in range(self.max_count)], False
        elif self.piece_kinds:
            self.pieces = [f"{owner} {name}" for owner in ("own", "opposing") for name in self.piece_kinds.values()]
        others = range(self._cells, self._cells + sum(self.extra_state.values()) + self.sides_differ)
        self.squares = (*grid_squares(self.columns, self.rows), *(divmod(square, self.columns) for square in others))
        self.turned_squares = [*self._turned, *others] if self._turned else None

    def _offer_terms(self) -> list[Kernel]:
        """Make the players `material` and `heuristic` from the author's terms, and return the terms' functions."""
        functions, players = list[Kernel](), dict(self.hand_weighted)
        # The usual piece count reads the network's inputs, so it suits only a board that has nothing but pieces.
        can_count_inputs = self.is_partisan and len(self.squares) == self._cells
        default: Terms = {} if can_count_inputs else {"piece": (kernels.piece_lead, 1.0)}
        is_default = {name: players[name] is terms for name, terms in Game.hand_weighted.items()}
        material = self.material_terms or (default if is_default["material"] else {})
        heuristic = self.heuristic_terms or (material if is_default["heuristic"] else {})
        for name, terms in (("material", material), ("heuristic", heuristic)):
            if terms:
                weights = {term: weight for term, (_, weight) in terms.items()}
                players[name] = HandWeighted(kernels.weighted_terms, weights, (len(terms), len(functions)))
                functions += [function for function, _ in terms.values()]
        self.hand_weighted = MappingProxyType(players)
        return functions

    @cached_property
    def sizes(self) -> tuple[int, ...]:  # type: ignore[override]
        """Numbers that reach every compiled function as `sizes`. `layout.py` names them."""
        own = type(self)  # a compiled function would bind to an instance, as a method does
        swaps = [cell for pair in enumerate(self._turned) if pair[0] < pair[1] for cell in pair]
        header = {
            layout.ROWS: self.rows,
            layout.COLUMNS: self.columns,
            layout.CELLS: self._cells,
            layout.EXTRAS: len(self.extra_state),
            layout.BOARD_WORDS: self.board_words,
            layout.STATE_WORDS: self.state_words,
            layout.KINDS: 0 if self.max_count else len(self.piece_kinds) or 1,
            layout.MAX_COUNT: self.max_count,
            layout.CAN_REPEAT: self.can_repeat,
            layout.FORBIDS_REPEATS: self.repetition == "illegal",
            layout.MAX_PLIES: self.max_plies,
            layout.SQUARES: len(self.squares),
            layout.FEATURE_WORDS: self.feature_words,
            layout.STATUS: guarded_address(own.status, "status", kernels.STATUS),
            layout.MOVES: 0 if self._own_stages else guarded_address(own.moves, "expand", kernels.MOVES),
            layout.FINAL_SCORE: guarded_address(own.final_score, "margin", kernels.STATUS),
            layout.GENERATE: guarded_address(self._stages[0], "generate"),
            layout.MAKE_MOVE: guarded_address(self._stages[1], "make_move"),
            layout.SWAP_COUNT: len(swaps) // 2,
            layout.PARAMETER_COUNT: len(self.parameters),
            layout.SIDE_AT: self._side_at,
            layout.HISTORY_AT: self._history_at,
        }
        tables = {
            layout.TURNED_AT: self._turned,
            layout.SIGNS_AT: self._packed([] if self.max_count else [-1] * self._cells),
            layout.SWAPS_AT: swaps,
            layout.NEIGHBOURS_AT: self._shape.neighbours(),
            layout.EXTRA_LIMITS_AT: list(self.extra_state.values()),
            layout.TERMS_AT: [guarded_address(term, "term", kernels.TERM) for term in self._terms],
            layout.PARAMETERS_AT: list(self.parameters),
        }
        words = [header.get(index, 0) for index in range(layout.HEADER_WORDS)]
        for index, table in tables.items():
            words[index] = len(words) if table or index != layout.TURNED_AT else 0
            words += table
        return tuple(words)

    @property
    def indexed_words(self) -> int:
        return self._cells

    def numbers_of(self, state: State) -> list[int]:
        """Return the cells as the side to move sees them, then the extra state, then the side if the state holds it."""
        numbers = array("b", array("q", state[: self.board_words]).tobytes())
        return numbers[: self._cells + len(self.extra_state) + bool(self._side_at)].tolist()

    def _packed(self, numbers: Sequence[int]) -> list[int]:
        """Return the words of a board that begins with these numbers."""
        return array("q", array("b", numbers).tobytes().ljust(self.board_words * WORD_BYTES, b"\0")).tolist()

    def _as_seen_by(self, side: int, cells: Sequence[Any]) -> list[Any]:
        """Convert a list of something for each cell from side 0's order to this side's, or back again."""
        return [cells[cell] for cell in self._turned] if side and self._turned else list(cells)
