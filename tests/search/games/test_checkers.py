import functools
import itertools
import random
from collections import Counter

import clatsop
import draughts
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.errors import AmbiguousMoveError, IllegalMoveError, NotationError, SelfplayError

START = "B:W21,22,23,24,25,26,27,28,29,30,31,32:B1,2,3,4,5,6,7,8,9,10,11,12"


def test_perft_matches_oeis_a133046(checkers):
    counts = [checkers.perft(checkers.start().state, depth) for depth in range(1, 11)]
    assert counts == [7, 49, 302, 1469, 7361, 36768, 179740, 845931, 3963680, 18391564]


def test_distinct_positions_match_oeis_a133047(checkers):
    level, counts = [checkers.start()], []
    for _ in range(6):
        level = {child.state: child for p in level for child in map(p.play, p.moves())}.values()
        counts.append(len(level))
    assert counts == [7, 49, 216, 805, 2733, 9105]


def as_clatsop(fen):
    side, white, black = fen.split(":")
    pieces = [[piece for piece in listed[1:].split(",") if piece] for listed in (black, white)]
    kings = [piece for piece in pieces[0] + pieces[1] if piece.startswith("K")]
    masks = [sum(1 << int(piece.lstrip("K")) - 1 for piece in group) for group in (*pieces, kings)]
    return clatsop.Turn.from_masks(*masks, side == "B")


def test_moves_agree_with_clatsop(checkers, random_fen):
    rng, rules, long_captures = random.Random(0), clatsop.Ruleset.american(), 0
    for _ in range(4_000):
        position = checkers.parse(fen := random_fen(rng))
        ours = Counter(as_clatsop(str(position.play(move))).key for move in position.moves())
        assert ours == Counter(turn.key for turn in rules.successors(as_clatsop(fen))), fen
        assert (position.outcome == -1) == (not ours)
        long_captures += any(move.count("x") > 2 for move in position.moves())
    assert long_captures > 40


@pytest.mark.parametrize("seed", range(3))
def test_random_king_endings_end_when_pydraughts_says(checkers, seed):
    rng, fen = random.Random(seed), "B:WK32,K28:BK1,K5"
    position, board = checkers.parse(fen), draughts.Board("english", fen)
    while position.outcome is None:
        assert not board.is_over()
        safe = [move for move in position.moves() if not position.play(move).noisy_moves()]
        move = rng.choice(safe or position.moves())
        board.push(draughts.Move(board, steps_move=[int(square) for square in move.replace("x", "-").split("-")]))
        position = position.play(move)
    assert board.is_over()
    assert (board.winner() == 0) == (position.outcome == 0)


@pytest.mark.parametrize(
    ("fen", "expected"),
    [
        ("B:W26,27:BK22", {"22x31x24": "W:W:BK24"}),
        ("B:W26,27:B22", {"22x31": "W:W27:BK31"}),
        ("W:W18:B6,14", {"18x9x2": "B:WK2:B"}),
        ("B:W18:B1,14", {"14x23": "W:W:B1,23"}),
        ("B:W14,15,22,23:BK10", {"10x17x26x19x10": "W:W:BK10", "10x19x26x17x10": "W:W:BK10"}),
        ("B:WK15:B10", {"10x19": "W:W:B19"}),
        ("B:W6:B10", {"10-14": "W:W6:B14", "10-15": "W:W6:B15"}),
    ],
)
def test_all_moves_and_where_they_lead(checkers, fen, expected):
    position = checkers.parse(fen)
    assert {move: str(position.play(move)) for move in position.moves()} == expected


def test_the_first_moves_are_listed_by_number(checkers):
    assert checkers.start().moves() == ["9-13", "9-14", "10-14", "10-15", "11-15", "11-16", "12-16"]


@pytest.mark.slow
def test_no_position_has_more_captures_than_the_bound(checkers):
    """A jumper keeps to one of four lattices of 8 squares. Try every placing of kings and victims on one."""
    lattice = [(row, column) for row in range(0, 8, 2) for column in range(row % 4 + 1, 8, 4)]
    edges = [(a, b) for a, b in itertools.combinations(lattice, 2) if abs(a[0] - b[0]) == abs(a[1] - b[1]) == 2]

    @functools.cache
    def routes(square, victims, blocked):
        hops = [(edge, edge[edge[0] == square]) for edge in victims if square in edge]
        return sum(max(1, routes(to, victims - {edge}, blocked)) for edge, to in hops if to not in blocked)

    def subsets(items):
        return [frozenset(c) for size in range(len(items) + 1) for c in itertools.combinations(items, size)]

    most = max(sum(routes(k, v, kings - {k}) for k in kings) for kings in subsets(lattice) for v in subsets(edges))
    assert len(edges) == 9
    assert max(4 * most, 12 * 4) <= checkers.max_moves


def test_the_third_repetition_draws_and_not_before(checkers):
    position = checkers.parse("B:WK32:BK1")
    for move in ["1-5", "32-28", "5-1", "28-32"] * 2:
        assert position.outcome is None
        position = position.play(move)
    assert position.outcome == 0
    assert position.moves() == []


def wander_with_kings(position, plies):
    """King moves that neither repeat nor offer a capture."""
    rng = random.Random(1)
    for _ in range(plies):
        assert position.outcome is None
        children = [position.play(move) for move in position.moves()]
        position = rng.choice([c for c in children if c.history and not c.repetitions and not c.noisy_moves()])
    return position


