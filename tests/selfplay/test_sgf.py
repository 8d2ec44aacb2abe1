import random

import pytest
from sgfmill import sgf, sgf_moves

import selfplay
from selfplay.records.reader import Problem, check_file


def random_game(name, start=None):
    game, rng, moves = selfplay.load_game(name), random.Random(0), []
    position = first = game.parse(start) if start else game.start()
    while position.outcome is None:
        moves.append(rng.choice(position.moves()))
        position = position.play(moves[-1])
    tags = {"Black": "Zoë [1d] \\", "Termination": "a) (;B[aa]"}
    return selfplay.Record(first, moves, position.outcome * (-1) ** position.side, tags, {0: "before", 2: "a ] b"})


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("go-9", None),
        ("go-3-k0", "X../.X./..O O"),
        ("go-4", "..../.XO./X.XO/.XO. O 1 !b2"),
        ("hex-11", None),
        ("hex-3", "X../.../... O"),
        ("hex-3", "XO./.O./... X"),
    ],
)
def test_games_are_read_back(tmp_path, name, start):
    record = random_game(name, start)
    (tmp_path / "games.txt").write_text(2 * selfplay.record_text(record), "utf-8")
    read = list(selfplay.read_records(tmp_path / "games.txt"))
    assert [(r.start, r.moves, r.result, r.comments) for r in read] == 2 * [
        (record.start, record.moves, record.result, record.comments)
    ]
    assert read[0].tags.items() >= record.tags.items()


def test_sgfmill_replays_our_go_to_the_same_score():
    record = random_game("go-9-k5.5")
    theirs = sgf.Sgf_game.from_string(selfplay.record_text(record))
    board, plays = sgf_moves.get_setup_and_moves(theirs)
    for colour, point in plays:
        if point:
            board.play(*point, colour)
    lead = board.area_score() - theirs.get_komi()
    assert theirs.get_root().get("RE") == f"{'BW'[lead < 0]}+{abs(lead):g}"
    assert ["pass" if point is None else f"{'abcdefghj'[point[1]]}{point[0] + 1}" for _, point in plays] == record.moves


@pytest.mark.parametrize(
    ("text", "start", "moves", "result"),
    [
        ("(;SZ[3]KM[6,50]RE[W+R];B[bb](;W[ac];B[tt])(;W[aa]))", "go-3-k6.5 .../.../... X 0", ["b2", "a1", "pass"], -1),
        ("From a mail:\n(;GaMe[1]SiZe[3]HA[2]AB[aa:ba];White[cc])", "go-3-k0 XX./.../... O 0", ["c1"], None),
        ("(;GM[11]SZ[3]RE[B+];B[a3];W[cb];B[resign])", "hex-3 .../.../... X", ["a3", "c2"], 1),
        ("(;FF[4]GM[11]SZ[3];B[b2];W[c1];B[a3];W[resign])", "hex-3 .../.../... X", ["b2", "c1", "a3"], 1),
        ("(;FF[4]GM[11]SZ[3];B[b1];W[swap-pieces];B[b1])", "hex-3-swap .../.../... X", ["b1", "swap", "b1"], None),
        ("(;FF[4]GM[11]SZ[3];B[b1];W[swap-sides];W[a2])", "hex-3 .../.../... X", ["b1", "a2"], None),
        # Little Golem writes no GM, and the first player's moves as W.
        ("(;EV[hex.mc.2020.1]SZ[3]RE[B];W[bb];B[ca];W[ac];B[resign])", "hex-3 .../.../... X", ["b2", "c1", "a3"], 1),
        ("(;FF[4]EV[hex.ch.1.1]SZ[3];W[ba];B[swap];W[resign])", "hex-3-swap .../.../... X", ["b1", "swap"], -1),
        # Fox writes the komi in hundredths, and under Chinese rules in stones.
        ("(;SZ[3]AP[GNU Go:3.8]AP[foxwq]KM[375]RU[Chinese];B[bb])", "go-3 .../.../... X 0", ["b2"], None),
        ("(;SZ[3]AP[foxwq]KM[650]RU[Japanese])", "go-3-k6.5 .../.../... X 0", [], None),
        ("(;SZ[3]KM[50]RU[Japanese])", "go-3-k0.5 .../.../... X 0", [], None),
        ("(;SZ[3]KM[50]RU[Chinese])", "go-3-k50 .../.../... X 0", [], None),
        ("(;GM[1]SZ[3];PB[Ann]KM[6.5]RE[B+R];B[bb])", "go-3-k6.5 .../.../... X 0", ["b2"], 1),
        ("(;SZ[3];B[bb];W[];B[];W[aa];B[])", "go-3-k0 .../.../... X 0", ["b2", "pass", "pass", "a3", "pass"], None),
        ("(;SZ[3]HA[2];B[aa];W[bb];B[cc])", "go-3-k0 .../.../... X 0", ["a3", "b2", "c1"], None),
        ("(;SZ[3]KM[0.5]HA[2];B[aa];B[cc];W[bb];B[ac])", "go-3-k0.5 X../.../..X O 0", ["b2", "a1"], None),
    ],
)
def test_files_as_other_programs_write_them(tmp_path, text, start, moves, result):
    (tmp_path / "game.SGF").write_text(text, "utf-16")
    (record,) = selfplay.read_records(tmp_path / "game.SGF")
    assert (f"{record.start.game.name} {record.start}", record.moves, record.result) == (start, moves, result)
    (tmp_path / "copy.sgf").write_text(selfplay.record_text(record), "utf-8")
    (copy,) = selfplay.read_records(tmp_path / "copy.sgf")
    assert (copy.positions(), copy.result, copy.properties) == (record.positions(), result, record.properties)


