"""Training a model by gradient descent, so that its expected outcomes approach given targets."""

import math
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch

from models.model import UNKNOWN_MOVE, Model
from search.errors import SelfplayError, quoted
from search.support.threads import check_not_stopped

# The learning rate ramps up over this many steps. Without that, a new Adam optimiser would move every weight by the
# full rate, however small its gradient.
WARM_UP_STEPS = 8

_generator_lock = threading.Lock()


@dataclass(frozen=True)
class TrainingSet:
    """Positions, as network inputs, with the value that each should have."""

    features: np.ndarray  # packed into bits, one position per row
    targets: np.ndarray  # from -1 to 1, for the side to move
    squares: np.ndarray | None = None  # the square of each position's best move, -1 for none, or `UNKNOWN_MOVE`


def fit(
    model: Model,
    training_set: TrainingSet,
    rate: float,
    batch_size: int,
    epochs: int,
    rng: np.random.Generator,
    weight_decay: float = 0.0,
) -> float:
    """Train the model in place, and return the mean training loss, which is 0 for a perfect fit.

    The loss is the model's own, minus the targets' entropy. Each batch is transformed by a random symmetry.
    """
    game, points = model.game, (training_set.targets + 1) / 2
    symmetries = game.input_symmetries()[:, : model.input_count]
    squares = np.full(len(points), UNKNOWN_MOVE) if training_set.squares is None else training_set.squares

    def loss_on(rows: np.ndarray) -> torch.Tensor:
        features, best = game.unpack_features(training_set.features[rows], model.input_count), squares[rows]
        if len(symmetries) > 1:
            features = features.take(symmetry := rng.choice(symmetries), axis=1)
            best = np.where(best < 0, best, np.argsort(symmetry[: len(game.squares)]).take(best, mode="clip"))
        return model.loss(features, points[rows], best)

    if not len(points):
        return 0.0
    entropy = torch.special.entr(torch.from_numpy(np.stack([points, 1 - points]))).sum(0).mean()
    return descend(model, loss_on, batches(len(points), batch_size, epochs, rng), rate, weight_decay) - entropy.item()


def descend(
    model: Model,
    loss_on: Callable[[np.ndarray], torch.Tensor],
    row_batches: Iterable[np.ndarray],
    rate: float,
    weight_decay: float = 0.0,
) -> float:
    """Take one step of a new AdamW optimiser for each batch of row indices, and return the mean loss."""
    torch.set_num_threads(1)  # a new thread's first matrix product would otherwise ignore `one_torch_thread`
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=weight_decay, fused=True)
    total, seen = torch.zeros((), device=next(model.parameters()).device), 0
    model.train()
    for step, rows in enumerate(row_batches, start=1):
        check_not_stopped()
        optimiser.param_groups[0]["lr"] = rate * min(step / WARM_UP_STEPS, 1)
        with _seeded(rows) if model.is_random else nullcontext():
            loss = loss_on(rows)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total, seen = total + loss.detach() * len(rows), seen + len(rows)
    model.eval()
    return total.item() / seen


@contextmanager
def _seeded(rows: np.ndarray) -> Iterator[None]:
    """Seed torch's generator from a shuffled batch, so that dropout repeats. All threads share it, so it is locked."""
    with _generator_lock, torch.random.fork_rng([]):
        torch.manual_seed(zlib.crc32(rows.tobytes()))
        yield


def find_device(name: str) -> torch.device:
    """Return the torch device with this name, or raise `SelfplayError` if it does not work on this machine."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise SelfplayError(f"torch has no device {quoted(name)} on this machine; use --device cpu") from None
    return device


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Limit torch to one thread inside the `with` block.

    Torch's rounding depends on its number of threads, so more would make runs unrepeatable. Little is lost, because
    each core already trains a model of its own.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def batches(count: int, size: int, epochs: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield shuffled batches of at most `size` row indices, covering all `count` rows once per epoch."""
    for _ in range(epochs):
        yield from np.array_split(rng.permutation(count), math.ceil(count / size))
