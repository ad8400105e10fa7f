"""`max_terms`, against known equations and plain least squares."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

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
@pytest.mark.parametrize("settings", [{}, {"penalty": "smooth"}], ids=str)
def test_a_short_equation_is_recovered(lower, upper, settings):
    model = polyridge.fit(*table(200, lower, upper, 0.05, len(settings)), max_terms=10, **settings)
    found = equation(model)
    assert found.keys() >= TRUTH.keys()
    assert len(found) <= 5
    assert_allclose([found[term] for term in TRUTH], list(TRUTH.values()), atol=0.06)
    # A held-out end follows the tangent, which misses a steep cubic by several times the noise.
    assert 0.04 < model.nested.rmse < (0.075 if upper == 5 else 0.0625)


def test_exact_data_give_the_exact_equation():
    found = equation(polyridge.fit(*table(60, 1, 3, 0), max_terms=10))
    assert found == pytest.approx(TRUTH, rel=1e-11)


@pytest.mark.parametrize("n_rows", [150, 12_000])
@pytest.mark.parametrize("max_terms", [1, 3])
def test_the_coefficients_are_weighted_least_squares_on_all_rows(n_rows, max_terms):
    X, y = table(n_rows, 0, 2, 0.3)
    weights = np.random.default_rng(1).uniform(1, 9, n_rows)
    model = polyridge.fit(X, y, weights=weights, max_terms=max_terms, eta=0)
    found, roots = equation(model), np.sqrt(weights)
    plain = np.linalg.lstsq(columns(X, found) * roots[:, None], y * roots)[0]
    assert len(found) == max_terms
    assert_allclose(list(found.values()), plain, rtol=1e-10)
    assert_allclose(model.predict(X), columns(X, found) @ plain, atol=1e-10)
    assert [row.terms for row in model.by_terms] == list(range(1, max_terms + 1))


@pytest.mark.parametrize("seed", range(6))
def test_without_an_intercept_there_is_no_constant(seed):
    X, y = table(200, -1, 1, 0.01, seed)
    found = equation(polyridge.fit(X, y - 3, max_terms=3, intercept=False))
    assert found.keys() == TRUTH.keys() - {(0,) * 6}


def test_a_product_is_found_among_300_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 300))
    y = 1 + X[:, 7] * X[:, 200] + X[:, 9] ** 2 + 0.1 * rng.normal(size=300)
    found = equation(polyridge.fit(X, y, max_terms=6))
    assert {tuple(np.repeat(np.arange(300), term)) for term in found} == {(), (7, 200), (9, 9)}


def test_concrete_in_12_terms_beats_the_full_quadratic(data):
    frame = pd.read_csv(data / "engineering" / "concrete.csv").sample(frac=1, random_state=0)
    train, test = frame[:780], frame[780:]
    short = polyridge.fit(train, "strength", max_terms=12, nested=False)
    quadratic = polyridge.fit(train, "strength", degree=2)
    errors = [np.mean((each.predict(test) - test.strength) ** 2) for each in (short, quadratic)]
    assert len(equation(short)) <= 12
    assert errors[0] < errors[1]


def test_terms_that_only_help_together_are_found():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 20))
    y = np.sin(6 * X[:, 0]) * X[:, 1] + X[:, 2] ** 2 + 0.05 * rng.normal(size=300)
    assert polyridge.fit(X, y, max_terms=10).nested.rmse < 0.065


def test_smokers_step_up_at_a_bmi_of_30(data):
    train, test = (pd.read_csv(data / f"raw/insurance_{part}.csv.gz") for part in ("train", "test"))
    model = polyridge.fit(train, "charges", max_terms=10, nested=False)
    terms = [set(np.array(model.inputs)[powers > 0]) for powers in model.powers]
    assert any({"(bmi>=30)", "smoker=yes"} <= term for term in terms)
    # The full polynomial misses by 3,910 there.
    assert np.sqrt(np.mean((model.predict(test) - test.charges) ** 2)) < 1.03 * 3910


def test_a_logarithm_a_hinge_a_cycle_and_one_of_many_levels_are_found():
    rng = np.random.default_rng(0)
    dose, load, angle = np.exp(rng.uniform(0, 5, 600)), *rng.uniform(-50, 50, (2, 600))
    shop = np.where(rng.random(600) < 0.05, 7, rng.integers(150, size=600))
    y = (
        2 * np.log(dose)
        + 0.3 * (load - 20).clip(0)
        + 3 * np.sin(angle * np.pi / 15)
        + 4 * (shop == 7)
    )
    X = {"dose": dose, "load": load, "angle": angle, "shop": [f"s{at}" for at in shop]}
    model = polyridge.fit(X, y + rng.normal(0, 0.05, 600), max_terms=5, period={"angle": 30})
    assert model.transforms == {"dose": "log"}
    assert_allclose(sorted(np.abs(model.coefficients))[-4:], [0.3, 2, 3, 4], atol=0.05)
    assert model.nested.rmse < 0.1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_year_or_a_date_is_taken_from_a_round_centre(as_date):
    t = np.linspace(-10, 20, 61)
    when = np.datetime64("2000-01-01") + (360 * t).astype(int) if as_date else 2000 + t
    y = 5 + 0.1 * t * t + np.random.default_rng(1).normal(0, 0.1, 61)
    model = polyridge.fit({"when": when}, y, max_terms=4, transform="none", noise="even")
    assert model.degree == 2
    assert np.abs(model.coefficients).min() > 1e-8
    assert np.abs(model.coefficients).max() < 10


@pytest.mark.parametrize("penalty", ["raw", "standardized"])
def test_a_penalty_is_ridge_regression_on_the_chosen_terms(penalty):
    X, y = table(100, -1, 1, 0.05)
    model = polyridge.fit(X, y, max_terms=4, eta=0.05, penalty=penalty, nested=False)
    terms = columns(X, list(found := equation(model))[1:])
    scales = terms.std(axis=0) if penalty == "standardized" else 1
    ridge = Ridge(alpha=2 * 0.05 * len(y)).fit(terms / scales, y)
    assert (model.eta, found.keys()) == (0.05, TRUTH.keys())
    assert_allclose(list(found.values()), [ridge.intercept_, *ridge.coef_ / scales], rtol=1e-9)


@pytest.mark.parametrize("settings", [{"penalty": "adaptive"}, {"eta": 0.01}], ids=str)
def test_a_penalty_that_is_reported_was_applied(settings):
    X, y = table(100, -1, 1, 0.5)
    free, held = (polyridge.fit(X, y, max_terms=3, **own) for own in ({"eta": 0}, settings))
    assert equation(held).keys() == equation(free).keys()
    assert held.eta > 0
    assert 0.5 < np.abs(held.coefficients[1:]).sum() / np.abs(free.coefficients[1:]).sum() < 0.999
    assert held.importance[0].feature == held.features[0]


def test_the_constant_need_not_be_one_of_the_terms():
    X = np.random.default_rng(0).uniform(1, 2, (40, 2))
    found = equation(polyridge.fit(X, 3 * X[:, 0] * X[:, 1], max_terms=1, max_degree=3))
    assert found == pytest.approx({(1, 1): 3})


def test_groups_do_not_buy_terms_with_their_copies():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (30, 3)).repeat(10, axis=0)
    y = 1 + 2 * X[:, 0] + rng.normal(0, 0.3, 30).repeat(10) + rng.normal(0, 0.01, 300)
    model = polyridge.fit(X, y, max_terms=8, eta=0, groups=np.arange(300) // 10, nested=False)
    assert len(equation(model)) == 2


def test_a_constant_that_is_left_out_is_not_counted():
    X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2] ** 2 + np.random.default_rng(1).normal(0, 0.01, 200)
    model = polyridge.fit(X, y, max_terms=2, nested=False)
    assert set(equation(model)) == {(1, 1, 0), (0, 0, 2)}
    assert ", 2 terms," in str(model)
