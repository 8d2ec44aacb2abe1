from .analysis.opening_books.build import build_book
from .analysis.position import rank_moves
from .analysis.verification.report import VerificationResult, verify_player
from .interfaces.exporting.dataset import save_dataset
from .interfaces.exporting.networks import export_player
from .interfaces.openspiel_bot import openspiel_bot
from .interfaces.public.errors import (
    AmbiguousMoveError,
    CheckpointError,
    ForfeitError,
    IllegalMoveError,
    NotationError,
    OutOfReachError,
    SelfplayError,
)
from .interfaces.public.games import Game, Position, PythonGame, find_faults, load_game
from .interfaces.public.solver import Solution, solve_position
from .interfaces.public.training import BoardPlanes
from .matches.match import play_match
from .matches.result import MatchResult
from .matches.tournaments.tournament import TournamentResult, play_tournament
from .players.checkpoints import load_model, save_model
from .players.player import Player, Thought
from .players.registry import load_player
from .records.reader import read_records
from .records.record import Record
from .records.writer import record_text
from .training.learners.learner import Learner, Step
from .training.learners.settings import Settings, setting
from .training.learners.tools import LearnerTools
from .training.run import TrainingResult, run_training, training_settings
from .training.saved_run import SavedRun, load_run
from .training.studies.result import StudyResult
from .training.studies.run import run_study
from .training.tuning.run import TuningResult, tune_player

__all__ = [
    "AmbiguousMoveError",
    "BoardPlanes",
    "CheckpointError",
    "ForfeitError",
    "Game",
    "IllegalMoveError",
    "Learner",
    "LearnerTools",
    "MatchResult",
    "NotationError",
    "OutOfReachError",
    "Player",
    "Position",
    "PythonGame",
    "Record",
    "SavedRun",
    "SelfplayError",
    "Settings",
    "Solution",
    "Step",
    "StudyResult",
    "Thought",
    "TournamentResult",
    "TrainingResult",
    "TuningResult",
    "VerificationResult",
    "build_book",
    "export_player",
    "find_faults",
    "load_game",
    "load_model",
    "load_player",
    "load_run",
    "openspiel_bot",
    "play_match",
    "play_tournament",
    "rank_moves",
    "read_records",
    "record_text",
    "run_study",
    "run_training",
    "save_dataset",
    "save_model",
    "setting",
    "solve_position",
    "training_settings",
    "tune_player",
    "verify_player",
]
