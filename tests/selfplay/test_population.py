"""The default method chooses its design by the results of games."""

import json

import numpy as np
import pytest
import runs
from runs import logged_curves, train

import selfplay
from selfplay.training.budget import DEFAULT_WORK, Stage
from selfplay.training.learners import breeding, contests
from selfplay.training.learners.genes import children_of, design_text, may_grow, mutated, thresholds_of
from selfplay.training.learners.pool import Individual, Pool
from selfplay.training.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("quick_pictures")

END_OF_ROUND = 99  # as a pool's age


def learner_of(**given):
    return runs.learner_of(**{**runs.shape_of_pretrained(), "depth": 1, "population": 2, **given})


def first_pool(learner):
    return Pool.of(learner.start(np.random.default_rng(0)).state, {})


def individual(design, strength):
    """It is `pretrained` if its strength is 1, and knows nothing if that is 0."""
    weights = strength * selfplay.load_model("pretrained").vector()
    return Individual(design, weights, weights)


def after_round(learner, strengths, seed):
    pool = first_pool(learner)
    pool.siblings = [individual(each.design, strength) for each, strength in zip(pool.siblings, strengths, strict=True)]
    pool.age = END_OF_ROUND
    return Pool.of(learner.step(pool.as_state(), 1, np.random.default_rng(seed)).state, {})


@pytest.mark.parametrize("strengths", [(1, 0), (0, 1)])
def test_the_winner_of_a_pair_passes_on_its_gene(seed, strengths):
    with learner_of(generation_games=120, learning_rate=0, genes="weight_decay", weight_decay=0.03) as learner:
        assert [each.design["weight_decay"] for each in first_pool(learner).siblings] == [0.09, 0.01]
        pool = after_round(learner, strengths, seed)
    assert pool.parent["weight_decay"] == (0.09 if strengths[0] else 0.01)
    assert all(np.array_equal(each.weights, individual({}, 1).weights) for each in pool.siblings)


def test_equal_siblings_seldom_move_a_gene_unless_selection_is_by_chance(seed):
    def moved(selection):
        with learner_of(generation_games=48, learning_rate=0, genes="weight_decay", selection=selection) as learner:
            return np.mean([after_round(learner, (1, 1), seed + n).parent["weight_decay"] != 0.03 for n in range(10)])

    assert moved("results") < 0.45
    assert moved("chance") == 1


def test_siblings_that_race_learn_from_their_own_games_and_a_third_from_all(seed):
    with learner_of(generation_games=60, genes="depth", epochs=1) as learner:
        pool, calls, fit = first_pool(learner), [], learner.tools.fit_designs
        learner.tools.fit_designs = lambda lessons, *more: calls.append(lessons) or fit(lessons, *more)
        with learner.tools.counting() as counts:
            learner.step(pool.as_state(), 1, np.random.default_rng(seed))
    assert [network.design["depth"] for network, _, _ in calls[0]] == [2, 1, 1]
    deep, shallow, both = (lesson.played for _, lesson, _ in calls[0])
    assert (counts.games, deep + shallow) == (60, both)
    assert deep < shallow  # they got equal work


def test_each_member_learns_with_its_own_rate_and_decay(seed):
    def moves(gene, **given):
        with learner_of(generation_games=24, batch_size=32, genes=gene, **given) as learner:
            pool = first_pool(learner)
            after = Pool.of(learner.step(pool.as_state(), 1, np.random.default_rng(seed)).state, {})
        return pool.siblings[0].weights, *(each.weights for each in after.siblings)

    before, fast, slow = moves("learning_rate", learning_rate=1e-4)
    assert np.abs(fast - before).mean() / np.abs(slow - before).mean() == pytest.approx(4, rel=0.3)
    before, shrunk, kept = moves("weight_decay", weight_decay=0.1)
    assert np.linalg.norm(shrunk) < 0.98 * np.linalg.norm(kept)


def contest(learner, leader, rivals, progress, seed, may_widen=False, run_work=DEFAULT_WORK, **notes):
    learner.tools.stage = Stage(progress, run_work)
    pool = Pool([leader], rivals, leader.design, **{"queue": [], "work": 1.0, "run_work": run_work} | notes)
    return contests.Contests(learner.tools, pool, 70, np.random.default_rng(seed)).hold(leader, may_widen), pool


