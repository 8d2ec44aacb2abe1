"""A `GridGame`'s symmetries, and what they do to its extra state, are found by play."""

import numpy as np
import pytest

from search.games import load_game
from search.games.grid import grid_symmetries
from search.games.grid_game import symmetries
from search.games.hex import Hex
from search.games.user_games import defined_in
from search.support.user_files import Source
from selfplay import find_faults
from selfplay.kit import (
    CHANCE,
    DRAWN,
    EMPTY,
    LOST,
    NOWHERE,
    ONGOING,
    OTHER,
    OWN,
    GridGame,
    add_move,
    add_named_move,
    cell_count,
    column_count,
    compiled,
    extra_turn,
    extras,
    neighbour,
    parameter,
)

PLAIN, GRAVITY, WINNING_CELL, MISSING_LINE, BONUS_CELL, SENDS, SELECTS, LOADED_DIE = range(8)


@compiled
def status(sizes, board):
    """Four in a row wins. The game's parameter names a rule that is added to that."""
    rule, is_full = parameter(sizes, 0), True
    for cell in range(cell_count(sizes)):
        is_full = is_full and board[cell] != EMPTY
        for direction in (1, 2, 5, 6):
            length, at = 0, cell
            while at != NOWHERE and board[at] == OTHER and length < 4:
                length, at = length + 1, neighbour(sizes, at, direction)
            if length == 4 and not (rule == MISSING_LINE and cell == 1 and direction == 5):
                return LOST
    if rule == WINNING_CELL and board[1] == OTHER:
        return LOST
    return DRAWN if is_full else CHANCE if rule == LOADED_DIE else ONGOING


@compiled
def final_score(sizes, board):
    return 0 if status(sizes, board) == DRAWN else -1 - (parameter(sizes, 0) == BONUS_CELL and board[1] == OWN)


@compiled
def moves(sizes, board, children):
    rule, count = parameter(sizes, 0), 0
    for cell in range(cell_count(sizes)):
        below = neighbour(sizes, cell, 2)
        if board[cell] != EMPTY or (rule == GRAVITY and below != NOWHERE and board[below] == EMPTY):
            continue
        if rule == LOADED_DIE:
            add_named_move(sizes, board, children, count, cell, 1 + (cell == 1))[cell] = OWN
        elif rule == SELECTS and not extras(sizes, board)[0]:  # the mover first picks a cell, which changes none
            extras(sizes, add_move(sizes, board, children, count, cell, NOWHERE))[0] = cell + 1
            extra_turn(sizes, children, count)
        elif rule == SELECTS:
            if cell != extras(sizes, board)[0] - 1:
                continue
            extras(sizes, add_move(sizes, board, children, count, NOWHERE, cell))[0] = 0
        elif rule == SENDS:  # the answer may not share the last move's row or column
            row, column = divmod(cell, column_count(sizes))
            if row + 1 == extras(sizes, board)[0] or column + 1 == extras(sizes, board)[1]:
                continue
            after = extras(sizes, add_move(sizes, board, children, count, NOWHERE, cell))
            after[0], after[1] = row + 1, column + 1
        else:
            add_move(sizes, board, children, count, NOWHERE, cell)
        count += 1
    if not count:
        after = extras(sizes, add_move(sizes, board, children, 0, NOWHERE, NOWHERE))
        after[0] = after[1] = 0
    return max(count, 1)


def four(rule=PLAIN, rows=5, columns=5, **changes):
    attributes = {"name": "four", "start_text": "/".join(["." * columns] * rows) + " X", "parameters": (rule,)}
    rules = {"status": status, "moves": moves, "final_score": final_score, "__module__": __name__}
    return type("Four", (GridGame,), attributes | rules | changes)()


def mirror(rows, columns):
    return tuple(np.arange(rows * columns).reshape(rows, columns)[:, ::-1].ravel().tolist())


def sending(**changes):
    return four(SENDS, extra_state={"row": 5, "column": 5}, **changes)


def test_found_symmetries_reach_training_but_no_model():
    game = four()
    assert set(game.near_symmetries) == set(grid_symmetries(5))
    assert (len(game.feature_symmetries()), len(game.feature_symmetries(near=True))) == (1, 8)


def test_an_oblong_has_three_and_gravity_leaves_the_mirror():
    assert len(four(rows=4).near_symmetries) == 3
    assert list(four(GRAVITY).near_symmetries) == [mirror(5, 5)]


