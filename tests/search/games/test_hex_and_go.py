import functools
import itertools
import random

import numpy as np
import pytest

import selfplay
from search.exact.solver import Solver
from search.games.go.moves import KO


def spiel_moves(state):
    return {state.action_to_string(action).split()[-1].lower(): action for action in state.legal_actions()}


@pytest.mark.parametrize("size", [2, 3, 6, 11, 13])
def test_hex_agrees_with_openspiel(size):
    theirs, rng = pytest.importorskip("pyspiel").load_game("hex", {"board_size": size}), random.Random(size)
    for _ in range(30 // size):
        state, position = theirs.new_initial_state(), selfplay.load_game(f"hex-{size}").start()
        while not state.is_terminal():
            legal = spiel_moves(state)
            assert sorted(position.moves()) == sorted(legal)
            position = position.play(move := rng.choice(position.moves()))
            state.apply_action(legal[move])
        assert position.outcome == state.returns()[position.side]


@pytest.mark.parametrize("size", [2, 3, 5])
def test_the_swap_rule_agrees_with_openspiel(size):
    theirs = pytest.importorskip("pyspiel").load_game("hex", {"board_size": size, "swap": True})
    game, rng = selfplay.load_game(f"hex-{size}-swap"), random.Random(size)
    for first in game.start().moves():
        state, position, opening = theirs.new_initial_state(), game.start(), [first, "swap"]
        while not state.is_terminal():
            legal = spiel_moves(state)
            assert sorted(position.moves()) == sorted(legal)
            position = position.play(move := opening.pop(0) if opening else rng.choice(position.moves()))
            state.apply_action(legal[move])
        assert position.outcome == state.returns()[position.side]


def test_with_the_swap_rule_the_second_player_wins():
    game = selfplay.load_game("hex-3-swap")
    assert Solver(game).outcome(game.start()) == -1
    assert str(game.start().play("b1").play("swap")) == ".../O../... X"


@pytest.mark.parametrize(("size", "komi"), [(3, 0.0), (5, 2.5), (9, 7.5), (13, 7.5)])
def test_go_agrees_with_openspiel(size, komi):
    """OpenSpiel bans only a simple ko, and ends the game at a longer cycle, so we must ban exactly those moves too."""
    game, rng = selfplay.load_game(f"go-{size}-k{komi}"), random.Random(size)
    settings = {"board_size": size, "komi": komi, "max_game_length": game.max_plies}
    theirs = pytest.importorskip("pyspiel").load_game("go", settings)
    for _ in range(200 // size**2):
        state, position = theirs.new_initial_state(), game.start()
        while not state.is_terminal():
            legal = spiel_moves(state)
            assert set(position.moves()) <= set(legal)
            assert all(state.child(legal[move]).is_terminal() for move in set(legal) - set(position.moves()))
            position = position.play(move := rng.choice(position.moves()))
            state.apply_action(legal[move])
        assert position.outcome == state.returns()[position.side]


def test_no_move_of_go_repeats_a_board_and_every_other_is_allowed():
    game, rng, banned = selfplay.load_game("go-2"), random.Random(0), 0
    for _ in range(30):
        position, boards = game.start(), set()
        while position.outcome is None:
            board, side = str(position).split()[:2]
            boards.add(board)
            fresh = game.parse(f"{board} {side}")
            allowed = [m for m in fresh.moves() if m == "pass" or str(fresh.play(m)).split()[0] not in boards]
            assert position.moves() == allowed == game.parse(str(position)).moves()
            banned += len(fresh.moves()) - len(allowed)
            position = position.play(rng.choice(allowed[:-1] or allowed))
    assert banned > 30


def test_a_ko_is_written_in_the_position():
    position = selfplay.load_game("go-4").parse("..../.XO./XO.O/.XO. X").play("c2")
    assert str(position) == "..../.XO./X.XO/.XO. O 0 !b2"
    assert "b2" not in position.moves()
    assert "b2" in position.play("a4").play("d4").moves()


def test_the_state_holds_the_point_of_a_simple_ko_and_so_does_its_text():
    game = selfplay.load_game("go-4")
    taken = game.parse("..../.XO./XO.O/.XO. X").play("c2")
    at, plain_capture = game.board_words + KO, game.parse("..../.X../XO../.X.. X").play("c2")
    assert taken.state[at] == game.parse(str(taken)).state[at] == game.cell_names.index("b2") + 1
    assert taken.play("a4").state[at] == taken.play("pass").state[at] == plain_capture.state[at] == 0


def test_a_game_is_scored_by_the_komi_in_its_state():
    game = selfplay.load_game("go-3")
    start = selfplay.Position(game, selfplay.load_game("go-3-k9.5").adopted(game.start()).state, 0)
    end = functools.reduce(selfplay.Position.play, ["b2", "pass", "pass"], start)
    assert (end.state[game.komi_at], game.margin(end.state)) == (38, 2)


def test_a_key_tells_apart_the_same_board_after_other_boards():
    start = selfplay.load_game("go-3").start()
    states = [functools.reduce(selfplay.Position.play, line.split(), start).state for line in ("a1 b2 c3", "c3 b2 a1")]
    assert len(set(start.game.keys(np.array(states)))) == 2


@pytest.mark.parametrize("name", ["go-13", "hex-13-swap"])
def test_the_largest_boards_conform(name):
    assert selfplay.find_faults(name, games=1) == []


@pytest.mark.parametrize(("size", "count"), [(2, 57), pytest.param(3, 12_675, marks=pytest.mark.slow)])
def test_the_number_of_legal_go_positions_is_that_of_oeis_a094777(size, count):
    game, legal = selfplay.load_game(f"go-{size}"), 0
    for marks in itertools.product(".XO", repeat=size**2):
        try:
            legal += bool(game.parse(f"{''.join(marks)} X"))
        except selfplay.NotationError as error:
            assert "no liberty" in str(error)
    assert legal == count


@pytest.mark.parametrize("komi", [6.75, 9.001, 8.999, -0.3, -99.125, 7.5, 9])
def test_any_komi_is_scored_exactly_for_either_side(komi):
    game = selfplay.load_game(f"go-3-k{komi}")
    assert game.name == f"go-3-k{komi}".removesuffix("-k7.5")
    for moves, area in (("b2 pass pass", 9), ("pass b2 pass pass", -9), ("pass pass", 0), ("a1 c3 pass pass", 0)):
        end = functools.reduce(selfplay.Position.play, moves.split(), game.start())
        lead = round(area - komi, 3) * (-1) ** end.side
        assert (game.points(game.margin(end.state)), end.outcome) == (lead, (lead > 0) - (lead < 0))


@pytest.mark.parametrize(
    ("komi", "value", "margin"), [(0, "win", 1), (1, "draw", 0), (2.5, "loss", -1.5), (0.9, "win", 0.1)]
)
def test_black_leads_by_one_point_on_two_by_two(komi, value, margin):
    solution = selfplay.solve_position(selfplay.load_game(f"go-2-k{komi}").start())
    assert (solution.value, solution.margin) == (value, margin)


@pytest.mark.parametrize(("size", "winning"), [(3, {"a2", "a3", "b2", "c1", "c2"}), (4, {"a4", "b3", "c2", "d1"})])
def test_the_winning_first_moves_of_hex_are_the_published_ones(size, winning):
    start = selfplay.load_game(f"hex-{size}").start()
    solver = Solver(start.game)
    assert {move for move in start.moves() if solver.outcome(start.play(move)) < 0} == winning


@pytest.mark.parametrize(
    ("game", "text", "term", "value"),
    [
        ("hex-3", ".X./OX./... O", "distance", -2),
        ("go-3", ".X./XX./..O X", "stone", 2),
        ("go-3", ".X./XX./..O X", "area", 3 - 7.5),
        ("go-3", ".X./XX./..O O", "liberty", -3),
    ],
)
def test_each_term_counts_what_it_says(game, text, term, value):
    heuristic = selfplay.load_game(game).hand_weighted["heuristic"]
    evaluator = heuristic.evaluator(**{name: float(name == term) for name in heuristic.weights})
    assert evaluator(selfplay.load_game(game).parse(text)) == value


@pytest.mark.parametrize(
    ("name", "cause"),
    [("hex-14", "from 2 to 13"), ("go-19", "from 2 to 13"), ("go-5-k0.3001", "3 decimals"), ("hex-5-k1", "no komi")],
)
def test_a_size_or_komi_out_of_range_is_refused(name, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.load_game(name)


def test_hex_refuses_a_position_in_which_play_went_on_after_a_win():
    with pytest.raises(selfplay.NotationError, match="Black has already won"):
        selfplay.load_game("hex-2").parse("XO/XO X")
