"""Filled blanks against a fit done by hand, and against an imputer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import wavy
from sklearn.impute import SimpleImputer

import polyridge
from polyridge import DataError, FitWarning


def holed(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.normal(3, 1, n_rows), "kind": rng.choice(["p", "q"], n_rows)})
    a_blank, kind_blank = rng.uniform(size=(2, n_rows)) < 0.2
    table["y"] = 2 * table["a"] + 3 * a_blank - 2 * kind_blank + rng.normal(0, 0.1, n_rows)
    return table.assign(a=table["a"].mask(a_blank), kind=table["kind"].mask(kind_blank))


@pytest.mark.parametrize("n_rows", [200, 7000])
def test_filling_is_the_mean_with_an_indicator(n_rows, tmp_path):
    table, new = holed(n_rows), holed(50, seed=1)
    table.loc[3, "y"] = np.nan
    table.to_csv(tmp_path / "table.csv", index=False)
    options = {"missing": "fill", "degree": 1, "eta": 0}
    polyridge.fit(tmp_path / "table.csv", **options).save(tmp_path / "model.json")
    model, known = polyridge.load(tmp_path / "model.json"), table.drop(3)

    def terms(rows):
        marks = rows["a"].isna(), rows["kind"].isna(), rows["kind"] == "q"
        return np.column_stack([np.ones(len(rows)), rows["a"].fillna(known["a"].mean()), *marks])

    assert (model.rows, model.dropped_rows) == (n_rows - 1, 1)
    assert {"blank(a)", "kind=(blank)"} < set(model.inputs)
    right = terms(new) @ np.linalg.lstsq(terms(known), known["y"])[0]
    assert_allclose(model.predict(new), right, rtol=1e-8)


def test_test_rows_have_no_say_in_the_fill():
    table = holed(100)
    model = polyridge.fit(table, missing="fill", degree=1, test_size=0.5)
    x = model._result.train_sample.x
    assert model._result.features[0].fill == pytest.approx(x[0, x[1] == 0].mean())


def test_intervals_are_wider_on_filled_rows_and_hold_on_both():
    model, new = polyridge.fit(holed(1500), missing="fill", max_degree=3), holed(10_000, seed=1)
    lower, upper = model.interval(new)
    covered = ((lower < new["y"]) & (new["y"] < upper)).groupby(new["a"].isna()).mean()
    assert covered.between(0.92, 0.98).all()
    assert (upper - lower)[new["a"].isna()].min() > 10 * (upper - lower)[new["a"].notna()].mean()


def test_a_blank_that_training_never_had_is_flagged_and_doubted():
    X, y = wavy(300, 2, noise=0.01)
    model, (X_new, y_new) = polyridge.fit(X, y, missing="fill"), wavy(1000, 2, 0.01, seed=1)
    X_new[:, 0] = np.nan
    with pytest.warns(FitWarning, match="a blank never seen in 'x0'"):
        lower, upper = model.interval(X_new)
    assert np.mean((lower < y_new) & (y_new < upper)) > 0.9


def test_a_default_fit_says_how_many_rows_filling_would_keep():
    table = holed(100)
    count = table.isna().any(axis=1).sum()
    said = " ".join(polyridge.fit(table, penalty="smooth").warnings)
    assert f"Add missing='fill' to keep {count} rows" in said
    with pytest.raises(DataError, match="missing='fill' to keep 4 rows"):
        polyridge.fit(
            {"a": [1, None, 3, None], "b": [None, 2, None, 4], "y": [1, 2, 3, 4]}, degree=1
        )


def test_concrete_with_a_fifth_of_its_cells_blank(data):
    ours, theirs, covered = [], [], []
    # One split's errors are a few percent off by chance, so three are pooled.
    for seed in range(3):
        table = pd.read_csv(data / "engineering/concrete.csv").sample(frac=1, random_state=seed)
        X, y = table.drop(columns="strength").to_numpy(), table["strength"].to_numpy()
        X = np.where(np.random.default_rng(seed).uniform(size=X.shape) < 0.2, np.nan, X)
        model = polyridge.fit(X[:700], y[:700], missing="fill")
        imputer = SimpleImputer().fit(X[:700])
        peer = polyridge.fit(imputer.transform(X[:700]), y[:700], nested=False)
        ours.append(model.predict(X[700:]) - y[700:])
        theirs.append(peer.predict(imputer.transform(X[700:])) - y[700:])
        lower, upper = model.interval(X[700:])
        covered.append((lower < y[700:]) & (y[700:] < upper))
    assert np.isfinite(ours).all()
    assert np.mean(np.square(ours)) <= np.mean(np.square(theirs))
    assert 0.92 <= np.mean(covered) <= 0.98
