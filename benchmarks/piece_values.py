"""What a network's score loses when a piece is lifted off the board, in its own games: piece_values.py GAME [PLAYER]"""

import sys

import numpy as np
import torch

import selfplay
from search.support.threads import open_workers
from selfplay.learners.registry import settings_from
from selfplay.learners.tools import LearnerTools
from selfplay.training.piece_values import piece_values

GAMES, LEVEL = 200, 0.5  # only positions that it scores within this


def main(game: str, player: str = "pretrained") -> None:
    model = selfplay.load_model(player, game)
    settings = settings_from({"game": game, "model": model.name, **model.architecture})
    with open_workers() as workers:
        tools, seats = LearnerTools(settings, workers, torch.device("cpu")), np.zeros((GAMES, 2), int)
        played = tools.play_once(model.vector()[None], seats, settings.depth, np.random.default_rng(0))
    features = model.game.features(played.states[(np.abs(played.scores) < LEVEL) & ~played.plies["is_noisy"]])
    sightings = features.sum(0).reshape(2, -1, len(model.game.squares))
    sums = np.nan_to_num(piece_values(model, features)).reshape(sightings.shape) * sightings
    worths = (sums[0] - sums[1]).sum(1) / sightings.sum((0, 2))
    print(f"{len(features):,} positions")
    for piece, worth in zip(model.game.pieces, worths, strict=False):
        print(f"{piece:12}{worth:6.2f}{worth / worths[0]:6.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
