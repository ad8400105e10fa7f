"""Measure how far a fit goes wrong as it is carried away from its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model.support import DISTANCES, Drift, Support
from ..model.uncertainty import ForecastError
from ..solvers.linear import LinearFit
from ..support.arrays import Floats, Ints
from ..terms.design import product_rule, products
from ..terms.expansion import Expansion
from ..terms.factor import Factor
from ..terms.polynomial.domain import Domain
from .residuals import Residuals
from .splits import Split

# Each drift is a root mean square over this many rows.
_N_ROWS = 12
# The rows for an end lie within this many times the distance from it.
_NEAR_END = 3
# A fit bends less than the truth does where it has no rows. With this factor, 95% intervals hold
# in the gaps of benchmarks/honesty.py.
_UNSEEN_BENDS = 2.0
# A relation's band, with its margins, is about this many standard deviations wide.
_DEVIATIONS_IN_BAND = 7
# So many ranges away, only a straight line is left of a fit, and its cycles do not count.
_FAR = 1e6
# This share of a forecast's excess variance is there from its first step. The rest grows.
_IMMEDIATE_SHARE = 0.4
# A few forecasts measure that variance poorly. Student's t for four is this much wider than normal.
_FEW_FORECASTS = 1.4


def carried(expansion: Expansion, origins: Floats, x: Floats) -> tuple[Floats, Floats]:
    """The level at x, and the rise along the tangent, if the ranges ended at the `origins`.

    A factor that has no tangent, such as a cycle, carries on by its own formula.
    """
    design = expansion.design
    functions = design.functions(origins)
    rises = np.zeros_like(functions)
    for factor, first in zip(design.factors, design.firsts.tolist(), strict=False):
        codes, own, near = (
            slice(first, first + factor.size),
            x[factor.variable],
            origins[factor.variable],
        )
        if factor.tangent is None:
            functions[codes] = factor.values(own)
        elif factor.tangent:
            rises[codes] = factor.tangent * factor.slopes(near) * (own - near)
    level = expansion.coef @ products(functions, design.terms)
    return level, expansion.coef @ product_rule(functions, rises, design.terms)


@np.errstate(all="ignore")
def drifts_of(
    fit: LinearFit, x: Floats, numbers: Ints, support: Support, sigma: float, most: float
) -> tuple[Drift, ...]:
    """The fit is cut short of some rows, carried on to them, and compared with its value there.

    A variable with a gap or a relation is also carried from some rows along the tangent, with the
    other `numbers` following as they do in the rows. No drift exceeds `most`.
    """
    expansion, domain = fit.expansion, fit.domain
    factors, inner = expansion.design.factors, support.inner
    variables = sorted(
        {own.variable for own in factors if _may_drift(own, inner)} & {*numbers.tolist()}
    )
    if not variables:
        return ()
    u, targets, origins = domain.mapped(x)[numbers], [], []
    u -= u.mean(axis=1, keepdims=True)
    for at in variables:
        order, own = np.argsort(x[at], kind="stable"), u[numbers.searchsorted(at)]
        alone, together = np.eye(1, len(x), at)[0], np.zeros(len(x))
        together[numbers] = u @ own / (own @ own or 1)
        for side, direction in (-1, alone), (1, alone), (0, together):
            for distance in DISTANCES:
                rows = _rows_for(x[at], order, side, distance)
                signs = side or np.where(x[at, rows] > domain.centre[at], 1, -1)
                step = 2 * distance * signs * (direction * domain.half)[:, None]
                pair = x[:, rows], domain.nearest(x[:, rows] - step)
                # An end is reached from further in. Within the range, the way leads from a row.
                targets.append(pair[not side])
                origins.append(pair[bool(side)])
    shape = (len(x), len(variables), 3, len(DISTANCES), _N_ROWS)
    ends, starts = np.hstack(targets).reshape(shape), np.hstack(origins).reshape(shape)
    sloped = [own if own.tangent is None else replace(own, tangent=1.0) for own in factors]
    along_tangents = replace(expansion, design=replace(expansion.design, factors=tuple(sloped)))
    misses = np.zeros(shape[1:])
    within = np.flatnonzero([at in inner for at in variables])
    for own, part in (
        (expansion, np.s_[..., :2, :, :]),
        (along_tangents, np.s_[..., within, 2, :, :]),
    ):
        start, end = (each[part].reshape(len(x), -1) for each in (starts, ends))
        if start.size:
            found = own(end) - np.add(*carried(own, start, end))
            misses[part] = found.reshape(misses[part].shape)
    for place, at in enumerate(variables):
        if not any(own.tangent for own in factors if own.variable == at):
            steps = (ends - starts)[at, place, 1]
            misses[place, 1] -= _final_slope(expansion, domain, x[:, 0], at) * steps
            # What wanders shows only a few independent stretches near an end.
            misses[place, :2] *= _FEW_FORECASTS
    sizes = np.hypot.reduce(misses, axis=-1) / _N_ROWS**0.5
    for own in (own for own in support.relations if own.variable in variables):
        # The slope across a relation has this standard error, though a prior may have hidden it.
        slope = sigma / x.shape[1] ** 0.5 * _DEVIATIONS_IN_BAND / (own.upper - own.lower)
        inside = sizes[variables.index(own.variable), 2]
        inside[:] = np.hypot(inside, slope * 2 * np.array(DISTANCES))
    sizes[:, 2] *= _UNSEEN_BENDS
    sizes = np.maximum.accumulate(np.fmin(sizes, most), axis=-1).tolist()
    return tuple(Drift(at, *map(tuple, own)) for at, own in zip(variables, sizes, strict=True))


def _may_drift(factor: Factor, inner: set[int]) -> bool:
    """A cycle carries on as it is, and so does a straight line beyond its range."""
    straight = factor.order < 2 and not len(factor.cuts(factor.lower, factor.upper))
    followed = straight and factor.tangent == 1 and factor.variable not in inner
    return factor.tangent is not None and not followed


def _rows_for(values: Floats, order: Ints, side: int, distance: float) -> Ints:
    """Rows at even steps near the lower end (−1) or the upper (1), or from all of them (0)."""
    if not side:
        return order[np.linspace(0, len(order) - 1, _N_ROWS + 2)[1:-1].astype(np.int64)]
    shares = np.linspace(0, min(_NEAR_END * distance, 1 - distance), _N_ROWS)
    shares = 1 - shares if side > 0 else shares
    wanted = (1 - shares) * values[order[0]] + shares * values[order[-1]]
    return np.asarray(np.take(order, values[order].searchsorted(wanted), mode="clip"))


def _final_slope(expansion: Expansion, domain: Domain, row: Floats, at: int) -> float:
    """A trend that stays level past its last row may go on at a slope of its own."""
    step = _FAR * domain.half[at]
    near, far = expansion(np.column_stack([row, row + step * np.eye(1, len(row), at)[0]]))
    return float((far - near) / step)


def forecast_error(
    sigma: float,
    residuals: Residuals,
    forecasts: Floats,
    splits: Sequence[Split],
    along: int | None,
) -> ForecastError | None:
    """What the forecasts of these splits missed by, beyond noise of the size σ."""
    rows, tested = residuals.rows, np.concatenate([test for _, test in splits])
    misses = (rows.y - forecasts)[tested]
    unit = max(float(np.abs(misses).max()), sigma) or 1.0
    noise = (sigma / unit) ** 2 * np.mean(1 / residuals.relative_weights[tested])
    excess = _FEW_FORECASTS * unit * np.sqrt(max(np.mean((misses / unit) ** 2) - noise, 0))
    if not 0 < excess < np.inf:
        return None
    if along is None:
        return ForecastError(None, float(excess), 0.0)
    x = rows.x[along]
    beyond = [x[test] - x[test].clip(x[train].min(), x[train].max()) for train, test in splits]
    horizon = np.hypot.reduce(np.concatenate(beyond)) / len(tested) ** 0.5
    rate = excess * (1 - _IMMEDIATE_SHARE) ** 0.5 / horizon if horizon else 0.0
    return ForecastError(along, float(excess * _IMMEDIATE_SHARE**0.5), float(rate))
