import io
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from runs import train

import selfplay
from models.checkpoint import Checkpoint
from models.registry import CHECKPOINT
from search import games
from search.games.checkers import Checkers
from search.games.hex import Hex
from search.games.tictactoe import TicTacToe
from search.minimax import alphabeta
from search.rules import LOST, WON
from selfplay.kit import compiled


@pytest.fixture
def example(root, monkeypatch):
    monkeypatch.setattr(games, "_users_games", {})
    return root / "examples/breakthrough.py"


def edited(example, folder, old, new):
    assert old in example.read_text()
    (folder / "edited.py").write_text(example.read_text().replace(old, new))
    return folder / "edited.py"


def test_the_example_game_is_short_and_conforms(example):
    assert len(example.read_text().splitlines()) < 100
    assert selfplay.find_faults(example, games=10) == []
    position = selfplay.load_game(example).start().play("a2a3").play("b4a3")
    assert str(position) == "OOOO/O.OO/O.../.XXX/XXXX X"
    assert position.moves() == ["a1a2", "b1a2", "b2a3", "b2b3", "b2c3", "c2b3", "c2c3", "c2d3", "d2c3", "d2d3"]


def test_it_is_learned_solved_played_and_recorded(command, example, quick_pictures, monkeypatch, seed):
    brief = {"method": "td", "generation_games": 500, "hidden": 32, "generations": 8, "depth": 1, "batch_size": 128}
    train("on", example, **brief, seed=seed)
    train("off", example, **brief, seed=seed, learning_rate=0)
    flags = ("--game", str(example), "--depth", "1", "--seed", str(seed), "--record", "on.txt", "--json")
    assert json.loads(command("arena", "on", "off", *flags)[1])["score"] > 0.65
    assert json.loads(command("replay", "on.txt", "--game", str(example), "--json")[1])["problems"] == []
    solved = json.loads(command("solve", str(example), "--position", "..../X.../..../...O/.... O", "--json")[1])
    assert (solved["value"], solved["best_moves"]) == ("win", ["d2c1", "d2d1"])
    monkeypatch.setattr("sys.stdin", io.StringIO("a2a3\nquit\n"))
    assert "on plays" in command("play", "on", "--game", str(example), "--terminal")[1]


def test_a_checkpoint_or_a_run_asks_for_the_file_and_refuses_another(example, tmp_path, quick_pictures):
    run = train(tmp_path / "run", example, generations=0).folder
    games._users_games.clear()
    other = edited(example, tmp_path, "(-1, 0, 1)", "(1, 0, -1)")
    for opening in (
        lambda game: selfplay.load_model(run, game),
        lambda game: selfplay.run_training(game, out=run, resume=True),
    ):
        games._users_games.clear()
        with pytest.raises(selfplay.SelfplayError, match="name that file"):
            opening(None)
        with pytest.raises(selfplay.SelfplayError, match="another version of the file"):
            opening(other)
        (tmp_path / "moved.py").write_text(example.read_text(), "utf-8-sig", newline="\r\n")
        opening(tmp_path / "moved.py")


@pytest.mark.slow
def test_comments_may_be_edited_and_other_edits_need_a_flag(command, example, tmp_path, quick_pictures):
    train("run", example, generations=0)
    assert (tmp_path / "run/game.py").read_text() == example.read_text()
    match = ("arena", "run", "random", "--games", "2", "--game")
    assert command(*match, "run/game.py")[0] == 0
    commented = edited(example, tmp_path, "# the foremost piece", "\n            # the first piece")
    commented.write_text(commented.read_text().replace("Dan Troyka's race", "a race"))
    assert command(*match, "edited.py")[0] == 0
    edited(example, tmp_path, "(-1, 0, 1)", "(1, 0, -1)")
    assert "--accept-edited" in command(*match, "edited.py")[2]
    assert command(*match, "edited.py", "--accept-edited")[0] == 0
    assert command("train", "edited.py", "--out", "run", "--resume", "--accept-edited")[0] == 0
    assert [copy.read_text() for copy in tmp_path.glob("run/game-*.py")] == [commented.read_text()]


def test_a_users_game_wins_over_a_built_in_one_and_keeps_its_own_checkpoints(example, root, tmp_path, quick_pictures):
    game = selfplay.load_game(edited(example, tmp_path, '"breakthrough"', '"othello"'))
    run = train(tmp_path / "run", game, generations=0).folder
    assert selfplay.load_model(run).game is game
    with pytest.raises(selfplay.SelfplayError, match="for the built-in game othello"):
        selfplay.load_model(root / "checkpoints/pretrained/othello.safetensors")
    games._users_games.clear()
    with pytest.raises(selfplay.SelfplayError, match="name that file"):
        selfplay.load_model(run, "othello")


