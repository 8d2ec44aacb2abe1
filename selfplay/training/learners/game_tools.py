"""The part of a learner's tools that plays games between the members of a population."""

import itertools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from search.engine.trajectories import Trajectories
from search.errors import SelfplayError, quoted
from search.games import game_named
from search.support.threads import Workers
from selfplay.matches.batch import pair_points, play_batch
from selfplay.matches.schedule import Schedule, StartPositions, random_starts
from selfplay.players.player import Player
from selfplay.training.budget import Stage
from selfplay.training.learners.network import Member, Members, as_network
from selfplay.training.learners.settings import RunSettings
from selfplay.training.profile import Profile, profile_of

DUEL_OPENING_PLIES, DUEL_VARIETY = 10, 3  # the least `opening_plies` and `variety` of a duel


@dataclass
class GameCounts:
    """Running totals over training games. Duels count only by their time."""

    games: int = 0
    draws: int = 0
    plies: int = 0
    seconds: float = 0.0
    duel_seconds: float = 0.0


class GameTools(ABC):
    """Tools that play games between vectors of numbers. A subclass says which player a vector stands for.

    `members` is a matrix with one vector per row, or a list of `Network`, and
    `pairings` and `seats` hold two indices into `members` per row.

    Attributes:
        game: The game that is being learned.
        stage: What the budget plans for this generation. Its `progress` rises from 0 to 1 during a run.
    """

    def __init__(self, settings: RunSettings, workers: Workers) -> None:
        self.game, self.stage = game_named(settings.game), Stage()
        self._counts, self._is_counting = GameCounts(), False
        self._opening_plies, self._variety = settings.opening_plies, settings.variety
        self._komi_spread, self._workers = settings.komi_spread, workers

    @cached_property
    def profile(self) -> Profile:
        """The game's measurements, such as its length and its branching."""
        return profile_of(self.game)

    @abstractmethod
    def player(self, weights: Member, depth: int, **options: Any) -> Player:
        """Build the player that this vector stands for. The caller closes it."""

    @contextmanager
    def counting(self) -> Iterator[GameCounts]:
        """Yield the totals of the games that are played inside the `with` block."""
        self._counts, self._is_counting = GameCounts(), True
        try:
            yield self._counts
        finally:
            self._counts, self._is_counting = GameCounts(), False

    def play(
        self,
        members: Members,
        pairings: np.ndarray,
        depth: int,
        rng: np.random.Generator,
        rounds: int = 1,
        **options: Any,
    ) -> tuple[np.ndarray, Trajectories]:
        """Play two games for each row of `pairings`, from one random opening, with the colours swapped.

        Args:
            members: The players' weight vectors.
            pairings: The indices of the two members in each pair of games.
            depth: The search depth of every player.
            rng: The source of the openings and of the games' seeds.
            rounds: The number of equal, consecutive blocks in `pairings`. Every block plays the same openings.
            **options: `noise` and `refinements`, as for `player`.

        Returns:
            Each member's mean score, from 0 (lost every game, or played none) to 1, and the games.
        """
        pairings = _checked_indices(pairings, members)
        starts = self._starts(len(pairings) // rounds, rng)
        schedule = Schedule.paired(pairings, starts[np.tile(np.arange(len(starts)), rounds)], rng)
        played = self._play(members, schedule, depth, options)
        shares = pair_points(played.payoffs / self.game.max_payoff) / 4
        scores = np.bincount(pairings.ravel(), np.stack([shares, 1 - shares], axis=1).ravel(), len(members))
        return scores / np.maximum(np.bincount(pairings.ravel(), minlength=len(members)), 1), played

    def play_round_robin(
        self, members: Members, games: int, depth: int, rng: np.random.Generator, **options: Any
    ) -> tuple[np.ndarray, Trajectories]:
        """Play every member against every other equally often, in at least `games` games. The rest is as for `play`."""
        if len(members) < 2:
            raise SelfplayError("a round robin needs at least two members")
        pairings = np.array(list(itertools.combinations(range(len(members)), 2)))
        pairings = np.tile(pairings, (math.ceil(games / (2 * len(pairings))), 1))
        return self.play(members, pairings, depth, rng, **options)

    def play_mirrored(
        self, centre: np.ndarray, changes: np.ndarray, pairs: int, depth: int, rng: np.random.Generator, **options: Any
    ) -> tuple[np.ndarray, Trajectories]:
        """Play `centre + change` against `centre - change`, in this many pairs of games for each row of `changes`.

        Return the lead in score of each first player, and the games. `leads @ changes` then estimates the gradient of
        the strength, as in an evolution strategy with antithetic sampling.
        """
        pairings = np.arange(2 * len(changes)).reshape(2, -1).T.repeat(pairs, axis=0)
        scores, played = self.play(np.vstack([centre + changes, centre - changes]), pairings, depth, rng, **options)
        return np.subtract(*np.split(scores, 2), dtype=np.float32), played

    def play_once(
        self,
        members: Members,
        seats: np.ndarray,
        depth: int,
        rng: np.random.Generator,
        max_plies: int | None = None,
        **options: Any,
    ) -> Trajectories:
        """Play one game from a random opening for each row of `seats`, and return the games.

        The member in column 0 moves first. A game is a draw after `max_plies`. The other arguments are as for `play`.
        """
        schedule = Schedule.single(_checked_indices(seats, members), self._starts(len(seats), rng), rng, max_plies)
        return self._play(members, schedule, depth, options)

    def duel(
        self, one: Member, other: Member, pairs: int, depth: int, rng: np.random.Generator, **options: Any
    ) -> np.ndarray:
        """Play pairs of games between two vectors, and return the points by which the first leads in each pair.

        The openings vary even if the training games' do not, since a repeated game would count as fresh evidence.
        """
        began = time.perf_counter()
        plies = max(self._opening_plies, DUEL_OPENING_PLIES) if self.game.needs_openings else self._opening_plies
        starts = random_starts(self.game, pairs, plies, max(self._variety, DUEL_VARIETY), rng)
        schedule = Schedule.paired(np.tile([0, 1], (pairs, 1)), starts, rng)
        payoffs = self._played([one, other], schedule, depth, options).payoffs
        self._counts.duel_seconds += time.perf_counter() - began
        return payoffs[0::2] - payoffs[1::2]

    def _starts(self, count: int, rng: np.random.Generator) -> StartPositions:
        starts = random_starts(self.game, count, self._opening_plies, self._variety, rng)
        if self._komi_spread:
            self.game.vary_komi(starts.states, self._komi_spread, rng)
        return starts

    def _play(self, members: Members, schedule: Schedule, depth: int, options: dict[str, Any]) -> Trajectories:
        began = time.perf_counter()
        played = self._played(members, schedule, depth, options)
        self._counts.seconds += time.perf_counter() - began
        self._counts.games += len(schedule)
        self._counts.draws += int(np.sum(played.outcomes == 0))
        self._counts.plies += len(played.moves)
        return played

    def _played(self, members: Members, schedule: Schedule, depth: int, options: dict[str, Any]) -> Trajectories:
        with ExitStack() as opened:
            players = [opened.enter_context(closing(self.player(member, depth, **options))) for member in members]
            return Trajectories.join(list(play_batch(self.game, players, schedule, self._workers)))


def check_members(members: Members) -> None:
    """Refuse a single vector in place of a population."""
    if not len(members) or np.ndim(as_network(members[0]).weights) != 1:
        raise SelfplayError("members must have a vector of weights in each row: for one network, pass weights[None]")


def _checked_indices(rows: np.ndarray, members: Members) -> np.ndarray:
    check_members(members)
    rows = np.asarray(rows)
    if rows.shape[1:] != (2,) or rows.dtype.kind not in "iu" or not np.isin(rows, range(len(members))).all():
        raise SelfplayError(f"each row must hold two members' indices, from 0 to {len(members) - 1}: {quoted(rows)}")
    return rows
