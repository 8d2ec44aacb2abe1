"""Starting, resuming and stopping a training run."""

import math
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from search.errors import CheckpointError, SelfplayError, check_range, quoted
from search.files import user_path
from search.game import Game
from search.games import game_named, load_game
from search.progress import lasting_bar
from selfplay.learners.gradient import find_device, one_torch_thread
from selfplay.learners.registry import settings_from
from selfplay.learners.settings import Settings
from selfplay.matches.batch import open_executor
from selfplay.matches.result import MatchResult
from selfplay.training.baselines import HEADLINE
from selfplay.training.run import Run
from selfplay.training.run_folder import RunFolder, RunState, read_settings

MAX_MINUTES = 10**7
MAY_CHANGE = ("generations", "book")  # on resuming; a book may have moved, and its learner checks what it holds


@dataclass(frozen=True)
class TrainingResult:
    game: str
    folder: Path
    best: Path
    generations: int  # this and the next two count the whole run, earlier sittings included
    games: int
    seconds: float
    yardsticks: Mapping[str, MatchResult]  # the champion's latest matches for the curves
    findings: Mapping[str, float]  # figures that only this method has
    interrupted: bool

    def report(self) -> dict[str, Any]:
        """Every figure by name, as `selfplay train --json` prints them."""
        counts = {name: getattr(self, name) for name in ("game", "generations", "games", "seconds", "interrupted")}
        scores = {name: match.report() for name, match in self.yardsticks.items()}
        return {"best": str(self.best), "folder": str(self.folder), **counts, "yardsticks": scores, **self.findings}


def run_training(
    game: Game | str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    config: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> TrainingResult:
    """Train a player. The arguments are the flags of `selfplay train`. Ctrl-C ends the run at its last generation."""
    if minutes is not None:
        check_range("minutes", minutes, 0, MAX_MINUTES, whole=False)
    flags = {name: value for name, value in settings.items() if value is not None}
    given = ({} if config is None else read_settings(user_path(config))) | flags
    if resume and out is None and isinstance(game, str | os.PathLike) and RunFolder(user_path(game)).holds_run:
        game, out = None, game
    if game is not None:
        given["game"] = load_game(game).name
    path = None if out is None else user_path(out)
    torch_device = find_device(device)

    with open_executor(workers, cluster) as pool, one_torch_thread(), ExitStack() as held:
        if resume:
            name = game_named(str(given["game"])).name if "game" in given else None
            folder = RunFolder.find(path, name, given.get("method"))
            held.enter_context(folder.locked())
            state, saved = folder.load()
            run = Run(_resumed_settings(saved, given, flags, folder), pool, torch_device)
            if not run.fits(state):
                raise CheckpointError(f"the run in {folder.path} is damaged: its weights do not fit its settings")
        else:
            # The folder comes last, so that a mistake or a Ctrl-C during compilation leaves nothing behind.
            run = Run(settings_from(given, flags), pool, torch_device)
            state = run.first_state()
            folder = RunFolder.create(path, run.settings.game, run.settings.method)
            held.enter_context(folder.locked())
            folder.check_unused()
        # A time limit alone is the only limit.
        last = run.settings.generations if minutes is None or "generations" in given else math.inf
        return _train(run, folder, state, last, math.inf if minutes is None else 60 * minutes, progress)


def _resumed_settings(
    saved: dict[str, Any], given: dict[str, Any], flags: Iterable[str], folder: RunFolder
) -> Settings:
    before = settings_from(saved).by_name()
    if "game" in given:
        given = given | {"game": game_named(str(given["game"])).name}
    for name in sorted(given.keys() & before.keys() - set(MAY_CHANGE), key=list(before).index):
        if given[name] != before[name]:
            raise SelfplayError(
                f"the run in {folder.path} has {name} {quoted(before[name])}, not {quoted(given[name])}: "
                "leave that setting out, or start a new run"
            )
    return settings_from({**saved, **given}, flags)


def _train(run: Run, folder: RunFolder, state: RunState, last: float, seconds: float, progress: bool) -> TrainingResult:
    interrupted = False
    try:
        curves, deadline = run.begin(state, folder), time.monotonic() + seconds
        with _progress_bar(state.generation, last, progress) as bar:
            while state.generation < last and time.monotonic() < deadline:
                state = run.advance(state, folder, curves)
                latest = run.latest_matches.get(HEADLINE)
                score = [f"{latest.score:.2f} against {HEADLINE}"] if latest else []
                speed = [f"{run.games_per_second:,.0f} games/s"] if run.games_per_second else []
                bar.set_postfix_str(", ".join(speed + score), refresh=False)
                bar.update()
    except KeyboardInterrupt:
        if not folder.holds_run:
            raise
        # It may have come in the middle of saving: the file says how far the run got.
        interrupted, (state, _) = True, folder.load()
        run.save(state, folder)
    counts = (state.generation, state.games, state.seconds)
    scores, findings = ({}, {}) if interrupted else (run.measure(state).matches, run.findings(state))
    return TrainingResult(run.settings.game, folder.path, folder.best, *counts, scores, findings, interrupted)


def _progress_bar(done: int, last: float, shown: bool) -> tqdm:
    if last == math.inf:
        return lasting_bar("generation {n_fmt} [{elapsed}{postfix}]", shown, None, done)
    shape = "generation {n_fmt}/{total_fmt} |{bar}| {elapsed}<{remaining}{postfix}"
    return lasting_bar(shape, shown, max(last, done), done)
