"""A run's settings: the defaults, and then what the user gave."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.registry import MODELS, model_settings_class
from search.errors import SelfplayError, quoted, unknown
from search.games import game_named
from search.games.registry import family_of, without_komi
from search.support.text_files import read_text
from selfplay.training.learners.population_settings import PopulationSettings
from selfplay.training.learners.registry import LEARNERS, MODEL_FLAGS, learner_named, setting_names
from selfplay.training.learners.settings import ARCHITECTURE, Settings
from selfplay.training.migrations import current_settings

if TYPE_CHECKING:
    from search.game import Game

MAX_FILE_CHARACTERS = 100_000
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
GAME_FILES, CONV_FILE = Path(__file__).with_name("games"), Path(__file__).with_name("conv.toml")

# The dice do the exploring, and make a deeper search costly.
_WITH_CHANCE = {"depth": 1, "match_depth": 1, "noise": 0.0, "opening_plies": 0, "trace_decay": 0.5, "nodes": 0}
# With a costly network, smaller generations make better use of each game, and deep matches would outlast the learning.
_COSTLY_LIMITS = {"generation_games": 300, "batch_size": 128, "match_depth": 2, "yardstick_games": 20}
_MOST_WORDS = 60_000_000  # in the states of a generation's longest games, where each state holds its history

Values = Mapping[str, Any]


def settings_from(flags: Values, *files: Values) -> Settings:
    """Merge a run's settings. Each of these overrides those before it:

    1. the method's defaults, which suit checkers;
    2. the values that are tuned for the game, and for the model `conv`;
    3. `files`, in order: a saved run or the network of `--init`, a preset, and a settings file;
    4. `flags`.
    """
    given = {name: value for layer in (*files, flags) for name, value in layer.items()}
    method = given.get("method", Settings.method)
    settings_class, game = learner_named(method).settings_class, _game_to_learn(given.get("game", Settings.game))
    _check_names(given.keys() - {ARCHITECTURE}, method)

    defaults = {**settings_class.defaults_with(game.name, given), **_tuned_for(game, method, given.get("model"))}
    # A limit on nodes replaces the depth, so a later depth must lift it.
    last_limit = next((layer for layer in (flags, *files[::-1]) if layer.keys() & {"depth", "nodes"}), {"nodes": 0})
    if "nodes" in {**defaults, **given} and "nodes" not in last_limit:
        given["nodes"] = 0
    settings = _built(settings_class, defaults | given | {"game": game.name, "method": method}, flags)

    # Only a user's own network can be costly, and it must be built to find out.
    open_names = (_COSTLY_LIMITS.keys() & settings.flags().keys()) - given.keys()
    if open_names and settings.model not in MODELS and settings.new_model().is_costly:
        lowered: dict[str, Any] = {name: min(getattr(settings, name), _COSTLY_LIMITS[name]) for name in open_names}
        settings = replace(settings, **lowered)
    return settings


def game_defaults(game: "Game", model: object = None) -> dict[str, Any]:
    """Return the values that suit a game: those in its family's file, or a user's game's `training_defaults`.

    In a file, the table `small` applies to the sizes that can be solved, and a table such as `go-7` to that size. These
    suit a flat network. If the model, or else the game's choice, is `conv`, its own values and the table `conv` follow.
    """
    by_chance, path = _WITH_CHANCE if game.has_chance else {}, GAME_FILES / f"{family_of(game)}.toml"
    written = read_settings(path) if path.exists() else {}
    tables = {name: written.pop(name) for name in list(written) if isinstance(written[name], dict)}
    size = "_".join(game.name.split("-")[:2])  # go_7 for go-7-k9, since keys are read with underscores
    own = dict(game.training_defaults)
    values = {
        **by_chance,
        **written,
        **(tables.get("small", {}) if game.is_small else {}),
        **tables.get(size, {}),
        **own,
    }
    if (model or values.get("model")) == "conv":
        values |= {**read_settings(CONV_FILE), **by_chance, **tables.get("conv", {})}
        if own.get("model") == "conv":
            values |= {"nodes": 0} | own if "depth" in own else own
    if game.holds_history and "generation_games" in values.keys() - own.keys():
        values["generation_games"] = min(values["generation_games"], _MOST_WORDS // (game.state_words * game.max_plies))
    return values


def _tuned_for(game: "Game", method: str, model: object) -> dict[str, Any]:
    """Return those of a game's values that apply to a method. Most are tuned for learning from returns."""
    values, known = game_defaults(game, model), dict.fromkeys(name for each in LEARNERS for name in setting_names(each))
    if strays := values.keys() - known.keys():
        raise unknown(f"setting in {game.name}'s training_defaults", strays.pop(), known)
    taken = setting_names(method)
    if not issubclass(learner_named(method).settings_class, PopulationSettings):
        taken = ["match_depth", "verify_positions"] + (["depth"] if game.has_chance else [])
    return {name: value for name, value in values.items() if name in taken}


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
        if name == "scheme":
            raise SelfplayError("scheme is no longer a setting, since the Lamarckian scheme is gone: leave it out")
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
