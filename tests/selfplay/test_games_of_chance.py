"""Matches, training, records and the commands in games of chance."""

import io
import json
import random
import re
import subprocess

import numpy as np
import pytest
from runs import train, weights

import selfplay
from search.engine.batched import BatchedEvaluator
from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.engine.structs import PLY
from search.engine.trajectories import Trajectories
from search.support.threads import open_workers
from selfplay.interfaces.terminal.session import play_in_terminal
from selfplay.matches.batch import play_batch
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import SearchPlayer
from selfplay.players.protocols import gnubg_client
from selfplay.records.reader import check_games
from selfplay.training.learners.returns import lambda_returns
from selfplay.training.settings import settings_from

pytestmark = pytest.mark.usefixtures("quick_pictures")

QUIET = {"yardstick_games": 0, "verify_positions": 0}
CLUB_MATCH = """; [Site "Club"]
; [Player 1 "Ann Lee"]
; [Player 2 "Bob"]

 7 point match

 Game 1
 Ann Lee : 0                          Bob : 0
  1)                                  31: 8/5 6/5
  2) 64: 24/18 18/14                  52: 13/11* 11/6
  3) 66:                               Doubles => 2
  4)  Drops                            Wins 1 point

 Game 2
 Ann Lee : 0                          Bob : 1
  1) 65: 24/13                        44: 24/20(2) 13/9(2)
  2) 21: ???
      Wins 1 point
"""


class InPython(selfplay.Player):
    def __init__(self, player):
        super().__init__(player.name, player.game)
        self._player = player

    def choose(self, position, seed):
        return self._player.choose(position, seed)


def play(players, pairs=4):
    game, rng = players[0].game, np.random.default_rng(0)
    schedule = Schedule.paired(np.tile([0, 1], (pairs, 1)), StartPositions.of([game.start()] * pairs), rng)
    with open_workers(2) as workers:
        return Trajectories.join(list(play_batch(game, players, schedule, workers)))


def read(text, name="games.mat"):
    return list(check_games(io.StringIO(text), name=name))


@pytest.mark.parametrize("name", ["hypergammon-2", "pig"])
def test_compiled_batched_and_plain_games_are_the_same_and_a_pair_shares_its_dice(name, request):
    game = request.getfixturevalue(name) if name == "pig" else selfplay.load_game(name)
    worth = np.random.default_rng(0).integers(-9, 9, game.feature_count) / 256
    slow = BatchedEvaluator(game, lambda rows: rows @ worth, "")
    players = [selfplay.load_player(spec, game, depth=1) for spec in ("heuristic", "random")]
    for pair in (players, [players[0], SearchPlayer("batched", game, Searcher(slow, Limits(1)))]):
        fast, plain = play(pair, 2), play(list(map(InPython, pair)), 2)
        assert (fast.payoffs.tolist(), fast.moves.tolist()) == (plain.payoffs.tolist(), plain.moves.tolist())
        assert fast.plies["is_chance"].tolist() == plain.plies["is_chance"].tolist()
        dice = [plies["move"][plies["is_chance"]].tolist() for plies in np.split(fast.plies, fast.first_plies[1:])]
        shared = min(map(len, dice))
        assert dice[0][:shared] == dice[1][:shared] != dice[2][:shared] == dice[3][:shared]


def test_a_match_reports_points_a_game_with_an_interval(command, tmp_path):
    flags = ("--game", "hypergammon-2", "--depth", "1", "--games", "200")
    report = json.loads(command("arena", "heuristic", "random", *flags, "--json", "--record", "a.mat")[1])
    ends = [(record.positions()[-1], record.tags) for record in selfplay.read_records(tmp_path / "a.mat")]
    points = np.array([end.payoff * (1 if tags[end.game.sides[end.side]] == "heuristic" else -1) for end, tags in ends])
    error = points.reshape(-1, 2).mean(axis=1).std() / 10
    assert (report["points_per_game"], max(abs(points))) == (points.mean(), 3)
    assert report["points_high"] - points.mean() == pytest.approx(1.96 * error, rel=0.1)
    assert "points a game +0.000" in command("arena", "heuristic", "heuristic", *flags)[1]


def test_averaging_the_rolls_takes_the_luck_out_of_a_return(pig):
    # A roll that is worth 0.1 on average turns out to be worth 0.5. The next roll ends the game, as expected.
    plies = np.zeros(3, PLY)
    plies["expected_payoff"], plies["mover"], plies["is_chance"] = [0.1, 0.5, -1], [0, 0, 1], [True, False, True]
    played = Trajectories(np.array([1]), np.array([3]), np.zeros(0), plies)
    assert lambda_returns(pig, played, 0.5).tolist() == [0.75, 0.75, -1]
    plies["is_averaged"] = plies["is_chance"]
    assert lambda_returns(pig, played, 0.5) == pytest.approx([0.35, 0.75, -1])


