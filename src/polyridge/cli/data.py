"""Open the table that a command names."""

from argparse import Namespace
from collections.abc import Iterable

from ..tables import ReadOptions, Table, open_table


def open_data(
    call: Namespace, path: str, columns: Iterable[str | None] = (), more_na: Iterable[str] = ()
) -> Table:
    """`columns` are those known to be wanted, which tell a file's tables apart."""
    known = tuple(name for name in columns if name)
    na, layout = (*call.na, *more_na), {"lines": call.lines, "header": call.header}
    return open_table(path, ReadOptions(call.sheet, na, call.encoding, columns=known, **layout))
