import errno
import itertools
import json
import os
import pathlib
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from runs import repeatable_curves, train, weights

import selfplay
from search.errors import CheckpointError
from selfplay.matches.scoresheet import Scoresheet
from selfplay.players.checkpoints import numbered_checkpoints
from selfplay.training.learners import gradient
from selfplay.training.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("quick_pictures")

BRIEF = {"generations": 2, "yardstick_games": 0, "title_games": 0, "depth": 1}


def assert_same_run(folder, whole):
    assert weights(folder) == weights(whole)
    assert repeatable_curves(folder) == repeatable_curves(whole)
    assert sorted(path.name for path in folder.glob("*.safetensors")) == sorted(
        p.name for p in whole.glob("*.safetensors")
    )


def resume_or_start(folder, **settings):
    return train(folder, **settings, resume=RunFolder(folder).holds_run)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")], ids=repr)
@pytest.mark.slow
def test_a_fault_at_each_step_of_saving_loses_nothing(tmp_path, monkeypatch, fault):
    train(tmp_path / "whole", **BRIEF)
    for nth in itertools.count(1):
        folder, steps = tmp_path / str(nth), itertools.count(1)

        def failing(step, steps=steps, nth=nth):
            def maybe(*arguments):
                if next(steps) == nth:
                    raise fault
                return step(*arguments)

            return maybe

        with monkeypatch.context() as patch:
            for owner, name in ((os, "fsync"), (os, "write"), (pathlib.Path, "replace")):
                patch.setattr(owner, name, failing(getattr(owner, name)))
            try:
                train(folder, **BRIEF)
            except (KeyboardInterrupt, selfplay.SelfplayError) as error:
                assert error is fault or "No space left" in str(error)
        if next(steps) <= nth:
            break
        resume_or_start(folder, **BRIEF)
        assert_same_run(folder, tmp_path / "whole")
    assert nth > 25


@pytest.mark.parametrize("damage", ["cut", "flipped", "gone", "counter"])
def test_a_damaged_state_falls_back_to_the_one_before_and_says_so(tmp_path, caplog, damage):
    train(tmp_path / "whole", **BRIEF | {"generations": 3})
    state = train(tmp_path / "run", **BRIEF).folder / "state.safetensors"
    sound = state.read_bytes()
    state.unlink()
    if damage != "gone":
        spoilt = {"cut": sound[:-9], "flipped": sound[:-4] + bytes([sound[-4] ^ 1]) + sound[-3:]}
        state.write_bytes(spoilt.get(damage) or sound.replace(b'"generation\\": 2', b'"generation\\": 3'))
    selfplay.run_training(tmp_path / "run", resume=True, generations=3)
    assert "Going back to the state of generation 1" in caplog.text
    assert_same_run(tmp_path / "run", tmp_path / "whole")


def test_a_state_from_a_later_release_is_not_taken_for_damage(tmp_path):
    state = train(tmp_path, **BRIEF).folder / "state.safetensors"
    state.write_bytes(state.read_bytes().replace(b'version\\": 3', b'version\\": 9'))
    with pytest.raises(CheckpointError, match="upgrade"):
        selfplay.run_training(tmp_path, resume=True)


def test_a_loss_that_turns_nan_stops_the_run_before_anything_is_saved(tmp_path, monkeypatch):
    train(tmp_path, **BRIEF)
    before = weights(tmp_path), repeatable_curves(tmp_path)
    monkeypatch.setattr(gradient, "descend", lambda *_: np.nan)
    with pytest.raises(selfplay.SelfplayError, match="diverged in generation 3: learning/loss"):
        selfplay.run_training(tmp_path, resume=True, generations=5)
    assert (weights(tmp_path), repeatable_curves(tmp_path)) == before


def test_old_checkpoints_are_thinned(tmp_path):
    folder = RunFolder(tmp_path)
    for generation in range(1_401):
        folder.save_champion(SimpleNamespace(save=Path.touch), generation)
    assert sorted(numbered_checkpoints(folder.path)) == [
        *range(10),
        *range(10, 100, 10),
        *range(100, 1_001, 100),
        *range(1_310, 1_401, 10),
    ]