def test_a_stronger_model_takes_the_lead_and_a_weaker_goes_once_it_stops_gaining(seed):
    with learner_of(rivals="mlp@hidden=4") as learner:
        strong, (weak,) = individual(learner.settings.design(), 1), first_pool(learner).rivals
        leader, pool = contest(learner, weak, [strong], 0.3, seed)
        assert (leader, [each.design["model"] for each in pool.rivals]) == (strong, ["mlp"])
        stays = [
            bool(contest(learner, strong, [weak], progress, seed, leads={"mlp 4": past})[1].rivals)
            for progress, past in ((0.3, [-300, -300, -300]), (0.05, [-300, -300, -300]), (0.3, [-9e3, -9e3, -300]))
        ]
    assert stays == [False, True, True]


def test_members_meet_at_equal_cost_and_with_their_own_thresholds():
    with learner_of() as learner:
        designs = [{"model": "nnue", "hidden": 32}, {"model": "nnue", "hidden": 1024}, {"model": "conv", "hidden": 64}]
        tools, rng = learner.tools, np.random.default_rng(0)
        small, wide, conv = (
            tools.player(Individual(each | {"margins": 2}, *[tools.random_weights(rng, each)] * 2).player, 1, work=1e-3)
            for each in designs
        )
    assert small.searcher.limits.nodes > 1.5 * wide.searcher.limits.nodes > 1.5 * conv.searcher.limits.nodes
    assert small.searcher.selectivity.futility_margin == 0.18


def test_thresholds_that_prune_far_too_much_are_loosened(seed):
    with learner_of() as learner:
        leader = individual(learner.settings.design() | {"reductions": 1.0}, 1)
        duel, rng = learner.tools.duel, np.random.default_rng(seed)

        def rigged(up, down, *arguments, **options):
            """The one that reduces more is blind, which no real threshold would show in so few games."""
            assert (up.design["reductions"], down.design["reductions"]) == (2, 0.5)
            return duel(up.with_weights(0 * up.weights), down, arguments[0], 1, rng, **options)

        learner.tools.duel = rigged
        after, pool = contest(learner, leader, [], 0.5, seed, queue=["reductions", "margins"], work=10.0)
    assert (after.design["reductions"], pool.queue) == (0.71, ["margins", "reductions"])


def test_a_long_run_may_grow_a_wider_child_that_plays_as_its_parent(seed, random_positions, checkers):
    with learner_of() as learner:
        leader = individual(learner.settings.design(), 1)
        assert not contest(learner, leader, [], 0.1, seed, may_widen=True)[1].rivals
        (child,) = contest(learner, leader, [], 0.1, seed, may_widen=True, run_work=200 * DEFAULT_WORK)[1].rivals
        narrow, wide = (learner.tools.model(each.player) for each in (leader, child))
    assert wide.settings.hidden == 2 * narrow.settings.hidden
    rows = narrow.inputs(random_positions(checkers, 20))
    assert wide(rows).tolist() == pytest.approx(narrow(rows).tolist(), abs=1e-4)


def test_genes_mutate_within_their_limits():
    design = {"model": "conv", "hidden": 32, "depth": 1, "nodes": 40, "trace_decay": 0.8, "noise": 0.3}
    assert [mutated(design, "trace_decay", steps)["trace_decay"] for steps in (1, -1, -9)] == [0.9, 0.6, 0]
    assert [mutated(design, "nodes", steps)["nodes"] for steps in (0.5, -9)] == [57, 4]
    assert mutated(design, "noise", 1)["noise"] == 0.3
    assert [each["depth"] for each in children_of(design, "depth", False)] == [2, 1]
    assert [each["depth"] for each in children_of(design | {"depth": 2}, "depth", True)] == [3, 2]
    assert [may_grow(design, 2 * seconds) for seconds in (120, 3_600)] == [False, True]


def test_what_the_user_gives_is_pinned_except_the_rate():
    def evolving(game="checkers", **given):
        settings = selfplay.training_settings(game, **given)
        return set(settings["genes"].split()), settings["rivals"].partition("@")[0]

    genes, rivals = evolving()
    assert ({"hidden", "depth", "trace_decay", "noise", "margins"} <= genes, rivals) == (True, "conv")
    assert evolving(depth=3, noise=0.1, learning_rate=0.1) == (genes - {"depth", "nodes", "noise"}, "conv")
    assert evolving(model="mlp") == (genes, "")
    assert evolving(hidden=64) == (genes - {"hidden"}, "")
    assert evolving(population=1) == evolving("tictactoe") == (set(), "")
    assert evolving(genes="noise", noise=0.1) == ({"noise"}, "conv")


