"""A player's grade beside those of an untrained network and of `material`, so that search is not taken for learning."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.errors import check_range
from search.exact.budget import Budget
from search.game import Game
from search.support.threads import open_workers
from selfplay.learners.registry import default_model
from selfplay.matches.limits import DEFAULT_MATCH_GAMES, MAX_GAMES, MAX_SEED
from selfplay.players.player import SearchPlayer
from selfplay.players.registry import Entrant, build_player, game_of
from selfplay.verification.exam import Exam, Grade
from selfplay.verification.limits import DEFAULT_VERIFIED_POSITIONS, MAX_VERIFIED_POSITIONS


@dataclass(frozen=True)
class VerificationResult:
    game: str
    player: str
    limits: Limits
    positions: int
    drawn_from: int  # how many the sample was drawn from; an estimate for endgame tables
    critical_positions: int  # where some move would lower the value
    games: int  # against `perfect`
    grade: Grade
    untrained: Grade
    material: Grade

    @property
    def optimal_share(self) -> float | None:
        return self.grade.optimal_share

    @property
    def losses_to_perfect(self) -> int:
        return self.grade.losses_to_perfect

    def report(self) -> dict[str, Any]:
        """Every figure by name, as `selfplay verify --json` prints them."""
        names = ("game", "player", "positions", "drawn_from", "critical_positions", "games")
        baselines = {"untrained": _figures(self.untrained), "material": _figures(self.material)}
        limits = asdict(self.limits) | ({"depth": self.limits.deepest} if self.limits.by_depth_alone else {})
        return {name: getattr(self, name) for name in names} | limits | _figures(self.grade) | baselines


def _figures(grade: Grade) -> dict[str, Any]:
    return vars(grade) | {"blunders": [vars(each) | {"position": str(each.position)} for each in grade.blunders]}


def verify_player(
    player: Entrant,
    *,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    ms: float | None = None,
    positions: int = DEFAULT_VERIFIED_POSITIONS,
    games: int = DEFAULT_MATCH_GAMES,
    endgames: int | None = None,
    seconds: float = Budget.seconds,
    memory: int = Budget.memory,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> VerificationResult:
    """The arguments are those of `selfplay verify`."""
    check_range("positions", positions, 1, MAX_VERIFIED_POSITIONS)
    check_range("games", games, 0, MAX_GAMES)
    check_range("seed", seed, 0, MAX_SEED)
    game, limits, budget = game_of([player], game), Limits(depth, nodes, ms), Budget(seconds, memory=memory)
    player = build_player(player, game, limits)

    # The two baselines search just as the player does.
    material = Searcher(game.hand_weighted["material"].evaluator(), limits)
    if isinstance(player, SearchPlayer) and not player.searcher.is_random:
        material = replace(player.searcher, evaluator=material.evaluator)
    network = default_model(game)
    if isinstance(player, SearchPlayer) and player.model is not None:
        network = type(player.model)(game, player.model.settings)
    untrained = replace(material, evaluator=network.randomise(np.random.default_rng(seed)).evaluator())
    baselines = (SearchPlayer("untrained", game, untrained), SearchPlayer("material", game, material))

    with open_workers(workers) as pool:
        exam = Exam(game, positions, games, seed, endgames, budget, progress)
        counts = (len(exam.sample), exam.drawn_from, len(exam.critical), len(exam.starts))
        grades = [exam.grade(each, pool) for each in (player, *baselines)]
    return VerificationResult(game.name, player.name, material.limits, *counts, *grades)
