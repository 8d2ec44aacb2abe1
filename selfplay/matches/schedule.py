"""A schedule lists games that are still to be played: their players, their starting positions and their seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import numpy.typing as npt

from search.engine.playout import Lineup
from search.engine.trajectories import Trajectories
from search.game import Game
from search.position import Position, State
from selfplay.players.player import SEED_BITS

MAX_SAMPLED_WORDS = 10_000_000  # limits the memory of the positions that `random_starts` samples


class Start(Protocol):
    """Anything that a game can begin from, such as a `Position` or an `Opening`."""

    @property
    def state(self) -> State: ...

    @property
    def side(self) -> int: ...


@dataclass(frozen=True)
class StartPositions:
    """Starting positions as arrays, one per row, without their history."""

    states: np.ndarray
    sides: np.ndarray  # to move

    @staticmethod
    def of(positions: Sequence[Start]) -> "StartPositions":
        return StartPositions(np.array([p.state for p in positions], np.int64), np.array([p.side for p in positions]))

    def position(self, game: Game, row: int) -> Position:
        return Position(game, tuple(self.states[row].tolist()), int(self.sides[row]))

    def __getitem__(self, rows: np.ndarray) -> "StartPositions":
        return StartPositions(self.states[rows], self.sides[rows])

    def __len__(self) -> int:
        return len(self.states)


@dataclass(frozen=True)
class Schedule:
    """One row for each game to be played."""

    seats: np.ndarray  # the indices of each game's two players; the player in column 0 moves first
    states: np.ndarray
    sides: np.ndarray
    seeds: np.ndarray
    max_plies: int | None = None  # a game that reaches this length is a draw
    openings: Sequence[tuple[str, ...]] = ()  # the moves that led to each state, if they are known

    @staticmethod
    def paired(pairings: np.ndarray, openings: StartPositions, rng: np.random.Generator) -> "Schedule":
        """Schedule two games from opening i for row i of `pairings`, with the same seed and the players swapped."""
        seats = np.stack([pairings, pairings[:, ::-1]], axis=1).reshape(-1, 2)
        seeds = rng.integers(2**SEED_BITS, size=len(openings))
        states, sides, seeds = (np.repeat(column, 2, axis=0) for column in (openings.states, openings.sides, seeds))
        return Schedule(np.ascontiguousarray(seats, np.int64), states, sides, seeds)

    @staticmethod
    def single(
        seats: npt.ArrayLike, openings: StartPositions, rng: np.random.Generator, max_plies: int | None
    ) -> "Schedule":
        """Schedule one game from each opening. `seats` has one row per opening, or a single row for all of them."""
        every = np.broadcast_to(np.asarray(seats, np.int64), (len(openings), 2)).copy()
        seeds = rng.integers(2**SEED_BITS, size=len(openings))
        return Schedule(every, openings.states, openings.sides, seeds, max_plies)

    def __len__(self) -> int:
        return len(self.seats)

    def __getitem__(self, rows: slice) -> "Schedule":
        columns = self.seats[rows], self.states[rows], self.sides[rows], self.seeds[rows]
        return Schedule(*columns, self.max_plies, self.openings[rows])

    def play(self, lineup: Lineup, stop: np.ndarray) -> Trajectories:
        """Play the games in compiled code, on the calling thread. Setting the flag `stop` abandons them."""
        return lineup.play(self.seats, self.states, self.seeds, self.max_plies, stop)


def random_starts(game: Game, count: int, max_plies: int, variety: int, rng: np.random.Generator) -> StartPositions:
    """Return `count` positions that are up to `max_plies` random moves from the start.

    It samples `variety` times as many positions as it needs, and picks uniformly among the distinct ones. That favours
    positions that random play seldom reaches. A position is repeated only if there are too few.
    """
    plies = rng.integers(max_plies, size=min(count * variety, MAX_SAMPLED_WORDS // game.state_words), endpoint=True)
    sampled = StartPositions(*game.random_states(plies, rng))
    _, distinct = np.unique(game.keys(sampled.states), return_index=True)
    return sampled[np.resize(rng.permutation(distinct), count)]
