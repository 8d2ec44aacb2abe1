"""`tune_player` starts or resumes a tuning run, and tests its result against the starting values."""

import itertools
import math
import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from search.engine.limits import Limits
from search.errors import check_range
from search.game import Game
from search.support.files import user_path
from search.support.progress import progress_bar
from search.support.threads import Workers
from selfplay.matches import MAX_GAMES
from selfplay.matches.batch import open_executor
from selfplay.matches.openings import generate_openings
from selfplay.matches.pairs import play_pairs
from selfplay.matches.result import MatchResult
from selfplay.matches.scoresheet import Scoresheet
from selfplay.matches.sprt import Sprt
from selfplay.players.registry import build_player, game_of
from selfplay.training.budget import Budget
from selfplay.training.generation import Trainer, first_state
from selfplay.training.monitoring.monitor import Monitor
from selfplay.training.run_folder import RunFolder
from selfplay.training.tuning.parameters import OptionTools
from selfplay.training.tuning.settings import (
    DEFAULT_GAMES,
    MAX_TEST_GAMES,
    MAX_TUNING_GAMES,
    METHOD,
    TuneSettings,
    schedule_for,
)
from selfplay.training.tuning.spsa import Spsa


@dataclass(frozen=True)
class TuningResult:
    """The values that were found, and the evidence that they are better.

    Attributes:
        game: The name of the game.
        player: The tuned player's name, with its options, which can be given wherever a player is expected.
        values: The tuned value of each option, by name.
        starting_values: The value that each option began with.
        folder: The run's folder, which holds its curves and its state.
        generations: The number of generations completed.
        games: The number of tuning games played, without those of the final test.
        seconds: The time spent on those generations.
        test: The `MatchResult` of the tuned player against the starting one, with the verdict in its `sprt`. It is None
            if there was no test.
        interrupted: Whether Ctrl-C stopped the run or its test.

    Example:
        >>> import selfplay
        >>> result = selfplay.tune_player("material", options="king", games=32, depth=1, test_games=0)
        >>> result.starting_values, result.games, result.test
        ({'king': 1.5}, 32, None)
    """

    game: str
    player: str
    values: Mapping[str, float]
    starting_values: Mapping[str, float]
    folder: Path
    generations: int
    games: int
    seconds: float
    test: MatchResult | None
    interrupted: bool

    def report(self) -> dict[str, Any]:
        """Return the result as `selfplay tune --json` prints it.

        Returns:
            A dictionary of the attributes, with the folder as a string and the test as its own report.
        """
        return vars(self) | {"folder": str(self.folder), "test": self.test and self.test.report()}


