"""Decorators that compile functions with Numba. `search.support.kernel_cache` keeps the machine code on disk."""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic

from search.errors import SelfplayError
from search.support.kernel_cache import is_users, source_hash, through_cache

Kernel = Any  # a Numba dispatcher; compiled code passes it pointers and structs that mypy cannot follow

# Kernels never allocate memory, so Numba's runtime is switched off, which also saves its reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def compiled(function: Callable[..., Any]) -> Kernel:
    """Mark a function to be compiled with Numba, as a game's rules and their helpers must be.

    Only other compiled code can call the result, and it is inlined there. The function may use numbers, tuples, loops
    and other compiled functions, but cannot allocate lists or arrays. It is compiled when it is first needed.

    Args:
        function: The Python function to compile.

    Returns:
        The compiled function. Its `py_func` attribute is the original, which Python can call in a test.

    Example:
        >>> import selfplay.kit
        >>> @selfplay.kit.compiled
        ... def cell_at(row, column, columns):
        ...     return row * columns + column
        >>> cell_at.py_func(1, 2, 3)
        5
    """
    source_hash(function)  # hash the sources now, because they may be edited before the function is compiled
    options = {"boundscheck": is_users(function), **_OPTIONS}  # for any NumPy table that it reads
    kernel = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function)
    if not is_users(function):  # Numba would compile it again for each constant argument, which inlining folds anyway
        compile_for = kernel.compile
        kernel.compile = lambda arguments: compile_for(tuple(map(numba.types.unliteral, arguments)))
    return kernel


def entry_point(function: Callable[..., Any], releases_gil: bool = True) -> Kernel:
    """Compile a function that Python calls. Its machine code is cached on disk."""
    kernel = numba.njit(nogil=releases_gil, no_cfunc_wrapper=True, **_OPTIONS)(function)
    compile_for = kernel.compile
    source_hash(function)  # as in `compiled`

    def compile_through_cache(signature: Any) -> Any:
        def compile_it(cache: bool) -> Any:
            if cache:
                kernel.enable_caching()
            return compile_for(signature)

        return compile_for(signature) if signature in kernel.overloads else through_cache(function, compile_it)

    kernel.compile = compile_through_cache  # Numba calls this when it meets new types of arguments
    return kernel


python_entry_point = functools.partial(entry_point, releases_gil=False)  # for one that touches Python's objects


def recursive(signature: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Return a decorator that compiles a recursive function at once, for this signature.

    The signature is required because a recursive function that Numba caches without one crashes when loaded.
    """

    def decorate(function: Callable[..., Any]) -> Kernel:
        return through_cache(
            function, lambda cache: numba.njit(signature, nogil=True, cache=cache, **_OPTIONS)(function)
        )

    return decorate


@intrinsic
def loops_are_short(_: Any) -> Any:
    """Stop LLVM from unrolling and vectorising the caller's loops, which slows loops with few iterations."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return numba.types.void(), emit


def address_of(kernel: Kernel, signature: Any, wrapper: Callable[..., Any] | None = None) -> int:
    """Compile a `compiled` function for this signature, and return the address of its machine code.

    The search calls kernels by address, so that it need not be compiled again for each game and evaluator. With
    a `wrapper` that calls the kernel, it is that function which is compiled, and cached as the kernel would be.
    """
    if not hasattr(kernel, "py_func"):
        raise SelfplayError(f"put @compiled above {getattr(kernel, '__name__', kernel)}")
    return int(_callback(kernel, signature, wrapper).address)


def before_compiling(notify: Callable[[], None]) -> None:
    """Arrange for `notify` to be called once, when Numba first has to compile something that is not cached."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            notify_once()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:run_pass", Listener())


@functools.cache  # this cache also keeps the machine code from being freed
def _callback(kernel: Kernel, signature: Any, wrapper: Callable[..., Any] | None) -> Any:
    options = {"forceinline": True, **_OPTIONS}
    function = wrapper or kernel.py_func
    return through_cache(kernel.py_func, lambda cache: numba.cfunc(signature, cache=cache, **options)(function))
