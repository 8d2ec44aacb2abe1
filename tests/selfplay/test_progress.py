"""`progress/elo` rates the champion against its own ancestors."""

import numpy as np
import pytest
from runs import logged_curves, train
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.compat.proto.summary_pb2 import DATA_CLASS_BLOB_SEQUENCE

import selfplay
from selfplay.matches.statistics import elo, expected_score, score_interval
from selfplay.training.monitoring.baselines import Baselines
from selfplay.training.monitoring.progress import performance_rating
from selfplay.training.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("quick_pictures")


def test_against_one_opponent_the_rating_is_the_matchs_elo():
    pairs = [2, 5, 20, 15, 8]
    expected = [100 + elo(score) for score in (0.61, *score_interval(pairs))]
    assert performance_rating(np.array([pairs]), np.array([100.0])) == pytest.approx(expected)


def test_the_rating_is_the_one_that_predicts_the_score():
    """A lead of 400 * log10(3) Elo is worth three quarters of the points."""
    lead = 400 * np.log10(3)
    rating = performance_rating(np.array([[0, 0, 0, 40, 0], [0, 0, 10, 0, 0]]), np.array([50 - lead, 50]))
    assert rating.low < rating.elo == pytest.approx(50)


def test_a_sweep_gets_a_finite_rating():
    rating = performance_rating(np.array([[0, 0, 0, 0, 10]]), np.zeros(1))
    assert 200 < rating.low < rating.elo == rating.high == pytest.approx(elo(19.5 / 20))


def test_every_method_rates_its_champion_inside_an_interval(tmp_path, method):
    train(tmp_path, **method, generations=2)
    curves = logged_curves(tmp_path)
    assert curves["progress/elo"][0] == (0, 0)
    for name in ("elo", "rating"):
        lows, highs = (curves[f"progress_interval/{name}_{end}"] for end in ("low", "high"))
        ratings = curves[f"progress/{name}"]
        assert [step for step, _ in ratings] == [0, 1, 2]
        assert all(low <= middle <= high for low, middle, high in zip(lows, ratings, highs, strict=True))


@pytest.mark.slow
def test_the_rating_agrees_with_a_long_match_and_stays_level_without_learning(tmp_path, seed):
    settings = {"method": "td", "hidden": 32, "depth": 1, "generation_games": 300, "yardstick_games": 100, "seed": seed}
    settings["title_games"] = 0
    train(tmp_path / "learns", **settings, generations=9, batch_size=128)
    rating = dict(logged_curves(tmp_path / "learns")["progress/elo"])
    match = selfplay.play_match(tmp_path / "learns", tmp_path / "learns/gen-0003.safetensors", depth=1, games=1_000)
    assert rating[9] > 300
    # Compare scores, because near a clean sweep a few games move the Elo by hundreds.
    assert expected_score(rating[9] - rating[3]) == pytest.approx(match.score, abs=0.14)

    train(tmp_path / "idle", **settings, generations=3, learning_rate=0)
    assert abs(logged_curves(tmp_path / "idle")["progress/elo"][-1][1]) < 80


def test_few_ancestors_are_kept(tmp_path):
    train(tmp_path, "tictactoe", method="td", generations=9, generation_games=4, title_games=0)
    assert RunFolder(tmp_path).load()[0].progress["generations"].tolist() == [2, 3, 5, 8]


def test_every_chart_has_a_description(tmp_path, method):
    train(tmp_path, **method, generations=1)
    for folder in (tmp_path, tmp_path / "other-axes"):
        events = EventAccumulator(str(folder)).Reload()
        charts = events.PluginTagToContent("scalars")
        assert len(charts) >= 2
        assert [tag for tag in charts if not events.SummaryMetadata(tag).summary_description] == []


def test_a_picture_states_its_kind_so_that_the_fast_loader_keeps_its_description(tmp_path):
    train(tmp_path, generations=1)
    events = LegacyEventFileLoader(str(next(tmp_path.glob("events.*")))).Load()
    pictures = [value.metadata for event in events for value in event.summary.value if value.HasField("image")]
    assert {(each.plugin_data.plugin_name, each.data_class) for each in pictures} == {
        ("images", DATA_CLASS_BLOB_SEQUENCE)
    }
    assert all(each.summary_description for each in pictures)


def test_the_rating_is_also_drawn_against_games_and_seconds_across_a_resume(tmp_path):
    train(tmp_path, generations=2)
    run = selfplay.run_training(out=tmp_path, resume=True, generations=3)
    curves, other = logged_curves(tmp_path), logged_curves(tmp_path / "other-axes")
    assert other["by_games/progress_elo"] == [(24 * step, value) for step, value in curves["progress/elo"]]
    assert other["by_seconds/progress_elo"][-1][1] == curves["progress/elo"][-1][1]
    assert other["by_seconds/progress_elo"][-1][0] == pytest.approx(curves["run/seconds"][-1][1], abs=0.51)
    assert 0 < curves["run/seconds"][-1][1] <= run.seconds


def test_ctrl_c_during_the_closing_measurement_returns_normally(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    train(tmp_path, generations=1)
    monkeypatch.setattr(Baselines, "measure", interrupt)
    run = selfplay.run_training(out=tmp_path, resume=True)
    assert (run.interrupted, run.generations, run.yardsticks) == (True, 1, {})
