"""An outside engine's own options can be set, and tuned."""

import shlex
import shutil
import sys
from contextlib import closing

import pytest

import selfplay

STOCKFISH = "/usr/games/stockfish"

# It declares options in either protocol, and notes the lines that set them.
ENGINE = """
import sys
replies = {
    "uci": "option name Skill Level type spin default 20 min 0 max 20\\noption name Book File type string\\nuciok",
    "hub": "param name=size value=3 type=int min=0 max=9\\nparam name=rate value=0.5 type=real min=0 max=1\\nwait",
    "init": "ready",
    "isready": "readyok",
    "go depth 4": "info multipv 1 score cp 50\\ninfo multipv 2 score cp -700\\nbestmove e2e4",
}
for line in sys.stdin:
    if line.startswith("set"):
        with open(sys.argv[1], "a") as log:
            log.write(line)
    if line.strip() == "quit":
        break
    print(replies.get(line.strip(), ""), flush=True)
"""


@pytest.fixture
def load(tmp_path):
    """Loads that engine with a suffix, and returns its numeric options and the lines that it was sent."""
    log = tmp_path / "log"

    def load(game, suffix):
        player = selfplay.load_player(f"engine:{shlex.join([sys.executable, '-c', ENGINE, str(log)])}@{suffix}", game)
        player.close()
        return player.numeric_options, log.read_text().splitlines()

    return load


def test_options_reach_a_uci_engine_under_its_own_spelling(load):
    numeric, lines = load("chess", "depth=2,option.skill level=3,option.Book File=My\nBook.bin")
    assert lines == ["setoption name Skill Level value 3", "setoption name Book File value My Book.bin"]
    assert numeric == {"option.Skill Level": (3, 0, 20, True)}


def test_options_reach_a_hub_engine(load):
    numeric, lines = load("checkers", "option.rate=0.25")
    assert lines == ["set-param name=rate value=0.25"]
    assert numeric == {"option.size": (3, 0, 9, True), "option.rate": (0.25, 0, 1, False)}


@pytest.mark.parametrize(
    ("suffix", "cause"),
    [
        ("option.Skil Level=3", "Did you mean Skill Level"),
        ("option.Skill Level=21", "from 0 to 20"),
        ("option.Skill Level=high", "must be a number"),
        ("option.Skill Level=1,option.skill level=2", "twice"),
    ],
)
def test_a_bad_option_is_refused_before_any_game(load, suffix, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        load("chess", suffix)


def test_only_the_best_of_several_lines_gives_the_score():
    with closing(selfplay.load_player(f"engine:{shlex.join([sys.executable, '-c', ENGINE])}", "chess")) as player:
        assert player.think(player.game.start()).score == 0.5


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which(STOCKFISH), reason="needs Debian's stockfish")
def test_tuning_raises_the_skill_level_of_stockfish(tmp_path):
    weak = f"engine:{STOCKFISH}@depth=4,option.Skill Level=6"
    result = selfplay.tune_player(
        weak, game="chess", options="Skill Level=0:20", step=1, games=96, test_games=0, out=tmp_path
    )
    assert result.values["option.Skill Level"] > 8
    assert result.player == f"engine:{STOCKFISH}@depth=4,option.Skill Level={result.values['option.Skill Level']}"
