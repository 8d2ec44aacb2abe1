"""An efficiently updatable network: piece-squares -> units that multiply two clipped sums -> the score.

A product says "this and that", for which a plain unit would need a second layer. The units' weights in the score
depend on the phase of the game, which is the number of pieces on the board. `nnue_twin.py` has the search's copy.
"""

from typing import Any, Self

import numpy as np
import torch

from models.model import Model
from models.nnue_twin import PHASES, integer_twin
from models.registry import DEFAULT_HIDDEN
from search.bits import WORD_BITS, lowest_bit, without_lowest
from search.compiler import compiled, entry_point
from search.errors import check_range
from search.evaluator import Evaluator
from search.game import Game

MAX_UNITS = 1_024


class NNUE(Model):
    name = "nnue"
    options = ("hidden",)
    twin_tolerance = 0.02

    def __init__(self, game: Game, hidden: int = DEFAULT_HIDDEN) -> None:
        super().__init__(game)
        check_range("the hidden units of nnue", hidden, 1, MAX_UNITS)
        self.hidden = hidden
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
        units = _SparseUnits.apply(bits, self.weight, self.bias)
        return self._scores(torch.from_numpy(features).float(), units)

    def randomise(self, rng: np.random.Generator) -> Self:
        self.load_vector(np.zeros_like(self.vector()))
        with torch.no_grad():
            for tensor, spread in ((self.linear, 0.01), (self.weight, 0.1), (self.output, 0.5 / self.hidden**0.5)):
                tensor.copy_(torch.from_numpy(rng.normal(0, spread, tensor.shape)))
            self.bias.fill_(0.3)  # so that most units start where they have a slope
        return self

    def twin(self) -> Evaluator:
        tensors = (self._linear(), self.weight, self.bias, self.output + self.phase_output, self.phase_bias)
        return integer_twin(self.game, *(tensor.numpy(force=True) for tensor in tensors))

    def _linear(self) -> torch.Tensor:
        return self.linear + self.piece_linear.repeat_interleave(len(self.game.squares))

    def _scores(self, rows: torch.Tensor, units: torch.Tensor) -> torch.Tensor:
        phases = (rows.sum(1, keepdim=True).long() * PHASES // len(self.game.squares)).clamp(max=PHASES - 1)
        by_phase = torch.addmm(self.phase_bias, units, (self.output + self.phase_output).T)
        return rows @ self._linear() + by_phase.gather(1, phases)[:, 0]


class _SparseUnits(torch.autograd.Function):
    """The hidden layer, from packed features. The first lines of `NNUE.forward` are its plain twin."""

    @staticmethod
    def forward(context: Any, bits: np.ndarray, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        context.layer = bits, weight.detach().numpy(), bias.detach().numpy()
        units = np.empty((len(bits), len(bias) // 2), np.float32)
        _forward(*context.layer, np.empty(len(bias), np.float32), units)
        return torch.from_numpy(units)

    @staticmethod
    def backward(context: Any, *slopes: torch.Tensor) -> tuple[None, torch.Tensor, torch.Tensor]:
        _, weight, bias = context.layer
        weight_slopes, bias_slopes = np.zeros_like(weight), np.zeros_like(bias)
        _backward(*context.layer, np.empty_like(bias), slopes[0].contiguous().numpy(), weight_slopes, bias_slopes)
        return None, torch.from_numpy(weight_slopes), torch.from_numpy(bias_slopes)


@entry_point
def _forward(bits: np.ndarray, weight: np.ndarray, bias: np.ndarray, sums: np.ndarray, units: np.ndarray) -> None:
    first, second = sums[: units.shape[1]], sums[units.shape[1] :]
    for row in range(len(bits)):
        _sum_rows(bits[row], weight, bias, sums)
        for unit in range(len(first)):
            units[row, unit] = _clipped(first[unit]) * _clipped(second[unit])


@entry_point
def _backward(
    bits: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
    sums: np.ndarray,
    unit_slopes: np.ndarray,
    weight_slopes: np.ndarray,
    bias_slopes: np.ndarray,
) -> None:
    first, second = sums[: unit_slopes.shape[1]], sums[unit_slopes.shape[1] :]
    for row in range(len(bits)):
        _sum_rows(bits[row], weight, bias, sums)  # again: that is quicker than keeping them all
        for unit in range(len(first)):  # each sum gives way to its slope
            one, other, slope = first[unit], second[unit], unit_slopes[row, unit]
            first[unit] = slope * _clipped(other) if (one > 0) & (one < 1) else np.float32(0)
            second[unit] = slope * _clipped(one) if (other > 0) & (other < 1) else np.float32(0)
        _add_to(bias_slopes, sums)
        for word in range(bits.shape[1]):
            active = bits[row, word]
            while active:
                _add_to(weight_slopes[word * WORD_BITS + lowest_bit(active)], sums)
                active = without_lowest(active)


@compiled
def _sum_rows(bits: np.ndarray, weight: np.ndarray, bias: np.ndarray, sums: np.ndarray) -> None:
    for column in range(len(sums)):
        sums[column] = bias[column]
    for word in range(len(bits)):
        active = bits[word]
        while active:
            _add_to(sums, weight[word * WORD_BITS + lowest_bit(active)])
            active = without_lowest(active)


@compiled
def _add_to(sums: np.ndarray, row: np.ndarray) -> None:
    for column in range(len(sums)):
        sums[column] += row[column]


@compiled
def _clipped(value: np.float32) -> np.float32:
    raised = value if value > 0 else np.float32(0)
    return raised if raised < 1 else np.float32(1)
