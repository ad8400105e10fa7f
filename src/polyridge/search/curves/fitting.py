"""Solve for a chosen curve on all the rows, with its noise, its mean and its bounds."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ...solvers.linear import LinearFit, fit_design
from ...sums.row_sample import SAMPLE_ROWS
from ...validation.scores import HeldOut
from ..choice import Choice
from ..task import Task
from .score import Curve, Part, design_of

# With fewer residual degrees of freedom than this, σ is that of greatest evidence.
_LEAST_FREEDOM = 1.0
# Each scale that is chosen, and each of the first few terms, uses up this many more of them.
_LUCK = 0.3
# A target is taken to be never negative if this many negative rows were to be expected.
_EXPECTED_NEGATIVE = 3.0
# Whole numbers are counts, and not an instrument's readings, if the noise is this share of them.
_COUNTS_NOISE = 0.1


def fit_curve(task: Task, curve: Curve, level: bool) -> Choice:
    """`task` has the curve's scales. With `level`, the trend stays so past its ends."""
    settings, data = task.settings, task.data
    trend: list[Part] = [(replace(own, tangent=float(not level)),) for (own,) in curve.trend]
    if not settings.chooses("extrapolation"):
        trend = [(own.extrapolating(settings.extrapolation),) for (own,) in trend]
    design, variances = design_of([*trend, *curve.cycles]), curve.variances.copy()
    degree = max((own.order for (own,) in trend), default=0)
    # J has η·Σ(coefficient / prior)², where the smooth penalty's first prior is a half.
    eta = 1 / (8 * data.n_rows * variances[0]) if len(variances) else 0.0
    if settings.etas is not None:
        eta = min(settings.etas, key=lambda own: abs(np.log((own + 1e-300) / (eta + 1e-300))))
        variances[:degree] = 4.0 ** -np.arange(1, degree + 1) / (2 * data.n_rows * np.float64(eta))
        variances[degree:] = np.inf
    fit = fit_design(data, task.domain, design, variances, settings.intercept)
    prior = np.sqrt(2 * data.n_rows * (eta or 1) * variances)
    return Choice(task, _with_noise(fit, curve), degree, eta, "smooth", 1, None, prior=prior)


def with_held_out(choice: Choice, curve: Curve) -> Choice:
    """Each row's prediction, less how far its own point drew the curve."""
    frame, sample = curve.frame, choice.task.data.sample
    drawn = curve.residuals * (1 / curve.left - 1) * frame.standard[1]
    by_row = drawn[frame.points.owners][np.argsort(frame.points.places)]
    predictions = choice.fit.expansion(sample.x) - by_row[: len(sample)]
    return replace(choice, cv=HeldOut(predictions), n_folds=len(frame.u))


def _with_noise(fit: LinearFit, curve: Curve) -> LinearFit:
    """Knots and the like were fitted too, so they count as terms, and widen the curve's band."""
    frame, freedom = curve.frame, fit.freedom + curve.learned
    n, n_rows, unit = len(frame.u), len(frame.row_z), frame.standard[1]
    factor = fit.factor * (freedom / max(fit.freedom, 1)) ** 0.5 if curve.learned else fit.factor
    # Of many rivals, the winner is often the one whose residuals happen to be small.
    scales = frame.scales.x, frame.scales.y, frame.scales.law
    luck = _LUCK * (sum(map(bool, scales)) + min(len(curve.coef), 4))
    left = max(n - freedom - luck, _LEAST_FREEDOM)
    between = float(frame.w @ np.square(curve.residuals)) / left
    if n - freedom < _LEAST_FREEDOM:
        between = max(between, curve.variance)
    if frame.points.replicated and between * frame.spare >= frame.within:
        # An analysis of variance, with Satterthwaite's degrees of freedom.
        parts = np.array([between * n, frame.within]) / n_rows + frame.floor
        dofs = np.array([left, max(frame.spare, 1)])
        variance, left = float(parts.sum()), float(parts.sum() ** 2 / (parts**2 / dofs).sum())
        factor = factor * (between / variance) ** 0.5
    else:
        variance, left = (between * left + frame.within) / (left + frame.spare), left + frame.spare
    # A long table's own residuals say more than its sample's.
    noise = None if n_rows >= SAMPLE_ROWS and not curve.shared else (unit * variance**0.5, left)
    return replace(fit, factor=factor, freedom=min(freedom, max(fit.freedom, n)), noise=noise)


def with_the_mean(choice: Choice) -> Choice:
    """Under a log, raise the curve by Duan's smearing estimate, so that it predicts the mean."""
    fit, rows = choice.fit, choice.task.data.sample
    residuals = rows.y - fit.expansion(rows.x)
    bias = float(np.log(np.average(np.exp(residuals), weights=rows.weights)))
    # The constant is either the first term, or that of each piece.
    design, x = fit.expansion.design, rows.x[:, :: len(rows) // 500 + 1]
    constant = np.eye(1, len(design))[0]
    if design.terms[0].any():
        constant = np.linalg.lstsq(design.at(x).T, np.ones(x.shape[1]))[0].round()
    expansion = replace(fit.expansion, coef=fit.expansion.coef + bias * constant)
    cv = choice.cv and HeldOut(choice.cv.predictions + bias)
    # The raw coefficients and the grid are those of the curve before it was raised.
    fit = replace(fit, expansion=expansion, bias=bias)
    return replace(choice, fit=fit, cv=cv, solution=None, search=None, problem=None)


def is_never_negative(curve: Curve) -> bool:
    """Whether y is a count or a price, which the curve or its limits would take below 0."""
    frame, y = curve.frame, curve.frame.points.y
    if frame.scales.y or y.min() < 0:
        return False
    noise = frame.standard[1] * np.sqrt(curve.variance / frame.row_weights)
    lowest = np.sort(curve.fitted() / noise)[:100]
    if not lowest[0] < 3 or noise.mean() < _COUNTS_NOISE * y.std():
        return False
    expected = sum(NormalDist().cdf(-own) for own in lowest.tolist())
    return expected >= _EXPECTED_NEGATIVE or bool((y == y.round()).all())
