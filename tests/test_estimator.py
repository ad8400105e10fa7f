"""PolynomialRidge among scikit-learn's tools."""

import copy
import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from oracles import design, held_out_rmse, wavy
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, get_tags

import polyridge
from polyridge import PolynomialRidge
from polyridge.settings import KEYWORDS


@estimator_checks.parametrize_with_checks([PolynomialRidge()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_column_names():
    estimator_checks.check_dataframe_column_names_consistency("PolynomialRidge", PolynomialRidge())
    X, y = wavy(30, 2)
    model = (
        PolynomialRidge().fit(pd.DataFrame(X, columns=["a", "b"]), pd.Series(y, name="c")).model_
    )
    assert (model.features, model.target) == (["a", "b"], "c")


def test_pipeline_clone_and_pickle():
    X, y = wavy(80, 2)
    pipeline = make_pipeline(StandardScaler(), PolynomialRidge(max_degree=5, nested=False))
    assert cross_val_score(pipeline, X, y, cv=3).min() > 0.9
    fitted = clone(pipeline).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))
    assert fitted.score(X, y + 1) == r2_score(y + 1, fitted.predict(X))


def test_it_is_the_librarys_fit():
    X, y = wavy(200, 2)
    options = {"max_degree": 4, "cv": 4, "seed": 2}
    groups = np.arange(200) // 7
    ours = PolynomialRidge(**options).fit(X, y, groups=groups).model_
    assert ours.by_degree == polyridge.fit(X, y, groups=groups, **options).by_degree


def test_a_splitter_gives_its_own_folds():
    X, y = wavy(60)
    model = PolynomialRidge(degree=3, eta=1e-3, cv=KFold(4)).fit(X, y).model_
    terms = design(X, model.powers, "smooth")
    right = held_out_rmse(terms, y, np.ones(60), np.arange(60) // 15, 1e-3)
    assert model.cv.rmse == pytest.approx(right)
    with pytest.raises(ValueError, match="exactly once"):
        PolynomialRidge(cv=ShuffleSplit(3, random_state=0)).fit(X, y)


@pytest.mark.parametrize(
    "cuts", [[1, 2, 50, 200], [1500, 2500], [100, 4000, 7000, 7001, 20_000]], ids=str
)
def test_partial_fit_equals_a_fit_on_all_rows(cuts):
    X, y = wavy(cuts[-1])
    order = X[:, 0].argsort()  # Each batch widens the range.
    X, y = X[order], y[order]
    growing = PolynomialRidge(max_degree=9)
    for start, end in zip([0, *cuts], cuts, strict=False):
        growing = pickle.loads(pickle.dumps(growing)).partial_fit(X[start:end], y[start:end])
    whole, grown = PolynomialRidge(max_degree=9).fit(X, y).model_, growing.model_
    assert (grown.rows, grown.degree, grown.eta) == (len(y), whole.degree, whole.eta)
    assert_allclose(grown.coefficients, whole.coefficients, rtol=1e-12)
    assert grown.nested.rmse == pytest.approx(whole.nested.rmse, rel=1e-12)


@pytest.mark.parametrize("n_rows", [40, 6000])
def test_partial_fit_goes_on_from_an_automatic_fit_as_a_plain_call(n_rows):
    rng = np.random.default_rng(0)
    x = 1000 ** rng.uniform(size=(n_rows + 20, 1))
    y = np.log(x[:, 0]) + rng.normal(0, 0.01, len(x))
    estimator = PolynomialRidge(nested=False).fit(x[20:], y[20:])
    assert estimator.model_.transforms
    with pytest.raises(ValueError, match="Give the first batch to partial_fit"):
        pickle.loads(pickle.dumps(estimator)).partial_fit(x[:20], y[:20])
    grown = copy.deepcopy(estimator).partial_fit(x[:20], y[:20])
    whole = PolynomialRidge(penalty="smooth", nested=False).fit(x, y)
    assert_allclose(grown.predict(x), whole.predict(x), atol=1e-9)
    assert estimator.model_.rows == n_rows


def test_partial_fit_keeps_the_filling_of_an_automatic_fit(mixed):
    X, y = mixed[0].assign(size=mixed[0]["size"].mask(np.arange(120) % 9 == 0)), mixed[1]
    estimator = PolynomialRidge(nested=False).fit(X[:60], y[:60]).partial_fit(X[60:90], y[60:90])
    estimator = pickle.loads(pickle.dumps(estimator)).partial_fit(X[90:], y[90:])
    assert estimator.model_.rows == 120 and estimator.score(X, y) > 0.8


def test_partial_fit_refuses_changed_settings():
    X, y = wavy(20)
    estimator = PolynomialRidge(max_degree=2).partial_fit(X, y).set_params(max_degree=5)
    with pytest.raises(ValueError, match="Call fit"):
        estimator.partial_fit(X, y)
    assert len(estimator.fit(X, y).model_.by_degree) == 6


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": rng.uniform(1, 5, 120),
            "town": rng.choice(["Ely", "Ayr"], 120),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=120), "D"),
            "line": pd.Categorical(rng.choice([1, 2, 3], 120)),
        }
    )
    y = 3 * X["size"] + (X["town"] == "Ayr") + 2.0 * (X["line"] == 2) + rng.normal(0, 0.1, 120)
    return X, y


