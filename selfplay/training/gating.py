"""Gating decides whether a generation's candidate replaces the champion, which is the player saved as `best`."""

import numpy as np

from selfplay.learners.game_tools import GameTools
from selfplay.learners.settings import RunSettings

CHAMPIONS_KEPT = 5  # including the current one


def passes_gate(
    candidate: np.ndarray, champions: np.ndarray, settings: RunSettings, tools: GameTools, rng: np.random.Generator
) -> bool:
    """Return whether the candidate should be promoted to champion.

    It plays half of the `title_games` against the current champion, which is the last row of `champions`. If it scores
    at least 0.5, it plays the other half against the earlier champions, and must score at least 0.5 again.
    """
    if np.array_equal(candidate, champions[-1]):
        return False
    if not settings.title_games:
        return True

    def score_against(opponents: np.ndarray) -> float:
        opponent_rows = np.resize(np.arange(len(opponents), 0, -1), max(settings.title_games // 4, 1))
        pairings = np.stack([np.zeros_like(opponent_rows), opponent_rows], axis=1)
        scores, _ = tools.play(np.vstack([candidate, opponents]), pairings, settings.match_depth, rng)
        return float(scores[0])

    # The candidate wins a tie. Otherwise the champion would never change in a game where good play always draws.
    return score_against(champions[-1:]) >= 0.5 and (len(champions) == 1 or score_against(champions[:-1]) >= 0.5)


def promote(candidate: np.ndarray, champions: np.ndarray) -> np.ndarray:
    """Return the champions with the candidate added as the current one, keeping only the last `CHAMPIONS_KEPT`."""
    return np.vstack([champions, candidate])[-CHAMPIONS_KEPT:]
