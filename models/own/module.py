"""The model `module` is a user's network that cannot be compiled. It plays through torch, and needs the user's code."""

import copy
import hashlib

import numpy as np
import torch

from models.own.base import OwnModel
from models.settings import ModuleSettings
from search.engine.batched import BatchedEvaluator
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game

_modules: dict[str, torch.nn.Module] = {}  # the user's modules that this process has seen, by digest


def register(module: torch.nn.Module) -> ModuleSettings:
    """Remember a module, so that its checkpoints open in this process. Return the settings that refer to it."""
    shapes = [(name, tuple(tensor.shape)) for name, tensor in module.state_dict().items()]
    digest = hashlib.sha256(repr((type(module).__name__, shapes)).encode()).hexdigest()
    _modules[digest] = module
    return ModuleSettings(digest)


class ModuleModel(OwnModel):
    """This model holds its own copy of the user's module."""

    name = "module"
    is_compiled = False
    is_random = is_costly = True

    def __init__(self, game: Game, settings: ModuleSettings) -> None:
        super().__init__(game, settings)
        if settings.digest not in _modules:
            raise SelfplayError(
                "this network could not be compiled, so it needs the Python file that defines it, with the same "
                "layers. That never runs unasked: add @model=FILE.py to the player's name, or --model FILE.py to train"
            )
        self.network = copy.deepcopy(_modules[settings.digest])
        self.eval()

    def evaluator(self) -> Evaluator:
        network, device = copy.deepcopy(self.network).eval(), next(iter(self.tensors().values())).device

        def score_rows(features: np.ndarray) -> np.ndarray:
            with torch.no_grad():
                return network(torch.from_numpy(features).to(device, torch.float32)).numpy(force=True).ravel()

        return BatchedEvaluator(self.game, score_rows, hashlib.sha256(self.vector().tobytes()).hexdigest())

    def _run(self, rows: torch.Tensor, training: bool) -> torch.Tensor:
        return self.network.train(training)(rows)
