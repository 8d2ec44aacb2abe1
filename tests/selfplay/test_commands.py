import json
import re
import shlex
import signal
import subprocess
import sys
import time

import pytest

from selfplay.__main__ import COMMANDS
from selfplay.interfaces import speed

SIGNATURE = 2_473_640

TINY = [
    "--generation-games",
    "24",
    "--population",
    "4",
    "--hidden",
    "8",
    "--title-games",
    "8",
    "--yardstick-games",
    "4",
    "--match-depth",
    "1",
]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_loads_neither_torch_nor_numba(python, name):
    result = python("-X", "importtime", "-m", f"selfplay.{name}", "--help")
    assert (result.returncode, f"usage: selfplay {name}" in result.stdout) == (0, True)
    assert not re.search(r"\| +(torch|numba)$", result.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("chosen", "shown", "hidden", "generations"),
    [([], "--rivals", "--king-mutation", 170), (["--method=fogel"], "--king-mutation", "--rivals", 840)],
)
def test_the_help_of_train_shows_one_methods_settings(python, chosen, shown, hidden, generations):
    words = python("-m", "selfplay.train", *chosen, "--help", COLUMNS="400").stdout
    assert shown in words
    assert hidden not in words
    assert f"generations. (default: {generations})" in words


def test_train_then_arena_in_json(command):
    status, out, err = command("train", "checkers", "--generations", "2", *TINY, "--json")
    trained = json.loads(out)
    assert (status, trained["generations"], trained["games"]) == (0, 2, 48)
    assert trained["seconds"] > 0
    assert re.search(r"100%.*generation 2, nnue 8.*games/s.*rating", err)
    status, out, _ = command("arena", trained["best"], "material", "--games", "20", "--json")
    match = json.loads(out)
    assert (status, match["wins"] + match["draws"] + match["losses"]) == (0, 20)
    assert match["score"] == (match["wins"] + match["draws"] / 2) / 20


@pytest.mark.posix
def test_the_commands_in_the_summary_work_whatever_the_folder_is_called(command):
    _, out, _ = command("train", "tictactoe", "--generations", "1", *TINY, "--out", "my run; $(it's)")
    suggested = [
        shlex.split(line.partition(":")[2]) for line in out.splitlines() if re.search("selfplay (arena|train)", line)
    ]
    assert len(suggested) == 3
    suggested[-1] += ["--generations", "2"]  # or it would train for a whole minute
    assert [command(*words[1:])[0] for words in suggested] == [0, 0, 0]


def test_the_arena_says_when_openings_run_out(command, tmp_path):
    (tmp_path / "one.fen").write_text("B:W29:B18,25")  # whoever has Black blocks the last man
    _, out, err = command("arena", "material", "heuristic", "--openings", "one.fen", "--games", "40")
    assert "ran out after 2 games" in err
    assert "wins 1, draws 0, losses 1" in out


def test_solve_in_json_and_in_words(command):
    answer = json.loads(command("solve", "othello-4x4", "--position", "-----OX--XO----- X", "--count", "--json")[1])
    assert (answer["value"], answer["margin"], answer["plies"]) == ("loss", -10, len(answer["line"]))
    assert answer["positions"] > len(answer["best_moves"]) == 4
    assert "X to move: a win in 1 ply.\nBest moves: 3, 7" in command("solve", "connect4", "--position", "445566")[1]


def test_verify_in_json_and_in_words(command, seed):
    flags = ["verify", "heuristic", "--game", "tictactoe", "--depth", "1", "--positions", "500", "--games", "100"]
    flags += ["--seed", str(seed)]
    answer = json.loads(command(*flags, "--json")[1])
    assert answer["positions"] == 500
    assert answer["material"]["optimal_share"] < answer["optimal_share"] < 1
    assert answer["losses_to_perfect"] < answer["material"]["losses_to_perfect"]
    assert f"{answer['optimal_share']:.4f}" in command(*flags)[1]


def test_the_signature_of_the_search(checkers):
    """It changes only when the search visits other nodes. Then update it, and say why in the commit."""
    assert speed.searching(checkers, checkers.hand_weighted["material"].evaluator())() == SIGNATURE


