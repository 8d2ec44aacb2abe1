"""One generation after another: the learner's step, the title match, the curves, and then the files."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from models.checkpoint import MAX_WEIGHT, Checkpoint
from search.errors import SelfplayError
from search.games import game_named
from search.tensor_files import MAX_FILE_BYTES
from search.threads import Workers, interrupts_held
from selfplay.learners.learner import Step
from selfplay.learners.registry import LEARNERS
from selfplay.learners.settings import Settings
from selfplay.learners.tools import GameCounts, LearnerTools
from selfplay.matches.result import MatchResult
from selfplay.training import gating
from selfplay.training.baselines import Baselines, Measurement
from selfplay.training.curves import Curves
from selfplay.training.piece_values import draw_piece_values
from selfplay.training.run_folder import RunFolder, RunState, is_kept

MAX_GENERATION_BYTES, USUAL_PLIES = 2**31, 200  # of the positions in its games
PICTURE_EVERY = 20  # measurements, and at the first generation
PICTURE_GAMES, PICTURE_POSITIONS = 100, 5_000

# Each use of chance has its own stream, so that none can shift another's.
LEARNER_STREAM, TITLE_STREAM, PICTURE_STREAM = range(3)


def _check_size(settings: Settings) -> None:
    """Refuse a run whose state could be written but never read back, or whose games would not fit in memory."""
    game = game_named(settings.game)
    game_bytes = min(game.max_plies, USUAL_PLIES) * game.state_words * np.int64().nbytes
    if (games := getattr(settings, "generation_games", 0)) * game_bytes > MAX_GENERATION_BYTES:
        raise SelfplayError(
            f"{games:,} games of {game.name} would not fit in memory: "
            f"the limit for generation_games is {MAX_GENERATION_BYTES // game_bytes:,}"
        )
    size = settings.new_model().vector().nbytes * (settings.members + gating.CHAMPIONS_KEPT + 1)
    if size > MAX_FILE_BYTES:
        raise SelfplayError(
            f"the run's state would take {size:,} bytes, over {MAX_FILE_BYTES:,}: lower population or hidden"
        )


def _check_sound(step: Step, generation: int) -> None:
    numbers: dict[str, Any] = {**step.curves, **step.state}
    spoilt = [name for name, values in numbers.items() if not np.isfinite(values).all()]
    if spoilt or not np.abs(step.candidate).max() <= MAX_WEIGHT:
        raise SelfplayError(
            f"learning diverged in generation {generation}: {', '.join(spoilt) or 'a weight'} became NaN or too large. "
            f"The run is saved at generation {generation - 1}; start another with a lower --learning-rate or --mutation"
        )


class Run:
    def __init__(self, settings: Settings, workers: Workers, device: torch.device) -> None:
        _check_size(settings)
        self.settings = settings
        self.games_per_second = 0.0
        self._tools = LearnerTools(settings, workers, device)
        self._learner = LEARNERS[settings.method](settings, self._tools)
        self._baselines = Baselines(settings, workers)
        self._measured: dict[int, Measurement] = {}  # the latest champion's, by the generation of its crowning
        self._compile()

    def first_state(self) -> RunState:
        step = self._learner.start(self._rng(0, LEARNER_STREAM))
        return RunState(0, 0, 0.0, 0, step.candidate[None], step.state)

    def fits(self, state: RunState) -> bool:
        """Whether a saved state has the shapes that these settings give."""

        def shapes(of: RunState) -> tuple[object, ...]:
            return of.champions[-1:].shape, {name: tensor.shape for name, tensor in of.learner.items()}

        if shapes(state) != shapes(self.first_state()):
            return False
        self._learner.check_resumes(state.learner)
        return True

    def begin(self, state: RunState, folder: RunFolder) -> Curves:
        """Make the folder agree with this state, whatever an earlier sitting left half done."""
        with interrupts_held():
            self.save(state, folder)
            folder.save_settings(self.settings)
        curves = Curves(folder.path, state.generation + 1 if state.generation else 0)
        if state.generation == 0:
            curves.describe(self.settings, self.measure(state).matches)
            curves.add_measurement(0, self.measure(state))
            curves.flush()
        return curves

    def advance(self, state: RunState, folder: RunFolder, curves: Curves) -> RunState:
        """Make the next generation, log it and save it: in that order, so that a stop in between leaves no gap."""
        began, generation = time.perf_counter(), state.generation + 1
        with self._tools.counting() as counts:
            step = self._learner.step(state.learner, generation, self._rng(generation, LEARNER_STREAM))
        _check_sound(step, generation)
        self.games_per_second = counts.games / (time.perf_counter() - began)

        following = replace(state, generation=generation, games=state.games + counts.games, learner=step.state)
        rng = self._rng(generation, TITLE_STREAM)
        if gating.passes_gate(step.candidate, state.champions, self.settings, self._tools, rng):
            following = replace(following, crowned=generation, champions=gating.crown(step.candidate, state.champions))

        if generation % self.settings.measure_every == 0:
            curves.add_measurement(generation, self.measure(following))
        named = self._tools.model(step.candidate).named_weights()
        curves.add_scalars(generation, {f"coefficients/{name}": value for name, (value, _) in named.items()})
        curves.add_scalars(
            generation, step.curves | self._game_curves(counts) | {"title/crowned_in": following.crowned}
        )
        if generation == 1 or generation % (PICTURE_EVERY * self.settings.measure_every) == 0:
            curves.add_picture(generation, "piece_values", self._picture(following))
        curves.flush()

        following = replace(following, seconds=state.seconds + time.perf_counter() - began)
        folder.keep_state()
        self.save(following, folder)
        return following

    def measure(self, state: RunState) -> Measurement:
        if state.crowned not in self._measured:
            champion = self._tools.player(state.champions[-1], self.settings.match_depth)
            self._measured = {state.crowned: self._baselines.measure(champion)}
        return self._measured[state.crowned]

    @property
    def latest_matches(self) -> dict[str, MatchResult]:
        """Of the champion who was measured last, who may since have lost the title."""
        return next((measured.matches for measured in self._measured.values()), {})

    def findings(self, state: RunState) -> dict[str, float]:
        return self._learner.findings(state.champions[-1])

    def save(self, state: RunState, folder: RunFolder) -> None:
        """The state goes first: the other files can be made again from it."""
        folder.save(state, self.settings)
        origin = {"generation": state.generation, "crowned": state.crowned, "games": state.games}
        settings = {name: value for name, value in self.settings.by_name().items() if name != "generations"}
        checkpoint = Checkpoint(self._tools.model(state.champions[-1]), {**origin, "settings": settings})
        checkpoint.save(folder.best)
        if is_kept(state.generation, state.generation):
            checkpoint.save(folder.generation(state.generation))
            folder.thin(state.generation)

    def _compile(self) -> None:
        """One pair of games touches every kernel, so that no clock counts the compiler's time."""
        rng = np.random.default_rng(0)
        _, played = self._tools.play(self._tools.random_weights(rng)[None], np.zeros((1, 2), int), 1, rng)
        self._tools.model().score_features(self._tools.game.features(played.states[:1])).sum().backward()
        self._tools.training_set(played, 1.0)
        self._tools.output_size(self._tools.random_weights(rng), played)

    def _game_curves(self, counts: GameCounts) -> dict[str, float]:
        if not counts.games:
            return {}
        return {
            "games/draw_rate": counts.draws / counts.games,
            "games/length": counts.plies / counts.games,
            "games/per_second": self.games_per_second,
        }

    def _picture(self, state: RunState) -> bytes:
        """Drawn from positions that the champion meets when it plays itself."""
        champion, rng = state.champions[-1:], self._rng(state.generation, PICTURE_STREAM)
        _, played = self._tools.play(champion, np.zeros((PICTURE_GAMES, 2), int), 1, rng, noise=0.1)
        states = rng.permutation(played.states)[:PICTURE_POSITIONS]
        return draw_piece_values(self._tools.model(champion[0]), self._tools.game.features(states))

    def _rng(self, generation: int, stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=(generation, stream)))
