"""A saved model comes back whole, in this release and every later one."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import wavy

import polyridge

SAMPLE = Path(__file__).parents[1] / "samples" / "model_v1.json"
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
        ({"version": 3}, "newer.*Upgrade"),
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
