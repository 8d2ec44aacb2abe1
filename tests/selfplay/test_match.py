import json
import signal
import threading

import numpy as np
import pytest

import selfplay
from search.support.threads import open_workers
from selfplay.matches.openings import generate_openings, read_openings
from selfplay.matches.sprt import Sprt


def test_a_player_against_itself_scores_exactly_half(game):
    result = selfplay.play_match("material", "material", game=game, games=20, depth=2)
    assert (result.score, result.wins, result.pairs) == (0.5, result.losses, (0, 0, 10, 0, 0))
    assert result.distinct_games == (7 if game.name == "grundy-7" else 10)  # there, one opening leads into another


def test_stronger_players_win_from_either_seat(seed):
    result = selfplay.play_match("heuristic", "material", games=200, seed=seed)
    assert result.score > 0.7
    assert result.distinct_games == result.games == 200
    assert result.score == (result.wins + result.draws / 2) / 200
    mirrored = selfplay.play_match("material", "heuristic", games=200, seed=seed)
    assert (mirrored.losses, mirrored.draws, mirrored.wins) == (result.wins, result.draws, result.losses)


def test_a_players_own_limit_overrides_the_matchs(seed):
    assert selfplay.play_match("material@depth=5", "material", games=60, depth=1, seed=seed).score > 0.75


def test_a_blocked_side_loses_whoever_holds_it(tmp_path):
    (tmp_path / "block.fen").write_text("B:W29:B18,25")
    result = selfplay.play_match("material", "heuristic", openings=tmp_path / "block.fen")
    assert (result.wins, result.draws, result.losses) == (1, 0, 1)


def generated(game, count, balanced=True):
    with open_workers() as workers:
        openings = list(generate_openings(game, count, np.random.default_rng(0), workers, balanced))
    return [selfplay.Record(opening.origin, opening.moves).positions()[-1] for opening in openings], openings


def test_openings_are_distinct_unfinished_and_reached_by_their_moves(game):
    positions, openings = generated(game, 300)
    assert [position.state for position in positions] == [opening.state for opening in openings]
    assert len({(position.state, position.side) for position in positions}) == len(openings) > 5
    assert all(position.outcome is None for position in positions)


@pytest.mark.slow
def test_balanced_openings_lose_no_piece_by_force(checkers, tictactoe):
    judge = selfplay.load_player("material@depth=10")
    kept, everything = (generated(checkers, 216, balanced)[0] for balanced in (True, False))
    assert sum(judge.think(position).score != 0 for position in everything) >= 10
    assert sum(judge.think(position).score != 0 for position in kept) <= 2
    assert {selfplay.solve_position(position).value for position in generated(tictactoe, 60)[0]} == {"draw"}


def test_a_match_ends_when_the_openings_run_out():
    unfinished = 4_520 - 1  # the start is no opening
    result = selfplay.play_match("random", "random", game="tictactoe", games=20_000, unbalanced=True)
    assert (result.games, result.openings_ran_out) == (2 * unfinished, True)


def test_a_sequential_test_stops_at_the_first_pair_that_decides_it(tmp_path, seed):
    test = {"elo0": 0, "elo1": 100, "alpha": 0.001, "beta": 0.001}
    bounds = {"sprt": True, **test, "depth": 2, "unbalanced": True, "seed": seed}
    result = selfplay.play_match("heuristic", "material", **bounds, record=tmp_path / "games.pdn")
    assert (result.sprt.accepted, result.openings_ran_out) == ("H1", False)
    records = selfplay.read_records(tmp_path / "games.pdn")
    points = [1 + record.result * (1 if record.tags["Black"] == "heuristic" else -1) for record in records]
    pairs = np.reshape(points, (-1, 2)).sum(axis=1)
    verdicts = [Sprt(**test).judge(np.bincount(pairs[: n + 1], minlength=5)).accepted for n in range(len(pairs))]
    assert verdicts == [None] * (len(pairs) - 1) + ["H1"]
    assert result.sprt.llr >= result.sprt.upper
    assert result == selfplay.play_match("heuristic", "material", **bounds, workers=1)
    assert selfplay.play_match("material", "heuristic", **bounds).sprt.accepted == "H0"
    assert selfplay.play_match("heuristic", "material", **bounds, games=4).sprt.accepted is None


