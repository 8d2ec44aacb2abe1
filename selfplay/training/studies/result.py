"""The result of a study, with its table, its CSV file and its figure."""

import hashlib
import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from search.support.figures import drawing, label
from search.support.files import check_writable, failing_to, write_atomically
from search.support.notebook import html_picture, html_text
from search.support.tables import csv_bytes, table_text, text_cell
from selfplay.matches.statistics import CONFIDENCE
from selfplay.training.studies.measurements import Measurements, Point
from selfplay.training.studies.plan import Plan, Terms

TABLE, CSV, FIGURE = "table.txt", "results.csv", "figure.png"
WRITTEN = ".written.sha256"  # lists every version of those that the study has written, as sha256sum does

_AXES = {"games": "training games", "seconds": "seconds of training"}
_BAR_SHIFT = 0.015  # each arm's intervals stand this much further right, so that none hides another
_TINY = 1e-12  # stands for the variance of equal scores
_COLOURS = 10  # in Matplotlib's cycle; further arms get dashed lines


@dataclass(frozen=True)
class Summary:
    """A summary is one arm's mean, over its seeds, at one point and against one opponent."""

    arm: str
    opponent: str
    point: int
    games: float
    seconds: float
    score: float
    score_low: float
    score_high: float
    by_seed: list[float]


