"""Warnings that come from looking at the rows: all of them, or a long table's sample and edges."""

from collections.abc import Iterator

import numpy as np

from ...model.fit_result import FitResult
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.text import counted
from ...tables import listed
from ...validation.residuals import Residuals

# A value this many times the others' range beyond them is far.
_FAR = 3
# A test is reported below this p-value.
_SIGNIFICANT = 0.01
_MOST_NAMED = 5
# Scatter grows with x if its ranks follow x's by this many standard errors, and by this factor
# from the lowest third of the rows to the highest.
_GROWING_Z, _GROWTH = 2.5, 4


def about_rows(result: FitResult, data: TrainingData, residuals: Residuals) -> Iterator[str]:
    yield from _idle_columns(result, data.sample)
    yield from _far_values(result, data)
    # A minimax error swings from side to side by design, and is no noise to be tested.
    if result.tolerance is None:
        yield from _outliers(result, data, residuals)
        yield from _misfit(result)
        yield from _growing_scatter(result, residuals)


def _idle_columns(result: FitResult, sample: Rows) -> Iterator[str]:
    if result.rows == 1:
        return
    if result.y_deviation == 0:
        yield f"The target {result.target!r} is constant, so there is nothing to fit but its value."
    domain = result.predictor.domain
    encoder = result.predictor.encoder
    constant = [f.name for f in result.features if f.kind == "text" and not f.inputs]
    first_with: dict[bytes, str] = {}
    for feature, at in zip(result.features, encoder.firsts, strict=True):
        if feature.kind == "text":
            continue
        name, column = feature.inputs[0], sample.x[at]
        if domain.upper[at] == domain.lower[at]:
            constant.append(name)
        elif (column == column[0]).all():
            continue
        elif len(result.features) > 1 and (column == sample.y).all():
            yield f"The feature {name!r} equals the target, so the fit is trivial. Leave it out."
        elif (twin := first_with.setdefault(column.tobytes(), name)) != name:
            yield f"{name!r} is a duplicate of {twin!r}, so they share one effect. Leave one out."
    if constant:
        yield f"Constant in the training rows, and so of no use as a feature: {listed(constant)}."


def _far_values(result: FitResult, data: TrainingData) -> Iterator[str]:
    """One such value squeezes all others into a corner of the range, where the penalty is harsh."""
    if len(data.sample) < 10:
        return
    encoder, edges = result.predictor.encoder, data.edges.x
    inner = np.partition(data.sample.x, [1, -2], axis=1)[:, [1, -2]]
    for place, feature in enumerate(result.features):
        if feature.kind == "text":
            continue
        (low, high), ends = inner[encoder.firsts[place]].tolist(), edges[encoder.firsts[place]]
        reach = _FAR * (high - low)
        far = [
            at
            for at in (ends.argmin(), ends.argmax())
            if not low - reach <= ends[at] <= high + reach
        ]
        if far and reach:
            value = feature.written(encoder.decode(place, edges)[far[-1]])
            start, end = map(feature.written, sorted(encoder.decode(place, inner)))
            yield (
                f"{feature.name!r} reaches {value}, far from nearly all other rows ({start} to "
                f"{end}). That stretches its range and stiffens the fit. Check that row"
                + (
                    "."
                    if feature.transform or feature.kind == "date"
                    else ", or try --transform auto."
                )
            )


def _outliers(result: FitResult, data: TrainingData, residuals: Residuals) -> Iterator[str]:
    found = result.diagnostics
    outliers, sampled = found.outliers or (), " in the sample" * found.sampled
    # Where the fit was free to bend towards an outlier, its residual understates it.
    named = ", ".join(
        f"row {outlier.row:,}" + f" ({outlier.residual:+.3g})" * result.robust
        for outlier in outliers[:_MOST_NAMED]
    )
    named += f", and {len(outliers) - _MOST_NAMED:,} more" * (len(outliers) > _MOST_NAMED)
    if result.robust and found.set_aside:
        listing = f", with their residuals{sampled}: {named}" * bool(named)
        yield (
            f"Set aside {counted(found.set_aside, 'outlier')}{listing}. The curve, the scores and "
            "the intervals are those of the other rows, and do not allow for more such rows."
        )
    elif not result.robust:
        share = _share_of_the_worst(result, data, residuals)
        if outliers:
            yield (
                f"Found {counted(len(outliers), 'outlier')}{sampled}, far from what the other rows "
                f"predict: {named}.{share} Check the data there, or add --robust."
            )
        elif share:
            yield f"{share.strip()} Check for outliers, or for a jump that no polynomial follows."


