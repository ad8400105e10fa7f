"""Stream a table back out as CSV, with the columns of a prediction added."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..features.columns import Batch, Kind, Labels
from .cells.echo import csv_cell, csv_lines, texts_of
from .names import folded
from .source import Reading
from .table import Table, TypedPart


def write_predictions(
    table: Table,
    wanted: Mapping[str, Kind],
    predict: Callable[[Batch], Mapping[str, NDArray[Any]]],
    stream: BinaryIO,
    report: Reading,
) -> None:
    """Write each row's own cells in UTF-8, followed by the columns that `predict` gives for it."""

    def write(lines: Iterable[str]) -> None:
        stream.write(("\n".join(lines) + "\n").encode("utf-8", "surrogateescape"))

    converters = table.converters(wanted)
    started = False
    for part in table.source.parts(split=False):
        for block, batch in TypedPart(part, converters).blocks(report, echo=table.columns):
            added = predict(batch)
            if not started:
                write([_header(table, list(added), report)])
                started = True
            write(csv_lines([block.lines, *map(texts_of, added.values())]))
    if not started:
        no_labels = Labels(np.empty(0, np.int32), ())
        no_rows: Batch = {n: no_labels if k == "text" else np.empty(0) for n, k in wanted.items()}
        write([_header(table, list(predict(no_rows)), report)])


def _header(table: Table, added: list[str], report: Reading) -> str:
    """The names, with those of the input giving way so that `prediction` is always the new one."""
    names: list[str] = []
    for column in table.columns:
        name = column
        while folded(name) in map(folded, added) or (
            name != column and name in (*table.columns, *names)
        ):
            name += "_input"
        if name != column:
            report.note(f"the input's column {column!r} is written as {name!r}")
        names.append(name)
    return ",".join(map(csv_cell, [*names, *added]))
