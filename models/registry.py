"""The table of models. PyTorch is imported only when a model's class is asked for."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from models import settings
from search.errors import CheckpointError, SelfplayError, unknown
from search.games import stored_game
from search.support.tensor_files import TensorFormat

if TYPE_CHECKING:
    from models.model import Model
    from search.game import Game


class ModelEntry(NamedTuple):
    """The location of a model's class, as `module:name`, and the model's settings class."""

    location: str
    settings_class: type[settings.ModelSettings]


MODELS = {
    "mlp": ModelEntry("models.mlp:MLP", settings.MlpSettings),
    "nnue": ModelEntry("models.nnue.network:NNUE", settings.NnueSettings),
    "nnue-shared": ModelEntry("models.nnue.shared:SharedNNUE", settings.NnueSettings),
    "conv": ModelEntry("models.conv.network:Conv", settings.ConvSettings),
    "ntuple": ModelEntry("models.ntuple:NTuple", settings.RootViewSettings),
    "pairs": ModelEntry("models.pairs:Pairs", settings.ModelSettings),
    "fogel1999": ModelEntry("models.fogel:Fogel1999", settings.RootViewSettings),
    "blondie24": ModelEntry("models.fogel:Blondie24", settings.RootViewSettings),
    "polynomial": ModelEntry("models.polynomial:Polynomial", settings.PolynomialSettings),
    "tesauro": ModelEntry("models.tesauro:Tesauro", settings.TesauroSettings),
}
# A user's own network becomes one of these two models, which therefore cannot be asked for by name.
OWN_MODELS = {
    "traced": ModelEntry("models.own.traced:TracedModel", settings.TracedSettings),
    "module": ModelEntry("models.own.module:ModuleModel", settings.ModuleSettings),
}
CHECKPOINT = TensorFormat("checkpoint", version=1, has_checksum=True)


def model_class(name: str) -> "type[Model]":
    """Import the class of the model with this name."""
    return pkgutil.resolve_name(_entry(name).location)


def model_settings_class(name: str) -> type[settings.ModelSettings]:
    return _entry(name).settings_class


def new_model(name: str, game: "Game", **options: Any) -> "Model":
    """Build the model with this name, with all its weights zero. The keywords are fields of its settings class."""
    return model_class(name)(game, model_settings_class(name)(**options))


def game_in_header(path: Path, header: Mapping[str, Any]) -> "Game":
    """Return the game that a checkpoint's header names. `path` is used only in error messages."""
    if not isinstance(header.get("game"), str):
        raise CheckpointError(f"{path} has a damaged header: its game is missing or malformed")
    try:
        return stored_game(header["game"], header, "it")
    except SelfplayError as error:
        raise CheckpointError(f"{path} cannot be used: {error}") from error


def _entry(name: str) -> ModelEntry:
    if (entry := MODELS.get(name) or OWN_MODELS.get(name)) is None:
        raise unknown("model", name, MODELS)
    return entry
