"""Where the library meets its caller: tables come in, and messages go out in the caller's terms."""

import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..errors import DataError, FitWarning
from ..support.wording import with_keywords
from ..tables import ReadOptions, Table
from ..workflows.reading.passes import Passes

P = ParamSpec("P")
T = TypeVar("T")


def speaks_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """The function, with the flags in its refusals spelled as keywords."""

    @wraps(function)
    def respelling(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except DataError as error:
            error.args = (with_keywords(str(error)),)
            raise

    return respelling


def warn(messages: Iterable[str], depth: int = 0) -> None:
    """Warn at the line that called a function that `speaks_keywords`, `depth` calls above ours."""
    for message in messages:
        warnings.warn(with_keywords(message), FitWarning, stacklevel=4 + depth)


def read_options(
    columns: Iterable[Any],
    sheet: str | None = None,
    na: Any = (),
    encoding: str | None = None,
    lines: str | tuple[int | None, int | None] | None = None,
    header: int | None = None,
) -> ReadOptions:
    """`columns` holds what is known of the table's columns. Only the names among it count."""
    spellings = na if isinstance(na, Iterable) and not isinstance(na, str) else [na]
    if isinstance(lines, tuple | list):
        lines = ":".join("" if end is None else str(end) for end in lines)
    return ReadOptions(
        sheet,
        () if na is None else tuple(map(str, spellings)),
        encoding,
        lines=lines,
        header=header,
        columns=tuple(name for name in columns if isinstance(name, str)),
    )


def passes_for(*tables: Table | None) -> Passes:
    if any(table is not None and table.distributed for table in tables):
        from ..workflows.reading.cluster import DaskPasses

        return DaskPasses()
    return Passes()
