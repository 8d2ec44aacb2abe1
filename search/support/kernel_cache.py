"""The disk cache of compiled code. If it is damaged, the worst result is that a kernel is compiled again.

Numba checks only a function's own file before it serves cached code, so an edit to a callee in another file would
go unnoticed. Here the cache folder is named after a hash of every source that the function can call. A user's
function may take helpers and constants from anywhere, so its key also covers those.

Numba also trusts its files, which a crash or two simultaneous writers can spoil. So it works in a temporary folder,
and the cache keeps each function's files as one zip file, which has checksums and is replaced in one step.
"""

import functools
import hashlib
import inspect
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar
from zipfile import ZipFile

import numba
import numpy as np
import platformdirs
from numba.core.compiler_lock import global_compiler_lock

from search.errors import SelfplayError
from search.support.files import replacing
from search.support.helper_files import OUR_PACKAGES
from search.support.standard_error import warn

UNUSED_DAYS = 30  # a folder of compiled code is removed after this many days without use
UNCOMPILED = ("matrix", "support", "trees")  # the packages of `search` from which no kernel takes code or constants

_SEARCH = Path(__file__).parents[1]
_MODELS = _SEARCH.with_name("models")
_NAME_LENGTH, _SLOTS = 16, 64

Compiled = TypeVar("Compiled")


def cache_root() -> Path:
    """Return the folder for files that can be regenerated, such as compiled code and endgame tables."""
    return Path(os.environ.get("SELFPLAY_CACHE") or platformdirs.user_cache_dir("selfplay"))


def is_users(function: Callable[..., Any]) -> bool:
    """Return whether a function comes from outside selfplay."""
    return str(function.__module__).partition(".")[0] not in OUR_PACKAGES


def through_cache(function: Callable[..., Any], compile_it: Callable[[bool], Compiled]) -> Compiled:
    """Call `compile_it`, with whether Numba should cache this function. One without a source file is not cached."""
    if Path(source := inspect.getfile(function)).is_file():
        key = (source, function.__module__, function.__qualname__, is_users(function) and code_hash(function))
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:_NAME_LENGTH]
        archive = _folder(source_hash(function)) / f"{name}.zip"
        try:
            with global_compiler_lock, _numba_folder() as folder:
                stored = _unpack(archive, folder)
                result = compile_it(True)
                if (files := _files_in(folder)) != stored:
                    _pack(files, archive)
                return result
        except OSError as error:
            _warn_once(f"Compiled code could not be kept in the temporary folder: {error.strerror}")
    return compile_it(False)


def stored(function: Callable[..., Any], key: bytes) -> bytes | None:
    """Return what `store` kept under this key, if the sources that `function` can call are still the same."""
    try:
        with ZipFile(_slot(function, key)) as zipped:
            return zipped.read(key.hex())
    except Exception:  # damage can raise almost any exception
        return None


def store(function: Callable[..., Any], key: bytes, content: bytes) -> None:
    """Keep some bytes under a hash. They replace others, so that the cache stays small."""
    _pack({key.hex(): content}, _slot(function, key))


def _slot(function: Callable[..., Any], key: bytes) -> Path:
    return _folder(source_hash(function)) / f"stored-{key[0] % _SLOTS}.zip"


def source_hash(function: Callable[..., Any]) -> str:
    """Hash the sources that this function can call, as they were when the process first asked about them."""
    folder = Path(inspect.getfile(function)).absolute().parent
    while all(os.path.isfile(each / "__init__.py") for each in (folder, folder.parent)) and folder.name:  # noqa: PTH113
        folder = folder.parent
    return _hash_sources(folder)


@functools.cache
def _hash_sources(top: Path) -> str:
    """Hash the sources in `search`. For code from another folder, add that folder and `models`."""
    sources = {each for each in _SEARCH.rglob("*.py") if each.relative_to(_SEARCH).parts[0] not in UNCOMPILED}
    if top != _SEARCH:
        sources |= {*_MODELS.rglob("*.py"), *_modules_in(top)}
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for source in sorted(sources):
        with suppress(OSError):  # what cannot be read cannot be imported either
            if source.is_file():
                digest.update(hashlib.sha256(source.read_bytes()).digest())
    return digest.hexdigest()[:_NAME_LENGTH]


