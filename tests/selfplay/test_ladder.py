"""`progress/rating` rates the champion on a ladder of `mcts` players."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from runs import train

import selfplay
from search.engine.limits import Limits
from search.support.threads import open_workers
from selfplay.matches.openings import generate_openings
from selfplay.matches.schedule import StartPositions
from selfplay.players.registry import build_player
from selfplay.training.monitoring import ladder
from selfplay.training.monitoring.ladder import RUNGS, Ladder, LadderRating, ladder_rating
from selfplay.training.run_folder import RunState

STATE = RunState(10, games=0, seconds=0.0, crowned=10, champions=["mcts@rollouts=32"], learner={})


@pytest.fixture
def rate(seed):
    """Rates a state whose champion is a player's name."""
    game = selfplay.load_game("connect4")
    tools = SimpleNamespace(game=game, player=lambda name, depth: build_player(name, game, Limits(depth)))
    with open_workers(1) as workers:
        openings = list(generate_openings(game, 60, np.random.default_rng(seed), workers, balanced=False))
        yield Ladder(tools, StartPositions.of(openings), workers).rate


def results(rung, pairs):
    counts = np.zeros((RUNGS, 5))
    counts[rung] = pairs
    return {"ladder": counts, "ladder_rated": np.array([10])}


def test_a_rung_gets_its_own_rating(rate):
    rating = ladder_rating(rate(STATE, math.inf))
    assert rating.low < rating.points == pytest.approx(500, abs=120)
    assert not rating.is_out_of_reach


def test_it_plays_no_rung_that_the_time_forbids(rate, monkeypatch):
    now, play = [0.0], ladder.pair_counts

    def timed(players, rivals, *rest):
        now[0] += len(rivals) * players[1].searcher.limits.nodes
        return play(players, rivals, *rest)

    monkeypatch.setattr(ladder, "perf_counter", lambda: now[0])
    monkeypatch.setattr(ladder, "pair_counts", timed)
    progress = rate(replace(STATE, champions=["mcts@rollouts=1000"]), 20)
    assert np.flatnonzero(progress["ladder"].sum(axis=1)).tolist() == [0, 2]
    assert 10 < now[0] <= 20
    assert ladder_rating(progress).is_out_of_reach


@pytest.mark.parametrize(("crowned", "kept"), [(10, 160), (20, 10), (5, 10), (100, 0)])
def test_results_count_less_for_another_champion(rate, crowned, kept):
    state = replace(STATE, crowned=crowned, progress=results(9, [0, 0, 160, 0, 0]))
    assert rate(state, math.inf, most_rollouts=1)["ladder"].sum(axis=1)[[0, 9]].tolist() == [60, kept]


def test_an_even_score_gives_the_rungs_rating_and_a_sweep_only_a_bound():
    even, sweep = (ladder_rating(results(7, pairs)) for pairs in ([5, 0, 10, 0, 5], [0, 0, 0, 0, 20]))
    assert even.points == pytest.approx(700) == (even.low + even.high) / 2
    assert (str(even)[:14], str(sweep)[:13]) == ("rating 700 +/-", "rating above ")
    assert 700 < sweep.low < sweep.points


@pytest.mark.parametrize(
    ("rating", "words"),
    [
        (
            (1131, 1052, 1228, False),
            "like mcts with about 2,500 rollouts a move: a rating of 1130 (1050 to 1230), look",
        ),
        ((1400, 1000, 1400, True), "better than mcts with 1,000 rollouts a move: a rating above 1000, look"),
        ((-42, -160, 71, False), "no better than at random: a rating of -40 (-160 to 70), look"),
    ],
)
def test_a_sentence_says_how_strong_it_is(rating, words):
    assert words in LadderRating(*rating).sentence()


def test_the_progress_bar_shows_the_rating(tmp_path, capsys, quick_pictures):
    train(tmp_path, "tictactoe", generations=1, progress=True)
    shown = capsys.readouterr().err
    assert ", rating " in shown
    assert "Elo" not in shown
