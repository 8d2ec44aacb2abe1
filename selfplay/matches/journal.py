"""A journal is a file of the game pairs played so far, from which a match or a tournament can resume.

Each line is a JSON object. The first is a header, and each later line holds one pair of games with a checksum.
Positions and moves are in the game's notation, so that a later release can go on, whatever openings it generates.
"""

import itertools
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from search.engine.structs import PLY
from search.engine.trajectories import Trajectories
from search.errors import CheckpointError, FormatVersionError, SelfplayError, quoted
from search.game import Game
from search.rules import FLAGS, MOVE, STATE, side_after
from search.support.files import check_writable, failing_to, locked, replacing, user_path, write_all
from selfplay.matches import journal_v1
from selfplay.matches.openings import Opening
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.registry import split_spec
from selfplay.players.specs import split_file_options

KIND, FORMAT_VERSION = "arena journal", 2
MAX_LINE = 10_000_000  # bytes


class Journal:
    """An open journal. Read its saved pairs with `read`, and then `add` new ones.

    Attributes:
        openings: The match's openings: those of the saved pairs, and then the ones that are still to be played.
        is_resumed: Whether the file held any pair.
    """

    def __init__(
        self, path: Path, file: BinaryIO, game: Game, header: Mapping[str, Any], openings: Iterable[Opening]
    ) -> None:
        """Take a file whose header has been checked. Cut it at the first damaged line, whose games are played again."""
        self._path, self._file, self._game = path, file, game
        file.seek(0)
        first = end = len(file.readline())
        saved = list[Opening]()
        for number, pair in enumerate(_pairs_in(file)):
            end = file.tell()
            if number % header["pairings"] == 0:  # every pairing plays each opening
                saved.append(self._opening_of(pair))
        file.truncate(end)
        file.seek(first)
        self._unread, self.is_resumed = _pairs_in(file), bool(saved)
        self.openings = itertools.islice(itertools.chain(saved, _without(saved, openings)), header["games"] // 2)

    def read(self, openings: Iterable[Opening]) -> list[Trajectories]:
        """Return the next saved pairs, as many as have these openings or are left, without their states and movers."""
        return [self._played(opening, pair["games"]) for opening, pair in zip(openings, self._unread, strict=False)]

    def add(self, opening: Opening, played: Trajectories) -> None:
        with failing_to("write", self._path):
            write_all(self._file.fileno(), _pair_line(opening, played))

    def _played(self, opening: Opening, games: Sequence[Mapping[str, Any]]) -> Trajectories:
        with self._explaining():
            lengths = np.array([len(game["moves"]) for game in games], np.int64)
            plies = np.zeros(lengths.sum(), PLY)
            plies["move"] = [code for game in games for code in self._codes(opening, game["moves"])]
            plies["score"] = [score for game in games for score in game["scores"]]
        payoffs = np.array([game["payoff"] for game in games], np.int64)
        forfeits = {row: game["forfeit"] for row, game in enumerate(games) if "forfeit" in game}
        adjudicated = frozenset(row for row, game in enumerate(games) if "adjudicated" in game)
        return Trajectories(payoffs, lengths, np.zeros(0), plies, forfeits, adjudicated)

    def _opening_of(self, pair: Mapping[str, Any]) -> Opening:
        with self._explaining():
            position = origin = self._game.parse(pair["start"])
            for move in pair["opening"]:
                position = position.played_on().play(move)
        return Opening(position.state, position.side, origin, tuple(pair["opening"]))

    def _codes(self, opening: Opening, moves: Sequence[str]) -> Iterator[int]:
        """Yield the moves' codes. This keeps no history, so a game stands even if a rule on draws has changed since."""
        state, side = opening.state, opening.side
        for move in moves:
            children = self._game.children(state)
            child = children[[self._game.spell(code, side) for code in children[:, MOVE].tolist()].index(move)].tolist()
            state, side = tuple(child[STATE:]), side_after(side, child[FLAGS])
            yield child[MOVE]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (SelfplayError, ValueError) as error:
            raise CheckpointError(f"{self._path} holds an impossible game of {self._game.name}: {error}") from error


@contextmanager
def open_journal(
    path: Path | None, header: Mapping[str, Any], players: Sequence[Player], openings: Iterable[Opening]
) -> Iterator[Journal | None]:
    """Lock and open the journal at `path`, creating or migrating it if necessary. Yield None if there is no path.

    `header` holds all that determines the games, and `openings` are those of a match that starts afresh.
    """
    if path is None:
        yield None
        return
    check_writable(path, overwrite=True)  # any file but a journal of this match is refused below
    game = players[0].game
    with locked(path.with_name(f".{path.name}.lock"), f"another process is writing {path}"):
        with failing_to("read", path), path.open("a+b") as file:
            file.seek(0)
            saved = _read_header(path, file)
            old_pairs = list(_pairs_in(file)) if saved and saved["format_version"] == 1 else []
        if saved is None:
            _write_anew(path, header, [])
        elif saved["format_version"] == 1:
            openings = list(openings)
            _check_same(path, saved, journal_v1.header(header, players))
            _write_anew(path, header, journal_v1.pairs(path, old_pairs, game, openings, header))
        else:
            _check_same(path, saved, header)
        with failing_to("write", path):
            file = path.open("a+b")
        with file:
            yield Journal(path, file, game, header, openings)


def player_checksum(player: Player) -> int:
    """Return a checksum of a player's Python file, if any, and of a search's weights, limits, noise and book.

    It must not depend on how compiled code lays these out, since that may change in a later release.
    """
    if not isinstance(player, SearchPlayer):
        return zlib.crc32(player.file_digest.encode())
    searcher, evaluator = player.searcher, player.searcher.evaluator
    parts = [str([searcher.limits.deepest, searcher.limits.nodes, searcher.limits.ms, searcher.noise]).encode()]
    if player.load_model is not None:
        parts.append(player.load_model().vector().astype("<f4").tobytes())
    elif evaluator.is_compiled:
        parts.append(np.unique(evaluator.weights[evaluator.weights != 0]).astype("<f4").tobytes())
    parts.append(player.file_digest.encode())
    if searcher.book and (book := split_file_options(split_spec(player.name)[1])[1].get("book")):
        with failing_to("read", path := user_path(book)):
            parts.append(path.read_bytes())
    return zlib.crc32(b"".join(parts))


def _read_header(path: Path, file: BinaryIO) -> dict[str, Any] | None:
    """Return the header, or None if nothing follows it. Refuse a file that is not a journal."""
    if not (line := file.readline(MAX_LINE)):
        return None
    try:
        saved = json.loads(line)
        if saved["kind"] != KIND:
            raise ValueError
    except (ValueError, TypeError, KeyError, RecursionError):
        raise CheckpointError(f"{path} is not an {KIND}: name another file") from None
    if (version := saved.get("format_version")) not in (1, FORMAT_VERSION):
        raise FormatVersionError(f"{path} has format version {quoted(version)}; upgrade selfplay")
    return saved if path.stat().st_size > len(line) else None


def _check_same(path: Path, saved: Mapping[str, Any], header: Mapping[str, Any]) -> None:
    for name, value in json.loads(json.dumps(header)).items():
        if saved.get(name) != value:
            raise SelfplayError(
                f"{path} was begun with {name} {quoted(saved.get(name))}, not {quoted(value)}: "
                "repeat the first command, or name another journal"
            )


def _write_anew(path: Path, header: Mapping[str, Any], pairs: Iterable[tuple[Opening, Trajectories]]) -> None:
    with replacing(path) as file:
        file.write(_line({"kind": KIND, "format_version": FORMAT_VERSION, **header}))
        file.writelines(itertools.starmap(_pair_line, pairs))


def _without(played: Sequence[Opening], openings: Iterable[Opening]) -> Iterator[Opening]:
    """Yield the openings that are left after those played. A game of chance has the same one many times."""
    counts = Counter((opening.state, opening.side) for opening in played)
    for opening in openings:
        counts[opening.state, opening.side] -= 1
        if counts[opening.state, opening.side] < 0:
            yield opening


def _pair_line(opening: Opening, played: Trajectories) -> bytes:
    games, scores = [], np.split(played.scores, played.first_plies[1:])
    for row, moves in enumerate(played.lines()):
        spelt = opening.origin.game.spell_moves(opening.state, opening.side, moves.tolist())
        game = {"payoff": int(played.payoffs[row]), "moves": spelt, "scores": scores[row].tolist()}
        game |= {"forfeit": played.forfeits[row]} if row in played.forfeits else {}
        games.append(game | {"adjudicated": True} if row in played.adjudicated else game)
    pair = {"start": str(opening.origin), "opening": opening.moves, "games": games}
    return _line({"pair": pair, "crc32": _checksum(pair)})


def _line(entry: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(entry, separators=(',', ':'))}\n".encode()


def _checksum(entry: object) -> int:
    return zlib.crc32(json.dumps(entry).encode())


def _pairs_in(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """Yield each line's pair, up to the first line that is incomplete or fails its checksum."""
    while (line := file.readline(MAX_LINE)).endswith(b"\n"):
        try:
            written = json.loads(line)
            if written["crc32"] != _checksum(written["pair"]):
                return
        except (ValueError, TypeError, KeyError, RecursionError):
            return
        yield written["pair"]
