"""A small convolutional network for any game. Train it with: selfplay train checkers --model examples/convnet.py"""

from torch import nn

import selfplay

CHANNELS = 16


def network(game: selfplay.Game) -> nn.Module:
    """Return a module that maps a batch of feature rows to one score each."""
    planes = selfplay.BoardPlanes(game)
    kinds, rows, columns = planes.shape
    return nn.Sequential(
        planes,
        nn.Conv2d(kinds, CHANNELS, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(CHANNELS * rows * columns, 1),
    )
