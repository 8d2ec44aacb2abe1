import itertools
import json
import math
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.trees.algorithms import ALGORITHMS, Visit, principal_variation, search_tree, strategy
from search.trees.pictures import as_svg, as_text, sketch
from search.trees.tree import read_tree

TEXTBOOK = "[[3, 12, 8], [2, 4, 6], [14, 5, 2]]"  # Russell and Norvig's figure

trees = st.recursive(st.integers(-4, 4), lambda inner: st.lists(inner, min_size=1, max_size=4), max_leaves=60)


def value_of(nested, is_max=True):
    return (
        (max if is_max else min)(value_of(each, not is_max) for each in nested) if isinstance(nested, list) else nested
    )


def worst_leaf(nested, plan, is_max=True):
    if not isinstance(nested, list):
        assert plan == nested
        return nested
    assert len(plan) == (1 if is_max else len(nested))
    return min(worst_leaf(nested[int(move) - 1], rest, not is_max) for move, rest in plan.items())


def leaves_seen(visit, path=()):
    return set().union(*(leaves_seen(child, (*path, n)) for n, child in enumerate(visit.children))) or {path}


@given(trees)
def test_all_algorithms_agree_and_each_looks_at_no_more_than_the_last(nested):
    tree, seen = read_tree(json.dumps(nested)), []
    for algorithm in ("minimax", "alphabeta", "sss"):
        root, leaf = search_tree(tree, algorithm), nested
        for move, _ in principal_variation(root):
            leaf = leaf[int(move) - 1]
        assert root.lower == root.upper == leaf == worst_leaf(nested, strategy(root, root.lower)) == value_of(nested)
        ElementTree.fromstring(as_svg(sketch(tree, root)))
        seen.append(leaves_seen(root))
    assert seen[0] >= seen[1] >= seen[2]
    assert len(seen[0]) == tree.root.leaves


@pytest.mark.parametrize(("width", "depth"), [(2, 5), (3, 4), (4, 3)])
@pytest.mark.parametrize("algorithm", ["alphabeta", "sss"])
def test_with_the_best_move_first_the_leaves_are_knuth_and_moores(algorithm, width, depth):
    nested = 0
    for _ in range(depth):
        nested = [nested] * width
    visited = search_tree(read_tree(str(nested)), algorithm).leaves_visited
    assert visited == width ** math.ceil(depth / 2) + width ** (depth // 2) - 1


@pytest.mark.slow
def test_a_game_whose_name_has_a_full_stop_is_not_taken_for_a_file(command):
    assert "Principal variation" in command("tree", "go-2-k0.5", "--depth", "1")[1]


def test_the_textbook_tree_is_drawn_as_in_the_book():
    tree = read_tree(TEXTBOOK)
    text = as_text(sketch(tree, search_tree(tree, "alphabeta")))
    assert text.count("pruned") == 2
    assert "2: MIN \u22642  \u03b1=3 \u03b2=2\n" in text
    assert [line.strip("│├└─ ")[:2] for line in text.splitlines() if line.endswith("*")] == ["MA", "1:", "1:"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("tree", "value"), [("grundy-7", -1), ("grundy-8", 1), ("[[W, D], [L, 'W']]", 0), ("[[W,3],[L,7]]", 3)]
)
def test_the_command_finds_known_values(command, algorithm, tree, value):
    assert json.loads(command("tree", tree, "--algorithm", algorithm, "--json")[1])["value"] == value


def test_a_game_is_cut_at_a_depth_and_a_large_drawing_says_what_it_leaves_out(command, tmp_path):
    report = json.loads(
        command("tree", "checkers", "--depth", "4", "--algorithm", "minimax", "--out", "a.svg", "--json")[1]
    )
    assert report["leaves_visited"] == 1469
    assert " leaves<" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        ("[[1,2]", "never closed"),
        ("[1,[]]", "empty"),
        ("[1,nan]", "no leaf"),
        ("[1][2]", "one list"),
        ("[1,000,2]", "one number or two"),
        ("[1,200, 300]", "one number or two"),
        ("[0,5; 1,5]", "one number or two"),
        ("[(3), 2]", "negative number or a list"),
        ("[0.1, 0.10000000000000000001]", "too close"),
        ("[" * 500, "100 levels"),
        ("checkers", "--depth"),
    ],
)
def test_bad_trees_are_refused_with_the_cause(command, tree, cause):
    status, _, errors = command("tree", tree)
    assert (status, cause in errors) == (2, True)


def plain_sss(tree, visit, bound):
    """Visits one more leaf, with a scan of all the children at each node."""
    if visit.node.children:
        undecided = (child for child in visit.children if child.lower < bound <= child.upper)
        plain_sss(tree, next(undecided, None) or visit.next_child(), bound)
    visit.back_up(tree)


@given(trees)
def test_sss_proves_the_same_bounds_as_its_plain_version(nested):
    tree = read_tree(json.dumps(nested))
    root = Visit(tree.root)
    while root.lower < root.upper:
        plain_sss(tree, root, root.upper)
    assert search_tree(tree, "sss") == root


def lines_run_by_sss(nested):
    tree, count, before = read_tree(json.dumps(nested)), itertools.count(), sys.gettrace()

    def trace(*_):
        next(count)
        return trace

    sys.settrace(trace)
    try:
        search_tree(tree, "sss")
    finally:
        sys.settrace(before)
    return next(count)


@pytest.mark.parametrize(
    "wide",
    [
        lambda width: list(range(width)),
        lambda width: [list(range(width))],
        lambda width: [[width + n, n] for n in range(width)],
        lambda width: [[[[1, 0]] * width]],
    ],
    ids=["max", "min", "revisited", "tied"],
)
def test_the_work_of_sss_grows_in_proportion_to_the_width(wide):
    assert lines_run_by_sss(wide(800)) < 9 * lines_run_by_sss(wide(100))


@pytest.mark.parametrize(
    "leaves",
    [("1234567", "1234568"), ("0.12345671", "0.12345672"), ("999999999999998", "999999999999999"), ("1e-20", "2e-20")],
)
def test_close_numbers_are_written_in_full(command, tmp_path, leaves):
    tree = f"[{', '.join(leaves)}]"
    text = command("tree", tree, "--algorithm", "sss")[1]
    assert f"1: {leaves[0]}\n" in text
    assert f"moves first: {leaves[1]}\n" in text
    assert f"-> {leaves[1]}\n" in text
    assert json.loads(command("tree", tree, "--json", "--out", "a.svg")[1])["value"] == float(leaves[1])
    svg = ElementTree.parse(tmp_path / "a.svg")
    assert set(leaves) <= {each.text for each in svg.findall(".//{*}text")}
    left, right, _ = (each for each in svg.findall(".//{*}rect") if each.get("stroke"))
    assert float(left.get("x")) + float(left.get("width")) < float(right.get("x"))


@pytest.mark.parametrize(
    ("text", "leaves"),
    [
        ("[1,200,3]", [1, 200, 3]),
        ("[1,2, 3]", [1, 2, 3]),
        ("```json\n// leaves\n[1, 2]\n```", [1, 2]),
        ("(1.5; \u22122 # a comment, 1,000\n\u20133)", [1.5, -2, -3]),
    ],
)
def test_leaves_as_people_type_them(text, leaves):
    assert [leaf.value for leaf in read_tree(text).root.children] == leaves
