"""Match an Othello player against the standard weighted-squares table, under the conditions used in the literature.

Every game begins at the starting position. Both sides search one ply, and play one move in ten at random.
"""

import argparse

import numpy as np

import selfplay
from search.support.threads import open_workers
from selfplay.matches.openings import Opening
from selfplay.matches.pairs import play_pairs
from selfplay.matches.scoresheet import Scoresheet

PROTOCOL = "depth=1,noise=0.1,quiescence=off"
GAMES = 20_000
EARLY_PLIES = 50  # a game that is lost so soon is nearly always a loss of every disc


def main(spec: str) -> None:
    start = selfplay.load_game("othello").start()
    player, table = (selfplay.load_player(f"{each}@{PROTOCOL}", start.game) for each in (spec, "table"))
    openings = [Opening(start.state, start.side, start)] * (GAMES // 2)
    scoresheet, early_losses = Scoresheet("othello", (player.name, table.name)), 0
    with open_workers() as workers:
        for pair in play_pairs([player, table], [(0, 1)], openings, np.random.default_rng(0), workers):
            scoresheet.add(pair)
            games = zip(pair.payoffs, pair.lines(), strict=True)
            early_losses += sum(payoff < 0 and len(line) < EARLY_PLIES for payoff, line in games)
    match = scoresheet.result()
    interval = f"{match.score_low:.3f}-{match.score_high:.3f}"
    print(f"{match.score:.3f} ({interval}) in {match.games:,} games, {match.distinct_games:,} distinct;", end=" ")
    print(f"{early_losses / match.games:.1%} lost within {EARLY_PLIES} plies")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    main(parser.parse_args().player)
