"""Fit a short equation's terms under the penalty that the settings name."""

from dataclasses import replace

import numpy as np

from ...settings import Penalty
from ...solvers.linear import LinearFit, fit_design
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...terms.design import Design
from ...terms.polynomial.domain import Domain
from ..by_degree.defaults import SMOOTH_ETAS
from ..task import Task

# The adaptive penalty's steps of expectation-maximization. Terms that were chosen settle at once.
_STEPS = 5


def fit_terms(task: Task, design: Design, constant: bool) -> tuple[LinearFit, float, Floats]:
    """The fit, its η and its prior. Unless a penalty is asked for, it is least squares."""
    settings, data = task.settings, task.data
    sample = data.of_rows(data.thinned_sample())
    prior, n_rows = _prior(settings.penalty, design, sample.sample), data.n_rows

    def fit(eta: float, prior: Floats, on: TrainingData = sample) -> LinearFit:
        with np.errstate(over="ignore"):
            variances = prior**2 / (2 * eta * on.n_rows) if eta else np.full(len(prior), np.inf)
        found = fit_design(on, task.domain, design, variances, settings.intercept)
        return _without_constant(found) if settings.intercept and not constant else found

    def generalized_cv(eta: float) -> float:
        found = fit(eta, prior)
        return found.rmse / max(sample.n_rows - found.freedom, 1e-9)

    etas = settings.etas or (0.0,)
    if settings.penalty == "adaptive":
        for _ in range(_STEPS):
            last = fit(etas[0], prior)
            if not last.rmse:
                break
            spreads = np.linalg.norm(last.factor, axis=1) / sample.n_rows**0.5
            prior = np.hypot(last.expansion.coef / last.rmse, spreads)[1:]
            etas = (0.5 / sample.n_rows,)
        etas = (etas[0] * sample.n_rows / n_rows,)
    elif settings.penalty != "smooth":
        etas = settings.etas or tuple(SMOOTH_ETAS.tolist())
    eta = min(etas, key=generalized_cv) if len(etas) > 1 else etas[0]
    return fit(eta, prior, data), eta, prior


def _prior(penalty: Penalty, design: Design, rows: Rows) -> Floats:
    """Under `smooth`, a term is charged for half its range, doubled for each degree."""
    if penalty == "raw" or len(design) == 1:
        return np.ones(len(design) - 1)
    values = design.at(rows.x)[1:]
    ranges = Domain(values.min(axis=1), values.max(axis=1))
    if penalty == "standardized":
        u = ranges.mapped(values)
        squares = (u - np.average(u, 1, rows.weights, keepdims=True)) ** 2
        spreads = np.average(squares, 1, rows.weights) ** 0.5
    else:
        powers = np.arange(design.firsts[-1]) - design.firsts[design.owners] + 1
        spreads = 2.0 ** np.where(design.terms > 0, powers[design.terms], 0).sum(axis=1)[1:]
    return np.asarray(1 / (ranges.half * np.where(spreads > 0, spreads, 1)))


def _without_constant(fit: LinearFit) -> LinearFit:
    """The fit given that its constant is 0, by conditioning the coefficients' distribution."""
    coef, factor = fit.expansion.coef, fit.factor
    spread = np.linalg.norm(factor[0])
    along, miss = factor[0] / spread, coef[0] / spread
    coef, factor = coef - factor @ along * miss, factor - np.outer(factor @ along, along)
    coef[0] = factor[0] = 0
    return replace(
        fit,
        expansion=replace(fit.expansion, coef=coef),
        factor=factor,
        freedom=fit.freedom - 1,
        rmse=float(np.hypot(fit.rmse, miss)),
    )
