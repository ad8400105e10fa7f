"""What the page holds, its size, and how it copes with awkward fits and names."""

import numpy as np
import pyarrow as pa
import pytest

import polyridge
from polyridge.demo import run_demo

LIMIT = 3_000_000
NAMES = ["</script><b>x", "a.b[0]", 'it\'s "q" \\', "{{ 7*7 }}<!--", "constructor", "if"]


def titles(page):
    return page.locator("h3").all_text_contents()


def marks(page, figure, kind):
    return page.locator(f"#{figure} .mark-{kind}.role-mark > *").count()


def test_the_page_leads_with_the_answer_and_holds_every_part(shown, wave):
    model = polyridge.fit(*wave, max_degree=3, solver="descent", test_size=0.25)
    page = shown(model)
    assert f"degree 3 accounts for {model.test.r2:.0%}" in page.inner_text("#answer")
    assert set(titles(page)) >= {
        "y against x",
        "Residuals",
        "Coefficients along η (smooth penalty)",
        "Error by degree",
        "Held-out error by degree and η",
        "Gradient descent",
    }
    assert marks(page, "curve0", "symbol") == 40
    assert marks(page, "curve0", "area") == 2
    assert page.inner_text("#equation").strip() in str(model)
    assert model.warnings and page.locator("#warnings li").all_text_contents() == model.warnings
    assert "random sample" not in page.inner_text("main")


def test_a_loaded_model_gives_a_reduced_page(shown, wave, mixed, tmp_path):
    for table, chart in (wave, "curve0"), ([mixed], "effect0"):
        model = polyridge.fit(*table, max_degree=5 if chart == "curve0" else 2)
        model.save(tmp_path / "model.json")
        page = shown(polyridge.load(tmp_path / "model.json"))
        assert page.locator("input").count() == 0 and page.is_visible("#reduced")
        assert marks(page, chart, "line") == 1 and page.locator("#privacy").count() == 0
        assert marks(page, chart, "area") == (2 if chart == "curve0" else 0)
        assert "Error by degree" in titles(page)
        assert page.inner_text("#equation").startswith("y = ")


def test_names_stay_text(shown, wave):
    x, y = wave
    columns = {name: x + np.sin(x * place) for place, name in enumerate(NAMES)}
    levels = ["__proto__", "</text>", "toString", "a\nb"]
    table = pa.table({**columns, "kind": levels * 10, "<i>y</i>": y})
    page = shown(polyridge.fit(table, max_degree=1, nested=False))
    assert page.locator("main b, main i").count() == 0
    assert page.inner_text("h1").startswith("<i>y</i> from")
    assert set(NAMES) <= set(page.locator("#coefficients th").all_text_contents())
    assert set(NAMES) <= set(page.locator("#ranking text").all_text_contents())
    labels = set(page.locator(".small-multiples text").all_text_contents())
    assert {*NAMES, *levels[:3], "a b", "effect on <i>y</i>"} <= labels
    assert marks(page, "predicted", "symbol") == 40


def test_a_lone_feature_with_a_hostile_name_plots(shown, wave):
    page = shown(polyridge.fit(pa.table(dict(zip(NAMES, wave, strict=False))), max_degree=4))
    assert page.title().startswith(NAMES[1])
    assert set(NAMES[:2]) <= set(page.locator("#curve0 text").all_text_contents())
    assert marks(page, "curve0", "symbol") == 40


