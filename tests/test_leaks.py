"""Nothing that is saved holds a training value, but for the ends of ranges and for named rows.

The values are random to the last bit, so one that turns up, on any scale, was copied from its row.
"""

import copy
import pickle
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import polyridge
from polyridge import DataError, PolynomialRidge

pytestmark = pytest.mark.filterwarnings("ignore::polyridge.FitWarning")

SCALES = [np.positive, np.log, np.log10, np.sqrt, np.reciprocal]
NUMBER = re.compile(rb"\d+\.\d+(?:[eE][-+]?\d+)?")
# Among some 10^5 numbers and 10^3 values, chance matches none this closely.
CLOSE = 1e-11


def curve(shape, n_rows, noise=0.02, x=lambda u: 1 + 9 * u):
    random = np.random.default_rng(0)
    x = x(random.uniform(size=n_rows))
    return pd.DataFrame({"x": x, "y": shape(x) + noise * random.normal(size=n_rows)})


def staff(n_rows):
    random = np.random.default_rng(1)
    age, hours = random.uniform(20, 65, n_rows), random.lognormal(3, 1, n_rows)
    town = random.choice(["Ayr", "Ely", "Rye"], n_rows)
    level = 10 + (age > 40) + 0.5 * np.log(hours) + 0.3 * (town == "Ely")
    salary = np.exp(level + 0.02 * random.normal(size=n_rows))
    hours[::11] = np.nan
    return pd.DataFrame({"age": age, "hours": hours, "town": town, "y": salary})


def with_gross_row(table):
    return table.assign(y=table["y"].mask(table.index == 7, 1000 * table["y"]))


def fanning(n_rows):
    table, noise = curve(lambda x: 50 + x, n_rows, 0), np.random.default_rng(2).normal(size=n_rows)
    return table.assign(y=table["y"] + 0.02 * table["x"] ** 2 * noise)


CASES = {
    "line": (curve(lambda x: 2 * x, 9), {}),
    "logarithm": (curve(lambda x: 9 + np.log(x), 25, 0.001, lambda u: 1000**u), {}),
    "kink": (curve(lambda x: 1 + abs(x - 4), 60), {}),
    "gross row": (with_gross_row(curve(np.sqrt, 30)), {}),
    "varying noise": (fanning(301), {"max_degree": 3, "noise": "varying"}),
    "test rows": (curve(np.sqrt, 30), {"max_degree": 3, "test": curve(np.sqrt, 30)}),
    "pieces": (curve(lambda x: 1 + abs(x - 4), 60), {"pieces": "auto", "max_degree": 2}),
    "tolerance": (curve(np.sqrt, 60, 0), {"tolerance": 0.01}),
    "uncertainties": (curve(np.sqrt, 12).assign(s=lambda t: 0.01 * t["y"]), {"uncertainty": "s"}),
    "short table": (staff(31), {"penalty": "adaptive", "missing": "fill"}),
    "raw table": (staff(101), {"nested": False}),
    "long curve": (curve(np.sqrt, 5200), {"max_degree": 3}),
}


def leaked(content, table):
    """The cells, less each column's ends, that are found as bytes or as printed numbers."""
    raw = [np.frombuffer(content, "<f8", (len(content) - at) // 8, at) for at in range(8)]
    swapped = [each.view(">f8") for each in raw]  # As pickle writes a Python float.
    with np.errstate(invalid="ignore"):
        numbers = np.concatenate([[*map(float, NUMBER.findall(content))], *raw, *swapped])
    numbers, found = np.append(np.sort(np.abs(numbers[np.isfinite(numbers)])), np.inf), set()
    for name, column in table.select_dtypes("number").items():
        inner = column[(column > column.min()) & (column < column.max())]
        for scale in SCALES:
            values = np.abs(scale(inner.to_numpy()))
            nearest = numbers[numbers.searchsorted(values * (1 - CLOSE))]
            found |= {(name, row + 1) for row in inner.index[nearest <= values * (1 + CLOSE)]}
    return found


@pytest.mark.parametrize("case", CASES)
def test_a_model_leaves_its_rows_behind(case, tmp_path):
    table, options = CASES[case]
    model = polyridge.fit(table, "y", **options)
    model.save(tmp_path / "model.json")
    saved = {"file": (tmp_path / "model.json").read_bytes(), "pickle": pickle.dumps(model)}
    for to in "python", "c", "excel", "sql", "latex":
        with suppress(DataError):  # A formula may be too long for a spreadsheet.
            saved[to] = model.export(to).encode()
    kept = table.drop(index=np.array(model.set_aside, dtype=int) - 1)
    worst = model._result.worst_recovery
    named = {("x", worst.row)} if worst else set()
    for form, content in saved.items():
        assert leaked(content, kept) <= named, form
    assert len(saved["pickle"]) < 1.5 * len(saved["file"])


def test_a_set_leaves_its_rows_behind():
    table = staff(60)[["age", "town", "y"]]
    models = polyridge.fit_each(table, "y", by="town", max_degree=2)
    named = {("age", model._result.worst_recovery.row) for model in models.values()}
    for _, own in table.groupby("town"):
        assert leaked(pickle.dumps(models), own) <= named


@pytest.mark.parametrize("n_rows", [90, 6000])
def test_only_an_estimator_between_batches_keeps_rows(n_rows):
    table = staff(n_rows).dropna()
    X, y = table.drop(columns="y"), table["y"]
    estimator = PolynomialRidge(max_degree=2).partial_fit(X, y)
    assert len(leaked(pickle.dumps(estimator), table)) > n_rows
    assert not leaked(pickle.dumps(estimator.model_), table)
    assert not leaked(pickle.dumps(estimator.fit(X, y)), table)


def test_a_copy_keeps_the_rows_that_a_report_draws():
    model = polyridge.fit(CASES["line"][0])
    for again in copy.copy(model), copy.deepcopy(model):
        assert len(again._result.train_sample) == 9
