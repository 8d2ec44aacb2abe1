"""What a learner can do with rows of weights: make them, let them play each other, and train them on those games.

No yardstick, solver or book can be reached from here.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from models.model import Model
from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.engine.trajectories import Trajectories
from search.games import game_named
from search.rules import FORCED
from search.support.threads import Workers
from selfplay.learners import gradient
from selfplay.learners.gradient import TrainingSet
from selfplay.learners.returns import lambda_returns
from selfplay.learners.settings import Settings
from selfplay.matches.batch import pair_points, play_batch
from selfplay.matches.schedule import Schedule, StartPositions, random_starts
from selfplay.players.player import SearchPlayer

SAMPLED_POSITIONS = 1_000


@dataclass
class GameCounts:
    games: int = 0
    draws: int = 0
    plies: int = 0


class LearnerTools:
    def __init__(self, settings: Settings, workers: Workers, device: torch.device) -> None:
        self.game = game_named(settings.game)
        self._counts = GameCounts()
        self._settings = settings
        self._workers = workers
        self.device = device
        self._template = settings.new_model()  # building a model takes longer than a shallow game

    @contextmanager
    def counting(self) -> Iterator[GameCounts]:
        """The games played in this block."""
        self._counts = GameCounts()
        yield self._counts
        self._counts = GameCounts()

    def model(self, weights: np.ndarray | None = None) -> Model:
        model = self._settings.new_model()
        return model if weights is None else model.load_vector(weights)

    def random_weights(self, rng: np.random.Generator) -> np.ndarray:
        return self.model().randomise(rng).vector()

    def player(self, weights: np.ndarray, depth: int, **options: Any) -> SearchPlayer:
        """`options` is the noise and the refinements of its `Searcher`."""
        twin = self._template.load_vector(weights).evaluator()
        return SearchPlayer("network", self.game, Searcher(twin, Limits(depth), **options))

    def play(
        self,
        members: np.ndarray,
        pairings: np.ndarray,
        depth: int,
        rng: np.random.Generator,
        rounds: int = 1,
        **options: Any,
    ) -> tuple[np.ndarray, Trajectories]:
        """Each row of `pairings` plays a random opening with both colours. Returns each one's score, and the games.

        If the rows are so many `rounds` one after another, each round has the same openings.
        """
        starts = self._starts(len(pairings) // rounds, rng)
        schedule = Schedule.paired(pairings, starts[np.tile(np.arange(len(starts)), rounds)], rng)
        played = self._play(members, schedule, depth, options)
        shares = pair_points(played.payoffs / self.game.max_payoff) / 4
        scores = np.bincount(pairings.ravel(), np.stack([shares, 1 - shares], axis=1).ravel(), len(members))
        return scores / np.maximum(np.bincount(pairings.ravel(), minlength=len(members)), 1), played

    def play_once(
        self,
        members: np.ndarray,
        seats: np.ndarray,
        depth: int,
        rng: np.random.Generator,
        max_plies: int | None = None,
        **options: Any,
    ) -> Trajectories:
        """Each row of `seats` plays one game from a random opening, in which its first member moves first."""
        schedule = Schedule.single(seats, self._starts(len(seats), rng), rng, max_plies)
        return self._play(members, schedule, depth, options)

    def _starts(self, count: int, rng: np.random.Generator) -> StartPositions:
        return random_starts(self.game, count, self._settings.opening_plies, self._settings.variety, rng)

    def _play(self, members: np.ndarray, schedule: Schedule, depth: int, options: dict[str, Any]) -> Trajectories:
        players = [self.player(weights, depth, **options) for weights in members]
        played = Trajectories.join(list(play_batch(self.game, players, schedule, self._workers)))
        self._counts.games += len(schedule)
        self._counts.draws += int(np.sum(played.outcomes == 0))
        self._counts.plies += len(played.moves)
        return played

    def output_size(self, weights: np.ndarray, played: Trajectories) -> float:
        """The mean size of the expected outcome in these games. Near 1, the network is saturated."""
        sample = played.states[:: max(len(played.states) // SAMPLED_POSITIONS, 1)]
        return float(
            np.abs(np.tanh(self._template.load_vector(weights).evaluator().values(self.game.rules, sample))).mean()
        )

    def training_set(self, played: Trajectories, trace_decay: float) -> TrainingSet:
        """The mean λ-return of each position where a search would rest on the network's word.

        Each counts once, however often it was met; otherwise the openings would drown out the rare ones.
        """
        asked = (self.game.statuses(played.states) != FORCED) & ~played.plies["is_noisy"]
        states, returns = played.states[asked], lambda_returns(played, trace_decay, self.game.max_payoff)[asked]
        _, first, which = np.unique(self.game.keys(states), return_index=True, return_inverse=True)
        targets = np.bincount(which, returns) / np.bincount(which)
        return TrainingSet(self.game.feature_bits(states[first]), targets.astype(np.float32))

    def fit(
        self,
        members: np.ndarray,
        training_set: TrainingSet,
        rate: float,
        batch_size: int,
        epochs: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, float]:
        """Train each member on the training_set, side by side. Returns their new weights, and the mean loss."""

        def fit_one(job: tuple[np.ndarray, np.random.Generator]) -> tuple[np.ndarray, float]:
            weights, own_rng = job
            model = self.model(weights).to(self.device)
            loss = gradient.fit(model, training_set, rate, batch_size, epochs, own_rng)
            return model.vector(), loss

        jobs = zip(members, rng.spawn(len(members)), strict=True)
        # Torch can crash when two threads use Apple's GPU at once.
        results = map(fit_one, jobs) if self.device.type == "mps" else self._workers.map(fit_one, jobs)
        trained, losses = zip(*results, strict=True)
        return np.stack(trained), float(np.mean(losses))
