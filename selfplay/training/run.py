"""`run_training` starts or resumes the training of a model. `generation.py` does the rest."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from search.errors import SelfplayError
from search.game import Game
from search.games import game_named, is_game
from search.support.files import user_path
from search.support.notebook import html_table
from search.support.threads import Workers
from search.support.user_files import is_python_file
from selfplay.matches.batch import open_executor
from selfplay.matches.result import MatchResult
from selfplay.players.specs import Spec
from selfplay.training import gating
from selfplay.training.budget import Budget
from selfplay.training.generation import Trainer, first_state
from selfplay.training.learners import gradient
from selfplay.training.learners.checks import check_first_candidate, check_size
from selfplay.training.learners.gradient import find_device, one_torch_thread
from selfplay.training.learners.network import Network
from selfplay.training.learners.registry import LEARNERS, learner_named
from selfplay.training.learners.settings import Settings
from selfplay.training.learners.tools import Initialiser, LearnerTools
from selfplay.training.monitoring.ladder import LadderRating
from selfplay.training.monitoring.network_monitor import NetworkMonitor
from selfplay.training.monitoring.progress import ANCESTORS_KEPT
from selfplay.training.request import TrainingRequest
from selfplay.training.run_folder import RunFolder
from selfplay.training.saved_run import load_run


@dataclass(frozen=True)
class TrainingResult:
    """Where a run is saved, how far it got, and how strong its champion is.

    The counts cover the whole run, including what was done before it was resumed.

    Attributes:
        game: The name of the game.
        folder: The run's folder.
        best: The champion's checkpoint file, which can be given wherever a player is expected.
        generations: The number of generations completed.
        games: The number of training games played. Gating and measurement games are not counted.
        seconds: The time spent on those generations.
        seconds_by_phase: The parts of that time which went on `play`, `learn`, `select`, `measure` and `save`.
        design: The champion's genes, by the names of their flags.
        rating: Its rating on the ladder of `mcts`, with `points`, `low` and `high`, or None if it has none.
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
    seconds_by_phase: Mapping[str, float]
    design: Mapping[str, Any]
    rating: LadderRating | None
    yardsticks: Mapping[str, MatchResult]
    findings: Mapping[str, float]
    interrupted: bool

    def report(self) -> dict[str, Any]:
        """Return the result as `selfplay train --json` prints it.

        Returns:
            A dictionary of the attributes. Paths are strings, matches are their own reports, and each of the `findings`
                has a key of its own.
        """
        names = ("game", "generations", "games", "seconds", "seconds_by_phase", "design", "interrupted")
        counts = {name: getattr(self, name) for name in names}
        scores = {name: match.report() for name, match in self.yardsticks.items()}
        strength = {"rating": self.rating and asdict(self.rating), "yardsticks": scores}
        return {"best": str(self.best), "folder": str(self.folder), **counts, **strength, **self.findings}

    def _repr_html_(self) -> str:
        rows = [(name, f"{match.score_text()} in {match.games} games") for name, match in self.yardsticks.items()]
        scores = html_table("The champion's score against each fixed baseline", rows) if rows else ""
        return load_run(self.folder)._repr_html_() + scores


