"""Choose the slope at which a trend goes on past its last row, by forecasting held-out ends."""

from dataclasses import dataclass, replace

import numpy as np

from ...solvers.linear import LinearFit
from ...support.arrays import Floats
from ...terms.design import Design
from ...terms.expansion import Expansion
from ...terms.hinges import Hinges
from .score import Curve, columns_of, triangle_of

# Forecasts start at these shares of the points, and reach this share of the range.
_ORIGINS, _HORIZON = np.linspace(0.45, 0.94, 12), 0.12
# A long-run slope is that of the last such share of the range.
_WINDOWS = (1.0, 0.4, 0.15)
# Few forecasts judge the slopes, so the steadier ones have a start: no slope, the tangent, and each
# window's, in turn, have their squared errors multiplied by these.
_HANDICAPS = np.array([1.0, 1.0, 1.15, 1.25, 1.4])
# Knots that were placed with all the rows in view flatter the tangent's forecasts by about this.
_FOR_KNOTS = 4
_FEWEST_POINTS = 20


@dataclass(frozen=True)
class Onward:
    """slope: that of the frame's z in its u. window: the share of the range that gave it, or 0.

    gain: the error of forecasts along the tangent, over that of those with this slope.
    """

    slope: float
    window: float
    gain: float


def best_onward(curve: Curve) -> Onward | None:
    """None stands for the tangent. Cycles carry on, so they are taken out first."""
    frame, u = curve.frame, curve.frame.u
    if len(u) < _FEWEST_POINTS or not curve.trend or u[0] > u[-1]:
        return None
    columns = columns_of(curve.trend, u)
    z = frame.z - curve.coef[len(columns) :] @ columns_of(curve.cycles, u)
    sizes = np.sqrt(curve.variances[: len(columns)])
    design = np.vstack([np.ones(len(u)), sizes[:, None] * columns, z]).T * frame.roots[:, None]
    triangle, start = np.eye(len(sizes) + 2)[1:-1], 0
    errors = np.zeros(len(_HANDICAPS))
    for stop in np.unique((_ORIGINS * len(u)).astype(np.int64)):
        triangle, start = triangle_of(np.vstack([triangle, design[start:stop]])), stop
        coef = np.linalg.solve(triangle[: len(sizes) + 1, :-1], triangle[: len(sizes) + 1, -1])
        last, later = u[stop - 1 : stop], slice(stop, None)
        level = coef[0] + coef[1:] * sizes @ columns[:, stop - 1]
        tangent = coef[1:] * sizes @ np.vstack([own.slopes(last) for (own,) in curve.trend])[:, 0]
        slopes = np.array([0, tangent, *(_slope(u[:stop], z[:stop], own) for own in _WINDOWS)])
        steps = u[later] - last
        counted = frame.w[later] * (steps <= max(_HORIZON * np.ptp(u), steps[0]))
        errors += np.square(level + slopes[:, None] * steps - z[later]) @ counted
    handicaps = _HANDICAPS * np.where(
        np.arange(len(errors)) == 1, _FOR_KNOTS if curve.learned else 1, 1
    )
    best = int((errors * handicaps).argmin())
    if best == 1 or not errors[best] > 0:
        return None
    window = _WINDOWS[best - 2] if best else 0.0
    return Onward(window and _slope(u, z, window), window, (errors[1] / errors[best]) ** 0.5)


def going_on(fit: LinearFit, slope: float) -> LinearFit:
    """A fit whose trend stays level past its ends, with a hinge at the last row for this slope."""
    design, lower, upper = fit.expansion.design, fit.domain.lower[0], fit.domain.upper[0]
    ramp = Hinges(
        variable=0, lower=lower, upper=upper, knots=np.array([upper]), powers=np.ones(1, int)
    )
    term = design.firsts[-1] * np.eye(1, design.terms.shape[1], dtype=np.int64)
    design = Design((*design.factors, ramp), np.vstack([design.terms, term]))
    expansion = Expansion(design, np.append(fit.expansion.coef, slope))
    return replace(fit, expansion=expansion, factor=np.pad(fit.factor, ((0, 1), (0, 0))))


def _slope(u: Floats, z: Floats, window: float) -> float:
    first = min(int(u.searchsorted(u[-1] - window * np.ptp(u))), len(u) - 3)
    steps = u[first:] - u[first:].mean()
    return float(steps @ z[first:] / (steps @ steps))
