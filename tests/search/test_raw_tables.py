"""The bare call on tables as people have them, each generated around a known answer."""

import json

import numpy as np
import pandas as pd
import pytest

import polyridge


def rmse(predictions, y):
    return np.sqrt(np.mean((predictions - np.asarray(y)) ** 2))


def test_blank_features_cost_no_row():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc"))
    y = frame.a + frame.b + rng.normal(0, 0.05, 200)
    frame["c"] = frame.c.where(rng.random(200) < 0.3)
    frame["comment"] = np.where(rng.random(200) < 0.05, "checked", None)
    model = polyridge.fit(frame, y)
    assert (model.rows, model.dropped_rows) == (200, 0)
    assert rmse(model.predict(frame), y) < 0.06 and model.nested.rmse < 0.065
    assert polyridge.fit(frame, y, missing="drop").rows < 20


def test_a_row_whose_only_feature_is_blank_is_left_out():
    model = polyridge.fit([0, 1, np.nan, 3, 4, 5, 7], [0, 2, 50, 6, 8, 10, 14])
    assert model.dropped_rows == 1 and model.predict([2]) == pytest.approx(4)


@pytest.mark.parametrize(("n_levels", "n_rows"), [(301, 3000), (2000, 16_000)])
def test_many_levels_are_shrunk_and_a_new_one_is_typical(n_levels, n_rows):
    rng = np.random.default_rng(0)
    effects, codes = rng.normal(0, 2, n_levels), rng.integers(n_levels, size=n_rows)
    effects[0], codes[: n_rows // 5] = 8, 0
    frame = pd.DataFrame({"x": rng.random(n_rows), "shop": [f"s{code}" for code in codes]})
    truth = 3 * frame.x + effects[codes]
    frame["y"] = truth + rng.normal(size=n_rows)
    model = polyridge.fit(frame.sample(frac=1, random_state=0))
    # A level's own mean misses by about 1/√7, and the mean of all by 2.
    assert rmse(model.predict(frame), truth) < 0.5
    assert model.nested.rmse == pytest.approx(1.08, abs=0.12)
    assert model.predict({"x": [0.5], "shop": ["new"]})[0] == pytest.approx(1.5, abs=0.6)


def test_a_sampled_row_counter_is_no_feature():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"instant": rng.permutation(2000)[:400] + 1, "a": rng.random(400)})
    frame["y"] = frame.a + rng.normal(0, 0.1, 400)
    assert polyridge.fit(frame, nested=False).features == ["a"]


def test_a_date_brings_its_hour_and_its_weekday():
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(24 * 90, size=1500), "h")
    frame = pd.DataFrame({"when": when, "temp": rng.normal(size=1500)})
    truth = frame.temp.to_numpy() + np.where(
        when.day_of_week < 5, 4 * np.sin(when.hour / 12 * np.pi), -3
    )
    y = truth + rng.normal(0, 0.3, 1500)
    model = polyridge.fit(frame[:1000], y[:1000], nested=False)
    assert rmse(model.predict(frame[1000:]), truth[1000:]) < 0.15
    assert any("hour and weekday" in choice.why for choice in model.choices)
    without = polyridge.fit(frame[:1000], y[:1000], nested=False, period="none")
    assert rmse(without.predict(frame[1000:]), truth[1000:]) > 2


@pytest.mark.parametrize("plain", [{}, {"max_degree": 6}])
def test_a_named_period_joins_its_ends(plain):
    rng = np.random.default_rng(0)
    angle, load = rng.uniform(0, 360, 200), rng.random(200)
    y = load + np.sin(np.radians(2 * angle)) + rng.normal(0, 0.02, 200)
    model = polyridge.fit({"angle": angle, "load": load}, y, period={"angle": 360}, **plain)
    later = model.predict({"angle": [45, 405, 765], "load": [0.5] * 3})
    assert later == pytest.approx([1.5] * 3, abs=0.05)


def test_a_curve_does_not_ring_between_whole_hours():
    rng = np.random.default_rng(0)
    hour, by_hour = rng.integers(24, size=1500), rng.uniform(0, 100, 24)
    frame = pd.DataFrame({"hour": hour, "x": rng.random(1500)})
    model = polyridge.fit(
        frame, by_hour[hour] + frame.x.to_numpy() + rng.normal(size=1500), nested=False
    )
    halves = model.predict({"hour": np.arange(23) + 0.5, "x": [0.5] * 23})
    assert np.abs(halves - (by_hour[1:] + by_hour[:-1]) / 2).max() < 10


def skewed_prices(seed, n_rows=800):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": rng.lognormal(size=n_rows), "age": rng.uniform(0, 30, n_rows)})
    mean = 100 * np.sqrt(frame["size"]) * np.exp(-frame.age / 10)
    return frame, mean * rng.lognormal(-0.32, 0.8, n_rows), mean


@pytest.mark.parametrize("seed", range(3))
def test_a_heavy_tail_belongs_in_the_mean_and_no_price_is_negative(seed):
    model, (fresh, _, mean) = polyridge.fit(*skewed_prices(seed)[:2]), skewed_prices(9)
    assert not model.set_aside
    # The median lies 27% below the mean.
    assert model.predict(fresh).mean() == pytest.approx(mean.mean(), rel=0.1)
    corners = {"size": [0.01, 0.01, 60, 60], "age": [0, 45, 0, 45]}
    assert (model.interval(corners).lower >= 0).all() and (model.predict(corners) >= 0).all()


@pytest.mark.parametrize(("column", "value"), [("y", -9999), ("a", -9999), ("y", 9)])
def test_gross_errors_are_set_aside_and_both_errors_are_stated(column, value):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((300, 3)), columns=list("abc"))
    truth = np.sin(5 * frame.a) + frame.b * frame.c
    spoiled = frame.assign(y=truth + rng.normal(0, 0.05, 300))
    spoiled.loc[[10, 200], column] = value
    model = polyridge.fit(spoiled)
    assert model.set_aside == [11, 201]
    assert rmse(model.predict(frame), truth) < 0.03
    assert model.nested.rmse < min(0.07, model.nested_all.rmse)
    assert not polyridge.fit(spoiled, robust=False, nested=False).set_aside


def test_a_rare_event_among_zeros_is_no_gross_error():
    rng = np.random.default_rng(0)
    X = rng.random((500, 3))
    y = np.where(rng.random(500) < 0.03, rng.lognormal(7, 0.3, 500), 0)
    assert not polyridge.fit(X, y, nested=False).set_aside


@pytest.mark.parametrize("name", ["ames", "used_cars", "ridership", "insurance", "taxis"])
def test_a_public_table_is_predicted_about_as_well_as_by_boosting(data, name):
    peers = json.loads((data / "raw" / "peers.json").read_text())[name]
    train, test = (data / "raw" / f"{name}_{side}.csv.gz" for side in ("train", "test"))
    model, y = polyridge.fit(train, peers["target"]), pd.read_csv(test)[peers["target"]]
    lower, upper = model.interval(test)
    assert rmse(model.predict(test), y) < 1.3 * peers["lightgbm"]
    assert np.mean((lower <= y) & (y <= upper)) > 0.9 and lower.min() >= 0
