"""What a position should have been worth, given how its game went on: the λ-return."""

import numpy as np

from search.compiler import entry_point
from search.engine.trajectories import Trajectories


def lambda_returns(played: Trajectories, trace_decay: float) -> np.ndarray:
    """For each ply, from the mover's side: a blend of the searches from there on, and at last the game's result."""
    returns = np.empty(len(played.scores), np.float32)
    estimates = np.tanh(played.scores)
    _look_back(played.outcomes, played.lengths, estimates, played.is_random, trace_decay, returns)
    return returns


@entry_point
def _look_back(
    outcomes: np.ndarray,
    lengths: np.ndarray,
    estimates: np.ndarray,
    is_random: np.ndarray,
    trace_decay: float,
    returns: np.ndarray,
) -> None:
    end = 0
    for game in range(len(outcomes)):
        start, end = end, end + lengths[game]
        value = float(-outcomes[game] if lengths[game] & 1 else outcomes[game])  # for the side left to move
        for ply in range(end - 1, start - 1, -1):
            trust = 0.0 if is_random[ply] else trace_decay  # what follows a random move says nothing of this position
            value = (1 - trust) * estimates[ply] - trust * value
            returns[ply] = value
