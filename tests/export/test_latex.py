"""The LaTeX export says what the model computes, and typesets."""

import re
import subprocess
from datetime import datetime

import numpy as np
import pytest
from export import cases, runners

import polyridge

# From the mathematics to Python, in order.
READING = [
    (r"\\frac\{(.*)\}\{(.*)\}", r"(\1) / (\2)"),
    (r"\[\\text\{(\w+)\} = \\text\{(\w+)\}\]", r"(\1 == '\2')"),
    (r"\\text\{(\w+)\} \\text\{ was never seen\}", rf"\1 == '{cases.UNSEEN}'"),
    (r"\\text\{(\w+)\}", r"\1"),
    (r" \\cdot 10\^\{(-?\d+)\}", r"e\1"),
    (r"\\tilde\{x\}", "near"),
    (r"_\{(\d+)\}", r"_\1"),
    (r"\^\{(\d+)\}", r"**\1"),
    (r"\\le", "<="),
    (r"\\,", "*"),
    (r"\\(min|max)", r"\1"),
    (r"\[([^]]*)\]", r"(\1)"),
]


def evaluate(text, values):
    body = text.split("\\begin{align*}\n")[1].split("\n\\end{align*}")[0]
    rows = [row for row in body.replace(" \\\\\n&\\quad", "").split(" \\\\\n") if " &= " in row]
    # The result comes first, then what it needs.
    for row in [*rows[1:], rows[0]]:
        for pattern, replacement in READING:
            row = re.sub(pattern, replacement, row)
        name, expression = row.split(" &= ")
        values[name] = eval(expression, values)
    return values[name]


@pytest.mark.parametrize(
    "name", ["two-feature cubic", "category and date", "degree 20", "pieces", "short"]
)
@pytest.mark.parametrize("extrapolation", ["linear", "continue", "constant"])
def test_the_mathematics_gives_the_predictions(name, extrapolation):
    case = cases.synthetic(f"{name}, {extrapolation}")
    text, found = case.model.export("latex"), []
    for row in case.rows:
        cells = [runners.days(cell) if isinstance(cell, datetime) else cell for cell in row]
        values = dict(zip(case.model.features, cells, strict=True))
        found.append(np.nan if None in row else evaluate(text, values))
    case.check(found)


def test_special_characters_are_escaped():
    table = cases.numbers(1).rename(columns={"x0": "50% & $#{_}^~\\\n"})
    text = polyridge.fit(table, degree=1, eta=0).export("latex")
    escaped = r"50\% \& \$\#\{\_\}\textasciicircum{}\textasciitilde{}\textbackslash{}"
    assert rf"\text{{{escaped}\textbackslash{{}}n}}" in text


def test_it_typesets(tmp_path):
    runners.need("pdflatex")
    names = ["odd names", "odd levels", "category and date, error", "degree 60", "degree 0"]
    names += [*cases.BUILT, "log10 and both logistic scales"]
    names += ["transforms, error", "15 pieces", "short, with levels and blanks", "target's sqrt-6"]
    names += ["blanks filled by regression, error"]
    body = "".join(cases.synthetic(name).model.export("latex") for name in names)
    # Other scripts take a Unicode engine, which pdflatex is not.
    body = re.sub("[温度]", "o", body)
    page = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stdout[-1500:]
