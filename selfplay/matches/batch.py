"""The one function that plays a batch of games, for training and for matches alike."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np

from search.engine.playout import move_seed
from search.engine.searcher import Lineup
from search.engine.structs import PLY
from search.engine.trajectories import Trajectories
from search.errors import ForfeitError, SelfplayError
from search.game import Game
from search.position import Position, State
from search.rules import DRAWN, LOST
from search.support.threads import Workers, check_not_stopped, open_workers, thread_count
from selfplay.matches.cluster import Cluster
from selfplay.matches.schedule import Schedule
from selfplay.players.player import Player, SearchPlayer

MAX_PAIRS_A_JOB = 64
_JOBS_A_WORKER = 4  # in what is left of a batch: jobs shrink towards its end, so that all workers finish together


def open_executor(threads: int | None, cluster: str | None) -> closing[Workers]:
    """Threads, or the cluster at this address if there is one."""
    if cluster is None:
        return open_workers(threads)
    return closing(Cluster(thread_count(threads), cluster))


def play_batch(
    game: Game, players: Sequence[Player], schedule: Schedule, workers: Workers, pairs_a_job: int = MAX_PAIRS_A_JOB
) -> Iterator[Trajectories]:
    """Yield the games in order, some whole pairs at a time. The number of workers does not change them."""
    searchers = [
        each.searcher for each in players if isinstance(each, SearchPlayer) and each.searcher.evaluator.is_compiled
    ]
    is_compiled = len(searchers) == len(players)
    if isinstance(workers, Cluster):
        if not is_compiled:
            raise SelfplayError("engines, perfect and evaluators in Python play on this machine only: drop --cluster")
        return workers.play(game, searchers, schedule)
    play: Callable[[Schedule], Trajectories] = functools.partial(_play_in_python, game, players)
    if is_compiled:
        play = functools.partial(Schedule.play, lineup=Lineup(game, searchers), stop=workers.stop)
    cuts = _cut_into_jobs((len(schedule) + 1) // 2, workers.count, pairs_a_job)
    return workers.map(play, (schedule[2 * start : 2 * end] for start, end in itertools.pairwise(cuts)))


def pair_points(outcomes: np.ndarray) -> np.ndarray:
    """For each pair of games, the half-points (0 to 4) of whoever moved first in its first game."""
    return 2 + outcomes[0::2] - outcomes[1::2]


def _cut_into_jobs(pairs: int, workers: int, most: int) -> list[int]:
    """Small jobs come first too, so that slow games show progress early."""
    cuts = [0]
    while (done := cuts[-1]) < pairs:
        size = min(done // workers, (pairs - done) // (workers * _JOBS_A_WORKER), most)
        cuts.append(done + max(size, 1))
    return cuts


def _play_in_python(game: Game, players: Sequence[Player], schedule: Schedule) -> Trajectories:
    """For players of any kind. It is also the plain twin of `search.engine.playout`."""
    games = []
    for seats, state, side, seed in zip(schedule.seats, schedule.states, schedule.sides, schedule.seeds, strict=True):
        with players[seats[0]].for_one_game() as first, players[seats[1]].for_one_game() as second:
            start = Position(game, tuple(state.tolist()), int(side))
            games.append(_play_move_by_move((first, second), start, seed, schedule.max_plies or game.max_plies))
    return Trajectories.join(games)


def _play_move_by_move(players: tuple[Player, Player], start: Position, seed: int, max_plies: int) -> Trajectories:
    position, states, plies, forfeits = start, list[State](), np.zeros(max_plies, PLY), {}
    while position.outcome is None and (ply := len(states)) != max_plies:
        check_not_stopped()
        mover = int(position.side != start.side)
        try:
            thought = players[mover].think(position, move_seed(seed, ply))
        except ForfeitError as error:
            forfeits[0] = str(error)
            break
        move, made = position.move_code(thought.move), plies[ply]
        made["move"], made["score"], made["mover"] = move, thought.score, mover
        made["is_noisy"] = position.game.spell(move, position.side) in position.noisy_moves()
        states.append(position.state)
        position = position.play(thought.move)
    payoff = LOST * start.game.max_payoff if forfeits else position.payoff or DRAWN  # for the side to move
    payoffs = np.array([payoff if position.side == start.side else -payoff])
    rows = np.array(states, np.int64).reshape(-1, start.game.state_words)
    return Trajectories(payoffs, np.array([len(states)]), rows, plies[: len(states)].copy(), forfeits)
