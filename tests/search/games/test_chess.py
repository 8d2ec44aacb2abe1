import io
import random

import chess
import chess.pgn
import numpy as np
import pytest

import selfplay
from search.compiler import entry_point
from search.errors import AmbiguousMoveError, IllegalMoveError, NotationError
from search.games.chess.exchanges import VALUES
from search.pointers import pointer
from search.rules import loses_exchange, make_null_move

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


@pytest.fixture(scope="module")
def game():
    return selfplay.load_game("chess")


@pytest.mark.parametrize("depth", [4, pytest.param(5, marks=pytest.mark.slow)])
def test_perft_matches_the_published_counts(game, data, depth):
    lines = data("chess/perft.epd").read_text().splitlines()
    assert len(lines) > 100
    for line in filter(str.strip, lines):
        counts = {int(name[1:]): int(count) for name, count in map(str.split, line.split(";")[1:])}
        for ply in counts.keys() & range(depth + 1):
            assert game.perft(game.parse(line).state, ply) == counts[ply], line


def test_perft_of_two_famous_positions(game):
    assert game.perft(game.start().state, 4) == 197_281
    assert game.perft(game.parse(KIWIPETE).state, 3) == 97_862


@pytest.mark.parametrize("fen", [chess.STARTING_FEN, KIWIPETE, "4k3/pppp4/8/4P1pP/1p6/8/P1P3PP/R3K3 b Q - 7 31"])
def test_random_games_and_their_records_agree_with_python_chess(game, fen, tmp_path):
    rng = random.Random(0)
    for _ in range(3):
        board, position = chess.Board(fen), game.parse(fen)
        while position.outcome is None:
            assert str(position) == board.fen()
            assert sorted(position.moves()) == sorted(move.uci() for move in board.legal_moves)
            assert not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves())
            move = chess.Move.from_uci(rng.choice(position.moves()))
            position = position.play(board.san(move))
            board.push(move)
        assert position.outcome == -board.is_checkmate()
        assert board.is_game_over() or board.is_repetition() or board.is_fifty_moves()

        moves = [move.uci() for move in board.move_stack]
        text = selfplay.record_text(selfplay.Record(game.parse(fen), moves, 0))
        assert " ".join(text.split()).endswith(f"{chess.Board(fen).variation_san(board.move_stack)} 1/2-1/2")
        theirs = chess.pgn.read_game(io.StringIO(text))
        assert (theirs.errors, theirs.end().board().fen()) == ([], board.fen())
        (tmp_path / "game.pgn").write_text(str(chess.pgn.Game.from_board(board)))
        assert [record.moves for record in selfplay.read_records(tmp_path / "game.pgn")] == [moves]


def test_every_mate_in_two_is_found(game, data):
    player = selfplay.load_player("material@depth=3", game)
    for fen in filter(str.strip, data("chess/mate2.fen").read_text().splitlines()):
        thought, board = player.think(game.parse(fen)), chess.Board(fen)
        for move in thought.line:
            board.push_uci(move)
        assert board.is_checkmate(), fen
        assert thought.score >= 10_000 - 3


@pytest.mark.parametrize(
    ("fen", "outcome"),
    [
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", 0),
        ("7k/6Q1/6K1/8/8/8/8/8 b - - 100 90", -1),
        ("7k/8/6K1/8/8/8/R7/8 b - - 100 90", 0),
        ("7k/8/6K1/8/8/8/R7/8 b - - 99 90", None),
        ("7k/8/6K1/8/8/8/N7/8 b - - 0 1", 0),
        ("7k/8/6K1/8/8/1b6/B7/8 b - - 0 1", 0),
        ("7k/8/6K1/8/8/b7/B7/8 b - - 0 1", None),
        ("7k/8/6K1/8/8/n7/N7/8 b - - 0 1", None),
    ],
)
def test_endings(game, fen, outcome):
    assert game.parse(fen).outcome == outcome


def test_a_capture_in_passing_that_would_expose_the_king_is_not_on_offer(game):
    position = game.parse("8/2p5/8/KP5r/8/8/8/7k b - - 0 1").play("c7c5")
    assert "b5c6" not in position.moves()
    assert position.state == game.parse("8/8/8/KPp4r/8/8/8/7k w - c6 0 2").state
    assert " - - " in str(position)


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("junk", "FEN"),
        ("8/8/8/8/8/8/8/4K3 w - -", "Black needs exactly one king"),
        ("4k3/8/8/8/8/8/4K3 w - -", "eight ranks"),
        ("4k2P/8/8/8/8/8/8/4K3 w - -", "last rank"),
        ("4k3/8/8/8/8/8/8/4K3 w K -", "castling right K"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6", "passed over e6"),
        ("4k3/4R3/8/8/8/8/8/4K3 w - -", "just moved is in check"),
        ("k7/pp6/8/8/8/8/1QQQQQQQ/1QQQK3 w - -", "more pieces"),
    ],
)
def test_impossible_positions_are_refused_with_the_cause(game, fen, cause):
    with pytest.raises(NotationError, match=cause):
        game.parse(fen)


def test_moves_as_people_type_them(game):
    position = game.parse("r3k3/1P6/8/8/8/2p5/1P1B4/RN2K2R w KQq - 0 1")
    meant = {
        "0-0": "e1g1",
        "o-o": "e1g1",
        "bxc3": "b2c3",
        "Bxc3": "d2c3",
        "nc3": "b1c3",
        "b8=N": "b7b8n",
        "H1-H8": "h1h8",
    }
    assert {text: game.spell(position.move_code(text), 0) for text in meant} == meant
    for text, error in (
        ("b8", AmbiguousMoveError),
        ("c3", IllegalMoveError),
        ("O-O-O", IllegalMoveError),
        ("castle", NotationError),
    ):
        with pytest.raises(error):
            position.play(text)


