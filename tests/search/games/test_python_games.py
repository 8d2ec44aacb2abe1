"""Games in ordinary Python and from OpenSpiel, against the built-in games and published values."""

import dataclasses
import enum
import json
import random
from typing import NamedTuple

import numpy as np
import pytest

import selfplay
from search.games.python_game import callbacks
from selfplay.matches import processes

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
QUIET = {"yardstick_games": 0, "title_games": 0}


class Noughts(selfplay.PythonGame):
    """Its marks are -1 and -2, which Python hashes alike, and its moves are a set of tuples."""

    def start(self):
        return ((0, 0, 0),) * 3

    def mover(self, state):
        return -1 if sum(state, ()).count(0) % 2 else -2

    def moves(self, state):
        return {(row, column) for row in range(3) for column in range(3) if not state[row][column]}

    def play(self, state, move):
        rows = list(map(list, state))
        rows[move[0]][move[1]] = self.mover(state)
        return tuple(map(tuple, rows))

    def result(self, state):
        cells = sum(state, ())
        winners = [cells[a] for a, b, c in LINES if 0 != cells[a] == cells[b] == cells[c]]
        return (1 if winners[0] == -1 else -1) if winners else None if 0 in cells else 0


class Turn(enum.Enum):
    ONE, TWO = 1, 2


@dataclasses.dataclass(frozen=True)
class Table:
    scores: tuple
    total: int
    turn: Turn
    is_rolling: bool


class Pig(selfplay.PythonGame):
    name, goal = "small-pig", 10

    def start(self):
        return Table((0, 0), 0, Turn.ONE, False)

    def mover(self, state):
        return state.turn

    def moves(self, state):
        return ["roll", "hold"] if state.total else ["roll"]

    def chances(self, state):
        return {"bust": 1 / 6, **dict.fromkeys(range(2, 7), 1 / 6)} if state.is_rolling else None

    def play(self, state, move):
        if move in ("hold", "bust"):
            own, other = state.scores
            return Table((other, own + state.total * (move == "hold")), 0, Turn(3 - state.turn.value), False)
        return Table(state.scores, state.total + (0 if move == "roll" else move), state.turn, move == "roll")

    def result(self, state):
        return None if state.scores[0] + state.total < self.goal else 1 if state.turn is Turn.ONE else -1


class Walk(NamedTuple):
    place: int
    side: int


class Dawdle(selfplay.PythonGame):
    """Whoever steps onto 3 loses, so nobody does. Its moves are lists, which have no hash."""

    max_plies = 12

    def start(self):
        return Walk(0, 0)

    def mover(self, state):
        return state.side

    def moves(self, state):
        return [[step] for step in (-1, 1) if state.place + step >= 0]

    def play(self, state, move):
        return Walk(state.place + move[0], 1 - state.side)

    def result(self, state):
        return (1, -1)[state.side] if state.place == 3 else None


@pytest.fixture(scope="module")
def noughts():
    return selfplay.load_game(Noughts())


@pytest.fixture(scope="module")
def breakthrough(root):
    return selfplay.load_game(root / "examples/plain_breakthrough.py")


def test_it_has_the_published_counts_and_value(noughts):
    from search.exact.budget import Budget
    from search.exact.reachable import reachable

    assert len(reachable(noughts.start(), Budget(memory=64))[0]) == 5_478
    assert noughts.perft(noughts.start().state, 4) == 9 * 8 * 7 * 6
    solution = selfplay.solve_position(noughts.start().play("(0, 0)"))
    assert (solution.value, solution.best_moves) == ("draw", ["(1, 1)"])


def test_a_search_scores_as_in_the_built_in_game_even_if_it_must_replay_each_state(monkeypatch, tictactoe):
    monkeypatch.setattr(callbacks, "_SLOTS", 1)
    game, rng = selfplay.load_game(type("Forgetful", (Noughts,), {})), random.Random(0)
    ours, theirs = game.start(), tictactoe.start()
    for cell in rng.sample(range(9), 5):
        ours, theirs = ours.play(str(divmod(cell, 3))), theirs.play(str(cell))
        scores = [selfplay.load_player("material@depth=4", each.game).think(each).score for each in (ours, theirs)]
        assert scores[0] == scores[1] or max(map(abs, scores)) < 9
        assert (ours.side, ours.outcome) == (theirs.side, theirs.outcome)


def test_a_position_is_its_moves_and_a_record_keeps_them(noughts, tmp_path):
    position = noughts.start().play("(1,1)").play("(0, 2)")
    assert (str(position), position.moves_so_far) == ("m1_1 m0_2", ("(1, 1)", "(0, 2)"))
    assert noughts.parse(str(position)) == position
    with pytest.raises(selfplay.NotationError, match="at move 2 it must be one of"):
        noughts.parse("m1_1 m1_1")
    match = selfplay.play_match("random", "material", game=noughts, games=6, depth=2, record=tmp_path / "games.pdn")
    records = list(selfplay.read_records(tmp_path / "games.pdn"))
    assert [each.result for each in records].count(1) == match.first_side_wins
    assert np.mean([len(each.moves) for each in records]) == match.mean_length
    assert all(each.positions()[-1].outcome is not None for each in records)


