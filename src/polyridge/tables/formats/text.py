"""Read delimited text of any length, a chunk of whole rows at a time."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ..cells.convert import UNDECODED
from ..cells.values import Missing
from ..layout.body import Body
from ..layout.columns import layout_of
from ..layout.dialect import BrokenQuote, Comment, Dialect
from ..layout.finding import should_turn
from ..layout.separator import find_dialect
from ..layout.shapes import FIRST_LINES, outline
from ..layout.words import Row
from ..limits import MAX_LINE_BYTES
from ..names import check_width, listed
from ..source import PART_BYTES, SAMPLE_ROWS, Block, Part, Reading, ReadOptions, Source, Style
from .chunks import TAIL_BYTES, Chunk, ChunkReader, open_quote
from .decoding import File, Utf8Stream, encoding_of, line_at, offset_of
from .rows import FoundSource, check_header, nothing_in, turned

# Long enough to hide the cost of a call, short enough that a few in flight take little memory.
CHUNK_BYTES = 4 << 20
# A file no longer than this never needs Arrow, which takes longer to import than it takes to read.
SMALL_BYTES = 128 << 10
# The table is looked for in this much of the file.
_HEAD_BYTES = 2 * MAX_LINE_BYTES
_SAMPLE_LINES = SAMPLE_ROWS + FIRST_LINES
_JSON = re.compile(r"(?:(?://|```).*\n\s*)*(?:\{|\[\s*[\[{\r\n])")
# NUL between the letters: characters of two or four bytes, read as narrower ones.
_WIDE = re.compile(r"(?:\0{0,3}[^\0]{1,2}\0){4}")
# Lines are alike if they have the same classes of characters. An e may be that of 1e5.
_KINDS_OF_BYTE = (b'"', b"[0-9]", b"[A-DF-Za-df-z]", b"#", b",", b";", b"[\t|]", b"[:=]")
_CLASSES = bytes(
    sum(1 << bit for bit, kind in enumerate(_KINDS_OF_BYTE) if re.match(kind, bytes([byte])))
    for byte in range(256)
)


@dataclass(frozen=True)
class TextPart(ChunkReader):
    """The rows from one offset to another, or to the end of the file."""

    start: int
    stop: int | None
    size: int
    is_last: bool = True

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        chunks = self._chunks(report)
        if self.size <= SMALL_BYTES and self.is_last:
            return (self.careful(chunk, styles, report, echo) for chunk in chunks)
        from .quick import quick_blocks

        return quick_blocks(self, chunks, styles, report, echo)

    def _chunks(self, report: Reading) -> Iterator[Chunk]:
        with Utf8Stream(self.file, self.encoding) as stream:
            data, offset = bytearray(stream.skip(self.start)), self.start
            done = self.start if stream.is_plain else 0
            while True:
                room = CHUNK_BYTES if self.stop is None else self.stop - offset - len(data)
                n_before = len(data)
                data = stream.extended(data, min(max(room, 0), CHUNK_BYTES))
                if self.stop is not None:  # Other encodings are read by the character.
                    del data[max(self.stop - offset, 0) :]
                report.advance(stream.raw.tell() - done)
                done = stream.raw.tell()
                if len(data) <= n_before:
                    break
                if offset == self.start and len(data) <= SMALL_BYTES:
                    continue
                end = self.dialect.whole_rows(data, max(len(data) - TAIL_BYTES, 0))
                if end:
                    chunk, data = Chunk(data, offset), data[end:]
                    del chunk.data[end:]  # In place, since copies would slow a pass by a fifth.
                    yield chunk
                    offset += end
                if len(data) > MAX_LINE_BYTES + TAIL_BYTES:
                    line = line_at(self.file, self.encoding, offset)
                    raise _long_line(f"{self.file.name}, line {line}")
        yield Chunk(data, offset, at_end=self.is_last)


class Text(FoundSource):
    def __init__(
        self, file: File, encoding: str, dialect: Dialect, body: Body, last: int | None
    ) -> None:
        """`last` is the last line that the user allows."""
        layout = body.layout
        super().__init__(file.name, layout)
        start = offset_of(file, encoding, layout.first)
        last = layout.last or last
        stop = None if last is None else offset_of(file, encoding, last + 1)
        data, edges, whole = _read_head(file, encoding, start, stop, layout.first)
        self.whole = whole and len(edges) <= _SAMPLE_LINES + 1
        rows: list[tuple[int, Row]] = []
        try:
            rows.extend(dialect.rows(_decoded(data[: edges[: _SAMPLE_LINES + 1][-1]])))
        except BrokenQuote as error:
            if self.whole or not rows:
                raise open_quote(f"{file.name}, line {layout.first + error.line}") from None
        widest = max((len(row) for _, row in rows if not isinstance(row, Comment)), default=0)
        if dialect.aligned and 0 < widest < layout.width:
            raise DataError(
                f"{file.name} has {layout.width} names, {listed(self.columns)}, above {widest} "
                "columns. Put quotes around a name with spaces. If that line is a title, pass "
                "--header 0."
            )
        self.separator = dialect.separator
        self.take_sample(body, rows)
        with Utf8Stream(file, encoding) as stream:
            is_plain = stream.is_plain
        # A cell that spans lines could straddle the cut between two parts.
        self._seekable = is_plain and all(b[0] == a[0] + 1 for a, b in pairwise(rows))
        size = os.path.getsize(file.path)
        if is_plain:
            size = max((size if stop is None else stop) - start, 0)
        self._part = TextPart(file, encoding, dialect, body, start, stop, size)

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
        inner = [
            replace(part, start=a, stop=b, size=b - a, is_last=False) for a, b in pairwise(cuts)
        ]
        return [*inner, replace(part, start=cuts[-1], size=end - cuts[-1])]


def open_text(file: File, options: ReadOptions) -> Source:
    encoding = encoding_of(file, options.encoding)
    with Utf8Stream(file, encoding) as stream:
        start = _decoded(stream.read(1000)).lstrip("\ufeff \t\r\n")
    if _WIDE.match(start):
        raise DataError(
            f"{file.name} seems to be in UTF-32, or in UTF-16 without a byte-order mark. "
            "Name its encoding, as in --encoding utf-32 or --encoding utf-16-le."
        )
    source: Source
    if options.lines is None and not options.header:
        _refuse_other_formats(file, start)
        if _JSON.match(start):
            from .variables import open_json

            return _with_guess_noted(open_json(file, encoding, options), encoding, options)
    first, last = options.line_range
    first = max(first, (options.header or 0) + 1)
    lines, whole = _outline(file, encoding, first, last)
    if options.header:
        lines[:0] = _outline(file, encoding, options.header, options.header)[0]
    check_header(file.name, [(number, line.split()) for number, line in lines[:1]], options)
    dialect, tables = find_dialect(lines, options)
    if not tables:
        if lines and lines[0][1].count('"') % 2:
            raise open_quote(f"{file.name}, line {lines[0][0]}")
        raise nothing_in(file.name, options)
    check_width(tables[0].block.shape.width, file.name)
    whole = whole and tables[0].lines[-1].number == lines[-1][0]
    if whole and should_turn(tables[0], options):
        source = turned(file.name, tables[0], options)
        source.separator = dialect.separator
    else:
        layout = layout_of(tables, whole, options, "line")
        source = Text(file, encoding, dialect, Body(layout, Missing(options.na)), last)
    if UNDECODED.search("".join(source.columns)):
        raise DataError(
            f"The names in {file.name} are not in {encoding}. "
            "Save it as UTF-8, or name its encoding with --encoding."
        )
    return _with_guess_noted(source, encoding, options)


def _with_guess_noted(source: Source, encoding: str, options: ReadOptions) -> Source:
    if options.encoding is None and not encoding.startswith("utf"):
        source.notes.insert(0, f"encoding guessed as {encoding} (--encoding sets it)")
    return source


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _read_head(
    file: File, encoding: str, start: int, stop: int | None, number: int
) -> tuple[bytes, NDArray[np.intp], bool]:
    """The first whole lines between two offsets, their edges, and whether no more follow."""
    size = _HEAD_BYTES if stop is None else min(max(stop - start, 0), _HEAD_BYTES)
    with Utf8Stream(file, encoding) as stream:
        data = stream.skip(start) + stream.read(size + 1)
    whole = len(data) <= size or (stop is not None and start + size >= stop)
    text = np.frombuffer(data, np.uint8)[:size]
    ends = text == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (text[:-1] == ord("\r")) & ~ends[1:]
    ends[-1:] = True
    edges = np.append(0, np.flatnonzero(ends) + 1)
    if (too_long := np.diff(edges) > MAX_LINE_BYTES).any():
        raise _long_line(f"{file.name}, line {number + too_long.argmax()}")
    edges = edges if whole else edges[:-1]
    return data[: edges[-1]], edges, whole


def _outline(
    file: File, encoding: str, first: int, last: int | None
) -> tuple[list[tuple[int, str]], bool]:
    """The lines to find the table by, with their numbers, and whether they reach the end."""
    stop = None if last is None else offset_of(file, encoding, last + 1)
    data, edges, whole = _read_head(file, encoding, offset_of(file, encoding, first), stop, first)
    keys = np.arange(len(edges) - 1)
    if len(keys) > FIRST_LINES:
        classes = np.frombuffer(data.translate(_CLASSES), np.uint8)
        # A quoted cell that spans lines cannot be cut short, so then no line is left out.
        if b'"' not in data or not (np.bitwise_xor.reduceat(classes, edges[:-1]) & 1).any():
            keys = np.bitwise_or.reduceat(classes, edges[:-1])
    kept = outline(keys)
    lines = [(first + i, _decoded(data[edges[i] : edges[i + 1]])) for i in kept]
    return lines, whole and (not kept or kept[-1] == len(keys) - 1)


def _refuse_other_formats(file: File, text: str) -> None:
    start = text[:200].lower()
    if start.startswith(("<!doctype", "<html", "<?xml", "<table")):
        what = "HTML or XML"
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
