"""A trained player finishes a game of Go as a person expects."""

import math

import numpy as np
import pytest
import scipy.ndimage

import selfplay
from search.compiler import entry_point
from search.engine.manners import score_to_beat
from search.games.go.manners import ABSURD, CONTESTED, IN_TERRITORY, LATE_DEFENCE, LATE_INVASION, PASS
from search.pointers import pointer
from search.rules import idleness_of


@entry_point
def idleness(rules, state, move):
    return idleness_of(rules[0], pointer(state), move)


@pytest.mark.parametrize(
    ("text", "move", "expected"),
    [
        ("...../...../..O../...../..... X", "a1", CONTESTED),  # one stone does not own the board
        ("..XO./..XO./..X../..XO./..XO. X", "a1", IN_TERRITORY),
        ("..XO./..XO./..XO./..XO./..XO. X", "a1", LATE_DEFENCE),
        ("..XO./..XO./..XOO/..XO./..XO. O", "e1", ABSURD),  # it cannot change a lost count
        ("..XO./..XO./..XO./..XO./..XO. X", "pass", PASS),
        ("..XO./..XO./..XO./..XO./..XO. X", "e3", CONTESTED),  # the only eye of a group
        ("..XO./..XO./..XOO/..XO./..XO. X", "e1", LATE_INVASION),
        ("..XO./O.XO./..XOO/..XO./..XO. X", "a1", CONTESTED),  # the liberties of a dead stone
        (".XXO./X.XO./XXXOO/.XXO./..XO. X", "b4", ABSURD),
        (".XXO./X.XO./XXXOO/.XXO./..XO. X", "a5", ABSURD),
        (".X.O./XOOO./X..OO/..XO./..XO. X", "a5", IN_TERRITORY),  # a false eye may need filling
        (".XOO./XOOO./X..OO/..XO./..XO. X", "a5", CONTESTED),  # and one that saves a stone in atari does
    ],
)
def test_how_idle_a_move_of_go_is(text, move, expected):
    position = selfplay.load_game("go-5-k0").parse(text)
    assert idleness(position.game.rules, np.array(position.state), position.move_code(move)) == expected


def test_idleness_is_taken_off_the_expected_payoff():
    bar = score_to_beat.py_func
    assert np.tanh([bar(math.atanh(0.5), more) for more in (-6, 0, 20)]) == pytest.approx([0.44, 0.5, 0.7])
    assert [bar(9_999, more) for more in (-6, 0, 6)] == [math.atanh(0.94), 9_999, math.inf]
    assert [bar(-9_999, more) for more in (-6, 0, 6)] == [-math.inf, -9_999, math.atanh(-0.94)]


def board_of(position):
    return np.reshape(position.game.cells_of(position.state, position.side), (9, 9))


def contested_points(board):
    regions, count = scipy.ndimage.label(board == 0)
    each = (regions == region for region in range(1, count + 1))
    return sum(int(points.sum()) for points in each if {1, -1} <= set(board[scipy.ndimage.binary_dilation(points)]))


def fills_own_eye(before, move):
    board = np.pad(board_of(before) * (1 - 2 * before.side), 1, constant_values=1)
    row, column = divmod(before.game.cell_names.index(move), 9)
    return board[row : row + 3, column : column + 3].sum() == 8


@pytest.mark.parametrize("komi", [7, *(pytest.param(komi, marks=pytest.mark.slow) for komi in (0.5, 12.5))])
def test_the_champion_captures_dead_stones_keeps_its_eyes_and_passes(komi):
    game = selfplay.load_game(f"go-9-k{komi}")
    player, endings = selfplay.load_player("pretrained@nodes=300", game), []
    for opening in ("e5", "c3", "d4", "e3", "c5", "d5", "c4", "e4"):
        position, moves = game.start().play(opening), []
        while position.outcome is None:
            moves.append(player.think(position).move)
            assert moves[-1] == "pass" or not fills_own_eye(position, moves[-1])
            position = position.play(moves[-1])
        assert moves[-2:] == ["pass", "pass"]
        endings.append((contested_points(board_of(position)), np.sum(board_of(position) == 0)))
    contested, empty = np.median(endings, axis=0)  # a seki leaves contested points
    assert contested == 0
    assert empty >= 10


def test_the_champion_weighs_the_komi():
    games = [selfplay.load_game(f"go-9-k{komi}") for komi in (0.5, 4.5, 7, 9.5, 13.5)]
    payoffs = [selfplay.load_player("pretrained@depth=2", game).think(game.start()).expected_payoff for game in games]
    assert payoffs == sorted(payoffs, reverse=True)
    assert payoffs[0] > 0.2 > -0.2 > payoffs[-1]
