"""`sensitivity` against indices that are known in closed form."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.stats import qmc

import polyridge


def indices(model):
    return np.array([(each.first, each.total) for each in model.sensitivity]).T


def test_ishigami_from_150_runs():
    X = np.pi * (2 * qmc.LatinHypercube(3, seed=0).random(150) - 1)
    y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
    expected = [[0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437]]
    assert_allclose(indices(polyridge.fit(X, y)), expected, atol=0.02)


def test_a_transformed_feature_is_uniform_in_its_own_units_and_blanks_are_left_out():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.geomspace(1, 1e4, 60), "b": rng.uniform(0, 3, 60)})
    frame.loc[:1, "b"] = 0.0, 3.0
    frame.loc[5:12, "b"] = np.nan
    y = np.log(frame.a) + frame.b.fillna(40)
    model = polyridge.fit(frame, y, degree=1, eta=0, transform={"a": "log"}, missing="fill")
    # The variance of log(a) for a uniform from 1 to L is 1 − L·(log L / (L − 1))².
    variances = np.array([1 - 1e4 * (np.log(1e4) / (1e4 - 1)) ** 2, 9 / 12])
    assert_allclose(indices(model), [variances / variances.sum()] * 2, rtol=1e-9)
