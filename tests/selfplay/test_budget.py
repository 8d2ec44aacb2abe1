"""A budget plans a run, and a game's measurements give its defaults."""

import itertools

import pytest
from runs import logged_curves, weights

import selfplay
from selfplay.training import generation
from selfplay.training.budget import Plan
from selfplay.training.profile import profile_of

pytestmark = pytest.mark.usefixtures("quick_pictures")

QUIET = {"yardstick_games": 0, "hidden": 8}


def rates(folder):
    return [value for _, value in logged_curves(folder)["learning/rate"]]


def test_a_budget_of_games_is_met_and_the_rate_falls_over_it(tmp_path):
    run = selfplay.run_training("connect4", method="td", games=1_500, out=tmp_path, **QUIET)
    assert 1_500 <= run.games <= 1_502
    assert run.generations >= 20
    assert rates(tmp_path) == sorted(rates(tmp_path), reverse=True)
    assert rates(tmp_path)[-1] < 0.05 * rates(tmp_path)[0]
    assert list(run.seconds_by_phase) == ["play", "learn", "select", "measure", "save"]
    assert min(run.seconds_by_phase.values()) > 0
    assert sum(run.report()["seconds_by_phase"].values()) == pytest.approx(run.seconds)


def test_a_paused_run_resumes_on_its_plan_with_any_workers_and_a_finished_one_with_more(tmp_path):
    given = {"games": 1_000, "rivals": "mlp@hidden=4", **QUIET}
    selfplay.run_training("connect4", out=tmp_path / "whole", workers=3, **given)
    paused = selfplay.run_training("connect4", out=tmp_path / "parts", workers=1, pause_at=0.5, **given)
    assert 500 <= paused.games < 600
    selfplay.run_training(out=paused.folder, resume=True)
    assert weights(paused.folder) == weights(tmp_path / "whole")

    lowest = rates(paused.folder)[-1]
    assert selfplay.run_training(out=paused.folder, resume=True, games=2_000, pause_at=0.55).games >= 1_100
    assert rates(paused.folder)[-1] > 3 * lowest


@pytest.mark.parametrize("slowness", [1, 30])
def test_a_budget_of_time_is_met_however_slow_the_machine(tmp_path, monkeypatch, slowness):
    """The clock ticks only with the games that are played."""
    played, play_once = [0], selfplay.LearnerTools.play_once

    def counted(tools, members, seats, *arguments, **options):
        played[0] += len(seats)
        return play_once(tools, members, seats, *arguments, **options)

    ticks = itertools.count()
    clock = type("Clock", (), {"perf_counter": lambda: played[0] * slowness / 400 + next(ticks) * 1e-6})
    monkeypatch.setattr(selfplay.LearnerTools, "play_once", counted)
    for module in ("generation", "learners.game_tools"):
        monkeypatch.setattr(f"selfplay.training.{module}.time", clock)
    monkeypatch.setattr(generation, "FIRST_PACE", 0.05)
    run = selfplay.run_training("connect4", method="td", minutes=0.5, out=tmp_path, workers=1, **QUIET)
    assert run.seconds == pytest.approx(30, rel=0.1)
    assert rates(tmp_path)[-1] < 0.1 * rates(tmp_path)[0]


def test_a_run_with_two_limits_keeps_to_both_even_if_it_pauses(tmp_path, checkers):
    stage = Plan(60.0, 10**5).stage(0.5, profile_of(checkers), 2, 1e-3)
    assert (stage.work < 0.01, stage.games < 10**4) == (True, True)
    selfplay.run_training("connect4", games=10**4, generations=4, pause_at=0.5, out=tmp_path, **QUIET)
    assert selfplay.run_training(out=tmp_path, resume=True).generations == 4


def test_a_pause_needs_a_budget(tmp_path):
    with pytest.raises(selfplay.SelfplayError, match="pause_at is a share of a budget"):
        selfplay.run_training("connect4", generations=2, pause_at=0.5, out=tmp_path, **QUIET)


def test_repeating_a_runs_depth_on_resuming_keeps_its_nodes(tmp_path):
    selfplay.run_training("connect4", generations=0, depth=2, nodes=30, out=tmp_path, **QUIET)
    selfplay.run_training(out=tmp_path, resume=True, depth=2, generations=1)
    assert "\nnodes = 30\n" in (tmp_path / "settings.toml").read_text()


def test_a_longer_budget_has_more_and_larger_generations_but_begins_as_small(checkers):
    def work(seconds, progress):
        return Plan(seconds).stage(progress, profile_of(checkers), 2, 2.0).work

    assert work(10, 0) == work(30_000, 0) < 0.2
    assert work(10, 0.5) < work(120, 0.5) < work(30_000, 0.5) <= 20.1
    assert 10 / work(10, 0.5) < 120 / work(120, 0.5) < 30_000 / work(30_000, 0.5)


def test_random_play_measures_a_game(tictactoe, checkers):
    small, large = profile_of(tictactoe), profile_of(checkers)
    assert small.length == pytest.approx(7.63, abs=0.6)  # the exact mean
    assert small.positions == pytest.approx(4_520, rel=0.1)  # the unfinished ones
    assert (small.is_small, large.is_small) == (True, False)
    assert 4 < large.branching < 7


def test_a_wide_game_trains_and_measures_less_deeply():
    def depths(game):
        settings = selfplay.training_settings(game)
        return settings["depth"], settings["match_depth"]

    assert (depths("checkers"), depths("hex-9")) == ((2, 4), (1, 1))
