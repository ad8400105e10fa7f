"""Each export, run in its own language, gives the model's predictions."""

import re

import numpy as np
import pytest
from export import cases, runners

import polyridge


@pytest.fixture(params=[*cases.SYNTHETIC, *cases.LARGE, *cases.PUBLIC])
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
    case.check(database(case.model.export("sql"), case.model.features, case.rows))


def calculate(chosen, folder):
    jobs = {name: (case.model.export("excel"), case.rows) for name, case in chosen.items()}
    return runners.run_spreadsheet(jobs, folder)


@pytest.fixture(scope="module")
def synthetic_cells(tmp_path_factory):
    chosen = {name: cases.synthetic(name) for name in cases.SYNTHETIC}
    return calculate(chosen, tmp_path_factory.mktemp("synthetic"))


@pytest.fixture(scope="module")
def public_cells(data, tmp_path_factory):
    chosen = {name: cases.public(name, data) for name in cases.PUBLIC}
    return calculate(chosen, tmp_path_factory.mktemp("public"))


@pytest.mark.parametrize("name", cases.SYNTHETIC)
def test_spreadsheet(name, synthetic_cells):
    cases.synthetic(name).check(synthetic_cells[name])


@pytest.mark.parametrize("name", cases.PUBLIC)
def test_spreadsheet_on_public_data(name, data, public_cells):
    cases.public(name, data).check(public_cells[name])


@pytest.mark.parametrize("name", cases.SYNTHETIC)
def test_the_formula_keeps_to_limits_that_only_excel_has(name):
    formula = cases.synthetic(name).model.export("excel")
    assert formula.isprintable() and len(formula) <= 8192
    texts = r'"(?:[^"]|"")*"'
    assert all(len(text) <= 255 + 2 for text in re.findall(texts, formula))
    code = re.sub(texts, "", formula)
    assert np.cumsum([(char == "(") - (char == ")") for char in code]).max() <= 64
    assert max(len(n.replace(".", "").lstrip("0")) for n in re.findall(r"[\d.]+", code)) <= 15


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
