"""Published and certified answers, from the public data beside the checkout."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import polyridge

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def read(path):
    return pd.read_csv(path)


def digits(found, certified):
    """NIST's log relative error, for the worst entry."""
    certified = np.array(certified, dtype=float)
    errors = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(max(errors.max(), 1e-15))


def case(data, file):
    cases = json.loads((data / "pitfalls/expected.json").read_text())
    return next(entry for entry in cases if entry["file"] == file)


@pytest.mark.parametrize("penalty", ["smooth", "raw", "standardized"])
@pytest.mark.parametrize("name", NIST)
def test_nist_to_the_limit_of_float64(data, name, penalty):
    certified = json.loads((data / "nist/certified.json").read_text())[name]
    limit = json.loads((data / "nist/limits.json").read_text())[name]["lre_exact_from_float64"]
    model = polyridge.fit(
        data / "nist" / certified["file"],
        "y",
        degree=certified["degree"],
        eta=0,
        penalty=penalty,
        intercept=certified["intercept"],
    )
    assert digits(model.coefficients, certified["coefficients"]) >= limit["coefficients"] - 0.2
    if all(map(float, certified["coefficient_sd"])):
        assert digits(model.standard_errors, certified["coefficient_sd"]) >= 11


def test_auto_leave_one_out(data):
    options = {"features": ["horsepower"], "eta": 0, "max_degree": 10}
    model = polyridge.fit(data / "textbook/Auto.csv", "mpg", **options)
    published = [24.23151, 19.24821, 19.33498, 19.42443, 19.03321]
    published += [18.97864, 18.83305, 18.96115, 19.06863, 19.49093]
    assert_allclose([row.cv.rmse**2 for row in model.by_degree[1:]], published, atol=6e-6)


def test_wage(data):
    model = polyridge.fit(data / "textbook/Wage.csv", "wage", features=["age"], degree=4, eta=0)
    published = [-184.1542, 21.24552, -0.5638593, 6.810688e-3, -3.203830e-5]
    assert_allclose(model.coefficients, published, rtol=3e-7)


def test_ng(data):
    train, test = (data / f"textbook/ng_ex5_{part}.csv" for part in ("train", "test"))
    options = {"degree": 8, "eta": 3 / 22, "penalty": "standardized", "extrapolation": "continue"}
    model = polyridge.fit(train, test=test, **options)
    assert model.test.rmse**2 / 2 == pytest.approx(3.8599, abs=5e-5)
    assert model.score(test).rmse == pytest.approx(model.test.rmse, rel=1e-12)


def test_bishop(data):
    model = polyridge.fit(data / "textbook/bishop_curvefitting.csv", degree=3, eta=0)
    assert_allclose(model.coefficients, [0.31, 7.99, -25.43, 17.37], atol=0.006)


def test_cars(data):
    model = polyridge.fit(data / "textbook/cars.csv", "dist", max_degree=4, eta=0)
    sums = [50 * row.train.rmse**2 for row in model.by_degree[1:]]
    assert_allclose(sums, [11354, 10825, 10634, 10298], atol=0.5)


def test_every_pitfall(data):
    for entry in json.loads((data / "pitfalls/expected.json").read_text()):
        path, expected = data / "pitfalls" / entry["file"], entry["expected"]
        options = {key: entry[key] for key in ("features", "degree", "intercept")}
        options |= {"penalty": "raw", "weights": entry["weight"]}
        model = polyridge.fit(path, entry["target"], eta=float(entry["eta"]), **options)
        table = read(path)
        tolerance = 1e-9 * table[entry["target"]].std()
        right = np.array(expected["predictions"], dtype=float)
        found = np.where(table[entry["target"]].isna(), np.nan, model.predict(path))
        assert_allclose(found, right, rtol=0, atol=tolerance, err_msg=entry["file"])
        assert model.powers.tolist() == expected["powers"]
        right = np.array(expected["coefficients"], dtype=float)
        assert_allclose(model.coefficients, right, rtol=1e-11, atol=1e-25, err_msg=entry["file"])
        if "predictions_at_eta_0" in expected:
            model = polyridge.fit(path, entry["target"], eta=0, **options)
            right = np.array(expected["predictions_at_eta_0"], dtype=float)
            assert_allclose(model.predict(path), right, rtol=0, atol=tolerance)
            assert any("η → 0" in warning for warning in model.warnings)


