import doctest
import random
import runpy

import pytest

import selfplay
from search import games
from search.rules import HINT
from search.support.svg import draw_svg
from selfplay import kit
from selfplay.kit import EMPTY, LOST, NOWHERE, ONGOING, OWN, GridGame, add_move, cell_count, compiled


@pytest.fixture(autouse=True)
def forget_games(monkeypatch):
    monkeypatch.setattr(games, "_users_games", {})


@pytest.mark.parametrize("name", ["kalah", "skirmish"])
@pytest.mark.slow
def test_an_example_is_short_and_conforms(root, name):
    assert len((root / f"examples/{name}.py").read_text().splitlines()) < 100
    assert selfplay.find_faults(root / f"examples/{name}.py", games=3) == []


def test_kalah_agrees_with_openspiel(root):
    game, rng = selfplay.load_game(root / "examples/kalah.py"), random.Random(0)
    theirs = pytest.importorskip("pyspiel").load_game("mancala")
    actions = {f"{pit}1": 1 + at for at, pit in enumerate("abcdef")} | {
        f"{pit}2": 13 - at for at, pit in enumerate("abcdef")
    }
    for _ in range(20):
        state, position = theirs.new_initial_state(), game.start()
        while not state.is_terminal():
            assert (position.side, sorted(map(actions.get, position.moves()))) == (
                state.current_player(),
                state.legal_actions(),
            )
            position = position.play(move := rng.choice(position.moves()))
            state.apply_action(actions[move])
        assert position.outcome == state.returns()[position.side]


def test_counts_reach_the_network_the_terms_and_the_picture(root):
    game = selfplay.load_game(root / "examples/kalah.py")
    position = game.start().play("c1")
    assert str(position) == "0,4,4,4,4,4,4/4,4,0,5,5,5,1 X"
    assert position.features().sum(0).tolist() == game.numbers_of(position.state)
    assert game.hand_weighted["heuristic"].evaluator(store=10)(position) == 10 - 0.25
    assert 'data-cell="store1" data-group="" data-x="750" data-y="100" data-count="1"' in position._repr_svg_()
    assert position.board_text().splitlines()[1] == " 1     4  4  0  5  5  5  1"


def test_a_choice_of_kind_is_a_letter_and_all_choices_share_their_clicks(root):
    game = selfplay.load_game(root / "examples/skirmish.py")
    position = game.parse("....k/...../...../...../p..../....K O")
    assert str(position.play("a2a1b")) == "....k/...../...../...../...../b...K X"
    assert [game.gestures(position.state, 1, move) for move in ("a2a1r", "a2a1b")] == [[("a2", "a1")]] * 2
    assert draw_svg(game.diagram(position.state, 1)).count('data-figure="king"') == 2


@compiled
def _never_over(sizes, board):
    return ONGOING if cell_count(sizes) else LOST


@compiled
def _level(sizes, board):
    return 0


@compiled
def _step_aside(sizes, board, children):
    origin = 0
    while board[origin] != OWN:
        origin += 1
    if board[origin ^ 1] == EMPTY:
        add_move(sizes, board, children, 0, origin, origin ^ 1)
    else:
        add_move(sizes, board, children, 0, NOWHERE, NOWHERE)
    return 1


@pytest.mark.parametrize(
    ("attributes", "moves", "outcome"),
    [
        ({"can_repeat": True}, 8, 0),
        ({"repetition": "loss"}, 4, 1),
        ({"repetition": "loss", "final_score": _level}, 4, 1),
        ({"repetition": "illegal", "max_plies": 9}, 9, 0),
    ],
)
def test_what_a_repetition_means(attributes, moves, outcome):
    rules = {"name": "shuffle", "start_text": "X.O. X", "status": _never_over, "moves": _step_aside}
    game = selfplay.load_game(type("Shuffle", (GridGame,), rules | attributes | {"__module__": __name__})())
    position, played = game.start(), []
    while position.outcome is None:
        played += position.moves()
        position = position.play(played[-1])
    assert (len(played), position.outcome) == (moves, outcome)
    assert (played[3] == "pass") == (attributes.get("repetition") == "illegal")


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"board_shape": "hexagon"}, "Did you mean hexagons"),
        ({"repetition": "ilegal"}, "Did you mean illegal"),
        ({"max_count": 3, "piece_kinds": {"A": "ant"}}, "not both"),
        ({"piece_kinds": {"ant": "A"}}, "capital letters"),
        ({"repetition": "loss", "max_plies": 1_000}, "from 1 to 500"),
        ({"turned_squares": (1, 2, 3, 0)}, "in pairs"),
    ],
)
def test_a_wrong_attribute_is_explained(attributes, cause):
    rules = {"name": "shuffle", "start_text": "X.O. X", "status": _never_over, "moves": _step_aside}
    with pytest.raises(selfplay.SelfplayError, match=cause):
        type("Shuffle", (GridGame,), rules | attributes)()


