"""What a command prints: JSON, and on standard error its warnings, notices and progress."""

import json
import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..support.text import printable

# Work that ends sooner shows no bar, and does not pay for importing one.
_QUIET_SECONDS = 0.5


def as_json(value: Any) -> str:
    return json.dumps(value, allow_nan=False)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"Warning: {printable(message)}", file=sys.stderr)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Standard error is looked up each time, since a progress bar redirects it.
        print(record.getMessage(), file=sys.stderr)


def show_notices() -> None:
    logger = logging.getLogger("polyridge")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)


@contextmanager
def progress(label: str, size: int | None) -> Iterator[Callable[[int], None]]:
    """A bar that appears if the work lasts and standard error is a terminal."""
    done = 0
    shown: list[Any] = []

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        for bar in shown:
            bar.update(bar.task_ids[0], completed=done)

    def show() -> None:
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task(label, total=size or None, completed=done)
        bar.start()
        shown.append(bar)

    if not sys.stderr.isatty():
        yield advance
        return
    timer = threading.Timer(_QUIET_SECONDS, show)
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        for bar in shown:
            bar.stop()
