"""Read a Parquet file a batch at a time."""

import base64
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, groupby, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from ...errors import DataError
from ..cells.echo import csv_lines, texts_of
from ..names import check_width
from ..source import PART_BYTES, SAMPLE_ROWS, Block, Cells, Part, Reading, Source, Style
from .arrow import field_cells
from .decoding import File

_BATCH_ROWS = 1 << 16
_BATCH_CELLS = 1 << 20
# For each column. Without a buffer, or with pre-buffering, Arrow holds whole row groups.
_BUFFER_BYTES = 1 << 18
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    try:
        # In Arrow's default of nanoseconds, Spark's timestamps wrap outside 1678 to 2262.
        with parquet.ParquetFile(
            file.path, pre_buffer=False, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit="us"
        ) as reader:
            yield reader
    except (pa.ArrowException, OSError) as error:
        raise DataError(
            f"{file.name} is a Parquet file that is cut short, damaged or encrypted. "
            "Copy or write it again."
        ) from error


@dataclass(frozen=True)
class ParquetPart:
    file: File
    row_groups: list[int]
    first_row: int
    size: int
    counted: Mapping[str, range]  # An index that pandas describes in place of storing it.

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        names = [name for name in dict.fromkeys([*styles, *echo]) if name not in self.counted]
        step = min(_BATCH_ROWS, _BATCH_CELLS // max(len(names), 1))
        start = self.first_row
        with _opened(self.file) as reader:
            for batch in reader.iter_batches(step, self.row_groups, names, use_threads=False):
                yield self._block(_with_intervals(batch, reader), start, styles, echo)
                start += batch.num_rows
                report.advance(batch.num_rows)

    def _block(
        self, batch: Any, start: int, styles: Mapping[str, Style], echo: Sequence[str]
    ) -> Block:
        def cells(name: str, style: Style | None = None) -> Cells:
            return _cells(batch, start, self.counted, name, style)

        return Block(
            batch.num_rows,
            {name: cells(name, style) for name, style in styles.items()},
            lambda row: f"{self.file.name}, row {start + row + 1}",
            csv_lines(texts_of(cells(name)) for name in echo),
        )


class Parquet(Source):
    def __init__(self, file: File) -> None:
        with _opened(file) as reader:
            schema, metadata = reader.schema_arrow, reader.metadata
            check_width(len(schema), file.name)
            names = _column_names(schema)
            if not names or len(set(names)) < len(names):
                raise DataError(f"{file.name} needs columns, each with a name of its own.")
            first = list(islice(reader.iter_batches(SAMPLE_ROWS, use_threads=False), 1))
            self._sample = _with_intervals(pa.Table.from_batches(first, schema), reader)
        self._counted = _counted_index(schema, metadata.num_rows)
        super().__init__(file.name, [*self._counted, *names])
        self.file = file
        self._lengths = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
        self.whole = len(self._sample) == metadata.num_rows
        self.kinds = {name: "text" for name in _categories(schema, metadata) if name in names}

    def sample(self, column: str) -> Cells:
        return _cells(self._sample, 0, self._counted, column)

    def parts(self, split: bool) -> list[Part]:
        starts = [0, *accumulate(self._lengths)]
        step = PART_BYTES // (8 * len(self.columns)) if split else starts[-1] + 1
        runs = groupby(range(len(self._lengths)), lambda group: starts[group] // step)
        parts: list[Part] = []
        for run in (list(groups) for _, groups in runs):
            first, stop = starts[run[0]], starts[run[-1] + 1]
            parts.append(ParquetPart(self.file, run, first, stop - first, self._counted))
        return parts or [ParquetPart(self.file, [], 0, 0, self._counted)]


def _with_intervals(batch: Any, reader: Any) -> Any:
    """Arrow leaves Parquet's intervals as bytes: a count of months, of days and of milliseconds."""
    for name in (column.path for column in reader.schema if column.converted_type == "INTERVAL"):
        if name in batch.schema.names:
            counts = (cell and struct.unpack("<3I", cell) for cell in batch[name].to_pylist())
            spans = [c and (c[0], c[1], c[2] * 10**6) for c in counts]
            column = pa.array(spans, pa.month_day_nano_interval())
            batch = batch.set_column(batch.schema.names.index(name), name, column)
    return batch


def _cells(
    batch: Any, start: int, counted: Mapping[str, range], name: str, style: Style | None = None
) -> Cells:
    if name in counted:
        run = counted[name][start : start + batch.num_rows]
        return np.arange(run.start, run.stop, run.step)
    return field_cells(batch[name], batch.schema.field(name), style)


def _counted_index(schema: Any, n_rows: int) -> dict[str, range]:
    """A named index that counts evenly, such as years, which pandas keeps in the metadata."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in (schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(index, dict) and index.get("name") is not None
    }
    # A program that rewrites the rows may leave the metadata as it was.
    return {n: r for n, r in ranges.items() if len(r) == n_rows and n not in schema.names}


def _categories(schema: Any, metadata: Any) -> list[str]:
    """The categorical columns. Arrow restores only those of text, but its own schema has all."""
    if stored := (metadata.metadata or {}).get(b"ARROW:schema"):
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored)))
    return [field.name for field in schema if pa.types.is_dictionary(field.type)]


def _column_names(schema: Any) -> list[str]:
    """pandas stores its index last, where it would pass for the target: a named one goes first."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in schema.names if not _UNNAMED_INDEX.fullmatch(name)]
    return sorted(names, key=lambda name: name not in index)
