"""Saving and loading checkpoints, which hold a model's weights, game, architecture and origin."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from models.model import Model
from models.registry import CHECKPOINT, game_in_header, model_settings_class, new_model
from search.errors import CheckpointError, SelfplayError, quoted
from search.game import Game

MAX_WEIGHT = 1e12  # with larger weights, sums of products could overflow float32

_HEADER_TYPES = {"model": str, "architecture": dict, "origin": dict}


@dataclass(frozen=True)
class Checkpoint:
    """A model together with `origin`, which is JSON data about how the model was made."""

    model: Model
    origin: Mapping[str, Any]

    def save(self, path: Path) -> None:
        """Write the checkpoint to a safetensors file."""
        model = self.model
        header: dict[str, Any] = {"game": model.game.name, "model": model.name, "architecture": model.architecture}
        header |= model.game.digests
        tensors = {name: tensor.numpy(force=True) for name, tensor in model.tensors().items()}
        CHECKPOINT.write(path, tensors, {**header, "origin": dict(self.origin)})

    def for_game(self, game: Game) -> "Checkpoint":
        """Return the same network for a game that has the same inputs, such as Go with another komi."""
        if game == self.model.game:
            return self
        return Checkpoint(type(self.model)(game, self.model.settings).load_vector(self.model.vector()), self.origin)

    def check(self) -> "Checkpoint":
        """Return the checkpoint itself, or raise `CheckpointError` if its file would not open. Use this after edits."""
        model = self.model
        try:
            tensors = {name: tensor.numpy(force=True) for name, tensor in model.tensors().items()}
            _load_tensors(_build_model(model.game, model.name, model.architecture), tensors)
        except SelfplayError as error:
            raise CheckpointError(f"this model cannot be saved: {error}") from error
        return self

    @staticmethod
    def load(path: Path, game: Game | None = None) -> "Checkpoint":
        """Read a checkpoint, which must be for `game` if that is given.

        Compiled evaluators check nothing, so every tensor's name, shape, type and magnitude is checked here. Any
        problem raises `CheckpointError` with the cause.
        """
        tensors, header = CHECKPOINT.read(path)
        for key, kind in _HEADER_TYPES.items():
            if not isinstance(header.get(key), kind):
                raise CheckpointError(f"{path} has a damaged header: its {key} is missing or malformed")
        if game is not None and header.get("game", game.name) != game.name:
            raise CheckpointError(f"{path} is a checkpoint for {quoted(header['game'])}, not for {game.name}")
        stored = game_in_header(path, header)
        try:
            if game not in (None, stored):
                raise SelfplayError(f"it was made with another version of the file that defines {stored.name}")
            model = _build_model(stored, header["model"], header["architecture"])
            _load_tensors(model, tensors)
        except SelfplayError as error:
            raise CheckpointError(f"{path} cannot be used: {error}") from error
        return Checkpoint(model, header["origin"])


def _build_model(game: Game, name: str, architecture: dict[str, Any]) -> Model:
    if not set(architecture) <= {each.name for each in fields(model_settings_class(name))}:
        raise SelfplayError(f"its architecture {quoted(architecture)} has options that {name} does not know")
    return new_model(name, game, **architecture)


def _load_tensors(model: Model, tensors: dict[str, np.ndarray]) -> None:
    expected = {name: tuple(tensor.shape) for name, tensor in model.tensors().items()}
    if missing := sorted(expected.keys() - tensors.keys()):
        raise SelfplayError(f"it lacks the tensors {quoted(missing)}")
    for name, tensor in tensors.items():
        if name not in expected:
            raise SelfplayError(f"{model.name} has no tensor {quoted(name)}")
        if tensor.shape != expected[name]:
            raise SelfplayError(f"{name} has shape {tensor.shape}, and its architecture needs {expected[name]}")
        if tensor.dtype != np.float32:
            raise SelfplayError(f"{name} is {tensor.dtype}, not float32")
        if np.abs(tensor).max(initial=0) > MAX_WEIGHT:
            raise SelfplayError(f"{name} holds weights beyond the limit of {MAX_WEIGHT:g}")
    model.load_vector(np.concatenate([tensors[name].ravel() for name in expected]))