def test_both_sides_see_their_own_pieces_on_the_same_plane(noughts):
    first, second = noughts.start().play("(0, 0)").play("(2, 2)"), noughts.start().play("(2, 2)")
    own = first.features()[:, 0].argmax()
    assert first.features()[:3, :9].sum() == 2
    assert second.features()[1 - own, 8] == first.features()[1 - own, 8] == 1
    assert (first.features()[0, -1], second.features()[0, -1]) == (0, 1)
    assert [cell.owner for cell in noughts.diagram(first.state, 0).cells] == [0, *[None] * 7, 1]
    assert noughts.gestures(first.state, 0, "(1, 2)") == [("1,2",)]


def test_a_move_of_a_piece_is_two_clicks(breakthrough):
    start = breakthrough.start()
    assert breakthrough.gestures(start.state, 0, "(12, 9)") == [("3,0", "2,1")]
    assert start.board_text() == "O O O O\nO O O O\n. . . .\nX X X X\nX X X X\nX"


def test_it_agrees_with_the_same_game_in_the_kit(breakthrough, root):
    kit = selfplay.load_game(root / "examples/breakthrough.py")
    assert breakthrough.perft(breakthrough.start().state, 4) == kit.perft(kit.start().state, 4)


@pytest.mark.slow
def test_pig_to_ten_has_its_published_chances():
    """Neller and Presser give the first player 0.70942."""
    assert selfplay.solve_position(selfplay.load_game(Pig).start()).equity == pytest.approx(2 * 0.70942 - 1, abs=2e-5)


def test_chance_and_extra_turns():
    rolling = selfplay.load_game(Pig).start().play("roll")
    assert rolling.chances() == dict.fromkeys(["2", "3", "4", "5", "6", "bust"], pytest.approx(1 / 6))
    assert (rolling.play("6").side, rolling.play("bust").side) == (0, 1)
    assert selfplay.load_player("material@depth=3", Pig).think(rolling.play("6").play("roll").play("2")).score > 0


def test_a_game_that_runs_out_of_plies_is_drawn():
    game = selfplay.load_game(Dawdle())
    solution = selfplay.solve_position(game.start())
    assert (solution.value, solution.plies) == ("draw", 12)
    assert game.start().play("[1]").play("[1]").play("[1]").outcome == 1


def test_a_position_gives_the_games_own_state(noughts):
    position, rules = noughts.start().play("(1, 1)"), Noughts()
    assert noughts.own_state(position) == rules.play(rules.start(), (1, 1))


def test_a_dry_run_refuses_a_model_that_cannot_play_the_game(noughts):
    with pytest.raises(selfplay.SelfplayError, match="cannot play"):
        selfplay.training_settings(noughts, model="nnue-shared")


def broken(**methods):
    return type("Broken", (Noughts,), methods)()


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        (
            {"play": lambda self, state, move: list(Noughts.play(self, tuple(state), move))},
            "must be hashable|TypeError",
        ),
        ({"moves": lambda self, state: []}, "there is no move, but result is None"),
        ({"result": lambda self, state: 0}, "over at the start"),
        ({"result": lambda self, state: None if state == self.start() else "X"}, "result must be None, 1, 0 or -1"),
        ({"play": lambda self, state, move: None}, "must return the new state"),
        ({"moves": lambda self, state: [object()]}, "must always print alike"),
        ({"play": lambda self, state, move: ((random.random(),) * 3,) * 3}, "two different states for one move"),
        ({"features": lambda self, state: frozenset(enumerate(sum(state, ())))}, "define features"),
        ({"chances": lambda self, state: {(0, 0): 0.5}}, "add up to 1"),
        ({"chances": lambda self, state: [(0, 0)]}, "must return a dict"),
        ({"mover": lambda self, state: 0}, "mover always gives 0"),
        ({"play": lambda self, state, move: 1 // 0}, r"test_python_games.py, line \d+: ZeroDivisionError"),
    ],
)
def test_find_faults_names_the_cause(methods, fault):
    assert not selfplay.find_faults(Noughts(), games=3)
    with pytest.raises(selfplay.SelfplayError, match=fault):
        raise selfplay.SelfplayError(*selfplay.find_faults(broken(**methods)))


def test_an_exception_in_a_search_names_its_line_and_the_next_search_works():
    class Touchy(Noughts):
        is_armed = False

        def play(self, state, move):
            assert not (type(self).is_armed and move == (2, 2) and state[1][1])
            return super().play(state, move)

    player = selfplay.load_player("material@depth=3", Touchy)
    Touchy.is_armed = True
    with pytest.raises(selfplay.SelfplayError, match=r"(?s)line \d+: AssertionError.*in the state"):
        player.think(player.game.start())
    Touchy.is_armed = False
    assert player.think(player.game.start()).depth == 3


