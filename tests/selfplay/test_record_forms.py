"""Records and openings as people and other programs write them."""

import errno
import io
import json
import os
import random

import chess.pgn
import pytest

import selfplay
from selfplay.matches.openings import read_openings
from selfplay.records.pdn import grammar
from selfplay.records.pdn.prose import FileContext
from selfplay.records.reader import Problem, check_games
from selfplay.records.writer import record_file

CASTLES = '[FEN "r3k3/8/8/8/8/8/8/4K2R w Kq - 0 1"]\n'
PASSES = "d3 c3 e6 d2 d1 e1 b2 c1 pass d6"
TWO = ["11-15 23-19", "9-13 22-18"]


def read(text, game=None):
    notes = []
    entries = list(check_games(io.StringIO(text), game, note=lambda line, message: notes.append(line)))
    return [e.cause if isinstance(e, Problem) else " ".join(e.record.moves) for e in entries], notes, entries


@pytest.mark.parametrize(
    ("game", "text", "games"),
    [
        ("chess", "Nf3 d5 g3 c5 *\ne4 e5 *", ["g1f3 d7d5 g2g3 c7c5", "e2e4 e7e5"]),
        ("chess", "e2e4 e7e5 *\nNF3 D5 *\nnf3 d5 *\n♘f3 d5\n", ["e2e4 e7e5", *["g1f3 d7d5"] * 3]),
        ("chess", "Sicilian: 1. e4 c5\nC00 French 1.e4 e6 *\nGame 3: d4 *", ["e2e4 c7c5", "e2e4 e7e6", "d2d4"]),
        ("chess", "1. e4\n1. d4\n1 c4 e5\n1 e4 e5", ["e2e4", "d2d4", "c2c4 e7e5", "e2e4 e7e5"]),
        ("chess", "1. e4 e5*\n1. d4 d51-0\n1. c4!1/2-1/2 1. e4 1\u20130", ["e2e4 e7e5", "d2d4 d7d5", "c2c4", "e2e4"]),
        ("chess", CASTLES + "1. 0-0 0-0-0 2. Rf8 *", ["e1g1 e8c8 f1f8"]),
        ("chess", CASTLES + "1 o-o O\u2013O\u2013O!? *", ["e1g1 e8c8"]),
        ("chess", '[FEN "5k2/8/8/8/8/8/8/4K2R w K -"] 0-0+ Ke7 *', ["e1g1 f8e7"]),
        ("chess", '[FEN "3k4/8/8/8/8/8/8/R3K3 w Q -"] 1. 0-0-0+ Ke7 *', ["e1c1 d8e7"]),
        (
            "chess",
            "1. e4 a6 2. e5 d5 3. exd6 e.p. *\n1. E4 A6 2. BXA6 BXA6",
            ["e2e4 a7a6 e4e5 d7d5 e5d6", "e2e4 a7a6 f1a6 b7a6"],
        ),
        (None, "Game 1: 11-15 23-19 *\n11-16 *", ["11-15 23-19", "11-16"]),
        (None, "Game 1: 11-15 23-19\nGame 2: 9-13 22-18", TWO),
        (None, "Game 1 11-15 23-19 *\n#2 9-13 22-18 *", TWO),
        (None, "11 - 15 23 - 19 *\nGame 2: 9 - 13 22 - 18", TWO),
        (None, "11-15 23-19*\n9-13 22-18*", TWO),
        (None, "Game 1:11-15 23-19 *\nGame 2:9-13 22-18", TWO),
        ("othello", "Game 1: f5d6c3\nGame 2: f5f6", ["f5 d6 c3", "f5 f6"]),
        (None, "1) 11-15 23-19\n2) 9-13 22-18", TWO),
        (None, "(1) 11-15 23-19\n(2) 9-13 22-18", TWO),
        (None, "1: 11-15 23-19\n2: 9-13 22-18", TWO),
        (None, "1. Glasgow: 11-15 23-19 *\n2. Edinburgh: 9-13 22-18 *", TWO),
        (None, "11\u201315 23\u201319 *\n9X13,22-18 *", TWO),
        (None, "1 11-15$1 23-19± *\n9-13 22-181-0", TWO),
        (None, "11-15 23-19\n\n9-13 22-18", TWO),
        (None, "11-15 23-19\n9-13 22-18 *", ["11-15 23-19 9-13 22-18"]),
        (None, "11-15\n23-19\n8-11", ["11-15 23-19 8-11"]),
        (None, "11-15 23-19 8-11\n9-13 22-18", ["11-15 23-19 8-11", "9-13 22-18"]),
        (None, '/FEN "W:W21:B1"/ 21-17 *', ["21-17"]),
        (None, '11-15 *\n[Event "a"]\n/FEN "W:W21:B1"/\n1. 21-17 *', ["11-15", "21-17"]),
        (None, '11-15 /FEN "B:W21:B1"/ 1-5 *', ["11-15", "1-5"]),
        (None, "11-15 *\nFEN: W:W21:B1\n21-17 *", ["11-15", "21-17"]),
        (None, "f5d6c3d3c4\nF5F6E6F4E3", ["f5 d6 c3 d3 c4", "f5 f6 e6 f4 e3"]),
        ("othello", "f5 d6 c3\nF5 F6 E6 33-31\nf5d6\nc3d3", ["f5 d6 c3", "f5 f6 e6", "f5 d6 c3 d3"]),
        ("othello", "1. D3 C3 2. E6 D2 3. D1 E1 4. B2 C1 5. D6", [PASSES]),
        ("othello", "d3c3e6d2d1e1b2c1d6\nd3c3e6d2d1e1b2c1PAd6\nd3c3e6d2d1e1b2c1--d6", [PASSES] * 3),
        *(("othello", PASSES.replace(" pass", f"\n\n{word}"), [PASSES]) for word in ("PASS", "--", "pa", "Z0")),
        ("othello", "F5-D6-C3\n1. f5-f6 2. e6", ["f5 d6 c3", "f5 f6 e6"]),
        (None, "11-15 23-19\n\nSecond game\n9-13 22-18 *", TWO),
        ("chess", '[FEN "7k/P7/8/8/8/8/8/K6N w - -"] a8N Kg8N Nf2!N Kf8TN', ["a7a8n h8g8 h1f2 g8f8"]),
        ("connect4", "4453\n3344", ["4 4 5 3", "3 3 4 4"]),
        ("connect4", "Game 1: 4 4 5 *\n3, 3, 2.", ["4 4 5", "3 3 2"]),
        ("connect4", "1. 4 4 2. 5\n3 3. 2 2", ["4 4 5 3 2 2"]),
        ("tictactoe", "First: 4 0 8*\n048 *", ["4 0 8", "0 4 8"]),
        ("grundy-7", "Game 1: 4+3 2+1 *\n6+1 *", ["4+3 2+1", "6+1"]),
    ],
)
def test_every_game_is_found(game, text, games):
    assert read(text, game)[:2] == (games, [])


