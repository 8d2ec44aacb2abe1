"""The server, without a browser."""

import shutil
import socket
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import selfplay
from search.games import GAMES
from selfplay.players.roster import Roster
from selfplay.web import app as web
from selfplay.web.validation import MAX_UPLOAD_BYTES

ROUTES = ["game", "position", "move", "analysis", "exact", "download"]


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
        ("upload", b"hello", 400, "holds no games"),
        ("upload", b" " * (MAX_UPLOAD_BYTES + 1), 413, "limit of 2,000,000 bytes"),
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
KEYS = st.sampled_from(["game", "start", "moves", "player", "strength", "bottom", "tags", "comments", "result"])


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


def test_an_upload_lists_its_notes(client):
    view = client.post("/api/upload", data=b"11-15 *\nBetter was 9-14 here").json
    assert [game["moves"] for game in view["games"]] == [["11-15"]]
    (note,) = view["problems"]
    assert note.startswith("line 2: 'Better was 9-14 here' was skipped")


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = command("play", "random", "--port", str(taken.getsockname()[1]))
    assert (status, "choose another --port" in err) == (2, True)