@pytest.mark.slow
def test_processes_play_the_same_games_as_this_one(breakthrough, monkeypatch, tmp_path):
    def games(workers):
        options = {"games": 12, "record": tmp_path / "games.pdn", "overwrite": True, "workers": workers}
        selfplay.play_match("mcts@rollouts=5", "material@nodes=50", game=breakthrough, **options)
        return (tmp_path / "games.pdn").read_text()

    here = games(1)
    monkeypatch.setattr(processes, "WORTH_STARTING", -1)
    games(2)
    processes.wait(processes.Processes.of(breakthrough, 2)._loaded)
    monkeypatch.setattr(processes.Schedule, "play", None)
    assert games(2) == here


@pytest.mark.slow
@pytest.mark.parametrize("model", ["nnue", "conv"])
def test_it_learns(breakthrough, model, seed, tmp_path):
    def score(rate):
        options = {"games": 1_200, "depth": 1, "learning_rate": rate, "seed": seed, "workers": 1, **QUIET}
        run = selfplay.run_training(breakthrough, method="td", model=model, out=tmp_path / str(rate), **options)
        return selfplay.play_match(run.best, "material", games=200, depth=1, seed=seed, workers=1).score

    assert score(0.006) > 0.8


@pytest.mark.slow
def test_every_command_takes_it(command, root):
    game, ending = str(root / "examples/plain_breakthrough.py"), "m12_8 m7_11 m8_5 m11_14 m13_9"
    assert command("train", game, "--games", "40", "--out", "run", "--workers", "1")[0] == 0
    assert "first_side_score" in json.loads(
        command("arena", "run", "mcts", "--game", game, "--games", "2", "--nodes", "9", "--json")[1]
    )
    assert "win in 1" in command("analyze", "run", "--game", game, "--position", ending, "--depth", "2")[1]
    assert json.loads(command("solve", game, "--position", ending, "--json")[1])["value"] == "win"
    assert selfplay.verify_player("material", game=Noughts(), depth=9, positions=40, games=2).optimal_share == 1


def test_a_stored_network_still_means_the_same(root):
    pytest.importorskip("pyspiel")
    model = selfplay.load_model(root / "tests/fixtures/python-game.safetensors")
    position = model.game.start().play("0").play("4").play("1")
    assert model(model.inputs([position])).item() == pytest.approx(-0.066742, abs=1e-5)


class TestOpenSpiel:
    @pytest.fixture(autouse=True)
    def pyspiel(self):
        return pytest.importorskip("pyspiel")

    @pytest.mark.parametrize("name", ["mancala", "y(board_size=4)", pytest.param("chess", marks=pytest.mark.slow)])
    def test_a_game_keeps_to_openspiels(self, pyspiel, name):
        position, state = selfplay.load_game(f"openspiel:{name}").start(), pyspiel.load_game(name).new_initial_state()
        first, rng = state.current_player(), random.Random(0)
        while not state.is_terminal():
            assert list(map(int, position.moves())) == state.legal_actions()
            assert position.side == (state.current_player() != first)
            state.apply_action(action := rng.choice(state.legal_actions()))
            position = position.play(str(action))
        assert position.outcome * (-1) ** position.side == state.player_return(first)

    @pytest.mark.parametrize(
        ("name", "cause"),
        [
            ("kuhn_poker", "hidden information"),
            ("matrix_rps", "not played in turns"),
            ("2048", "not two players"),
            ("pentgo", "Did you mean pentago"),
            ("y(size=3)", "cannot load"),
            ("efg_game(filename=x)", "would read a file"),
        ],
    )
    def test_the_others_are_refused_by_cause(self, name, cause):
        with pytest.raises(selfplay.SelfplayError, match=cause):
            selfplay.load_game(f"openspiel:{name}")

    def test_a_bot_plays_in_openspiels_matches(self, pyspiel):
        game = pyspiel.load_game("tic_tac_toe")
        bots = [
            pyspiel.make_uniform_random_bot(0, 0),
            selfplay.openspiel_bot(selfplay.load_player("perfect", "openspiel:tic_tac_toe")),
        ]
        assert all(pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)[1] >= 0 for seed in range(3))

    @pytest.mark.slow
    def test_a_checkpoint_and_a_record_keep_the_parameters(self, python):
        train = python("-m", "selfplay", "train", "openspiel:y(board_size=4)", "--games", "20")
        assert train.returncode == 0, train.stderr
        run = "checkpoints/openspiel-y-board_size-4-population"
        assert (
            "of openspiel:y(board_size=4)"
            in python("-m", "selfplay", "arena", run, "random", "--games", "2", "--record", "y.pdn").stdout
        )
        assert python("-m", "selfplay", "replay", "y.pdn").returncode == 0
