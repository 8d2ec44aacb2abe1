import random
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import closing

import pytest

import selfplay
from selfplay.interfaces.engine_servers.gtp_boards import BoardGtpServer
from selfplay.interfaces.engine_servers.gtp_clock import Clock


def answers(player, game, *commands):
    written = []
    player = selfplay.load_player(player, game) if isinstance(player, str) else player
    BoardGtpServer(player, written.append).serve(commands)
    assert all(answer.endswith("\n") and "\n\n" not in answer for answer in written)
    return [answer.strip() for answer in written]


def installed(program):
    return shutil.which(program) or shutil.which(program, path="/usr/games") or pytest.skip(f"needs {program}")


def gnugo_answers(*commands):
    engine = [installed("gnugo"), "--mode", "gtp", "--chinese-rules", "--positional-superko"]
    output = subprocess.run(engine, input="\n".join(commands) + "\n", capture_output=True, text=True, check=True).stdout
    return [answer.strip().lower() for answer in output.strip().split("\n\n")]


def points_in(*answers):
    return sorted(point for answer in answers for point in answer[1:].split())


def check_session(game, commands, player="material"):
    """Check each command's answer. A command may be repeated with a comment that tells it apart."""
    assert dict(zip(commands, answers(player, game, *commands), strict=True)) == commands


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


def test_lines_are_cleaned_and_malformed_commands_get_an_answer():
    commands = {
        "\x003\tna\x7fme\r\n": "=3 selfplay",
        "4": "?4 unknown command",
        "known_command fixed_handicap": "= false",
        "boardsize 2 3": "? unacceptable size",
        "boardsize two": "? syntax error: 'two' is not a whole number",
        "time_left b soon 0": "? syntax error: a time must be a number, not 'soon'",
        "undo 2": "? syntax error: too many positional arguments",
    }
    check_session("hex-2", commands)


@pytest.mark.parametrize(
    ("komi", "score"), [("6.75", "W+2.75"), ("3.9999", "B+0.0001"), ("-375", "B+379"), ("4", "0"), ("1e3", "W+996")]
)
def test_any_komi_is_accepted(komi, score):
    *_, move, _, final = answers("material", "go-2", "play b a1", f"komi {komi}", "genmove w", "undo", "final_score")
    assert move.startswith("= ")
    assert final == f"= {score}"


def test_the_perfect_player_accepts_another_komi():
    assert answers("perfect", "go-2", "komi 0.25", "genmove b", "final_score")[-1] == "= B+3.75"


@pytest.mark.parametrize("size", [6, 7, 8, 9, 10, 11, 13])  # on 12x12, GNU Go uses the fourth line
def test_fixed_handicaps_are_gnu_gos(size):
    commands = [line for count in range(11) for line in (f"boardsize {size}", f"fixed_handicap {count}")]
    ours, theirs = answers("random", f"go-{size}", *commands), gnugo_answers(*commands)
    assert [each[0] == "=" and points_in(each) for each in ours] == [
        each[0] == "=" and points_in(each) for each in theirs
    ]


@pytest.mark.parametrize(("size", "count"), [(2, 3), (5, 2), (7, 6), (9, 80)])
def test_a_free_handicap_is_placed_and_cannot_be_undone(size, count):
    commands = (f"place_free_handicap {count}", "final_status_list alive", "undo", "place_free_handicap 2", "genmove w")
    placed, alive, *refusals, move = answers("material@depth=1", f"go-{size}", *commands)
    assert len(set(points_in(placed))) == count
    assert points_in(placed) == points_in(alive)
    assert refusals == ["? cannot undo", "? board not empty"]
    assert move.startswith("= ")


def test_a_handicap_is_set_and_the_stones_are_listed_by_chain():
    bad_lists = ("a1", "a1 A1", "a1 pass", "a1 d4", "a1 a2 a3 b1 b2 b3 c1 c2 c3")
    commands = {f"set_free_handicap {points}": "? bad vertex list" for points in bad_lists} | {
        "place_free_handicap 9": "? invalid number of stones",
        "set_free_handicap A3 b3 c1": "=",
        "play w a1": "=",
        "final_status_list alive": "= a3 b3\nc1\na1",
        "final_status_list dead": "=",
        "final_status_list ill": "? syntax error: 'ill' is not alive, seki or dead",
    }
    check_session("go-3", commands)


