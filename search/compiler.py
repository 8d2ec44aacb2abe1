"""How kernels are compiled, and cached between launches.

Numba checks only a function's own file before it serves cached code, so an edit to a callee in another file would
go unnoticed. Here the cache folder is named after a hash of every source that the function can call.
"""

import functools
import hashlib
import inspect
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import event
from numba.extending import intrinsic

from search.errors import SelfplayError

Kernel = Any  # a Numba dispatcher; compiled code passes it pointers and records that mypy cannot follow

_SEARCH_PACKAGE = Path(__file__).parent
# Kernels never allocate, and without Numba's runtime they count no references either.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def compiled(function: Callable[..., Any]) -> Kernel:
    """Decorate a function that only compiled code calls. It is inlined into its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def entry_point(function: Callable[..., Any]) -> Kernel:
    """Decorate a compiled function that Python calls. It is cached, and releases the GIL."""
    return _cached(functools.partial(numba.njit, nogil=True), function)


def recursive(signature: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Decorate a function that calls itself. Without a signature, Numba's cached copy of one crashes."""
    return functools.partial(_cached, functools.partial(numba.njit, signature, nogil=True))


@intrinsic
def loops_are_short(_: Any) -> Any:
    """Stop LLVM from unrolling and vectorising the calling function's loops, which slows those of a few rounds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return numba.types.void(), emit


def address_of(kernel: Kernel, signature: Any) -> int:
    """Where a `compiled` function can be called, so that its callers need not be compiled again for it."""
    if not hasattr(kernel, "py_func"):
        raise SelfplayError(f"put @compiled above {getattr(kernel, '__name__', kernel)}")
    return int(_callback(kernel, signature).address)


def cache_root() -> Path:
    """The folder for everything that can be made again."""
    return Path(os.environ.get("SELFPLAY_CACHE") or platformdirs.user_cache_dir("selfplay"))


def before_compiling(notify: Callable[[], None]) -> None:
    """Call `notify` once, if and when something is not found in the cache."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            notify_once()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:run_pass", Listener())


@functools.cache  # also keeps the machine code alive
def _callback(kernel: Kernel, signature: Any) -> Any:
    return _cached(functools.partial(numba.cfunc, signature, forceinline=True), kernel.py_func)


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    source = Path(inspect.getfile(function))
    folder = _cache_folder(source.parent) if source.is_file() else None
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")  # Numba reads it as it decorates
    try:
        return decorator(cache=folder is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


@functools.cache
def _cache_folder(source_folder: Path) -> Path | None:
    """The cache for kernels defined in `source_folder`; None if it cannot be written."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for source in sorted({*_SEARCH_PACKAGE.rglob("*.py"), *source_folder.glob("*.py")}):
        if source.is_file():
            digest.update(source.read_bytes())
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_root() / "kernels") / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