def test_text_dates_and_categories_are_read_as_fit_reads_them(mixed):
    X, y = mixed
    estimator = PolynomialRidge(max_degree=2).fit(X, y)
    assert sum(name.startswith("line=") for name in estimator.model_.inputs) == 2
    assert_array_equal(estimator.predict(X), polyridge.fit(X, y, max_degree=2).predict(X))
    assert estimator.feature_importances_.sum() == pytest.approx(1)
    assert np.argsort(estimator.feature_importances_).tolist() == [2, 1, 3, 0]
    assert cross_val_score(estimator, X, y, cv=3).min() > 0.99


def test_blanks_are_refused_unless_they_are_to_be_filled(mixed):
    X, y = mixed[0].assign(size=mixed[0]["size"].mask(np.arange(120) % 9 == 0)), mixed[1]
    for table in X, X[["size"]].to_numpy():
        with pytest.raises(ValueError, match="NaN"):
            PolynomialRidge(max_degree=1).fit(table, y)
        filling = PolynomialRidge(max_degree=1, missing="fill").fit(table, y)
        assert np.isfinite(filling.predict(table)).all()
    with pytest.raises(ValueError, match="NaN"):
        PolynomialRidge(degree=1).fit(np.ma.masked_greater(mixed[0][["size"]].to_numpy(), 4), y)


def test_the_defaults_take_a_raw_table_as_the_bare_call_does(mixed):
    X, y = mixed[0].assign(id=np.arange(120)).iloc[:, ::-1], mixed[1]
    X.loc[::9, "size"], X.loc[::7, "town"] = np.nan, None
    estimator = PolynomialRidge(nested=False).fit(X, y)
    assert estimator.model_.rows == 120 and "id" not in estimator.model_.features
    assert_array_equal(estimator.predict(X), polyridge.fit(X, y, nested=False).predict(X))
    assert np.isfinite(estimator.predict(X, return_std=True)).all()
    assert estimator.feature_importances_[0] == 0 and estimator.feature_importances_.argmax() == 4
    assert get_tags(estimator).input_tags.allow_nan
    assert not get_tags(PolynomialRidge(degree=2)).input_tags.allow_nan


def test_a_row_whose_only_feature_is_blank_is_left_out():
    x = np.append(np.arange(9.0), np.nan)[:, None]
    estimator = PolynomialRidge().fit(x, 2 * np.arange(10))
    with pytest.warns(polyridge.FitWarning, match="lack a value"):
        assert_allclose(estimator.predict(x), 2 * x[:, 0], atol=1e-9)


