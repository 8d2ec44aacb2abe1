"""Plays a batch of games in parallel. Training and matches both play all their games through it."""

import functools
import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from search.engine.batched import can_batch, play_batched
from search.engine.playout import Lineup, dice_seed, move_seed
from search.engine.searcher import Searcher
from search.engine.structs import PLY
from search.engine.thought import Thought
from search.engine.time_control import TimeControl
from search.engine.trajectories import Trajectories
from search.errors import ForfeitError, SelfplayError
from search.game import Game
from search.position import Position, State
from search.rules import CHANCE, DRAWN, LOST
from search.support.threads import Workers, check_not_stopped, open_workers, thread_count
from selfplay.matches.adjudication import Adjudication
from selfplay.matches.cluster import Cluster
from selfplay.matches.processes import Processes
from selfplay.matches.schedule import Schedule
from selfplay.players.player import GAME_TABLES, Player, SearchPlayer, check_tables_fit, table_megabytes

MAX_PAIRS_PER_JOB = 64
GAMES_SIDE_BY_SIDE = 512
# A job is sized so that the unplayed games would make this many jobs per worker. Jobs therefore shrink towards the
# end of a batch, and all workers finish together.
_JOBS_PER_WORKER = 4


def open_executor(threads: int | None, cluster: str | None) -> closing[Workers]:
    """Open the workers that play games: the Dask cluster at this address, or local threads if there is none."""
    if cluster is None:
        return open_workers(threads)
    return closing(Cluster(thread_count(threads), cluster))


def play_batch(
    game: Game,
    players: Sequence[Player],
    schedule: Schedule,
    workers: Workers,
    pairs_per_job: int = MAX_PAIRS_PER_JOB,
    adjudication: Adjudication | None = None,
) -> Iterator[Trajectories]:
    """Play the scheduled games, and yield them in order, in chunks of whole pairs.

    The number of workers does not affect the games. If every player is a search with a compiled evaluator, one thread
    and no clock, and there is no adjudication, the games run entirely in compiled code.
    """
    searchers = [each.searcher for each in players if isinstance(each, SearchPlayer)]
    is_plain = all(each.limits.tc is None and each.thread_count == 1 for each in searchers)
    all_search = is_plain and adjudication is None and len(searchers) == len(players)
    is_compiled = all_search and all(searcher.evaluator.is_compiled for searcher in searchers)
    tables = np.array([table_megabytes(each) for each in players])[schedule.seats]
    # In compiled code the players take turns at a worker's two tables, so both have the larger size.
    megabytes = int(2 * tables.max(initial=0) if is_compiled else tables.sum(axis=1).max(initial=0))
    if isinstance(workers, Cluster):
        if not is_compiled:
            raise SelfplayError(
                "engines, perfect, evaluators in Python, networks that are not compiled, players with a clock "
                "or threads, and adjudicated games play on this machine only: drop --cluster"
            )
        return workers.play(game, searchers, schedule, megabytes)
    pair_count = (len(schedule) + 1) // 2
    check_tables_fit(megabytes, min(workers.count, pair_count), GAME_TABLES)
    if all_search and not is_compiled and all(map(can_batch, searchers)):
        return _play_side_by_side(game, searchers, schedule, workers)
    if is_compiled and game.is_in_python:
        play = functools.partial(Processes.of(game, workers.count).play, searchers, workers)
    elif is_compiled:
        play = functools.partial(Schedule.play, lineup=Lineup(game, searchers), stop=workers.stop)
    else:
        play = functools.partial(_play_in_python, game, players, adjudication=adjudication)
    cuts = _cut_into_jobs(pair_count, workers.count, pairs_per_job)
    return workers.map(play, (schedule[2 * start : 2 * end] for start, end in itertools.pairwise(cuts)))


def pair_points(outcomes: np.ndarray) -> np.ndarray:
    """Return, for each pair of games, the half-points (0 to 4) won by the player who moved first in its first game."""
    return 2 + outcomes[0::2] - outcomes[1::2]