def test_replicates_are_held_out_together(data):
    file = "replicates_grouped_cv.csv"
    options = {"eta": 0, "max_degree": 6}
    model = polyridge.fit(data / "pitfalls" / file, "y", groups="batch", **options)
    assert model.degree <= 2
    for degree, error in case(data, file)["expected"]["leave_one_batch_out_mse_by_degree"].items():
        assert model.by_degree[int(degree)].cv.rmse ** 2 == pytest.approx(float(error), rel=1e-9)
    assert not any("groups=" in warning for warning in model.warnings)
    leaky = polyridge.fit(data / "pitfalls" / file, "y", features=["x"], **options)
    assert any("groups=" in warning for warning in leaky.warnings)


def test_calibration(data):
    path = data / "pitfalls/calibration_deg2.csv"
    expected = case(data, path.name)["expected"]
    model = polyridge.fit(path, degree=2, eta=0, extrapolation="continue")
    lower, upper = model.interval(path)
    widths = np.array(expected["prediction_interval_95_half_width"], dtype=float)
    assert_allclose((upper - lower) / 2, widths, rtol=1e-10)
    conc = read(path)["conc"]
    for y, roots in expected["inverse"].items():
        inside = [x for x in map(float, roots) if conc.min() <= x <= conc.max()]
        assert_allclose([root.x for root in model.invert(float(y))], inside, rtol=1e-12)
    assert model.predict([24])[0] == pytest.approx(float(expected["prediction_at_24"]), rel=1e-12)
    assert any("turns" in warning and "9.37" in warning for warning in model.warnings)


def test_chapter_figure_6_1(data):
    path = data / "chapter/figure_6_1_points.csv"
    printed = [-1.724, 59.47, -603.2, 2996, -7937, 11418, -8400, 2470]
    assert_allclose(polyridge.fit(path, degree=7, eta=0).coefficients, printed, rtol=0.025)
    through_all = polyridge.fit(path, degree=9, eta=0)
    assert through_all.train.rmse == 0
    assert through_all.cv is None and through_all.standard_errors is None


def test_chapter_table_6_1_lies_within_the_spread_of_half_splits(data):
    points, table = (read(data / "chapter" / f) for f in ("figure_6_4_points.csv", "table_6_1.csv"))
    x, y = points.to_numpy().T
    options = {"max_degree": 9, "eta": 0, "nested": False, "extrapolation": "continue"}
    fits = [polyridge.fit(x, y, test_size=0.5, seed=seed, **options) for seed in range(400)]
    r2 = np.array([[(row.train.r2, row.test.r2) for row in fit.by_degree] for fit in fits])
    low, high = np.quantile(r2, [0.025, 0.975], axis=0)
    printed = table.iloc[:, 1:3].to_numpy()
    # The table has three decimals.
    inside = (low - 5e-4 <= printed) & (printed <= high + 5e-4)
    assert inside.sum() == 19 and not inside[0, 1]
    assert (r2[:, 0] == 0).all()
    assert (np.diff(r2[:, :, 0]) >= -1e-12).all()


def test_chapter_figure_6_5(data):
    path = data / "chapter/figure_6_5_points.csv"
    options = {"degree": 8, "penalty": "raw", "extrapolation": "continue"}
    x, y = read(data / "chapter/figure_6_5_curve.csv").to_numpy().T
    assert_allclose(polyridge.fit(path, eta=0.0005, **options).predict(x), y, atol=0.001)
    exact, descent = (
        polyridge.fit(path, eta=0.01, solver=s, **options) for s in ("exact", "descent")
    )
    assert_allclose(descent.coefficients, exact.coefficients, rtol=0, atol=1e-6)
    assert not any("converged" in warning for warning in descent.warnings)


def test_type_j_thermocouple_by_default(data):
    table = read(data / "engineering/its90_type_J.csv").query("t_C <= 760")
    model = polyridge.fit(table, "emf_mV")
    assert np.abs(model.predict(table) - table["emf_mV"]).max() <= 0.0006


@pytest.mark.parametrize(
    ("file", "options", "n_rows"),
    [
        ("AirQualityUCI.csv", {"y": "C6H6(GT)", "features": ["PT08.S2(NMHC)"], "na": -200}, 8991),
        ("AirQualityUCI.csv", {}, 9357),
        ("Auto.data", {"y": "mpg"}, 392),
        ("cu_metal_rt.xdi", {}, 408),
        ("Global_Carbon_Budget_2019v1.0.xlsx", {}, 60),
        ("SeoulBikeData.csv", {"y": "Rented Bike Count"}, 8760),
    ],
)
def test_files_as_saved(data, file, options, n_rows):
    assert polyridge.fit(data / "as_saved" / file, max_degree=1, **options).rows == n_rows