@pytest.mark.parametrize("settings", [{}, {"method": "hillclimb", "model": "tesauro"}], ids=["default", "hillclimb"])
def test_a_run_repeats_and_resumes_exactly(tmp_path, settings):
    train(tmp_path / "whole", "hypergammon-2", workers=1, generations=2, **QUIET, **settings)
    train(tmp_path / "parts", "hypergammon-2", workers=3, generations=1, **QUIET, **settings)
    selfplay.run_training(out=tmp_path / "parts", resume=True, generations=2)
    assert weights(tmp_path / "whole") == weights(tmp_path / "parts")


def test_where_luck_would_decide_the_title_only_a_given_network_is_defended():
    assert settings_from({"game": "hypergammon-2"}).title_games == 0
    assert settings_from({"game": "hypergammon-2", "init": "given"}).title_games > 0


@pytest.mark.slow
def test_hypergammon_is_learned_and_verify_says_how_well(tmp_path, seed):
    run = selfplay.run_training("hypergammon-2", out=tmp_path, generations=20, anneal=20, seed=seed, **QUIET)
    result = selfplay.verify_player(run.best, depth=1, positions=2_000, games=40)
    assert result.grade.equity_lost < 0.03 < 0.08 < min(result.material.equity_lost, result.untrained.equity_lost)
    perfect = selfplay.verify_player("perfect", game="hypergammon-2", positions=200, games=10).grade
    assert (perfect.errors, perfect.equity_lost, perfect.equity_lost_in_play) == pytest.approx((0, 0, 0), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"generations": 5},
        {"preset": "td-gammon", "generations": 60, "anneal": 60},
        {"preset": "hc-gammon", "generations": 3},
    ],
    ids=["default", "td-gammon", "hc-gammon"],
)
def test_backgammon_is_learned(tmp_path, settings, seed):
    run = selfplay.run_training("backgammon", out=tmp_path, seed=seed, **QUIET, **settings)
    assert selfplay.play_match(run.best, tmp_path / "gen-0000.safetensors", depth=1, games=400).score > 0.7


def test_random_games_are_read_back_from_a_match_file(backgammon):
    rng, records = random.Random(0), []
    for game, start, plies in [(backgammon, "", 999), (backgammon, "sGfwATDgc/ABMA 66", 8), ("hypergammon-2", "", 999)]:
        game = selfplay.load_game(game)
        position, moves = (start := game.parse(start or game.start_text)), []
        while position.outcome is None and len(moves) < plies:
            moves.append(rng.choice(position.moves()))
            position = position.play(moves[-1])
        result = position.outcome and position.outcome * (-1) ** position.side
        tags = {"Event": 'a "b" 12:31: 8/5', "White": "engine:x\n 1) 31: 8/5", "Black": "é"}
        records.append(selfplay.Record(start, moves, result, tags, {2: "31: 8/5) Wins"}))
    found = [entry.record for entry in read("".join(map(selfplay.record_text, records)), "pasted")]
    assert [(each.start, each.moves, each.result, each.comments) for each in found] == [
        (each.start, each.moves, each.result, each.comments) for each in records
    ]
    assert [found[0].tags[name] for name in tags] == [text.replace("\n", " ") for text in tags.values()]


@pytest.mark.parametrize("text", [CLUB_MATCH, CLUB_MATCH.replace("\n", "\r\n"), CLUB_MATCH.replace(" " * 8, "\t")])
def test_a_match_with_the_cube_is_read(text):
    first, second = (entry.record for entry in read(text))
    assert first.moves == ["31", "8/5 6/5", "64", "24/14", "52", "13/11*/6", "66"]
    assert (first.tags["White"], first.result, first.tags["Site"]) == ("Bob", 1, "Club")
    assert first.cube == {7: [(0, "Doubles => 2"), (1, "Drops"), (0, "Wins 1 point")]}
    assert (second.tags["White"], second.result, len(second.moves)) == ("Ann Lee", 1, 5)


def test_a_bad_line_of_a_match_is_named_and_spoils_only_its_game():
    for wrong, cause in (("24/18 18/13", "game 1, line 10, ply 4: "), ("24/18\nwell then", "is not a line of moves")):
        problem, good = read(CLUB_MATCH.replace("24/18 18/14", wrong))
        assert (cause in str(problem), good.number) == (True, 2)


