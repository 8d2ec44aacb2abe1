"""A round robin or a gauntlet, and the standings that come of it."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from search.errors import unknown
from selfplay.matches.event import Conditions, Event, hold_event
from selfplay.matches.limits import DEFAULT_MATCH_GAMES
from selfplay.matches.result import Forfeit, MatchResult
from selfplay.players.player import Player
from selfplay.players.registry import Entrant, split_spec
from selfplay.players.specs import Spec
from selfplay.tournaments import metagame
from selfplay.tournaments.entrants import list_entrants, short_names
from selfplay.tournaments.ratings import fit_ratings


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float  # above the anchor
    elo_low: float
    elo_high: float
    score: float
    games: int
    generation: int | None  # of a checkpoint
    run: str | None  # the folder that it lies in
    equilibrium_share: float | None  # these two need a round robin
    score_against_equilibrium: float | None


@dataclass(frozen=True)
class TournamentResult:
    game: str
    anchor: str
    ratings: list[Rating]  # in the order of entry
    cross_table: list[list[float | None]]  # the row's score against the column; None where they did not meet
    cycles: list[list[str]]  # each beats the next, and the last the first, all significantly
    matches: list[MatchResult]
    openings_ran_out: bool
    interrupted: bool

    @property
    def games(self) -> int:
        return sum(match.games for match in self.matches)

    @property
    def distinct_games(self) -> int:
        return sum(match.distinct_games for match in self.matches)

    @property
    def forfeits(self) -> list[Forfeit]:
        return [forfeit for match in self.matches for forfeit in match.forfeits]

    def report(self) -> dict[str, Any]:
        """Every figure by name, as `selfplay arena --json` prints them."""
        counts = {"games": self.games, "distinct_games": self.distinct_games}
        matches = [match.report() for match in self.matches]
        only_match = matches[0] if len(self.ratings) == 2 else {}
        return only_match | asdict(self) | counts | {"matches": matches}


def play_tournament(
    players: Sequence[Entrant] | Spec,
    *,
    gauntlet: bool = False,
    anchor: Spec | None = None,
    checkpoints: int | None = None,
    **options: Any,
) -> TournamentResult:
    """The options are the flags of `selfplay arena`. After Ctrl-C it returns the games so far, as `interrupted`."""
    conditions = Conditions.given(options)
    entrants = list_entrants([players] if isinstance(players, str | os.PathLike) else players, checkpoints)
    with conditions.seat(entrants) as seated:
        names = short_names(seated)
        anchored = _default_anchor(seated) if anchor is None else _find(os.fspath(anchor), seated, names)
        pairings = [each for each in itertools.combinations(range(len(seated)), 2) if each[0] == 0 or not gauntlet]
        return _standings(hold_event(seated, names, pairings, conditions, DEFAULT_MATCH_GAMES), seated, names, anchored)


def _default_anchor(players: Sequence[Player]) -> int:
    """The first player; or the latest of its run, since an untrained one loses too often to measure others by."""
    places = [_place_in_run(player) for player in players]
    kin = {index: generation for index, (generation, run) in enumerate(places) if run == places[0][1]}
    return max(kin, key=lambda index: kin[index] or 0)


def _find(anchor: str, players: Sequence[Player], names: list[str]) -> int:
    for index, (player, name) in enumerate(zip(players, names, strict=True)):
        if anchor in (name, player.name, Path(player.name).name):
            return index
    raise unknown("anchor", anchor, names)


def _standings(event: Event, players: Sequence[Player], names: list[str], anchor: int) -> TournamentResult:
    matches = {pairing: sheet.result() for pairing, sheet in event.sheets.items()}
    table, games = np.full((len(names),) * 2, np.nan), np.zeros((len(names),) * 2, int)
    beats = np.zeros_like(table, bool)
    for (one, other), match in matches.items():
        table[one, other], table[other, one] = match.score, 1 - match.score
        games[one, other] = games[other, one] = match.games
        beats[one, other], beats[other, one] = match.score_low > 0.5, match.score_high < 0.5

    points = itertools.zip_longest(*(sheet.points for sheet in event.sheets.values()), fillvalue=np.nan)
    elos = fit_ratings(list(matches), np.array(list(points)) / 4, anchor).tolist()
    scores = np.nansum(table * games, axis=1) / games.sum(axis=1)
    is_round_robin = np.isnan(table).sum() == len(names)
    mixed = np.transpose(metagame.equilibrium(table)).tolist() if is_round_robin else [[None, None]] * len(names)
    ratings = []
    for row, name in enumerate(names):
        (elo, low, high), (generation, run), (share, against) = elos[row], _place_in_run(players[row]), mixed[row]
        score, played = float(scores[row]), int(games[row].sum())
        ratings.append(Rating(name, elo, low, high, score, played, generation, run, share, against))
    return TournamentResult(
        players[0].game.name,
        names[anchor],
        ratings,
        [[None if np.isnan(score) else score for score in row] for row in table.tolist()],
        [[names[index] for index in cycle] for cycle in metagame.cycles(beats)],
        list(matches.values()),
        event.openings_ran_out,
        event.interrupted,
    )


def _place_in_run(player: Player) -> tuple[int | None, str | None]:
    generation, path = player.origin.get("generation"), Path(split_spec(player.name)[0])
    if not isinstance(generation, int) or not os.path.exists(path):  # noqa: PTH110  (unlike Path's, it takes any text)
        return None, None
    return generation, str(path if path.is_dir() else path.parent)
