import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch

from models.checkpoint import Checkpoint
from models.registry import CHECKPOINT, new_model
from search.errors import CheckpointError, SelfplayError


@pytest.fixture
def saved(tmp_path, checkers):
    path = tmp_path / "net.safetensors"
    Checkpoint(new_model("mlp", checkers, hidden=3).randomise(np.random.default_rng(0)), {"generation": 7}).save(path)
    return path


def rewrite(path, tensors=(), **changes):
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["selfplay"]) | changes
    del header["checksum"]
    kept = {name: t for name, t in (safetensors.numpy.load_file(path) | dict(tensors)).items() if t is not None}
    safetensors.numpy.save_file(kept, path, {"selfplay": json.dumps(header)})


def test_a_checkpoint_comes_back_whole(saved, checkers):
    checkpoint = Checkpoint.load(saved)
    assert (checkpoint.model.game, checkpoint.model.settings.hidden, checkpoint.origin) == (
        checkers,
        3,
        {"generation": 7},
    )
    assert np.array_equal(
        checkpoint.model.vector(), new_model("mlp", checkers, hidden=3).randomise(np.random.default_rng(0)).vector()
    )


@pytest.mark.parametrize("name", ["plain", "checksum"])
def test_format_version_1_opens_with_and_without_a_checksum(root, tictactoe, name):
    path = root / f"tests/fixtures/checkpoint-v1/{name}.safetensors"
    assert ("checksum" in CHECKPOINT.read_header(path)) == (name == "checksum")
    checkpoint = Checkpoint.load(path, tictactoe)
    weights = checkpoint.model.vector()
    assert checkpoint.origin == {"generation": 7}
    assert np.array_equal(weights, np.arange(len(weights)) / 64)


def test_a_zeroed_end_is_noticed_in_new_and_shipped_checkpoints(saved, root):
    shipped = list((root / "checkpoints/pretrained").glob("*.safetensors"))
    assert shipped
    for whole in [path.read_bytes() for path in (saved, *shipped)]:
        saved.write_bytes(whole)
        Checkpoint.load(saved)
        saved.write_bytes(whole[:-1000] + bytes(1000))
        with pytest.raises(CheckpointError, match="checksum is wrong"):
            Checkpoint.load(saved)


def test_one_wrong_bit_anywhere_is_refused_or_changes_nothing(saved):
    whole, sound, rng = saved.read_bytes(), Checkpoint.load(saved), random.Random(0)
    for place in [*rng.sample(range(len(whole)), 300), whole.index(b": 7") + 2]:
        mangled = bytearray(whole)
        mangled[place] ^= 1 << rng.randrange(3)
        saved.write_bytes(mangled)
        with suppress(CheckpointError):
            loaded = Checkpoint.load(saved)
            assert loaded.origin == sound.origin
            assert np.array_equal(loaded.model.vector(), sound.model.vector())


@pytest.mark.parametrize("length", [0, 4, 20, 400, -1])
def test_a_file_cut_short_is_refused(saved, length):
    saved.write_bytes(saved.read_bytes()[:length])
    with pytest.raises(CheckpointError, match="cut short" if length else "empty"):
        Checkpoint.load(saved)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_text("a shopping list"), "not a safetensors file"),
        (lambda path: torch.save({}, path), "pickle"),
        (lambda path: safetensors.numpy.save_file({"w": np.ones(2)}, path), "another program"),
        (lambda path: safetensors.numpy.save_file({}, path, {"selfplay": "[" * 10**5}), "damaged header"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: os.truncate(path, 2**31), "larger than the limit"),
    ],
)
def test_foreign_files_are_refused(saved, write, cause):
    write(saved)
    with pytest.raises(CheckpointError, match=cause):
        Checkpoint.load(saved)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "format version 2"),
        ({"kind": "run state"}, "not a checkpoint"),
        ({"game": "shogi"}, "unknown game"),
        ({"game": 3}, "damaged header"),
        ({"model": "os:system"}, "unknown model"),
        ({"architecture": {"hidden": 10**9}}, "hidden must be"),
        ({"architecture": {"layers": 2}}, "does not know"),
        ({"architecture": {"hidden": 4}}, "has shape"),
        ({"tensors": {"bias": np.float32([np.nan])}}, "NaN"),
        ({"tensors": {"bias": np.float32([np.inf])}}, "infinite"),
        ({"tensors": {"bias": np.float32([1e30])}}, "beyond the limit"),
        ({"tensors": {"bias": np.float32([1, 2])}}, "has shape"),
        ({"tensors": {"bias": np.int32([1])}}, "not float32"),
        ({"tensors": {"bias": None}}, "lacks"),
        ({"tensors": {"extra": np.float32([1])}}, "no tensor 'extra'"),
    ],
)
def test_wrong_contents_are_refused_by_cause(saved, changes, cause):
    rewrite(saved, **changes)
    with pytest.raises(CheckpointError, match=cause):
        Checkpoint.load(saved)


def test_numbers_that_numpy_lacks_are_refused(saved):
    with safetensors.safe_open(saved, "numpy") as file:
        metadata = file.metadata()
    safetensors.torch.save_file({"bias": torch.ones(1, dtype=torch.bfloat16)}, saved, metadata)
    with pytest.raises(CheckpointError, match="type"):
        Checkpoint.load(saved)


def test_a_checkpoint_for_another_game_is_refused(saved, tictactoe):
    with pytest.raises(CheckpointError, match="for 'checkers', not for tictactoe"):
        Checkpoint.load(saved, tictactoe)


def test_a_mangled_header_is_refused_or_harmless(saved, checkers):
    whole, rng, refused = saved.read_bytes(), random.Random(0), 0
    for _ in range(300):
        mangled = bytearray(whole)
        mangled[rng.randrange(500)] = rng.randrange(256)
        saved.write_bytes(mangled)
        try:
            assert np.isfinite(Checkpoint.load(saved).model.evaluator()(checkers.start()))
        except CheckpointError:
            refused += 1
    assert refused > 200


def test_a_failed_write_leaves_the_old_file(saved, checkers, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(SelfplayError, match="No space left"):
        Checkpoint(new_model("mlp", checkers), {}).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