@pytest.mark.parametrize("size", [3, 4])
def test_moves_in_any_order_with_passes_and_undo_are_judged_as_gnu_go_judges_them(size):
    rng, points = random.Random(size), selfplay.load_game(f"go-{size}").cell_names
    commands = [f"boardsize {size}"]
    for _ in range(700):  # far beyond the limit on a game's length
        move = rng.choice([*points, "pass", "pass"])
        commands.append("undo" if rng.random() < 0.05 else f"play {rng.choice('bw')} {move}")
    *ours, alive = answers("random", f"go-{size}", *commands, "final_status_list alive")
    *theirs, black, white = gnugo_answers(*commands, "list_stones black", "list_stones white")
    assert ours == theirs
    assert points_in(alive) == points_in(black, white)


def test_a_ko_outlasts_two_passes():
    setup = ("b a2", "b b1", "w b2", "w c1", "w a1", "w pass", "b pass")
    commands = {f"play {move}": "=" for move in setup} | {"play b b1 # again": "? illegal move"}
    check_session("go-4", commands | {"genmove b": "= pass", "genmove w": "= pass", "play w d4": "="})


def test_hex_allows_either_colour_until_one_has_won():
    commands = {"play w a2": "=", "genmove w": "= b2", "play b a1": "? illegal move", "genmove b": "= resign"}
    check_session("hex-2", {"play b b1": "="} | commands | {"undo": "=", "final_score": "? cannot score"})


def test_the_swap_is_called_swap_pieces():
    commands = {
        "play b b2": "=",
        "genmove w": "= swap-pieces",  # the only move that wins
        "play b swap-pieces": "? illegal move",
        "undo": "=",
        "undo # again": "=",
        "play b c1": "=",
        "play w SWAP-PIECES": "=",
        "play b a3": "? illegal move",
        "play b c1 # again": "=",
    }
    check_session("hex-3-swap", commands, "perfect")


def test_a_record_with_a_swap_needs_the_swap_rule(tmp_path):
    (path := tmp_path / "game.sgf").write_text("(;GM[11]SZ[3];B[c1];W[swap-pieces])")
    check_session("hex-3-swap", {f"loadsgf {path}": "=", "play b a3": "? illegal move", "play b c1": "="})
    assert answers("random", "hex-3", f"loadsgf {path}")[0].startswith("? cannot load file: it holds hex-3-swap")


SCRIPTED = """
import sys
moves = iter(sys.argv[2:])
for line in sys.stdin:
    with open(sys.argv[1], "a") as heard:
        heard.write(line)
    print("=", next(moves) if line.startswith("genmove") else "", end="\\n\\n", flush=True)
    if line.startswith("quit"):
        break
"""


@pytest.mark.parametrize(
    ("side", "answers", "stones"),
    [(0, ["c1", "b2"], ["play white a3"]), (1, ["swap-pieces", "a1"], ["play black b2", "play white a3"])],
)
def test_an_engines_board_is_set_up_afresh_after_a_swap(tmp_path, side, answers, stones):
    positions = selfplay.Record(selfplay.load_game("hex-3-swap").start(), ["c1", "swap", "b2"]).positions()
    engine = f"engine:{shlex.join([sys.executable, '-c', SCRIPTED, str(tmp_path / 'heard'), *answers])}"
    with closing(selfplay.load_player(engine, "hex-3-swap")) as player, player.for_one_game() as seated:
        assert [seated.think(position).move for position in positions[side::2]] == ["c1", "swap", "b2", "a1"][side::2]
    *plays, _, _ = (tmp_path / "heard").read_text().split("clear_board\n")[-1].splitlines()
    assert sorted(plays) == stones


def test_othello_keeps_its_turns():
    commands = {"play w e3": "? illegal move", "genmove w": "= pass", "play b pass": "? illegal move", "play b d3": "="}
    check_session("othello", commands)