class Impatient(selfplay.Player):
    """Presses Ctrl-C at its nth move."""

    def __init__(self, moves):
        super().__init__("impatient", "checkers")
        self.moves = moves

    def choose(self, position, seed):
        self.moves -= 1
        if self.moves == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return selfplay.Thought(position.moves()[0])


@pytest.mark.posix
def test_ctrl_c_reports_and_records_the_games_so_far(tmp_path):
    result = selfplay.play_match(Impatient(400), "random", games=2_000, record=tmp_path / "a.pdn", workers=1)
    assert result.interrupted
    assert 0 < result.games == len(list(selfplay.read_records(tmp_path / "a.pdn"))) < 100


def test_openings_from_records(checkers, tmp_path):
    (tmp_path / "o.txt").write_text(
        '[Event "a"]\n1. 11-15 22-18 *\n[Event "b"]\n1. 11-15 23-19 *\n[FEN "W:W21:B1"]\n21-17 *\n'
    )
    assert [o.moves for o in read_openings(checkers, tmp_path / "o.txt")] == [
        ("11-15", "22-18"),
        ("11-15", "23-19"),
        ("21-17",),
    ]
    assert [o.moves for o in read_openings(checkers, tmp_path / "o.txt", plies=1)] == [("11-15",), ("21-17",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_opening_files_as_people_save_them(checkers, tmp_path, encoding, line_end):
    lines = ["# caf\xe9", "B:W21-32:B1-12", "", ' [FEN "W:W21:B1"]  # the second', "b:w21-32:b1-12."]
    (tmp_path / "o.fen").write_bytes(line_end.join(lines).encode(encoding))
    openings = read_openings(checkers, tmp_path / "o.fen")
    assert [(o.state, o.side) for o in openings] == [(checkers.start().state, 0), (checkers.parse("W:W21:B1").state, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("B:W21:B1\n\nB:W5:B5", "line 3: .*two pieces"),
        ("W:W:B5", "line 1: .*already over"),
        ("\n", "no positions"),
        ("11-15 *\n11-17 *", "game 2, line 2, ply 1"),
    ],
)
def test_bad_opening_files_are_refused_by_line(checkers, tmp_path, text, cause):
    (tmp_path / "o.fen").write_text(text)
    with pytest.raises(selfplay.SelfplayError, match=cause):
        read_openings(checkers, tmp_path / "o.fen")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chess", "connect4", "othello"])
def test_each_shipped_champion_beats_material(name, seed):
    assert selfplay.play_match("pretrained", "material", game=name, games=60, depth=2, seed=seed).score > 0.7


def test_the_shipped_champions_are_small_and_that_of_tictactoe_is_perfect(root):
    assert sum(path.stat().st_size for path in (root / "checkpoints/pretrained").iterdir()) < 8_000_000
    assert selfplay.verify_player("pretrained", game="tictactoe", depth=1, games=0).optimal_share == 1


@pytest.mark.slow
def test_the_pretrained_champion_beats_the_yardsticks(data, seed):
    for rival, target in (("material", 0.92), ("heuristic", 0.70)):
        result = selfplay.play_match("pretrained", rival, depth=4, openings=data("acf-156.fen"), seed=seed)
        assert result.games == 312
        assert result.score >= target


def test_two_players_keep_a_matchs_keys_with_a_tournaments_flags(command):
    arena = ("arena", "heuristic", "material", "--games", "10", "--depth", "1", "--json")
    match, rated = (json.loads(command(*arena, *flags)[1]) for flags in ((), ("--csv", "a.csv")))
    assert match.items() < rated.items()


def test_a_misspelt_option_is_named():
    with pytest.raises(selfplay.SelfplayError, match="Did you mean games"):
        selfplay.play_match("material", "random", gaems=4)
