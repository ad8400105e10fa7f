"""One more row, or one more way to say the same thing, never makes the model much worse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import exact_ridge, wavy

import polyridge
from polyridge.search.by_degree.defaults import SMOOTH_ETAS, term_budget
from polyridge.settings import Settings
from polyridge.solvers.problem import bits_needed


@pytest.mark.parametrize("n_rows", [5000, 5001])
def test_many_features_keep_their_products_as_the_rows_grow(n_rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (n_rows + 1000, 44))
    y = X[:, 0] * X[:, 1] + X[:, 2] ** 2 + rng.normal(0, 0.04, len(X))
    model = polyridge.fit(X[:n_rows], y[:n_rows], penalty="smooth", eta=1e-5, cv=2, nested=False)
    assert model.score(X[n_rows:], y[n_rows:]).r2 > 0.98


def test_the_budget_of_terms_never_falls():
    budgets = [term_budget(n, Settings()) for n in (*range(1, 7000, 50), 5000, 5001, np.inf)]
    assert budgets[:-3] == sorted(budgets[:-3]) and len(set(budgets[-4:])) == 1


def test_a_search_that_its_budget_stopped_says_so():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (400, 60))
    said = " ".join(polyridge.fit(X, X[:, 0] * X[:, 1], penalty="smooth", nested=False).warnings)
    assert "stopped at degree 1, since degree 2 has 1,891 terms" in said
    assert "do not predict it" not in said


@pytest.mark.parametrize("weight", [1e12, 1e20, 1e30, 1e150])
@pytest.mark.parametrize("n_rows", [50, 2000, 2001, 5001])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_one_enormous_weight_pins_the_curve_and_no_more(noise, n_rows, weight):
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(0, 1, n_rows), np.ones(n_rows)
    y, weights[7] = 1 + x**2 + noise * rng.normal(size=n_rows) * (np.arange(n_rows) != 7), weight
    model, new = (
        polyridge.fit(x, y, weights=weights, nested=False, penalty="smooth"),
        np.linspace(0.05, 0.95, 9),
    )
    assert_allclose(model.predict(new), 1 + new**2, atol=1e-9 + noise)
    assert model.predict(x[7:8]) == pytest.approx(y[7], abs=1e-9 + noise / 100)


@pytest.mark.parametrize("eta", [0, 1e-33])
def test_a_given_eta_is_solved_with_the_true_weights(eta):
    x, y = wavy(40)
    weights = np.append(1e30, np.ones(39))
    model = polyridge.fit(x, y, weights=weights, degree=3, eta=eta, penalty="raw")
    assert model.eta == eta
    assert_allclose(model.coefficients, exact_ridge(x, y, model.powers, eta, weights), rtol=1e-11)


def test_the_scale_of_x_costs_no_digits():
    x, y = wavy(50)
    x[0] = 1e300
    basis = polyridge.fit(x, y, penalty="smooth")._result.exploration.basis
    # Time grows with the bits, and 1e300 to the twentieth power would ask for 40,000.
    assert bits_needed(basis, "smooth", 16) < 1000


@pytest.mark.parametrize("seed", range(8))
def test_the_default_grid_by_hand_gives_the_default_winner(seed):
    X, y = wavy(25, noise=0.3, seed=seed)
    plain, by_hand = polyridge.fit(X, y, penalty="smooth"), polyridge.fit(X, y, eta=SMOOTH_ETAS)
    assert (by_hand.degree, by_hand.eta, by_hand.nested) == (plain.degree, plain.eta, plain.nested)


def test_eta_0_alone_does_not_count_against_a_higher_degree():
    x = np.linspace(-1, 1, 60)
    noises = np.random.default_rng(0).normal(0, 0.2, (40, 60))
    degrees = [polyridge.fit(x, x + 0.4 * x**2 + own, eta=0, nested=False).degree for own in noises]
    assert min(degrees) == 2 and degrees.count(2) >= 25


@pytest.mark.parametrize("size", [0, 1])
def test_a_long_wide_table_takes_the_higher_degree_only_if_it_needs_it(size):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (31_000, 31))
    y = X[:, 0] + size * 0.02 * X.sum(axis=1) ** 2 + rng.normal(0, 0.5, len(X))
    model = polyridge.fit(X, y, nested=False, penalty="smooth")
    assert model.degree == 1 + size
    assert model.cv.rmse == pytest.approx(0.5, rel=0.025)
