"""Train checkers with an earlier commit's defaults, and then with today's in half that time, and match the two."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import selfplay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", "--no-checkout", Path(__file__).parents[1], folder], check=True)
        subprocess.run(["git", "checkout", "-q", flags.commit], cwd=folder, check=True)
        command = [sys.executable, "-m", "selfplay.train", "checkers", "--seed", str(flags.seed), "--json"]
        apart = {**os.environ, "PYTHONPATH": folder, "SELFPLAY_CACHE": f"{folder}/cache"}
        earlier = json.loads(subprocess.check_output(command, cwd=folder, env=apart))
        ours = selfplay.run_training(
            "checkers", minutes=earlier["seconds"] / 120, seed=flags.seed, out=f"{folder}/ours"
        )
        match = selfplay.play_match(ours.best, Path(folder, earlier["best"]), games=800, ms=0.5)
        print(f"{ours.seconds:.0f} s against {earlier['seconds']:.0f} s: {match.score_text()} in {match.games} games")


if __name__ == "__main__":
    main()
