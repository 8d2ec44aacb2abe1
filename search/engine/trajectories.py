"""What comes back from a batch of games."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np


@dataclass(frozen=True)
class Trajectories:
    # One row for each game.
    outcomes: np.ndarray  # 1, 0 or -1 for whoever moved first from the opening
    lengths: np.ndarray  # in plies

    # One row for each ply, game after game.
    states: np.ndarray  # before the move
    moves: np.ndarray  # as the game identifies them
    scores: np.ndarray  # what the mover's search made of the state
    is_random: np.ndarray  # whether a random move was played in place of the best
    noisy: np.ndarray  # whether the move is one that quiescence follows

    forfeits: Mapping[int, str] = field(
        default_factory=dict, kw_only=True
    )  # why the side to move lost, by the game's row

    @staticmethod
    def join(parts: Sequence["Trajectories"]) -> "Trajectories":
        if len(parts) == 1:
            return parts[0]
        names = [each.name for each in fields(Trajectories) if each.name != "forfeits"]
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        firsts = np.cumsum([0, *(len(part.outcomes) for part in parts[:-1])]).tolist()
        forfeits = {
            first + row: why for first, part in zip(firsts, parts, strict=True) for row, why in part.forfeits.items()
        }
        return Trajectories(**columns, forfeits=forfeits)

    def pairs(self) -> Iterator["Trajectories"]:
        """The games two at a time."""
        ends = [0, *np.cumsum(self.lengths).tolist()]
        for first in range(0, len(self.lengths), 2):
            games, plies = slice(first, first + 2), slice(ends[first], ends[first + 2])
            by_ply = (column[plies] for column in (self.states, self.moves, self.scores, self.is_random, self.noisy))
            forfeits = {row - first: why for row, why in self.forfeits.items() if first <= row < first + 2}
            yield Trajectories(self.outcomes[games], self.lengths[games], *by_ply, forfeits=forfeits)

    @property
    def first_plies(self) -> np.ndarray:
        """The row at which each game begins."""
        return np.cumsum(self.lengths) - self.lengths

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """For each ply, its game and its number in that game, from 0."""
        game = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return game, np.arange(len(game)) - self.first_plies[game]

    def movers_outcomes(self) -> np.ndarray:
        """For each ply, how the game ended for the side that made it."""
        game, ply = self.places()
        return self.outcomes[game] * (1 - 2 * (ply % 2))

    def lines(self) -> list[np.ndarray]:
        """The moves of each game."""
        return np.split(self.moves, self.first_plies[1:])
