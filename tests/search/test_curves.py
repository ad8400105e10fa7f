"""The bare call on one feature. Each table is built around a curve that is known."""

import shlex
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import polyridge

pytestmark = pytest.mark.filterwarnings("ignore::polyridge.FitWarning")


def fit(*table, **settings):
    return polyridge.fit(*table, **{"nested": False} | settings)


def noise(x, size, seed=0):
    return np.random.default_rng(seed).normal(0, size, len(x))


def rmse(misses):
    return np.sqrt(np.mean(np.square(misses)))


def flags(model):
    return [own.flag for own in model.choices]


def between(x):
    return (np.unique(x)[1:] + np.unique(x)[:-1]) / 2


def four_parameter(x):
    return 0.1 + 1.8 / (1 + (x / 2) ** 1.2)


def knee(x):
    return x / 5 + 0.1 * np.logaddexp(0, (x - 6) / 0.1)


def peak(x):
    return np.exp(-2 * (x - 4) ** 2)


def waves(x):
    return x / 10 + np.sin(2 * np.pi * x / 1.7) + 0.3 * np.cos(6 * np.pi * x / 1.7)


def test_noisy_polynomials_stay_the_plain_search_s_own():
    same = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 2, rng.integers(8, 100))
        y = np.polyval(rng.normal(size=2 + seed % 3), x) + 3 + noise(x, 0.1, seed)
        plain = fit(x, y, penalty="smooth")
        same += np.array_equal(fit(x, y).predict(x), plain.predict(x))
    assert same >= 38


@pytest.mark.parametrize("curve", [knee, peak, waves, np.tanh, np.sqrt])
def test_a_curve_is_followed_to_well_within_its_noise(curve):
    x = np.linspace(0, 10, 120)
    model, new = fit(x, curve(x) + noise(x, 0.01)), between(x)
    # That is the error of least squares with 43 terms. Each curve needs under half as many.
    assert rmse(model.predict(new) - curve(new)) < 0.006
    assert len(model.coefficients) <= 20 and not model.set_aside


def test_a_power_law_is_a_line_in_logarithms():
    x = np.geomspace(10, 1e4, 12)
    model = fit(x, 20 * x**-0.45 * np.exp(noise(x, 0.001)))
    assert model.transforms == {"x": "log", "y": "log"}
    assert_allclose(model.coefficients, [np.log(20), -0.45], atol=0.003)


@pytest.mark.parametrize("seed", range(8))
def test_a_power_law_is_found_where_a_polynomial_nearly_interpolates(seed):
    x = np.geomspace(1, 3000, 23)
    model = fit(x, 3 * x**1.72 * (1 + noise(x, 0.004, seed)))
    assert (model.transforms, model.degree) == ({"x": "log", "y": "log"}, 1)


def test_an_assay_with_a_zero_standard_is_right_at_both_ends():
    x = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 2)
    model, new = fit(x, four_parameter(x) * (1 + noise(x, 0.02))), np.append(0, between(x))
    assert model.transforms["x"].startswith("loglogistic")
    assert_allclose(model.predict(new), four_parameter(new), rtol=0.04)


def test_a_line_over_decades_is_right_in_proportion():
    x = np.repeat(np.geomspace(1, 1000, 7), 2)
    model = fit(x, (2 + 20 * x) * (1 + noise(x, 0.03)))
    assert_allclose(model.predict([1, 1000]), [22, 20_002], rtol=0.05)
    lower, upper = model.interval([1.0, 1000.0])
    assert_allclose((upper - lower) / [22, 20_002], 4 * 0.03, rtol=0.5)


def test_a_chosen_logarithm_predicts_the_mean_and_a_named_one_the_median():
    x = np.linspace(0, 3, 1500)
    y = np.exp(x + noise(x, 0.8))
    assert_allclose(fit(x, y).predict([1.5]), np.exp(1.5 + 0.8**2 / 2), rtol=0.06)
    assert_allclose(fit(x, y, transform="y=log").predict([1.5]), np.exp(1.5), rtol=0.06)


def test_an_exact_kink_is_found_between_the_rows():
    x = np.linspace(0, 10, 40)
    model = fit(x, np.abs(x - 3.3))
    assert flags(model) == ["--pieces 3.3"]
    assert_allclose(model.predict([3.3, 7]), [0, 3.7], atol=1e-9)


def test_one_turn_of_an_angle_closes_on_itself():
    x = np.arange(0, 360, 5.0)
    y = np.sin(np.radians(x) + 1) + 0.2 * np.sin(8 * np.radians(x))
    model = fit(x, y + noise(x, 0.01))
    assert flags(model) == ["--period x=360"]
    assert_allclose(model.predict(x + 720), y, atol=0.02)


def test_a_smooth_table_without_noise_has_no_cycle():
    codes = np.arange(200.0, 3901, 10)
    celsius = 1 / (np.log(codes / (4095 - codes)) / 3950 + 1 / 298.15) - 273.15
    assert "--period" not in str(flags(fit(celsius, codes)))