@pytest.mark.slow
def test_gnu_backgammon_imports_a_match_and_exports_the_same_games(installed, tmp_path):
    installed("gnubg", "gnubg")
    gnubg, ours, theirs = gnubg_client.gnubg_command(), tmp_path / "ours.mat", tmp_path / "theirs.mat"
    match = selfplay.play_match("heuristic", "random", game="backgammon", depth=1, games=20, record=ours)
    no_jacoby = "set jacoby off"  # by that rule, gammons would not count without the cube
    script = f"{no_jacoby}\nimport mat {ours}\nexport match mat {theirs}\nshow score\n"
    said = subprocess.run(gnubg, input=script, text=True, stdout=-1, stderr=-2).stdout
    assert not re.search("Unrecognised|Invalid|Illegal", said, re.IGNORECASE)
    assert int.__sub__(*map(int, re.search(r"heuristic (\d+), random (\d+)", said).groups())) == match.total_payoff
    games = [
        [(each.moves, each.result, each.tags["White"]) for each in selfplay.read_records(f)] for f in (ours, theirs)
    ]
    assert games[0] == games[1]


@pytest.mark.slow
def test_gnubg_plays_and_the_champion_keeps_up_with_it(installed, backgammon, seed):
    installed("gnubg", "gnubg")
    player = selfplay.load_player("gnubg@plies=0")
    thought = player.think(backgammon.parse("4HPwATDgc/ABMA 31"))
    player.close()
    assert (thought.move, round(thought.score, 1)) == ("8/5 6/5", 0.2)
    match = selfplay.play_match("pretrained@depth=1", "gnubg@plies=0", games=200, seed=seed)
    assert (match.score > 0.33, match.forfeits) == (True, ())


def test_gnubg_has_no_folder_left_to_make_so_its_copies_cannot_race(installed, monkeypatch, tmp_path):
    installed("gnubg", "gnubg")
    monkeypatch.setenv("HOME", str(tmp_path))
    gnubg = gnubg_client.gnubg_command()
    before = set(tmp_path.rglob(".gnubg/**"))
    said = subprocess.run(gnubg, input="show prompt\n", text=True, capture_output=True).stdout
    assert "The prompt is set" in said
    assert set(tmp_path.rglob(".gnubg/**")) == before


def test_without_gnubg_the_user_is_told_what_to_install(command, monkeypatch):
    monkeypatch.setattr(gnubg_client.shutil, "which", lambda *_, **__: None)
    status, _, error = command("arena", "material", "gnubg@plies=0")
    assert (status, "apt install gnubg" in error) == (2, True)
    assert "gnubg plays backgammon" in command("arena", "material", "gnubg", "--game", "checkers")[2]
    assert "no limit on nodes or time" in command("arena", "material", "gnubg", "--ms", "50")[2]


def test_a_review_marks_plays_by_equity_and_skips_the_rolls(command, tmp_path):
    (tmp_path / "a.mat").write_text(CLUB_MATCH.replace("31: 8/5 6/5", "31: 6/3 6/5"))
    (review,) = json.loads(command("analyze", "heuristic", "--file", "a.mat", "--number", "1", "--json")[1])["reviews"]
    assert (len(review["scores"]), review["mistakes"][0]["mark"]) == (3, "??")
    assert review["mistakes"][0]["best_line"] == ["8/5 6/5"]


def test_the_terminal_rolls_the_dice_and_undo_does_not_roll_again(capsys):
    game, seen = selfplay.load_game("hypergammon-2"), []
    player = selfplay.load_player("heuristic", game)

    def follow_hints(prompt):
        seen.append(capsys.readouterr().out)
        if len(seen) == 3:
            return "undo"
        return "quit" if prompt == "> " else re.match(r"Try (.+?)  ", seen[-1])[1] if seen[-1][:3] == "Try" else "hint"

    record = play_in_terminal(player, player, game.start(), 0, follow_hints, seed=1)
    assert re.findall(r"rolls? \d\d", seen[2]) == re.findall(r"rolls? \d\d", seen[5]) != []
    assert record.result is not None
    assert re.search(r"You (win|lose).* for \d point", seen[-1])


def test_what_does_not_suit_chance_says_so_and_a_data_set_holds_equities(command, tmp_path):
    assert (
        "chance, which an opening book"
        in command("book", "--player", "material", "--game", "backgammon", "--out", "b")[2]
    )
    selfplay.save_dataset("material", "d.npz", game="hypergammon-2", games=5, depth=1, trace_decay=0.0)
    with np.load(tmp_path / "d.npz") as data:
        is_last = np.append(np.diff(data["game_number"]) != 0, True)
        assert 3 * data["target"][is_last] == pytest.approx(data["result"][is_last])


def test_a_matchs_columns_decide_who_played_and_who_won():
    def first_game(*changes):
        text = CLUB_MATCH
        for old, new in changes:
            text = text.replace(old, new, 1)
        record = read(text)[0].record
        return record.tags["White"], record.result

    assert first_game(('1 "Ann Lee"', '1 "Bob"'), ('2 "Bob"', '2 "Ann Lee"')) == ("Bob", 1)
    assert first_game(("Drops                            Wins", "Losses")) == ("Bob", 1)
    assert first_game((" " * 26 + "Bob", "  Bob"), ("Drops                            Wins", "     Wins")) == (
        "Bob",
        -1,
    )
