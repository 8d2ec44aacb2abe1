"""The opponents that `selfplay play` offers: built-in players, checkpoints and the user's choice."""

import contextlib
import functools
import itertools
from dataclasses import dataclass
from pathlib import Path

from search.engine.limits import Limits
from search.errors import SelfplayError, quoted
from search.game import Game
from search.games import GAMES, game_named
from search.games.registry import is_offered_size
from selfplay.players.checkpoints import BEST, checkpoint_game, pretrained_file
from selfplay.players.player import Player
from selfplay.players.registry import build_player

MAX_CHECKPOINTS = 2_000
FOLDER_DEPTH = 3
ADVICE_LIMITS = Limits(ms=250)

_PERFECT = "perfect@seconds=5,memory=128"
_CACHED_PLAYERS = 16


@dataclass(frozen=True)
class Entry:
    """A player's name in the list, with the spec that loads it."""

    name: str
    spec: str
    modified: float = 0.0  # the file's modification time, or 0 for a built-in player


class Roster:
    """Finds the checkpoints under a folder, and loads players from its list when they are asked for."""

    def __init__(self, folder: Path, game: Game, seed: int) -> None:
        self._folder, self._game, self._seed = folder, game, seed
        self._named: Player | None = None
        # If the user's player has its own search limit, this is its game and name. No strength setting overrides it.
        self.keeps_own_limit: tuple[str, str] | None = None
        self._load = functools.lru_cache(_CACHED_PLAYERS)(self._build)
        self.rescan()

    def rescan(self) -> None:
        """Scan the folder for checkpoints again, skipping any file that is not one."""
        found: dict[str, list[Entry]] = {}
        paths = (path for depth in range(FOLDER_DEPTH) for path in self._folder.glob("*/" * depth + "*.safetensors"))
        for path in sorted(itertools.islice(paths, MAX_CHECKPOINTS)):
            with contextlib.suppress(SelfplayError, OSError):
                game = checkpoint_game(path).name
                if path.resolve() != pretrained_file(game):
                    name = path.relative_to(self._folder).with_suffix("").as_posix()
                    found.setdefault(game, []).append(Entry(name, str(path), path.stat().st_mtime))
        self._checkpoints = found

    def add(self, player: Player, has_own_limit: bool) -> None:
        """Add the player that the user named on the command line, replacing any earlier one."""
        self._named, self.keeps_own_limit = player, (player.game.name, player.name) if has_own_limit else None

    def games(self) -> list[str]:
        """Return the names of the built-in games, the current game, and every game that has a checkpoint."""
        return list(dict.fromkeys([*GAMES, self._game.name, *self._checkpoints]))

    def offers(self, name: str) -> bool:
        """Say whether this is one of those games, or another size that the board opens."""
        return name in self.games() or is_offered_size(name)

    def names(self, game: str) -> list[str]:
        """Return the names of a game's opponents, starting with the user's choice and the default."""
        named = [self._named.name] if self._named is not None and game == self._game.name else []
        return list(dict.fromkeys([*named, self.default_opponent(game).name, *self._entries(game)]))

    def default_opponent(self, game: str) -> Entry:
        """Return the default opponent: `pretrained`, or else the most recent run's champion, or else `heuristic`."""
        entries = self._entries(game)
        champions = [entry for entry in entries.values() if Path(entry.spec).name == BEST]
        return entries.get("pretrained") or max(
            champions, key=lambda entry: entry.modified, default=entries["heuristic"]
        )

    def player(self, game: str, name: str) -> Player:
        """Return the listed player with this name. For safety, the name is never treated as a path or a command."""
        if self._named is not None and (game, name) == (self._game.name, self._named.name):
            return self._named
        if name not in (entries := self._entries(game)):
            raise SelfplayError(f"{quoted(name)} is not on the list of players for {game}")
        return self._load(game, entries[name])

    def adviser(self, opponent: Player) -> Player:
        """Return the player that gives hints and scores, searching under `ADVICE_LIMITS`.

        It is the strongest at hand: `pretrained`, or else the longer trained of the default opponent and this one.
        """
        best = self._load(opponent.game.name, entry := self.default_opponent(opponent.game.name))
        games = [count if isinstance(count := each.origin.get("games"), int) else 0 for each in (opponent, best)]
        return (opponent if entry.name != "pretrained" and games[0] > games[1] else best).within(ADVICE_LIMITS)

    def _entries(self, name: str) -> dict[str, Entry]:
        game = game_named(name)
        built_in = {each: Entry(each, each) for each in ("pretrained", *reversed(list(game.hand_weighted)), "random")}
        built_in["perfect"] = Entry("perfect", _PERFECT)
        saved = {each.name: each for each in self._checkpoints.get(name, []) if each.name not in built_in}
        if not game.is_built_in or pretrained_file(name) is None:
            del built_in["pretrained"]
        if not game.is_small:
            del built_in["perfect"]
        return built_in | saved

    def _build(self, game: str, entry: Entry) -> Player:
        return build_player(Path(entry.spec) if entry.modified else entry.spec, game_named(game), Limits(), self._seed)