def test_a_daily_cycle_that_differs_at_weekends_carries_on():
    times = pd.date_range("2024-01-01", periods=24 * 35, freq="h")
    angle, weekend = 2 * np.pi * times.hour.to_numpy() / 24, times.day_of_week >= 5
    y = 50 + np.where(weekend, 5 * np.cos(angle) - 8, 20 * np.sin(angle) + 6 * np.sin(2 * angle))
    table, last = pd.DataFrame({"time": times, "y": y + noise(y, 2)}), 24 * 28
    assert rmse(fit(table[:last], target="y").predict(table[last:]) - y[last:]) < 0.6


def test_a_walk_is_forecast_about_as_well_as_by_its_last_value():
    misses, naive = [], []
    for seed in range(8):
        y, x = noise(range(220), 1, seed).cumsum(), np.arange(220.0)
        misses.append(fit(x[:200], y[:200]).predict(x[200:]) - y[200:])
        naive.append(y[199] - y[200:])
    assert rmse(misses) < 1.5 * rmse(naive)


def test_a_wide_gap_is_bridged_with_limits_that_hold_the_truth():
    x, new = np.append(np.linspace(0, 1, 40), np.linspace(9, 10, 40)), np.array([3.0, 5, 7])
    model = fit(x, np.sin(5 * x + x**2 / 3) + noise(x, 0.02))
    (lower, upper), truth = model.interval(new), np.sin(5 * new + new**2 / 3)
    assert np.abs(model.predict(new)).max() < 2
    assert (lower < truth).all() and (truth < upper).all()


def test_a_change_of_units_leaves_the_curve_as_it_was():
    x = np.linspace(0, 10, 80)
    y = knee(x) + noise(x, 0.01)
    # Knots are rounded in each unit, which may move the curve by a part of its standard error.
    assert_allclose(fit(25.4 * x, 7 * y).predict(25.4 * x) / 7, fit(x, y).predict(x), atol=0.005)


def test_counts_have_no_negative_limit_but_a_blank_may():
    x = np.linspace(0, 10, 200)
    counts = np.random.default_rng(0).poisson(0.05 * x**2).astype(float)
    assert fit(x, counts).interval(x)[0].min() == 0
    standards = np.arange(8.0)
    readings = np.abs(0.1 * standards + noise(standards, 0.003))
    assert fit(standards, readings).interval([0.0])[0][0] < 0


@pytest.mark.parametrize(("column", "factor"), [("y", 1000), ("y", -1), ("x", 100)])
def test_a_mistyped_value_is_set_aside(column, factor):
    x = np.linspace(1, 7, 50)
    table = {"x": x.copy(), "y": np.sin(x / 2) + x / 9 + noise(x, 0.02)}
    table[column][20] *= factor
    model = fit(table["x"], table["y"])
    assert model.set_aside == [21]
    assert rmse(model.predict(x) - np.sin(x / 2) - x / 9) < 0.015
    assert not fit(table["x"], table["y"], robust=False).set_aside


def test_heavy_tails_ties_and_exact_rows_are_no_outliers():
    x, rng = np.linspace(0, 10, 100), np.random.default_rng(0)
    for y in x + rng.standard_t(3, 100), 21.0 + (x % 3 < 0.1), np.sqrt(100 - x**2), np.cbrt(x - 5):
        assert not fit(x, y).set_aside


def test_robust_sets_a_spell_of_bad_rows_aside():
    x = np.arange(150.0)
    y = 500 + x + noise(x, 10) - 250 * ((x >= 125) & (x < 139))
    assert fit(x, y, robust=True).set_aside == list(range(126, 140))


@pytest.mark.parametrize("jitter", [0, 0.003])
def test_replicates_that_share_an_error_are_held_out_together(jitter):
    levels = np.arange(1.0, 13)
    x = np.repeat(levels, 4) + noise(range(48), jitter, seed=1)
    model = polyridge.fit(x, 2 * x + np.repeat(noise(levels, 0.3), 4) + noise(x, 0.01, seed=2))
    lower, upper = model.interval([6.5])
    assert model.degree == 1 and not model.warnings
    # Left out singly, a row would be missed by about 0.01.
    assert 0.15 < model.nested.rmse < 0.5 and 0.6 < upper - lower < 2


@pytest.mark.parametrize("groups", [None, "none"])
def test_whole_hours_with_levels_of_their_own_are_joined_by_lines(groups):
    rng = np.random.default_rng(1)
    hours, means, grid = rng.integers(24, size=600), rng.uniform(0, 100, 24), np.arange(47) / 2
    model = polyridge.fit(hours, means[hours] + noise(hours, 1), groups=groups)
    assert_allclose(model.predict(grid), np.interp(grid, range(24), means), atol=1)
    assert model.nested.rmse == pytest.approx(1, rel=0.1)


