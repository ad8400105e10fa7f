"""Recoveries and the limits of detection, against the standard, closed forms and simulation."""

import json

import built
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import t

import polyridge
from polyridge import DataError, FitWarning
from polyridge.cli import main

LINE = {"degree": 1, "eta": 0, "nested": False}
X = np.repeat([0.0, 1, 2, 5, 10, 20, 50], 2)


def standards(seed=0, sign=1):
    noise = 0.3 + 0.04 * X
    y = sign * (5 + X) + np.random.default_rng(seed).normal(0, noise)
    return pd.DataFrame({"x": X, "w": noise**-2.0, "y": y})


def test_din_32645_gives_its_published_limits(data, tmp_path, capsys):
    model = polyridge.fit(data / "calibration/din32645.csv", **LINE)
    found = model.limits(alpha=0.01, beta=0.01)
    assert_allclose(list(found.values()), [0.0698, 0.1329, 0.212], atol=6e-5)
    model.save(path := str(tmp_path / "m.json"))
    assert main(["limits", path, "--alpha", "0.01", "--beta", "0.01", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == found


@pytest.mark.parametrize("sign", [1, -1])
def test_a_lines_limits_solve_the_textbooks_equations(sign):
    y = standards(sign=sign).y
    slope, intercept = np.polyfit(X, y, 1)
    s = np.sqrt(np.square(y - intercept - slope * X).sum() / 12) / abs(slope)

    def half(x, risk):
        return t.isf(risk, 12) * s * np.sqrt(1 / 3 + 1 / 14 + (x - X.mean()) ** 2 / X.var() / 14)

    decision, detection, least = polyridge.fit(X, y, **LINE).limits(0.02, 0.1, 4, 3).values()
    expected = half(0, 0.02), decision + half(detection, 0.1), 4 * half(least, 0.01)
    assert_allclose([decision, detection, least], expected, rtol=1e-10)


def test_the_risks_hold_on_a_weighted_line():
    """Each calibration's true risks are known from the normal distribution, and are averaged."""
    from scipy.special import ndtr

    risks = []
    for seed in range(100):
        model = polyridge.fit(standards(seed), "y", weights="w", **LINE)
        decision, detection, _ = model.limits(alpha=0.05, beta=0.1).values()
        critical = model.predict([decision])[0] - 5
        risks.append(
            [ndtr(-critical / 0.3), ndtr((critical - detection) / (0.3 + 0.04 * detection))]
        )
    # The means of 100 have standard errors of about 0.005 and 0.006.
    assert_allclose(np.mean(risks, axis=0), [0.05, 0.1], atol=0.015)


def test_a_curves_limits_meet_its_own_band():
    table = standards().assign(y=lambda own: 3 * np.sqrt(own.y))
    model = polyridge.fit(table[["x", "y"]], degree=2, eta=0, transform={"x": "asinh", "y": "log"})
    decision, detection, _ = model.limits().values()
    critical = model.interval([0], 0.9).upper
    assert_allclose(
        [model.predict([decision]), model.interval([detection], 0.9).lower], [critical] * 2
    )


def test_a_curve_that_turns_has_the_limits_of_its_first_rise():
    y = X * (1 - X / 30) + np.random.default_rng(0).normal(0, 0.1, len(X))
    with pytest.warns(FitWarning, match="turns"):
        found = polyridge.fit(X, y, degree=2, eta=0).limits()
    assert 0.1 < found["decision"] < found["detection"] < found["quantification"] < 1


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"weights": "1/x^2"}, "leave a blank no noise"),
        ({"transform": {"x": "log"}}, "no value for a blank"),
        ({"features": ["x", "w"]}, "one feature"),
        ({"extrapolation": "constant"}, "level from the blank"),
        ({"degree": 0}, "level from the blank"),
    ],
)
def test_standards_that_support_no_limits_say_why(settings, words):
    model = polyridge.fit(standards()[2:], "y", **LINE | {"features": ["x"]} | settings)
    with pytest.raises(DataError, match=words):
        model.limits()


def test_a_set_gives_each_models_limits_and_says_which_lack_some(tmp_path, capsys):
    good = standards()[["x", "y"]]
    noisy, dead = (good.assign(y=s * good.x + 12 * (-1) ** good.index) for s in (1, 0))
    table = pd.concat([good, noisy, dead], keys=["good", "noisy", "dead"], names=["run"])
    models = polyridge.fit_each(table.reset_index("run"), "y", by="run", **LINE)
    with pytest.warns(FitWarning) as said:
        found = models.limits()
    assert found["good", "y"] == models["good", "y"].limits()
    assert found["noisy", "y"]["quantification"] is None is found["dead", "y"]["decision"]
    assert "no quantification limit" in " ".join(str(own.message) for own in said)
    models.save(path := str(tmp_path / "set.json"))
    assert main(["limits", path, "--json"]) == 0
    assert (
        json.loads(capsys.readouterr().out)["models"][0]["detection"]
        == found["good", "y"]["detection"]
    )


@pytest.mark.parametrize("by", [[], ["--by", "run"]])
def test_residuals_hold_each_standards_recovery(tmp_path, by):
    table, paths = standards().assign(run="A"), [str(tmp_path / n) for n in ("t.csv", "r.csv")]
    table.to_csv(paths[0], index=False)
    flags = ["--target", "y", "--features", "x", "--degree", "1", "--eta", "0", "--residuals"]
    assert main(["fit", paths[0], *flags, paths[1], *by]) == 0
    slope, intercept = np.polyfit(X, table.y, 1)
    found, back = pd.read_csv(paths[1]), (table.y - intercept) / slope
    assert_allclose(found.back_calculated, back)
    assert_allclose(found.recovery, 100 * back / table.x.replace(0, np.nan))


def test_the_worst_recovery_is_saved(tmp_path):
    built.rising_curve().save(tmp_path / "m.json")
    model, table = polyridge.load(tmp_path / "m.json"), built.curve_table()
    percent = 100 * model.invert_rows(table)["solution"] / table.x
    worst, row = model._result.worst_recovery, (percent - 100).abs().idxmax()
    assert (worst.row, worst.recovery) == (row + 1, pytest.approx(percent[row]))


def test_the_command_gives_the_curves_own_band(tmp_path):
    model, paths = polyridge.fit(X, standards().y, **LINE), [str(tmp_path / n) for n in "mxo"]
    model.save(paths[0])
    (tmp_path / "x").write_text("x\n0\n7\n")
    assert main(["predict", *paths[:2], "--band", "confidence", "--output", paths[2]]) == 0
    assert_allclose(
        pd.read_csv(paths[2])[["lower", "upper"]].T, model.interval([0, 7], band="confidence")
    )
