"""No input is overwritten, no work is wasted on an unwritable output, and Windows can print."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from oracles import wavy

from polyridge.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.column_stack(wavy(30)), columns=["x", "y"])
    table.to_csv("a.csv", index=False)
    table.to_csv("b.csv", index=False)
    table.to_excel("book.xlsx", index=False)
    os.link("a.csv", "linked.txt")
    assert main(["fit", "a.csv", "--degree", "2", "--save", "m.json"]) == 0
    return tmp_path


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("predict m.json book.xlsx --output book.xlsx", "overwrite"),
        ("predict m.json a.csv --output linked.txt", "overwrite"),
        ("predict m.json *.csv --output pred.csv", "as input"),
        ("predict m.json **/*.csv --output pred.csv", "as input"),
        ("fit *.csv --save a.csv", "overwrite"),
        ("fit a.csv --test b.csv --residuals b.csv", "overwrite"),
        ("fit absent.csv --save /proc/m.json", "Cannot write /proc/m.json"),
    ],
)
def test_a_harmful_output_is_refused_before_the_work(folder, capsys, line, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(line.split()) == 2
    assert words in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_output_beside_the_inputs_is_written(folder):
    assert main(["predict", "m.json", "*.csv", "--output", "pred.txt"]) == 0
    assert len(pd.read_csv("pred.txt")) == 60


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "polyridge", "fit", "a.csv", "--verbose"],
        ["-m", "polyridge", "fit", "--help"],
        ["-c", "import polyridge; print(polyridge.load('m.json'))"],
    ],
)
def test_a_western_code_page_gets_words_for_greek_letters(folder, arguments):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = subprocess.run(
        [sys.executable, *arguments], capture_output=True, env=env, check=True
    ).stdout
    assert b"eta" in out and b"\\u" not in out
