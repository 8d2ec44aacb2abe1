"""What random play shows of a game, and what its searches and gradient steps cost. Nothing here reads a clock.

*Work* is counted in seconds of one core of the machine on which the constants were fitted.
"""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from search.game import Game

USUAL_PLIES = 200  # random games may wander for longer, but trained ones seldom do
# A network can learn nearly every position of a *small* game. Random games of that are few, and so are either its
# possible boards or the positions that they reach: in a large game, random play may just lose quickly.
SMALL_TREE, SMALL_BOARDS, FEW_POSITIONS = 1e15, 2**36, 2_000

_PYTHON_WORK = 1.2e-5
_GAMES, _POSITIONS, _SMALL_POSITIONS = 32, 96, 20_000  # the sizes of the samples


@dataclass(frozen=True)
class Profile:
    """A game's measurements."""

    length: float  # of a game, in plies
    branching: float  # the moves in a position where a player chooses
    squares: int
    active: float  # the features that are 1 in a position
    changed: float  # the features that a move changes
    positions: float  # how many there are, if the game is small, and otherwise infinity
    python_work: float  # of a node's calls into Python

    @property
    def is_small(self) -> bool:
        return self.positions < math.inf

    def nodes_at(self, depth: int) -> float:
        """Estimate the nodes of an alpha-beta search to this depth."""
        return self.branching ** max(0.75 * depth, 1)

    def node_work(self, design: Mapping[str, Any]) -> float:
        """Estimate the work of searching one node with a network of this design: the rules', and then the network's."""
        return self.python_work + 1e-9 * (80 + 1.5 * self.squares + self._arithmetic(design))

    def learning_work(self, design: Mapping[str, Any]) -> float:
        """Estimate the work that a gradient step spends on one position."""
        hidden = design.get("hidden", 128)
        if design["model"] == "conv":
            return 1e-9 * hidden * (2.7 * self.squares + 2 * self.active)
        return 1e-9 * (100 + hidden * (1.1 + self.active / 9 if design["model"].startswith("nnue") else 10))

    def _arithmetic(self, design: Mapping[str, Any]) -> float:
        hidden = design.get("hidden", 128)
        if design["model"] == "conv":
            return hidden * (self.squares / 9 + self.changed / 2)
        return hidden * (0.06 + self.changed / 45)


@functools.lru_cache(16, typed=True)  # two versions of a game in a notebook are equal, but for their class
def profile_of(game: "Game") -> Profile:
    """Measure a game. The result is the same on every machine."""
    from search.rules import CHANCE, STATE  # this loads Numba, which --help does not need

    rng = np.random.default_rng(0)
    lengths = game.random_walks(np.full(_GAMES, min(game.max_plies, USUAL_PLIES)), rng)[2] + 1

    def sample(count: int) -> np.ndarray:
        return game.random_states(rng.integers(rng.choice(lengths, count)), rng)[0]

    states = sample(_POSITIONS)
    children, counts = game.all_children(states)
    choices = counts[game.statuses(states) != CHANCE]
    one, other = (
        game.features(np.ascontiguousarray(children[np.cumsum(counts) - counts + rng.integers(counts), STATE:]))
        for _ in range(2)
    )
    positions = math.inf
    if not game.has_chance and lengths.mean() * np.log(counts).mean() < math.log(SMALL_TREE):
        positions = _richness(game.keys(sample(_SMALL_POSITIONS)))
    is_small = positions < FEW_POSITIONS or (len(game.pieces) + 1) ** len(game.squares) < SMALL_BOARDS
    return Profile(
        length=float(lengths.mean()),
        branching=float(choices.mean()) if len(choices) else 1.0,
        squares=game.board_squares,
        active=float(one.sum(axis=1).mean()),
        changed=float((one != other).sum(axis=1).mean()),
        positions=positions if is_small else math.inf,
        python_work=_PYTHON_WORK * game.is_in_python,
    )


def _richness(keys: np.ndarray) -> float:
    """Estimate how many keys there are, from those that a sample has once and twice. This is Chao's estimator."""
    counts = np.unique(keys, return_counts=True)[1]
    return float(len(counts) + np.sum(counts == 1) ** 2 / (2 * np.sum(counts == 2) + 2))
