"""JSON as pandas writes it, and MATLAB's files as SciPy does, give the table that was saved."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from polyridge.errors import DataError

TABLE = {"k": ["é", "b", "é", "b"], "x": [1.5, None, 3, 4], "y": [2, 3, 5, 8]}
FRAME = pd.DataFrame(TABLE)
RECORDS = json.loads(FRAME.to_json(orient="records"))
DOCUMENTS = {
    **{o: FRAME.to_json(orient=o) for o in ["records", "columns", "index", "split", "table"]},
    "lines": FRAME.to_json(orient="records", lines=True, force_ascii=False),
    "pasted": f"```json\n// exported today\n{json.dumps(RECORDS)}\n```\n",
    "lists": json.dumps(TABLE),
    "rows": json.dumps([list(TABLE), *zip(*TABLE.values(), strict=True)]),
    "wrapped": json.dumps({"count": 4, "tags": ["a"], "result": {"rows": RECORDS}}, indent=2),
    "sparse": json.dumps([{k: v for k, v in row.items() if v is not None} for row in RECORDS]),
}


@pytest.mark.parametrize("form", DOCUMENTS)
@pytest.mark.parametrize(
    "pack",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")],
)
def test_forms_of_json(save, read, form, pack):
    assert read(save(pack(DOCUMENTS[form]))).columns == TABLE


def test_inner_records_and_a_first_record_with_a_gap(save, read):
    lines = '{"y": 1}\n{"at": {"x": 2}, "y": 3}\n{"y": 5, "at": {"x": 4}}\n'
    assert list(read(save(lines)).columns.items()) == [("at.x", [None, 2, 4]), ("y", [1, 3, 5])]


def test_a_single_record(save, read):
    assert read(save('{"x": 1, "y": 2}')).columns == {"x": [1], "y": [2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": 1, "y": 2}\n{"x": 1, "y"', "not valid JSON.*line 2"),
        ('[{"x": 1, "x": 2}]', "repeats one of its keys"),
        ("[[1, 2], [3]]", "differ in form or in length"),
        ('[{"x": 1, "y": 2}, 3]', "differ in form or in length"),
        ('{"x": {"a": 1, "b": 2}, "y": {"a": 1, "b": 2}}', "no list of records"),
        ("[" * 100_000, "not valid JSON"),
        ("{}", "no list of records"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_is_no_table(save, read, text, message):
    with pytest.raises(DataError, match=message):
        read(save(text))


X, Y = [1.5, 2, 4], [2, 3, 5]


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({"x": X, "y": np.c_[Y], "rate": 50, "title": "run"}, ["x", "y"]),
        ({"run": {"x": X, "y": Y}, "limits": [0, 9]}, ["x", "y"]),
        ({"data": np.c_[X, Y]}, ["data1", "data2"]),
    ],
)
def test_matlab(tmp_path, read, variables, names):
    savemat(tmp_path / "run.mat", variables, do_compression=True)
    assert read(tmp_path / "run.mat").columns == dict(zip(names, [X, Y], strict=True))


def test_the_names_given_choose_among_lengths(tmp_path, read):
    savemat(tmp_path / "run.mat", {"x": X, "y": Y, "trace": np.ones(99)})
    found = read(tmp_path / "run.mat", "y")
    assert found.columns == {"x": X, "y": Y}
    assert "'trace' left out" in found.notes
