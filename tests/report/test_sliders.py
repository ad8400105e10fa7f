"""In Chromium, each slider setting shows what a separate fit at that setting gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from report.reading import drawn

import polyridge

ETAS = [0, 1e-6, 1e-3, 0.1]


def slide(page, degree, eta_place):
    page.fill("#degree", str(degree))
    page.fill("#eta", str(eta_place))


def numbers(page, selector):
    return [float(text) for text in page.locator(selector).all_text_contents()]


def assert_shows(page, model):
    # Scores are printed to 5 digits, and coefficients to 6.
    for name in ("train", "cv", "test"):
        score = getattr(model, name)
        assert_allclose(numbers(page, f"#{name}-rmse, #{name}-r2"), [score.rmse, score.r2], 1e-4)
    assert_allclose(numbers(page, "#coefficients td:nth-child(2)"), model.coefficients, 1e-5)
    assert numbers(page, "#degree-value, #eta-value") == [model.degree, model.eta]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"penalty": "raw", "extrapolation": "continue"},
        {"penalty": "standardized", "extrapolation": "constant"},
        {"intercept": False, "weights": np.arange(1, 41)},
    ],
    ids=["smooth", "raw", "standardized", "weights, no intercept"],
)
def test_one_feature(shown, wave, settings):
    x, y = wave
    beyond = np.array([1.0, 7.0, 13.0])
    settings = {"test": (beyond, np.sin(0.6 * beyond)), "nested": False, **settings}
    model = polyridge.fit(x, y, max_degree=6, eta=ETAS, **settings)
    page = shown(model)
    assert_shows(page, model)
    assert f"({model.penalty} penalty)" in page.inner_text("label[for=eta]")

    for degree, place in (2, 3), (6, 2):
        before = page.inner_html("#curve0")
        slide(page, degree, place)
        other = polyridge.fit(x, y, degree=degree, eta=ETAS[place], **settings)
        free = polyridge.fit(x, y, degree=degree, eta=0, **settings)
        assert_shows(page, other)
        assert page.inner_html("#curve0") != before
        assert_allclose(numbers(page, "#coefficients td:nth-child(3)"), free.coefficients, 1e-5)
        # The page evaluates float64 coefficients, which the search knows to about 1e-9.
        for key, truth in ("fit", other), ("unpenalized", free):
            at, curve = drawn(page, "curve0", key)
            assert at.min() <= 1 and at.max() == 13
            assert_allclose(curve, truth.predict(at), atol=1e-7)
        at, misses = drawn(page, "residuals", "points")
        assert_allclose(misses[:40], y - other.predict(at[:40]), atol=1e-7)


def test_several_features(shown, mixed):
    train, test = mixed.slice(0, 90), mixed.slice(90)
    page = shown(polyridge.fit(train, max_degree=3, eta=ETAS, test=test))
    slide(page, 2, 3)
    other = polyridge.fit(train, degree=2, eta=ETAS[3], test=test)
    assert_shows(page, other)

    predicted, actual = drawn(page, "predicted", "points")
    assert_allclose(actual, mixed["y"])
    # Residuals are stored in 16 bits, and are smaller than 5 here.
    assert_allclose(predicted, other.predict(mixed), atol=5 / 2**15)
    assert page.locator(".small-multiples h3").all_text_contents() == ["size", "kind", "day"]


def test_one_text_feature(shown, mixed):
    page = shown(polyridge.fit(mixed, features=["kind"], degree=1, eta=ETAS))
    page.fill("#eta", "3")
    other = polyridge.fit(mixed, features=["kind"], degree=1, eta=ETAS[3])
    names = page.locator("#curve0 .role-axis-label text").all_text_contents()[:3]
    assert_allclose(drawn(page, "curve0", "fit")[1], other.predict({"kind": names}), atol=1e-7)


def test_bands_belong_to_the_winner_and_the_button_returns_there(shown, wave):
    model = polyridge.fit(*wave, max_degree=6, eta=ETAS, test_size=0.25)
    page = shown(model)
    slide(page, 1, 1)
    assert drawn(page, "curve0", "prediction").size == 0
    page.click("#back")
    assert_shows(page, model)
    for band in ("prediction", "confidence"):
        at, lower = drawn(page, "curve0", band)
        assert_allclose(lower, model.interval(at, 0.95, band).lower, atol=1e-9)


def test_the_map_marks_the_winner_and_a_click_moves_the_sliders(shown, wave):
    model = polyridge.fit(*wave, max_degree=6, eta=ETAS)
    page = shown(model)
    assert drawn(page, "map", "winner").ravel().tolist() == [ETAS.index(model.eta), model.degree]
    page.locator("#map .mark-rect.role-mark path").nth(1 * len(ETAS) + 3).click()
    page.wait_for_selector("#back:enabled")
    assert numbers(page, "#degree-value, #eta-value") == [1, ETAS[3]]


def test_coefficients_along_eta_are_those_of_the_sliders_degree(shown, wave):
    page = shown(polyridge.fit(*wave, max_degree=6, eta=ETAS, penalty="raw"))
    slide(page, 1, 0)
    places, heights = drawn(page, "paths", "lines")
    slopes = [polyridge.fit(*wave, degree=1, eta=e, penalty="raw").coefficients[1] for e in ETAS]
    assert places.tolist() == [0, 1, 2, 3]
    # Away from 0 the axis gives each factor of ten a height of 1. Heights are float32.
    assert_allclose(np.diff(np.abs(heights)), np.diff(np.log10(np.abs(slopes))), atol=1e-6)


@pytest.mark.parametrize("fixed, free", [("degree", "eta"), ("eta", "degree")])
def test_a_fixed_setting_is_named_and_its_slider_disabled(shown, wave, fixed, free):
    page = shown(polyridge.fit(*wave, nested=False, **{fixed: 3}))
    assert page.is_disabled(f"#{fixed}") and "fixed" in page.inner_text(f"#{fixed}-note")
    assert page.is_enabled(f"#{free}") and "fixed" not in page.inner_text(f"#{free}-note")


def test_an_undefined_score_says_so(shown, wave):
    x, y = wave
    page = shown(polyridge.fit(x[:6], y[:6], max_degree=5, eta=ETAS))
    slide(page, 5, 0)
    assert page.inner_text("#cv-rmse") == "undefined"
    assert numbers(page, "#train-r2") == [1]


def test_a_huge_grid_is_thinned_but_keeps_its_numbers(shown, wave, tmp_path):
    settings = {"nested": False, "test_size": 0.25}
    model = polyridge.fit(*wave, max_degree=12, eta=np.geomspace(1e-9, 1, 1000), **settings)
    page = shown(model)
    assert (tmp_path / "page.html").stat().st_size < 3_000_000
    assert "of the 1000 values tried" in page.inner_text("#eta-note")
    assert_allclose(numbers(page, "#cv-rmse"), model.cv.rmse, 1e-4)
    page.press("#eta", "End")
    assert_shows(page, polyridge.fit(*wave, degree=model.degree, eta=1, **settings))
