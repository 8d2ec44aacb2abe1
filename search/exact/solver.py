"""Exact values, best moves and best lines: by search, from endgame tables, or by a game's theory."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from search.exact.budget import Budget, OutOfReachError
from search.exact.proof import MAX_PROOF_PLY
from search.exact.prover import Prover
from search.game import Game
from search.game_parts.endgames import EXACT_WIN
from search.position import Position, State

VALUE_NAMES = {1: "win", 0: "draw", -1: "loss"}
PARTIAL_LINE = 12  # plies shown where the distance to the end is unknown
_FIRST_HORIZON, _HORIZON_GROWTH = 4, 1.5


@dataclass(frozen=True)
class Solution:
    """For the side to move. Best play takes the largest margin; without margins, the quickest win or slowest loss."""

    outcome: int  # 1, 0 or -1
    best_moves: list[str]
    line: list[str]
    plies: int | None  # to the end under best play; None where that is unknown or only the draw rules end the game
    margin: int | None  # in games that have one
    nodes: int

    @property
    def value(self) -> str:
        return VALUE_NAMES[self.outcome]

    def verdict(self, position: Position) -> str:
        """In a sentence, given the position that was solved."""
        verdict = f"{position.game.sides[position.side]} to move: a {self.value}"
        if self.margin:
            verdict += f" by {abs(self.margin)}"
        if self.plies is None:
            return f"{verdict}."
        if self.plies == 0:
            return f"{verdict}; the game is over."
        return f"{verdict} in {self.plies} {'ply' if self.plies == 1 else 'plies'}."


class Solver:
    """Keeps what it has proved for the next question. Positions count without their history.

    A position within the game's endgame tables is looked up, after building them if need be. For larger ones the
    search probes the tables of up to `endgames` pieces.
    """

    def __init__(self, game: Game, budget: Budget | None = None, endgames: int = 0, progress: bool = False) -> None:
        game.check_supported_by("the solver")
        self.game = game
        self._budget, self._endgames = budget or Budget(), endgames
        if endgames:
            game.require_endgames().load(endgames)
        self._prover = Prover(game, self._budget, progress)
        self._lock = threading.Lock()

    def at_most(self, seconds: float) -> "Solver":
        if seconds >= self._budget.seconds:
            return self
        return Solver(self.game, replace(self._budget, seconds=seconds), self._endgames)

    def solve(self, position: Position) -> Solution:
        with self._question(position):
            score, best_moves = self._best(position)
            endless = self.game.can_repeat and score == 0 and position.outcome is None
            whole = not endless and self.game.by_theory(position.state) is None
            line = self._line(position, score, math.inf if whole else PARTIAL_LINE)
            plies = len(line) if whole else None
            margin = score if self.game.has_margin else None
            return Solution(int(np.sign(score)), best_moves, line, plies, margin, self._prover.nodes)

    def best(self, position: Position) -> tuple[int, list[str], int]:
        """The exact score, the moves that keep it, and the nodes that it took."""
        with self._question(position):
            return *self._best(position), self._prover.nodes

    def outcome(self, position: Position) -> int:
        """1, 0 or -1 alone, which costs less."""
        with self._question(position):
            if (known := self.game.by_theory(position.state)) is not None:
                return known
            if self.game.can_repeat:
                return int(np.sign(self._score(position.state)))
            return 1 if self._prover.bound(position.state, 1) >= 1 else -(self._prover.bound(position.state, 0) < 0)

    @contextmanager
    def _question(self, position: Position) -> Iterator[None]:
        with self._lock:
            if (tables := self.game.endgames) is not None:
                pieces = tables.count_pieces(position.state)
                within = pieces <= tables.max_pieces
                if within:
                    tables.load_for(position.state)
                self._prover.use_tables(pieces if within else self._endgames)
            self._prover.new_question()
            try:
                yield
            except OutOfReachError as error:
                raise OutOfReachError(f"{str(position) or 'the start'} is out of the solver's reach: {error}") from None

    def _best(self, position: Position) -> tuple[int, list[str]]:
        if position.outcome == 0:
            return 0, []
        score = self._score(position.state)
        return score, list(self._keeping(position, score))

    def _line(self, position: Position, score: int, most: float) -> list[str]:
        line: list[str] = []
        position = Position(self.game, position.state, position.side) if position.outcome is None else position
        while position.outcome is None and len(line) < most:
            line.append(next(self._keeping(position, score)))
            by_theory = self.game.by_theory(position.state) is not None
            # Dropping the history keeps the draw rules out of it.
            position = replace(position.play(line[-1]), history=())
            if by_theory and self.game.by_theory(position.state) is None:
                break  # a search would have to take over, at a cost that the answer does not need
            score = self._reply_score(score)
        return line

    def _keeping(self, position: Position, score: int) -> Iterator[str]:
        """The moves that keep the score. None can better it, so one proof for each is enough."""
        by_theory = self.game.by_theory(position.state) is not None
        reply = self._reply_score(score)
        for move in position.moves():
            child = position.play(move).state
            if by_theory:
                keeps = np.sign(self._score(child)) == np.sign(reply)
            else:
                keeps = self._prover.bound(child, reply + 1) <= reply
            if keeps:
                yield move

    def _reply_score(self, score: int) -> int:
        """The opponent's score after a best move."""
        return -score if self.game.has_margin else -score - int(np.sign(score))

    def _score(self, state: State) -> int:
        if (known := self.game.by_theory(state)) is not None:
            return known * (EXACT_WIN - self.game.max_plies)  # theory gives no distance
        lower, upper = -EXACT_WIN, EXACT_WIN
        if not self.game.has_margin:
            lower, upper = self._bracket(state)
        bound = 1
        while lower < upper:
            # A margin is near the last bound found; a distance is found by halving.
            target = max(bound, lower + 1) if self.game.has_margin else (lower + upper + 1) // 2
            bound = self._prover.bound(state, target)
            lower, upper = (bound, upper) if bound >= target else (lower, bound)
        return lower

    def _bracket(self, state: State) -> tuple[int, int]:
        """Look for a win or a loss within ever more plies, since quick ones are much cheaper to find."""
        lower, upper, horizon = -EXACT_WIN, EXACT_WIN, _FIRST_HORIZON
        while True:
            won, lost = EXACT_WIN - horizon, horizon - EXACT_WIN
            if upper >= won:
                if (bound := self._prover.bound(state, won)) >= won:
                    return bound, upper
                upper = bound
            if lower <= lost:
                if (bound := self._prover.bound(state, lost + 1)) <= lost:
                    return lower, bound
                lower = bound
            if horizon >= self.game.max_plies or lower == upper == 0:
                return 0, 0
            if horizon > 2 * MAX_PROOF_PLY:
                raise OutOfReachError(f"play can go on for more than {MAX_PROOF_PLY} plies")
            horizon = math.ceil(horizon * _HORIZON_GROWTH)


def solve_position(
    position: Position,
    *,
    seconds: float = Budget.seconds,
    nodes: int = Budget.nodes,
    memory: int = Budget.memory,
    endgames: int = 0,
    progress: bool = False,
) -> Solution:
    """The arguments are those of `selfplay solve`. Raises `OutOfReachError` when the budget is spent."""
    return Solver(position.game, Budget(seconds, nodes, memory), endgames, progress).solve(position)
