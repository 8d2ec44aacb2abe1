"""The search, the solver and the trees in games of chance, against plain versions and outside values."""

import collections
import itertools
import json
import math
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import selfplay
from search.engine.limits import Limits, Refinements, Selectivity
from search.engine.searcher import Searcher
from search.exact import equities
from search.exact.budget import Budget
from search.exact.value_iteration import EquityTable
from search.games.backgammon.board import board_of
from search.games.backgammon.notation import position_id
from search.minimax import expectiminimax
from search.trees.algorithms import search_tree
from search.trees.pictures import as_svg, as_text, sketch
from search.trees.tree import grow_tree

PRUNINGS = [Refinements(star1=one, star2=two) for one, two in itertools.product([True, False], repeat=2)]
DEPTHS = {"pig": [1, 2, 4], "hypergammon-1": [1, 2, 3], "hypergammon-2": [1, 2], "backgammon": [1]}


@pytest.fixture(params=DEPTHS)
def dice_game(request):
    return request.getfixturevalue("pig") if request.param == "pig" else selfplay.load_game(request.param)


def decisions(game, random_positions, count):
    return [each for each in random_positions(game, 3 * count) if not each.chances()][:count]


def test_the_compiled_search_equals_plain_expectiminimax_with_any_pruning(dice_game, random_positions):
    evaluator = dice_game.hand_weighted["heuristic"].evaluator()
    for position, depth in zip(decisions(dice_game, random_positions, 12), itertools.cycle(DEPTHS[dice_game.name])):
        expected = expectiminimax(position, depth, evaluator)
        for refinements in PRUNINGS:
            thought = Searcher(evaluator, Limits(depth), refinements).think(position)
            after = position.play(thought.move)
            assert thought.score == pytest.approx(expected, abs=1e-9), position
        value = expectiminimax(after, depth - 1, evaluator) * (1 if after.side == position.side else -1)
        assert value == pytest.approx(expected, abs=1e-9), position


def test_each_pruning_saves_nodes_and_only_the_filter_may_change_the_value(backgammon, random_positions):
    plain = Searcher(backgammon.hand_weighted["heuristic"].evaluator(), Limits(3), PRUNINGS[-1])
    filtered = replace(plain, refinements=Refinements(selective=True))
    wide_open = replace(filtered, selectivity=Selectivity(candidates=4_096, candidate_margin=200))
    searchers = [plain, replace(plain, refinements=PRUNINGS[1]), wide_open, filtered]
    positions = [each for each in decisions(backgammon, random_positions, 12) if 3 < len(each.moves()) < 15][:3]
    thoughts = [[searcher.think(position) for position in positions] for searcher in searchers]
    nodes = [sum(thought.nodes for thought in row) for row in thoughts]
    assert nodes == sorted(set(nodes), reverse=True)
    for row in thoughts[1:3]:
        assert [each.score for each in row] == pytest.approx([each.score for each in thoughts[0]], abs=1e-9)


def test_a_chance_node_averages_payoffs_and_not_logits():
    # Two men on the 2-point come off with 26 rolls of 36. Otherwise the opponent's last man does.
    game = selfplay.load_game("hypergammon")
    race = game.parse(position_id([[1, 0, 2] + [0] * 23, [2, 1] + [0] * 24]))
    ranking = selfplay.rank_moves(selfplay.load_player("material", game, depth=3), race)
    assert sum(race.chances()[each.move] * each.score for each in ranking) == pytest.approx(26 / 36 - 10 / 36)
    assert selfplay.solve_position(race).equity == pytest.approx(26 / 36 - 10 / 36)


def test_rolls_follow_their_probabilities_and_their_seeds(backgammon):
    position = backgammon.parse("sGfwATDgc/ABMA")
    counts = collections.Counter(map(position.roll, range(7_200)))
    expected = {roll: 7_200 * chance for roll, chance in position.chances().items()}
    assert sum((counts[roll] - mean) ** 2 / mean for roll, mean in expected.items()) < 50  # 20 degrees of freedom
    assert position.roll(5) == position.roll(5)
    with pytest.raises(selfplay.SelfplayError, match="nothing to roll"):
        position.play("31").roll(0)
    with pytest.raises(selfplay.SelfplayError, match="chance moves"):
        selfplay.load_player("random", backgammon).think(position)


@pytest.mark.slow
def test_the_solver_finds_pigs_published_value(pig):
    """Neller and Presser give the first player 53.06%, and have it hold at 21 when neither side has scored."""
    assert (1 + selfplay.solve_position(pig.start()).equity) / 2 == pytest.approx(0.5306, abs=5e-5)
    assert [selfplay.solve_position(pig.parse(f"0,{total},0 X")).best_moves for total in (20, 21)] == [
        ["roll"],
        ["hold"],
    ]


