"""What matches and tournaments share: their conditions, and playing until the end, a verdict or Ctrl-C."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from search.engine.limits import Limits
from search.errors import SelfplayError, check_range, unknown
from search.game import Game
from search.support.files import user_path
from search.support.progress import progress_bar
from search.support.threads import Workers, interrupts_held
from selfplay.matches.batch import open_executor
from selfplay.matches.journal import open_journal
from selfplay.matches.limits import MAX_GAMES, MAX_SEED
from selfplay.matches.openings import Opening, generate_openings, read_openings
from selfplay.matches.pairs import Pairing, play_pairs
from selfplay.matches.scoresheet import Scoresheet
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.registry import Entrant, build_player, game_of
from selfplay.records.grammar import MAX_PLIES
from selfplay.records.writer import record_file


@dataclass(frozen=True)
class Conditions:
    """The flags of `selfplay arena` that hold for any number of players."""

    game: Game | str | None = None
    games: int | None = None  # for each pairing
    depth: int | None = None
    nodes: int | None = None
    ms: float | None = None
    openings: str | os.PathLike[str] | None = None
    cut_openings: int | None = None
    unbalanced: bool = False
    record: str | os.PathLike[str] | None = None
    journal: str | os.PathLike[str] | None = None
    overwrite: bool = False
    seed: int = 0
    workers: int | None = None
    cluster: str | None = None
    progress: bool = False

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> "Conditions":
        known = [each.name for each in fields(cls)]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        return cls(**options)

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, MAX_SEED)
        if self.cut_openings is not None:
            check_range("cut_openings", self.cut_openings, 0, MAX_PLIES)
            if self.openings is None:
                raise SelfplayError("--cut-openings cuts the games of an --openings file: name one")
        if self.games is not None:
            check_range("games", self.games, 2, MAX_GAMES)
            if self.games % 2:
                raise SelfplayError(
                    f"games must be even, since each opening is played with both colours: try {self.games + 1}"
                )

    @contextmanager
    def seat(self, specs: Sequence[Entrant]) -> Iterator[list[Player]]:
        """Players that are loaded here are closed afterwards."""
        limits, game = Limits(self.depth, self.nodes, self.ms), game_of(specs, self.game)
        with ExitStack() as loaded:
            players = []
            for spec in specs:
                players.append(build_player(spec, game, limits))
                if players[-1] is not spec:
                    loaded.callback(players[-1].close)
            yield players


@dataclass
class Event:
    sheets: dict[Pairing, Scoresheet]
    openings_ran_out: bool = False
    interrupted: bool = False


def hold_event(
    players: Sequence[Player],
    names: Sequence[str],
    pairings: Sequence[Pairing],
    conditions: Conditions,
    default_games: int,
    is_decided: Callable[[Scoresheet], bool] = lambda sheet: False,
) -> Event:
    """After Ctrl-C it returns the games so far, provided that every pairing has some."""
    game = players[0].game
    event = Event({(one, other): Scoresheet(game.name, (names[one], names[other])) for one, other in pairings})
    opening_rng, game_rng = np.random.default_rng(conditions.seed).spawn(2)
    with open_executor(conditions.workers, conditions.cluster) as workers:
        openings, wanted = _openings(game, conditions, default_games, opening_rng, workers)
        path = None if conditions.journal is None else user_path(conditions.journal)
        with (
            open_journal(path, _terms(players, pairings, conditions, openings, wanted)) as journal,
            # A record that was begun with the journal is written again from it.
            record_file(
                conditions.record, conditions.overwrite or bool(journal and journal.is_resumed), conditions.openings
            ) as add_record,
            progress_bar("Playing", "games", conditions.progress, total=2 * wanted * len(pairings)) as bar,
        ):
            try:
                for number, pair in enumerate(play_pairs(players, pairings, openings, game_rng, workers, journal)):
                    with interrupts_held():  # so that the record and the count hold the same games
                        if add_record is not None:
                            for record in pair.records(names, 2 * number + 1):
                                add_record(record)
                        event.sheets[pair.pairing].add(pair)
                    bar.update(2)
                    if is_decided(event.sheets[pair.pairing]):
                        return event
            except KeyboardInterrupt:
                if not event.sheets[pairings[-1]].points:
                    raise
                event.interrupted = True
                return event
    event.openings_ran_out = len(event.sheets[pairings[-1]].points) < wanted
    return event


def _terms(
    players: Sequence[Player],
    pairings: Sequence[Pairing],
    conditions: Conditions,
    openings: Iterable[Opening],
    wanted: int,
) -> dict[str, object]:
    """What a journal must share with the event that goes on from it. A file may have changed under the same name."""
    listed = None if conditions.openings is None else zlib.crc32(str([each.state for each in openings]).encode())
    flags = {name: getattr(conditions, name) for name in ("depth", "nodes", "ms", "unbalanced", "seed")}
    return flags | {
        "game": [players[0].game.name, players[0].game.digest],
        "players": [player.name for player in players],
        "players of checksum": list(map(_checksum, players)),
        "pairings": len(pairings),
        "games": 2 * wanted,
        "openings of checksum": listed,
        "record": conditions.record and os.fspath(conditions.record),
    }


def _checksum(player: Player) -> int:
    if not isinstance(player, SearchPlayer):
        return 0
    searcher, evaluator = player.searcher, player.searcher.evaluator
    manner = str([searcher.limits.deepest, searcher.limits.nodes, searcher.limits.ms, searcher.noise]).encode()
    return zlib.crc32(manner + evaluator.weights.tobytes() + evaluator.dimensions.tobytes())


def _openings(
    game: Game, conditions: Conditions, default_games: int, rng: np.random.Generator, workers: Workers
) -> tuple[Iterable[Opening], int]:
    """The openings, and how many were wanted."""
    if conditions.openings is None:
        wanted = (conditions.games or default_games) // 2
        return generate_openings(game, wanted, rng, workers, not conditions.unbalanced), wanted
    listed = read_openings(game, user_path(conditions.openings), conditions.cut_openings)
    wanted = len(listed) if conditions.games is None else conditions.games // 2
    # Shuffled, since files are sorted by their first moves, and a match may stop early.
    return [listed[index] for index in rng.permutation(len(listed))[:wanted]], wanted
