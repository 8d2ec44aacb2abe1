"""The player socket: something that turns a position into a move."""

import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from search.engine.limits import Limits
from search.engine.searcher import Searcher, SearchState, Thought
from search.errors import SelfplayError
from search.game import Game
from search.games import load_game
from search.position import Position

if TYPE_CHECKING:
    from models.checkpoint import Checkpoint
    from search.exact.solver import Solver

SEED_BITS = 63


class Player(ABC):
    """Subclass this and write `choose` to bring any way of playing into a match."""

    def __init__(self, name: str, game: Game | str, seed: int = 0) -> None:
        self.name = name
        self.game = load_game(game)
        self.origin: Mapping[str, Any] = {}  # where its checkpoint came from, if it has one
        self._seeds = random.Random(seed)

    @abstractmethod
    def choose(self, position: Position, seed: int) -> Thought:
        """Pick a move in an unfinished position. All chance must come from the seed. Threads may call it at once."""

    def think(self, position: Position, seed: int | None = None) -> Thought:
        """The player's move, and why. Without a seed, each call takes the next in the player's own sequence."""
        self.check_plays(position.game)
        if position.outcome is not None:
            raise SelfplayError(f"there is no move to find: the game is over in {position}")
        return self.choose(position, self._seeds.getrandbits(SEED_BITS) if seed is None else int(seed) % 2**SEED_BITS)

    def within(self, limits: Limits) -> "Player":
        """The same player under other limits, if it has any."""
        return self

    def at_most(self, ms: float) -> "Player":
        """The same player, except that it never thinks for longer."""
        return self

    def for_one_game(self) -> AbstractContextManager["Player"]:
        """Who is asked for the moves of one game. A player with a memory can set one aside for it."""
        return nullcontext(self)

    def close(self) -> None:  # noqa: B027  (most players hold nothing)
        """Give up whatever the player holds outside this process."""

    def check_plays(self, game: Game) -> None:
        if game != self.game:
            raise SelfplayError(f"{self.name} plays {self.game.name}, not {game.name}")

    def __repr__(self) -> str:
        return f"<{self.game.name} player {self.name}>"


class SearchPlayer(Player):
    """Alpha-beta over an evaluator. Games between two of these run wholly in compiled code."""

    def __init__(
        self, name: str, game: Game, searcher: Searcher, seed: int = 0, checkpoint: "Checkpoint | None" = None
    ) -> None:
        super().__init__(name, game, seed)
        self.searcher = searcher
        self.model = checkpoint.model if checkpoint else None  # whose twin the searcher has
        self.origin = checkpoint.origin if checkpoint else {}
        self._search_state: SearchState | None = None  # see `for_one_game`

    def choose(self, position: Position, seed: int) -> Thought:
        return self.searcher.think(position, seed, self._search_state)

    def for_one_game(self) -> AbstractContextManager["SearchPlayer"]:
        """Each search builds on those before it."""
        player = copy.copy(self)
        player._search_state = self.searcher.new_state(self.game)
        return nullcontext(player)

    def within(self, limits: Limits) -> "SearchPlayer":
        limited = copy.copy(self)
        if not self.searcher.is_random:
            refinements = replace(self.searcher.refinements, deepening=True)
            limited.searcher = replace(self.searcher, limits=limits, refinements=refinements)
        return limited

    def at_most(self, ms: float) -> "SearchPlayer":
        searcher, hurried = self.searcher, self.within(self.searcher.limits.at_most(ms))
        selective = searcher.refinements.under(searcher.limits).selective  # a plain depth stays plain
        hurried.searcher = replace(
            hurried.searcher, refinements=replace(hurried.searcher.refinements, selective=selective)
        )
        return hurried


class PerfectPlayer(Player):
    """Plays one of the solver's best moves, at random. Raises `OutOfReachError` where the solver does."""

    def __init__(self, name: str, solver: "Solver", seed: int = 0) -> None:
        super().__init__(name, solver.game, seed)
        self._solver = solver

    def choose(self, position: Position, seed: int) -> Thought:
        score, moves, nodes = self._solver.best(position)
        move = random.Random(seed).choice(moves)
        return Thought(move, float(score), [move], 0, nodes)

    def at_most(self, ms: float) -> "PerfectPlayer":
        hurried = copy.copy(self)
        hurried._solver = self._solver.at_most(ms / 1000)
        return hurried
