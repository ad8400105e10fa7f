"""A table's replicates are found and held out together, and other ties are left alone."""

import numpy as np
import pandas as pd
import pytest

import polyridge


def batches(n_batches, size, jitter=0.0, seed=0):
    """Each batch has an error of 0.5, and each of its rows a further one of 0.05."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_batches, 3))
    y = (3 * X[:, 0] + X[:, 1] + rng.normal(0, 0.5, n_batches)).repeat(size)
    X = X.repeat(size, axis=0) + rng.normal(0, jitter, (len(y), 3))
    return X, y + rng.normal(0, 0.05, len(y))


def found_batches(model):
    return any("batches of replicates" in choice.why for choice in model.choices)


@pytest.mark.parametrize("jitter", [0, 0.003])
def test_the_errors_are_those_of_a_new_batch(jitter):
    model, (X, y) = polyridge.fit(*batches(50, 5, jitter)), batches(2000, 1, seed=1)
    assert model.nested.rmse == pytest.approx(0.5, rel=0.25)
    assert model.score(X, y).rmse < 0.6 and model.noise == "even"
    lower, upper = model.interval(X)
    assert 0.9 < np.mean((lower < y) & (y < upper)) < 0.995
    assert not model.extrapolated(batches(50, 5, jitter)[0]).any()


def test_a_gross_row_within_a_batch_is_set_aside():
    X, y = batches(30, 4)
    y[17] = -9999
    model = polyridge.fit(X, y)
    assert model.set_aside == [18] and found_batches(model)
    assert model.nested.rmse < 0.8 and model.nested_all.rmse > 900


def test_batches_can_be_switched_off():
    assert not found_batches(polyridge.fit(*batches(15, 3), groups="none", nested=False))


@pytest.mark.parametrize("kind", ["cells", "scattered", "levels"])
def test_other_rows_are_no_batches(kind):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (150, 3)).astype(float)
    X += rng.uniform(size=X.shape) * {"cells": 0, "scattered": 1, "levels": [1, 0, 0]}[kind]
    assert not found_batches(polyridge.fit(X, X.sum(axis=1) + rng.normal(size=150), nested=False))


def test_families_get_an_error_of_their_own():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(size=(40, 4)).repeat(4, axis=0), columns=list("abcd"))
    table["age"] = np.tile([3.0, 7, 28, 90], 40)
    noise = rng.normal(0, 0.3, 40).repeat(4) + rng.normal(0, 0.02, 160)
    model = polyridge.fit(table.assign(y=table["a"] + table["age"] / 50 + noise))
    assert model.new_families.feature == "age" and "all their features but age" in str(model)
    assert model.nested.rmse < 0.2 and 0.25 < model.new_families.rmse < 0.6
