"""Compile kernels once for each processor, and say so when that makes a user wait.

No kernel uses fastmath: reordering would turn every recovered rounding error into zero. numba
notices an edit only in a kernel's own file, so after editing a helper elsewhere, delete the
`.nbi` files in `__pycache__`.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Each entry point that numba builds for a function costs compile time, and C never calls ours.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_repairing = threading.Lock()


def kernel(function: Function) -> Function:
    """A function that Python calls, and that releases the GIL.

    It must raise nothing once it has begun: after any error, it is compiled and called again.
    """
    uncached = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        cached = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache is writable: compile on each run.
        return cast(Function, uncached)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        for _ in range(2):
            try:
                return cached(*arguments)
            except Exception:  # Unpickling a damaged file may raise any.
                # On a full disk the code was compiled, and only not saved. Otherwise this empties
                # the cache's index, so that the next try writes it anew.
                with _repairing, suppress(OSError):
                    if not cached.signatures:
                        cached.recompile()
        return uncached(*arguments)

    return cast(Function, call)


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


class _Announcer(event.Listener):  # type: ignore[misc]
    """numba sends this event when it must compile, and not when it loads from its cache."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("polyridge."):
            _say_compiling()

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _say_compiling() -> None:
    logging.getLogger("polyridge").info(
        "Compiling the kernels for this processor. That takes some seconds, the first time only."
    )


event.register("numba:compile", _Announcer())