def test_each_game_is_decoded_as_it_declares(tmp_path):
    # In Shift JIS the second byte of 能 is that of a backslash, and in GBK the second of 廬 that of a ].
    names = {"Shift_JIS": "才能", "gb2312": "廬山", "EUC-KR": "이창호", "ISO-8859-1": "Zoë", "UTF-8": "Šťastný 高"}
    text = "(;GM[1]FF[4]PB[{0}]CA[{1}]SZ[9]KM[7];B[ee]C[{0}];W[cc];B[gc])\n"
    games = [text.format(name, code).encode(code.replace("gb2312", "gbk")) for code, name in names.items()]
    games += [text.format("Müller", code).encode("cp1252") for code in ("UTF-8", "unheard-of", "UTF-16")]
    games += [text.format("李世石", "gb2312").encode(), "(;SZ[9]PB[é];B[ee]C[é];W[cc];B[gc])".encode()]
    (tmp_path / "games.sgf").write_bytes(b"".join(games))
    read = [(r.tags["Black"], r.comments[1], len(r.moves)) for r in selfplay.read_records(tmp_path / "games.sgf")]
    assert read == [(name, name, 3) for name in (*names.values(), *["Müller"] * 3, "李世石", "é")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(;GM[1];B[pd])", "from 2 to 13"),
        ("(;GM[6]SZ[3])", "only Go (1) and Hex (11)"),
        ("(;SZ[3]KM[six])", "must be a number"),
        ("(;SZ[3];B[aa];B[bb])", "Black moves twice"),
        ("(;SZ[3];B[aa];W[aa])", "illegal"),
        ("(;SZ[3];B[dd])", "not a point"),
        ("(;SZ[3];B[aa];AW[bb])", "added or removed"),
        ("(;GM[11]SZ[3];B[a1];W[b1];B[swap-pieces])", "illegal"),
        ("(;FF[4]EV[havannah.in.size4.1.1]SO[littlegolem.net]SZ[4];W[aa])", "'havannah'"),
        ("(;FF[4]EV[null]SZ[9]SO[http://www.littlegolem.com];W[aa])", "whether it is of Go or Hex"),
        ("(;SZ[3]" + "(;B[aa])(;C[a]" * 102 + ")" * 103, "nested more than 100"),
        ("(;SZ[3];B[aa]]", "not valid SGF"),
    ],
)
def test_a_bad_game_is_named_and_the_next_is_still_read(tmp_path, text, cause):
    (tmp_path / "games.sgf").write_text(f"(;SZ[2])\n{text}\n(;SZ[2];B[aa])")
    first, bad, last = check_file(tmp_path / "games.sgf")
    assert isinstance(bad, Problem)
    assert (bad.file_line, cause in bad.cause) == (2, True), bad.cause
    assert (first.record.moves, last.record.moves) == ([], ["a2"])