@pytest.mark.slow
def test_bench_prints_that_signature(command):
    assert json.loads(command("bench", "--rounds", "1", "--json")[1])["signature"] == SIGNATURE


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("trian", "Did you mean train"),
        ("train chekers", "Did you mean checkers"),
        ("train --generatons 3", "Did you mean --generations"),
        ("train --depth x", "--depth: expected INT, not 'x'"),
        ("train --config none.toml", "cannot read none.toml"),
        ("train grundy-2", "nothing to learn"),
        ("solve connect4 --nodes 1000", "budget of 1,000 nodes"),
        ("solve checkers --endgames 6", "from 2 to 5"),
        ("solve tictactoe --endgames 3", "no endgame tables"),
        ("verify material --game tictactoe --endgames 3", "no endgame tables"),
        ("arena material", "two players"),
        ("arena material random --games", "--games"),
        ("arena material random --games 7", "even"),
        ("arena material random --openings none.fen", "cannot read none.fen"),
        ("arena material random --elo1 5", "add --sprt"),
        ("arena material random --sprt --elo0 5 --elo1 5", "less than elo1"),
        ("arena material random heuristic --sprt", "two players"),
        ("arena material random heuristic --anchor materal", "Did you mean material"),
        ("arena material random --figure a.jpeg", ".png"),
        ("arena material random --csv none/a.csv", "cannot write none/a.csv"),
        ("arena material random --record none/a.pdn", "cannot write none/a.pdn"),
        ("arena material gen-*", "no file matches"),
        ("analyze --position W:W:B5", "game is over"),
        ("analyze --position B:W21:B1 --file a.pdn", "not both"),
        ("play --side red", "unknown side"),
        ("play --port 99999", "port must be"),
        ("arena material engine:no-such-program", "cannot start 'no-such-program'"),
        ("arena material engine:", "after the colon"),
        ("arena material table", "checkers has no player table"),
        ("arena material random --record a --csv ./a", "both name"),
        ("analyze --file a.pdn --record . --game checkers", "it is a folder"),
        ("replay a.pdn --game checkers --endgames 99", "from 2 to 5"),
        ("replay none.pdn", "cannot read none.pdn"),
        ("replay .", "cannot read ."),
        ("arena pretrained nobody", "unknown player 'nobody'"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, args, cause):
    status, out, err = command(*args.split())
    lines = [line for line in err.splitlines() if not line.startswith("Compiling")]  # that one depends on the cache
    assert (status, out, len(lines)) == (2, "", 1)
    assert cause in lines[0]


@pytest.mark.slow
@pytest.mark.posix
def test_a_real_ctrl_c_and_resume_give_the_same_file(command, tmp_path):
    flags = ["train", "checkers", *TINY, "--json"]
    endless = [sys.executable, "-m", "selfplay", *flags, "--generations", "100000", "--out", "parts"]
    with subprocess.Popen(endless, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "parts/gen-0002.safetensors").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err) == (130, False)
    total = str(json.loads(out)["generations"] + 2)
    command("train", "--resume", "--out", "parts", "--generations", total)
    command(*flags, "--out", "whole", "--generations", total)
    assert (tmp_path / "parts/best.safetensors").read_bytes() == (tmp_path / "whole/best.safetensors").read_bytes()


def test_ctrl_c_ends_a_search_that_would_never_end(python):
    script = """
import signal, threading, selfplay
player, start = selfplay.load_player("material@depth=64"), selfplay.load_game("checkers").start()
selfplay.play_match("material", "material", games=2)
for endless in (lambda: player.think(start), lambda: selfplay.play_match(player, player)):
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    try:
        endless()
    except KeyboardInterrupt:
        print("stopped")
"""
    assert python("-c", script).stdout.split() == ["stopped", "stopped"]


@pytest.mark.slow
def test_commands_work_beside_a_users_own_search_and_models(python, tmp_path):
    (tmp_path / "models").mkdir()
    for name in ("search.py", "models/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong one')")
    result = python("-m", "selfplay.arena", "pretrained", "random", "--games", "2")
    assert result.returncode == 0, result.stderr


def test_a_script_is_told_what_is_in_the_way(python, tmp_path):
    (tmp_path / "models").mkdir()
    assert python("-c", "import selfplay, models.registry").returncode == 0  # a plain folder hides nothing
    (tmp_path / "search.py").touch()
    assert f"{tmp_path / 'search.py'} hides selfplay's own `search`" in python("-c", "import selfplay").stderr