def tune_player(
    player: str | os.PathLike[str],
    *,
    options: str | None = None,
    games: int | None = None,
    game: Game | str | os.PathLike[str] | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    ms: float | None = None,
    step: float | None = None,
    seed: int | None = None,
    test_games: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    minutes: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> TuningResult:
    """Tune a player's numeric options from the results of its games against itself, as `selfplay tune` does.

    Args:
        player: The player's name, as for `load_player`. Options in the name are the starting values.
        options: The options to tune, such as "king,centre=0:0.5". A range bounds an option, and sets its scale. The
            default is all the weights of a hand-weighted player.
        games: The number of tuning games. The default is 32,000, or the run's own number when resuming.
        game: A `Game`, its name, or the path of its Python file. The default is a checkpoint's own, or else checkers.
        depth: The search depth in plies. It is 4 if no limit is given. A limit in the player's name wins.
        nodes: A limit on the positions searched per move.
        ms: A limit on the milliseconds per move.
        step: The size of a perturbation, as a share of each option's scale. The default is 0.3.
        seed: The random seed. The default is 0.
        test_games: The most games in the final test; 0 for no test. The default is `games`, up to 4,000.
        out: The run's folder. The default is `checkpoints/GAME-tune`, with a number added if that is taken.
        resume: Whether to continue the run in `out`, or else the latest one. Only `games` may differ.
        overwrite: Whether a new run may delete the one in `out`. Other files there are left alone.
        minutes: A time limit on the tuning games, which is checked between generations.
        workers: The number of threads. The default is one per core.
        cluster: The address of a Dask scheduler whose workers play the games.
        progress: Whether to show a progress bar.

    Returns:
        A `TuningResult`. After Ctrl-C it holds the values so far, and `interrupted` is set.

    Raises:
        SelfplayError: The player has no such option, or an argument is out of range.

    Example:
        >>> import selfplay
        >>> result = selfplay.tune_player("material", options="king=1:2", games=32, depth=1, test_games=4)
        >>> result.player.startswith("material@king="), 1 <= result.values["king"] <= 2
        (True, True)
    """
    budget = Budget(minutes)
    Limits(depth, nodes, ms)  # refuses a limit of 0, which the settings would take for none
    if games is not None:
        check_range("games", games, 1, MAX_TUNING_GAMES)
    if test_games is not None:
        check_range("test_games", test_games, 0, MAX_GAMES)
    flags = {"options": options, "depth": depth, "nodes": nodes, "ms": ms, "step": step, "seed": seed}
    # The player is named again to resume, because a command or a Python file is never run from a saved name.
    given: dict[str, Any] = {"method": METHOD, "player": os.fspath(player)}
    if game is not None or not resume:
        given["game"] = game_of([player], game).name
    given |= {name: value for name, value in flags.items() if value is not None}
    path = None if out is None else user_path(out)

    with open_executor(workers, cluster) as pool, ExitStack() as held:
        if resume:
            folder = RunFolder.find(path, given.get("game"), [METHOD])
            held.enter_context(folder.locked())
            state, saved = folder.load()
            folder.check_unchanged(saved, given)
            settings = TuneSettings(**saved)
            if games is not None:
                # A longer run also stretches the schedule, or its new games would hardly move the values.
                generations = math.ceil(games / settings.generation_games)
                settings = replace(settings, generations=generations, anneal=max(settings.anneal, generations))
        else:
            given |= schedule_for(games or DEFAULT_GAMES)
            settings = TuneSettings(**given)
        tools = OptionTools(settings, pool)
        learner = Spsa(settings, tools)
        first = first_state(settings, learner)
        if not resume:
            state, folder = first, held.enter_context(RunFolder.claim(path, settings, overwrite))

        trainer = Trainer(settings, tools, learner, Monitor(settings, tools, pool), folder, pool.count)
        state, interrupted = trainer.run(state, replace(budget, generations=settings.generations), progress)

        tuned, start, test = state.champions[-1].weights, first.champions[-1].weights, None
        test_games = min(state.games, MAX_TEST_GAMES) if test_games is None else test_games
        try:
            if test_games and not interrupted:
                test = _test(tools, tuned, settings, test_games, pool, progress)
        except KeyboardInterrupt:
            interrupted = True
    return TuningResult(
        game=settings.game,
        player=tools.spec(tuned),
        values=tools.values(tuned),
        starting_values=tools.values(start),
        folder=folder.path,
        generations=state.generation,
        games=state.games,
        seconds=state.seconds,
        test=test,
        interrupted=interrupted,
    )


def _test(
    tools: OptionTools, tuned: np.ndarray, settings: TuneSettings, games: int, workers: Workers, progress: bool
) -> MatchResult | None:
    """Play the tuned player against the starting one until a sequential test decides, on held-out openings."""
    game, sprt, pairs = tools.game, Sprt(), math.ceil(games / 2)
    opening_rng, game_rng = np.random.default_rng(settings.seed).spawn(2)
    generated = generate_openings(game, 3 * pairs + 64, opening_rng, workers)  # about half of them are held out
    openings = (each for each in generated if tools.is_held_out(np.array([each.state], np.int64))[0])
    scoresheet = Scoresheet(game.name, (tools.spec(tuned), settings.player))
    with (
        closing(tools.player(tuned, settings.depth)) as new,
        closing(build_player(settings.player, game, settings.limits)) as old,
        progress_bar("Testing", "games", progress, total=2 * pairs) as bar,
    ):
        for pair in play_pairs([new, old], [(0, 1)], itertools.islice(openings, pairs), game_rng, workers):
            scoresheet.add(pair)
            bar.update(2)
            if sprt.judge(scoresheet.pairs).accepted:
                break
    return replace(scoresheet.result(), sprt=sprt.judge(scoresheet.pairs)) if any(scoresheet.pairs) else None
