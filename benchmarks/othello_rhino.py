"""Match an Othello player against each level of GRhino, at the mean time that the level takes for a move."""

import argparse
import statistics
import time
from contextlib import closing

import selfplay

GAMES = {1: 100, 2: 100, 3: 60, 4: 12}  # by level; level 5 takes too long


def milliseconds_per_move(engine: selfplay.Player, games: int) -> float:
    """Time the engine's moves, without passes, in games against the heuristic."""
    rival, seconds = selfplay.load_player("heuristic@depth=2", engine.game), []
    for _ in range(games):
        with engine.for_one_game() as seated:
            position = engine.game.start()
            while position.outcome is None:
                began, move = time.perf_counter(), (seated if position.side else rival).think(position).move
                if position.side and move != "pass":
                    seconds.append(time.perf_counter() - began)
                position = position.play(move)
    return 1000 * statistics.mean(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", nargs="?", default="pretrained")
    player = parser.parse_args().player
    for level, games in GAMES.items():
        with closing(selfplay.load_player(f"engine:gtp-rhino --level={level}@timeout=60", "othello")) as engine:
            ms = milliseconds_per_move(engine, max(games // 10, 2))
            match = selfplay.play_match(f"{player}@ms={ms:.1f}", engine, game="othello", games=games, workers=1)
        interval = f"{match.score_low:.3f}-{match.score_high:.3f}"
        print(
            f"level {level}, {ms:.1f} ms: {match.score:.3f} ({interval}) in {games} games", *match.forfeits, flush=True
        )


if __name__ == "__main__":
    main()
