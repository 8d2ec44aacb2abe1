"""Train each small game with its defaults for three seeds, and grade the champions against perfect play."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import selfplay

DEPTHS = {"tictactoe": (1,), "grundy-15": (1,), "othello-4x4": (2,), "connect4-5x4": (2, 4), "hex-4": (2,)}
POSITIONS = 60_000  # This covers every position, except in Connect Four and Hex.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(DEPTHS))
    parser.add_argument("--out", type=Path, default=Path("checkpoints/small-games"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    flags = parser.parse_args()
    for game in flags.games:
        for seed in flags.seeds:
            folder, began = flags.out / f"{game}-seed-{seed}", time.perf_counter()
            command = [sys.executable, "-m", "selfplay.train", game, "--seed", str(seed), "--out", str(folder)]
            subprocess.run(command, check=True, capture_output=True)
            print(f"{game}, seed {seed}: {time.perf_counter() - began:.0f} s")
            for depth in DEPTHS.get(game, (1,)):
                result = selfplay.verify_player(folder, depth=depth, positions=POSITIONS)
                for name in ("grade", "untrained", "material"):
                    grade = getattr(result, name)
                    errors = f"{grade.errors} errors in {result.critical_positions}"
                    losses = f"{grade.losses_to_perfect} losses in {result.games}"
                    print(f"  depth {depth} {name:10} {grade.optimal_share:.4f}, {errors}, {losses}", flush=True)


if __name__ == "__main__":
    main()
