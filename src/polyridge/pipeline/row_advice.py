"""Warnings that come from looking at the rows: all of them, or a long table's sample and edges."""

from collections.abc import Iterator

import numpy as np

from ..features.encoder import owners, written
from ..model.fit_result import FitResult
from ..model.inverse import turning_remark
from ..moments.rows import Rows, count_distinct
from ..support.arrays import Floats
from ..tables.names import listed

# An error this small beside y's standard deviation is rounding, whatever else is true.
ROUNDING = 1e-9
# A value this many times the others' range beyond them is far.
_FAR = 3


def about_rows(result: FitResult, sample: Rows, edges: Rows, weight: float) -> Iterator[str]:
    """`edges` holds the rows at the ends of each range, and `weight` is that of all rows."""
    among = "rows" if len(sample) == result.rows else "sampled rows"
    yield from _idle_columns(result, sample)
    yield from _repeats(result, sample, among)
    yield from _far_values(result, sample, edges)
    yield from _outliers(result, sample, edges, weight, among)
    yield from _turning(result, sample)


def _idle_columns(result: FitResult, sample: Rows) -> Iterator[str]:
    if result.rows == 1:
        return
    if result.y_deviation == 0:
        yield f"The target {result.target!r} is constant, so there is nothing to fit but its value."
    domain = result.series.basis.domain
    constant = [f.name for f in result.features if f.kind == "text" and not f.inputs]
    first_with: dict[bytes, str] = {}
    for name, column, varies in zip(
        result.inputs, sample.x, domain.upper > domain.lower, strict=True
    ):
        if not varies:
            constant.append(name)
        elif (column == column[0]).all():
            continue
        elif len(result.features) > 1 and (column == sample.y).all():
            yield f"The feature {name!r} equals the target, so the fit is trivial. Leave it out."
        elif (twin := first_with.setdefault(column.tobytes(), name)) != name:
            yield f"{name!r} is a duplicate of {twin!r}, so they share one effect. Leave one out."
    if constant:
        yield f"Constant in the training rows, and so of no use as a feature: {listed(constant)}."


def _repeats(result: FitResult, sample: Rows, among: str) -> Iterator[str]:
    if result.groups is not None or not len(sample.x):
        return
    n_distinct = count_distinct(Rows(sample.x, np.zeros(len(sample))))
    if 1 < n_distinct <= len(sample) / 2:
        yield (
            f"Many rows repeat the same features: {len(sample):,} {among} hold {n_distinct:,} "
            "distinct points. If they are replicates that share an error, as those of one batch "
            "do, name that column with --groups, or the held-out scores will flatter the fit."
        )


def _far_values(result: FitResult, sample: Rows, edges: Rows) -> Iterator[str]:
    """One such value squeezes all others into a corner of the range, where the penalty is harsh."""
    if len(sample) < 10:
        return
    inner = np.sort(sample.x, axis=1)[:, [1, -2]].tolist()
    for feature, (low, high), ends in zip(owners(result.features), inner, edges.x, strict=True):
        reach = _FAR * (high - low)
        far = [end for end in (ends.min(), ends.max()) if not low - reach <= end <= high + reach]
        if far and reach and feature.kind != "text":
            value, start, end = (written(v, feature) for v in (far[-1], low, high))
            yield (
                f"{feature.name!r} reaches {value}, far from nearly all other rows ({start} to "
                f"{end}). That stretches its range and stiffens the fit. Check that row, or take "
                "a logarithm."
            )


def _outliers(
    result: FitResult, sample: Rows, edges: Rows, weight: float, among: str
) -> Iterator[str]:
    """Normal noise puts half its squared error in 12% of the rows. Here, 1% or one row hold it."""
    exact = result.train.rmse <= ROUNDING * result.y_deviation or result.y_deviation == 0
    if exact or len(sample) < 20 or result.rows - result.freedom < 15:
        return

    def errors_of(rows: Rows) -> Floats:
        misses = (result.series(rows.x) - rows.y) / result.train.rmse
        return np.asarray(np.sort(misses**2 * (rows.weights_or_ones() / weight))[::-1])

    errors = errors_of(sample)
    shares = errors[: max(1, len(sample) // 100, min(3, len(sample) // 25))].cumsum() / errors.sum()
    most, n_rows = 0.5 if len(sample) >= 100 else 0.7, len(sample)
    if n_rows < result.rows and (worst := errors_of(edges)[:1]) > most:
        shares, n_rows, among = worst, result.rows, "rows"
    if shares[-1] > most:
        few = int((shares > most).argmax())
        yield (
            f"A few rows carry most of the error: {min(shares[few], 1):.0%} of it lies in "
            f"{few + 1:,} of {n_rows:,} {among}. Check for outliers, or for a jump or a spike "
            "that no polynomial follows."
        )


def _turning(result: FitResult, sample: Rows) -> Iterator[str]:
    """Data that only rise or only fall are a calibration, whose curve should not turn."""
    if len(result.features) > 1 or result.features[0].kind == "text" or result.degree < 2:
        return
    _, places = np.unique(sample.x[0], return_inverse=True)
    steps = np.diff(np.bincount(places, sample.y) / np.bincount(places))
    if ((steps > 0).all() or (steps < 0).all()) and (remark := turning_remark(result)):
        yield f"{remark} The data themselves never turn."
