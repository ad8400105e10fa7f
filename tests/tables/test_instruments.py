"""Files laid out as instruments, loggers and lab sheets save them give the values put into them."""

import json
from pathlib import Path

import numpy as np
import pytest

from polyridge.errors import DataError

FOLDER = Path(__file__).parent / "instruments"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_quadratic_has_the_recorded_error(read, name):
    expected = EXPECTED[name]
    flags = dict(zip(expected["arguments"][::2], expected["arguments"][1::2], strict=True))
    features = [flags["--features"]] if "--features" in flags else None
    na = ("<0.05", "<LOD", "< 0.1") if name == "lod.csv" else ()
    columns = read(FOLDER / name, flags.get("--target"), features, na=na).columns
    x, y = np.array([row for row in zip(*columns.values(), strict=True) if None not in row]).T
    residuals = y - np.polynomial.Polynomial.fit(x, y, 2)(x)
    assert len(y) == expected["rows"]
    # The record has eight decimals.
    assert np.sqrt(np.mean(residuals**2)) == pytest.approx(expected["train_rmse"], abs=1e-8)


def test_readings_below_a_limit_need_the_users_word(read):
    with pytest.raises(DataError, match=r"line 2, .*--na='<0\.05'"):
        read(FOLDER / "lod.csv")


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("midnight.csv", "passes midnight"),
        ("rows.csv", "on its side"),
        ("units.csv", "numbers in kg"),
        ("three_blocks.jdx", "lines 6:17 read, and not what is on lines 22:33, 38:49 (--lines"),
        ("results_block_below.csv", "--lines"),
        ("details_sheet.xlsx", "sheet 'Sweep' of 2 read (--sheet"),
        ("settings_beside_data.csv", "Left out 'column1', 'column2'"),
        ("level_label.csv", "only labels the values of 'conc'"),
        ("record_counter.dat", "Left out 'RECORD'"),
    ],
)
def test_what_is_assumed_is_said(read, name, phrase):
    assert phrase in read(FOLDER / name).notes


@pytest.mark.parametrize(
    ("name", "first", "step"), [("overnight.xlsx", 18, 1), ("duration.ods", 0, 4)]
)
def test_times_beyond_a_day(read, name, first, step):
    hours = 24 * np.array(read(FOLDER / name).columns["t"])
    assert hours == pytest.approx(first + step * np.arange(len(hours)))


def test_a_merged_cell_holds_for_its_rows(read):
    assert read(FOLDER / "merged.xlsx").columns["batch"] == [*"AAAABBBB"] * 2


@pytest.mark.parametrize("name", ["blank_types", "escaped_flag", "prefix"])
def test_orange_headers(read, name):
    columns = read(FOLDER / f"orange_{name}.tab").columns
    assert list(columns) == ["x", "z", "y"]
    assert columns["y"] == list(range(0, 24, 2))


def test_an_index_of_years(read):
    assert read(FOLDER / "year_index.parquet").columns["year"] == list(range(2000, 2012))


def test_ditto_marks(read):
    assert len(read(FOLDER / "ditto.csv", "y").columns["y"]) == 60


def test_the_columns_named_choose_the_table(read):
    columns = read(FOLDER / "two_tables.csv", "resistance").columns
    assert (columns["temp"][0], columns["resistance"][-1]) == (20, 142.9)
