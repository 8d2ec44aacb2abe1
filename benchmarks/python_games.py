"""Time the search of games in plain Python, beside bare Python's calls of their `moves` and `play`, on one core."""

import argparse
import random
import time
from pathlib import Path
from typing import Any

import numpy as np

import selfplay
from models.registry import new_model
from search.engine.limits import Limits
from search.engine.searcher import Searcher

EXAMPLES = Path(__file__).parents[1] / "examples"
GAMES = [str(EXAMPLES / name) for name in ("breakthrough.py", "plain_breakthrough.py")]
GAMES += ["openspiel:pentago", "openspiel:y(board_size=7)", "openspiel:mancala"]
SECONDS = 0.5


def bare_rate(rules: Any) -> float:
    """Return the plies a second of random games. Their ends are found beforehand, so that `result` is not timed."""
    rng, lines = random.Random(0), []
    for _ in range(20):
        state, line = rules.start(), list[Any]()
        while rules.result(state) is None and len(line) < rules.max_plies:
            line.append(rng.choice(list(rules.moves(state))))
            state = rules.play(state, line[-1])
        lines.append(line)
    began, plies = time.process_time(), 0
    while time.process_time() - began < SECONDS:
        for line in lines:
            state = rules.start()
            for move in line:
                list(rules.moves(state))
                state = rules.play(state, move)
            plies += len(line)
    return plies / (time.process_time() - began)


def search_rate(game: selfplay.Game) -> float:
    """Return the nodes a second of a selective search with an untrained `nnue`, from positions of random games."""
    searcher = Searcher(new_model("nnue", game).randomise(np.random.default_rng(0)).evaluator(), Limits(nodes=10_000))
    searcher.think(position := game.start())
    rng, seconds, nodes = random.Random(0), 0.0, 0
    while seconds < SECONDS:
        position = position.play(rng.choice(position.moves()))
        position = position if position.outcome is None else game.start()
        began = time.process_time()
        nodes, seconds = nodes + searcher.think(position).nodes, seconds + time.process_time() - began
    return nodes / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    for game in map(selfplay.load_game, parser.parse_args().games):
        text = f"{game.name}: {(ours := search_rate(game)):,.0f} nodes a second"
        if rules := getattr(game, "python", None):
            text += f"; bare Python {(bare := bare_rate(rules)):,.0f} plies; ratio {ours / bare:.2f}"
        print(text)


if __name__ == "__main__":
    main()
