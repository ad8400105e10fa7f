"""In both browsers, a page says nothing of its model that is untrue or misleading."""

import shlex
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.testing import assert_allclose
from report.reading import drawn, texts

import polyridge
from polyridge.cli import main

RELEASED = Path(__file__).parents[1] / "samples" / "release_1"


def test_weights_and_groups_are_named_wherever_they_count(visit, written, wave):
    x, y = wave
    table = pa.table({"x": x, "trust": x**2, "batch": list("abcdefgh") * 5, "y": y})
    model = polyridge.fit(table, weights="trust", groups="batch", max_degree=4)
    page = visit(written(model))
    assert "held-out groups, weighted by trust" in page.inner_text("#answer")
    assert "weighted RMSE" in page.inner_text("#scores") and "batch" in page.inner_text("#facts")
    assert "weighted RMSE" in texts(page, "#degrees text")
    assert "It varies across the range" in page.inner_text("header")
    assert "new row of average weight" in page.inner_text("figure:has(#curve0)")
    misses, roots = drawn(page, "weighted", "points", ["y", "root"])
    assert_allclose(misses * roots, (y - model.predict(table)) * x / np.sqrt(np.mean(x**2)))


def test_a_loaded_model_has_the_fresh_ones_effects(visit, written, tmp_path):
    # Skewed features that move together, as a diamond's do: no row lies near mid-range.
    random = np.random.default_rng(0)
    a = random.lognormal(0, 0.8, 301)
    b = a + random.normal(0, 0.2, len(a))
    table = pa.table({"a": a, "b": b, "y": a * b + random.normal(0, 0.3, len(a))})
    model, seen = polyridge.fit(table, max_degree=2), []
    model.save(tmp_path / "model.json")
    for one in model, polyridge.load(tmp_path / "model.json"):
        page = visit(written(one))
        place = texts(page, ".small-multiples h3").index("a")
        seen.append(drawn(page, f"effect{place}", "fit"))
    assert_allclose(*seen)


def test_an_old_file_has_effects_too(visit, written):
    model = polyridge.load(RELEASED / "mixed.json")
    page = visit(written(model))
    assert texts(page, ".small-multiples h3") == [effect.feature for effect in model.effects]


def test_a_moved_slider_gives_the_command_for_its_setting(visit, wave, tmp_path):
    data, saved = str(tmp_path / "wave.csv"), str(tmp_path / "model.json")
    pyarrow.csv.write_csv(pa.table({"x value": wave[0], "y": wave[1] + 2}), data)
    transforms = ["--transform", "x value=log", "--transform", "y=sqrt+1"]
    main(["fit", data, "--max-degree", "5", *transforms, "--report", str(tmp_path / "page.html")])
    page = visit(tmp_path / "page.html")
    assert "Compute with the equation below" in page.inner_text("#advice")
    page.fill("#degree", "2")
    page.fill("#eta", "41")
    assert "Compute with the equation below" not in page.inner_text("#advice")
    main(["fit", data, *shlex.split(page.inner_text("#settings")), "--save", saved])
    at, curve = drawn(page, "curve0", "fit")
    assert_allclose(curve, polyridge.load(saved).predict(at), atol=1e-7)


def test_the_equation_has_its_range_and_the_chart_marks_the_end(visit, written):
    x = np.linspace(1, 3, 21)
    page = visit(written(polyridge.fit(x, x**3, degree=3, eta=0, test=([4.0], [64.0]))))
    said = page.inner_text("#validity")
    assert "x from 1 to 3" in said and "follows the tangent" in said
    assert drawn(page, "curve0", "edges", "x").tolist() == [[3]]


def test_nothing_is_called_chosen_or_best_unless_it_was(visit, written, wave):
    text = visit(written(polyridge.fit(*wave, degree=3, eta=0.01))).inner_text("main")
    assert "chose the winner" not in text and "best η" not in text
    text = visit(written(polyridge.fit(*wave, max_degree=4, eta=0.01))).inner_text("main")
    assert "chose the winner" in text and "Each degree at η = 0.01" in text


def test_held_out_scores_that_disagree_are_explained(visit, written, data):
    model = polyridge.fit(data / "textbook" / "mcycle.csv", degree=20, eta=0)
    assert model.cv.r2 < 0 < model.nested.r2
    assert "lets the polynomial run on" in visit(written(model)).inner_text("#disagreement")
