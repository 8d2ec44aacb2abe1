"""Train each checkers method for the same time with several seeds, and make the manual's table and figure.

The runs execute in parallel, on one core each. Finished runs are kept in --out, so an interrupted command continues
where it stopped. Delete that folder after changing the code or the input files.
"""

import argparse
import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import selfplay
from search.support.threads import available_cores, result_of
from selfplay.matches.statistics import mean_score, score_interval
from selfplay.reporting.figures import drawing
from selfplay.tournaments.figure import draw_cross_table

VARIANTS: dict[str, dict[str, Any]] = {
    "population": {"scheme": "lamarckian", "anneal": 180},
    "selection off": {"scheme": "lamarckian", "anneal": 180, "selection": "chance", "title_games": 0},
    "learning off": {"scheme": "lamarckian", "anneal": 180, "learning_rate": 0, "mutation": 0.02},
    "td": {"method": "td"},
    "evolve": {"method": "evolve"},
    "samuel": {"method": "samuel"},
    "fogel": {"method": "fogel"},
    "book": {"method": "book"},
}
BASELINES = ("material", "heuristic")
TIME_SHARES = (1 / 9, 1 / 3, 2 / 3, 1)  # The champion is measured after each of these shares of the training time.
DEPTH = 4

# A curve has one point per measurement: the seconds, generations and games so far, and the counts of game-pair results
# against each baseline.
Curve = list[dict[str, Any]]


def folder_of(flags: argparse.Namespace, variant: str, seed: int) -> Path:
    """Return the folder of one variant's run with one seed."""
    return flags.out / f"{flags.minutes:g}-minutes" / f"{variant.replace(' ', '-')}-{seed}"


def train(flags: argparse.Namespace, variant: str, seed: int) -> Curve:
    """Train one variant in stages, and return its learning curve. Matches between the stages are not timed."""
    folder = folder_of(flags, variant, seed)
    if (done := folder / "curve.json").exists():
        return json.loads(done.read_text())
    shutil.rmtree(folder, ignore_errors=True)
    settings = VARIANTS[variant] | ({"book": flags.book} if variant == "book" else {})
    curve: Curve = []
    minutes = 0.0
    for share in TIME_SHARES:
        options = {"out": folder, "resume": bool(curve), "minutes": max(share * flags.minutes - minutes, 0)}
        run = selfplay.run_training("checkers", seed=seed, yardstick_games=0, workers=1, **options, **settings)
        if run.interrupted:
            raise KeyboardInterrupt
        match_flags = {"depth": DEPTH, "openings": flags.openings, "workers": 1}
        pairs = {rival: selfplay.play_match(run.best, rival, **match_flags).pairs for rival in BASELINES}
        curve.append({"seconds": run.seconds, "generations": run.generations, "games": run.games, **pairs})
        minutes = run.seconds / 60
    done.write_text(json.dumps(curve))
    print(f"{variant}, seed {seed}: {mean_score(curve[-1]['material']):.3f} against material", flush=True)
    return curve


def print_table(curves: dict[str, list[Curve]], elos: np.ndarray, minutes: float) -> None:
    """Print a Markdown table of each variant's scores against the baselines, and its Elo for each seed."""

    def score(runs: list[Curve], stage: int, rival: str) -> str:
        """Format the pooled score, its interval for these runs' games, and each run's own score."""
        pairs = np.sum([run[stage][rival] for run in runs], axis=0).tolist()
        pooled = "{:.3f} ({:.3f}-{:.3f})".format(mean_score(pairs), *score_interval(pairs))
        return f"{pooled}; {' '.join(f'{mean_score(run[stage][rival]):.2f}' for run in runs)}"

    early = 60 * minutes * TIME_SHARES[1]
    print(f"| Method | Games | `material`, at {early:.0f} s | `material` | `heuristic` | Elo, by seed |")
    print("|---|---|---|---|---|---|")
    for (variant, runs), by_seed in zip(curves.items(), elos.T, strict=True):
        games = f"{np.mean([run[-1]['games'] for run in runs]):,.0f}"
        scores = (score(runs, 1, "material"), score(runs, -1, "material"), score(runs, -1, "heuristic"))
        print(f"| {variant} | {games} | {' | '.join(scores)} | {'; '.join(f'{elo:+z.0f}' for elo in by_seed)} |")


def draw(curves: dict[str, list[Curve]], cross_table: np.ndarray, path: Path) -> None:
    """Save a figure with the learning curves against each baseline, and the tournament's cross table."""
    with drawing(path, 13, 4.9) as figure:
        *panels, table = figure.subplots(1, 3, width_ratios=(1, 1, 1.1))
        for axes, rival in zip(panels, BASELINES, strict=True):
            for variant, runs in curves.items():
                seconds = np.mean([[point["seconds"] for point in run] for run in runs], axis=0)
                scores = np.array([[mean_score(point[rival]) for point in run] for run in runs])
                axes.plot(seconds, scores.mean(axis=0), "o--" if variant.endswith("off") else "o-", ms=3, label=variant)
                axes.fill_between(seconds, scores.min(axis=0), scores.max(axis=0), alpha=0.13)
            axes.set(xlim=0, ylim=(0, 1.01), xlabel="seconds of training on one core")
            axes.set_title(f"Against {rival}: the seeds' mean and range")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(curves))
        draw_cross_table(table, list(curves), cross_table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--book", help="a file of masters' games; without it the book method is skipped")
    parser.add_argument("--openings", help="a file of openings for the matches (default: generated openings)")
    parser.add_argument("--minutes", type=float, default=1.5)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--out", type=Path, default=Path("checkpoints/methods"))
    parser.add_argument("--figure", type=Path, default=Path(__file__).parent.parent / "docs" / "methods.png")
    flags = parser.parse_args()
    for path in filter(None, (flags.book, flags.openings)):
        if not Path(path).is_file():
            parser.error(f"there is no file {path}")
    variants = [variant for variant in VARIANTS if flags.book or variant != "book"]
    with ProcessPoolExecutor(available_cores(), get_context("spawn")) as pool:
        started = {
            (variant, seed): pool.submit(train, flags, variant, seed) for seed in flags.seeds for variant in variants
        }
        try:
            curves = {variant: [result_of(started[variant, seed]) for seed in flags.seeds] for variant in variants}
        finally:
            pool.shutdown(cancel_futures=True)
    tournaments = [
        selfplay.play_tournament(
            [folder_of(flags, each, seed) for each in variants], depth=DEPTH, openings=flags.openings
        )
        for seed in flags.seeds
    ]
    print_table(curves, np.array([[rating.elo for rating in each.ratings] for each in tournaments]), flags.minutes)
    draw(curves, np.mean([np.array(each.cross_table, float) for each in tournaments], axis=0), flags.figure)


if __name__ == "__main__":
    main()
