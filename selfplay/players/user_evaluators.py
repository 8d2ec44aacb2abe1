"""This module wraps a user's evaluation for the search.

The evaluation is a function of a position, a `torch.nn.Module` of its features, or a file that defines either.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from search.engine.python_evaluator import PythonEvaluator
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game
from search.position import Position
from search.support.user_files import Source

Evaluate = Callable[..., Any]


def evaluator_in(path: Path, game: Game) -> Evaluator:
    """Load the `evaluate` that a Python file defines. Its exceptions are reported with their line in that file."""
    source = Source.read(path)
    if not callable(evaluate := getattr(source.run(), "evaluate", None)):
        raise SelfplayError(f"{path} must define evaluate, a function or a torch module; a game's file goes to --game")
    of_position = _of_position(evaluate)

    def explained(position: Position) -> Any:
        try:
            return of_position(position)
        except Exception as error:
            raise SelfplayError(f"{source.explain(error)}, for {position}") from error

    return PythonEvaluator(game, explained, source.digest)


def evaluator_of(evaluate: Evaluate, game: Game) -> Evaluator:
    """Wrap a function or a torch module. A built-in model uses its compiled evaluator, as its checkpoint would."""
    models = sys.modules.get("models.model")  # avoids loading torch: if this is not imported, no model exists
    if models is None or not isinstance(evaluate, models.Model):
        return PythonEvaluator(game, _of_position(evaluate))
    if evaluate.game != game:
        raise SelfplayError(f"that model is for {evaluate.game.name}, not {game.name}")
    return evaluate.evaluator()


def _of_position(evaluate: Evaluate) -> Evaluate:
    """Return a function of a position. A torch module is wrapped so that it receives the position's features."""
    torch = sys.modules.get("torch")  # avoids loading torch: if it is not imported, no torch module exists
    if torch is None or not isinstance(evaluate, torch.nn.Module):
        return evaluate
    like = next(evaluate.parameters(), torch.empty(0))

    def of_features(position: Position) -> Any:
        with torch.no_grad():
            scores = evaluate(torch.from_numpy(position.features()).to(like).view(1, -1))
        return scores.item() if isinstance(scores, torch.Tensor) and scores.numel() == 1 else scores

    return of_features
