"""The model `conv`: its kernels against torch, and its derived inputs against plain Python."""

import pickle

import numpy as np
import pytest
import scipy.ndimage
import torch

from models.model import UNKNOWN_MOVE
from models.mutation import mutations
from models.registry import new_model
from search.engine.limits import Limits, Refinements, Selectivity
from search.engine.searcher import Searcher
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.games import load_game

HEXAGON_STEPS = ((-1, 0), (-1, 1), (0, 1), (1, 0), (1, -1), (0, -1))
SHAPES = [
    ("go-5", {}),
    ("hex-7-swap", {"hidden": 40, "window": 3}),
    ("checkers", {"window": 7}),
    *(
        pytest.param(name, {}, marks=pytest.mark.slow)
        for name in ("go-13", "chess", "backgammon", "grundy-7", "kalah.py", "skirmish.py", "pig.py")
    ),
]


@pytest.fixture
def noisy(root):
    """Builds a network in which every weight, the policy's too, is well away from zero."""

    def build(name, **settings):
        game = load_game(root / "examples" / name if name.endswith(".py") else name)
        model, rng = new_model("conv", game, **settings), np.random.default_rng(0)
        return model.load_vector(model.randomise(rng).vector() + rng.normal(0, 0.05, len(model.vector())))

    return build


def states_of(positions):
    return np.array([position.state for position in positions])


@pytest.mark.parametrize(("name", "settings"), SHAPES)
def test_the_integer_evaluator_agrees_with_torch_whatever_came_before(noisy, random_positions, name, settings):
    model = noisy(name, **settings)
    positions, evaluator = random_positions(model.game, 60), model.evaluator()
    expected = model(model.inputs(positions)).detach().numpy()
    in_a_row = evaluator.values(model.game.rules, states_of(positions).repeat(2, axis=0))
    assert in_a_row[::2].tolist() == in_a_row[1::2].tolist() == list(map(evaluator, positions))
    share = model.evaluator_tolerance * (1 if model.game.is_partisan else 2)  # counts have many inputs on each cell
    assert np.abs(in_a_row[::2] - expected).max() < share * expected.std()


@pytest.mark.parametrize("name", ["go-5", "hex-5", "checkers"])
@pytest.mark.parametrize("sign", [1, -1])
def test_no_integer_overflows_when_all_weights_pull_one_way(random_positions, name, sign):
    model = new_model("conv", load_game(name))
    model.load_vector(np.full_like(model.vector(), 0.5))
    with torch.no_grad():
        for tensor in (model.filters, model.global_weight):
            tensor *= 4 * sign
    positions = random_positions(model.game, 20)
    model.mean_totals.zero_()
    expected = model(model.inputs(positions)).tolist()
    assert list(map(model.evaluator(), positions)) == pytest.approx(np.clip(expected, -9000, 9000), rel=0.01)


