import random

import numpy as np
import pytest

from search.errors import IllegalMoveError, NotationError, SelfplayError
from search.exact.budget import Budget
from search.exact.reachable import reachable
from search.games import load_game
from search.games.grundy import grundy_values
from search.rules import STATE
from selfplay import find_faults


@pytest.mark.parametrize(
    "name", ["connect4-3x3", "connect4-8x7", "connect4-9x6", "connect4-4x15", "connect4-3x20", "grundy-3", "grundy-300"]
)
def test_the_extreme_sizes_conform(name):
    assert find_faults(load_game(name), games=2 if name == "grundy-300" else 20) == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("connect4-2x4", "width must be a whole number from 3 to 9"),
        ("connect4-9x7", "at width 9, the height must be a whole number from 3 to 6"),
        ("connect4-5", "width and a height"),
        ("othello-5x5", "othello-4x4"),
        ("grundy-301", "from 1 to 300"),
        ("checkers-10x10", "one size"),
    ],
)
def test_other_sizes_are_refused_with_the_limit(name, cause):
    with pytest.raises(SelfplayError, match=cause):
        load_game(name)


def test_the_standard_sizes_have_one_name():
    names = [load_game(name).name for name in ("connect4-7x6", "othello-8x8", "grundy")]
    assert names == ["connect4", "othello", "grundy-7"]


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("tictactoe", "tic_tac_toe"),
        ("othello", "othello"),
        ("connect4", "connect_four"),
        ("connect4-5x4", "connect_four(columns=5,rows=4)"),
        ("connect4-8x7", "connect_four(columns=8,rows=7)"),
    ],
)
def test_random_playouts_agree_with_openspiel(name, peer):
    pyspiel = pytest.importorskip("pyspiel", reason="needs OpenSpiel, which has no wheel for Python 3.15")
    game, theirs, rng = load_game(name), pyspiel.load_game(peer), random.Random(0)
    spell = {"t": lambda s, a: str(a), "o": lambda s, a: s.action_to_string(a), "c": lambda s, a: str(a + 1)}[name[0]]
    results = set()
    for _ in range(150):
        position, state = game.start(), theirs.new_initial_state()
        while not state.is_terminal():
            actions = {spell(state, action): action for action in state.legal_actions()}
            assert (set(position.moves()), position.side) == (set(actions), state.current_player())
            move = rng.choice(position.moves())
            position = position.play(move)
            state.apply_action(actions[move])
        assert position.outcome == state.returns()[position.side]
        results.add(state.returns()[0])
    assert {1, -1} <= results


@pytest.mark.parametrize(
    ("name", "count"),
    [("tictactoe", 5_478), ("connect4-4x4", 161_029), ("connect4-5x4", 3_945_711), ("connect4-4x5", 1_706_255)],
)
def test_published_position_counts(name, count):
    assert len(reachable(load_game(name).start(), Budget())[0]) == count


def test_connect_four_positions_by_ply_match_oeis_a212693():
    game = load_game("connect4")
    level, counts = [game.start().state], []
    for _ in range(8):
        level = np.unique(np.concatenate([game.children(state)[:, STATE:] for state in level]), axis=0)
        counts.append(len(level))
    assert counts == [7, 49, 238, 1120, 4263, 16422, 54859, 184275]


def test_connect_four_is_written_as_it_was_played():
    game = load_game("connect4")
    assert (str(game.start()), str(game.parse("4 4 5").play("3"))) == ("", "4453")
    assert str(game.parse("4453 4")) == str(game.parse("4453 -12")) == "4453"  # the rest is a score
    assert game.parse("4453") == game.parse("5344")
    assert game.parse("4453").board_text().splitlines()[-3:] == [". . . O . . .", ". . O X X . .", "1 2 3 4 5 6 7"]


def test_othello_perft():
    game = load_game("othello")
    counts = [game.perft(game.start().state, depth) for depth in range(1, 10)]
    assert counts == [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288]


