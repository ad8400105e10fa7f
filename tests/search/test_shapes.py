"""Curves with a tolerance, pieces, points or a direction, as a user asks for them."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest
from numpy.polynomial import chebyshev, polynomial
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import polyridge
from polyridge import DataError


def fit(x, y, **settings):
    return polyridge.fit({"x": x, "y": y}, "y", **{"nested": False} | settings)


def largest_error(model, x, y):
    return np.abs(model.predict(x) - y).max()


def count(model):
    return sum(len(piece["coefficients"]) for piece in model.pieces)


def least_largest_error(x, y, degree):
    basis = chebyshev.chebvander((2 * x - x.min() - x.max()) / np.ptp(x), degree)
    ones = np.ones((len(x), 1))
    matrix = np.block([[basis, -ones], [-basis, -ones]])
    return linprog(np.eye(degree + 2)[-1], matrix, np.append(y, -y), bounds=(None, None)).fun


def noisy(function, n_rows, noise, seed=0):
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 1, n_rows))
    return x, function(x) + random.normal(0, noise, n_rows)


def fine(x):
    return np.linspace(x.min(), x.max(), 20_001)


@pytest.fixture
def type_k(data):
    t, emf = np.loadtxt(data / "engineering/its90_type_K.csv", delimiter=",", skiprows=1).T
    return emf[t >= -200], t[t >= -200]


def test_type_k_takes_fewer_coefficients_than_nists_polynomials(type_k):
    model = fit(*type_k, tolerance=0.06, pieces="auto")
    assert count(model) <= 21
    # The room is for the rounding of float32, which is about 0.0005 here.
    assert largest_error(model, *type_k) < 0.058
    for left, right in zip(model.pieces, model.pieces[1:], strict=False):
        assert left["upper"] == right["lower"]
        values = [polynomial.polyval(left["upper"], p["coefficients"]) for p in (left, right)]
        assert values[0] == pytest.approx(values[1], abs=1e-8)


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_type_k_meets_its_tolerance_in_float32(type_k, tmp_path):
    source = fit(*type_k, tolerance=0.06, pieces="auto").export("c", name="celsius", float32=True)
    (tmp_path / "k.c").write_text(source)
    flags = "-Wall -Werror -Wdouble-promotion -shared -fPIC k.c -o k.so"
    subprocess.run(["gcc", *flags.split()], cwd=tmp_path, check=True)
    celsius = ctypes.CDLL(str(tmp_path / "k.so")).celsius
    celsius.argtypes, celsius.restype = [ctypes.c_float], ctypes.c_float
    assert max(abs(celsius(emf) - t) for emf, t in zip(*type_k, strict=True)) < 0.06


def test_type_k_at_nists_breaks_and_on_its_middle_range(type_k):
    emf, t = type_k
    model = fit(emf, t, tolerance=0.06, pieces=[0, 20.644])
    assert count(model) <= 24
    assert largest_error(model, emf, t) <= 0.06
    emf, t = emf[(t >= 0) & (t <= 500)], t[(t >= 0) & (t <= 500)]
    model = fit(emf, t, tolerance=0.05)
    assert model.degree == 9
    assert largest_error(model, emf, t) == pytest.approx(least_largest_error(emf, t, 9), rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_noise_between_the_rows_does_not_cost_a_degree(seed):
    x, y = noisy(lambda x: np.sin(7 * x), 200, 0.01, seed)
    tolerance = 1.05 * least_largest_error(x, y, 7)
    model = fit(x, y, tolerance=tolerance)
    assert model.degree == next(d for d in range(8) if least_largest_error(x, y, d) <= tolerance)
    assert largest_error(model, x, y) <= tolerance
    assert "tolerance" not in " ".join(model.warnings)


def test_the_best_error_on_noisy_rows_is_their_noise():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 3000)
    with pytest.raises(DataError, match=r"largest error of 0\.0(09|10)"):
        fit(x, x + random.uniform(-0.01, 0.01, 3000), tolerance=0.001)


def test_a_curve_that_swings_between_the_rows_is_no_answer():
    def runge(x):
        return 1 / (1 + 25 * x * x)

    x = np.linspace(-1, 1, 11)
    with pytest.raises(DataError, match=r"swings away between them near x = -?0.9"):
        fit(x, runge(x), tolerance=0.01)
    x = np.linspace(-1, 1, 21)
    for pieces in None, "auto":
        model = fit(x, runge(x), tolerance=0.01, pieces=pieces)
        assert largest_error(model, fine(x), runge(fine(x))) < 0.011


def test_near_replicates_do_not_hide_a_swing():
    random = np.random.default_rng(0)
    x = np.repeat(np.arange(5.0), 3) + random.normal(0, 0.01, 15)
    with pytest.raises(DataError, match="No curve was found"):
        fit(x, x + random.normal(0, 0.1, 15), tolerance=0.01)


def test_exact_rows_vouch_for_a_wide_gap():
    x = np.append(np.linspace(0, 1, 10), np.linspace(9, 10, 10))
    assert fit(x, 1e3 * (x * (x - 10)) ** 2, tolerance=1e-3).degree == 4


def test_sparse_rows_are_said_not_to_confirm_the_tolerance():
    x = np.linspace(0, 6.3, 5)
    assert "More rows there" in " ".join(fit(x, np.sin(x), tolerance=0.01).warnings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_degree": 2},
        {"monotone": "increasing"},
        {"transform": {"y": "log"}},
        {"pieces": [0.5]},
    ],
    ids=str,
)
def test_the_tolerance_that_a_refusal_names_is_met(settings):
    x, y = noisy(np.exp, 80, 0.05)
    with pytest.raises(DataError, match="largest error of") as refusal:
        fit(x, y, tolerance=0.01, **settings)
    enough = float(re.search(r"tolerance=([\d.]+\d)", str(refusal.value))[1])
    assert largest_error(fit(x, y, tolerance=enough, **settings), x, y) <= enough


def test_pieces_that_follow_the_noise_are_said_to():
    model = fit(*noisy(np.exp, 60, 0.05), tolerance=0.04, pieces="auto", max_degree=3, nested=True)
    assert "The tolerance holds at every row, but" in " ".join(model.warnings)


def test_replicates_that_disagree_are_named():
    with pytest.raises(DataError, match=r"at x = 2 lie 0.5 apart"):
        fit([1, 2, 2, 3, 4], [1, 2, 2.5, 3, 4], tolerance=0.1, pieces="auto")


def test_a_tolerance_is_in_the_users_units_under_transforms(data):
    ohms, t = np.loadtxt(data / "calibration/thermistor.csv", delimiter=",", skiprows=1).T
    transform = {"x": "log", "y": "reciprocal+273.15"}
    model = fit(
        ohms, t, tolerance=0.03, transform=transform, monotone="decreasing", through=[(1e4, 25)]
    )
    assert model.degree == 3
    assert largest_error(model, ohms, t) <= 0.03
    assert model.predict([1e4])[0] == pytest.approx(25, abs=1e-12)
    pieces = fit(ohms, t, tolerance=0.05, transform={"x": "reciprocal"}, pieces=[3e3, 3e4])
    assert len(pieces.pieces) == 3
    assert largest_error(pieces, ohms, t) <= 0.05


def test_transforms_may_be_chosen(data):
    ohms, t = np.loadtxt(data / "calibration/thermistor.csv", delimiter=",", skiprows=1).T
    model = fit(ohms, t, tolerance=0.05, transform="auto", through=[(1e4, 25)], nested=True)
    assert model.transforms["x"] == "log"
    assert largest_error(model, ohms, t) <= 0.05
    assert model.nested.rmse < 0.05


def test_several_features_keep_only_the_terms_that_are_needed():
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 100))
    model = polyridge.fit({"a": a, "b": b, "y": a**3 + a * b}, "y", tolerance=1e-3, nested=False)
    assert sorted(model.powers.tolist()) == [[0, 0], [0, 1], [1, 0], [1, 1], [2, 0], [3, 0]]


def test_weights_choose_among_the_curves_that_meet_a_tolerance():
    x, y = noisy(lambda x: x, 50, 0.01)
    weights = np.where(x < 0.2, 1e3, 1)
    model = fit(x, y, tolerance=0.2, weights=weights)
    assert_allclose(model.coefficients, polynomial.polyfit(x, y, 1, w=weights**0.5), rtol=1e-10)


def test_every_row_of_a_long_table_meets_the_tolerance():
    x, y = noisy(np.exp, 60_000, 0)
    y[31_234] += 0.015
    model = fit(x, y, tolerance=0.01)
    assert 0.007 < largest_error(model, x, y) <= 0.01


def test_straight_pieces_are_as_few_as_theory_allows():
    # The best line misses x² by h²/8 on a stretch of length h, so 0.001 takes 12 of them.
    x = np.linspace(0, 1, 1001)
    assert len(fit(x, x * x, tolerance=0.001, pieces="auto", degree=1).pieces) == 12


def test_all_four_demands_together():
    x = np.linspace(1, 10, 200)
    y = np.tanh(x / 2).round(3)
    model = fit(
        x, y, tolerance=0.001, pieces="auto", max_degree=3, monotone="increasing", through=[(0, 0)]
    )
    assert largest_error(model, x, y) <= 0.001
    assert np.diff(model.predict(np.linspace(0, 10, 20_001))).min() >= 0
    assert model.pieces[0]["coefficients"][0] == 0


def test_a_saturating_curve_never_falls(data):
    x, y = np.loadtxt(data / "calibration/saturating.csv", delimiter=",", skiprows=1).T
    assert np.diff(fit(x, y, penalty="smooth").predict(fine(x))).min() < 0
    model = fit(x, y, monotone="increasing", penalty="smooth", nested=True)
    assert np.diff(model.predict(np.linspace(0, 25, 100_001))).min() >= 0
    assert model.train.rmse < 0.01 < model.nested.rmse < 0.06


def test_the_wrong_direction_is_named():
    model = fit(*noisy(np.exp, 30, 0.01), monotone="decreasing")
    assert model.degree == 0
    assert "monotone='increasing'" in " ".join(model.warnings)


@pytest.mark.parametrize("points", [[(0.5, 1.6)], [(-0.5, 0.6), (0.25, 1.3), (2, 7.4)]])
@pytest.mark.parametrize("settings", [{}, {"pieces": [0.4]}, {"monotone": "increasing"}], ids=str)
def test_points_hold_to_rounding_and_have_no_doubt(points, settings):
    model = fit(*noisy(np.exp, 40, 0.02), through=points, **settings)
    x, y = np.array(points).T
    assert_allclose(model.predict(x), y, rtol=1e-14)
    assert_allclose(model.interval(x, band="confidence"), [y, y], atol=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_through_the_origin_is_the_fit_without_an_intercept(scale):
    x, y = noisy(np.sin, 25, 0.01)
    x, y, weights = x + 1, y * scale, 1 / (x + 1)
    ours = fit(x, y, through=[(0, 0)], degree=3, eta=1e-5, weights=weights)
    plain = fit(x, y, intercept=False, degree=3, eta=1e-5, weights=weights)
    assert_allclose(ours.coefficients[-3:], plain.coefficients[-3:], rtol=1e-10)
    assert_allclose(ours.standard_errors[-3:], plain.standard_errors[-3:], rtol=1e-9)
    assert ours.train.rmse == pytest.approx(plain.train.rmse, rel=1e-10)


@pytest.mark.parametrize("n_rows", [40, 30_000])
def test_given_pieces_equal_a_regression_on_truncated_powers(n_rows):
    sm = pytest.importorskip("statsmodels.api")
    x, y = noisy(np.exp, n_rows, 0.05)

    def columns(x):
        return np.column_stack([x[:, None] ** range(3), (x[:, None] - 0.5).clip(0) ** [1, 2]])

    model, truth = fit(x, y, pieces=[0.5], degree=2, eta=0), sm.OLS(y, columns(x)).fit()
    new = np.array([0.1, 0.5, 0.9])
    expected = truth.get_prediction(columns(new)).conf_int(obs=True).T
    assert_allclose(model.interval(new), expected, rtol=1e-10)
    assert_allclose(model.pieces[0]["coefficients"], truth.params[:3], rtol=1e-9)
    if n_rows < 100:
        press = truth.get_influence().resid_press
        assert model.cv.rmse == pytest.approx(np.sqrt(np.mean(press**2)))


@pytest.mark.parametrize("noise, within", [(0, 1e-9), (0.01, 0.02)])
def test_kinks_are_found_by_least_squares(noise, within):
    x, y = noisy(lambda x: np.interp(x, [0, 0.3, 0.7, 1], [0, 0, 1, 1.1]), 200, noise)
    pieces = fit(x, y, pieces="auto").pieces
    assert [piece["degree"] for piece in pieces] == [0, 1, 1]
    assert_allclose([piece["lower"] for piece in pieces[1:]], [0.3, 0.7], atol=within)


def test_a_smooth_curve_gets_no_break():
    assert len(fit(*noisy(np.exp, 100, 0.01), pieces="auto").pieces) == 1


def test_groups_stay_together():
    x = np.repeat(np.linspace(0, 1, 8), 5)
    y = x + np.repeat(np.random.default_rng(0).normal(0, 0.05, 8), 5)
    model = fit(x, y, through=[(0, 0)], degree=1, eta=0, groups=x.round(3))
    misses = [y[x == g] - g * (x @ y - x[x == g] @ y[x == g]) / (x @ x - 5 * g * g) for g in set(x)]
    assert model.cv.rmse == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_few_rows_get_the_plain_line():
    assert_allclose(fit([1, 2], [2, 4.1], monotone="increasing").coefficients, [-0.1, 2.1])
    assert_allclose(fit([2.0], [3.0], through=[(0, 1)]).coefficients, [1, 1])


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"through": [(0, 1), (0, 2)]}, "both"),
        ({"through": [(0, 1)], "intercept": False}, "origin"),
        ({"through": [(0, 1), (1, 0)], "monotone": "increasing"}, "No increasing curve"),
        ({"through": [(0, 1), (0.5, 2), (1, 2.5)], "degree": 1}, "higher degree"),
        ({"through": [(0, 1)], "transform": {"x": "log"}}, "must be above 0"),
        ({"pieces": [0.5, 2]}, "break at 2 is not inside"),
        ({"pieces": [0.5, 0.500001]}, "has rows at 0 values"),
        ({"tolerance": 1, "eta": 0.1}, "no penalty"),
    ],
    ids=str,
)
def test_what_cannot_be_done_is_refused_with_its_reason(settings, words):
    with pytest.raises(DataError, match=words):
        fit(*noisy(np.exp, 30, 0.01), **settings)


def test_a_shape_needs_one_feature():
    with pytest.raises(DataError, match="needs one feature"):
        polyridge.fit(np.eye(6)[:, :2], np.arange(6), monotone="increasing")


@pytest.mark.parametrize("transform", [None, {"x": "log10", "y": "log10"}], ids=str)
def test_a_tolerance_in_percent_holds_at_the_low_end_too(transform, tmp_path):
    x = np.geomspace(1, 30, 80)
    y = x**1.5 + x
    model = fit(x, y, tolerance="0.5%", transform=transform)
    assert np.abs(model.predict(x) / y - 1).max() <= 0.005
    with pytest.raises(DataError, match=r"within ±0.5%.* largest error of [\d.]+%") as refusal:
        fit(x, y, tolerance="0.5%", transform=transform, max_degree=model.degree - 1)
    enough = re.search(r"tolerance='([\d.]+%)'", str(refusal.value))[1]
    assert fit(x, y, tolerance=enough, transform=transform).degree < model.degree
    model.save(tmp_path / "m.json")
    assert "tolerance of 0.5%" in polyridge.load(tmp_path / "m.json").export("c")


def test_a_tolerance_in_percent_needs_a_point_where_the_target_is_0():
    x = np.linspace(0, 1, 30)
    with pytest.raises(DataError, match="'y' is 0 at x = 0"):
        fit(x, np.sin(x), tolerance="0.1%")
    model = fit(x, np.sin(x), tolerance="0.1%", through=[(0, 0)])
    assert_allclose(model.predict(x), np.sin(x), rtol=0.001, atol=1e-15)


@pytest.mark.parametrize("tolerance", ["wide", "%", "0%", "100%", -1, "nan", True, [1]], ids=str)
def test_a_wrong_tolerance_is_refused(tolerance):
    with pytest.raises(DataError, match="must be above 0"):
        fit([1, 2, 3], [1, 2, 3], tolerance=tolerance)


def test_a_tolerances_score_is_about_its_range():
    x = np.linspace(0, 4, 40)
    model = fit(x, np.exp(x), tolerance=1e-3, nested=True)
    assert model.nested.rmse < 1e-3
    assert model.by_degree[0].cv == model.cv == model.nested


def test_a_shape_in_few_terms_has_the_lowest_powers():
    model = fit(*noisy(np.exp, 60, 1e-4), monotone="increasing", max_terms=3, eta=0)
    assert model.powers.tolist() == [[0], [1], [2]]


def test_a_shape_leaves_out_rows_with_a_blank():
    x, y = noisy(np.exp, 30, 0.01)
    assert fit(np.where(x < x[2], np.nan, x), y, monotone="increasing").dropped_rows == 2


def test_a_monotone_forecast_is_scored_on_later_rows():
    x = np.arange(50.0)
    y = np.sqrt(x + 5) + np.random.default_rng(0).normal(0, 0.01, 50)
    model = fit(x, y, monotone="increasing", cv="forward", degree=1, eta=0)
    misses = [
        np.polyval(np.polyfit(x[:a], y[:a], 1), x[a:b]) - y[a:b]
        for a, b in [(20, 27), (27, 35), (35, 42), (42, 50)]
    ]
    assert model.cv.rmse == pytest.approx(np.sqrt(np.mean(np.concatenate(misses) ** 2)), rel=1e-6)
    chosen = fit(x, y, monotone="increasing", time=x, penalty="smooth", nested=True)
    assert chosen.nested.rmse < model.cv.rmse / 2


@pytest.mark.parametrize(
    "settings, n_test",
    [
        ({"cv": "forward"}, 25),
        ({"time": np.arange(100)}, 25),
        ({"time": np.arange(100), "groups": np.arange(100) // 20}, 20),
        ({"time": np.arange(100), "groups": np.arange(100) % 4}, 25),
    ],
)
def test_a_forecasts_test_rows_are_the_latest(settings, n_test):
    x, y = noisy(np.exp, 100, 0.01)
    order = np.random.default_rng(0).permutation(100) if "time" in settings else np.arange(100)
    settings = {name: own if name == "cv" else own[order] for name, own in settings.items()}
    model = fit(x[order], y[order], degree=1, eta=0, test_size=0.25, **settings)
    assert_allclose(model.coefficients, polynomial.polyfit(x[:-n_test], y[:-n_test], 1))
    assert model.cv.rmse > model.train.rmse


def test_a_fold_with_too_few_rows_does_not_fail_the_fit():
    # Each piece has just the rows that decide it, so every fold has too few.
    x = np.arange(1.0, 7)
    model = fit(x, x**3, tolerance=1e-6, degree=3, pieces=[3.5], through=[(0, 0)], nested=True)
    assert largest_error(model, x, x**3) <= 1e-6
    assert np.isfinite(model.nested.rmse)
