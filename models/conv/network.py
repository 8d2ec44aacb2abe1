"""The `conv` model is a convolutional network that the search updates incrementally.

1. One bank of filters gives each cell sums over the window around it. One more cell sees the whole board, as `nnue`.
2. Each of a cell's channels is the product of two sums, clipped to [0, 1].
3. The channels are added up over each of nine regions, and a head of two layers turns those totals into the score.
4. The head also makes a query. Its dot product with a cell's channels is the policy's logit for a move to that cell.

This file is the plain version. `quantised.py` and `kernels.py` make the evaluator, and `gradients.py` trains on a CPU.
"""

import itertools
from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch.nn.functional import conv2d, cross_entropy, hardtanh, pad, relu

from models.conv.gradients import FusedLoss
from models.conv.layout import BLOCK, layout_of
from models.conv.quantised import quantised_evaluator
from models.conv.tables import Tables
from models.model import UNKNOWN_MOVE, LossFunction, Model, value_loss
from models.settings import ConvSettings
from search.evaluator import Evaluator
from search.game import Game

POLICY_SHARE = 0.1  # the weight of the policy's loss; more would take channels away from the value

# Adam moves every weight equally far, so a sum of very many inputs would move too fast unless they were scaled down.
_GLOBAL_SCALE = _HEAD_SCALE = 0.25
_CELL_SCALE, _REGION_SCALE = 0.1, 0.3  # of the weights that belong to one cell or region, beside the shared ones
_MEAN_RATE = 0.1  # of the running mean of the regions' totals
_LINE_WEIGHT, _DIRECTIONS = 0.3, ((0, 1), (1, 0), (1, 1), (1, -1))