CROWDED = """
from selfplay.kit import *
@compiled
def status(sizes, board):
    return ONGOING if board[0] == EMPTY else LOST
@compiled
def moves(sizes, board, children):
    count = {count} if board[2] == OTHER else 1
    for index in range(count):
        add_move(sizes, board, children, index, NOWHERE, 2 * (board[1] == OTHER and board[2] == EMPTY))
    return count
class Crowded(GridGame):
    name, start_text, status, moves = "crowded", "... X", status, moves
"""


@pytest.mark.parametrize("count", [25, 1_000_000])
def test_too_many_moves_late_in_a_game_is_an_error_and_no_crash(example, tmp_path, count):
    (tmp_path / "crowded.py").write_text(CROWDED.format(count=count))
    game = selfplay.load_game(tmp_path / "crowded.py")
    before = game.parse(".O. X")
    for action in (
        lambda: game.parse("..O X"),
        lambda: selfplay.load_player("material", game).think(before),
        lambda: selfplay.solve_position(before),
        lambda: game.perft(before.state, 3),
    ):
        with pytest.raises(selfplay.SelfplayError, match="its max_moves is 24"):
            action()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("range(width, cell_count(sizes))", "range(width, cell_count(sizes) + 1)", "line 42: the index 20 is outside"),
        ("origin - width + sideways", "origin - 100_000 * width", "line 44: the index -399988 is outside"),
        ("count, origin, target)", "count, origin, 20)", "line 45: the index 20 is outside"),
    ],
)
def test_an_index_off_the_board_names_its_line(example, tmp_path, old, new, fault):
    with pytest.raises(selfplay.SelfplayError, match=f"edited.py, {fault} its array, which runs from 0 to 19"):
        selfplay.load_game(edited(example, tmp_path, old, new))


@pytest.mark.parametrize(
    "wrong", ["(1, 2)[board[0] + 2]", "neighbour(sizes, 0, 8)", "neighbour(sizes, 3, 0)", "parameter(sizes, -1)"]
)
def test_so_does_a_wrong_index_into_a_tuple_or_a_table(example, tmp_path, wrong):
    (tmp_path / "crowded.py").write_text(CROWDED.format(count=1).replace("board[0] == EMPTY", wrong))
    assert re.search("crowded.py, line 5: .*index", selfplay.find_faults(tmp_path / "crowded.py")[0])


def test_a_game_of_bits_is_checked_too(root, example, tmp_path):
    broken = edited(root / "search/games/tictactoe.py", tmp_path, "bits[0] = ", "bits[1] = ")
    assert re.search(r"edited.py, line \d+: the index 1 is outside", selfplay.find_faults(broken)[0])


def test_a_mirror_that_changes_who_has_won_is_no_symmetry():
    mirrored = type("Mirrored", (Hex,), {"__module__": __name__})((5,))
    assert selfplay.find_faults(mirrored, games=2) == []
    mirrored.symmetries = [[row * 5 + 4 - column for row, column in mirrored.squares]]
    assert "a symmetry changes" in selfplay.find_faults(mirrored, games=5)[0]


@pytest.mark.slow
@pytest.mark.parametrize("helper", ["last", "helpers/last"])
def test_an_edit_to_a_helper_file_takes_effect(python, tmp_path, helper):
    (tmp_path / "mine/helpers").mkdir(parents=True)
    rules = CROWDED.format(count=1).replace("else LOST", "else result()")
    (tmp_path / "mine/crowded.py").write_text(f"from {helper.replace('/', '.')} import result{rules}")
    for result in (1, -1):
        text = f"from selfplay.kit import compiled\n@compiled\ndef result():\n    return {result}\n"
        (tmp_path / f"mine/{helper}.py").write_text(text)
        done = python("-c", "import selfplay; print(selfplay.load_game('mine/crowded.py').start().play('a1').outcome)")
        assert done.stdout == f"{result}\n", done.stderr


_english_status = Checkers.kernels.status


@compiled
def _giveaway_status(sizes, state):
    status = _english_status(sizes, state)
    return WON if status == LOST else status


def test_checkers_with_other_rules_does_not_use_the_english_tables(example):
    changes = {
        "name": "giveaway",
        "kernels": replace(Checkers.kernels, status=_giveaway_status),
        "__module__": __name__,
    }
    game = selfplay.load_game(type("Giveaway", (Checkers,), changes)())
    assert selfplay.solve_position(game.parse("B:W22:B14")).value == "win"


