"""Measure a fit against its own rows: outliers, the largest error, lack of fit and χ²."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.diagnostics import ChiSquared, Diagnostics, EndError, LackOfFit, MaxError, Outlier
from ...model.predictor import Predictor
from ...model.scores import Score, finite
from ...search.choice import Choice
from ...settings import Settings
from ...sums.rows import Rows, join
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...validation.noise_scale import LocalScale
from ...validation.outliers import LEAST_NOISE, SMALL_TABLE, critical_z, outlying_rows
from ...validation.residuals import Residuals

# Less than half a degree of freedom is none.
_LEAST_FREEDOM = 0.5
# The weight at an end of the range is that of this share of the rows.
_END_SHARE = 0.05


def diagnose(
    choice: Choice,
    predictor: Predictor,
    residuals: Residuals,
    train: Score,
    data: TrainingData,
    every_row: TrainingData,
    row_number: Callable[[int], int],
    settings: Settings,
) -> Diagnostics:
    """`every_row` is `data` before a robust fit set rows aside."""
    rows, places = _sample_and_edges(every_row)
    positions, decode = rows.positions_or_places(), predictor.encoder.decode_target
    fitted = residuals.fitted
    if data is not every_row:
        fitted = predictor.curve(rows.x)
    elif data.held is None:
        fitted = np.append(residuals.at_edges, fitted)[places]
    with np.errstate(over="ignore", invalid="ignore"):
        misses = decode(rows.y) - decode(fitted)
    misses = np.nan_to_num(misses, nan=np.inf)
    if settings.robust:
        outlying = _set_aside(rows, data)
    elif settings.tolerance is not None:
        outlying = np.empty(0, dtype=np.int64)  # Every row is within the tolerance.
    else:
        outlying = _outliers(rows, fitted, choice, predictor, residuals, data, settings)
    outlying = outlying[np.lexsort((positions[outlying], -np.abs(misses[outlying])))]
    largest = np.flatnonzero(np.abs(misses) == np.abs(misses).max())
    worst, left = largest[positions[largest].argmin()], data.n_rows - choice.solution.freedom
    spread = None
    if left > _LEAST_FREEDOM:
        # The classical s, for a row of weight 1.
        spread = finite(train.rmse * (data.total_weight / left) ** 0.5)
    return Diagnostics(
        outliers=tuple(Outlier(row_number(positions[at]), float(misses[at])) for at in outlying),
        max_error=MaxError(abs(float(misses[worst])), row_number(positions[worst])),
        residual_sd=spread,
        lack_of_fit=_lack_of_fit(residuals, choice.solution.freedom) if data.held else None,
        chi_squared=_chi_squared(choice, predictor, data),
        end_errors=_end_errors(predictor, residuals),
        sampled=data.held is None,
        set_aside=every_row.n_rows - data.n_rows,
    )


def _sample_and_edges(data: TrainingData) -> tuple[Rows, Ints | slice]:
    """The distinct rows, and their places among the edges and then the sample."""
    if data.held is not None:
        return data.held, slice(None)
    rows = join([data.edges, data.sample])
    places = np.unique(rows.keys(0), return_index=True)[1]
    return rows[places], places


def _set_aside(rows: Rows, kept: TrainingData) -> Ints:
    """A long table's sample and edges lose only the rows that were set aside."""
    survivors, _ = _sample_and_edges(kept)
    if kept.held is not None:
        return np.flatnonzero(~np.isin(rows.positions_or_places(), survivors.positions_or_places()))
    return np.flatnonzero(~np.isin(rows.keys(0), survivors.keys(0)))


