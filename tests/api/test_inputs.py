"""Odd input gets a right answer, and bad input one message with the remedy."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from oracles import exact_ridge, wavy

import polyridge

X, Y = np.arange(8.0), np.array([1.0, 3, 2, 5, 4, 8, 9, 7])


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((X, Y[:5]), {}, "lengths differ"),
        ((X,), {}, "target is missing"),
        ((X, Y), {"target": "x"}, "given twice"),
        (([], []), {}, "no rows"),
        ((X, Y), {"eta": -1}, "0 or more"),
        ((X, Y), {"eta": [1, np.nan]}, "finite"),
        ((X, Y), {"weights": -X}, "negative"),
        ((X, Y), {"weights": 0 * X}, "weight above zero"),
        ((X, Y), {"degree": 2.5}, "whole number"),
        ((X, Y), {"degree": 2, "max_degree": 3}, "not both"),
        ((X, Y), {"cv": 1}, "2 or more"),
        ((X, Y), {"penalty": "lasso"}, "smooth, raw, standardized"),
        ((X, Y), {"test_size": 1}, "between 0 and 1"),
        ((X, Y), {"test_size": 0.5, "test": (X, Y)}, "not both"),
        ((X, Y), {"groups": 0 * X}, "one group"),
        ((X, Y), {"test": 0.2}, "test_size=0.2"),
        ((X, Y), {"features": 5}, "list names"),
        ((X, Y), {"weights": X + 1e308}, "scale them down"),
        ((X, Y * np.nan), {}, "no row to fit"),
        ((np.append(X[1:], np.inf), Y), {}, "row 7"),
        (({"a": X, "b": Y}, "c"), {}, "no column 'c'"),
        ((np.random.default_rng(0).normal(size=(8, 50)), Y), {"degree": 5}, "3,478,761 terms"),
    ],
)
def test_bad_input(arguments, options, words):
    with pytest.raises(polyridge.DataError, match=words):
        polyridge.fit(*arguments, **options)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, object])
def test_any_number_type_is_computed_in_full(dtype):
    model = polyridge.fit((15 * X).astype(dtype), Y.astype(dtype), degree=5, eta=0)
    assert_allclose(model.coefficients, exact_ridge(15 * X, Y, model.powers), rtol=1e-14)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_any_kind_of_table(make):
    table = make({"y": Y, "x": X})
    model = polyridge.fit(table, "y", degree=2, eta=0)
    assert_allclose(model.coefficients, np.polyfit(X, Y, 2)[::-1])
    assert polyridge.fit(table, target="y", degree=2, eta=0).train == model.train
    assert model.score(table).rmse == pytest.approx(model.train.rmse)
    assert_allclose(model.predict(X), model.predict(table))


@pytest.mark.parametrize("n_rows", [20, 6000])
@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
def test_constant_and_duplicate_features(n_rows, penalty):
    x, y = wavy(n_rows)
    table = {"x": x[:, 0], "copy": x[:, 0], "fixed": np.full(n_rows, 3), "word": ["a"] * n_rows}
    model = polyridge.fit(table, y, degree=3, eta=0, penalty=penalty)
    assert_allclose(model.predict(table), np.polyval(np.polyfit(x[:, 0], y, 3), x[:, 0]), atol=1e-9)
    said = " ".join(model.warnings)
    assert "'copy' is a duplicate of 'x'" in said and "'word', 'fixed'" in said


@pytest.mark.parametrize("n_rows", [1, 2, 3, 4])
@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
@pytest.mark.parametrize(
    "options", [{}, {"cv": 10}, {"degree": 5}, {"intercept": False}, {"solver": "descent"}], ids=str
)
def test_very_few_rows(n_rows, penalty, options, tmp_path):
    x = X[:n_rows] + 1
    model = polyridge.fit(x, Y[:n_rows], penalty=penalty, **options)
    misses = model.predict(x) - Y[:n_rows]
    assert model.train.rmse == pytest.approx(np.sqrt(np.mean(misses**2)), abs=1e-9)
    assert model.train.rmse <= np.sqrt(np.mean(Y[:n_rows] ** 2))
    json.dumps(model._result.summary(), allow_nan=False)
    model.save(tmp_path / "model.json")
    assert str(polyridge.load(tmp_path / "model.json")) == str(model)


@pytest.mark.parametrize("column", [[2.0] * 8, ["only"] * 8])
def test_with_nothing_to_go_on_the_fit_is_the_mean(column):
    model = polyridge.fit({"x": column}, Y)
    assert_allclose(model.predict({"x": [column[0], None]}), [Y.mean(), np.nan])


def test_few_distinct_rows_in_a_long_table():
    x = np.tile([0.0, 1, 2, 3], 5000)
    model = polyridge.fit(x, x**2)
    assert model.degree == 2 and model.cv.rmse < 1e-9


def test_missing_values_are_counted_by_column():
    table = {"a": [1, None, 3, 4, 5, None], "y": [2, 4, np.nan, 8, 10, None]}
    model = polyridge.fit(table, degree=1, eta=0)
    assert "3 rows with a missing value: 2 in 'a', 2 in 'y'" in model.warnings[0]
    assert (model.rows, model.dropped_rows) == (3, 3)
    assert_allclose(model.predict(table), [2, np.nan, 6, 8, 10, np.nan])


def test_raw_coefficients_that_fail_in_float64_are_announced():
    x, y = wavy(30)
    assert "raw coefficients" in polyridge.fit(1.7e9 + 7200 * x, y, degree=3).warnings[-1]
    assert polyridge.fit(x, y, degree=3).warnings == []


def test_columns_passed_by_value_are_no_features():
    table = pd.DataFrame({"x": X, "w": X + 1, "y": Y})
    model = polyridge.fit(table, np.log(table["y"]), weights=table["w"])
    assert (model.features, model.target) == (["x"], "y")
    assert "'y' equals the target" in " ".join(polyridge.fit(table, Y).warnings)


def test_named_columns_match_by_position_only_for_a_model_of_arrays():
    assert polyridge.fit(X, 2 * X).predict({"speed": [3]}) == pytest.approx([6])
    with pytest.raises(polyridge.DataError, match="no column 'x'"):
        polyridge.fit({"x": X, "y": Y}).predict({"speed": [3]})


def test_one_row_of_a_frame_predicts():
    table = pd.DataFrame({"a": X, "b": Y, "y": X + Y})
    assert polyridge.fit(table).predict(table.iloc[3]) == pytest.approx([8])


@pytest.mark.parametrize("scale", [1e-200, 1e149])
@pytest.mark.parametrize("n_rows", [40, 6000])
def test_extreme_weights_and_eta(scale, n_rows):
    x, y = wavy(n_rows)
    options = {"max_degree": 5, "eta": [0, 1e-3, 1e150]}
    scaled = polyridge.fit(x, y, weights=np.full(n_rows, scale), **options)
    assert scaled.nested.rmse == pytest.approx(polyridge.fit(x, y, **options).nested.rmse)


def test_a_level_that_an_outer_fold_lacks():
    y = np.random.default_rng(0).normal(size=40) + np.arange(40) % 14
    levels = [f"A {row % 14}" for row in range(40)]
    for n_rows in 16, 20, 40:
        model = polyridge.fit({"kind": levels[:n_rows]}, y[:n_rows])
        assert model.train.rmse < model.nested.rmse < 2 * y.std()
