"""The strengths at which the board's opponent plays.

A weak level misjudges every move by a random error, so it prefers plausible moves and makes small mistakes more often
than large ones. How large an error makes a beginner depends on the game and the evaluator, so trial games measure it.
"""

import functools
import math
import random
import time
from dataclasses import dataclass, replace

from search.engine.limits import Limits
from search.engine.searches import search_for
from search.engine.thought import Thought
from search.evaluator import MAX_EVALUATION
from search.game import Game
from search.position import Position
from selfplay.analysis.position import rank_moves
from selfplay.players.player import SEED_BITS, Player, SearchPlayer
from selfplay.players.registry import load_player
from selfplay.records.record import result_in

MAX_THINKING_MS = 5_000
NOVICE, NOVICE_SCORE = "material@depth=1,noise=0.2", 0.45  # against Beginner
TRIAL_PLIES, TRIAL_SECONDS = 12_000, 3
_FIRST_ERROR, _MOST_ERROR, _GAIN = 2.0, 100.0, 5
_LARGE_ERROR = 10.0  # beyond this, play is all but random, so the higher levels take their share of no more
_DECIDED = 6  # a forced result counts as this much beyond any other score, so that it too can be overlooked


@dataclass(frozen=True)
class Level:
    limits: Limits
    error: float = 0.0  # as a share of a beginner's

    def limits_in(self, game: Game) -> Limits:
        return replace(self.limits, depth=self.limits.depth and search_for(game).depth_like(self.limits.depth))

    def about(self, game: Game) -> str:
        limits = self.limits_in(game)
        return MISTAKES.get(self.error) or str(replace(limits, ms=None) if limits.depth else limits)

    def applied_to(self, player: Player) -> Player:
        """Return the player at this level. Only a search with an evaluator can be made to misjudge."""
        limited = player.within(self.limits_in(player.game)).at_most(MAX_THINKING_MS)
        if not (self.error and isinstance(player, SearchPlayer) and player.searcher.evaluates):
            return limited
        whole = beginners_error(player)
        return Misjudging(limited, whole if self.error == 1 else self.error * min(whole, _LARGE_ERROR))


MISTAKES = {1: "many mistakes", 0.3: "some mistakes", 0.1: "a few mistakes"}
LEVELS = {
    "Beginner": Level(Limits(depth=1, ms=MAX_THINKING_MS), 1),
    "Learner": Level(Limits(depth=1, ms=MAX_THINKING_MS), 0.3),
    "Casual": Level(Limits(depth=2, ms=MAX_THINKING_MS), 0.1),
    "Club": Level(Limits(depth=4, ms=MAX_THINKING_MS)),
    "Expert": Level(Limits(depth=8, ms=2_000)),
    "Full": Level(Limits(ms=1_000)),
}
DEFAULT_LEVEL = "Club"


class Misjudging(Player):
    """Adds a normal error to each move's score, and plays the best. It never overlooks a move that wins at once."""

    def __init__(self, player: Player, error: float) -> None:
        super().__init__(player.name, player.game)
        self._player, self._error = player, error

    def choose(self, position: Position, seed: int) -> Thought:
        ranking, rng = rank_moves(self._player, position), random.Random(seed)
        if result_in(position.play(ranking[0].move)) == (-1) ** position.side:
            return ranking[0]
        most = _DECIDED + max((abs(each.score) for each in ranking if abs(each.score) <= MAX_EVALUATION), default=0)
        return max(ranking, key=lambda each: max(-most, min(each.score, most)) + rng.gauss(0, self._error))


@functools.lru_cache(16)
def beginners_error(player: Player) -> float:
    """Find the error with which a player at depth 1 is level with the `NOVICE`, by stochastic approximation."""
    game, rng, error, plies, number = player.game, random.Random(0), _FIRST_ERROR, 0, 0
    shallow, novice = player.within(Limits(depth=1)), load_player(NOVICE, player.game)
    deadline = math.inf
    while plies < TRIAL_PLIES:
        position, seats = game.start(), [Misjudging(shallow, error), novice][:: (-1) ** number]
        while position.outcome is None and len(position.moves_so_far) < game.max_plies:
            seed = rng.getrandbits(SEED_BITS)
            move = position.roll(seed) if position.chances() else seats[position.side].think(position, seed).move
            position, plies = position.play(move), plies + 1
            if time.monotonic() > (deadline := min(deadline, time.monotonic() + TRIAL_SECONDS)):
                return error
        lead = (result_in(position) or 0) * (-1) ** number / 2
        error = min(error * math.exp(_GAIN / (number + 3) * (lead + NOVICE_SCORE - 0.5)), _MOST_ERROR)
        number += 1
    return error
