"""The settings that decide a run's weights. One dataclass gives the flags, their help, their checks and the file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from models.registry import MODELS, model_class
from models.settings import MlpSettings, ModelSettings, RootViewSettings
from search.engine.limits import DEFAULT_DEPTH, MAX_DEPTH
from search.games import DEFAULT_GAME, game_named
from search.support.settings import CheckedSettings, setting
from selfplay.matches.limits import MAX_GAMES, MAX_SEED

if TYPE_CHECKING:
    from models.model import Model

MAX_GENERATIONS = 10**9
MAX_POPULATION = 256
FINAL_SHARE = 0.03  # step sizes end at this share of where they began


def averaging_setting() -> Any:
    return setting(0.8, "The share of its weights that the candidate keeps from one generation to the next.", 0, 0.999)


@dataclass(frozen=True)
class Settings(CheckedSettings):
    """What all methods have. Each method's own class adds to these."""

    # A game's own defaults are tuned for learning from returns. Other methods take only these.
    takes_from_game: ClassVar[tuple[str, ...] | None] = ("match_depth", "verify_positions")
    model_defaults: ClassVar[Mapping[str, Any]] = {}  # this method's defaults for settings of the model

    game: str = setting(DEFAULT_GAME, "The game to learn.")
    method: str = setting("population", "How to learn it.")
    model: str = setting("mlp", "What is trained.", choices=MODELS)
    generations: int = setting(100, "Stop after this many generations in all.", 0, MAX_GENERATIONS)
    seed: int = setting(0, "The same seed gives the same weights.", 0, MAX_SEED)
    depth: int = setting(2, "Search depth in training games.", 1, MAX_DEPTH)
    opening_plies: int = setting(10, "Training games start after up to this many random plies.", 0, 1_000)
    variety: int = setting(1, "Random openings drawn for each one played; more makes rare ones likelier.", 1, 1_000)
    match_depth: int = setting(DEFAULT_DEPTH, "Search depth in title and yardstick matches.", 1, MAX_DEPTH)
    title_games: int = setting(
        120, "Games in which each generation's winner challenges the champions; 0 crowns it at once.", 0, MAX_GAMES
    )
    yardstick_games: int = setting(80, "Games against each yardstick, for the curves only; 0 for none.", 0, MAX_GAMES)
    measure_every: int = setting(1, "Generations between those games.", 1, MAX_GENERATIONS)
    verify_positions: int = setting(0, "Positions checked against the solver, for the curves only.", 0, MAX_GAMES)

    model_settings: ModelSettings = field(default_factory=MlpSettings)  # of the class that `model` has

    @property
    def model_settings_in_use(self) -> ModelSettings:
        """The model's settings, with those that this method decides filled in."""
        return self.model_settings

    def new_model(self) -> "Model":
        """Build the model that is to be trained, with all its weights zero."""
        return model_class(self.model)(game_named(self.game), self.model_settings_in_use)

    def by_name(self) -> dict[str, Any]:
        """Return every setting that a user can give, the model's included, as a settings file holds them."""
        return {name: getattr(owner, name) for owner in (self, self.model_settings) for name in owner.flags()}

    @property
    def network_count(self) -> int:
        """How many networks the learner keeps."""
        return 1


@dataclass(frozen=True)
class GradientSettings(Settings):
    """For the methods that take gradient steps."""

    learning_rate: float = setting(0.006, "The step size, at first; 0 turns learning off.", 0, 1)
    anneal: int = setting(100, "Generations over which the step sizes fall.", 1, MAX_GENERATIONS)
    batch_size: int = setting(1_024, "Positions in each gradient step.", 1, 65_536)

    @property
    def model_settings_in_use(self) -> ModelSettings:
        """Gradient steps train the model on what the side to move sees, so it must not play with the root's view."""
        has_root_view = isinstance(self.model_settings, RootViewSettings)
        return RootViewSettings(root_view=0) if has_root_view else self.model_settings


@dataclass(frozen=True)
class ReturnSettings(GradientSettings):
    """For the methods that learn from the returns of their own games."""

    model: str = Settings.with_default("model", "nnue")
    generation_games: int = setting(2_520, "Games a generation, rounded up to suit the pairings.", 2, MAX_GAMES)
    trace_decay: float = setting(0.8, "The lambda of the returns: 1 learns from results, 0 from the next search.")
    noise: float = setting(0.03, "The chance of a random move in training games.")
    shallow_generations: int = setting(0, "The first so many generations play at shallow_depth.", 0, MAX_GENERATIONS)
    shallow_depth: int = setting(1, "Search depth in those.", 1, MAX_DEPTH)
    epochs: int = setting(1, "Passes over each generation's positions.", 1, 1_000)
    averaging: float = averaging_setting()

    takes_from_game: ClassVar[tuple[str, ...] | None] = None  # all that it has

    def depth_in(self, generation: int) -> int:
        return self.shallow_depth if generation <= self.shallow_generations else self.depth


def annealing(generation: int, anneal: int) -> float:
    """Falls from 1 to `FINAL_SHARE` along half a cosine over `anneal` generations, and stays there."""
    progress = min((generation - 1) / anneal, 1)
    return FINAL_SHARE + (1 - FINAL_SHARE) * (1 + math.cos(math.pi * progress)) / 2
