"""Teach a program to play board games from nothing but wins and losses.

The names in `__all__` are the public interface. Each is imported when first used, so that `--help` stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from selfplay.installation import shadowing

shadowing.clear_the_way()

if TYPE_CHECKING:
    from search.engine.searcher import Thought
    from search.errors import (
        AmbiguousMoveError,
        CheckpointError,
        ForfeitError,
        IllegalMoveError,
        NotationError,
        SelfplayError,
    )
    from search.exact.budget import OutOfReachError
    from search.exact.solver import Solution, solve_position
    from search.game import Game
    from search.games import load_game
    from search.games.faults import find_faults
    from search.position import Position
    from selfplay.analysis.position import rank_moves
    from selfplay.matches.match import play_match
    from selfplay.matches.result import MatchResult
    from selfplay.players.checkpoints import load_model
    from selfplay.players.player import Player
    from selfplay.players.registry import load_player
    from selfplay.records.reader import read_records
    from selfplay.records.record import Record
    from selfplay.records.writer import record_text
    from selfplay.tournaments.tournament import TournamentResult, play_tournament
    from selfplay.training.run import TrainingResult, run_training
    from selfplay.verification.report import VerificationResult, verify_player

__all__ = [
    "AmbiguousMoveError",
    "CheckpointError",
    "ForfeitError",
    "Game",
    "IllegalMoveError",
    "MatchResult",
    "NotationError",
    "OutOfReachError",
    "Player",
    "Position",
    "Record",
    "SelfplayError",
    "Solution",
    "Thought",
    "TournamentResult",
    "TrainingResult",
    "VerificationResult",
    "find_faults",
    "load_game",
    "load_model",
    "load_player",
    "play_match",
    "play_tournament",
    "rank_moves",
    "read_records",
    "record_text",
    "run_training",
    "solve_position",
    "verify_player",
]

_HOMES = {
    "search.engine.searcher": ("Thought",),
    "search.errors": (
        "AmbiguousMoveError",
        "CheckpointError",
        "ForfeitError",
        "IllegalMoveError",
        "NotationError",
        "SelfplayError",
    ),
    "search.exact.budget": ("OutOfReachError",),
    "search.exact.solver": ("Solution", "solve_position"),
    "search.game": ("Game",),
    "search.games": ("load_game",),
    "search.games.faults": ("find_faults",),
    "search.position": ("Position",),
    "selfplay.analysis.position": ("rank_moves",),
    "selfplay.matches.match": ("play_match",),
    "selfplay.matches.result": ("MatchResult",),
    "selfplay.players.checkpoints": ("load_model",),
    "selfplay.players.player": ("Player",),
    "selfplay.players.registry": ("load_player",),
    "selfplay.records.reader": ("read_records",),
    "selfplay.records.record": ("Record",),
    "selfplay.records.writer": ("record_text",),
    "selfplay.tournaments.tournament": ("TournamentResult", "play_tournament"),
    "selfplay.training.run": ("TrainingResult", "run_training"),
    "selfplay.verification.report": ("VerificationResult", "verify_player"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
