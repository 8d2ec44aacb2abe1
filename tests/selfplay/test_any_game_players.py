"""An engine for any game, a player in a file, and a match's results by side."""

import shlex
import sys

import pytest

import selfplay
from selfplay.interfaces.engine_servers.gtp_server import GtpServer

PLAYER = """
import selfplay

class Mine(selfplay.Player):
    def choose(self, position, seed):
        replayed = position.game.start()
        for move in position.moves_so_far:
            replayed = replayed.play(move)
        assert replayed.state == position.state
        return selfplay.Thought(position.moves()[{index}])
"""


def answers(game, *commands):
    written = []
    GtpServer(selfplay.load_player("material@depth=2", game), written.append).serve(commands)
    return [each.strip() for each in written]


def test_plain_gtp_serves_a_game_without_a_protocol():
    commands = ("setboard 121212", "genmove w", "play w 1", "genmove b", "final_score", "undo", "play b 9", "undo")
    expected = ["=", "? it is black's turn", "? illegal move", "= 1", "= B+", "=", "? illegal move", "? cannot undo"]
    assert answers("connect4", *commands) == expected


def test_plain_gtp_scores_a_draw_as_zero():
    assert answers("tictactoe", "setboard XOXXOOOXX", "final_score") == ["=", "= 0"]


@pytest.mark.slow
def test_plain_gtp_takes_the_rolls_from_its_controller():
    refused, _, moves, played, _ = answers(
        "backgammon", "genmove b", "play w 65", "legal_moves", "play b 24/18 13/8", "play b 11"
    )
    assert refused.startswith("? chance moves")
    assert (len(moves.splitlines()), played) == (7, "=")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain_breakthrough.py", "kalah.py"])
def test_a_served_player_of_ones_own_game_can_be_an_opponent(root, name):
    game = str(root / "examples" / name)
    engine = shlex.join([sys.executable, "-m", "selfplay", "engine", "material", "--depth", "4", "--game", game])
    match = selfplay.play_match(f"engine:{engine}", "random", game=game, games=10, workers=1)
    assert not match.forfeits
    assert match.score >= 0.7


def test_a_player_in_a_file_sees_the_moves_so_far_and_its_exception_names_the_line(tmp_path):
    (tmp_path / "mine.py").write_text(PLAYER.format(index=0))
    (tmp_path / "faulty.py").write_text(PLAYER.format(index=99))
    assert selfplay.play_match(tmp_path / "mine.py", "material", games=4, depth=2).score < 0.5
    with pytest.raises(selfplay.SelfplayError, match=r"faulty\.py, line 10: IndexError"):
        selfplay.play_match(tmp_path / "faulty.py", "material", games=2, depth=1)


@pytest.mark.parametrize(
    ("opening", "score", "plies"), [("XX.OO....", 1, 1), ("XX.OO.X..", 0, 1), ("X...O....", 0.5, 7)]
)
def test_a_match_reports_each_side_and_the_lengths(tmp_path, opening, score, plies):
    (tmp_path / "opening.txt").write_text(opening)
    match = selfplay.play_match("material", "material", game="tictactoe", depth=9, openings=tmp_path / "opening.txt")
    assert (match.score, match.first_side_score, match.draw_rate) == (0.5, score, score == 0.5)
    assert match.shortest == match.mean_length == match.longest == plies
