import zlib

import numpy as np
import pytest
import torch

from models.mutation import antisymmetric, mutations
from models.registry import MODELS, model_class, new_model
from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.evaluator import SEARCHER
from search.games import GAMES, load_game
from search.minimax import alphabeta, expectiminimax

FOUR_GAMES = ("checkers", "tictactoe", "connect4", "othello")


@pytest.fixture(
    params=[
        pytest.param((name, game), marks=() if name == "tesauro" or game in FOUR_GAMES else pytest.mark.slow)
        for name in MODELS
        for game in (GAMES if name in ("mlp", "nnue", "tesauro") else FOUR_GAMES)
        if game != "hypergammon" and model_class(name).suits(load_game(game))
    ],
    ids="-".join,
)
def model(request):
    return new_model(request.param[0], load_game(request.param[1]))


def assert_evaluator_agrees(model, positions):
    evaluator = model.evaluator()
    expected = model(model.inputs(positions)).detach().numpy()
    assert expected.std() > 0
    tolerance = max(1e-4, model.evaluator_tolerance * expected.std())
    np.testing.assert_allclose([evaluator(position) for position in positions], expected, rtol=1e-4, atol=tolerance)


@pytest.mark.parametrize("spread", [pytest.param(0.05, marks=pytest.mark.slow), 1.0])
def test_every_compiled_evaluator_agrees_on_random_positions_and_weights(model, random_positions, spread):
    model.load_vector(np.random.default_rng(0).normal(0, spread, len(model.vector())))
    assert_evaluator_agrees(model, random_positions(model.game, 300))


@pytest.mark.parametrize("second_hidden", [0, 5, 64])
@pytest.mark.parametrize("hidden", [1, 63, 65, 200])
def test_the_mlps_evaluator_agrees_at_any_width(checkers, random_positions, hidden, second_hidden):
    model = new_model("mlp", checkers, hidden=hidden, second_hidden=second_hidden)
    model.load_vector(np.random.default_rng(0).normal(0, 0.3, len(model.vector())))
    assert_evaluator_agrees(model, random_positions(checkers, 100))


@pytest.mark.parametrize("hidden", [1, 65, 1024])
def test_nnues_score_does_not_depend_on_the_positions_before(checkers, random_positions, hidden):
    model, positions = (
        new_model("nnue", checkers, hidden=hidden).randomise(np.random.default_rng(0)),
        random_positions(checkers, 100),
    )
    in_a_row = model.evaluator().values(checkers.rules, np.array([position.state for position in positions]))
    assert in_a_row.tolist() == list(map(model.evaluator(), positions))


@pytest.mark.parametrize("name", ["checkers", "grundy-30", "chess"])
@pytest.mark.parametrize("sign", [1, -1])
def test_nnues_whole_numbers_do_not_overflow_when_all_weights_pull_one_way(random_positions, name, sign):
    model = new_model("nnue", load_game(name), hidden=1024)
    model.load_vector(np.full_like(model.vector(), 5 * sign))
    positions = random_positions(model.game, 20)
    expected = model(model.inputs(positions)).tolist()
    assert list(map(model.evaluator(), positions)) == pytest.approx(np.clip(expected, -9000, 9000), rel=1e-3)


@pytest.mark.parametrize("hidden", [1, 7, 128, 131, 1024])
@pytest.mark.parametrize("game_name", ["checkers", "tictactoe", "connect4"])
@pytest.mark.parametrize("name", ["nnue", "nnue-shared"])
def test_nnues_fused_loss_and_its_gradients_are_torchs(random_positions, name, game_name, hidden):
    model, rng = new_model(name, load_game(game_name), hidden=hidden), np.random.default_rng(0)
    model.load_vector(model.randomise(rng).vector() + rng.normal(0, 0.05, len(model.vector())))
    assert_fused_loss_agrees(model, random_positions(model.game, 50), rng)


