import math
import shutil

import numpy as np
import pytest

import selfplay
from search.compiler import compiled, entry_point
from search.exact.solver import Solver
from search.game_parts.endgames import EXACT_WIN, probe
from search.games.draughts import Draughts
from search.games.draughts.board import ENDING_LIMITS, variant_at
from search.games.draughts.endgames import index, retrograde
from search.games.draughts.endgames.tables import TABLE, DraughtsTables, slices
from search.games.registry import VARIANTS
from search.pointers import advance, pointer, scratch
from search.rules import STATE, child_at, expand


@entry_point
def _audit(game, material, size, tables, buffer):
    """Counts a slice's positions, and those whose value is not the best of their successors' or whose index is off."""
    state, children, positions, wrong = scratch(), pointer(buffer), 0, 0
    variant = variant_at(game[0].sizes)
    for number in range(size):
        if index.place(variant, material, number, state):
            best = -EXACT_WIN
            for move in range(expand(game[0], state, children)):
                child = advance(child_at(children, move, 3), STATE)
                score = -_quickest(tables[0], child) if child[0] else EXACT_WIN
                best = max(best, score - np.sign(score))
            positions += 1
            wrong += best != _quickest(tables[0], state)
            wrong += number != index.index_of(variant, state[0], state[1], state[2])
    return positions, wrong


@compiled
def _quickest(tables, state):
    lower, upper = probe(tables, state, 0)
    return upper if upper > 0 else lower


def audit(game, material, tables=None):
    tables = tables or game.endgames
    return _audit(game.rules, material, tables.size_of(material), tables.as_struct(5), game.room_for_children().ravel())


def tables_in(folder):
    return DraughtsTables(selfplay.load_game("checkers"), 8, "checkers-80", folder)


def one_colour_boards(pieces):
    return 2 * sum(math.comb(28, men) * math.comb(32 - men, pieces - men) for men in range(pieces + 1))


@pytest.mark.parametrize(
    ("pieces", "chinook_count", "longest"),
    [
        (2, 6_972, 13),
        (3, 261_224, 61),
        pytest.param(4, 7_092_774, 109, marks=pytest.mark.slow),
        pytest.param(5, 148_688_232, 161, marks=pytest.mark.slow),
    ],
)
def test_every_value_agrees_with_its_successors(checkers, pieces, chinook_count, longest):
    tables = checkers.endgames
    tables.load(pieces)
    these = [each for each in slices(pieces) if sum(each) == pieces]
    positions, wrong = np.sum([audit(checkers, each) for each in these], axis=0)
    assert (positions + one_colour_boards(pieces), wrong) == (chinook_count, 0)
    values = [tables.loaded[each][:, index.VALUE] for each in these]
    assert max(int(each[each % 2 == 0].max()) for each in values) - 1 == longest


@pytest.mark.parametrize("variant", ["international", "russian", "brazilian", "pool", "italian"])
@pytest.mark.slow
def test_every_value_of_a_variant_agrees_with_its_successors(variant):
    game = selfplay.load_game(f"draughts-{variant}")
    game.endgames.load(3)
    positions, wrong = np.sum([audit(game, each) for each in slices(3)], axis=0)
    assert positions > 150_000
    assert wrong == 0


def test_three_flying_kings_beat_one_only_if_it_is_off_the_long_diagonal():
    russian = selfplay.load_game("draughts-russian")
    assert selfplay.solve_position(russian.parse("W:WKa1,Kc1,Ke1:BKb8")).value == "win"
    assert selfplay.solve_position(russian.parse("W:WKa3,Kc1,Ke1:BKh8")).value == "draw"


def test_tables_are_not_shared_between_rules(tmp_path, caplog):
    tables_in(tmp_path).load(2)
    DraughtsTables(selfplay.load_game("draughts-russian"), 8, "other rules", tmp_path).load(2)
    assert "it holds another table" in caplog.text
    games = [selfplay.load_game(name) for name in VARIANTS if name != "checkers-giveaway"]
    assert len({game.endgames.folder for game in [*games, selfplay.load_game("checkers")]}) == len(games) + 1
    with pytest.raises(selfplay.SelfplayError, match="checkers-giveaway has no endgame tables"):
        selfplay.verify_player("material", game="checkers-giveaway", endgames=3)


