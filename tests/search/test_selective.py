import numpy as np
import pytest

import selfplay
from models.registry import new_model
from search.engine.limits import Limits, Selectivity
from search.engine.searcher import Searcher
from search.evaluator import MAX_EVALUATION

MIDDLE_GAME = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


@pytest.mark.slow
def test_with_room_enough_it_finds_the_solvers_value_whatever_the_network_thinks(random_positions):
    game = selfplay.load_game("connect4-4x4")
    model = new_model("nnue", game, hidden=8)
    searcher = Searcher(
        model.load_vector(np.random.default_rng(0).normal(0, 0.3, len(model.vector()))).evaluator(), Limits(nodes=10**6)
    )
    for position in (each for each in random_positions(game, 60) if len(each.moves()) > 1):
        score = searcher.think(position).score
        assert np.sign(score) * (score == 0 or abs(score) > MAX_EVALUATION) == selfplay.solve_position(position).outcome
        assert score == 0 or abs(score) > MAX_EVALUATION


def test_near_the_end_it_is_exact_however_much_it_would_prune(random_positions):
    game, reckless = selfplay.load_game("othello-6x6"), "lmp_moves=1,lmp_growth=0,selective=on,depth=9"
    endings = [each for each in random_positions(game, 200) if each.features().sum() in range(27, 31)]
    outcomes = [selfplay.solve_position(each).outcome for each in endings]

    def results(moves):
        player = selfplay.load_player(f"heuristic@{reckless},solving_moves={moves}", game)
        return [each.expected_payoff for each in map(player.think, endings)]

    assert results(8) == outcomes != results(0)


def test_corrections_do_not_drift_in_a_long_search(checkers):
    position = checkers.start().play("11-15").play("23-18")
    players = (selfplay.load_player(f"pretrained@nodes=3000000{more}") for more in ("", ",correction_rate=0"))
    corrected, plain = (selfplay.rank_moves(player, position)[0].score for player in players)
    assert corrected == pytest.approx(plain, abs=0.3)


def test_correction_history_learns_which_way_the_evaluator_is_wrong(checkers):
    """This evaluator always flatters the side to move, so a search of one ply more finds its scores too high."""
    model = selfplay.load_model("pretrained")
    model.phase_bias.data += 0.2

    def corrections(rate):
        searcher = Searcher(model.evaluator(), Limits(nodes=20_000), selectivity=Selectivity(correction_rate=rate))
        searcher.think(checkers.start(), 0, state := searcher.new_state(checkers))
        return state.searches["corrections"][0]

    assert corrections(0.004).sum() < -0.1
    assert not corrections(0).any()


def test_aspiration_windows_change_the_work_and_not_the_score(checkers, random_positions):
    plain = "futility_depth=0,probcut_margin=10,razoring_margin=100,iir_depth=64,lmp_moves=4096,lmr_base=-8,table=off"
    narrow, wide = (
        [
            selfplay.load_player(f"pretrained@depth=6,selective=on,{plain},correction_rate=0,aspiration={width}").think(
                each, 0
            )
            for each in random_positions(checkers, 20)
        ]
        for width in (0.01, 0)
    )
    assert [each.score for each in narrow] == pytest.approx([each.score for each in wide], abs=1e-5)
    assert [each.nodes for each in narrow] != [each.nodes for each in wide]


def test_it_is_on_only_under_a_budget_unless_told(checkers, seed):
    def nodes(options, hurried=False):
        player = selfplay.load_player(f"pretrained@depth=9{options}")
        return (player.at_most(10**6) if hurried else player).think(checkers.start(), seed).nodes

    assert nodes("") == nodes(",selective=off") > 2 * nodes(",selective=on")
    assert nodes(",nodes=99999999") < nodes(",nodes=99999999,selective=off") / 2
    assert nodes("", hurried=True) == nodes(",ms=1000000,selective=off")


def test_within_a_game_a_search_builds_on_the_last(checkers, random_positions, seed):
    player, first, again = selfplay.load_player("pretrained@depth=9,nodes=1000000"), [], []
    for position in random_positions(checkers, 40, seed):  # one search alone can be unlucky
        with player.for_one_game() as seated:
            first.append(seated.think(position, seed).nodes)
            again.append(seated.think(position, seed).nodes)
    assert sum(again) < 0.9 * sum(first)
    assert player.think(position, seed).nodes == first[-1]


@pytest.mark.slow
@pytest.mark.parametrize(("game", "games"), [("checkers", 300), ("chess", 80)])
def test_it_beats_the_plain_search_at_equal_nodes(seed, game, games):
    players = ("pretrained@nodes=2000", "pretrained@nodes=2000,selective=off")
    assert selfplay.play_match(*players, game=game, games=games, seed=seed).score > 0.55


