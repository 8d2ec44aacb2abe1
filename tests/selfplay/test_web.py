"""The server, without a browser."""

import itertools
import shutil
import socket
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selfplay
from search.games import GAMES
from search.games.registry import SIZES
from selfplay.interfaces.web import app as web
from selfplay.interfaces.web import levels, views
from selfplay.interfaces.web.validation import MAX_JSON_BYTES, MAX_UPLOAD_BYTES
from selfplay.players.roster import Roster

ROUTES = ["game", "position", "move", "analysis", "exact", "download", "roll", "review"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("checkpoints")
    shutil.copytree(root / "tests/fixtures/run-v1", folder / "run")
    (folder / "junk.safetensors").write_text("junk")
    return folder


@pytest.fixture(scope="module")
def client(folder, checkers):
    roster, opponent = Roster(folder, checkers, 0), selfplay.load_player("material@depth=64")
    roster.add(opponent, has_own_limit=True)
    return web.make_app(roster, opponent, checkers.start(), 0).test_client()


def post(client, route, **body):
    return client.post(f"/api/{route}", json={"game": "checkers", **body})


def test_it_offers_the_checkpoints_that_it_finds(client):
    assert client.get("/api/setup").json["games"] == list(GAMES)
    assert post(client, "game", game="tictactoe").json["players"] == [
        "pretrained",
        "heuristic",
        "material",
        "random",
        "perfect",
        "run/best",
    ]
    assert post(client, "game").json["players"][:2] == ["material@depth=64", "pretrained"]
    assert post(client, "move", game="tictactoe", start="XX.OO....", player="run/best").json == {"move": "2"}


def test_a_player_is_never_a_path_or_a_command(client, folder, root):
    paths = [root / "checkpoints/pretrained/checkers.safetensors", "../run/best", "run/best", "material@depth=3"]
    for name in [*paths, f"engine:touch {folder / 'made'}"]:
        for route in ("move", "analysis"):
            answer = post(client, route, player=str(name))
            assert (answer.status_code, "not on the list" in answer.json["error"]) == (400, True)
    assert not (folder / "made").exists()


def test_thinking_time_is_capped(client, monkeypatch):
    monkeypatch.setattr(web, "MAX_THINKING_MS", 5)

    def processor_seconds():
        began = time.process_time()
        assert post(client, "move", player="material@depth=64", ms=10**9).status_code == 200  # depth 64 never ends
        return time.process_time() - began

    assert min(processor_seconds() for _ in range(3)) < 0.2


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example"},
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert [client.get(path, headers=headers).status_code for path in ("/", "/api/setup")] == [403, 403]
    assert (
        client.get("/api/setup", headers={"Host": "127.0.0.1:8024", "Origin": "http://127.0.0.1:8024"}).status_code
        == 200
    )


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("position", b"{", 400, "JSON object"),
        ("position", b"[" * 100_000, 400, "JSON object"),
        ("position", b'{"game": "grundy-300"}', 400, "unknown game"),
        ("position", b'{"game": "checkers", "moves": ["11-17"]}', 400, "legal moves are"),
        ("position", b'{"game": "checkers", "start": "B:W5:B5"}', 400, "two pieces"),
        ("move", b'{"game": "checkers", "start": "W:W:B5", "player": "random"}', 400, "game is over"),
        ("download", b'{"game": "checkers", "marks": {"%s": "?"}}' % (b"9" * 5_000), 400, "marks must give"),
        ("download", b'{"game": "checkers", "marks": {"0": "11-15"}}', 400, "a mark must be"),
        ("upload", b"hello", 400, "holds no games"),
        ("upload", b" " * (MAX_UPLOAD_BYTES + 1), 413, "limit of 20,000,000 bytes"),
        ("position", b" " * (MAX_JSON_BYTES + 1), 413, "limit of 2,000,000 bytes"),
        ("nothing", b"", 404, "not found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_a_4xx_and_its_cause(client, route, body, status, cause):
    answer = client.post(f"/api/{route}", data=body)
    assert answer.status_code == status
    assert cause in answer.json["error"]


LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(["4", "random"])
)
JUNK = LEAVES | st.lists(LEAVES, max_size=2) | st.dictionaries(st.text("1a²", max_size=2), LEAVES, max_size=2)
KEYS = st.sampled_from(
    ["game", "start", "moves", "player", "strength", "bottom", "tags", "comments", "result", "steps", "variations"]
)


@settings(max_examples=300)
@given(st.sampled_from(ROUTES), st.dictionaries(KEYS, JUNK, max_size=2))
def test_no_request_is_a_server_error(client, route, junk):
    answer = post(client, route, **{"game": "tictactoe", "player": "random", **junk})
    assert answer.status_code == 200 or (answer.status_code == 400 and answer.json["error"])


def test_exact_values_where_a_solver_knows_them(client):
    assert post(client, "exact", game="tictactoe", start="XX.OO....").json == {
        "verdict": "X to move: a win in 1 ply.",
        "best": ["2"],
    }
    assert "a win in" in post(client, "exact", start="B:WK32:BK1,K2").json["verdict"]
    assert post(client, "exact").json == post(client, "exact", game="othello").json == {}


def test_a_download_can_be_uploaded(client):
    sent = {"start": "W:W21:B1,K2", "moves": ["21-17", "2-6"], "comments": {"1": "<b>"}, "tags": {"Black": 'é"'}}
    (game,) = client.post("/api/upload", data=post(client, "download", **sent).json["text"].encode("utf-16")).json[
        "games"
    ]
    assert [game[key] for key in ("start", "moves", "comments")] == [
        sent[key] for key in ("start", "moves", "comments")
    ]
    assert game["names"] == ['é"', "White"]


@pytest.mark.parametrize(
    ("game", "moves", "other", "written"),
    [
        ("chess", ["e2e4", "e7e5", "g1f3"], ["c7c5", "g1f3"], "1. e4 e5 ( 1... c5 2. Nf3 ) 2. Nf3 *"),
        ("hex-4", ["a1", "b2", "c3"], ["b1", "c1"], ";B[a1](;W[b2];B[c3])(;W[b1];B[c1]))"),
        ("backgammon", ["31", "8/5 6/5", "42"], ["24/20"], '[Line2v1Moves "24/20"]'),
    ],
)
def test_a_download_has_the_side_lines_and_keeps_its_main_line(client, game, moves, other, written):
    text = post(client, "download", game=game, moves=moves, variations=[{"ply": 2, "moves": other}]).json["text"]
    assert written.replace(" ", "") in "".join(text.split())
    assert client.post("/api/upload?name=a" + ".pgn" * (game == "chess"), data=text).json["games"][0]["moves"] == moves


@pytest.mark.parametrize(
    ("game", "start", "moves", "ending", "marked"),
    [
        ("tictactoe", "XX.OO....", ["2"], "You win as X: three in a line.", ["0", "1", "2"]),
        ("connect4", "112233", ["4"], "You win as Red: four in a line.", ["1.1", "2.1", "3.1", "4.1"]),
        ("othello-4x4", "OX-------------- O", ["c1"], "You lose. White wins: 3 discs to 0.", []),
        ("chess", "", ["f3", "e5", "g4", "Qh4"], "You lose. Black wins: checkmate.", ["e1"]),
        ("chess", "7k/8/8/5Q2/8/8/8/K7 w - - 0 1", ["Qf7"], "A draw: stalemate.", []),
        ("checkers", "B:W14:B9", ["9x18"], "You win as Black: White has no pieces left.", []),
        ("grundy-7", "3", ["2+1"], "You win as First: no heap can be split.", []),
        (
            "hex-4",
            "XO.X/XO../XO../.... X",
            ["a4"],
            "You win as Black: a chain joins the two edges.",
            ["a1", "a2", "a3", "a4"],
        ),
        (
            "hex-4",
            "XXX./OOO./X.../.... O",
            ["d1"],
            "You lose. White wins: a chain joins the two edges.",
            ["a2", "b2", "c2", "d1"],
        ),
        (
            "go-7",
            "",
            ["d4", "pass", "pass"],
            "You win as Black: Black's area is 49, and White's is 0 plus a komi of 7.5.",
            [],
        ),
    ],
)
def test_an_ending_names_the_winners_colour_and_the_reason(client, game, start, moves, ending, marked):
    view = post(client, "position", game=game, start=start, moves=moves).json
    assert (view["endingsFor"][0], sorted(view["marked"])) == (ending, marked)


def test_the_move_list_numbers_turns_and_not_plies(client):
    def plies(**body):
        return [
            (each["number"], each["side"], each["label"]) for each in post(client, "position", **body).json["plies"]
        ]

    assert plies(game="chess", start="4k3/8/8/8/8/8/8/4K1N1 b - - 0 30", moves=["e8e7"])[:1] == [(30, 1, "Ke7")]
    assert [each[:2] for each in plies(game="backgammon", moves=["31", "24/20", "21", "13/10", "65"])] == [
        *[(1, 0), (1, 0), (1, 1), (1, 1), (2, 0)]
    ]


def test_a_solved_ranking_is_exact_and_from_the_first_sides_view(client):
    moves = post(client, "exact", game="tictactoe", start="X........", ranks=True).json["moves"]
    assert [(each["move"], each["firstScore"], each["firstPoints"]) for each in moves[:1]] == [("4", "draw", 0.5)]
    assert {(each["firstScore"], each["firstPoints"]) for each in moves[1:]} == {("X wins in 6", 1)}


@pytest.mark.slow
def test_every_game_and_size_has_its_rules_and_says_what_a_click_does(client):
    for name in {*GAMES, *(name for sizes in SIZES.values() for name in sizes.values())}:
        view = post(client, "position", game=name).json
        assert (selfplay.load_game(name).name, bool(view["rules"]), "lick" in view["clicks"]) == (name, True, True)


def test_an_upload_lists_its_notes(client):
    view = client.post("/api/upload", data=b"11-15 *\nBetter was 9-14 here").json
    assert [game["moves"] for game in view["games"]] == [["11-15"]]
    (note,) = view["problems"]
    assert note.startswith("line 2: 'Better was 9-14 here' was skipped")


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = command("play", "random", "--port", str(taken.getsockname()[1]))
    assert (status, "choose another --port" in err) == (2, True)


def test_a_review_finds_a_masters_losing_move_and_uses_the_tables(client, data, monkeypatch):
    monkeypatch.setattr(web, "MAX_REVIEW_MS", 60_000)  # so that only the nodes limit it
    record = next(itertools.islice(selfplay.read_records(data("pdn/tinsley.pdn")), 3, None))
    assert record.moves[42] == "16-19"
    assert post(client, "review", moves=record.moves[:43]).json["mark"]
    exact = post(client, "review", start="W:WK23,K27:B12,K28", moves=["27-31"]).json
    assert exact["judge"] == "perfect play"


def test_the_strongest_evaluator_advises_whoever_plays(client):
    assert post(client, "analysis", game="tictactoe", player="run/best").json["player"] == "pretrained"
    assert post(client, "analysis", game="connect4-4x4", player="material").json["player"] == "heuristic"


@pytest.mark.slow
@pytest.mark.parametrize("game", ["checkers", "connect4", "backgammon"])
def test_the_levels_are_a_ladder_from_one_that_a_novice_can_beat(game, monkeypatch):
    monkeypatch.setattr(levels, "TRIAL_SECONDS", 600)
    player = selfplay.load_player("pretrained", game)
    ladder = [levels.LEVELS[name].applied_to(player) for name in ("Beginner", "Learner", "Casual")]
    ladder.insert(0, selfplay.load_player(levels.NOVICE, game))
    scores = [selfplay.play_match(b, a, games=120, workers=1).score for a, b in itertools.pairwise(ladder)]
    assert 0.3 < scores[0] < 0.75
    assert min(scores[1:]) > 0.55


def test_a_beginner_takes_a_win_and_varies(client):
    def moves(start):
        body = {"game": "tictactoe", "start": start, "player": "pretrained", "strength": "Beginner"}
        return {post(client, "move", **body).json["move"] for _ in range(30)}

    assert moves("XX.OO....") == {"2"}
    assert len(moves("X........")) > 1


def test_go_explains_a_ko_and_allows_for_the_komi(client):
    taken = {"game": "go-5", "start": "...../.XO../XO.O./.XO../..... X", "moves": ["c3"]}
    view = post(client, "position", **taken).json
    assert (view["remark"], view["marked"]) == ("the ko rule forbids b3 for now", ["b3"])
    assert "ko rule" in post(client, "position", **taken | {"moves": ["c3", "b3"]}).json["error"]
    players = [selfplay.load_player("heuristic@depth=2", f"go-5-k{komi}") for komi in (0, 10)]
    fair, high = (each.think(each.game.start()).score for each in players)
    assert fair - high == pytest.approx(1)


def test_kalah_sweeps_its_seeds_and_announces_an_extra_turn(root):
    game = selfplay.load_game(root / "examples/kalah.py")
    assert views.position_view(selfplay.Record(game.start(), ["c1"]), 0)["news"] == "South has an extra turn."
    end = game.parse("20,1,2,0,0,0,0/0,0,0,0,0,1,24 X").play("f1")
    assert [cell.count for cell in game.diagram(end.state, end.side).cells] == [23, *[0] * 12, 25]
    record = selfplay.Record(game.start(), ["c1", "a1", "a2", "b1"])
    assert "1. c1 a1 a2 2. b1 *" in selfplay.record_text(record)


def test_pig_shows_its_die_and_never_turns(root):
    record = selfplay.Record(selfplay.load_game(root / "examples/pig.py").start(), ["roll", "4"])
    view = views.position_view(record, 1)
    assert (view["news"], view["turns"], "a die showing 4" in view["svg"]) == ("X rolled 4.", False, True)


def test_backgammons_points_keep_the_numbers_of_the_side_at_the_bottom(backgammon):
    def labels(position, bottom):
        return {
            cell.name: cell.label for cell in backgammon.diagram(position.state, position.side).seen_by(bottom).cells
        }

    later = backgammon.start().play("31").play("8/5 6/5")
    assert labels(backgammon.start(), 0) == labels(later, 0)
    assert (labels(later, 0)["6"], labels(later, 1)["6"]) == ("6", "19")