def _modules_in(folder: Path) -> Iterator[Path]:
    """Yield the Python files of a folder and its packages. Other subfolders may be huge, and are not searched."""
    yield from folder.glob("*.py")
    for package in folder.glob("*/__init__.py"):
        yield from _modules_in(package.parent)


def code_hash(function: Callable[..., Any]) -> str:
    """Hash a user's function, with the compiled functions and the constants that it uses."""
    used = list(_compiled_in(*_parts_of(function), set()))
    return hashlib.sha256(repr(used).encode()).hexdigest()[:_NAME_LENGTH]


def _compiled_in(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """Yield the code and the constants that Numba compiles in for a value. Of a module, it takes only these names."""
    function = getattr(value, "py_func", None)
    if isinstance(value, int | float | complex | str | bytes | Enum | np.generic | np.ndarray):
        yield (value.dtype, value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value
    elif isinstance(value, tuple):
        yield [list(_compiled_in(each, names, seen)) for each in value]
    elif isinstance(value, CodeType):
        yield from _compiled_in((value.co_code, value.co_names, value.co_consts), (), seen)
    elif (id(value), names) not in seen:
        seen.add((id(value), names))
        if isinstance(value, ModuleType | type):
            yield isinstance(value, type) and value.__name__
            yield from _compiled_in(tuple(map(vars(value).get, names)), names, seen)
        elif function is not None and (is_users(function) or function.__closure__):
            yield from _compiled_in(*_parts_of(function), seen)
        else:
            yield str(value) if isinstance(value, numba.types.Type | np.dtype) else getattr(value, "__name__", None)


def _parts_of(function: Any) -> tuple[tuple[Any, ...], tuple[str, ...]]:
    """Return a function's code with the values that it refers to, and the names that it uses."""
    codes = [function.__code__]
    for code in codes:  # this reaches nested functions too
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    names = tuple(name for code in codes for name in code.co_names)
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    return (function.__code__, function.__defaults__, *cells, *map(function.__globals__.get, names)), names


@functools.cache
def _folder(name: str) -> Path:
    """Return the cache's folder of this name, dated today, and remove those beside it that have long been unused."""
    shared = os.environ.get("NUMBA_CACHE_DIR")
    folder = (Path(shared, "selfplay") if shared else cache_root() / "kernels").absolute() / name
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        for other in folder.parent.glob("[0-9a-f]" * _NAME_LENGTH):
            if time.time() - other.stat().st_mtime > UNUSED_DAYS * 24 * 3600:
                shutil.rmtree(other, ignore_errors=True)  # rmtree refuses to follow a symbolic link
    return folder


@contextmanager
def _numba_folder() -> Iterator[Path]:
    """Make Numba cache in a new temporary folder during this block. Other users of Numba keep their settings."""
    saved = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    with tempfile.TemporaryDirectory(prefix="selfplay-", ignore_cleanup_errors=True) as folder:
        numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = folder, "UserProvidedCacheLocator"
        try:
            yield Path(folder)
        finally:
            numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = saved


def _files_in(folder: Path) -> dict[str, bytes]:
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.glob("*/*")}


def _unpack(archive: Path, folder: Path) -> dict[str, bytes]:
    """Extract the archive if it is there and whole, and return its files."""
    try:
        with ZipFile(archive) as zipped:
            zipped.extractall(folder)
    except Exception:  # damage can raise almost any exception
        for file in folder.glob("*/*"):
            file.unlink()
    return _files_in(folder)


def _pack(files: dict[str, bytes], archive: Path) -> None:
    try:
        archive.parent.mkdir(parents=True, exist_ok=True)
        with replacing(archive) as file, ZipFile(file, "w") as zipped:
            for name, content in files.items():
                zipped.writestr(name, content)
    except (OSError, SelfplayError) as error:
        cause = getattr(error.__cause__ or error, "strerror", error)
        _warn_once(f"Compiled code could not be kept in {archive.parents[1]}: {cause}")


_warn_once = functools.cache(warn)
