"""Transforms against a fit done by hand, and the choice of them."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from oracles import wavy

import polyridge
from polyridge import DataError, FitWarning

BY_HAND = {
    "log": (np.log, np.exp),
    "sqrt": (np.sqrt, np.square),
    "reciprocal+2.5": (lambda v: 1 / (v + 2.5), lambda z: 1 / z - 2.5),
    "asinh-3": (lambda v: np.arcsinh(v - 3), lambda z: np.sinh(z) + 3),
}


def rising(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 20, n_rows)
    return x, 2 * x**1.3 * rng.lognormal(0, 0.03, n_rows)


@pytest.mark.parametrize("of_y", BY_HAND)
@pytest.mark.parametrize("of_x", BY_HAND)
def test_a_transformed_fit_is_the_one_done_by_hand(of_x, of_y, tmp_path):
    (x, y), (x_new, y_new) = rising(30), rising(10, seed=1)
    options = {"degree": 2, "eta": 0, "extrapolation": "continue", "test": (x_new, y_new)}
    polyridge.fit(x, y, transform={"x": of_x, "y": of_y}, **options).save(tmp_path / "m.json")
    model, (forward, back) = polyridge.load(tmp_path / "m.json"), BY_HAND[of_y]
    terms, new = (np.vander(BY_HAND[of_x][0](v), 3, increasing=True) for v in (x, x_new))
    peer = sm.OLS(forward(y), terms).fit()

    def rmse(z, right):
        return pytest.approx(np.sqrt(np.mean((back(z) - right) ** 2)))

    assert model.transforms == {"x": of_x, "y": of_y}
    assert_allclose(model.coefficients, peer.params)
    assert_allclose(model.predict(x_new), back(peer.predict(new)))
    assert model.train.rmse == rmse(peer.fittedvalues, y)
    assert model.cv.rmse == rmse(forward(y) - peer.get_influence().resid_press, y)
    for score in model.test, model.by_degree[0].test:
        assert score.rmse == rmse(peer.predict(new), y_new)
    assert model.max_error.value == pytest.approx(np.abs(back(peer.fittedvalues) - y).max())
    limits = peer.get_prediction(new).conf_int(obs=True, alpha=0.5)
    assert_allclose(np.transpose(model.interval(x_new, 0.5)), np.sort(back(limits)))


@pytest.mark.parametrize("n_rows", [3000, 9000])
def test_scores_from_folds_are_in_the_targets_own_units(n_rows):
    model = polyridge.fit(*rising(n_rows), transform={"y": "log", "x": "log"})
    right = model.score(*rising(20_000, seed=1)).rmse
    for score in model.train, model.cv, model.nested, model.by_degree[1].cv:
        assert score.rmse == pytest.approx(right, rel=0.07)


def test_a_value_outside_the_domain_is_refused_in_training_and_blank_later(tmp_path):
    x, y = rising(30)
    model = polyridge.fit(x, y, transform={"x": "log"})
    assert model.inputs == ["log(x)"]
    with pytest.warns(FitWarning, match="2 of 3 rows lie outside the domain of 'log"):
        assert np.isnan(model.predict([0, 5, -1])).tolist() == [True, False, True]
    assert model.extrapolated([0, 5, -1]).tolist() == [True, False, True]
    y[0], x[24] = np.nan, 0
    for part in range(3):
        rows = slice(10 * part, 10 * part + 10)
        pd.DataFrame({"x": x[rows], "y": y[rows]}).to_csv(tmp_path / f"{part}.csv", index=False)
    with pytest.raises(DataError, match=r"data row 25 .* above 0.*transform=\{'x': 'log\+1'\}"):
        polyridge.fit(tmp_path / "*.csv", transform={"x": "log"})


@pytest.mark.parametrize(
    ("transform", "words"),
    [
        ({"x": "ln"}, "not a transform"),
        ({"z": "log"}, "neither a feature nor the target"),
        ({"kind": "log"}, "does not hold numbers"),
        ({"x": "reciprocal-5"}, "both sides of 5"),
        ("log", "a column and its transform"),
    ],
)
def test_a_wrong_transform_is_refused(transform, words):
    x, y = rising(20)
    with pytest.raises(DataError, match=words):
        polyridge.fit({"x": x, "kind": ["a", "b"] * 10, "y": y}, transform=transform)


@pytest.mark.parametrize("n_rows", [25, 200, 7000])
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("power", [-0.7, 1.5, 2.7])
def test_a_power_law_is_a_line_in_logarithms(power, noise, n_rows):
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(0, 5, n_rows))
    y = 3 * x**power * rng.lognormal(0, noise, n_rows)
    model = polyridge.fit(x, y, transform="auto", nested=False)
    assert (model.transforms, model.degree) == ({"x": "log", "y": "log"}, 1)
    assert model.coefficients[1] == pytest.approx(power, abs=0.02)
    again = polyridge.fit(x, y, transform=model.transforms, nested=False)
    # A chosen log raises the constant by σ²/2, to predict the mean.
    assert_allclose(model.coefficients - again.coefficients, [noise**2 / 2, 0], atol=0.001)


def test_a_product_of_powers_is_a_plane_in_logarithms():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 9, (150, 3))
    model = polyridge.fit(X, np.prod(X ** [1.5, -1, 0.5], axis=1), transform="auto")
    assert set(model.transforms.values()) == {"log"} and model.nested.rmse < 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_a_plain_noisy_cubic_gets_no_transform_and_no_hint(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform([-2, 0.5][seed % 2], 3, [30, 100, 400][seed % 3])
    y = 5 + x - x**2 + 0.6 * x**3 + rng.normal(0, 0.2, len(x))
    assert not any("transform" in warning for warning in polyridge.fit(x, y).warnings)
    assert polyridge.fit(x, y, transform="auto", nested=False).transforms is None


def test_the_choice_is_inside_the_nested_score():
    from polyridge.settings import Settings
    from polyridge.sums.folds import shuffled_units
    from polyridge.sums.rows import Rows

    # On so few rows, the folds disagree about the scales and the weights.
    rng = np.random.default_rng(3)
    x = np.exp(rng.uniform(0, 2.5, 20))
    y = 3 * x**1.6 * rng.lognormal(0, 0.1, 20)
    model, misses, chosen = polyridge.fit(x, y), np.empty(20), set()
    folds = shuffled_units(Rows(x[None], y), Settings()) % 5
    for fold in range(5):
        inner = polyridge.fit(x[folds != fold], y[folds != fold], nested=False)
        misses[folds == fold] = inner.predict(x[folds == fold]) - y[folds == fold]
        chosen.add(str([own.flag for own in inner.choices]))
    assert len(chosen) > 1
    assert model.nested.rmse == pytest.approx(np.sqrt(np.mean(misses**2)), rel=1e-6)


def test_the_thermistor(data):
    table = data / "calibration/thermistor.csv"
    bare = polyridge.fit(table)
    assert bare.transforms == {"R": "log"} and bare.max_error.value < 0.05
    transform = {"R": "log", "T": "reciprocal+273.15"}
    model = polyridge.fit(table, transform=transform, degree=3, eta=0)
    assert model.max_error.value == pytest.approx(0.022, abs=5e-4)


@pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
def test_concrete_is_predicted_nearly_as_well_as_by_boosting(data):
    peers = json.loads((data / "uci/peers.json").read_text())["concrete"]
    table = pd.read_csv(data / "uci/concrete.csv.gz")
    folds, misses = table.pop("fold"), []
    for fold in range(peers["folds"]):
        model, test = polyridge.fit(table[folds != fold], transform="auto"), table[folds == fold]
        misses.extend(model.predict(test) - test["y"])
    assert np.sqrt(np.mean(np.square(misses))) < 1.05 * peers["lightgbm"]


def test_a_transformed_model_pickles():
    X, y = wavy(60, 2)
    model = polyridge.fit(X, y + 3, transform={"x0": "sqrt", "y": "log"}, max_degree=3)
    assert_array_equal(pickle.loads(pickle.dumps(model)).interval(X), model.interval(X))
