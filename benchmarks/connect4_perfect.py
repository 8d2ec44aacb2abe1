"""Let a Connect Four player move first against bitbully's perfect play, which varies among its longest defences."""

import argparse
import functools
import random
from collections import Counter

import bitbully
from scipy.stats import binomtest

import selfplay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", nargs="?", default="pretrained@ms=10")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    game, solver, rng = selfplay.load_game("connect4"), bitbully.BitBully(), random.Random(flags.seed)
    player = selfplay.load_player(flags.player, game)

    @functools.cache
    def scores(columns: str) -> dict[str, int]:
        board = bitbully.Board([int(column) - 1 for column in columns])
        return {str(column + 1): score for column, score in solver.score_all_moves(board).items()}

    results, mistakes, lines = Counter[int](), Counter[int](), set()
    for _ in range(flags.games):
        with player.for_one_game() as seated:
            position = game.start()
            while position.outcome is None:
                known = scores(str(position))
                if position.side:
                    move = rng.choice([move for move, score in known.items() if score == max(known.values())])
                elif known[move := seated.think(position).move] <= 0 < max(known.values()):
                    mistakes[len(str(position)) + 1] += 1
                position = position.play(move)
        results[position.outcome * (-1 if position.side else 1)] += 1
        lines.add(str(position))
    low, high = binomtest(results[1], flags.games).proportion_ci()
    print(f"wins {results[1]}, draws {results[0]}, losses {results[-1]}, in {len(lines)} distinct games")
    print(f"share won {results[1] / flags.games:.3f} ({low:.3f}-{high:.3f})")
    print("wins thrown away, by ply:", dict(sorted(mistakes.items())))


if __name__ == "__main__":
    main()
