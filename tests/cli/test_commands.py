"""The command, in this process where that will do and as a real process where it will not."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import wavy

from polyridge.cli import main

COMMAND = [sys.executable, "-m", "polyridge"]
KEYS = {"rows", "dropped_rows", "target", "features", "inputs", "degree", "eta", "penalty"}
KEYS |= {"powers", "coefficients", "standard_errors", "train", "cv", "nested", "test"}
KEYS |= {"by_degree", "warnings"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds data.csv, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    np.savetxt("data.csv", np.column_stack(wavy(40)), delimiter=",", header="x,y", comments="")

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


def test_fit_prints_what_a_person_wants(run):
    out = run("fit data.csv --test-size 0.25 --penalty smooth").out
    for words in (
        "Target:    y",
        "Features:  x",
        "<- chosen",
        "y = ",
        "Expect an error",
        "10 test rows",
    ):
        assert words in out


def test_fit_as_json(run):
    found = json.loads(run("fit data.csv --degree 3 --eta 0 --no-nested --json").out)
    x, y = wavy(40)
    assert set(found) >= KEYS
    assert_allclose(found["coefficients"], np.polyfit(x[:, 0], y, 3)[::-1])
    assert found["nested"] is None and found["test"] is None and set(found["cv"]) == {"rmse", "r2"}
    (row,) = found["by_degree"]
    assert set(row) == {"degree", "eta", "train", "cv", "test", "largest_coefficient"}


def test_predict_score_and_invert(run, tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n0,-1.1\n1,-2.9\n2,-4.9\n3,-7.1\n9,-200\n")
    (tmp_path / "new.csv").write_text("note,X\n=1+1,0.50\nfar,10\nblank,\ngap,-200\n")
    run("fit line.csv --degree 1 --eta 0 --na -200 --save m.json")
    done = run("predict m.json new.csv --interval 0.9")
    header, *rows = csv.reader(io.StringIO(done.out))
    assert header == ["note", "X", "prediction", "extrapolated", "lower", "upper"]
    assert rows[0][:2] == ["'=1+1", "0.50"] and [row[3] for row in rows[:2]] == ["false", "true"]
    assert [float(row[2]) for row in rows[:2]] == pytest.approx([-2, -21])
    assert float(rows[0][4]) < -2 < float(rows[0][5])
    assert rows[2][2] == rows[3][2] == "" and "extrapolated" in done.err
    run("predict m.json new.csv --interval 0.9 --output out.csv")
    assert (tmp_path / "out.csv").read_text() == done.out

    score = json.loads(run("score m.json line.csv --json").out)
    assert score == pytest.approx({"rows": 4, "rmse": 0.1, "r2": 1 - 0.04 / 20.04})
    solutions = json.loads(run("invert m.json -4e0 --json").out)["solutions"]
    assert solutions == [{"x": pytest.approx(1.5), "lower": None, "upper": None}]
    assert "95% interval" in run("invert m.json -4 --interval 0.95").out
    assert json.loads(run("invert m.json 50 --json").out) == {"solutions": []}
    assert "def predict(x)" in run("export m.json --to python").out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "required"),
        ("fit absent.csv", "absent.csv"),
        ("fit data.csv --target z", "no column 'z'"),
        ("fit data.csv --eta -1e-3", "0 or more"),
        ("fit data.csv --eta 0,5", "decimal point"),
        ("fit data.csv --degree two", "whole number"),
        ("fit data.csv --cv few", "loo"),
        ("fit data.csv --plot fit.jpg", ".png or .svg"),
        ("fit data.csv --save data.csv", "overwrite"),
        ("fit data.csv --save kept --report kept", "overwrite"),
        ("fit data.csv --save kept --report absent/page.html", "folder"),
        ("fit data.csv --workers 0", "1 or more"),
        ("predict data.csv data.csv --output kept", "not a polyridge model"),
    ],
)
def test_a_wrong_call_gets_one_message_and_changes_no_file(run, tmp_path, line, words):
    (tmp_path / "kept").write_text("as it was")
    done = run(line, status=2)
    assert done.out == "" and words in done.err and done.err.count("\n") == 1
    assert sorted(os.listdir()) == ["data.csv", "kept"]
    assert (tmp_path / "kept").read_text() == "as it was"


def test_a_full_disk_changes_no_file(run, tmp_path):
    (tmp_path / "kept").write_text("as it was")
    # Room for the model, but not for the page.
    capped = ["bash", "-c", 'ulimit -f 200; exec "$@"', "-", *COMMAND]
    line = [*capped, "fit", "data.csv", "--save", "kept", "--report", "page.html"]
    done = subprocess.run(line, capture_output=True)
    assert done.returncode == 2 and b"Cannot write page.html" in done.stderr
    assert sorted(os.listdir()) == ["data.csv", "kept"]
    assert (tmp_path / "kept").read_text() == "as it was"


def test_help_teaches_the_textbooks_eta():
    done = subprocess.run([*COMMAND, "fit", "--help"], capture_output=True, text=True, check=True)
    assert "textbook's η, on the plain powers of x, is --penalty raw" in done.stdout


def test_a_small_fit_imports_nothing_heavy(run):
    code = (
        "import sys; from polyridge.cli import main; main(['fit', 'data.csv']); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "numpy" in loaded
    assert not loaded & {"sklearn", "pandas", "numba", "scipy", "altair", "dask"}


def test_the_library_works_without_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; from polyridge import *\n"
    code += "print(fit([1, 2], [3, 3]).degree)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"0\n"


def test_standard_input_and_an_ascii_terminal(run, tmp_path):
    table, plain = (tmp_path / "data.csv").read_bytes(), os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, "fit", "-"], input=table, capture_output=True, env=plain)
    assert done.returncode == 0 and b"40 fitted" in done.stdout


def test_a_closed_pipe_ends_quietly(run, tmp_path):
    run("fit data.csv --save m.json")
    (tmp_path / "long.csv").write_text("x\n" + "0.5\n" * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "predict", "m.json", "long.csv"], **pipes) as process:
        assert process.stdout.readline() == b"x,prediction,extrapolated\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_partial_file(run, tmp_path, sign):
    run("fit data.csv --save m.json")
    (tmp_path / "long.csv").write_text("x\n" + "0.5\n" * 10_000_000)
    before = set(os.listdir())
    line = [*COMMAND, "predict", "m.json", "long.csv", "--output", "out.csv"]
    # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(line, stderr=subprocess.PIPE, preexec_fn=heed) as process:
        while process.poll() is None and not any(map(os.path.getsize, set(os.listdir()) - before)):
            time.sleep(0.01)
        process.send_signal(sign)
        assert (process.stderr.read(), process.wait()) == (b"Interrupted.\n", 130)
    assert set(os.listdir()) == before


def test_too_many_terms_are_refused_before_anything_is_allocated(run):
    np.savetxt("wide.csv", np.random.default_rng(0).normal(size=(6000, 51)), delimiter=",")
    capped = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", *COMMAND]
    done = subprocess.run([*capped, "fit", "wide.csv", "--degree", "5"], capture_output=True)
    assert done.returncode == 2 and b"3,478,761 terms" in done.stderr


def test_the_main_job(run, data, tmp_path):
    (tmp_path / "concrete.csv").symlink_to(data / "engineering/concrete.csv")
    found = json.loads(run("fit concrete.csv --save model.json --json").out)
    rows = list(csv.DictReader(io.StringIO(run("predict model.json concrete.csv").out)))
    misses = [float(row["prediction"]) - float(row["strength"]) for row in rows]
    assert np.sqrt(np.mean(np.square(misses))) == pytest.approx(found["train"]["rmse"])
    # A straight line's error is 10.4.
    assert found["train"]["rmse"] < found["nested"]["rmse"] < 6
