"""Fit learned terms again, with their prior as it is, to any rows: in one pass and flat memory."""

import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from ...solvers.linear import LinearFit
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.lapack import add_products, lower_inverse
from ...support.threads import each
from ...terms.design import Design
from ...terms.expansion import Expansion
from .posterior import factorized, log_ceiling, solved
from .training import gram_of

# Threads take runs of this many rows, so that their own number changes no rounding.
_RUN_ROWS = 2**15


def refitted(data: TrainingData, design: Design, variances: Floats, like: LinearFit) -> LinearFit:
    """`fit_design`, from sums of products. That is quicker, and a prior keeps them sound."""
    intercept, n_rows = data.plan.settings.intercept, data.n_rows
    offset, unit = float(data.domain.centre[-1]) * intercept, float(data.domain.half[-1])
    work = partial(_gram, design, offset, unit, data.total_weight / n_rows)
    gram = data.scan(work, operator.iadd)
    gram += np.tril(gram, -1).T
    origin = np.append(design.at(np.zeros((len(data.sample.x), 1))), 0)
    means = gram[0] / gram[0, 0] if intercept else origin
    gram = gram - np.outer(means, gram[0]) - np.outer(gram[0] - gram[0, 0] * means, means)
    lower, variances = _regular(
        lambda own: factorized(gram[1:-1, 1:-1].copy(), 1 / own), variances, n_rows
    )
    own = lower_inverse(lower).T
    slopes = own @ (along := gram[1:-1, -1] @ own)
    coef = unit * np.append(means[-1] - means[1:-1] @ slopes, slopes)
    coef[0] += offset
    factor = np.zeros((len(coef), len(coef)))
    factor[0], factor[1:, 1:] = np.append(intercept / n_rows**0.5, -means[1:-1] @ own), own
    misfit = gram[-1, -1] - along @ along - slopes @ (slopes / variances)
    rmse = unit * (max(misfit, np.finfo(float).eps * gram[-1, -1]) / n_rows) ** 0.5
    freedom = len(own) - float((np.square(own).sum(axis=1) / variances).sum()) + intercept
    return LinearFit(Expansion(design, coef), like.domain, factor * n_rows**0.5, freedom, rmse)


def refitted_coef(rows: Rows, design: Design, variances: Floats, intercept: bool) -> Floats:
    """The coefficients alone, for rows that fit in memory, by the smaller of the two forms."""
    weights = rows.weights_or_ones() / rows.weights_or_ones().mean()
    unit = float(np.abs(rows.y).max()) or 1.0
    values = np.vstack([design.at(rows.x)[1:], rows.y / unit])
    origin = np.append(design.at(np.zeros((len(rows.x), 1)))[1:], 0)
    means = values @ weights / len(rows) if intercept else origin
    values -= means[:, None]
    values *= np.sqrt(weights)
    columns, y = values[:-1], values[-1]
    if len(columns) <= len(rows):
        lower = _regular(lambda own: factorized(gram_of(columns), 1 / own), variances, len(y))[0]
        slopes = solved(lower, columns @ y)
    else:
        lower, variances = _regular(
            lambda own: factorized(gram_of(columns.T * np.sqrt(own)), 1), variances, len(y)
        )
        slopes = variances * (columns @ solved(lower, y))
    return np.asarray(unit * np.append(means[-1] - means[:-1] @ slopes, slopes))


def _regular(
    factor_for: Callable[[Floats], Floats | None], variances: Floats, n_rows: int
) -> tuple[Floats, Floats]:
    """A factor and its variances, which are held to the learner's noise floor for these rows."""
    variances = variances * min(1, np.exp(log_ceiling(n_rows)) / variances.max())
    while (lower := factor_for(variances)) is None:
        variances = variances * np.exp(-2)
    return lower, variances


def _gram(design: Design, offset: float, unit: float, mean_weight: float, rows: Rows) -> Floats:
    """The lower half of the sums of products of the terms and the target."""

    def of_run(start: int) -> Floats:
        run, gram = rows[start : start + _RUN_ROWS], np.zeros((len(design) + 1,) * 2)
        for block, values in design.blocks(run.x):
            target = (run.y[block] - offset) / unit
            if run.weights is not None:
                roots = np.sqrt(run.weights[block] / mean_weight)
                values, target = np.multiply(values, roots, out=values), target * roots
            add_products(gram, values)
            gram[-1] += np.append(values @ target, target @ target)
        return gram

    return reduce(operator.iadd, each(of_run, range(0, len(rows), _RUN_ROWS)))
