"""Measure a fit against its own rows: outliers, the largest error, lack of fit and χ²."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model.diagnostics import ChiSquared, Diagnostics, EndError, LackOfFit, MaxError, Outlier
from ...model.predictor import Predictor
from ...model.scores import Score, finite
from ...search.choice import Choice
from ...search.task import Task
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
    task: Task,
    choice: Choice,
    predictor: Predictor,
    residuals: Residuals,
    train: Score,
    row_number: Callable[[int], int],
) -> Diagnostics:
    """`task` is the one that the procedure was given, before it set any rows aside."""
    data, settings, rows = choice.task.data, task.settings, _sample_and_edges(task.data)
    positions, aside = (
        rows.positions_or_places(),
        np.isin(rows.positions_or_places(), choice.set_aside),
    )
    with np.errstate(over="ignore", invalid="ignore"):
        misses = task.encoder.decode_target(rows.y) - choice.predict(task, rows)
    misses = np.nan_to_num(misses, nan=np.inf)
    outlying = np.flatnonzero(aside)
    # Under a tolerance every row is within it, and a procedure that looks for bad rows has spoken.
    if not (settings.robust or settings.chooses("robust") or settings.tolerance is not None):
        outlying = np.flatnonzero(np.isin(positions, _outliers(choice, predictor, residuals)))
    outlying = outlying[np.lexsort((positions[outlying], -np.abs(misses[outlying])))]
    largest = np.flatnonzero(~aside & (np.abs(misses) == np.abs(misses[~aside]).max()))
    worst, left = largest[positions[largest].argmin()], data.n_rows - choice.fit.freedom
    spread = None
    if left > _LEAST_FREEDOM:
        # The classical s, for a row of weight 1.
        spread = finite(
            train.rmse * ((data.n_rows if data.chosen_weights else data.total_weight) / left) ** 0.5
        )
    return Diagnostics(
        outliers=tuple(Outlier(row_number(positions[at]), float(misses[at])) for at in outlying),
        max_error=MaxError(abs(float(misses[worst])), row_number(positions[worst])),
        residual_sd=spread,
        lack_of_fit=_lack_of_fit(residuals, choice.fit.freedom) if data.held else None,
        chi_squared=_chi_squared(choice, predictor, data),
        end_errors=_end_errors(predictor, residuals),
        sampled=data.held is None,
        set_aside=len(choice.set_aside),
    )


def _sample_and_edges(data: TrainingData) -> Rows:
    if data.held is not None:
        return data.held
    rows = join([data.edges, data.sample])
    return rows[np.unique(rows.keys(0), return_index=True)[1]]


def _outliers(choice: Choice, predictor: Predictor, residuals: Residuals) -> Ints:
    """The positions of the rows that are far from what the others predict."""
    data, noise = choice.task.data, predictor.uncertainty
    rows = _sample_and_edges(data)
    fitted, positions = predictor.fitted(rows.x), rows.positions_or_places()
    if residuals.exact and data.n_rows - choice.fit.freedom > data.n_rows / 2:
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
        return positions[beyond]
    # The test for small tables knows only smooth curves, so for others it can only confirm.
    if choice.problem is None and not len(beyond):
        return positions[beyond]
    rows = choice.task.polynomial.sample
    if scale.all():
        rows = replace(rows, weights=residuals.relative_weights * (scale.min() / scale) ** 2)
    found = outlying_rows(rows, choice.task.shape, choice.task.settings, thorough=False)
    return positions[found if choice.problem is not None else np.intersect1d(found, beyond)]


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

    value = float(np.square(choice.fit.rmse * data.total_weight**0.5))
    left = _whole_if_near(max(data.n_rows - choice.fit.freedom, 0.0))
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
    if not np.isfinite(noise.residual_freedom):
        # Known uncertainties do not allow for a curve of the wrong shape. Its misses do.
        own = residuals.studentized
        local = LocalScale.by_evidence(residuals.axis, own)
        sigma = np.maximum(sigma, local(residuals.axis[ends]) if local.varies else np.std(own))
    errors = sigma * np.sqrt(variances + noise.curve_variances(predictor.expansion.design, x))
    at = values = encoder.decode_target(fitted)
    if transform := encoder.target_transform:
        errors = errors / np.abs(transform.slope(values))
    if len(encoder.features) == 1 and residuals.along is not None and not encoder.coded[0]:
        at = encoder.decode(0, x)
    found = sorted(zip(at.tolist(), errors.tolist(), strict=True))
    return tuple(EndError(*end) for end in found) if np.isfinite(found).all() else ()
