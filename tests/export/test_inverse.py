"""The export of an inverse, really run, finds the x that gave each prediction."""

import re
from datetime import datetime, timedelta
from functools import cache

import built
import numpy as np
import pandas as pd
import pytest
from export import runners
from numpy.testing import assert_allclose

import polyridge
from polyridge.errors import DataError

X = np.linspace(0, 8, 33)
NOISE = np.random.default_rng(0).normal(0, 0.01, len(X))
BENT = X + 3 * np.maximum(X - 3, 0)
CURVES = {
    "line": (2 + 20 * X, {"degree": 1}),
    "quadratic": (9 - 20 * X + X * X, {"degree": 2}),
    "logistic": (
        3 - 2 / (1 + (X / 3) ** 1.5),
        {"degree": 1, "transform": {"x": "loglogistic(3,1.5)"}},
    ),
    "sigmoid": (np.tanh(X / 2 - 2), {"degree": 1, "transform": {"x": "logistic(4,1)"}}),
    "straight pieces": (BENT, {"degree": 1, "pieces": [3]}),
    "curved pieces": (BENT + X * X / 9, {"degree": 2, "pieces": [3], "extrapolation": "error"}),
    "quintic": (-np.exp(X / 3), {"degree": 5}),
    "cubic pieces": (BENT + X**3 / 50, {"degree": 3, "pieces": [3], "extrapolation": "continue"}),
    "thermistor": (
        90 / (X + 1),
        {"degree": 3, "transform": {"x": "log+1", "y": "reciprocal+273.15"}},
    ),
}
NAMES = [*CURVES, "hinges and harmonics"]


def fitted(y, x=X, **settings):
    table = pd.DataFrame({"x": x, "y": y})
    return polyridge.fit(table, **{"eta": 0, "nested": False, "cv": 2, **settings})


@cache
def job(name):
    """The model, its readings at known values of x that include the ends, and those values."""
    if name in CURVES:
        model, x = fitted(CURVES[name][0] + NOISE, **CURVES[name][1]), np.linspace(0, 8, 41)
    else:
        model, x = built.rising_curve(nested=False, cv=2), np.linspace(0.5, 9.5, 41)
    return model, [(y,) for y in model.predict(x).tolist()], x


@pytest.mark.parametrize("name", NAMES)
def test_python_and_c_agree_with_invert(name, tmp_path):
    model, rows, x = job(name)
    assert_allclose([model.invert(y)[0].x for (y,) in rows[1:]], x[1:], atol=1e-8)
    assert_allclose(runners.run_python(model.export("python", inverse=True), rows), x, atol=1e-8)
    assert_allclose(runners.run_c(model.export("c", inverse=True), rows, tmp_path), x, atol=1e-8)
    assert "inverse" in model.export("latex", inverse=True)


@pytest.mark.parametrize("name", NAMES)
def test_sql(name, database):
    model, rows, x = job(name)
    assert_allclose(database(model.export("sql", inverse=True), ["y"], rows), x, atol=1e-8)


def test_a_spreadsheet(tmp_path):
    jobs = {name: (job(name)[0].export("excel", inverse=True), job(name)[1]) for name in NAMES}
    days = [datetime(2024, 1, 1) + timedelta(days=day) for day in range(33)]
    jobs["date"] = fitted(X, days, degree=1).export("excel", inverse=True), [(0.0,), (2.0,)]
    found = runners.run_spreadsheet(jobs, tmp_path)
    # 2024-01-01 has the serial number 45292.
    assert_allclose(found.pop("date"), [45292, 45300], rtol=1e-12)
    for name, values in found.items():
        assert_allclose(values, job(name)[2], atol=1e-8)


@pytest.mark.parametrize("name", ["quintic", "cubic pieces", "hinges and harmonics"])
def test_an_approximation_keeps_to_its_stated_error(name):
    model, _, ends = job(name)
    source, x = model.export("python", inverse=True), np.linspace(ends[0], ends[-1], 7919)
    stated = float(re.search(r"Worst error: (\S+) in range", source)[1])
    true = np.abs(runners.run_python(source, model.predict(x)[:, None]) - x).max()
    assert stated / 2 < true <= stated


def test_a_line_reads_as_a_line():
    formula = fitted(2 + 20 * X, degree=1).export("excel", inverse=True)
    assert re.fullmatch(r"=IF\(ISNUMBER\(A2\),\(A2-[\d.]+\)/[\d.]+,NA\(\)\)", formula)


@pytest.mark.parametrize("name", NAMES)
def test_beyond_the_range_it_is_right_or_gives_nothing(name):
    model, rows, _ = job(name)
    (first,), (last,) = rows[0], rows[-1]
    y = first + (last - first) * np.array([-3, -0.3, -0.01, 1.01, 1.3, 4])
    found = runners.run_python(model.export("python", inverse=True), y[:, None])
    if name in ("curved pieces", "cubic pieces", "hinges and harmonics"):
        assert np.isnan(found).all()
    else:
        roots = [model.invert(own, beyond=True) for own in y]
        assert_allclose(found, [own[0].x if own else np.nan for own in roots], rtol=1e-8)


def test_a_level_stretch_and_a_level_point():
    shelf = fitted(np.maximum(X - 3, 0), degree=1, pieces=[3]).export("python", inverse=True)
    assert_allclose(runners.run_python(shelf, [(-1,), (0.5,), (9,)]), [np.nan, 3.5, 12])
    cube = fitted((X - 3) ** 3, degree=3).export("python", inverse=True)
    y = np.array([-20, -1e-6, 1e-9, 0.5, 100])
    assert_allclose(runners.run_python(cube, y[:, None]), 3 + np.cbrt(y), atol=1e-6)


def test_a_curve_that_turns_is_refused_with_advice_that_works():
    y = np.minimum(X, 7 - X / 20) + NOISE
    with pytest.raises(DataError, match=r"turns.*monotone"):
        fitted(y, degree=4).export("c", inverse=True)
    model = fitted(y, degree=4, monotone="increasing")
    source = model.export("python", inverse=True)
    assert_allclose(runners.run_python(source, model.predict(X[:20])[:, None]), X[:20], atol=1e-8)


def test_a_constant_and_several_features_are_refused():
    with pytest.raises(DataError, match="does not depend"):
        fitted(X, degree=0).export("c", inverse=True)
    with pytest.raises(DataError, match="one feature"):
        polyridge.fit(np.c_[X, NOISE], X, degree=1, eta=0).export("c", inverse=True)


def test_a_model_of_a_set():
    table = pd.DataFrame({"x": [*X, *X], "unit": ["a"] * 33 + ["b"] * 33, "y": [*X, *(3 * X)]})
    model = polyridge.fit_each(table, "y", by="unit", degree=1, eta=0)["b", "y"]
    assert_allclose(runners.run_python(model.export("python", inverse=True), [(6,)]), 2)
    assert "{0, 80}" in model.export("c", inverse=True, lookup=0.05, scale=10)
