import shutil
import subprocess
import sys

import pytest
import torch

import selfplay
from selfplay.players.registry import PLAYERS


def test_a_suffix_sets_limits_weights_and_refinements(checkers):
    position = checkers.parse("B:W29:BK1")
    thought = selfplay.load_player("material@king=1.25, depth=3", checkers).think(position)
    assert (thought.score, thought.depth, len(thought.line)) == (0.25, 3, 3)
    assert selfplay.load_player("heuristic@nodes=1e3").think(checkers.start()).nodes == 1_000
    assert len(selfplay.load_player("material@line=off").think(position).line) == 1
    assert selfplay.load_player("material").think(position).depth == 4


def test_random_plays_every_move_and_repeats_with_its_seed(checkers):
    first, again = (selfplay.load_player("random", seed=3) for _ in range(2))
    moves = [first.think(checkers.start()).move for _ in range(100)]
    assert set(moves) == set(checkers.start().moves())
    assert moves == [again.think(checkers.start()).move for _ in range(100)]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("materal", "Did you mean material"),
        ("", "unknown player"),
        ("x" * 5_000, "unknown player"),
        ("missing.safetensors@depth=2", "no checkpoint or run folder at missing.safetensors"),
        ("material@dept=3", "Did you mean depth"),
        ("material@depth", "name=value"),
        ("material@depth=deep", "must be a number"),
        ("material@depth=2,depth=3", "twice"),
        ("material@depth=99", "from 1 to 64"),
        ("material@king=nan", "king must be"),
        ("material@table=maybe", "on or off"),
        ("material@ms=5,deepening=off", "needs deepening"),
        ("pretrained@king=2", "unknown option 'king'"),
    ],
)
def test_bad_players_are_refused_by_cause(spec, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.load_player(spec)


def test_a_checkpoint_brings_its_game_and_may_have_an_at_sign_in_its_path(root, tmp_path):
    run = shutil.copytree(root / "tests/fixtures/run-v1", tmp_path / "me@home")
    for spec in (run, str(run), f"{run}@depth=2", f"{run}/best.safetensors", f"{run}/best.safetensors@depth=2"):
        assert selfplay.load_player(spec).game.name == "tictactoe"
    with pytest.raises(selfplay.SelfplayError, match="holds no best"):
        selfplay.load_player(tmp_path)


def test_a_player_declines_finished_games_and_other_games(checkers, tictactoe):
    with pytest.raises(selfplay.SelfplayError, match="over"):
        selfplay.load_player("material").think(checkers.parse("W:W:B5"))
    with pytest.raises(selfplay.SelfplayError, match="plays checkers"):
        selfplay.load_player("material").think(tictactoe.start())


def test_a_checkpoint_loads_as_a_torch_module(checkers):
    model = selfplay.load_model("pretrained")
    ahead, behind = model(model.inputs([checkers.parse("B:W21-28:B1-12"), checkers.parse("W:W21-28:B1-12")]))
    assert isinstance(model, torch.nn.Module)
    assert ahead > 1 > -1 > behind


def test_every_public_name_exists():
    assert all(getattr(selfplay, name).__name__ == name for name in selfplay.__all__)


def test_a_random_move_does_not_carry_the_best_moves_score():
    player = selfplay.load_player("material@depth=8,noise=1", "grundy-7")
    thought = player.think(player.game.parse("6,1"), seed=2**64)
    assert (thought.score, thought.depth) == (0, 0)


def test_a_users_own_player_joins_a_match(seed):
    class First(selfplay.Player):
        def choose(self, position, seed):
            return selfplay.Thought(position.moves()[0])

    assert selfplay.play_match(First("first", "tictactoe"), "perfect", games=60, seed=seed).score < 0.35


def test_compiled_code_never_gets_another_games_state(checkers, tictactoe):
    with pytest.raises(selfplay.SelfplayError, match="no state of checkers"):
        selfplay.Position(checkers, (1,), 0)
    with pytest.raises(selfplay.SelfplayError, match="not for tictactoe"):
        selfplay.load_model("pretrained").inputs([tictactoe.start()])


@pytest.mark.parametrize("name", [name for name in PLAYERS if name != "gnubg"])  # that one has tests of its own
def test_every_player_moves_legally_and_by_its_seed(checkers, name):
    position = selfplay.load_game("othello").start() if name == "table" else checkers.parse("B:WK32,29:BK1")
    first, again = (selfplay.load_player(name, position.game).think(position, seed=5) for _ in range(2))
    assert first.move in position.moves()
    assert (first.move, first.score, first.line[0]) == (again.move, again.score, first.move)


def test_a_function_closes_the_players_that_it_loads_and_no_others(monkeypatch, tmp_path):
    closed, terms = [], {"game": "tictactoe", "positions": 5}
    monkeypatch.setattr(selfplay.Player, "close", lambda player: closed.append(player.name))
    with pytest.raises(selfplay.SelfplayError, match="cannot score every move"):
        selfplay.build_book(tmp_path / "book", player=selfplay.load_player("random", "tictactoe"), **terms)
    assert not closed
    selfplay.verify_player("heuristic", games=0, depth=1, **terms)
    assert closed == ["heuristic"]


def test_a_checkpoint_that_has_played_before_needs_no_torch(tmp_path):
    model, path = selfplay.load_model("pretrained"), tmp_path / "net.safetensors"
    code = (
        f"import selfplay, sys; p = selfplay.load_player({str(path)!r}, depth=1); print(p.think(p.game.start()).score)"
    )
    scores = []
    for _ in range(2):  # the file changes, and the cache must notice
        model.phase_bias.data += 1
        player = selfplay.load_player(selfplay.save_model(model, path, overwrite=True), depth=1)
        scores.append(player.think(player.game.start()).score)
    assert scores[1] == pytest.approx(scores[0] - 1, abs=1e-4)
    command = [sys.executable, "-c", f"{code}; print('torch' in sys.modules)"]
    assert subprocess.check_output(command, text=True).split() == [str(scores[1]), "False"]
