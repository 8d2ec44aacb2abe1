"""The champion is a run's best network, whatever the learner puts forward."""

from dataclasses import replace

import numpy as np
import pytest

import selfplay
from selfplay.training.gating import hold_gate
from selfplay.training.learners.network import Network
from selfplay.training.learners.registry import LEARNERS
from selfplay.training.run_folder import RunState
from selfplay.training.settings import settings_from
from tests.runs import learner_of

GENERATIONS = np.arange(1, 201)


class RatedPlayers:
    """Plays games between known Elo ratings. Equal players draw half of them."""

    def duel(self, one, other, pairs, depth, rng):
        lead = 2 / (1 + 10 ** ((other.weights[0] - one.weights[0]) / 400)) - 1
        decisive = (1 + abs(lead)) / 2
        return rng.choice([1, 0, -1], (pairs, 2), p=[(decisive + lead) / 2, 1 - decisive, (decisive - lead) / 2]).sum(1)


def final_ratings(candidates, seed, **given):
    """Returns the last champion's rating in each of ten runs. The first champion's is 0."""
    settings, rng, ratings = settings_from({"method": "td", **given}), np.random.default_rng(seed), []
    for _ in range(10):
        state = RunState(0, games=0, seconds=0.0, crowned=0, champions=[Network(np.zeros(1))], learner={})
        for generation, rating in enumerate(candidates, start=1):
            state = hold_gate(
                Network(np.array([rating])), replace(state, generation=generation), settings, RatedPlayers(), rng
            )
        ratings.append(state.champions[-1].weights[0])
    return np.array(ratings)


def test_the_champion_keeps_up_with_a_run_that_improves(seed):
    assert final_ratings(2.0 * GENERATIONS, seed).mean() > 400 - 25


@pytest.mark.parametrize("fall", [1, 5, 100])
def test_the_champion_does_not_follow_a_run_downhill(seed, fall):
    candidates = np.minimum(10.0 * GENERATIONS, 500 - fall * (GENERATIONS - 50.0)).clip(0)
    assert final_ratings(candidates, seed).mean() > 500 - 50


@pytest.mark.parametrize(("rating", "is_promoted"), [(-400.0, False), (400.0, True)])
def test_a_wider_network_must_win_the_title_at_equal_cost(seed, rating, is_promoted):
    class AtEqualCost(RatedPlayers):
        def duel(self, *arguments, work):
            return super().duel(*arguments)

    state = RunState(1, games=0, seconds=0.0, crowned=0, champions=[Network(np.zeros(1))], learner={})
    wider, settings = Network(np.full(2, rating)), settings_from({"title_games": 200})
    state = hold_gate(wider, state, settings, AtEqualCost(), np.random.default_rng(seed))
    assert (state.champions[-1] is wider) == is_promoted


def test_a_slightly_weaker_network_does_not_replace_the_one_that_the_user_gave(seed):
    assert np.count_nonzero(final_ratings(-30.0 - GENERATIONS / 1000, seed, init="pretrained")) <= 1


def test_a_run_from_init_can_win_the_title_after_a_bad_start(seed):
    assert final_ratings(np.minimum(5.0 * GENERATIONS - 400, 100 + GENERATIONS / 1000), seed, init="given").min() > 50


def test_where_every_game_is_drawn_the_latest_candidate_is_champion(monkeypatch):
    monkeypatch.setattr(RatedPlayers, "duel", lambda self, one, other, pairs, depth, rng: np.zeros(pairs))
    assert set(final_ratings([1.0, 2.0, 3.0], 0)) == {3}


@pytest.mark.parametrize("game", ["checkers", "backgammon"])
@pytest.mark.parametrize("method", [name for name in LEARNERS if name not in ("samuel", "fogel", "book")])
def test_a_method_gates_by_default(game, method):
    assert selfplay.training_settings(game, method=method)["title_games"] > 0


def test_a_learner_that_peaks_for_one_generation_keeps_its_peak(tmp_path, seed):
    strong = selfplay.load_model("pretrained", "connect4")

    class Peaks(selfplay.Learner):
        def start(self, rng):
            return selfplay.Step({}, self.tools.initial_weights(rng))

        def step(self, state, generation, rng):
            return selfplay.Step({}, strong.vector() if generation == 2 else self.tools.random_weights(rng))

    shape = {"model": strong.name, **strong.architecture}
    brief = {"generations": 4, "match_depth": 1, "yardstick_games": 0, "seed": seed}
    run = selfplay.run_training("connect4", out=tmp_path, method=Peaks, **brief, **shape)
    assert np.array_equal(selfplay.load_model(run.best).vector(), strong.vector())


def test_td_does_not_spoil_the_pretrained_network(tmp_path, seed):
    harmful = {"generations": 2, "generation_games": 50, "learning_rate": 0.05, "yardstick_games": 0, "seed": seed}
    run = selfplay.run_training("checkers", out=tmp_path, method="td", init="pretrained", match_depth=2, **harmful)
    assert np.array_equal(selfplay.load_model(run.best).vector(), selfplay.load_model("pretrained").vector())


def test_gating_games_differ_even_if_training_games_all_begin_at_the_start(seed):
    with learner_of(method="td", game="othello-6x6", opening_plies=0, hidden=8) as learner:
        rng = np.random.default_rng(seed)
        one, other = (learner.tools.random_weights(rng) for _ in range(2))
        assert len(set(learner.tools.duel(one, other, 40, 1, rng))) > 1


def test_a_candidate_whose_games_have_grown_deeper_is_gated_at_their_depth(seed):
    class BestAtOwnDepth(RatedPlayers):
        def duel(self, one, other, pairs, depth, rng):
            return np.full(pairs, 2 if depth == one.design["depth"] else -2)

    shallow, deep = (Network(np.full(1, depth, float), {"depth": depth}) for depth in (2, 3))
    state = RunState(1, games=0, seconds=0.0, crowned=0, champions=[shallow], learner={})
    state = hold_gate(deep, state, settings_from({}), BestAtOwnDepth(), np.random.default_rng(seed))
    assert state.champions[-1] is deep