def _outliers(
    rows: Rows,
    fitted: Floats,
    choice: Choice,
    predictor: Predictor,
    residuals: Residuals,
    data: TrainingData,
    settings: Settings,
) -> Ints:
    noise = predictor.uncertainty
    if residuals.exact and data.n_rows - choice.solution.freedom > data.n_rows / 2:
        return np.empty(0, dtype=np.int64)
    errors = residuals.studentized
    if data.held is None:
        errors = (rows.y - fitted) * np.sqrt(
            rows.weights_or_ones() * data.n_rows / data.total_weight
        )
    scale = np.full(len(rows), LocalScale.even(residuals.studentized).scales[0])
    if noise and noise.profile:
        scale = noise.profile.scale(rows.x, fitted)
    if not data.weighted:
        scale = np.maximum(scale, LEAST_NOISE * data.domain.half[-1])
    beyond = np.flatnonzero(np.abs(errors) > critical_z(data.n_rows) * scale)
    if data.n_rows > SMALL_TABLE:
        return beyond
    # The test for small tables knows only smooth curves, so for others it can only confirm.
    if choice.problem is None and not len(beyond):
        return beyond
    if scale.all():
        rows = replace(rows, weights=residuals.relative_weights * (scale.min() / scale) ** 2)
    found = outlying_rows(rows, data.shape, settings, thorough=False)
    return found if choice.problem is not None else np.intersect1d(found, beyond)


def _lack_of_fit(residuals: Residuals, freedom: float) -> LackOfFit | None:
    rows, weights = residuals.rows, residuals.relative_weights
    distinct, points = np.unique(Rows(rows.x, np.zeros(len(rows))).keys(0), return_inverse=True)
    n_points = len(distinct)
    between_freedom, within_freedom = n_points - freedom, len(rows) - n_points
    if residuals.exact or not within_freedom or between_freedom < _LEAST_FREEDOM:
        return None
    misses = rows.y - residuals.fitted
    misses /= np.abs(misses).max() or 1.0
    totals = np.bincount(points, weights)
    means = np.bincount(points, weights * misses) / totals
    between, within = totals @ means**2, weights @ (misses - means[points]) ** 2
    # Repeats that agree exactly are copies, and measure no noise.
    if not within > 1e-20 * between:
        return None
    from scipy.special import fdtrc

    f = float(between / between_freedom / (within / within_freedom))
    p = float(fdtrc(between_freedom, within_freedom, f))
    return LackOfFit(f, [_whole_if_near(between_freedom), within_freedom], p)


def _chi_squared(choice: Choice, predictor: Predictor, data: TrainingData) -> ChiSquared | None:
    if predictor.weighting is None or predictor.weighting.kind != "uncertainty":
        return None
    from scipy.special import chdtrc

    value = float(np.square(choice.solution.rmse * data.total_weight**0.5))
    left = _whole_if_near(max(data.n_rows - choice.solution.freedom, 0.0))
    return ChiSquared(value, left, float(chdtrc(left, value)) if left > _LEAST_FREEDOM else None)


def _whole_if_near(freedom: float) -> int | float:
    return round(freedom) if abs(freedom - round(freedom)) < 1e-6 else float(freedom)


def _end_errors(predictor: Predictor, residuals: Residuals) -> tuple[EndError, ...]:
    """Under weights or varying noise, one error does not describe the whole range."""
    noise, encoder, weighting = predictor.uncertainty, predictor.encoder, predictor.weighting
    if noise is None or not (weighting or noise.varies):
        return ()
    rows, order = residuals.rows, np.argsort(residuals.axis, kind="stable")
    ends, count = order[[0, -1]], max(1, round(_END_SHARE * len(rows)))
    x, fitted = rows.x[:, ends], residuals.fitted[ends]
    variances: Floats | float
    if weighting and weighting.kind == "formula":
        variances = predictor.noise_of(x, fitted, None)
    else:
        variances = np.mean(1 / residuals.relative_weights[[order[:count], order[-count:]]], axis=1)
    sigma = noise.profile.scale(x, fitted) if noise.profile else noise.sigma
    errors = sigma * np.sqrt(variances + noise.curve_variances(predictor.curve, x))
    at = values = encoder.decode_target(fitted)
    if transform := encoder.target_transform:
        errors = errors / np.abs(transform.slope(values))
    if len(encoder.features) == 1 and residuals.along is not None and not encoder.indicators[0]:
        at = encoder.decode(0, x)
    found = sorted(zip(at.tolist(), errors.tolist(), strict=True))
    return tuple(EndError(*end) for end in found) if np.isfinite(found).all() else ()
