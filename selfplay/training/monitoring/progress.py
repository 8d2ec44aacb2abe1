"""The champion's Elo rating against its own ancestors, which says whether a run still improves.

Fixed baselines soon lose every game, and then show nothing. Earlier champions stay close enough in strength to measure
against. Generation 0 is rated 0. Each later champion is rated from its games against a few ancestors, whose ratings
were found in the same way.
"""

import itertools
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np

from search.support.threads import Workers
from selfplay.matches import statistics
from selfplay.matches.batch import pair_points, play_batch
from selfplay.matches.openings import Opening
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import Player
from selfplay.training.learners.game_tools import GameTools
from selfplay.training.learners.network import Network
from selfplay.training.monitoring.allowance import batches
from selfplay.training.run_folder import RunState

ANCESTORS_KEPT = 4
ANCESTOR_SPACING = 1.5  # each ancestor comes from a generation at least this many times as late as the one before
MAX_GAP = 400  # in Elo; an ancestor that is further behind loses too often to be informative

_SEED = 0

# The ancestors' "weights", "generations" and "elos", one row each; the "rating" that was made last; and the generation
# in which the champion that it belongs to was promoted, as "rated". `ladder.py` adds two more entries.
ProgressState = dict[str, Any]


class Rating(NamedTuple):
    """An Elo rating and its 95% interval, which takes the ancestors' ratings as exact."""

    elo: float
    low: float
    high: float


class Progress:
    """Rates a run's champions. All that it must remember is in `RunState.progress`, so resuming changes nothing."""

    def __init__(self, tools: GameTools, depth: int, openings: list[Opening], workers: Workers) -> None:
        self._tools, self._depth, self._openings, self._workers = tools, depth, StartPositions.of(openings), workers

    def rate(self, state: RunState, seconds: float) -> ProgressState:
        """Rate the champion in about this time, and keep it as an ancestor if the last one is old enough."""
        known, champion = state.progress, state.champions[-1]
        if known["rated"][0] == state.crowned:
            return known
        is_close = known["elos"] >= min(latest_rating(known).elo - MAX_GAP, known["elos"][-1])
        ancestors = list(itertools.compress(known["weights"], is_close))
        counts = self._play_ancestors([champion, *ancestors[::-1]], seconds)
        rating = performance_rating(counts, known["elos"][is_close][::-1])
        known = known | {"rating": np.array(rating), "rated": np.array([state.crowned])}
        if state.generation >= ANCESTOR_SPACING * known["generations"][-1]:
            known["weights"] = [*known["weights"], champion][-ANCESTORS_KEPT:]
            for name, value in (("generations", state.generation), ("elos", rating.elo)):
                known[name] = np.concatenate([known[name], [value]])[-ANCESTORS_KEPT:]
        return known

    def _play_ancestors(self, networks: list[Network], seconds: float) -> np.ndarray:
        """Play the first network against the others, which take the openings in turn."""
        rng, rows = np.random.default_rng(_SEED), np.arange(len(self._openings))
        with ExitStack() as opened:
            players = [opened.enter_context(closing(self._tools.player(each, self._depth))) for each in networks]
            counts = [
                pair_counts(players, 1 + rows[cut] % (len(players) - 1), self._openings[rows[cut]], rng, self._workers)
                for cut in batches(len(rows), seconds)
            ]
        return np.sum(counts, axis=0)


def pair_counts(
    players: Sequence[Player], rivals: np.ndarray, openings: StartPositions, rng: np.random.Generator, workers: Workers
) -> np.ndarray:
    """Play the first player against player `rivals[i]` from opening i, and count each rival's pairs by their points."""
    schedule = Schedule.paired(np.stack([np.zeros_like(rivals), rivals], axis=1), openings, rng)
    outcomes = np.concatenate([job.outcomes for job in play_batch(players[0].game, players, schedule, workers)])
    counts = np.zeros((len(players) - 1, len(statistics.PAIR_SCORES)), int)
    np.add.at(counts, (rivals - 1, pair_points(outcomes)), 1)
    return counts


def first_progress(state: RunState) -> ProgressState:
    """Return the state in which the present champion is the only ancestor, and is rated 0."""
    return {
        "weights": state.champions[-1:],
        "generations": np.array([state.generation]),
        "elos": np.zeros(1),
        "rating": np.zeros(len(Rating._fields)),
        "rated": np.array([state.crowned]),
    }


def latest_rating(progress: ProgressState) -> Rating:
    """Return the rating that was made last."""
    return Rating(*progress["rating"].tolist())


def performance_rating(counts: np.ndarray, elos: np.ndarray) -> Rating:
    """Return the rating at which a player's expected score against these opponents equals its real score.

    Row i of `counts` says how many pairs of games against the opponent rated `elos[i]` gave 0, 1/2, ... 2 points.
    A score of 0 or 1 has no finite rating, so it counts as if one game had been a draw.
    """
    from scipy.optimize import brentq  # slow to import

    pairs, shares = counts.sum(axis=0), counts.sum(axis=1) / counts.sum()
    half_a_point = 1 / (4 * pairs.sum())

    def rating_for(score: float) -> float:
        score = min(max(score, half_a_point), 1 - half_a_point)
        low, high = elos.min() + statistics.elo(score) - 1, elos.max() + statistics.elo(score) + 1
        return brentq(lambda elo: shares @ statistics.expected_score(elo - elos) - score, low, high)

    return Rating(*map(rating_for, (statistics.mean_score(pairs), *statistics.score_interval(pairs))))
