"""Solves a sample of positions exactly, and grades players on it."""

from dataclasses import dataclass, replace

import numpy as np

from search.engine.trajectories import Trajectories
from search.errors import ForfeitError, SelfplayError
from search.exact.budget import Budget, OutOfReachError
from search.exact.reachable import reachable
from search.exact.solution import VALUE_NAMES
from search.exact.solver import Solver
from search.game import Game
from search.position import Position
from search.rules import FORCED, QUIET
from search.support.progress import progress_bar
from search.support.threads import Workers
from selfplay.matches.batch import play_batch
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import PerfectPlayer, Player, SearchPlayer

BLUNDERS_SHOWN = 3
SOLVER_MEMORY = 64  # This many megabytes are plenty for a game whose positions can all be listed.


@dataclass(frozen=True)
class Blunder:
    """A move that lowered the exact value of a position, such as from a win to a draw."""

    position: Position
    move: str
    before: str  # This and `after` are "win", "draw" or "loss", or an equity, for the side that moved.
    after: str
    better: list[str]  # These moves would have kept the value.


@dataclass(frozen=True)
class Grade:
    """How close one player came to perfect play. A position is critical if some move lowers its exact value.

    Attributes:
        errors: The number of positions in which the player's move lowered the exact value.
        optimal_share: The share of critical positions in which its move kept the value, or None if there were none.
        separation: How often its static evaluation, without search, ranks two positions of different exact value in
            the right order. It is None if the player has no evaluator or if all the values are equal.
        mean_evaluation: Its mean static evaluation of won, drawn and lost positions.
        losses_to_perfect: The number of games that it lost to a perfect player, from positions that were not lost.
        blunders: Its few worst errors.
        equity_lost: In a game of chance, the mean equity that its move lost in a critical position. Otherwise None.
        equity_lost_in_play: The same for the critical positions that it met in the games against a perfect player.
    """

    errors: int
    optimal_share: float | None
    separation: float | None
    mean_evaluation: dict[str, float]
    losses_to_perfect: int
    blunders: list[Blunder]
    equity_lost: float | None = None
    equity_lost_in_play: float | None = None