@pytest.mark.parametrize(
    "text",
    [
        "1 e4 e5 2 Nf3",
        "1 . e4 1 ... e5 2\nNf3",
        "1 e4 e5\n2 Nf3",
        "1. e4 e5 2.\nNf3",
        "1. e4$1 e5$2$14 2. Nf3!$1",
        "1. e4 {a { b} e5 2. Nf3",
        "1. e4;best by test\ne5 2. Nf3",
        "1. e4 N e5, 2. Nf3.",
        "1. e4 e5N 2. Nf3N",
        "1.\u200be4 e5\u200e 2. Nf3",
        *(
            f"1. e4 {sign} e5?{sign} 2. Nf3{sign}"
            for sign in [
                "±",
                "∓",
                "⩲",
                "⩱",
                "=",
                "∞",
                "+-",
                "-+",
                "+/-",
                "=/+",
                "+=",
                "□",
                "→",
                "⇆",
                "‼",
                "⁉",
                "⨀",
                "Δ",
            ]
        ),
    ],
)
@pytest.mark.parametrize("tags", ["", '[Event "a"]\n\n'])
def test_the_import_forms_of_pgn(tags, text):
    assert read(tags + text, "chess")[:2] == (["e2e4 e7e5 g1f3"], [])


@pytest.mark.parametrize("null", ["--", "Z0", "0000", "@@@@", "null", "pass", "<>", "--!"])
def test_a_null_move_is_declined_by_name(null):
    assert "null move" in read(f"1. e4 e5 2. Nf3 {null} 3. Nxe5", "chess")[0][0]


@pytest.mark.parametrize(
    "line",
    ["Better was 24-19 here", "11-15 openings", "(9-13 22-18)", "# 9-13 22-18", "See W:W21:B1 too", "Try Nf3 next"],
)
def test_prose_that_could_be_moves_gets_a_note(line):
    assert read(f"My games of 1950\n11-15 *\n{line}\n9-13 *")[:2] == (["11-15", "9-13"], [3])


@pytest.mark.parametrize("line", ["11 15 23 19", "[Result 1-0]", "[GameType '20']"])
def test_mistyped_moves_and_tags_get_a_note(line):
    assert read(f"11-15 *\n{line}\n9-13 *")[:2] == (["11-15", "9-13"], [2])


