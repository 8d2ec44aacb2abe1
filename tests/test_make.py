"""make.py, with a stand-in for the programs that it starts."""

import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def make(root, tmp_path, monkeypatch):
    """Run a task in an empty clone, and return its status and its commands. Those with a word in `failing` fail."""
    for name in ("make.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(root / name, tmp_path)
        os.utime(tmp_path / name, (0, 0))
    monkeypatch.delenv("VENV", raising=False)
    script = runpy.run_path(str(tmp_path / "make.py"))["main"].__globals__

    def run_task(*arguments, failing=(), platform="linux"):
        commands = []

        def run(*command):
            commands.append(command)
            if command[1:3] == ("-m", "venv"):
                pip = Path(script["program"](Path(command[3]), "pip"))
                pip.parent.mkdir(parents=True)
                pip.touch()
            return int(any(word in failing for word in command))

        script.update(run=run, sys=SimpleNamespace(**{**vars(sys), "platform": platform}))
        monkeypatch.setattr(sys, "argv", ["make.py", *arguments])
        return script["main"](), commands

    return run_task


@pytest.mark.parametrize(("platform", "python"), [("darwin", "bin/python"), ("win32", "Scripts/python.exe")])
def test_it_installs_the_pins_and_trains(make, tmp_path, platform, python):
    status, (_, install, train) = make("train", "--seed", "3", platform=platform)
    assert (status, install[-4:]) == (0, ("-c", "constraints.txt", "-e", "."))
    assert train == (str(tmp_path / ".venv" / python), "-m", "selfplay.train", "checkers", "--seed", "3")


def test_it_installs_again_only_when_something_is_missing(make, tmp_path):
    def installs(task):
        return [command[-1] for command in make(task)[1] if "install" in command]

    assert [installs(task) for task in ("train", "train", "test", "lint")] == [["."], [], [".[dev]"], []]
    os.utime(tmp_path / "constraints.txt", (2**31 - 1, 2**31 - 1))
    assert installs("test") == [".[dev]"]


def test_pins_without_wheels_give_way_to_the_ranges(make, capsys):
    status, (_, pinned, ranged, tests) = make("test", failing=["constraints.txt"])
    assert (status, "-c" in pinned, "-c" in ranged, tests[-1]) == (0, True, False, "pytest")
    assert "Trying the ranges" in capsys.readouterr().err


def test_a_failed_install_is_explained_and_tried_again_next_time(make):
    with pytest.raises(SystemExit, match="could not install"):
        make("train", failing=["install"])
    assert "install" in make("train")[1][0]


def test_the_first_failed_check_fails_the_task_in_the_environment_that_venv_names(make, tmp_path, monkeypatch):
    monkeypatch.setenv("VENV", str(tmp_path / "other"))
    status, commands = make("lint", failing=["format"])
    assert (status, commands[-1]) == (1, (str(tmp_path / "other/bin/ruff"), "format", "--check", "."))


@pytest.mark.posix
@pytest.mark.parametrize("stop", ["Ctrl-C", "SIGTERM"])
def test_a_stopped_command_has_time_to_save(root, stop):
    child = """
import signal, time
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    print("started", flush=True)
    time.sleep(30)
except KeyboardInterrupt:
    time.sleep(0.6)
    print("saved")
"""
    command = [sys.executable, "-c", "import make, sys; make.run(*sys.argv[1:])", sys.executable, "-c", child]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True, start_new_session=True) as parent:
        assert parent.stdout.readline() == "started\n"
        os.killpg(parent.pid, signal.SIGINT) if stop == "Ctrl-C" else parent.terminate()
        assert parent.stdout.read() == "saved\n"