@pytest.mark.parametrize(("name", "settings"), SHAPES)
def test_the_fused_loss_and_its_gradients_are_torchs(noisy, random_positions, name, settings):
    fused, plain, rng = noisy(name, **settings), noisy(name, **settings), np.random.default_rng(0)
    features = fused.input_rows(states_of(random_positions(fused.game, 30)))
    points, squares = rng.random(30, np.float32), rng.integers(UNKNOWN_MOVE, fused.game.board_squares, 30)
    squares[:2] = UNKNOWN_MOVE, -1
    kernel = fused.training_loss()
    for rows in (slice(9), slice(None)):  # the first batch must leave nothing behind
        plain.zero_grad()
        (loss := plain.loss(features[rows], points[rows], squares[rows])).backward()
        assert kernel(features[rows], points[rows], squares[rows]) == pytest.approx(loss.item(), rel=1e-5)
    torch.testing.assert_close(fused.mean_totals, plain.mean_totals)
    for ours, torchs in zip(fused.parameters(), plain.parameters(), strict=True):
        assert torchs.grad.any() or not torchs.numel()
        torch.testing.assert_close(ours.grad, torchs.grad, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("name", ["go-5", "hex-7-swap"])
def test_a_search_that_prunes_all_else_plays_the_policys_favourite(noisy, random_positions, name):
    model = noisy(name, hidden=64)
    game, checked = model.game, 0
    narrow = {"policy_margin": 0, "policy_growth": 0}
    evaluator = pickle.loads(pickle.dumps(model.evaluator()))  # as a cluster gets it
    searcher = Searcher(
        evaluator, Limits(2), Refinements(selective=True, manners=False), selectivity=Selectivity(**narrow)
    )
    for position in random_positions(game, 40):
        after = position.play((thought := searcher.think(position)).move)
        if len(thought.line) == 2 and all(after.play(move).outcome is None for move in after.moves()):
            codes = np.array(list(map(after.move_code, after.moves())))
            squares = game.move_squares(states_of([after] * len(codes)), codes)
            logits = model.policy(model.inputs([after]))[0, squares]
            assert logits[after.moves().index(thought.line[1])] > logits.max() - 0.01
            checked += len(logits) > 3 and logits.std() > 0.05
    assert checked > 20


def test_only_gradient_descent_gives_a_policy():
    model, rng = new_model("conv", load_game("hex-5")), np.random.default_rng(0)
    model.load_vector(model.randomise(rng).vector() + mutations(model, 1, rng)[0])
    assert model.evaluator().policy is None


def test_plain_features_are_refused_where_derived_inputs_are_needed():
    game = load_game("hex-5")
    with pytest.raises(SelfplayError, match=r"takes 150 inputs in hex-5, not 50: get them from model.inputs"):
        new_model("conv", game)(torch.zeros(3, game.feature_count))
    with pytest.raises(SelfplayError, match="window must be odd"):
        new_model("conv", game, window=4)


def planes_of(position):
    """Returns the mover's stones, the opponent's, the derived planes and the derived flags."""
    game, size = position.game, position.game.rows
    row = game.unpack_features(game.input_bits(states_of([position])), game.input_count)[0].astype(bool)
    planes, flags = np.split(row[game.feature_count :], [len(game.derived_planes) * size * size])
    return (
        *position.features()[:, : size * size].reshape(2, size, size).astype(bool),
        planes.reshape(-1, size, size),
        flags,
    )


@pytest.mark.parametrize("size", [2, 5, 8, 9, 13])
def test_go_supplies_liberties_and_the_ko(random_positions, size):
    for position in random_positions(load_game(f"go-{size}"), 40):
        own, other, planes, _ = planes_of(position)
        for stones, found in ((own, planes[:3]), (other, planes[3:6])):
            chains, count = scipy.ndimage.label(stones)
            around = (scipy.ndimage.binary_dilation(chains == chain) for chain in range(1, count + 1))
            liberties = np.array([0, *(np.sum(each & ~own & ~other) for each in around)])[chains]
            assert np.array_equal(found, [liberties == number for number in (1, 2, 3)])
        assert all(f"!{position.game.cell_names[cell]}" in str(position) for cell in np.flatnonzero(planes[6]))
    assert np.argwhere(planes_of(load_game("go-4").parse("..../.XO./X.XO/.XO. O 0 !b2"))[2][6]).tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("komi", "for_black", "for_white"), [(7, [0, 0], [0, 0]), (5.5, [3, 0], [0, 3]), (99, [0, 32], [32, 0])]
)
def test_go_supplies_the_komi_from_the_movers_side(komi, for_black, for_white):
    start = load_game(f"go-9-k{komi}").start()
    assert [planes_of(each)[3].reshape(2, -1).sum(1).tolist() for each in (start, start.play("e5"))] == [
        for_black,
        for_white,
    ]


def linked(stones, empty, edge):
    def near(cell):
        return {(cell[0] + down, cell[1] + right) for down, right in HEXAGON_STEPS}

    found, before = set(), None
    while found != before:
        touching = edge.union(*map(near, found))
        before, found = found, {cell for cell in stones if cell in touching or len(near(cell) & touching & empty) >= 2}
    return found


@pytest.mark.parametrize("size", [2, 5, 8, 11, 13])
def test_hex_supplies_the_links_to_each_edge(random_positions, size):
    def cells(plane):
        return set(map(tuple, np.argwhere(plane).tolist()))

    rows, columns = np.indices((size, size))
    edges = [cells(lines == end) for lines in (rows, columns) for end in (0, size - 1)]
    for position in random_positions(load_game(f"hex-{size}"), 30):
        own, other, planes, _ = planes_of(position)
        for plane, edge, stones in zip(planes, edges, (own, own, other, other), strict=True):
            assert cells(plane) == linked(cells(stones), cells(~own & ~other), edge)


@pytest.mark.parametrize("name", ["go-5", "hex-5-swap"])
def test_a_symmetry_of_the_inputs_gives_the_inputs_of_the_image(random_positions, name):
    game = load_game(name)
    model, symmetries = new_model("conv", game), game.input_symmetries()
    assert len(symmetries) == (8 if name == "go-5" else 2)
    for position in random_positions(game, 10):
        cells = np.array(game.cells_of(position.state, position.side))
        images = [game.position_of(cells[each[: len(cells)]].tolist(), position.side) for each in symmetries]
        rows = model.input_rows(states_of(images))
        assert np.array_equal(rows, rows[0][symmetries])


def test_without_ordering_the_policy_prunes_nothing(noisy, random_positions):
    model = noisy("hex-5")
    with torch.no_grad():
        model.move_bias *= 100
    unordered, evaluator = Refinements(selective=True, ordering=False), model.evaluator()
    plain = Evaluator(evaluator.kernel, evaluator.weights, evaluator.dimensions, pruning_scale=evaluator.pruning_scale)
    for position in random_positions(model.game, 5):
        assert len({Searcher(each, Limits(3), unordered).think(position).nodes for each in (evaluator, plain)}) == 1
