"""Match an Othello player against the standard weighted-squares table, under the conditions used in the literature.

Every game begins at the starting position. Both sides search one ply, and play one move in ten at random.
"""

import argparse

import selfplay
from search.support.threads import open_workers
from selfplay.matches.openings import Opening
from selfplay.matches.scoresheet import play_fixed_match

PROTOCOL = "depth=1,noise=0.1,quiescence=off"
GAMES = 20_000


def main(spec: str) -> None:
    start = selfplay.load_game("othello").start()
    player, table = (selfplay.load_player(f"{each}@{PROTOCOL}", start.game) for each in (spec, "table"))
    with open_workers() as workers:
        match = play_fixed_match(player, table, [Opening(start.state, start.side, start)] * (GAMES // 2), workers)
    interval = f"{match.score_low:.3f}-{match.score_high:.3f}"
    print(f"{match.score:.3f} ({interval}) in {match.games:,} games, {match.distinct_games:,} distinct")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    main(parser.parse_args().player)
