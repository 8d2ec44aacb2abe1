"""The `nnue` model is an efficiently updatable neural network, with one hidden layer over piece-square inputs.

Each hidden unit is the product of two weighted sums, each clipped to [0, 1]. A product can express that two conditions
both hold, for which ordinary units would need a second layer. The output weights depend on the phase of the game, which
is measured by the number of pieces on the board. `quantised.py` holds the compiled evaluator, and `gradients.py` trains
on a CPU.
"""

from typing import Self

import numpy as np
import torch

from models.model import LossFunction, Model
from models.nnue.gradients import FusedLoss, Sharing
from models.nnue.quantised import PHASES, QuantisedWeights, quantise, quantised_evaluator
from models.settings import NnueSettings
from search.evaluator import Evaluator
from search.game import Game


class NNUE(Model):
    """The floating-point form of the network, which training updates."""

    name = "nnue"
    evaluator_tolerance = 0.02

    def __init__(self, game: Game, settings: NnueSettings) -> None:
        super().__init__(game, settings)
        hidden = settings.hidden
        self.linear = torch.nn.Parameter(torch.zeros(game.feature_count))
        # The first `hidden` columns give each unit's first factor, and the remaining columns give its second factor.
        self.weight = torch.nn.Parameter(torch.zeros(game.feature_count, 2 * hidden))
        self.bias = torch.nn.Parameter(torch.zeros(2 * hidden))
        # `piece_linear` is shared by all squares and `output` by all phases, because shared weights are learned sooner.
        # The compiled evaluator gets them already added to `linear` and `phase_output`.
        self.piece_linear = torch.nn.Parameter(torch.zeros(len(game.pieces)))
        self.output = torch.nn.Parameter(torch.zeros(hidden))
        self.phase_output = torch.nn.Parameter(torch.zeros(PHASES, hidden))
        self.phase_bias = torch.nn.Parameter(torch.zeros(PHASES))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        rows = features.reshape(-1, self.game.feature_count)
        phases = (rows.sum(1, keepdim=True).long() * PHASES // len(self.game.squares)).clamp(max=PHASES - 1)
        by_phase = torch.addmm(self.phase_bias, self._units(rows), (self.output + self.phase_output).T)
        return (rows @ self._linear() + by_phase.gather(1, phases)[:, 0]).view(features.shape[:-1])

    def training_loss(self) -> LossFunction:
        if not self.weight.is_cpu:
            return self.loss
        others = self.linear, self.piece_linear, self.bias, self.output, self.phase_output, self.phase_bias
        return FusedLoss([*others, *self._parts()], self._sharing())

    def randomise(self, rng: np.random.Generator) -> Self:
        self.load_vector(np.zeros_like(self.vector()))
        with torch.no_grad():
            for tensor, deviation in (
                (self.linear, 0.01),
                (self.weight, 0.1),
                (self.output, 0.5 / len(self.output) ** 0.5),
            ):
                tensor.copy_(torch.from_numpy(rng.normal(0, deviation, tensor.shape)))
            self.bias.fill_(0.3)  # most units then start unclipped, where their gradient is not zero
        return self

    def evaluator(self) -> Evaluator:
        return quantised_evaluator(self.game, self.quantised())

    def quantised(self) -> QuantisedWeights:
        """Return the integer weights that the search uses."""
        tensors = (self._linear(), self._weight(), self.bias, self.output + self.phase_output, self.phase_bias)
        return quantise(self.game, *(tensor.numpy(force=True) for tensor in tensors))

    def _weight(self) -> torch.Tensor:
        """Return the hidden layer's weights, with a row for each feature."""
        return self.weight

    def _parts(self) -> list[torch.Tensor]:
        """Return the parameters that `_weight` is made of."""
        return [self.weight]

    def _sharing(self) -> Sharing:
        """Describe `_weight` for the kernel."""
        return Sharing(np.arange(self.game.feature_count).reshape(1, 1, -1), np.ones(1, np.float32))

    def _linear(self) -> torch.Tensor:
        return self.linear + self.piece_linear.repeat_interleave(len(self.game.squares))

    def _units(self, rows: torch.Tensor) -> torch.Tensor:
        sums = torch.addmm(self.bias, rows, self._weight())
        first, second = torch.nn.functional.hardtanh(sums, 0, 1).chunk(2, dim=1)
        return first * second
