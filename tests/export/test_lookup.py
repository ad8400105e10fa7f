"""Lookup tables, compiled strictly and run at every input."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from export import runners

import polyridge
from polyridge.errors import DataError

STRICT = [*runners.GCC, "-Wconversion", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
QUICK = {"eta": 0, "nested": False, "cv": 2}
EXTREMES = [-(2**31), -1, 2**31 - 1]


def run_integers(source, codes, folder):
    runners.need("gcc")
    (folder / "main.c").write_text(
        f"""{source}
#include <stdio.h>
int main(void) {{
    for (long x; scanf("%ld", &x) == 1;) printf("%ld\\n", (long)predict((int32_t)x));
    return 0;
}}
"""
    )
    subprocess.run([*STRICT, "main.c", "-o", "main"], cwd=folder, check=True)
    given = " ".join(map(str, codes))
    ran = subprocess.run([folder / "main"], input=given, capture_output=True, text=True, check=True)
    return np.array(ran.stdout.split(), dtype=np.int64)


def stated(source):
    """The entries and the worst error."""
    found = re.search(r"has (\d+) entries.*Worst error: (\S+)", source, re.S)
    return int(found[1]), float(found[2])


def thermistor():
    """10 kΩ with B = 3950, in a divider with 10 kΩ, on a 12-bit converter."""
    celsius = np.arange(-40, 126, 2.5)
    ohms = 1e4 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    return pd.DataFrame({"code": np.rint(4095 * ohms / (ohms + 1e4)), "celsius": celsius})


@pytest.mark.parametrize("inverse", [False, True])
def test_a_thermistor_meets_its_stated_error_at_every_code(inverse, tmp_path):
    table, codes = thermistor(), np.arange(4096)
    inside = codes[int(table.code.min()) + 1 : int(table.code.max())]
    if inverse:
        model = polyridge.fit(table[["celsius", "code"]], degree=9, **QUICK)
        exact = np.array([model.invert(code)[0].x for code in inside[::7]])
    else:
        model = polyridge.fit(table, degree=11, **QUICK)
        exact = model.predict(inside.astype(float))
    source = model.export("c", lookup=0.05, scale=100, inverse=inverse)
    assert not re.search(r"float|double", source.split("*/")[1])
    found = run_integers(source, [*codes, *EXTREMES], tmp_path)
    n_entries, worst = stated(source)
    assert (
        0.045 < np.abs(found[inside[:: 7 if inverse else 1]] / 100 - exact).max() <= worst <= 0.05
    )
    assert list(found[-3:]) == [found[0], found[0], found[4095]] and n_entries < 45


@pytest.mark.parametrize("float32", [False, True])
def test_a_parabola_takes_the_fewest_entries_that_any_table_can(float32, tmp_path):
    x = np.linspace(0, 10, 21)
    source = polyridge.fit(x, x * x, degree=2, **QUICK).export("c", lookup=0.01, float32=float32)
    # The best line over a width w misses x² by w²/8, so that 10 / √0.08 = 35.4 lines are needed.
    n_entries, worst = stated(source)
    assert n_entries == 37
    grid, real = np.linspace(0, 10, 9973), "float" if float32 else "double"
    rows = np.r_[grid, -5, np.inf, np.nan][:, None]
    found = runners.run_c(source, rows, tmp_path, real, STRICT)
    assert np.abs(found[:-3] - grid**2).max() <= worst <= 0.01
    np.testing.assert_array_equal(found[-3:], [found[0], found[-4], np.nan])


def test_a_converter_of_24_bits_does_not_overflow(tmp_path):
    x = np.linspace(-(2**23), 2**23, 30).round()
    model = polyridge.fit(x, x / 20 + (x / 1e6) ** 2, degree=2, **QUICK)
    source = model.export("c", lookup=0.5, scale=1000)
    codes = np.random.default_rng(0).integers(-(2**23), 2**23, 5000)
    found = run_integers(source, [*codes, *EXTREMES], tmp_path)[:-3]
    assert np.abs(found / 1000 - model.predict(codes.astype(float))).max() <= 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lookup": 0.001, "scale": 100}, "scale of at least 500"),
        ({"lookup": 1, "scale": 1e8}, "overflow"),
        ({"scale": 100}, "lookup.0.02"),
        ({"lookup": 1, "scale": 10, "float32": True}, "only integers"),
        ({"lookup": 1e-9}, "larger error"),
        ({"lookup": 1, "to": "sql"}, "only in C"),
        *(({"lookup": own}, "above 0") for own in (0, -1, np.nan, np.inf, "1", True)),
    ],
)
def test_what_cannot_be_had_is_refused(options, message):
    model = polyridge.fit(thermistor(), degree=3, **QUICK)
    with pytest.raises(DataError, match=message):
        model.export(**{"to": "c", **options})
