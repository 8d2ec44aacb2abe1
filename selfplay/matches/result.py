"""What two players' games against each other came to."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from selfplay.matches import statistics
from selfplay.matches.sprt import Verdict


@dataclass(frozen=True)
class Forfeit:
    number: int  # of the game in its match, from 1
    player: str
    cause: str


@dataclass(frozen=True)
class MatchResult:
    """All from the first player's side. Intervals are 95%; an Elo without a bound is infinite."""

    game: str
    players: tuple[str, str]
    wins: int
    draws: int
    losses: int
    pairs: tuple[int, ...]  # how many openings gave 0, 1/2, 1, 3/2 and 2 points
    distinct_games: int
    forfeits: tuple[Forfeit, ...] = ()
    sprt: Verdict | None = None
    openings_ran_out: bool = False
    interrupted: bool = False
    total_payoff: int = 0  # points won less points lost; wins less losses, unless some wins are worth more than one

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return statistics.mean_score(self.pairs)

    @property
    def score_low(self) -> float:
        return self._interval[0]

    @property
    def score_high(self) -> float:
        return self._interval[1]

    @property
    def elo(self) -> float:
        return statistics.elo(self.score)

    @property
    def elo_low(self) -> float:
        return statistics.elo(self.score_low)

    @property
    def elo_high(self) -> float:
        return statistics.elo(self.score_high)

    @property
    def los(self) -> float:
        """The likelihood of superiority."""
        return statistics.superiority(self.pairs)

    def report(self) -> dict[str, Any]:
        """Every figure by name, as `selfplay arena --json` prints them."""
        derived = ("games", "score", "score_low", "score_high", "elo", "elo_low", "elo_high", "los")
        return asdict(self) | {name: getattr(self, name) for name in derived}

    @cached_property
    def _interval(self) -> tuple[float, float]:
        return statistics.score_interval(self.pairs)
