"""Parquet files give back what Arrow, pandas and Polars wrote into them."""

import pickle
import subprocess
import sys
from datetime import date
from decimal import Decimal

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from polyridge.errors import DataError
from polyridge.tables import Reading, input_files, open_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.bin"


def test_each_type_is_read_with_its_nulls(path, read):
    columns = {
        "a.b": pa.array([1, None, 3], pa.int16()),
        "day": [date(1970, 1, 2), None, date(1969, 12, 31)],
        "kind": ["p", "p", None],
        "on": [True, None, False],
        "y": [Decimal("0.1"), None, Decimal("2.3")],
    }
    parquet.write_table(pa.table(columns), path)
    assert read(path).columns == {
        "a.b": [1, None, 3],
        "day": [1, None, -1],
        "kind": ["p", "p", None],
        "on": [1, None, 0],
        "y": [0.1, None, 2.3],
    }


def test_a_polars_file(path, read):
    frame = pl.DataFrame({"kind": ["p", "q", "p"], "y": [1.5, float("nan"), None]})
    frame.cast({"kind": pl.Categorical}).write_parquet(path)
    assert read(path).columns == {"kind": ["p", "q", "p"], "y": [1.5, None, None]}


@pytest.mark.parametrize(("name", "columns"), [(None, ["x", "y"]), ("t", ["t", "x", "y"])])
def test_the_index_of_pandas_is_not_the_target(path, read, name, columns):
    index = pd.Index([7.5, 2.5, 4.0], name=name)
    pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 7]}, index).to_parquet(path)
    assert list(read(path).columns) == columns


def test_pieces_share_out_the_row_groups(path, monkeypatch):
    monkeypatch.setattr("polyridge.tables.formats.parquet.PART_BYTES", 8 * 250)
    parquet.write_table(pa.table({"x": range(1050)}), path, row_group_size=100)
    pieces = pickle.loads(pickle.dumps(open_table(path).pieces({"x": "number"}, split=True)))
    done = []
    rows = [x for p in pieces for batch in p.batches(Reading(done.append)) for x in batch["x"]]
    assert rows == list(range(1050))
    assert len(pieces) == 5
    assert sum(done) == sum(piece.size for piece in pieces)


def test_an_error_counts_rows_across_pieces(path, read, monkeypatch):
    monkeypatch.setattr("polyridge.tables.formats.parquet.PART_BYTES", 1600)
    y = [1.0] * 1500 + [float("inf")]
    parquet.write_table(pa.table({"x": y[:1] * 1501, "y": y}), path, row_group_size=100)
    with pytest.raises(DataError, match=r"table\.bin, row 1501, column 'y': 'inf' is infinite"):
        read(path, split=True)


def test_no_rows(path, read):
    parquet.write_table(pa.table({"x": [1.0], "y": [1.0]}).slice(0, 0), path)
    with pytest.raises(DataError, match="no rows"):
        read(path)


def test_a_file_cut_short(path, read):
    parquet.write_table(pa.table({"x": [1.0], "y": [1.0]}), path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(DataError, match="cut short"):
        read(path)


def test_text_that_starts_like_parquet(save, read):
    assert read(save("PAR1,y\n1,2\n3,5\n")).columns == {"PAR1": [1, 3], "y": [2, 5]}


@pytest.mark.parametrize("frequency", ["Y", "Q-JUN", "M", "W", "D", "h"])
def test_periods_are_their_first_days(path, read, frequency):
    periods = pd.PeriodIndex([*pd.period_range("2020-01-01", periods=2, freq=frequency), None])
    pd.DataFrame({"t": periods, "y": [1, 2, 3]}).to_parquet(path)
    days = [p.start_time.timestamp() / 86_400 for p in periods[:2]]
    assert read(path).columns["t"] == [*days, None]


def test_periods_before_pandas_is_loaded(path):
    pd.DataFrame({"t": pd.period_range("1970-02", periods=2, freq="M")}).to_parquet(path)
    script = (
        "from polyridge.tables import Reading, open_table\n"
        f"(piece,) = open_table({str(path)!r}).pieces({{'t': 'date'}})\n"
        "print(*next(piece.batches(Reading()))['t'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "31.0 59.0\n"


def test_an_index_that_counts_runs_across_pieces(path, read, monkeypatch):
    monkeypatch.setattr("polyridge.tables.formats.parquet.PART_BYTES", 1600)
    index = pd.RangeIndex(3000, 0, -5, name="depth")
    pd.DataFrame({"y": 1.0}, index).to_parquet(path, row_group_size=100)
    assert read(path, split=True).columns["depth"] == list(index)


@pytest.mark.parametrize("form", ["pandas", "polars", "arrow", "parquet", "arrow parquet", "dask"])
def test_categoricals_of_integers_are_categories(path, read, form):
    frame = pd.DataFrame({"k": pd.Categorical([10, 20, 10, None]), "y": [1.0, 2, 3, 4]})
    source = frame
    if form == "polars":
        levels = pl.Series(["10", "20", "10", None], dtype=pl.Categorical)
        source = pl.DataFrame({"k": levels, "y": [1.0, 2, 3, 4]})
    elif form == "arrow":
        source = pa.table(frame)
    elif form == "dask":
        source = dd.from_pandas(frame, npartitions=2)
    elif form != "pandas":
        table = pa.table(frame)
        parquet.write_table(table if form == "parquet" else table.replace_schema_metadata(), path)
        source = path
    assert read(source).columns["k"] == ["10", "20", "10", None]


@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_hive_folders_give_columns(tmp_path, read, pattern):
    folder = tmp_path / "run=7"
    columns = {
        "site": ["a/b", "a/b", "c", None],
        "year": [2020, 2021, 2020, 2020],
        "y": [1, 2, 3, 4],
    }
    parquet.write_to_dataset(pa.table(columns), folder, partition_cols=["site", "year"])
    (folder / "_SUCCESS").touch()
    found = read(folder / pattern).columns
    assert list(found) == ["site", "year", "y"]
    assert set(zip(*found.values(), strict=True)) == set(zip(*columns.values(), strict=True))
    assert len(input_files(str(folder / pattern))) == 4
