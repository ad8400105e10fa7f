"""The `polyridge` command: run it, and turn every way it can end into an exit status.

Each subcommand is a function in a module of its name.
"""

import atexit
import ctypes
import gc
import io
import os
import platform
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from ..errors import DataError
from ..support.text import PLAIN_SPELLING, printable
from .arguments import parse

# The setting of that name in glibc's malloc.h.
_M_ARENA_MAX = -8


def run() -> NoReturn:
    """`main`, for a process of its own."""
    # Importing makes millions of objects that never die, and collecting them only takes time.
    gc.set_threshold(200_000)
    # Threads that parse and sum need the GIL for moments, and must not wait 5 ms each time.
    sys.setswitchinterval(2e-4)
    # With an arena for each thread, or Arrow's own pool, what one frees is of no use to the others.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # End as Ctrl-C does, so that unfinished files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=PLAIN_SPELLING)
    # Registered first, this runs after every other clean-up.
    statuses: list[int] = []
    atexit.register(_end_at_once, statuses)
    statuses.append(main())
    sys.exit(statuses[0])


def _end_at_once(statuses: Sequence[int]) -> None:
    """If `main` has returned, skip taking the modules apart, which is 4% of a small fit's time."""
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
        os._exit(statuses[0])


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        call = parse(arguments)
        # Imported only now, so that --help and a wrong call answer at once.
        getattr(import_module(f".{call.command}", __name__), call.command)(call)
        sys.stdout.flush()
    except DataError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except MemoryError:
        return _fail("Out of memory. Use a lower degree, or fewer features or folds.")
    except OSError as error:
        # Python flushes standard output once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            place = error.filename or "the output"
            return _fail(f"Cannot use {place}: {error.strerror or error}.")
    return 0


def _fail(message: str) -> int:
    print(f"Error: {printable(message)}", file=sys.stderr)
    return 2
