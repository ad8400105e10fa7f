"""Shapley values and effects, against their definitions by brute force."""

import json
import pickle
from itertools import combinations, product
from math import comb
from pathlib import Path

import built
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import polyridge
from polyridge.cli import main
from polyridge.model.analysis.effects import natural_order
from polyridge.terms.chebyshev import Chebyshev
from polyridge.terms.design import Design

pytestmark = pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
SAMPLES = Path(__file__).parents[1] / "samples"


def worth(predict, training, row, known):
    """The mean prediction over every combination of the training values of the other features."""
    places = np.array(list(product(range(len(training)), repeat=len(row) - len(known))), dtype=int)
    free = [name for name in row.index if name not in known]
    table = pd.DataFrame(
        {name: training[name].to_numpy()[places[:, at]] for at, name in enumerate(free)},
        index=range(len(places)),
    )
    return predict(table.assign(**row[list(known)].to_dict())).mean()


def shapley_values(predict, training, row):
    names, n = list(row.index), len(row)
    sets = [frozenset(own) for size in range(n + 1) for own in combinations(names, size)]
    worths = {own: worth(predict, training, row, own) for own in sets}
    shares = [
        sum(
            (worths[own | {name}] - worths[own]) / (n * comb(n - 1, len(own)))
            for own in sets
            if name not in own
        )
        for name in names
    ]
    return np.array([worths[frozenset()], *shares])


def stacked(explained):
    return np.array(list(explained.values()))


@pytest.fixture(scope="module")
def small():
    """Every kind of factor, on so few rows that all their combinations can be tried."""
    table = built.mixed_table(12, seed=4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(built, "mixed_table", lambda: table)
        return (
            table.drop(columns="y"),
            built.every_factor(),
            built.every_factor(transform={"y": "log"}),
            built.every_factor(bounds=(22.0, 27.0)),
        )


def unusual_rows():
    """In range, beyond two ranges, and blank with a level never seen."""
    when = pd.to_datetime(["2020-06-06 10:00", "2023-01-01 03:00", "2020-09-09 00:30"])
    return pd.DataFrame(
        {"a": [1.1, 3.0, -1.0], "b": [1.0, 40, np.nan], "shop": ["s6", "s4", "new"], "when": when}
    )


def test_every_kind_of_factor_has_the_values_of_brute_force(small):
    (training, model, *_), rows = small, unusual_rows()
    found = model.explain(rows)
    assert list(found) == ["baseline", "effect_a", "effect_b", "effect_shop", "effect_when"]
    expected = [shapley_values(model.predict, training, row) for _, row in rows.iterrows()]
    assert_allclose(stacked(found).T, expected, rtol=1e-9, atol=1e-9)


def test_a_transformed_targets_values_are_taken_on_its_scale(small):
    (training, _, model, _), rows = small, unusual_rows()[:1]
    mean, *shares = shapley_values(lambda X: np.log(model.predict(X)), training, rows.iloc[0])
    scale = (model.predict(rows)[0] - np.exp(mean)) / sum(shares)
    assert_allclose(stacked(model.explain(rows))[:, 0], [np.exp(mean), *np.multiply(shares, scale)])


def test_the_values_add_up_in_fitted_loaded_and_pickled_models(small, tmp_path):
    rows = pd.concat([unusual_rows(), built.mixed_table(50).drop(columns="y")])
    assert {22, 27} <= set(small[3].predict(rows))
    for model in small[1:]:
        found = stacked(model.explain(rows))
        assert_allclose(found.sum(axis=0), model.predict(rows), rtol=1e-11)
        model.save(tmp_path / "m.json")
        for other in polyridge.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model)):
            assert_array_equal(stacked(other.explain(rows)), found)
            assert (other.effects, other.interactions) == (model.effects, model.interactions)


