"""What the subcommands share: opening a model or a table, and writing JSON or CSV."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from ..model.fit_result import FitResult
from ..pipeline.passes import Passes, silent
from ..support.checks import fraction
from ..support.files import replacing
from ..tables import ReadOptions, Table, open_table
from . import terminal


def load_model(call: Namespace) -> FitResult:
    from ..model import schema

    return schema.load(call.model)


def open_data(
    call: Namespace, path: str, columns: Iterable[str | None], more_na: Iterable[str] = ()
) -> Table:
    """`columns` are those known to be wanted, which tell a file's tables apart."""
    known = tuple(name for name in columns if name)
    na, layout = (*call.na, *more_na), {"lines": call.lines, "header": call.header}
    return open_table(path, ReadOptions(call.sheet, na, call.encoding, columns=known, **layout))


def interval_level(call: Namespace) -> float | None:
    return None if call.interval is None else fraction("--interval", call.interval, 0.95)


@contextmanager
def table_output(path: str | None) -> Iterator[tuple[BinaryIO, Passes]]:
    """A stream to the file, or else to standard output, and the passes that may write to it."""
    with ExitStack() as stack:
        to_stdout = path is None or path == "-"
        stream = sys.stdout.buffer if to_stdout else stack.enter_context(replacing(str(path)))
        # A bar would be drawn over rows that go to the same terminal.
        yield stream, Passes(silent if stream.isatty() else terminal.progress)
        stream.flush()


def as_json(value: Any) -> str:
    return json.dumps(value, allow_nan=False)
