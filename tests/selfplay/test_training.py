import shutil
import tomllib

import numpy as np
import pytest
import torch
from runs import logged_curves, logged_steps, repeatable_curves, shape_of_pretrained, train, weights

import selfplay
from models.registry import MODELS
from search.engine.structs import PLY
from search.engine.trajectories import Trajectories
from search.support.threads import open_workers
from selfplay.training.learners.returns import lambda_returns, quiet_plies
from selfplay.training.learners.tools import LearnerTools
from selfplay.training.learners.training_sets import training_sets
from selfplay.training.monitoring.piece_values import piece_values
from selfplay.training.run_folder import RunFolder
from selfplay.training.settings import settings_from

pytestmark = pytest.mark.usefixtures("quick_pictures")


def test_the_seed_alone_decides_every_methods_weights(tmp_path, method):
    assert_seed_decides(tmp_path, "checkers", method)


def test_the_seed_alone_decides_the_weights_in_every_game(tmp_path, game):
    assert_seed_decides(
        tmp_path, game, {"generations": 1, "generation_games": 12, "depth": 1, "yardstick_games": 0, "title_games": 0}
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("method", ["td", "evolve", "fogel"])
def test_methods_and_models_mix(tmp_path, method, model, seed):
    game = {"polynomial": "checkers", "tesauro": "hypergammon-2"}.get(model, "connect4-5x4")
    size = {} if method == "td" else {"population": 20}  # so many that some mutant does better than another
    result = train(tmp_path, game, method=method, model=model, generations=2, depth=1, title_games=0, seed=seed, **size)
    first, last = (selfplay.load_model(path) for path in (tmp_path / "gen-0000.safetensors", result.best))
    assert last.name == model
    if method == "fogel":  # its best member can still be the one that it began with
        assert max(value for _, value in logged_curves(tmp_path)["population/children_surviving"]) > 0
    else:
        assert not np.array_equal(first.vector(), last.vector())


def assert_seed_decides(tmp_path, game, method):
    for name, settings in {"one": {"workers": 1}, "three": {"workers": 3}, "other": {"seed": 1}}.items():
        train(tmp_path / name, game, **method, **settings)
    assert weights(tmp_path / "one") == weights(tmp_path / "three")
    assert repeatable_curves(tmp_path / "one") == repeatable_curves(tmp_path / "three")
    assert weights(tmp_path / "one")[1:] != weights(tmp_path / "other")[1:]


def test_a_threads_first_fit_equals_its_later_ones(tmp_path):
    for attempt in range(6):
        train(tmp_path / str(attempt), "grundy-7", workers=1 + attempt)
        assert weights(tmp_path / str(attempt)) == weights(tmp_path / "0")


def test_yardsticks_change_no_weight(tmp_path, method):
    train(tmp_path / "on", **method)
    train(tmp_path / "off", **method, yardstick_games=0)
    assert weights(tmp_path / "on")[1:] == weights(tmp_path / "off")[1:]
    assert "score/material" in logged_steps(tmp_path / "on").keys() - logged_steps(tmp_path / "off").keys()


def test_a_small_game_logs_exact_curves_that_change_no_weight(tmp_path):
    train(tmp_path / "on", "tictactoe", verify_positions=200)
    train(tmp_path / "off", "tictactoe")
    assert weights(tmp_path / "on")[1:] == weights(tmp_path / "off")[1:]
    steps = logged_steps(tmp_path / "on")
    for tag in ("exact/optimal_share", "exact/separation", "exact/losses_to_perfect", "exact_material/optimal_share"):
        assert steps[tag] == [0, 1, 2, 3, 4]


def test_two_and_two_generations_equal_four(tmp_path, method):
    whole = train(tmp_path / "whole", **method)
    train(tmp_path / "parts", **method, generations=2)
    parts = selfplay.run_training(out=tmp_path / "parts", resume=True, generations=4, workers=1)
    assert (parts.generations, parts.games) == (whole.generations, whole.games)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    assert repeatable_curves(tmp_path / "parts") == repeatable_curves(tmp_path / "whole")


def test_it_learns_checkers_and_does_not_with_learning_off(tmp_path, seed):
    def score(name, **settings):
        brief = {"generation_games": 400, "hidden": 32, "generations": 16, "title_games": 40, "batch_size": 256}
        best = train(tmp_path / name, **brief, yardstick_games=0, seed=seed, **settings).best
        return selfplay.play_match(best, "material", depth=2, games=300, seed=seed).score

    assert score("on") > 0.7
    assert score("off", learning_rate=0) < 0.3


@pytest.mark.slow
@pytest.mark.parametrize("game", ["draughts-russian", "go-4-k1.5"])
def test_it_learns_other_games_and_does_not_with_learning_off(tmp_path, game, seed):
    def score(name, **settings):
        short = {"generations": 5, "generation_games": 1_000, "title_games": 0, "yardstick_games": 0}
        folder = selfplay.run_training(game, method="td", out=tmp_path / name, seed=seed, **short, **settings).folder
        return selfplay.play_match(folder, folder / "gen-0000.safetensors", depth=2, games=200).score

    assert score("on") > 0.7 > score("off", learning_rate=0)


def test_it_learns_tictactoe_and_does_not_with_learning_off(tmp_path, seed):
    """The solver grades its move in every position, which is steadier than the result of a match."""

    def optimal_share(name, **settings):
        brief = {"generation_games": 1_200, "hidden": 128, "generations": 10, "epochs": 15, "anneal": 10}
        best = train(tmp_path / name, "tictactoe", **brief, yardstick_games=0, seed=seed, **settings).best
        return selfplay.verify_player(best, depth=1, games=0).grade.optimal_share

    assert optimal_share("on") > 0.93
    assert optimal_share("off", learning_rate=0) < 0.85


@pytest.fixture
def tools():
    with open_workers() as workers:
        yield LearnerTools(settings_from(shape_of_pretrained()), workers, torch.device("cpu"))


def test_lambda_returns_by_hand(checkers):
    def returns(trace_decay, is_random=(False,) * 5):
        plies = np.zeros(5, PLY)
        plies["expected_payoff"], plies["mover"] = [0.1, -0.2, 0.4, 0.5, 0.0], [0, 1, 0, 0, 1]
        plies["is_random"] = is_random
        played = Trajectories(np.array([1, -1]), np.array([3, 2]), None, plies)
        return pytest.approx(lambda_returns(checkers, played, trace_decay).tolist(), abs=1e-6)

    assert returns(1.0) == [1, -1, 1, -1, 1]
    assert returns(0.0) == [0.1, -0.2, 0.4, 0.5, 0]
    assert returns(0.5) == [0.275, -0.45, 0.7, 0, 0.5]
    assert returns(1.0, is_random=(False, True, False, False, False)) == [0.2, -0.2, 1, -1, 1]


def test_piece_values_of_a_linear_model_are_its_weights(tools, checkers, random_positions):
    model = tools.model()
    model.linear.data = torch.arange(128.0)
    values = piece_values(model, model.inputs(random_positions(checkers, 300)).numpy()).ravel()
    seen = np.isfinite(values)
    assert np.array_equal(values[seen], np.arange(128)[seen])
    assert seen[:20].all()
    assert not seen[28:32].any()  # no man stands on its crowning row
    values = piece_values(model, model.inputs([checkers.parse("B:W21,22:B1")] * 9).numpy())
    assert np.isfinite(values).sum(axis=1).tolist() == [0, 0, 2, 0]  # a side's last piece is not lifted


def test_tensorboard_gets_every_curve_the_settings_and_the_picture(tmp_path):
    result = train(tmp_path, generations=2)
    steps, curves = logged_steps(tmp_path), logged_curves(tmp_path)
    for rival in ("random", "material", "heuristic"):
        for tag in (f"score/{rival}", f"elo/{rival}", f"score_interval/{rival}_low", f"elo_interval/{rival}_high"):
            assert steps[tag] == [0, 1, 2]
        match = result.yardsticks[rival]
        tags = (f"score_interval/{rival}_low", f"score/{rival}", f"score_interval/{rival}_high")
        assert [curves[tag][-1][1] for tag in tags] == pytest.approx([match.score_low, match.score, match.score_high])
    for tag in ("population/fitness_spread", "population/mutation_size", "learning/loss"):
        assert steps[tag] == steps["games/draw_rate"] == steps["games/length"] == steps["games/per_second"] == [1, 2]
    assert (steps["settings/text_summary"], steps["piece_values"]) == ([0], [1, 2])
    assert "| generation_games | 24 |" in str(curves["settings/text_summary"])
    assert all(curves[tag][0][1][-1].startswith(b"\x89PNG") for tag in ("piece_values", "family_tree"))


def test_default_folders_are_numbered_and_the_latest_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [train(None, "tictactoe", generations=1).folder.as_posix() for _ in range(2)]
    assert folders == ["checkpoints/tictactoe-population", "checkpoints/tictactoe-population-2"]
    resumed = selfplay.run_training("tictactoe", resume=True)
    assert (resumed.folder.as_posix(), resumed.generations) == (folders[1], 1)


def test_a_run_is_never_overwritten_or_changed(tmp_path):
    train(tmp_path, generations=1)
    before = weights(tmp_path)
    with pytest.raises(selfplay.SelfplayError, match="--resume"):
        train(tmp_path)
    with pytest.raises(selfplay.SelfplayError, match="has depth 2, not 3"):
        selfplay.run_training(out=tmp_path, resume=True, depth=3)
    with pytest.raises(selfplay.SelfplayError, match="has method 'population', not 'td'"):
        selfplay.run_training(out=tmp_path, resume=True, method="td")
    with RunFolder(tmp_path).locked(), pytest.raises(selfplay.SelfplayError, match="another process"):
        selfplay.run_training(out=tmp_path, resume=True, generations=2)
    assert weights(tmp_path) == before


def test_a_runs_settings_file_repeats_it(tmp_path):
    train(tmp_path / "first", "tictactoe", seed=5, depth=1)
    selfplay.run_training(config=tmp_path / "first/settings.toml", out=tmp_path / "again")
    assert weights(tmp_path / "first") == weights(tmp_path / "again")
    assert tomllib.loads((tmp_path / "again/settings.toml").read_text())["seed"] == 5


def test_no_time_means_no_generations(tmp_path):
    assert train(tmp_path, minutes=0).generations == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"populaton": 4}, "Did you mean population"),
        ({"population": 0}, "population must be a whole number from 1 to 256"),
        ({"depth": "2"}, "depth must be"),
        (
            {"game": "grundy-300", "model": "mlp", "hidden": 4096, "population": 32, "generation_games": 1000},
            "lower population or hidden",
        ),
        ({"game": "grundy-300", "generation_games": 200_000}, "the limit for generation_games is 4,473"),
        ({"method": "magic"}, "unknown method"),
        ({"method": "td", "population": 4}, "a setting of population, evolve and fogel, not of the method td"),
        ({"selection": "reslts"}, "Did you mean results"),
        ({"method": "fogel", "population": 5}, "must be even"),
        ({"method": "samuel", "game": "othello"}, "terms are for checkers"),
        ({"model": "blondie24", "game": "grundy-7"}, "cannot play grundy-7"),
        ({"model": "ntuple", "hidden": 9}, "ntuple has no hidden"),
        ({"method": "book"}, "--book FILE"),
        ({"method": "book", "book": "none.pdn"}, "cannot read none.pdn"),
        ({"model": "magic"}, "unknown model"),
        ({"device": "cuda:99"}, "no device 'cuda:99'"),
        ({"workers": 0}, "workers must be"),
        ({"minutes": -1}, "minutes must be"),
        ({"resume": True}, "no run to resume"),
    ],
)
def test_bad_settings_are_named_before_anything_is_written(tmp_path, settings, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        train(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_format_version_1_opens_and_resumes(root, tmp_path, tictactoe):
    folder = shutil.copytree(root / "tests/fixtures/run-v1", tmp_path / "run")
    model = selfplay.load_model(folder)
    assert model.evaluator()(tictactoe.parse("X.O.X....")) == pytest.approx(-0.0255762, abs=1e-6)
    result = selfplay.run_training(out=folder, resume=True, generations=3)
    assert (result.generations, result.games) == (3, 72)


def test_a_run_resumes_under_any_name_of_its_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = train(None, "Grundy", generations=0).folder
    assert selfplay.run_training("grundy", resume=True).folder == folder


def test_only_our_own_drafts_are_cleared_away(tmp_path):
    for name in (".notes.part", ".state.safetensors.1.selfplay-draft"):
        (tmp_path / name).touch()
    train(tmp_path, generations=0)
    assert {path.name for path in tmp_path.glob(".*")} - {".lock"} == {".notes.part"}


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_any_number_of_workers_builds_the_plain_training_set(tools, checkers, count):
    rng = np.random.default_rng(0)
    _, played = tools.play(tools.random_weights(rng)[None], np.zeros((20, 2), int), 1, rng)
    with open_workers(count) as workers:
        (built,) = training_sets(checkers, played, [0.7], workers)
    returns, keys = lambda_returns(checkers, played, 0.7), checkers.keys(played.states)
    quiet = quiet_plies(checkers, played)
    groups = [np.flatnonzero(quiet & (keys == key)) for key in sorted(set(keys[quiet]))]
    assert np.array_equal(built.features, checkers.input_bits(played.states[[rows[0] for rows in groups]]))
    assert built.targets == pytest.approx([returns[rows].mean() for rows in groups], abs=1e-6)


def test_a_training_set_holds_each_quiet_position_once_with_its_mean_return(tools, checkers):
    quiet, forced = checkers.start().state, checkers.parse("B:W18:B1,14").state
    states, plies = np.array([quiet, quiet, quiet, forced, quiet]), np.zeros(5, PLY)
    plies["is_noisy"][4] = True
    played = Trajectories(np.array([1, 1, -1, 1, 1]), np.ones(5, int), states, plies)
    training_set = tools.training_set(played, 1.0)
    assert np.array_equal(training_set.features, checkers.feature_bits(states[:1]))
    assert training_set.targets == pytest.approx([1 / 3])
