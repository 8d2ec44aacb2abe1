"""This module runs training from start to end: it starts or resumes a run, loops over generations, and saves them."""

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
from selfplay.training.progress import first_progress
from selfplay.training.run_folder import RunFolder, RunState, is_kept, read_settings
from selfplay.training.trainer import Trainer

MAX_MINUTES = 10**7
# Only these settings may change when a run resumes. A book's file may have moved, and its learner checks the contents.
MAY_CHANGE = ("generations", "book")


@dataclass(frozen=True)
class TrainingResult:
    """A training result says where a run is saved, how far it got, and how strong its champion is.

    The counts cover the whole run, including what was done before it was resumed.

    Attributes:
        game: The name of the game.
        folder: The run's folder.
        best: The champion's checkpoint file, which can be given wherever a player is expected.
        generations: The number of generations completed.
        games: The number of training games played. Gating and measurement games are not counted.
        seconds: The time spent on those generations.
        yardsticks: The champion's `MatchResult` against each fixed baseline, by the baseline's name. It is empty if the
            run was interrupted or `yardstick_games` is 0.
        findings: Extra figures from the learning method, by name. Only the method `book` has any.
        interrupted: Whether Ctrl-C stopped the run.

    Example:
        >>> import selfplay
        >>> run = selfplay.run_training(
        ...     "tictactoe", generations=1, generation_games=24, epochs=1, yardstick_games=4, verify_positions=0
        ... )
        >>> run.generations, run.games, run.best.name
        (1, 24, 'best.safetensors')
        >>> run.yardsticks["random"].games
        4
    """

    game: str
    folder: Path
    best: Path
    generations: int
    games: int
    seconds: float
    yardsticks: Mapping[str, MatchResult]
    findings: Mapping[str, float]
    interrupted: bool

    def report(self) -> dict[str, Any]:
        """Return the result as `selfplay train --json` prints it.

        Returns:
            A dictionary of the attributes. Paths are strings, matches are their own reports, and each of the `findings`
                has a key of its own.
        """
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
    """Train a player by self-play, as `selfplay train` does.

    The run is saved after every generation. After Ctrl-C the function returns normally, with `interrupted` set.

    Args:
        game: A `Game`, a game's name, or the path of a game's Python file. The default is checkers, or the run's own
            game when resuming. With `resume`, this may be the run's folder instead.
        out: The run's folder. The default is `checkpoints/GAME-METHOD`, with a number added if that is taken.
        resume: Whether to continue the run in `out`. Without `out`, the most recently saved run in `checkpoints`
            continues. Only the settings `generations` and `book` may differ from the saved ones.
        config: A TOML file of settings. Keyword arguments override it.
        minutes: A time limit, which is checked between generations. With it, the number of generations is unlimited
            unless `generations` is also given.
        workers: The number of threads. The default is one per core. It does not affect the weights.
        device: The torch device for gradient steps, such as "cuda". Games are always played on the CPU.
        cluster: The address of a Dask scheduler whose workers play the games.
        progress: Whether to show a progress bar.
        **settings: Any other flag that `selfplay train --help` lists, with underscores for hyphens, except `json`.
            Every method takes `method`, `model`, `generations`, `seed`, `depth`, `opening_plies`, `variety`,
            `match_depth`, `title_games`, `yardstick_games`, `measure_every` and `verify_positions`. Each method adds
            its own, declared in its module in `selfplay.learners`, and each model adds those in `models.settings`. A
            value of None counts as not given.

    Returns:
        A `TrainingResult`, whose `best` is the champion's checkpoint.

    Raises:
        SelfplayError: A setting is unknown or out of range, the folder cannot be used, or learning diverged.
        CheckpointError: The run to resume is damaged.

    Example:
        >>> import selfplay
        >>> tiny = dict(generation_games=24, epochs=1, yardstick_games=0, verify_positions=0)
        >>> selfplay.run_training("tictactoe", out="run", generations=1, **tiny).generations
        1
        >>> selfplay.run_training(out="run", resume=True, generations=2).games
        48
    """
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
            # The folder is made last, so that a mistake or a Ctrl-C during compilation leaves nothing behind.
            trainer = Trainer(settings_from(given, flags), pool, torch_device)
            monitor, state = Monitor(trainer, pool), trainer.first_state()
            folder = RunFolder.create(path, trainer.settings.game, trainer.settings.method)
            held.enter_context(folder.locked())
            folder.check_unused()
        # A time limit replaces the default number of generations, but not a number that the user gave.
        last = trainer.settings.generations if minutes is None or "generations" in given else math.inf
        return _train(trainer, monitor, folder, state, last, math.inf if minutes is None else 60 * minutes, progress)


