"""The summary leads with the answer, stays short, and states figures that new rows bear out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import polyridge
from polyridge.cli import main
from polyridge.summary.fit import summary_text


def figure(model, pattern):
    return float(re.search(pattern, str(model))[1])


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 1, "transform": {"x": "log", "y": "log"}},
        {"degree": 1, "transform": {"x": "log10", "y": "log10"}},
        {"degree": 1, "weights": "1/x^2"},
        {},
    ],
    ids=str,
)
def test_an_error_in_proportion_is_given_in_percent(options):
    x = np.geomspace(1, 1000, 300)
    y = 20 * x * (1 + np.random.default_rng(0).normal(0, 0.04, 300))
    model = polyridge.fit({"x": x, "y": y}, **options)
    # 300 rows give a standard deviation to 4%.
    assert figure(model, r"error of about ([\d.]+)% in y") == pytest.approx(4, rel=0.15)


def test_an_even_error_is_given_in_the_targets_units():
    x = np.linspace(1, 1000, 300)
    model = polyridge.fit(x, 20 * x + np.random.default_rng(0).normal(0, 4, 300))
    assert figure(model, r"error of about ([\d.]+) in y") == pytest.approx(4, rel=0.15)


def test_a_named_transform_says_how_far_below_the_mean_it_predicts():
    x = np.linspace(0, 1, 3000)
    y = np.exp(x + np.random.default_rng(0).normal(0, 0.7, 3000))
    model = polyridge.fit({"x": x, "y": y}, degree=1, transform={"y": "log"})
    right = 100 * (1 - np.exp(-(0.7**2) / 2))
    assert figure(model, r"lies (\d+)% below the mean") == pytest.approx(right, abs=2)
    assert figure(model, r"a factor of ([\d.]+)") == pytest.approx(np.exp(0.7), abs=0.1)


def test_rows_set_aside_are_named_with_both_errors():
    x = np.arange(20.0)
    y = x + np.random.default_rng(0).normal(0, 0.1, 20) + 30 * (x == 7)
    model = polyridge.fit(x, y, robust=True)
    assert "1 set aside (row 8)" in str(model) and model.warnings == []
    assert figure(model, r"error of about ([\d.]+)") < 0.2
    assert figure(model, r"the RMSE is (\d+\.\d+)") == pytest.approx(30 / 20**0.5, rel=0.05)


def test_a_table_leads_with_its_effects_and_keeps_the_search_for_verbose(tmp_path, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(size=(200, 25))).add_prefix("c")
    table["kind"] = rng.choice(["red", "green", "blue"], 200)
    table["y"] = 9 * table["c3"] - 5 * table["c7"] + rng.normal(0, 0.1, 200)
    table["y"] += table["kind"].map({"red": 1, "green": 0, "blue": -1})
    table.to_csv(tmp_path / "t.csv", index=False)
    main(["fit", str(tmp_path / "t.csv")])
    out, err = capsys.readouterr()
    assert len(out.splitlines()) <= 30 and err == "" and "held-out" not in out
    effects = re.findall(r"(\w+) +±([\d.]+)  (.*)", out)[:3]
    assert [(name, course.split()[0]) for name, _, course in effects[:2]] == [
        ("c3", "rises"),
        ("c7", "falls"),
    ]
    assert float(effects[0][1]) == pytest.approx(9 * table["c3"].std(), rel=0.05)
    assert effects[2][2] == "highest for red, lowest for blue"
    main(["fit", str(tmp_path / "t.csv"), "--verbose", "--no-nested"])
    assert "<- chosen" in capsys.readouterr().out


def test_a_short_summary_runs_no_further_search():
    x = np.random.default_rng(0).uniform(size=(60, 2))
    result = polyridge.fit(x, np.sin(3 * x[:, 0]) + x[:, 1], nested=False)._result
    lazy = replace(result, degree_table=pytest.fail, ranking=pytest.fail)
    assert "Expect an error" in summary_text(lazy)


@pytest.mark.parametrize("flicker", [0, 1e-3])
def test_a_dead_sensor_is_listed_as_the_worst(flicker):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"serial": np.repeat([f"S{n}" for n in range(40)], 6)})
    table["ref"] = np.tile(np.arange(6.0), 40)
    table["reading"] = 20 * table["ref"] + rng.normal(0, 0.05, 240)
    table.loc[table["serial"] == "S22", "reading"] = 3 + flicker * np.arange(6)
    text = str(polyridge.fit_each(table, by="serial", degree=1, eta=0))
    assert re.search(r"S\d+", text)[0] == "S22" and len(text.splitlines()) <= 30
