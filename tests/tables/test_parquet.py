"""Parquet files give back what Arrow, pandas and Polars wrote into them."""

import pickle
from datetime import date
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from polyridge.errors import DataError
from polyridge.tables import Reading, open_table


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
