"""Exports for instruments: names, float32, and a thermistor from ohms to degrees."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from export import cases, runners
from numpy.testing import assert_allclose

import polyridge
from polyridge.errors import DataError

CPP = ["g++", "-std=c++20", "-x", "c++", "-Wall", "-Wextra", "-Werror"]


def test_two_named_exports_link_together(tmp_path):
    runners.need("gcc")
    x = np.arange(5.0)
    for name, y in ("twice", 2 * x), ("squared", x * x):
        source = polyridge.fit(x, y, degree=2, eta=0).export("c", name=name)
        (tmp_path / f"{name}.c").write_text(source)
    (tmp_path / "main.c").write_text(
        "double twice(double), squared(double);\n"
        "int main(void) { return (int)(twice(3) + squared(3) + 0.5); }\n"
    )
    subprocess.run([*runners.GCC, "main.c", "twice.c", "squared.c"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 6 + 9


def test_two_named_python_exports_share_a_file():
    first, second = cases.synthetic("two categories"), cases.synthetic("transforms, linear")
    both = first.model.export("python", name="sales") + second.model.export("python", name="δ")
    for name, case in ("sales", first), ("δ", second):
        function = runners.python_function(both, name)
        case.check([function(*row) for row in case.rows])


@pytest.mark.parametrize(
    ("language", "name"),
    [
        *(("c", name) for name in ["class", "co_await", "main", "log", "y1", "sinf", "NAN"]),
        *(("c", name) for name in ["", "2nd", "a b", "_x", "a__b", "é", "f(){}", "f\n"]),
        *(("python", name) for name in ["lambda", "float", "_number", "str", "a-b", ""]),
    ],
)
def test_a_name_that_would_not_work_is_refused_with_one_that_does(language, name):
    model = cases.synthetic("degree 0").model
    with pytest.raises(DataError) as refusal:
        model.export(language, name=name)
    advised = re.search(r"name='(\w+)'", str(refusal.value))[1]
    assert f" {advised}(" in model.export(language, name=advised)


@pytest.mark.parametrize(
    ("language", "option"),
    [
        *((language, {"name": "f"}) for language in ["sql", "excel", "latex"]),
        *((language, {"float32": True}) for language in ["python", "sql", "excel", "latex"]),
    ],
)
def test_an_option_that_means_nothing_in_a_language_is_refused(language, option):
    with pytest.raises(DataError, match="Export without"):
        cases.synthetic("degree 0").model.export(language, **option)


def test_columns_named_as_cpp_keywords_or_as_functions_compile(tmp_path):
    names = [
        "co_await",
        "wchar_t",
        "char8_t",
        "char16_t",
        "co_yield",
        "new",
        "log",
        "a__b",
        "x" * 80,
    ]
    table = cases.numbers(len(names)).abs().set_axis([*names, "y"], axis=1) + 1
    case = cases.case_of(table, degree=1, transform={"log": "log"})
    case.check(runners.run_c(case.model.export("c"), case.rows, tmp_path, compiler=CPP))


def stated_rounding(source):
    return float(re.search(r"Worst error: ([\d.e+-]*\d)", source)[1])


@pytest.mark.parametrize(
    "name",
    [
        *["two-feature cubic, linear", "degree 20, error", "transforms, error", "pieces, linear"],
        *["target's sqrt-6", "target's asinh-8", "blanks in a logarithm", "two categories"],
    ],
)
def test_float32_is_float_throughout_and_as_close_as_it_says(name, tmp_path):
    case = cases.synthetic(name)
    source = case.model.export("c", float32=True)
    assert "double" not in source
    # The first rows are the table's own, and so in range.
    found = runners.run_c(source, case.coded_rows, tmp_path, "float")
    assert np.array_equal(np.isnan(found), np.isnan(case.expected))
    assert 0 < np.abs(found - case.expected)[:14].max() < 1.2 * stated_rounding(source)
    assert stated_rounding(source) < 1e-3 * case.deviation


def test_float32_is_refused_where_it_cannot_hold_the_values():
    with pytest.raises(DataError, match="export without float32"):
        cases.synthetic("narrow and offset").model.export("c", float32=True)


@pytest.mark.parametrize(
    ("ends", "settings"),
    [((0, 500), {"tolerance": 0.05}), ((-200, 1372), {"tolerance": 0.06, "pieces": "auto"})],
)
def test_type_k_meets_its_tolerance_in_float32(data, tmp_path, ends, settings):
    table = pd.read_csv(data / "engineering" / "its90_type_K.csv")
    table = table[table.t_C.between(*ends)]
    model = polyridge.fit(table, "t_C", features=["emf_mV"], **settings)
    source = model.export("c", float32=True)
    found = runners.run_c(source, table[["emf_mV"]].to_numpy(), tmp_path, "float")
    assert np.abs(found - table.t_C).max() <= settings["tolerance"]
    grid = np.linspace(table.emf_mV.min(), table.emf_mV.max(), 20_000)
    rounding = runners.run_c(source, grid[:, None], tmp_path, "float") - model.predict(grid)
    assert 0.5 < np.abs(rounding).max() / stated_rounding(source) < 1.1


def test_a_thermistor_takes_ohms_and_gives_degrees(data, tmp_path):
    table = pd.read_csv(data / "calibration" / "thermistor.csv")
    transform = {"R": "log", "T": "reciprocal+273.15"}
    model = polyridge.fit(table, "T", features=["R"], transform=transform, degree=3, eta=0)
    rows = [(float(ohms),) for ohms in [*table.R, 0, -5]]
    for found in [
        runners.run_python(model.export("python"), rows),
        runners.run_c(model.export("c"), rows, tmp_path),
        runners.run_c(model.export("c", float32=True), rows, tmp_path, "float"),
        runners.run_sql(model.export("sql"), ["R"], rows),
        runners.run_spreadsheet({"": (model.export("excel"), rows)}, tmp_path)[""],
    ]:
        assert_allclose(found, [*table["T"], np.nan, np.nan], rtol=0, atol=0.0225)
