"""Rows that depend on each other: forecasts, replicates, and advice that works when followed."""

import ast
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from oracles import wavy
from sklearn.model_selection import TimeSeriesSplit

import polyridge
from polyridge import DataError


def record(n_rows, seed=0):
    """A rising trend with seasons, by the day."""
    t, rng = np.linspace(0, 40, n_rows), np.random.default_rng(seed)
    level = 315 + 0.8 * t + 0.012 * t**2 + 3 * np.sin(2 * np.pi * t) + np.sin(t / 2)
    days = pd.Timestamp("1960-01-01") + pd.to_timedelta(365 * t, "D").round("min")
    return pd.DataFrame({"date": days, "value": level + rng.normal(0, 0.3, n_rows)})


def advised(model, keyword):
    (value,) = re.findall(rf"{keyword}=('[^']*')", " ".join(model.warnings))
    return {keyword: ast.literal_eval(value)}


@pytest.mark.parametrize("n_rows", [1000, 12_000])
def test_a_forecast_is_chosen_and_scored_as_one(n_rows):
    table = record(n_rows)
    past, future = table[: n_rows * 4 // 5], table[n_rows * 4 // 5 :]
    shuffled = past.sample(frac=1, random_state=0)
    fit = partial(polyridge.fit, penalty="smooth")
    model = fit(shuffled, **advised(fit(shuffled, nested=False), "time"))
    miss = model.score(future).rmse
    assert miss < 5 and miss / 2 < model.nested.rmse < 2 * miss
    lower, upper = model.interval(future)
    assert np.mean((lower < future["value"]) & (future["value"] < upper)) > 0.85
    assert (upper - lower)[-1] > (upper - lower)[0]
    assert not any("follow each other" in warning for warning in model.warnings)
    in_order = fit(past, cv="forward")
    assert (in_order.degree, in_order.eta) == (model.degree, model.eta)


def test_the_co2_record(data):
    table = pd.read_csv(data / "engineering/co2-ppm-daily.csv")
    cut = len(table) * 4 // 5
    model = polyridge.fit(table[:cut], "value", time="date")
    assert model.score(table[cut:]).rmse < 4
    # The stated error is for one fold's reach, and four folds share the last 60% of the rows.
    miss = model.score(table[cut : cut + cut * 15 // 100]).rmse
    assert miss / 2 < model.nested.rmse < 2 * miss


@pytest.mark.parametrize(
    "splitter", [TimeSeriesSplit(3), TimeSeriesSplit(4, gap=2, max_train_size=30)]
)
def test_time_series_split_gives_plain_refits(splitter):
    x = np.linspace(0, 3, 80)
    y, misses = x**2 + np.random.default_rng(0).normal(0, 0.1, 80), []
    for train, test in splitter.split(x):
        curve, end = np.poly1d(np.polyfit(x[train], y[train], 2)), x[train][-1]
        misses += list(curve(end) + curve.deriv()(end) * (x[test] - end) - y[test])
    model = polyridge.PolynomialRidge(degree=2, eta=0, cv=splitter).fit(x[:, None], y).model_
    assert model.cv.rmse == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_the_time_need_not_be_a_feature():
    X, y = wavy(200)
    table = {"t": np.arange(200), "x": X[:, 0], "y": y}
    assert polyridge.fit(table, time="t", features=["x"]).nested.rmse < 0.15
    assert polyridge.fit(table, time="t", max_degree=2).features == ["t", "x"]


def test_what_a_forecast_cannot_do_is_refused():
    with pytest.raises(DataError, match=r"[Ff]orward|forecast"):
        polyridge.fit(record(50), time="date", cv="loo")


def test_the_advice_on_replicates_works():
    x = np.repeat(np.arange(12.0), 4)
    table = {"x": x, "y": x + np.random.default_rng(0).normal(size=48)}
    model = polyridge.fit(table, degree=1, **advised(polyridge.fit(table, degree=1), "groups"))
    assert model.features == ["x"] and "12 folds, groups kept whole" in str(model)


def test_a_few_groups_do_not_widen_the_intervals_by_their_extrapolation():
    x = np.repeat([1.0, 2, 4, 8, 16, 32, 64], 3)
    y = np.sqrt(x + 20) + np.random.default_rng(0).normal(0, 0.01, 21)
    lower, upper = polyridge.fit(x, y, groups=x, penalty="smooth").interval([5.0])
    assert 0.03 < (upper - lower)[0] < 0.1
