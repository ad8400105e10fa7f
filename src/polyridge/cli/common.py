"""What the subcommands share: opening a model, and writing a table."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from ..errors import DataError
from ..model.file import set_file
from ..model.fit_result import FitResult
from ..model.model_set import ResultSet
from ..support.checks import fraction
from ..support.files import replacing
from ..support.wording import option
from ..tables import alike, listed
from ..workflows.reading.passes import Passes, silent
from . import terminal


def load_model(call: Namespace) -> FitResult:
    """The file's model or, if it holds a set, the one that --level and --target choose."""
    models, path = ResultSet.of(set_file.load(call.model)), call.model
    if models.by is None and call.level is not None:
        raise DataError(f"{path} was fitted without --by, so it has no levels. Leave out --level.")
    failures = {(own.level, own.target): own.reason for own in models.failures}
    keys = [*models.models, *failures]
    level = models.by and _chosen("--level", call.level, [str(key[0]) for key in keys], path)
    target = _chosen("--target", call.target, [key[1] for key in keys], path)
    if (level, target) not in models.models:
        reason = failures.get((level, target), "")
        raise DataError(f"{path} has no such model, as it could not be fitted. {reason}".strip())
    return models.models[level, target]


def _chosen(flag: str, given: str | None, names: list[str], path: str) -> str:
    names, noun = list(dict.fromkeys(names)), flag.removeprefix("--")
    found = names if given is None else alike(given, names)
    if given is not None and not found:
        # A level is read as a table's cell is, so that 1001.0 is 1001.
        found = alike(re.sub(r"(?<=\d)\.0*$", "", given), names)
    if len(found) == 1:
        return found[0]
    fault = f"holds a model for each of {len(names):,} {noun}s"
    fault = fault if given is None else f"has no {noun} {given!r}"
    raise DataError(
        f"{path} {fault}. Choose among {listed(names)}, as in {option(flag, names[0])}."
    )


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
