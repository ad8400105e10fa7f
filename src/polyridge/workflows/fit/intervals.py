"""Estimate what a model's intervals need: the noise, how it varies, and what forecasts add."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ...features.encoder import Encoder
from ...features.weighting import Weighting
from ...model.file.packing import rounded
from ...model.uncertainty import TAIL_LEVELS, ForecastError, NoiseProfile, Uncertainty
from ...search.choice import Choice
from ...settings import Settings
from ...support.arrays import Floats
from ...validation.noise_scale import DEVIATION_PER_MEAN, LocalScale
from ...validation.residuals import Residuals
from ...validation.splits import forward_splits

# Fewer residual degrees of freedom than this are none: Student's t has no useful quantile there.
_LEAST_FREEDOM = 0.05
# With fewer than this, the choice of the degree and η has a say in how large the noise looks.
_FEW_RESIDUALS = 20
# A merit is −2·log of a likelihood, counted three times.
_MERIT_PER_LOG_CHANCE = 6
# An empirical quantile counts as much as the normal one once this many errors lie beyond it.
_TAIL_ROWS = 5
# This share of a forecast's excess variance is there from its first step. The rest grows.
_IMMEDIATE_SHARE = 0.4
# A few forecasts measure that variance poorly. Student's t for four is this much wider than normal.
_FEW_FORECASTS = 1.4
# The curves that show where a design is blind are scaled to stay below this at its own rows.
_AT_TRAINING_ROWS = 0.01
_N_BLIND_CURVES = 2


def even_uncertainty(choice: Choice, weighting: Weighting | None) -> Uncertainty | None:
    fit, n_rows, settings = choice.fit, choice.task.data.n_rows, choice.task.settings
    left = n_rows - fit.freedom
    if weighting and weighting.kind == "uncertainty" and weighting.mean:
        sigma, freedom = weighting.mean**-0.5, np.inf
    elif fit.noise is not None:
        sigma, freedom = fit.noise
    elif left >= _LEAST_FREEDOM:
        sigma, freedom = fit.rmse * (n_rows / left) ** 0.5, left
    else:
        return None
    if np.isfinite(freedom) and left < _FEW_RESIDUALS and not settings.fixed:
        sigma = max(sigma, _averaged_sigma(choice, n_rows))
    if not np.isfinite(fit.factor).all():
        return None
    factor = np.asarray(np.linalg.qr(fit.factor.T, mode="r")).T.copy() / n_rows**0.5
    # Rounded as a file will round it, so that saving changes nothing. A fixed fit stays exact.
    factor = factor if settings.fixed else rounded(factor, n_rows)
    return Uncertainty(sigma, freedom, factor, bias=fit.bias)


def _averaged_sigma(choice: Choice, n_rows: int) -> float:
    """σ averaged over the candidates that might have won, or 0 if there are none.

    Among few rows, the winner is often the candidate whose residuals happen to be small.
    """
    search = choice.search
    if search is None or choice.problem is None or not np.isfinite(search.merit).any():
        return 0.0
    left = n_rows - search.grid.freedom
    chances = np.exp((search.merit.min() - search.merit) / _MERIT_PER_LOG_CHANCE) * (left > 0.5)
    variances = search.grid.train * n_rows / np.maximum(left, 0.5)
    average = np.average(variances, weights=chances) if chances.any() else 0.0
    return float(search.grid.problem.y_half * np.sqrt(average / choice.heavier))


def refined(
    even: Uncertainty,
    residuals: Residuals,
    choice: Choice,
    time: str | None,
) -> Uncertainty:
    """The uncertainty with what the residuals and the held-out errors add to it."""
    encoder, settings = choice.task.encoder, choice.task.settings
    if residuals.exact:
        flat = NoiseProfile(None, (0.0, 0.0), (even.sigma,) * 2, (1.0,) * len(TAIL_LEVELS))
        return replace(even, profile=flat if settings.noise == "varying" else None)
    held_out = choice.nested or choice.cv
    predictions = None if held_out is None else held_out.predictions
    profile = forecast = None
    if np.isfinite(even.residual_freedom):
        profile = _profile(residuals, None if settings.forward else predictions, encoder, settings)
    if settings.forward and predictions is not None:
        forecast = _forecast_error(even.sigma, residuals, predictions, encoder, time, settings)
    grouped = residuals.rows.groups is not None and np.isfinite(even.residual_freedom)
    if grouped and predictions is not None and not settings.fixed:
        # Rows of one group share errors, which the fit takes up, so its residuals are too small.
        errors = _held_out_errors(residuals, predictions)
        # By their median, since a group at the end of the range is missed by extrapolation.
        sigma = np.median(np.abs(errors[np.isfinite(errors)])) / NormalDist().inv_cdf(0.75)
        even = replace(even, sigma=max(even.sigma, float(sigma)))
    return replace(even, profile=profile, forecast=forecast)


def _held_out_errors(residuals: Residuals, predictions: Floats) -> Floats:
    """Each as large as the noise of a row of average weight, if rows are independent."""
    scales = np.sqrt(residuals.relative_weights * residuals.one_minus_leverage)
    return np.asarray((residuals.rows.y + residuals.bias - predictions) * scales)


def _profile(
    residuals: Residuals, held_out: Floats | None, encoder: Encoder, settings: Settings
) -> NoiseProfile | None:
    """Its shape comes from all the residuals, and its size from the held-out errors."""
    rows, axis = residuals.rows, residuals.axis
    blanks = _blank_variances(residuals, encoder)
    own = residuals.studentized / np.sqrt(1 + sum(rows.x[at] * added for at, added in blanks))
    # Residuals say little of the noise where the curve passes near every row.
    free = 2 * np.count_nonzero(residuals.one_minus_leverage > 0.5) > len(rows)
    if settings.noise == "varying":
        scale = LocalScale.along(axis, own)
        scale = scale if scale.varies else LocalScale(np.zeros(2), scale.scales.repeat(2))
    elif (
        settings.noise == "auto"
        and free
        and not (settings.fixed or settings.forward or settings.tolerance)
    ):
        scale = LocalScale.by_evidence(axis, own)
    else:
        scale = LocalScale.even(own)
    if not ((scale.varies or blanks) and scale.scales.all()):
        return None

    knots, scales = tuple(scale.knots.tolist()), tuple(scale.scales.tolist())
    profile = NoiseProfile(residuals.along, knots, scales, (), blanks)
    errors = residuals.studentized if held_out is None else _held_out_errors(residuals, held_out)
    sizes = np.abs(errors) / profile.scale(rows.x, residuals.fitted)
    return replace(profile, tails=_tails(sizes[np.isfinite(sizes)]))


def _tails(sizes: Floats) -> tuple[float, ...]:
    levels = np.array(TAIL_LEVELS)
    normal = np.array([NormalDist().inv_cdf((1 + level) / 2) for level in TAIL_LEVELS])
    empirical = np.quantile(sizes, levels, method="weibull") / normal
    trust = len(sizes) * (1 - levels) / (len(sizes) * (1 - levels) + _TAIL_ROWS)
    overall = np.minimum(sizes, 10 * empirical[0] or np.inf).mean() * DEVIATION_PER_MEAN
    quantiles = np.maximum.accumulate((trust * empirical + (1 - trust) * overall) * normal)
    return tuple((quantiles / normal).tolist())


def _blank_variances(residuals: Residuals, encoder: Encoder) -> tuple[tuple[int, float], ...]:
    """What each blank adds to the variance, as a multiple of a complete row's."""
    places = [
        int(at) + 1
        for at, own in zip(encoder.firsts, encoder.features, strict=True)
        if own.marks_blanks
    ]
    if not places:
        return ()
    from scipy.optimize import nnls

    squares = np.square(residuals.studentized / np.abs(residuals.studentized).max())
    design = np.vstack([np.ones(len(squares)), residuals.rows.x[places]]).T
    # A square's spread is in proportion to its mean, so the second fit is weighted by the first.
    expected = np.full(len(squares), squares.mean())
    for _ in range(2):
        variances = nnls(design / expected[:, None], squares / expected)[0]
        variances[0] = max(variances[0], 1e-4 * squares.mean())
        expected = np.maximum(design @ variances, 0.1 * squares.mean())
    return tuple(zip(places, (variances[1:] / variances[0]).tolist(), strict=True))


