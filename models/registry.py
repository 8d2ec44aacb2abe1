"""The registry of models. Naming one does not load torch; asking for its class does."""

import pkgutil
from typing import TYPE_CHECKING

from search.errors import unknown
from search.tensor_files import TensorFormat

if TYPE_CHECKING:
    from models.model import Model

MODELS = {
    "mlp": "models.mlp:MLP",
    "nnue": "models.nnue:NNUE",
    "ntuple": "models.ntuple:NTuple",
    "fogel1999": "models.fogel:Fogel1999",
    "blondie24": "models.fogel:Blondie24",
    "polynomial": "models.polynomial:Polynomial",
}
CHECKPOINT = TensorFormat("checkpoint", version=1)
DEFAULT_HIDDEN, MAX_HIDDEN = 128, 4_096
MAX_SECOND_HIDDEN = 64
MAX_ROTE_BITS = 22


def model_class(name: str) -> "type[Model]":
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return pkgutil.resolve_name(MODELS[name])