def test_named_settings_are_obeyed_on_chosen_scales():
    x = np.geomspace(1, 1000, 25)
    y = 3 * np.log(x) + noise(x, 0.05)
    through = fit(x, y, through=(1, 0), monotone="increasing")
    assert through.transforms == {"x": "log"}
    assert abs(through.predict([1.0])[0]) < 1e-9
    assert fit(x, y, transform="none").transforms is None


def test_a_plain_call_with_a_period_is_least_squares():
    x = np.linspace(0, 10, 60)
    y = x + np.sin(2 * np.pi * x / 3 + 1) + noise(x, 0.1)
    design = np.column_stack([x**0, x, np.sin(2 * np.pi * x / 3), np.cos(2 * np.pi * x / 3)])
    model = fit(x, y, period=3, degree=1, eta=0)
    assert_allclose(model.coefficients, np.linalg.lstsq(design, y)[0], rtol=1e-9)


def test_a_plain_call_learns_a_logistic_scale_that_it_names():
    x = np.linspace(0, 10, 30)
    model = fit(x, 1 + 2 / (1 + np.exp(1.5 * (4 - x))), transform="x=logistic", degree=1, eta=0)
    assert model.transforms == {"x": "logistic(4.0,1.5)"}
    assert_allclose(model.coefficients, [1, 2])


def test_each_flag_can_be_given_back():
    x = np.repeat(np.geomspace(0.03, 100, 8), 2)
    y = four_parameter(x) * (1 + noise(x, 0.02))
    model = fit(x, y)
    pinned = fit(x, y, transform=model.transforms)
    assert pinned.transforms == model.transforms
    assert_allclose(pinned.predict(x), model.predict(x), rtol=0.02)


def standards(seed):
    """A line whose noise is 3 at the blank, and grows in proportion beyond."""
    x = np.repeat([0, 0.5, 1, 2, 5, 10, 20, 50], 2)
    return x, 12 + 150 * x + noise(x, 1, seed) * np.hypot(3, 4 * x)


def test_a_blank_passes_the_decision_limit_about_as_often_as_alpha():
    models = [fit(*standards(seed)) for seed in range(40)]
    readings = [own.predict([own.limits()["decision"]])[0] for own in models]
    # The mean of 40 such chances has a standard error of about 0.015.
    assert 0.02 < np.mean([1 - NormalDist(12, 3).cdf(own) for own in readings]) < 0.09


def test_a_law_with_a_floor_can_be_given_back(tmp_path):
    x, y = standards(22)
    model = fit(x, y)
    (_, law), *_ = (shlex.split(own) for own in flags(model) if "--weights" in own)
    fit(x, y, weights=law).save(tmp_path / "pinned.json")
    pinned = polyridge.load(tmp_path / "pinned.json")
    assert_allclose(pinned.interval(x), model.interval(x), rtol=0.03, atol=2)


def test_a_run_has_one_form():
    x, parts = np.geomspace(1, 100, 12), []
    for serial in range(10):
        y = (2 + serial / 10) * np.log(x) + noise(x, 0.1 * (1 + serial), serial)
        parts.append(pd.DataFrame({"serial": f"s{serial}", "x": x, "y": y}))
    models = polyridge.fit_each(pd.concat(parts), by="serial", nested=False)
    assert {(*own.inputs, own.degree) for own in models.values()} == {("log(x)", 1)}


def test_a_long_table_loses_its_bad_rows_outside_the_sample_too():
    x = np.random.default_rng(0).uniform(0, 3, 30_000)
    y = np.exp(x + noise(x, 0.05, seed=1))
    y[[5, 7777, 20_000]] *= [1000, 30, 50]
    model = fit(x, y)
    assert model.set_aside == [6, 7778, 20_001]
    assert_allclose(model.predict([1.0]), np.exp(1 + 0.05**2 / 2), rtol=0.002)


@pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
def test_two_stretches_of_rows_are_not_joined_by_a_false_cycle(data):
    model, new = polyridge.fit(data / "faults/gap.csv"), pd.read_csv(data / "faults/gap_new.csv")
    lower, upper = model.interval(new)
    assert ((lower < new["y"]) & (new["y"] < upper)).all()
    assert np.abs(model.predict(new)).max() < 3


@pytest.mark.parametrize("seed", range(4))
def test_a_plain_curve_has_the_nested_score_of_the_search_of_every_degree(seed):
    x = np.random.default_rng(seed).uniform(-1, 1, 80)
    y = x**3 - x / 2 + noise(x, 0.05, seed)
    model = polyridge.fit(x, y)
    assert not model.choices
    assert_allclose(model.nested.rmse, polyridge.fit(x, y, penalty="smooth").nested.rmse)


def test_a_long_table_loses_a_gross_row_and_keeps_its_own_extremes():
    x = np.linspace(0, 1, 200_000)
    y = np.sin(4 * x) + noise(x, 0.2)
    assert not fit(x, y).set_aside
    y[70_000] += 4
    assert fit(x, y).set_aside == [70_001]