@dataclass(frozen=True)
class StudyResult:
    """Every measurement of a study, and their means over the seeds. It shows itself in a notebook.

    Attributes:
        folder: The folder with the runs, and with `table.txt`, `results.csv` and `figure.png`.
        terms: The `game`, the budget in `games` or `minutes`, and how the runs were measured.
        differences: Each setting in which the arms differ, with its value by arm, or None where an arm lacks it.
        rows: The rows of the CSV file, as dictionaries: one for each arm, seed, point and opponent.
        summaries: The means, each with its `arm`, `opponent`, `point`, `games`, `seconds` and `score`, and with that
            score's interval over the seeds, from `score_low` to `score_high`. It is NaN for a single seed.
        untrained: The same for generation 0, where the figure begins.
        interrupted: Whether Ctrl-C stopped the study.

    Example:
        >>> import pathlib, selfplay
        >>> _ = pathlib.Path("one.toml").write_text('''
        ...     game = "tictactoe"
        ...     games = 20
        ...     points = 1
        ...     arms.td = {method = "td", generation_games = 20, epochs = 1}''')
        >>> [(each.arm, each.games, len(each.by_seed)) for each in selfplay.run_study("one.toml").summaries]
        [('td', 20.0, 3)]
    """

    folder: Path
    terms: Terms
    differences: dict[str, dict[str, Any]]
    rows: list[dict[str, Any]]
    summaries: list[Summary]
    untrained: list[Summary]
    interrupted: bool

    @staticmethod
    def of(plan: Plan, folder: Path, runs: Mapping[tuple[str, int], Measurements], stopped: bool) -> "StudyResult":
        """Gather the points of each arm and seed. Only finished runs count towards the summaries."""
        rows, summaries, untrained = [], [], []
        for arm in plan.arms:
            for seed in plan.seeds:
                for number, point in enumerate(runs[arm, seed].points, start=1):
                    counts = {"generations": point.generations, "games": point.games, "seconds": point.seconds}
                    where = {"arm": arm, "seed": seed, "point": number, **counts}
                    rows += [{**where, "opponent": name, "score": score} for name, score in point.scores.items()]
            finished = [runs[arm, seed] for seed in plan.seeds if len(runs[arm, seed].points) == plan.terms.points]
            for opponent in plan.opponents:
                if starts := [Point(0, 0, 0, run.untrained) for run in finished if opponent in run.untrained]:
                    untrained.append(_summary(arm, opponent, 0, starts))
            for number, points in enumerate(zip(*(run.points for run in finished), strict=True), start=1):
                summaries += [_summary(arm, opponent, number, points) for opponent in plan.opponents]
        return StudyResult(folder, plan.terms, plan.differences(), rows, summaries, untrained, stopped)

    def report(self) -> dict[str, Any]:
        """Return the result as `selfplay study --json` prints it.

        Returns:
            A dictionary of the attributes, and the paths of the `table`, the `csv` and the `figure`.
        """
        files = {"folder": "", "table": TABLE, "csv": CSV, "figure": FIGURE}
        return asdict(self) | {key: str(self.folder / name) for key, name in files.items()}

    def text(self) -> str:
        """Return a table of the settings in which the arms differ, and then one of their final scores."""
        last = [each for each in self.summaries if each.point == self.terms.points]
        rows = [
            (
                *(each.arm, each.opponent, f"{each.games:,.0f}", f"{each.seconds:.0f}", f"{each.score:.3f}"),
                f"{each.score_low:.3f} to {each.score_high:.3f}" if len(each.by_seed) > 1 else "needs two seeds",
                " ".join(f"{score:.3f}" for score in each.by_seed),
                _verdict(each, [other for other in last if other.opponent == each.opponent]),
            )
            for each in last
        ]
        heads = ("arm", "against", "games", "seconds", "score", "95% interval over seeds", "by seed", "beside the best")
        return f"{differences_text(self.differences)}\n\n{table_text(heads, rows, text_columns=(0, 1, 6, 7))}"

    def save(self, overwrite: bool = False) -> None:
        """Write the table, the CSV file and the figure into the study's folder.

        Args:
            overwrite: Whether to replace such a file even if the study did not write it, or it has been edited.
        """
        rows = ((row | {"opponent": text_cell(row["opponent"])}).values() for row in self.rows)
        files = {TABLE: f"{self.text()}\n".encode(), CSV: csv_bytes([self.rows[0], *rows]), FIGURE: self._picture()}
        # The list comes first and keeps its old lines, so that it covers the files wherever a crash comes.
        lines = _written(self.folder) | {_line_for(name, content) for name, content in files.items()}
        write_atomically(self.folder / WRITTEN, b"".join(sorted(lines)))
        check_results_writable(self.folder, overwrite)
        for name, content in files.items():
            write_atomically(self.folder / name, content)

    def _repr_html_(self) -> str:
        return html_text(self.text()) + (html_picture(self._picture(), "learning curves") if self.summaries else "")

    def _picture(self) -> bytes:
        """Draw the scores against each opponent in a row of two panels: by games, and by seconds."""
        arms, opponents = (dict.fromkeys(getattr(each, key) for each in self.summaries) for key in ("arm", "opponent"))
        points = self.untrained + self.summaries
        with drawing(picture := io.BytesIO(), 10.5, 0.7 + 3.4 * len(opponents)) as figure:
            panels = figure.subplots(len(opponents), len(_AXES), sharey=True, squeeze=False)
            for row, opponent in zip(panels, opponents, strict=True):
                row[0].set(ylabel=f"score against {label(opponent)}", ylim=(0, 1.01))
                for axes, (key, title) in zip(row, _AXES.items(), strict=True):
                    along = [getattr(each, key) for each in self.summaries]
                    axes.set_xscale("symlog", linthresh=min(filter(None, along), default=1), linscale=0.3)
                    axes.set(xlabel=f"{title} (log scale, after 0)", xticks=_ticks(along))
                    axes.xaxis.set_major_formatter("{x:,.10g}")
                    axes.minorticks_off()
                    axes.tick_params("x", labelrotation=45)  # long numbers would overlap
                    axes.grid(alpha=0.25)
                    for index, arm in enumerate(arms):
                        curve = [each for each in points if (each.arm, each.opponent) == (arm, opponent)]
                        _draw_curve(axes, curve, key, index)
            figure.legend(panels[0, 0].lines, arms, loc="outside right center")
            figure.suptitle(f"{Path(self.terms.game).name}: the mean over the seeds, with its 95% interval")
        return picture.getvalue()


