"""Go with area scoring, positional superko and no suicide.

The game ends after two passes in a row, or at `max_plies`. Every stone on the board then counts as alive, so dead
stones must be captured first.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import scipy.ndimage

from search.diagram import Commentary
from search.errors import IllegalMoveError, NotationError, SelfplayError, check_range, quoted
from search.game import Game
from search.games.cell_sets import MAX_WIDTH
from search.games.go import inputs, moves
from search.games.go.manners import idleness
from search.games.go.moves import KO, KOMI, PASSES, liberty_lead, point_lead
from search.games.grid import centre_first, grid_squares, grid_symmetries, windows
from search.games.grid_game import EMPTY, OTHER, OWN, GridGame
from search.games.grid_game.kernels import piece_lead
from search.games.grid_game.rules import MAX_REMEMBERED_PLIES
from search.games.registry import built_in_game
from search.position import Position, State

MIN_SIZE, DEFAULT_SIZE = 2, 9
DEFAULT_KOMI, MAX_KOMI, KOMI_DECIMALS = 7.5, 100, 3
PLIES_PER_POINT, LEAST_PLIES = 3, 100  # these set the limit on a game's length


class Go(GridGame):
    """Go on a board of any size from 2 to 13. `komi` is the number of points that White is given."""

    sides = ("Black", "White")
    record_suffix, protocol = ".sgf", "GTP"
    komi: float
    board_shape = "points"
    status, final_score, _own_stages = moves.status, moves.final_score, (moves.generate, moves.make_move)
    margin_unit = 0.25
    extra_state = MappingProxyType({"passes in a row": 2})
    sides_differ = True  # because of the komi
    repetition = "illegal"

    material_terms = MappingProxyType({"stone": (piece_lead, 1.0)})
    heuristic_terms = MappingProxyType(
        {"stone": (piece_lead, 1.0), "area": (point_lead, 0.1), "liberty": (liberty_lead, 0.3)}
    )
    derived_planes, derived_flags = inputs.PLANES, 2 * inputs.KOMI_STEPS
    match_opening_plies = 1
    balance_margin = None  # the hand-weighted terms cannot judge an opening

    def __init__(self, size: Sequence[int] = (DEFAULT_SIZE,), komi: float = DEFAULT_KOMI) -> None:
        if len(set(size)) != 1:
            raise SelfplayError("Go takes one size, as in go-5 or go-5-k24.5")
        check_range("the size", width := size[0], MIN_SIZE, MAX_WIDTH)
        check_range("the komi", komi, -MAX_KOMI, MAX_KOMI, whole=False)
        if komi != round(komi, KOMI_DECIMALS):
            raise SelfplayError(f"the komi may have at most {KOMI_DECIMALS} decimals, not {komi}")
        self.komi, self.name = komi, f"go-{width}" + ("" if komi == DEFAULT_KOMI else f"-k{komi:zg}")
        self.rules_text = (
            "Surround stones to capture them. No move may repeat an earlier board. After two passes, each side scores "
            f"its stones and the points that only they border, and White {komi:g} more."
        )
        self.start_text, squares = "/".join(["." * width] * width) + " X", grid_squares(width, width)
        self.symmetries, self.patterns = grid_symmetries(width), windows(squares, 2, 3)
        # The solver's scores are small integers. Areas are whole, so any fraction orders the results as a quarter does.
        quarters = 4 * math.floor(komi) + 1 if 2 * komi % 1 else int(4 * komi)
        self.parameters, self._private_words = centre_first(width), (quarters, 0)
        self.max_moves = len(squares) + 1
        self.max_plies = min(max(PLIES_PER_POINT * len(squares), LEAST_PLIES), MAX_REMEMBERED_PLIES)
        self.is_small = width == MIN_SIZE
        super().__init__()
        self.kernels = replace(self.kernels, derive=inputs.derive, idleness=idleness)

    @property
    def komi_at(self) -> int:
        """The index of the word of a state that holds its komi, in quarter points. Moves copy it."""
        return self.board_words + KOMI

    def read_position(self, text: str) -> Position:
        position = super().read_position(text)
        board = np.reshape(self.cells_of(position.state, position.side), (self.rows, self.columns))
        beside_empty = scipy.ndimage.binary_dilation(board == EMPTY)
        for colour in (OWN, OTHER):
            chains, count = scipy.ndimage.label(board == colour)
            if len(set(chains[beside_empty].tolist()) - {0}) < count:
                raise NotationError(f"{quoted(text)} is not a position of Go: a chain of stones has no liberty")
        if len(self._hashes_of(position.state)) == 1:
            return position
        # The simple ko is a forbidden move that would itself take a ko.
        at, fresh = self.board_words + KO, self._with_history(position, [0])
        kos = (fresh.move_code(move) for move in self._repeating_moves(position) if fresh.play(move).state[at])
        return Position(self, (*position.state[:at], next(kos, 0), *position.state[at + 1 :]), position.side)

    def with_komi(self, komi: float) -> Game:
        """Return the same game with the nearest komi that it can hold."""
        return built_in_game(f"go-{self.rows}-k{round(max(-MAX_KOMI, min(komi, MAX_KOMI)), KOMI_DECIMALS):f}")

    def vary_komi(self, states: np.ndarray, spread: float, rng: np.random.Generator) -> None:
        halves = np.round(rng.normal(0, 2 * spread, len(states))) * rng.integers(2, size=len(states))
        states[:, self.komi_at] += 2 * halves.astype(np.int64)

    def adopted(self, position: Position) -> Position:
        """Return a position of Go on this board, with this game's komi in place of its own."""
        at = self.komi_at
        return Position(
            self, (*position.state[:at], self._private_words[KOMI], *position.state[at + 1 :]), position.side
        )

    def is_idle_pass(self, position: Position, side: int) -> bool:
        """Say whether a pass changes nothing, as after two others."""
        return self.numbers_of(position.state)[self._cells + PASSES] == 2

    def with_turn(self, position: Position, side: int) -> Position:
        """Return the same board with this side to move, even out of turn or after the end. The ko rule still holds.

        The count of passes starts again. At the limit on its length, the oldest boards are forgotten.
        """
        if position.side == side and position.outcome is None:
            return position
        hashes = self._hashes_of(position.state)
        hashes = hashes[-self.max_plies // 2 :] if len(hashes) > self.max_plies else hashes
        return self._with_history(self.position_of(self.cells_of(position.state, position.side), side), hashes)

    def resumed(self, state: State) -> State:
        """Take back one of the two passes, as players do who dispute which stones are dead."""
        numbers, passes = self.numbers_of(state), self._cells + PASSES
        numbers[passes] = min(numbers[passes], 1)
        return (*self._packed(numbers), *state[self.board_words :])

    def points(self, margin: int) -> float:
        """Convert a margin to points. An odd quarter stands for the komi's fraction, for the mover or against."""
        if margin % 2 == 0:
            return super().points(margin)
        whole = round(margin / 4)
        return round(whole + (margin - 4 * whole) * (self.komi % 1), KOMI_DECIMALS)

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        meant = super().match_move(state, side, text, legal)
        if not meant and text.strip().lower() in self._repeating_moves(Position(self, state, side)):
            raise IllegalMoveError(f"{quoted(text)} is illegal: by the ko rule, no move may repeat an earlier board")
        return meant

    def commentary(self, state: State, side: int) -> Commentary:
        if (position := Position(self, state, side)).outcome is None:
            kos = self._repeating_moves(position)
            return Commentary(f"the ko rule forbids {' and '.join(kos)} for now" if kos else "", kos)
        board = np.reshape(self.cells_of(state, side), (self.rows, self.columns))
        reached = [scipy.ndimage.binary_propagation(board == each, mask=board != -each) for each in (OWN, OTHER)]
        black, white = (np.sum(own & ~other) for own, other in (reached, reached[::-1]))
        text = f"Black's area is {black}, and White's is {white} plus a komi of {self.komi:g}"
        return Commentary(text, counts=[f"{black} points", f"{white + self.komi:g} points"])
