"""An efficiently updatable network: piece-squares -> units that multiply two clipped sums -> the score.

A product says "this and that", for which a plain unit would need a second layer. The units' weights in the score
depend on the phase of the game, which is the number of pieces on the board. `quantised.py` has the search's copy.
"""

from typing import Self

import numpy as np
import torch

from models.model import Model
from models.nnue.quantised import PHASES, quantised_evaluator
from models.nnue.sparse_layer import SparseUnits
from models.settings import NnueSettings
from search.evaluator import Evaluator
from search.game import Game


class NNUE(Model):
    name = "nnue"
    evaluator_tolerance = 0.02

    def __init__(self, game: Game, settings: NnueSettings) -> None:
        super().__init__(game, settings)
        hidden = settings.hidden
        self.linear = torch.nn.Parameter(torch.zeros(game.feature_count))
        self.weight = torch.nn.Parameter(torch.zeros(game.feature_count, 2 * hidden))  # all first factors, then seconds
        self.bias = torch.nn.Parameter(torch.zeros(2 * hidden))
        # What all squares, or all phases, share is learned sooner. The twin has just the sums.
        self.piece_linear = torch.nn.Parameter(torch.zeros(len(game.pieces)))
        self.output = torch.nn.Parameter(torch.zeros(hidden))
        self.phase_output = torch.nn.Parameter(torch.zeros(PHASES, hidden))
        self.phase_bias = torch.nn.Parameter(torch.zeros(PHASES))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        rows = features.reshape(-1, self.game.feature_count)
        first, second = torch.nn.functional.hardtanh(torch.addmm(self.bias, rows, self.weight), 0, 1).chunk(2, dim=1)
        return self._scores(rows, first * second).view(features.shape[:-1])

    def score_features(self, features: np.ndarray) -> torch.Tensor:
        """Few features are on, so on the CPU a sum of their rows is several times as quick as a matrix product."""
        if not self.weight.is_cpu:
            return super().score_features(features)
        bits = np.zeros((len(features), self.game.feature_words), np.int64)
        packed = np.packbits(features, axis=1, bitorder="little")
        bits.view(np.uint8)[:, : packed.shape[1]] = packed
        units = SparseUnits.apply(bits, self.weight, self.bias)
        return self._scores(torch.from_numpy(features).float(), units)

    def randomise(self, rng: np.random.Generator) -> Self:
        self.load_vector(np.zeros_like(self.vector()))
        with torch.no_grad():
            for tensor, spread in (
                (self.linear, 0.01),
                (self.weight, 0.1),
                (self.output, 0.5 / len(self.output) ** 0.5),
            ):
                tensor.copy_(torch.from_numpy(rng.normal(0, spread, tensor.shape)))
            self.bias.fill_(0.3)  # so that most units start where they have a slope
        return self

    def evaluator(self) -> Evaluator:
        tensors = (self._linear(), self.weight, self.bias, self.output + self.phase_output, self.phase_bias)
        return quantised_evaluator(self.game, *(tensor.numpy(force=True) for tensor in tensors))

    def _linear(self) -> torch.Tensor:
        return self.linear + self.piece_linear.repeat_interleave(len(self.game.squares))

    def _scores(self, rows: torch.Tensor, units: torch.Tensor) -> torch.Tensor:
        phases = (rows.sum(1, keepdim=True).long() * PHASES // len(self.game.squares)).clamp(max=PHASES - 1)
        by_phase = torch.addmm(self.phase_bias, units, (self.output + self.phase_output).T)
        return rows @ self._linear() + by_phase.gather(1, phases)[:, 0]
