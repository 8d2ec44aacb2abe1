"""The opponents on offer: the built-in players, the checkpoints in a folder, and the one that the user named."""

import contextlib
import functools
import itertools
from dataclasses import dataclass
from pathlib import Path

from search.engine.limits import Limits
from search.errors import SelfplayError, quoted
from search.game import Game
from search.games import GAMES, game_named
from selfplay.players.checkpoints import BEST, checkpoint_game, pretrained_file
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.registry import build_player

MAX_CHECKPOINTS = 2_000
FOLDER_DEPTH = 3
ADVICE_LIMITS = Limits(depth=12, ms=250)

_PERFECT = "perfect@seconds=5,memory=64"
_LOADED_AT_ONCE = 16


@dataclass(frozen=True)
class Entry:
    name: str
    spec: str
    changed: float = 0.0  # when its file was; 0 for a built-in player


class Roster:
    def __init__(self, folder: Path, game: Game, seed: int) -> None:
        self._folder, self._game, self._seed = folder, game, seed
        self._named: Player | None = None
        # The game and name of a player whose strength is not to be picked.
        self.keeps_own_limit: tuple[str, str] | None = None
        self._load = functools.lru_cache(_LOADED_AT_ONCE)(self._build)
        self.look_again()

    def look_again(self) -> None:
        """Files that are not checkpoints are passed over."""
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
        self._named, self.keeps_own_limit = player, (player.game.name, player.name) if has_own_limit else None

    def games(self) -> list[str]:
        return list(dict.fromkeys([*GAMES, self._game.name, *self._checkpoints]))

    def names(self, game: str) -> list[str]:
        named = [self._named.name] if self._named is not None and game == self._game.name else []
        return list(dict.fromkeys([*named, self.favourite(game).name, *self._entries(game)]))

    def favourite(self, game: str) -> Entry:
        """The default opponent."""
        entries = self._entries(game)
        champions = [entry for entry in entries.values() if Path(entry.spec).name == BEST]
        return entries.get("pretrained") or max(
            champions, key=lambda entry: entry.changed, default=entries["heuristic"]
        )

    def player(self, game: str, name: str) -> Player:
        """Only a name on the list gives a player: it is never taken for a path or a command."""
        if self._named is not None and (game, name) == (self._game.name, self._named.name):
            return self._named
        if name not in (entries := self._entries(game)):
            raise SelfplayError(f"{quoted(name)} is not on the list of players for {game}")
        return self._load(game, entries[name])

    def adviser(self, opponent: Player) -> Player:
        """Who gives hints and scores: the opponent, looking further ahead, if it has an evaluation to look with."""
        if not isinstance(opponent, SearchPlayer) or opponent.searcher.is_random:
            opponent = self._load(opponent.game.name, self.favourite(opponent.game.name))
        return opponent.within(ADVICE_LIMITS)

    def _entries(self, name: str) -> dict[str, Entry]:
        game = game_named(name)
        built_in = {each: Entry(each, each) for each in ("pretrained", *reversed(list(game.hand_weighted)), "random")}
        built_in["perfect"] = Entry("perfect", _PERFECT)
        saved = {each.name: each for each in self._checkpoints.get(name, []) if each.name not in built_in}
        if pretrained_file(name) is None:
            del built_in["pretrained"]
        if not game.is_small:
            del built_in["perfect"]
        return built_in | saved

    def _build(self, game: str, entry: Entry) -> Player:
        return build_player(Path(entry.spec) if entry.changed else entry.spec, game_named(game), Limits(), self._seed)
