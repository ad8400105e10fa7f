"""Give a value to each level that no learned term singles out, shrunk towards the typical one.

This is one step of backfitting, so thousands of levels cost one pass and no larger system.
"""

import operator
from dataclasses import replace
from functools import partial

import numpy as np

from ...sums.rows import Rows
from ...support.arrays import Floats
from ...terms.design import Design
from ...terms.expansion import Expansion
from ...terms.levels import Levels
from ..task import Task
from .blend import Blend
from .families import MOST_LEVELS

# The variance between levels must be this many of its standard errors above 0.
_CRITICAL_Z = 2


def with_rare_levels(task: Task, rows: Rows, blend: Blend) -> Blend:
    """`rows` are those that `blend.held_out` is for."""
    for variable in np.flatnonzero(task.encoder.n_codes > MOST_LEVELS).tolist():
        blend = _with_levels_of(task, rows, blend, variable)
    return blend


def _with_levels_of(task: Task, rows: Rows, blend: Blend, variable: int) -> Blend:
    fit, data, n_codes = blend.fit, task.data, int(task.encoder.n_codes[variable])
    design, unit, mean_weight = (
        fit.expansion.design,
        fit.rmse or 1.0,
        data.total_weight / data.n_rows,
    )
    work = partial(_sums, fit.expansion, variable, n_codes, unit, mean_weight)
    weights, totals, squares = data.scan(work, operator.add)
    # A level that a term singles out differs from one never seen, which has the last code.
    for factor in (own for own in design.factors if own.variable == variable):
        values = factor.values(np.arange(n_codes, dtype=np.float64))
        own = (values != values[:, -1:]).any(axis=0)
        weights[own] = totals[own] = squares[own] = 0
    # Products of two rows' residuals within a level measure the variance between the levels.
    pairs = np.maximum(weights * (weights - 1), 0).sum()
    between = (totals**2 - squares).sum() / max(pairs, 1)
    if not between > _CRITICAL_Z * (2 / max(pairs, 1)) ** 0.5:
        return blend
    ridge = max(squares.sum() / weights.sum() - between, between / 100) / between
    effects = unit * totals / (weights + ridge)

    codes = rows.x[variable].astype(np.int64)
    own_weights = rows.weights_or_ones() / mean_weight * (weights[codes] > 0)
    others = unit * totals[codes] - own_weights * (rows.y - fit.expansion(rows.x))
    held_out = blend.held_out + others / (np.maximum(weights[codes] - own_weights, 0) + ridge)
    term = np.eye(1, design.terms.shape[1], dtype=np.int64) * design.firsts[-1]
    design = Design(
        (*design.factors, Levels.of(variable, effects[None] / unit)),
        np.vstack([design.terms, term]),
    )
    explained = (totals**2 * (weights + 2 * ridge) / (weights + ridge) ** 2).sum() / data.n_rows
    fit = replace(
        fit,
        expansion=Expansion(design, np.append(fit.expansion.coef, unit)),
        factor=np.pad(fit.factor, ((0, 1), (0, 0))),
        freedom=fit.freedom + float((weights / (weights + ridge)).sum()),
        rmse=fit.rmse * max(1 - explained, 0) ** 0.5,
        noise=None,
    )
    return Blend(fit, np.append(blend.variances, 1.0), held_out)


def _sums(
    expansion: Expansion, variable: int, n_codes: int, unit: float, mean_weight: float, rows: Rows
) -> Floats:
    """For each level: Σw, Σw·r and Σ(w·r)², for residuals r over `unit`."""
    codes, weights = rows.x[variable].astype(np.int64), rows.weights_or_ones() / mean_weight
    weighted = weights * (rows.y - expansion(rows.x)) / unit
    return np.array([np.bincount(codes, own, n_codes) for own in (weights, weighted, weighted**2)])
