"""Grades a player beside two baselines, so that the effect of search is not mistaken for learning."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from models.registry import new_model
from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.engine.searches import search_for
from search.errors import check_range
from search.exact.budget import Budget
from search.game import Game
from search.support.threads import open_workers
from selfplay.analysis.verification import DEFAULT_VERIFIED_POSITIONS, MAX_VERIFIED_POSITIONS
from selfplay.analysis.verification.samples import solve_sample
from selfplay.analysis.verification.solved_positions import Grade
from selfplay.matches import DEFAULT_MATCH_GAMES, MAX_GAMES, MAX_SEED
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.registry import Entrant, game_of, opened_player


@dataclass(frozen=True)
class VerificationResult:
    """How close a player and two baselines came to perfect play.

    Each of the three grades has the attributes `errors`, `optimal_share`, `separation`, `mean_evaluation`,
    `losses_to_perfect` and `blunders`. In a game of chance, `equity_lost` is the mean equity that a move lost in the
    critical positions, and `equity_lost_in_play` is the same in the games against a perfect player.

    Attributes:
        game: The game's name.
        player: The player's name.
        limits: The search limits that the player and the baselines used.
        positions: The number of positions tested.
        drawn_from: The number of positions that those were sampled from. For endgame tables it is an estimate.
        critical_positions: The number of tested positions in which at least one move lowers the exact value.
        games: The number of games played against a perfect player.
        grade: The player's grade.
        untrained: The grade of a network with random weights and the same search.
        material: The grade of the `material` evaluator with the same search.

    Example:
        >>> import selfplay
        >>> result = selfplay.verify_player("perfect", game="tictactoe", depth=1, positions=50, games=2)
        >>> result.positions, result.grade.errors
        (50, 0)
    """

    game: str
    player: str
    limits: Limits
    positions: int
    drawn_from: int
    critical_positions: int
    games: int
    grade: Grade
    untrained: Grade
    material: Grade

    @property
    def optimal_share(self) -> float | None:
        """The share of the critical positions in which the player kept the exact value, or None if there were none."""
        return self.grade.optimal_share

    @property
    def losses_to_perfect(self) -> int:
        """The number of games lost to a perfect player, from positions that were not already lost."""
        return self.grade.losses_to_perfect

    def report(self) -> dict[str, Any]:
        """Return the dictionary that `selfplay verify --json` prints."""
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
    """Compare a player with perfect play, in a small game or in draughts endgames.

    The player chooses a move in each of a sample of solved positions, and plays games against a perfect player. An
    untrained network and the `material` evaluator take the same test as baselines.

    Args:
        player: A player's name or path, a loaded `Player`, or an evaluation function. A loaded player keeps its own
            search limits.
        game: The game or its name. The default is the player's own game, or else checkers.
        depth: The search depth in plies.
        nodes: The most positions to search for each move.
        ms: The most milliseconds to search for each move.
        positions: The most positions to test. If there are more, a uniform sample is used.
        games: The number of games to play against a perfect player.
        endgames: In draughts, the most pieces in a tested position. The default is 4, or 3 on 10x10.
        seconds: The solver's time limit for listing the positions, and for solving each one.
        memory: The solver's memory limit in megabytes, not counting endgame tables.
        seed: The seed for the sample, the untrained network and the choice among equally good moves.
        workers: The number of threads. The default is one for each core.
        progress: Whether to show progress bars.

    Returns:
        A `VerificationResult` with the grades of the player and the two baselines.

    Raises:
        OutOfReachError: The game is too large to solve within `seconds` and `memory`.
        ForfeitError: The player is an outside engine, and it failed.
        SelfplayError: An argument is invalid.

    Example:
        >>> import selfplay
        >>> result = selfplay.verify_player("perfect", game="tictactoe", depth=1, positions=50, games=2)
        >>> result.optimal_share, result.losses_to_perfect
        (1.0, 0)
    """
    check_range("positions", positions, 1, MAX_VERIFIED_POSITIONS)
    check_range("games", games, 0, MAX_GAMES)
    check_range("seed", seed, 0, MAX_SEED)
    game, limits, budget = game_of([player], game), Limits(depth, nodes, ms), Budget(seconds, memory=memory)
    with opened_player(player, game, limits) as player, open_workers(workers) as pool:
        untrained, material = _baselines(player, limits.or_else(search_for(game).default_limits), seed)
        solved = solve_sample(game, positions, games, seed, endgames, budget, progress)
        counts = (len(solved.sample), solved.drawn_from, len(solved.critical), len(solved.starts))
        grades = [solved.grade(each, pool) for each in (player, untrained, material)]
    return VerificationResult(game.name, player.name, material.searcher.limits, *counts, *grades)


def _baselines(player: Player, limits: Limits, seed: int) -> tuple[SearchPlayer, SearchPlayer]:
    """Return an untrained network and `material`, with the player's search options and limits."""
    game = player.game
    material = Searcher(game.hand_weighted["material"].evaluator(), limits)
    if isinstance(player, SearchPlayer) and player.searcher.evaluates:
        material = replace(player.searcher, evaluator=material.evaluator)
    network = new_model("mlp", game)
    if isinstance(player, SearchPlayer) and player.load_model is not None:
        network = type(trained := player.load_model())(game, trained.settings)
    untrained = replace(material, evaluator=network.randomise(np.random.default_rng(seed)).evaluator())
    return SearchPlayer("untrained", game, untrained), SearchPlayer("material", game, material)
