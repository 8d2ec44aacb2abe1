"""Training the model `conv`."""

import json

import numpy as np
import pytest
from runs import learner_of, train, weights

import selfplay
from models.model import UNKNOWN_MOVE

pytestmark = pytest.mark.usefixtures("quick_pictures")

QUIET = {"title_games": 0, "yardstick_games": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rate", "learns"),
    [("hex-6", 0.008, True), ("hex-6", 0, False), ("go-5", 0.008, True), ("gomoku.py", 0.008, True)],
)
def test_a_few_thousand_games_beat_the_first_network(tmp_path, root, seed, game, rate, learns):
    game = selfplay.load_game(root / "examples" / game if game.endswith(".py") else game)
    short = {"generations": 12, "anneal": 12, "generation_games": 200, **QUIET}
    run = selfplay.run_training(game, model="conv", out=tmp_path, learning_rate=rate, seed=seed, **short)
    match = selfplay.play_match(run.best, tmp_path / "gen-0000.safetensors", game=game, games=200, depth=1)
    assert (match.score > 0.75) == learns
    assert (selfplay.load_model(run.best, game).evaluator().policy is not None) == learns


def test_a_run_with_other_komis_resumes_exactly_on_any_number_of_workers(tmp_path):
    given = {"model": "conv", "population": 2, "komi_spread": 3.0}
    train(tmp_path / "whole", "go-5", generations=3, workers=1, **given)
    train(tmp_path / "parts", "go-5", generations=1, workers=3, **given)
    selfplay.run_training(out=tmp_path / "parts", resume=True, generations=3)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_half_the_training_games_have_another_komi():
    with learner_of(game="go-5-k24.5", komi_spread=6.0) as learner:
        tools, rng = learner.tools, np.random.default_rng(0)
        played = tools.play_once([tools.random_weights(rng)], np.zeros((400, 2), int), 1, rng)
    komis = played.states[:, tools.game.komi_at] / 4
    assert np.array_equal(komis, komis[played.first_plies].repeat(played.lengths))
    others = komis[played.first_plies][komis[played.first_plies] != 24.5]
    assert 150 < len(others) < 240
    assert 5 < others.std() < 7.5


def test_a_game_without_komi_refuses_to_vary_it(tmp_path):
    with pytest.raises(selfplay.SelfplayError, match="hex-5 has no komi"):
        train(tmp_path, "hex-5", komi_spread=1.0)
    assert not list(tmp_path.iterdir())


def test_the_policy_is_taught_the_moves_that_were_chosen_and_not_random_ones():
    with learner_of(game="hex-5-swap") as learner:
        tools, rng = learner.tools, np.random.default_rng(0)
        played = tools.play_once([tools.random_weights(rng)], np.zeros((1, 2), int), 1, rng, noise=0.3)
        taught = tools.training_set(played, 1.0)
    by_inputs = dict(zip(map(bytes, taught.features), taught.squares.tolist(), strict=True))
    squares = [by_inputs[bytes(row)] for row in tools.game.input_bits(played.states)]
    assert squares == np.where(played.plies["is_random"], UNKNOWN_MOVE, played.moves - 1).tolist()
    assert 0 < played.plies["is_random"].mean() < 1


@pytest.mark.slow  # it compiles five games
def test_conv_has_its_own_defaults_in_every_game_and_the_users_come_first(root):
    def values(game, **given):
        settings = selfplay.training_settings(game, **given)
        return settings["model"], settings["nodes"], settings["hidden"]

    assert values("go-9") == values("hex-13") == values(root / "examples/kalah.py", model="conv") == ("conv", 40, 32)
    assert values("go-9", model="nnue") == values("go-9", hidden=128) == ("nnue", 0, 128)
    assert values("checkers", model="conv", hidden=64, nodes=9) == ("conv", 9, 64)
    assert values("hypergammon-2", model="conv")[1] == values("go-9", depth=2)[1] == 0
    assert values("go-9-k0", preset="champion") == ("conv", 64, 64)
    assert values("go-9", preset="champion", depth=2)[1] == 0


def test_only_a_network_that_met_other_komis_plays_them(tmp_path):
    for name, spread in (("one", 0.0), ("any", 2.0)):
        train(tmp_path / name, "go-5", model="conv", komi_spread=spread, generations=0)
    assert selfplay.load_player(tmp_path / "any", "go-5-k0").load_model().game.komi == 0
    for name, game in (("one", "go-5-k0"), ("any", "go-6")):
        with pytest.raises(selfplay.CheckpointError, match="is a checkpoint for 'go-5'"):
            selfplay.load_player(tmp_path / name, game)


@pytest.mark.slow
def test_every_method_but_samuels_trains_it(tmp_path, method):
    if method["method"] == "samuel":
        with pytest.raises(selfplay.SelfplayError, match="polynomial"):
            train(tmp_path, model="conv", **method)
    else:
        run = train(tmp_path, model="conv", generations=1, **({} if "book" in method else {"depth": 1}), **method)
        assert selfplay.load_model(run.best).name == "conv"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["go-9", "hex-9-swap"])
def test_the_champions_export_to_onnx_with_their_derived_inputs(tmp_path, random_positions, name):
    import onnxruntime

    model = selfplay.load_model("pretrained", name)
    session = onnxruntime.InferenceSession(selfplay.export_player(model, tmp_path / "net.onnx"))
    positions = random_positions(model.game, 50)
    (scores,) = session.run(["score"], {"features": model.inputs(positions).numpy()})
    assert scores == pytest.approx(
        list(map(model.evaluator(), positions)), abs=model.evaluator_tolerance * float(scores.std())
    )
    about = json.loads(session.get_modelmeta().custom_metadata_map["selfplay"])
    assert about["derived_planes"] == list(model.game.derived_planes)
