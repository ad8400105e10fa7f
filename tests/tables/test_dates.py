"""Dates become days since 1970-01-01 UTC, as the standard library counts them."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from polyridge.errors import DataError
from polyridge.tables import Reading, open_table

DAY = datetime(2024, 3, 14, tzinfo=UTC).timestamp() / 86_400


def table_of(cells):
    return "t;y\n" + "".join(f"{cell};1\n" for cell in cells)


@pytest.mark.parametrize("n_rows", [2, 15_000])
@pytest.mark.parametrize(
    ("cell", "days"),
    [
        ("2024-03-14", DAY),
        ("2024/3/14", DAY),
        ("14.03.24", DAY),
        ("3/14/2024 6:00 PM", DAY + 0.75),
        ("Thursday, March 14th, 2024", DAY),
        ("14-Mar-24", DAY),
        ("2024-03", DAY - 13),
        ("2024-03-14 06:00:00", DAY + 0.25),
        ("2024-03-14T06:00:00.000Z", DAY + 0.25),
        ("2024-03-14T08:00:00+02:00", DAY + 0.25),
        ("20240314T060000", DAY + 0.25),
        ("20240314T080000+0200", DAY + 0.25),
        ("20240314:0600", DAY + 0.25),
        ("20240314 06:00", DAY + 0.25),
        ("2/19/12", DAY - (datetime(2024, 3, 14) - datetime(2012, 2, 19)).days),
        ("06:00", 0.25),
    ],
)
def test_forms(save, read, cell, days, n_rows):
    assert set(read(save(table_of([cell] * n_rows))).columns["t"]) == {days}


@pytest.mark.parametrize(("last", "first"), [("14/03/2024", DAY - 12), ("03/14/2024", DAY - 40)])
def test_the_last_row_may_decide_the_order(save, read, last, first):
    days = read(save(table_of(["02/03/2024"] * 15_000 + [last]))).columns["t"]
    assert (days[0], days[-1]) == (first, DAY)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/02/2024"], "line 2, column 't': '01/02/2024' is ambiguous"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "line 4, .* does not have the day first"),
        (["2024-02-27", "2024-02-28", "2024-02-30"], "line 4, .*'2024-02-30' is not a date"),
    ],
)
def test_dates_that_cannot_be_told(save, read, cells, message):
    with pytest.raises(DataError, match=message):
        read(save(table_of(cells)))


@pytest.mark.parametrize("n_rows", [2, 15_000])
def test_a_date_that_stands_for_missing(save, read, n_rows):
    path = save(table_of(["1900-01-01"] + ["2024-03-14"] * n_rows))
    assert read(path, na=("1900-01-01",)).columns["t"][:2] == [None, DAY]


@pytest.mark.parametrize(
    ("cells", "hours", "phrase"),
    [
        (["22:00", "23:30", "00:30", "02:00"], [22, 23.5, 24.5, 26], "passes midnight and runs on"),
        (["18:00", "23:00", "06:00", "20:00"], [18, 23, 6, 20], "passes midnight and starts over"),
        (["22:00", "03:00", "01:00", "12:00"], [22, 3, 1, 12], ""),
        (["00:36.0", "30:00.0", "90:00,0"], [0.01, 0.5, 1.5], ""),
        (["59:30", "1:00:00"], [59.5, 1], "read as hours and minutes"),
        (["45:00.0", "57:00.0", "03:00.0"], [0.75, 0.95, 1.05], "passes the full hour"),
        (["23:00", "1900-01-01 00:00", "1900-01-02 01:00"], [23, 24, 49], ""),
        (["20:00", "PT28H30M00S", "P1DT6H0M0S"], [20, 28.5, 30], ""),
    ],
)
def test_times_without_dates(save, read, cells, hours, phrase):
    found = read(save(table_of(cells)))
    assert [24 * days for days in found.columns["t"]] == pytest.approx(hours)
    assert phrase in found.notes if phrase else not found.notes


def test_midnight_far_into_a_log(save, read):
    seconds = range(70_000, 90_000)
    cells = [f"{s // 3600 % 24}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds]
    assert [round(86_400 * t) for t in read(save(table_of(cells))).columns["t"]] == list(seconds)


def test_a_time_beside_its_date_stays_a_time_of_day(save, read):
    found = read(save("d,t,y\n2024-03-14,18:00,1\n2024-03-15,03:00,2\n"))
    assert found.columns["t"] == [0.75, 0.125]
    assert "passes midnight" in found.notes


def test_a_date_among_times_is_refused(save, read):
    with pytest.raises(DataError, match=r"line 4, .* has a date, among times that have none"):
        read(save(table_of(["10:00", "11:00", "2024-03-14 12:00"])))


@pytest.mark.parametrize("form", ["%Y%m", "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"])
@pytest.mark.parametrize("n_repeats", [1, 2500])
@pytest.mark.parametrize("stored", [None, int, float])
def test_dates_in_digits_alone(save, read, form, n_repeats, stored):
    moments = [datetime(2022, 10, 1, 7) + n * timedelta(31, 3671) for n in range(6)]
    cells = [moment.strftime(form) for moment in moments]
    days = [datetime.strptime(c, form).replace(tzinfo=UTC).timestamp() / 86_400 for c in cells]
    column = [*np.repeat(cells, n_repeats), "0"]
    table = {"t": [*map(stored, column)], "y": np.ones(len(column))} if stored else None
    found = read(table or save(table_of(column)))
    assert found.columns["t"] == [*np.repeat(days, n_repeats), None]
    assert "read as dates" in found.notes


@pytest.mark.parametrize(
    "numbers",
    [
        [20240101, 20240102, 20240103, 20240132],
        [20240101, 20240102, 20240103, 17],
        [200001, 200002, 200003, 200004, 200005, 200006],
        [1901010100, 1901010101, 1901010130, 1901010102],
    ],
)
def test_numbers_that_only_resemble_dates(save, read, numbers):
    assert read(save(table_of(numbers))).columns["t"] == numbers


def test_an_array_may_give_a_date_in_days_or_in_digits():
    (batch,) = open_table([3.5, 0, 19700106]).pieces({"x": "date"})[0].batches(Reading())
    assert batch["x"].tolist() == [3.5, 0, 5]
