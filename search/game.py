"""`Game`, the class that every game extends. `search/games/tictactoe.py` is a short example."""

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
from search.support.user_files import Source, digest_of_helpers

__all__ = ["Game", "Kernels"]


class Game(GameNotation, GameView):
    """A board game for two players with perfect information.

    Get one from `selfplay.load_game`, or subclass this to add a game. It has four parts, each documented in its own
    file in `search/game_parts/`: rules, network inputs, notation and view. This class joins them, and adds the game's
    identity and its defaults for matches and training. A game never changes once it is made.

    Attributes:
        name: The name by which commands and checkpoints refer to the game.
        sides: The names of side 0, which moves first, and side 1.
        pieces: The name of each kind of piece, from the point of view of the side to move.
        squares: The row (from the top) and the column of each square.
        hand_weighted: The evaluators that need no training, by player name. They must include `material` and
            `heuristic`; by default, both count pieces.
        match_opening_plies: The least number of plies from the start to the openings of a match.
        selectivity: Thresholds of the selective search, by name, that suit the game better than the general defaults.
        training_defaults: Training settings, by name, that a user's game fixes. Evolution then leaves them alone.
        balance_margin: An opening counts as balanced if a short search with `heuristic` scores it within this distance
            of zero. None accepts every opening.
        source: The file that defines a user's game. `load_game` sets it.
        accepts_edited: Whether checkpoints and runs from another version of that file may be used. `load_game` sets it.
        reload: The function and the arguments that load the game in another process. `load_game` sets it.

    Example:
        >>> import selfplay
        >>> game = selfplay.load_game("tictactoe")
        >>> game.sides
        ('X', 'O')
        >>> game.parse("XO.XO....").moves()
        ['2', '5', '6', '7', '8']
    """

    hand_weighted: Mapping[str, HandWeighted] = MappingProxyType(
        dict.fromkeys(("material", "heuristic"), HandWeighted(piece_count, {"piece": 1.0}))
    )
    match_opening_plies = 2
    selectivity: Mapping[str, Any] = MappingProxyType({})
    training_defaults: Mapping[str, Any] = MappingProxyType({})
    balance_margin: float | None = MAX_EVALUATION

    source: Source | None = None
    accepts_edited = False
    reload: tuple[Callable[..., "Game"], tuple[Any, ...]] | None = None

    @property
    def needs_openings(self) -> bool:
        """Whether two players' games differ only if their openings do. Dice make them differ from the start."""
        return not self.has_chance

    @property
    def records_scores(self) -> bool:
        """Whether a match's records note each move's score and each game's round. GNU Backgammon warns of both."""
        return not self.has_chance

    @property
    def defining_class(self) -> type:
        """The class that holds the rules."""
        return type(self)

    @cached_property
    def defining_file(self) -> Source | None:
        """The file that defines a user's game, or None if there is no such file."""
        if self.source is not None:
            return self.source
        path = Path(getattr(sys.modules.get(self.defining_class.__module__), "__file__", None) or "")
        return Source.read(path) if path.is_file() and not self.is_built_in else None

    @cached_property
    def digest(self) -> str | None:
        """The SHA-256 of the file that defines a user's game, or None if there is no such file."""
        return None if self.defining_file is None else self.defining_file.digest

    @cached_property
    def helpers(self) -> Mapping[str, Source]:
        """The user's other files that `defining_file` imports, by module name."""
        return {} if self.defining_file is None else self.defining_file.helpers()

    @cached_property
    def helpers_digest(self) -> str | None:
        """The SHA-256 of the code in `helpers`, or None if there are none."""
        return digest_of_helpers(self.helpers)

    @cached_property
    def digests(self) -> Mapping[str, str]:
        """The hashes by which a checkpoint or a run recognises a user's game, under their header keys."""
        if (file := self.defining_file) is None:
            return {}
        helpers = {"game_helpers_digest": self.helpers_digest} if self.helpers_digest else {}
        return {"game_digest": file.digest, "game_code_digest": file.code_digest, **helpers}

    def matches(self, header: Mapping[str, Any]) -> bool:
        """Return whether a header's `digests` are those of this version of a user's game.

        The helpers count only if the header has their digest, which the first releases did not store.
        """
        keys = self.digests.keys() - {"game_helpers_digest"}
        is_same_file = any(header.get(key) == self.digests[key] for key in keys)
        return is_same_file and header.get("game_helpers_digest", self.helpers_digest) == self.helpers_digest

    def random_states(self, plies: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Play up to `plies[i]` random moves from the start for each i, but none that ends the game.

        Return the states that this reaches, one in each row, and the side to move in each.
        """
        return self.random_walks(plies, rng)[:2]

    def random_walks(self, plies: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Do as `random_states` does, and also return the number of moves that each walk made."""
        start = self.start()
        states = np.tile(np.array(start.state, np.int64), (len(plies), 1))
        sides, seeds = np.full(len(plies), start.side, np.int64), rng.integers(2**63, size=len(plies))
        self._run(walks.random_walks, states, sides, made := plies.astype(np.int64), seeds, self.room_for_children()[0])
        return states, sides, made

    def vary_komi(self, states: np.ndarray, spread: float, rng: np.random.Generator) -> None:
        """Change the komi of half these states, in place, with this standard deviation."""
        raise SelfplayError(f"{self.name} has no komi: leave out komi_spread")

    def __deepcopy__(self, _: object = None) -> "Game":
        return self  # a game never changes

    __copy__ = __deepcopy__

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the call that loads the game, since the addresses of compiled code mean nothing in another process."""
        if self.reload is None:
            raise SelfplayError(f"pass {self.name} to load_game before it is sent to another process")
        return self.reload

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.digests) == (other.name, other.digests)

    def __hash__(self) -> int:
        return hash(self.name)

    def _repr_svg_(self) -> str:
        """Return the picture that a notebook shows: the starting position."""
        return self.start()._repr_svg_()

    def __repr__(self) -> str:
        return f"<Game {self.name}>"
