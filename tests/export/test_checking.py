"""An export is checked, says what was found, and is refused when it cannot be right."""

import re

import numpy as np
import pandas as pd
import pytest
from export import cases, runners

import polyridge
from polyridge.errors import DataError
from polyridge.export import LANGUAGES, inputs, nesting
from polyridge.terms import levels, powers


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_form_that_loses_digits_is_refused(language, monkeypatch):
    monkeypatch.setattr(powers, "leja_knots", np.zeros)
    with pytest.raises(DataError, match="would miss the model's predictions"):
        cases.synthetic("degree 60").model.export(language)


@pytest.mark.parametrize("fault", ["tangent", "average level", "range"])
def test_a_fault_that_shows_only_out_of_range_is_caught(fault, monkeypatch):
    name = "category and date, linear"
    if fault == "tangent":
        monkeypatch.setattr(nesting._Nest, "_tangent", lambda self, places: [])
    elif fault == "average level":
        right = levels.in_marks
        monkeypatch.setattr(levels, "in_marks", lambda table, x: right(table[:, :-1], x))
    else:
        name = "category and date, error"
        monkeypatch.setattr(inputs.Inputs, "_beyond", lambda self, at: [])
    with pytest.raises(DataError, match="would miss"):
        cases.synthetic(name).model.export("c")


@pytest.mark.parametrize("language", ["python", "c", "sql", "latex"])
def test_the_comment_states_the_range(language):
    assert '"x", in the range 43 to 57' in cases.synthetic("degree 20, linear").model.export(
        language
    )


def test_the_stated_error_is_about_the_true_one():
    model = polyridge.fit(cases.chebyshev_wave(12), degree=12, eta=0)
    source, x = model.export("python"), np.linspace(43, 57, 5001)
    stated = float(re.search(r"Worst error: (\S+) in range", source)[1])
    true = np.abs(runners.run_python(source, x[:, None]) - model.predict(x)).max()
    assert true / 3 < stated < true * 3


def test_a_long_formula_is_refused_with_advice_that_works():
    table, settings = cases.numbers(2), {"degree": 15, "eta": 1e-3, "nested": False}
    with pytest.raises(DataError, match=r"limit is 8,192.*extrapolation='continue'"):
        polyridge.fit(table, **settings).export("excel")
    assert len(polyridge.fit(table, extrapolation="continue", **settings).export("excel")) <= 8192


def test_the_number_of_terms_that_is_advised_fits(data):
    table = pd.read_csv(data / "engineering" / "concrete.csv")
    with pytest.raises(DataError) as refusal:
        polyridge.fit(table, degree=3, eta=1e-3, nested=False, cv=2).export("excel")
    n_terms = int(re.search(r"max_terms=(\d+)", str(refusal.value))[1])
    formula = polyridge.fit(table, max_terms=n_terms, nested=False, cv=2).export("excel")
    assert 8192 / 4 < len(formula) <= 8192


def comment_of(text):
    return " ".join(re.sub(r"(?m)^(#|%|--| \*)", "", text).split())


@pytest.mark.parametrize("language", ["python", "c", "sql", "latex"])
@pytest.mark.parametrize("weights", [None, "1/x^2"])
def test_the_comment_states_the_error_of_the_fit(language, weights):
    x = np.linspace(1, 50, 40)
    y = 2 * x + np.random.default_rng(0).normal(0, x / 20)
    model = polyridge.fit(x, y, degree=1, eta=0, weights=weights)
    comment, misses = comment_of(model.export(language)), np.abs(y - model.predict(x))
    assert f" {(model.nested or model.cv).rmse:.4g}" in comment
    assert f"training rows: {misses.max():.4g} in row {misses.argmax() + 1}." in comment
    assert ("weighted by 1/x^2" in comment) == bool(weights)


@pytest.mark.parametrize("language", ["java", "equation", "", None])
def test_an_unknown_language_lists_the_known_ones(language):
    with pytest.raises(DataError, match="python, c, excel, sql, latex"):
        cases.synthetic("degree 0").model.export(language)


def test_a_saved_model_exports_the_same_text(tmp_path):
    model = cases.synthetic("two categories").model
    model.save(tmp_path / "model.json")
    assert polyridge.load(tmp_path / "model.json").export("sql") == model.export("sql")


@pytest.mark.parametrize("language", ["python", "c", "sql", "latex"])
def test_an_export_holds_no_training_values_but_the_ranges(language, staff):
    table, model = staff
    written = np.array(re.findall(r"\d+\.\d+", model.export(language)), dtype=float)
    inner = np.sort(table.to_numpy(), axis=0)[1:-1].ravel()
    assert not np.isclose(inner[:, None], written, rtol=1e-11, atol=0).any()


@pytest.fixture(scope="module")
def staff():
    random = np.random.default_rng(0)
    age, years = random.uniform(20, 65, 201), random.lognormal(1, 1, 201)
    salary = 30 + np.minimum(age, 45) + 9 * np.log(years) + random.normal(0, 1, 201)
    table = pd.DataFrame({"age": age, "years": years, "salary": salary})
    return table, polyridge.fit(table, nested=False)
