"""The registry lists the learning methods, and builds a run's settings.

Importing it must not load torch or compile anything, because `--help` imports it to list the settings.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from models.registry import MODELS, model_settings_class
from search.errors import SelfplayError, quoted, unknown
from search.games import game_named, load_game
from selfplay.learners.book import Book
from selfplay.learners.evolve import Evolve
from selfplay.learners.fogel import Fogel
from selfplay.learners.game_defaults import defaults_for
from selfplay.learners.learner import Learner
from selfplay.learners.population import Population
from selfplay.learners.samuel import Samuel
from selfplay.learners.settings import Settings
from selfplay.learners.td import TemporalDifference

if TYPE_CHECKING:
    from models.model import Model
    from search.game import Game

LEARNERS: dict[str, type[Learner[Any]]] = {
    "population": Population,
    "td": TemporalDifference,
    "evolve": Evolve,
    "fogel": Fogel,
    "samuel": Samuel,
    "book": Book,
}
MODEL_FLAGS = list(dict.fromkeys(name for entry in MODELS.values() for name in entry.settings_class.flags()))


def settings_from(given: Mapping[str, Any], flags: Iterable[str] = ()) -> Settings:
    """Build a run's settings. A `given` value overrides the game's suggestion, which overrides the method's default.

    `flags` names the settings that the user gave directly, rather than in a settings file. A setting that belongs to
    another model is an error among the flags, but is ignored in a file.
    """
    method, game_name = given.get("method", Settings.method), given.get("game", Settings.game)
    if not isinstance(method, str) or method not in LEARNERS:
        raise unknown("method", str(method), LEARNERS)
    if not isinstance(game_name, str):
        raise SelfplayError(f"game must be a name, not {quoted(game_name)}")
    game = game_named(game_name)
    if game.start().outcome is not None:
        raise SelfplayError(f"there is nothing to learn: {game.name} is over before the first move")
    settings_class = LEARNERS[method].settings_class
    for key in given.keys() - setting_names(method):
        if owners := [other for other in LEARNERS if key in setting_names(other)]:
            raise SelfplayError(f"{key} is a setting of {' and '.join(owners)}, not of the method {method}")
        raise unknown("setting", key, setting_names(method))
    every_name = dict.fromkeys(name for other in LEARNERS for name in setting_names(other))
    for key in defaults_for(game).keys() - every_name.keys():
        raise unknown(f"setting in {game.name}'s training_defaults", key, every_name)
    taken = settings_class.takes_from_game or setting_names(method)
    suggested = {key: value for key, value in defaults_for(game).items() if key in taken}
    values = {**settings_class.model_defaults, **suggested, **given, "game": game.name, "method": method}
    settings = settings_class(**{name: value for name, value in values.items() if name not in MODEL_FLAGS})
    model_settings_type = model_settings_class(settings.model)
    for name in flags:
        if name in MODEL_FLAGS and name not in model_settings_type.flags():
            raise SelfplayError(f"the model {settings.model} has no {name} to set: leave that out")
    model_settings = model_settings_type(
        **{name: values[name] for name in model_settings_type.flags() if name in values}
    )
    return replace(settings, model_settings=model_settings)


def default_model(game: "Game") -> "Model":
    """Build the model that `selfplay train` trains by default for this game, with zero weights."""
    return settings_from({"game": load_game(game).name}).new_model()


def setting_names(method: str) -> list[str]:
    """List the settings that a run of this method may be given, those of any model included."""
    return [*LEARNERS[method].settings_class.flags(), *MODEL_FLAGS]
