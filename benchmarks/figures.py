"""Draw the manual's figures from a run's TensorBoard events.

Train it with --measure-every 10, for smooth curves. Usage: python benchmarks/figures.py RUN_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

DOCS = Path(__file__).parent.parent / "docs"


def main(run: str) -> None:
    events = EventAccumulator(run, size_guidance={"scalars": 0, "images": 0})
    events.Reload()

    def curve(tag: str) -> list[float]:
        return [event.value for event in events.Scalars(tag)]

    times = np.array([event.wall_time for event in events.Scalars("score/material")])
    minutes = (times - times[0]) / 60
    figure = Figure(figsize=(8, 3.4), dpi=110, layout="constrained")
    axes = figure.add_subplot(xlabel="minutes of self-play on two cores", ylabel="score at depth 4", ylim=(0, 1.02))
    for rival in ("random", "material", "heuristic"):
        axes.plot(minutes, curve(f"score/{rival}"), label=f"against {rival}")
        low, high = (curve(f"score_interval/{rival}_{end}") for end in ("low", "high"))
        axes.fill_between(minutes, low, high, alpha=0.15)
    axes.axhline(0.5, color="0.6", linewidth=0.8, linestyle=":")
    axes.set_xlim(0, minutes[-1])
    axes.set_title("Checkers from random weights: the champion so far, with 95% intervals", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(DOCS / "learning-curve.png")

    steps = [event.step for event in events.Scalars("progress/rating")]
    figure = Figure(figsize=(8, 3), dpi=110, layout="constrained")
    axes = figure.add_subplot(xlabel="generation", ylabel="progress/rating")
    axes.plot(steps, curve("progress/rating"), ".-")
    low, high = (curve(f"progress_interval/rating_{end}") for end in ("low", "high"))
    axes.fill_between(steps, low, high, alpha=0.15)
    axes.set_title("The champion's rating on the ladder of mcts, in checkers", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "progress.png")

    for tag in ("piece_values", "family_tree"):
        (DOCS / f"{tag.replace('_', '-')}.png").write_bytes(events.Images(tag)[-1].encoded_image_string)


if __name__ == "__main__":
    main(*sys.argv[1:])
