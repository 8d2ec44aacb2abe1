from .analysis.position import rank_moves
from .matches.match import play_match
from .matches.result import MatchResult
from .players.checkpoints import load_model
from .players.player import Player, Thought
from .players.registry import load_player
from .public.errors import (
    AmbiguousMoveError,
    CheckpointError,
    ForfeitError,
    IllegalMoveError,
    NotationError,
    OutOfReachError,
    SelfplayError,
)
from .public.games import Game, Position, find_faults, load_game
from .public.solver import Solution, solve_position
from .records.reader import read_records
from .records.record import Record
from .records.writer import record_text
from .tournaments.tournament import TournamentResult, play_tournament
from .training.run import TrainingResult, run_training
from .tuning.run import TuningResult, tune_player
from .verification.report import VerificationResult, verify_player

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
    "TuningResult",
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
    "tune_player",
    "verify_player",
]
