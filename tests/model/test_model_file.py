"""A saved model comes back whole, in this release and every later one."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import wavy

import polyridge
from polyridge.terms.kinds import KINDS

SAMPLE = Path(__file__).parents[1] / "samples" / "model_v1.json"
EVERY_FACTOR = SAMPLE.parent / "model_v3" / "model.json"
TEXT = {"name": "site", "kind": "text", "levels": ["a", "b"]}


@pytest.mark.parametrize("n_features", [1, 6])
def test_a_round_trip_changes_no_bit(tmp_path, n_features):
    X, y = wavy(200, n_features)
    model = polyridge.fit(1e6 + X, y, degree=4, test_size=0.2)
    model.save(tmp_path / "first.json")
    loaded = polyridge.load(tmp_path / "first.json")
    new = 1e6 + 1.2 * X
    assert_array_equal(loaded.predict(new), model.predict(new))
    assert_array_equal(loaded.interval(new), model.interval(new))
    assert loaded._result.summary() == model._result.summary()
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_format_version_1_still_opens():
    """The sample is the least-squares plane through the rows of model_v1.csv."""
    table = np.genfromtxt(SAMPLE.with_suffix(".csv"), delimiter=",", dtype=None, names=True)
    days = table["day"].astype("datetime64[D]").astype(float)
    terms = np.column_stack(
        [np.ones(len(days)), table["dose"], days - 20_000, table["site"] == "b"]
    )
    right = terms @ np.linalg.lstsq(terms, table["response"])[0]
    model = polyridge.load(SAMPLE)
    assert_allclose(model.predict(SAMPLE.with_suffix(".csv")), right, rtol=1e-12)
    assert model.inputs == ["dose", "day", "site=b"] and len(model.importance) == 3
    lower, upper = model.interval(SAMPLE.with_suffix(".csv"), band="confidence")
    variance = np.sum((right - table["response"]) ** 2) / 4
    leverage = (terms @ np.linalg.pinv(terms)).diagonal()
    # 2.776445 is Student's t for 95% and four degrees of freedom.
    assert_allclose((upper - lower) / 2, 2.776445 * np.sqrt(variance * leverage), rtol=1e-6)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 4}, "newer.*Upgrade"),
        ({"target_transform": "log"}, "target_transform: no such key"),
        ({"colour": "red"}, "colour: no such key"),
        ({"train": {"rmse": 1, "r2": 0, "mae": 1}}, "train.mae: no such key"),
        ({"features": [{"name": "a", "kind": "number"}] * 3}, "same name"),
        ({"features": [TEXT | {"shares": [0.9, 0.9]}]}, "do not add up to 1"),
        ({"features": [TEXT | {"shares": [1.5, -0.5]}]}, "shares"),
        ({"version": "1"}, "damaged"),
        ({"format": "other"}, "not a polyridge model"),
        ({"chebyshev_coefficients": [1, 2]}, "must hold 4 values"),
        ({"chebyshev_coefficients": [1, 2, 3, float("nan")]}, "chebyshev_coefficients.3"),
        ({"powers": [[0, 0, 0], [2, 0, 0], [0, 1, 0], [0, 0, 1]]}, "a term is missing"),
        ({"lower": [9, 9e9, 9]}, "range ends before"),
        ({"features": [{"name": "a", "kind": "text"}]}, "levels of 'a'"),
        ({"extrapolation": "cubic"}, "extrapolation"),
        (
            {"uncertainty": {"sigma": 1, "residual_freedom": 1, "columns": 4, "factor": "AAAA"}},
            "factor",
        ),
        (
            {
                "uncertainty": {
                    "sigma": 1,
                    "residual_freedom": 1,
                    "columns": 4,
                    "factor": "AAAAAAAA8D8=",
                }
            },
            "factor",
        ),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, words):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(polyridge.DataError, match=words):
        polyridge.load(tmp_path / "model.json")


@pytest.mark.parametrize("key", json.loads(SAMPLE.read_text()))
def test_every_key_is_required(tmp_path, key):
    document = json.loads(SAMPLE.read_text())
    del document[key]
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(polyridge.DataError, match=r"model\.json"):
        polyridge.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    "content", [b"", b"x,y\n1,2\n", SAMPLE.read_bytes()[:400], b"{\xff", b"[{}]"]
)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(polyridge.DataError, match=r"damaged|not a polyridge model"):
        polyridge.load(tmp_path / "model.json")


def test_format_version_3_gives_its_recorded_answers():
    model, rows = polyridge.load(EVERY_FACTOR), pd.read_csv(EVERY_FACTOR.with_name("predicted.csv"))
    assert {own["kind"] for own in json.loads(EVERY_FACTOR.read_text())["factors"]} == set(KINDS)
    found = {"prediction": model.predict(rows), **model.interval(rows)._asdict()}
    for name, values in (found | model.explain(rows)).items():
        assert_allclose(values, rows[name], rtol=1e-10, atol=1e-12)


def changed(path, place, value):
    document = inner = json.loads(path.read_text())
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        (["factors", 0, "degree"], 10**9, "'chebyshev' is impossible"),
        (["factors", 0, "tangent"], "half", "'chebyshev' is impossible"),
        (["factors", 0, "variable"], -1, "'chebyshev' is impossible"),
        (["factors", 1, "kind"], "wavelet", "'wavelet' is impossible"),
        (["factors", 2, "table", 0, 4], float("nan"), "'spline' is impossible"),
        (["factors", 4, "codes"], 10**10, "'levels' is impossible"),
        (["factors", 5, "period"], 1e-300, "'harmonics' is impossible"),
        (["terms", 1], [999], "a term is missing"),
        (["terms", 1], [1] * 40, "terms.1: list should have at most"),
        (["terms"], [[1]] * 10**4, "terms: list should have at most"),
        (["bounds"], [2, 1], "bounds end before"),
        (["uncertainty", "columns"], 10**9, "uncertainty.columns"),
        (["explanation", "means"], [1.0], "explanation.means must hold"),
        (["explanation", "effects", 0, "feature"], "colour", "do not match the features"),
    ],
)
def test_a_damaged_file_of_version_3_is_refused(tmp_path, place, value, words):
    (tmp_path / "model.json").write_text(changed(EVERY_FACTOR, place, value))
    with pytest.raises(polyridge.DataError, match=words):
        polyridge.load(tmp_path / "model.json")


@pytest.mark.parametrize("name", ["model_v3/model.json", "model_v2/model.json"])
def test_any_wrong_value_is_refused_in_words_or_does_no_harm(tmp_path, name):
    path, chance, n_refused = SAMPLE.parent / name, random.Random(0), 0
    rows, document = pd.read_csv(path.with_name("predicted.csv"))[:3], json.loads(path.read_text())
    for _ in range(200):
        inner, place = document, []
        while isinstance(inner, dict | list) and inner and (not place or chance.random() < 0.8):
            place.append(
                chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
            )
            inner = inner[place[-1]]
        wrong = chance.choice([None, "x", -1, 10**30, [], [[1]], {}, True, float("nan")])
        (tmp_path / "model.json").write_text(changed(path, place, wrong))
        try:
            assert len(polyridge.load(tmp_path / "model.json").predict(rows)) == 3
        except polyridge.DataError as error:
            n_refused += "damaged" in str(error)
            assert not any(word in str(error) for word in ("convert", "reshape", "sequence"))
    assert n_refused > 150