@pytest.mark.parametrize("number", ["", "1. "])
@pytest.mark.parametrize("result", ["", " *"])
def test_a_heading_separates_unfinished_games(number, result):
    assert read(f"Game 1\n{number}11-15 23-19\nGame 2\n{number}9-13 22-18{result}")[:2] == (TWO, [3])


@pytest.mark.parametrize(
    "text", ["11-15 23-19\n9-13 22-18", "11-15 {oops 22-18 {b} 23-19", '[Result "Red won"] 11-15', "11-15and22-18"]
)
def test_a_doubt_gets_a_note(text):
    assert read(text)[1] == [1]


@pytest.mark.parametrize(
    ("game", "text"),
    [
        (None, "11-15; 22-18"),
        (None, "Game 1: 11-15 oops *"),
        (None, "[FEN W:W21:B1]\n11-15"),
        (None, "11-15 22 18"),
        ("othello", "f5d6z9"),
        ("chess", "-- e5 *"),
        ("chess", "1) e4 e5 2) Nf3 Nc6"),
        ("chess", "1. e4 e5\nBlack resigns 1-0"),
        ("chess", "1. Sf3 d5"),
        ("chess", "1. e4 e5 12-52"),
        ("chess", '[Event "a"] 1. e4 {open\n\n[Event "b"] 1. d4 {shut} *'),
    ],
)
def test_what_cannot_be_read_is_a_bad_game(game, text):
    assert isinstance(read(text, game)[2][0], Problem)


def test_a_long_list_keeps_its_valid_lines():
    games, notes, _ = read("11-15 23-19 8-11\n" * 7_000 + "11-15 11-15\n9-13")
    assert (games[:7_000], games[7_001:], notes) == (["11-15 23-19 8-11"] * 7_000, ["9-13"], [])
    assert "illegal" in games[7_000]


@pytest.mark.parametrize(("count", "result"), [("12-52", -1), ("64-0", 1), ("32-32", 0), ("33 : 31", 1), ("0-1", -1)])
def test_othellos_result_may_be_a_count_of_discs(count, result):
    entries = read(f'[Result "{count}"]\nf5 d6 *\nf5 d6 {count}', "othello")[2]
    assert [entry.record.result for entry in entries] == [result, result]


def test_comments_stay_with_their_moves_past_an_implied_pass():
    (entry,) = read("d3c3e6d2d1e1b2c1 {a} d6 {b}", "othello")[2]
    assert entry.record.comments == {8: "a", 10: "b"}


def test_random_games_are_read_from_bare_lines(game):
    rng, lines = random.Random(0), []
    for _ in range(4):
        position, moves = game.start(), []
        while position.outcome is None and len(moves) < 70:
            moves.append(rng.choice(position.moves()))
            position = position.play(moves[-1])
        lines.append(moves)
    left_out = "pass" if game.name.startswith("othello") else None  # a pass in Go is a choice
    written = [" ".join(m for m in game.record_moves(game.start(), moves) if m != left_out) for moves in lines]
    for form in ("{}\n", "{} *\n", "Game 7: {}\n"):
        assert read("".join(map(form.format, written)), game)[:2] == ([" ".join(moves) for moves in lines], [])


def test_notes_reach_the_report_and_the_log(command, tmp_path, caplog):
    (tmp_path / "a.pdn").write_text("11-15 *\nBetter was 9-14 here")
    assert "line 2: 'Better was 9-14 here' was skipped" in command("replay", "a.pdn")[1]
    assert json.loads(command("replay", "a.pdn", "--json")[1])["notes"][0]["file_line"] == 2
    assert len(list(selfplay.read_records(tmp_path / "a.pdn"))) == 1
    assert "Better was" in caplog.text


def test_a_picture_is_not_a_file_of_games(command, root):
    status, _, errors = command("replay", str(root / "docs/board.png"))
    assert (status, "not a file of games" in errors) == (2, True)


