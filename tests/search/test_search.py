"""Held-out scores against plain refits, and the rules of the choice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import design, held_out_rmse, refit, wavy

import polyridge
from polyridge.settings import Settings
from polyridge.sums.folds import shuffled_units
from polyridge.sums.rows import Rows

PENALTIES = ["smooth", "raw", "standardized"]


def warned(model, words):
    return any(words in warning for warning in model.warnings)


@pytest.mark.parametrize("eta", [0, 1e-4])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(
    ("n_rows", "n_features", "degree", "n_groups"),
    [
        (30, 1, 5, None),
        (60, 2, 3, 5),
        (120, 2, 3, 40),
        (200, 4, 4, 4),
        (300, 8, 3, None),
        (6000, 2, 3, 7),
    ],
)
def test_held_out_scores_equal_plain_refits(
    n_rows, n_features, degree, n_groups, penalty, intercept, eta
):
    X, y = wavy(n_rows, n_features)
    X, rng = 2 * X - 0.8, np.random.default_rng(1)
    weights = rng.uniform(1, 5, n_rows)
    groups = None if n_groups is None else rng.integers(n_groups, size=n_rows)
    options = {"eta": eta, "penalty": penalty, "intercept": intercept, "nested": False}
    model = polyridge.fit(X, y, degree=degree, weights=weights, groups=groups, cv="loo", **options)

    terms = design(X, model.powers, penalty, intercept, weights)
    if groups is not None:
        right = held_out_rmse(terms, y, weights, groups, eta, intercept)
    else:
        each = weights.sum() * (1 - 1 / n_rows)
        right = held_out_rmse(terms, y, weights, np.arange(n_rows), eta, intercept, each)
    assert model.cv.rmse == pytest.approx(right, rel=1e-7)
    variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    assert model.cv.r2 == pytest.approx(1 - right**2 / variance, rel=1e-6)


@pytest.mark.parametrize("n_folds", [2, 5, 10, 40])
def test_k_folds_equal_plain_refits(n_folds):
    X, y = wavy(90, 2)
    model = polyridge.fit(X, y, max_degree=4, eta=1e-4, cv=n_folds, seed=3)
    folds = shuffled_units(Rows(X.T, y), Settings(seed=3)) % n_folds
    powers = polyridge.fit(X, y, degree=4, eta=1).powers
    for row in model.by_degree:
        terms = design(X, powers[powers.sum(axis=1) <= row.degree], "smooth")
        assert row.cv.rmse == pytest.approx(held_out_rmse(terms, y, np.ones(90), folds, 1e-4))


def test_the_nested_score_repeats_the_search_without_each_fold():
    X, y = wavy(40, noise=0.3)
    folds = shuffled_units(Rows(X.T, y), Settings()) % 10
    misses = np.empty(40)
    for fold in range(10):
        inner = polyridge.fit(X[folds != fold], y[folds != fold], max_degree=8, nested=False)
        misses[folds == fold] = inner.predict(X[folds == fold]) - y[folds == fold]
    nested = polyridge.fit(X, y, max_degree=8).nested
    assert nested.rmse == pytest.approx(np.sqrt(np.mean(misses**2)))


def test_the_nested_score_from_sums_is_that_of_plain_refits():
    X, y = wavy(6000)
    groups, ones = np.arange(6000) % 6, np.ones(6000)
    y += 0.3 * np.sin(groups * (3 + 9 * X[:, 0]))
    options = {"max_degree": 7, "eta": [0, 1e-3], "cv": "loo"}
    misses = np.empty(6000)
    for group in range(6):
        rest = groups != group
        # The ranges are those of all rows, so two rows of no weight to speak of carry them in.
        ends = np.isin(np.arange(6000), [X.argmin(), X.argmax()]) & ~rest
        weights = np.where(rest, 1.0, 1e-12 * ends)
        inner = polyridge.fit(
            X, y, weights=weights, groups=np.where(rest, groups, (group + 1) % 6), **options
        )
        terms = design(X, inner.powers, "smooth")
        misses[~rest] = (refit(terms, y, ones, rest, inner.eta) - y)[~rest]
    nested = polyridge.fit(X, y, groups=groups, **options).nested
    assert nested.rmse == pytest.approx(np.sqrt(np.mean(misses**2)), rel=1e-6)


@pytest.mark.parametrize("top", [5, 7])
def test_outer_folds_that_are_not_the_main_ones_score_their_own_winner(top):
    rng = np.random.default_rng(0)
    # On a grid, every group reaches the ends of the ranges.
    X, groups = rng.integers(0, 9, (6000, 3)) / 4 - 1, np.arange(6000) % 6
    y = 9 * X[:, 0] ** 3 * X[:, 1] * X[:, 2] + rng.normal(0, 0.1, 6000)
    model = polyridge.fit(X, y, groups=groups, cv=3, max_degree=top, eta=1e-9)
    plain = held_out_rmse(design(X, model.powers, "smooth"), y, np.ones(6000), groups, 1e-9)
    assert model.degree == 5
    assert model.nested.rmse == pytest.approx(plain, rel=1e-8)
    assert model.cv.rmse != pytest.approx(plain, rel=1e-5)


def test_test_scores_are_about_the_training_mean():
    (X, y), (X_test, y_test) = wavy(40), wavy(3000, seed=1)
    model = polyridge.fit(X, y, max_degree=6, test=(X_test, y_test + 1))
    assert model.by_degree[0].test.r2 == 0
    for row in model.by_degree:
        alone = polyridge.fit(X, y, degree=row.degree, eta=row.eta)
        error = np.mean((alone.predict(X_test) - y_test - 1) ** 2)
        assert row.test.rmse == pytest.approx(np.sqrt(error))
        assert row.test.r2 == pytest.approx(1 - error / np.mean((y_test + 1 - y.mean()) ** 2))
        assert row.largest_coefficient == pytest.approx(np.abs(alone.coefficients).max())


def test_a_test_share_is_met_exactly_and_sets_no_range():
    x = np.arange(20.0)
    models = [polyridge.fit(x, x**2, test_size=0.5, seed=seed, degree=1) for seed in range(8)]
    assert {model.rows for model in models} == {10}
    assert len({model.test.rmse for model in models}) == 8
    assert any(model.extrapolated(x).any() for model in models)


def test_a_test_share_keeps_groups_whole():
    sizes = 2 ** np.arange(6)
    groups = np.repeat(np.arange(6), sizes)
    for seed in range(5):
        # Each group's y is its own, so the training mean tells which rows were used.
        options = {"test_size": 0.4, "seed": seed, "degree": 0, "eta": 0}
        model = polyridge.fit(np.arange(63), groups, groups=groups, **options)
        used = (model.rows & sizes) > 0
        assert model.coefficients[0] == pytest.approx(
            np.average(np.arange(6), weights=sizes * used)
        )


@pytest.mark.parametrize("n_rows", [60, 3000, 9000])
def test_the_order_of_rows_and_the_scale_of_weights_change_nothing(n_rows):
    X, y = wavy(n_rows)
    weights, order = np.random.default_rng(0).uniform(1, 3, n_rows), X[:, 0].argsort()
    first = polyridge.fit(X, y, weights=weights, max_degree=8)
    second = polyridge.fit(X[order], y[order], weights=1e30 * weights[order], max_degree=8)
    assert (first.degree, first.eta) == (second.degree, second.eta)
    assert first.nested.rmse == pytest.approx(second.nested.rmse, rel=1e-10)
    assert_allclose(first.standard_errors, second.standard_errors, rtol=1e-10)


def test_a_weight_is_so_many_copies_and_zero_is_no_row():
    X, y = wavy(30)
    weights = np.arange(30) % 4
    X[0] = 100
    weighted = polyridge.fit(X, y, weights=weights, degree=5, eta=1e-3)
    copied = polyridge.fit(X.repeat(weights, axis=0), y.repeat(weights), degree=5, eta=1e-3)
    assert_allclose(weighted.coefficients, copied.coefficients, rtol=1e-12)
    assert weighted.rows == 22


def test_ties_go_to_the_lower_degree_and_the_larger_eta():
    model = polyridge.fit(np.arange(12), np.full(12, 7.0), eta=[0, 1, 2])
    assert (model.degree, model.eta, model.coefficients.tolist()) == (0, 2, [7])
    assert model.train.r2 is None and warned(model, "constant")


def test_an_undefined_score_never_wins():
    model = polyridge.fit([0, 1, 2, 3], [0, 1, 8, 28], max_degree=6, eta=0)
    assert model.degree < 3 and model.by_degree[3].cv is None


def test_the_edge_of_the_search_is_announced():
    X, y = wavy(200, noise=0.01)
    assert warned(polyridge.fit(X, y, max_degree=3), "max_degree=4")
    assert not warned(polyridge.fit(X, y, penalty="smooth"), "max_degree")
    assert warned(polyridge.fit(X, y, degree=6, eta=[0.1, 1]), "smaller")
    X, y = wavy(1000, 30, noise=0.01)
    assert warned(polyridge.fit(X, y, max_degree=2, nested=False), "would pass the limit")


def test_the_wrong_tool_is_announced():
    X, y = wavy(200)
    noise = np.random.default_rng(5).normal(size=200)
    assert warned(polyridge.fit(X, noise), "no better than the mean")
    assert warned(polyridge.fit(X, y + 20 * (np.arange(200) == 7), penalty="smooth"), "row 8")
    assert polyridge.fit(X, y).warnings == []


def test_importance_is_the_rise_in_held_out_error():
    X, y = wavy(400, 3)
    groups = np.arange(400) % 5
    model = polyridge.fit(X, y, degree=3, eta=1e-4, groups=groups, cv=5)
    assert [entry.feature for entry in model.importance] == ["x0", "x2", "x1"]
    for entry in model.importance:
        powers = model.powers[model.powers[:, int(entry.feature[1])] == 0]
        right = held_out_rmse(design(X, powers, "smooth"), y, np.ones(400), groups, 1e-4)
        assert entry.rmse == pytest.approx(right)
        assert entry.rise == pytest.approx(right - model.cv.rmse)


@pytest.mark.parametrize("scale", [1, 10])
@pytest.mark.parametrize("n_groups", [None, 8])
def test_repeated_rows_are_evidence(scale, n_groups):
    counts = scale * np.array([800, 200, 400, 600])
    x, y = np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts)
    groups = n_groups and np.arange(len(x)) % n_groups
    model = polyridge.fit(x, y, groups=groups, penalty="smooth")
    assert model.predict([0, 1]) == pytest.approx([0.2, 0.6], abs=0.01)


@pytest.mark.parametrize("n_rows", [200, 8000])
def test_a_fit_that_cannot_be_evaluated_never_wins(n_rows):
    X, y = wavy(n_rows)
    seconds = 1.7e9 + 300 * X
    model = polyridge.fit(seconds, y, intercept=False, penalty="smooth")
    assert model.score(seconds, y).rmse == pytest.approx(model.train.rmse, rel=0.02)
    assert model.train.rmse < y.std()


@pytest.mark.parametrize("n_rows", [3000, 8000])
def test_one_far_row_is_scored_along_the_tangent(n_rows):
    X, y = wavy(n_rows)
    X[0] = 10
    model = polyridge.fit(X, y, penalty="smooth")
    without = polyridge.fit(X[1:], y[1:], penalty="smooth")
    right = np.hypot(0.1, (without.predict(X[:1])[0] - y[0]) / np.sqrt(n_rows))
    assert right / 2 < model.nested.rmse < 2 * right


def test_one_outlier_in_a_long_table_is_found():
    X, y = wavy(100_000)
    y[5] = 500
    assert warned(polyridge.fit(X, y, penalty="smooth", nested=False), "row 6")


def test_precise_data_lose_nothing_in_a_search_of_many_terms():
    X, noise = wavy(3000, 4)[0], np.random.default_rng(1).normal(0, 0.01, 3000)
    model = polyridge.fit(X, 1e6 * (X[:, 0] + X[:, 1] * X[:, 2]) + noise, max_degree=6)
    assert model.degree == 2 and model.train.rmse < 0.0102
