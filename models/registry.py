"""The registry of models. Naming one does not load torch; asking for its class does."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from search.errors import CheckpointError, SelfplayError, unknown
from search.games import stored_game
from search.tensor_files import TensorFormat

if TYPE_CHECKING:
    from models.model import Model
    from search.game import Game

MODELS = {
    "mlp": "models.mlp:MLP",
    "nnue": "models.nnue:NNUE",
    "ntuple": "models.ntuple:NTuple",
    "fogel1999": "models.fogel:Fogel1999",
    "blondie24": "models.fogel:Blondie24",
    "polynomial": "models.polynomial:Polynomial",
}
CHECKPOINT = TensorFormat("checkpoint", version=1, is_summed=True)
DEFAULT_HIDDEN, MAX_HIDDEN = 128, 4_096
MAX_SECOND_HIDDEN = 64
MAX_ROTE_BITS = 22


def model_class(name: str) -> "type[Model]":
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return pkgutil.resolve_name(MODELS[name])


def game_in_header(path: Path, header: Mapping[str, Any]) -> "Game":
    """Of the checkpoint at `path`."""
    if not isinstance(header.get("game"), str):
        raise CheckpointError(f"{path} has a damaged header: its game is missing or malformed")
    try:
        return stored_game(header["game"], header.get("game_digest"), "it")
    except SelfplayError as error:
        raise CheckpointError(f"{path} cannot be used: {error}") from error
