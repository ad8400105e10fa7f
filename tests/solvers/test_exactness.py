"""Coefficients against exact arithmetic, on the kinds of x that break other tools."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import design, exact_ridge, refit, wavy

import polyridge

KINDS = {
    "years": lambda rng, n: 1990 + 35 * rng.uniform(size=n),
    "unix time": lambda rng, n: 1.7e9 + 7200 * rng.uniform(size=n),
    "tiny": lambda rng, n: 1e-9 * rng.uniform(1, 5, size=n),
    "skewed": lambda rng, n: rng.lognormal(sigma=3, size=n),
    "clustered": lambda rng, n: rng.choice([0, 1, 50], n) + 1e-4 * rng.normal(size=n),
    "one outlier": lambda rng, n: np.append(rng.uniform(size=n - 1), 1e5),
}


@pytest.mark.parametrize("kind", KINDS)
@given(
    seed=st.integers(0, 10**6),
    degree=st.integers(1, 8),
    eta=st.sampled_from([0, 0, 1e-12, 1e-3, 10]),
    intercept=st.booleans(),
    weighted=st.booleans(),
)
def test_raw_coefficients_match_exact_arithmetic(kind, seed, degree, eta, intercept, weighted):
    rng = np.random.default_rng(seed)
    x, y = KINDS[kind](rng, 25), 1e3 + rng.normal(size=25)
    weights = rng.lognormal(size=25) if weighted else None
    options = {"degree": degree, "eta": eta, "intercept": intercept, "weights": weights}
    penalty = "raw" if eta else "smooth"
    model = polyridge.fit(x, y, penalty=penalty, nested=False, **options)
    assert_allclose(model.coefficients, exact_ridge(x, y, model.powers, eta, weights), rtol=1e-11)


@pytest.mark.parametrize("eta", [0, 1e-3])
@pytest.mark.parametrize("n_rows", [3000, 6000], ids=["rows held", "sums only"])
@pytest.mark.parametrize("kind", ["years", "unix time", "tiny", "skewed", "clustered"])
def test_compiled_sums_are_as_exact(kind, n_rows, eta):
    rng = np.random.default_rng(1)
    x, y = KINDS[kind](rng, n_rows), 1e6 + rng.normal(size=n_rows)
    model = polyridge.fit(x, y, degree=6, eta=eta, penalty="raw", nested=False)
    assert_allclose(model.coefficients, exact_ridge(x, y, model.powers, eta), rtol=1e-11)


def test_a_hundred_terms_are_exact():
    X, y = wavy(150, 2)
    X = np.round(X * [64, 4096]) + np.array([2000, 0])
    model = polyridge.fit(X, y, degree=13, eta=0, nested=False)
    assert len(model.coefficients) == 105
    assert_allclose(model.coefficients, exact_ridge(X, y, model.powers), rtol=1e-11)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
@pytest.mark.parametrize(
    ("n_rows", "n_features", "degree"), [(40, 1, 5), (15, 3, 3), (100, 5, 4), (6000, 6, 4)]
)
def test_each_penalty_minimises_its_own_j(n_rows, n_features, degree, penalty, intercept):
    X, y = wavy(n_rows, n_features)
    X, weights = X + 0.5, np.random.default_rng(0).uniform(1, 9, n_rows)
    options = {"degree": degree, "eta": 1e-3, "penalty": penalty, "intercept": intercept}
    model = polyridge.fit(X, y, weights=weights, nested=False, **options)
    terms = design(X, model.powers, penalty, intercept, weights)
    right = refit(terms, y, weights, slice(None), 1e-3, intercept)
    assert_allclose(model.predict(X), right, atol=1e-8)
    assert_allclose(
        np.prod(X[:, None] ** model.powers, axis=2) @ model.coefficients, right, atol=1e-7
    )
    assert model.train.rmse**2 == pytest.approx(np.average((right - y) ** 2, weights=weights))


@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
@pytest.mark.parametrize(("n_features", "degree"), [(2, 4), (7, 4)])
def test_an_undetermined_fit_is_the_limit_of_a_vanishing_penalty(penalty, n_features, degree):
    X, y = wavy(9, n_features)
    model = polyridge.fit(X, y, degree=degree, eta=0, penalty=penalty, extrapolation="continue")
    raw = np.prod(X[:, None] ** model.powers, axis=2)
    assert_allclose(raw @ model.coefficients, y, atol=1e-8)
    near = polyridge.fit(X, y, degree=degree, eta=1e-13, penalty=penalty)
    assert_allclose(model.coefficients, near.coefficients, atol=1e-5)
    assert any("η → 0" in warning for warning in model.warnings)


def test_the_raw_penalty_is_scikit_learns_ridge():
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import PolynomialFeatures

    X, y = wavy(50, 3)
    model = polyridge.fit(X, y, degree=3, eta=0.02, penalty="raw")
    expansion = PolynomialFeatures(3).fit(X)
    peer = Ridge(alpha=2 * 50 * 0.02).fit(expansion.transform(X)[:, 1:], y)
    assert model.powers.tolist() == expansion.powers_.tolist()
    assert_allclose(model.coefficients, [peer.intercept_, *peer.coef_], rtol=1e-9)


@pytest.mark.parametrize("n_rows", [50, 8000])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_change_nothing(n_rows, scale):
    X, y = wavy(n_rows)
    plain = polyridge.fit(X, y, test_size=0.2, max_degree=8, eta=1e-6)
    scaled = polyridge.fit(X * scale, y * scale, test_size=0.2, degree=plain.degree, eta=1e-6)
    assert_allclose(scaled.predict(X * scale) / scale, plain.predict(X), atol=1e-12)
    assert scaled.test.rmse / scale == pytest.approx(plain.test.rmse, rel=1e-10)


@pytest.mark.parametrize("n_rows", [30, 20_000])
def test_a_noise_free_polynomial_is_found(n_rows):
    x = np.linspace(-3, 5, n_rows)
    model = polyridge.fit(x, 2 - x + 0.5 * x**3)
    assert model.degree == 3
    assert_allclose(model.coefficients, [2, -1, 0, 0.5], atol=1e-11)
    assert model.cv.rmse < 1e-11


@pytest.mark.parametrize("n_rows", [100, 8000])
@pytest.mark.parametrize(("kind", "eta"), [("unix time", 0), ("tiny", 1e-120), ("tiny", 0)])
def test_a_wild_minimiser_still_predicts_its_rows(n_rows, kind, eta):
    """Raw powers of a 0/1 column repeat each other, and their fit is huge between 0 and 1."""
    import statsmodels.api as sm

    rng = np.random.default_rng(0)
    x, flag = KINDS[kind](rng, n_rows), rng.integers(2, size=n_rows)
    u = (x - x.mean()) / x.std()
    X, y = np.column_stack([x, flag]), np.sin(u + flag) + 0.1 * rng.normal(size=n_rows)
    model = polyridge.fit(X, y, degree=5, eta=eta, penalty="raw")

    distinct = np.hstack([np.vander(u, 6), flag[:, None] * np.vander(u, 5)])
    peer = sm.OLS(y, distinct).fit()
    assert_allclose(model.predict(X), peer.fittedvalues, atol=1e-3)
    assert model.train.rmse == pytest.approx(np.std(peer.resid), rel=1e-3)
    bands = peer.get_prediction().conf_int(obs=True)
    assert_allclose(np.transpose(model.interval(X, 0.95)), bands, atol=1e-3)
    assert not any("through every row" in warning for warning in model.warnings)
