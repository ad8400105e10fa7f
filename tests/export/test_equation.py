"""The printed equation, read as a script would read it, gives the model's predictions."""

import json
import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from export import cases, runners

import polyridge
from polyridge.export.equation import equation

NUMBER = r"(?<![\w^.])\d+\.?\d*(?:e[-+]\d+)?"


def printed(*given, **settings):
    return equation(polyridge.fit(*given, **settings)._result)


def evaluate(lines, **values):
    """The right-hand side, in plain floats, given each column's value."""
    values["T"] = lambda k, t: math.cos(k * math.acos(t))
    for line in lines[1:]:
        if found := re.fullmatch(r"where (\w+) = (.*)", line):
            values[found[1]] = eval(found[2], values)
    right = re.sub(r"\bT(\d+)\(", r"T(\1, ", lines[0].split(" = ")[1].replace("^", "**"))
    return eval(re.sub(r'\[(\w+)=("\w+")\]', r"(\1 == \2)", right), values)


def miss(lines, table, expected):
    found = [evaluate(lines, **row) for row in table.to_dict("records")]
    return np.abs(np.array(found) - expected).max()


@pytest.mark.parametrize(
    ("name", "degree", "centred"),
    [("printed_equation_deg4", 4, False), ("years_deg4", 4, False), ("unix_seconds_deg3", 3, True)],
)
def test_the_terminal_equation_is_within_a_hundredth_of_the_rmse(data, name, degree, centred):
    path = data / "pitfalls" / f"{name}.csv"
    table = pd.read_csv(path).astype(float)
    x, y = table.to_numpy().T
    expected = np.polynomial.Chebyshev.fit(x, y, degree)(x)
    shown = [line.strip() for line in str(polyridge.fit(path, degree=degree, eta=0)).splitlines()]
    lines = [line for line in shown if line.startswith((f"{table.columns[1]} = ", "where "))]
    assert len(lines) == 1 + centred
    assert miss(lines, table, expected) < 0.01 * np.sqrt(np.mean((y - expected) ** 2))


def test_three_digits_fewer_would_not_do(data):
    table = pd.read_csv(data / "pitfalls" / "printed_equation_deg4.csv")
    model = polyridge.fit(table, degree=4, eta=0)
    (line,) = equation(model._result)
    for number in re.findall(NUMBER, line):
        digits = len(re.sub(r"e.*|\.", "", number).lstrip("0"))
        shorter = line.replace(number, f"{float(number):.{digits - 3}g}")
        assert miss([shorter], table, model.predict(table)) > 0.001 * model.train.rmse


@pytest.mark.parametrize(
    ("y", "settings", "expected"),
    [
        (lambda x: 1.5 - 2 * x + 0.25 * x**3, {"degree": 3}, "y = 1.5 - 2*x + 0.25*x^3"),
        (lambda x: -3 * x, {"degree": 2, "intercept": False}, "y = -3*x"),
        (lambda x: 0 * x - 7, {"degree": 0}, "y = -7"),
        (lambda x: 0 * x, {"degree": 1}, "y = 0"),
    ],
)
def test_an_exact_fit_prints_the_polynomial_that_made_it(y, settings, expected):
    x = np.linspace(0.3, 5, 17)
    assert printed(x, y(x), eta=0, **settings) == [expected]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_powers_that_leave_float64_are_centred(scale):
    u = np.linspace(1, 2, 30)
    table = pd.DataFrame({"x": u * scale, "y": u**3})
    assert miss(printed(table, degree=3, eta=0), table, u**3) < 1e-9


def test_a_degree_too_high_for_any_powers_prints_chebyshev_terms():
    table = cases.chebyshev_wave(50)
    model = polyridge.fit(table, degree=50, eta=0, nested=False, cv=2)
    lines = equation(model._result)
    assert "T50(u)" in lines[0] and "cos(k*acos(t))" in lines[-1]
    assert miss(lines, table, model.predict(table)) < 0.01 * model.train.rmse


