"""Wraps a user's evaluation: a function of a position, a torch module of its features, or a file with either."""

import sys
from collections.abc import Callable
from typing import Any

from search.engine.python_evaluator import PythonEvaluator
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game
from search.position import Position
from search.support.user_files import Source

Evaluate = Callable[..., Any]


def evaluator_in(source: Source, game: Game) -> Evaluator:
    """Load the `evaluate` that a Python file defines."""
    if not callable(evaluate := getattr(source.run(), "evaluate", None)):
        raise SelfplayError(
            f"{source.path} must define evaluate, a function or a torch module, "
            f"or else a subclass of Player; a game's file goes to --game"
        )
    return evaluator_of(evaluate, game, source)


def evaluator_of(evaluate: Evaluate, game: Game, source: Source | None = None) -> Evaluator:
    """Wrap a function or a torch module. With a `source`, its exceptions are reported with their line in that file."""
    torch = sys.modules.get("torch")  # avoids loading torch: if it is not imported, no torch module exists
    if torch is not None and isinstance(evaluate, torch.nn.Module):
        from selfplay.players.user_networks import batch_evaluator, one_at_a_time

        if (evaluator := batch_evaluator(evaluate, game)) is not None:
            return evaluator
        evaluate = one_at_a_time(evaluate)
    if source is None:
        return PythonEvaluator(game, evaluate)

    def explained(position: Position) -> Any:
        try:
            return evaluate(position)
        except Exception as error:
            raise SelfplayError(f"{source.explain(error)}, for {position}") from error

    return PythonEvaluator(game, explained, source.digest)
