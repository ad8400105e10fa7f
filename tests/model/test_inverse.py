"""Back-calculation, against published limits, exact roots and the model's own intervals."""

import csv
import io
import json

import numpy as np
import pytest
from numpy.polynomial import polynomial
from numpy.testing import assert_allclose, assert_array_equal

import polyridge
from polyridge import DataError, FitWarning
from polyridge.cli import main

LINE = {"degree": 1, "eta": 0}


def exact(function, x, degree, **settings):
    return polyridge.fit({"x": x, "y": function(x)}, "y", degree=degree, eta=0, **settings)


def noisy(seed=0):
    random = np.random.default_rng(seed)
    x = np.repeat(np.linspace(1, 10, 10), 2)
    return {"x": x, "y": 3 + np.sqrt(x) * (1 + random.normal(0, 0.01, 20))}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "y, weight, published",
    [(90, 0.145, [44.060, 36.460, 52.253]), (15, 1.67, [5.865, 3.319, 8.299])],
)
def test_weighted_limits_are_the_published_ones(data, run, y, weight, published):
    model = polyridge.fit(data / "calibration/massart_weighted.csv", "y", weights="w", **LINE)
    (root,) = model.invert(y, 0.95, weight=weight)
    assert_allclose([root.x, root.lower, root.upper], published, atol=5e-4)
    model.save("m.json")
    out = run(f"invert m.json {y} --interval 0.95 --weight {weight} --json").out
    assert json.loads(out)["solutions"][0]["upper"] == root.upper
    found = model.invert_rows({"y": [y], "w": [weight]}, level=0.95)
    assert_allclose([found[key][0] for key in ("solution", "lower", "upper")], published, atol=5e-4)
    with pytest.warns(FitWarning, match="average weight"):
        model.invert(y, 0.95)


@pytest.mark.parametrize("replicates", [1, 4])
def test_a_lines_limits_are_the_roots_of_fiellers_quadratic(replicates):
    from scipy.stats import t

    x, y = noisy().values()
    intercept, slope = polynomial.polyfit(x, y, 1)
    k = t.ppf(0.975, 18) ** 2 * np.square(y - intercept - slope * x).sum() / 18
    gap = 5.5 - y.mean()
    quadratic = [
        gap**2 - k * (1 / replicates + 1 / 20),
        -2 * gap * slope,
        slope**2 - k / x.var() / 20,
    ]
    (root,) = polyridge.fit(x, y, **LINE).invert(5.5, 0.95, replicates=replicates)
    assert_allclose(
        [root.lower, root.upper], x.mean() + polynomial.polyroots(quadratic), rtol=1e-11
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"weights": "1/x^2"},
        {"weights": "1/y"},
        {"pieces": [4]},
        {"transform": {"x": "log", "y": "log"}},
        {"transform": {"x": "reciprocal", "y": "reciprocal"}},
        {"transform": {"x": "sqrt"}, "extrapolation": "continue"},
    ],
    ids=str,
)
def test_the_band_meets_the_reading_at_both_limits(settings):
    model = polyridge.fit(noisy(), "y", degree=3, eta=0, **settings)
    y = np.array([3.9, 4.3, 5.0, 5.9])
    found = model.invert_rows({"y": y}, level=0.9)
    assert_allclose(model.predict(found["solution"]), y, rtol=1e-14)
    assert_allclose(model.interval(found["lower"], 0.9).upper, y, rtol=1e-11)
    assert_allclose(model.interval(found["upper"], 0.9).lower, y, rtol=1e-11)
    assert_array_equal(found["extrapolated"], [True, False, False, False])
    assert model.invert(5.0, 0.9)[0].upper == pytest.approx(found["upper"][2], rel=1e-12)


def test_every_toluene_standard_is_back_calculated(data, run):
    path = data / "calibration/toluene.csv"
    model = polyridge.fit(path, "peak_area", weights="1/x^2", **LINE)
    model.save("m.json")
    done = run(f"invert m.json --readings {path} --interval 0.95")
    rows = list(csv.DictReader(io.StringIO(done.out)))
    assert list(rows[0])[2:] == ["solution", "solutions", "extrapolated", "lower", "upper"]
    expected = (
        np.array([float(row["peak_area"]) for row in rows]) - model.coefficients[0]
    ) / model.coefficients[1]
    assert_allclose([float(row["solution"]) for row in rows], expected, rtol=1e-12)
    outside = (expected < 4.6) | (expected > 15000)
    assert [row["extrapolated"] == "true" for row in rows] == outside.tolist()
    assert f"{outside.sum()} of 24 readings are extrapolated" in " ".join(done.err.split())


def test_pressure_is_solved_at_each_temperature(data):
    model = polyridge.fit(data / "calibration/pressure.csv", "counts")
    check = np.genfromtxt(data / "calibration/pressure_check.csv", delimiter=",", names=True)
    found = model.invert_rows(data / "calibration/pressure_check.csv", "P")
    assert np.abs(found["solution"] - check["P"]).max() < 0.2
    # The one feature that the table lacks is the unknown.
    known = {"T": check["T"], "counts": check["counts"]}
    assert_array_equal(model.invert_rows(known)["solution"], found["solution"])
    with pytest.raises(DataError, match="Say which one"):
        model.invert_rows(data / "calibration/pressure_check.csv")


