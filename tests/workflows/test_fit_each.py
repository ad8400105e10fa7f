"""Sets of models. The truth is each level's rows fitted alone, or the curves that made them."""

import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import polyridge
from polyridge import DataError, FitWarning
from polyridge.cli import main
from polyridge.workflows.reading.passes import Passes
from polyridge.workflows.sets import levels

pytestmark = pytest.mark.filterwarnings("ignore::polyridge.FitWarning")
SAMPLE = Path(__file__).resolve().parents[1] / "samples" / "set_v2"


def production(n_sensors=3, n_points=14):
    """The sensors' rows take turns, as on a bench that steps through its set points."""
    rng = np.random.default_rng(5)
    unit, x = np.tile(np.arange(n_sensors), n_points), np.repeat(range(1, n_points + 1), n_sensors)
    a = 2 + unit + (1 + unit / 10) * x + 0.05 * x**2 + rng.normal(0, 0.01, len(x))
    b = 50 - unit - 2 * x + rng.normal(0, 0.01, len(x))
    return pd.DataFrame({"x": x * 1.0, "A": a, "B": b, "serial": 1001 + unit})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    production().to_csv("run.csv", index=False)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"degree": 2, "eta": 0, "weights": "1/x"},
        {"transform": {"x": "sqrt", "A": "log"}},
        {"transform": "auto", "max_degree": 3},
        {"tolerance": 0.1},
        {"pieces": [7.5], "max_degree": 2},
        {"monotone": "increasing", "max_degree": 3},
        {"time": "x"},
        {"test_size": 0.25, "cv": 3},
        {"robust": True, "missing": "fill"},
        {"max_terms": 2},
    ],
    ids=str,
)
def test_each_model_is_that_of_its_rows_alone(settings):
    settings = {"penalty": "smooth"} | settings
    table = production(2).drop(columns="B")
    models = polyridge.fit_each(table, by="serial", **settings)
    assert list(models) == [("1001", "A"), ("1002", "A")]
    predicted = models.predict(table)
    for serial, rows in table.groupby("serial"):
        alone = polyridge.fit(rows[["x", "A"]], **settings)
        own = models[str(serial), "A"]
        assert (own.degree, own.nested, own.test) == (alone.degree, alone.nested, alone.test)
        assert_array_equal(predicted[rows.index], alone.predict(rows))
        assert own.max_error.row == rows.index[alone.max_error.row - 1] + 1


def test_no_target_is_a_feature_of_another():
    table = production(1).drop(columns="serial")
    models = polyridge.fit_each(table, ["A", "B"], transform={"A": "log"})
    assert [(key, m.features, m.transforms) for key, m in models.items()] == [
        ((None, "A"), ["x"], {"A": "log"}),
        ((None, "B"), ["x"], None),
    ]
    assert_allclose(models.predict(table[["x"]]), table[["A", "B"]], atol=0.05)
    with pytest.raises(TypeError):
        models[None, "C"] = models[None, "A"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"targets": ["A", "B"], "features": ["x", "B"]}, "'B' is a target"),
        ({"targets": "A", "by": "serial", "groups": "serial"}, "can have no role"),
        ({"targets": "serial", "by": "serial"}, "cannot be their target"),
        ({"targets": "A", "by": "B"}, "one row for each model"),
        ({"targets": "A", "by": "serail"}, "Did you mean 'serial'"),
        ({"targets": "A", "by": np.ones(42)}, "names of the table's columns"),
        ({"targets": []}, "names of the table's columns"),
        ({"targets": "A", "by": "serial", "features": "x", "tolerance": 1e-9}, "No model could"),
    ],
)
def test_wrong_calls_are_refused(arguments, words):
    with pytest.raises(DataError, match=words):
        polyridge.fit_each(production(), **arguments | {"max_degree": 3})


def test_a_level_that_fails_is_reported_by_its_row_in_the_whole_table():
    table = production().astype({"serial": object})
    table.loc[22, "x"], table.loc[0, "serial"] = -1, None
    with pytest.warns(FitWarning) as caught:
        models = polyridge.fit_each(table, "A", by="serial", features="x", transform={"x": "log"})
    assert models.levels == ["1003", "1001"] and "data row 23 " in models.failures["1002", "A"]
    said = " ".join(str(each.message) for each in caught)
    assert "serial 1002: No model was fitted" in said and "1 row with no 'serial'" in said
    with pytest.warns(FitWarning, match="no model for serial 1002"):
        predicted = models.predict(table)
    assert_array_equal(np.isnan(predicted), ~table.serial.isin([1001, 1003]))