def test_every_equity_is_the_best_or_the_mean_of_its_successors(random_positions):
    game = selfplay.load_game("hypergammon-1")
    for position in random_positions(game, 40):
        values = {}
        for move in position.moves():
            after = position.play(move)
            values[move] = selfplay.solve_position(after).equity * (1 if after.side == position.side else -1)
        chances, solution = position.chances(), selfplay.solve_position(position)
        expected = sum(chances[move] * values[move] for move in values) if chances else max(values.values())
        assert solution.equity == pytest.approx(expected, abs=1e-6)
        assert all(values[move] == pytest.approx(expected, abs=1e-5) for move in solution.best_moves)


def test_a_game_beyond_the_budget_is_refused_with_the_limit(backgammon):
    with pytest.raises(selfplay.OutOfReachError, match=r"2 MB \(--memory\)"):
        selfplay.solve_position(backgammon.start(), memory=2)


def test_an_equity_table_of_version_1_opens_and_a_damaged_one_is_not_used(root, tmp_path, caplog):
    game, fixture = selfplay.load_game("hypergammon-1"), root / "tests/fixtures/equities-v1.safetensors"
    solved, saved = EquityTable.empty(game).extended(game.start().state, Budget()), equities.load_table(game, fixture)
    np.testing.assert_allclose(saved.look_up(solved.states), solved.equities, atol=1e-6)
    equities.save_table(solved, tmp_path / "new")
    assert equities.load_table(game, tmp_path / "new").equities.tolist() == solved.equities.tolist()
    (tmp_path / "cut").write_bytes(fixture.read_bytes()[:-9])
    assert equities.load_table(game, tmp_path / "cut") is None
    assert equities.load_table(selfplay.load_game("hypergammon-2"), fixture) is None


def makehyper_rank(men):
    """This is a side's place in makehyper's file, which numbers the ways to place the men as combinations."""
    bars = itertools.accumulate(men[:0:-1], lambda at, count: at + count + 1, initial=-1)
    return sum(math.comb(at, index) for index, at in enumerate(bars) if index)


@pytest.mark.slow
def test_hypergammons_equities_are_makehypers(installed, tmp_path):
    game, file = selfplay.load_game("hypergammon-2"), tmp_path / "hyper2.bd"
    subprocess.run([installed("makehyper", "gnubg"), "-c", "2", "-n", "-f", file], check=True, capture_output=True)
    # After a header of 40 bytes, each pair of sides has 28. Those hold fractions of three bytes, the lowest first:
    # the chance of a win, of a gammon and of a backgammon, and then of losing each of those two.
    rows = (
        np.fromfile(file, np.uint8, offset=40).reshape(-1, 28)[:, :15].reshape(-1, 5, 3)
        @ [1, 2**8, 2**16]
        / (2**24 - 1)
    )
    theirs = (rows @ [2, 1, 1, -1, -1] - 1).reshape(math.comb(27, 2), -1)
    table = equities.EquitySolver(game).table_with(game.start())
    unfinished = game.statuses(table.states) > 1
    ranks = np.array([list(map(makehyper_rank, board_of(state))) for state in table.states[unfinished].tolist()])
    assert len(ranks) > 90_000
    assert np.abs(theirs[ranks[:, 0], ranks[:, 1]] - table.equities[unfinished]).max() < 1e-4


def test_a_tree_with_chance_nodes_has_the_searchs_value(dice_game, random_positions):
    evaluator, depth = dice_game.hand_weighted["heuristic"].evaluator(), max(DEPTHS[dice_game.name][:2])
    for position in random_positions(dice_game, 4):
        tree = grow_tree(position, depth, evaluator)
        whole, star1 = (search_tree(tree, name) for name in ("minimax", "alphabeta"))
        assert whole.lower == whole.upper == pytest.approx(expectiminimax(position, depth, evaluator), abs=1e-3)
        assert (star1.lower, star1.upper) == pytest.approx((whole.lower, whole.lower))
        assert star1.leaves_visited <= whole.leaves_visited


def test_tree_draws_chance_nodes_and_star1_prunes_them(pig, command):
    tree = grow_tree(pig.parse("50,45,0 X"), 3, pig.hand_weighted["heuristic"].evaluator())
    drawn = sketch(tree, root := search_tree(tree, "alphabeta"))
    assert root.leaves_visited < tree.root.leaves
    assert ("CHANCE" in as_text(drawn), "(p=1/6)" in as_text(drawn), "(p=1/6)" in as_svg(drawn)) == (True, True, True)
    assert (
        "sss cannot search a game of chance"
        in command("tree", "hypergammon-1", "--depth", "1", "--algorithm", "sss")[2]
    )
    assert json.loads(command("tree", "backgammon", "--depth", "1", "--json")[1])["leaves"] == 190


def test_a_game_must_declare_its_chance(pig):
    assert "has_chance is not set" in " ".join(
        selfplay.find_faults(type("Quiet", (type(pig),), {"has_chance": False})())
    )
    assert "which move_names lacks" in " ".join(selfplay.find_faults(type("Mute", (type(pig),), {"move_names": ()})()))
