"""Checks on the size of a run, and on what its learner returns, which explain the mistakes of a user's learner."""

from numbers import Real
from typing import Any

import numpy as np

from models.checkpoint import MAX_WEIGHT
from search.errors import SelfplayError, quoted
from search.games import game_named
from search.support.tensor_files import MAX_FILE_BYTES
from selfplay.training.learners.learner import LearnerState, Notes, Step
from selfplay.training.learners.network import Network, as_network
from selfplay.training.learners.settings import Settings
from selfplay.training.learners.tools import LearnerTools
from selfplay.training.profile import USUAL_PLIES

MAX_GENERATION_BYTES = 2**31  # the most memory that one generation's positions may take


def check_size(settings: Settings, other_networks: int) -> None:
    """Refuse a run whose state could be written but never read back, or whose games would not fit in memory."""
    game = game_named(settings.game)
    game_bytes = min(game.max_plies, USUAL_PLIES) * game.state_words * np.int64().nbytes
    if (games := getattr(settings, "generation_games", 0)) * game_bytes > MAX_GENERATION_BYTES:
        raise SelfplayError(
            f"{games:,} games of {game.name} would not fit in memory: "
            f"the limit for generation_games is {MAX_GENERATION_BYTES // game_bytes:,}"
        )
    largest = max(settings.with_design(design).new_model().vector().nbytes for design in settings.founders())
    size = largest * (settings.network_count + other_networks)
    if size > MAX_FILE_BYTES:
        raise SelfplayError(
            f"the run's state would take {size:,} bytes, over {MAX_FILE_BYTES:,}: lower population or hidden"
        )


def check_first_candidate(candidate: Network, settings: Settings, tools: LearnerTools) -> None:
    """Refuse a start that does not fit the model, or that ignores `init`."""
    if (shape := candidate.weights.shape) != tools.mutable.shape:
        raise SelfplayError(f"a candidate must be one vector of {len(tools.mutable):,} weights, not of shape {shape}")
    if settings.init and not tools.gave_initial_weights:
        raise SelfplayError(f"{settings.method} cannot use init, because its start does not call tools.initial_weights")


def check_step(step: object, method: str) -> None:
    """Refuse anything but a `Step` of real numbers from this method of a learner."""
    if not (isinstance(step, Step) and isinstance(step.state, dict) and isinstance(step.curves, dict)):
        raise SelfplayError(f"a learner's {method} must return Step(state, candidate, curves), not {quoted(step)}")
    for name, value in {"candidate": step.candidate, **step.state}.items():
        if not all(
            isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf" for array in _arrays(value)
        ):
            raise SelfplayError(f"{quoted(name)} from a learner's {method} must be a NumPy array of real numbers")
    for tag, value in step.curves.items():
        if not isinstance(value, Real):
            raise SelfplayError(f"the curve {tag} needs a single number, not {quoted(value)}")


def check_next_step(step: Step, before: LearnerState, champion: Network, generation: int) -> None:
    """Also refuse a step from which the run could not resume, or in which learning has diverged."""
    check_step(step, "step")
    candidate, old, new = as_network(step.candidate), shapes_of(before), shapes_of(step.state)
    if candidate.design == champion.design:
        old["candidate"], new["candidate"] = champion.weights.shape, candidate.weights.shape
    for name in old | new:
        if old.get(name) != new.get(name):
            raise SelfplayError(
                f"a learner's step changed the shape of {name} from {old.get(name, 'nothing')} to "
                f"{new.get(name, 'nothing')}, so the run could not resume: keep the names and shapes that start gave"
            )
    numbers = {**step.curves, **step.state}
    non_finite = [
        name for name, value in numbers.items() if not all(np.isfinite(each).all() for each in _arrays(value))
    ]
    if non_finite or not np.abs(candidate.weights).max() <= MAX_WEIGHT:
        raise SelfplayError(
            f"learning diverged in generation {generation}: "
            f"{', '.join(non_finite) or 'a weight'} became NaN or too large. "
            f"The run is saved at generation {generation - 1}; start another with a lower --learning-rate or --mutation"
        )


def shapes_of(state: LearnerState) -> dict[str, tuple[int, ...]]:
    """Return each entry's shape. Lists of networks and notes have none, since they may change."""
    return {name: () if isinstance(value, list | dict) else value.shape for name, value in state.items()}


def _arrays(value: Any) -> list[Any]:
    if isinstance(value, Notes):
        return []
    items = value if isinstance(value, list) and value and isinstance(value[0], Network) else [value]
    return [each.weights if isinstance(each, Network) else each for each in items]