def test_readings_and_warnings_do_not_grow_with_the_levels(tmp_path, monkeypatch):
    readings, real = [], Passes.run

    def counting(self, label, pieces, work, merge):
        readings.extend(p for p in pieces if not isinstance(p, levels._HeldPiece))
        return real(self, label, pieces, work, merge)

    monkeypatch.setattr(Passes, "run", counting)
    found = []
    for n_sensors in 6, 30:
        table = production(n_sensors).drop(columns="B")
        table.loc[: n_sensors * 3 // 2, "A"] = np.nan
        table.to_csv(tmp_path / "run.csv", index=False)
        readings.clear()
        models = polyridge.fit_each(tmp_path / "run.csv", by="serial", degree=2, eta=0)
        assert all("Left out" in str(model.warnings) for model in models.values())
        found.append((len(readings), sum("Left out" in said for said in models.warnings)))
    assert found == [(2, 1), (2, 1)]


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr(levels, "MAX_SET_LEVELS", 2)
    with pytest.raises(DataError, match="more than 2 levels"):
        polyridge.fit_each(production(), "A", by="serial")


def test_test_rows_and_scores_go_to_their_own_level():
    table = production()
    test = table[table.serial != 1002].assign(A=lambda t: t.A + (t.serial - 1000))
    models = polyridge.fit_each(table, ["A", "B"], by="serial", test=test)
    assert models["1002", "A"].test is None and "no test rows for serial 1002" in models.warnings[0]
    scores = models.score(test)
    assert list(scores) == [(level, own) for level in ("1001", "1003") for own in "AB"]
    for level, offset in ("1001", 1), ("1003", 3):
        assert_allclose([models[level, "A"].test.rmse, scores[level, "A"].rmse], offset, rtol=0.01)


def test_a_dask_table_gives_the_same_models():
    frames, table = pytest.importorskip("dask.dataframe"), production()
    split = frames.from_pandas(table, npartitions=4)
    here, there = (polyridge.fit_each(own, "A,B", by="serial") for own in (table, split))
    assert_array_equal(here.predict(table), there.predict(split))
    assert [m.max_error for m in here.values()] == [m.max_error for m in there.values()]


def test_a_set_survives_its_file_and_a_pickle(tmp_path):
    table = production()
    table.loc[table.serial == 1002, "B"] = np.nan
    models = polyridge.fit_each(table, ["A", "B"], by="serial")
    models.save(tmp_path / "set.json")
    assert b"FitResult" not in pickle.dumps(models)
    for again in polyridge.load(tmp_path / "set.json"), pickle.loads(pickle.dumps(models)):
        assert (list(again), list(again.failures)) == (list(models), [("1002", "B")])
        assert (str(again), again.warnings) == (str(models), models.warnings)
        assert_array_equal(again.predict(table), models.predict(table))
        assert_allclose(again.interval(table), models.interval(table), rtol=1e-9)


def test_the_sample_file_opens_whole():
    models, rows = polyridge.load(SAMPLE / "set.json"), pd.read_csv(SAMPLE / "predicted.csv")
    assert list(models.failures) == [("1002", "B")]
    columns = models.predict(rows), *models.interval(rows)
    for found, name in zip(columns, ["prediction", "lower", "upper"], strict=True):
        assert_allclose(found, rows[[f"{name}_A", f"{name}_B"]], rtol=1e-12)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.pop("by"),
        lambda file: file.update(by=None),
        lambda file: file.update(models=[]),
        lambda file: file.update(warnings=[1]),
        lambda file: file["models"].append(file["models"][0]),
        lambda file: file["models"][1]["model"].pop("lower"),
        lambda file: file["failures"][0].pop("reason"),
    ],
)
def test_a_damaged_set_is_refused(damage, tmp_path):
    file = json.loads((SAMPLE / "set.json").read_text())
    damage(file)
    (tmp_path / "set.json").write_text(json.dumps(file))
    with pytest.raises(DataError, match="is damaged"):
        polyridge.load(tmp_path / "set.json")


