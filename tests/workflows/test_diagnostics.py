"""Outliers, the robust fit, tiny tables, and the figures that an engineer signs."""

import csv

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from oracles import wavy

import polyridge
from polyridge.cli import main


def standards(bad_row, seed=0):
    x = np.arange(11.0)
    y = 0.01 + 0.1 * x + np.random.default_rng(seed).normal(0, 0.003, 11)
    y[bad_row - 1] += 0.08
    return x, y


@pytest.mark.parametrize("row", [1, 4, 8, 11])
def test_one_bad_standard_is_named_and_a_robust_fit_ignores_it(row):
    x, y = standards(row, seed=row)
    plain, robust = polyridge.fit(x, y, penalty="smooth"), polyridge.fit(x, y, robust=True)
    assert [each.row for each in plain.outliers] == [each.row for each in robust.outliers] == [row]
    assert any(f"row {row}" in said and "robust=True" in said for said in plain.warnings)
    assert robust.degree == 1 and robust.coefficients[1] == pytest.approx(0.1, rel=0.01)
    assert robust.outliers[0].residual == pytest.approx(0.08, abs=0.01)


@pytest.mark.parametrize(("name", "row"), [("outlier", 8), ("outlier_end", 11)])
def test_the_outlier_files(data, name, row):
    plain, robust = (polyridge.fit(data / f"calibration/{name}.csv", robust=r) for r in (0, 1))
    assert [each.row for each in plain.outliers] == [each.row for each in robust.outliers] == [row]
    assert robust.degree == 1 and robust.coefficients[1] == pytest.approx(0.1, rel=0.01)


def test_clean_tables_rarely_have_an_outlier_named():
    sizes = [6, 7, 9, 12, 20, 40, 90, 200] * 15
    fits = [polyridge.fit(*wavy(n, seed=seed), nested=False) for seed, n in enumerate(sizes)]
    assert np.mean([bool(model.outliers) for model in fits]) < 0.05


@pytest.mark.parametrize(("n_rows", "n_features"), [(100, 1), (600, 2), (12_000, 1), (31_000, 8)])
def test_a_robust_fit_withstands_a_tenth_of_bad_rows(n_rows, n_features):
    (X, y), (X_new, y_new) = wavy(n_rows, n_features), wavy(2000, n_features, noise=0, seed=1)
    bad = np.arange(3, n_rows, 10)
    y[bad] += np.random.default_rng(0).uniform(1.5, 100, len(bad))
    model = polyridge.fit(X, y, robust=True)
    assert model.score(X_new, y_new).rmse < 0.05
    assert model.nested.rmse == pytest.approx(0.1, rel=0.2)
    named = np.array([each.row - 1 for each in model.outliers])
    assert np.isin(named, bad).mean() > 0.97 and len(named) >= min(len(bad), 400)
    assert (np.diff([abs(each.residual) for each in model.outliers]) <= 0).all()


def test_rows_are_numbered_through_blanks_and_files(tmp_path):
    X, y = wavy(9000)
    y[[10, 3005]], y[7500] = np.nan, 40
    table = pd.DataFrame({"x": X[:, 0], "y": y})
    for part in range(3):
        table[3000 * part : 3000 * (part + 1)].to_csv(tmp_path / f"{part}.csv", index=False)
    model = polyridge.fit(tmp_path / "*.csv", nested=False, penalty="smooth")
    assert model.outliers[0].row == model.max_error.row == 7501
    assert "among the sampled rows" in str(model)


def test_the_figures_of_a_line_are_statsmodels(tmp_path, capsys):
    x = np.repeat(np.arange(5.0), 3)
    y = x + 0.2 * x**2 + np.random.default_rng(0).normal(0, 0.1, 15)
    model, peer = polyridge.fit(x, y, degree=1, eta=0), sm.OLS(y, sm.add_constant(x)).fit()
    f, p, _ = sm.OLS(y, np.eye(5)[x.astype(int)]).fit().compare_f_test(peer)
    assert vars(model.lack_of_fit) == {
        "f": pytest.approx(f),
        "freedom": [3, 10],
        "p": pytest.approx(p),
    }
    assert model.residual_sd == pytest.approx(peer.scale**0.5)
    assert model.max_error.row == np.abs(peer.resid).argmax() + 1
    assert model.max_error.value == pytest.approx(np.abs(peer.resid).max())
    assert f"{peer.bse[1]:.3g}" in str(model).split("standard errors")[1]

    table, residuals = tmp_path / "line.csv", tmp_path / "residuals.csv"
    pd.DataFrame({"x": x, "y": y}).to_csv(table, index=False)
    assert main(f"fit {table} --degree 1 --eta 0 --residuals {residuals}".split()) == 0
    rows = list(csv.DictReader(residuals.read_text().splitlines()))
    assert_allclose([float(row["residual"]) for row in rows], peer.resid)
    assert_allclose([float(row["prediction"]) for row in rows], peer.fittedvalues)


@pytest.mark.parametrize(
    ("x", "y", "options", "degree"),
    [
        ([820, 3270], [0, 100], {"degree": 1}, 1),
        ([820, 3270], [0, 100], {}, 1),
        ([820, 2046, 3270], [0, 50, 100], {}, 1),
        ([1, 2, 4], [1, 3, 20], {"degree": 2}, 2),
        ([1, 2, 3, 5], [1, 3, 10, 24], {"degree": 2}, 2),
    ],
)
def test_too_few_rows_to_validate_get_the_plain_fit(x, y, options, degree):
    model = polyridge.fit(x, y, **options)
    assert_allclose(model.coefficients, np.polyfit(x, y, degree)[::-1])
    assert model.cv is None and model.nested is None
    said = " ".join(model.warnings)
    assert "no error can be estimated" in said and "no better than" not in said


def test_an_unconverged_descent_is_not_given_the_minimums_scores():
    x = np.linspace(2, 58, 80)
    y = np.sin(x / 6) + np.random.default_rng(0).normal(0, 0.1, 80)
    model = polyridge.fit(x, y, solver="descent", penalty="raw")
    assert model.train.r2 < 0.5 and model.cv is None and model.nested is None
    assert "Expect an error" not in str(model)
    smooth = polyridge.fit(x**4, y, solver="descent", degree=20, eta=0)
    (said,) = [warning for warning in smooth.warnings if "not converged" in warning]
    assert "smooth" not in said