class Conv(Model):
    """The floating-point form of the network. A dense layer is a table whose first row holds the biases."""

    name = "conv"
    evaluator_tolerance = 0.05
    takes_derived_inputs = True
    unmutated_tensors = ("query", "move_bias", "mean_totals")

    def __init__(self, game: Game, settings: ConvSettings) -> None:
        super().__init__(game, settings)
        self._layout = layout = layout_of(game, settings.window)
        self._window, channels = settings.window, settings.hidden + -settings.hidden % BLOCK
        cells, taps, sums = len(layout.places), settings.window**2, 2 * channels

        def zeros(*shape: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(torch.zeros(shape))

        # A row of sums runs through the blocks of channels, each with its first factors and then its second.
        self.filters, self.edge_filter = zeros(len(layout.sources) * taps, sums), zeros(taps, sums)
        self.state_weight = zeros(len(layout.state_inputs) * cells, sums)
        self.global_weight = zeros(game.input_count, sums)
        # What the cells or the regions share is learned sooner, and holds where training has seldom been.
        self.bias, self.cell_bias, self.first_shared = zeros(sums), zeros(cells + 1, sums), zeros(channels, BLOCK)
        self.first, self.second = zeros(1 + len(layout.region_ends) * channels, BLOCK), zeros(1 + BLOCK, BLOCK)
        self.output = zeros(2 * BLOCK + 1)  # for the units of both layers, and then the bias
        self.query, self.move_bias = zeros(channels // BLOCK, 1 + BLOCK, BLOCK), zeros(cells + 1)

        # The regions' totals are all positive. Unless they are centred, every step moves a unit of the head as a whole,
        # until it is either dead or linear.
        self.register_buffer("mean_totals", torch.zeros(len(self.first) - 1))

        sizes = layout.region_sizes
        constants = {
            "sources": layout.sources,
            "places": layout.places,
            "state_inputs": layout.state_inputs,
            "neighbours": np.pad(layout.neighbours, ((0, 1), (0, 0))) / settings.window,
            "pooling": np.eye(len(sizes), dtype=np.float32).repeat(sizes, axis=1),
            "region_scales": (_HEAD_SCALE * sizes.repeat(channels) ** -0.5).astype(np.float32)[:, None],
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self._outputs(self._as_rows(features))[0].view(features.shape[:-1])

    def policy(self, features: torch.Tensor) -> torch.Tensor:
        """Return each row's logits for a move to each square of the board, and last for a move without a square."""
        return self._outputs(features)[1][:, self._layout.cell_of_square]

    def loss(self, features: np.ndarray, points: np.ndarray, squares: np.ndarray) -> torch.Tensor:
        """Add the policy's cross-entropy to the value's, and update the running mean of the regions' totals."""
        scores, logits, totals = self._outputs(torch.from_numpy(features).to(self.bias))
        best = torch.from_numpy(self._cells(squares)).to(logits.device)
        surprises = cross_entropy(logits, best, ignore_index=UNKNOWN_MOVE, reduction="none")
        self.get_buffer("mean_totals").lerp_(totals.detach().mean(0), _MEAN_RATE)
        return value_loss(scores, points) + POLICY_SHARE * surprises.mean()

    def training_loss(self) -> LossFunction:
        if not self.bias.is_cpu:
            return self.loss
        kernel, parameters = FusedLoss(self._layout, self._tables(), POLICY_SHARE), list(self.parameters())

        def loss(features: np.ndarray, points: np.ndarray, squares: np.ndarray) -> float:
            for tensor in parameters:
                tensor.grad = None
            mean, totals = kernel(self._tables(), features, points, self._cells(squares))
            self.get_buffer("mean_totals").lerp_(totals, _MEAN_RATE)
            return mean

        return loss

    def _cells(self, squares: np.ndarray) -> np.ndarray:
        return np.where(squares == UNKNOWN_MOVE, UNKNOWN_MOVE, self._layout.cell_of_square[squares])

    def randomise(self, rng: np.random.Generator) -> Self:
        """The derived inputs begin without any effect, so one that training never meets stays harmless."""
        self.load_vector(np.zeros_like(self.vector()))
        with torch.no_grad():
            for tensor, deviation in (
                (self.filters[: len(self.filters) * len(self.game.pieces) // len(self._layout.sources)], 0.1),
                (self.edge_filter, 0.1),
                (self.global_weight[: self.game.feature_count], 0.1),
                (self.first[1:], 0.1),
                (self.first_shared, 0.1),
                (self.second[1:], BLOCK**-0.5),
                (self.output, 0.05),
            ):
                tensor.copy_(torch.from_numpy(rng.normal(0, deviation, tensor.shape)))
            self.bias.fill_(0.3)  # most channels then start unclipped, where their gradient is not zero
            if self.game.is_partisan and len(self._layout.sources) == 2:
                self._detect_lines()
        return self

    def _detect_lines(self) -> None:
        """Start each channel as a count of one side's stones along a line through its cell, beyond a threshold.

        From small random weights, gradient descent is very slow to find a pattern that needs several stones at once.
        This is for games that tell the network nothing but their stones. It says nothing of what a line is worth.
        """
        filters = self.filters.view(2, self._window, self._window, -1, 2, BLOCK).div_(3)  # keep a little noise
        bias, middle = self.bias.view(-1, BLOCK), self._window // 2
        steps = torch.arange(-middle, middle + 1)
        for channel, (stones, side, (down, right)) in enumerate(itertools.product(range(4), range(2), _DIRECTIONS)):
            line = middle + steps * down, middle + steps * right
            filters[side, *line, :, :, channel] += _LINE_WEIGHT
            filters[1 - side, *line, :, :, channel] -= _LINE_WEIGHT
            bias[:, channel] = _LINE_WEIGHT * (1 / 3 - stones)  # it responds to more than this many

    def _unit_tables(self) -> Iterator[tuple[torch.Tensor, bool]]:
        tensors, by_region = self.tensors(), (len(self._layout.region_ends), -1)
        yield tensors["first"][1:].unflatten(0, by_region), True
        tensors |= {"first": tensors["first"][0], "mean_totals": tensors["mean_totals"].view(by_region)}
        yield from ((tensor, name in ("first_shared", "query")) for name, tensor in tensors.items())

    def evaluator(self) -> Evaluator:
        tables = Tables(*(table.numpy(force=True) for table in self._tables()))
        return quantised_evaluator(self.game, self._layout, tables)

    def _tables(self) -> Tables:
        rows = torch.cat([self.filters, self.state_weight, _GLOBAL_SCALE * self.global_weight])
        bias = self.bias + _CELL_SCALE * torch.addmm(self.cell_bias, self.get_buffer("neighbours"), self.edge_filter)
        shared = pad(self.first_shared.repeat(len(self._layout.region_ends) - 1, 1), (0, 0, 0, len(self.first_shared)))
        first = (_REGION_SCALE * self.first[1:] + shared) * self.get_buffer("region_scales")
        mean_totals = self.get_buffer("mean_totals").clone()  # it changes before the backward pass
        first = torch.vstack([self.first[0] - mean_totals @ first, first])
        return Tables(rows, bias, first, self.second, self.query, self.output, self.move_bias)

    def _outputs(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the scores, the cells' logits and the regions' totals."""
        tables, buffer, window = self._tables(), self.get_buffer, self._window
        cells, width = len(tables.bias) - 1, tables.bias.shape[1]

        filters = self.filters.T.reshape(width, -1, window, window)
        sums = conv2d(pad(features, (0, 1))[:, buffer("sources")], filters, padding=window // 2)
        sums = sums.flatten(2)[:, :, buffer("places")].transpose(1, 2)
        if len(self.state_weight):
            by_state = features[:, buffer("state_inputs")] @ self.state_weight.view(-1, cells * width)
            sums = sums + by_state.view(-1, cells, width)
        sums = torch.cat([sums, (features @ tables.rows[-self.input_count :])[:, None]], dim=1) + tables.bias

        factors = hardtanh(sums, 0, 1).unflatten(2, (-1, 2, BLOCK))
        channels = (factors[:, :, :, 0] * factors[:, :, :, 1]).flatten(2)

        totals = (buffer("pooling") @ channels).flatten(1)
        first = relu(_dense(totals, tables.first))
        scores = torch.cat([first, relu(_dense(first, tables.second))], dim=1) @ tables.output[:-1] + tables.output[-1]

        query = _dense(first, tables.query.transpose(0, 1).flatten(1))
        return scores, (channels @ query[:, :, None])[:, :, 0] + tables.move_bias, totals


def _dense(inputs: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    return torch.addmm(table[0], inputs, table[1:])
