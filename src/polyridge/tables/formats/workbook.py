"""Read one sheet of an Excel or OpenDocument workbook."""

import os
import re
import zipfile
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import python_calamine
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import DataError
from ..layout.finding import Found
from ..layout.words import Row
from ..limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from ..names import alike, check_width, listed
from ..source import ReadOptions, Source
from .decoding import File, reading
from .rows import RowSource, nothing_in, table_in

Merges = list[tuple[tuple[int, int], tuple[int, int]]]

# A cover sheet may have a date and a version beside their labels, but not this many values.
_FEW_VALUES = 8
_UNREADABLE = (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>]*><(?:\w+:)?(?:v|is|f)\b')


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
    except BaseException as error:
        # A panic in calamine's Rust is no Exception, and its class cannot be imported.
        if not isinstance(error, _UNREADABLE) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"{file.name} is not a workbook that can be read: it may be damaged, locked, too large "
            "or a zip archive. Unpack it, or save it again as .xlsx or CSV."
        ) from error


def _choose_sheet(file: File, book: CalamineWorkbook, options: ReadOptions) -> Source:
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
    found: dict[str, tuple[Found, RowSource]] = {}
    for title in titles:
        name = f"{file.name}, sheet {title!r}"
        rows = _rows(file, book, title)
        try:
            table, source = found[title] = table_in(file.name, name, rows, options)
        except DataError:
            # The lines or the header that the user gave may be those of a later sheet.
            if title == titles[-1] and not found:
                raise
            continue
        if _rank(table, options) >= (min(len(options.columns), 1), True):
            break
    if not found:
        raise nothing_in(file.name, options)
    title = max(found, key=lambda t: (*_rank(found[t][0], options), found[t][0].length))
    source = found[title][1]
    if options.sheet is None and len(visible) > 1:
        source.notes.insert(0, f"sheet {title!r} of {len(visible)} read (--sheet names another)")
        source.advice = (
            f"That is the sheet {title!r} of {listed(visible)}: name another with --sheet, "
            "or give the table's place with --lines and --header."
        )
    return source


def _rank(table: Found, options: ReadOptions) -> tuple[int, bool]:
    """How many of the user's columns the table has, and whether it is more than a cover sheet."""
    block = table.block
    n_values = len(block.rows) * len(block.shape.typed)
    is_data = len(block.shape.dense) > 1 and n_values >= _FEW_VALUES and not table.is_settings
    return table.rank(options.columns)[0], is_data


def _rows(file: File, book: CalamineWorkbook, title: str) -> Sequence[Row]:
    sheet, merged = _sheet(book, title)
    if sheet.end is None:
        return []
    _check_cells(file, sheet.end[0] + 1, sheet.end[1] + 1)
    # With the empty area, so that rows have the numbers that the user sees.
    rows = sheet.to_python(skip_empty_area=False)
    check_width(len(rows[0]), file.name)
    for (top, left), (bottom, _) in _ods_merges(file, title) if merged is None else merged:
        # A merged cell holds for all its rows. Across columns it is a title, and stays one cell.
        for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
            row[left] = rows[top][left]
    return rows


def _sheet(book: CalamineWorkbook, title: str) -> tuple[CalamineSheet, Merges | None]:
    """With its merged cells, unless calamine cannot report those of this format."""
    load: Any = book.get_sheet_by_name
    # From python-calamine 0.12 on, they must be asked for, and an OpenDocument sheet refuses.
    if (refusal := getattr(python_calamine, "MergedCellsNotSupported", None)) is None:
        return (sheet := load(title)), sheet.merged_cell_ranges
    try:
        return (sheet := load(title, load_merged_cells=True)), sheet.merged_cell_ranges
    except refusal:
        return load(title, load_merged_cells=False), None


def _ods_merges(file: File, title: str) -> Merges:
    """The cells of an OpenDocument sheet that span rows, which calamine does not report."""
    if not zipfile.is_zipfile(file.path):
        return []
    with zipfile.ZipFile(file.path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if not re.search(rb'number-rows-spanned="(?!1")', content):
        return []
    merges, row = [], 0
    for sheet in ElementTree.fromstring(content).iter(f"{_ODS}table"):
        for cells in sheet.iter(f"{_ODS}table-row") if sheet.get(f"{_ODS}name") == title else ():
            column = 0
            for cell in cells:
                if (n_rows := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    merges.append(((row, column), (row + n_rows - 1, column)))
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(cells.get(f"{_ODS}number-rows-repeated", 1))
    return merges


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
