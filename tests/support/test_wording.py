"""The library's messages name keywords, and every front end takes the same settings."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import polyridge
from polyridge.cli.arguments import parse
from polyridge.settings import KEYWORDS
from polyridge.support.wording import option, with_keywords

SOURCE = Path(polyridge.__file__).parent


@pytest.mark.parametrize(
    ("message", "right"),
    [
        ("Try --max-degree 6.", "Try max_degree=6."),
        ("Add --robust, or --no-intercept.", "Add robust=True, or intercept=False."),
        ("Use --eta 0,1e-3 or --cv loo.", "Use eta=[0,1e-3] or cv='loo'."),
        ("As in --transform T=reciprocal+273.15.", "As in transform={'T': 'reciprocal+273.15'}."),
        ("Add --through 0=1.5.", "Add through=[(0, 1.5)]."),
        ("Pass --lines 3:40 to read them.", "Pass lines='3:40' to read them."),
        ("Name it in --features to use it.", "Name it in `features` to use it."),
        ("No column '--time x'. It's --time t.", "No column '--time x'. It's time='t'."),
        ("Run `polyridge fit --test f`.", "Run `polyridge fit --test f`."),
    ],
)
def test_flags_become_keywords(message, right):
    assert with_keywords(message) == right


@pytest.mark.parametrize("column", ["date", "to", "Time (s)", "a,b", 'say "x"', "2", "größe"])
def test_a_columns_name_survives(column):
    value = with_keywords(f"Add {option('--time', column)}.").removeprefix("Add time=")[:-1]
    assert str(ast.literal_eval(value)) == column


def test_no_word_of_a_sentence_is_taken_for_a_value():
    values = {"auto", "fill", "smooth", "adaptive", "exact", "forward", "loo", "linear", "raw"}
    values |= {"drop", "continue", "constant", "varying", "even", "increasing", "decreasing"}
    values |= {"none"}
    for path in SOURCE.rglob("*.py"):
        if path.parent.name in ("cli", "demo", "report"):
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and "--" in str(node.value):
                taken = re.findall(r"\w='([a-z]+)'", with_keywords(str(node.value)))
                assert set(taken) <= values, (path.name, node.value)


def test_each_setting_is_a_flag_a_keyword_and_a_parameter():
    assert set(KEYWORDS) <= set(vars(parse(["fit", "data.csv"])))
    assert set(KEYWORDS) <= set(inspect.signature(polyridge.fit).parameters)
    assert set(KEYWORDS) <= set(polyridge.PolynomialRidge().get_params())
