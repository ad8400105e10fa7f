"""Gradients, integrals and extremes, against closed forms, differences and exhaustive search."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import polyridge
from polyridge import DataError
from polyridge.cli import main


def exact(function, x, degree, **settings):
    return polyridge.fit({"x": x, "y": function(x)}, "y", degree=degree, eta=0, **settings)


def surface():
    random = np.random.default_rng(0)
    a, b = random.uniform(1, 3, (2, 120))
    kind = random.choice(["p", "q"], 120)
    return {"a": a, "kind": kind, "b": b, "y": 9 + a * a * b - b * b + (kind == "q") * a}


def test_a_gradient_has_a_column_for_each_numeric_feature():
    model = polyridge.fit(surface(), "y", degree=3, eta=0)
    new = {"a": [2, 1.5, np.nan], "kind": ["p", "q", "p"], "b": [2, 2.5, 2]}
    assert_allclose(model.gradient(new), [[8, 0], [8.5, -2.75], [np.nan] * 2], atol=1e-11)


@pytest.mark.parametrize("extrapolation", ["linear", "continue", "constant"])
@pytest.mark.parametrize(
    "transform", [None, {"a": "log", "b": "reciprocal+1", "y": "sqrt"}], ids=str
)
def test_a_gradient_is_the_slope_of_the_predictions_in_range_and_beyond(extrapolation, transform):
    model = polyridge.fit(
        surface(), "y", degree=3, eta=0, extrapolation=extrapolation, transform=transform
    )
    new = {"a": np.array([2, 4, 2, 0.5]), "kind": list("pqpq"), "b": np.array([2, 2, 3.2, 3.2])}
    slopes = [
        (
            model.predict(new | {name: new[name] + 1e-6})
            - model.predict(new | {name: new[name] - 1e-6})
        )
        / 2e-6
        for name in "ab"
    ]
    assert_allclose(model.gradient(new).T, slopes, atol=1e-6)


def test_pieces_are_differentiated_and_integrated_each_on_its_own():
    model = exact(np.abs, np.linspace(-1, 2, 13), 1, pieces=[0])
    assert_allclose(model.gradient([-5, -0.5, 0, 1, 5])[:, 0], [-1, -1, -1, 1, 1])
    assert model.integral(-2, 3) == pytest.approx(6.5, rel=1e-14)
    assert model.extremes()["minimum"]["at"] == {"x": 0}


@pytest.mark.parametrize(
    "extrapolation, area", [("linear", 8 / 3 + 6), ("continue", 9), ("constant", 8 / 3 + 4)]
)
def test_an_integral_follows_the_extrapolation(extrapolation, area):
    model = exact(np.square, np.linspace(0, 2, 9), 2, extrapolation=extrapolation)
    assert model.integral(0, 3) == pytest.approx(area, rel=1e-14)
    assert model.integral(3, 0) == pytest.approx(-area, rel=1e-14)
    assert model.integral(1, 1) == 0


@pytest.mark.parametrize(
    "function, transform, area",
    [
        (lambda x: x**-0.5, {"x": "log", "y": "log"}, 2 * (1e3 - 1)),
        (np.reciprocal, {"x": "reciprocal"}, np.log(1e6)),
        (np.reciprocal, {"y": "reciprocal"}, np.log(1e6)),
        (np.sqrt, {"x": "sqrt"}, 2 / 3 * (1e9 - 1)),
    ],
)
def test_an_integral_is_in_the_users_units(function, transform, area):
    model = exact(function, np.geomspace(1, 1e6, 20), 1, transform=transform)
    assert model.integral(1, 1e6) == pytest.approx(area, rel=1e-9)


def test_an_integral_that_does_not_exist_is_refused():
    x = np.linspace(1, 2, 9)
    with pytest.raises(DataError, match="must be above 0"):
        exact(np.log, x, 1, transform={"x": "log"}).integral(-1, 2)
    with pytest.raises(DataError, match="unbounded"):
        exact(np.reciprocal, x, 1, transform={"y": "reciprocal"}).integral(-1, 2)
    with pytest.raises(DataError, match="outside the training range"):
        exact(np.log, x, 1, extrapolation="error").integral(0, 2)
    with pytest.raises(DataError, match="one feature"):
        polyridge.fit(surface(), "y", degree=1).integral(1, 2)


def test_dates_count_in_days():
    days = np.arange("2024-01-01", "2024-01-21", dtype="datetime64[D]")
    model = polyridge.fit({"day": days, "y": 50 - (np.arange(20) - 6.0) ** 2}, "y", degree=2, eta=0)
    assert model.gradient({"day": ["2024-01-06"]})[0, 0] == pytest.approx(2)
    assert model.integral("2024-01-07", days[9]) == pytest.approx(141)
    assert model.extremes()["maximum"]["at"] == {"day": "2024-01-07"}


def test_the_response_surface_peaks_where_the_book_says(data, tmp_path, capsys):
    model = polyridge.fit(data / "calibration/response_surface.csv", "y", degree=2, eta=0)
    top = model.extremes()["maximum"]
    assert_allclose(
        [top["at"]["time"], top["at"]["temp"], top["value"]], [86.95, 176.53, 80.21], atol=5e-3
    )
    assert_allclose(model.gradient([top["at"]]), 0, atol=1e-12)
    model.save(tmp_path / "m.json")
    assert main(["extremes", str(tmp_path / "m.json"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == model.extremes()
    assert main(["extremes", str(tmp_path / "m.json")]) == 0
    assert "time = 86.946" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(3))
def test_no_point_of_a_fine_grid_beats_the_extremes_of_a_rugged_surface(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (1500, 3))
    model = polyridge.fit(x, random.normal(size=1500), degree=5, eta=0, nested=False)
    axes = [np.linspace(column.min(), column.max(), 41) for column in x.T]
    values, found = model.predict(np.array(list(itertools.product(*axes)))), model.extremes()
    assert found["minimum"]["value"] <= values.min() + 1e-12
    assert found["maximum"]["value"] >= values.max() - 1e-12
    for extreme in found.values():
        assert model.predict([extreme["at"]])[0] == pytest.approx(extreme["value"])
        assert not model.extrapolated([extreme["at"]])[0]


def test_extremes_choose_a_level_and_undo_the_transforms():
    table = surface()
    model = polyridge.fit(table, "y", degree=3, eta=0, transform={"a": "log", "y": "reciprocal"})
    top = model.extremes()["maximum"]
    assert (top["at"]["kind"], top["at"]["a"]) == ("q", pytest.approx(table["a"].max()))
    assert top["value"] >= model.predict(table).max()
    assert not model.extrapolated([top["at"]])[0]
