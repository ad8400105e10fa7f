"""Read one sheet of an Excel or OpenDocument workbook."""

import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import DataError
from ..cells.values import Missing
from ..layout.body import Body, warn_of_sums
from ..layout.finding import TOP_ROWS, find_layout
from ..layout.words import Row
from ..limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from ..names import alike, listed
from ..source import SAMPLE_ROWS, Block, Cells, Part, Reading, ReadOptions, Source, Style
from .decoding import File, reading

# A cover sheet may have a date and a version beside their labels, but not this many values.
_FEW_VALUES = 8
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>]*><(?:\w+:)?(?:v|is|f)\b')


@dataclass(frozen=True)
class SheetPart:
    name: str
    body: Body
    rows: Sequence[tuple[int, Row]]  # Each with its number in the sheet.

    @property
    def size(self) -> int:
        return len(self.rows)

    def blocks(
        self, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Iterator[Block]:
        def place(number: int) -> str:
            return f"{self.name}, row {number}"

        yield self.body.block(self.rows, styles, place, report, at_end=True, echo=echo)
        report.advance(self.size)


class Sheet(Source):
    def __init__(self, file: File, title: str, rows: Sequence[Row], body: Body) -> None:
        layout = body.layout
        super().__init__(file.name, list(layout.positions), bool(layout.header))
        self.title = title
        self.kinds, self.roles, self.notes = layout.kinds, layout.roles, list(layout.notes)
        numbered = list(enumerate(rows, 1))[layout.first_row :]
        self._part = SheetPart(f"{file.name}, sheet {title!r}", body, numbered)
        self.whole = len(numbered) <= SAMPLE_ROWS
        self._sample = body.block(
            numbered[:SAMPLE_ROWS], self.columns, str, Reading(), at_end=self.whole, strict=False
        )
        self.n_values = self._sample.n_rows * len(layout.typed)
        if self.whole:
            warn_of_sums(self._sample, body.missing, self.notes)

    def sample(self, column: str) -> Cells:
        return self._sample.columns[column]

    def parts(self, split: bool) -> list[Part]:
        return [self._part]


def open_workbook(file: File, options: ReadOptions) -> Source:
    """The sheet that is asked for, or else the first that holds a table."""
    try:
        with reading(file.name), open(file.path, "rb") as stream:
            _check_size(file)
            # Given a stream, calamine goes by the content and not by the extension.
            with CalamineWorkbook.from_filelike(stream) as book:
                return _choose_sheet(file, book, options)
    except PasswordError:
        raise DataError(f"{file.name} is locked by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise DataError(
            f"{file.name} is not a workbook that can be read: it may be damaged, locked, too large "
            "or a zip archive. Unpack it, or save it again as .xlsx or CSV."
        ) from error


def _choose_sheet(file: File, book: CalamineWorkbook, options: ReadOptions) -> Sheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    titles = visible
    if options.sheet is not None:
        titles = alike(options.sheet, [sheet.name for sheet in sheets])
        if len(titles) != 1:
            raise DataError(
                f"{file.name} has no sheet {options.sheet!r}. "
                f"Its sheets are {listed(sheet.name for sheet in sheets)}."
            )
    found: list[Sheet] = []
    for title in titles:
        if (sheet := _read_sheet(file, book, title, Missing(options.na))) is not None:
            found.append(sheet)
            if len(sheet.columns) > 1 and sheet.n_values >= _FEW_VALUES:
                break
    if not found:
        where = file.name if options.sheet is None else f"The sheet {titles[0]!r} of {file.name}"
        raise DataError(f"{where} is empty. Give a header row and rows of data.")
    best = max(found, key=lambda sheet: sheet.n_values)
    if options.sheet is None and len(visible) > 1:
        best.notes.insert(0, f"sheet {best.title!r} of {len(visible)} read (--sheet names another)")
    return best


def _read_sheet(file: File, book: CalamineWorkbook, title: str, missing: Missing) -> Sheet | None:
    sheet = book.get_sheet_by_name(title)
    if sheet.end is None:
        return None
    _check_cells(file, sheet.end[0] + 1, sheet.end[1] + 1)
    # With the empty area, so that rows have the numbers that the user sees.
    rows = sheet.to_python(skip_empty_area=False)
    layout = find_layout(rows[: TOP_ROWS + SAMPLE_ROWS], missing, file.name)
    return None if layout is None else Sheet(file, title, rows, Body(layout, missing))


def _check_size(file: File) -> None:
    """Refuse a workbook before it is loaded: calamine aborts the process when memory runs out."""
    if not zipfile.is_zipfile(file.path):
        return _check_bytes(file, os.path.getsize(file.path))
    with zipfile.ZipFile(file.path) as archive:
        members = [m for m in archive.infolist() if m.filename.endswith((".xml", ".bin"))]
        _check_bytes(file, sum(member.file_size for member in members))
        for member in members:
            if member.filename.startswith("xl/worksheets/"):
                _check_cells(file, *_extent(archive, member))


def _extent(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[int, int]:
    """The rows and columns that a sheet spans, from its own statement if that is within bounds."""

    def corner(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
        width = 0
        for letter in max({c for c, _ in cells}, key=lambda c: (len(c), c), default=b""):
            width = 26 * width + letter - ord("A") + 1
        return max((int(row) for _, row in cells), default=0), width

    with archive.open(member) as stream:
        data = stream.read(1 << 16)
        height, width = corner(_DIMENSION.findall(data))
        if 1 < height * width <= MAX_SHEET_CELLS:
            return height, width
        # The statement counts cells that are only formatted, and may be absent.
        height = width = 0
        while data and height * width <= MAX_SHEET_CELLS:
            rows, columns = corner(_FILLED_CELL.findall(data))
            height, width = max(height, rows), max(width, columns)
            more = stream.read(1 << 22)
            data = more and data[-200:] + more
    return height, width


def _check_bytes(file: File, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise DataError(
            f"{file.name} unpacks to {size:,} bytes, and the limit for a workbook is "
            f"{MAX_WORKBOOK_BYTES:,}. Save the sheet as CSV, which may be of any length."
        )


def _check_cells(file: File, height: int, width: int) -> None:
    if height * width > MAX_SHEET_CELLS:
        raise DataError(
            f"A sheet of {file.name} reaches row {height:,} and column {width:,}, and the limit "
            f"is {MAX_SHEET_CELLS:,} cells. Delete any stray cells far from the table, or save "
            "the sheet as CSV, which may be of any length."
        )
