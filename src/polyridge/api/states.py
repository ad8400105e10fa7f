"""What a pickle holds: a version and plain values, and never one of our own classes.

A model's state is its file's document, with the rows and candidates that its report draws. A change
to the fields named here needs a new STATE_VERSION, and a sample of the old one among the tests.
"""

from dataclasses import fields, is_dataclass, replace
from typing import Any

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
    return {
        "state_version": STATE_VERSION,
        "document": storage.document_of(result, lossless=True),
        "exploration": plain(result.exploration),
        "train_sample": plain(result.train_sample),
        "test_sample": plain(result.test_sample),
    }


def result_from(state: State) -> FitResult:
    from ..legacy.pickles import model_state
    from ..model.file import schema

    state = state if "state_version" in state else model_state(state)
    check_version(state)
    result = schema.result_of(state["document"], "in this pickle")

    def sample(name: str) -> Rows | None:
        rows = state[name] and Rows(**state[name])
        if rows is None or state["state_version"] > 1:
            return rows
        return replace(rows, x=Indicators(result.predictor.encoder).collapsed(rows.x))

    return replace(
        result,
        exploration=state["exploration"] and _exploration(state["exploration"]),
        train_sample=sample("train_sample"),
        test_sample=sample("test_sample"),
    )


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


def _exploration(state: State) -> Exploration:
    basis = state["basis"]
    restored: State = {
        name: state[name] and Scores(**state[name]) for name in ("train", "cv", "test")
    }
    restored |= {
        "basis": Basis(Terms(**basis["terms"]), Domain(**basis["domain"]), basis["extrapolation"]),
        "winner": tuple(state["winner"]),
        "trace": state["trace"] and Trace(**state["trace"]),
    }
    return Exploration(**state | restored)
