"""Matches and tournaments are made of pairs: two games from the same opening, with the colours swapped."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from search.engine.trajectories import Trajectories
from search.evaluator import write_score
from search.support.threads import Workers
from selfplay.matches.adjudication import Adjudication
from selfplay.matches.batch import play_batch
from selfplay.matches.journal import Journal
from selfplay.matches.openings import Opening
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import Player
from selfplay.records.record import Record

_PAIRS_PER_BATCH = 512

Pairing = tuple[int, int]  # two players' indices


@dataclass(frozen=True)
class Pair:
    """The two finished games that two players played from one opening."""

    pairing: Pairing  # `pairing[0]` moves first in the first game, and `pairing[1]` in the second
    opening: Opening
    played: Trajectories

    @property
    def payoffs(self) -> tuple[int, int]:
        """The payoffs of the two games for the first player of the pairing."""
        first, second = self.played.payoffs.tolist()
        return first, -second

    def lines(self) -> list[tuple[str, ...]]:
        """Return the moves of each game as text, including the opening's moves."""
        opening = self.opening
        spell_moves = functools.partial(opening.origin.game.spell_moves, opening.state, opening.side)
        return [(*opening.moves, *spell_moves(line.tolist())) for line in self.played.lines()]

    def records(self, names: Sequence[str], first_round: int) -> Iterator[Record]:
        """Yield a game record for each game. Each move's comment is the score that its player gave it."""
        played, opening = self.played, self.opening
        scores = np.split(played.scores, played.first_plies[1:])
        for index, moves in enumerate(self.lines()):
            players = [names[self.pairing[(index + opening.side + side) % 2]] for side in range(2)]
            tags = {"Event": "selfplay arena", "Round": str(first_round + index)}
            tags |= zip(opening.origin.game.sides, players, strict=True)
            if index in played.forfeits:
                tags["Termination"] = f"forfeit: {played.forfeits[index]}"
            if index in played.adjudicated:
                tags["Termination"] = "adjudication"
            comments = dict(enumerate(map(write_score, scores[index].tolist()), start=len(opening.moves) + 1))
            if not opening.origin.game.records_scores:
                comments, tags = {}, {name: text for name, text in tags.items() if name != "Round"}
            yield Record(opening.origin, moves, int(played.outcomes[index]) * (-1) ** opening.side, tags, comments)


def play_pairs(
    players: Sequence[Player],
    pairings: Sequence[Pairing],
    openings: Iterable[Opening],
    rng: np.random.Generator,
    workers: Workers,
    journal: Journal | None = None,
    adjudication: Adjudication | None = None,
) -> Iterator[Pair]:
    """Play a pair of games for each pairing from each opening, and yield the pairs in order.

    Every pairing plays one opening before any plays the next, so stopping early favours nobody. Pairs that the journal
    already holds are read from it, and new pairs are added to it.
    """
    unplayed = ((pairing, opening) for opening in openings for pairing in pairings)
    while batch := list(itertools.islice(unplayed, _PAIRS_PER_BATCH)):
        seats, starts = zip(*batch, strict=True)
        schedule = Schedule.paired(np.array(seats), StartPositions.of(starts), rng)
        schedule = replace(schedule, openings=[each.all_moves for each in starts for _ in range(2)])
        saved = journal.read(starts) if journal else []
        yield from map(Pair, seats, starts, saved)
        jobs = play_batch(players[0].game, players, schedule[2 * len(saved) :], workers, 1, adjudication)
        for row, played in enumerate((pair for job in jobs for pair in job.pairs()), start=len(saved)):
            if journal:
                journal.add(starts[row], played)
            yield Pair(seats[row], starts[row], played)
