"""Run exported text in its own language. Rows are tuples, in the order of the features."""

import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date, datetime, time, timedelta

import numpy as np
import pytest

GCC = ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion"]
SQL_TYPES = {
    str: "TEXT",
    float: "DOUBLE PRECISION",
    int: "BIGINT",
    bool: "BOOLEAN",
    datetime: "TIMESTAMP",
    date: "DATE",
    time: "TIME",
}


def need(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")


def days(moment):
    return (moment - datetime(1970, 1, 1)) / timedelta(days=1)


def python_function(source, name="predict"):
    namespace = {}
    # As bytes, so that an encoding named in a comment would take effect as it does in a file.
    exec(compile(source.encode(), "exported.py", "exec"), namespace)
    return namespace[name]


def run_python(source, rows):
    predict = python_function(source)
    return np.array([predict(*row) for row in rows])


def run_c(source, rows, folder, real="double", compiler=GCC):
    """The rows hold numbers only. The maths library is linked only if the comment asks for it."""
    need(compiler[0])
    width = len(rows[0])
    (folder / "model.c").write_text(source, encoding="utf-8")
    arguments = ", ".join(f"({real})x[{at}]" for at in range(width))
    (folder / "main.c").write_text(
        f"""#include <errno.h>
#include <stdio.h>
#include "model.c"
int main(void) {{
    double x[{width}];
    for (int n = 0; scanf("%lf", x + n % {width}) == 1; n++)
        if (n % {width} == {width - 1})
            printf("%.17g\\n", (double)predict({arguments}));
    return 0;
}}
"""
    )
    command = [*compiler, "main.c", "-o", "main", *["-lm"] * ("-lm" in source)]
    built = subprocess.run(command, cwd=folder, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()[:2000]
    cells = " ".join("nan" if cell is None else str(cell) for row in rows for cell in row)
    ran = subprocess.run([folder / "main"], input=cells, capture_output=True, text=True, check=True)
    return np.array([float(word) for word in ran.stdout.split()])


def run_sql(expression, names, rows, column_type=""):
    """In SQLite, which has no types for dates and truth values."""
    stored = [
        [str(cell) if isinstance(cell, date | time) else cell for cell in row] for row in rows
    ]
    columns = ", ".join(f"{_quoted(name)} {column_type}" for name in names)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({columns})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", stored)
        found = database.execute(f"SELECT {expression} FROM t").fetchall()
    assert all(value is None or isinstance(value, float) for (value,) in found)
    return np.array([value for (value,) in found], dtype=float)


def run_duckdb(expression, names, rows, column_type=""):
    duckdb = pytest.importorskip("duckdb")
    settings = {"threads": 1, "enable_external_access": False}
    with closing(duckdb.connect(config=settings)) as database:
        database.execute(_table(names, rows, column_type))
        found = database.execute(f"SELECT {expression} FROM t ORDER BY line").fetchall()
    assert all(value is None or value == value for (value,) in found)
    return np.array([value for (value,) in found], dtype=float)


def run_postgresql(client, expression, names, rows, column_type=""):
    script = f"{_table(names, rows, column_type)}; SELECT {expression} FROM t ORDER BY line;"
    command = [*client, "-XAtq", "-v", "ON_ERROR_STOP=1", "-P", "null=NULL"]
    encoding = {"PGCLIENTENCODING": "UTF8"}
    ran = subprocess.run(command, input=script.encode(), capture_output=True, env=encoding)
    assert ran.returncode == 0, ran.stderr.decode()[:2000]
    assert b"NaN" not in ran.stdout
    return np.array([float(word.replace(b"NULL", b"nan")) for word in ran.stdout.split()])


def _table(names, rows, column_type):
    """Statements that fill a table t, whose types are by default those of each column's cells."""

    def literal(cell):
        return "NULL" if cell is None else _quoted(str(cell), "'")

    columns = ["line INTEGER"]
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        kinds = {type(cell) for cell in cells if cell is not None}
        own = next((sql for kind, sql in SQL_TYPES.items() if kind in kinds), "TEXT")
        columns.append(f"{_quoted(name)} {column_type or own}")
    values = (f"({line}, {', '.join(map(literal, row))})" for line, row in enumerate(rows))
    return f"CREATE TEMP TABLE t ({', '.join(columns)}); INSERT INTO t VALUES {', '.join(values)}"


def _quoted(text, mark='"'):
    return mark + text.replace(mark, mark * 2) + mark


def run_spreadsheet(jobs, folder):
    """For each name in `jobs`, the values of its (formula, rows), NaN for #N/A. One conversion."""
    need("soffice")
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.remove(book.active)
    for formula, rows in jobs.values():
        sheet = book.create_sheet()
        for line, row in enumerate(rows, start=2):
            for column, value in enumerate(row, start=1):
                sheet.cell(line, column, value)
            value = sheet.cell(line, len(row) + 1, _filled_down(formula, line)).coordinate
            # A saved cell has 15 digits, so read the value in two parts.
            sheet.cell(line, len(row) + 2, f"=TRUNC({value})")
            sheet.cell(line, len(row) + 3, f"={value}-TRUNC({value})")
    book.save(folder / "formulas.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "out", "formulas.xlsx"]
    subprocess.run(["soffice", profile, *convert], cwd=folder, capture_output=True, check=True)
    sheets = openpyxl.load_workbook(folder / "out" / "formulas.xlsx", data_only=True).worksheets
    return {
        name: np.array(
            [
                np.nan if whole == "#N/A" else float(whole) + float(part)
                for *_, whole, part in sheet.iter_rows(min_row=2, values_only=True)
            ]
        )
        for name, sheet in zip(jobs, sheets, strict=True)
    }


def _filled_down(formula, line):
    reference = r'"[^"]*"|(?<![\w.])([A-Z]+)2\b'
    return re.sub(reference, lambda found: f"{found[1]}{line}" if found[1] else found[0], formula)
