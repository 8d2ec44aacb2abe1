"""The unit of every match and tournament: one opening, played twice by two players with the colours swapped."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from search.engine.trajectories import Trajectories
from search.evaluator import write_score
from search.support.threads import Workers
from selfplay.matches.batch import play_batch
from selfplay.matches.journal import Journal
from selfplay.matches.openings import Opening
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import Player
from selfplay.records.record import Record

_PAIRS_A_BATCH = 512

Pairing = tuple[int, int]  # two players' indices


@dataclass(frozen=True)
class Pair:
    pairing: Pairing  # the first moves first in the first game
    opening: Opening
    played: Trajectories

    @property
    def payoffs(self) -> tuple[int, int]:
        """What each of the two games paid the first player of the pairing."""
        first, second = self.played.payoffs.tolist()
        return first, -second

    def lines(self) -> list[tuple[str, ...]]:
        """The moves of each game, the opening's included."""
        opening = self.opening
        spell_line = functools.partial(opening.origin.game.spell_line, opening.state, opening.side)
        return [(*opening.moves, *spell_line(line.tolist())) for line in self.played.lines()]

    def records(self, names: Sequence[str], first_round: int) -> Iterator[Record]:
        """Each move's comment is its player's score."""
        played, opening = self.played, self.opening
        scores = np.split(played.scores, played.first_plies[1:])
        for index, moves in enumerate(self.lines()):
            players = [names[self.pairing[(index + opening.side + side) % 2]] for side in range(2)]
            tags = {"Event": "selfplay arena", "Round": str(first_round + index)}
            tags |= zip(opening.origin.game.sides, players, strict=True)
            if index in played.forfeits:
                tags["Termination"] = f"forfeit: {played.forfeits[index]}"
            comments = dict(enumerate(map(write_score, scores[index].tolist()), start=len(opening.moves) + 1))
            yield Record(opening.origin, moves, int(played.outcomes[index]) * (-1) ** opening.side, tags, comments)


def play_pairs(
    players: Sequence[Player],
    pairings: Sequence[Pairing],
    openings: Iterable[Opening],
    rng: np.random.Generator,
    workers: Workers,
    journal: Journal | None = None,
) -> Iterator[Pair]:
    """Every pairing plays an opening before the next is begun, so stopping early favours nobody."""
    unplayed = ((pairing, opening) for opening in openings for pairing in pairings)
    unread = journal
    while batch := list(itertools.islice(unplayed, _PAIRS_A_BATCH)):
        seats, starts = zip(*batch, strict=True)
        schedule, done = Schedule.paired(np.array(seats), StartPositions.of(starts), rng), 0
        while unread and done < len(batch):
            if (known := unread.earlier(starts[done].state)) is None:
                unread = None
            else:
                yield Pair(*batch[done], known)
                done += 1
        games = play_batch(players[0].game, players, schedule[2 * done :], workers, pairs_a_job=1)
        for (pairing, opening), played in zip(
            batch[done:], (pair for job in games for pair in job.pairs()), strict=True
        ):
            if journal:
                journal.add(opening.state, played)
            yield Pair(pairing, opening, played)
