"""Each kind of model is drawn in the user's own units, with what is special about it."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from report.reading import drawn, texts

import polyridge
from polyridge.report.picture import picture_spec


@pytest.mark.parametrize(
    "kind, several",
    [*((kind, False) for kind in ("log10", "sqrt+1", "reciprocal+273.15", "asinh")), ("log", True)],
)
def test_transforms_are_undone_at_every_setting(shown, wave, kind, several):
    ohms, y = np.exp(wave[0]), np.exp(2 * wave[1])
    table = {"R": ohms, **({"other": np.arange(40.0) % 5} if several else {}), "y": y}
    transform = {"R": "log", "y": kind}
    model = polyridge.fit(table, transform=transform, max_degree=4, eta=[0, 0.01], nested=False)
    page = shown(model)
    assert "R (log scale)" in texts(page, ".chart text")
    page.fill("#degree", "3")
    page.fill("#eta", "1")
    other = polyridge.fit(table, transform=transform, degree=3, eta=0.01)
    if not several:
        at, curve = drawn(page, "curve0", "fit")
        assert_allclose([at.min(), at.max()], [ohms.min(), ohms.max()])
        assert_allclose(curve, other.predict({"R": at}), 1e-6)
    # Residuals of several features are stored in 16 bits, and are smaller than 10 here.
    assert_allclose(
        drawn(page, "residuals", "points")[1], y - other.predict(table), atol=10 / 2**15
    )
    assert float(page.inner_text("#cv-rmse")) == pytest.approx(other.cv.rmse, rel=1e-4)


def test_filled_blanks_are_not_drawn_as_values(shown, wave):
    x, y = wave[0].copy(), wave[1]
    x[:6] = np.nan
    model = polyridge.fit({"x": x, "y": y}, missing="fill", max_degree=4, nested=False)
    page = shown(model)
    assert_allclose(drawn(page, "curve0", "points"), [x[6:], y[6:]])
    assert "Rows with a blank x are not drawn" in page.inner_text("main")
    at, curve = drawn(page, "curve0", "fit")
    assert_allclose(curve, model.predict(at))
    page.fill("#degree", "2")
    page.fill("#eta", "0")
    other = polyridge.fit({"x": x, "y": y}, missing="fill", degree=2, eta=0)
    assert_allclose(drawn(page, "curve0", "fit")[1], other.predict(at), atol=1e-7)


def test_a_formulas_band_follows_each_new_rows_weight(shown):
    x = np.repeat([1.0, 10, 100, 1000], 4)
    y = 2 * x * (1 + 0.05 * np.tile([-1.2, -0.3, 0.4, 1.1], 4))
    model = polyridge.fit(x, y, weights="1/x^2", degree=1, eta=0)
    page = shown(model)
    at, lower, upper = drawn(page, "curve0", "prediction", ["x", "y", "top"])
    limits = model.interval(at, 0.95)
    assert_allclose([lower, upper], [limits.lower, limits.upper])
    assert {"x (log scale)", "y (log scale)"} <= set(texts(page, "#curve0 text"))
    assert "Lack of fit" in texts(page, "#facts dt")


def test_known_uncertainties_show_chi_squared(shown):
    x, y = np.arange(1.0, 7), np.array([3.2, 4.3, 7.6, 8.6, 11.7, 12.8])
    page = shown(
        polyridge.fit({"x": x, "u": 0 * x + 0.5, "y": y}, uncertainty="u", degree=1, eta=0)
    )
    chi_squared = np.sum(((np.polyval(np.polyfit(x, y, 1), x) - y) / 0.5) ** 2)
    assert f"{chi_squared:.4g} on 4 degrees of freedom" in page.inner_text("#facts")


@pytest.mark.parametrize("robust", [False, True])
def test_an_outlier_is_marked_and_named_by_its_row(shown, robust):
    x = np.arange(11.0)
    y = 0.01 + 0.1 * x + np.random.default_rng(0).normal(0, 0.003, 11) + 0.08 * (x == 7)
    page = shown(polyridge.fit(x, y, robust=robust, penalty="smooth"))
    assert texts(page, "#outliers tbody th") == ["8"] and "row 8" in texts(page, "#residuals text")
    assert ("set them aside" in page.inner_text("main")) == robust
    assert ("in row 8" in page.inner_text("#facts")) != robust


def test_a_calibration_gives_each_standards_recovery(shown):
    x = np.repeat([0.0, 1, 2, 5, 10], 2)
    y = 0.1 + 2 * x + np.random.default_rng(0).normal(0, 0.05, 10)
    cells = texts(shown(polyridge.fit(x, y, degree=1, eta=0)), "#recovery td:last-child")
    slope, intercept = np.polyfit(x, y, 1)
    expected = (100 * (y - intercept)[2:] / slope / x[2:]).reshape(4, 2)
    assert cells == ["none, none", *(f"{first:.1f}, {second:.1f}" for first, second in expected)]


def test_forward_folds_are_named(shown, wave):
    page = shown(polyridge.fit({"t": wave[0], "y": wave[1]}, time="t", max_degree=3))
    assert "later rows" in page.inner_text("#answer")
    assert "forward folds, in the order of t" in page.inner_text("#facts")


def test_pieces_show_their_breaks_and_their_tolerance(shown):
    x = np.linspace(0, 4, 81)
    page = shown(polyridge.fit(x, np.abs(x - 1) * np.exp(x / 4), pieces=[1], tolerance=0.01))
    assert "2 pieces" in page.inner_text("#answer") and page.locator("input").count() == 0
    assert page.locator("#reduced").count() == 0
    assert drawn(page, "curve0", "edges", "x").tolist() == [[1]]
    assert set(drawn(page, "residuals", "tolerance", ["height"])[0]) == {-0.01, 0.01}
    assert 0 < np.abs(drawn(page, "residuals", "points")[1]).max() <= 0.01


def test_a_known_shape_is_shown(shown, wave):
    x = wave[0]
    page = shown(polyridge.fit(x, np.log(x), through=[(1, 0)], monotone="increasing", degree=3))
    assert drawn(page, "curve0", "through").tolist() == [[1], [0]]
    assert {"increasing", "(1, 0)"} <= set(texts(page, "#facts dd"))


@pytest.mark.parametrize("settings", [{"penalty": "adaptive"}, {"max_terms": 5}], ids=str)
def test_learned_terms_are_not_passed_off_as_a_setting(shown, settings):
    random = np.random.default_rng(0)
    a, b, c = random.uniform(-1, 1, (3, 80))
    table = pa.table({"a": a, "b": b, "c": c, "y": a**3 + a * b + random.normal(0, 0.05, 80)})
    model = polyridge.fit(table, nested=False, **settings)
    page = shown(model)
    assert page.locator("input").count() == 0
    assert_allclose(drawn(page, "predicted", "points")[0], model.predict(table))
    assert "marks the chosen degree" not in page.inner_text("main")
    assert "η =" not in str(picture_spec(model._result)["title"])
    if model.by_terms:
        sizes = [[row.terms, row.cv.rmse] for row in model.by_terms]
        assert_allclose(drawn(page, "sizes", "errors", ["x", "error"]).T, sizes)
