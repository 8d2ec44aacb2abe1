"""Measuring a player against fixed baselines and the exact solver. The results never affect training."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from search.engine.limits import Limits
from search.games import game_named
from search.support.threads import Workers, open_workers
from selfplay.matches.openings import Opening
from selfplay.matches.pairs import play_pairs
from selfplay.matches.result import MatchResult
from selfplay.matches.scoresheet import Scoresheet
from selfplay.players.player import Player
from selfplay.players.registry import build_player
from selfplay.training.learners.settings import Settings
from selfplay.training.monitoring.allowance import batches

MAIN_BASELINE = "material"  # the solver grades it for comparison
_EXACT_GAMES = 20  # games against the perfect player in each measurement
_SEED = 0  # every generation of every run plays with the same seeds


@dataclass(frozen=True)
class Measurement:
    """One player's results against the fixed baselines and the solver."""

    matches: dict[str, MatchResult]  # by the baseline's name
    exact: dict[str, float]  # how the player compares with perfect play, by TensorBoard tag


class Baselines:
    """A run's fixed opponents: the random player and the game's hand-weighted players."""

    def __init__(self, settings: Settings, openings: list[Opening], workers: Workers) -> None:
        self._game, self._limits, self._workers = game_named(settings.game), Limits(settings.match_depth), workers
        self.names = ["random", *self._game.hand_weighted] if settings.yardstick_games else []
        self._opponents = [build_player(name, self._game, self._limits) for name in self.names]
        self._openings, self._solved, self._baseline_curves = openings, None, {}
        self._solver_seconds = 0.0  # saved up for the solver's grading, which cannot be cut short
        if settings.verify_positions:
            # This import compiles the solver, which other runs do not need.
            from selfplay.analysis.verification.samples import solve_sample

            self._solved = solve_sample(self._game, settings.verify_positions, _EXACT_GAMES, _SEED)
            self._baseline_curves = self._exact_curves(
                build_player(MAIN_BASELINE, self._game, self._limits), f"exact_{MAIN_BASELINE}"
            )

    def measure(self, player: Player, seconds: float, is_final: bool) -> Measurement:
        """Play each baseline in about this time. The solver grades the player too, at the end or if there is time."""
        share, exact = seconds / max(len(self._opponents) + bool(self._solved), 1), {}
        matches = {opponent.name: self._match(player, opponent, share) for opponent in self._opponents}
        self._solver_seconds += share
        if is_final or self._solver_seconds >= 0:
            began, exact = perf_counter(), self._exact_curves(player, "exact") | self._baseline_curves
            self._solver_seconds -= perf_counter() - began
        return Measurement(matches, exact)

    def _match(self, player: Player, opponent: Player, seconds: float) -> MatchResult:
        scoresheet, rng = Scoresheet(self._game.name, (player.name, opponent.name)), np.random.default_rng(_SEED)
        for cut in batches(len(self._openings), seconds):
            for pair in play_pairs([player, opponent], [(0, 1)], self._openings[cut], rng, self._workers):
                scoresheet.add(pair)
        return scoresheet.result()

    def _exact_curves(self, player: Player, group: str) -> dict[str, float]:
        if self._solved is None:
            return {}
        with open_workers(self._workers.count) as local_workers:  # the solver cannot run on a cluster
            grade = self._solved.grade(player, local_workers)
        names = ("optimal_share", "separation", "losses_to_perfect", "equity_lost")
        figures = {name: getattr(grade, name) for name in names}
        return {f"{group}/{name}": value for name, value in figures.items() if value is not None}
