"""The `nnue-shared` model is an `nnue` whose hidden weights are shared, so that it learns from fewer positions.

The units come in pairs that see the board from opposite sides, so what is learned about one side holds for the other.
Each weight is also a sum of parts for the piece, its row, its column and its square, so a rare square starts from what
is known of its neighbours. The search gets the summed weights, and runs as fast as with `nnue`.
"""

import numpy as np
import torch

from models.nnue import NNUE
from models.nnue.gradients import Sharing
from models.settings import NnueSettings
from search.game import Game

_PART_SCALE = 0.4  # Adam would otherwise move a weight four times as fast as in `nnue`, once for each part


class SharedNNUE(NNUE):
    """An `NNUE` whose hidden weights are built from fewer parameters."""

    name = "nnue-shared"

    def __init__(self, game: Game, settings: NnueSettings) -> None:
        super().__init__(game, settings)
        columns = settings.hidden + settings.hidden % 2  # two factors for each pair of units
        self._rows, self._columns = np.array(game.squares).T.tolist()
        self._opposite = game.opposite_features().tolist()
        self.weight = torch.nn.Parameter(torch.zeros(game.feature_count, columns))
        self.piece_weight = torch.nn.Parameter(torch.zeros(len(game.pieces), 1, columns))
        self.row_weight = torch.nn.Parameter(torch.zeros(len(game.pieces), max(self._rows) + 1, columns))
        self.column_weight = torch.nn.Parameter(torch.zeros(len(game.pieces), max(self._columns) + 1, columns))

    @classmethod
    def suits(cls, game: Game) -> bool:
        return game.is_partisan

    def _weight(self) -> torch.Tensor:
        parts = self.piece_weight + self.row_weight[:, self._rows] + self.column_weight[:, self._columns]
        own_view = (self.weight + _PART_SCALE * parts.flatten(0, 1)).unflatten(1, (2, -1))
        both_views = torch.cat([own_view, own_view[self._opposite]], dim=2)
        return both_views[:, :, : len(self.output)].flatten(1)

    def _parts(self) -> list[torch.Tensor]:
        return [self.weight, self.piece_weight, self.row_weight, self.column_weight]

    def _sharing(self) -> Sharing:
        features = np.array([range(self.game.feature_count), self._opposite])
        pieces, squares = np.divmod(features, len(self.game.squares))
        lines = (pieces * (max(each) + 1) + np.take(each, squares) for each in (self._rows, self._columns))
        return Sharing(np.stack([features, pieces, *lines]), np.array([1, *[_PART_SCALE] * 3], np.float32))