def test_a_pgn_with_variations_and_zeros_for_castling_is_read(tmp_path):
    (tmp_path / "a.pgn").write_text(
        '[Event "x"]\n\n1.e4 e5 2.Nf3 $1 (2.f4 exf4) 2...Nc6 3.Bc4!? Bc5 4.0-0 {safe} Nf6 *\n'
    )
    (record,) = selfplay.read_records(tmp_path / "a.pgn")
    assert record.moves[-2:] == ["e1g1", "g8f6"]


def test_material_has_the_textbook_values_and_quiescence_may_stand_pat(game):
    material = game.hand_weighted["material"].evaluator()
    assert [material(game.parse(f"4k3/p7/8/8/8/8/P6{piece}/4K3 w - -")) for piece in "PNBRQ"] == [1, 3, 3, 5, 9]
    # After any move White could take a guarded pawn with the queen, and need not.
    assert (
        selfplay.load_player("material@depth=1", game).think(game.parse("6k1/2p5/3p4/8/8/8/3Q4/4K3 b - -")).score == -7
    )


@pytest.mark.parametrize(
    ("term", "placing", "count"),
    [
        ("mobility", "4k3/8/8/8/8/8/P7/N3K3", 2),
        ("centre", "4k3/8/8/8/3NP3/8/8/4K3", 2),
        ("king_shelter", "q3k3/8/8/8/8/8/5PPP/6K1", 3),
        ("king_attack", "7k/8/8/8/8/8/8/K5R1", 2),
        ("open_file", "4k3/p7/8/8/8/8/2P5/RRR1K3", 3),
        ("bishop_pair", "4k3/8/8/8/8/8/8/2B1KB2", 1),
    ],
)
def test_each_term_of_the_heuristic_counts_what_it_says(game, term, placing, count):
    heuristic = game.hand_weighted["heuristic"]
    evaluator = heuristic.evaluator(**dict.fromkeys(heuristic.weights, 0) | {term: 1})
    assert [evaluator(game.parse(f"{placing} {side}")) for side in "wb"] == [count, -count]


def test_files_that_look_a_little_like_something_else(game, tmp_path):
    (tmp_path / "bare.pgn").write_text("1. Nf3 d5 2. g3 1-0")
    assert [record.moves for record in selfplay.read_records(tmp_path / "bare.pgn")] == [["g1f3", "d7d5", "g2g3"]]
    (tmp_path / "a.fen").write_text("8/8/4k3/8/8/8/R7/4K3 w - - 0 1\n")
    assert selfplay.play_match("material", "random", game=game, depth=1, openings=tmp_path / "a.fen").games == 2


def test_two_bare_kings_have_no_move_once_the_fifty_are_up():
    game = selfplay.load_game("chess")
    assert game.parse("8/8/8/4k3/8/8/8/4K3 w - - 99 80").play("e1e2").moves() == []


def test_an_openings_clock_starts_again_in_its_record(tmp_path):
    (tmp_path / "one.fen").write_text("7k/8/8/8/8/8/8/KR6 w - - 98 80")
    selfplay.play_match("random", "random", game="chess", openings=tmp_path / "one.fen", record=tmp_path / "a.pgn")
    for record in selfplay.read_records(tmp_path / "a.pgn"):
        assert str(record.start).endswith(" 0 80")
        assert len(record.moves) > 2


@entry_point
def _loses_exchange(rules, state, move):
    return loses_exchange(rules[0], pointer(state), move)


@entry_point
def _null_move(rules, state, after):
    return make_null_move(rules[0], pointer(state), pointer(after))


def exchange_gain(board, origin, target):
    """Return what a move gains, if both sides then capture on its target with their cheapest piece, or stop."""
    board, victim = board.copy(stack=False), board.piece_type_at(target)
    board.set_piece_at(target, mover := board.remove_piece_at(origin))
    flip = 0 if board.turn == chess.WHITE else 56  # equal pieces capture in the order of the mover's squares
    cheapest = min(
        board.attackers(not mover.color, target), key=lambda at: (board.piece_type_at(at), at ^ flip), default=None
    )
    reply = 0 if cheapest is None else exchange_gain(board, cheapest, target)
    return (VALUES[victim - 1] if victim else 0) - max(reply, 0)


def test_exchange_evaluation_agrees_with_playing_the_captures_out(game, random_positions):
    answers = []
    for position in random_positions(game, 150):
        board, state = chess.Board(str(position)), np.array(position.state)
        for move in board.legal_moves:
            loses = _loses_exchange(game.rules, state, position.move_code(move.uci()))
            expected = exchange_gain(board, move.from_square, move.to_square) + board.is_en_passant(move) < 0
            assert loses == expected, (board.fen(), move)
            answers.append(loses)
    assert 0.1 < np.mean(answers) < 0.5


@pytest.mark.parametrize(
    ("fen", "after"),
    [
        (KIWIPETE, KIWIPETE.replace(" w ", " b ")),
        ("4k2r/8/8/8/3pP3/8/8/R3K3 b Qk e3 0 1", "4k2r/8/8/8/3pP3/8/8/R3K3 w Qk - 0 1"),
        ("4k2r/8/8/8/8/8/4P3/4K3 w k - 0 1", None),
    ],
    ids=["castling stays", "en passant goes", "not with only pawns"],
)
def test_a_null_move_changes_only_the_turn(game, fen, after):
    state = np.zeros(game.state_words, np.int64)
    is_allowed = _null_move(game.rules, np.array(game.parse(fen).state), state)
    assert (tuple(state) if is_allowed else None) == (after and game.parse(after).state)
