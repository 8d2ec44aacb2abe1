"""The result of a match between two players."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from search.support.notebook import html_table
from selfplay.matches import statistics
from selfplay.matches.sprt import Verdict


@dataclass(frozen=True)
class Forfeit:
    """A game that a player lost because it could not go on, for example because its engine crashed."""

    number: int  # the game's number in its match, counted from 1
    player: str
    cause: str


@dataclass(frozen=True)
class MatchResult:
    """The counts and statistics of a match, from the first player's point of view.

    Attributes:
        game: The name of the game.
        players: The names of the first and the second player.
        wins: The number of games that the first player won.
        draws: The number of drawn games.
        losses: The number of games that the first player lost.
        pairs: How many openings gave the first player 0, 1/2, 1, 3/2 and 2 points from their two games. The statistics
            are computed from these counts.
        distinct_games: The number of different games, compared by their openings and moves.
        forfeits: The forfeited games, each with its `number`, the `player` that forfeited, and the `cause`.
        sprt: The state of the sequential test, or None without one. Its `accepted` is "H0", "H1", or None if the match
            ended undecided.
        openings_ran_out: Whether the match was cut short because there were too few distinct openings.
        interrupted: Whether Ctrl-C stopped the match.
        total_payoff: The sum of the first player's payoffs. It equals wins minus losses, unless the game pays more for
            some wins.
        adjudicated: The number of games that adjudication ended.
        payoff_squares: The sum, over the pairs, of the square of the first player's payoff from the two games.
        max_payoff: The most points that a win is worth in this game.
        first_side_wins: The number of games won by whoever had the side that moves first from the start.
        second_side_wins: The number won by the other side.
        first_side_score: The first side's mean points per game, which is 0.5 in a fair game.
        draw_rate: The share of the games that were drawn.
        mean_length: The mean plies in a game, with its opening. The extremes are `shortest` and `longest`.
        score: The mean points per game, where a win is 1, a draw is 1/2 and a loss is 0. Its 95% confidence interval
            is from `score_low` to `score_high`.
        elo: The Elo difference that the score implies, within `elo_low` and `elo_high`. These may be infinite.
        points_per_game: The mean payoff, within `points_low` and `points_high`. A gammon counts 2, for example.
        los: The likelihood of superiority: the confidence, from 0 to 1, that the first player is the stronger.

    Example:
        >>> import selfplay
        >>> match = selfplay.play_match("material", "material", games=4, depth=1)
        >>> match.pairs, match.score, match.elo
        ((0, 0, 2, 0, 0), 0.5, 0.0)
    """

    game: str
    players: tuple[str, str]
    wins: int
    draws: int
    losses: int
    pairs: tuple[int, ...]
    distinct_games: int
    forfeits: tuple[Forfeit, ...] = ()
    sprt: Verdict | None = None
    openings_ran_out: bool = False
    interrupted: bool = False
    total_payoff: int = 0
    adjudicated: int = 0
    payoff_squares: int = 0
    max_payoff: int = 1
    first_side_wins: int = 0
    second_side_wins: int = 0
    shortest: int = 0
    mean_length: float = 0.0
    longest: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def first_side_score(self) -> float:
        return (self.first_side_wins + self.draws / 2) / self.games

    @property
    def draw_rate(self) -> float:
        return self.draws / self.games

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
        return statistics.superiority(self.pairs)

    @property
    def points_per_game(self) -> float:
        return self.total_payoff / self.games

    @property
    def points_low(self) -> float:
        return max(self.points_per_game - self._points_margin, -self.max_payoff)

    @property
    def points_high(self) -> float:
        return min(self.points_per_game + self._points_margin, self.max_payoff)

    def report(self) -> dict[str, Any]:
        """Return every attribute by name, as `selfplay arena --json` prints them."""
        derived: tuple[str, ...] = ("games", "score", "score_low", "score_high", "elo", "elo_low", "elo_high", "los")
        derived += ("points_per_game", "points_low", "points_high", "first_side_score", "draw_rate")
        return asdict(self) | {name: getattr(self, name) for name in derived}

    def score_text(self) -> str:
        """Return the score with its interval, as in "0.620 (0.571 to 0.667)"."""
        return f"{self.score:.3f} ({self.score_low:.3f} to {self.score_high:.3f})"

    def _repr_html_(self) -> str:
        rows = {
            "wins, draws, losses": f"{self.wins}, {self.draws}, {self.losses}",
            "score (95% interval)": self.score_text(),
            "Elo (95% interval)": f"{self.elo:+z.0f} ({self.elo_low:+z.0f} to {self.elo_high:+z.0f})",
        }
        points = f"{self.points_per_game:+z.3f} ({self.points_low:+z.3f} to {self.points_high:+z.3f})"
        rows |= {"points a game (95% interval)": points} if self.max_payoff > 1 else {}
        rows |= {"forfeits": str(len(self.forfeits))} if self.forfeits else {}
        rows |= {"sequential test": self.sprt.accepted or "undecided"} if self.sprt else {}
        return html_table(f"{' against '.join(self.players)}: {self.games:,} games of {self.game}", rows.items())

    @property
    def _points_margin(self) -> float:
        return statistics.payoff_margin(sum(self.pairs), self.total_payoff, self.payoff_squares, self.max_payoff)

    @cached_property
    def _interval(self) -> tuple[float, float]:
        return statistics.score_interval(self.pairs)