@pytest.mark.parametrize("rule", [WINNING_CELL, MISSING_LINE, BONUS_CELL])
def test_one_odd_rule_rules_them_out(rule):
    assert not four(rule, 9, 9).near_symmetries


def test_so_does_a_loaded_die():
    assert not four(LOADED_DIE, has_chance=True, move_names=tuple(map(str, range(25)))).near_symmetries


def test_the_start_must_be_symmetric():
    assert list(four(start_text="..O../...../...../...../..... X").near_symmetries) == [mirror(5, 5)]
    assert len(sending(start_text="...../...../...../...../..... X 1 3").near_symmetries) == 1


@pytest.mark.parametrize(("name", "expected"), [("breakthrough", [mirror(5, 4)]), ("kalah", []), ("pig", [])])
def test_the_examples(root, name, expected):
    assert list(defined_in(Source.read(root / f"examples/{name}.py")).near_symmetries) == expected


def test_hex_has_its_half_turn():
    listed = load_game("hex-5")
    names = ("name", "start_text", "board_shape", "turned_squares", "parameters", "_own_stages")
    attributes = {name: getattr(listed, name) for name in names} | {"status": Hex.status}
    assert list(type("Unlisted", (GridGame,), attributes)().near_symmetries) == [tuple(range(25))[::-1]]


@compiled
def lonely_moves(sizes, board, children):
    """Place a piece beside none of the opponent's, on a cell whose row and column add up to a number in a range."""
    count = 0
    for cell in range(25):
        is_free = board[cell] == EMPTY and parameter(sizes, 0) <= cell // 5 + cell % 5 <= parameter(sizes, 1)
        for direction in range(6):
            beside = neighbour(sizes, cell, direction)
            is_free = is_free and (beside == NOWHERE or board[beside] != OTHER)
        if is_free:
            add_move(sizes, board, children, count, NOWHERE, cell)
            count += 1
    if not count:
        add_move(sizes, board, children, 0, NOWHERE, NOWHERE)
    return max(count, 1)


@compiled
def endless(sizes, board):
    return ONGOING


@pytest.mark.parametrize(("sums", "count"), [((0, 8), 3), ((0, 4), 5), ((4, 8), 5), ((2, 6), 11)])
def test_hexagons_make_a_rhombus_a_triangle_or_a_hexagon(sums, count):
    rules = {"status": endless, "moves": lonely_moves, "final_score": None}
    assert len(four(board_shape="hexagons", parameters=sums, max_plies=12, **rules).near_symmetries) == count


def test_extra_state_turns_with_the_board():
    found = {each[:25]: each[25:] for each in sending(sides_differ=True).near_symmetries}
    assert set(found) == set(grid_symmetries(5))
    assert found[mirror(5, 5)] == (25, 26, 27, 28, 29, 34, 33, 32, 31, 30, 35)
    assert found[tuple(np.arange(25).reshape(5, 5).T.ravel())] == (*range(30, 35), *range(25, 30), 35)


def test_so_does_a_choice_that_changes_no_cell():
    found = four(SELECTS, extra_state={"chosen": 25}, has_extra_turns=True).near_symmetries
    assert set(found) == {(*each, *(25 + cell for cell in each)) for each in grid_symmetries(5)}


def test_listed_symmetries_are_extended_and_checked():
    game, whole = sending(symmetries=grid_symmetries(5)), list(sending().near_symmetries)
    assert set(game.symmetries) == set(whole)
    assert not game.near_symmetries
    assert find_faults(game, games=5) == find_faults(sending(symmetries=whole), games=5) == []
    lopsided = sending(symmetries=[mirror(5, 5)], start_text="O..../...../...../...../..... X")
    assert lopsided.symmetries[0] in whole


@pytest.mark.parametrize(
    ("symmetry", "fault"),
    [
        ((1, 0, *range(2, 25)), "a symmetry changes"),
        ((*mirror(5, 5), *range(25, 35)), "a symmetry changes"),
        ((30,) * 25, "not a permutation"),
    ],
)
def test_a_wrong_listed_symmetry_is_a_fault(symmetry, fault):
    assert fault in find_faults(sending(symmetries=[symmetry]), games=5)[0]


def test_nothing_is_searched_for_on_loading_or_if_the_game_says_none(monkeypatch):
    monkeypatch.setattr(symmetries, "play_images", None)
    assert find_faults(sending(), games=2) == []
    assert len(sending().feature_symmetries()) == len(sending(symmetries=()).feature_symmetries(near=True)) == 1