def check_results_writable(folder: Path, overwrite: bool) -> None:
    """Apply `check_writable` to the files of results. One that is as the study wrote it may always be replaced."""
    for path in (folder / name for name in (TABLE, CSV, FIGURE)):
        with failing_to("read", path):
            is_ours = path.is_file() and _line_for(path.name, path.read_bytes()) in _written(folder)
        check_writable(path, overwrite or is_ours)


def set_aside_unlisted_results(folder: Path) -> None:
    """Rename the results of a release that kept no list of them, since any of them may have been edited."""
    with failing_to("write in", folder):
        for name in () if (folder / WRITTEN).exists() else (TABLE, CSV, FIGURE):
            if (folder / name).is_file() and not (earlier := folder / f"earlier-{name}").exists():
                (folder / name).rename(earlier)


def _written(folder: Path) -> set[bytes]:
    with failing_to("read", path := folder / WRITTEN):
        return set(path.read_bytes().splitlines(keepends=True)) if path.exists() else set()


def _line_for(name: str, content: bytes) -> bytes:
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n".encode()


def differences_text(differences: Mapping[str, Mapping[str, Any]]) -> str:
    """Return a table of the settings in which the arms differ."""
    if not differences:
        return "No setting differs between the arms."
    rows = [(name, *("-" if v is None else str(v) for v in by_arm.values())) for name, by_arm in differences.items()]
    table = table_text(("setting", *next(iter(differences.values()))), rows, text_columns=(0,))
    return f"The arms differ in these settings. A dash means that an arm has no such setting.\n\n{table}"


def _summary(arm: str, opponent: str, number: int, points: Sequence[Point]) -> Summary:
    """Average the seeds' points. The interval is Student's, which assumes that their scores are roughly normal."""
    from scipy.special import stdtrit

    scores, count = [point.scores[opponent] for point in points], len(points)
    mean, reach = float(np.mean(scores)), np.nan
    if count > 1:
        reach = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.std(scores, ddof=1) / count**0.5
    low, high = np.clip([mean - reach, mean + reach], 0, 1).tolist()
    games, seconds = np.mean([(point.games, point.seconds) for point in points], axis=0).tolist()
    return Summary(arm, opponent, number, games, seconds, mean, low, high, scores)


def _verdict(one: Summary, rivals: Sequence[Summary]) -> str:
    """Say whether an arm differs from the best, by Welch's test. Bonferroni's correction allows for picking that."""
    from scipy.special import stdtr

    if one is (best := max(rivals, key=lambda each: each.score)):
        return "best"
    counts = np.array([len(one.by_seed), len(best.by_seed)])
    if counts.min() < 2:
        return "needs two seeds"
    variances = np.maximum([np.var(each.by_seed, ddof=1) for each in (one, best)], _TINY) / counts
    freedom = variances.sum() ** 2 / np.sum(variances**2 / (counts - 1))
    p = min(2 * stdtr(freedom, (one.score - best.score) / variances.sum() ** 0.5) * math.comb(len(rivals), 2), 1)
    return f"{'worse' if p < 1 - CONFIDENCE else 'no clear difference'} (p = {p:.2g})"


def _ticks(along: Sequence[float]) -> list[float]:
    """Return 0, and the round numbers in this range."""
    least = min(filter(None, along), default=1)
    ticks = (step * 10.0**power for power in range(-3, 13) for step in (1, 2, 5))
    return [0, *([tick for tick in ticks if least <= tick <= max(along)] or [float(f"{least:.2g}")])]


def _draw_curve(axes: Any, curve: Sequence[Summary], key: str, index: int) -> None:
    along, colour = [getattr(each, key) for each in curve], f"C{index}"
    axes.plot(along, [each.score for each in curve], "o-" if index < _COLOURS else "o--", color=colour, markersize=3)
    lows, highs = [each.score_low for each in curve], [each.score_high for each in curve]
    shift = _BAR_SHIFT * (index % _COLOURS) * (len(curve) > 1)  # a lone point's axis may be narrower than that
    axes.vlines(np.multiply(along, 1 + shift), lows, highs, color=colour, alpha=0.5)
