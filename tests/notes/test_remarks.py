"""What is a warning, what is only a fact, and what an automatic call is never told."""

import ast
from pathlib import Path
from string import Formatter

import numpy as np
import pandas as pd
import pytest

import polyridge
from polyridge.notes.remarks import FACTS, WARNINGS, worded
from polyridge.support.note import Note
from polyridge.workflows.sets.common_warnings import said_once, titled

LINE = {"degree": 1, "eta": 0}


def facts(model):
    return " ".join(choice["why"] for choice in model.choices)


def parts(n_rows=60, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(1, 50, (n_rows, 3)).round(2), columns=["a", "b", "other"])


def test_every_note_in_the_source_has_a_sentence_and_its_values():
    sentences, n_checked = FACTS | WARNINGS, 0
    for path in Path(polyridge.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_note = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Note"
            if is_note and isinstance(node.args[0], ast.Constant):
                fields = {part[1] for part in Formatter().parse(sentences[node.args[0].value])}
                assert fields - {None} == {word.arg for word in node.keywords}, node.args[0].value
                n_checked += 1
    assert n_checked > 20 and not set(FACTS) & set(WARNINGS)


@pytest.mark.parametrize(
    "formula", ["b - a", "a + b + 7", "a * b", "b / a", "a * b / 3", "1.8 * a + 32"]
)
def test_a_target_calculated_from_other_columns_is_a_warning(formula):
    table = parts().assign(y=lambda table: table.eval(formula).round(3))
    (said,) = [own for own in polyridge.fit(table, nested=False).warnings if "exact" in own]
    assert "'a'" in said and ("'b'" in said) == ("b" in formula) and "'other'" not in said


def test_a_certificates_error_is_traced_past_a_column_that_repeats_the_reference():
    table = pd.DataFrame({"reference": np.arange(11) * 10.0})
    table["shown"] = (table["reference"] + np.random.default_rng(0).normal(0, 0.2, 11)).round(3)
    table["u"] = 0.02 + table["reference"] / 5000
    table["error"] = (table["shown"] - table["reference"]).round(3)
    for options in {}, LINE:
        assert "of 'reference', 'shown'," in " ".join(polyridge.fit(table, **options).warnings)


@pytest.mark.parametrize("noise", [1, 0.01])
def test_a_measured_sum_is_no_warning(noise):
    table = parts()
    table["y"] = (table["a"] + table["b"] + np.random.default_rng(1).normal(0, noise, 60)).round(3)
    assert polyridge.fit(table, nested=False).warnings == []


def test_facts_are_no_warnings_and_are_saved(tmp_path):
    table = parts().assign(fixed=1, id=range(1, 61), twin=lambda table: table["a"])
    table["y"] = table["a"] + np.random.default_rng(1).normal(size=60)
    table.loc[3, "y"] = np.nan
    table.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",")
    polyridge.fit(tmp_path / "t.csv", nested=False).save(tmp_path / "m.json")
    model = polyridge.load(tmp_path / "m.json")
    assert model.warnings == []
    for words in "'fixed'", "'id'", "'twin' is a duplicate", "1 in 'y'", "decimal commas":
        assert words in facts(model) and words in str(model)


def test_a_possible_misreading_stays_a_warning(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,4.1\n3,5.9\n4,8\n5,10.1\n15,30.1\n")
    assert "looks like totals" in " ".join(polyridge.fit(tmp_path / "t.csv", **LINE).warnings)


def test_only_a_plain_call_is_advised_of_replicates():
    x = np.repeat(np.arange(1.0, 9), 3)
    y = x + np.random.default_rng(0).normal(0, 0.1, 24)
    assert polyridge.fit(x, y).warnings == []
    assert "groups=" in " ".join(polyridge.fit(x, y, **LINE).warnings)


def test_a_line_through_two_points_is_not_said_to_overfit():
    model = polyridge.fit([820, 3270], [0, 100], **LINE)
    assert "no error can be estimated" in str(model) and "Expect" not in str(model)
    assert "overfits" not in " ".join(model.warnings)
    x = np.linspace(0, 1, 12)
    wild = polyridge.fit(x, x + np.random.default_rng(1).normal(0, 0.3, 12), degree=10, eta=0)
    assert "It overfits" in " ".join(wild.warnings)


def test_a_sets_remarks_are_merged_by_their_code():
    notes = [Note("outliers", count=n, rows=[f"row {at}" for at in range(n)]) for n in range(1, 8)]
    said = {(str(level), "y"): [worded(note)] for level, note in enumerate(notes)}
    said["6", "y"].append(worded(Note("constant_target", target="y")))
    merged, alone = said_once(said, titled("serial", False), 7)
    assert merged.startswith("For serial 0: Found 1 outlier,") and "and 1 more" in merged
    assert alone.startswith("For serial 6: The target 'y' is constant")


def warned_by_score(recwarn, model, x, y):
    recwarn.clear()
    model.score(x, y)
    return any("that the fit stated" in str(each.message) for each in recwarn)


@pytest.mark.filterwarnings("always")
@pytest.mark.parametrize(("n_old", "n_new"), [(10, 5), (30, 200), (200, 10)])
@pytest.mark.parametrize("tails", [3, 1000])
def test_score_warns_of_a_drift_and_seldom_of_chance(recwarn, n_old, n_new, tails):
    rng, alarms, found = np.random.default_rng(0), 0, 0
    for _ in range(40):
        x = np.append(np.linspace(0, 10, n_old), rng.uniform(0, 10, n_new))
        y = 2 * x + rng.standard_t(tails, len(x))
        model = polyridge.fit(x[:n_old], y[:n_old], **LINE)
        alarms += warned_by_score(recwarn, model, x[n_old:], y[n_old:])
        found += warned_by_score(recwarn, model, x[n_old:], y[n_old:] + 12)
    assert alarms <= 1 and found >= 36
