"""Count how many open threes a Gomoku player answers, in positions that training has never seen."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import selfplay

GOMOKU = Path(__file__).parent.parent / "examples" / "gomoku.py"
WIN_IN_THREE = 9_997


def threatened_positions(judge: selfplay.Player, plies: int, rng: random.Random) -> Iterator[selfplay.Position]:
    """Yield positions from random games in which the mover cannot win soon, and loses in four plies unless it acts."""
    game = judge.game
    while True:
        position = game.start()
        for _ in range(plies):
            position = position.play(rng.choice(position.moves()))
            if position.outcome is not None:
                break
            passed = game.parse(f"{str(position)[:-1]}{'OX'[position.side]}")
            if judge.think(passed).score == WIN_IN_THREE and judge.think(position).score < WIN_IN_THREE:
                if any(is_saved(judge, position.play(move)) for move in position.moves()):
                    yield position
                break


def is_saved(judge: selfplay.Player, after: selfplay.Position) -> bool:
    return judge.think(after).score < WIN_IN_THREE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+", help="such as RUN@depth=2")
    parser.add_argument("--game", type=Path, default=GOMOKU)
    parser.add_argument("--positions", type=int, default=100)
    parser.add_argument("--plies", type=int, default=30, help="the most stones on the board")
    flags = parser.parse_args()
    game = selfplay.load_game(flags.game)
    judge = selfplay.load_player("material", game, depth=3)
    found = threatened_positions(judge, flags.plies, random.Random(0))
    positions = [next(found) for _ in range(flags.positions)]
    for name in flags.players:
        player = selfplay.load_player(name, game)
        saved = sum(is_saved(judge, position.play(player.think(position).move)) for position in positions)
        print(f"{name}: {saved} of {len(positions)} saved")


if __name__ == "__main__":
    main()
