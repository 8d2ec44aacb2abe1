"""The decorators that compile kernels. `kernel_cache` keeps the results between launches."""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import ccallback, event, sigutils, typeinfer
from numba.extending import intrinsic

from search.errors import SelfplayError
from search.support.kernel_cache import cache_for, source_hash

Kernel = Any  # a Numba dispatcher; compiled code passes it pointers and records that mypy cannot follow

# Kernels never allocate, and without Numba's runtime they count no references either.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def compiled(function: Callable[..., Any]) -> Kernel:
    """Decorate a function that only compiled code calls. It is inlined into its callers."""
    source_hash(function)  # taken now, since the files may be edited before it is compiled
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def entry_point(function: Callable[..., Any]) -> Kernel:
    """Decorate a compiled function that Python calls. It is cached, and releases the GIL."""
    kernel = numba.njit(nogil=True, **_OPTIONS)(function)
    kernel._cache = cache_for(function)  # Numba has no public way to choose the cache
    return kernel


def recursive(signature: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Decorate a function that calls itself. Without a signature, Numba's cached copy of one crashes."""

    def decorate(function: Callable[..., Any]) -> Kernel:
        kernel = entry_point(function)
        with typeinfer.register_dispatcher(kernel):  # lets it call itself before its name is bound
            kernel.compile(signature)
        kernel.disable_compile()
        return kernel

    return decorate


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
    options = {"forceinline": True, **_OPTIONS}
    callback: Any = ccallback.CFunc(kernel.py_func, sigutils.normalize_signature(signature), {}, options)
    callback._cache = cache_for(kernel.py_func)
    callback.compile()
    return callback
