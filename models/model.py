"""`Model`, the class that every model extends.

A model computes one function in two ways. The PyTorch module owns the weights and is what learners train. Its compiled
evaluator holds a copy of the weights and is what the search calls, one position at a time.

docs/architecture.md lists the steps that add a built-in model, and `mlp.py` is an example.

A checkpoint stores the model's name, its settings and its `tensors`. They must be float32, and renaming or reshaping
one makes existing checkpoints unreadable. Match journals of version 1 likewise depend on how the evaluator packs them.
A user's own `torch.nn.Module` needs no subclass: see `own/`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from models.settings import ModelSettings
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game
from search.position import Position

UNKNOWN_MOVE = -2  # in place of the square of a position's best move

# It takes the arguments of `Model.loss`. A float means that it has already set the parameters' gradients.
LossFunction = Callable[[np.ndarray, np.ndarray, np.ndarray], torch.Tensor | float]


class Model(torch.nn.Module, ABC):
    """A model maps a position's features to a score for the side to move. `tanh(score)` is the expected outcome.

    A subclass's `forward(features)` takes a float32 tensor of 0s and 1s with shape `(..., input_count)`, and
    returns the scores with shape `(...)`. Its `__init__` calls this class's first, and sets every weight to zero.

    Attributes:
        name: The model's key in the registry, which `--model` takes and checkpoints store.
        evaluator_tolerance: How far the compiled evaluator may differ from `forward`, as a fraction of the standard
            deviation of the scores. It is 0 unless the evaluator quantises its weights.
        is_compiled: Whether the evaluator is compiled. If not, it calls torch, on the model's own device.
        is_random: Whether `forward` may draw from torch's random generator in training, as dropout does.
        is_costly: Whether an evaluation takes so long that training should use smaller generations by default.
        takes_derived_inputs: Whether a row of features goes on with the game's derived inputs, if it has any.
        unmutated_tensors: The tensors that mutation leaves alone, such as a policy's, on which no score depends.
        game: The game that the model evaluates.
        settings: An instance of the model's settings class.
    """

    name: ClassVar[str]
    evaluator_tolerance: ClassVar[float] = 0
    is_compiled: ClassVar[bool] = True
    is_random = is_costly = takes_derived_inputs = False
    unmutated_tensors: tuple[str, ...] = ()

    def __init__(self, game: Game, settings: ModelSettings) -> None:
        super().__init__()
        if not self.suits(game):
            raise SelfplayError(f"the model {self.name} cannot play {game.name}; mlp can play every game")
        self.game, self.settings = game, settings

    @classmethod
    def suits(cls, game: Game) -> bool:
        """Return whether this model can evaluate the game. The constructor refuses a game that it cannot."""
        return True

    @abstractmethod
    def randomise(self, rng: np.random.Generator) -> Self:
        """Replace every weight with a random initial value, and return the model itself.

        All randomness must come from `rng`, so that a run can be reproduced from its seed.
        """

    def inherit(self, parent: "Model", rng: np.random.Generator) -> Self:
        """Take over the function of a model that differs at most by a smaller `hidden`, and return the model itself.

        The new units get random incoming weights, which depend on `rng` alone, and outgoing weights of zero.
        """
        ours, theirs = self.architecture, parent.architecture
        if any(is_outgoing for _, is_outgoing in self._unit_tables()):
            theirs["hidden"] = max(ours["hidden"], theirs.get("hidden", 0))
        if (type(self), self.game, ours) != (type(parent), parent.game, theirs):
            raise SelfplayError(f"{self.name} with {ours} cannot inherit from {parent.name} with {parent.architecture}")
        self.randomise(rng)
        with torch.no_grad():
            for (table, is_outgoing), (old, _) in zip(self._unit_tables(), parent._unit_tables(), strict=True):
                if is_outgoing:
                    table.zero_()
                table[tuple(map(slice, old.shape))] = old
        return self

    def _unit_tables(self) -> Iterator[tuple[torch.Tensor, bool]]:
        """Yield views that cover the `tensors`, and say of each whether it holds the hidden units' outgoing weights.

        A narrower model's view must match the first corner of a wider one's. Only a model with such weights can grow.
        """
        return ((tensor, False) for tensor in self.tensors().values())

    def revive(self, rows: np.ndarray, rng: np.random.Generator) -> Self:
        """Give a new start to the units that hardly vary over these `input_rows`, and return the model itself.

        The scores of those rows barely change, so they should be a fair sample of play. The default does nothing.
        """
        return self

    @abstractmethod
    def evaluator(self) -> Evaluator:
        """Return the compiled evaluator, which computes the same scores as `forward` for the search.

        It must hold a copy of the current weights, so that later training does not change it. Its kernel must be a
        module-level `@compiled` function, because other processes import it by name. `search/evaluator.py` gives the
        kernel's signature.
        """

    def score_features(self, features: np.ndarray) -> torch.Tensor:
        """Return `forward`'s scores, with gradients, for a NumPy array with a row of 0s and 1s for each position."""
        return self(torch.from_numpy(features).to(next(self.parameters()).device, torch.float32))

    def loss(self, features: np.ndarray, points: np.ndarray, squares: np.ndarray) -> torch.Tensor:
        """Return the mean training loss of these rows, given the points that each should score, from 0 to 1.

        `squares` holds the square of each row's best move, for a model with a policy.
        """
        return value_loss(self.score_features(features), points)

    def training_loss(self) -> LossFunction:
        """Return the function that one run of gradient steps calls. A model may give a kernel in place of `loss`."""
        return self.loss

    @property
    def input_count(self) -> int:
        """The length of the rows that `forward` takes."""
        return self.game.input_count if self.takes_derived_inputs else self.game.feature_count

    def _as_rows(self, features: torch.Tensor) -> torch.Tensor:
        """Return `forward`'s argument as a matrix. A game's features alone are refused if they are not all it takes."""
        if (given := features.shape[-1]) != self.input_count:
            takes = f"{self.name} takes {self.input_count} inputs in {self.game.name}"
            raise SelfplayError(f"{takes}, not {given}: get them from model.inputs")
        return features.reshape(-1, self.input_count)

    def input_rows(self, states: np.ndarray) -> np.ndarray:
        """Return the row that `forward` takes for each state, as uint8."""
        return self.game.unpack_features(self.game.input_bits(states), self.input_count)

    @property
    def architecture(self) -> dict[str, Any]:
        """The model's settings as a dictionary, which is how a checkpoint stores them."""
        return asdict(self.settings)

    def has_architecture(self, settings: ModelSettings) -> bool:
        """Return whether these settings describe this model, apart from its weights."""
        return settings == self.settings

    def inputs(self, positions: Iterable[Position]) -> torch.Tensor:
        """Return the tensor that `forward` takes, with one row of features for each position.

        Raises `SelfplayError` if a position belongs to another game.
        """
        positions = list(positions)
        if other_games := {position.game.name for position in positions} - {self.game.name}:
            raise SelfplayError(f"this model is for {self.game.name}, not for {other_games.pop()}")
        states = np.array([position.state for position in positions], np.int64).reshape(-1, self.game.state_words)
        return torch.from_numpy(self.input_rows(states)).float()

    def named_weights(self) -> dict[str, tuple[float, str]]:
        """Return a `(value, meaning)` pair for each weight, by name, for training reports to show.

        The default is empty. Override it only if the model's weights are few and can be interpreted.
        """
        return {}

    def tensors(self) -> dict[str, torch.Tensor]:
        """Return the floating-point tensors of the `state_dict`, which are all that a run or a checkpoint stores."""
        return {name: tensor for name, tensor in self.state_dict().items() if tensor.is_floating_point()}

    def vector(self) -> np.ndarray:
        """Return a copy of the `tensors`, flattened and joined in order into one vector.

        Learners store, mutate and average weights in this form.
        """
        return torch.cat([tensor.ravel() for tensor in self.tensors().values()]).numpy(force=True)

    def load_vector(self, vector: np.ndarray) -> Self:
        """Copy weights from a vector that is laid out as `vector` returns it, and return the model itself."""
        tensors = self.tensors().values()
        parts = torch.tensor(vector, dtype=torch.float32).split([tensor.numel() for tensor in tensors])
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view_as(tensor))
        return self

    def split_vectors(self, vectors: np.ndarray) -> dict[str, np.ndarray]:
        """Split a matrix with one weight vector in each row into an array for each tensor, by name.

        Each array has the shape `(len(vectors), *tensor.shape)`. It is a view, so writing to it changes `vectors`.
        """
        tensors = self.tensors()
        parts = np.split(vectors, np.cumsum([tensor.numel() for tensor in tensors.values()])[:-1], axis=1)
        return {
            name: part.reshape(len(vectors), *tensors[name].shape) for name, part in zip(tensors, parts, strict=True)
        }


def value_loss(scores: torch.Tensor, points: np.ndarray) -> torch.Tensor:
    """Return the mean cross-entropy between the predicted points, which are sigmoid(2 * score), and the given ones.

    Squared error is not used because its gradient vanishes where tanh saturates, so a wide network that overshot would
    never recover.
    """
    return binary_cross_entropy_with_logits(2 * scores, torch.from_numpy(points).to(scores.device))
