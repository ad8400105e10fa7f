"""Learned terms through `polyridge.fit`, on functions whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import qmc

import polyridge
from polyridge.search import nesting
from polyridge.support import threads


def friedman(X):
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def ishigami(X):
    a, b, c = np.pi * (2 * X.T - 1)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def table(n_rows, n_inputs, noise, function=friedman, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, n_inputs))
    return X, function(X) + noise * rng.normal(size=n_rows)


def rmse(predictions, y):
    return np.sqrt(np.mean((predictions - y) ** 2))


@pytest.fixture(scope="module")
def noisy():
    X, y = table(200, 6, 0.5)
    return X, y, polyridge.fit(X, y, penalty="adaptive")


@pytest.mark.parametrize(("n_inputs", "bound"), [(100, 1.15), (1000, 1.4)])
def test_five_inputs_are_found_among_many(n_inputs, bound):
    model = polyridge.fit(*table(500, n_inputs, 1.0))
    X, y = table(2000, n_inputs, 1.0, seed=1)
    error = rmse(model.predict(X), y)
    assert model.penalty == "adaptive"
    assert error < bound
    assert model.nested.rmse == pytest.approx(error, rel=0.2)


def test_ishigami_is_learned_from_100_runs():
    X, fresh = qmc.LatinHypercube(3, seed=0).random(100), table(2000, 3, 0, ishigami)
    # Sparse polynomial chaos reaches 0.0016 of the standard deviation.
    assert rmse(polyridge.fit(X, ishigami(X)).predict(fresh[0]), fresh[1]) < 0.0016 * fresh[1].std()


def test_inputs_that_act_only_together_are_found():
    def hidden(X):
        u = 2 * X.T - 1
        return np.sin(3 * u[3]) * u[17] + 2 * u[3] * u[8] * u[25]

    X, y = table(1000, 30, 0, hidden, seed=1)
    assert rmse(polyridge.fit(*table(1000, 30, 0.1, hidden)).predict(X), y) < 0.06


# Without noise the folds miss by more than the final fit does, so its intervals lean wide.
@pytest.mark.parametrize(("noise", "most"), [(0.0, 0.995), (1.0, 0.98)])
def test_intervals_cover_95_in_100(noise, most):
    X, y = table(1000, 6, noise, seed=99)
    covered = []
    for seed in range(4):
        model = polyridge.fit(*table(120, 6, noise, seed=seed))
        lower, upper = model.interval(X, 0.95)
        assert model.penalty == "adaptive"
        covered.append((lower <= y) & (y <= upper))
    assert 0.92 < np.mean(covered) < most


def test_the_raw_coefficients_are_the_same_polynomial(noisy):
    X, y, model = noisy
    values = np.prod(X[:, None, :] ** np.asarray(model.powers), axis=2) @ model.coefficients
    assert_allclose(values, model.predict(X), atol=1e-5)
    assert model.train.rmse == pytest.approx(rmse(model.predict(X), y))
    assert model.degree == np.sum(model.powers, axis=1).max()


def test_the_order_of_the_rows_changes_nothing(noisy):
    X, y, model = noisy
    again = polyridge.fit(X[::-1], y[::-1], penalty="adaptive")
    assert_allclose(again.predict(X), model.predict(X), rtol=1e-9)
    assert again.nested.rmse == pytest.approx(model.nested.rmse)


@pytest.mark.parametrize(("scale", "offset"), [(1e100, 0), (1e-100, 0), (1, 1e9)])
def test_units_and_constant_columns_do_not_matter(noisy, scale, offset):
    X, y, model = noisy
    fresh, truth = table(500, 6, 0, seed=1)

    def moved(X):
        return np.column_stack([X * scale + offset, np.full(len(X), 7.0)])

    other = polyridge.fit(moved(X), y * scale + offset, penalty="adaptive")
    error = rmse((other.predict(moved(fresh)) - offset) / scale, truth)
    # The further column changes the order in which the learner meets the rows.
    assert error == pytest.approx(rmse(model.predict(fresh), truth), rel=0.05)


def test_neither_units_nor_the_order_of_the_columns_change_the_bare_call():
    X, y = table(150, 5, 0.3)
    other = X[:, ::-1] * [1, 25.4, 1, 1e-3, 1]
    model, again = polyridge.fit(X, y), polyridge.fit(other, y)
    assert model.penalty == "adaptive"
    assert_allclose(again.predict(other), model.predict(X), rtol=1e-7)
    assert again.nested.rmse == pytest.approx(model.nested.rmse)


def test_naming_the_default_solver_changes_nothing():
    X, y = table(100, 5, 0.1)
    named, bare = (
        polyridge.fit(X, y, nested=False, **given) for given in ({"solver": "exact"}, {})
    )
    assert_allclose(named.predict(X), bare.predict(X))


def test_learned_terms_keep_to_a_top_degree():
    X, y = table(200, 5, 0.1)
    model = polyridge.fit(X, y, penalty="adaptive", max_degree=3, nested=False)
    assert model.degree == np.sum(model.powers, axis=1).max() == 3


def test_rows_of_little_weight_count_for_little():
    X, y = table(400, 5, 0.1)
    y[200:] += 10 * np.random.default_rng(1).normal(size=200)
    model = polyridge.fit(X, y, weights=np.repeat([1e6, 100], 200), penalty="adaptive")
    fresh, truth = table(1000, 5, 0, seed=2)
    assert rmse(model.predict(fresh), truth) < 0.15


def test_without_an_intercept_the_fit_passes_through_the_origin():
    X, y = table(200, 5, 0.1, lambda X: friedman(X) - 5)
    model = polyridge.fit(X, y, penalty="adaptive", intercept=False)
    assert abs(model.predict(np.zeros((1, 5)))[0]) < 1e-10
    assert rmse(model.predict(X), friedman(X) - 5) < 0.1


def test_each_category_gets_its_own_curve_and_no_term_holds_two_of_its_levels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(900), "kind": rng.choice(list("abcd"), 900)})
    truth = np.where(frame.kind == "c", np.sin(9 * frame.x), frame.x * (frame.kind == "a"))
    model = polyridge.fit(frame, truth + 0.05 * rng.normal(size=900), penalty="adaptive")
    assert rmse(model.predict(frame), truth) < 0.02
    assert np.asarray(model.powers)[:, 1:].sum(axis=1).max() == 1


def test_a_long_table_is_fitted_on_all_its_rows():
    X, y = table(40_000, 12, 1.0)
    model, (fresh, truth) = polyridge.fit(X, y), table(3000, 12, 0, seed=1)
    # Some 40 coefficients from the sample alone would miss by √(40 / 5,000) = 0.09.
    assert rmse(model.predict(fresh), truth) < 0.06
    assert model.train.rmse == pytest.approx(rmse(model.predict(X), y))
    assert model.nested.rmse == pytest.approx(1, rel=0.08)


def test_the_stated_error_of_pure_noise_is_not_flattered():
    X, y = table(300, 40, 1.0, lambda X: 0)
    assert polyridge.fit(X, y, penalty="adaptive").nested.rmse > 0.98 * y.std()


def test_an_exact_polynomial_stays_with_the_exact_solver():
    model = polyridge.fit(*table(100, 3, 0, lambda X: 1 + X[:, 0] * X[:, 1]))
    assert (model.penalty, model.degree) == ("smooth", 2)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 6, 12])
def test_a_handful_of_rows_gives_a_fit(n_rows):
    X, y = table(n_rows, 2, 0, lambda X: X[:, 0])
    assert rmse(polyridge.fit(X, y, penalty="adaptive").predict(X), y) <= y.std() + 1e-12


@pytest.mark.parametrize("n_far", [1, 2, 3])
def test_a_few_far_rows_leave_the_stated_error_sound(n_far):
    X, y = table(100, 3, 0.1, lambda X: X[:, 0] + X[:, 1])
    X[:n_far, 0] = 1000
    for seed in range(3):
        model = polyridge.fit(X, y, seed=seed)
        assert model.nested.rmse < y.std()
        assert model.set_aside == list(range(1, n_far + 1))


@pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
def test_the_number_of_threads_changes_no_digit(monkeypatch):
    X, y = table(1500, 5, 0.3)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(1500), unit="D")
    rows = pd.DataFrame(X).add_prefix("x").assign(day=days, y=np.exp(y / 8))
    found = []
    for n_threads in 1, 3:
        for module in threads, nesting:
            monkeypatch.setattr(module, "thread_count", lambda n=n_threads: n)
        model = polyridge.fit(rows)
        found.append([model.nested.rmse, model.forecast.rmse, *np.ravel(model.interval(rows))])
    assert found[0] == found[1]


@pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
def test_a_short_dated_table_of_one_group_is_fitted_without_held_out_scores():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=26), "a": rng.random(26)})
    rows = rows.assign(g="one", y=np.sin(5 * rows.a) + rows.index / 26 + rng.normal(0, 0.05, 26))
    model = polyridge.fit(rows, "y", groups="g")
    assert (model.nested, model.forecast) == (None, None)
    assert np.std(model.predict(rows) - rows.y) < 0.15
