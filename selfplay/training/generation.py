"""A generation, from the settings to the saved champion, and the loop over generations. `tune` shares both."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from models.checkpoint import Checkpoint
from search.errors import CheckpointError, SelfplayError
from search.support.progress import persistent_bar
from search.support.threads import interrupts_held
from selfplay.matches import MAX_GAMES
from selfplay.training.budget import Budget, Plan, default_work, generations_for
from selfplay.training.gating import hold_gate
from selfplay.training.learners.checks import check_next_step, check_step, shapes_of
from selfplay.training.learners.game_tools import GameTools
from selfplay.training.learners.genes import shape_text, thresholds_of
from selfplay.training.learners.learner import Learner
from selfplay.training.learners.network import as_network
from selfplay.training.learners.population_settings import PopulationSettings
from selfplay.training.learners.settings import GATING_STREAM, LEARNER_STREAM, RunSettings, Settings
from selfplay.training.learners.tools import LearnerTools
from selfplay.training.monitoring.monitor import Generation, Monitor
from selfplay.training.monitoring.progress import first_progress
from selfplay.training.run_folder import RunFolder, RunState

MOST_RESERVE = 0.1  # the share of a budget of time that may be kept for the final measurement
GAMES_PER_GATING_PAIR = 128  # in a generation whose size is planned
FIRST_PACE, PACE_RANGE = 0.5, (1e-4, 10)  # the work that a worker gets done in a second

_BAR = "{percentage:3.0f}% |{bar}| {elapsed}<{remaining}{postfix}"


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()

    def lap(self) -> float:
        """Return the seconds since the last lap."""
        before, self._last = self._last, time.perf_counter()
        return self._last - before


def first_state(settings: RunSettings, learner: Learner[Any]) -> RunState:
    """Return generation 0, whose champion is untrained."""
    step = learner.start(settings.rng(0, LEARNER_STREAM))
    check_step(step, "start")
    return RunState(0, games=0, seconds=0.0, crowned=0, champions=[as_network(step.candidate)], learner=step.state)


@dataclass(frozen=True)
class Trainer:
    """A trainer makes each generation from the one before. It keeps nothing between them, so runs resume exactly."""

    settings: RunSettings
    tools: GameTools
    learner: Learner[Any]
    monitor: Monitor
    folder: RunFolder
    workers: int
    clock: Stopwatch = field(default_factory=Stopwatch)

    def next_generation(self, state: RunState) -> RunState:
        """Make, measure and save the generation that follows this state."""
        number = state.generation + 1

        # 1. The learner plays, learns and selects. `learners/population.py` has the steps of the default method.
        with self.tools.counting() as counts:
            step = self.learner.step(state.learner, number, self.settings.rng(number, LEARNER_STREAM))
        check_next_step(step, state.learner, state.champions[-1], number)
        generation = Generation(step, counts, counts.games / (seconds := self.clock.lap()))
        state = replace(state, generation=number, games=state.games + counts.games, learner=step.state)
        learning = seconds - counts.seconds - counts.duel_seconds
        state = state.after(play=counts.seconds, learn=learning, select=counts.duel_seconds)

        # 2. Gating decides whether the learner's candidate becomes the champion.
        gating_rng = self.settings.rng(number, GATING_STREAM)
        is_planned = isinstance(self.settings, PopulationSettings) and not self.settings.generation_games
        most_pairs = max(counts.games // GAMES_PER_GATING_PAIR, 2) if is_planned else MAX_GAMES
        state = hold_gate(as_network(step.candidate), state, self.settings, self.tools, gating_rng, most_pairs)
        state = state.after(select=self.clock.lap())

        # 3. The monitor measures the champion, and writes the curves. A stop before step 4 thus leaves no gap in them.
        state = self.monitor.log(state, generation).after(measure=self.clock.lap())

        # 4. Save.
        self.folder.back_up_state()
        self._save(state)
        return state.after(save=self.clock.lap())

    def run(self, state: RunState, budget: Budget, shows_progress: bool) -> tuple[RunState, bool]:
        """Make generations until the budget is spent. Return the last state, and whether Ctrl-C stopped the run."""
        self._check_fits(state)
        if not state.progress:  # a new run has none, nor has a run folder of version 1
            state = replace(state, progress=first_progress(state))
        state = replace(state, plan=(plan := self._plan(state, budget)))
        if budget.pause_at < 1 and not plan.has_budget:
            raise SelfplayError("pause_at is a share of a budget: give minutes or games too")
        try:
            with interrupts_held():  # this also repairs whatever an earlier invocation left half written
                self._save(state)
                self.folder.save_settings(self.settings)
            self.clock.lap()
            left = None if plan.seconds is None else budget.pause_at * plan.seconds - state.seconds
            self.monitor.start(state, self.folder.path, left)
            state = self._run_within(plan, budget, state.after(measure=self.clock.lap()), shows_progress)
            self._save(state := self.monitor.finish(state).after(measure=self.clock.lap()))
            return state, False
        except KeyboardInterrupt:
            if not self.folder.holds_run:
                raise
            # Ctrl-C may have come in the middle of saving, so only the state file knows how far the run got.
            state, _ = self.folder.load()
            self._save(state)
            return state, True

    def _plan(self, state: RunState, budget: Budget) -> Plan:
        limit = None if budget.generations == math.inf else int(budget.generations)
        if budget.minutes is not None or budget.games is not None:
            return Plan(None if budget.minutes is None else state.seconds + 60 * budget.minutes, budget.games, limit)
        if state.plan is not None and limit is None:
            return state.plan
        # A limit on generations alone only says where to stop, so that a run that resumes equals one that went on.
        usual = type(self.settings).generations
        if isinstance(self.settings, PopulationSettings):
            usual = generations_for(default_work(self.tools.profile))
        return Plan(generations=getattr(self.settings, "anneal", 0) or usual)

    def _run_within(self, plan: Plan, budget: Budget, state: RunState, shows_progress: bool) -> RunState:
        def progress(seconds_ahead: float = 0) -> float:
            stretch = 1 / (1 - min(self.monitor.reserve / (plan.seconds or math.inf), MOST_RESERVE))
            return plan.progress(stretch * (state.seconds + seconds_ahead), state.games, state.generation)

        def done(seconds_ahead: float = 0) -> float:
            """Return the share that is behind of what this call is to do."""
            share, whole = (
                (progress(seconds_ahead), budget.pause_at)
                if plan.has_budget
                else (state.generation, budget.generations)
            )
            return min(share / whole, 1) if whole else 1

        pace, seconds = FIRST_PACE, 0.0
        with persistent_bar(_BAR, shows_progress, 1, done()) as bar:
            while done(seconds / 2) < 1:
                stage = self.tools.stage = plan.stage(progress(), self.tools.profile, self.workers, pace * self.workers)
                before, state = state, self.next_generation(state)
                if plan.games is not None and state.games == before.games:
                    raise SelfplayError(f"{self.settings.method} plays no games: limit its generations or its time")
                spent = {name: value - before.seconds_by_phase[name] for name, value in state.seconds_by_phase.items()}
                seconds = sum(spent.values()) - spent["measure"]
                latest = stage.work / ((spent["play"] + spent["learn"]) * self.workers)
                pace = float(np.clip(math.sqrt(pace * latest), *PACE_RANGE))
                bar.set_postfix_str(", ".join(self._status(state)), refresh=False)
                bar.update(max(done() - bar.n, 0))
            bar.update(1 - bar.n)
        return state

    def _status(self, state: RunState) -> list[str]:
        design = state.champions[-1].design
        return [
            f"generation {state.generation}",
            *([shape_text(design)] if design else []),
            *self.monitor.status(state),
        ]

    def _save(self, state: RunState) -> None:
        """Save the state, and then a network's checkpoints, which can be made again from it."""
        self.folder.save(state, self.settings)
        if isinstance(self.tools, LearnerTools) and isinstance(self.settings, Settings):
            network = state.champions[-1]
            settings = {name: value for name, value in self.settings.by_name().items() if name != "generations"}
            origin = {"generation": state.generation, "crowned": state.crowned, "games": state.games}
            about = {"settings": settings, "design": self.settings.with_design(network.design).design()}
            about["thresholds"] = thresholds_of(network.design, self.tools.game)
            self.folder.save_champion(Checkpoint(self.tools.model(network), origin | about), state.generation)

    def _check_fits(self, state: RunState) -> None:
        """Refuse a saved state that does not have the shapes that the settings produce, or that the learner refuses."""
        first, champion = first_state(self.settings, self.learner), state.champions[-1]
        fits = champion.design or np.shape(champion.weights) == np.shape(first.champions[-1].weights)
        if not fits or shapes_of(state.learner) != shapes_of(first.learner):
            raise CheckpointError(f"the run in {self.folder.path} is damaged: its weights do not fit its settings")
        self.learner.check_resumes(state.learner)
