"""The page of an automatic fit: its choices, its effects, and the explanation of a row."""

import pickle
from dataclasses import replace

import built
import numpy as np
import pytest
from numpy.testing import assert_allclose
from report.reading import cut_off, drawn, texts

import polyridge
from polyridge import report
from polyridge.model.fit_result import Chosen


@pytest.fixture(scope="module")
def model():
    return built.every_factor()


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    choices = Chosen("--period 'when=1'", "A <b>daily</b> cycle."), Chosen(None, "No flag.")
    path = tmp_path_factory.mktemp("explained") / "page.html"
    path.write_bytes(report.page_bytes(replace(model._result, choices=choices)))
    return path


def explanation(page):
    names, cells = texts(page, "#explanation th"), texts(page, "#explanation td:nth-child(2)")
    return dict(zip(names, map(float, cells), strict=True))


def test_the_choices_lead_and_there_are_no_sliders(opened, model, path):
    page = opened(path, 360)
    assert texts(page, "h2")[:3] == [
        "What was chosen",
        "Each feature's effect",
        "One row, explained",
    ]
    assert texts(page, "#choices li") == ["A <b>daily</b> cycle. --period 'when=1'", "No flag."]
    assert page.locator("input, #coefficients").count() == 0 and cut_off(page) == []
    assert "holds the 600 rows" in page.inner_text("#privacy")
    titles = [title for title in texts(page, ".small-multiples h3") if "," not in title]
    assert titles == [effect.feature for effect in model.effects]


def test_a_clicked_row_is_explained_as_the_library_explains_it(visit, model, path):
    table, page = built.mixed_table(), visit(path)
    shares, worst = model.explain(table), model.max_error.row
    assert page.inner_text("#explained-row") == f"row {worst}"
    page.click("#predicted .mark-symbol.role-mark path:nth-child(8)")
    page.wait_for_function(f"byId('explained-row').textContent != 'row {worst}'")
    row, lines = int(page.inner_text("#explained-row")[4:]) - 1, explanation(page)
    # Another dot may lie on the same pixel.
    assert table.y[row] == pytest.approx(table.y[7], abs=0.05)
    assert f"shop = {table.shop[row]}" in lines
    expected = {name: shares[f"effect_{name}"][row] for name in model.features}
    expected |= {"Baseline": shares["baseline"][row], "Predicted": model.predict(table)[row]}
    shown = {name.split(" = ")[0]: value for name, value in lines.items()}
    assert shown == pytest.approx(expected | {"Actual": table.y[row]}, abs=6e-3)


def test_an_effect_is_the_mean_prediction_and_its_dots_are_the_rows(shown):
    # On a full grid the features are independent, so a main effect is a mean over the rows.
    a, b = np.array(np.meshgrid(np.arange(6.0), np.arange(5.0))).reshape(2, -1)
    model = polyridge.fit({"a": a, "b": b, "y": 3 * a**2 + a * b}, degree=2, eta=0)
    page = shown(model)
    at, effect = drawn(page, "effect0", "fit")
    assert_allclose(effect, 3 * at**2 + 2 * at - np.mean(3 * a**2 + 2 * a), atol=1e-6)
    assert drawn(page, "effect0", "points")[0].tolist() == a.tolist()


def test_a_dates_cycle_is_drawn_through_the_week(opened, path):
    page = opened(path)
    place = texts(page, ".small-multiples h3").index("when, through the week")
    days, effect = drawn(page, f"effect{place}", "fit")
    # The table's wave is at its top at 06:00, and at its bottom at 18:00.
    by_hour = effect.reshape(7, 24).mean(axis=0)
    assert days[24] == pytest.approx(1) and (by_hour.argmax(), by_hour.argmin()) == (6, 18)


def test_a_pickled_model_has_its_effects_and_no_rows(shown, model):
    page = shown(pickle.loads(pickle.dumps(model)))
    assert len(texts(page, ".small-multiples h3")) > 4 and page.is_visible("#reduced")
    assert page.locator(".mark-symbol.role-mark path, #explanation, #privacy").count() == 0


def test_a_page_holds_no_value_that_it_does_not_show():
    random = np.random.default_rng(0)
    x = random.integers(100_000, 999_999, (200, 14)).astype(float)
    model = polyridge.fit(x, x[:, :13].sum(axis=1) + random.normal(size=200), degree=1, eta=0)
    page = report.page_bytes(model._result).decode()
    # The idle feature has no chart and is in no explanation. Only its range is given.
    assert {value for value in x[:, 13] if f"{value:.0f}" in page} >= {x[:, 13].max()}
    assert sum(f'"{value:.0f}"' in page or f":{value}," in page for value in x[:, 13]) == 0


def test_rows_set_aside_are_marked_and_both_errors_given(shown):
    x = np.arange(40.0)
    y = 0.1 * x + np.random.default_rng(0).normal(0, 0.01, 40) + 2 * (x == 7)
    model = polyridge.fit(x, y, robust=True)
    page = shown(model)
    assert "set aside" in texts(page, "figure:has(#curve0) .key li")
    assert texts(page, "#outliers tbody :is(th, td)")[:2] == ["8", "x = 7"]
    errors = [float(text) for text in texts(page, "#chosen-scores td:nth-child(2)")[-2:]]
    assert errors == pytest.approx([model.nested.rmse, model.nested_all.rmse], rel=1e-4)
