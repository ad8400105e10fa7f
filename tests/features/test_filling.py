"""Blanks that are filled by regression, against NumPy and against the model's own predictions."""

import json
import re
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import polyridge
from polyridge import DataError, FitWarning
from polyridge.features.filling import PairSums

LINE = {"missing": "fill", "degree": 1, "eta": 0, "nested": False}


def related(n_rows, seed=0):
    """a follows b and c. All three have blanks, and so has d, which is unrelated."""
    rng = np.random.default_rng(seed)
    b, c, d = rng.uniform(1, 5, (3, n_rows))
    a = 12 + 2 * b - c + rng.normal(0, 0.3, n_rows)
    table = pd.DataFrame({"a": a, "b": b, "c": c, "d": d})
    table = table.mask(rng.uniform(size=table.shape) < 0.15)
    return table.assign(y=a + a * b / 9 + c + d + rng.normal(0, 0.1, n_rows))


def slopes_of(model):
    return [dict(feature.fill_slopes) for feature in model._result.features]


@pytest.mark.parametrize("n_rows", [600, 70_000])
def test_the_fill_is_a_regression_on_the_others(n_rows, tmp_path):
    table, new = related(n_rows), related(200, seed=1)
    new.loc[:20, "b"] *= 3
    table.to_csv(tmp_path / "table.csv", index=False)
    polyridge.fit(tmp_path / "table.csv", **LINE).save(tmp_path / "model.json")
    model, X = polyridge.load(tmp_path / "model.json"), table.to_numpy()[:, :4]
    means, slopes = np.nanmean(X, axis=0), np.zeros((4, 4))
    assert [list(own) for own in slopes_of(model)] == [[1, 2], [0, 2], [0, 1], []]
    for j, own in enumerate(slopes_of(model)[:3]):
        rows = np.nan_to_num(X - means)[~np.isnan(X[:, j])]
        slopes[list(own), j] = list(own.values())
        right = np.linalg.lstsq(rows[:, list(own)], rows[:, j])[0]
        assert_allclose(slopes[list(own), j], right, rtol=2 / np.sqrt(n_rows))

    def terms(rows):
        x = rows.to_numpy()[:, :4]
        fills = (means + np.nan_to_num(x - means) @ slopes).clip(np.nanmin(X, 0), np.nanmax(X, 0))
        return np.column_stack([np.ones(len(x)), np.where(np.isnan(x), fills, x), np.isnan(x)])

    with pytest.warns(FitWarning, match="extrapolated"):
        found = model.predict(new)
    assert_allclose(found, terms(new) @ np.linalg.lstsq(terms(table), table["y"])[0], rtol=1e-8)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e170, 0), (1e-170, 0), (1, 1e11)])
def test_neither_chunks_nor_units_change_the_slopes(scale, offset):
    x = related(500).sort_values("b").to_numpy().T[:4]
    right = PairSums.of(x).slopes(np.nanmean(x, axis=1), np.ones(4, dtype=bool))
    x = x * scale + offset
    merged = reduce(PairSums.merge, map(PairSums.of, np.split(x, [1, 2, 90, 480], axis=1)))
    assert len(right) == 3
    assert merged.slopes(np.nanmean(x, axis=1), np.ones(4, dtype=bool)) == right


def test_an_offset_does_not_change_the_predictions():
    table = related(300)
    moved = table + np.array([1e11, -1e11, 0, 0, 0])
    found, right = (polyridge.fit(each, **LINE).predict(each) for each in (moved, table))
    assert_allclose(found, right, atol=0.005)


def test_among_a_thousand_columns_only_the_related_ones_get_slopes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 400))
    x[0], x[999] = x[1:13].sum(axis=0), 7
    x[rng.uniform(size=x.shape) < 0.05] = np.nan
    found = PairSums.of(x).slopes(np.nanmean(x, axis=1), np.ones(1000, dtype=bool))
    assert len(found[0]) == 8
    assert set(found[0]) < set(range(1, 13))
    assert sum(j > 12 for j in found) <= 2


def test_rows_without_a_target_have_no_say():
    table = related(300)
    more = pd.concat([table, related(300, seed=1).assign(a=np.arange(300.0), y=np.nan)])
    assert slopes_of(polyridge.fit(more, **LINE)) == slopes_of(polyridge.fit(table, **LINE))


@pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
@pytest.mark.parametrize("extrapolation", ["linear", "constant", "continue"])
def test_the_gradient_goes_through_the_fill(extrapolation):
    options = LINE | {"degree": 2, "eta": 1e-6, "transform": {"a": "log", "y": "sqrt"}}
    model = polyridge.fit(related(400), **options, extrapolation=extrapolation)
    new = related(200, seed=1).drop(columns="y")
    new.loc[:40, "b"] *= 2
    steps = 1e-6 * np.eye(4)
    right = np.array([model.predict(new + h) - model.predict(new - h) for h in steps]).T / 2e-6
    assert_allclose(model.gradient(new), np.where(new.isna(), np.nan, right), atol=1e-5)


@pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
def test_a_reading_is_solved_unless_a_fill_needs_the_unknown():
    model, new = polyridge.fit(related(400), **LINE), related(200, seed=1).dropna(subset="b")
    readings = new.assign(y=model.predict(new))
    with pytest.warns(FitWarning, match="is filled from 'b', which is the unknown"):
        found = model.invert_rows(readings.drop(columns="b"), level=0.95)
    tied = new["a"].isna() | new["c"].isna()
    assert_allclose(found["solution"], new["b"].mask(tied))
    assert not found["extrapolated"][tied].any()
    readings = readings.dropna(subset="d")
    assert_allclose(model.invert_rows(readings.drop(columns="d"))["solution"], readings["d"])


def test_the_printed_rule_gives_the_fill():
    model = polyridge.fit(related(400), **LINE)
    text = " ".join(str(model).split())
    assert "filled by regression in 3 of 4 columns" in text
    rule = re.search("a blank in a counts as (.*?), without", text)[1]
    encoded = model._result.predictor.encoder.encode(np.array([[np.nan], [2], [4], [3]]))
    assert eval(rule, {"b": 2, "c": 4}) == pytest.approx(encoded.x[0, 0], rel=1e-12)


@pytest.mark.parametrize(
    "damage",
    [
        {"fill_slopes": [[0, 1.0]]},
        {"fill_slopes": [[4, 1.0]]},
        {"fill_slopes": [[1, 1.0], [1, 2.0]]},
        {"fill_range": None},
        {"fill_range": [2.0, 1.0]},
    ],
)
def test_a_damaged_rule_is_refused(damage, tmp_path):
    polyridge.fit(related(200), **LINE).save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["features"][0] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(DataError, match="that fill 'a'"):
        polyridge.load(path)
