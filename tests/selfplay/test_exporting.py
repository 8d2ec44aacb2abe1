"""Networks and data sets for other programs."""

import json
import re

import networks
import numpy as np
import pytest

import selfplay
from models.registry import MODELS, new_model
from selfplay.interfaces.exporting import dataset


@pytest.fixture(scope="module")
def score_in_the_docs(root):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/exporting.md").read_text("utf-8"), re.DOTALL)
    (function,) = re.findall(r"^def nnue_score.*?(?=^\S|\Z)", "".join(blocks), re.DOTALL | re.MULTILINE)
    exec(function, names := {"np": np})
    return names["nnue_score"]


@pytest.mark.parametrize("name", ["checkers", "othello", "random weights"])
def test_the_docs_numpy_gets_the_searchs_exact_score(name, score_in_the_docs, checkers, random_positions, tmp_path):
    if name == "random weights":
        model = new_model("nnue", checkers, hidden=21)
        model.load_vector(np.random.default_rng(0).normal(0, 0.5, len(model.vector())))
    else:
        model = selfplay.load_model("pretrained", name)
    path = selfplay.export_player(selfplay.save_model(model, tmp_path / "net.safetensors"), tmp_path / "net.npz")
    positions, evaluator, network = random_positions(model.game, 500), model.evaluator(), dict(np.load(path))
    rows = model.inputs(positions).numpy()
    assert [float(score_in_the_docs(network, row)) for row in rows] == list(map(evaluator, positions))
    assert ("derived_planes" in network) == (name == "othello")


def test_the_docs_numpy_reads_an_integer_file_of_version_1(score_in_the_docs, root, tictactoe):
    network = dict(np.load(root / "tests/fixtures/integer-nnue-1.npz"))
    assert score_in_the_docs(network, tictactoe.start().play("4").features()) == np.float32(0.019422607496380806)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*sorted(MODELS.keys() - {"polynomial"}), networks.residual, networks.with_cumsum])
def test_onnxruntime_gets_torchs_scores_from_the_exported_file(kind, random_positions, command):
    import onnxruntime

    game, rng = selfplay.load_game("backgammon" if kind == "tesauro" else "checkers"), np.random.default_rng(0)
    module = new_model(kind, game).randomise(rng) if kind in MODELS else kind(game).eval()
    model = selfplay.load_model(selfplay.save_model(module, "net.safetensors", game))
    assert command("export", "net.safetensors", "--out", "net.onnx")[:2] == (0, "Wrote net.onnx\n")
    session = onnxruntime.InferenceSession("net.onnx")
    for count in (1, 33):
        features = model.inputs(random_positions(game, count))
        (scores,) = session.run(["score"], {"features": features.numpy()})
        assert scores == pytest.approx(module(features).detach().numpy().ravel(), rel=1e-3, abs=1e-5)
    assert json.loads(session.get_modelmeta().custom_metadata_map["selfplay"])["game"] == game.name


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("material", "--out", "a.onnx"), "has no network"),
        (("pretrained", "--out", "a.bin"), "end its name with .onnx"),
        (("pretrained", "--game", "tictactoe", "--out", "a.npz"), "only an nnue"),
        (("pretrained", "--out", "nowhere/a.npz"), "cannot write"),
    ],
)
def test_an_impossible_export_is_refused(args, cause, command, tmp_path):
    status, _, errors = command("export", *args)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert cause in errors


def test_a_data_sets_targets_lie_between_the_searchs_values_and_the_results(tmp_path, tictactoe):
    def made(trace_decay, **options):
        options |= {"game": tictactoe, "games": 60, "depth": 9, "opening_plies": 4, "overwrite": True}
        count = selfplay.save_dataset("material", tmp_path / "data.npz", trace_decay=trace_decay, **options)
        data = dict(np.load(tmp_path / "data.npz"))
        assert data["features"].shape == (count, 18)
        return data

    by_result, by_search = made(1, workers=1), made(0, workers=2)
    assert set(by_result["game_number"]) == set(range(60))
    assert set(by_result["result"]) == {-1, 0, 1}
    # A search to the end of the game knows each position's exact value, and that is also how the game ends.
    for data in (by_result, by_search):
        assert np.array_equal(data["target"], by_result["result"])
    for row, target in zip(by_result["features"][::7], by_result["target"][::7], strict=True):
        own, other = row.reshape(2, 9)
        marks = "XO" if own.sum() == other.sum() else "OX"
        board = "".join(marks[0] if x else marks[1] if o else "." for x, o in zip(own, other, strict=True))
        assert selfplay.solve_position(tictactoe.parse(board)).outcome == target


def test_a_data_set_is_neither_replaced_unasked_nor_allowed_to_outgrow_memory(command, tmp_path, monkeypatch):
    flags = ("dataset", "heuristic", "--out", "data.npz", "--games", "20", "--trace-decay", "0")
    assert command(*flags)[0] == 0
    data = dict(np.load("data.npz"))
    is_open = np.abs(data["score"]) < 100
    assert data["target"][is_open] == pytest.approx(np.tanh(data["score"][is_open]), abs=1e-6)
    before = (tmp_path / "data.npz").read_bytes()
    assert "add --overwrite" in command(*flags)[2]
    monkeypatch.setattr(dataset, "MAX_FEATURE_BYTES", 10_000)
    assert "several files" in command(*flags, "--overwrite")[2]
    assert (tmp_path / "data.npz").read_bytes() == before


def test_a_data_set_has_the_arrays_of_version_1(root, tmp_path):
    selfplay.save_dataset("material", tmp_path / "new.npz", game="tictactoe", games=2)
    old, new = (np.load(path) for path in (root / "tests/fixtures/data-set-1.npz", tmp_path / "new.npz"))
    assert [(new[name].dtype, new[name].shape[1:]) for name in old] == [(old[n].dtype, old[n].shape[1:]) for n in old]


def test_a_polynomial_is_refused_by_name(checkers, tmp_path):
    with pytest.raises(selfplay.SelfplayError, match="polynomial has no ONNX form"):
        selfplay.export_player(new_model("polynomial", checkers), tmp_path / "samuel.onnx")
