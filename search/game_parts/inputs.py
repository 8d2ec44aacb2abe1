"""How a network sees a game's positions."""

from collections.abc import Sequence

import numpy as np

from search.game_parts import walks
from search.game_parts.rules import GameRules


class GameInputs(GameRules):
    """The part of a game that describes its features: one input, 0 or 1, for each kind of piece on each square."""

    # Feature `p * len(squares) + s` says that piece kind p stands on square s, as the mover sees the board.
    pieces: Sequence[str]
    squares: Sequence[tuple[int, int]]  # (row from the top, column)
    symmetries: Sequence[Sequence[int]] = ()  # permutations of the squares that change nothing, the identity aside
    is_partisan = True  # whether the first half of `pieces` are the mover's, and the rest the opponent's in that order
    turned_squares: Sequence[int] | None = None  # each square as the other side sees it, if the board turns
    patterns: Sequence[Sequence[int]] = ()  # groups of squares for the `ntuple` model; symmetries add their images

    @property
    def feature_count(self) -> int:
        return len(self.pieces) * len(self.squares)

    def feature_bits(self, states: np.ndarray) -> np.ndarray:
        """Each state's features, packed in words."""
        bits = np.zeros((len(states), self.feature_words), np.int64)
        walks.features(self.rules, states, bits)
        return bits

    def unpack_features(self, bits: np.ndarray) -> np.ndarray:
        """Packed features as rows of 0 and 1."""
        return np.unpackbits(bits.view(np.uint8), axis=1, count=self.feature_count, bitorder="little")

    def features(self, states: np.ndarray) -> np.ndarray:
        return self.unpack_features(self.feature_bits(states))

    def feature_symmetries(self) -> np.ndarray:
        """The symmetries as permutations of the features, one to a row, the identity first."""
        grid = np.arange(self.feature_count).reshape(len(self.pieces), -1)
        return np.array([grid.ravel(), *(grid[:, list(squares)].ravel() for squares in self.symmetries)])

    def opposite_features(self) -> np.ndarray:
        """The permutation of a partisan game's features that shows the same board from the other side."""
        grid = np.roll(np.arange(self.feature_count).reshape(len(self.pieces), -1), len(self.pieces) // 2, axis=0)
        return (grid if self.turned_squares is None else grid[:, list(self.turned_squares)]).ravel()
