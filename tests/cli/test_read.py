"""The read command shows what a fit would read, and its advice can be followed."""

import json
import re
from argparse import Namespace

import pytest

from polyridge.cli.read import read

TWO = "Hot\nt,kind,length,note\n1,a,2.5,\n2,b,3,\n3,a,oops,\n4,b,6,\n\nCold\nt,ohms\n1,7\n2,8\n"


@pytest.fixture
def shown(tmp_path, capsys):
    def run(text, **flags):
        (tmp_path / "runs.csv").write_text(text)
        unset = dict.fromkeys(["json", "sheet", "encoding", "lines", "header"])
        read(Namespace(**{"data": str(tmp_path / "runs.csv"), "na": [], **unset, **flags}))
        return capsys.readouterr().out

    return run


def test_json(shown):
    found = json.loads(shown(TWO, json=True))
    assert list(found) == ["columns", "rows", "notes"]
    kinds = {"t": "number", "kind": "text", "length": "number", "note": "empty"}
    assert found["columns"] == [{"name": name, "kind": kind} for name, kind in kinds.items()]
    assert found["rows"] == 4
    assert "line 5, column 'length': 'oops' is not a number" in found["notes"][-1]


def test_the_text_places_each_table_and_shows_the_first_rows(shown):
    text = shown(TWO)
    assert "Read: names on line 2, rows on lines 3 to 6." in text
    assert re.search(r"length +number +target +2\.5 +3 +oops +6\n", text)
    (lines,) = re.findall(r"To read it, pass --lines (\S+)\.", text)
    other = json.loads(shown(TWO, json=True, lines=lines))
    assert ([column["name"] for column in other["columns"]], other["rows"]) == (["t", "ohms"], 2)


def test_a_long_file_is_counted_to_its_end(shown):
    assert "60,000 rows, 2 columns" in shown("x,y\n" + "1.5,2\n" * 60_000 + "Total,9\n")


def test_names_without_rows(shown):
    assert "0 rows, 2 columns" in shown("x,y\n")


def test_a_name_cannot_steer_the_terminal(shown):
    assert "\x1b" not in shown("x\x1b[2J,y\n1,2\n")