def test_training_rows_may_follow_a_factors_tangent(tmp_path):
    def design_for(task):
        factors = [
            Chebyshev(variable=at, lower=0.3, upper=0.6, tangent=1.0, degree=2) for at in range(3)
        ]
        return Design(tuple(factors), np.array([[0, 0, 0], [2, 0, 0], [4, 1, 0], [6, 3, 2]]))

    table = pd.DataFrame(np.random.default_rng(0).random((9, 4)), columns=list("abcy"))
    built.fitted_with(design_for, table).save(tmp_path / "m.json")
    model, training = polyridge.load(tmp_path / "m.json"), table[list("abc")]
    expected = shapley_values(model.predict, training, training.iloc[0])
    assert_allclose(stacked(model.explain(training))[:, 0], expected, rtol=1e-10)


def test_effects_are_sizes_of_the_values_and_mean_predictions(small):
    training, model, *_ = small
    found, effects = model.explain(training), model.effects
    sizes = [np.sqrt(np.mean(found[f"effect_{own.feature}"] ** 2)) for own in effects]
    assert_allclose([own.size for own in effects], sorted(sizes, reverse=True))
    for own in effects:
        at = pd.Timestamp(own.at[3]) if own.feature == "when" else own.at[3]
        row = pd.Series(dict.fromkeys(training, at))
        mean = worth(model.predict, training, row, {own.feature})
        assert own.values[3] == pytest.approx(mean - found["baseline"][0], abs=1e-8)
        assert own.feature == "shop" or not set(own.at) & set(training[own.feature])
    (when,) = (pd.to_datetime(own.at, format="ISO8601") for own in effects if own.feature == "when")
    assert len({(own.weekday(), own.hour) for own in when}) == 7 * 24


def test_the_pairs_are_those_that_act_together():
    a, b, c = np.random.default_rng(0).normal(size=(3, 200))
    model = polyridge.fit({"a": a, "b": b, "c": c, "y": 2 * a * c + b}, degree=2, eta=0)
    (pair,) = model.interactions
    size = np.sqrt(np.mean((2 * (a - a.mean()) * (c - c.mean())) ** 2))
    assert (pair.features, pair.size) == (["a", "c"], pytest.approx(size))


@pytest.mark.parametrize(
    "levels",
    [["s2", "s10", "T1", ""], ["Mon", "Tue", "Sunday"], ["feb", "APR"], ["-2", "1.5", "1.75", "n"]],
)
def test_levels_come_in_their_natural_order(levels):
    assert natural_order(levels[::-1]) == list(range(len(levels)))[::-1]


@pytest.mark.parametrize("name", ["1/mixed", "2/filled", "2/logs", "2/breaks", "2/learned"])
def test_an_older_file_explains_itself(name):
    path = SAMPLES / f"release_{name}.json"
    model, rows = polyridge.load(path), path.with_name("new.csv")
    assert_allclose(stacked(model.explain(rows)).sum(axis=0), model.predict(rows), rtol=1e-9)
    assert {own.feature for own in model.effects} == set(model.features)


def test_the_command_explains_a_set(tmp_path, capsys):
    table = built.mixed_table(90)[["a", "b", "y"]].assign(site=list("pq") * 45, z=lambda t: t.a**2)
    models = polyridge.fit_each(table, by="site", targets=["y", "z"], degree=2, eta=0)
    rows = table.assign(site=list("pqr") * 30)
    found = models.explain(rows)
    assert_allclose(stacked(found).sum(axis=0), models.predict(rows), atol=1e-12)
    assert_allclose(found["effect_a"][::3, 0], models["p", "y"].explain(rows[::3])["effect_a"])
    models.save(tmp_path / "set.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    paths = [str(tmp_path / name) for name in ("set.json", "rows.csv", "out.csv")]
    assert main(["predict", *paths[:2], "--explain", "--output", paths[2]]) == 0
    assert_allclose(pd.read_csv(paths[2])["effect_b_y"], found["effect_b"][:, 0])
    assert main(["fit", paths[1], "--target", "y", "--degree", "2", "--json"]) == 0
    keys = json.loads(capsys.readouterr().out)
    assert list(keys["effects"][0]) == ["feature", "size", "at", "values"]
    assert list(keys["interactions"][0]) == ["features", "size"]
