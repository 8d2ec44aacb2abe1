"""Settings that the learning methods share.

Each field declares a flag, its help text, its allowed range and its key in a settings file.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from models.registry import model_class, model_settings_class
from models.settings import MlpSettings, ModelSettings, RootViewSettings
from search.engine.limits import DEFAULT_DEPTH, MAX_DEPTH
from search.games import DEFAULT_GAME, game_named
from search.support.settings import CheckedSettings, setting
from selfplay.matches import MAX_GAMES, MAX_SEED
from selfplay.training.learners.network import Design

if TYPE_CHECKING:
    from models.model import Model

MAX_GENERATIONS = 10**9
MAX_POPULATION = 256
ARCHITECTURE = "architecture"  # the key of the model's own settings, which include some that have no flag
# Each use of random numbers has its own stream, so that drawing more numbers for one does not change the others.
LEARNER_STREAM, GATING_STREAM, PICTURE_STREAM = range(3)
FINAL_SHARE = 0.03  # annealing ends at this fraction of the initial step size


def averaging_setting(default: float = 0.8) -> Any:
    """Declare the `averaging` setting, for a method whose candidate is a moving average of its weights."""
    return setting(default, "Decay per generation of the moving average of the weights; 0 for none.", 0, 0.999)


@dataclass(frozen=True)
class RunSettings(CheckedSettings):
    """Settings of every run, whether it trains a model or tunes a player's options."""

    game: str = setting(DEFAULT_GAME, "The game to learn.")
    method: str = setting("population", "The learning method, or a Python file that defines a Learner.")
    generations: int = setting(100, "Stop when the whole run has this many generations.", 0, MAX_GENERATIONS)
    seed: int = setting(0, "The random seed. The same seed gives the same weights.", 0, MAX_SEED)
    opening_plies: int = setting(10, "Training games start after up to this many random plies.", 0, 1_000)
    variety: int = setting(
        1, "Random openings sampled for each one played; more makes rare openings likelier.", 1, 1_000
    )
    komi_spread: float = setting(
        0.0, "In Go, half the training games have another komi, with this standard deviation.", 0, 50
    )
    match_depth: int = setting(
        DEFAULT_DEPTH, "Search depth against the fixed baselines, and the most in gating games.", 1, MAX_DEPTH
    )
    title_games: int = setting(
        120,
        "Gating games, which decide if a candidate becomes champion; a promising one plays more. 0 always promotes it.",
        0,
        MAX_GAMES,
    )
    yardstick_games: int = setting(
        80,
        "The most games against each fixed baseline, only for curves; a rating has three times as many. 0 for none.",
        0,
        MAX_GAMES,
    )
    measure_every: int = setting(
        0,
        "Generations between those measurements. 0 fits them, and their games, into 8% of the time.",
        0,
        MAX_GENERATIONS,
    )

    def gating_depth(self, design: Design) -> int:
        return self.match_depth

    def rng(self, generation: int, stream: int) -> np.random.Generator:
        """Return a random generator that depends only on the run's seed, the generation and the stream."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(generation, stream)))

    def by_name(self) -> dict[str, Any]:
        """Return every setting that a user can give, as a settings file holds them."""
        return {name: getattr(part, name) for part in self.parts() for name in part.flags()}

    def as_stored(self) -> dict[str, Any]:
        """Return everything that a run's state must hold for these settings to be built again."""
        return self.by_name()

    def parts(self) -> list[CheckedSettings]:
        """Return this object, and any other settings objects that it holds."""
        return [self]


@dataclass(frozen=True)
class Settings(RunSettings):
    """Settings of every method. A method's own settings class is a frozen dataclass that extends this one.

    Each field that is declared with `setting` becomes a flag of `selfplay train` and a keyword of `run_training`.

    Example:
        >>> import dataclasses, selfplay
        >>> @dataclasses.dataclass(frozen=True)
        ... class MySettings(selfplay.Settings):
        ...     depth: int = selfplay.Settings.with_default("depth", 1)
        ...     mutation: float = selfplay.setting(0.1, "The size of a mutation.")
        >>> MySettings().depth, MySettings().mutation, MySettings().opening_plies
        (1, 0.1, 10)
    """

    model: str = setting("mlp", "The kind of model to train, or a Python file whose network(game) returns a module.")
    init: str = setting("", "Start from this player's weights: a checkpoint, a run's folder or pretrained.")
    depth: int = setting(2, "Search depth in training games.", 1, MAX_DEPTH)
    verify_positions: int = setting(0, "Positions checked against the solver, for the curves only.", 0, MAX_GAMES)

    model_settings: ModelSettings = field(default_factory=MlpSettings)  # its class depends on `model`

    def adapted(self, model_settings: ModelSettings) -> ModelSettings:
        """Return a model's settings with any that this method chooses for it."""
        return model_settings

    @classmethod
    def defaults_with(cls, game: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the defaults that depend on the game's name, or on the settings that the user gave."""
        return {}

    def design(self) -> dict[str, Any]:
        """Return the settings that say what network this is, and how it is trained."""
        shape = {name: getattr(self.model_settings, name) for name in self.model_settings.flags()}
        return {"model": self.model, **shape, "depth": self.depth}

    def founders(self) -> list[Design]:
        """Return the designs that the run begins with. The first is its own."""
        return [self.design()]

    def with_design(self, design: Design) -> Self:
        """Return these settings as a design changes them."""
        name = design.get("model", self.model)
        first = self.model_settings if name == self.model else model_settings_class(name)()
        shape = replace(first, **{key: design[key] for key in first.flags() if key in design})
        return replace(self, **{key: design[key] for key in self.flags() if key in design}, model_settings=shape)

    def new_model(self) -> "Model":
        """Build the model that is to be trained, with all its weights zero."""
        return model_class(self.model)(game_named(self.game), self.adapted(self.model_settings))

    def as_stored(self) -> dict[str, Any]:
        return {**self.by_name(), ARCHITECTURE: asdict(self.model_settings)}

    def parts(self) -> list[CheckedSettings]:
        return [self, self.model_settings]

    @property
    def network_count(self) -> int:
        """The number of networks that the learner holds, for estimating the size of its state."""
        return 1


@dataclass(frozen=True)
class GradientSettings(Settings):
    """Settings of the methods that use gradient descent."""

    learning_rate: float = setting(0.006, "The initial learning rate; 0 turns learning off.", 0, 1)
    anneal: int = setting(
        0, "Generations over which the learning rate and mutation decay; 0 for the whole budget.", 0, MAX_GENERATIONS
    )
    batch_size: int = setting(1_024, "Positions in each gradient step.", 1, 65_536)

    def adapted(self, model_settings: ModelSettings) -> ModelSettings:
        """The model must evaluate from the view of the side to move, not the root's, because it is trained that way."""
        return RootViewSettings(root_view=0) if isinstance(model_settings, RootViewSettings) else model_settings


def annealing(progress: float) -> float:
    """Return the cosine annealing factor, which falls from 1 to `FINAL_SHARE` as the progress rises to 1, and stays."""
    return FINAL_SHARE + (1 - FINAL_SHARE) * (1 + math.cos(math.pi * min(progress, 1))) / 2
