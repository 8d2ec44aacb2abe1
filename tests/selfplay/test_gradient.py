"""Gradient steps, against NumPy's batches and torch's optimiser."""

import copy

import numpy as np
import pytest
import torch

from models.model import UNKNOWN_MOVE
from models.registry import new_model
from models.vectors.batches import gather
from search.errors import SelfplayError
from search.games import load_game
from selfplay.training.learners.gradient import WARM_UP_STEPS, TrainingSet, batches, descend, fit, one_torch_thread


@pytest.fixture(autouse=True)
def restore_threads():
    with one_torch_thread():
        yield


@pytest.fixture
def examples(random_positions):
    def make(game):
        bits = game.input_bits(np.array([position.state for position in random_positions(game, 50)]))
        return TrainingSet(bits, np.random.default_rng(0).uniform(-1, 1, 50).astype(np.float32))

    return make


@pytest.mark.parametrize("name", ["tictactoe", "hex-5"])
def test_a_gathered_batch_is_the_image_of_its_rows(examples, name):
    game, rng = load_game(name), np.random.default_rng(0)
    given, rows = examples(game), rng.permutation(50)[:40]
    squares = np.arange(50) % (game.board_squares + 2) + UNKNOWN_MOVE
    for count in (game.feature_count, game.input_count):
        for symmetry in game.input_symmetries()[:, :count]:
            features, points, best = gather((given.features, given.targets, squares), rows, np.argsort(symmetry))
            assert np.array_equal(features, game.unpack_features(given.features[rows], count)[:, symmetry])
            assert np.array_equal(points, given.targets[rows])
            assert np.array_equal(np.where(best < 0, best, symmetry[best]), squares[rows])


@pytest.mark.parametrize("name", ["nnue", "nnue-shared", "conv", "mlp"])
def test_the_steps_are_those_of_torchs_adamw_and_spare_frozen_weights(examples, checkers, name):
    model, given = new_model(name, checkers, hidden=8).randomise(np.random.default_rng(0)), examples(checkers)
    model.bias.requires_grad_(False)
    plain, row_batches = copy.deepcopy(model), list(batches(50, 25, 5, np.random.default_rng(0)))
    data = checkers.unpack_features(given.features, model.input_count), (given.targets + 1) / 2, np.arange(50) % 32
    loss = model.training_loss()
    descend(model, lambda rows: loss(*(part[rows] for part in data)), row_batches, 0.003, 2.0)
    optimiser = torch.optim.AdamW(plain.parameters(), weight_decay=2.0)
    for step, rows in enumerate(row_batches, start=1):
        optimiser.param_groups[0]["lr"] = 0.003 * min(step / WARM_UP_STEPS, 1)
        optimiser.zero_grad()
        plain.loss(*(part[rows] for part in data)).backward()
        optimiser.step()
    np.testing.assert_allclose(model.vector(), plain.vector(), atol=2e-4)


@pytest.mark.parametrize(("epochs", "visits"), [(0, [50]), (0.5, [25, 25]), (1.5, [0, 25, 25]), (2, [0, 0, 50])])
def test_a_fraction_of_an_epoch_takes_that_share_of_the_rows(epochs, visits):
    rows = [row for batch in batches(50, 8, epochs, np.random.default_rng(0)) for row in batch]
    assert np.bincount(np.bincount(np.array(rows, int), minlength=50)).tolist() == visits


def test_a_perfect_fit_has_no_loss_on_any_share_of_the_rows(examples, checkers):
    model, bits = new_model("nnue", checkers).randomise(np.random.default_rng(0)), examples(checkers).features
    model.load_vector(2 * model.vector())
    targets = model.score_features(checkers.unpack_features(bits)).tanh().numpy(force=True)
    assert len(checkers.input_symmetries()) == 1
    assert fit(model, TrainingSet(bits, targets), 0, 8, 0.3, np.random.default_rng(0)) == pytest.approx(0, abs=1e-5)


def test_a_training_set_with_too_few_positions_is_refused(examples, checkers):
    given = examples(checkers)
    with pytest.raises(SelfplayError, match="as many targets"):
        fit(new_model("nnue", checkers), TrainingSet(given.features[:9], given.targets), 0.1, 8, 1, None)
