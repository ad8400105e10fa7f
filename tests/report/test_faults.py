"""A page can be read and pointed at, whatever the names, the device and the rows."""

import numpy as np
import pytest
from report.reading import cut_off, drawn, each, texts

import polyridge
from polyridge.cli import main

LONG = [joint.join(["Reactor", "Inlet", "Temperature", "Rolling", "Mean"] * 2) for joint in "_."]
LONG.append(LONG[0].replace("_", ""))
TOOLTIP = "#vg-tooltip-element.visible"


def centre(page, figure, place):
    dot = page.locator(f"#{figure} .mark-symbol.role-mark path").nth(place)
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_three_rows_and_a_few_etas_give_a_page_and_a_model(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "three.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n")
    assert (
        main(["fit", "three.csv", "--eta", "0,0.01,1", "--report", "t.html", "--save", "t.json"])
        == 0
    )
    assert polyridge.load("t.json").rows == 3
    assert drawn(opened(tmp_path / "t.html"), "curve0", "points")[1].tolist() == [2.1, 3.9, 6.2]


@pytest.mark.parametrize("width", [1280, 360])
def test_names_without_spaces_wrap_and_hide_no_number(visit, written, width):
    a, b, noise = np.random.default_rng(0).uniform(0, 9, (3, 40))
    table = dict(zip(LONG, (a, b, a * b + noise), strict=True))
    page = visit(written(polyridge.fit(table, max_degree=2, nested=False)), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert cut_off(page) == []
    boxes = ".scroll, .numbers, .pairs > *, .stage > *, td, th, pre"
    assert max(each(page, boxes, "e.scrollWidth - e.clientWidth")) <= 1


def test_a_dot_under_the_line_has_a_tooltip_by_mouse_and_by_touch_but_not_on_paper(shown):
    x = np.arange(1.0, 8)
    page = shown(polyridge.fit(x, 2 * x, degree=1, eta=0))
    page.mouse.move(*centre(page, "curve0", 3))
    assert texts(page, TOOLTIP) == ["Row 4 x = 4 y = 8"]
    page.mouse.move(0, 0)
    assert texts(page, TOOLTIP) == []
    across, down = centre(page, "curve0", 1)
    page.touchscreen.tap(across + 12, down + 12)
    page.wait_for_selector(TOOLTIP)
    assert texts(page, TOOLTIP) == ["Row 2 x = 2 y = 4"]
    page.emulate_media(media="print")
    assert not page.is_visible(TOOLTIP)


def test_a_weighted_residuals_tooltip_gives_the_number_that_is_drawn(shown, wave):
    (x, y), weights = wave, np.arange(1.0, 41)
    model = polyridge.fit(x, y, weights=weights, degree=1, eta=0)
    weighted = (y - model.predict(x)) * np.sqrt(weights / weights.mean())
    tips = each(shown(model), "#weighted .mark-symbol.role-mark path", "e.__data__.tooltip")
    assert [float(tip.split("weighted residual =")[1].replace("−", "-")) for tip in tips] == (
        pytest.approx(weighted, rel=1e-3)
    )


def test_the_row_with_the_largest_error_has_its_x_and_a_mark(shown):
    x = np.arange(5000.0)
    y = x + np.random.default_rng(0).uniform(-1, 1, len(x))
    y[176] = 177.3
    page = shown(polyridge.fit(x, y, degree=1, eta=0))
    assert "in row 177, at x = 176" in page.inner_text("#facts")
    assert "row 177" in texts(page, "#curve0 text") and "row 177" in texts(page, "#residuals text")


def test_levels_are_in_their_natural_order(shown):
    orders = ["S1", "S2", "S10"], ["Mon", "Wed", "Fri"], ["ash", "elm", "oak"]
    codes = np.random.default_rng(0).choice(3, (3, 200), p=[0.2, 0.5, 0.3])
    table = {f"k{at}": np.array(names)[codes[at]] for at, names in enumerate(orders)}
    page = shown(polyridge.fit(table | {"y": [9.0, 3.0, 1.0] @ codes}, degree=1, eta=0))
    for at, names in enumerate(orders):
        assert texts(page, f"#effect{at} .role-axis-label text")[:3] == names


def test_a_logarithmic_axis_has_several_ticks(shown):
    x = np.linspace(0, 1, 30)
    y = 30 * x + np.random.default_rng(0).normal(0, 0.3, 30)
    page = shown(polyridge.fit(x, y, max_degree=2, solver="descent", eta=1e-6))
    for chart in "degrees", "descent":
        assert page.evaluate(f"views.{chart}.scale('y').type") == "log"
        axes = page.locator(f"#{chart} .role-axis-label").all()
        assert min(axis.locator("text[opacity='1']").count() for axis in axes) >= 3


def test_a_key_lists_only_what_is_drawn(shown, wave):
    page = shown(polyridge.fit(*wave, max_degree=4, eta=[0, 1e-3, 1]))
    for degree, eta in (1, 0), (2, 1), (None, None):
        if degree is None:
            page.click("#back")
        else:
            page.fill("#degree", str(degree))
            page.fill("#eta", str(eta))
        listed = " ".join(texts(page, "figure:has(#curve0) .key li:not([hidden])"))
        for words, key in ("no penalty", "unpenalized"), ("band", "prediction"):
            assert (words in listed) == bool(drawn(page, "curve0", key).size)


def test_a_dead_sensor_is_the_worst_and_its_warning_leads(opened, tmp_path):
    x, noises = np.arange(0.0, 120, 20), {"A": 0.01, "dead": 0, "B": 1, "C": 0.1}
    noise = np.random.default_rng(0).normal(size=len(x))
    table = {
        "serial": np.repeat(list(noises), len(x)),
        "ref": np.tile(x, 4),
        "reading": np.concatenate([bool(size) * x + size * noise for size in noises.values()]),
    }
    polyridge.fit_each(table, by="serial", max_degree=1).report(tmp_path / "set.html")
    page = opened(tmp_path / "set.html", 360)
    assert page.inner_text(".lead").startswith("For dead, reading is constant")
    assert texts(page, "#warnings li")[0].startswith("For dead: ")
    assert texts(page, "#models tbody th") == ["dead", "B", "C", "A"]
    assert drawn(page, "target0errors", "dots").tolist() == [[4], [0]]
    assert "holds the 24 rows" in page.inner_text("#privacy")
    page.click("#worst")
    assert texts(page, ":target th") == ["dead"]
