"""The champion's rating on a fixed ladder of `mcts` players, which can be compared between runs of one game.

Rung k has 2^k rollouts, and is rated 100 k by definition. So the rating says at which rung the champion would score a
half. Games against the nearest rung say most about that, but each rung takes twice the time of the one below.
"""

import math
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from search.engine.limits import Limits
from search.engine.mcts import Mcts
from search.support.threads import Workers
from selfplay.matches import statistics
from selfplay.matches.schedule import StartPositions
from selfplay.players.player import SearchPlayer
from selfplay.training.learners.game_tools import GameTools
from selfplay.training.monitoring.allowance import LEAST_PAIRS
from selfplay.training.monitoring.progress import ProgressState, pair_counts, performance_rating
from selfplay.training.run_folder import RunState

DEPTH = 1  # of the champion's search
RUNGS, POINTS_PER_RUNG = 21, 100
ELO_PER_RUNG = 130  # typically. It turns a score into a distance from the rung, and matters little near an even one
MAX_CLIMB = 2  # rungs above the last one timed
MAX_REACH = 3  # a champion that seems this many rungs above any that it has played is only said to be above
FORGETTING = 4  # games of the champion from generation a count (a / b) ** FORGETTING for the one from generation b
FORGOTTEN = 0.2  # a smaller count is dropped, because the interval's ends could not be found with it


@dataclass(frozen=True)
class LadderRating:
    """A rating with its 95% interval. If `is_out_of_reach`, no rung was a match for it, and only `low` is known."""

    points: float
    low: float
    high: float
    is_out_of_reach: bool

    def __str__(self) -> str:
        if self.is_out_of_reach:
            return f"rating above {self.low:z.0f}"
        return f"rating {self.points:z.0f} +/-{(self.high - self.low) / 2:.0f}"

    def sentence(self) -> str:
        """Say in plain words how strong the champion is."""
        points, low, high = (round(round(each), -1) for each in (self.points, self.low, self.high))
        shown = low if self.is_out_of_reach else points
        rollouts = round(float(f"{2 ** (shown / POINTS_PER_RUNG):.2g}"))
        if self.is_out_of_reach:
            like = f"better than mcts with {rollouts:,} rollouts a move" if rollouts > 1 else "better than at random"
            return f"It plays {like}: a rating above {low}, looking one move ahead."
        like = f"like mcts with about {rollouts:,} rollouts a move" if rollouts > 1 else "no better than at random"
        return f"It plays {like}: a rating of {points} ({low} to {high}), looking one move ahead."


class Ladder:
    """Rates a run's champions. `RunState.progress` keeps the recent results against each rung."""

    def __init__(self, tools: GameTools, openings: StartPositions, workers: Workers) -> None:
        self._tools, self._openings, self._workers = tools, openings, workers
        self._rung, self._pair_seconds = 0, 0.0  # the rung that was timed last, and the cost of a pair of games there
        Mcts().options(tools.game)  # this compiles it

    def rate(self, state: RunState, seconds: float, most_rollouts: float = math.inf) -> ProgressState:
        """Play up to a pair of games for each opening, within the time, and add their results to the earlier ones."""
        deadline, counts, done = perf_counter() + seconds, _remembered(state), 0
        rng = np.random.default_rng([state.generation, round(counts.sum())])
        champion, order = self._tools.player(state.champions[-1], DEPTH), rng.permutation(len(self._openings))
        least = LEAST_PAIRS if seconds == math.inf else max(LEAST_PAIRS, self._workers.count)
        while done < len(order):
            rating = _rating_of(counts)
            # Rounding at random lets the rating leave a rung where many draws keep the score near a half.
            rung = int(np.clip(rating.points / POINTS_PER_RUNG + rng.random(), 0, RUNGS - 1)) if rating else 0
            rung = rung if seconds == math.inf else min(rung, self._rung + MAX_CLIMB)
            while rung and (2**rung > most_rollouts or 2 * least * self._cost(rung) > seconds):
                rung -= 1
            began = perf_counter()
            size = int(min(max(done // 2, least), len(order) - done, (deadline - began) / (self._cost(rung) or 1e-9)))
            if done and size < min(least, len(order) - done):
                break
            rows = order[done : done + max(size, LEAST_PAIRS)]
            players = [champion, SearchPlayer("mcts", champion.game, Mcts(limits=Limits(nodes=2**rung)))]
            counts[rung] += pair_counts(players, np.ones_like(rows), self._openings[rows], rng, self._workers)[0]
            self._rung, self._pair_seconds, done = rung, (perf_counter() - began) / len(rows), done + len(rows)
        return state.progress | {"ladder": counts, "ladder_rated": np.array([state.crowned])}

    def _cost(self, rung: int) -> float:
        return self._pair_seconds * 2.0 ** (rung - self._rung)


def ladder_rating(progress: ProgressState) -> LadderRating | None:
    """Return the rating that was made last, or None if there is none."""
    return _rating_of(progress["ladder"]) if "ladder" in progress else None


def _remembered(state: RunState) -> np.ndarray:
    """Return the earlier results, weighted by how like the present champion the one that played them was."""
    if "ladder" not in state.progress:
        return np.zeros((RUNGS, len(statistics.PAIR_SCORES)))
    earlier, later = sorted([int(state.progress["ladder_rated"][0]), state.crowned])
    counts = state.progress["ladder"] * (1.0 if earlier == later else earlier / later) ** FORGETTING
    return np.where(counts < FORGOTTEN, 0, counts)


def _rating_of(counts: np.ndarray) -> LadderRating | None:
    """Return the rating that these results give. Row k counts the pairs against rung k by their points."""
    if counts.sum() < 1:
        return None
    elos = performance_rating(counts, ELO_PER_RUNG * np.arange(RUNGS))
    points, low, high = (elo / ELO_PER_RUNG * POINTS_PER_RUNG for elo in elos)
    top = np.flatnonzero(counts.sum(axis=1) >= min(counts.sum(axis=1).max(), 1))[-1]
    return LadderRating(points, low, high, points >= min(high, POINTS_PER_RUNG * float(top + MAX_REACH)))
