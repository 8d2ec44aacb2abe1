"""The training targets of TD(λ): the λ-returns of finished games."""

import numpy as np

from search.compiler import entry_point
from search.engine.trajectories import Trajectories
from search.game import Game
from search.rules import FORCED


def quiet_plies(game: Game, played: Trajectories) -> np.ndarray:
    """Return a mask of the plies at which no capture was forced, and the best move was not a noisy one."""
    return (game.statuses(played.states) != FORCED) & ~played.plies["is_noisy"]


def lambda_returns(game: Game, played: Trajectories, trace_decay: float) -> np.ndarray:
    """Return each ply's λ-return, from -1 to 1, for the side that moved.

    It is a weighted mean of the search values from that ply on, and of the final payoff. Each later ply counts
    `trace_decay` (λ) times as much as the one before. A move of chance takes the return of the ply after it. If its
    outcomes were averaged, the luck of the one that came is taken out, which leaves the mean as it is.
    """
    returns, most = np.empty(len(played.plies), np.float32), game.max_payoff
    estimates = played.expected_payoffs / most
    _sweep_backwards(played.payoffs / most, played.lengths, played.plies, estimates, trace_decay, returns)
    return returns.clip(-1, 1)  # taking out the luck can overshoot


@entry_point
def _sweep_backwards(
    results: np.ndarray,
    lengths: np.ndarray,
    plies: np.ndarray,
    estimates: np.ndarray,
    trace_decay: float,
    returns: np.ndarray,
) -> None:
    """Fill `returns` by the λ-return's recursion, from each game's last ply back to its first."""
    end = 0
    for game in range(len(results)):
        start, end = end, end + lengths[game]
        next_return = next_estimate = results[game]  # always from the first player's point of view
        for row in range(end - 1, start - 1, -1):
            sign = -1.0 if plies[row].mover else 1.0
            # The trace is cut at a random move, since what follows says nothing about the position before it.
            decay = 0.0 if plies[row].is_random else 1.0 if plies[row].is_chance else trace_decay
            value = (1 - decay) * estimates[row] + decay * sign * next_return
            if plies[row].is_averaged:
                value -= decay * (sign * next_estimate - estimates[row])
            returns[row], next_return, next_estimate = value, sign * value, sign * estimates[row]
