"""Measuring keeps to its share of a run's time. These tests move the clock themselves."""

import math

import pytest
from runs import logged_steps, train, weights

from selfplay.training.monitoring import allowance
from selfplay.training.monitoring.allowance import Allowance, batches

pytestmark = pytest.mark.usefixtures("quick_pictures")


@pytest.fixture
def now(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(allowance, "perf_counter", lambda: now[0])
    return now


@pytest.mark.parametrize("is_planned", [True, False])
@pytest.mark.parametrize(("seconds", "overrun", "points"), [(10, 1, 1), (120, 1, 15), (120, 4, 5), (30_000, 1, 200)])
def test_measurements_and_the_reserve_stay_within_the_share(now, is_planned, seconds, overrun, points):
    account, spent = Allowance(seconds if is_planned else None), []
    while now[0] < seconds - account.reserve:
        now[0] += seconds / 1_000
        with account.spending():
            if given := account.take():
                spent.append(overrun * given)
                now[0] += spent[-1]
    assert points <= len(spent) < 400
    assert 0.06 < (sum(spent) + account.reserve) / seconds < 0.1


@pytest.mark.parametrize(("seconds", "played"), [(0, 2), (30, 30), (500, 100), (math.inf, 100)])
def test_a_match_plays_what_fits(now, seconds, played):
    rows = []
    for cut in batches(100, seconds):
        rows += range(100)[cut]
        now[0] = len(rows)
    assert rows == list(range(played))


@pytest.mark.parametrize(("saved", "steps"), [(0, [0, 3]), (1, [0, 1, 2, 3])])
def test_the_ends_are_always_measured_and_no_generation_twice(tmp_path, monkeypatch, saved, steps):
    monkeypatch.setattr(Allowance, "take", lambda _: saved)
    run = train(tmp_path / "paced", "tictactoe", generations=3, measure_every=0, verify_positions=10)
    logged = logged_steps(run.folder)
    assert [logged[tag] for tag in ("progress/rating", "progress/elo", "score/random")] == [steps] * 3
    assert (logged["exact/optimal_share"][-1], run.yardsticks["random"].games) == (3, 4)
    unmeasured = train(tmp_path / "unmeasured", "tictactoe", generations=3, yardstick_games=0)
    assert weights(run.folder)[1:] == weights(unmeasured.folder)[1:]


def test_measure_every_plays_in_full_whatever_the_allowance(tmp_path, now):
    run = train(tmp_path, "tictactoe", generations=3, measure_every=2, yardstick_games=12)
    assert logged_steps(tmp_path)["progress/rating"] == [0, 2, 3]
    assert run.yardsticks["material"].games == 12
