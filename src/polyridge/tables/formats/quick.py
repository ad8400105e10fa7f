"""Parse the regular chunks of a long text file with Arrow, on several threads and ahead of use.

Arrow's result is taken only where it must equal that of reading row by row. Any other chunk is
halved until the odd rows are in a short one, and that is read row by row.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ...support.threads import thread_count
from ..cells.echo import csv_cells, csv_lines
from ..cells.numerals import MISSING
from ..layout.dialect import DAMAGE, SPACES
from ..layout.words import SUMMARY
from ..source import Block, Cells, Reading, Style
from .arrow import arrow_cells
from .chunks import TAIL_BYTES, Chunk, ChunkReader

# One thread reads the file, and more parsers than this would wait for it.
_MAX_THREADS = 8
# A comparison of this many bytes stays in the processor's cache.
_CACHED_BYTES = 1 << 17
_NULLS = {form for word in MISSING for form in (word, word.upper(), word.title())} | {"NaN"}
_NULLS |= {f" {form}" for form in _NULLS}
_SUMMARY_ROW = re.compile(rf'[\r\n][,;|\t" ]*(?=[^\W\d])(?i:{SUMMARY})\b')
_BLANK_ROW = re.compile(rb'[\r\n][,;|\t" ]+[\r\n]')


def quick_blocks(
    part: ChunkReader,
    chunks: Iterator[Chunk],
    styles: Mapping[str, Style],
    report: Reading,
    echo: Sequence[str],
) -> Iterator[Block]:
    parser = _ArrowParser(part, styles, echo)
    n_threads = min(thread_count(), _MAX_THREADS)
    pending: deque[Future[list[Block | Chunk]]] = deque()

    def oldest() -> Iterator[Block]:
        for item in pending.popleft().result():
            yield item if isinstance(item, Block) else part.careful(item, styles, report, echo)

    pool = ThreadPoolExecutor(n_threads)
    try:
        for chunk in chunks:
            pending.append(pool.submit(parser.parse, chunk))
            if len(pending) > n_threads:
                yield from oldest()
        while pending:
            yield from oldest()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class _ArrowParser:
    part: ChunkReader
    styles: Mapping[str, Style]
    echo: Sequence[str]

    def parse(self, chunk: Chunk) -> list[Block | Chunk]:
        """Blocks, and in their places the chunks that are left to be read row by row."""
        if chunk.at_end or not self.styles or self.part.body.layout.written_once:
            return [chunk]
        if (block := self._block(chunk)) is not None:
            return [block]
        data = chunk.data
        middle = self.part.dialect.whole_rows(data, len(data) // 2)
        if len(data) < 16 * TAIL_BYTES or not middle:
            return [chunk]
        halves = Chunk(data[:middle], chunk.offset), Chunk(data[middle:], chunk.offset + middle)
        return [item for half in halves for item in self.parse(half)]

    def _block(self, chunk: Chunk) -> Block | None:
        data, dialect = chunk.data, self.part.dialect
        marks = {style.decimal for style in self.styles.values() if style.kind == "number"}
        decimal = "," if "," in marks else "."
        if b"\0" in data and DAMAGE.encode() in data:
            return None
        if self._may_hide_asides(data, decimal) or (dialect.padded_quotes and b'"' in data):
            return None
        if dialect.aligned:
            if dialect.separator != SPACES or any(mark in data for mark in b'"(['):
                return None
            data = _single_spaced(data)
        types = {
            name: pa.float64() if _is_plain(style, decimal) else pa.string()
            for name, style in self.styles.items()
        }
        try:
            table = self._read(data, types, decimal)
            lines = self._lines(data) if self.echo else ()
        except pa.ArrowException:
            return None
        if b'"' in data and self._may_have_swallowed(data, table.num_rows):
            return None
        full = any(a.type == pa.float64() and not a.null_count for a in table.columns)
        if not full and _BLANK_ROW.search(b"\n" + data):
            return None
        # The user's own spelling of missing may itself be a date, so it is matched as text.
        as_text = bool(self.part.body.missing.texts)
        columns: dict[str, Cells] = {
            name: arrow_cells(array, None if as_text or style.dial else style)
            for (name, style), array in zip(self.styles.items(), table.columns, strict=True)
        }

        def place(row: int) -> str:
            return self.part.careful(chunk, {}, Reading()).place(row)

        return Block(table.num_rows, columns, place, lines)

    @property
    def _width(self) -> int:
        """The cells in a regular row, which may leave off last columns that are not wanted."""
        layout = self.part.body.layout
        needed = (layout.positions[name] + 1 for name in (*self.styles, *self.echo))
        return max(min(layout.shape.width, layout.width), *needed)

    def _read(
        self, data: bytearray, types: Mapping[str, pa.DataType], decimal: str = "."
    ) -> pa.Table:
        """The columns in `types`, in that order."""
        layout, separator = self.part.body.layout, self.part.dialect.separator
        by_position = {str(layout.positions[name]): kind for name, kind in types.items()}
        return csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=[str(position) for position in range(self._width)],
            ),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=by_position,
                include_columns=list(by_position),
                null_values=[*_NULLS, *self.part.body.missing.texts],
                decimal_point=decimal,
            ),
        )

    def _may_hide_asides(self, data: bytearray, decimal: str) -> bool:
        """Whether a comment or a total might pass for data, its mark in a column not parsed."""
        layout = self.part.body.layout
        lead, position = next(iter(layout.positions.items()))
        if position == 0 and lead in self.styles and _is_plain(self.styles[lead], decimal):
            return False
        if position in layout.shape.typed:
            text = np.frombuffer(b"\n" + data, np.uint8)
            starts = text[1:][text[:-1] == (10 if b"\n" in data else 13)]
            if not bytes(starts).translate(None, b"0123456789-"):
                return False
            if _SUMMARY_ROW.search("\n" + data.decode("utf-8", "replace")):
                return True
        if self.part.dialect.comments and b"#" in data and re.search(rb"(?:^|[\r\n]) *#", data):
            return True
        return any(word in data for word in (b"otal", b"OTAL"))

    def _may_have_swallowed(self, data: bytearray, n_rows: int) -> bool:
        """Whether a pair of quotes may have made one cell of several rows."""
        mark = self.part.dialect.separator.encode()
        n_hidden = _count(data, b"\n" if b"\n" in data else b"\r") - n_rows
        if n_hidden <= 0:
            return False
        n_marks = self._width - 1
        n_quoted = _count(data, mark) - n_rows * n_marks
        dittos = (mark + b'"\n', mark + b'"\r', mark + b'"' + mark, b'\n"' + mark)
        return n_quoted >= n_hidden * n_marks or any(ditto in data for ditto in dittos)

    def _lines(self, data: bytearray) -> list[str]:
        table = self._read(data, dict.fromkeys(self.echo, pa.string()))
        return csv_lines(csv_cells(column.to_pylist()) for column in table.columns)


def _count(data: bytearray, byte: bytes) -> int:
    """As `data.count`, but quicker, and without holding up the other threads."""
    text = np.frombuffer(data, np.uint8)
    starts = range(0, len(text), _CACHED_BYTES)
    return sum(int(np.count_nonzero(text[s : s + _CACHED_BYTES] == ord(byte))) for s in starts)


def _is_plain(style: Style, decimal: str) -> bool:
    return style.kind == "number" and not style.unit and (style.decimal or ".") == decimal


def _single_spaced(data: bytearray) -> bytearray:
    """Aligned columns with one space between cells, and none at the ends of a line."""
    text = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    # First drop each space that no cell follows, then each that no cell precedes.
    text = text[(text != 32) | np.append(text[1:] > 32, False)]
    return bytearray(text[(text != 32) | np.append(False, text[:-1] > 32)])
