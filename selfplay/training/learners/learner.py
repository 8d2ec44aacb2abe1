"""The interface that every learning method implements.

A user's learner needs only steps 1 and 2; see `examples/genetic.py`. To add a built-in method:

1. Declare its settings as a frozen dataclass that extends `Settings`. Each `setting(...)` field becomes a flag.
2. Subclass `Learner`, set `settings_class`, and write `start` and `step`.
3. Enter the class in `LEARNERS`, in `registry.py`.
4. Describe any new curve in `selfplay/training/monitoring/descriptions.py`.

The trainer does everything else: gating, curves, checkpoints and resuming. `hill_climb.py` is a short example.
`--help` imports every learner's module, so import torch and compiled code only inside the methods that need them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from selfplay.training.learners.network import Member
from selfplay.training.learners.settings import Settings, annealing

if TYPE_CHECKING:
    from selfplay.training.learners.tools import LearnerTools

_AVERAGE_WARM_UP = 9  # after this many generations, a running average may keep half of its old value

LearnerState = dict[str, Any]  # NumPy arrays, lists of `Network`, or `Notes`
OwnSettings = TypeVar("OwnSettings", bound=Settings)


class Notes(dict[str, Any]):
    """An entry of a state that is stored as JSON."""


@dataclass(frozen=True)
class Step:
    """What a learner returns for one generation.

    Attributes:
        state: All that the next step needs, as named arrays. The names and shapes must stay the same throughout a run.
        candidate: The weight vector that the learner proposes as the new champion. Gating accepts or rejects it.
        curves: The numbers to plot for this generation, by TensorBoard tag.

    Example:
        >>> import numpy as np, selfplay
        >>> members = np.zeros((8, 100), np.float32)
        >>> selfplay.Step({"members": members}, members[0], {"population/spread": 0.0}).candidate.shape
        (100,)
    """

    state: LearnerState
    candidate: Member
    curves: dict[str, float] = field(default_factory=dict)


class Learner(ABC, Generic[OwnSettings]):
    """A learning method, which makes each generation from the one before.

    A learner must keep nothing between steps except the state that it returns, and must draw all random numbers from
    the generator that it is given. Then a resumed run gives the same weights as an uninterrupted one.

    A learner handles each network as a flat weight vector, and a population as a matrix with one vector per row.

    Attributes:
        settings_class: The method's subclass of `Settings`, if it has settings of its own.
        settings: This run's settings, an instance of that class.
        tools: The `LearnerTools` that create weight vectors, play games between them and train them.

    Example:
        >>> import numpy as np, selfplay
        >>> class HillClimbing(selfplay.Learner):
        ...     def start(self, rng):
        ...         weights = self.tools.initial_weights(rng)
        ...         return selfplay.Step({"parent": weights}, weights)
        ...     def step(self, state, generation, rng):
        ...         pair = np.vstack([state["parent"], state["parent"] + 0.02 * self.tools.mutations(1, rng)])
        ...         scores, _ = self.tools.play_round_robin(pair, 10, self.settings.depth, rng)
        ...         return selfplay.Step({"parent": pair[scores.argmax()]}, pair[scores.argmax()])
        >>> quick = dict(generations=2, title_games=0, yardstick_games=0, verify_positions=0)
        >>> selfplay.run_training("tictactoe", method=HillClimbing, **quick).games
        20
    """

    settings_class: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: OwnSettings, tools: "LearnerTools") -> None:
        self.settings = settings
        self.tools = tools

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Step:
        """Return generation 0: the initial state, and a candidate that becomes the first champion.

        Take the weights from `tools.initial_weights`. A resumed run also calls this, to check the shapes of its saved
        state, so it must have no side effects. The curves of this step are not plotted.
        """

    @abstractmethod
    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        """Run one generation of learning, and return the new state, the candidate and the curves.

        The trainer stops the run if the state or the curves hold a number that is not finite.

        Args:
            state: The state that the previous generation returned. Do not modify it or its arrays.
            generation: The number of the generation to make, counted from 1.
            rng: The generator for this generation. It depends only on the run's seed and on `generation`.
        """

    def decay(self, generation: int) -> float:
        """Return a factor for step sizes that falls from 1 to 0.03 over the budget, or over a setting `anneal`."""
        anneal = getattr(self.settings, "anneal", 0)
        return annealing((generation - 1) / anneal if anneal else self.tools.stage.progress)

    def check_resumes(self, state: LearnerState) -> None:
        """Raise `SelfplayError` if the run cannot resume from this saved state.

        Override this if the method reads an input, such as a file, that may have changed since the run began.
        """

    def pictures(self, state: LearnerState, generation: int) -> dict[str, bytes]:
        """Return any pictures of this generation's state for TensorBoard, as PNG files by tag. It is called rarely."""
        return {}

    def findings(self, champion: np.ndarray) -> dict[str, float]:
        """Return any extra figures about the final champion's weights, by name, for the run's summary and its JSON."""
        return {}


def running_average(average: np.ndarray, weights: np.ndarray, kept: float, generation: int) -> np.ndarray:
    """Return the exponential moving average of the weights, updated for this generation.

    `kept` is the share of the old average that remains. Early generations keep less, because the weights still change
    quickly.
    """
    kept = min(kept, (generation - 1) / (generation - 1 + _AVERAGE_WARM_UP))
    return kept * average + (1 - kept) * weights
