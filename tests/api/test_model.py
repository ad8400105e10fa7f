"""What a fitted model does: extrapolate, handle categories and dates, bound and invert."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from oracles import design, wavy
from scipy import stats

import polyridge
from polyridge import DataError, FitWarning


def parabola(**options):
    x = np.linspace(1, 3, 9)
    return polyridge.fit(x, x**2, degree=2, eta=0, **options)


@pytest.mark.parametrize(
    ("kind", "right"),
    [("linear", [-1, 4, 21]), ("continue", [0, 4, 25]), ("constant", [1, 4, 9])],
)
def test_extrapolation(kind, right):
    model = parabola(extrapolation=kind)
    with pytest.warns(FitWarning, match="2 of 3 rows are extrapolated"):
        assert_allclose(model.predict([0, 2, 5]), right, atol=1e-12)
    assert model.extrapolated([0, 1, 3, 5, np.nan]).tolist() == [True, False, False, True, False]


def test_extrapolation_can_be_refused():
    model = parabola(extrapolation="error")
    assert model.predict([1, 3]) == pytest.approx([1, 9])
    assert model.extrapolated([5]).all()
    for refused in (lambda: model.predict([2, 5]), lambda: model.score([5], [25])):
        with pytest.raises(DataError, match="is 5 in a row, outside the training range of 1 to 3"):
            refused()


def test_the_tangent_starts_at_the_nearest_point_in_range():
    a, b = np.meshgrid(np.linspace(0, 1, 5), np.linspace(0, 2, 5))
    model = polyridge.fit({"a": a.ravel(), "b": b.ravel()}, (a**2 * b).ravel(), degree=3, eta=0)
    # From (1, 2), where the slopes are 4 and 1; and from (1, 0.5), where the first is 1.
    assert_allclose(model.predict({"b": [3, 0.5], "a": [2, 3]}), [2 + 4 + 1, 0.5 + 2])


@pytest.fixture(scope="module")
def shops():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": rng.uniform(1, 5, 300),
            "town": rng.choice(["Ely", "Ayr", "Rye"], 300, p=[0.5, 0.3, 0.2]),
            "kind": rng.choice(["deli", "cafe"], 300, p=[0.6, 0.4]),
        }
    )
    slope = table["town"].map({"Ely": 1, "Ayr": 2, "Rye": 4})
    return table.assign(
        sales=slope * table["size"] + (table["kind"] == "cafe") + rng.normal(size=300)
    )


def test_categories_give_no_zero_or_duplicate_terms(shops):
    model = polyridge.fit(shops, degree=3, eta=0)
    assert model.inputs == ["size", "town=Ayr", "town=Rye", "kind=cafe"]
    X = np.column_stack(
        [shops["size"], shops.town == "Ayr", shops.town == "Rye", shops.kind == "cafe"]
    )
    terms = np.prod(X[:, None] ** model.powers, axis=2)
    assert np.linalg.matrix_rank(terms) == len(model.powers)
    assert_allclose(model.coefficients, np.linalg.lstsq(terms, shops["sales"])[0], rtol=1e-8)


def test_an_unseen_level_is_the_average_level(shops):
    model = polyridge.fit(shops, degree=2)
    rows = pd.DataFrame({"size": 2.0, "town": ["Ely", "Ayr", "Rye", "Hay", None], "kind": "cafe"})
    found, shares = model.predict(rows), shops["town"].value_counts(normalize=True)
    assert found[3] == pytest.approx(found[:3] @ shares[["Ely", "Ayr", "Rye"]])
    assert np.isnan(found[4])
    assert model.extrapolated(rows).tolist() == [False, False, False, True, False]


def test_many_levels_do_not_explode():
    rng = np.random.default_rng(0)
    table = {name: [f"L{k}" for k in rng.integers(60, size=3000)] for name in "abc"}
    model = polyridge.fit(
        table | {"x": rng.normal(size=3000)}, rng.normal(size=3000), degree=4, eta=1
    )
    assert len(model.coefficients) < 600


def test_a_date_counts_days_since_1970():
    days = pd.date_range("2020-01-01", periods=20)
    model = polyridge.fit(pd.DataFrame({"day": days}), 3.0 * np.arange(20), degree=1, eta=0)
    assert_allclose(model.coefficients, [-3 * 18262, 3])
    assert model.predict({"day": ["2020-01-03 12:00"]}) == pytest.approx([7.5])


def test_intervals_at_eta_0_are_the_classical_ones():
    X, y = wavy(40, 2)
    weights, new = np.random.default_rng(0).uniform(1, 4, 40), X[:5] * 0.9 + 0.05
    model = polyridge.fit(X, y, degree=2, eta=0, weights=weights)
    old_terms, new_terms = (np.prod(x[:, None] ** model.powers, axis=2) for x in (X, new))
    peer = sm.WLS(y, old_terms, weights / weights.mean()).fit()
    predicted = peer.get_prediction(new_terms, weights=np.ones(5))
    assert_allclose(model.standard_errors, peer.bse)
    assert_allclose(model.interval(new, 0.9), predicted.conf_int(obs=True, alpha=0.1).T)
    assert_allclose(model.interval(new, band="confidence"), predicted.conf_int().T)


@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
@pytest.mark.parametrize(("n_rows", "n_features"), [(30, 1), (12, 2), (60, 6), (400, 6)])
def test_penalized_intervals_come_from_the_posterior(n_rows, n_features, penalty):
    X, y = wavy(n_rows, n_features)
    model = polyridge.fit(X, y, degree=4, eta=1e-3, penalty=penalty, nested=False)
    terms = np.column_stack([np.ones(n_rows), design(X, model.powers, penalty)])
    ridge = 2 * n_rows * 1e-3 * np.diag(np.arange(terms.shape[1]) > 0)
    hat = terms @ np.linalg.solve(terms.T @ terms + ridge, terms.T)
    left = n_rows - hat.trace()
    variance = np.sum((y - hat @ y) ** 2) / left
    half = stats.t.ppf(0.975, left) * np.sqrt(variance * (1 + hat.diagonal()))
    assert_allclose(model.interval(X), [hat @ y - half, hat @ y + half], atol=1e-7)


@pytest.mark.parametrize(("n_rows", "n_features"), [(30, 1), (150, 1), (60, 2)])
def test_95_percent_intervals_cover_95_percent(n_rows, n_features):
    covered = []
    for seed in range(60):
        X, y = wavy(n_rows + 300, n_features, noise=0.25, seed=seed)
        lower, upper = polyridge.fit(X[:n_rows], y[:n_rows], nested=False).interval(X[n_rows:])
        covered.append((lower <= y[n_rows:]) & (y[n_rows:] <= upper))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_invert_finds_every_root():
    x = np.linspace(0, 4, 30)
    model = polyridge.fit(x, (x - 1) * (x - 2) * (x - 3), degree=3, eta=0)
    with pytest.warns(FitWarning) as said:
        assert [root.x for root in model.invert(0)] == pytest.approx([1, 2, 3], abs=1e-13)
    assert "3 values" in str(said[0].message) and "turns" in str(said[1].message)
    assert [root.x for root in model.invert(6)] == pytest.approx([4])
    assert model.invert(6.001) == []
    touching = polyridge.fit(x, (x - 1) ** 2, degree=2, eta=0)
    assert [root.x for root in touching.invert(0)] == pytest.approx([1])


def test_inverse_limits_are_fiellers():
    x = np.arange(10.0)
    y = 2 * x + np.random.default_rng(0).normal(size=10)
    slope, intercept = np.polyfit(x, y, 1)
    k = stats.t.ppf(0.975, 8) ** 2 * np.sum((y - slope * x - intercept) ** 2) / 8
    gap, u = np.poly1d([slope, intercept - 17]), np.poly1d([1, -4.5])
    right = np.sort((gap**2 - k * (1.1 + u**2 / 82.5)).roots)
    (root,) = polyridge.fit(x, y, degree=1, eta=0).invert(17, 0.95)
    assert [root.lower, root.upper] == pytest.approx(right, rel=1e-10)
    (flat,) = polyridge.fit(x, y - 2 * x, degree=1, eta=0).invert(np.mean(y - 2 * x), 0.95)
    assert (flat.lower, flat.upper) == (None, None)


def test_invert_takes_one_feature():
    with pytest.raises(DataError, match="one feature"):
        polyridge.fit(*wavy(20, 2), degree=1).invert(0)


def test_a_model_pickles_and_ignores_later_changes_to_the_arrays():
    X, y = wavy(50, 2)
    model, again = (polyridge.fit(X, y, max_degree=3) for _ in range(2))
    importance, kept = again.importance, X.copy()
    X[:], y[:] = 0, 0
    copy = pickle.loads(pickle.dumps(model))
    assert copy.importance == importance
    assert_array_equal(copy.predict(kept), again.predict(kept))


def test_an_unseen_level_has_the_spread_of_the_levels_in_its_interval():
    levels, noise = np.arange(600) % 3, np.random.default_rng(0).normal(0, 0.01, 600)
    model = polyridge.fit({"kind": np.array(["a", "b", "c"])[levels]}, 5 * levels + noise)
    with pytest.warns(FitWarning, match="never seen"):
        lower, upper = model.interval({"kind": ["b", "new"]})
    assert (upper - lower) / 2 == pytest.approx([0.0196, 1.96 * np.std([0, 5, 10])], rel=0.05)


@pytest.mark.parametrize("penalty", ["raw", "standardized"])
@pytest.mark.parametrize("n_rows", [60, 500])
def test_standard_errors_where_many_terms_are_undetermined(penalty, n_rows):
    X, y = wavy(n_rows, 8)
    X[:, 0] = X[:, 0] > 0.5
    model = polyridge.fit(X, y, degree=3, eta=0.1, penalty=penalty, nested=False)
    terms = np.prod(X[:, None] ** model.powers, axis=2)
    scales = terms.var(axis=0) if penalty == "standardized" else np.arange(165) > 0
    inverse = np.linalg.inv(terms.T @ terms + 2 * n_rows * 0.1 * np.diag(scales))
    hat = terms @ inverse @ terms.T
    variance = np.sum((y - hat @ y) ** 2) / (n_rows - hat.trace())
    assert_allclose(model.standard_errors, np.sqrt(variance * inverse.diagonal()), rtol=1e-6)