class SolvedPositions:
    """A test set of unfinished positions, with the exact value of every move in each.

    The positions come from the whole of a small game, or from the endgame tables with at most `pieces` pieces. If
    there are more than `positions` of them, a uniform sample is used.

    Attributes:
        sample: The positions.
        drawn_from: The number of positions that the sample was drawn from.
        critical: The indices of the positions in which at least one move lowers the exact value.
        starts: The starting positions of the games against a perfect player.
    """

    def __init__(
        self, game: Game, positions: int, games: int, seed: int, pieces: int | None, budget: Budget, progress: bool
    ) -> None:
        self._game, self._seed, self._budget = game, seed, budget
        rng = np.random.default_rng(seed)
        self.sample, earliest, self.drawn_from = self._sample_positions(positions, games, pieces, rng, progress)
        self._solver = Solver(game, replace(self._budget, memory=min(self._budget.memory, SOLVER_MEMORY)))
        rows = progress_bar("Solving", "positions", progress, range(len(self.sample)))
        self._move_values = [self._value_moves(self.sample.position(game, row)) for row in rows]
        self._values = np.array([max(values.values()) for values in self._move_values])
        self.critical = np.flatnonzero([min(values.values()) for values in self._move_values] < self._values)
        self.starts = self._choose_starts(earliest, games)

    def grade(self, player: Player, workers: Workers) -> Grade:
        """Grade a player on its move in each critical position, its evaluation, and games against perfect play."""
        moved = play_from(self.sample[self.critical], [player, player], self._seed, workers, max_plies=1)
        choices = () if moved is None else zip(self.critical.tolist(), moved.moves.tolist(), moved.scores, strict=True)
        # Errors are sorted by how much value they lost, and then by how highly the player scored them.
        errors = [(self._move_values[row][move] - self._values[row], -score, row, move) for row, move, score in choices]
        errors = sorted(error for error in errors if error[0] < 0)
        games = play_from(self.starts, [player, PerfectPlayer("perfect", self._solver)], self._seed, workers)
        return Grade(
            len(errors),
            1 - len(errors) / len(self.critical) if len(self.critical) else None,
            *self._judge_evaluation(player),
            0 if games is None else int(np.sum(games.outcomes < 0)),
            [self._blunder(row, move) for _, _, row, move in errors[:BLUNDERS_SHOWN]],
        )

    def _sample_positions(
        self, count: int, games: int, pieces: int | None, rng: np.random.Generator, progress: bool
    ) -> tuple[StartPositions, StartPositions | None, int]:
        """Return the sample, the positions nearest the start of the game, and the size of the sampled population.

        The second item is None if the sample comes from endgame tables.
        """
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
        sample, earliest = (
            StartPositions(every.states[rows], every.sides[rows]) for rows in (chosen, unfinished[: 2 * games])
        )
        return sample, earliest, len(unfinished)

    def _value_moves(self, position: Position) -> dict[int, int]:
        """Map each legal move's code to its exact outcome for the side that plays it."""
        return {position.move_code(move): -self._solver.outcome(position.play(move)) for move in position.moves()}

    def _choose_starts(self, earliest: StartPositions | None, games: int) -> StartPositions:
        """Choose starting positions that are not lost for the side to move.

        Most positions in a uniform sample are near the end of the game, so up to half are taken from `earliest`.
        """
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

    def _judge_evaluation(self, player: Player) -> tuple[float | None, dict[str, float]]:
        """Return the `separation` and the `mean_evaluation` of the player's static evaluator."""
        if not isinstance(player, SearchPlayer):
            return None, {}
        evaluated = self._game.statuses(self.sample.states) != FORCED  # A search never evaluates a FORCED position.
        evaluator, rows = player.searcher.evaluator, np.flatnonzero(evaluated).tolist()
        scores = evaluator.values(self._game.rules, self.sample.states[evaluated]) if evaluator.is_compiled else None
        if scores is None or np.isnan(scores).any():  # One at a time, an error can name its position.
            scores = np.array([evaluator(self.sample.position(self._game, row)) for row in rows])
        values = self._values[evaluated]
        means = {name: float(scores[values == value].mean()) for value, name in VALUE_NAMES.items() if value in values}
        return separation(scores, values), means

    def _blunder(self, row: int, move: int) -> Blunder:
        position, values, best = self.sample.position(self._game, row), self._move_values[row], self._values[row]
        better = [name for name in position.moves() if values[position.move_code(name)] == best]
        return Blunder(
            position, position.game.spell(move, position.side), VALUE_NAMES[best], VALUE_NAMES[values[move]], better
        )


def play_from(
    starts: StartPositions, players: list[Player], seed: int, workers: Workers, max_plies: int | None = None
) -> Trajectories | None:
    """Play a game from each start, with the first player to move. Return None if there are no starts."""
    if not len(starts):
        return None
    schedule, jobs = Schedule.single((0, 1), starts, np.random.default_rng(seed), max_plies), []
    for played in play_batch(players[0].game, players, schedule, workers):
        if played.forfeits:
            raise ForfeitError(f"{players[0].name} cannot be graded: {next(iter(played.forfeits.values()))}")
        jobs.append(played)
    return Trajectories.join(jobs)


def separation(scores: np.ndarray, values: np.ndarray) -> float | None:
    """Return the concordance index: the share of pairs with unequal values whose scores are in the same order.

    A pair with equal scores counts as half. The result is None if all the values are equal.
    """
    right = pairs = 0.0
    for value in np.unique(values)[1:]:
        lower, these = np.sort(scores[values < value]), scores[values == value]
        right += (lower.searchsorted(these, "left") + lower.searchsorted(these, "right")).sum() / 2
        pairs += len(lower) * len(these)
    return float(right / pairs) if pairs else None