@np.errstate(over="ignore", invalid="ignore")
def _share_of_the_worst(result: FitResult, data: TrainingData, residuals: Residuals) -> str:
    """Normal noise puts half its squared error in 12% of the rows. Here, 1% or one row hold it."""
    sample = data.sample
    if residuals.exact or len(sample) < 20 or result.rows - result.freedom < 15:
        return ""
    unit = np.abs(sample.y - residuals.fitted).max() or 1.0

    def errors_of(rows: Rows, fitted: Floats) -> Floats:
        errors = np.square((fitted - rows.y) / unit) * (rows.weights_or_ones() / data.total_weight)
        return np.asarray(np.sort(errors)[::-1])

    errors, n_rows, among = errors_of(sample, residuals.fitted), len(sample), "rows"
    shares = errors[: max(1, n_rows // 100, min(3, n_rows // 25))].cumsum() / errors.sum()
    most = 0.5 if n_rows >= 100 else 0.7
    if data.held is None:
        worst = errors_of(data.edges, residuals.at_edges)[:1]
        worst = worst / (worst + errors[1:].sum() * data.n_rows / n_rows)
        shares, n_rows, among = (
            (worst, data.n_rows, among) if worst > most else (shares, n_rows, "sampled rows")
        )
    if not shares[-1] > most:
        return ""
    few = int((shares > most).argmax())
    return (
        f" A few rows carry most of the error: {min(shares[few], 1):.0%} of it lies in "
        f"{few + 1:,} of {n_rows:,} {among}."
    )


def _misfit(result: FitResult) -> Iterator[str]:
    lack, chi = result.diagnostics.lack_of_fit, result.diagnostics.chi_squared
    if lack and lack.p < _SIGNIFICANT and lack.is_telling(result.rows):
        flexible = result.automatic or len(result.by_degree) > 1
        remedy = "the repeats may share an error" if flexible else "try a higher degree"
        yield (
            f"Significant lack of fit (F = {lack.f:.4g}, p = {lack.p:.2g}): the curve misses the "
            f"means of the repeated rows by more than their scatter explains, so {remedy}."
        )
    if chi and chi.p is not None and not _SIGNIFICANT < chi.p < 1 - _SIGNIFICANT:
        verdict = "too small, or the curve has the wrong shape: the intervals are too narrow"
        verdict = verdict if chi.p < 0.5 else "too large, and the intervals too wide"
        yield (
            f"χ² is {chi.value:.4g} on {chi.freedom:.4g} degrees of freedom (p = {chi.p:.2g}). "
            f"The stated uncertainties are probably {verdict}."
        )


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _growing_scatter(result: FitResult, residuals: Residuals) -> Iterator[str]:
    """The usual case in analytical chemistry, where the top standards drown out the others."""
    feature, x = result.features[0], residuals.rows.x
    plain = not (result.weighted_by or result.predictor.encoder.transforms or residuals.exact)
    if not (plain and len(x) == 1 and feature.kind == "number" and x.min() > 0 and x.size >= 9):
        return
    order = np.argsort(x[0])
    at, sizes = x[0, order], np.abs(residuals.studentized[order])
    third = len(at) // 3
    if not sizes[-third:].mean() > _GROWTH * sizes[:third].mean() > 0:
        return
    ranks = np.argsort(np.argsort(sizes))
    if np.corrcoef(at.searchsorted(at), ranks)[0, 1] * (len(at) - 1) ** 0.5 > _GROWING_Z:
        growth = sizes[-third:].mean() / sizes[:third].mean()
        yield (
            f"The scatter is {growth:.0f} times as large at high {feature.name} as at low, so the "
            "high rows decide the fit. If the noise is in proportion to the value, add "
            "--weights 1/x^2."
        )


def _turning(result: FitResult, sample: Rows) -> Iterator[str]:
    """Data that only rise or only fall are a calibration, whose curve should not turn."""
    if len(sample.x) != 1 or result.features[0].kind == "text" or result.degree < 2:
        return
    _, places = np.unique(sample.x[0], return_inverse=True)
    steps = np.diff(np.bincount(places, sample.y) / np.bincount(places))
    if not (len(steps) and ((steps > 0).all() or (steps < 0).all())):
        return
    from ...model.analysis.inverse import turning_remark

    if remark := turning_remark(result):
        encoder = result.predictor.encoder
        transforms = result.features[0].transform, encoder.target_transform
        flips = sum(not transform.increasing for transform in transforms if transform)
        direction = "increasing" if (steps[0] > 0) == (flips % 2 == 0) else "decreasing"
        yield f"{remark} The data themselves never turn: add --monotone {direction}."