@pytest.mark.parametrize(
    ("game", "text", "plies"),
    [
        ("checkers", "11-15 23-19\n9-13 22-18", [2, 2]),
        ("checkers", "# 10-14\n11-15 23-19  # 8-11 follows\nEdinburgh 9-13 22-18\n10-15", [2, 2, 1]),
        ("checkers", "9-13 21-17 5-9 *\nW:W21-32:B1-11,15", [3, 0]),
        ("checkers", "B:W21-32:B1-12\n9-13 21-17 *\nW:W21:B1\n11-15\nW:W22:B1", [0, 2, 0, 1, 0]),
        ("checkers", '[Event "a"]\n1. 9-13 21-17\n2. 5-9\nW:W21:B1', [3, 0]),
        ("checkers", "1. 11-15 23-19\n2. 9-13 22-18", [4]),
        ("checkers", '/FEN "W:W21:B1"/\n/FEN "W:W22:B1"/ 22-18', [0, 1]),
        ("chess", "e4 e5\nd4 d5\nNf3\n4k3/8/8/8/8/8/8/4K2R w K - bm O-O;\n1. c4 e5 2. g3", [2, 2, 1, 0, 3]),
        ("othello", "f5d6\nf5 f6 e6\n" + "-" * 27 + "OX------XO" + "-" * 27 + " X", [2, 3, 0]),
        ("connect4", "4453 -1\n1. 3 3 *\n22", [0, 2, 0]),
        ("tictactoe", "X...O....\n4 0\n8 1", [0, 2, 2]),
        ("grundy-7", "4,3\n6+1\n5+2", [0, 1, 1]),
    ],
)
def test_each_line_of_an_openings_file_counts(tmp_path, caplog, game, text, plies):
    (tmp_path / "o.txt").write_text(text)
    assert [len(each.moves) for each in read_openings(selfplay.load_game(game), tmp_path / "o.txt")] == plies
    assert not caplog.text


@pytest.mark.parametrize("bad", ["W:W5:B5", "11-17 22-18", "11-15 Old Faithful"])
def test_a_bad_line_among_openings_is_named(checkers, tmp_path, bad):
    (tmp_path / "o.txt").write_text(f"9-13 22-18\n{bad}\n10-14")
    with pytest.raises(selfplay.SelfplayError, match="line 2"):
        read_openings(checkers, tmp_path / "o.txt")


@pytest.mark.parametrize(
    ("rest", "counters"),
    [
        ("hmvc 99; fmvn 90;", "99 90"),
        ('bm Ra8#; id "a; hmvc 3"; fmvn 7; hmvc 5', "5 7"),
        ('c0 "x"; fmvn 9;', "0 9"),
        ("4 20 bm Ra8;", "4 20"),
    ],
)
def test_epds_counters(rest, counters):
    board = "7k/8/5K2/8/8/8/8/R7 w - -"
    assert str(selfplay.load_game("chess").parse(f"{board} {rest}")) == f"{board} {counters}"


@pytest.mark.parametrize("rest", ["hmvc many;", "moves a1a2", "0 1 moves a1a2", "Ra2 Kg8"])
def test_nothing_after_a_fen_is_dropped(rest):
    with pytest.raises(selfplay.SelfplayError, match=r"hmvc needs|moves follow"):
        selfplay.load_game("chess").parse(f"7k/8/5K2/8/8/8/8/R7 w - - {rest}")


def test_pgn_is_written_as_python_chess_writes_it():
    start = selfplay.load_game("chess").start()
    record = selfplay.Record(start, ["e2e4", "e7e5", "g1f3", "b8c6"], 1, {"Black": "b", "Event": "e"}, {1: "a", 2: "b"})
    text = selfplay.record_text(record)
    theirs = str(chess.pgn.read_game(io.StringIO(text)))
    assert text.strip() == theirs.replace("{ ", "{").replace(" }", "}")


def test_a_full_disk_leaves_whole_games(checkers, tmp_path, monkeypatch):
    record, write = selfplay.Record(checkers.start(), ["11-15"]), os.write

    def nearly_full(descriptor, content):
        if not content.startswith(b"["):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, content[:20])

    with record_file(tmp_path / "a.pdn", False, None) as add, monkeypatch.context() as patch:
        add(record)
        patch.setattr(os, "write", nearly_full)
        with pytest.raises(selfplay.SelfplayError, match="No space"):
            add(record)
    assert (tmp_path / "a.pdn").read_text() == selfplay.record_text(record)


@pytest.mark.parametrize("name", ["chess", "checkers", "othello", "draughts-russian"])
def test_a_run_of_plain_moves_reads_as_it_does_token_by_token(name, monkeypatch):
    rng, position, moves = random.Random(0), selfplay.load_game(name).start(), []
    while position.outcome is None and len(moves) < 60:
        moves.append(rng.choice(position.moves()))
        position = position.play(moves[-1])
    words = selfplay.record_text(selfplay.Record(position.game.start(), moves, 0, {"Event": "a"})).split(" ")
    extras = ["\n", "\n\n", " 1. ", " 1-1 ", " 1-0\n", "! ", " - ", "  ", " {a} ", "+ ", "* ", " x ", "N ", " 7... "]
    texts = ["".join(w + (rng.choice(extras) if rng.random() < 0.05 else " ") for w in words) for _ in range(150)]

    def parsed():
        return [list(grammar.written_games(io.StringIO(text), FileContext(), lambda *_: None)) for text in texts]

    fast = parsed()
    monkeypatch.setattr(grammar._GameParser, "_plain_moves", lambda _: False)
    assert fast == parsed()
