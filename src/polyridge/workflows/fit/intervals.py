"""Estimate what a model's intervals need: the noise, how it varies, and where the rows lie."""

from dataclasses import replace

import numpy as np

from ...features.encoder import Encoder
from ...features.weighting import Weighting
from ...model.file.packing import rounded
from ...model.support import Support
from ...model.uncertainty import TAIL_LEVELS, NoiseProfile, Uncertainty
from ...search.choice import Choice
from ...search.other_rows import Forecasts
from ...support.arrays import Floats, Ints
from ...validation.calibration import calibrated
from ...validation.drift import drifts_of, forecast_error
from ...validation.residuals import Residuals
from ...validation.splits import forward_splits
from ...validation.support import gaps_in, relations_in

# Fewer residual degrees of freedom than this are none: Student's t has no useful quantile there.
_LEAST_FREEDOM = 0.05
# With fewer than this, the choice of the degree and η has a say in how large the noise looks.
_FEW_RESIDUALS = 20
# A merit is −2·log of a likelihood, counted three times.
_MERIT_PER_LOG_CHANCE = 6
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
    forecasts: Forecasts | None,
) -> Uncertainty:
    """The uncertainty with what the residuals and the held-out errors add to it."""
    encoder, settings, rows = choice.task.encoder, choice.task.settings, residuals.rows
    if residuals.exact:
        flat = NoiseProfile(None, (0.0, 0.0), (even.sigma,) * 2, (1.0,) * len(TAIL_LEVELS))
        return replace(even, profile=flat if settings.noise == "varying" else None)
    held_out = choice.nested or choice.cv
    predictions, forecast = None if held_out is None else held_out.predictions, None
    if settings.forward and predictions is not None:
        splits, along = forward_splits(rows, settings), _time_input(residuals, encoder, time)
        forecast = forecast_error(even.sigma, residuals, predictions, splits, along)
        predictions = None
    if np.isfinite(even.residual_freedom):
        picked = choice.penalty == "adaptive" or settings.short
        flattered = (picked or rows.groups is not None) and not settings.fixed
        own = _one_of_each(choice) if choice.fit.noise else slice(None)
        even = calibrated(even, residuals, predictions, encoder, settings, flattered, own)
    if forecasts is not None:
        found = forecasts.predictions, forecasts.splits, forecasts.along
        forecast = forecast_error(even.sigma, residuals, *found)
    return replace(even, forecast=forecast)


def support_of(choice: Choice, noise: Uncertainty | None) -> Support:
    """A fixed fit has the textbook's flags, and any named degree the textbook's intervals."""
    task, fit, settings = choice.task, choice.fit, choice.task.settings
    if settings.fixed:
        return Support()
    rows = task.data.thinned_sample()
    rows = rows if choice.together is None else task.data.sample[_one_of_each(choice)]
    x = np.hstack([rows.x, task.data.edges.x])
    design, numbers = fit.expansion.design, np.flatnonzero(~task.encoder.coded)
    used = np.intersect1d(design.variables[design.terms], numbers).tolist()
    support = Support(tuple(gaps_in(x, used)), relations_in(x, fit.domain, numbers, used))
    if settings.degree is not None or noise is None:
        return support
    y_range = 2 * float(task.data.domain.half[-1])
    return replace(support, drifts=drifts_of(fit, x, numbers, support, noise.sigma, y_range))


def _one_of_each(choice: Choice) -> Ints | slice:
    """The places in the sample of one row from each batch of replicates."""
    if choice.together is None:
        return slice(None)
    return np.unique(choice.together, return_index=True)[1]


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
