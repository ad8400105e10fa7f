"""Exports read a cell as `predict` does: awkward labels, truth values, dates and missing values."""

import unicodedata
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from export import cases, runners
from numpy.testing import assert_allclose

import polyridge

LABELS = [
    *["1", "2", "10", "-3", "0", "1.5", "1.50", "01", "2.1-rc", "true", "false", "Na", "Nan"],
    *["a", "A", "a b", "a  b", "a\xa0b", "a\tb", "ab", "none", "-", "*", "a?", "it's", '"', "%_"],
    *["café", "Crème brûlée", "Việt", "한글", "10 k\u03a9", "5 \xc5", "300 K", "温度", "🙂 ok"],
]
MISSING = ["", "NA", "n/a", "NaN", "nan", "NULL", "<NA>", "?", "\\N", "NaT", "#N/A"]
PADS = [*" \t\n\xa0\u2003\u2009\u202f\u3000\ufeff\u200b", "  ", " \xa0\t"]
SIGNS = str.maketrans({"\u03a9": "\u2126", "\xc5": "\u212b", "K": "\u212a"})
N_TABLES = 8


def respelled(label, random):
    """The label as it might be typed. Some spellings are the same level, and some another."""
    spellings = [
        label,
        unicodedata.normalize("NFD", label),
        label.translate(SIGNS),
        label + "." + "0" * random.integers(5),
        label.upper(),
        label + "0",
    ]
    before, after = (PADS[random.integers(len(PADS))] * random.integers(2) for _ in range(2))
    return before + spellings[random.integers(len(spellings))] + after


def awkward_case(seed):
    """Each label has an effect of its own, so any confusion of two shows."""
    random = np.random.default_rng(seed)
    known = ["plain", *(LABELS[at] for at in random.permutation(len(LABELS))[:14])]
    settings = {"missing": "fill"} if seed % 2 else {}
    settings |= {"na": ["void", "-999"]} if seed % 4 > 1 else {}
    trained = [*known, ""] if seed % 8 < 4 else known
    effects = random.normal(size=len(trained))
    table = pd.DataFrame({"label": pd.Categorical(trained * 3), "y": np.tile(effects, 3)})
    model = polyridge.fit(table, "y", features=["label"], degree=1, eta=0, cv=2, **settings)
    pool = [*known * 8, *LABELS, *MISSING * 2, *["void", "-999"] * 4]
    spelled = [respelled(label, random) for label in pool]
    # In LibreOffice, a formula does not see the tabs of a cell that has several lines.
    cells = [*known, *(cell for cell in spelled if not {"\t", "\n"} <= set(cell)), None]
    expected = model.predict(pd.DataFrame({"label": cells}))
    assert len(np.unique(expected.round(9))) > len(known)
    return cases.Case(model, [(cell,) for cell in cells], expected, 1.0)


@pytest.fixture(scope="module")
def awkward():
    return [awkward_case(seed) for seed in range(N_TABLES)]


def test_python_agrees_on_awkward_labels(awkward):
    for case in awkward:
        case.check(runners.run_python(case.model.export("python"), case.rows))


def test_sql_agrees_on_awkward_labels(awkward, database):
    for case in awkward:
        case.check(database(case.model.export("sql"), ["label"], case.rows))


def test_a_spreadsheet_agrees_on_awkward_labels(awkward, tmp_path):
    jobs = {at: (case.model.export("excel"), case.rows) for at, case in enumerate(awkward)}
    for at, found in runners.run_spreadsheet(jobs, tmp_path).items():
        awkward[at].check(found)


@pytest.mark.parametrize("missing", ["drop", "fill"])
def test_a_formula_too_long_to_read_every_spelling_refuses_those_that_it_cannot(tmp_path, missing):
    random, levels = np.random.default_rng(0), ["v", "a b", "é", "1", "true"]
    columns = {f"c{at}": pd.Categorical(random.choice(levels, 400)) for at in range(8)}
    table = pd.DataFrame({"first": columns["c0"][::-1], "x": random.normal(size=400), **columns})
    model = polyridge.fit(table, random.normal(size=400), degree=1, eta=0, cv=2, missing=missing)
    read, refused = [" v ", "new", "e\u0301", "1.00", "TRUE", "a b", None], ["v\xa0", "a  b", "NA"]
    rows = [("v", 0.5, *["é"] * 7, cell) for cell in [*read, *refused]]
    (found,) = runners.run_spreadsheet({"": (model.export("excel"), rows)}, tmp_path).values()
    expected = model.predict(pd.DataFrame(rows[: len(read)], columns=table.columns))
    assert_allclose(found, [*expected, *[np.nan] * len(refused)], atol=1e-9)


