"""A `Player` that a user's file defines."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from search.engine.limits import Limits
from search.engine.thought import Thought
from search.errors import SelfplayError, quoted
from search.game import Game
from search.position import Position
from search.support.user_files import Source
from selfplay.players.player import Player


def defines_player(source: Source) -> bool:
    module = source.run()
    own = (each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__)
    return any(issubclass(each, Player) for each in own)


class FilePlayer(Player):
    """Stands in for the file's player, so that its exceptions name their line."""

    def __init__(self, source: Source, name: str, game: Game, seed: int) -> None:
        super().__init__(name, game, seed)
        self._source, own_class = source, source.only_subclass(Player, "Player")
        try:
            self._own: Player = own_class(name, game, seed)
        except Exception as error:
            raise SelfplayError(f"{source.explain(error)}; a player is made from a name, a game and a seed") from error
        self.games_per_core = self._own.games_per_core

    def choose(self, position: Position, seed: int) -> Thought:
        with self._source.explaining():
            thought = self._own.choose(position, seed)
        if not isinstance(thought, Thought):
            raise SelfplayError(f"choose in {self.name} must return a Thought(move), not {quoted(repr(thought))}")
        return thought

    @contextmanager
    def for_one_game(self) -> Iterator[Player]:
        with self._source.explaining(), self._own.for_one_game() as seated:
            yield self._with(seated)

    def within(self, limits: Limits) -> Player:
        return self._with(self._own.within(limits))

    def at_most(self, ms: float) -> Player:
        return self._with(self._own.at_most(ms))

    def close(self) -> None:
        with self._source.explaining():
            self._own.close()

    def _with(self, own: Player) -> Player:
        other = copy.copy(self)
        other._own = own
        return other
