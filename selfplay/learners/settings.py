"""The settings that decide a run's weights. One dataclass gives the flags, their help, their checks and the file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

from models.registry import DEFAULT_HIDDEN, MAX_HIDDEN, MAX_SECOND_HIDDEN, MODELS, model_class
from search.engine.limits import DEFAULT_DEPTH, MAX_DEPTH
from search.errors import SelfplayError, check_range, quoted, unknown
from search.games import DEFAULT_GAME, game_named
from selfplay.ranges import MAX_GAMES, MAX_SEED

if TYPE_CHECKING:
    from models.model import Model

MAX_GENERATIONS = 10**9
MAX_POPULATION = 256
FINAL_SHARE = 0.03  # step sizes end at this share of where they began


def setting(default: Any, meaning: str, low: float = 0, high: float = 1, choices: Iterable[str] = ()) -> Any:
    """A field of a settings class. A number must lie from `low` to `high`, and a name among the `choices`, if any."""
    return field(default=default, metadata={"meaning": meaning, "range": (low, high), "choices": tuple(choices)})


def averaging_setting() -> Any:
    return setting(0.8, "The share of its weights that the candidate keeps from one generation to the next.", 0, 0.999)


@dataclass(frozen=True)
class Settings:
    """What all methods have. Each method's own class adds to these."""

    # A game's own defaults are tuned for learning from returns. Other methods take only these.
    takes_from_game: ClassVar[tuple[str, ...] | None] = ("match_depth", "verify_positions")

    game: str = setting(DEFAULT_GAME, "The game to learn.")
    method: str = setting("population", "How to learn it.")
    model: str = setting("mlp", "What is trained.", choices=MODELS)
    hidden: int = setting(DEFAULT_HIDDEN, "Hidden units of mlp or nnue.", 1, MAX_HIDDEN)
    second_hidden: int = setting(0, "Units in a second hidden layer of mlp; 0 for none.", 0, MAX_SECOND_HIDDEN)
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

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type in (int, float):
                check_range(each.name, value, *each.metadata["range"], whole=each.type is int)
                object.__setattr__(self, each.name, int(value) if each.type is int else float(value))
            elif not isinstance(value, type(each.default)):
                raise SelfplayError(f"{each.name} must be like {each.default!r}, not {quoted(value)}")
            elif each.metadata["choices"] and value not in each.metadata["choices"]:
                raise unknown(each.name, str(value), each.metadata["choices"])

    @classmethod
    def with_default(cls, name: str, default: Any) -> Any:
        """One of this class's settings with another default, for a subclass."""
        return field(default=default, metadata=cls.__dataclass_fields__[name].metadata)

    def new_model(self) -> "Model":
        """A model's option is set by the setting of the same name, if there is one."""
        kind = model_class(self.model)
        return kind(
            game_named(self.game), **{name: getattr(self, name) for name in kind.options if hasattr(self, name)}
        )

    @property
    def members(self) -> int:
        """How many networks the learner keeps."""
        return 1


@dataclass(frozen=True)
class GradientSettings(Settings):
    """For the methods that take gradient steps."""

    root_view: ClassVar[int] = 0  # a model's option; they train it on what the side to move sees, so it must play so

    learning_rate: float = setting(0.006, "The step size, at first; 0 turns learning off.", 0, 1)
    anneal: int = setting(100, "Generations over which the step sizes fall.", 1, MAX_GENERATIONS)
    batch_size: int = setting(1_024, "Positions in each gradient step.", 1, 65_536)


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
