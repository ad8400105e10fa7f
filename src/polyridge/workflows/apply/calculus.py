"""Differentiate a model at the rows of a table, and integrate it between a user's own values."""

from collections import Counter
from functools import partial
from numbers import Real
from operator import add
from typing import Any

import numpy as np

from ...features.columns import Feature
from ...model.analysis import calculus
from ...model.predictor import Predictor
from ...support.arrays import Floats
from ...support.checks import number
from ...tables import Piece, Reading, ReadOptions, Table, open_table
from ..reading.columns import numbers_of
from ..reading.passes import Passes
from .predicting import Query, counts_of


def gradient_table(query: Query, table: Table, passes: Passes) -> tuple[Floats, list[str]]:
    """The gradient at each row, and what a user should be told."""
    work = partial(_gradient_piece, query)
    parts = passes.run("Differentiating", table.pieces(query.wanted), work, add)
    none = np.empty((0, len(calculus.numeric_places(query.predictor))))
    counts = sum((counts for _, counts in parts), Counter[str]())
    return np.vstack([none, *(slopes for slopes, _ in parts)]), query.remarks(counts)


def _gradient_piece(
    query: Query, piece: Piece, place: int, reading: Reading
) -> list[tuple[Floats, Counter[str]]]:
    return [
        (
            calculus.gradient(query.predictor, [batch[n] for n in query.names]),
            counts_of(query(batch)),
        )
        for batch in piece.batches(reading)
    ]


def integral_between(predictor: Predictor, a: Any, b: Any) -> tuple[float, list[str]]:
    """The integral, and what a user should be told. An end may be a date as a table holds one."""
    feature = calculus.only_feature(predictor)
    start, end = _value(feature, "a", a), _value(feature, "b", b)
    area = calculus.integral(predictor, start, end)
    found = predictor.predict([np.array([start, end])])
    if not any(reason == "range" for reason, _ in found.unsupported):
        return area, []
    span = " to ".join(map(feature.written, predictor.range_of(0)))
    return area, [f"The integral reaches outside the training range of {span}, and extrapolates."]


def _value(feature: Feature, name: str, value: Any) -> float:
    if feature.kind == "date" and not isinstance(value, Real):
        (piece,) = open_table({name: [value]}, ReadOptions()).pieces({name: "date"})
        value = numbers_of(next(iter(piece.batches(Reading())))[name])[0]
    return number(name, value)
