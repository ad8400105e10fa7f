"""Coefficients over inputs that Python can evaluate give the predictions, or else are null."""

import csv
import io
import re

import built
import numpy as np
import pandas as pd
import pytest
from export import cases
from numpy.testing import assert_allclose

import polyridge
from polyridge.export.coefficient_table import coefficient_table
from polyridge.export.equation import equation
from polyridge.terms.design import Design
from polyridge.terms.pieces import Pieces

QUICK = {"nested": False, "cv": 2}


def value(text, table):
    """An input or an equation's right side, at each row."""
    names = {**vars(np), "max": np.maximum, "blank": lambda own: np.isnan(table[own])}
    for name, column in table.items():
        is_date = column.dtype.kind == "M"
        names[name] = (column - pd.Timestamp(0)) / pd.Timedelta(days=1) if is_date else column
    names["b"] = table["b"].fillna(table["b"].mean()) if "b" in table else None
    text = re.sub(r"blank\((\w+)\)", r"blank('\1')", text.replace("^", "**"))
    return np.asarray(eval(re.sub(r'\[?(\w+)="?(\w+)"?\]?', r"(\1 == '\2')", text), names), float)


def from_coefficients(model, table):
    inputs = np.array([value(name, table) for name in model.inputs])
    return model.coefficients @ (inputs ** model.powers[:, :, None]).prod(axis=1)


def years():
    year = np.arange(1990.0, 2021)
    y = np.sin((year - 1990) / 4) + np.random.default_rng(0).normal(0, 0.001, len(year))
    return pd.DataFrame({"year": year, "y": y})


def in_pieces(task):
    over = {"variable": 0, "lower": 1990.0, "upper": 2020.0, "tangent": 1.0}
    pieces = Pieces(**over, breaks=np.array([2003.5]), degrees=np.array([5, 4]))
    return Design((pieces,), np.r_[0, 2 : pieces.size + 1][:, None])


MODELS = {
    "hinges and harmonics": lambda: (built.rising_curve(**QUICK), built.curve_table()),
    "every factor": lambda: (built.every_factor(**QUICK), built.mixed_table()),
    "years": lambda: (polyridge.fit(years(), transform="none", **QUICK), years()),
    "years in pieces": lambda: (built.fitted_with(in_pieces, years(), **QUICK), years()),
}


@pytest.mark.parametrize("name", MODELS)
def test_coefficients_their_table_and_the_equation_give_the_predictions(name):
    model, table = MODELS[name]()
    expected = model.predict(table)
    assert_allclose(from_coefficients(model, table), expected, rtol=0, atol=1e-7 * expected.std())
    (row,) = csv.DictReader(io.StringIO(coefficient_table({(None, "y"): model._result}).decode()))
    assert [float(row[key]) for key in row if key.startswith("coef(")] == list(model.coefficients)
    found = 0
    for line in equation(model._result, 200):
        if line.startswith("y = "):
            right, _, stretch = line[4:].partition("   for ")
            holds = [eval(stretch or "1", dict(row)) for row in table.to_dict("records")]
            found += value(right, table) * holds
    assert_allclose(found, expected, rtol=0, atol=0.01 * model.train.rmse)


def test_inputs_have_the_names_that_a_person_would_give_them():
    assert built.rising_curve(**QUICK).inputs[:4] == [
        *["x", "max(0, x-4.01)", "max(0, x-6.8)", "sin(2*pi*x/3)"]
    ]
    assert "year-2000" in MODELS["years in pieces"]()[0].inputs


def test_coefficients_are_null_where_bounds_or_size_forbid_them():
    for model in built.rising_curve(bounds=(0, 20), **QUICK), cases.synthetic(cases.TABLE).model:
        assert (model.powers, model.coefficients, model.standard_errors) == (None,) * 3
        assert model.covariance is None
        assert b"coef(" not in coefficient_table({(None, "y"): model._result})


def test_the_covariance_is_that_of_least_squares():
    table = cases.shop()[["size", "price", "sales"]]
    plain = polyridge.fit(table, degree=2, eta=0, **QUICK), table, table.sales
    derived = built.rising_curve(**QUICK), built.curve_table(), built.curve_table().y
    # The built curve has a slight penalty.
    for (model, table, y), tolerance in (plain, 1e-9), (derived, 0.03):
        inputs = np.array([value(name, table) for name in model.inputs])
        columns = (inputs ** model.powers[:, :, None]).prod(axis=1)
        variance = np.square(y - model.predict(table)).sum() / (len(y) - len(columns))
        expected = variance * np.linalg.inv(columns @ columns.T)
        errors = np.sqrt(np.diag(expected))
        assert_allclose(model.standard_errors, errors, rtol=tolerance)
        scale = np.outer(errors, errors)
        assert_allclose(model.covariance / scale, expected / scale, atol=2 * tolerance)


def test_learned_terms_of_a_plain_call_have_raw_coefficients():
    table = cases.shop()[["size", "colour", "price", "sales"]]
    model = polyridge.fit(table, penalty="adaptive", **QUICK)
    assert model.inputs == polyridge.fit(table, degree=1, eta=0, **QUICK).inputs
    assert_allclose(from_coefficients(model, table), model.predict(table), atol=1e-9)


def test_a_short_equation_has_only_its_own_terms():
    table = cases.sparse().assign(year=np.arange(200) % 30 + 1990.0)
    table["y"] = table.pop("y") - 3 + 0.02 * (table.year - 2000) ** 2
    model = polyridge.fit(table, max_terms=5, **QUICK)
    assert len(model.coefficients) <= 5
    assert_allclose(from_coefficients(model, table), model.predict(table), atol=1e-9)
