"""Gating decides which of a run's networks is the champion, the player that is saved as `best`.

A short match often lets a slightly weaker network through, and a series of such steps would lead downhill. So every
candidate is measured against the *anchor*: the last network that was proven stronger than the anchor before it. One
generation's games prove little, but successive candidates are alike, so their results are added up in a tally.
"""

from dataclasses import replace

import numpy as np

from selfplay.matches import MAX_GAMES
from selfplay.training.learners.contests import MOVE_WORK
from selfplay.training.learners.game_tools import GameTools
from selfplay.training.learners.network import Network
from selfplay.training.learners.settings import RunSettings, Settings
from selfplay.training.run_folder import RunState

CHAMPIONS_KEPT = 2  # the anchor, and then the champion if that is another network

# Leads, in standard errors.
PROOF = 3.5  # makes a new anchor; it is high because a long run makes thousands of attempts
PROMISE = 1.4  # earns a candidate more games; two won pairs reach it
LEAD_OVER_INIT = 2.5  # replaces the network that the user gave; any other anchor yields to a tie

REMEMBERED_PAIRS = 400  # a result's weight in the tally falls to 1/e over this many later pairs of games
ENOUGH_PAIRS, MAX_GROWTH = 100, 16  # a promising candidate's match doubles until it reaches either


def hold_gate(
    candidate: Network,
    state: RunState,
    settings: RunSettings,
    tools: GameTools,
    rng: np.random.Generator,
    most_pairs: int = MAX_GAMES,
) -> RunState:
    """Play the candidate's gating games, and return the state with the champion that they choose."""
    if candidate == state.champions[-1]:
        return state
    if not settings.title_games:
        return replace(state, crowned=state.generation, champions=[candidate], gate={})
    if not state.gate:
        state = _anchored(state, state.champions[-1], state.crowned)
    anchor, anchor_crowned = state.champions[0], int(state.gate["crowned"][0])
    pairs = min(max(settings.title_games // 4, 1), most_pairs)
    enough = min(ENOUGH_PAIRS, MAX_GROWTH * pairs, 2 * most_pairs)

    def against(other: Network, pairs: int) -> np.ndarray:
        # Games at equal depth would favour a slower model, so other shapes meet at equal cost.
        options = {} if candidate.weights.shape == other.weights.shape else {"work": MOVE_WORK[0]}
        return tools.duel(candidate, other, pairs, settings.gating_depth(candidate.design), rng, **options)

    # 1. The candidate plays the anchor.
    leads = against(anchor, pairs)
    while len(leads) < enough and PROMISE <= _standard_errors(_sums(leads)) < PROOF:
        leads = np.append(leads, against(anchor, len(leads)))
    tally = np.exp(-len(leads) / REMEMBERED_PAIRS * np.array([1, 2])) * state.gate["tally"] + _sums(leads)
    tally[0] = max(tally[0], -PROOF * tally[1] ** 0.5)  # or a run that recovers would long pay for its bad spell
    own, recent = _standard_errors(_sums(leads)), _standard_errors(tally)
    state = replace(state, gate=state.gate | {"tally": tally})

    # 2. If the recent candidates are behind the anchor, it takes the title back.
    is_given = anchor_crowned == 0 and isinstance(settings, Settings) and bool(settings.init)
    if own < PROOF and recent < (LEAD_OVER_INIT if is_given else 0):
        return replace(state, crowned=anchor_crowned, champions=[anchor])

    # 3. The candidate must hold its own against both the anchor and the champion. It wins a tie, or the champion would
    # never change in a game where good play always draws.
    if own < 0 or any(against(champion, pairs).sum() < 0 for champion in state.champions[1:]):
        return state
    if max(own, recent) >= PROOF:
        return _anchored(state, candidate, state.generation)
    return replace(state, crowned=state.generation, champions=[anchor, candidate])


def _anchored(state: RunState, network: Network, crowned: int) -> RunState:
    """Return the state in which this network is both the anchor and the champion."""
    gate = {"crowned": np.array([crowned]), "tally": np.zeros(2)}
    return replace(state, crowned=crowned, champions=[network], gate=gate)


def _sums(leads: np.ndarray) -> np.ndarray:
    """Return the total lead, and the variance that it has between equal players."""
    return np.array([leads.sum(), np.square(leads).sum()], float)


def _standard_errors(sums: np.ndarray) -> float:
    return float(sums[0] / sums[1] ** 0.5) if sums[1] else 0.0
