"""Backgammon without the doubling cube, and Hypergammon, which is backgammon with three men a side or fewer.

`board` lays out a position, `moves` lists the rolls and the plays, `notation` and `spelling` hold their text, and
`view` draws the board and lets a person make a play one man at a time.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from search.diagram import Commentary, Diagram, Gesture, Steps
from search.errors import SelfplayError
from search.evaluator import HandWeighted
from search.game import Game, Kernels
from search.games.backgammon import board, inputs, moves, notation, view
from search.games.backgammon.board import BAR, DICE, DIGITS, HOME, PLACES, POINTS, Board, board_of, state_of
from search.games.backgammon.spelling import named_plays
from search.position import Position, State
from search.rules import MOVE, STATE

MAX_HYPERGAMMON_MEN = 3

_START = {24: 2, 13: 5, 8: 3, 6: 5}
_WINS = ("", "all men are off, for 1 point", "a gammon, for 2 points", "a backgammon, for 3 points")
_PIP = 0.004  # about 80 pips then stand for one point


class Backgammon(Game):
    """A win is worth one point, a gammon two and a backgammon three. A roll and its play are two plies."""

    name = "backgammon"
    sides = ("White", "Black")
    rules_text = (
        "Move a man by each die, bring all your men home, and bear them off first. Two men hold a point; a lone man "
        "can be hit, and must then enter from the bar."
    )
    clicks_text = "The dice are rolled for you. Click a man and then its point, or the tray to bear it off."
    record_suffix = ".mat"
    protocol: str | None = "gnubg"

    kernels = Kernels(board.status, moves.expand, board.features, payoff=board.payoff, derive=inputs.derive)
    derived_flags = inputs.FLAGS
    has_chance = has_extra_turns = True  # the side that rolls also plays
    max_payoff = board.BACKGAMMON
    state_words, max_moves = board.STATE_WORDS, moves.ROOM
    max_plies = 2_000  # the rules set no limit, but untrained players could hit each other for ever

    # Each quarter of the board is a row, between one for the men borne off and one for the bar.
    squares = tuple(divmod(place + HOME - 1, HOME) for place in range(PLACES))
    hand_weighted = MappingProxyType(
        {
            "material": HandWeighted(board.pip_lead, {"pip": _PIP}),
            "heuristic": HandWeighted(
                board.structure, {"pip": _PIP, "blot": -0.015, "point": 0.01, "home_point": 0.015, "off": 0.03}
            ),
        }
    )

    def __init__(self) -> None:
        self._set_up(_START)
        self.sizes = (self.men, self.feature_words, *self.read_position(self.start_text).state[:DIGITS])

    def _set_up(self, start: Mapping[int, int]) -> None:
        self.men, counts = sum(start.values()), tuple(start.get(place, 0) for place in range(PLACES))
        self.start_text, self.max_active = notation.position_id((counts, counts)), 2 * self.men
        self.pieces = [f"{owner} man {height + 1}" for owner in ("own", "opposing") for height in range(self.men)]

    def read_position(self, text: str) -> Position:
        """Read a Position ID and any dice. The ID does not say whose turn it is, so it is taken to be White's."""
        return Position(self, state_of(*notation.read_position(text, self.men, self.name)), 0)

    def write_position(self, position: Position) -> str:
        return f"{notation.position_id(board_of(position.state))} {position.state[DICE] or ''}".strip()

    def write_move(self, move: int, side: int) -> str:
        return str(move - moves.ROLL) if move >= moves.ROLL else next(iter(named_plays(np.array([move]))))

    def write_sorted(self, codes: np.ndarray) -> dict[str, int] | None:
        return named_plays(codes) if len(codes) and codes[0] < moves.ROLL else None

    def match_move(self, state: State, side: int, text: str, legal: Sequence[str]) -> list[str]:
        """Match a play by the position that it leads to. It may leave out a hit on the way if that is unavoidable."""
        if not legal or text in legal:
            return [text] if legal else []
        if not state[DICE]:
            return [roll for roll in legal if int(roll) == notation.read_roll(text)]
        own, other = notation.after_moving(board_of(state), notation.read_play(text))
        results = self._results(state)
        if (own, other) in results:
            return [results[own, other]]
        return [
            play
            for (ours, theirs), play in results.items()
            if ours == own and all(map(int.__le__, theirs[:BAR], other))
        ]

    def _results(self, state: State) -> dict[Board, str]:
        """Return each legal play, by the board that it leaves as the mover sees it."""
        return {board_of(child[STATE:])[::-1]: self.spell(child[MOVE], 0) for child in self.children(state).tolist()}

    def board_text(self, state: State, side: int) -> str:
        return view.board_text(board_of(state), side, _dice_in(state), self.sides)

    def diagram(self, state: State, side: int) -> Diagram:
        return view.diagram(board_of(state), side, _dice_in(state))

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        """Return each man's origin and target in turn."""
        parts = notation.read_play(move) if state[DICE] else []
        return [tuple(view.cell_name(place, side) for part in parts for place in part)] if parts else []

    def commentary(self, state: State, side: int) -> Commentary:
        sides = board_of(state)[:: -1 if side else 1]
        win = _WINS[abs(Position(self, state, side).payoff or 0)]
        return Commentary(win, counts=[f"{view.pips(men)} pips" for men in sides])

    def steps(self, state: State, side: int, made: Sequence[Gesture]) -> Steps | None:
        return view.steps(board_of(state), side, _dice_in(state), self._results(state), made) if state[DICE] else None


class Hypergammon(Backgammon):
    """Each side's men start on its last points. The first roll may be a double, as in `makehyper`'s tables."""

    protocol = None

    def __init__(self, size: tuple[int, ...] = (MAX_HYPERGAMMON_MEN,)) -> None:
        if len(size) != 1 or not 1 <= size[0] <= MAX_HYPERGAMMON_MEN:
            raise SelfplayError(f"hypergammon has from 1 to {MAX_HYPERGAMMON_MEN} men a side, as in hypergammon-2")
        self._set_up({POINTS - man: 1 for man in range(size[0])})
        self.is_small = self.men < MAX_HYPERGAMMON_MEN
        self.name = f"hypergammon-{self.men}" if self.is_small else "hypergammon"
        self.sizes = (self.men, self.feature_words, *[0] * DIGITS)


def _dice_in(state: State) -> tuple[int, ...]:
    """Return the dice that are to be played, of which a double gives four."""
    high, low = divmod(state[DICE], 10)
    return () if not high else (high,) * moves.MAX_STEPS if high == low else (high, low)
