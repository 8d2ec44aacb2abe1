"""The budget plans a run: how fast its schedule goes, and how large a generation is."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from search.errors import check_range

if TYPE_CHECKING:
    from selfplay.training.profile import Profile

MAX_MINUTES, MAX_TRAINING_GAMES = 10**7, 10**12

DEFAULT_WORK, DEFAULT_GENERATIONS = 420.0, 170  # of a run without a budget; `profile.py` has the unit
_SMALL_WORK, _WORK_PER_POSITION = (10.0, 280.0), 0.004  # a small game needs less
_LEAST_GENERATIONS, _MOST_GENERATION_WORK = 20, 20.0
_FIRST_WORK, _GROWTH = 0.1, 0.15  # the first generation is small, and each later one at most this share of the past
_USUAL_PLY_WORK = 2e-5


@dataclass(frozen=True)
class Budget:
    """The limits on a run. `minutes` count from now, and the others for the whole run."""

    minutes: float | None = None
    games: int | None = None
    generations: float = math.inf
    pause_at: float = 1.0  # the share of the time or the games after which to stop for now

    def __post_init__(self) -> None:
        check_range("minutes", 0 if self.minutes is None else self.minutes, 0, MAX_MINUTES, whole=False)
        check_range("games", 0 if self.games is None else self.games, 0, MAX_TRAINING_GAMES)
        check_range("pause_at", self.pause_at, 0, 1, whole=False)


@dataclass(frozen=True)
class Stage:
    """What the plan says of one generation."""

    progress: float = 0.0  # the share of the budget that is spent
    run_work: float = DEFAULT_WORK
    work: float = DEFAULT_WORK / DEFAULT_GENERATIONS
    games: float = math.inf  # a generation keeps within both


@dataclass(frozen=True)
class Plan:
    """Where a run is to end, counted from its start. Its state keeps this, so that it resumes on the same schedule."""

    seconds: float | None = None
    games: int | None = None
    generations: int | None = None  # without the other two, only the schedule ends there

    @property
    def has_budget(self) -> bool:
        return self.seconds is not None or self.games is not None

    def progress(self, seconds: float, games: int, generations: int) -> float:
        """Return the share of the budget that so much is."""
        pairs = ((seconds, self.seconds), (games, self.games), (generations, self.generations))
        return max(spent / whole if whole else 1.0 for spent, whole in pairs if whole is not None)

    def stage(self, progress: float, profile: "Profile", workers: int, pace: float) -> Stage:
        """Plan the next generation. `pace` is the work that a second has lately got done."""
        if not self.has_budget:
            work = default_work(profile) / generations_for(default_work(profile))
            return Stage(min(progress, 1), work * (self.generations or 1), work)
        by_time = math.inf if self.seconds is None else self.seconds * workers
        by_games = math.inf if self.games is None else self.games * profile.length * _USUAL_PLY_WORK
        work = min(by_time, by_games)
        share = min(1 / generations_for(work), max(_FIRST_WORK / work, _GROWTH * progress), 1 - progress)
        paced = math.inf if self.seconds is None else share * self.seconds * pace
        return Stage(progress, work, paced, math.inf if self.games is None else math.ceil(share * self.games))


def default_work(profile: "Profile") -> float:
    """Return the work of a run that has no budget."""
    least, most = _SMALL_WORK
    return min(max(profile.positions * _WORK_PER_POSITION, least), most) if profile.is_small else DEFAULT_WORK


def generations_for(work: float) -> int:
    """Return the number of generations for so much work. A longer run has both more and larger ones."""
    balanced = DEFAULT_GENERATIONS * math.sqrt(work / DEFAULT_WORK)
    return round(max(balanced, _LEAST_GENERATIONS, work / _MOST_GENERATION_WORK))
