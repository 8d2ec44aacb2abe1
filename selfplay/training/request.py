"""A request gathers what the user asked of a run: a preset, a settings file, flags, and any code of the user's own."""

import functools
import os
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from models.checkpoint import Checkpoint
from models.model import Model
from search.errors import SelfplayError, quoted
from search.game import Game
from search.games import DEFAULT_GAME, game_named, load_game
from search.support.files import user_path
from search.support.user_files import Source, is_python_file
from selfplay.players.checkpoints import load_checkpoint
from selfplay.players.specs import Spec
from selfplay.players.user_networks import UserNetwork
from selfplay.training.learners.genes import SEARCH_GENES
from selfplay.training.learners.registry import learner_in, register, setting_names
from selfplay.training.learners.settings import ARCHITECTURE, Settings
from selfplay.training.learners.tools import Initialiser
from selfplay.training.run_folder import RunFolder
from selfplay.training.settings import preset_file, read_settings, settings_from

# Only these settings may change when a run resumes. A book's file may have moved, and its learner checks the contents.
MAY_CHANGE = ("generations", "book", "title_games")


class TrainingRequest:
    """A request turns the arguments of `run_training` into a run's settings and first weights.

    It runs a Python file only if a flag names it, and never because a settings file or a saved run does.
    """

    def __init__(
        self, game: Game | Spec | None, preset: str | None, config: Spec | None, flags: Mapping[str, Any]
    ) -> None:
        game_name = None if game is None else load_game(game).name
        self._files = [] if preset is None else [read_settings(preset_file(preset, game_name))]
        self._files += [] if config is None else [read_settings(user_path(config))]
        given = {**flags, "game": game_name}.items()
        self._flags = {name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in given if v is not None}
        for name in ("method", "model"):
            if name not in self._flags and is_python_file(code := str(self.given.get(name))):
                raise SelfplayError(f"{quoted(code)} is code, which is run only if you name it yourself, with --{name}")

        self._sources, self._network = list[Source](), None
        method, model = self._flags.get("method", ""), self._flags.get("model", "")
        if not isinstance(method, str):
            self._flags["method"] = register(method)
        elif is_python_file(method):
            self._sources.append(Source.read(user_path(method)))
            self._flags["method"] = learner_in(self._sources[-1])
        if not isinstance(model, str) or is_python_file(model):
            self._network = UserNetwork.of(self._flags.pop("model"))
            self._sources += filter(None, [self._network.source])
            self._files = [{name: value for name, value in file.items() if name != "model"} for file in self._files]

    @property
    def given(self) -> Mapping[str, Any]:
        """The settings that the user gave, by name."""
        return ChainMap(self._flags, *self._files[::-1])

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Report an exception in one of the user's files with its line."""
        with ExitStack() as stack:
            for source in self._sources:
                stack.enter_context(source.explaining())
            yield

    def new_run(self) -> tuple[Settings, Initialiser | None]:
        """Return the settings of a new run, and the source of its first weights unless they are the model's own."""
        given, network, initialiser = self.given, {}, None
        game = game_named(str(given["game"])) if "game" in given else None
        if self._network is not None:
            own = self._network.model(game or game_named(DEFAULT_GAME))
            network, initialiser = _describing(own, given), functools.partial(self._network.initial_weights, own)
        if not (init := given.get("init")):
            return settings_from(self._flags, network, *self._files), initialiser
        if not isinstance(init, str):
            raise SelfplayError("init must name a checkpoint, a run or pretrained: write a module out with save_model")
        start = (loaded := load_checkpoint(init, game)).model
        if (model := {**network, **given}.get("model", start.name)) != start.name:
            raise SelfplayError(f"{init} holds the model {start.name}, not {model}: leave model out")
        settings = settings_from(
            self._flags, _describing(start, given) | _search_of(loaded, given) | network, *self._files
        )
        _check_same_tensors(start, settings.new_model(), init)
        return settings, lambda rng: start.vector()

    def resumed_run(self, saved: dict[str, Any], folder: RunFolder) -> Settings:
        """Merge the given settings into a run's saved ones, and refuse any change outside `MAY_CHANGE`."""
        given, before = dict(self.given), settings_from({}, saved)
        if "game" in given:
            given["game"] = game_named(str(given["game"])).name
        if self._network is not None:
            own = self._network.model(game_named(before.game))
            if not own.has_architecture(before.model_settings):
                raise SelfplayError(f"the run in {folder.path} trains another network: leave model out, or start anew")
        fixed = {name: value for name, value in before.by_name().items() if name not in MAY_CHANGE}
        folder.check_unchanged(fixed, given)
        return settings_from({}, saved, {name: value for name, value in given.items() if name not in fixed})


def _describing(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings with which the given method trains a model of this game and architecture."""
    names = setting_names(given.get("method", Settings.method))
    by_flag = {name: value for name, value in model.architecture.items() if name in names}
    return {"game": model.game.name, "model": model.name, ARCHITECTURE: model.architecture, **by_flag}


def _search_of(checkpoint: Checkpoint, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return those genes of a checkpoint's search that have evolved, if the given method has them."""
    design, names = checkpoint.origin.get("design"), setting_names(given.get("method", Settings.method))
    genes = design if isinstance(design, dict) else {}
    return {name: genes[name] for name in SEARCH_GENES if name in names and genes.get(name, 1) != 1}


def _check_same_tensors(start: Model, trained: Model, init: str) -> None:
    theirs, ours = ([(name, list(t.shape)) for name, t in model.tensors().items()] for model in (start, trained))
    if theirs != ours:
        raise SelfplayError(
            f"{init} has the tensors {quoted(dict(theirs))}, but these settings need {quoted(dict(ours))}: "
            "leave out those that change the network's shape"
        )