def test_a_name_in_a_file_never_runs_code(command, tmp_path):
    (tmp_path / "chess-x.py").write_text("open('ran', 'w')")
    Checkpoint(selfplay.load_model("pretrained"), {}).save(tmp_path / "net.safetensors")
    tensors, header = CHECKPOINT.read(tmp_path / "net.safetensors")
    CHECKPOINT.write(tmp_path / "net.safetensors", tensors, header | {"game": "chess-x.py"})
    (tmp_path / "settings.toml").write_text('game = "chess-x.py"')
    (tmp_path / "games.pdn").write_text('[Variant "chess-x.py"]\n*')
    for args in (
        ("arena", "net.safetensors", "random"),
        ("train", "--config", "settings.toml"),
        ("replay", "games.pdn"),
    ):
        assert "only if you name it" in "".join(command(*args)[1:])
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    return LOST\n\n", "    return ONGOING\n\n", "from 1 to max_moves moves"),
        ("(-1, 0, 1)", "(-1, 0, 1, 1)", "the same identity"),
        ("width, count = ", "widht, count = ", "Numba cannot compile"),
        ("turns_round = True", "turns_round = Ture", "edited.py, line"),
        ("    moves = moves\n", "", "must also set moves"),
        ('"breakthrough"', '"Break Through"', "small letters and digits"),
        ("@compiled\ndef moves", "def moves", "put @compiled above moves"),
        ("(GridGame)", "", "one subclass"),
        ("def moves", "def moves(", "SyntaxError"),
        ("(-1, 0, 1)", "[step - 1 for step in range(3)]", "edited.py, line 41: a kernel cannot make a list"),
        ("width, count = ", "spare, width, count = np.zeros(49), ", "edited.py, line 39: .* use zeros"),
    ],
)
def test_each_mistake_in_a_game_is_explained(example, tmp_path, old, new, cause):
    broken = edited(example, tmp_path, old, new)
    if "ONGOING" in new:  # a side is seldom wiped out, so begin near that
        broken.write_text(broken.read_text().replace("OOOO/OOOO/..../XXXX/XXXX", "..../.O../..../XXXX/XXXX"))
    if "np." in new:
        broken.write_text(broken.read_text().replace("\nfrom selfplay", "import numpy as np\nfrom selfplay"))
    assert re.search(cause, selfplay.find_faults(broken)[0])
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.load_game(broken)


def test_a_python_function_gives_minimaxs_value_and_sees_whose_turn_it_is(checkers, random_positions):
    def black_likes_commas(position):
        return str(position).rpartition(":")[2].count(",") * (-1) ** position.side

    player = selfplay.load_player(black_likes_commas, depth=3)
    for position in random_positions(checkers, 10):
        assert player.think(position).score == alphabeta(position, 3, lambda leaf, _: black_likes_commas(leaf))


def test_any_torch_module_is_an_evaluator(checkers, random_positions):
    module = torch.nn.Linear(128, 1, bias=False).double()
    module.weight.data = torch.tensor(np.repeat([1, 1.5, -1, -1.5], 32)[None])
    for position in random_positions(checkers, 5):
        assert (
            selfplay.load_player(module).think(position).score == selfplay.load_player("material").think(position).score
        )


def test_an_evaluators_exceptions_reach_the_caller(checkers):
    def broken(position):
        return 1 / (len(position.moves()) - 8)

    with pytest.raises(ZeroDivisionError):
        selfplay.load_player(broken, depth=60).think(checkers.start())
    with pytest.raises(ZeroDivisionError):
        selfplay.rank_moves(selfplay.load_player(broken), checkers.start())
    with pytest.raises(ZeroDivisionError):
        selfplay.play_match(broken, "material")
    with pytest.raises(selfplay.SelfplayError, match="must return a number, and gave None"):
        selfplay.play_match(lambda position: None, "material")


def test_the_example_evaluator_beats_random(command, root, tmp_path, seed):
    shutil.copy(root / "examples/runaway.py", tmp_path)
    flags = ("--games", "20", "--seed", str(seed), "--json")
    assert json.loads(command("arena", "runaway.py@depth=2", "random", *flags)[1])["score"] > 0.75


def tictactoe_with(**changes):
    return type("Mine", (TicTacToe,), {"name": "mine", "__module__": __name__} | changes)()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "mine.py"}, "small letters and digits"),
        ({"max_moves": 4}, "max_moves"),
        ({"training_defaults": {"generatons": 5}}, "Did you mean generations"),
    ],
)
def test_a_game_object_is_checked_as_a_file_is(example, tmp_path, changes, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.run_training(tictactoe_with(**changes), generations=0, out=tmp_path)


def test_a_games_own_hand_weighted_player_can_be_named(example):
    game = tictactoe_with(hand_weighted={**TicTacToe.hand_weighted, "lines": TicTacToe.hand_weighted["heuristic"]})
    assert selfplay.load_player("lines@one=2,depth=1", game).think(game.start()).score == 8


def test_one_of_our_models_plays_as_its_checkpoint_does(checkers):
    model = selfplay.load_model("pretrained")
    assert selfplay.load_player(model).think(checkers.start()) == selfplay.load_player("pretrained").think(
        checkers.start()
    )
    with pytest.raises(selfplay.SelfplayError, match="is for checkers, not othello"):
        selfplay.load_player(model, "othello")
