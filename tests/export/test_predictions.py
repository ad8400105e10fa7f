"""Each export, run in its own language, gives the model's predictions."""

import re

import numpy as np
import pytest
from export import cases, runners

import polyridge

IN_A_CELL = [*cases.SYNTHETIC, "hinges and harmonics", "bounds on a root"]


@pytest.fixture(
    params=[
        *cases.SYNTHETIC,
        *cases.BUILT,
        cases.TABLE,
        *cases.LARGE,
        *cases.LEARNED,
        *cases.PUBLIC,
    ]
)
def case(request):
    if request.param in cases.PUBLIC:
        return cases.public(request.param, request.getfixturevalue("data"))
    return cases.synthetic(request.param)


def test_python(case):
    case.check(runners.run_python(case.model.export("python"), case.rows))


def test_c(case, tmp_path):
    case.check(runners.run_c(case.model.export("c"), case.coded_rows, tmp_path))


def test_sql(case, database, request):
    if request.node.callspec.id == "1,100 features-postgresql":
        pytest.skip("a row of a PostgreSQL table cannot hold so many numbers")
    if request.node.callspec.id == "1,100 features-duckdb":
        pytest.skip("DuckDB takes two minutes to plan a query on so many columns")
    case.check(database(case.model.export("sql"), case.model.features, case.rows))


def calculate(chosen, folder):
    jobs = {name: (case.model.export("excel"), case.rows) for name, case in chosen.items()}
    return runners.run_spreadsheet(jobs, folder)


@pytest.fixture(scope="module")
def synthetic_cells(tmp_path_factory):
    chosen = {name: cases.synthetic(name) for name in IN_A_CELL}
    return calculate(chosen, tmp_path_factory.mktemp("synthetic"))


@pytest.fixture(scope="module")
def public_cells(data, tmp_path_factory):
    chosen = {name: cases.public(name, data) for name in cases.PUBLIC}
    return calculate(chosen, tmp_path_factory.mktemp("public"))


@pytest.mark.parametrize("name", IN_A_CELL)
def test_spreadsheet(name, synthetic_cells):
    cases.synthetic(name).check(synthetic_cells[name])


@pytest.mark.parametrize("name", cases.PUBLIC)
def test_spreadsheet_on_public_data(name, data, public_cells):
    cases.public(name, data).check(public_cells[name])


@pytest.mark.parametrize("name", IN_A_CELL)
def test_the_formula_keeps_to_limits_that_only_excel_has(name):
    formula = cases.synthetic(name).model.export("excel")
    assert formula.isprintable() and len(formula) <= 8192
    texts = r'"(?:[^"]|"")*"'
    assert all(len(text) <= 255 + 2 for text in re.findall(texts, formula))
    code = re.sub(texts, "", formula)
    assert np.cumsum([(char == "(") - (char == ")") for char in code]).max() <= 64
    assert max(len(n.replace(".", "").lstrip("0")) for n in re.findall(r"[\d.]+", code)) <= 15


@pytest.mark.parametrize(
    "name", [cases.TABLE, *cases.LARGE, *cases.LEARNED, "15 pieces", "100 levels"]
)
def test_the_c_keeps_to_the_limits_that_c99_promises(name):
    source = cases.synthetic(name).model.export("c").split("#ifdef __GNUC__")[0]
    assert max(map(len, source.splitlines())) <= 4095
    signature, body = source.split("#include <math.h>")[1].split("{", 1)
    assert signature.count("double") - 1 <= 127
    assert signature.count("double") + body.count("const double") <= 511
    assert np.cumsum([(char == "(") - (char == ")") for char in body]).max() <= 63


@pytest.mark.parametrize("language", ["python", "c", "sql", "excel", "latex"])
def test_a_short_equation_is_exported_without_the_terms_that_it_left_out(language):
    table = cases.sparse()
    table["y"] += np.random.default_rng(0).normal(0, 0.05, len(table))
    model = polyridge.fit(table, max_terms=4, nested=False, extrapolation="continue")
    code = [
        line for line in model.export(language).splitlines() if not re.match(r"[#%-]| \*", line)
    ]
    written = [float(number) for number in re.findall(r"\d\.\d{9,}", " ".join(code))]
    np.testing.assert_allclose(sorted(written), [0.8, 1.5, 2, 3], atol=0.02)


@pytest.mark.parametrize(
    ("extrapolation", "expected"),
    [
        # f = a² + a·b on [0, 4]². At (6, −1) the nearest point is (4, 0), the gradient (8, 4).
        ("linear", 16 + 2 * 8 - 1 * 4),
        ("continue", 36 - 6),
        ("constant", 16),
        ("error", np.nan),
    ],
)
def test_extrapolation_worked_by_hand(extrapolation, expected):
    a, b = np.mgrid[:5, :5].reshape(2, -1)
    model = polyridge.fit(np.c_[a, b], a * a + a * b, degree=2, eta=0, extrapolation=extrapolation)
    # Integers, so that SQL would divide as integers if it could.
    rows = [(6, -1), (1, 3)]
    np.testing.assert_allclose(runners.run_python(model.export("python"), rows), [expected, 4])
    found = runners.run_sql(model.export("sql"), model.features, rows, "INTEGER")
    np.testing.assert_allclose(found, [expected, 4])
