"""Who is `best`: each generation's candidate must beat the champion, and hold its own against earlier ones."""

import numpy as np

from selfplay.learners.settings import Settings
from selfplay.learners.tools import LearnerTools

CHAMPIONS_KEPT = 5


def passes_gate(
    candidate: np.ndarray, champions: np.ndarray, settings: Settings, tools: LearnerTools, rng: np.random.Generator
) -> bool:
    """Half the games are against the champion. If the candidate wins those, the rest are against earlier ones."""
    if np.array_equal(candidate, champions[-1]):
        return False
    if not settings.title_games:
        return True

    def score_against(opponents: np.ndarray) -> float:
        turns = np.resize(np.arange(len(opponents), 0, -1), max(settings.title_games // 4, 1))
        pairings = np.stack([np.zeros_like(turns), turns], axis=1)
        scores, _ = tools.play(np.vstack([candidate, opponents]), pairings, settings.match_depth, rng)
        return float(scores[0])

    # A tie goes to the candidate: where good play always draws, the title would otherwise never move again.
    return score_against(champions[-1:]) >= 0.5 and (len(champions) == 1 or score_against(champions[:-1]) >= 0.5)


def promote(candidate: np.ndarray, champions: np.ndarray) -> np.ndarray:
    return np.vstack([champions, candidate])[-CHAMPIONS_KEPT:]