@compiled
def _pass(sizes, board, children):
    add_move(sizes, board, children, 0, NOWHERE, NOWHERE)
    return 1


def toy(**attributes):
    return type("Toy", (GridGame,), {"name": "toy", "status": _never_over, "__module__": "__main__"} | attributes)()


def test_a_game_that_is_defined_again_in_a_notebook_gets_its_own_clicks(monkeypatch):
    monkeypatch.delattr("__main__.__file__", raising=False)
    before, after = (toy(start_text="X.O. X", moves=moves) for moves in (_pass, _step_aside))
    assert before.gestures(before.start().state, 0, "pass") == []
    assert after.gestures(after.start().state, 0, "a1b1") == [("a1", "b1")]


@compiled
def _fill_a_copy(sizes, board, children):
    copy = kit.zeros(cell_count(sizes))
    copy[1] = OWN
    add_move(sizes, copy if board[0] == OWN else board, children, 0, NOWHERE, 3)
    return 1


def test_an_array_of_zeros_can_stand_for_the_board(monkeypatch):
    monkeypatch.delattr("__main__.__file__", raising=False)
    game = toy(start_text="X.O. X", moves=_fill_a_copy)
    assert game.start().play("d1").state == game.parse(".X.X O").state
    assert game.parse("..O. X").play("d1").state == game.parse("..OX O").state


def test_the_features_of_the_largest_board_are_its_cells(monkeypatch):
    monkeypatch.delattr("__main__.__file__", raising=False)
    cells = random.Random(0).choices([-2, -1, 0, 1, 2], k=256)
    game = toy(start_text="/".join(["." * 16] * 16) + " X", moves=_pass, piece_kinds={"A": "ant", "B": "bee"})
    planes = [[cell == value for cell in cells] for value in (1, 2, -1, -2)]
    assert game.position_of(cells, 0).features().tolist() == planes


EXAMPLES_IN_USE = """
@compiled
def moves(sizes, board, children):
    toss(sizes, board, children)
    add_pass(sizes, board, children, 2)
    add_jump(sizes, board, children, 3, 0)
    add_free_piece(sizes, board, children, 4, cell_above(sizes, 5))
    return 5
@compiled
def right_answers(sizes, board):
    right = is_last_row(sizes, 1) + is_on_right_edge(sizes, 2) + (not is_on_right_edge(sizes, 3))
    right += is_long_enough(sizes, 4) + (not is_long_enough(sizes, 3)) + (in_last_cell(sizes, board) == OTHER)
    return right + (handicap(sizes, board) == -3) + (tally(board, EMPTY) == 2)
"""


def test_the_examples_of_the_kits_functions_do_what_they_say(tmp_path):
    documented = [getattr(kit, name).py_func for name in kit.__all__ if hasattr(getattr(kit, name), "py_func")]
    script = "".join(doctest.script_from_examples(function.__doc__) for function in documented)
    (tmp_path / "examples.py").write_text(script + EXAMPLES_IN_USE)
    names = runpy.run_path(str(tmp_path / "examples.py"))
    game = toy(
        start_text="XO./..O X",
        moves=names["moves"],
        material_terms={"right": (names["right_answers"], 1.0)},
        move_names=("heads", "tails"),
        extra_state={"passes": 2},
        parameters=(4,),
        sides_differ=True,
    )
    start = game.start()
    assert game.hand_weighted["material"].evaluator()(start) == 8
    assert {move: str(start.play(move)) for move in start.moves()} == {
        "heads": "XO./..O O 0",
        "tails": "OO./..O O 0",
        "pass": "XO./..O O 1",
        "a2c2": "..X/..O O 0",
        "c2": "XOX/..O X 0",
    }
    assert game.children(start.state)[:2, HINT].tolist() == [3, 1]
