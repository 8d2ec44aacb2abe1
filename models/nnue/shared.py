"""The `nnue-shared` model is an `nnue` whose hidden weights are shared, so that it learns from fewer positions.

The units come in pairs that see the board from opposite sides, so what is learned about one side holds for the other.
Each weight is also a sum of parts for the piece, its row, its column and its square, so a rare square starts from what
is known of its neighbours. The search gets the summed weights, and runs as fast as with `nnue`.
"""

import numpy as np
import torch

from models.nnue.gradients import Sharing
from models.nnue.network import NNUE
from models.settings import NnueSettings
from search.game import Game

_PART_SCALE = 0.4  # Adam would otherwise move a weight four times as fast as in `nnue`, once for each part


class SharedNNUE(NNUE):
    """An `NNUE` whose hidden weights are built from fewer parameters."""

    name = "nnue-shared"

    def __init__(self, game: Game, settings: NnueSettings) -> None:
        super().__init__(game, settings)
        columns = self.weight.shape[1]
        planes, squares = np.divmod(np.arange(game.feature_count), len(game.squares))
        derived = np.divmod(np.arange(self.input_count - game.feature_count), game.board_squares)
        planes, squares = np.hstack([planes, len(game.pieces) + derived[0]]), np.hstack([squares, derived[1]])
        lines = [np.zeros_like(squares), *np.array(game.squares)[squares].T]
        self._part_rows = np.array([planes * (each.max() + 1) + each for each in lines])  # of each input
        self.piece_weight, self.row_weight, self.column_weight = (
            torch.nn.Parameter(torch.zeros(planes.max() + 1, each.max() + 1, columns)) for each in lines
        )

    @classmethod
    def suits(cls, game: Game) -> bool:
        return game.is_partisan

    def _list_views(self, symmetries: np.ndarray) -> np.ndarray:
        return np.vstack([symmetries, symmetries[:, self.game.opposite_inputs()[: self.input_count]]])

    def _group_weight(self) -> torch.Tensor:
        parts = zip(self._parts()[1:], self._part_rows.tolist(), strict=True)
        return self.weight + _PART_SCALE * sum(part.flatten(0, 1)[rows] for part, rows in parts)

    def _parts(self) -> list[torch.Tensor]:
        return [self.weight, self.piece_weight, self.row_weight, self.column_weight]

    def _sharing(self) -> Sharing:
        rows = np.vstack([np.arange(self.input_count), self._part_rows])
        return Sharing(self._views, rows, np.array([1, *[_PART_SCALE] * 3], np.float32))
