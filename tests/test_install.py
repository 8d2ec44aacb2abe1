"""The product as a newcomer gets it."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import selfplay


@pytest.mark.slow
def test_the_python_examples_in_the_docs_run(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(root / "examples", tmp_path / "examples")
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    examples = [
        code for page in pages for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]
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
    run("-m", "selfplay.train", "--preset", "champion", "--generations", "0", "--yardstick-games", "0")
    (script,) = site.glob("*/selfplay*.exe" if sys.platform == "win32" else "bin/selfplay")
    assert json.loads(run(script, "arena", "pretrained", best, "--json"))["score"] > 0.9
    run(script, "examples")
    assert files_in(work / "examples") == files_in(root / "examples")
    assert files_in(site / "selfplay" / "pretrained") == files_in(root / "checkpoints" / "pretrained")
    for package in ("search", "models", "selfplay"):
        assert files_in(site / package) >= files_in(root / package)


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in files if "__pycache__" not in path.parts}


def test_the_examples_are_copied_and_an_edited_one_is_kept(root, command):
    assert "pig.py" in command("examples")[1]
    assert files_in(Path("examples")) == files_in(root / "examples")
    Path("examples/pig.py").write_text("mine")
    Path("examples/lunch.csv").unlink()
    assert json.loads(command("examples", "--json")[1])["copied"] == ["lunch.csv"]
    assert Path("examples/pig.py").read_text() == "mine"
    assert Path("examples/lunch.csv").read_bytes() == (root / "examples" / "lunch.csv").read_bytes()
    status, _, error = command("examples", "--out", "examples/pig.py")
    assert (status, "cannot make the folder" in error) == (2, True)


@pytest.mark.slow
def test_the_default_run_beats_the_yardsticks_and_its_younger_self(tmp_path, seed):
    run = selfplay.run_training("checkers", out=tmp_path, seed=seed)
    assert selfplay.play_match(run.best, "material", games=400).score >= 0.96
    assert selfplay.play_match(run.best, "material@depth=8", games=200).score >= 0.88
    assert selfplay.play_match(run.best, "heuristic", games=400).score >= 0.91
    assert selfplay.play_match(run.best, tmp_path / "gen-0020.safetensors", games=400).elo_low > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tictactoe", "grundy-15"])
def test_the_default_run_learns_a_small_game_almost_perfectly(tmp_path, name, seed):
    report = selfplay.verify_player(selfplay.run_training(name, out=tmp_path, seed=seed).best, depth=1)
    assert report.untrained.optimal_share < 0.9 < 0.95 < report.optimal_share


def commands_in_the_docs(root):
    """In the order of the README and its table of pages."""
    readme = (root / "README.md").read_text("utf-8")
    pages = [
        readme,
        *(
            (root / page).read_text("utf-8")
            for page in dict.fromkeys(re.findall(r"^\| \[.*\]\((docs/.*\.md)\)", readme, re.M))
        ),
    ]
    blocks = (block for page in pages for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    lines = (line for block in blocks for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("selfplay ")]


@pytest.mark.slow
def test_the_commands_in_the_docs_work(root, tmp_path, command, monkeypatch):
    """In order, as a reader types them. Runs are cut to a few games, and the board is set up but not served."""
    selfplay.run_training("checkers", generations=20, generation_games=12, title_games=0, yardstick_games=0)
    monkeypatch.setattr("selfplay.interfaces.web.server.serve", lambda *_: None)
    commands = commands_in_the_docs(root)
    assert len(commands) > 40
    for name, *args in commands:
        if any(each in " ".join(args) and not shutil.which(f"/usr/games/{each}") for each in ("stockfish", "gnubg")):
            continue
        shorter = {
            "train": ["--generations", "1", "--yardstick-games", "0"] if "--resume" not in args else ["--minutes", "0"],
            "study": ["--dry-run"],
            "dataset": ["--games", "20"],
            "arena": ["--games", "2"],
            "book": ["--positions", "5"] if "--player" in args else ["--min-games", "1"],
            "tune": ["--games", "16", "--test-games", "2"],
            "verify": ["--positions", "200", "--games", "2", *["--endgames", "3"] * ("--endgames" in args)],
        }
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"11-15\nquit\n")))
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        status, _, errors = command(name, *args, *shorter.get(name, []))
        assert status == 0, (name, args, errors)
