"""The page and the picture of a set of models."""

from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from report.reading import cut_off, drawn, texts

import polyridge
from polyridge import report

X = np.linspace(0, 100, 9)
NOISES = {"SN1": 0.01, "</script>": 1.0, "constructor": 0.1}


@pytest.fixture(scope="module")
def readings():
    noise = np.random.default_rng(0).normal(size=len(X))
    return {level: place + X + size * noise for place, (level, size) in enumerate(NOISES.items())}


@pytest.fixture(scope="module")
def models(readings):
    fits = {level: polyridge.fit(X, y, degree=1, eta=0) for level, y in readings.items()}
    return {(level, "y"): model._result for level, model in fits.items()}


def test_the_worst_level_is_named_and_any_can_be_highlighted(visit, models, readings, tmp_path):
    (tmp_path / "set.html").write_bytes(report.set_page_bytes(models, "serial", ["SN4 failed."]))
    page = visit(tmp_path / "set.html", 360)
    assert page.inner_text(".lead").endswith("for the worst, </script>.")
    assert texts(page, "#warnings li") == ["SN4 failed."]
    assert texts(page, "#models tbody th") == sorted(NOISES, key=NOISES.get, reverse=True)
    assert texts(page, ".picked th") == ["</script>"] and cut_off(page) == []
    for place, y in enumerate(readings.values()):
        page.select_option("#level", str(place))
        line = np.polyfit(X, y, 1)
        at, curve = drawn(page, "target0curves", "line")
        assert_allclose(curve, np.polyval(line, at), atol=1e-9)
        assert_allclose(
            drawn(page, "target0residuals", "dots")[1], y - np.polyval(line, X), atol=1e-9
        )


def test_targets_of_several_features_each_get_their_residuals(opened, mixed, tmp_path):
    fits = {
        name: polyridge.fit(mixed, name, features=["day", "kind"], degree=1)
        for name in ("size", "y")
    }
    models = {(None, name): model._result for name, model in fits.items()}
    (tmp_path / "set.html").write_bytes(report.set_page_bytes(models, None, []))
    page = opened(tmp_path / "set.html")
    assert page.locator("select").count() == 0
    for place, model in enumerate(fits.values()):
        assert_allclose(drawn(page, f"target{place}residuals", "dots")[0], model.predict(mixed))


def test_a_long_run_keeps_its_worst_levels_in_a_small_page(models):
    good, bad = models["SN1", "y"], models["</script>", "y"]
    run = {(f"S{at}", "y"): bad if at == 2400 else good for at in range(2500)}
    page = report.set_page_bytes(run, "serial", []).decode()
    assert "2,500 models" in page and "the worst 2,000 are shown" in page
    assert "<th>S2400</th>" in page and len(page) < 6_000_000


def test_the_picture_draws_loaded_models_too(readings, tmp_path, capfd):
    polyridge.fit(X, readings["SN1"]).save(tmp_path / "model.json")
    loaded = polyridge.load(tmp_path / "model.json")._result
    picture = report.set_picture_bytes({("a", "y"): loaded, ("b", "y"): loaded}, "lot", "set.svg")
    found = {element.text for element in ElementTree.fromstring(picture).iter()}
    assert found >= {"y: 2 models, by lot", "y against x", "Each model's error"}
    assert capfd.readouterr().err == ""
