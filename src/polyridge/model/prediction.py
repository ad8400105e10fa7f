"""Predict a batch of rows, with flags and limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..features.columns import Values, missing
from ..features.encoder import encode, owners, written
from ..support.arrays import Flags, Floats
from .fit_result import FitResult
from .uncertainty import Band


@dataclass(frozen=True, eq=False)
class Prediction:
    """NaN for a row with a missing value. `extrapolated` marks rows out of range or unseen."""

    values: Floats
    extrapolated: Flags
    lower: Floats | None = None
    upper: Floats | None = None


def predict(
    result: FitResult,
    columns: Sequence[Values],
    level: float | None = None,
    band: Band = "prediction",
) -> Prediction:
    """Predictions for a column of each feature, with limits if a level is given."""
    x, unseen = encode(result.features, columns)
    complete = np.ones(len(unseen), dtype=bool)
    for gaps in map(missing, columns):
        complete &= True if gaps is None else ~gaps
    outside = result.series.basis.domain.outside(x) & complete
    if result.series.basis.extrapolation == "error" and outside.any():
        raise out_of_range(result, x[:, outside.argmax()])
    values, flags = np.where(complete, result.series(x), np.nan), outside | (unseen & complete)
    if level is None:
        return Prediction(values, flags)
    half = np.full(len(values), np.nan)
    if result.uncertainty is not None:
        half = result.uncertainty.half_widths(
            result.series.basis, x, level, band, _doubts(result, x, unseen)
        )
    with np.errstate(invalid="ignore"):
        return Prediction(values, flags, values - half, values + half)


def _doubts(result: FitResult, x: Floats, unseen: Flags) -> Floats:
    """The standard deviation of each row's prediction over the levels that it might be like."""
    doubts, first = np.zeros(x.shape[1]), 0
    for feature in result.features if unseen.any() else ():
        own, first = slice(first, first + len(feature.inputs)), first + len(feature.inputs)
        # Only an unseen level has an indicator strictly between 0 and 1.
        rows = unseen & (x[own] % 1 > 0).any(axis=0) & (feature.kind == "text")
        if rows.any():
            supposed = x[:, rows]
            average = result.series(supposed)
            for indicators, share in zip(np.eye(len(feature.levels)), feature.shares, strict=True):
                supposed[own] = indicators[1:, None]
                doubts[rows] = np.hypot(
                    doubts[rows], share**0.5 * (result.series(supposed) - average)
                )
    return doubts


def out_of_range(result: FitResult, row: Floats) -> DataError:
    domain = result.series.basis.domain
    place = int(((row < domain.lower) | (row > domain.upper)).argmax())
    feature = owners(result.features)[place]
    value, lower, upper = (written(v[place], feature) for v in (row, domain.lower, domain.upper))
    return DataError(
        f"{feature.name!r} is {value} in a row, outside the training range of {lower} to {upper}, "
        "and this model's extrapolation is 'error'. Leave such rows out, or fit again with "
        "another extrapolation, such as linear."
    )