def assert_fused_loss_agrees(model, positions, rng):
    features, count = model.inputs(positions).numpy().astype(np.uint8), len(positions)
    batch, kernel = (features, rng.random(count, np.float32), np.full(count, -1)), model.training_loss()
    kernel(*(part[:9] for part in batch))  # it must leave nothing behind
    loss = model.loss(*batch)
    assert kernel(*batch) == pytest.approx(loss.item(), rel=1e-5)
    plain = torch.autograd.grad(loss, list(model.parameters()))
    torch.testing.assert_close([tensor.grad for tensor in model.parameters()], plain, rtol=1e-4, atol=1e-6)
    assert all(gradients.any() for gradients in plain)


@pytest.mark.parametrize(
    ("name", "game_name", "hidden"),
    [
        ("nnue", "othello", 70),
        ("nnue-shared", "othello", 33),
        ("nnue", "connect4", 7),
        ("nnue", "backgammon", 8),
        pytest.param("nnue-shared", "chess", 12, marks=pytest.mark.slow),
    ],
)
def test_an_nnue_with_derived_inputs_and_symmetric_units_has_torchs_scores_and_gradients(
    random_positions, name, game_name, hidden
):
    model, rng = new_model(name, load_game(game_name), hidden=hidden, derived=1, symmetric=1), np.random.default_rng(0)
    model.load_vector(model.randomise(rng).vector() + rng.normal(0, 0.02, len(model.vector())))
    positions = random_positions(model.game, 60)
    assert model.inputs(positions).shape[1] == model.game.input_count
    assert_evaluator_agrees(model, positions)
    in_a_row = model.evaluator().values(model.game.rules, np.array([position.state for position in positions]))
    assert in_a_row.tolist() == list(map(model.evaluator(), positions))
    assert_fused_loss_agrees(model, positions, rng)


def test_what_a_symmetric_nnue_knows_of_a_board_it_knows_of_its_images(random_positions):
    model = new_model("nnue", load_game("othello"), hidden=16, derived=1, symmetric=1).randomise(
        np.random.default_rng(0)
    )
    rows = model.inputs(random_positions(model.game, 60))
    for symmetry in model.game.input_symmetries()[1:]:
        units, turned = model._units(rows), model._units(rows[:, symmetry])
        assert not torch.allclose(units, turned)
        torch.testing.assert_close(units.sort().values, turned.sort().values)


