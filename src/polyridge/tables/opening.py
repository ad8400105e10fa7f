"""Open whatever a user passes as a table."""

import os

from .cells.values import Missing
from .formats.memory import library_of, open_memory
from .source import ReadOptions, Source, no_lines
from .table import Table


def open_table(source: object, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    """Open a path, a glob, "-" for standard input, a data frame, a Dask collection or an array.

    Any string is a path: to read one date or label, put it in a list.
    """
    opened: Source
    if isinstance(source, str | os.PathLike):
        from .formats.paths import open_files

        opened = open_files(os.fsdecode(source), options)
    elif options.lines is not None or options.header is not None:
        raise no_lines("A table in memory")
    elif library_of(source) == "dask":
        from .formats.partitions import open_partitions

        opened = open_partitions(source)
    else:
        opened = open_memory(source)
    return Table(opened, Missing((*options.na, *opened.na)))
