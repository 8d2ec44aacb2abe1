import csv
import json
import shutil
from unittest import mock

import numpy as np
import pytest
import scipy.stats
from runs import weights
from scipy.stats import ttest_ind

import selfplay
from selfplay.training.studies import run as study_run
from selfplay.training.studies.plan import Plan
from selfplay.training.studies.result import Summary, _verdict

pytestmark = pytest.mark.usefixtures("quick_pictures")

STUDY = """
game = "checkers"
games = 24
seeds = [3, 4]
points = 2
match-games = 4
match_depth = 1
opponents = ["random"]

[settings]
model = "mlp"
hidden = 4
depth = 1

[arms.td]
method = "td"
generation-games = 12

[arms."es, small"]
method = "evolve"
population = 6
broods = 1
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def test_a_study_reports_the_scores_of_ordinary_runs_with_students_interval(file, command, tmp_path):
    status, printed, _ = command("study", str(file), "--json")
    report = json.loads(printed)
    with open(report["csv"], encoding="utf-8-sig") as table:  # noqa: PTH123
        rows = list(csv.DictReader(table))
    assert status == 0
    assert [(row["arm"], row["seed"], row["games"]) for row in rows] == [
        (arm, seed, games) for arm in ("td", "es, small") for seed in "34" for games in ("12", "24")
    ]
    settings = {"method": "td", "model": "mlp", "hidden": 4, "depth": 1, "generation_games": 12, "yardstick_games": 0}
    alone = selfplay.run_training(out="alone", seed=4, games=24, **settings)
    assert alone.best.read_bytes() == (tmp_path / report["folder"] / "td/seed-4/best.safetensors").read_bytes()
    assert float(rows[3]["score"]) == selfplay.play_match(alone.best, "random", games=4, depth=1, seed=4).score
    assert (tmp_path / report["figure"]).read_bytes().startswith(b"\x89PNG")
    assert "es, small" in (tmp_path / report["table"]).read_text()


def test_the_interval_over_seeds_is_students():
    from selfplay.training.studies.result import Point, _summary

    scores = [0.52, 0.61, 0.55, 0.58]
    summary = _summary("a", "b", 1, [Point(1, 1, 1.0, {"b": score}) for score in scores])
    expected = scipy.stats.ttest_1samp(scores, 0).confidence_interval()
    assert (summary.score_low, summary.score_high) == pytest.approx(tuple(expected))
    assert np.isnan(_summary("a", "b", 1, [Point(1, 1, 1.0, {"b": 0.5})]).score_low)


def test_the_differences_include_what_a_method_changes_silently(file, command):
    file.write_text("minutes = 1\n[arms.a]\nmethod = 'td'\n[arms.b]\nmethod = 'fogel'")
    differences = json.loads(command("study", str(file), "--dry-run", "--json")[1])["differences"]
    assert differences["model"] == {"a": "nnue", "b": "blondie24"}
    assert differences["depth"] == {"a": 2, "b": 4}
    assert differences["generation_games"] == {"a": 0, "b": None}
    assert "match_depth" not in differences


def test_a_stopped_study_resumes_to_the_same_result_and_refuses_other_terms(file, tmp_path, monkeypatch):
    file.write_text(STUDY.replace("[3, 4]", "1"))
    whole, play_match, calls = selfplay.run_study(file, out=tmp_path / "whole"), study_run.play_match, []

    def stop_once(*args, **options):
        calls.append(args)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return play_match(*args, **options)

    monkeypatch.setattr(study_run, "play_match", stop_once)
    assert selfplay.run_study(file, out=tmp_path / "parts").interrupted
    resumed = selfplay.run_study(file, out=tmp_path / "parts")
    assert len(calls) == 2 + len(whole.untrained) + len(whole.rows)  # the first point is measured again
    assert resumed.untrained[0].by_seed == whole.untrained[0].by_seed
    assert [row | {"seconds": 0} for row in resumed.rows] == [row | {"seconds": 0} for row in whole.rows]
    assert weights(tmp_path / "whole/td/seed-0") == weights(tmp_path / "parts/td/seed-0")
    assert "<img" in resumed._repr_html_()
    for old, new, name in (("depth = 1\n\n", "depth = 2\n\n", "depth 1"), ("games = 24", "games = 48", "games 24")):
        file.write_text(STUDY.replace("[3, 4]", "1").replace(old, new))
        with pytest.raises(selfplay.SelfplayError, match=name):
            selfplay.run_study(file, out=tmp_path / "parts")


def test_a_budget_of_time_counts_what_a_run_has_already_spent(file, tmp_path):
    file.write_text(STUDY.replace("games = 24", "minutes = 0.01").replace("[3, 4]", "1"))
    with mock.patch.object(study_run, "run_training", wraps=study_run.run_training) as run_training:
        rows = selfplay.run_study(file, out=tmp_path / "out").rows
    expected = [minutes for row in rows[::2] for minutes in (0.01, max(0.01 - row["seconds"] / 60, 0))]
    assert [call.kwargs["minutes"] for call in run_training.call_args_list] == pytest.approx(expected)
    assert [call.kwargs["pause_at"] for call in run_training.call_args_list] == [0.5, 1, 0.5, 1]
    assert len(rows) == 4
    assert all(row["games"] for row in rows)


def test_arms_meet_the_first_at_equal_time_in_another_game(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    terms = 'games = 8\nseeds = 1\nmatch_games = 4\nmatch_ms = 0.1\nopponents = ["first arm"]\n'
    file.write_text(f"{terms}[arms.one]\nhidden = 4\n[arms.two]\nhidden = 8")
    with pytest.raises(selfplay.SelfplayError, match="set points = 1"):
        selfplay.run_study(file)
    file.write_text(f"points = 1\n{file.read_text()}")
    with mock.patch.object(study_run, "play_match", wraps=study_run.play_match) as play_match:
        result = selfplay.run_study(file, game="connect4")
    (call,) = play_match.call_args_list
    assert result.folder.name == f"{file.stem}-connect4-study"
    assert [path.parts[-3] for path in call.args] == ["two", "one"]
    assert (call.kwargs["ms"], call.kwargs["game"], result.rows[0]["score"]) == (0.1, "connect4", 0.5)


def test_stored_measurements_of_version_1_are_reported_without_training_again(root, tmp_path):
    shutil.copytree(root / "tests/fixtures/study-1", tmp_path, dirs_exist_ok=True)
    stored = tmp_path / "td/seed-0/measurements.json"
    (row,) = selfplay.run_study(tmp_path / "study.toml", out=tmp_path).rows
    assert (row["games"], row["score"]) == (20, json.loads(stored.read_text())["points"][0]["scores"]["random"])
    assert list(stored.parent.iterdir()) == [stored]
    stored.write_text(stored.read_text()[:-9])
    with pytest.raises(selfplay.CheckpointError, match="damaged"):
        selfplay.run_study(tmp_path / "study.toml", out=tmp_path)


def test_a_study_goes_on_with_the_gating_that_was_the_default_when_it_began(root, tmp_path):
    shutil.copytree(root / "tests/fixtures/study-1", tmp_path, dirs_exist_ok=True)
    stored = tmp_path / "td/seed-0/measurements.json"
    stored.write_text(stored.read_text().replace('"title_games": 120', '"title_games": 0'))
    assert len(selfplay.run_study(tmp_path / "study.toml", out=tmp_path).rows) == 1


def test_the_results_of_a_release_that_did_not_list_them_are_set_aside(root, tmp_path):
    shutil.copytree(root / "tests/fixtures/study-1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "table.txt").write_text("old")
    text = selfplay.run_study(tmp_path / "study.toml", out=tmp_path).text()
    assert [(tmp_path / name).read_text() for name in ("earlier-table.txt", "table.txt")] == ["old", f"{text}\n"]


def test_a_setting_that_is_taken_out_of_the_file_is_no_earlier_default(file):
    file.write_text(STUDY.replace("[3, 4]", "1").partition('[arms."es')[0])
    selfplay.run_study(file, out=file.parent / "out")
    file.write_text(file.read_text().replace("generation-games = 12", ""))
    with pytest.raises(selfplay.SelfplayError, match="generation_games 12"):
        selfplay.run_study(file, out=file.parent / "out")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("games = 24", "", "one budget"),
        ("games = 24", "games = 24\nminutes = 1", "one budget"),
        ("games = 24", "games = 24\nlearning_rate = 1", r"put it under \[settings\]"),
        ("seeds", "seed", "Did you mean seeds"),
        ("[3, 4]", "[3, 3]", "different numbers"),
        ("[3, 4]", "'3'", "seeds"),
        ('"random"', '"randon"', "Did you mean random"),
        ("match-games = 4", "match-games = 5", "must be even"),
        ("population = 6", "populaton = 6", "arm es, small: .*Did you mean population"),
        ("population = 6", "seed = 6", "cannot set seed"),
        ("hidden = 4", "generations = 4", "cannot set generations"),
        ('"es, small"', '"../out"', "cannot name an arm"),
        ('"es, small"', "TD", "differ only in case"),
        ('"es, small"', "rate0.1", "quote a name with a dot"),
        ("[arms.td]", "[arms.td", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_before_anything_is_trained(old, new, cause, file, tmp_path):
    file.write_text(STUDY.replace(old, new))
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.run_study(file, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_paths_start_at_the_studys_file_and_edited_code_is_noticed(root, file, tmp_path):
    shutil.copy(root / "examples/genetic.py", tmp_path)
    shutil.copy(root / "examples/runaway.py", tmp_path)
    file.write_text("games = 1\nopponents = 'runaway.py@depth=1'\n[arms.ga]\nmethod = 'genetic.py'\n[arms.td]")
    plan = Plan.read(file)
    assert plan.differences()["method"] == {"ga": "genetic.py", "td": "population"}
    before = plan.fingerprint("ga")
    (tmp_path / "genetic.py").write_text((tmp_path / "genetic.py").read_text().replace("< 0.5", "< 0.4"))
    (tmp_path / "runaway.py").write_text((tmp_path / "runaway.py").read_text() + "# edited")
    changed = [name for name, value in Plan.read(file).fingerprint("ga").items() if value != before[name]]
    assert changed == ["hash of method", "hash of opponent runaway.py@depth=1"]


@pytest.mark.parametrize("name", ["examples/thesis.toml", "benchmarks/methods.toml"])
def test_the_studies_in_the_manual_compare_several_arms_over_three_seeds(name, root):
    plan = Plan.read(root / name)
    assert len(plan.arms) > 2
    assert len(plan.seeds) >= 3


def test_the_table_says_whether_an_arm_differs_from_the_best():
    seeds = [0.80, 0.83, 0.82], [0.60, 0.66, 0.61], [0.75, 0.84, 0.80]
    best, far, near = (Summary("a", "b", 1, 0, 0, sum(each) / 3, 0, 1, each) for each in seeds)
    p = ttest_ind(*seeds[:2], equal_var=False).pvalue
    assert [_verdict(each, [best, far]) for each in (best, far)] == ["best", f"worse (p = {p:.2g})"]
    assert _verdict(near, [best, far, near]).startswith("no clear difference")