AWKWARD = {
    "one row": lambda x, y: polyridge.fit(x[:1], y[:1]),
    "constant target": lambda x, y: polyridge.fit(x, 0 * y + 3, max_degree=2),
    "constant feature": lambda x, y: polyridge.fit(0 * x, y),
    "degree 0": lambda x, y: polyridge.fit(x, y, degree=0),
    "no terms": lambda x, y: polyridge.fit(x, y, degree=0, eta=0, intercept=False),
    "text": lambda x, y: polyridge.fit(pa.table({"k": np.where(y > 0, "up", "down"), "y": y})),
    "date": lambda x, y: polyridge.fit(
        pa.table({"d": (x * 100).astype("datetime64[D]"), "y": y}), max_degree=4
    ),
    "unix time": lambda x, y: polyridge.fit(1.7e9 + 60 * x, y, max_degree=4),
    "refuses to extrapolate": lambda x, y: polyridge.fit(
        x, y, max_degree=4, extrapolation="error", test=([1.5], [0.5])
    ),
    "wild": lambda x, y: polyridge.fit(x[:16], y[:16], degree=15, eta=0),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_fits_draw_their_points_in_view(shown, wave, case):
    model = AWKWARD[case](*wave)
    page = shown(model)
    for slider in page.locator("input:enabled").all():
        slider.press("End")
    assert "NaN" not in page.inner_html("main > section:has(#curve0)")
    places = page.evaluate(
        """views.curve0.data("curve0_points").map(({x, y}) => [
            views.curve0.scale("x")(x) / views.curve0.width(),
            views.curve0.scale("y")(y) / views.curve0.height()])"""
    )
    assert len(places) >= model.rows and np.min(places) > 0 and np.max(places) < 1
    if case not in ("one row", "constant target"):
        # However wild the curve, the points fill over half of the height.
        assert np.ptp(np.array(places)[:, 1]) > 0.5


def test_nothing_sticks_out_on_a_phone(shown, wave, mixed):
    for model in polyridge.fit(*wave, test_size=0.25), polyridge.fit(mixed, max_degree=2):
        page = shown(model, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        widths = page.evaluate(
            "[...document.querySelectorAll('.chart svg')].map(s => s.width.baseVal.value)"
        )
        assert 300 < min(widths) <= max(widths) <= 360


def test_a_million_rows_are_sampled_into_a_small_page(shown, tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 1_000_000)
    model = polyridge.fit(x, np.sin(9 * x) + random.normal(0, 0.3, len(x)), max_degree=20)
    page = shown(model)
    assert (tmp_path / "page.html").stat().st_size < LIMIT
    assert (page.get_attribute("#degree", "max"), page.get_attribute("#eta", "max")) == ("20", "49")
    n_points = marks(page, "curve0", "symbol")
    assert f"random sample: {n_points:,} of the 1,000,000 training rows" in page.inner_text("main")


def test_the_largest_default_grid_of_several_features_is_kept_whole(shown, tmp_path):
    random = np.random.default_rng(0)
    x, kind = random.uniform(0, 1, 6000), random.choice(list("abcdefghijklmnop"), 6000)
    table = pa.table({"x": x, "kind": kind, "y": np.sin(9 * x) + random.normal(0, 0.3, len(x))})
    page = shown(polyridge.fit(table, penalty="smooth", nested=False, cv=3))
    assert (page.get_attribute("#degree", "max"), page.get_attribute("#eta", "max")) == ("20", "49")
    assert (tmp_path / "page.html").stat().st_size < LIMIT


@pytest.mark.parametrize("name, target", [("concrete", "strength"), ("diamonds", "price")])
def test_many_terms_make_a_small_page_that_holds_the_equation(data, tmp_path, name, target):
    model = polyridge.fit(
        data / "engineering" / f"{name}.csv", target, penalty="smooth", nested=False
    )
    model.report(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_bytes()
    assert len(model.coefficients) > 500 and len(text) < LIMIT
    assert b"too many to print" not in text and b"values tried" not in text


def test_the_demos_page_draws_each_point(opened, tmp_path):
    with open(tmp_path / "lesson.txt", "w", encoding="utf-8") as out:
        run_demo(out, report=str(tmp_path / "lesson.html"))
    page = opened(tmp_path / "lesson.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    printed = " ".join((tmp_path / "lesson.txt").read_text(encoding="utf-8").split())
    points = page.locator("section:has(h2)").all()
    assert len(points) == 6
    for point in points:
        assert point.locator(".mark-line.role-mark path").count()
        assert all(text in printed for text in point.locator("p").all_text_contents())
