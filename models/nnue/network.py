"""The `nnue` model is an efficiently updatable neural network, with one hidden layer over piece-square inputs.

Each hidden unit is the product of two weighted sums, each clipped to [0, 1]. A product can express that two conditions
both hold, for which ordinary units would need a second layer. The output weights depend on the phase of the game, which
is measured by the number of pieces on the board. `quantised.py` holds the compiled evaluator, and `gradients.py` trains
on a CPU.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch.nn.functional import hardtanh, pad

from models.model import LossFunction, Model
from models.nnue.gradients import FusedLoss, Sharing
from models.nnue.quantised import PHASES, QuantisedWeights, quantise, quantised_evaluator
from models.settings import NnueSettings
from search.evaluator import Evaluator
from search.game import Game

_FIRST_BIAS = 0.3  # most units then start unclipped, where their gradient is not zero
_FIRST_DEVIATION = 0.1  # of the hidden weights
_IDLE_DEVIATION = 0.005  # a unit that varies less is idle; a new one varies about twenty times as much
_FEWEST_ROWS = 100  # in a smaller sample, useful units would seem idle


class NNUE(Model):
    """The floating-point form of the network, which training updates."""

    name = "nnue"
    evaluator_tolerance = 0.02

    def __init__(self, game: Game, settings: NnueSettings) -> None:
        super().__init__(game, settings)
        self.takes_derived_inputs = bool(settings.derived)
        symmetries = game.input_symmetries()[: None if settings.symmetric else 1, : self.input_count]
        self._views = np.ascontiguousarray(self._list_views(symmetries))
        group = -(-settings.hidden // len(self._views))  # the number of units that share a view of the board
        hidden = group * len(self._views) if settings.symmetric else settings.hidden
        self.linear = torch.nn.Parameter(torch.zeros(self.input_count))
        # The first `group` columns give each unit's first factor, and the remaining columns give its second factor.
        self.weight = torch.nn.Parameter(torch.zeros(self.input_count, 2 * group))
        self.bias = torch.nn.Parameter(torch.zeros(2 * hidden))
        # `piece_linear` is shared by all squares and `output` by all phases, because shared weights are learned sooner.
        # The compiled evaluator gets them already added to `linear` and `phase_output`.
        self.piece_linear = torch.nn.Parameter(torch.zeros(len(game.pieces)))
        self.output = torch.nn.Parameter(torch.zeros(hidden))
        self.phase_output = torch.nn.Parameter(torch.zeros(PHASES, hidden))
        self.phase_bias = torch.nn.Parameter(torch.zeros(PHASES))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        rows = self._as_rows(features)
        pieces = rows[:, : self.game.feature_count].sum(1, keepdim=True).long()
        phases = (pieces * PHASES // len(self.game.squares)).clamp(max=PHASES - 1)
        by_phase = torch.addmm(self.phase_bias, self._units(rows), (self.output + self.phase_output).T)
        return (rows @ self._linear() + by_phase.gather(1, phases)[:, 0]).view(features.shape[:-1])

    def training_loss(self) -> LossFunction:
        if not self.weight.is_cpu:
            return self.loss
        others = self.linear, self.piece_linear, self.bias, self.output, self.phase_output, self.phase_bias
        return FusedLoss([*others, *self._parts()], self._sharing(), len(self.game.squares))

    def randomise(self, rng: np.random.Generator) -> Self:
        self.load_vector(np.zeros_like(self.vector()))
        with torch.no_grad():
            for tensor, deviation in (
                (self.linear, 0.01),
                (self.weight, _FIRST_DEVIATION),
                (self.output, 0.5 / len(self.output) ** 0.5),
            ):
                tensor.copy_(torch.from_numpy(rng.normal(0, deviation, tensor.shape)))
            self.bias.fill_(_FIRST_BIAS)
        return self

    def _unit_tables(self) -> Iterator[tuple[torch.Tensor, bool]]:
        views_begin = [view * self.weight.shape[1] // 2 for view in range(1, len(self._views))]
        for name, tensor in self.tensors().items():
            by_factor = tensor.unflatten(-1, (2, -1)) if name == "bias" or name.endswith("weight") else tensor
            has_every_unit = name in ("bias", "output", "phase_output")
            for table in by_factor.tensor_split(views_begin, -1) if has_every_unit else [by_factor]:
                yield table, name.endswith("output")

    def revive(self, rows: np.ndarray, rng: np.random.Generator) -> Self:
        """An idle unit that shares its incoming weights with a useful one keeps them, and gets only new biases."""
        if len(rows) < _FEWEST_ROWS:
            return self
        with torch.no_grad():
            units = self._units(features := torch.from_numpy(rows).to(self.bias))
            is_idle, group = units.std(0) < _IDLE_DEVIATION, self.weight.shape[1] // 2
            self.phase_bias.add_((self.output + self.phase_output) @ (units.mean(0) * is_idle))
            self.output[is_idle] = self.phase_output[:, is_idle] = 0
            is_free = pad(is_idle, (0, -len(is_idle) % group), value=True).view(-1, group).all(0).repeat(2)
            for part in self._parts():
                part[..., is_free] = 0
            self.weight.add_(torch.from_numpy(rng.normal(0, _FIRST_DEVIATION, self.weight.shape)).to(units) * is_free)
            self.bias.copy_(torch.where(is_idle.repeat(2), _FIRST_BIAS - features.mean(0) @ self._weight(), self.bias))
        return self

    def evaluator(self) -> Evaluator:
        return quantised_evaluator(self.game, self.quantised())

    def quantised(self) -> QuantisedWeights:
        """Return the integer weights that the search uses."""
        tensors = (self._linear(), self._weight(), self.bias, self.output + self.phase_output, self.phase_bias)
        return quantise(self.game, *(tensor.numpy(force=True) for tensor in tensors))

    def _list_views(self, symmetries: np.ndarray) -> np.ndarray:
        """Return the permutations of the inputs under which the groups of units see the board."""
        return symmetries

    def _weight(self) -> torch.Tensor:
        """Return the hidden layer's weights, with a row for each input."""
        shared = self._group_weight().unflatten(1, (2, -1))
        by_view = torch.cat([shared[view] for view in self._views.tolist()], dim=2) if len(self._views) > 1 else shared
        return by_view[:, :, : len(self.output)].flatten(1)

    def _group_weight(self) -> torch.Tensor:
        """Return the weights that the groups share."""
        return self.weight

    def _parts(self) -> list[torch.Tensor]:
        """Return the parameters that those are made of."""
        return [self.weight]

    def _sharing(self) -> Sharing:
        """Describe `_weight` for the kernel."""
        return Sharing(self._views, np.arange(self.input_count)[None], np.ones(1, np.float32))

    def _linear(self) -> torch.Tensor:
        by_piece = self.piece_linear.repeat_interleave(len(self.game.squares))
        return self.linear + pad(by_piece, (0, self.input_count - len(by_piece)))

    def _units(self, rows: torch.Tensor) -> torch.Tensor:
        first, second = hardtanh(torch.addmm(self.bias, rows, self._weight()), 0, 1).chunk(2, dim=1)
        return first * second
