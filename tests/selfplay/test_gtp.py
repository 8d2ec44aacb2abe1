import shlex
import shutil
import sys
from contextlib import closing

import pytest

import selfplay
from selfplay.engine_servers.gtp_server import GtpServer


def answers(player, game, *commands):
    written = []
    GtpServer(selfplay.load_player(player, game), written.append).serve(commands)
    assert all(answer.endswith("\n") and "\n\n" not in answer for answer in written)
    return [answer.strip() for answer in written]


def installed(program):
    return shutil.which(program) or shutil.which(program, path="/usr/games") or pytest.skip(f"needs {program}")


def test_a_session_of_go():
    commands = {
        "1 protocol_version # a comment": "=1 2",
        "known_command genmove": "= true",
        "dance": "? unknown command",
        "boardsize 19": "? unacceptable size",
        "boardsize 3": "=",
        "undo": "? cannot undo",
        "komi 0.5": "=",
        "play B B2": "=",
        "7 play white b2": "?7 illegal move",
        "play black A1": "=",
        "play w pass": "=",
        "genmove b": "= pass",
        "final_score": "= B+8.5",
        "genmove w": "= pass",
        "undo # the pass after the end": "=",
        "reg_genmove w": "= pass",
        "play purple a2": "? syntax error: 'purple' is not a colour",
        "quit": "=",
    }
    assert answers("material", "go-3", "", *commands, "name") == list(commands.values())


def test_a_session_of_hex_on_a_clock():
    commands = (
        "boardsize 2 2",
        "time_settings 5 0 0",
        "play b a2",
        "play w a1",
        "genmove b",
        "final_score",
        "genmove w",
    )
    assert answers("material", "hex-2", *commands)[-3:] == ["= b1", "= B+", "= resign"]


@pytest.mark.slow
@pytest.mark.parametrize("game", ["go-3-k8.5", "hex-3", "othello-4x4"])
def test_our_client_and_our_server_play_each_other(game):
    name = f"engine:{shlex.quote(sys.executable)} -m selfplay.engine random --game {game}"
    match = selfplay.play_match(name, "random", game=game, games=12, workers=1)
    assert (match.games, len(match.forfeits)) == (12, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "program", "flags"),
    [
        (
            "go-7",
            "gnugo",
            "--mode gtp --chinese-rules --capture-all-dead --positional-superko --never-resign --level 1",
        ),
        ("othello", "gtp-rhino", "--level=1 --end=4 --win=4"),
    ],
)
def test_a_real_engine_beats_random_play_by_our_rules(game, program, flags, seed):
    match = selfplay.play_match(f"engine:{installed(program)} {flags}", "random", game=game, games=8, seed=seed)
    assert not match.forfeits
    assert match.score > 0.7


def test_a_refused_command_is_an_error():
    with (
        closing(selfplay.load_player(f"engine:{installed('gtp-rhino')}", "othello-4x4")) as player,
        pytest.raises(selfplay.SelfplayError, match="refused 'boardsize 4'"),
    ):
        player.think(player.game.start())
