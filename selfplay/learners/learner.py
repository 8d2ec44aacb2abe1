"""The learner socket: settings, a state that can be saved, and one step."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

import numpy as np

from selfplay.learners.settings import Settings

if TYPE_CHECKING:
    from selfplay.learners.tools import LearnerTools

_HALF_KEPT_AFTER = 9  # generations

LearnerState = dict[str, np.ndarray]
OwnSettings = TypeVar("OwnSettings", bound=Settings)


@dataclass(frozen=True)
class Step:
    state: LearnerState
    candidate: np.ndarray  # the weights that the learner puts up for the title
    curves: dict[str, float]


class Learner(ABC, Generic[OwnSettings]):
    """A learner keeps nothing between steps but its state, and takes all chance from the generator it is given.

    That is what makes a resumed run equal an undisturbed one. Players are rows of weights; the tools plays
    and trains them.
    """

    settings_class: ClassVar[type[Settings]]

    def __init__(self, settings: OwnSettings, tools: "LearnerTools") -> None:
        self.settings = settings
        self.tools = tools

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Step:
        """Generation 0, which knows nothing."""

    @abstractmethod
    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        """Make `generation` from the state that the one before left, without changing that state."""

    def check_resumes(self, state: LearnerState) -> None:
        """Raises `SelfplayError` if something that the saved state was made from has changed."""

    def findings(self, champion: np.ndarray) -> dict[str, float]:
        """Figures of the method's own, for the summary at the end."""
        return {}


def running_average(average: np.ndarray, weights: np.ndarray, kept: float, generation: int) -> np.ndarray:
    """Less is kept at first, while the weights still move quickly."""
    kept = min(kept, (generation - 1) / (generation - 1 + _HALF_KEPT_AFTER))
    return kept * average + (1 - kept) * weights
