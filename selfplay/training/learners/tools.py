"""The learner tools create weight vectors, play games between them, and train them on those games.

They deliberately give no access to a fixed baseline, a solver or a book, so learning depends on self-play alone.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch

from models import mutation
from models.model import Model
from search.engine.limits import Limits, Refinements, selectivity_of
from search.engine.searcher import Searcher
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.support.threads import Workers
from selfplay.matches.schedule import Schedule
from selfplay.players.player import SearchPlayer
from selfplay.training.learners import gradient
from selfplay.training.learners.game_tools import GameTools, check_members
from selfplay.training.learners.genes import thresholds_of
from selfplay.training.learners.gradient import TrainingSet
from selfplay.training.learners.network import Design, Member, Network, as_network
from selfplay.training.learners.restarts import RESTART_PLIES, restart_positions, without_false_draws
from selfplay.training.learners.settings import Settings
from selfplay.training.learners.training_sets import training_sets

SAMPLED_POSITIONS = 1_000  # roughly how many positions `sample_scores` evaluates
COSTLY = 10  # a user's network that says it is costly counts as this many times the work
_DEEPENING_PAYS = 5  # at a lower depth, the earlier passes cost more than their ordering saves

Initialiser = Callable[[np.random.Generator], np.ndarray]


class LearnerTools(GameTools):
    """The operations that a learner builds its step from.

    A network is passed as a flat weight vector. The methods that play games are inherited: `play`,
    `play_round_robin` and `play_once`.

    Attributes:
        game: The game that is being learned.
        device: The torch device for gradient steps.
        mutable: A mask of the weights that mutation may change. It leaves out a user's buffers and frozen parameters.

    Example:
        >>> import numpy as np, selfplay
        >>> class Idle(selfplay.Learner):
        ...     def start(self, rng):
        ...         members = np.stack([self.tools.initial_weights(rng) for _ in range(3)])
        ...         scores, played = self.tools.play_round_robin(members, games=6, depth=1, rng=rng)
        ...         print(scores.shape, len(played.payoffs))
        ...         return selfplay.Step({}, members[0])
        ...     def step(self, state, generation, rng): ...
        >>> run = selfplay.run_training("tictactoe", method=Idle, generations=0, yardstick_games=0, verify_positions=0)
        (3,) 6
        ...
    """

    def __init__(
        self, settings: Settings, workers: Workers, device: torch.device, initialiser: Initialiser | None = None
    ) -> None:
        super().__init__(settings, workers)
        self._settings = settings
        self.device = device
        self._shapes: dict[Any, Any] = {}  # by design
        self._templates: dict[Any, Model] = {}  # by shape; building a model takes longer than a shallow game
        self._initialiser, self.gave_initial_weights = initialiser or self.random_weights, False
        self.has_given_weights = initialiser is not None  # false when a run resumes
        self.mutable = mutation.mutable(self._template({}))

    def model(self, weights: Member | None = None) -> Model:
        """Build a new model with these weights, or with zero weights if none are given."""
        if weights is None:
            return self._settings.new_model()
        network = as_network(weights)
        return self._new_model(network.design).load_vector(network.weights)

    def grown(self, parent: Network, design: Design, rng: np.random.Generator) -> np.ndarray:
        """Return the weights with which a wider design computes the parent's function."""
        return self._new_model(design).inherit(self.model(parent), rng).vector()

    def noise_for(self, design: Design, rng: np.random.Generator) -> np.ndarray:
        """Return standard normal noise for those weights of a design that mutation may change."""
        mask = mutation.mutable(self._template(design))
        return rng.standard_normal(mask.shape, np.float32) * mask

    def node_work(self, design: Design) -> float:
        """Estimate the work of searching a node with a network of this design. `profile.py` has the unit."""
        return self.profile.node_work(design) * (COSTLY if self._template(design).is_costly else 1)

    def learning_work(self, design: Design) -> float:
        """Estimate the work of learning from one position."""
        return self.profile.learning_work(design) * (COSTLY if self._template(design).is_costly else 1)

    def shape_of(self, design: Design) -> Any:
        """Return something that is equal for two designs if their networks have the same tensors."""
        if (genes := tuple(design.items())) not in self._shapes:  # checking a design's settings is slow
            settings = self._settings.with_design(design)
            self._shapes[genes] = settings.model, settings.model_settings
        return self._shapes[genes]

    def _new_model(self, design: Design) -> Model:
        return self._settings.with_design(design).new_model()

    def _template(self, design: Design) -> Model:
        if (shape := self.shape_of(design)) not in self._templates:
            model = self._new_model(design)
            self._templates[shape] = model if model.is_compiled else model.to(self.device)
        return self._templates[shape]

    def _evaluator(self, weights: Member) -> Evaluator:
        network = as_network(weights)
        return self._template(network.design).load_vector(network.weights).evaluator()

    def initial_weights(self, rng: np.random.Generator) -> np.ndarray:
        """Return weights to start from: those of `--init`, or of a user's own network, or else random ones.

        Only `start` may call this, because a resumed run no longer has the first two.
        """
        if self._is_counting:  # games are counted only during a step
            raise SelfplayError("only start may call initial_weights: keep them in the state, or use random_weights")
        self.gave_initial_weights = True
        return self._initialiser(rng)

    def mutations(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` rows of noise of about unit size that suits the model, to scale and add to weights."""
        return mutation.mutations(self._template({}), count, rng)

    def antisymmetric(self, vectors: np.ndarray) -> np.ndarray:
        """Return these weights or mutations without any bias for the side to move."""
        return mutation.antisymmetric(self._template({}), vectors)

    def random_weights(self, rng: np.random.Generator, design: Design | None = None) -> np.ndarray:
        """Return the weight vector of a randomly initialised model."""
        return self._new_model(design or {}).randomise(rng).vector()

    def player(self, weights: Member, depth: int, nodes: int = 0, work: float = 0, **options: Any) -> SearchPlayer:
        """Build a player with these weights that searches to `depth`, or else selectively for so many `nodes`.

        With `work`, it has its design's thresholds, and as many nodes as that much work buys.

        `options` are passed to its `Searcher`: `noise` (the probability of a random move), `refinements`, and
        `averages_rolls` (whether to search every outcome of a chance position, for `training_set`).
        """
        if work:
            design = as_network(weights).design
            nodes, thresholds = max(round(work / self.node_work(design)), 1), thresholds_of(design, self.game)
            options["selectivity"] = selectivity_of(self.game, **thresholds)
        limits = Limits(nodes=nodes) if nodes else Limits(depth)
        options.setdefault(
            "refinements", Refinements(deepening=bool(nodes) or depth >= _DEEPENING_PAYS, exchanges=False)
        )
        return SearchPlayer("network", self.game, Searcher(self._evaluator(weights), limits, **options))

    def with_restarts(
        self,
        weights: Member,
        played: Trajectories,
        count: int,
        depth: int,
        trace_decay: float,
        rng: np.random.Generator,
        **options: Any,
    ) -> Trajectories:
        """Return these games, followed by up to `count` short ones that begin where this network misjudged them.

        The short games are cut off without a result, so they serve only for `training_set`. `options` are as for
        `player`.
        """
        starts = restart_positions(self.game, self._evaluator(weights), played, trace_decay, count, rng)
        if not len(starts):
            return played
        restarts = self._play([weights], Schedule.single((0, 0), starts, rng, RESTART_PLIES), depth, options)
        self._counts.draws -= int(np.sum((restarts.lengths == RESTART_PLIES) & (restarts.payoffs == 0)))
        return Trajectories.join([played, without_false_draws(restarts)])

    def output_size(self, weights: np.ndarray, played: Trajectories) -> float:
        """Return the network's mean |tanh(score)| on a sample of these games' positions. Near 1, it is saturated."""
        return float(np.abs(np.tanh(self.sample_scores(weights, played))).mean())

    def sample_scores(self, weights: np.ndarray, played: Trajectories) -> np.ndarray:
        """Return the network's scores for an evenly spaced sample of these games' positions."""
        sample = played.states[:: max(len(played.states) // SAMPLED_POSITIONS, 1)]
        return self._evaluator(weights).values(self.game.rules, sample)

    def training_set(self, played: Trajectories, trace_decay: float) -> TrainingSet:
        """Build the training set: each distinct quiet position, labelled with its mean λ-return.

        A position is quiet if no capture is forced and the move played was not one that quiescence search follows. The
        search relies on the network's value only in such positions. Each position appears once, however often it
        occurred, so that the openings do not outweigh the rare positions. `trace_decay` is λ.
        """
        return self.training_sets(played, [trace_decay])[0]

    def training_sets(self, played: Trajectories, trace_decays: Iterable[float]) -> list[TrainingSet]:
        """Build a training set for each λ. They share their positions, so each further one costs little."""
        if not isinstance(played, Trajectories):
            raise SelfplayError("pass the games alone, as in: scores, games = tools.play(...)")
        return training_sets(self.game, played, trace_decays, self._workers)

    def fit(
        self,
        members: np.ndarray,
        training_set: TrainingSet,
        rate: float,
        batch_size: int,
        epochs: int,
        rng: np.random.Generator,
        weight_decay: float = 0.0,
    ) -> tuple[np.ndarray, float]:
        """Train each member on the training set, in parallel, by AdamW with this `rate` and `weight_decay`.

        Return the new weight vectors and the mean loss. `members` itself is not changed.
        """
        check_members(members)
        design = {"learning_rate": rate, "batch_size": batch_size, "weight_decay": weight_decay}

        def fit_one(job: tuple[np.ndarray, np.random.Generator]) -> tuple[np.ndarray, float]:
            return self._fit(self.model(job[0]), training_set, design, 1, epochs, job[1])

        trained, losses = zip(*self._map(fit_one, zip(members, rng.spawn(len(members)), strict=True)), strict=True)
        return np.stack(trained), float(np.mean(losses))

    def fit_designs(
        self, lessons: list[tuple[Network, TrainingSet, float]], decay: float, rng: np.random.Generator
    ) -> list[tuple[np.ndarray, float]]:
        """Train each network on its own set, for so many epochs, at `decay` times its design's rate.

        Return each one's weights and its loss.
        """
        rngs = rng.spawn(len(lessons))

        def fit_one(index: int) -> tuple[np.ndarray, float]:
            network, training_set, epochs = lessons[index]
            return self._fit(self.model(network), training_set, network.design, decay, epochs, rngs[index])

        # The slowest go first, so that the workers finish together.
        works = [-self.learning_work(network.design) * len(each.targets) * epochs for network, each, epochs in lessons]
        order = np.argsort(works, kind="stable").tolist()
        results = dict(zip(order, self._map(fit_one, order), strict=True))
        return [results[index] for index in range(len(lessons))]

    def _fit(
        self, model: Model, lesson: TrainingSet, design: Design, decay: float, epochs: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        rate, batch_size = design["learning_rate"] * decay, design["batch_size"]
        loss = gradient.fit(model.to(self.device), lesson, rate, batch_size, epochs, rng, design["weight_decay"])
        return model.vector(), loss

    def _map(self, function: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterable[Any]:
        # Torch can crash when two threads use Apple's GPU at once.
        return map(function, jobs) if self.device.type == "mps" else self._workers.map(function, jobs)
