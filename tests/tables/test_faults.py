"""Weather tables, plates and the files of other programs give the values put into them."""

import json
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from polyridge.errors import DataError
from polyridge.tables import choose_roles, open_table

FOLDER = Path(__file__).parent / "faults"
EXPECTED = json.loads((FOLDER / "files.json").read_text("utf-8"))
REFUSED = ["stopped_run.txt", "signal_list.txt", "stata.dta"]


def assert_right(read, name, **options):
    _, target, _, feature, *_ = EXPECTED[name]["arguments"]
    columns = read(FOLDER / name, target, [feature], **options).columns
    x, y = np.array(list(columns.values()))
    residuals = y - np.polynomial.Polynomial.fit(x, y, 1)(x)
    assert len(y) == EXPECTED[name]["rows"]
    assert np.sqrt(np.mean(residuals**2)) == pytest.approx(EXPECTED[name]["train_rmse"], rel=1e-9)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in REFUSED])
def test_a_line_has_the_recorded_error(read, name):
    assert_right(read, name)


@pytest.mark.parametrize("name", REFUSED)
def test_the_message_says_what_to_do(read, name):
    with pytest.raises(DataError, match=EXPECTED[name]["or_a_message_with"]):
        assert_right(read, name)


def test_a_stopped_run_is_read_with_the_flag_advised(read):
    assert_right(read, "stopped_run.txt", lines="11:27")


@pytest.mark.parametrize("n_rows", [30, 20_000])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("gap", ["   ", ","])
def test_a_word_after_some_rows(save, read, n_rows, share, gap):
    remarks = [f"{gap}Provisional" * (n >= (1 - share) * n_rows) for n in range(n_rows)]
    rows = "".join(f"{n}{gap}{n}.5{remark}\n" for n, remark in enumerate(remarks))
    found = read(save(f"x{gap}y\n{rows}"))
    assert found.columns == {"x": [*range(n_rows)], "y": [n + 0.5 for n in range(n_rows)]}
    assert "words after the last column ignored" in found.notes


def test_a_word_after_a_column_of_text_may_belong_to_it(save, read):
    with pytest.raises(DataError, match="found 3 cells"):
        read(save("y,town\n1,Leeds\n2,York\n3,Paris, Texas\n4,York\n"), "y")


def wells(concentrations):
    return "Conc,OD\n" + "".join(f"{c},0.{n + 10}\n" for n, c in enumerate(concentrations))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([8, "", 4, "", 2, ""], [8, 8, 4, 4, 2, 2]),
        # Unknown samples follow the last standard.
        ([8, "", 4, "", 2, "", 1, "", "", ""], [8, 8, 4, 4, 2, 2, 1, 1, None, None]),
        ([8, "", 4, 3, 2, "", "", 1], [8, None, 4, 3, 2, None, None, 1]),
        ([8, "NA", 4, "NA", 2, "NA"], [8, None, 4, None, 2, None]),
    ],
)
def test_a_standard_holds_for_its_own_wells(save, read, written, expected):
    assert read(save(wells(written))).columns["Conc"] == expected


def test_even_blanks_in_a_later_column_are_flagged_and_not_filled(save, read):
    conc = [8, None, None, 4, None, None, 2, None, None]
    frame = pd.DataFrame({"run": range(9), "conc": conc, "y": range(9)})
    for source in (frame, save(frame.to_csv(index=False))):
        assert read(source).columns["conc"] == conc
        assert choose_roles(open_table(source), None, None, None, None).written_once == ("conc",)


def test_sparks_timestamps_do_not_wrap(read):
    days = next(iter(read(FOLDER / "spark_dates.parquet").columns.values()))
    assert date(1970, 1, 1) + timedelta(days[-1]) == date(9999, 12, 31)


def test_intervals_are_days(tmp_path, read):
    spans = "(INTERVAL 36 HOUR, 1), (INTERVAL 2 DAY, 2), (INTERVAL 1 YEAR, 3), (NULL, 4)"
    table = duckdb.sql(f"SELECT * FROM (VALUES {spans}) rows(t, y)")
    table.write_parquet(path := str(tmp_path / "spans.parquet"))
    for source in (path, table):
        assert read(source).columns["t"] == [1.5, 2, 365.2425, None]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_is_named(tmp_path, read, version):
    pd.DataFrame({"x": [1.0, 2.0]}).to_stata(tmp_path / "table", version=version)
    with pytest.raises(DataError, match=r"a Stata file.*pandas\.read_stata"):
        read(tmp_path / "table")


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"$FL2@(#) IBM SPSS STATISTICS", "SPSS"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file, Platform", "-v7"),
        (b"HEADER RECORD*******LIBRARY", "SAS"),
    ],
)
def test_other_formats_are_named(save, read, start, name):
    with pytest.raises(DataError, match=name):
        read(save(start + bytes(range(256))))