def test_eighty_idle_plies_draw_and_a_mans_move_starts_the_count_again(checkers):
    position = wander_with_kings(checkers.parse("B:WK32,K31,29:BK1,K2,4"), 79)
    assert wander_with_kings(position, 1).outcome == 0
    assert wander_with_kings(position.play("29-25"), 79).outcome is None


@pytest.mark.parametrize("fen", ["W:W:B5", "W:W29:B22,25", "B:W8,11:B4"])
def test_whoever_cannot_move_has_lost(checkers, fen):
    position = checkers.parse(fen)
    assert (str(position), position.outcome, position.moves()) == (fen, -1, [])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("B:W21-32:B1-12", START),
        (" b : b 1 - 12 : w 21 - 32 \r\n", START),
        ('[FEN "B:W21-32:B1-12"]', START),
        ("B:W21\N{EN DASH}32:B1\N{EN DASH}12", START),
        ("W:W31,27,19:B17,12,5.", "W:W19,27,31:B5,12,17"),
        ("w:wk1-2, k 9:b 10 11,", "W:WK1,K2,K9:B10,11"),
        ("B:W21:B1 2", "B:W21:B1,2"),
    ],
)
def test_set_ups_as_people_type_them(checkers, typed, meant):
    assert str(checkers.parse(typed)) == meant


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("B:W5:B5", "square 5 holds two pieces"),
        ("B:W33:B1", "no square 33"),
        ("B:W0:B1", "no square 0"),
        ("junk", "side to move"),
        ("", "side to move"),
        ("B:W21:W22", "side to move"),
        ("B:W21:B30", "crowning row"),
        ("B:W32-21:B1", "backwards"),
        ("B:W21:B1-13", "13 pieces"),
        ("B:W:B", "empty"),
        ("B:W21:BQ1", "not a square"),
        ("B:W21:B" + "1," * 10_000, "at most 1,000 characters"),
    ],
)
def test_impossible_set_ups_are_refused_with_the_cause(checkers, fen, cause):
    with pytest.raises(NotationError, match=cause):
        checkers.parse(fen)


def test_short_captures_are_spelt_out_unless_ambiguous(checkers):
    assert str(checkers.parse("W:W18:B6,14").play("18-2")) == "B:WK2:B"
    with pytest.raises(AmbiguousMoveError, match="2x9x18 or 2x11x18"):
        checkers.parse("B:W6,7,14,15:B2").play("2x18")
    with pytest.raises(IllegalMoveError):
        checkers.parse("W:W18:B6,14").play("18x9")


def test_an_illegal_move_lists_the_legal_ones_and_changes_nothing(checkers):
    position = checkers.start().play("11-15")
    before = str(position)
    with pytest.raises(IllegalMoveError, match="21-17, 22-17, 22-18"):
        position.play("11-15")
    with pytest.raises(NotationError, match="like 11-15"):
        position.play("e2e4")
    assert str(position) == before


@given(st.text('BWK:,-.x 0123456789"', max_size=30) | st.text(max_size=10))
def test_any_text_is_read_or_refused(checkers, text):
    for read in (checkers.parse, checkers.start().play):
        try:
            position = read(text)
        except SelfplayError:
            continue
        assert checkers.parse(str(position)).state == position.state


def test_material_is_seen_from_the_side_to_move(checkers):
    material = checkers.hand_weighted["material"]
    assert material.evaluator()(checkers.parse("B:W21:B1,2")) == 1
    assert material.evaluator()(checkers.parse("W:W21:B1,2")) == -1
    assert material.evaluator()(checkers.parse("B:W21:BK1")) == 0.5
    assert material.evaluator(king=3, man=2)(checkers.parse("B:W21:BK1,2")) == 3


@pytest.mark.parametrize(
    ("term", "fen", "count"),
    [
        ("back_row", "B:W21:B1,3,4", 2),
        ("back_row", "B:WK21:B1,3,4", 0),
        ("centre", "B:W22:B10,11,12", 1),
        ("advance", "B:W29:B16,17,28", 2),
        ("mobility", "B:W29:BK14", 3),
        ("king_centre", "B:WK29:BK14,10", 1),
        ("trade", "B:W29:B1,2,3", 2 / 4),
        ("chase", "B:W22,29:BK14,1,2,3", 3),
    ],
)
def test_each_heuristic_term(checkers, term, fen, count):
    heuristic = checkers.hand_weighted["heuristic"]
    plain = dict.fromkeys(heuristic.weights, 0) | {"man": 1, "king": 1}
    with_term, without = heuristic.evaluator(**plain | {term: 1}), heuristic.evaluator(**plain)
    for position, sign in ((checkers.parse(fen), 1), (checkers.parse("W" + fen[1:]), -1)):
        assert with_term(position) - without(position) == pytest.approx(sign * count)


def test_the_tournament_openings_are_three_plies_from_the_start(checkers, data):
    level = [checkers.start()]
    for _ in range(3):
        level = [position.play(move) for position in level for move in position.moves()]
    openings = {str(checkers.parse(line)) for line in data("acf-156.fen").read_text().splitlines()}
    assert len(openings) == 156
    assert openings <= set(map(str, level))