def run_training(
    game: Game | str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    preset: str | None = None,
    config: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    games: int | None = None,
    pause_at: float = 1.0,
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
            continues. Only `generations`, `title_games` and `book` may differ from the saved settings.
        overwrite: Whether a new run may delete the one in `out`. Other files there are left alone.
        preset: The name of a set of settings that ships with the package, such as "champion". `config` and keyword
            arguments override it.
        config: A TOML file of settings. Keyword arguments override it.
        minutes: The time to train for, to which the whole schedule is fitted. With it, the number of generations is
            unlimited unless `generations` is also given.
        games: The whole run's training games, which work like `minutes`.
        pause_at: The share of that budget after which to stop. Resuming goes on with the same schedule.
        workers: The number of threads. The default is one per core. Without `minutes`, it changes no weight.
        device: The torch device for gradient steps, such as "cuda". Games are played on the CPU, except that a network
            that cannot be compiled evaluates its positions on this device too.
        cluster: The address of a Dask scheduler whose workers play the games.
        progress: Whether to show a progress bar.
        **settings: Any other flag that `selfplay train --help` lists, with underscores for hyphens, except `json`
            and `dry_run`.
            `model` may also be a `torch.nn.Module`, which is copied, or a function that builds one for a game. `method`
            may also be a subclass of `Learner`.
            A value of None counts as not given.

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
    budget = Budget(minutes, games, pause_at=pause_at)
    game, path = _game_and_folder(game, out, resume)
    request, torch_device = TrainingRequest(game, preset, config, settings), find_device(device)

    with request.explaining(), open_executor(workers, cluster) as pool, one_torch_thread(), ExitStack() as held:
        if resume:
            folder = _run_to_resume(request, path)
            held.enter_context(folder.locked())
            state, saved = folder.load()
        chosen, initialiser = (request.resumed_run(saved, folder), None) if resume else request.new_run()
        tools = _ready_tools(chosen, pool, torch_device, initialiser)
        learner = learner_named(chosen.method)(chosen, tools)
        monitor = NetworkMonitor(learner, chosen, tools, pool)
        if not resume:  # the folder is made last, so that a mistake or a Ctrl-C during compilation leaves nothing
            state = first_state(chosen, learner)
            check_first_candidate(state.champions[-1], chosen, tools)
            folder = held.enter_context(RunFolder.claim(path, chosen, overwrite))
        else:
            folder.copy_game_file(chosen)

        # A limit on time or games replaces the default number of generations, but not a number that the user gave.
        has_budget = minutes is not None or games is not None or (state.plan and state.plan.has_budget)
        if not has_budget or "generations" in request.given:
            budget = replace(budget, generations=chosen.generations)
        state, interrupted = Trainer(chosen, tools, learner, monitor, folder, pool.count).run(state, budget, progress)

        counts = (state.generation, state.games, state.seconds, state.seconds_by_phase)
        about = (chosen.with_design(state.champions[-1].design).design(), monitor.rating(state))
        scores, findings = dict[str, MatchResult](), dict[str, float]()
        try:
            if not interrupted:
                scores, findings = monitor.measure(state).matches, learner.findings(state.champions[-1].weights)
        except KeyboardInterrupt:
            interrupted = True
        return TrainingResult(chosen.game, folder.path, folder.best, *counts, *about, scores, findings, interrupted)


def training_settings(
    game: Game | Spec | None = None,
    *,
    out: Spec | None = None,
    resume: bool = False,
    preset: str | None = None,
    config: Spec | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Return every setting that `run_training` would use, as `selfplay train --dry-run` does. Nothing is written.

    Args:
        game: As for `run_training`.
        out: As for `run_training`.
        resume: As for `run_training`.
        preset: As for `run_training`.
        config: As for `run_training`.
        **settings: As for `run_training`.

    Returns:
        The settings by name, as the run's `settings.toml` would hold them.

    Example:
        >>> import selfplay
        >>> [selfplay.training_settings("checkers", method=name)["depth"] for name in ("td", "fogel")]
        [2, 4]
    """
    game, path = _game_and_folder(game, out, resume)
    request = TrainingRequest(game, preset, config, settings)
    if not resume:
        (chosen := request.new_run()[0]).new_model()  # this refuses a model that does not suit the game
        return chosen.by_name()
    folder = _run_to_resume(request, path)
    return request.resumed_run(folder.load()[1], folder).by_name()


def _game_and_folder(
    game: Game | Spec | None, out: Spec | None, resume: bool
) -> tuple[Game | Spec | None, Path | None]:
    """Return the game and the folder that the user named. To resume, the folder may stand in the game's place."""
    if resume and out is None and isinstance(game, str | os.PathLike) and not is_python_file(name := os.fspath(game)):
        path = user_path(name)
        if RunFolder(path).holds_run or ((path.is_dir() or len(path.parts) > 1) and not is_game(name)):
            game, out = None, game
    return game, None if out is None else user_path(out)


def _run_to_resume(request: TrainingRequest, path: Path | None) -> RunFolder:
    given = request.given
    name = game_named(str(given["game"])).name if "game" in given else None
    return RunFolder.find(path, name, [given["method"]] if "method" in given else LEARNERS)


def _ready_tools(settings: Settings, workers: Workers, device: torch.device, first: Initialiser | None) -> LearnerTools:
    """Build the learner tools, and use them once, so that every kernel is compiled before any clock starts."""
    check_size(settings, gating.CHAMPIONS_KEPT + ANCESTORS_KEPT + 1)
    tools, rng = LearnerTools(settings, workers, device, first), np.random.default_rng(0)
    if not tools.mutable.any():
        raise SelfplayError("the network has nothing to learn: all its parameters are frozen")
    for design in settings.founders():
        network = Network(tools.random_weights(rng, design), design)
        _, played = tools.play([network], np.zeros((1, 2), int), 1, rng)
        gradient.fit(tools.model(network), tools.training_set(played, 1.0), 0.0, 1_024, 1, rng)
    tools.output_size(tools.random_weights(rng), played)
    tools.player(network, 1, nodes=1).searcher.options(tools.game)  # compiles the selective search
    return tools