def test_dates_and_levels_are_explained():
    table = cases.shop()
    model = polyridge.fit(table, degree=2)
    lines = equation(model._result)
    assert "where day is in days since 1970-01-01" in lines
    assert "is 1 if it holds" in lines[-1]
    in_days = table.assign(day=table.day.map(runners.days))
    assert miss(lines, in_days, model.predict(table)) < 0.01 * model.train.rmse


def test_the_centred_variable_is_not_named_as_a_column():
    table = cases.numbers(1).rename(columns={"x0": "u", "y": "v"})
    table["u"] += 1e9
    model = polyridge.fit(table, degree=3, eta=0)
    lines = equation(model._result)
    assert lines[1].startswith("where w = (u - ")
    assert miss(lines, table, model.predict(table)) < 0.01 * model.train.rmse


def test_odd_names_are_quoted_and_cannot_drive_the_terminal():
    x = np.arange(9.0)
    table = pd.DataFrame({"a-b `\x1b[2J\n": x, "y = 2": 1 + 2 * x})
    assert printed(table, degree=1, eta=0) == [r"`y = 2` = 1 + 2*`a-b \`\x1b[2J\n`"]


def test_a_power_law_prints_as_a_line_in_logarithms():
    x = np.geomspace(1, 100, 20)
    table, logs = pd.DataFrame({"x": x, "y": np.e**2 * x**1.5}), {"x": "log", "y": "log"}
    assert printed(table, degree=1, eta=0, transform=logs) == [
        "log(y) = 2 + 1.5*log(x)",
        "where log is the natural logarithm",
    ]


def test_every_transform_prints_so_that_it_can_be_evaluated():
    case, table = cases.synthetic("transforms, linear"), cases.curved()
    lines = equation(case.model._result)
    assert lines[0].startswith("log(y+1) = ")
    functions = {"log": math.log, "sqrt": math.sqrt, "asinh": math.asinh}
    found = np.expm1([evaluate(lines, **row, **functions) for row in table.to_dict("records")])
    assert np.abs(found - case.model.predict(table)).max() < 0.01 * case.model.train.rmse


def test_filled_blanks_are_explained():
    x = np.array([1, 2, 3, 6, np.nan, np.nan] * 2)
    table = pd.DataFrame({"x": x, "k": ["a"] * 7 + [None] * 5})
    table["y"] = np.where(np.isnan(x), 1 + 2 * 3 + 10, 1 + 2 * x) - 4 * table.k.isna()
    assert printed(table, degree=1, eta=0, missing="fill") == [
        "y = 1 + 2*x + 10*blank(x) - 4*blank(k)",
        "where a blank counts as 3 in x",
        "where a mark such as blank(x) is 1 if that cell is blank, and 0 if not",
    ]


def test_each_piece_is_printed_with_its_stretch():
    x = np.linspace(1, 9, 33)
    assert printed(x, np.abs(x - 3), degree=1, eta=0, pieces=[3]) == [
        "y = 3 - 1*x   for 1 <= x <= 3",
        "y = -3 + 1*x   for 3 < x <= 9",
    ]


def test_pieces_of_a_falling_transform_keep_their_own_stretches():
    model = cases.synthetic("pieces of a reciprocal").model
    for line, x in zip(equation(model._result), [2.0, 4.0, 8.0], strict=False):
        formula, stretch = line.split("   for ")
        assert eval(stretch, {"x": x})
        assert math.exp(evaluate([formula], x=x)) == pytest.approx(model.predict([x])[0], rel=1e-3)


def test_a_short_equation_prints_only_its_own_terms():
    lines = equation(cases.synthetic("short, linear").model._result)
    assert lines == ["y = 3 + 2*a - 1.5*b*c + 0.8*d^3"]


def test_a_long_equation_points_to_export():
    (line,) = printed(cases.numbers(2), degree=10, eta=1e-3, nested=False)
    assert "66 terms" in line and "polyridge export" in line


def test_printing_loads_none_of_the_exporters():
    code = "import json, sys, polyridge.export.equation; print(json.dumps(list(sys.modules)))"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert "polyridge.export.nesting" not in json.loads(ran.stdout)
