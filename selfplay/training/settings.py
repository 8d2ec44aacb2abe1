"""A run's settings: the defaults, and then what the user gave."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.registry import MODELS, model_settings_class
from search.errors import SelfplayError, quoted, unknown
from search.games import game_named
from search.games.registry import without_komi
from search.support.text_files import read_text
from selfplay.training.defaults import learning_defaults, measuring_defaults
from selfplay.training.learners.genes import GENES, PLAY_GENES, SEARCH_GENES
from selfplay.training.learners.population_settings import PopulationSettings
from selfplay.training.learners.registry import LEARNERS, MODEL_FLAGS, learner_named, setting_names
from selfplay.training.learners.settings import ARCHITECTURE, Settings
from selfplay.training.migrations import current_settings

if TYPE_CHECKING:
    from search.game import Game

MAX_FILE_CHARACTERS = 100_000
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}

# With a costly network, smaller steps make better use of each game, and deep matches would outlast the learning.
_COSTLY_LIMITS = {"batch_size": 128, "match_depth": 2}

Values = Mapping[str, Any]


def settings_from(flags: Values, *files: Values) -> Settings:
    """Merge a run's settings. Each of these overrides those before it:

    1. the method's defaults;
    2. those that follow from the game's measurements, and then a user's game's `training_defaults`;
    3. `files`, in order: a saved run or the network of `--init`, a preset, and a settings file;
    4. `flags`.
    """
    given = {name: value for layer in (*files, flags) for name, value in layer.items()}
    method = given.get("method", Settings.method)
    settings_class, game = learner_named(method).settings_class, _game_to_learn(given.get("game", Settings.game))
    _check_names(given.keys() - {ARCHITECTURE}, method)

    own = _own_defaults(game, method)
    defaults = {**settings_class.defaults_with(game.name, given), **_for_game(game, method, own | given), **own}
    # A limit on nodes replaces the depth, so a later depth must lift it.
    last_limit = next((layer for layer in (flags, *files[::-1], own) if layer.keys() & {"depth", "nodes"}), None)
    if last_limit and "nodes" not in last_limit and "nodes" in settings_class.flags():
        given["nodes"] = 0
    if (defaults | given).get("population") == 1:  # nothing can evolve, whatever a file says
        given |= {name: "" for name in ("genes", "rivals") if name in settings_class.flags() and name not in flags}
    settings = _built(settings_class, defaults | given | {"game": game.name, "method": method}, flags)

    settings.founders()  # this refuses a mistake in a rival

    # Only a user's own network can be costly, and it must be built to find out.
    open_names = (_COSTLY_LIMITS.keys() & settings.flags().keys()) - given.keys()
    if open_names and settings.model not in MODELS and settings.new_model().is_costly:
        lowered: dict[str, Any] = {name: min(getattr(settings, name), _COSTLY_LIMITS[name]) for name in open_names}
        settings = replace(settings, **lowered)
    return settings


def _own_defaults(game: "Game", method: str) -> dict[str, Any]:
    """Return those of a user's game's `training_defaults` that apply to a method. Most suit learning from returns."""
    values, known = game.training_defaults, dict.fromkeys(name for each in LEARNERS for name in setting_names(each))
    if strays := values.keys() - known.keys():
        raise unknown(f"setting in {game.name}'s training_defaults", strays.pop(), known)
    is_by_returns = issubclass(learner_named(method).settings_class, PopulationSettings)
    taken = setting_names(method) if is_by_returns else measuring_defaults(game)
    return {name: value for name, value in values.items() if name in taken}


def _for_game(game: "Game", method: str, given: Values) -> dict[str, Any]:
    """Return the defaults that follow from a game's measurements, with the genes that `given` leaves open."""
    values = measuring_defaults(game)
    if not issubclass(learner_named(method).settings_class, PopulationSettings):
        return values
    values |= learning_defaults(game, given, is_model_open=given.keys().isdisjoint({"model", *MODEL_FLAGS}))
    if given.get("genes") or given.get("rivals"):
        values.pop("population", None)

    # The rate falls anyway, so a given one only says where to begin.
    fixed = (given.keys() - {"learning_rate"}) | ({"depth", "nodes"} if given.keys() & {"depth", "nodes"} else set())
    fixed |= {*PLAY_GENES, *SEARCH_GENES} if game.has_chance else set()
    values["genes"] = " ".join(name for name in GENES if name not in fixed)
    return {name: value for name, value in values.items() if name in setting_names(method)}


def _built(settings_class: type[Settings], values: dict[str, Any], flags: Values) -> Settings:
    """Build the method's settings and the model's. A setting of another model is an error only among the `flags`."""
    architecture = values.pop(ARCHITECTURE, {})
    settings = settings_class(**{name: value for name, value in values.items() if name not in MODEL_FLAGS})
    model_class = model_settings_class(settings.model)
    for name in flags:
        if name in MODEL_FLAGS and name not in model_class.flags():
            raise SelfplayError(f"the model {settings.model} has no {name} to set: leave that out")
    if not (isinstance(architecture, dict) and architecture.keys() <= model_class.__dataclass_fields__.keys()):
        raise SelfplayError(f"the architecture {quoted(architecture)} does not fit the model {settings.model}")
    by_flag = {name: values[name] for name in model_class.flags() if name in values}
    return replace(settings, model_settings=model_class(**architecture | by_flag))


def _game_to_learn(name: object) -> "Game":
    if not isinstance(name, str):
        raise SelfplayError(f"game must be a name, not {quoted(name)}")
    if (game := game_named(name)).start().outcome is not None:
        raise SelfplayError(f"there is nothing to learn: {game.name} is over before the first move")
    return game


def _check_names(names: set[str], method: str) -> None:
    for name in names.difference(setting_names(method)):
        if owners := [other for other in LEARNERS if name in setting_names(other)]:
            listed = " and ".join(filter(None, [", ".join(owners[:-1]), owners[-1]]))
            raise SelfplayError(f"{name} is a setting of {listed}, not of the method {method}")
        if method not in LEARNERS and hasattr(learner_named(method).settings_class, name):
            raise SelfplayError(
                f"to make {name} a setting, declare it as {name}: TYPE = selfplay.setting(default, help)"
            )
        raise unknown("setting", name, setting_names(method))


def preset_file(name: str, game: str | None = None) -> Path:
    """Return the settings file of the preset with this name. `GAME-NAME.toml` comes first, if there is one."""
    if name not in PRESETS:
        raise unknown("preset", str(name), PRESETS)
    return PRESETS.get(f"{without_komi(str(game))}-{name}", PRESETS[name])


def read_settings(path: Path) -> dict[str, Any]:
    """Read a TOML file of settings, such as a run's own. A key may have hyphens in place of underscores."""
    try:
        values = tomllib.loads(read_text(path, MAX_FILE_CHARACTERS))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SelfplayError(f"{path} is not valid TOML: {error}") from None
    return current_settings(with_underscores(values))


def with_underscores(values: Values) -> dict[str, Any]:
    """Return settings with underscores in place of any hyphens in their keys."""
    return {key.replace("-", "_"): value for key, value in values.items()}
