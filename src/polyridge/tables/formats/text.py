"""Read delimited text of any length, a chunk of whole rows at a time."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from ...errors import DataError
from ..cells.values import Missing
from ..layout.body import Body, warn_of_sums
from ..layout.dialect import BrokenQuote, Comment, find_dialect
from ..layout.finding import TOP_ROWS, find_layout
from ..layout.words import Row
from ..limits import MAX_LINE_BYTES
from ..names import listed
from ..source import (
    PART_BYTES,
    SAMPLE_ROWS,
    Block,
    Cells,
    Part,
    Reading,
    ReadOptions,
    Source,
    Style,
)
from .chunks import TAIL_BYTES, Chunk, ChunkReader, open_quote
from .decoding import File, Utf8Stream, encoding_of, line_at

# Long enough to hide the cost of a call, short enough that a few in flight take little memory.
CHUNK_BYTES = 4 << 20
# A file no longer than this never needs Arrow, which takes longer to import than it takes to read.
SMALL_BYTES = 128 << 10
_HEAD_BYTES = 2 * MAX_LINE_BYTES


@dataclass(frozen=True)
class TextPart(ChunkReader):
    """The rows from one offset to another, or to the end of the file."""

    start: int
    stop: int | None
    size: int

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        chunks = self._chunks(report)
        if self.size <= SMALL_BYTES and self.stop is None:
            return (self.careful(chunk, styles, report, echo) for chunk in chunks)
        from .quick import quick_blocks

        return quick_blocks(self, chunks, styles, report, echo)

    def _chunks(self, report: Reading) -> Iterator[Chunk]:
        with Utf8Stream(self.file, self.encoding) as stream:
            data, offset = stream.skip(self.start), self.start
            done = self.start if stream.is_plain else 0
            while True:
                room = CHUNK_BYTES if self.stop is None else self.stop - offset - len(data)
                more = stream.read(min(room, CHUNK_BYTES))
                report.advance(stream.raw.tell() - done)
                done = stream.raw.tell()
                if not more:
                    break
                data += more
                if offset == self.start and len(data) <= SMALL_BYTES:
                    continue
                end = self.dialect.whole_rows(data, max(len(data) - TAIL_BYTES, 0))
                if end:
                    yield Chunk(data[:end], offset)
                    data, offset = data[end:], offset + end
                if len(data) > MAX_LINE_BYTES + TAIL_BYTES:
                    line = line_at(self.file, self.encoding, offset)
                    raise _long_line(f"{self.file.name}, line {line}")
        yield Chunk(data, offset, at_end=self.stop is None)


class Text(Source):
    def __init__(self, file: File, options: ReadOptions) -> None:
        missing = Missing(options.na)
        encoding = encoding_of(file, options.encoding)
        with Utf8Stream(file, encoding) as stream:
            head = stream.read(_HEAD_BYTES)
            whole, self._seekable = not stream.read(1), stream.is_plain
        text = head.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
        bom = len(head) - len(text.encode("utf-8", "surrogateescape"))
        _refuse_other_formats(file, text)
        lines, cut_short = _first_lines(text)
        for number, line in enumerate(lines, 1):
            if len(line) > MAX_LINE_BYTES:
                raise _long_line(f"{file.name}, line {number}")
        whole = whole and not cut_short
        text = "".join(lines if whole else lines[:-1])
        dialect = find_dialect(text, missing)
        rows: list[tuple[int, Row]] = []
        try:
            rows.extend(dialect.rows(text))
        except BrokenQuote as error:
            if whole or not rows:
                raise open_quote(f"{file.name}, line {error.line + 1}") from None
        layout = find_layout([row for _, row in rows], missing, file.name, dialect.aligned)
        if layout is None:
            raise DataError(f"{file.name} is empty. Give a header row and rows of data.")

        super().__init__(file.name, list(layout.positions), bool(layout.header))
        self.separator, self.whole = dialect.separator, whole
        self.kinds, self.roles, self.notes = layout.kinds, layout.roles, list(layout.notes)
        if options.encoding is None and not encoding.startswith(("utf", "ascii")):
            self.notes.insert(0, f"encoding guessed as {encoding} (--encoding sets it)")
        body, rows = Body(layout, missing), rows[layout.first_row :]
        widest = max((len(row) for _, row in rows if not isinstance(row, Comment)), default=0)
        if dialect.aligned and 0 < widest < layout.width:
            raise DataError(
                f"{file.name} has {layout.width} names, {listed(self.columns)}, above {widest} "
                "columns. Put quotes around a name with spaces, or # before a line that is a title."
            )
        self._sample = body.block(rows, self.columns, str, Reading(), at_end=whole, strict=False)
        if whole:
            warn_of_sums(self._sample, missing, self.notes)
        # A cell that spans lines could straddle the cut between two parts.
        self._seekable &= all(b[0] == a[0] + 1 for a, b in pairwise(rows))
        above = "".join(lines[: rows[0][0]]) if rows else text
        start = bom + len(above.encode("utf-8", "surrogateescape"))
        size = os.path.getsize(file.path) - (start if stream.is_plain else 0)
        self._part = TextPart(file, encoding, dialect, body, start, None, size)

    def sample(self, column: str) -> Cells:
        return self._sample.columns[column]

    def parts(self, split: bool) -> list[Part]:
        part = self._part
        cuts, end = [part.start], part.start + part.size
        if split and self._seekable:
            with Utf8Stream(part.file) as stream:
                for near in range(part.start + PART_BYTES, end - PART_BYTES // 2, PART_BYTES):
                    stream.skip(near)
                    line, *rest = stream.read(MAX_LINE_BYTES).splitlines(keepends=True)
                    if rest:
                        cuts.append(near + len(line))
        inner = [replace(part, start=a, stop=b, size=b - a) for a, b in pairwise(cuts)]
        return [*inner, replace(part, start=cuts[-1], size=end - cuts[-1])]


def _first_lines(text: str) -> tuple[list[str], bool]:
    """Enough lines for the titles and the sample, after any comments, and whether more follow."""
    stream, lines = io.StringIO(text, newline=""), []
    for line in stream:
        lines.append(line)
        if not line.startswith(("# ", "##", "#\r", "#\n")):
            break
    lines += islice(stream, TOP_ROWS + SAMPLE_ROWS)
    return lines, bool(stream.read(1))


def _refuse_other_formats(file: File, text: str) -> None:
    start = text[:200].lstrip().lower()
    if start.startswith(("{", "[{", "[[", "[\n", "[\r", "<!doctype", "<html", "<?xml", "<table")):
        what = "HTML or XML" if start[0] == "<" else "JSON"
    elif start.startswith("%pdf") or sum(map(start.count, "\1\2\3\4\5\6\7\x0e\x0f\x10")) > 1:
        what = "binary data"
    else:
        return
    raise DataError(f"{file.name} holds {what}. Save the table as CSV, Parquet or a workbook.")


def _long_line(place: str) -> DataError:
    return DataError(
        f"{place}: the row is longer than the limit of {MAX_LINE_BYTES:,} bytes. "
        "Put each row on a line of its own, and close any open quote."
    )
