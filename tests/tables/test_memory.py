"""Arrays, lists and the frames of pandas, Polars and Arrow."""

import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from polyridge.errors import DataError
from polyridge.tables import Reading, open_table

COLUMNS = {
    "n": [1, None, 3, 4],
    "on": [True, False, None, True],
    "day": [date(1970, 1, 2), date(1970, 1, 5), None, date(1970, 1, 1)],
    "at": [datetime(1970, 1, 1, 6, tzinfo=UTC), None, *[datetime(1970, 1, 3, tzinfo=UTC)] * 2],
    "kind": ["p", "q", "p", None],
    "y": [0.5, 1.5, 2.5, None],
}
VALUES = COLUMNS | {"on": [1, 0, None, 1], "day": [1, 4, None, 0], "at": [0.25, None, 2, 2]}
FRAMES = {
    "dictionary": dict,
    "records": lambda c: [dict(zip(c, row, strict=True)) for row in zip(*c.values(), strict=True)],
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "categorical": lambda columns: pd.DataFrame(columns).astype({"kind": "category"}),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "sliced": lambda columns: pa.concat_tables([pa.table(columns)] * 2).combine_chunks().slice(4),
    "chunked": lambda columns: pa.Table.from_batches(pa.table(columns).to_batches(3)),
}


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_with_nulls_in_every_type(read, frame):
    assert read(FRAMES[frame](COLUMNS)).columns == VALUES


@pytest.mark.parametrize(
    "x", [[1, 2], (1.0, 2.0), range(1, 3), np.float32([[1], [2]]), pl.Series([1, 2]), ["1", "2"]]
)
def test_one_feature_beside_y(read, x):
    table = open_table(x).with_column("y", pd.Series([3, 5], [9, 8]), "y")
    assert read(table, "y").columns == {"x": [1, 2], "y": [3, 5]}


def test_a_masked_cell_is_missing(read):
    assert read(np.ma.masked_equal([[1, 2], [9, 4]], 9)).columns["x0"] == [1, None]


def test_a_column_beside_a_file(save, read):
    table = open_table(save("x\n1\n2\n"))
    assert read(table.with_column("y", [3, 5], "y")).columns == {"x": [1, 2], "y": [3, 5]}
    with pytest.raises(DataError, match=r"y has 3 values, but .* has 2 rows"):
        read(table.with_column("y", [3, 5, 6], "y"))


def test_floats_are_not_copied():
    x = np.ones((50_000, 2))
    (piece,) = open_table(x).pieces({"x1": "number"})
    (batch,) = piece.batches(Reading())
    assert np.shares_memory(batch["x1"], x)


def test_a_negative_weight():
    (piece,) = open_table({"w": [1.0, -2.0]}).pieces({"w": "number"}, nonnegative="w")
    with pytest.raises(DataError, match=r"row 1 .*column 'w': '-2' is negative"):
        list(piece.batches(Reading()))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (sparse.eye(3), "sparse"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        (np.ones((2, 2), complex), "complex"),
        ([[1, 2], [3]], "differ in length"),
        ({"x": [1, 2], "y": [1]}, "lengths differ"),
        (None, "of type NoneType"),
        (np.array([[1, 2], [np.inf, 3]]), "row 1 .*'inf' is infinite"),
    ],
)
def test_refusals_name_the_cause(read, value, message):
    with pytest.raises(DataError, match=message):
        read(value)


@pytest.mark.parametrize(
    ("n_rows", "unwanted"),
    [(0, {"pyarrow", "turbohtml"}), (100, {"pyarrow"}), (50_000, {"pandas"})],
)
def test_readers_are_imported_only_when_needed(save, n_rows, unwanted):
    source = repr(str(save("x0,k\n" + "1.5,a\n" * n_rows))) if n_rows else "[[1, 2]]"
    script = (
        "import sys; from polyridge.tables import Reading, open_table\n"
        f"table = open_table({source})\n"
        "(piece,) = table.pieces(dict(zip(table.columns, ['number', 'text'])))\n"
        "list(piece.batches(Reading())); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted & set(modules)


@pytest.mark.parametrize(
    ("index", "warned"), [([2, 1, 0], True), ([0, 1, 2], False), ([7, 8, 9], False)]
)
def test_an_index_in_another_order_is_announced(read, index, warned):
    table = open_table(pd.DataFrame({"x": [1, 2, 3]}))
    found = read(table.with_column("y", pd.Series([4, 5, 6], index), "y"), "y")
    assert found.columns["y"] == [4, 5, 6]
    assert ("paired by position" in found.notes) == warned
