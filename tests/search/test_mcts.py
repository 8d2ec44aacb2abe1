"""The player `mcts`."""

import threading

import numpy as np
import pytest

import selfplay
from search.engine.analysis import Analysis
from search.engine.limits import MAX_NODES, Limits
from search.engine.mcts import Mcts
from search.engine.trajectories import Trajectories
from search.support.threads import open_workers
from selfplay.matches import batch
from selfplay.matches.schedule import Schedule, random_starts


def mcts(game, rollouts):
    return selfplay.load_player(f"mcts@rollouts={rollouts}", game)


def test_it_keeps_the_value_of_solved_positions(seed):
    report = selfplay.verify_player("mcts@rollouts=3000", game="tictactoe", positions=150, games=0, seed=seed)
    assert report.grade.errors == 0 < report.untrained.errors


def test_more_rollouts_beat_fewer(seed):
    match = selfplay.play_match("mcts@rollouts=200", "mcts@rollouts=10", game="connect4", games=30, seed=seed)
    assert match.score > 0.75


def random_play_value(position, plies):
    """Returns the mean payoff of random play for the side to move, or None if a line lasts longer than `plies`."""
    if position.outcome is not None or not plies:
        return position.payoff
    total = 0
    for move, share in (position.chances() or dict.fromkeys(position.moves(), 1 / len(position.moves()))).items():
        if (value := random_play_value(child := position.play(move), plies - 1)) is None:
            return None
        total += share * (value if child.side == position.side else -value)
    return total


def test_single_rollouts_average_to_the_value_of_random_play_with_dice_and_gammons(random_positions, seed):
    game = selfplay.load_game("hypergammon-2")
    endings = ((each, random_play_value(each, 3)) for each in random_positions(game, 300) if not each.chances())
    position, value = next((each, value) for each, value in endings if value and abs(value) > 1 and value % 1)
    player = mcts(game, 1)
    with open_workers(1) as workers:
        payoffs = list(workers.map(lambda n: player.think(position, 500 * seed + n).expected_payoff, range(500)))
    assert np.mean(payoffs) == pytest.approx(value, abs=0.2)


def test_it_follows_extra_turns_and_chance_in_a_users_game(pig, seed):
    player = mcts(pig, 3_000)
    assert player.think(pig.parse("97,2,99 X"), seed).move == "roll"
    assert player.think(pig.parse("10,70,10 X"), seed).move == "hold"


def test_a_repetition_ends_a_rollout_as_a_draw(checkers):
    position = checkers.parse("B:WK32,K31,K30:BK1")
    for move in ["1-5", "32-27", "5-1", "27-32", "1-5", "32-27", "5-1"]:
        position = position.play(move)
    scores = {each.move: each.score for each in selfplay.rank_moves(mcts(checkers, 50), position)}
    assert scores.pop("27-32") == 0 < min(scores.values())


@pytest.mark.parametrize("name", ["checkers", "hypergammon-1"])
def test_compiled_games_equal_those_played_move_by_move(name):
    game, rng = selfplay.load_game(name), np.random.default_rng(0)
    players = [mcts(game, 8), selfplay.load_player("material@depth=2", game)]
    schedule = Schedule.paired(np.array([[0, 1]]), random_starts(game, 1, 4, 1, rng), rng)
    with open_workers(1) as workers:
        compiled = Trajectories.join(list(batch.play_batch(game, players, schedule, workers)))
    assert compiled.moves.tolist() == batch._play_in_python(game, players, schedule).moves.tolist()


@pytest.mark.parametrize(
    ("spec", "limits", "rollouts"),
    [("mcts", {}, 1_000), ("mcts", {"depth": 9}, 1_000), ("mcts", {"nodes": 1_500}, 1_500), ("mcts@rollouts=1", {}, 1)],
)
def test_the_limits_count_rollouts(tictactoe, spec, limits, rollouts):
    assert selfplay.load_player(spec, tictactoe, **limits).think(tictactoe.start()).nodes == rollouts


@pytest.mark.parametrize("spec", ["mcts@ms=1", "mcts@tc=60"])
def test_time_is_a_limit_too(tictactoe, spec):
    assert selfplay.load_player(spec, tictactoe).at_most(1).think(tictactoe.start()).nodes >= 1


def test_a_full_tree_stops_growing_and_the_rollouts_go_on():
    searcher = Mcts(limits=Limits(nodes=40_000), hash=1)
    analysis = Analysis(searcher, selfplay.load_game("connect4").start())
    *_, last = analysis.deepening()
    assert last.nodes == 40_000 > analysis.search_state.searches["tree_size"][0] > 20_000


def test_the_stop_flag_ends_an_endless_search(checkers):
    stop = np.zeros(1, np.int64)
    passes = Analysis(Mcts(limits=Limits(nodes=MAX_NODES)), checkers.start(), stop=stop).deepening()
    next(passes)
    threading.Timer(0.01, stop.fill, [1]).start()
    assert list(passes)[-1].move in checkers.start().moves()


@pytest.mark.parametrize(
    ("spec", "cause"), [("mcts@rollouts=0", "rollouts must be"), ("mcts@depth=3", "unknown option")]
)
def test_bad_options_are_refused(spec, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.load_player(spec)


@pytest.mark.slow
def test_it_is_level_with_openspiels_at_equal_rollouts(seed):
    pyspiel, game, rollouts, games = pytest.importorskip("pyspiel"), selfplay.load_game("connect4"), 200, 200
    theirs, ours, lead = pyspiel.load_game("connect_four"), mcts(game, rollouts), 0
    columns = sorted(game.start().moves())
    bot = pyspiel.MCTSBot(theirs, pyspiel.RandomRolloutEvaluator(1, seed), 2**0.5, rollouts, 100, False, seed, False)
    for number in range(games):
        position, state = game.start(), theirs.new_initial_state()
        while position.outcome is None:
            is_ours = position.side == number % 2
            action = columns.index(ours.think(position).move) if is_ours else bot.step(state)
            position = position.play(columns[action])
            state.apply_action(action)
        lead += state.returns()[number % 2]
    assert abs(lead / games) < 0.3
