"""Training a network of one's own, by a rule of one's own, from any start."""

import json
import shutil
import sys
import tomllib
from dataclasses import dataclass

import networks
import numpy as np
import pytest
import torch
from runs import train, weights

import selfplay
from selfplay import Learner, SelfplayError, Step

pytestmark = pytest.mark.usefixtures("quick_pictures")

QUIET = {"yardstick_games": 0, "title_games": 0, "verify_positions": 0}
UNCOMPILED = """
import torch

class Net(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.first, self.last = torch.nn.Linear(inputs, 8), torch.nn.Linear(8, 1)

    def forward(self, x):
        return self.last(self.first(x).relu().cumsum(1))

def network(game):
    return Net(game.feature_count)
"""


def vector(player, **options):
    return selfplay.load_model(player, **options).vector()


@pytest.mark.parametrize("build", [networks.normalised, pytest.param(networks.with_cumsum, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "name", ["population", *(pytest.param(x, marks=pytest.mark.slow) for x in ("td", "evolve", "fogel"))]
)
def test_a_module_trains_by_each_method_and_resumes_exactly(name, build, checkers, tmp_path):
    module = build(checkers)
    before = torch.nn.utils.parameters_to_vector(module.parameters()).detach().clone()
    settings = {"method": name, "model": module, **QUIET}
    train(tmp_path / "whole", **settings, generations=3, workers=2)
    train(tmp_path / "parts", **settings, generations=1, workers=1)
    selfplay.run_training(out=tmp_path / "parts", resume=True, generations=3)
    assert weights(tmp_path / "whole") == weights(tmp_path / "parts")
    first, last = (selfplay.load_model(tmp_path / f"whole/gen-000{n}.safetensors") for n in (0, 3))
    assert torch.equal(torch.nn.utils.parameters_to_vector(module.parameters()), before)
    assert torch.equal(torch.nn.utils.parameters_to_vector(first.parameters()), before)
    if name != "fogel":  # its best network may still be one of the first parents
        assert not np.array_equal(first.vector(), last.vector())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["population", "evolve"])
def test_frozen_parameters_stay_as_they_are(name, checkers, tmp_path):
    module = networks.dense(checkers)
    module[0].requires_grad_(False)
    trained = selfplay.load_model(train(tmp_path, method=name, model=module, **QUIET).best).tensors()
    assert torch.allclose(trained["network.0.weight"], module[0].weight, atol=1e-7)
    assert not torch.allclose(trained["network.4.weight"], module[4].weight)
    with pytest.raises(SelfplayError, match="nothing to learn"):
        train(tmp_path / "none", method=name, model=module.requires_grad_(False))


@pytest.mark.slow
@pytest.mark.parametrize("file", ["dense.py", "convnet.py"])
def test_an_example_network_learns_and_then_plays_without_its_file(file, root, tmp_path, python, seed):
    shutil.copy(root / "examples" / file, tmp_path / "net.py")
    games = {"dense.py": 40_000, "convnet.py": 9_000}[file]
    run = selfplay.run_training(
        method="td", model=tmp_path / "net.py", out=tmp_path / "run", games=games, seed=seed, **QUIET
    )
    (tmp_path / "net.py").unlink()
    played = python("-m", "selfplay", "arena", run.best, "material", "--games", 100, "--json", PYTHONPATH=root)
    assert json.loads(played.stdout)["score"] > 0.6
    assert selfplay.play_match(run.folder / "gen-0000.safetensors", "material", games=20).score < 0.3


@pytest.mark.slow
def test_an_uncompiled_network_learns_and_needs_its_file_to_be_named(tmp_path, python, root, seed):
    (tmp_path / "net.py").write_text(UNCOMPILED)
    brief = {"games": 6_000, "generation_games": 2_000, "depth": 2, "epochs": 12, "seed": seed, **QUIET}
    run = selfplay.run_training("tictactoe", method="td", model=tmp_path / "net.py", out=tmp_path / "run", **brief)
    report = selfplay.verify_player(run.best, depth=1, games=2)
    first = selfplay.verify_player(run.folder / "gen-0000.safetensors", depth=1, games=2)
    assert report.optimal_share > first.optimal_share + 0.03
    arena = ("-m", "selfplay", "arena", "--games", 2)
    assert "@model=FILE.py" in python(*arena, "run", "random", PYTHONPATH=root).stderr
    assert python(*arena, "run@model=net.py", "random", PYTHONPATH=root).returncode == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x = 1", r"must define a function network\(game\)"),
        ("def network(game):\n    return 1 / 0", "net.py, line 2: ZeroDivisionError"),
        ("def network(game):\n    return None", "must be a torch.nn.Module"),
    ],
)
def test_a_mistake_in_a_networks_file_is_explained_and_leaves_no_run(text, cause, tmp_path):
    (tmp_path / "net.py").write_text(text)
    with pytest.raises(SelfplayError, match=cause):
        selfplay.run_training(model=tmp_path / "net.py", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("key", ["model", "method"])
def test_a_settings_file_never_runs_code(key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "code.py").write_text("open('ran', 'w')")
    (tmp_path / "settings.toml").write_text(f"{key} = 'code.py'")
    with pytest.raises(SelfplayError, match="only if you name it yourself"):
        selfplay.run_training(config="settings.toml")
    assert not (tmp_path / "ran").exists()


def test_a_learners_file_gets_flags_curves_checkpoints_and_resuming(root, command, tmp_path):
    flags = ("--method", str(root / "examples/genetic.py"), "--population", "4", "--yardstick-games", "2")
    flags += ("--title-games", "2", "--match-depth", "1")
    assert command("train", *flags, "--out", "whole", "--generations", "3")[0] == 0
    assert command("train", *flags, "--out", "parts", "--generations", "1")[0] == 0
    assert command("train", *flags, "--out", "parts", "--generations", "3", "--resume")[0] == 0
    assert weights(tmp_path / "whole") == weights(tmp_path / "parts")
    curves = selfplay.load_run("parts").curves
    assert curves["run/games"][1:] == [12, 24, 36]
    assert {"population/fitness_spread", "progress/elo", "score/material"} <= curves.keys()
    assert len((root / "examples/genetic.py").read_text().splitlines()) < 50


@pytest.mark.slow
def test_the_genetic_algorithm_learns(root, tmp_path, seed):
    run = selfplay.run_training(method=root / "examples/genetic.py", out=tmp_path, generations=20, seed=seed, **QUIET)
    assert selfplay.play_match(run.best, tmp_path / "gen-0000.safetensors", games=200).score > 0.7


def learner_with(step):
    class Mine(Learner):
        def start(self, rng):
            first = self.tools.random_weights(rng)
            return Step({"weights": first}, first)

    return type("Mine", (Mine,), {"step": lambda self, state, generation, rng: step(state["weights"])})


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda w: w, "must return Step"),
        (lambda w: Step({"weights": list(w)}, w), "must be a NumPy array"),
        (lambda w: Step({"weights": w, "more": w}, w), "changed the shape of more"),
        (lambda w: Step({"weights": w}, w[1:]), "changed the shape of candidate"),
        (lambda w: Step({"weights": w}, w, {"a/b": [1, 2]}), "needs a single number"),
        (lambda w: Step({"weights": w}, w * np.nan), "diverged"),
    ],
)
def test_a_learners_mistake_is_explained(step, cause, tmp_path):
    with pytest.raises(SelfplayError, match=cause):
        selfplay.run_training("tictactoe", method=learner_with(step), out=tmp_path, generations=1, **QUIET)


