"""The product as a newcomer gets it."""

import json
import re
import subprocess
import sys

import pytest

import selfplay


def test_the_python_examples_in_the_docs_run(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(root / "examples")
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    examples = [code for page in pages for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)]
    assert len(examples) >= 2
    for code in examples:
        exec(code, {})


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_trains(root, tmp_path, python, source):
    site, work = tmp_path / "site", tmp_path / "work"
    requirement = f"git+{root.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, root], check=True, capture_output=True)
        (requirement,) = tmp_path.glob("*.whl")
    installed = python("-m", "pip", "install", "--no-deps", "--target", site, requirement)
    assert installed.returncode == 0, installed.stderr
    (work / "models").mkdir(parents=True)
    (work / "search.py").write_text("raise SystemExit('the wrong one')")

    def run(*args):
        result = python(*args, cwd=work, PYTHONPATH=site)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert str(site) in python("-c", "import selfplay; print(selfplay.__file__)", PYTHONPATH=site).stdout
    best = json.loads(run("-m", "selfplay.train", "checkers", "--generations", "1", "--json"))["best"]
    assert json.loads(run(site / "bin/selfplay", "arena", "pretrained", best, "--json"))["score"] > 0.9


@pytest.mark.slow
def test_the_default_run_beats_the_yardsticks_and_its_younger_self(tmp_path):
    run = selfplay.run_training("checkers", out=tmp_path, seed=7)
    assert selfplay.play_match(run.best, "material", games=400).score >= 0.92
    assert selfplay.play_match(run.best, "heuristic", games=400).score >= 0.70
    assert selfplay.play_match(run.best, tmp_path / "gen-0020.safetensors", games=400).elo_low > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tictactoe", "grundy-15"])
def test_the_default_run_learns_a_small_game_whole(tmp_path, name):
    best = selfplay.run_training(name, out=tmp_path).best
    assert selfplay.verify_player(best, depth=1).grade.optimal_share == 1
