"""The game socket: the class that every game extends. `search/games/tictactoe.py` is the shortest example."""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from search.errors import SelfplayError
from search.evaluator import MAX_EVALUATION, HandWeighted, piece_count
from search.game_parts import walks
from search.game_parts.notation import GameNotation
from search.game_parts.rules import Kernels
from search.game_parts.view import GameView
from search.support.user_files import Source

__all__ = ["Game", "Kernels"]

_BUILT_IN_PACKAGE = "search.games."


class Game(GameNotation, GameView):
    """A board game for two players, with nothing hidden.

    A game has four parts, each described in its own file in `search/game_parts/`: rules, network inputs, notation
    and view. This class joins them, and adds the game's identity and its advice to matches and training.
    """

    hand_weighted: Mapping[str, HandWeighted] = MappingProxyType(
        dict.fromkeys(("material", "heuristic"), HandWeighted(piece_count, {"piece": 1.0}))
    )
    match_opening_plies = 2  # how far from the start the openings of a match lie, at least
    training_defaults: Mapping[str, Any] = MappingProxyType({})  # settings that suit a user's game
    # An opening is roughly balanced if a short search with `heuristic` scores it within this; None takes them all.
    balance_margin: float | None = MAX_EVALUATION

    # `load_game` sets these two.
    source: Source | None = None  # the file that defines a user's game
    reload: tuple[Callable[..., "Game"], tuple[Any, ...]] | None = None  # the call that loads it in another process

    @property
    def is_built_in(self) -> bool:
        """Say whether this game ships with selfplay."""
        return type(self).__module__.startswith(_BUILT_IN_PACKAGE)

    @cached_property
    def digest(self) -> str | None:
        """Return the SHA-256 of the file that defines a user's game, or None for a game that has no such file."""
        if self.source is not None:
            return self.source.digest
        path = Path(getattr(sys.modules.get(type(self).__module__), "__file__", None) or "")
        return Source.read(path).digest if path.is_file() and not self.is_built_in else None

    def random_states(self, plies: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return unfinished states, each up to so many random plies from the start, and the side to move in each."""
        start = self.start()
        states = np.tile(np.array(start.state, np.int64), (len(plies), 1))
        sides, seeds = np.full(len(plies), start.side, np.int64), rng.integers(2**63, size=len(plies))
        walks.random_walks(self.rules, states, sides, plies.astype(np.int64), seeds, self.room_for_children()[0])
        return states, sides

    def __deepcopy__(self, _: object) -> "Game":
        """Return the game itself, since a game never changes."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the call that loads the game, since the addresses of compiled code mean nothing in another process."""
        if self.reload is None:
            raise SelfplayError(f"pass {self.name} to load_game before it is sent to another process")
        return self.reload

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.digest) == (other.name, other.digest)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Game {self.name}>"