def _train(
    trainer: Trainer, monitor: Monitor, folder: RunFolder, state: RunState, last: float, seconds: float, progress: bool
) -> TrainingResult:
    """Make generations until number `last` is made, the `seconds` are up, or Ctrl-C is pressed."""
    interrupted = False
    state = replace(state, progress=state.progress or first_progress(state))  # a new run has none, nor has version 1
    try:
        with interrupts_held():  # this also repairs whatever an earlier invocation left half written
            _save(trainer, state, folder)
            folder.save_settings(trainer.settings)
        monitor.start(state, folder.path)
        deadline = time.monotonic() + seconds
        with _progress_bar(state.generation, last, progress) as bar:
            while state.generation < last and time.monotonic() < deadline:
                generation, began = trainer.next_generation(state), time.perf_counter()
                state = monitor.log(generation)  # before saving, so that a stop in between leaves no gap in the curves
                state = replace(state, seconds=state.seconds + time.perf_counter() - began)
                folder.back_up_state()
                _save(trainer, state, folder)
                bar.set_postfix_str(monitor.status(generation, state), refresh=False)
                bar.update()
    except KeyboardInterrupt:
        if not folder.holds_run:
            raise
        # Ctrl-C may have come in the middle of saving, so only the state file knows how far the run got.
        interrupted, (state, _) = True, folder.load()
        _save(trainer, state, folder)
    counts = (state.generation, state.games, state.seconds)
    scores = {} if interrupted else monitor.measure(state).matches
    findings = {} if interrupted else trainer.learner.findings(state.champions[-1])
    return TrainingResult(trainer.settings.game, folder.path, folder.best, *counts, scores, findings, interrupted)


def _resumed_settings(
    saved: dict[str, Any], given: dict[str, Any], flags: Iterable[str], folder: RunFolder
) -> Settings:
    """Merge the given settings into a run's saved ones, and refuse any change outside `MAY_CHANGE`."""
    before = settings_from(saved).by_name()
    if "game" in given:
        given = given | {"game": game_named(str(given["game"])).name}
    for name in sorted(given.keys() & before.keys() - set(MAY_CHANGE), key=list(before).index):
        if given[name] != before[name]:
            raise SelfplayError(
                f"the run in {folder.path} has {name} {quoted(before[name])}, not {quoted(given[name])}: "
                "leave that setting out, or start a new run"
            )
    # A run of version 0.1 saved settings that its model does not have, and repeating those is no mistake.
    return settings_from({**saved, **given}, [name for name in flags if given[name] != saved.get(name)])


def _save(trainer: Trainer, state: RunState, folder: RunFolder) -> None:
    """Save the run's state, and then its checkpoints. If that is interrupted, the state can rebuild the checkpoints."""
    folder.save(state, trainer.settings)
    origin = {"generation": state.generation, "crowned": state.crowned, "games": state.games}
    settings = {name: value for name, value in trainer.settings.by_name().items() if name != "generations"}
    checkpoint = Checkpoint(trainer.tools.model(state.champions[-1]), {**origin, "settings": settings})
    checkpoint.save(folder.best)
    if is_kept(state.generation, state.generation):
        checkpoint.save(folder.generation(state.generation))
        folder.prune_checkpoints(state.generation)


def _progress_bar(done: int, last: float, shown: bool) -> tqdm:
    if last == math.inf:
        return lasting_bar("generation {n_fmt} [{elapsed}{postfix}]", shown, None, done)
    shape = "generation {n_fmt}/{total_fmt} |{bar}| {elapsed}<{remaining}{postfix}"
    return lasting_bar(shape, shown, max(last, done), done)
