"""Widening a network and reviving its idle units, neither of which may change what it computes."""

import numpy as np
import pytest
import torch

from models.registry import new_model
from search.errors import SelfplayError


@pytest.fixture
def features(checkers, random_positions):
    return new_model("mlp", checkers).inputs(random_positions(checkers, 300))


def noisy(name, game, seed=0, **settings):
    model, rng = new_model(name, game, **settings), np.random.default_rng(seed)
    return model.load_vector(model.randomise(rng).vector() + rng.normal(0, 0.03, len(model.vector())))


@pytest.mark.parametrize(
    ("name", "narrow", "wide", "settings"),
    [
        *((name, *widths, {}) for name in ("nnue", "nnue-shared") for widths in ((1, 2), (7, 7), (7, 12), (8, 13))),
        ("mlp", 5, 9, {}),
        ("mlp", 5, 9, {"second_hidden": 4}),
        ("conv", 32, 64, {}),
        ("conv", 64, 96, {"window": 3}),
    ],
)
def test_a_wider_network_inherits_the_function_and_can_learn(checkers, features, name, narrow, wide, settings):
    parent = noisy(name, checkers, hidden=narrow, **settings)
    child = noisy(name, checkers, 1, hidden=wide, **settings).inherit(parent, np.random.default_rng(2))
    torch.testing.assert_close(child(features), parent(features))
    if name == "conv":
        torch.testing.assert_close(child.policy(features), parent.policy(features))
    child(features).sum().backward()
    outgoing = child.get_parameter({"conv": "first_shared", "mlp": "first.output"}.get(name, "output"))
    assert (outgoing.grad.view(wide, -1) != 0).any(1).float().mean() > (narrow + wide) / 2 / wide - 0.01


@pytest.mark.parametrize("name", ["nnue", "nnue-shared", "mlp", "conv"])
def test_the_new_units_depend_on_the_generator_alone(checkers, name):
    parents = [noisy(name, checkers, seed, hidden=32) for seed in (0, 1)]
    one, other = (new_model(name, checkers, hidden=64).inherit(each, np.random.default_rng(2)) for each in parents)
    assert np.sum(one.vector() != other.vector()) == np.sum(parents[0].vector() != parents[1].vector())


@pytest.mark.parametrize(
    ("name", "settings", "parent_name", "parent_settings"),
    [
        ("nnue", {"hidden": 8}, "nnue", {"hidden": 9}),
        ("nnue", {}, "nnue-shared", {}),
        ("nnue", {}, "pairs", {}),
        ("conv", {"window": 5}, "conv", {"window": 3}),
    ],
)
def test_a_parent_that_does_not_fit_is_refused(checkers, name, settings, parent_name, parent_settings):
    with pytest.raises(SelfplayError, match="cannot inherit"):
        new_model(name, checkers, **settings).inherit(new_model(parent_name, checkers, **parent_settings), None)


@pytest.mark.parametrize("name", ["nnue", "nnue-shared"])
def test_dead_and_saturated_units_are_revived_and_the_others_are_kept(checkers, features, name):
    model, dead, saturated = noisy(name, checkers, hidden=7), [0, 3, 4], 1  # shared, 0 and 4 are a pair, and 1 has 5
    with torch.no_grad():
        model.bias.fill_(0.5)
        model.bias[dead], model.bias.view(2, -1)[:, saturated] = -9, 9
    scores, units, weight, before = model(features), model._units(features), model._weight().clone(), model.vector()
    rows, rng = features.numpy().astype(np.uint8), np.random.default_rng(0)
    assert np.array_equal(model.revive(rows[:5], rng).vector(), before)
    model.revive(rows, rng)
    torch.testing.assert_close(model(features), scores)
    assert torch.equal(model._units(features)[:, [2, 5, 6]], units[:, [2, 5, 6]])
    assert model._units(features).std(0).min() > 0.02
    assert (model._weight() != weight)[:, dead].all()
    assert not model.output[[*dead, saturated]].any()