@pytest.mark.slow
def test_a_rival_of_another_model_can_become_champion_and_the_run_resumes_exactly(tmp_path, seed):
    # A network that can hardly learn, against one that can.
    settings = {"learning_rate": 1e-9, "rivals": "nnue-shared@hidden=8,learning_rate=0.01", "genes": "noise depth"}
    settings |= {"generation_games": 1_200, "batch_size": 64, "yardstick_games": 2, "measure_every": 4, "seed": seed}
    train(tmp_path / "whole", "connect4", generations=13, **settings)
    train(tmp_path / "parts", "connect4", generations=7, workers=3, **settings)
    run = selfplay.run_training(out=tmp_path / "parts", resume=True, generations=13, workers=1)
    assert runs.weights(tmp_path / "whole") == runs.weights(tmp_path / "parts")
    assert selfplay.load_model(run.best).name == run.design["model"] == "nnue-shared"


def test_the_summary_names_the_design_and_its_flags_train_it_again(tmp_path, command):
    quick = ("--generations", "1", "--generation-games", "8", "--yardstick-games", "2")
    status, out, _ = command("train", "checkers", "--out", str(tmp_path / "a"), "--margins", "2", "--json", *quick)
    design = json.loads(out)["design"]
    flags = [word for name, value in design.items() for word in (f"--{name.replace('_', '-')}", str(value))]
    status, out, _ = command("train", "checkers", "--out", str(tmp_path / "b"), "--method", "td", *flags, *quick)
    assert status == 0
    assert design_text(design) in " ".join(out.split())
    assert "nnue with 128 units, trained on games at depth 2 with 3% random moves" in design_text(design)
    assert design_text(design).endswith("2 times the usual margins.")


def test_the_champion_plays_with_its_thresholds_unless_told_otherwise(tmp_path, checkers):
    best = train(tmp_path, generations=0, reductions=0.5).best
    own, changed = (selfplay.load_player(f"{best}{more}").searcher.selectivity for more in ("", "@lmr_base=3"))
    assert thresholds_of({"reductions": 0.5}, checkers) == {"lmr_base": 0.25, "lmr_growth": 0.5, "lmr_policy": 0.15}
    assert [(each.lmr_base, each.lmr_growth) for each in (own, changed)] == [(0.25, 0.5), (3, 0.5)]
    assert selfplay.training_settings(init=best)["reductions"] == 0.5


@pytest.mark.slow
def test_selection_repairs_a_rate_that_is_far_too_low_and_nothing_else_does(tmp_path, monkeypatch, seed):
    settings = {"generation_games": 600, "hidden": 32, "generations": 36, "batch_size": 256, "learning_rate": 2e-5}
    settings |= {"title_games": 0, "yardstick_games": 0, "seed": seed, "genes": "learning_rate", "depth": 1}
    selected = train(tmp_path / "selected", **settings).best
    monkeypatch.setattr(breeding, "SIGNIFICANCE", 1e9)
    unselected = train(tmp_path / "unselected", **settings).best
    assert logged_curves(tmp_path / "selected")["design/learning_rate"][-1][1] > 4 * 2e-5
    assert selfplay.play_match(selected, unselected, depth=2, games=300, seed=seed).score > 0.7


@pytest.mark.slow
def test_evolution_finds_that_hex_needs_conv(tmp_path, seed):
    run = selfplay.run_training(
        "hex-9", out=tmp_path, model="nnue", rivals="conv@nodes=40", games=12_000, yardstick_games=0, seed=seed
    )
    first, *_, last = (parent for _, parent, _ in RunFolder(tmp_path).load()[0].learner["notes"]["history"])
    assert (first["model"], last["model"], run.design["model"]) == ("nnue", "conv", "conv")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"rivals": "mpl"}, "Did you mean mlp"),
        ({"rivals": "mlp@width=3"}, "hidden"),
        ({"rivals": "mlp@hidden=0"}, "hidden must be"),
        ({"rivals": "mlp", "population": 1}, "population of 2"),
        ({"genes": "noize"}, "Did you mean noise"),
        ({"genes": ["noise"]}, "one text"),
    ],
)
def test_a_wrong_rival_or_gene_is_named(given, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.training_settings(**given)


def test_td_is_a_population_of_one(tmp_path):
    alike = {"generations": 2, "anneal": 9, "restarts": 4, "parasite_share": 0.25}
    one, td = train(tmp_path / "one", population=1, **alike), train(tmp_path / "td", method="td", **alike)
    assert np.array_equal(*(selfplay.load_model(run.best).vector() for run in (one, td)))