@pytest.mark.parametrize("extrapolation", ["linear", "continue"])
def test_rows_with_their_own_curves_have_numpys_roots(extrapolation):
    random = np.random.default_rng(1)
    a, b = random.uniform(-1, 1, (2, 200))
    a[:2], kind = [-1, 1], random.choice(["p", "q"], 200)
    table = {"b": b, "kind": kind, "a": a, "y": a**3 - a * b + (kind == "q") * a}
    model = polyridge.fit(table, "y", degree=3, eta=0, extrapolation=extrapolation)
    y = random.uniform(-0.6, 0.6, 200)
    found = model.invert_rows(table | {"y": y}, "a")
    roots = np.array(
        [np.roots([1, 0, (k == "q") - s, -v]) for k, s, v in zip(kind, b, y, strict=True)]
    )
    counts = ((roots.imag == 0) & (np.abs(roots.real) <= 1)).sum(axis=1)
    assert set(counts) == {0, 1, 2, 3}
    assert_array_equal(found["solutions"], np.maximum(counts, 1))
    assert_array_equal(found["extrapolated"], counts == 0)
    assert_array_equal(np.isnan(found["solution"]), counts > 1)
    back = model.predict(table | {"a": found["solution"]})
    assert_allclose(back[counts < 2], y[counts < 2], atol=1e-13)


def test_many_readings_are_solved_to_rounding():
    model = exact(lambda x: x**5 + 1e-3 * x, np.linspace(-1, 2, 30), 5)
    x = np.random.default_rng(0).uniform(-1, 2, 40_000)
    assert_allclose(model.invert_rows(model.predict(x))["solution"], x, atol=1e-10)


def test_standard_addition_looks_beyond_the_range(run):
    model = exact(lambda x: 2 * x + 3, np.arange(6.0), 1)
    with pytest.warns(FitWarning, match="beyond=True"):
        assert model.invert(0) == []
    (root,) = model.invert(0, beyond=True)
    assert (root.x, root.extrapolated) == (pytest.approx(-1.5), True)
    model.save("m.json")
    assert "x = -1.5" in run("invert m.json 0 --beyond").out


@pytest.mark.parametrize("extrapolation, roots", [("linear", [-5, 3.25]), ("continue", [-3, 3])])
def test_beyond_follows_the_extrapolation_on_each_side(extrapolation, roots):
    model = exact(np.square, np.linspace(-1, 2, 9), 2, extrapolation=extrapolation)
    assert [root.x for root in model.invert(9, beyond=True)] == pytest.approx(roots)
    assert model.invert_rows([9])["solution"][0] == pytest.approx(roots[1])


def test_the_ends_own_predictions_are_in_range_under_a_transform():
    for top in np.linspace(1.001, 1.01, 10):
        model = polyridge.fit([0, 1], [1, top], transform={"y": "log"}, **LINE)
        assert not model.invert_rows(model.predict([0, 1]))["extrapolated"].any()


def test_no_solution_is_invented():
    model = exact(np.square, np.linspace(-1, 2, 9), 2, extrapolation="error")
    found = model.invert_rows([9, -1, np.nan, 0.25, 4, 0])
    assert_array_equal(found["solutions"], [0, 0, 0, 2, 1, 1])
    assert_array_equal(found["extrapolated"], [True, True, False, False, False, False])
    assert_allclose(found["solution"], [*[np.nan] * 4, 2, 0], atol=1e-14)
    with pytest.raises(DataError, match="extrapolation='linear'"):
        model.invert(9, beyond=True)
    # No x has a negative root, and none lies across a reciprocal's pole.
    for kind, function in ("sqrt", np.sqrt), ("reciprocal", np.reciprocal):
        model = exact(function, np.linspace(1, 4, 9), 1, transform={"x": kind})
        assert model.invert(-1, beyond=True) == []


def test_a_break_is_one_solution_and_a_level_piece_is_many():
    x = np.linspace(0, 3, 31)
    model = polyridge.fit(x, np.interp(x, [0, 1, 2, 3], [5, 5, 6, 9]), pieces=[1, 2])
    assert [root.x for root in model.invert(6)] == pytest.approx([2])
    with pytest.warns(FitWarning, match="every value from 0 to 1"):
        assert [root.x for root in model.invert(5)] == pytest.approx([0, 1])


def test_a_date_is_written_as_a_date(run, tmp_path):
    rows = "".join(f"2024-01-{day:02},{2 * day}\n" for day in range(1, 21))
    (tmp_path / "d.csv").write_text("day,y\n" + rows)
    (tmp_path / "r.csv").write_text("sample,y\nA,21\n")
    run("fit d.csv --target y --degree 1 --eta 0 --save m.json")
    run("invert m.json --readings r.csv --output out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "A,21,2024-01-10 12:00:00,1,false"


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "Give a reading"),
        ("5 --readings m.json", "not both"),
        ("5 --weight 0 --interval 0.9", "above 0"),
        ("5 --replicates 0 --interval 0.9", "1 or more"),
        ("5 --interval 0", "between 0 and 1"),
        ("5 --output out.csv", "--readings"),
        ("5 --for z", "no feature 'z'"),
    ],
)
def test_a_wrong_call_is_told_why(run, arguments, words):
    polyridge.fit(noisy(), "y", **LINE).save("m.json")
    assert words in " ".join(run(f"invert m.json {arguments}", status=2).err.split())
