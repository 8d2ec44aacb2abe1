"""A wrong index in a user's game is an error that names its line, however rare the position."""

import pytest

import selfplay
from search import games

# The players fill cells until the last is taken. Random play almost never gives the mover the first five.
RARE = """
import numpy as np
from selfplay.kit import *
TABLE, STEPS = np.arange(3), (1, 2, 3)
@compiled
def far(board):
    return 10**9 if board[0] + board[1] + board[2] + board[3] + board[4] + board[5] + board[6] == 7 else 0
@compiled
def status(sizes, board):
    {status}
    return ONGOING if board[15] == EMPTY else LOST
@compiled
def moves(sizes, board, children):
    count = 0
    {moves}
    for cell in range(16):
        if board[cell] == EMPTY:
            add_move(sizes, board, children, count, NOWHERE, cell)
            count += 1
    return count
@compiled
def lead(sizes, board):
    {term}
    return 0
class Rare(GridGame):
    name, start_text, status, moves = "rare", "..../..../..../.... X", status, moves
    heuristic_terms = {{"lead": (lead, 1.0)}}
"""
LINES = {"status": 10, "moves": 15, "term": 23}
NEARLY = "XXXX/XX../OOOO/OO.. X"  # two plies from a position with the fault


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture(autouse=True)
def no_games(monkeypatch):
    monkeypatch.setattr(games, "_users_games", {})


def rare_game(folder, place, wrong):
    (folder / "rare.py").write_text(RARE.format(**dict.fromkeys(LINES, "pass") | {place: wrong}))
    return selfplay.load_game(folder / "rare.py")


@pytest.mark.parametrize(
    ("place", "wrong"),
    [
        ("moves", "add_move(sizes, board, children, 0, NOWHERE, far(board))"),
        slow("moves", "add_move(sizes, board, children, -far(board), NOWHERE, 0)"),
        slow("moves", "add_move(sizes, board, children, 0, NOWHERE, 0)[-far(board)] = 1"),
        slow("status", "zeros(4)[far(board)] = 1"),
        slow("status", "neighbour(sizes, far(board), 0)"),
        slow("status", "STEPS[far(board)]"),
        slow("status", "TABLE[far(board)]"),
        slow("status", "board[board[15] // board[15] * 0 + far(board)]"),
        slow("term", "board[far(board)]"),
    ],
)
def test_a_rare_wrong_index_names_its_line_in_every_use(tmp_path, place, wrong, capfd):
    game = rare_game(tmp_path, place, wrong)
    (tmp_path / "openings.txt").write_text(NEARLY)
    uses = [
        lambda: selfplay.load_player("heuristic@depth=4", game).think(game.parse(NEARLY)),
        lambda: selfplay.load_player("heuristic@depth=4,threads=2", game).think(game.parse(NEARLY)),
        lambda: selfplay.play_match("heuristic", "heuristic", game=game, openings=tmp_path / "openings.txt", workers=2),
    ]
    if place != "term":
        uses += [lambda: game.parse("XXXX/XXX./OOOO/OOO. X"), lambda: game.perft(game.parse(NEARLY).state, 4)]
    for use in uses:
        with pytest.raises(selfplay.SelfplayError, match=f"rare.py, line {LINES[place]}: .*index"):
            use()
    assert len(game.start().moves()) == 16  # the game still works elsewhere
    assert "Exception ignored" not in capfd.readouterr().err


def test_a_value_that_does_not_fit_a_byte_names_its_line(tmp_path):
    game = rare_game(tmp_path, "moves", "add_move(sizes, board, children, 0, NOWHERE, 0)[1] = 128 * (far(board) > 0)")
    with pytest.raises(selfplay.SelfplayError, match=r"rare\.py, line 15: the value 128 does not fit"):
        game.perft(game.parse(NEARLY).state, 4)


@pytest.mark.slow
def test_training_and_the_solver_report_it_too(tmp_path):
    game = rare_game(tmp_path, "moves", "add_move(sizes, board, children, 0, NOWHERE, far(board))")
    brief = {"method": "td", "generation_games": 20_000, "opening_plies": 14, "noise": 0.5, "yardstick_games": 0}
    with pytest.raises(selfplay.SelfplayError, match=r"rare\.py, line 15"):
        selfplay.run_training(game, out=tmp_path / "run", generations=20, hidden=8, **brief)
    with pytest.raises(selfplay.SelfplayError, match=r"rare\.py, line 15"):
        selfplay.solve_position(game.parse("OOOO/OO../XXXX/XX.. O").play("c3").play("c1"))
