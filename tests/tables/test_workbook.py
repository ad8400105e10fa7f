"""Workbooks give back what openpyxl and odfpy wrote into them."""

import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from polyridge.errors import DataError

ROWS = [["x", "y"], [1, 0.1], [2, 0.4], [3, 0.9], [4, 1.7]]
CLEAN = {"x": [1, 2, 3, 4], "y": [0.1, 0.4, 0.9, 1.7]}


@pytest.fixture
def book(tmp_path):
    def write(adjust=lambda workbook: None, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        adjust(workbook)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


@pytest.mark.parametrize("name", ["book.xlsx", "book.ods"])
def test_the_format_is_told_by_content(tmp_path, read, name):
    pd.DataFrame(CLEAN).to_excel(tmp_path / name, index=False)
    assert read((tmp_path / name).rename(tmp_path / "book.csv")).columns == CLEAN


def test_data_under_titles_on_a_later_sheet(book, read):
    cover = [["About"], ["Made", date(2024, 1, 5)], ["Version", 2]]
    data = [["Trial 7"], [], *([None, *row] for row in [*ROWS, ["Total", 3.1]])]
    found = read(book(Cover=cover, Blank=[], Data=data, Other=[["a", "b"], *[[1, 2]] * 50]))
    assert found.columns == CLEAN
    assert "sheet 'Data'" in found.notes
    assert "'Total' row left out" in found.notes


def test_a_sheet_by_name(book, read):
    path = book(First=[["a", "b"], *[[1, 2]] * 9], Second=ROWS)
    assert read(path, sheet=" second").columns == CLEAN
    with pytest.raises(DataError, match=r"no sheet 'Third'.*'First', 'Second'"):
        read(path, sheet="Third")


def test_a_hidden_sheet_is_passed_over(book, read):
    def hide(workbook):
        workbook["Old"].sheet_state = "hidden"

    assert read(book(hide, Old=[["a", "b"], *[[1, 2]] * 9], New=ROWS)).columns == CLEAN


def test_dates_errors_and_numbers_stored_as_text(book, read):
    rows = [["t", "y"], [date(1970, 1, 3), "1.5"], [datetime(1970, 1, 4, 6), "#DIV/0!"], [None, 2]]
    assert read(book(Data=rows)).columns == {"t": [2, 3.25, None], "y": [1.5, None, 2]}


def test_an_error_names_the_row_that_the_user_sees(book, read):
    path = book(Data=[[], [], *ROWS, [5, "oops"], [6, 3.5]])
    with pytest.raises(DataError, match=r"book\.xlsx, sheet 'Data', row 8, column 'y': 'oops'"):
        read(path)


def test_a_stray_cell_in_the_far_corner_is_refused(book, read):
    path = book(lambda workbook: workbook["Data"].cell(1_048_576, 16_384, 1), Data=ROWS)
    with pytest.raises(DataError, match="row 1,048,576 and column 16,384, and the limit"):
        read(path)


def test_formatting_in_the_far_corner_is_harmless(book, read):
    def format_corner(workbook):
        workbook["Data"].cell(1_048_576, 16_384).number_format = "0.00"

    assert read(book(format_corner, Data=ROWS)).columns == CLEAN


def test_the_unpacked_size_is_limited(book, read, monkeypatch):
    path = book(Data=ROWS * 200)
    monkeypatch.setattr(
        "polyridge.tables.formats.workbook.MAX_WORKBOOK_BYTES", 2 * path.stat().st_size
    )
    with pytest.raises(DataError, match=r"unpacks to .* Save the sheet as CSV"):
        read(path)


def test_empty_damaged_and_other_archives(book, read, save):
    with pytest.raises(DataError, match="is empty"):
        read(book(Data=[]))
    path = save(book(Data=ROWS).read_bytes()[:-100])
    with pytest.raises(DataError, match="damaged"):
        read(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", "x,y\n1,2\n")
    with pytest.raises(DataError, match="Unpack it"):
        read(path)


def test_the_sheet_with_the_columns_named(book, read):
    assert read(book(First=[["a", "b"], *[[1, 2]] * 9], Second=ROWS), "y").columns == CLEAN


def test_a_missing_column_points_to_the_other_sheets(book, read):
    with pytest.raises(DataError, match=r"sheet 'First' of 'First', 'Second'.*--sheet"):
        read(book(First=ROWS, Second=ROWS), "z")


def test_lines_and_header_count_the_rows_of_the_sheet(book, read):
    path = book(Data=[[], ["Trial"], *ROWS, [], ["a", "b"], *[[1, 2]] * 9])
    assert read(path, lines="3:7").columns == read(path, header=3).columns == CLEAN
    assert read(path, lines="5:6", header=3).columns == {"x": [2, 3], "y": [0.4, 0.9]}


def test_a_name_merged_over_the_row_of_units(book, read):
    rows = [
        ["lot", "x", "y"],
        [None, "mm", "V"],
        ["a", 1, 2],
        [None, 2, 3],
        ["b", 3, 5],
        ["b", 4, 6],
    ]

    def merge(workbook):
        workbook["Data"].merge_cells("A1:A2")
        workbook["Data"].merge_cells("A3:A4")

    assert read(book(merge, Data=rows)).columns["lot"] == [*"aabb"]


def test_merged_cells_of_opendocument(tmp_path, read):
    index = pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]], names=["lot", "x"])
    pd.DataFrame({"y": range(6)}, index).to_excel(tmp_path / "book.ods")
    assert read(tmp_path / "book.ods").columns["lot"] == [*"aaabbb"]


def test_a_panic_in_the_reader_is_a_damaged_file(monkeypatch, read):
    class PanicException(BaseException):
        """As PyO3 raises it."""

    def panic(*arguments):
        raise PanicException("index out of bounds")

    monkeypatch.setattr("polyridge.tables.formats.workbook._choose_sheet", panic)
    with pytest.raises(DataError, match="not a workbook that can be read"):
        read(Path(__file__).parent / "instruments" / "merged.xlsx")
