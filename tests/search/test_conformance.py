import copy
import pickle
from dataclasses import replace

import pytest

from search.compiler import compiled
from search.errors import SelfplayError
from search.games import load_game
from search.games.chess import Chess
from search.games.chess.board import STATE_WORDS
from search.games.tictactoe import TicTacToe
from search.rules import copy_words
from selfplay import find_faults


def test_every_game_conforms(game):
    assert find_faults(game, games=4 if game.name in ("chess", "go-5-k24.5") else 30) == []


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"max_moves": 8}, "max_moves"),
        ({"pieces": ("own mark",)}, "is_partisan"),
        ({"patterns": ((0, 9),)}, "a pattern names"),
        ({"gestures": lambda self, state, side, move: [("0",), ("0", "1")]}, "one gesture begins another"),
        ({"max_plies": 6}, "max_plies"),
        ({"squares": ((0, 0), (0, 1), (0, 2)), "symmetries": (), "patterns": ()}, "beyond pieces times squares"),
        ({"symmetries": ((0,) * 9,)}, "not a permutation"),
        ({"near_symmetries": ((0,) * 9,)}, "not a permutation"),
        ({"symmetries": ((1, 0, 2, 3, 4, 5, 6, 7, 8),)}, "symmetry changes"),
        ({"write_move": lambda self, move, side: str(move // 2)}, "same name"),
        ({"write_position": lambda self, position: "." * 9}, "does not undo"),
    ],
)
def test_faults_are_named(change, fault):
    broken = type("Broken", (TicTacToe,), change)()
    assert fault in " ".join(find_faults(broken, games=300))


@compiled
def _make_no_move(sizes, state, move, after):
    copy_words(state, after, STATE_WORDS)


def test_staged_moves_must_agree_with_expand():
    broken = type("Broken", (Chess,), {"kernels": replace(Chess.kernels, make_move=_make_no_move)})()
    assert "generate and make_move must give" in " ".join(find_faults(broken, games=1))
    with pytest.raises(SelfplayError, match="go together"):
        _ = type("Half", (Chess,), {"kernels": replace(Chess.kernels, make_move=None)})().rules


def test_an_unknown_game_gets_a_guess():
    with pytest.raises(SelfplayError, match="Did you mean checkers"):
        load_game("chekers")


def test_a_copy_of_a_position_carries_no_addresses(game):
    position = game.start()
    for duplicate in (copy.deepcopy(position), pickle.loads(pickle.dumps(position))):
        assert duplicate.game is game
        assert duplicate == position
        assert duplicate.play(duplicate.moves()[0]).moves() == position.play(position.moves()[0]).moves()