@pytest.mark.parametrize(
    ("material", "expected"),
    [
        ((0, 1, 0, 1), (230, 654, 108, 11)),
        ((1, 0, 1, 0), (102, 611, 47, 13)),
        ((0, 2, 0, 1), (14846, 34, 0, 33)),
        ((1, 1, 0, 1), (25941, 89, 10, 47)),
        ((2, 0, 0, 1), (11215, 121, 4, 61)),
    ],
)
def test_published_slices(checkers, material, expected):
    checkers.endgames.load(3)
    values = checkers.endgames.loaded[material][:, index.VALUE]
    positions, _ = audit(checkers, material)
    plies = values[values > 0].astype(int) - 1
    wins = plies[plies % 2 == 1]
    assert (len(wins), positions - len(plies), len(plies) - len(wins), wins.max()) == expected


@pytest.mark.slow
def test_the_tables_agree_with_a_search_that_has_none(checkers):
    solver, searcher = Solver(checkers), selfplay.load_player("material@man=0,king=0,depth=9,repetition=off")
    decided = 0
    for state in checkers.endgames.sample(4, 300, np.random.default_rng(0))[0]:
        position = selfplay.Position(checkers, tuple(state.tolist()), 0)
        exact, found = solver.best(position)[0], searcher.think(position).score
        if abs(exact) >= EXACT_WIN - 9:
            decided += 1
            assert found == exact
        else:
            assert np.sign(found) in (0, np.sign(exact))
    assert decided > 20


def test_the_search_probes_only_on_request(checkers):
    position = checkers.parse("B:WK32:BK1,K2")
    assert selfplay.load_player("material@depth=2,endgames=3").think(position).score == EXACT_WIN - 33
    assert selfplay.load_player("material@depth=2,endgames=2").think(position).score == 1.5
    assert selfplay.load_player("material@depth=2").think(position).score == 1.5


def test_the_solver_looks_positions_up_or_searches_into_the_tables(checkers):
    won = selfplay.solve_position(checkers.parse("B:WK32:BK1,K2"))
    drawn = selfplay.solve_position(checkers.parse("B:WK32:BK1"))
    assert (won.value, won.plies, drawn.value, drawn.plies) == ("win", 33, "draw", None)
    larger = checkers.parse("B:W6,14,22,K32:B1,K4")
    assert selfplay.solve_position(larger, endgames=3, nodes=10_000).value == "win"
    with pytest.raises(selfplay.OutOfReachError):
        selfplay.solve_position(larger, nodes=10_000)


def test_a_sample_is_distinct_unfinished_and_whole_if_it_can_be(checkers):
    states, population = checkers.endgames.sample(2, 10_000, np.random.default_rng(0))
    assert len(np.unique(states, axis=0)) == len(states) == population == 3_488 - 2  # a man blocked twice over
    assert checkers.statuses(states).min() > 1


def flip_a_byte(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 2]))


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_byte,
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(b""),
        lambda path: shutil.copy(path.with_name("0m1k-1m0k.safetensors"), path),
    ],
)
def test_a_damaged_table_is_noticed_and_rebuilt(tmp_path, caplog, damage):
    tables_in(tmp_path).load(2)
    path = tmp_path / "1m0k-0m1k.safetensors"
    whole = path.read_bytes()
    damage(path)
    tables_in(tmp_path).load(2)
    assert f"{path} is" in caplog.text
    assert path.read_bytes() == whole
    caplog.clear()
    tables_in(tmp_path).load(2)
    assert caplog.text == ""


def test_format_version_2_opens(root, tmp_path, checkers, monkeypatch):
    monkeypatch.delattr(retrograde, "solve")
    tables = tables_in(shutil.copytree(root / "tests/fixtures/endgames-v2", tmp_path / "tables"))
    tables.load_for(checkers.parse("B:WK32:BK1").state)
    assert audit(checkers, (0, 1, 0, 1), tables) == (992, 0)


def test_a_table_of_version_1_is_rebuilt_in_silence(root, tmp_path, caplog, checkers):
    tables = tables_in(shutil.copytree(root / "tests/fixtures/endgames-v1", tmp_path / "tables"))
    tables.load_for(checkers.parse("B:WK32:BK1").state)
    assert caplog.text == ""
    assert TABLE.read_header(tables.path((0, 1, 0, 1)))["format_version"] == 2
    assert audit(checkers, (0, 1, 0, 1), tables) == (992, 0)


def test_rules_with_other_limits_have_other_tables():
    limits = [{}, {"max_idle_plies": 79}, *({name: 9} for name in ENDING_LIMITS if name != "lone_king_on_diagonal")]
    games = [type("House", (Draughts,), {"name": "house", **each})() for each in limits]
    assert len({game.endgames.folder for game in games}) == len(games)
