"""A plain network with two hidden layers. Train it with: selfplay train checkers --model examples/dense.py"""

from torch import nn

import selfplay


def network(game: selfplay.Game) -> nn.Module:
    """Return a module that maps a batch of feature rows to one score each. For checkers it is 128-64-32-1."""
    return nn.Sequential(nn.Linear(game.feature_count, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))
