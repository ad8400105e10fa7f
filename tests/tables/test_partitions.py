"""Dask collections give the rows of the frames and arrays that they were made from."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from polyridge.errors import DataError
from polyridge.tables import Reading, open_table

X = np.arange(60.0).reshape(20, 3)
Y = np.arange(20.0) ** 2
FRAME = pd.DataFrame({"x": X[:, 0], "kind": ["p", "q"] * 10, "y": Y})


def test_a_frame(read):
    assert read(dd.from_pandas(FRAME, npartitions=3)).columns == FRAME.to_dict("list")


def test_a_frame_whose_first_partitions_are_empty(read):
    frame = dd.from_pandas(FRAME, npartitions=4)
    assert read(frame[frame.x >= 36]).columns == FRAME[12:].to_dict("list")


def test_a_frame_without_rows(read):
    frame = dd.from_pandas(FRAME, npartitions=2)
    with pytest.raises(DataError, match=r"no rows|no column of values"):
        read(frame[frame.x < 0])


@pytest.mark.parametrize(
    "x", [da.from_array(X, (7, 2)), dd.from_pandas(pd.DataFrame(X).add_prefix("x"), npartitions=3)]
)
@pytest.mark.parametrize(
    "y",
    [
        Y,
        Y.tolist(),
        pd.Series(Y),
        da.from_array(Y, 7),
        da.from_array(Y, 9),
        da.from_array(Y, 4),
        da.from_array(Y[:, None], 4),
        dd.from_pandas(pd.Series(Y), npartitions=3),
        dd.from_pandas(pd.Series(Y), npartitions=5),
    ],
)
def test_y_is_matched_row_for_row_however_it_is_cut(read, x, y):
    table = open_table(x).with_column("y", y, "y")
    expected = {f"x{index}": column.tolist() for index, column in enumerate(X.T)}
    assert read(table, "y").columns == expected | {"y": Y.tolist()}


@pytest.mark.parametrize("y", [Y[1:], da.from_array(Y[1:], 5)])
def test_y_of_another_length(y):
    with pytest.raises(DataError, match="y has 19 values, but X has 20 rows"):
        open_table(da.from_array(X, 5)).with_column("y", y, "y")


def test_later_partitions_are_left_to_the_workers():
    loaded = []

    def load(index):
        loaded.append(index)
        return FRAME

    frame = dd.from_map(load, range(3), meta=FRAME[:0])
    pieces = open_table(frame).pieces({"y": "number"})
    assert set(loaded) <= {0}
    total = dask.delayed(lambda piece: sum(b["y"].sum() for b in piece.batches(Reading())))
    assert dask.compute(*map(total, pieces)) == (Y.sum(),) * 3


def test_an_error_names_the_partition(read):
    frame = dd.from_pandas(FRAME.assign(y=np.where(Y == 144, np.inf, Y)), npartitions=2)
    with pytest.raises(DataError, match=r"partition 1 of the table, row 2 .*column 'y': 'inf'"):
        read(frame)


def test_three_dimensions():
    with pytest.raises(DataError, match="not a table"):
        open_table(da.ones((2, 2, 2)))


def pairs(table):
    """The values of x and y, computed as a fit computes them."""
    pieces = dask.compute(*table.pieces({"x": "number", "y": "number"}))
    batches = [batch for piece in pieces for batch in piece.batches(Reading())]
    return (np.concatenate([batch[name] for batch in batches]) for name in "xy")


@pytest.mark.parametrize("step", ["merge", "shuffle", "sort", "filter", "parquet"])
def test_two_columns_of_one_frame_stay_paired(tmp_path, step):
    x = np.random.default_rng(0).permutation(400).astype(float)
    rows = pd.DataFrame({"key": x % 37, "x": x, "y": 1 + 3 * x, **dict.fromkeys("abcdef", 0.5)})
    frame = dd.from_pandas(rows, npartitions=8)
    if step == "merge":
        frame = frame.merge(dd.from_pandas(pd.DataFrame({"key": np.arange(37.0), "z": 1}), 8))
    elif step == "parquet":
        frame.to_parquet(tmp_path)
        frame = dd.read_parquet(tmp_path)
    else:
        frame = {
            "shuffle": frame.shuffle("key"),
            "sort": frame.sort_values("key"),
            "filter": frame[frame.x >= 0],
        }[step]
    found, y = pairs(open_table(frame[["x"]]).with_column("y", frame["y"], "y"))
    assert sorted(found) == sorted(x)
    assert (y == 1 + 3 * found).all()


def test_y_in_memory_beside_a_frame_read_from_parquet(tmp_path):
    rows = pd.DataFrame({"x": np.arange(80.0), **dict.fromkeys("abcdef", 0.5)})
    dd.from_pandas(rows, npartitions=8).to_parquet(tmp_path)
    x, y = pairs(open_table(dd.read_parquet(tmp_path)).with_column("y", rows.x * 2, "y"))
    assert y.tolist() == (2 * x).tolist() == list(range(0, 160, 2))
