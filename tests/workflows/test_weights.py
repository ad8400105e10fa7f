"""Weighted fits against statsmodels and published values."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import polyridge
from polyridge import DataError, FitWarning

LINE = {"degree": 1, "eta": 0}
X = np.repeat([5.0, 25, 125, 625], 4)
Y = 10 + 1.5 * X + np.random.default_rng(0).normal(0, 0.1 * X)
NEW = np.array([5.0, 60, 600])


def peer_limits(weights, new_weights):
    peer = sm.WLS(Y, sm.add_constant(X), weights).fit()
    weights = new_weights(peer.predict(sm.add_constant(NEW)))
    return peer, peer.get_prediction(sm.add_constant(NEW), weights=weights).conf_int(obs=True).T


@pytest.mark.parametrize(
    ("formula", "weights", "new_weights"),
    [
        ("1/x", 1 / X, lambda y: 1 / NEW),
        ("1/x^2", X**-2, lambda y: NEW**-2),
        ("1/y", 1 / Y, lambda y: 1 / y),
        ("1/Y²", Y**-2, lambda y: y**-2),
    ],
)
def test_a_formula_gives_a_new_row_its_own_weight(formula, weights, new_weights, tmp_path):
    polyridge.fit(X, Y, weights=formula, **LINE).save(tmp_path / "model.json")
    model, (peer, right) = (
        polyridge.load(tmp_path / "model.json"),
        peer_limits(weights, new_weights),
    )
    assert_allclose(model.interval(NEW), right)
    assert_allclose(model.standard_errors, peer.bse)
    assert model.residual_sd == pytest.approx(peer.scale**0.5)


def test_a_new_rows_weight_comes_from_the_argument_then_the_column_then_the_average():
    model = polyridge.fit({"x": X, "w": 1 / X, "y": Y}, weights="w", **LINE)
    right = peer_limits(1 / X, lambda y: 1 / NEW)[1]
    assert_allclose(model.interval({"x": NEW, "w": 1 / NEW}), right)
    assert_allclose(model.interval({"x": NEW, "w": NEW}, weights=1 / NEW), right)
    assert_allclose(model.interval(NEW, weights=0.2), peer_limits(1 / X, lambda y: 0.2)[1])
    with pytest.warns(FitWarning, match="average weight.*column 'w'"):
        average = model.interval({"x": NEW})
    assert_allclose(average, peer_limits(1 / X, lambda y: np.mean(1 / X))[1])


def test_a_column_of_the_formulas_name_wins():
    model = polyridge.fit({"x": X, "1/x": np.ones(16), "y": Y}, weights="1/x", **LINE)
    assert_allclose(model.coefficients, np.polyfit(X, Y, 1)[::-1])


def test_known_uncertainties_are_not_rescaled():
    model = polyridge.fit({"x": X, "u": 0.05 * X, "y": Y}, uncertainty="u", **LINE)
    terms, new = sm.add_constant(X) / (0.05 * X)[:, None], sm.add_constant(NEW)
    covariance = np.linalg.inv(terms.T @ terms)
    chi_squared = np.linalg.lstsq(terms, Y / (0.05 * X))[1][0]
    assert_allclose(model.standard_errors, np.sqrt(covariance.diagonal()))
    right = {"value": chi_squared, "freedom": 14, "p": stats.chi2.sf(chi_squared, 14)}
    assert vars(model.chi_squared) == pytest.approx(right)
    assert any("too small" in warning for warning in model.warnings)
    lower, upper = model.interval({"x": NEW, "u": [1, 2, 3]})
    variances = (new @ covariance * new).sum(axis=1) + np.array([1, 4, 9])
    assert_allclose(upper - lower, 2 * stats.norm.ppf(0.975) * np.sqrt(variances))


def test_a_weighted_score_says_so_and_gives_both_ends():
    model = polyridge.fit(X, Y, weights="1/x^2", **LINE)
    low, high = model._result.diagnostics.end_errors
    assert (low.at, high.at) == (5, 625) and 0.4 < low.error < 0.7 and 40 < high.error < 80
    assert "weighted by 1/x^2" in str(model) and "at x = 625" in str(model)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ({"x": [3, 2, 0, 1], "y": [1, 2, 3, 4]}, {"weights": "1/x"}, "data row 3.*infinite"),
        ({"a": X, "b": Y, "y": Y}, {"weights": "1/x"}, "one numeric feature.*weights='1/y'"),
        ({"x": X, "u": 0 * X, "y": Y}, {"uncertainty": "u"}, "data row 1.*above 0"),
        ({"x": X, "y": Y}, {"uncertainty": X, "weights": X}, "not both"),
    ],
)
def test_weights_that_cannot_be_are_refused(table, options, words):
    with pytest.raises(DataError, match=words):
        polyridge.fit(table, **options)


def test_the_published_values(data):
    folder = data / "calibration"
    toluene = polyridge.fit(folder / "toluene.csv", weights="1/x^2", **LINE)
    assert_allclose(np.ravel(toluene.interval([15000])), [5279, 39497], atol=0.5)
    iso = polyridge.fit(folder / "iso28037.csv", features=["x"], uncertainty="u", **LINE)
    assert_allclose(iso.standard_errors, [0.5297, 0.1779], atol=5e-5)
    assert iso.chi_squared.value == pytest.approx(4.131, abs=5e-4)
    massart = polyridge.fit(pd.read_csv(folder / "massart_replicates.csv"), **LINE)
    assert massart.lack_of_fit.freedom == [4, 24]
    assert (massart.lack_of_fit.f, massart.lack_of_fit.p) == pytest.approx(
        (14.20, 4.4e-6), rel=0.02
    )
    assert any("lack of fit" in warning for warning in massart.warnings)


def test_intervals_under_1_over_x_squared_cover_at_every_standard():
    covered = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        y = 10 + 1.5 * X + rng.normal(0, 0.1 * X, (21, 16))
        lower, upper = polyridge.fit(X, y[0], weights="1/x^2", nested=False, **LINE).interval(X)
        covered.append((lower < y[1:]) & (y[1:] < upper))
    by_standard = np.reshape(covered, (-1, 4, 4)).mean(axis=(0, 2))
    assert ((by_standard > 0.93) & (by_standard < 0.97)).all()
