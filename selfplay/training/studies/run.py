"""`run_study` trains every arm of a study with every seed, and measures each run as it goes."""

import os
from pathlib import Path
from typing import Any

from search.games import load_game
from search.support.files import as_file_name, failing_to, locked, user_path
from search.support.standard_error import say
from selfplay.matches.match import play_match
from selfplay.players.specs import Spec
from selfplay.training.learners.settings import MAX_GENERATIONS
from selfplay.training.run import run_training
from selfplay.training.run_folder import LOCK, RUNS, RunFolder
from selfplay.training.studies.measurements import Measurements, Point, saved_fingerprint
from selfplay.training.studies.plan import FIRST_ARM, Plan
from selfplay.training.studies.result import StudyResult, check_results_writable, set_aside_unlisted_results

Folders = dict[tuple[str, int], Path]  # by arm and seed


def run_study(
    file: str | os.PathLike[str],
    *,
    game: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    device: str = "cpu",
    cluster: str | None = None,
    progress: bool = False,
) -> StudyResult:
    """Compare ways of training over several seeds on an equal budget, as `selfplay study` does.

    The same call continues a study that was stopped. After Ctrl-C the function returns normally, with `interrupted`
    set. It runs any Python file that the study's file names.

    Args:
        file: The study's TOML file, which docs/studies.md describes.
        game: A game's name or the path of its file, in place of the study's own.
        out: The folder for the runs and the results. The default is `checkpoints/NAME-study`, after the file's name and
            any `game`.
        overwrite: Whether to replace a table, CSV file or figure there that the study did not write, or that has been
            edited. Its runs are always kept.
        workers: The number of threads. The default is one per core. The runs are made one after another.
        device: The torch device for gradient steps.
        cluster: The address of a Dask scheduler whose workers play the games.
        progress: Whether to report each measurement.

    Returns:
        A `StudyResult`. Unless the study was interrupted, its table, CSV and figure are also written into the folder.

    Raises:
        SelfplayError: The file has a mistake, or the folder holds runs that were made on other terms.

    Example:
        >>> import pathlib, selfplay
        >>> _ = pathlib.Path("depth.toml").write_text('''
        ...     game = "tictactoe"
        ...     games = 20
        ...     seeds = 1
        ...     points = 1
        ...     settings = {method = "td", generation_games = 20, epochs = 1}
        ...     arms = {shallow = {depth = 1}, deep = {depth = 2}}''')
        >>> selfplay.run_study("depth.toml").differences
        {'depth': {'shallow': 1, 'deep': 2}}
    """
    plan, folder, folders = planned(file, game, out)
    with failing_to("make", folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / LOCK, f"another process is working in {folder}; stop it, or use another --out"):
        if any(map(saved_fingerprint, folders.values())):
            set_aside_unlisted_results(folder)
        runs = {(arm, seed): Measurements(where, plan.fingerprint(arm)) for (arm, seed), where in folders.items()}
        if any(len(run.points) < plan.terms.points for run in runs.values()):  # refuse before the long work
            check_results_writable(folder, overwrite)
        interrupted, machine = False, {"workers": workers, "cluster": cluster}
        try:
            for (arm, seed), run in runs.items():
                while len(run.points) < plan.terms.points:
                    _add_point(plan, arm, seed, folders, run, device, machine)
                    if progress:
                        say(_progress_line(arm, seed, run.points[-1]))
        except KeyboardInterrupt:
            interrupted = True
        result = StudyResult.of(plan, folder, runs, interrupted)
        if not interrupted:
            result.save(overwrite)
    return result


def planned(file: Spec, game: Spec | None, out: Spec | None) -> tuple[Plan, Path, Folders]:
    """Return a study's plan as any runs so far follow it, its folder, and the folder of each arm and seed."""
    plan = Plan.read(path := user_path(file), None if game is None else os.fspath(game))
    name = path.stem if game is None else f"{path.stem}-{as_file_name(load_game(plan.game).name)}"
    folder = RUNS / f"{name}-study" if out is None else user_path(out)
    # Every arm gets one seed before any gets a second, so that a mistake in the last arm shows early.
    folders = {(arm, seed): folder / arm / f"seed-{seed}" for seed in plan.seeds for arm in plan.arms}
    for (arm, _), where in folders.items():
        plan.keep_defaults(arm, saved_fingerprint(where))
    return plan, folder, folders


def _add_point(
    plan: Plan, arm: str, seed: int, folders: Folders, run: Measurements, device: str, machine: dict[str, Any]
) -> None:
    """Train a run up to its next point, and play its champion against the opponents."""
    folder, first = RunFolder(folders[arm, seed]), RunFolder(folders[next(iter(plan.arms)), seed])
    budget: dict[str, Any] = {"pause_at": plan.terms.budget_share(len(run.points))}
    if plan.terms.games:
        budget["games"] = plan.terms.games
    else:
        spent = folder.load()[0].seconds if folder.holds_run else 0
        budget["minutes"] = max(plan.terms.minutes - spent / 60, 0)
    if "preset" in plan.arms[arm].given:  # its number of generations must not end the run early
        budget["generations"] = MAX_GENERATIONS
    where: dict[str, Any] = {"out": folder.path, "resume": folder.holds_run, "device": device, **machine}
    # A resumed run has its settings saved. Naming a user's network again would trace it again.
    given = {name: value for name, value in plan.arms[arm].given.items() if name != "model" or not folder.holds_run}
    trained = run_training(plan.game, seed=seed, **given, **budget, **where)
    if trained.interrupted:
        raise KeyboardInterrupt
    is_unchanged = run.points and run.points[-1].generations == trained.generations  # the generations are that long
    scores = run.points[-1].scores if is_unchanged else {}
    for opponent in () if is_unchanged else plan.opponents:
        if opponent == FIRST_ARM and first.path == folder.path:
            scores[opponent] = 0.5
            continue
        player = first.best if opponent == FIRST_ARM else plan.player(opponent)
        # Each seed has openings of its own, so the interval over seeds also covers the luck of the openings.
        options = {"seed": seed, **plan.match_options(), **machine}
        scores[opponent] = _score(trained.best, player, options)
        if not run.points and opponent != FIRST_ARM:
            run.untrained[opponent] = _score(folder.generation(0), player, options)
    run.points.append(Point(trained.generations, trained.games, trained.seconds, scores))
    run.save()


def _score(player: Path, opponent: Spec, options: dict[str, Any]) -> float:
    if (match := play_match(player, opponent, **options)).interrupted:
        raise KeyboardInterrupt
    return match.score


def _progress_line(arm: str, seed: int, point: Point) -> str:
    scores = ", ".join(f"{score:.3f} against {opponent}" for opponent, score in point.scores.items())
    return f"{arm}, seed {seed}, after {point.games:,} games and {point.seconds:.0f} s: {scores}"