def test_an_empty_column_and_weights_of_one_change_nothing():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(size=(40, 2)), np.full(40, np.nan)])
    y = np.exp(6 * X[:, 0] + rng.normal(0, 0.1, 40))
    estimator = PolynomialRidge(nested=False).fit(X, y, sample_weight=np.ones(40))
    assert estimator.model_.transforms == {"y": "log"}
    assert_allclose(estimator.predict(np.nan_to_num(X, nan=7)), estimator.predict(X))


def test_a_period_is_obeyed():
    x = np.random.default_rng(0).uniform(0, 360, (40, 1))
    estimator = PolynomialRidge(period={"x": 360}).fit(x, np.sin(np.radians(x[:, 0])))
    assert estimator.predict([[810]]) == pytest.approx([1], abs=1e-5)


def test_several_targets_and_standard_deviations():
    X, y = wavy(50)
    Y = np.column_stack([y, X[:, 0] - y])
    mean, deviation = PolynomialRidge(degree=3, eta=0).fit(X, Y).predict(X, return_std=True)
    for place in range(2):
        peer = sm.OLS(Y[:, place], np.vander(X[:, 0], 4)).fit().get_prediction()
        assert_allclose(mean[:, place], peer.predicted_mean)
        assert_allclose(deviation[:, place], peer.se_obs)


def test_a_transform_is_a_parameter_and_makes_no_transformer():
    x = np.geomspace(1, 100, 30)[:, None]
    estimator = clone(PolynomialRidge().set_params(transform={"R": "log", "y": "log"}))
    assert not hasattr(estimator, "transform")
    assert estimator.get_params()["transform"] == {"R": "log", "y": "log"}
    pipeline = make_pipeline(StandardScaler(with_mean=False), estimator)
    pipeline.set_output(transform="pandas").fit(pd.DataFrame(x, columns=["R"]), x[:, 0] ** 1.5)
    assert pipeline.predict(pd.DataFrame({"R": [4]})) == pytest.approx([8])
    assert not hasattr(pipeline, "transform")


def test_each_setting_is_a_parameter_with_the_default_of_fit():
    keywords = signature(polyridge.fit).parameters
    defaults = {name: keywords[name].default for name in (*KEYWORDS, "weights")}
    assert PolynomialRidge().get_params() == defaults


class Offset(PolynomialRidge):
    def __init__(self, *, max_degree=3, offset=0.0):
        super().__init__(max_degree=max_degree)
        self.offset = offset


def test_a_subclass_may_have_parameters_of_its_own():
    X, y = wavy(30)
    fitted = pickle.loads(pickle.dumps(clone(Offset(offset=1.0)).fit(X, y)))
    assert fitted.get_params() == {"max_degree": 3, "offset": 1.0}
    assert_array_equal(fitted.predict(X), PolynomialRidge(max_degree=3).fit(X, y).predict(X))


def test_a_failed_refit_leaves_the_old_model_whole():
    X, y = wavy(30, 2)
    old = pd.DataFrame(X, columns=["a", "b"])
    estimator = PolynomialRidge(max_degree=2).fit(old, y)
    before = estimator.predict(old)
    with pytest.raises(ValueError, match="negative"):
        estimator.fit(pd.DataFrame({"c": X[:, 0]}), y, sample_weight=-np.ones(30))
    assert_array_equal(estimator.predict(old), before)


def test_partial_fit_refuses_what_sums_cannot_carry(mixed):
    X, y = mixed
    with pytest.raises(ValueError, match="robust=True would have to read them again"):
        PolynomialRidge(robust=True).partial_fit(X, y)
    estimator = PolynomialRidge(max_degree=1).partial_fit(X[:60], y[:60])
    with pytest.raises(ValueError, match="category that the first one lacked"):
        estimator.partial_fit(X[60:].assign(town="Rye"), y[60:])
    whole = PolynomialRidge(max_degree=1).fit(X, y)
    assert_allclose(estimator.partial_fit(X[60:], y[60:]).predict(X), whole.predict(X), atol=0.01)
