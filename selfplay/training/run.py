"""`run_training` starts or resumes the training of a model, and saves its checkpoints. `loop.py` does the rest."""

import functools
import math
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from models.checkpoint import Checkpoint
from search.errors import SelfplayError
from search.game import Game
from search.games import game_named, load_game
from search.support.files import user_path
from search.support.tensor_files import MAX_FILE_BYTES
from search.support.threads import Workers
from selfplay.learners.gradient import find_device, one_torch_thread
from selfplay.learners.registry import LEARNERS, settings_from
from selfplay.learners.settings import Settings
from selfplay.learners.tools import LearnerTools
from selfplay.matches.batch import open_executor
from selfplay.matches.result import MatchResult
from selfplay.training import gating
from selfplay.training.loop import check_minutes, run_generations
from selfplay.training.network_monitor import NetworkMonitor
from selfplay.training.presets import preset_file
from selfplay.training.progress import ANCESTORS_KEPT
from selfplay.training.run_folder import RunFolder, RunState, is_kept, read_settings
from selfplay.training.trainer import Trainer

MAX_GENERATION_BYTES = 2**31  # the most memory that one generation's positions may take
USUAL_PLIES = 200  # the length of a game that is assumed when estimating that memory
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
    preset: str | None = None,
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
        preset: The name of a set of settings that ships with the package, such as "champion". `config` and keyword
            arguments override it.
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
    check_minutes(minutes)
    flags = {name: value for name, value in settings.items() if value is not None}
    given = {} if preset is None else read_settings(preset_file(preset))
    given |= ({} if config is None else read_settings(user_path(config))) | flags
    if resume and out is None and isinstance(game, str | os.PathLike) and RunFolder(user_path(game)).holds_run:
        game, out = None, game
    if game is not None:
        given["game"] = load_game(game).name
    path = None if out is None else user_path(out)
    torch_device = find_device(device)

    with open_executor(workers, cluster) as pool, one_torch_thread(), ExitStack() as held:
        if resume:
            name = game_named(str(given["game"])).name if "game" in given else None
            folder = RunFolder.find(path, name, [given["method"]] if "method" in given else LEARNERS)
            held.enter_context(folder.locked())
            state, saved = folder.load()
        chosen = _resumed_settings(saved, given, folder) if resume else settings_from(given, flags)
        tools = _ready_tools(chosen, pool, torch_device)
        trainer = Trainer(chosen, tools, LEARNERS[chosen.method](chosen, tools))
        monitor = NetworkMonitor(trainer, chosen, tools, pool)
        if not resume:  # the folder is made last, so that a mistake or a Ctrl-C during compilation leaves nothing
            state = trainer.first_state()
            folder = held.enter_context(RunFolder.claim(path, chosen))

        # A time limit replaces the default number of generations, but not a number that the user gave.
        last = chosen.generations if minutes is None or "generations" in given else math.inf
        save = functools.partial(_save_checkpoints, chosen, tools, folder)
        state, interrupted = run_generations(trainer, monitor, folder, state, last, minutes, progress, save)

        counts = (state.generation, state.games, state.seconds)
        scores, findings = dict[str, MatchResult](), dict[str, float]()
        try:
            if not interrupted:
                scores, findings = monitor.measure(state).matches, trainer.learner.findings(state.champions[-1])
        except KeyboardInterrupt:
            interrupted = True
        return TrainingResult(chosen.game, folder.path, folder.best, *counts, scores, findings, interrupted)


def _ready_tools(settings: Settings, workers: Workers, device: torch.device) -> LearnerTools:
    """Build the learner tools, and use them once, so that every kernel is compiled before any clock starts."""
    _check_size(settings)
    tools, rng = LearnerTools(settings, workers, device), np.random.default_rng(0)
    _, played = tools.play(tools.random_weights(rng)[None], np.zeros((1, 2), int), 1, rng)
    tools.model().score_features(tools.game.features(played.states[:1])).sum().backward()
    tools.training_set(played, 1.0)
    tools.output_size(tools.random_weights(rng), played)
    return tools


def _check_size(settings: Settings) -> None:
    """Refuse a run whose state could be written but never read back, or whose games would not fit in memory."""
    game = game_named(settings.game)
    game_bytes = min(game.max_plies, USUAL_PLIES) * game.state_words * np.int64().nbytes
    if (games := getattr(settings, "generation_games", 0)) * game_bytes > MAX_GENERATION_BYTES:
        raise SelfplayError(
            f"{games:,} games of {game.name} would not fit in memory: "
            f"the limit for generation_games is {MAX_GENERATION_BYTES // game_bytes:,}"
        )
    size = settings.new_model().vector().nbytes * (settings.network_count + gating.CHAMPIONS_KEPT + ANCESTORS_KEPT + 1)
    if size > MAX_FILE_BYTES:
        raise SelfplayError(
            f"the run's state would take {size:,} bytes, over {MAX_FILE_BYTES:,}: lower population or hidden"
        )


def _resumed_settings(saved: dict[str, Any], given: dict[str, Any], folder: RunFolder) -> Settings:
    """Merge the given settings into a run's saved ones, and refuse any change outside `MAY_CHANGE`."""
    saved = {**settings_from(saved).earlier_defaults, **saved}
    before = settings_from(saved).by_name()
    if "game" in given:
        given = given | {"game": game_named(str(given["game"])).name}
    folder.check_unchanged(before, {name: value for name, value in given.items() if name not in MAY_CHANGE})
    return settings_from({**saved, **given})


def _save_checkpoints(settings: Settings, tools: LearnerTools, folder: RunFolder, state: RunState) -> None:
    """Save the champion as `best`, and under its generation's number if that generation is kept."""
    origin = {"generation": state.generation, "crowned": state.crowned, "games": state.games}
    kept = {name: value for name, value in settings.by_name().items() if name != "generations"}
    checkpoint = Checkpoint(tools.model(state.champions[-1]), {**origin, "settings": kept})
    checkpoint.save(folder.best)
    if is_kept(state.generation, state.generation):
        checkpoint.save(folder.generation(state.generation))
        folder.prune_checkpoints(state.generation)