def test_othello_passes_ties_and_margins():
    small, full = load_game("othello-4x4"), load_game("othello")
    stuck = small.parse("XO-- ---- ---- ---- O")
    assert stuck.moves() == ["pass"]
    end = stuck.play("pass").play("C1")
    assert (str(end), end.outcome, small.margin(end.state)) == ("XXX------------- O", -1, -16)
    assert [full.parse("X" * 32 + "O" * 32 + side).outcome for side in (" X", " O")] == [0, 0]


@pytest.mark.parametrize(("name", "width"), [("othello-4x4", 4), ("othello-6x6", 6), ("othello", 8)])
def test_othello_features_are_the_board(name, width, random_positions):
    game = load_game(name)
    for position in random_positions(game, 20):
        own, other = game.features(np.array([position.state])).reshape(2, width * width)
        marks = np.array(list(str(position)[:-2]))
        assert np.array_equal(
            [own, other], [marks == game.sides[position.side], marks == game.sides[1 - position.side]]
        )


@pytest.mark.parametrize(
    ("name", "text", "term", "count"),
    [
        ("connect4", "22334", "threat", -2),
        ("connect4", "443", "centre", 0),
        ("connect4", "41", "centre", 1),
        ("othello-4x4", "X-O- ---- -O-- X--O X", "corner", 1),
        ("othello-4x4", "X-O- -OO- -O-- X--X X", "beside_corner", -2),
        ("othello-4x4", "X-O- X--X ---- ---- X", "edge", 1),
        ("othello-4x4", "XO-- ---- ---- ---- X", "mobility", 1),
        ("tictactoe", "X...O....", "one", -1),
    ],
)
def test_heuristic_terms(name, text, term, count):
    heuristic = load_game(name).hand_weighted["heuristic"]
    assert heuristic.evaluator(**dict.fromkeys(heuristic.weights, 0) | {term: 1})(load_game(name).parse(text)) == count


def test_grundy_values_match_oeis_a002188_and_a036685():
    values = grundy_values(270)
    assert " ".join(map(str, values[:30])) == "0 0 0 1 0 2 1 0 2 1 0 2 1 3 2 1 3 2 4 3 0 4 3 0 4 3 0 4 1 2"
    assert [heap for heap in range(1, 271) if values[heap] == 0] == [1, 2, 4, 7, 10, 20, 23, 26, 50, 53, 270]


def test_grundy_splits_only_into_unequal_heaps():
    position = load_game("grundy-7").parse("1, 6")
    assert {move: str(position.play(move)) for move in position.moves()} == {"4+2": "4,2,1", "5+1": "5,1,1"}
    with pytest.raises(IllegalMoveError):
        position.play("3+3")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("connect4", "44 53 21", "columns played"),
        ("connect4", "48", "from 1 to 7"),
        ("connect4", "1111111", "at move 7 column 1 is full"),
        ("connect4", "12121212", "at move 8 the game is over"),
        ("othello", "-" * 64, "side to move"),
        ("grundy-7", "5,3", "more than 7 tokens"),
        ("grundy-7", "5,0", "at least one"),
        ("grundy-7", "five", "like 4,2,1"),
    ],
)
def test_impossible_positions_are_refused(name, text, cause):
    with pytest.raises(NotationError, match=cause):
        load_game(name).parse(text)


def test_othellos_table_is_the_published_one():
    quarter = np.array(
        [[1, -0.25, 0.1, 0.05], [-0.25, -0.25, 0.01, 0.01], [0.1, 0.01, 0.05, 0.02], [0.05, 0.01, 0.02, 0.01]]
    )
    game = load_game("othello")
    table = game.hand_weighted["table"].evaluator()
    values = [table(game.parse(f"{'-' * square}X{'-' * (63 - square)} X")) for square in range(64)]
    assert np.reshape(values, (8, 8)) == pytest.approx(np.pad(quarter, (0, 4), "symmetric"))