def _cut_into_jobs(pairs: int, workers: int, most: int) -> list[int]:
    """Return the boundaries between jobs, in pairs. The first jobs are small too, so that progress shows early."""
    cuts = [0]
    while (done := cuts[-1]) < pairs:
        size = min(done // workers, (pairs - done) // (workers * _JOBS_PER_WORKER), most)
        cuts.append(done + max(size, 1))
    return cuts


def _play_side_by_side(
    game: Game, searchers: Sequence[Searcher], schedule: Schedule, workers: Workers
) -> Iterator[Trajectories]:
    """Play games with batched evaluators. Rounding may depend on the batch, so the jobs' size must not vary."""

    def play(start: int) -> Trajectories:
        job = schedule[start : start + GAMES_SIDE_BY_SIDE]
        return play_batched(game, searchers, job.seats, job.states, job.seeds, job.max_plies, workers.stop)

    return workers.map(play, range(0, len(schedule), GAMES_SIDE_BY_SIDE))


def _play_in_python(
    game: Game, players: Sequence[Player], schedule: Schedule, adjudication: Adjudication | None = None
) -> Trajectories:
    """Play games between players of any kind. This is also the plain reference version of `search.engine.playout`."""
    games, max_plies = [], schedule.max_plies or game.max_plies
    for row, (seats, seed) in enumerate(zip(schedule.seats, schedule.seeds, strict=True)):
        with players[seats[0]].for_one_game() as first, players[seats[1]].for_one_game() as second:
            opening = schedule.openings[row] if schedule.openings else ()
            start = Position(game, tuple(schedule.states[row].tolist()), int(schedule.sides[row]), moves_so_far=opening)
            games.append(_play_move_by_move((first, second), start, seed, max_plies, adjudication))
    return Trajectories.join(games)


def _play_move_by_move(
    players: tuple[Player, Player], start: Position, seed: int, max_plies: int, adjudication: Adjudication | None
) -> Trajectories:
    position, states, plies, forfeits = start, list[State](), np.zeros(max_plies, PLY), {}
    clocks, thoughts, agreed = [player.time_control for player in players], list[Thought](), None
    movers = list[int]()  # of the `thoughts`, which leave out the moves of chance
    while position.outcome is None and (ply := len(states)) != max_plies:
        check_not_stopped()
        if adjudication and (agreed := adjudication.outcome(thoughts, movers)) is not None:
            break
        mover = int(position.side != start.side)
        if position.status == CHANCE:
            thought, plies["is_chance"][ply] = Thought(position.roll(dice_seed(seed, ply - len(thoughts)))), True
        else:
            try:
                thought, clocks[mover] = _timed_move(players[mover], clocks[mover], position, move_seed(seed, ply))
            except ForfeitError as error:
                forfeits[0] = str(error)
                break
            thoughts.append(thought)
            movers.append(mover)
        move, made = position.move_code(thought.move), plies[ply]
        made["move"], made["score"], made["mover"] = move, thought.score, mover
        made["expected_payoff"] = thought.expected_payoff
        made["is_noisy"] = position.game.spell(move, position.side) in position.noisy_moves()
        states.append(position.state)
        position = position.play(thought.move)
    payoff = LOST * start.game.max_payoff if forfeits else position.payoff or DRAWN  # for the side to move
    payoffs = np.array([agreed or (payoff if position.side == start.side else -payoff)])
    adjudicated = frozenset([] if agreed is None else [0])
    rows = np.array(states, np.int64).reshape(-1, start.game.state_words)
    return Trajectories(payoffs, np.array([len(states)]), rows, plies[: len(states)].copy(), forfeits, adjudicated)


def _timed_move(
    player: Player, clock: TimeControl | None, position: Position, seed: int
) -> tuple[Thought, TimeControl | None]:
    """Return the player's move and its clock after that move, or raise `ForfeitError` if its time runs out."""
    if clock is None:
        return player.think(position, seed), None
    began = time.perf_counter()
    thought = player.on_clock(clock).think(position, seed)
    if (seconds := time.perf_counter() - began) > clock.left:
        raise ForfeitError("lost on time")
    return thought, clock.after(seconds)
