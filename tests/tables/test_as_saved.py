"""A table saved in any ordinary way gives the values that were written into it."""

import bz2
import csv
import gzip
import io
import lzma
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


@dataclass(frozen=True)
class Way:
    """How a table is saved."""

    separator: str = ","
    encoding: str = "utf-8"
    ending: str = "\n"
    marks: str = "."  # The decimal mark, then the one for thousands if there is one.
    minus: str = "-"
    missing: str = "NA"
    dates: str = "%Y-%m-%d"
    quoting: int = csv.QUOTE_MINIMAL
    padding: str = ""
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()
    between: str | None = None
    header: bool = True
    units: bool = False
    total: bool = False
    empty_columns: int = 0
    pack: object = bytes

    def text(self, cell):
        if isinstance(cell, date):
            return cell.strftime(self.dates)
        if isinstance(cell, float):
            marks = str.maketrans({".": self.marks[0], ",": self.marks[1:], "-": self.minus})
            return f"{cell:,}".translate(marks)
        return self.missing if cell is None else cell

    def line(self, cells):
        cells = [self.text(cell) for cell in cells]
        if self.separator == " ":
            return " ".join((f'"{c}"' if " " in c or not c else c).rjust(14) for c in cells)
        cells = [self.padding + cell + self.padding for cell in cells] + [""] * self.empty_columns
        line = io.StringIO()
        csv.writer(line, delimiter=self.separator, quoting=self.quoting).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    def saved(self, table):
        rows = [self.line(row) for row in zip(*table.values(), strict=True)]
        if self.between is not None:
            rows.insert(len(rows) // 2, self.between)
        top = [self.line(table)] * self.header
        top += [self.line(["(mm)"] * len(table))] * (self.header and self.units)
        total = [self.line(["Total", *[12.5] * (len(table) - 1)])] * self.total
        text = self.ending.join([*self.above, *top, *rows, *total, *self.below, ""])
        # Code pages have no minus sign of their own.
        return self.pack(
            (text.replace("−", "-") if self.encoding == "cp1252" else text).encode(self.encoding)
        )

    def expected(self, table):
        names = table if self.header else [f"column{n + 1}" for n in range(len(table))]
        return {
            name: [(c - date(1970, 1, 1)).days if isinstance(c, date) else c for c in cells]
            for name, cells in zip(names, table.values(), strict=True)
        }


CHOICES = {
    "separator": [";", "\t", "|", " "],
    "encoding": ["utf-8-sig", "utf-16", "cp1252"],
    "ending": ["\r\n", "\r"],
    "marks": [",", ".,", ",.", ",\u00a0", ".'"],
    "minus": ["−"],
    "missing": ["", "n/a", "NaN", "null", "?", "#N/A", "-"],
    "dates": ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"],
    "quoting": [csv.QUOTE_ALL],
    "padding": [" "],
    "above": [("Trial 7", ""), ("# made by rig 2", "# gain: 1.5"), ("", "")],
    "below": [("", ""), ("", "Source: our own measurements")],
    "between": ["", "# rig restarted"],
    "header": [False],
    "units": [True],
    "total": [True],
    "empty_columns": [2],
    "pack": [gzip.compress, bz2.compress, lzma.compress],
}
ALONE = [(field, value) for field, values in CHOICES.items() for value in values]
WAYS = st.builds(
    Way,
    **{f: st.just(getattr(Way, f)) | st.sampled_from(values) for f, values in CHOICES.items()},
)


def random_table(seed, n_rows, kinds):
    """Columns of the kinds given and then y. Each shows its decimal mark and its order of dates."""
    random = np.random.default_rng(seed)

    def column(kind):
        if kind == "site":
            return random.choice(["Köln", "São Paulo", "A, B; C"], 3, False).tolist() * n_rows
        if kind == "day":
            return [date(2023, 1, 25) + timedelta(9 * row) for row in range(n_rows)]
        if kind == "count":
            return random.integers(-999, 999, n_rows).astype(str).tolist()
        values = random.normal(size=n_rows) * 10.0 ** random.integers(0, 6)
        values = values.round(random.choice([1, 2, 3, 12])).tolist()
        values[1], values[4 if kind == "y" else 3] = -1234.5, None
        return values

    return {f"{kind}_{i}": column(kind)[:n_rows] for i, kind in enumerate([*kinds, "y"])}


def check(way, table, path, read):
    path.write_bytes(way.saved(table))
    expected = way.expected(table)
    for name, given_name in zip(expected, table, strict=True):
        if given_name.startswith("count"):
            expected[name] = [int(cell) for cell in expected[name]]
    assert read(path).columns == expected, way


TABLE = random_table(0, 12, ["day", "site", "x"])


@pytest.mark.parametrize(("field", "value"), ALONE)
def test_each_way_alone(tmp_path, read, field, value):
    check(replace(Way(), **{field: value}), TABLE, tmp_path / "table", read)


@pytest.mark.parametrize("kinds", [["x"], ["day", "site", "x"]])
def test_each_two_ways_together(tmp_path, read, kinds):
    table = random_table(1, 8, kinds)
    for first, second in combinations(ALONE, 2):
        if first[0] != second[0] and "pack" not in (first[0], second[0]):
            check(Way(**dict([first, second])), table, tmp_path / "table", read)


KINDS = st.lists(st.sampled_from(["x", "count", "site", "day"]), min_size=1, max_size=5)


@given(WAYS, st.integers(0, 10**6), st.integers(6, 80), KINDS)
def test_random_tables_in_random_dialects(tmp_path_factory, read, way, seed, n_rows, kinds):
    path = tmp_path_factory.getbasetemp() / "random"
    check(way, random_table(seed, n_rows, kinds), path, read)


@given(WAYS, st.integers(0, 10**6), KINDS)
def test_the_same_in_chunks_through_arrow(tmp_path_factory, read, way, seed, kinds):
    path = tmp_path_factory.getbasetemp() / "random"
    with pytest.MonkeyPatch.context() as patch:
        for name, size in {"SMALL_BYTES": 0, "CHUNK_BYTES": 1500, "TAIL_BYTES": 400}.items():
            patch.setattr(f"polyridge.tables.formats.text.{name}", size)
        check(way, random_table(seed, 200, kinds), path, read)


@pytest.mark.parametrize(
    ("way", "phrase"),
    [
        (Way(encoding="cp1252"), "encoding guessed as cp1252"),
        (Way(";", marks=","), "decimal commas"),
        (Way(marks=".,"), "commas in 'x_2' mark thousands"),
        (Way(dates="%m/%d/%Y"), "'day_0' read with the month first"),
        (Way(above=("Trial 7", "Rig 2")), "2 rows above the table skipped"),
        (Way(below=("", "Source: us")), "notes under the table skipped"),
        (Way(header=False), "no header row"),
        (Way(units=True), "units row skipped"),
        (Way(total=True), "the 'Total' row left out"),
    ],
)
def test_what_is_skipped_or_assumed_is_said(save, read, way, phrase):
    assert phrase in read(save(way.saved(TABLE))).notes


def test_nothing_is_said_of_a_clean_table(save, read):
    assert read(save(Way().saved(TABLE))).notes == ""
