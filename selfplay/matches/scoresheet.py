"""A scoresheet adds up the results of game pairs as they are played."""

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
    """A scoresheet holds the results so far between two players, from the first player's point of view."""

    def __init__(self, game: str, players: tuple[str, str]) -> None:
        self._game, self._players = game, players
        self.points: list[int] = []  # half-points, 0 to 4, for each opening in turn
        self.pairs = [0] * len(statistics.PAIR_SCORES)  # how many openings gave each number of half-points
        self._outcomes = {1: 0, 0: 0, -1: 0}
        self._total_payoff = self._payoff_squares = self._adjudicated = 0
        self._max_payoff = 1
        self._games: set[int] = set()  # the games' hashes, for counting the distinct ones
        self._forfeits: list[Forfeit] = []

    def add(self, pair: Pair) -> None:
        """Count a finished pair of games."""
        self._games.update(hash((pair.opening.origin.state, line)) for line in pair.lines())
        for index, cause in pair.played.forfeits.items():
            loser = self._players[pair.payoffs[index] > 0]
            self._forfeits.append(Forfeit(2 * len(self.points) + index + 1, loser, cause))
        self._adjudicated += len(pair.played.adjudicated)
        self.points.append(pair_points(pair.played.outcomes).item())
        self.pairs[self.points[-1]] += 1
        self._payoff_squares += sum(pair.payoffs) ** 2
        self._max_payoff = pair.opening.origin.game.max_payoff
        for payoff in pair.payoffs:
            self._outcomes[int(np.sign(payoff))] += 1
            self._total_payoff += payoff

    def result(self) -> MatchResult:
        """Return the results so far as a `MatchResult`."""
        wins, draws, losses = self._outcomes.values()
        counts = (wins, draws, losses, tuple(self.pairs), len(self._games))
        return MatchResult(
            self._game,
            self._players,
            *counts,
            tuple(self._forfeits),
            total_payoff=self._total_payoff,
            adjudicated=self._adjudicated,
            payoff_squares=self._payoff_squares,
            max_payoff=self._max_payoff,
        )


def play_fixed_match(first: Player, second: Player, openings: Iterable[Opening], workers: Workers) -> MatchResult:
    """Play a match from these openings with a fixed seed, for internal measurements. It writes no files."""
    scoresheet = Scoresheet(first.game.name, (first.name, second.name))
    for pair in play_pairs([first, second], [(0, 1)], openings, np.random.default_rng(0), workers):
        scoresheet.add(pair)
    return scoresheet.result()
