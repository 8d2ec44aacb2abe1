"""Train checkers with the default settings for three seeds, and report time, memory (on Linux) and strength."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from memory import resident_megabytes

import selfplay

DEPTH = 4


def train(seed: int, folder: Path) -> str:
    """Run one training command, and return a line that gives its time and its peak memory."""
    command = [sys.executable, "-m", "selfplay.train", "checkers", "--seed", str(seed), "--out", str(folder)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        resident = resident_megabytes(run)
    if run.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    quarter = len(resident) // 4
    peaks = ", ".join(str(max(resident[n * quarter : (n + 1) * quarter])) for n in range(4))
    return f"{time.perf_counter() - began:.0f} s; peak MB in each quarter: {peaks}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openings", help="a file of FEN openings for the matches (default: generated openings)")
    parser.add_argument("--out", type=Path, default=Path("checkpoints/default-runs"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    flags = parser.parse_args()
    for seed in flags.seeds:
        folder = flags.out / f"seed-{seed}"
        print(f"seed {seed}: {train(seed, folder)}", flush=True)
        for rival in ("material", "material@depth=8", "heuristic", folder / "gen-0020.safetensors"):
            match = selfplay.play_match(folder, rival, depth=DEPTH, openings=flags.openings)
            counts = f"+{match.wins} ={match.draws} -{match.losses}"
            interval = f"{match.score_low:.3f}-{match.score_high:.3f}"
            print(f"  against {Path(rival).stem:16} {match.score:.3f} ({interval}) {counts}", flush=True)


if __name__ == "__main__":
    main()
