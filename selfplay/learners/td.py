"""Temporal-difference learning: one network plays itself, and learns the λ-returns of its own search values."""

from dataclasses import dataclass, replace

import numpy as np

from search.engine.trajectories import Trajectories
from search.support.settings import setting
from selfplay.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.learners.settings import ReturnSettings, Settings, annealing

PARASITES = 6


@dataclass(frozen=True)
class TdSettings(ReturnSettings):
    generations: int = Settings.with_default("generations", 240)
    anneal: int = ReturnSettings.with_default("anneal", 240)
    generation_games: int = ReturnSettings.with_default("generation_games", 2_000)
    title_games: int = Settings.with_default("title_games", 0)
    measure_every: int = Settings.with_default("measure_every", 5)
    parasite_share: float = setting(0.0, "The share of its games against networks that evolve to beat it.", 0, 0.7)


class TemporalDifference(Learner[TdSettings]):
    settings_class = TdSettings

    def start(self, rng: np.random.Generator) -> Step:
        weights = self.tools.random_weights(rng)
        state = {"weights": weights, "average": weights}
        if self.settings.parasite_share:
            state["parasites"] = self.tools.model().mutations(PARASITES // 2, rng)
        return Step(state, weights, {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings, tools, network, state = self.settings, self.tools, state["weights"][None], dict(state)

        # 1. Self-play.
        depth = settings.depth_in(generation)
        against_parasites = int(settings.parasite_share * settings.generation_games)
        seats = np.zeros((settings.generation_games - against_parasites, 2), int)
        played = tools.play_once(network, seats, depth, rng, noise=settings.noise)
        if against_parasites:
            more, state["parasites"] = self._play_parasites(network, state["parasites"], against_parasites, depth, rng)
            played = Trajectories.join([played, more])

        # 2. Each quiet position moves towards its return.
        training_set = tools.training_set(played, settings.trace_decay)
        rate = settings.learning_rate * annealing(generation, settings.anneal)
        (weights,), loss = tools.fit(network, training_set, rate, settings.batch_size, settings.epochs, rng)

        # 3. A running average smooths out the noise of the steps.
        average = running_average(state["average"], weights, settings.averaging, generation)
        return Step(
            state | {"weights": weights, "average": average}, average, {"learning/loss": loss, "learning/rate": rate}
        )

    def _play_parasites(
        self, network: np.ndarray, parents: np.ndarray, count: int, depth: int, rng: np.random.Generator
    ) -> tuple[Trajectories, np.ndarray]:
        """The games, and the parasites that did best in them.

        They begin as random networks. One keeps to an odd style, as random moves do not, and so finds holes that
        self-play leaves.
        """
        from search.evaluator import WIN  # loads Numba, which --help does not need

        children = (parents + self.tools.model().mutations(len(parents), rng)) * np.float32(0.5**0.5)
        players, rivals = np.vstack([network, parents, children]), 1 + np.arange(count) % PARASITES
        seats = rivals[:, None] * (rng.integers(2, size=(count, 1)) == [0, 1])
        played = self.tools.play_once(players, seats, depth, rng, noise=self.settings.noise)
        points = np.bincount(rivals - 1, np.where(seats[:, 0] > 0, played.payoffs, -played.payoffs), PARASITES)

        # A parasite's scores mean nothing, so those of the next ply stand in for them.
        game, ply = played.places()
        next_scores = np.roll(played.scores * played.mover_signs, -1) * played.mover_signs
        later = np.where(ply + 1 < played.lengths[game], next_scores, WIN * played.movers_payoffs())
        plies = played.plies.copy()
        plies["score"] = np.where(seats[game, played.movers] > 0, later, played.scores)
        return replace(played, plies=plies), players[1 + np.argsort(-points, kind="stable")[: len(parents)]]