def test_a_learner_may_not_take_a_name_of_trains_or_ignore_init(tmp_path):
    @dataclass(frozen=True)
    class Clashing(selfplay.Settings):
        workers: int = selfplay.setting(1, "Taken.")

    idle = learner_with(lambda w: Step({"weights": w}, w))
    with pytest.raises(SelfplayError, match="cannot have a setting workers"):
        selfplay.training_settings(method=type("Other", (idle,), {"settings_class": Clashing}))
    with pytest.raises(SelfplayError, match="cannot use init"):
        selfplay.run_training("tictactoe", method=idle, init="pretrained", out=tmp_path)


def test_an_exception_in_a_learners_file_names_its_line(root, tmp_path):
    lines = (root / "examples/genetic.py").read_text().splitlines()
    (tmp_path / "rule.py").write_text("\n".join([*lines[:-1], "        return missing"]))
    with pytest.raises(SelfplayError, match=f"rule.py, line {len(lines)}: NameError"):
        selfplay.run_training(method=tmp_path / "rule.py", population=4, out=tmp_path / "run", **QUIET)


def test_every_method_starts_from_the_weights_of_init(method, tmp_path):
    earlier = train(tmp_path / "earlier", **method, generations=1, seed=5, **QUIET)
    shutil.copy(earlier.best, tmp_path / "start.safetensors")
    run = train(tmp_path / "run", **method, init=tmp_path / "start.safetensors", generations=1, **QUIET)
    assert np.array_equal(vector(run.folder / "gen-0000.safetensors"), vector(earlier.folder))
    (tmp_path / "start.safetensors").unlink()
    assert selfplay.run_training(out=run.folder, resume=True, generations=2).generations == 2


