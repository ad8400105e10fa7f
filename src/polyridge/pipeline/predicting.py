"""Predict the rows of a table, into arrays or into a stream of CSV."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..features.columns import Batch, Kind
from ..model.fit_result import FitResult
from ..model.prediction import Prediction, predict
from ..model.uncertainty import Band
from ..tables import Piece, Reading, Table, write_predictions
from .passes import Passes

_OUTSIDE = {
    "linear": "Outside the range, predictions follow the tangent.",
    "continue": "Outside the range, predictions follow the plain polynomial, which may run wild.",
    "constant": "Outside the range, predictions stay at the edge's value.",
    "error": "",
}


def predict_table(
    result: FitResult,
    table: Table,
    passes: Passes,
    level: float | None = None,
    band: Band = "prediction",
) -> Prediction:
    wanted = _wanted(result, table)
    work = partial(_predict_piece, replace(result, exploration=None), list(wanted), level, band)
    parts = passes.run("Predicting", table.pieces(wanted), work, add)

    def joined(name: str, dtype: type = float) -> Any:
        return np.concatenate([np.empty(0, dtype), *(getattr(part, name) for part in parts)])

    limits = () if level is None else (joined("lower"), joined("upper"))
    return Prediction(joined("values"), joined("extrapolated", bool), *limits)


def write_table(
    result: FitResult, table: Table, level: float | None, stream: BinaryIO, passes: Passes
) -> list[str]:
    """Write the table's rows with their predictions, and return what a user should be told."""
    wanted = _wanted(result, table)
    n_rows = n_flagged = n_blank = 0

    def added(batch: Batch) -> Mapping[str, NDArray[Any]]:
        nonlocal n_rows, n_flagged, n_blank
        found = predict(result, [batch[name] for name in wanted], level)
        blank = ~np.isfinite(found.values)
        n_rows, n_blank = n_rows + len(blank), n_blank + int(blank.sum())
        n_flagged += int(found.extrapolated.sum())
        limits = {"lower": found.lower, "upper": found.upper}
        return {
            "prediction": np.where(blank, np.nan, found.values),
            "extrapolated": found.extrapolated,
            **{name: limit for name, limit in limits.items() if limit is not None},
        }

    with passes.progress("Predicting", sum(p.size for p in table.pieces(wanted))) as advance:
        reading = Reading(advance)
        write_predictions(table, wanted, added, stream, reading)
    passes.notes += reading.notes
    said = flagged_remark(result, n_flagged, n_rows)
    if n_blank:
        said.append(f"{n_blank:,} of {n_rows:,} rows lack a value, so their prediction is blank.")
    return said + (no_interval_remark(result) if level is not None else [])


def flagged_remark(result: FitResult, n_flagged: int, n_rows: int) -> list[str]:
    if not n_flagged:
        return []
    has_text = any(feature.kind == "text" for feature in result.features)
    unseen = ", or with a category never seen, which counts as the average one" * has_text
    how = _OUTSIDE[result.series.basis.extrapolation]
    return [
        f"{n_flagged:,} of {n_rows:,} rows are extrapolated: outside the training range{unseen}. "
        f"{how}".strip()
    ]


def no_interval_remark(result: FitResult) -> list[str]:
    if result.uncertainty is not None:
        return []
    return ["The fit has no degrees of freedom left, so it has no intervals."]


def _wanted(result: FitResult, table: Table) -> dict[str, Kind]:
    names = table.match(result.features, result.named)
    return {names[feature.name]: feature.kind for feature in result.features}


def _predict_piece(
    result: FitResult,
    names: Sequence[str],
    level: float | None,
    band: Band,
    piece: Piece,
    place: int,
    reading: Reading,
) -> list[Prediction]:
    return [
        predict(result, [batch[name] for name in names], level, band)
        for batch in piece.batches(reading)
    ]
