"""The noise by which evolution mutates a model's weights. All arrays are laid out like `Model.vector`.

Any model can take independent noise. Some learn faster from noise that suits their shape.
"""

import numpy as np

from models.mlp import MLP
from models.model import Model
from models.ntuple import NTuple
from models.own.base import OwnModel
from search.game import Game

# The scales of the noise that one kind of piece shares over the whole board, along a row, and along a column. Each
# single weight also gets noise of its own, with scale 1.
SHARED_NOISE = (2.0, 1.0, 0.5)

_MLP_INPUTS = ("linear", "first.weight")  # the tensors with a row for each feature


def mutable(model: Model) -> np.ndarray:
    """Return a mask of the weights that may mutate: all but a policy, and a user's buffers and frozen parameters."""
    learned = model.tensors().keys() - set(model.unmutated_tensors)
    if isinstance(model, OwnModel):
        learned = {name for name, tensor in model.named_parameters(remove_duplicate=False) if tensor.requires_grad}
    return np.concatenate([np.full(tensor.numel(), name in learned) for name, tensor in model.tensors().items()])


def mutations(model: Model, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` rows of noise of about unit size, for a learner to scale and add to weights."""
    noise = rng.standard_normal((count, len(model.vector())), np.float32)
    parts = model.split_vectors(noise)
    if isinstance(model, MLP):
        for name in _MLP_INPUTS:
            _add_shared_noise(model.game, parts[name], rng)
    elif isinstance(model, NTuple):  # a score adds up many entries of its tables
        parts["tables"] /= model.rows.shape[1] ** 0.5
    elif isinstance(model, OwnModel):
        for part in parts.values():
            if part.ndim == 3 and part.shape[2] == model.game.feature_count:  # a linear layer on the features
                _add_shared_noise(model.game, part.swapaxes(1, 2), rng)
    return noise * mutable(model)


def antisymmetric(model: Model, vectors: np.ndarray) -> np.ndarray:
    """Return an `mlp`'s weights or mutations without their bias for the side to move, and any other's unchanged.

    A random network's output depends more on whose turn it is than on where the pieces stand, so selection would
    see only that bias. Each hidden unit is therefore paired with the one at the opposite index, which sees the board
    from the other side and has the opposite output weight.
    """
    if not isinstance(model, MLP) or not model.game.is_partisan:
        return vectors
    opposite, images = model.game.opposite_features(), np.empty_like(vectors)
    given, swapped = model.split_vectors(vectors), model.split_vectors(images)
    for name, weights in given.items():
        kind = name.rpartition(".")[2]
        weights = weights[:, opposite] if name in _MLP_INPUTS else weights[:, ::-1]
        weights = weights[:, :, ::-1] if kind == "weight" else weights
        swapped[name][:] = -weights if name in ("linear", "bias") or kind == "output" else weights
    return (vectors + images) * np.float32(0.5**0.5)


def _add_shared_noise(game: Game, noise: np.ndarray, rng: np.random.Generator) -> None:
    """Correlate the noise on a kind of piece's input weights, by board, row and column, in place.

    One mutation can then express an idea such as "a man is worth more". The axes of `noise` are the mutation, the
    feature and any others.
    """
    rows, columns = np.array(game.squares).T
    for groups, share in zip((0 * rows, rows, columns), SHARED_NOISE, strict=True):
        shape = (len(noise), len(game.pieces), groups.max() + 1, *noise.shape[2:])
        noise += share * rng.standard_normal(shape, np.float32)[:, :, groups].reshape(noise.shape)
