"""A scoresheet adds up the results of game pairs as they are played."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from search.support.threads import Workers
from selfplay.matches import statistics
from selfplay.matches.batch import pair_points
from selfplay.matches.openings import Opening
from selfplay.matches.pairs import Pair, play_pairs
from selfplay.matches.result import Forfeit, MatchResult
from selfplay.players.player import Player


class Scoresheet:
    """The results so far between two players, from the first player's point of view."""

    def __init__(self, game: str, players: tuple[str, str]) -> None:
        self._game, self._players = game, players
        self.points: list[int] = []  # half-points, 0 to 4, for each opening in turn
        self.pairs = [0] * len(statistics.PAIR_SCORES)  # how many openings gave each number of half-points
        self._payoffs: list[tuple[int, int]] = []
        self._adjudicated, self._max_payoff = 0, 1
        self._first_side_wins, self._second_side_wins, self._lengths = 0, 0, list[int]()
        self._games: set[int] = set()  # the games' hashes, for counting the distinct ones
        self._forfeits: list[Forfeit] = []

    def add(self, pair: Pair) -> None:
        self._games.update(hash((pair.opening.origin.state, line)) for line in pair.lines())
        for index, cause in pair.played.forfeits.items():
            loser = self._players[pair.payoffs[index] > 0]
            self._forfeits.append(Forfeit(2 * len(self.points) + index + 1, loser, cause))
        self._adjudicated += len(pair.played.adjudicated)
        self.points.append(pair_points(pair.played.outcomes).item())
        self.pairs[self.points[-1]] += 1
        self._payoffs.append(pair.payoffs)
        for_first_side = pair.played.outcomes * (-1) ** pair.opening.side
        self._first_side_wins += int(np.sum(for_first_side > 0))
        self._second_side_wins += int(np.sum(for_first_side < 0))
        self._lengths += (pair.played.lengths + len(pair.opening.all_moves)).tolist()
        self._max_payoff = pair.opening.origin.game.max_payoff

    def result(self) -> MatchResult:
        outcomes = Counter(np.sign(self._payoffs).flat)
        counts = (outcomes[1], outcomes[0], outcomes[-1], tuple(self.pairs), len(self._games), tuple(self._forfeits))
        return MatchResult(
            self._game,
            self._players,
            *counts,
            total_payoff=sum(map(sum, self._payoffs)),
            adjudicated=self._adjudicated,
            payoff_squares=sum(sum(pair) ** 2 for pair in self._payoffs),
            max_payoff=self._max_payoff,
            first_side_wins=self._first_side_wins,
            second_side_wins=self._second_side_wins,
            shortest=min(self._lengths, default=0),
            mean_length=float(np.mean(self._lengths or [0])),
            longest=max(self._lengths, default=0),
        )


def play_fixed_match(first: Player, second: Player, openings: Iterable[Opening], workers: Workers) -> MatchResult:
    """Play a match from these openings with a fixed seed, for internal measurements. It writes no files."""
    scoresheet = Scoresheet(first.game.name, (first.name, second.name))
    for pair in play_pairs([first, second], [(0, 1)], openings, np.random.default_rng(0), workers):
        scoresheet.add(pair)
    return scoresheet.result()