def test_padding_is_known_where_only_one_name_of_unichar_is(awkward, tmp_path):
    # As when the formula is typed: the prefixed name is unknown, and the plain one is the function.
    formula = awkward[1].model.export("excel").replace("_xlfn.UNICHAR(", "UNKNOWN(")
    jobs = {"": (formula.replace("UNICHAR(", "_xlfn.UNICHAR("), awkward[1].rows)}
    awkward[1].check(runners.run_spreadsheet(jobs, tmp_path)[""])


def test_version_numbers_are_labels(data, database):
    path = data / "instruments" / "version_labels.csv"
    model, table = polyridge.fit(path), pd.read_csv(path, dtype={"firmware": str})
    rows = list(table[model.features].itertuples(index=False, name=None))
    assert_allclose(database(model.export("sql"), model.features, rows), model.predict(path))


def line_through(cells, y, **settings):
    table = pd.DataFrame({"x": cells, "y": np.array(y, dtype=float)})
    return polyridge.fit(table, features=["x"], degree=1, eta=0, **settings)


@pytest.mark.parametrize("column_type", ["INTEGER", "REAL", "DECIMAL(9, 3)"])
def test_a_label_may_be_stored_as_a_number(database, column_type):
    model = line_through(pd.Categorical(["1", "20", "other"] * 3), [3, 9, 0] * 3)
    found = database(model.export("sql"), ["x"], [(1,), (20,), (2,), (None,)], column_type)
    assert_allclose(found, [3, 9, 4, np.nan], atol=1e-9)


def test_truth_values_in_a_database(database):
    rows = [(True,), (False,), (None,)]
    # DuckDB loads a column of Yes and No as truth values.
    words = line_through(pd.Categorical(["Y", "N"] * 3), [5, 2] * 3)
    assert_allclose(runners.run_duckdb(words.export("sql"), ["x"], rows), [5, 2, np.nan])
    switch = line_through([True, False] * 3, [5, 2] * 3)
    answer = line_through(pd.Categorical(["TRUE", "FALSE", "maybe"] * 4), [3, 9, 0] * 4)
    assert_allclose(database(switch.export("sql"), ["x"], rows), [5, 2, np.nan])
    assert_allclose(database(answer.export("sql"), ["x"], rows), [3, 9, np.nan])


@pytest.mark.parametrize("column_type", ["REAL", "DOUBLE PRECISION"])
@pytest.mark.parametrize(("missing", "blank"), [("drop", np.nan), ("fill", 1 + 2 * 0.35)])
def test_nan_and_the_users_own_code_are_missing_in_a_database(
    database, column_type, missing, blank
):
    x = np.linspace(0.1, 0.6, 6)
    model = line_through(x, 1 + 2 * x, na=["-99.9"], missing=missing, extrapolation="constant")
    rows = [(0.25,), (2.0,), (np.nan,), (None,), (-99.9,)]
    found = database(model.export("sql"), ["x"], rows, column_type)
    assert_allclose(found, [1.5, 2.2, blank, blank, blank], rtol=1e-12)


def test_the_users_own_code_is_missing_in_the_other_languages(tmp_path):
    model = line_through(range(6), range(6), na=["-999"])
    rows, expected = [(2.0,), (-999,), (-998,)], [2, np.nan, -998]
    assert_allclose(runners.run_python(model.export("python"), rows), expected)
    assert_allclose(runners.run_c(model.export("c"), rows, tmp_path), expected)
    found = runners.run_spreadsheet({"": (model.export("excel"), rows)}, tmp_path)
    assert_allclose(found[""], expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([date(1970, 2, 1), None], [31, np.nan]),
        ([datetime(1969, 12, 31, 18), None], [-0.25, np.nan]),
        ([19782.5, -3.0, 2e-5, np.nan, None], [19782.5, -3, 2e-5, np.nan, np.nan]),
        ([19782, None], [19782, np.nan]),
        (["1970-01-02T06:00+06:00", "12", "", " ", "-", "NA"], [1, 12, *[np.nan] * 4]),
    ],
)
def test_dates_numbers_and_blanks_in_a_column_of_dates(database, cells, expected):
    dates = [datetime(2000 + year, 1, 1) for year in range(12)]
    calendar = line_through(dates, [runners.days(day) for day in dates])
    found = database(calendar.export("sql"), ["x"], [(cell,) for cell in cells])
    assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("blank", [pd.NA, pd.NaT, None, np.nan, np.ma.masked, Decimal("nan"), ""])
def test_python_takes_any_kind_of_blank(blank):
    row = [datetime(2023, 5, 1), "M", "red", 4]
    predict = runners.python_function(cases.synthetic("two categories").model.export("python"))
    assert np.isfinite(predict(*row))
    assert np.isnan([predict(*row[:at], blank, *row[at + 1 :]) for at in range(4)]).all()
