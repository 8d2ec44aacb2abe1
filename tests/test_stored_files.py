"""What earlier releases stored still opens. The README in `release-0.1` says how its files were made."""

import json
import shutil
import tomllib
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from runs import logged_steps
from safetensors.numpy import load_file

import selfplay
from selfplay.matches.journal import Journal
from selfplay.training.run_folder import RunFolder

RELEASE = Path(__file__).parent / "fixtures" / "release-0.1"
METHODS = ["population", "td", "evolve", "fogel", "samuel", "book"]
SCORES = json.loads((RELEASE / "scores.json").read_text("utf-8"))


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Work in a copy of the fixtures, because resuming writes to them."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))


def settings_of(folder):
    """Read a run's settings, less the scheme and any layer sizes that its model lacks."""
    settings = tomllib.loads(Path(folder, "settings.toml").read_text("utf-8"))
    unused = {"mlp": (), "nnue": ("second_hidden",)}.get(settings["model"], ("hidden", "second_hidden"))
    return {name: value for name, value in settings.items() if name not in (*unused, "scheme")}


def check_plays_and_resumes(folder, game=None):
    match = selfplay.play_match(folder, "random", game=game, games=2, depth=1)
    assert (match.games, match.forfeits) == (2, ())

    settings, (before, _) = settings_of(folder), RunFolder(folder).load()
    assert before.generation == 2  # and not 1, which would mean that the newest state was taken for damaged
    result = selfplay.run_training(game, out=folder, resume=True, generations=3)
    after, _ = RunFolder(folder).load()
    assert result.generations == after.generation == 3
    assert any(not np.array_equal(after.learner[name], before.learner[name]) for name in before.learner)
    assert settings_of(folder).items() >= (settings | {"generations": 3}).items()


@pytest.mark.parametrize("method", METHODS)
def test_a_run_plays_and_resumes(release, method):
    check_plays_and_resumes(Path("runs", method))
    if method == "population":  # the only one whose curves were kept
        assert logged_steps("runs/population")["score/material"] == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["run-v2", "run-v2-pbt", "run-v2-td", "run-v3"])
def test_a_later_format_resumes_from_its_networks(tmp_path, name):
    """The first is of the Lamarckian scheme."""
    folder = shutil.copytree(RELEASE.parent / name, tmp_path / "run")
    stored, (state, settings) = load_file(folder / "state.safetensors"), RunFolder(folder).load()
    if name != "run-v3":
        order = np.argsort(-stored.get("learner.fitness", np.zeros(len(state.learner["networks"]))), kind="stable")
        for now, then in (("networks", "weights"), ("averages", "average" if name == "run-v2-td" else "averages")):
            rows = np.atleast_2d(stored[f"learner.{then}"])[order]
            assert np.array_equal([each.weights for each in state.learner[now]], rows)
        assert np.array_equal(state.champions[-1].weights, stored["champions"][-1])
        rates = np.array([each.design["learning_rate"] for each in state.learner["networks"]])
        assert rates == pytest.approx(
            settings["learning_rate"] * stored.get("learner.rates", np.ones(len(rates)))[order]
        )
    result = selfplay.run_training(out=folder, resume=True, generations=3)
    assert (result.generations, result.games) == (3, 36)


def test_a_settings_file_may_name_a_scheme(tmp_path):
    (tmp_path / "settings.toml").write_text('scheme = "lamarckian"\npopulation = 6')
    assert selfplay.training_settings(config=tmp_path / "settings.toml")["population"] == 6


def test_a_run_resumes_when_given_a_saved_setting_that_its_model_lacks(release):
    for _ in range(2):  # the first time saves the settings without it
        assert selfplay.run_training(out="runs/population", resume=True, second_hidden=0).generations


@pytest.mark.parametrize("method", METHODS)
def test_the_settings_of_a_run_serve_as_a_config_file(release, method):
    selfplay.run_training(config=f"runs/{method}/settings.toml", out="again", generations=0)
    assert settings_of("again").items() >= (settings_of(f"runs/{method}") | {"generations": 0}).items()


@pytest.mark.parametrize("path", SCORES)
def test_a_checkpoint_gives_the_same_scores(path):
    model, player = selfplay.load_model(RELEASE / path), selfplay.load_player(RELEASE / path, depth=1)
    positions = [model.game.parse(text) for text in SCORES[path]["positions"]]
    assert model(model.inputs(positions)).tolist() == pytest.approx(SCORES[path]["module"], abs=1e-5)
    assert [player.think(position).score for position in positions] == pytest.approx(SCORES[path]["search"], abs=1e-4)


@pytest.mark.parametrize(("name", "player"), [("nnue", "runs/population"), ("mlp", "runs/evolve"), ("heuristic",) * 2])
def test_a_half_finished_journal_resumes(release, name, player):
    journal = Path(f"journals/{name}.jsonl")
    with mock.patch.object(Journal, "add", autospec=True, side_effect=Journal.add) as add:
        match = selfplay.play_match(player, "material", games=8, depth=2, journal=journal)
    assert (match.games, add.call_count) == (8, 2)  # two pairs of games were read, and two were played


@pytest.mark.slow
def test_a_run_of_a_users_own_game_plays_and_resumes(release):
    check_plays_and_resumes(Path("runs/breakthrough"), "source/breakthrough.py")


@pytest.mark.slow
def test_a_run_resumes_after_its_game_has_been_copied_again_from_the_example(release, root):
    example = (root / "search/games/tictactoe.py").read_text("utf-8")
    Path("noughts.py").write_text(example.replace('name = "tictactoe"', 'name = "noughts"'), "utf-8")
    check_plays_and_resumes(Path("runs/noughts"), selfplay.load_game("noughts.py", accept_edited=True))


def test_the_example_evaluator_plays(checkers):
    player = selfplay.load_player(RELEASE / "source/runaway.py", checkers, depth=1)
    # After the best move, a king (1.5) and a man that has advanced one row (1.02) face a man on its back row (1).
    assert player.think(checkers.parse("B:W32:B1,K4")).score == pytest.approx(1.52)
