import functools
import operator

import numpy as np
import pytest

from search.exact.budget import Budget, OutOfReachError
from search.exact.reachable import reachable
from search.exact.solver import Solver, solve_position
from search.games import load_game
from search.games.grundy import grundy_values, heaps_of
from search.position import Position


@functools.cache
def plain_score(position):
    """Minimax to the end: the margin, or 1,000 less the plies to a win."""
    game = position.game
    if position.outcome is not None:
        return game.margin(position.state) if game.has_margin else 1_000 * position.outcome
    best = max(-plain_score(position.play(move)) for move in position.moves())
    return best if game.has_margin else best - np.sign(best)


@pytest.mark.parametrize("memory", [1, 64])
@pytest.mark.parametrize("name", ["tictactoe", "grundy-16", "connect4-4x3", "othello-4x4"])
def test_solutions_equal_plain_minimax(name, memory, random_positions):
    game = load_game(name)
    solver = Solver(game, Budget(memory=memory))
    for position in [game.start(), *random_positions(game, 150)]:
        solution, score = solver.solve(position), plain_score(position)
        scores = {move: -plain_score(position.play(move)) for move in position.moves()}
        assert solution.outcome == solver.outcome(position) == np.sign(score)
        assert solution.best_moves == [move for move in scores if scores[move] == max(scores.values())]
        end = functools.reduce(Position.play, solution.line, position)
        assert (end.outcome * (-1) ** solution.plies, len(solution.line)) == (solution.outcome, solution.plies)
        if game.has_margin:
            assert solution.margin == score == game.margin(end.state) * (-1) ** solution.plies
        elif score:
            assert solution.plies == 1_000 - abs(score)


@pytest.mark.parametrize(
    ("name", "value", "margin"),
    [
        ("tictactoe", "draw", None),
        ("connect4-4x4", "draw", None),
        ("connect4-5x4", "draw", None),
        ("connect4-4x5", "draw", None),
        ("connect4-5x5", "draw", None),
        ("connect4-6x4", "loss", None),
        ("othello-4x4", "loss", -10),
        ("grundy-2", "loss", None),
        ("grundy-270", "loss", None),
        ("grundy-100", "win", None),
    ],
)
def test_published_values(name, value, margin):
    solution = solve_position(load_game(name).start())
    assert (solution.value, solution.margin) == (value, margin)


@pytest.mark.parametrize("tokens", [30, pytest.param(53, marks=pytest.mark.slow)])
def test_search_agrees_with_sprague_and_grundy(tokens):
    game = load_game(f"grundy-{tokens}")
    solver, values = Solver(game), grundy_values(tokens)
    assert game.by_theory(game.start().state) is None  # so this is search
    lost = [heap for heap in range(1, tokens + 1) if solver.outcome(game.parse(str(heap))) == -1]
    assert lost == [heap for heap in (1, 2, 4, 7, 10, 20, 23, 26, 50, 53) if heap <= tokens]
    for state in map(tuple, reachable(game.parse("22"), Budget())[0].tolist()):
        nimber = functools.reduce(operator.xor, (values[heap] for heap in heaps_of(state)))
        assert solver.outcome(Position(game, state, 0)) == (1 if nimber else -1)


@pytest.mark.parametrize("name", ["Test_L2_R1", "Test_L3_R1"])
def test_pons_connect_four_positions_with_their_distances(data, name):
    game = load_game("connect4")
    solver, lines = Solver(game), data(f"connect4/{name}").read_text().splitlines()
    for columns, score in map(str.split, lines):
        solution = solver.solve(game.parse(columns))
        discs_to_spare = (44 - len(columns) - solution.plies) // 2
        assert solution.outcome * discs_to_spare == int(score), columns
    assert len(lines) == 1_000


def test_fforum_othello_margins_and_best_moves(data):
    game = load_game("othello")
    solver, lines = Solver(game), data("othello/fforum-1-19.obf").read_text().split("\n")[:19]
    for line in lines:
        margins = {
            move.strip().lower(): int(margin) for move, margin in (each.split(":") for each in line.split(";")[1:-1])
        }
        solution = solver.solve(game.parse(line))
        assert solution.margin == max(margins.values())
        assert set(solution.best_moves) == {move for move in margins if margins[move] == solution.margin}


@pytest.mark.parametrize(
    ("budget", "limit"),
    [({"nodes": 1_000}, "1,000 nodes"), ({"nodes": 500_000}, "--nodes"), ({"seconds": 0.1}, "--seconds")],
)
def test_a_position_out_of_reach_stops_at_the_budget_and_spoils_nothing(budget, limit):
    game = load_game("connect4")
    solver = Solver(game, Budget(**budget))
    with pytest.raises(OutOfReachError, match=limit):
        solver.solve(game.start())
    assert solver.solve(game.parse("445566")).best_moves == ["3", "7"]


def test_counting_stops_at_the_memory_budget():
    with pytest.raises(OutOfReachError, match="2 MB"):
        reachable(load_game("connect4").start(), Budget(memory=2))


def test_a_short_forced_win_in_checkers_needs_no_tables(checkers):
    solution = solve_position(checkers.parse("B:W6,14,22:B1,3,4"))
    assert (solution.value, solution.plies, solution.line) == ("win", 1, ["1x10x17x26"])