def _forecast_error(
    sigma: float,
    residuals: Residuals,
    forecasts: Floats,
    encoder: Encoder,
    time: str | None,
    settings: Settings,
) -> ForecastError | None:
    rows, splits = residuals.rows, forward_splits(residuals.rows, settings)
    tested = np.concatenate([test for _, test in splits])
    misses = (rows.y - forecasts)[tested]
    unit = max(float(np.abs(misses).max()), sigma)
    noise = (sigma / unit) ** 2 * np.mean(1 / residuals.relative_weights[tested])
    excess = _FEW_FORECASTS * unit * np.sqrt(max(np.mean((misses / unit) ** 2) - noise, 0))
    if not excess > 0:
        return None
    along = _time_input(residuals, encoder, time)
    if along is None:
        return ForecastError(None, float(excess), 0.0)
    x = rows.x[along]
    beyond = [x[test] - x[test].clip(x[train].min(), x[train].max()) for train, test in splits]
    horizon = np.hypot.reduce(np.concatenate(beyond)) / len(tested) ** 0.5
    rate = excess * (1 - _IMMEDIATE_SHARE) ** 0.5 / horizon if horizon else 0.0
    return ForecastError(along, float(excess * _IMMEDIATE_SHARE**0.5), float(rate))


def _time_input(residuals: Residuals, encoder: Encoder, time: str | None) -> int | None:
    """The input that is the time, or else that only rises or only falls with it."""
    rows = residuals.rows
    order = np.argsort(rows.positions_or_places() if rows.times is None else rows.times)
    for feature, at in sorted(
        zip(encoder.features, encoder.firsts.tolist(), strict=True),
        key=lambda pair: pair[0].name != time,
    ):
        if feature.kind != "text":
            steps = np.diff(rows.x[at, order])
            if steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
                return int(at)
    return None


def undetermined_directions(choice: Choice) -> Floats | None:
    """See `Predictor.undetermined`. Any point that one such curve moves, a random one moves too."""
    solution, problem = choice.solution, choice.problem
    if choice.eta or problem is None or solution is None or not solution.undetermined:
        return None
    basis = solution.series.basis
    size = len(basis.terms)
    gram = problem.grams.float_subsets().sum(axis=0)[:size, :size]
    gram /= gram[0, 0]
    rank = round(solution.freedom)
    if not problem.settings.intercept:
        origin = basis.at(np.zeros((len(basis.domain.lower), 1)))
        gram, rank = gram + origin @ origin.T, rank + 1
    if rank >= size:
        return None
    blind = np.linalg.eigh(gram)[1][:, : size - rank]
    # Projected, so that the curves do not depend on which axes LAPACK chose for the null space.
    curves = blind @ (blind.T @ np.random.default_rng(0).normal(size=(size, _N_BLIND_CURVES)))
    seen = max(
        np.abs(values).max()
        for _, values in solution.curve.projected(curves, choice.task.polynomial.sample.x)
    )
    return np.asarray(curves * _AT_TRAINING_ROWS / max(seen, 1e-7))
