"""`max_terms`, against known equations and plain least squares."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import polyridge

TRUTH = {
    (0, 0, 0, 0, 0, 0): 3,
    (1, 0, 0, 0, 0, 0): 2,
    (0, 1, 1, 0, 0, 0): -1.5,
    (0, 0, 0, 3, 0, 0): 0.8,
}


def columns(X, powers):
    return np.prod(X[:, None, :] ** np.array(list(powers)), axis=2)


def table(n_rows, lower, upper, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(lower, upper, (n_rows, 6))
    return X, columns(X, TRUTH) @ list(TRUTH.values()) + noise * rng.normal(size=n_rows)


def equation(model):
    pairs = zip(np.asarray(model.powers).tolist(), model.coefficients, strict=True)
    return {tuple(powers): value for powers, value in pairs if value}


@pytest.mark.parametrize(("lower", "upper"), [(-1, 1), (0, 2), (1, 4), (-5, 5)])
@pytest.mark.parametrize("seed", range(2))
def test_a_short_equation_is_recovered(lower, upper, seed):
    model = polyridge.fit(*table(200, lower, upper, 0.05, seed), max_terms=10)
    found = equation(model)
    assert found.keys() >= TRUTH.keys()
    assert len(found) <= 5
    assert_allclose([found[term] for term in TRUTH], list(TRUTH.values()), atol=0.06)
    assert model.nested.rmse == pytest.approx(0.05, rel=0.25)


def test_exact_data_give_the_exact_equation():
    found = equation(polyridge.fit(*table(60, 1, 3, 0), max_terms=10))
    assert found == pytest.approx(TRUTH, rel=1e-11)


@pytest.mark.parametrize("n_rows", [150, 12_000])
@pytest.mark.parametrize("max_terms", [1, 3])
def test_the_coefficients_are_weighted_least_squares_on_all_rows(n_rows, max_terms):
    X, y = table(n_rows, 0, 2, 0.3)
    weights = np.random.default_rng(1).uniform(1, 9, n_rows)
    model = polyridge.fit(X, y, weights=weights, max_terms=max_terms)
    found, roots = equation(model), np.sqrt(weights)
    plain = np.linalg.lstsq(columns(X, found) * roots[:, None], y * roots)[0]
    assert len(found) == max_terms
    assert_allclose(list(found.values()), plain, rtol=1e-10)
    assert_allclose(model.predict(X), columns(X, found) @ plain, atol=1e-10)
    assert [row.terms for row in model.by_terms] == list(range(1, max_terms + 1))


def test_without_an_intercept_there_is_no_constant():
    X, y = table(200, -1, 1, 0.01)
    found = equation(polyridge.fit(X, y - 3, max_terms=3, intercept=False))
    assert found.keys() == TRUTH.keys() - {(0,) * 6}


def test_a_product_is_found_among_300_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 300))
    y = 1 + X[:, 7] * X[:, 200] + X[:, 9] ** 2 + 0.1 * rng.normal(size=300)
    found = equation(polyridge.fit(X, y, max_terms=6))
    assert {tuple(np.repeat(np.arange(300), term)) for term in found} == {(), (7, 200), (9, 9)}


def test_concrete_in_30_terms_beats_the_full_quadratic(data):
    frame = pd.read_csv(data / "engineering" / "concrete.csv").sample(frac=1, random_state=0)
    train, test = frame[:780], frame[780:]
    short = polyridge.fit(train, "strength", max_terms=30)
    quadratic = polyridge.fit(train, "strength", degree=2)
    errors = [np.mean((each.predict(test) - test.strength) ** 2) for each in (short, quadratic)]
    assert len(equation(short)) <= 30
    assert errors[0] < errors[1]


def test_terms_that_only_help_together_are_found():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 20))
    y = np.sin(6 * X[:, 0]) * X[:, 1] + X[:, 2] ** 2 + 0.05 * rng.normal(size=300)
    assert polyridge.fit(X, y, max_terms=10).nested.rmse < 0.065
