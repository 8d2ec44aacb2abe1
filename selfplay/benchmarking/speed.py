"""A fixed workload for measuring the search. Its node count is a signature, which a pure speed-up leaves unchanged."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.evaluator import Evaluator
from search.game import Game
from search.position import Position
from search.support.threads import Workers
from selfplay.learners.registry import default_model
from selfplay.matches.openings import generate_openings
from selfplay.matches.scoresheet import contest
from selfplay.players.player import SearchPlayer

DEPTH = 12
WIDE_DEPTH, WIDE_MOVES = 4, 16  # for a game that starts with so many moves or more
PLIES_FROM_START = (0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44)
GAMES = 400

Workload = Callable[[], int]  # does the work, and says how much that was


def depth_for(game: Game) -> int:
    return WIDE_DEPTH if len(game.start().moves()) >= WIDE_MOVES else DEPTH


def positions(game: Game) -> list[Position]:
    """Openings, middle games and endings from one fixed line of play, chosen without a random generator."""
    found, position = [], game.start()
    for ply in range(max(PLIES_FROM_START) + 1):
        if position.outcome is not None:
            break
        if ply in PLIES_FROM_START:
            found.append(position)
        position = position.play(Searcher(game.hand_weighted["material"].evaluator()).think(position, ply).move)
    return found


def default_network(game: Game) -> Evaluator:
    """Its speed depends on its shape, not on what it has learned."""
    return default_model(game).randomise(np.random.default_rng(0)).evaluator()


def searching(game: Game, evaluator: Evaluator) -> Workload:
    """Counts nodes, on one core."""
    searcher, suite = Searcher(evaluator, Limits(depth_for(game))), positions(game)
    return lambda: sum(searcher.think(position).nodes for position in suite)


def playing(game: Game, evaluator: Evaluator, workers: Workers) -> Workload:
    """Counts games at a third of that depth."""
    network = SearchPlayer("network", game, Searcher(evaluator, Limits(depth_for(game) // 3)))
    openings = list(generate_openings(game, GAMES // 2, np.random.default_rng(0), workers))
    return lambda: contest(network, network, openings, workers).games


def best_rates(workloads: Mapping[str, Workload], rounds: int) -> dict[str, float]:
    """Units a second. The workloads take turns and each keeps its best round, since other load only ever slows one."""
    rates = dict.fromkeys(workloads, 0.0)
    for _ in range(rounds):
        for name, workload in workloads.items():
            began = time.perf_counter()
            rates[name] = max(rates[name], workload() / (time.perf_counter() - began))
    return rates
