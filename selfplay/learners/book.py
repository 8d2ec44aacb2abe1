"""Book learning, as in Samuel's 1967 paper: make the move that a master played rate above the others.

This is the one method that is shown anything but the rules and its own results.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.learners.learner import Learner, LearnerState, Step
from selfplay.learners.settings import GradientSettings, Settings, annealing

if TYPE_CHECKING:
    from selfplay.learners.tools import LearnerTools

CURVE_POSITIONS = 5_000  # of the held-out ones; the summary takes them all


@dataclass(frozen=True)
class BookSettings(GradientSettings):
    book: str = setting("", "The masters' games, as PDN.")
    title_games: int = Settings.with_default("title_games", 0)
    measure_every: int = Settings.with_default("measure_every", 5)
    batch_size: int = GradientSettings.with_default("batch_size", 256)
    generation_positions: int = setting(40_000, "Positions studied in each generation.", 1, 10**7)
    held_out_share: float = setting(0.1, "The share of the games that is kept for testing.", 0, 0.9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.book:
            raise SelfplayError("the method book learns from masters' games: name their file with --book FILE")


class Book(Learner[BookSettings]):
    settings_class = BookSettings

    def __init__(self, settings: BookSettings, tools: "LearnerTools") -> None:
        from selfplay.learners.book_moves import read_book  # loads torch, so not for --help

        super().__init__(settings, tools)
        self._studied, self._held_out, self._bad_games = read_book(tools.game, settings.book, settings.held_out_share)

    def start(self, rng: np.random.Generator) -> Step:
        weights = self.tools.random_weights(rng)
        return Step({"weights": weights, "fingerprint": self._studied.fingerprint()}, weights, {})

    def check_resumes(self, state: LearnerState) -> None:
        if not np.array_equal(state["fingerprint"], self._studied.fingerprint()):
            raise SelfplayError(f"the games in {self.settings.book} have changed since this run began: start a new run")

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings = self.settings
        model = self.tools.model(state["weights"]).to(self.tools.device)
        training_set = self._studied[rng.permutation(len(self._studied))[: settings.generation_positions]]
        rate = settings.learning_rate * annealing(generation, settings.anneal)
        loss = training_set.fit(model, rate, settings.batch_size, rng)
        agreement = self._held_out[:CURVE_POSITIONS].agreement(model)
        curves = {f"book/{name}": value for name, value in agreement.items()}
        curves |= {"learning/loss": loss, "learning/rate": rate}
        return Step({**state, "weights": model.vector()}, model.vector(), curves)

    def findings(self, champion: np.ndarray) -> dict[str, float]:
        counts = {
            "studied_positions": len(self._studied),
            "held_out_positions": len(self._held_out),
            "bad_games": self._bad_games,
        }
        return self._held_out.agreement(self.tools.model(champion)) | counts
