"""Matches against fixed opponents, and checks against the solver. They feed the curves and nothing else."""

from dataclasses import dataclass

import numpy as np

from search.engine.limits import Limits
from search.games import game_named
from search.support.threads import Workers, open_workers
from selfplay.learners.settings import Settings
from selfplay.matches.openings import generate_openings
from selfplay.matches.result import MatchResult
from selfplay.matches.scoresheet import contest
from selfplay.players.player import Player
from selfplay.players.registry import build_player

HEADLINE = "material"
_EXACT_GAMES = 20
_SEED = 0  # every generation of every run meets the same openings, so that curves can be compared


@dataclass(frozen=True)
class Measurement:
    matches: dict[str, MatchResult]
    exact: dict[str, float]  # curves of how the player compares with perfect play


class Baselines:
    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._game, self._limits, self._workers = game_named(settings.game), Limits(settings.match_depth), workers
        names = ("random", *self._game.hand_weighted) if settings.yardstick_games else ()
        self._opponents = [build_player(name, self._game, self._limits) for name in names]
        count, rng = max(settings.yardstick_games // 2, 1), np.random.default_rng(_SEED)
        self._openings = list(generate_openings(self._game, count, rng, workers))
        self._exam, self._baseline = None, {}
        if settings.verify_positions:
            from selfplay.verification.exam import Exam  # compiles the solver, which other runs do not need

            self._exam = Exam(self._game, settings.verify_positions, _EXACT_GAMES, _SEED)
            self._baseline = self._exact_curves(build_player(HEADLINE, self._game, self._limits), f"exact_{HEADLINE}")

    def measure(self, player: Player) -> Measurement:
        matches = {
            opponent.name: contest(player, opponent, self._openings, self._workers) for opponent in self._opponents
        }
        return Measurement(matches, self._exact_curves(player, "exact") | self._baseline)

    def _exact_curves(self, player: Player, group: str) -> dict[str, float]:
        if self._exam is None:
            return {}
        with open_workers(self._workers.count) as here:  # the solver does not travel to a cluster
            grade = self._exam.grade(player, here)
        figures = {name: getattr(grade, name) for name in ("optimal_share", "separation", "losses_to_perfect")}
        return {f"{group}/{name}": value for name, value in figures.items() if value is not None}
