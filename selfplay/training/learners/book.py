"""Samuel's book learning (1967): it trains the model to rate a master's move above the alternatives.

It is supervised learning, and the only method that sees anything besides the rules and its own results.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.training.learners.learner import Learner, LearnerState, Step
from selfplay.training.learners.settings import GradientSettings, Settings

if TYPE_CHECKING:
    from selfplay.training.learners.tools import LearnerTools

CURVE_POSITIONS = 5_000  # the curves use this many held-out positions, and the final summary uses them all


@dataclass(frozen=True)
class BookSettings(GradientSettings):
    """Settings of the method `book`."""

    book: str = setting("", "The file of master games to learn from, such as a PDN file.")
    title_games: int = Settings.with_default("title_games", 24)
    batch_size: int = GradientSettings.with_default("batch_size", 256)
    generation_positions: int = setting(40_000, "Training positions in each generation.", 1, 10**7)
    held_out_share: float = setting(0.1, "The share of the games that is held out for testing.", 0, 0.9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.book:
            raise SelfplayError("the method book learns from masters' games: name their file with --book FILE")


class Book(Learner[BookSettings]):
    """One network, trained on a new sample of the book's positions in each generation."""

    settings_class = BookSettings

    def __init__(self, settings: BookSettings, tools: "LearnerTools") -> None:
        from search.game_parts.rules import EXTRA_TURNS, PAYOFFS
        from selfplay.training.learners.book_moves import read_book  # loads torch, which --help does not need

        super().__init__(settings, tools)
        tools.game.check_supported_by("the method book", EXTRA_TURNS, PAYOFFS)
        self._training, self._held_out, self._bad_games = read_book(tools.game, settings.book, settings.held_out_share)

    def start(self, rng: np.random.Generator) -> Step:
        weights = self.tools.initial_weights(rng)
        return Step({"weights": weights, "fingerprint": self._training.fingerprint()}, weights, {})

    def check_resumes(self, state: LearnerState) -> None:
        if not self._training.has_fingerprint(state["fingerprint"]):
            raise SelfplayError(f"the games in {self.settings.book} have changed since this run began: start a new run")

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings = self.settings
        model = self.tools.model(state["weights"]).to(self.tools.device)

        # 1. Train on a random sample of the masters' moves.
        training_set = self._training[rng.permutation(len(self._training))[: settings.generation_positions]]
        rate = settings.learning_rate * self.decay(generation)
        loss = training_set.fit(model, rate, settings.batch_size, rng)

        # 2. Measure how well the model agrees with the masters in positions that it was not trained on.
        agreement = self._held_out[:CURVE_POSITIONS].agreement(model)
        curves = {f"book/{name}": value for name, value in agreement.items()}
        curves |= {"learning/loss": loss, "learning/rate": rate}
        return Step({**state, "weights": model.vector()}, model.vector(), curves)

    def findings(self, champion: np.ndarray) -> dict[str, float]:
        counts = {
            "studied_positions": len(self._training),
            "held_out_positions": len(self._held_out),
            "bad_games": self._bad_games,
        }
        return self._held_out.agreement(self.tools.model(champion)) | counts
