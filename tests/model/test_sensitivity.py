"""`sensitivity` against indices that are known in closed form."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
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


@pytest.mark.parametrize("scale", [1.0, 1e100, 1e-100])
def test_numeric_and_text_features_match_the_definition(scale):
    rng = np.random.default_rng(0)
    shares = np.array([0.5, 0.3, 0.15, 0.05])
    kinds = rng.permutation(np.repeat(list("pqrs"), (shares * 400).astype(int)))
    a, c = np.append([-3, 5], rng.uniform(-3, 5, 398)), np.append([10, 11], 10 + rng.random(398))
    table = {"a": a, "kind": kinds, "c": c, "y": scale * rng.normal(size=400)}
    model = polyridge.fit(table, "y", degree=3, eta=0, nested=False)
    nodes, weights = np.polynomial.legendre.leggauss(4)
    grid = pd.DataFrame(product(1 + 4 * nodes, "pqrs", 10.5 + nodes / 2), columns=model.features)
    chances = [weights / 2, shares, weights / 2]
    # Var(E[f | x_j]) and E[Var(f | the others)] over Var(f), by exact quadrature.
    values, joint = model.predict(grid).reshape(4, 4, 4) / scale, np.einsum("a,b,c->abc", *chances)
    centred, expected = values - (joint * values).sum(), []
    for axis, own in enumerate(chances):
        first = ((joint * centred).sum(axis=tuple({0, 1, 2} - {axis})) ** 2 / own).sum()
        mean = np.expand_dims(np.tensordot(centred, own, (axis, 0)), axis)
        expected.append([first, (joint * (centred - mean) ** 2).sum()])
    assert_allclose(indices(model).T, expected / (joint * centred**2).sum(), atol=1e-12)


def test_a_constant_has_no_shares():
    X = np.random.default_rng(0).random((20, 2))
    assert_allclose(indices(polyridge.fit(X, X[:, 0], degree=0)), 0)