def test_init_supplies_the_game_and_the_shape_and_refuses_others(tmp_path):
    run = selfplay.run_training("connect4", method="td", init="pretrained", out=tmp_path, generations=0, **QUIET)
    assert np.array_equal(vector(run.best), vector("pretrained", game="connect4"))
    assert selfplay.training_settings(init=tmp_path)["game"] == "connect4"
    for wrong, cause in (
        ({"hidden": 3}, "shape"),
        ({"model": "ntuple"}, "holds the model"),
        ({"game": "chess"}, "not for"),
    ):
        with pytest.raises(SelfplayError, match=cause):
            selfplay.training_settings(init=tmp_path, **wrong)


def test_a_dry_run_prints_the_settings_that_a_run_uses_and_writes_nothing(command, tmp_path):
    flags = ("train", "tictactoe", "--method", "td", "--generations", "0", "--verify-positions", "0", "--out", "run")
    status, printed, _ = command(*flags, "--dry-run")
    assert (status, list(tmp_path.iterdir())) == (0, [])
    command(*flags)
    assert tomllib.loads(printed) == tomllib.loads((tmp_path / "run/settings.toml").read_text())


def test_a_limit_on_games_covers_the_whole_run(tmp_path):
    assert train(tmp_path, method="td", games=30, **QUIET).games == 48
    assert selfplay.run_training(out=tmp_path, resume=True, games=140).games == 144


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tools, pair, rng: tools.play(pair, [(0, 2)], 1, rng), "from 0 to 1"),
        (lambda tools, pair, rng: tools.play_once(pair, [(0, -1)], 1, rng), "from 0 to 1"),
        (lambda tools, pair, rng: tools.play(pair[0], [(0, 0)], 1, rng), "in each row"),
        (lambda tools, pair, rng: tools.play_round_robin(pair[:1], 2, 1, rng), "at least two"),
        (lambda tools, pair, rng: tools.training_set(tools.play(pair, [(0, 1)], 1, rng), 1), "the games alone"),
        (lambda tools, pair, rng: tools.initial_weights(rng), "only start"),
    ],
)
def test_a_misused_tool_says_what_it_needs(call, cause, tmp_path):
    class Misusing(learner_with(None)):
        def step(self, state, generation, rng):
            call(self.tools, np.stack([state["weights"]] * 2), rng)

    with pytest.raises(SelfplayError, match=cause):
        selfplay.run_training("tictactoe", method=Misusing, out=tmp_path, generations=1, **QUIET)


@pytest.mark.slow
def test_a_networks_file_may_import_its_neighbour_and_use_sparse_embeddings(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    (tmp_path / "neighbouring_layers.py").write_text(
        "import torch\nclass Table(torch.nn.Embedding):\n    def forward(self, x):\n"
        "        return super().forward(x.long() * torch.arange(x.shape[1])).sum(1)"
    )
    (tmp_path / "net.py").write_text(
        "from neighbouring_layers import Table\ndef network(game):\n    return Table(18, 1, sparse=True)"
    )
    run = train(tmp_path / "run", "tictactoe", method="td", model=tmp_path / "net.py", **QUIET)
    assert not np.array_equal(vector(run.best), vector(run.folder / "gen-0000.safetensors"))
