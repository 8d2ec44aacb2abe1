"""The learner tools create weight vectors, play games between them, and train them on those games.

They deliberately give no access to a fixed baseline, a solver or a book, so learning depends on self-play alone.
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

SAMPLED_POSITIONS = 1_000  # roughly how many positions `output_size` evaluates


@dataclass
class GameCounts:
    """These are running totals over a number of games."""

    games: int = 0
    draws: int = 0
    plies: int = 0


class LearnerTools:
    """These are the operations that a learner builds its step from.

    A network is passed as a flat weight vector. `members` is a matrix with one such vector per row, and `pairings` and
    `seats` hold two indices into `members` per row.

    Attributes:
        game: The game that is being learned.
        device: The torch device for gradient steps.
    """

    def __init__(self, settings: Settings, workers: Workers, device: torch.device) -> None:
        self.game = game_named(settings.game)
        self._counts = GameCounts()
        self._settings = settings
        self._workers = workers
        self.device = device
        self._template = settings.new_model()  # reused, since building a model takes longer than a shallow game

    @contextmanager
    def counting(self) -> Iterator[GameCounts]:
        """Yield the totals of the games that are played inside the `with` block."""
        self._counts = GameCounts()
        yield self._counts
        self._counts = GameCounts()

    def model(self, weights: np.ndarray | None = None) -> Model:
        """Build a new model with these weights, or with zero weights if none are given."""
        model = self._settings.new_model()
        return model if weights is None else model.load_vector(weights)

    def random_weights(self, rng: np.random.Generator) -> np.ndarray:
        """Return the weight vector of a randomly initialised model."""
        return self.model().randomise(rng).vector()

    def player(self, weights: np.ndarray, depth: int, **options: Any) -> SearchPlayer:
        """Build a player that searches to `depth` with these weights.

        `options` are passed to its `Searcher`: `noise` (the probability of a random move) and `refinements`.
        """
        evaluator = self._template.load_vector(weights).evaluator()
        return SearchPlayer("network", self.game, Searcher(evaluator, Limits(depth), **options))

    def play(
        self,
        members: np.ndarray,
        pairings: np.ndarray,
        depth: int,
        rng: np.random.Generator,
        rounds: int = 1,
        **options: Any,
    ) -> tuple[np.ndarray, Trajectories]:
        """Play two games for each row of `pairings`, from one random opening, with the colours swapped.

        Args:
            members: The players' weight vectors.
            pairings: The indices of the two members in each pair of games.
            depth: The search depth of every player.
            rng: The source of the openings and of the games' seeds.
            rounds: The number of equal, consecutive blocks in `pairings`. Every block plays the same openings.
            **options: `noise` and `refinements`, as for `player`.

        Returns:
            Each member's mean score, from 0 (lost every game, or played none) to 1, and the games.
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
        """Play one game from a random opening for each row of `seats`, and return the games.

        The member in column 0 moves first. A game is a draw after `max_plies`. The other arguments are as for `play`.
        """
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
        """Return the network's mean |tanh(score)| on a sample of these games' positions. Near 1, it is saturated."""
        sample = played.states[:: max(len(played.states) // SAMPLED_POSITIONS, 1)]
        return float(
            np.abs(np.tanh(self._template.load_vector(weights).evaluator().values(self.game.rules, sample))).mean()
        )

    def training_set(self, played: Trajectories, trace_decay: float) -> TrainingSet:
        """Build the training set: each distinct quiet position, labelled with its mean λ-return.

        A position is quiet if no capture is forced and the move played was not one that quiescence search follows. The
        search relies on the network's value only in such positions. Each position appears once, however often it
        occurred, so that the openings do not outweigh the rare positions. `trace_decay` is λ.
        """
        is_quiet = (self.game.statuses(played.states) != FORCED) & ~played.plies["is_noisy"]
        states, returns = played.states[is_quiet], lambda_returns(played, trace_decay, self.game.max_payoff)[is_quiet]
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
        """Train each member on the training set, in parallel, at the learning rate `rate`.

        Return the new weight vectors and the mean loss. `members` itself is not changed.
        """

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
