"""Gradient steps that move a model's expected outcomes towards targets."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from models.model import Model
from search.errors import SelfplayError, quoted
from search.support.threads import check_not_stopped

WARM_UP = 8  # steps: a fresh Adam's first ones move every weight by the full rate, however little it matters


@dataclass(frozen=True)
class TrainingSet:
    features: np.ndarray  # packed, one position to a row
    targets: np.ndarray  # from -1 to 1, for the side to move


def fit(
    model: Model, training_set: TrainingSet, rate: float, batch_size: int, epochs: int, rng: np.random.Generator
) -> float:
    """Train the model in place. Returns the mean loss met on the way; 0 is a perfect fit.

    The loss is the cross-entropy of the expected points. A squared error has no slope left where tanh is flat,
    so a wide network that once overshot would never come back.
    """
    game, device = model.game, next(model.parameters()).device
    symmetries = game.feature_symmetries()
    points = (training_set.targets + 1) / 2  # and (tanh(x) + 1) / 2 is the sigmoid of 2x

    def loss_on(rows: np.ndarray) -> torch.Tensor:
        features = game.unpack_features(training_set.features[rows])
        if len(symmetries) > 1:
            features = features.take(rng.choice(symmetries), axis=1)
        scores = model.score_features(features)
        return binary_cross_entropy_with_logits(2 * scores, torch.from_numpy(points[rows]).to(device))

    if not len(points):
        return 0.0
    entropy = torch.special.entr(torch.from_numpy(np.stack([points, 1 - points]))).sum(0).mean()
    return descend(model, loss_on, batches(len(points), batch_size, epochs, rng), rate) - entropy.item()


def descend(
    model: Model, loss_on: Callable[[np.ndarray], torch.Tensor], row_batches: Iterable[np.ndarray], rate: float
) -> float:
    """One step of a fresh Adam for each batch of rows. Returns the mean loss."""
    torch.set_num_threads(1)  # a new thread's first matrix product would not yet heed `one_torch_thread`
    optimiser = torch.optim.Adam(model.parameters(), rate, fused=True)
    total, seen = torch.zeros((), device=next(model.parameters()).device), 0
    for step, rows in enumerate(row_batches, start=1):
        check_not_stopped()
        optimiser.param_groups[0]["lr"] = rate * min(step / WARM_UP, 1)
        loss = loss_on(rows)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total, seen = total + loss.detach() * len(rows), seen + len(rows)
    return total.item() / seen


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise SelfplayError(f"torch has no device {quoted(name)} on this machine; use --device cpu") from None
    return device


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Torch's sums depend on how many threads share them, and the cores are busy with one model each anyway."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def batches(count: int, size: int, epochs: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for _ in range(epochs):
        yield from np.array_split(rng.permutation(count), math.ceil(count / size))
