"""Compile kernels once for each processor, and say so when that makes a user wait.

No kernel uses fastmath: reordering would turn every recovered rounding error into zero.
"""

import hashlib
import inspect
import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from ..errors import DataError

Function = TypeVar("Function", bound=Callable[..., Any])

# Each entry point that numba builds for a function costs compile time, and C never calls ours.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import ([\w, ]*)", re.MULTILINE)
_repairing = threading.Lock()


def kernel(function: Function) -> Function:
    """A function that Python calls, and that releases the GIL.

    It must raise nothing once it has begun: after any error, it is compiled and called again.
    """
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_without_jit)
    uncached = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        cached = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache is writable: compile on each run.
        return cast(Function, uncached)
    # numba compares only the kernel's own file, and would keep the old code of a changed helper.
    cached._cache._cache_file._source_stamp = _digest(Path(inspect.getfile(function)))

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


@cache
def _digest(file: Path) -> str:
    """A hash of a source file and of all those that it reaches by relative imports."""
    texts, waiting = dict[Path, str](), [file]
    while waiting:
        if (path := waiting.pop()) not in texts and path.is_file():
            texts[path] = path.read_text("utf-8")
            for dots, module, names in _RELATIVE_IMPORT.findall(texts[path]):
                base = path.parents[len(dots) - 1].joinpath(*module.split("."))
                waiting += [base / f"{name.strip()}.py" for name in names.split(",")]
                waiting.append(base.with_suffix(".py"))
    return hashlib.sha256("".join(texts.values()).encode()).hexdigest()


def _refuse_without_jit(*arguments: Any) -> None:
    raise DataError(
        "NUMBA_DISABLE_JIT is set, but polyridge's kernels use the processor's vector "
        "instructions, and run only when compiled. Unset it, or set it to 0."
    )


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
