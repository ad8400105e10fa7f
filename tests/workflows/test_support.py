"""Rows away from the training rows are flagged, and their intervals still hold the truth."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import polyridge
from polyridge import DataError, FitWarning


def covered(model, new, y):
    lower, upper = model.interval(new)
    return np.mean((lower <= y) & (y <= upper))


def power(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    volts = rng.uniform(1, 10, n_rows)
    amps = volts / 2 + rng.normal(0, 0.02, n_rows)
    watts = volts * amps + rng.normal(0, 0.2, n_rows)
    return pd.DataFrame({"volts": volts, "amps": amps, "watts": watts})


def test_a_new_combination_is_flagged_named_covered_and_saved(tmp_path):
    fitted, new = polyridge.fit(power(100)), {"volts": [9.0, 2.0], "amps": [1.0, 4.5]}
    fitted.save(tmp_path / "model.json")
    model = polyridge.load(tmp_path / "model.json")
    assert model.extrapolated(new).all()
    with pytest.warns(FitWarning, match="2 of 2 rows .* new combination of 'volts'.*'amps'"):
        assert covered(model, new, 9.0) == 1
    assert_array_equal(model.interval(new), fitted.interval(new))
    ordinary = power(2000, seed=1).query("1.3 < volts < 9.7")
    assert model.extrapolated(ordinary).mean() < 0.01
    assert covered(model, ordinary, ordinary["watts"]) == pytest.approx(0.95, abs=0.04)


def test_a_curved_relation_is_found():
    rng = np.random.default_rng(0)
    a = rng.uniform(-1, 1, 200)
    X = np.column_stack([a, a**2 + rng.normal(0, 0.03, 200)])
    model = polyridge.fit(X, X.sum(axis=1) + rng.normal(0, 0.1, 200), degree=1)
    assert model.extrapolated([[0, 0.8], [0.9, 0.8]]).tolist() == [True, False]


def test_a_fixed_fit_keeps_the_textbooks_flags():
    assert not polyridge.fit(power(100), degree=1, eta=0).extrapolated([[9.0, 1.0]]).any()


def test_a_gap_is_flagged_but_not_the_space_between_standards():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 1, 30), rng.uniform(9, 10, 30))
    model = polyridge.fit({"x": x, "y": np.sin(x / 2) + rng.normal(0, 0.02, 60)}, nested=False)
    assert model.extrapolated([0.5, 3, 7, 9.5]).tolist() == [False, True, True, False]
    with pytest.warns(FitWarning, match="wide gap between the training values of 'x'"):
        assert covered(model, [3.0, 7.0], np.sin([1.5, 3.5])) == 1
    x = np.repeat([5.0, 25, 125, 625, 3125], 10) * rng.normal(1, 0.002, 50)
    model = polyridge.fit(x, x + rng.normal(size=50), nested=False)
    assert not model.extrapolated([60.0, 300, 2000]).any()


def test_a_line_keeps_its_classical_interval_beyond_the_range():
    x = np.linspace(0, 1, 50)
    y = x + 0.01 * np.resize([1, -1, -1, 1], 50)
    found, right = (
        np.ptp(polyridge.fit(x, y, **own).interval([2.0])) for own in ({}, {"degree": 1, "eta": 0})
    )
    assert found == pytest.approx(right, rel=0.05)


def test_a_walk_states_both_errors(tmp_path):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=200)
    table = pd.DataFrame({"date": days, "y": rng.normal(size=200).cumsum()})
    polyridge.fit(table).save(tmp_path / "model.json")
    model = polyridge.load(tmp_path / "model.json")
    # After k unit steps a walk has moved by √k, which over 30 days is √15.5 in root mean square.
    assert model.forecast.days == 30 and 0.5 < model.forecast.rmse / 15.5**0.5 < 2
    assert model.nested.rmse < 1.5 and "forecast up to 30 days past the last date" in str(model)
    steps = np.array([5, 30])
    lower, upper = model.interval({"date": days[-1] + pd.to_timedelta(steps, "D")})
    ratios = (upper - lower) / (2 * 1.96 * steps**0.5)
    assert (ratios > 0.8).all() and (ratios < 3).all()


@pytest.mark.parametrize("damage", [{"variable": 7}, {"terms": []}, {"terms": [[0, 3, 1.0]]}])
def test_a_damaged_summary_is_refused(damage, tmp_path):
    polyridge.fit(power(50), degree=1).save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["support"]["relations"][0] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(DataError, match="support is impossible"):
        polyridge.load(path)


def test_learned_terms_are_covered_on_a_small_wide_table():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(2200, 19))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + X[:, 2:9].sum(axis=1) + rng.normal(size=2200)
    assert 0.91 < covered(polyridge.fit(X[:200], y[:200]), X[200:], y[200:]) < 0.99


def test_the_errors_at_the_ends_are_no_less_than_the_misses():
    x = np.linspace(1, 10, 40)
    table = {"x": x, "u": 0.001 * x, "y": x + np.random.default_rng(0).normal(0, 0.1 * x)}
    model = polyridge.fit(table, "y", uncertainty="u", degree=1, eta=0)
    errors = [end.error for end in model._result.diagnostics.end_errors]
    assert errors == pytest.approx([0.1, 1.0], rel=0.3)
