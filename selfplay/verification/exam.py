"""A set of positions with their exact values, on which players are graded."""

from dataclasses import dataclass, replace

import numpy as np

from search.engine.trajectories import Trajectories
from search.errors import ForfeitError, SelfplayError
from search.exact.budget import Budget, OutOfReachError
from search.exact.reachable import reachable
from search.exact.solver import VALUE_NAMES, Solver
from search.game import Game
from search.position import Position
from search.rules import FORCED, MOVE, QUIET, STATE
from search.support.progress import progress_bar
from search.support.threads import Workers
from selfplay.matches.batch import play_batch
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import PerfectPlayer, Player, SearchPlayer

BLUNDERS_SHOWN = 3
SOLVER_MEMORY = 64  # megabytes: plenty for a game whose positions can be listed


@dataclass(frozen=True)
class Blunder:
    position: Position
    move: str
    before: str  # the exact value, for the player
    after: str
    better: list[str]


@dataclass(frozen=True)
class Grade:
    """A figure is None where it means nothing."""

    errors: int  # moves that lowered the exact value
    optimal_share: float | None  # of the positions where some move would
    separation: float | None  # how often the raw evaluation puts two positions of unequal value in the right order
    mean_evaluation: dict[str, float]  # for wins, draws and losses
    losses_to_perfect: int
    blunders: list[Blunder]


class Exam:
    """Every unfinished position of a small game, or of the endgame tables; a uniform sample if there are too many."""

    def __init__(
        self,
        game: Game,
        positions: int,
        games: int,
        seed: int,
        pieces: int | None = None,
        budget: Budget | None = None,
        progress: bool = False,
    ) -> None:
        self._game, self._seed, self._budget = game, seed, budget or Budget()
        rng = np.random.default_rng(seed)
        self.sample, earliest, self.drawn_from = self._draw(positions, games, pieces, rng, progress)
        self._solver = Solver(game, replace(self._budget, memory=min(self._budget.memory, SOLVER_MEMORY)))
        rows = progress_bar("Solving", "positions", progress, range(len(self.sample)))
        self._move_values = [self._value_moves(self.sample.position(game, row)) for row in rows]
        self._values = np.array([max(values.values()) for values in self._move_values])
        self.critical = np.flatnonzero([min(values.values()) for values in self._move_values] < self._values)
        self.starts = self._choose_starts(earliest, games)

    def grade(self, player: Player, workers: Workers) -> Grade:
        moved = self._play([player, player], self.sample[self.critical], workers, max_plies=1)
        choices = () if moved is None else zip(self.critical.tolist(), moved.moves.tolist(), moved.scores, strict=True)
        # The worst are those that threw most away, and among them those that the player was surest of.
        errors = [(self._move_values[row][move] - self._values[row], -score, row, move) for row, move, score in choices]
        errors = sorted(error for error in errors if error[0] < 0)
        games = self._play([player, PerfectPlayer("perfect", self._solver)], self.starts, workers)
        return Grade(
            len(errors),
            1 - len(errors) / len(self.critical) if len(self.critical) else None,
            *self._judge_evaluation(player),
            0 if games is None else int(np.sum(games.outcomes < 0)),
            [self._blunder(row, move) for _, _, row, move in errors[:BLUNDERS_SHOWN]],
        )

    def _draw(
        self, count: int, games: int, pieces: int | None, rng: np.random.Generator, progress: bool
    ) -> tuple[StartPositions, StartPositions | None, int]:
        """The sample; the positions nearest the start, if that is in reach; and how many there are in all."""
        game = self._game
        if game.endgames is not None or pieces is not None:
            tables = game.require_endgames()
            states, drawn_from = tables.sample(tables.default_pieces if pieces is None else pieces, count, rng)
            return StartPositions(states, rng.integers(2, size=len(states))), None, drawn_from
        try:
            every = StartPositions(*reachable(game.start(), self._budget, progress))
        except OutOfReachError as error:
            raise OutOfReachError(f"a uniform sample needs every position, and {error}") from None
        unfinished = np.flatnonzero(game.statuses(every.states) >= QUIET)
        if not len(unfinished):
            raise SelfplayError(f"there is nothing to verify: {game.name} is over before the first move")
        chosen = rng.choice(unfinished, min(count, len(unfinished)), replace=False)
        return every[chosen], every[unfinished[: 2 * games]], len(unfinished)

    def _value_moves(self, position: Position) -> dict[int, int]:
        children = self._game.children(position.state).tolist()
        following = ((child[MOVE], Position(self._game, tuple(child[STATE:]), 1 - position.side)) for child in children)
        return {move: -self._solver.outcome(child) for move, child in following}

    def _choose_starts(self, earliest: StartPositions | None, games: int) -> StartPositions:
        """Positions that are not lost. Most of a uniform sample is near the end, so half come from near the start."""
        late = self.sample[np.flatnonzero(self._values >= 0)]
        if earliest is not None:
            rows = [
                row for row in range(len(earliest)) if self._solver.outcome(earliest.position(self._game, row)) >= 0
            ]
            early = earliest[np.array(rows[: games // 2], int)]
            late = StartPositions(
                np.concatenate([early.states, late.states]), np.concatenate([early.sides, late.sides])
            )
        return late[np.resize(np.arange(len(late)), games if len(late) else 0)]

    def _play(
        self, players: list[Player], starts: StartPositions, workers: Workers, max_plies: int | None = None
    ) -> Trajectories | None:
        schedule = Schedule.single((0, 1), starts, np.random.default_rng(self._seed), max_plies)
        if not len(starts):
            return None
        jobs = []
        for played in play_batch(self._game, players, schedule, workers):
            if played.forfeits:
                raise ForfeitError(f"{players[0].name} cannot be graded: {next(iter(played.forfeits.values()))}")
            jobs.append(played)
        return Trajectories.join(jobs)

    def _judge_evaluation(self, player: Player) -> tuple[float | None, dict[str, float]]:
        if not isinstance(player, SearchPlayer):
            return None, {}
        asked = self._game.statuses(self.sample.states) != FORCED  # a search evaluates no others
        evaluator, rows = player.searcher.evaluator, np.flatnonzero(asked).tolist()
        if evaluator.is_compiled:
            scores = evaluator.values(self._game.rules, self.sample.states[asked])
        else:
            scores = np.array([evaluator(self.sample.position(self._game, row)) for row in rows])
        values = self._values[asked]
        means = {name: float(scores[values == value].mean()) for value, name in VALUE_NAMES.items() if value in values}
        return separation(scores, values), means

    def _blunder(self, row: int, move: int) -> Blunder:
        position, values, best = self.sample.position(self._game, row), self._move_values[row], self._values[row]
        better = [name for name in position.moves() if values[position.move_code(name)] == best]
        return Blunder(
            position, position.game.spell(move, position.side), VALUE_NAMES[best], VALUE_NAMES[values[move]], better
        )


def separation(scores: np.ndarray, values: np.ndarray) -> float | None:
    """Of all pairs with unequal values, the share whose scores are in the same order. A tie counts half."""
    right = pairs = 0.0
    for value in np.unique(values)[1:]:
        lower, these = np.sort(scores[values < value]), scores[values == value]
        right += (lower.searchsorted(these, "left") + lower.searchsorted(these, "right")).sum() / 2
        pairs += len(lower) * len(these)
    return float(right / pairs) if pairs else None