def test_random_weights_come_from_the_generator_alone(model):
    before = torch.random.get_rng_state()
    first, again, other = (model.randomise(np.random.default_rng(seed)).vector() for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(before, torch.random.get_rng_state())


def test_an_evaluator_and_a_vector_are_copies(model):
    position = model.game.start().play(model.game.start().moves()[0])
    vector, evaluator = model.randomise(np.random.default_rng(0)).vector(), model.evaluator()
    value = evaluator(position)
    model.load_vector(np.zeros_like(vector))
    assert evaluator(position) == value != 0
    assert model.load_vector(vector).evaluator()(position) == value


def test_the_search_serves_every_model(model, random_positions):
    evaluator = model.randomise(np.random.default_rng(0)).evaluator()
    count, depth = (3, 2) if len(model.game.start().moves()) >= 20 else (10, 3)  # plain Python is slow at wide games
    for position in random_positions(model.game, count):
        if model.game.has_chance:
            position = position.play(position.roll(seed=0)) if position.chances() else position
            expected = pytest.approx(expectiminimax(position, 1, evaluator), abs=1e-6)
            assert Searcher(evaluator, Limits(1)).think(position).score == expected
        else:
            assert Searcher(evaluator, Limits(depth)).think(position).score == alphabeta(position, depth, evaluator)


def test_checkers_inputs_are_seen_from_the_side_to_move(checkers):
    black, white = new_model("mlp", checkers).inputs(
        [checkers.parse("B:W21,K30:B1,K7"), checkers.parse("W:W32,K26:B12,K3")]
    )
    assert black.nonzero().ravel().tolist() == [0, 32 + 6, 64 + 20, 96 + 29]
    assert torch.equal(black, white)


@pytest.mark.parametrize(("name", "weights"), [("fogel1999", 1_741), ("blondie24", 5_046)])
def test_fogels_networks_have_the_published_sizes_and_first_weights(checkers, name, weights):
    model = new_model(name, checkers).randomise(np.random.default_rng(0))
    values = torch.cat([parameter.ravel() for parameter in model.parameters()])
    assert (len(values), model.king.item()) == (weights, 2)
    assert 0.19 < values.abs().max() <= 0.2


def test_with_no_weights_fogels_networks_count_pieces(checkers):
    model = new_model("blondie24", checkers)
    model.king.fill_(1.25)
    assert len(model.spatial.bias) == 91
    assert model.evaluator()(checkers.parse("B:W21,K22:B1,2,3,K4,K5")) == 3.25


@pytest.mark.parametrize("name", ["fogel1999", "blondie24", "ntuple"])
def test_models_with_the_root_view_judge_a_reply_from_the_searchers_side(checkers, random_positions, name):
    evaluator = new_model(name, checkers).randomise(np.random.default_rng(0)).evaluator()
    for position in random_positions(checkers, 30):
        passed = checkers.parse("WB"[position.side] + str(position)[1:])
        assert evaluator(position, mover=1) == pytest.approx(-evaluator(passed), abs=1e-5)


@pytest.mark.parametrize("name", ["connect4", "othello", "tictactoe"])
def test_pattern_tables_score_symmetric_positions_alike(random_positions, name):
    model = new_model("ntuple", load_game(name)).randomise(np.random.default_rng(0))
    features = model.inputs(random_positions(model.game, 20))
    scores = torch.stack([model(features[:, symmetry]) for symmetry in model.game.feature_symmetries()]).detach()
    assert scores.std(dim=0).max() < 1e-6 < 1e-3 < scores.std(dim=1).min()


@pytest.mark.parametrize("shape", [(7, 0), (8, 5)])
def test_antisymmetric_networks_care_not_who_is_to_move(checkers, random_positions, shape):
    model = new_model("mlp", checkers, hidden=shape[0], second_hidden=shape[1])
    model.load_vector(antisymmetric(model, 0.1 * mutations(model, 1, np.random.default_rng(0)))[0])
    features = model.inputs(random_positions(checkers, 50))
    ours, theirs = model(features).detach(), model(features[:, checkers.opposite_features()]).detach()
    assert ours.std() > 0.1
    assert (ours + theirs).abs().max() < 1e-4


@pytest.mark.parametrize("hidden", [1, 7, 8])
def test_a_shared_nnues_units_come_in_pairs_that_see_opposite_sides(checkers, random_positions, hidden):
    model = new_model("nnue-shared", checkers, hidden=hidden)
    model.load_vector(np.random.default_rng(0).normal(0, 0.2, len(model.vector())))
    weight, half = model.quantised().weight.reshape(-1, 2, hidden), (hidden + 1) // 2
    assert np.array_equal(weight[checkers.opposite_features(), :, : hidden - half], weight[:, :, half:])
    assert_evaluator_agrees(model, random_positions(checkers, 100))


def test_what_a_shared_nnue_learns_on_one_square_reaches_the_others(checkers):
    model = new_model("nnue-shared", checkers, hidden=8).randomise(np.random.default_rng(0))
    before, own_man_on_the_last_square = model._weight().detach(), len(checkers.squares) - 1
    model(model.inputs([checkers.start()])).sum().backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    assert not model.weight.grad[own_man_on_the_last_square].any()
    assert not torch.equal(model._weight()[own_man_on_the_last_square], before[own_man_on_the_last_square])


@pytest.mark.parametrize(
    ("name", "game_name", "settings", "checksum"),
    [
        ("mlp", "checkers", {"hidden": 70, "second_hidden": 5}, 1496629124),
        ("nnue", "checkers", {}, 3923728020),
        ("pairs", "checkers", {}, 535360932),
        ("blondie24", "checkers", {}, 2952572565),
        ("tesauro", "backgammon", {}, 2636443778),
    ],
)
def test_evaluators_keep_the_checksums_that_journals_of_version_1_hold(name, game_name, settings, checksum):
    model = new_model(name, load_game(game_name), **settings)
    evaluator = model.load_vector(np.arange(len(model.vector())) % 7 / 8).evaluator()
    assert zlib.crc32(evaluator.weights_for(SEARCHER).tobytes() + evaluator.dimensions.tobytes()) == checksum