@pytest.mark.parametrize("players", [["heuristic", "material"], ["heuristic", "material", "random"]], ids=len)
def test_a_match_or_a_tournament_goes_on_from_its_journal(command, tmp_path, monkeypatch, players):
    arena = ["arena", *players, "--games", "12", "--depth", "2", "--unbalanced", "--json", "--record"]
    whole, add, calls = command(*arena, "whole.pdn")[1], Scoresheet.add, itertools.count()
    arena += ["parts.pdn", "--journal", "journal"]

    def interrupted(sheet, pair):
        if next(calls) == 4:
            raise KeyboardInterrupt
        add(sheet, pair)

    monkeypatch.setattr(Scoresheet, "add", interrupted)
    assert command(*arena)[0] == 130
    os.truncate(tmp_path / "journal", (tmp_path / "journal").stat().st_size - 5)
    assert command(*arena)[1] == whole
    assert (tmp_path / "parts.pdn").read_text() == (tmp_path / "whole.pdn").read_text()

    monkeypatch.setattr(
        "selfplay.matches.schedule.Schedule.play", lambda *_, **__: 1 / 0
    )  # there is nothing left to play
    assert json.loads(command(*arena)[1])["games"] == json.loads(whole)["games"]
    assert "begun with seed 0, not 1" in command(*arena, "--seed", "1")[2]
    assert "not an arena journal" in command(*arena[:-1], "whole.pdn")[2]


def test_journal_version_1_opens(root, tmp_path):
    journal = shutil.copy(root / "tests/fixtures/journal-v1.jsonl", tmp_path)
    match = selfplay.play_match("heuristic", "random", game="tictactoe", games=4, journal=journal)
    assert (match.games, match.losses) == (4, 0)


def launch(*flags, **options):
    command = [sys.executable, "-m", "selfplay.train", *map(str, flags)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def await_file(path, process):
    while not path.exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


@pytest.mark.slow
def test_killed_at_random_moments_every_method_ends_as_if_undisturbed(tmp_path, method):
    """Nine kills for each of methods."""
    rng, folder = random.Random(0), tmp_path / "killed"
    train(folder, **method, generations=2, depth=1, measure_every=2)

    def await_save(process, name):
        """Returns the seconds until the file was replaced."""
        began, before = time.monotonic(), (folder / name).stat().st_mtime_ns
        while (folder / name).stat().st_mtime_ns == before:
            assert process.poll() is None, process.communicate()
            time.sleep(0.001)
        return time.monotonic() - began

    for kill in range(9):
        process = launch(folder, "--resume", "--generations", 10_000, "--workers", 1 + kill % 2)
        await_save(process, "state.safetensors")  # as it resumes
        if kill % 3:
            await_save(process, "state-before.safetensors")
            time.sleep(rng.random() * await_save(process, "state-before.safetensors"))
        else:
            time.sleep(rng.uniform(0, 0.02))
        process.kill()
        process.communicate()
    last = RunFolder(folder).load()[0].generation + 1
    assert last > 3
    selfplay.run_training(folder, resume=True, generations=last)
    train(tmp_path / "whole", **method, generations=last, depth=1, measure_every=2)
    assert weights(folder) == weights(tmp_path / "whole")
    curves = repeatable_curves(folder)
    assert {tag: curves[tag] for tag in curves.keys() - {"piece_values"}} == repeatable_curves(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.posix
def test_a_signal_ends_even_a_deep_search_and_leaves_a_run_that_opens(tmp_path, stop):
    process = launch("checkers", "--depth", 40, "--yardstick-games", 0, "--out", tmp_path)
    await_file(tmp_path / "settings.toml", process)
    time.sleep(1)
    process.send_signal(stop)
    assert "Stopped and saved at generation 0" in process.communicate(timeout=60)[0]
    assert (process.returncode, RunFolder(tmp_path).load()[0].generation) == (130, 0)


@pytest.mark.slow
@pytest.mark.posix
def test_a_real_refusal_to_write_gets_a_clear_error_and_leaves_the_last_state(tmp_path):
    import resource

    train(tmp_path, **BRIEF)
    before = weights(tmp_path)
    process = launch(
        tmp_path,
        "--resume",
        "--generations",
        3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    errors = process.communicate()[1]
    assert (process.returncode, "error: cannot write" in errors, "Traceback" in errors) == (2, True, False)
    assert weights(tmp_path) == before


@pytest.mark.slow
def test_two_first_launches_at_once_and_one_with_no_cache_agree(python, tmp_path):
    (tmp_path / "file").touch()

    def match(cache):
        return python(
            "-m",
            "selfplay.arena",
            "material",
            "random",
            "--games",
            4,
            "--json",
            SELFPLAY_CACHE=cache,
            NUMBA_CACHE_DIR="",
        )

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(match, [tmp_path / "cache"] * 3 + [tmp_path / "file" / "no folder can be here"]))
    assert [(each.returncode, each.stdout) for each in results] == [(0, results[0].stdout)] * 4