def test_the_commands_on_a_set(run):
    fitted = run("fit run.csv --by serial --targets A,B --save s.json --residuals r.csv --json")
    keys = [(own["level"], own["target"]) for own in json.loads(fitted.out)["models"]]
    assert keys == [(str(serial), own) for serial in (1001, 1002, 1003) for own in "AB"]
    rows, residuals = (
        pd.read_csv(io.StringIO(run("predict s.json run.csv").out)),
        pd.read_csv("r.csv"),
    )
    assert_allclose(rows[["prediction_A", "prediction_B"]], rows[["A", "B"]], atol=0.04)
    assert_allclose(residuals.residual_B, rows.B - rows.prediction_B, atol=1e-12)
    scored = json.loads(run("score s.json run.csv --json").out)["models"]
    assert_allclose(scored[1]["rmse"], np.sqrt(np.mean(residuals.residual_B[::3] ** 2)))
    solved = json.loads(run("invert s.json 38 --level 1003.0 --target b --json").out)
    assert_allclose(solved["solutions"][0]["x"], 5, atol=0.01)
    assert "--level 1001" in run("export s.json --to c --target A", 2).err
    assert "no level '7'" in run("extremes s.json --level 7", 2).err
    assert "not both" in run("fit run.csv --target A --targets A,B", 2).err
    run("fit run.csv --target A --features x --save one.json")
    assert "no levels" in run("export one.json --to c --level 1001", 2).err


def test_a_set_is_drawn_with_its_failures(run):
    table = production().drop(columns="B")
    table.loc[table.serial == 1002, "A"] = np.nan
    table.to_csv("run.csv", index=False)
    run("fit run.csv --by serial --save s.json --report page.html --plot fit.svg")
    polyridge.load("s.json").report("loaded.html")
    for name in "page.html", "loaded.html":
        assert "serial 1002: No model was fitted" in Path(name).read_text()
    assert Path("fit.svg").read_text().startswith("<svg")


def test_the_table_of_coefficients_gives_the_predictions(run):
    table = production().drop(columns="B").astype({"serial": str}).replace("1002", "=SUM(1,2)")
    table.loc[table.serial == "1003", "A"] = 3 + table.x
    table.to_csv("run.csv", index=False)
    run("fit run.csv --by serial --coefficients c.csv --residuals r.csv")
    rows, predicted = pd.read_csv("c.csv"), pd.read_csv("r.csv").prediction
    assert rows.level.tolist() == ["1001", "'=SUM(1,2)", "1003"] and set(rows.degree) == {2}
    coefficients = rows.filter(like="coef(").to_numpy()
    for at, own in enumerate(coefficients):
        assert_allclose(np.polyval(own[::-1], table.x[at::3]), predicted[at::3], rtol=1e-11)
    assert rows[["min(x)", "max(x)"]].to_numpy().tolist() == [[1, 14]] * 3


def test_the_table_of_one_model_in_pieces_with_transforms(run):
    production(1).to_csv("run.csv", index=False)
    shape = "--transform x=reciprocal --transform A=log --pieces 5 --max-degree 3 --json"
    run(f"fit run.csv --target A --features x {shape} --coefficients c.csv --residuals r.csv")
    pieces, rows = pd.read_csv("c.csv"), pd.read_csv("r.csv")
    assert pieces.equation_for.tolist() == ["log(A)"] * 2
    assert pieces[["min(x)", "max(x)"]].to_numpy().tolist() == [[1, 5], [5, 14]]
    own = pieces.filter(like="coef(").to_numpy()[(rows.x > 5).to_numpy(int)]
    assert_allclose(np.exp(np.polyval(own.T[::-1], 1 / rows.x)), rows.prediction, rtol=1e-9)


@pytest.mark.parametrize("name", ["sensors.csv", "sensors_numbered.csv"])
def test_the_production_run(run, data, name):
    path = data / "calibration" / name
    assert "24 fitted" in run(f"fit {path} --by serial --save s.json").out
    rows = list(csv.DictReader(io.StringIO(run(f"predict s.json {path}").out)))
    assert len(rows) == 144
    assert max(abs(float(row["prediction"]) - float(row["reading"])) for row in rows) < 0.05
