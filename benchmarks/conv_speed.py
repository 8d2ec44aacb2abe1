"""Compare the nodes a second of `conv` and `nnue`, at a fixed depth and in the selective search."""

import argparse

import numpy as np

import selfplay
from models.registry import new_model
from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.evaluator import Evaluator
from selfplay.interfaces import speed

NODES, ROUNDS = 50_000, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+", help="trained networks of one game; an untrained nnue is added")
    names = parser.parse_args().players
    models = {name: selfplay.load_model(name) for name in names}
    game = models[names[0]].game
    models["untrained nnue"] = new_model("nnue", game).randomise(np.random.default_rng(0))
    positions = speed.positions(game)

    def selectively(evaluator: Evaluator) -> speed.Workload:
        return lambda: sum(Searcher(evaluator, Limits(nodes=NODES)).think(position).nodes for position in positions)

    workloads = {}
    for name, model in models.items():
        workloads[f"{name}, depth {speed.depth_for(game)}"] = speed.searching(game, model.evaluator())
        workloads[f"{name}, selective"] = selectively(model.evaluator())
    for name, rate in speed.best_rates(workloads, ROUNDS).items():
        print(f"{name}: {rate / 1e6:.2f} M nodes/s")


if __name__ == "__main__":
    main()
