"""What a pickle holds: a version and plain values, and never one of our own classes.

A model's state is its file's document, which holds no rows. A change to the fields named here needs
a new STATE_VERSION, and a sample of the old one among the tests.
"""

import json
from copy import deepcopy
from dataclasses import fields, is_dataclass, replace
from typing import Any, Self

from ..errors import DataError
from ..features.indicators import Indicators
from ..model.exploration import Exploration, Scores
from ..model.file import storage
from ..model.fit_result import FitResult
from ..solvers.descent import Trace
from ..sums.grams import Moments
from ..sums.row_sample import RowSample
from ..sums.rows import Rows
from ..sums.summary import Gathered, Summary
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.series import Basis
from ..terms.polynomial.terms import Terms

STATE_VERSION = 2
State = dict[str, Any]


class CopiedWhole:
    """A copy stays in this process, so it keeps the rows that a pickle leaves out."""

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        copy = memo[id(self)] = object.__new__(type(self))
        vars(copy).update(deepcopy(vars(self), memo))
        return copy


def plain(value: Any) -> Any:
    """The value with each dataclass in it as a dictionary. Arrays stay as they are."""
    if is_dataclass(value):
        names = [field.name for field in fields(value) if not field.name.startswith("_")]
        return {name: plain(getattr(value, name)) for name in names}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def check_version(state: State) -> None:
    if state["state_version"] > STATE_VERSION:
        raise DataError("This pickle is from a newer polyridge than this one. Upgrade polyridge.")


def of_result(result: FitResult) -> State:
    # By way of JSON, which leaves no subclass of ours among the texts.
    document = json.loads(json.dumps(storage.document_of(result, lossless=True)))
    return {"state_version": STATE_VERSION, "document": document}


def result_from(state: State) -> FitResult:
    from ..legacy.pickles import model_state
    from ..model.file import schema

    state = state if "state_version" in state else model_state(state)
    check_version(state)
    result = schema.result_of(state["document"], "in this pickle")
    return _with_rows(result, state) if state["state_version"] == 1 else result


def _with_rows(result: FitResult, state: State) -> FitResult:
    """The result with the rows and candidates that a state of version 1 kept for the report."""
    found: State = {}
    inputs = Indicators(result.predictor.encoder)
    for name in "train_sample", "test_sample":
        found[name] = state[name] and Rows(
            **state[name] | {"x": inputs.collapsed(state[name]["x"])}
        )
    if old := state["exploration"]:
        terms, domain = Terms(**old["basis"]["terms"]), Domain(**old["basis"]["domain"])
        new = {name: old[name] and Scores(**old[name]) for name in ("train", "cv", "test")}
        new["basis"] = Basis(terms, domain, old["basis"]["extrapolation"])
        new["winner"], new["trace"] = tuple(old["winner"]), old["trace"] and Trace(**old["trace"])
        found["exploration"] = Exploration(**old | new)
    return replace(result, **found)


def gathered_from(state: State) -> Gathered:
    """The reverse of `plain`, for what an estimator keeps of its rows."""
    if "moments" not in state:
        return Rows(**state)
    moments, sample = state["moments"], state["sample"]
    terms, domain = Terms(**moments["terms"]), Domain(**moments["domain"])
    return Summary(
        state["n_rows"],
        Moments(terms, domain, moments["labels"], moments["sums"]),
        RowSample(Rows(**sample["rows"]), sample["keys"], sample["counts"]),
        Rows(**state["edges"]),
        tuple(state["distinct"]),
        state["by_group"],
    )
