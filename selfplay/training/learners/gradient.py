"""Training a model by gradient descent, so that its expected outcomes approach given targets."""

import math
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from models.model import UNKNOWN_MOVE, Model
from models.vectors.batches import gather
from search.errors import SelfplayError, quoted
from search.support.threads import check_not_stopped

# The learning rate ramps up over this many steps. Without that, a new Adam optimiser would move every weight by the
# full rate, however small its gradient.
WARM_UP_STEPS = 8

_ADAM_OPTIONS = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}  # torch's defaults
_TINY = 1e-30  # keeps a logarithm finite

_generator_lock = threading.Lock()


@dataclass(frozen=True)
class TrainingSet:
    """Positions, as network inputs, with the value that each should have."""

    features: np.ndarray  # packed into bits, one position per row
    targets: np.ndarray  # from -1 to 1, for the side to move
    squares: np.ndarray | None = None  # the square of each position's best move, -1 for none, or `UNKNOWN_MOVE`
    played: int = 0  # the positions, counted as often as they occurred

    def joined(self, *others: "TrainingSet") -> "TrainingSet":
        columns = zip(*((each.features, each.targets, each.squares) for each in (self, *others)), strict=True)
        features, targets, squares = (np.concatenate(column) if others else column[0] for column in columns)
        return TrainingSet(features, targets, squares, sum(each.played for each in (self, *others)))


def fit(
    model: Model,
    training_set: TrainingSet,
    rate: float,
    batch_size: int,
    epochs: float,
    rng: np.random.Generator,
    weight_decay: float = 0.0,
) -> float:
    """Train the model in place, and return the mean training loss, which is 0 for a perfect fit.

    The loss is the model's own, minus the targets' entropy. Each batch is transformed by a random symmetry. A fraction
    of an epoch takes a random share of the positions.
    """
    points = (np.asarray(training_set.targets, np.float32) + 1) / 2
    squares = np.full(len(points), UNKNOWN_MOVE) if training_set.squares is None else training_set.squares
    positions = np.ascontiguousarray(training_set.features).view(np.int64), points, np.array(squares, np.int64)
    if len(set(map(len, positions))) > 1:
        raise SelfplayError("a training set needs as many targets and squares as it has positions")
    if not (row_batches := list(batches(len(points), batch_size, epochs, rng))):
        return 0.0
    images, loss = np.argsort(model.game.input_symmetries()[:, : model.input_count]), model.training_loss()
    drawn = iter(rng.integers(len(images), size=len(row_batches)).tolist())

    def loss_on(rows: np.ndarray) -> torch.Tensor | float:
        return loss(*gather(positions, rows, images[next(drawn)]))

    entropies = -sum(share * np.log(share.clip(min=_TINY)) for share in (points, 1 - points))
    entropy = np.take(entropies, np.concatenate(row_batches)).mean()
    return descend(model, loss_on, row_batches, rate, weight_decay) - float(entropy)


def descend(
    model: Model,
    loss_on: Callable[[np.ndarray], torch.Tensor | float],
    row_batches: Iterable[np.ndarray],
    rate: float,
    weight_decay: float = 0.0,
) -> float:
    """Take one step of a new AdamW optimiser for each batch of row indices, and return the mean loss.

    If `loss_on` returns a float, it must have set the parameters' gradients itself.
    """
    torch.set_num_threads(1)  # a new thread's first matrix product would otherwise ignore `one_torch_thread`
    optimiser, seen = _AdamW(model, weight_decay), 0
    total: torch.Tensor | float = 0.0  # a tensor stays on its device, so that no step waits for a GPU
    model.train()
    for step, rows in enumerate(row_batches, start=1):
        check_not_stopped()
        with _seeded(rows) if model.is_random else nullcontext():
            loss = loss_on(rows)
        if isinstance(loss, torch.Tensor):
            optimiser.find_gradients(loss)
            loss = loss.detach()
        optimiser.step(rate * min(step / WARM_UP_STEPS, 1))
        total, seen = total + loss * len(rows), seen + len(rows)
    model.eval()
    return float(total) / seen


class _AdamW:
    """Calls the fused kernel of `torch.optim.AdamW`, whose Python wrapper takes longer than a small network's step."""

    def __init__(self, model: Model, weight_decay: float) -> None:
        self._weights = [tensor for tensor in model.parameters() if tensor.requires_grad]
        self._steps = torch.zeros((), dtype=torch.float32, device=self._weights[0].device)
        self._moments = [(torch.zeros_like(tensor), torch.zeros_like(tensor)) for tensor in self._weights]
        self._options: dict[str, Any] = {"weight_decay": weight_decay, **_ADAM_OPTIONS}

    def find_gradients(self, loss: torch.Tensor) -> None:
        for tensor in self._weights:
            tensor.grad = None
        loss.backward()

    def step(self, rate: float) -> None:
        """Update the weights that have a gradient."""
        self._steps += 1
        states = zip(self._weights, self._moments, strict=True)
        used = [(tensor, tensor.grad, *moments) for tensor, moments in states if tensor.grad is not None]
        weights, gradients, means, squares = zip(*used, strict=True)
        torch._fused_adamw_(weights, gradients, means, squares, [], [self._steps] * len(used), lr=rate, **self._options)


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


def batches(count: int, size: int, epochs: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield shuffled batches of at most `size` row indices, covering all `count` rows once per whole epoch."""
    for epoch in range(math.ceil(epochs) if count else 0):
        rows = rng.permutation(count)[: math.ceil(count * (epochs - epoch))]
        yield from np.array_split(rows, math.ceil(len(rows) / size))
