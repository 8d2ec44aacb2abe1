import errno
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from search.compiler import entry_point
from search.support import kernel_cache

KERNELS = """
import ctypes
from numba import int64
from search.compiler import address_of, before_compiling, compiled, entry_point, recursive
before_compiling(lambda: print("compiling"))

@recursive(int64(int64))
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)

@entry_point
def double(x):
    return 2 * x

@compiled
def square(x):
    return x * x

print(factorial(5), double(4), ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address_of(square, int64(int64)))(7))
"""
ANSWERS = "120 8 49\n"
LONG_AGO = (time.time() - (kernel_cache.UNUSED_DAYS + 1) * 24 * 3600,) * 2
DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "noise": lambda content: random.Random(0).randbytes(len(content)),
    "one bit": lambda content: content[:-40] + bytes([content[-40] ^ 1]) + content[-39:],
}


def double(x):
    return 2 * x


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, for this process and those that it starts."""
    monkeypatch.setenv("SELFPLAY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    monkeypatch.setattr(kernel_cache, "_claim_folder", kernel_cache._claim_folder.__wrapped__)
    return tmp_path / "cache"


def is_served_from_the_cache(*arguments):
    kernel = entry_point(double)
    assert [repr(kernel(each)) for each in arguments] == [repr(2 * each) for each in arguments]
    return not kernel.stats.cache_misses


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_and_replaced(cache, suffix, damage):
    assert not is_served_from_the_cache(4)
    (file,) = cache.rglob(f"*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert not is_served_from_the_cache(4)
    assert is_served_from_the_cache(4)


def test_code_for_another_signature_is_never_served(cache):
    is_served_from_the_cache(4, 0.25)
    for_integers, for_floats = sorted(cache.rglob("*.nbc"))
    shutil.copyfile(for_integers, for_floats)
    assert not is_served_from_the_cache(0.25)


def test_a_full_disk_gets_one_warning(cache, monkeypatch, caplog):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    assert not is_served_from_the_cache(4, 0.25)
    assert caplog.text.count("No space left") == 1
    assert not list(cache.rglob("*.nb*"))


@pytest.mark.slow
def test_every_kind_of_kernel_survives_no_room_and_emptied_files(cache, python, tmp_path):
    pytest.importorskip("resource")
    (tmp_path / "kernels.py").write_text(KERNELS)
    no_room = python("-c", "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); import kernels")
    assert (no_room.stdout, no_room.stderr.count("could not be kept")) == ("compiling\n" + ANSWERS, 1)
    assert python("kernels.py").stdout == "compiling\n" + ANSWERS
    for index in cache.rglob("*.nbi"):
        index.write_bytes(b"")
    assert [python("kernels.py").stdout for _ in range(2)] == ["compiling\n" + ANSWERS, ANSWERS]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("caller", "helper"),
    [
        ("models.net", "models.inner.deep.helper"),
        ("models.inner.net", "models.helper"),
        ("own_game", "models.inner.helper"),
        ("own_game", "mine.helper"),
        ("mine.inner.net", "mine.helper"),
    ],
)
def test_editing_a_helper_in_another_folder_leaves_no_stale_code(cache, python, root, tmp_path, caller, helper):
    shutil.copytree(root / "search", tmp_path / "search")
    for package in ("models", "models/inner", "models/inner/deep", "mine", "mine/inner"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()

    def write(module, text):
        (tmp_path / f"{module.replace('.', '/')}.py").write_text(f"from search.compiler import *\n{text}")

    write(caller, f"from {helper} import number\n@entry_point\ndef ask(): return number()\nprint(ask())")
    for number in (1, 22):
        write(helper, f"@compiled\ndef number(): return {number}")
        assert python("-c", f"import {caller}").stdout == f"{number}\n"
        assert list(cache.rglob("*.nbc"))


def make_folder(path, *, is_marked=True, is_old=True):
    (path / "package").mkdir(parents=True)
    (path / "package/kernel.nbi").touch()
    if is_marked:
        (path / "selfplay-last-used").touch()
    if is_old:
        age(path)
    return path


def age(folder):
    for path in [*folder.rglob("*"), folder]:
        os.utime(path, LONG_AGO)


@pytest.mark.parametrize("is_shared", [False, True])
def test_only_our_own_unused_folders_are_removed(cache, monkeypatch, is_shared):
    kernels = cache / "kernels"
    if is_shared:
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(kernels))
    old, unmarked = make_folder(kernels / ("a" * 16)), make_folder(kernels / ("b" * 16), is_marked=False)
    kept = [
        make_folder(kernels / ("c" * 16), is_old=False),
        make_folder(kernels / "another_program", is_marked=False),
        make_folder(cache / "endgames" / ("e" * 16)),
        still_read := make_folder(kernels / ("d" * 16), is_marked=False),
    ]
    os.utime(still_read / "package/kernel.nbi", (time.time(), LONG_AGO[1]))
    is_served_from_the_cache(4)
    assert (old.exists(), unmarked.exists()) == (False, is_shared)
    assert all((folder / "package/kernel.nbi").exists() for folder in kept)


def test_a_folder_stays_as_long_as_any_process_that_uses_it_runs(cache):
    script = "from search.support import kernel_cache; kernel_cache._claim_folder('a' * 16); print(flush=True); input()"
    folder, pipes = cache / "kernels" / ("a" * 16), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    users = []
    for _ in range(2):
        users.append(subprocess.Popen([sys.executable, "-c", script], **pipes))
        users[-1].stdout.readline()
    for user in users:
        age(folder)
        is_served_from_the_cache(4)
        assert folder.exists()
        user.kill()
        user.communicate()
    age(folder)
    is_served_from_the_cache(4)
    assert not folder.exists()
