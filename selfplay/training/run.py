"""A training run from start to end: starting or resuming it, the loop over its generations, and saving them."""

import math
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from models.checkpoint import Checkpoint
from search.errors import CheckpointError, SelfplayError, check_range, quoted
from search.game import Game
from search.games import game_named, load_game
from search.support.files import user_path
from search.support.progress import lasting_bar
from search.support.threads import interrupts_held
from selfplay.learners.gradient import find_device, one_torch_thread
from selfplay.learners.registry import settings_from
from selfplay.learners.settings import Settings
from selfplay.matches.batch import open_executor
from selfplay.matches.result import MatchResult
from selfplay.training.monitor import Monitor
from selfplay.training.run_folder import RunFolder, RunState, is_kept, read_settings
from selfplay.training.trainer import Trainer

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
            trainer = Trainer(_resumed_settings(saved, given, flags, folder), pool, torch_device)
            monitor = Monitor(trainer, pool)
            if not trainer.fits(state):
                raise CheckpointError(f"the run in {folder.path} is damaged: its weights do not fit its settings")
        else:
            # The folder comes last, so that a mistake or a Ctrl-C during compilation leaves nothing behind.
            trainer = Trainer(settings_from(given, flags), pool, torch_device)
            monitor, state = Monitor(trainer, pool), trainer.first_state()
            folder = RunFolder.create(path, trainer.settings.game, trainer.settings.method)
            held.enter_context(folder.locked())
            folder.check_unused()
        # A time limit alone is the only limit.
        last = trainer.settings.generations if minutes is None or "generations" in given else math.inf
        return _train(trainer, monitor, folder, state, last, math.inf if minutes is None else 60 * minutes, progress)


def _train(
    trainer: Trainer, monitor: Monitor, folder: RunFolder, state: RunState, last: float, seconds: float, progress: bool
) -> TrainingResult:
    """Make generations until number `last` is made, the `seconds` are up, or Ctrl-C is pressed."""
    interrupted = False
    try:
        with interrupts_held():  # this also repairs whatever an earlier invocation left half written
            _save(trainer, state, folder)
            folder.save_settings(trainer.settings)
        monitor.start(state, folder.path)
        deadline = time.monotonic() + seconds
        with _progress_bar(state.generation, last, progress) as bar:
            while state.generation < last and time.monotonic() < deadline:
                began = time.perf_counter()
                generation = trainer.next_generation(state)
                monitor.log(generation)  # before saving, so that a stop in between leaves no gap in the curves
                state = replace(generation.state, seconds=state.seconds + time.perf_counter() - began)
                folder.keep_state()
                _save(trainer, state, folder)
                bar.set_postfix_str(monitor.status(generation), refresh=False)
                bar.update()
    except KeyboardInterrupt:
        if not folder.holds_run:
            raise
        # It may have come in the middle of saving: the file says how far the run got.
        interrupted, (state, _) = True, folder.load()
        _save(trainer, state, folder)
    counts = (state.generation, state.games, state.seconds)
    scores = {} if interrupted else monitor.measure(state).matches
    findings = {} if interrupted else trainer.learner.findings(state.champions[-1])
    return TrainingResult(trainer.settings.game, folder.path, folder.best, *counts, scores, findings, interrupted)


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


def _save(trainer: Trainer, state: RunState, folder: RunFolder) -> None:
    """Save the state, and then the checkpoints, which can be made again from it."""
    folder.save(state, trainer.settings)
    origin = {"generation": state.generation, "crowned": state.crowned, "games": state.games}
    settings = {name: value for name, value in trainer.settings.by_name().items() if name != "generations"}
    checkpoint = Checkpoint(trainer.tools.model(state.champions[-1]), {**origin, "settings": settings})
    checkpoint.save(folder.best)
    if is_kept(state.generation, state.generation):
        checkpoint.save(folder.generation(state.generation))
        folder.thin(state.generation)


def _progress_bar(done: int, last: float, shown: bool) -> tqdm:
    if last == math.inf:
        return lasting_bar("generation {n_fmt} [{elapsed}{postfix}]", shown, None, done)
    shape = "generation {n_fmt}/{total_fmt} |{bar}| {elapsed}<{remaining}{postfix}"
    return lasting_bar(shape, shown, max(last, done), done)
