"""Games that are still to be played: where they start, who sits where, and their seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import numpy.typing as npt

from search.engine.searcher import Lineup
from search.engine.trajectories import Trajectories
from search.game import Game
from search.position import Position, State
from selfplay.players.player import SEED_BITS

MAX_DRAWN_WORDS = 10_000_000


class Start(Protocol):
    """Anything that a game can start from, such as a `Position` or an `Opening`."""

    @property
    def state(self) -> State: ...

    @property
    def side(self) -> int: ...


@dataclass(frozen=True)
class StartPositions:
    """Positions without their history, one to a row."""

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
    """Games to be played, one to a row."""

    seats: np.ndarray  # the two players' indices, the one who moves first in column 0
    states: np.ndarray
    sides: np.ndarray
    seeds: np.ndarray
    max_plies: int | None = None  # after which a game is called a draw

    @staticmethod
    def paired(pairings: np.ndarray, openings: StartPositions, rng: np.random.Generator) -> "Schedule":
        """Row i of `pairings` plays opening i, first as it stands and then the other way round."""
        seats = np.stack([pairings, pairings[:, ::-1]], axis=1).reshape(-1, 2)
        seeds = rng.integers(2**SEED_BITS, size=len(openings))
        states, sides, seeds = (np.repeat(column, 2, axis=0) for column in (openings.states, openings.sides, seeds))
        return Schedule(np.ascontiguousarray(seats, np.int64), states, sides, seeds)

    @staticmethod
    def single(
        seats: npt.ArrayLike, openings: StartPositions, rng: np.random.Generator, max_plies: int | None
    ) -> "Schedule":
        """One game from each opening. `seats` has a row for each, or one for all."""
        every = np.broadcast_to(np.asarray(seats, np.int64), (len(openings), 2)).copy()
        seeds = rng.integers(2**SEED_BITS, size=len(openings))
        return Schedule(every, openings.states, openings.sides, seeds, max_plies)

    def __len__(self) -> int:
        return len(self.seats)

    def __getitem__(self, rows: slice) -> "Schedule":
        return Schedule(self.seats[rows], self.states[rows], self.sides[rows], self.seeds[rows], self.max_plies)

    def play(self, lineup: Lineup, stop: np.ndarray) -> Trajectories:
        """On a thread here, or on a cluster's worker."""
        return lineup.play(self.seats, self.states, self.seeds, self.max_plies, stop)


def random_starts(game: Game, count: int, max_plies: int, variety: int, rng: np.random.Generator) -> StartPositions:
    """Positions up to `max_plies` random moves from the start. None comes twice unless there are too few.

    `variety` times as many are drawn, and each distinct one has the same chance, however seldom random play meets it.
    """
    plies = rng.integers(max_plies, size=min(count * variety, MAX_DRAWN_WORDS // game.state_words), endpoint=True)
    drawn = StartPositions(*game.random_states(plies, rng))
    _, distinct = np.unique(game.keys(drawn.states), return_index=True)
    return drawn[np.resize(rng.permutation(distinct), count)]
