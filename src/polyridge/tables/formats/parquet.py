"""Read a Parquet file a batch at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from ...errors import DataError
from ..cells.echo import csv_lines, texts_of
from ..names import check_width
from ..source import PART_BYTES, SAMPLE_ROWS, Block, Cells, Part, Reading, Source, Style
from .arrow import arrow_cells
from .decoding import File

_BATCH_ROWS = 1 << 17
_BATCH_CELLS = 1 << 21
# For each column. Without a buffer, or with pre-buffering, Arrow holds whole row groups.
_BUFFER_BYTES = 1 << 18


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    try:
        with parquet.ParquetFile(file.path, pre_buffer=False, buffer_size=_BUFFER_BYTES) as reader:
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

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        names = list(dict.fromkeys([*styles, *echo]))
        step = min(_BATCH_ROWS, _BATCH_CELLS // max(len(names), 1))
        start = self.first_row
        with _opened(self.file) as reader:
            for batch in reader.iter_batches(step, self.row_groups, names, use_threads=False):
                yield self._block(batch, start, styles, echo)
                start += batch.num_rows
                report.advance(batch.num_rows)

    def _block(
        self, batch: Any, start: int, styles: Mapping[str, Style], echo: Sequence[str]
    ) -> Block:
        return Block(
            batch.num_rows,
            {name: arrow_cells(batch[name], style) for name, style in styles.items()},
            lambda row: f"{self.file.name}, row {start + row + 1}",
            csv_lines(texts_of(arrow_cells(batch[name])) for name in echo),
        )


class Parquet(Source):
    def __init__(self, file: File) -> None:
        with _opened(file) as reader:
            schema, metadata = reader.schema_arrow, reader.metadata
            check_width(len(schema), file.name)
            names = _column_names(schema)
            if not names or len(set(names)) < len(names):
                raise DataError(f"{file.name} needs columns, each with a name of its own.")
            first = next(reader.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        super().__init__(file.name, names)
        self.file = file
        self._sample = pa.Table.from_batches([] if first is None else [first], schema)
        self._lengths = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
        self.whole = len(self._sample) == metadata.num_rows
        self.kinds = {n: "text" for n in names if pa.types.is_dictionary(schema.field(n).type)}

    def sample(self, column: str) -> Cells:
        return arrow_cells(self._sample[column])

    def parts(self, split: bool) -> list[Part]:
        starts = [0, *accumulate(self._lengths)]
        step = PART_BYTES // (8 * len(self.columns)) if split else starts[-1] + 1
        runs = groupby(range(len(self._lengths)), lambda group: starts[group] // step)
        return [
            ParquetPart(self.file, run, starts[run[0]], starts[run[-1] + 1] - starts[run[0]])
            for run in (list(groups) for _, groups in runs)
        ] or [ParquetPart(self.file, [], 0, 0)]


def _column_names(schema: Any) -> list[str]:
    """pandas stores its index last, where it would pass for the target: a named one goes first."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in schema.names if not re.fullmatch(r"__index_level_\d+__", name)]
    return sorted(names, key=lambda name: name not in index)
