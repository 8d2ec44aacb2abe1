"""The model socket: a torch module that owns the weights, and a compiled twin that the search calls."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from typing import ClassVar, Self

import numpy as np
import torch

from models.settings import ModelSettings
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game
from search.position import Position


class Model(torch.nn.Module, ABC):
    """Maps rows of the game's features to scores for the side to move. `tanh(score)` is the expected outcome."""

    name: ClassVar[str]
    evaluator_tolerance: ClassVar[float] = 0  # how far a twin with rounded weights may be out, as a share of the spread

    def __init__(self, game: Game, settings: ModelSettings) -> None:
        super().__init__()
        if not self.suits(game):
            raise SelfplayError(f"the model {self.name} cannot play {game.name}; mlp can play every game")
        self.game, self.settings = game, settings

    @classmethod
    def suits(cls, game: Game) -> bool:
        return True

    @abstractmethod
    def randomise(self, rng: np.random.Generator) -> Self:
        """Draw the weights of a player who knows nothing. A new model's are all zero."""

    @abstractmethod
    def evaluator(self) -> Evaluator:
        """The same function for the compiled search, with a copy of the weights as they are now."""

    def score_features(self, features: np.ndarray) -> torch.Tensor:
        """`forward` for rows of 0 and 1, as training has them. A model may know a quicker way."""
        return self(torch.from_numpy(features).to(next(self.parameters()).device, torch.float32))

    @property
    def architecture(self) -> dict[str, int]:
        """The model's settings by name, as a checkpoint stores them."""
        return asdict(self.settings)

    def inputs(self, positions: Iterable[Position]) -> torch.Tensor:
        """The rows that the model takes for these positions."""
        positions = list(positions)
        if strangers := {position.game.name for position in positions} - {self.game.name}:
            raise SelfplayError(f"this model is for {self.game.name}, not for {strangers.pop()}")
        states = np.array([position.state for position in positions], np.int64).reshape(-1, self.game.state_words)
        return torch.from_numpy(self.game.features(states)).float()

    def named_weights(self) -> dict[str, tuple[float, str]]:
        """For a model that a person can read: each weight's value and meaning, by name."""
        return {}

    def vector(self) -> np.ndarray:
        """A copy of the whole `state_dict` in one row, as learners handle it."""
        return torch.cat([tensor.ravel() for tensor in self.state_dict().values()]).numpy(force=True)

    def load_vector(self, vector: np.ndarray) -> Self:
        tensors = self.state_dict().values()
        parts = torch.tensor(vector, dtype=torch.float32).split([tensor.numel() for tensor in tensors])
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view_as(tensor))
        return self

    def split_vectors(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """Views of rows of weights, one for each tensor, with the row as the first axis."""
        tensors = self.state_dict()
        parts = np.split(vectors, np.cumsum([tensor.numel() for tensor in tensors.values()])[:-1], axis=1)
        return {name: part.reshape(-1, *tensors[name].shape) for name, part in zip(tensors, parts, strict=True)}

    def mutations(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of noise of about unit size, for evolution to try."""
        return rng.standard_normal((count, len(self.vector())), np.float32)

    def antisymmetric(self, vectors: np.ndarray) -> np.ndarray:
        """Like weights under which a board is worth to one side what it costs the other, whoever is to move.

        Under mutation, a preference for being to move would swamp all else. Some models need no such help.
        """
        return vectors
