"""Compile kernels once for each processor, and say so when that makes a user wait.

No kernel uses fastmath: reordering would turn every recovered rounding error into zero. numba
notices an edit only in a kernel's own file, so after editing a helper elsewhere, delete the
`.nbi` files in `__pycache__`.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """A function that Python calls, and that releases the GIL."""
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    except RuntimeError:
        # Neither the package's folder nor the user's cache is writable: compile on each run.
        return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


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
