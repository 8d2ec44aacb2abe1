"""Turns games into training sets, on all the workers. Their number does not affect the sets."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from models.model import UNKNOWN_MOVE
from search.engine.trajectories import Trajectories
from search.game import Game
from search.support.threads import Workers
from selfplay.training.learners.gradient import TrainingSet
from selfplay.training.learners.returns import lambda_returns, quiet_plies


def training_sets(
    game: Game, played: Trajectories, trace_decays: Iterable[float], workers: Workers
) -> list[TrainingSet]:
    """Return for each λ the distinct quiet positions, in the order of their keys, with their mean λ-returns."""
    jobs = [partial(game.keys, played.states), partial(quiet_plies, game, played)]
    jobs += [partial(lambda_returns, game, played, trace_decay) for trace_decay in trace_decays]
    keys, is_quiet, *all_returns = workers.map(lambda job: job(), jobs)
    bits = min(workers.count - 1, 15).bit_length()  # each worker takes the keys that begin with certain bits

    def part(prefix: int) -> tuple[np.ndarray, ...]:
        plies = np.flatnonzero(is_quiet & (keys >> (64 - bits) == prefix) if bits else is_quiet)
        _, first, which = np.unique(keys[plies], return_index=True, return_inverse=True)
        rows, counts = plies[first], np.bincount(which)
        states, is_unknown = played.states[rows], played.plies["is_random"][rows] | played.plies["is_chance"][rows]
        squares = game.move_squares(states, played.moves[rows])
        squares[is_unknown | (game.kernels.move_square is None)] = UNKNOWN_MOVE
        means = ((np.bincount(which, returns[plies]) / counts).astype(np.float32) for returns in all_returns)
        return game.input_bits(states), squares, *means

    parts = workers.map(part, np.arange(2**bits) - 2**bits // 2)
    features, squares, *targets = map(np.concatenate, zip(*parts, strict=True))
    return [TrainingSet(features, each, squares, int(is_quiet.sum())) for each in targets]