@pytest.mark.parametrize("option", Selectivity.flags())
def test_each_threshold_is_an_option_that_changes_the_search(option):
    game, depth = ("chess", 5) if option == "quiescence_plies" else ("checkers", 13)
    game, depth = ("backgammon", 2) if option.startswith("candidate") else (game, depth)
    game, depth = ("hex-9-swap", 7) if "policy" in option else (game, depth)
    game, depth = ("connect4-4x4", 14) if option.startswith("solving") else (game, depth)
    name = "heuristic" if option.startswith("solving") else "pretrained"

    def nodes(value):
        player = selfplay.load_player(f"{name}@depth={depth},selective=on,{option}={value}", game)
        start = player.game.start()
        return player.think(start.play("43") if start.chances() else start, 0).nodes

    default = getattr(Selectivity(), option)
    others = {"quiescence_plies": 0, "iir_depth": 9, "candidates": 1, "candidate_margin": 0.01, "razoring_margin": 0}
    assert nodes(default) != nodes((others | {"solving_moves": 0}).get(option, 2 * default))
    with pytest.raises(selfplay.SelfplayError, match=f"{option} must be"):
        nodes(-9)


@pytest.mark.slow
def test_a_games_own_thresholds_apply_unless_the_player_sets_them():
    chess = selfplay.load_game("chess")
    options = selfplay.load_player("pretrained@ms=1,lmr_base=2", chess).searcher.options(chess)
    assert options["lmr_base"] == 2
    assert options["lmr_growth"] == chess.selectivity["lmr_growth"] != Selectivity().lmr_growth
    assert Searcher(chess.hand_weighted["material"].evaluator()).options(chess)["lmr_growth"] == options["lmr_growth"]


def test_exchange_evaluation_saves_nodes_but_stays_out_of_the_plain_search():
    def nodes(options):
        player = selfplay.load_player(f"pretrained@{options}", "chess")
        return player.think(player.game.parse(MIDDLE_GAME), 0).nodes

    assert nodes("depth=6,selective=on") < nodes("depth=6,selective=on,exchanges=off")
    assert nodes("depth=2") == nodes("depth=2,exchanges=off")


@pytest.mark.slow
def test_it_solves_most_of_the_win_at_chess_problems(data):
    player, solved = selfplay.load_player("pretrained@nodes=100000", "chess"), 0
    for line in data("chess/win_at_chess_test.epd").read_text().splitlines()[:100]:
        position, answers = player.game.parse(line), line.partition(" bm ")[2].partition(";")[0].split()
        solved += position.play(player.think(position, 0).move) in map(position.play, answers)
    assert solved > 70


def test_an_only_move_is_played_quickly_and_with_a_believable_score(checkers):
    player, drawn = (
        selfplay.load_player("pretrained@nodes=300000"),
        checkers.parse("B:W5,14,18,26,27,28:B1,15,16,20,25"),
    )
    thought = player.think(drawn)
    assert len(drawn.moves()) == 1
    assert thought.nodes <= 300_000 / 8
    assert abs(thought.score) < 0.5 < selfplay.load_player("pretrained@depth=1").think(drawn).score


@pytest.mark.parametrize(
    ("game", "options", "buckets"),
    [("checkers", "depth=6", 2**8), ("chess", "depth=6", 2**14), ("checkers", "hash=3", 2**15)],
)
def test_the_table_fits_the_game_or_has_the_size_asked_for(game, options, buckets):
    player = selfplay.load_player(f"material@{options}", game)
    assert player.searcher.new_state(player.game).table_buckets == buckets


def test_helper_threads_fill_the_table_of_the_main_search(checkers):
    searcher = selfplay.load_player("heuristic@nodes=3000000,threads=3").searcher
    state = searcher.new_state(checkers)
    thought = searcher.think(checkers.start(), 0, state)
    assert len(set(state.searches["table_at"])) == 1
    assert (state.searches["nodes"] > 1_000).all()
    assert thought.nodes == state.searches["nodes"].sum()
    assert searcher.think(checkers.parse("B:WK4:BK14,K15"), 0, state).score > MAX_EVALUATION


def test_threads_change_nothing_under_a_depth_limit_alone(checkers):
    one, four = (selfplay.load_player(f"heuristic@depth=8,threads={count}") for count in (1, 4))
    assert one.think(checkers.start(), 0) == four.think(checkers.start(), 0)


@pytest.mark.slow
def test_a_policy_beats_the_same_network_without_ordering_at_equal_nodes(seed):
    players = ("pretrained@nodes=1000", "pretrained@nodes=1000,ordering=off")
    assert selfplay.play_match(*players, game="hex-9-swap", games=100, seed=seed).score > 0.6
