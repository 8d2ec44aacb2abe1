"""The `mlp` model is a multilayer perceptron over piece-square inputs, with one or two layers of clipped ReLUs.

The inputs and every hidden layer each have a direct linear connection to the score. The compiled evaluator works on a
block of `LANES` hidden units at a time, so that their sums stay in vector registers.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch

from models.model import Model
from models.settings import MlpSettings
from models.vectors.floats import LANES, add_scaled, clipped, dot, in_memory, load_row, positive_lanes
from models.vectors.layers import BIAS_ROW, OUTPUT_ROW, SCORED_INPUT_ROWS, in_blocks, sparse_sums
from search.bits import lowest_bit, without_lowest
from search.compiler import compiled
from search.evaluator import Evaluator
from search.game import Game
from search.pointers import Reals, Struct, Words, advance, scratch
from search.rules import write_features


class Layer(torch.nn.Module):
    """A layer of ReLUs clipped to [0, 1]. `output` holds each unit's weight in the score."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(inputs, units))
        self.bias = torch.nn.Parameter(torch.zeros(units))
        self.output = torch.nn.Parameter(torch.zeros(units))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.hardtanh(torch.addmm(self.bias, inputs, self.weight), 0, 1)

    def randomise(self, deviation: float, rng: np.random.Generator) -> None:
        """Draw initial weights. `deviation` is the standard deviation of the input weights."""
        self.weight.copy_(torch.from_numpy(rng.normal(0, deviation, self.weight.shape)))
        self.output.copy_(torch.from_numpy(rng.normal(0, 0.4 / len(self.output) ** 0.5, self.output.shape)))
        self.bias.fill_(0.25)  # most units then start unclipped, where their gradient is not zero

    def packed(self, padding: int = 0) -> torch.Tensor:
        """Return the layer's scored blocks. `padding` adds unused inputs."""
        return in_blocks(self.bias, self.output, torch.nn.functional.pad(self.weight, (0, 0, 0, padding)))


class MLP(Model):
    name = "mlp"

    def __init__(self, game: Game, settings: MlpSettings) -> None:
        super().__init__(game, settings)
        self.linear = torch.nn.Parameter(torch.zeros(game.feature_count))
        self.bias = torch.nn.Parameter(torch.zeros(1))
        self.first = Layer(game.feature_count, settings.hidden)
        self.second = Layer(settings.hidden, settings.second_hidden) if settings.second_hidden else None

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        rows = features.reshape(-1, self.game.feature_count)
        units = self.first(rows)
        scores = self.bias + rows @ self.linear + units @ self.first.output
        if self.second is not None:
            scores = scores + self.second(units) @ self.second.output
        return scores.view(features.shape[:-1])

    def randomise(self, rng: np.random.Generator) -> Self:
        with torch.no_grad():
            self.linear.copy_(torch.from_numpy(rng.normal(0, 0.01, self.linear.shape)))
            self.bias.zero_()
            self.first.randomise(0.1, rng)
            if self.second is not None:
                self.second.randomise(0.7 / len(self.first.bias) ** 0.5, rng)
        return self

    def _unit_tables(self) -> Iterator[tuple[torch.Tensor, bool]]:
        return ((tensor, name in ("first.output", "second.weight")) for name, tensor in self.tensors().items())

    def evaluator(self) -> Evaluator:
        """Pack the first layer's blocks, the second layer's single block if any, the linear weights and the bias."""
        padding = -len(self.first.bias) % LANES
        second = [] if self.second is None else [self.second.packed(padding)]
        weights = torch.cat([self.first.packed(), *second, self.linear, self.bias]).numpy(force=True)
        shape = self.game.feature_count, (len(self.first.bias) + padding) // LANES
        return Evaluator(_two_layers if second else _one_layer, weights, shape, pruning_scale=1.0)


@compiled
def _one_layer(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    return _evaluate(rules, state, dimensions, weights, False)


@compiled
def _two_layers(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    return _evaluate(rules, state, dimensions, weights, True)


@compiled
def _evaluate(rules: Struct, state: Words, dimensions: Words, weights: Reals, has_second: bool) -> float:
    features, blocks, bits = dimensions[0], dimensions[1], scratch()
    write_features(rules, state, bits)
    block_size = (SCORED_INPUT_ROWS + features) * LANES
    second = advance(weights, blocks * block_size)
    linear = advance(second, has_second * (SCORED_INPUT_ROWS + blocks * LANES) * LANES)
    value, linear_sum = linear[features], np.float32(0)
    second_sums = load_row(second if has_second else weights, BIAS_ROW)
    for index in range(blocks):
        block = advance(weights, index * block_size)
        sums, linear_sum = sparse_sums(rules, bits, block, SCORED_INPUT_ROWS, linear)
        units = clipped(sums)
        value += dot(units, load_row(block, OUTPUT_ROW))
        if has_second:
            activations, active_units = in_memory(units), positive_lanes(units)
            while active_units:
                unit = lowest_bit(active_units)
                active_units = without_lowest(active_units)
                row = load_row(second, SCORED_INPUT_ROWS + index * LANES + unit)
                second_sums = add_scaled(second_sums, row, activations[unit])
    value += linear_sum
    return value + dot(clipped(second_sums), load_row(second, OUTPUT_ROW)) if has_second else value