@pytest.mark.parametrize("number", ["", "1", "3", "99"])
def test_a_record_is_loaded_as_gnu_go_loads_it(tmp_path, number):
    (path := tmp_path / "Game.sgf").write_text("(;GM[1]SZ[9]KM[0.25]HA[2]AB[cg][gc];W[ia];B[ha];W[ee];B[ib])")
    commands = (f"loadsgf {path} {number}", "undo")
    *ours, alive = answers("random", "go-9", *commands, "final_status_list alive")
    *theirs, black, white = gnugo_answers(*commands, "list_stones black", "list_stones white")
    assert [answer[0] for answer in ours] == [answer[0] for answer in theirs]
    assert points_in(alive) == points_in(black, white)


def test_a_record_sets_the_komi_and_a_bad_one_changes_nothing(tmp_path):
    commands = {}
    for name, text, answer in [
        ("good", "(;GM[1]SZ[3]KM[0.25];B[bb])", "="),
        ("resumed", "(;GM[1]SZ[3]HA[2];B[aa];B[bb];W[];B[];W[];B[cc])", "="),
        ("illegal", "(;GM[1]SZ[3];B[aa];W[aa])", "? cannot load file"),
        ("hex", "(;GM[11]SZ[3];B[a1])", "? cannot load file: it holds hex-3, and this engine plays go-3-k0.25"),
    ]:
        (tmp_path / name).write_text(text)
        commands[f"loadsgf {tmp_path / name}"] = answer
    check_session("go-3", commands | {f"loadsgf {tmp_path / 'none'}": "? cannot load file", "final_score": "= B+8.75"})


class Spendthrift(selfplay.Player):
    """A player that takes the most time that a search could, on a false clock, and notes how much that is."""

    def __init__(self):
        super().__init__("spendthrift", "go-9")
        self.seconds, self.spent = 0, []

    def within(self, limits):
        self.seconds = limits.tc.soft_and_hard()[1]
        return self

    def choose(self, position, seed):
        self.spent.append(self.seconds)
        return selfplay.Thought(position.moves()[0])


def spending(monkeypatch, *commands):
    player = Spendthrift()
    monkeypatch.setattr(time, "perf_counter", lambda: sum(player.spent))
    assert all(answer[0] == "=" for answer in answers(player, None, *commands))
    return player.spent


def test_the_main_time_is_counted_down_until_the_board_is_cleared(monkeypatch):
    spent = spending(monkeypatch, "time_settings 60 0 0", *["genmove b"] * 30, "genmove w", "clear_board", "genmove b")
    assert 50 < sum(spent[:30]) < 60
    assert spent[0] == spent[-2] == spent[-1]


@pytest.mark.parametrize("main", [0, 20])
@pytest.mark.parametrize("stones", [1, 5])
def test_every_period_of_overtime_is_used_and_none_is_overrun(monkeypatch, main, stones):
    spent = spending(monkeypatch, f"time_settings {main} 10 {stones}", *["genmove b"] * 40)
    first = next(move for move in range(40) if sum(spent[: move + 1]) > main)
    periods = [sum(spent[move : move + stones]) for move in range(first, 40 - stones, stones)]
    periods[0] -= main - sum(spent[:first])
    assert len(periods) > 3
    assert max(periods) < 10
    assert min(periods[1:]) > 5


def test_time_left_corrects_the_clock(monkeypatch):
    commands = ("time_settings 600 30 1", "time_left b 2 2", *["genmove b"] * 3)
    first, second, third = spending(monkeypatch, *commands)
    assert 1 < first + second < 2
    assert 20 < third < 30


@pytest.mark.parametrize("settings", [(0, 0, 0), (0, 1, 0), (60, 1, 0)])
def test_a_period_for_no_stones_means_no_limit(settings):
    assert Clock.of(*settings).after(100).limits() is None


@pytest.mark.slow
@pytest.mark.parametrize("game", ["go-3-k8.5", "hex-3", "hex-3-swap", "othello-4x4"])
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
