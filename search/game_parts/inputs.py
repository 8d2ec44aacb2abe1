"""The part of a game that encodes its positions as inputs for a network."""

from collections.abc import Sequence

import numpy as np

from search.game_parts import walks
from search.game_parts.rules import GameRules


class GameInputs(GameRules):
    """The part of a game that describes its features: one input, 0 or 1, for each kind of piece on each square.

    Feature `p * len(squares) + s` is 1 if a piece of kind p stands on square s, as the side to move sees the board. The
    game's `features` kernel must follow that layout.

    Attributes:
        pieces: The name of each kind of piece, such as "own king".
        squares: The row (from the top) and the column of each square.
        symmetries: The permutations of the squares that preserve every position's value, without the identity.
        near_symmetries: Permutations that preserve nearly every position's value, as mirroring does in chess. Only
            gradient training uses them, to get more out of each position.
        is_partisan: Whether the first half of `pieces` belongs to the side to move, and the second half lists the
            opponent's pieces in the same order.
        max_active: None if a square holds at most one piece. Otherwise the most features that can be 1 together.
        turned_squares: The index of each square as the other side sees it, or None if both sides see the board the same
            way up.
        patterns: The groups of squares that the `ntuple` model reads. Their images under `symmetries` are added for
            you.
        derived_planes: The names of further inputs that follow from the rules, such as "in atari", each with a value on
            every square of the board. The `derive` kernel writes them after the features. `conv` reads them, and
            `nnue` with `derived`.
        derived_flags: The number of derived inputs that belong to no square. They come last.
        turned_planes: The derived plane that takes each one's place under a symmetry, if that is another one.
        opposite_planes: The same when the board is seen from the other side.
    """

    pieces: Sequence[str]
    squares: Sequence[tuple[int, int]]
    symmetries: Sequence[Sequence[int]] = ()
    near_symmetries: Sequence[Sequence[int]] = ()
    is_partisan = True
    max_active: int | None = None
    turned_squares: Sequence[int] | None = None
    patterns: Sequence[Sequence[int]] = ()
    derived_planes: Sequence[str] = ()
    derived_flags = 0
    turned_planes: Sequence[int] = ()
    opposite_planes: Sequence[int] = ()

    @property
    def board_squares(self) -> int:
        return len(self.squares)

    @property
    def input_count(self) -> int:
        return self.feature_count + len(self.derived_planes) * self.board_squares + self.derived_flags

    @property
    def feature_count(self) -> int:
        return len(self.pieces) * len(self.squares)

    def feature_bits(self, states: np.ndarray) -> np.ndarray:
        """Return the features of each row of `states`, packed as bits into `feature_words` int64 words."""
        bits = np.zeros((len(states), self.feature_words), np.int64)
        self._run(walks.features, states, bits)
        return bits

    def input_bits(self, states: np.ndarray) -> np.ndarray:
        """Do as `feature_bits` does, but add the derived inputs."""
        bits = np.zeros((len(states), self.input_words), np.int64)
        self._run(walks.inputs, states, bits)
        return bits

    def unpack_features(self, bits: np.ndarray, count: int | None = None) -> np.ndarray:
        """Convert packed bits to uint8 rows of zeros and ones: the features, or else the first `count` inputs."""
        return np.unpackbits(bits.view(np.uint8), axis=1, count=count or self.feature_count, bitorder="little")

    def move_squares(self, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Return the square of each state's move, given its code. It is -1 if it has none, or the game does not say."""
        squares = np.empty(len(moves), np.int64)
        self._run(walks.move_squares, states, np.ascontiguousarray(moves), squares)
        return squares

    def features(self, states: np.ndarray) -> np.ndarray:
        """Return the features of each row of `states`, as a uint8 row of `feature_count` zeros and ones."""
        return self.unpack_features(self.feature_bits(states))

    def feature_symmetries(self, near: bool = False) -> np.ndarray:
        """Return the symmetries as permutations of the features, one in each row, starting with the identity.

        With `near`, the `near_symmetries` are included.
        """
        symmetries = (*self.symmetries, *(self.near_symmetries if near else ()))
        grid = np.arange(self.feature_count).reshape(len(self.pieces), -1)
        return np.array([grid.ravel(), *(grid[:, list(squares)].ravel() for squares in symmetries)])

    def input_symmetries(self) -> np.ndarray:
        """Return `feature_symmetries` with the near ones, as permutations of all the inputs."""
        features, cells = self.feature_symmetries(near=True), self.board_squares
        derived = np.tile(np.arange(self.feature_count, self.input_count), (len(features), 1))
        for row, symmetry in zip(derived[1:], features[1:], strict=True):
            planes = row[: len(self.derived_planes) * cells].reshape(-1, cells)
            planes[:] = planes[list(self.turned_planes) or slice(None)][:, symmetry[:cells]]
        return np.hstack([features, derived])

    def opposite_features(self) -> np.ndarray:
        """Return the permutation of the features that shows the same board from the other side.

        It only has a meaning in a game that sets `is_partisan`.
        """
        grid = np.roll(np.arange(self.feature_count).reshape(len(self.pieces), -1), len(self.pieces) // 2, axis=0)
        return (grid if self.turned_squares is None else grid[:, list(self.turned_squares)]).ravel()

    def opposite_inputs(self) -> np.ndarray:
        """Return `opposite_features` as a permutation of all the inputs."""
        features, cells = self.opposite_features(), self.board_squares
        derived = np.arange(self.feature_count, self.input_count)
        planes = derived[: len(self.derived_planes) * cells].reshape(-1, cells)
        planes[:] = planes[list(self.opposite_planes) or slice(None)][:, features[:cells] % len(self.squares)]
        return np.hstack([features, derived])
