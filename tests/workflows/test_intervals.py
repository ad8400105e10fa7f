"""Intervals hold where the noise varies, exist without noise, and flag what a design cannot see."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import coverage_by_fifth, ishigami, wavy

import polyridge
from polyridge import FitWarning


def uneven(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, n_rows)
    return x, (1 + 9 * x**2) * (1 + 0.1 * rng.normal(size=n_rows))


@pytest.mark.parametrize(("n_rows", "penalty"), [(1500, "smooth"), (8000, "smooth"), (1500, None)])
def test_varying_noise_is_followed_and_saved(n_rows, penalty, tmp_path):
    model, (x, y) = polyridge.fit(*uneven(n_rows), penalty=penalty), uneven(20_000, seed=1)
    # The bare call may follow it by a scale or a law of the noise instead.
    assert model.noise == "varying" or penalty is None
    assert_allclose(coverage_by_fifth(model, x, y), 0.95, atol=0.03)
    model.save(tmp_path / "model.json")
    assert_array_equal(polyridge.load(tmp_path / "model.json").interval(x), model.interval(x))


def test_heavier_tails_at_one_end_get_wider_intervals():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 1, 55_000)
    y = x + (1 + x) * np.where(x < 0.8, rng.uniform(-1, 1, len(x)), rng.laplace(0, 0.7, len(x)))
    model = polyridge.fit(x[:5000], y[:5000], penalty="smooth")
    assert_allclose(coverage_by_fifth(model, x[5000:], y[5000:]), 0.95, atol=0.03)


@pytest.mark.parametrize(
    ("options", "noise"),
    [
        ({"noise": "even"}, "even"),
        ({"degree": 2, "eta": 0}, "even"),
        ({"degree": 2, "eta": 0, "noise": "varying"}, "varying"),
        ({"weights": "1/y^2"}, "even"),
    ],
)
def test_the_setting_decides(options, noise):
    assert polyridge.fit(*uneven(300), **options).noise == noise


def test_even_noise_gets_even_intervals():
    sizes = [30, 100, 400, 3000] * 6
    found = [polyridge.fit(*wavy(n, seed=seed), nested=False).noise for seed, n in enumerate(sizes)]
    assert set(found) == {"even"}


@pytest.mark.parametrize(
    ("name", "target"), [("diamonds", "price"), ("california_housing", "median_house_value")]
)
def test_real_tables_are_covered_in_every_fifth(data, name, target):
    table = pd.read_csv(data / f"engineering/{name}.csv").dropna().sample(frac=1, random_state=0)
    model, new = polyridge.fit(table[:4000], target), table[4000:19_000]
    assert_allclose(coverage_by_fifth(model, new, new[target].to_numpy()), 0.95, atol=0.03)


@pytest.mark.parametrize("penalty", [None, "smooth"])
def test_a_fit_without_noise_has_intervals_and_a_sound_ranking(penalty):
    covered, (X_new, y_new) = [], ishigami(1000, seed=99)
    for seed, n_rows in enumerate([70, 90, 110, 130, 150]):
        X, y = ishigami(n_rows, seed)
        model = polyridge.fit(X, y, penalty=penalty, nested=False)
        lower, upper = model.interval(X_new)
        assert np.isfinite([lower, upper]).all()
        assert not any("lower degree" in warning for warning in model.warnings)
        covered.append(np.mean((lower <= y_new) & (y_new <= upper)))
        # No feature can cost more than predicting the mean, which folds put a little above y.std().
        assert max(entry.rmse for entry in model.importance) < 1.05 * y.std()
        assert model.importance[-1].feature == "x2"
    assert np.mean(covered) > 0.88


def test_a_point_that_the_design_cannot_estimate_is_flagged(tmp_path):
    corners = [(a, b) for a in (150, 170) for b in (20, 40)] * 2
    X = np.array([*corners, *[(160, 30)] * 4], dtype=float)
    y = X @ [0.3, 0.2] - 0.04 * (X[:, 0] - 160) ** 2 + np.random.default_rng(0).normal(0, 0.1, 12)
    polyridge.fit(X, y, degree=2, eta=0).save(tmp_path / "model.json")
    model = polyridge.load(tmp_path / "model.json")
    # temp² and time² are aliased, so only points where they are equal can be estimated.
    points = [(170, 30), (160, 25), (165, 35), (160, 30), (150, 40)]
    assert model.extrapolated(points).tolist() == [True, True, False, False, False]
    with pytest.warns(FitWarning, match="2 of 5 rows cannot be estimated"):
        model.interval(points)


def test_predict_says_why_rows_are_blank():
    model = polyridge.fit(*wavy(30), degree=2)
    with pytest.warns(FitWarning, match="2 of 3 rows lack a value.*missing='fill'"):
        model.predict([np.nan, 0.5, np.nan])


def test_a_large_models_file_is_small_and_keeps_its_intervals(tmp_path):
    X, y = wavy(500, 8)
    exact = polyridge.fit(X, y, degree=5, eta=1e-5, nested=False)
    exact.save(tmp_path / "model.json")
    # The 1,287 terms' covariance factor alone is 8.8 MB as float64 in Base64.
    assert (tmp_path / "model.json").stat().st_size < 2.5e6
    new = wavy(300, 8, seed=1)[0]
    for band in "prediction", "confidence":
        loaded = polyridge.load(tmp_path / "model.json").interval(new, band=band)
        right = exact.interval(new, band=band)
        assert_allclose(np.subtract(*loaded), np.subtract(*right), rtol=1e-3)
