"""Which column plays which part, and how a model finds its columns again."""

import pytest

from polyridge.errors import DataError
from polyridge.features.columns import Feature
from polyridge.tables import MAX_LEVELS, choose_roles, open_table

X, Y = [0.5, 1.5, 1.0, 4.0], [1.0, 2.0, 4.0, 8.0]
FEATURES = [Feature("a", "number"), Feature("b", "number")]


def roles_of(source, target=None, features=None, weights=None, groups=None):
    return choose_roles(open_table(source), target, features, weights, groups)


def names(roles):
    return [feature.name for feature in roles.features]


def test_names_match_whatever_their_case_or_padding():
    roles = roles_of({"Y": Y, "Flow Rate": X, "W": Y, "Lot": X}, " y", None, "w", "LOT ")
    assert (roles.target, roles.weights, roles.groups) == ("Y", "W", "Lot")
    assert names(roles) == ["Flow Rate"]


def test_a_list_of_features_in_which_a_name_has_a_comma():
    table = {"mass, kg": X, "t": X, "u": X, "y": Y}
    assert names(roles_of(table, features=["t,mass, kg"])) == ["t", "mass, kg"]


@pytest.mark.parametrize(
    ("name", "cells"), [("name", [*"pqrs"]), ("sample_id", [7, 3, 9, 12]), ("No.", [1, 2, 3, 4])]
)
def test_identifiers_are_left_out_unless_named(name, cells):
    table = {name: cells, "x": X, "y": Y}
    roles = roles_of(table)
    assert names(roles) == ["x"]
    assert f"Left out {name!r}, which looks like an identifier" in roles.notes[0]
    assert names(roles_of(table, features=[name])) == [name]


@pytest.mark.parametrize(("n_levels", "kept"), [(MAX_LEVELS, ["k", "x"]), (MAX_LEVELS + 1, ["x"])])
def test_the_limit_on_levels(n_levels, kept):
    levels = [f"k{row % n_levels}" for row in range(1000)]
    assert names(roles_of({"k": levels, "x": X * 250, "y": Y * 250})) == kept


def test_a_counter_is_the_feature_when_there_is_no_other():
    assert names(roles_of({"index": [1, 2, 3, 4], "y": Y})) == ["index"]


def test_levels_that_differ_only_in_case_are_pointed_out():
    assert "'red' and 'Red'" in roles_of({"k": ["red", "Red"] * 2, "y": Y}).notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "The last column, 'k', .* holds text, such as 'p'.* --target"),
        ({"target": "sped"}, "no column 'sped'. Did you mean 'speed'"),
        ({"target": "AB"}, "could mean 'Ab', 'aB'"),
        ({"target": "speed", "features": ["speed"]}, "cannot have another role"),
        ({"target": "speed", "weights": "k"}, "the weights must be numbers"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(DataError, match=message):
        roles_of({"speed": X, "Ab": X, "aB": X, "k": [*"ppqq"]}, **options)


@pytest.mark.parametrize(
    "header",
    [
        "y\tx\tgrade\tw\tnote\nc\tcontinuous\t1 2\tc\tstring\nclass\t\t\tweight\tmeta\n",
        "cC#y\tC#x\tD#grade\tw#w\tmS#note\n",
    ],
)
def test_orange_declares_types_and_roles(save, read, header):
    path = save(header + "1.5\t2\t1\t1\tok\n2.5\t?\t2\t3\tok\n3\t4\t2\t1\tok\n", "table.tab")
    assert roles_of(path).weights == "w"
    assert read(path).columns == {"x": [2, None, 4], "grade": [*"122"], "y": [1.5, 2.5, 3]}


def test_a_model_finds_its_columns_by_name_or_else_by_position(save):
    assert open_table({"B": X, "z": X, " a": X}).match(FEATURES, True) == {"a": " a", "b": "B"}
    assert open_table([[1, 2]]).match(FEATURES, True) == {"a": "x0", "b": "x1"}
    assert open_table(save("1,2,3\n")).match(FEATURES, True, "y")["y"] == "column3"


@pytest.mark.parametrize(
    ("source", "message"), [({"a": X, "c": X}, "no column 'b'"), ([1, 2], "reshape")]
)
def test_a_table_that_lacks_a_feature(source, message):
    with pytest.raises(DataError, match=message):
        open_table(source).match(FEATURES, True)


def test_reserved_columns_and_the_time_are_never_the_target():
    table = open_table({"x": X, "y": Y, "u": X, "No.": [1, 2, 3, 4]})
    roles = choose_roles(table, None, None, None, None, reserved=["U"], time="no.")
    assert (roles.target, names(roles), roles.time) == ("y", ["x", "No."], "No.")


def test_a_time_of_text_is_refused():
    with pytest.raises(DataError, match=r"'k' .* neither numbers nor dates"):
        choose_roles(open_table({"k": [*"ppqq"], "y": Y}), None, None, None, None, time="k")


@pytest.mark.parametrize(("name", "warned"), [("Start date", True), ("updates", False)])
def test_a_spreadsheets_count_of_days_is_pointed_out(name, warned):
    assert bool(roles_of({name: [45356, 45357, 45360.5, 45400], "y": Y}).notes) == warned
