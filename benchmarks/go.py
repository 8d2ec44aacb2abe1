"""Train Go on three boards for ten minutes each, match the champions against GNU Go, and draw the manual's figure.

Finished runs and matches are kept under --out, so an interrupted benchmark can be started again.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import selfplay

DOCS = Path(__file__).parent.parent / "docs"
# Black leads by 25 on 5x5 with best play, and is thought to lead by 9 on 7x7 and by 7 on 9x9.
BOARDS = {"go-5-k24.5": "5x5, komi 24.5", "go-7-k9": "7x7, komi 9", "go-9-k7": "9x9, komi 7"}
GAMES = {"go-5-k24.5": 50, "go-7-k9": 24, "go-9-k7": 16}  # GNU Go is slow on the larger boards
# GNU Go is made to play on to the end, because it may resign a game that it could still win on komi.
GNU_GO = "engine:gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko --never-resign --level {}"
LEVELS = (1, 10)
MINUTES, MS = 10, 50


def measure(game: str, level: int, out: Path) -> dict[str, float]:
    """Return the score of the game's champion against one level, training it first if need be."""
    run, saved = out / game, out / f"{game}-level-{level}.json"
    if not run.exists():
        selfplay.run_training(game, out=run, minutes=MINUTES, workers=1, yardstick_games=0)
    if not saved.exists():
        options: dict[str, Any] = {
            "games": GAMES[game],
            "workers": 1,
            "record": saved.with_suffix(".sgf"),
            "overwrite": True,
        }
        match = selfplay.play_match(f"{run}@ms={MS}", f"{GNU_GO.format(level)}@timeout=120", game=game, **options)
        figures = {name: getattr(match, name) for name in ("score", "score_low", "score_high", "games")}
        saved.write_text(json.dumps(figures | {"forfeits": len(match.forfeits)}))
    print(game, f"level {level}:", saved.read_text(), flush=True)
    return json.loads(saved.read_text())


def draw(results: dict[int, list[dict[str, float]]]) -> None:
    figure = Figure(figsize=(7, 3.4), dpi=110, layout="constrained")
    axes = figure.add_subplot(ylabel="score against GNU Go", ylim=(-0.02, 1.02), xlim=(-0.4, len(BOARDS) - 0.6))
    for shift, (level, found) in zip((-0.05, 0.05), results.items(), strict=True):
        scores = [each["score"] for each in found]
        errors = [[abs(each[end] - each["score"]) for each in found] for end in ("score_low", "score_high")]
        axes.errorbar(
            [x + shift for x in range(len(found))], scores, errors, fmt="o-", capsize=4, label=f"level {level}"
        )
    axes.axhline(0.5, color="0.6", linewidth=0.8, linestyle=":")
    axes.set_xticks(range(len(BOARDS)), list(BOARDS.values()))
    axes.set_title(f"Go after {MINUTES} minutes of training on one core, with 95% intervals", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(DOCS / "go.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(BOARDS), help="the figure is drawn only with all three")
    parser.add_argument("--out", type=Path, default=Path("checkpoints/go"))
    flags = parser.parse_args()
    results = {level: [measure(game, level, flags.out) for game in flags.games] for level in LEVELS}
    if flags.games == list(BOARDS):
        draw(results)


if __name__ == "__main__":
    main()
