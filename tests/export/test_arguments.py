"""What each export takes as a date, a level or a name."""

import inspect
from datetime import UTC, date, datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from export import cases, runners
from numpy.testing import assert_allclose

import polyridge
from polyridge.errors import DataError


def line_through(cells, y, **settings):
    table = pd.DataFrame({"x": cells, "y": np.array(y, dtype=float)})
    return polyridge.fit(table, features=["x"], degree=1, eta=0, **settings)


@pytest.fixture(scope="module")
def calendar():
    """A model whose prediction is its date, in days since 1970."""
    dates = [datetime(2000 + year, 1, 1) for year in range(12)]
    return line_through(dates, [runners.days(day) for day in dates])


NOON = runners.days(datetime(2024, 2, 29, 12))
NOON_AS_TEXT = [
    "2024-02-29 12:00",
    "2024-02-29T12:00:00Z",
    " 2024-02-29 12:00:00.000 ",
    "2024-02-29 14:00:00+02",
    "2024-02-29T06:30:00-05:30",
    "2024-03-01T01:00:00+1300",
]


def test_python_takes_any_kind_of_date(calendar):
    moments = [
        datetime(2024, 2, 29, 12),
        datetime(2024, 2, 29, 12, tzinfo=UTC),
        datetime(2024, 2, 29, 15, tzinfo=timezone(timedelta(hours=3))),
        pd.Timestamp("2024-02-29 12:00"),
        np.datetime64("2024-02-29T12:00", "ns"),
        NOON,
        *NOON_AS_TEXT,
    ]
    predict = runners.python_function(calendar.export("python"))
    assert_allclose([predict(moment) for moment in moments], NOON, rtol=1e-13)
    assert predict(date(2024, 2, 29)) == pytest.approx(NOON - 0.5, rel=1e-13)
    assert np.isnan([predict(None), predict(pd.NaT), predict(np.datetime64("NaT"))]).all()


def test_sql_takes_iso_text_or_days(calendar, database):
    cells = [*NOON_AS_TEXT, "20240229T120000", str(NOON), "20240229", "-3", "", None]
    cells.append("1970-01-01 00:00:43.2")
    found = database(calendar.export("sql"), ["x"], [(cell,) for cell in cells])
    expected = [*[NOON] * 8, NOON - 0.5, -3, np.nan, np.nan, 0.0005]
    assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "cells",
    [
        ["2/19/12", "12/3/11", "1/1/1999", "10/25/2012 08:30", "3-4-70"],
        ["19.2.2012", "3.12.2011", "1.1.99", "25.10.2012"],
        ["1197 CC", "998 CC", "2.5 CC", "800", "1000 CC", "1100 CC", "17 km/kg", None],
    ],
)
def test_sql_reads_dates_and_units_as_the_training_rows_wrote_them(cells, database):
    model = line_through(cells * 3, range(3 * len(cells)), missing="fill")
    assert model._result.features[0].notation
    expected = model.predict(pd.DataFrame({"x": cells}))
    assert_allclose(database(model.export("sql"), ["x"], [(cell,) for cell in cells]), expected)


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        *(("date", cell) for cell in ["2/19/12", "soon", "1709208000"]),
        *(("number", cell) for cell in ["1197 CC", "1,5"]),
    ],
)
def test_sql_fails_loudly_on_a_cell_that_it_cannot_read(kind, cell, calendar, database):
    model = calendar if kind == "date" else line_through(range(6), range(6), missing="fill")
    with pytest.raises(Exception, match=f"integer overflow|{cell}"):
        database(model.export("sql"), ["x"], [(cell,)])


@pytest.mark.parametrize("cells", [range(6), [*"ababab"], pd.date_range("2020", periods=6)])
def test_sql_fails_loudly_where_double_quotes_make_a_string(cells):
    sql = line_through(cells, range(6), missing="fill").export("sql")
    assert "SQLite, PostgreSQL and DuckDB" in sql
    # As in MySQL.
    with pytest.raises(Exception, match="integer overflow"):
        runners.run_sql(sql.replace('"x"', "'x'"), ["x"], [(None,)])


def test_sql_knows_the_calendar(calendar):
    years = 1600, 1900, 1969, 2000, 2023, 2024, 2100
    days = [date(year, 1, 1) + timedelta(days=day) for year in years for day in range(366)]
    found = runners.run_sql(calendar.export("sql"), ["x"], [(str(day),) for day in days])
    assert_allclose(found, [(day - date(1970, 1, 1)).days for day in days], rtol=0, atol=1e-8)


def test_sql_reads_numbers_that_were_imported_as_text():
    case = cases.synthetic("two-feature cubic, linear")
    case.check(runners.run_sql(case.model.export("sql"), case.model.features, case.rows, "TEXT"))


def test_times_of_day_and_truth_values_in_each_language(tmp_path):
    clock = line_through([time(hour) for hour in range(20)], range(20), extrapolation="error")
    times, hours = [time(0), time(7, 30), time(19), time(20)], [0, 7.5, 19, np.nan]
    answer = line_through(pd.Categorical(["TRUE", "FALSE", "maybe"] * 4), [3, 9, 0] * 4)
    switch = line_through([True, False] * 3, [5, 2] * 3, extrapolation="constant")
    words, effects = [True, False, "True", " FALSE", " maybe ", "Maybe"], [3, 9, 3, 9, 0, 4]
    jobs = {
        "clock": (clock, times, hours),
        "answer": (answer, words, effects),
        "switch": (switch, [True, False, 0.5, 7, None], [5, 2, 3.5, 5, np.nan]),
    }
    for model, cells, expected in jobs.values():
        found = runners.run_python(model.export("python"), [(cell,) for cell in cells])
        assert_allclose(found, expected, atol=1e-9)
        stored = [(str(cell) if isinstance(cell, time) else cell,) for cell in cells]
        assert_allclose(runners.run_sql(model.export("sql"), ["x"], stored), expected, atol=1e-9)
    formulas = {
        name: (model.export("excel"), [(cell,) for cell in cells])
        for name, (model, cells, _) in jobs.items()
    }
    for name, found in runners.run_spreadsheet(formulas, tmp_path).items():
        assert_allclose(found, jobs[name][2], atol=1e-9)


def test_python_keeps_every_name_that_it_can():
    table = cases.numbers(5)
    table.columns = ["a b", "a_b", "class", "température", "2nd", "y"]
    predict = runners.python_function(polyridge.fit(table, degree=1, eta=0).export("python"))
    names = list(inspect.signature(predict).parameters)
    assert names == ["a_b_2", "a_b", "class_2", "température", "x2nd"]


def test_the_c_comment_gives_the_code_of_each_level():
    text = line_through(["z", "z", "z", "b", "b", "k", "k"], range(7)).export("c")
    assert "double predict(double x)" in text
    assert ' *     0 for "b"\n *     1 for "k"\n *     2 for "z"\n' in text


def test_sql_refuses_a_level_that_it_cannot_write():
    model = line_through(["a\0b", "c"] * 3, [1, 2] * 3)
    with pytest.raises(DataError, match="export to python"):
        model.export("sql")
    assert_allclose(runners.run_python(model.export("python"), [("a\0b",), ("c",)]), [1, 2])
