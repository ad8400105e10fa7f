"""Bridge a wide gap between the rows by a straight line, where the curve would swing across it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from ...solvers.linear import LinearFit
from ...support.arrays import Floats
from ...terms.design import Design
from ...terms.expansion import Expansion
from ...terms.pieces import Pieces
from .score import Curve, columns_of, design_of

# A gap is wide at this share of the range, and this many times the steps on both sides of it.
_WIDE_SHARE, _WIDE_STEPS, _SIDE = 0.1, 6, 4
# In half ranges of y: how uncertain the curve may be in a gap, and how far from the straight line.
_MOST_DEVIATION, _MOST_SWING = 0.3, 1.0
# A line or a parabola cannot swing.
_STIFF = 2


def wide_gaps(curve: Curve) -> list[tuple[float, float]]:
    """Their ends, on the curve's scale of x."""
    u = np.unique(curve.frame.row_u)
    steps, found = np.diff(u), []
    for at in np.flatnonzero(steps > _WIDE_SHARE * np.ptp(u)) if len(curve.coef) > _STIFF else ():
        sides = steps[:at][-_SIDE:], steps[at + 1 :][:_SIDE]
        if all(len(own) and steps[at] > _WIDE_STEPS * np.median(own) for own in sides):
            found.append((float(u[at]), float(u[at + 1])))
    return found


def wild_gaps(curve: Curve) -> list[tuple[float, float]]:
    found, size = [], len(columns_of(curve.trend, curve.frame.u[:1]))
    for ends in wide_gaps(curve):
        u = np.linspace(*ends, 9)
        trend = curve.coef[:size] @ columns_of(curve.trend, u)
        swing = np.abs(trend - np.linspace(trend[0], trend[-1], len(u))).max()
        if swing > _MOST_SWING or curve.at(u)[1].max() * curve.variance > _MOST_DEVIATION**2:
            found.append(ends)
    return found


def bridged(
    fit: LinearFit, curve: Curve, gaps: list[tuple[float, float]], n_rows: int
) -> LinearFit:
    """The fit with its trend in pieces: the same outside the gaps, and straight across them.

    The middle of each bridge is as uncertain as half the range of y allows.
    """
    factors = fit.expansion.design.factors[: len(curve.trend)]
    lower, upper, order = factors[0].lower, factors[0].upper, max(own.order for own in factors)
    cuts = [cut for own in factors for cut in own.cuts(lower, upper)]
    cuts = [cut for cut in cuts if not any(start < cut < end for start, end in gaps)]
    breaks = np.unique([*cuts, *np.ravel(gaps)])
    trend, blocks, arches = Design.additive(factors), list[Floats](), []
    for start, end in pairwise([lower, *breaks, upper]):
        bridge = (start, end) in gaps
        nodes = np.array([-1.0, 1.0]) if bridge else chebyshev.chebpts1(order + 1)
        values = trend.at(((start + end) / 2 + (end - start) / 2 * nodes)[None])[1:]
        blocks.append(chebyshev.chebfit(nodes, values.T, len(nodes) - 1))
        if bridge:
            arches.append(sum(map(len, blocks)) - 1)
            blocks[-1] = np.pad(blocks[-1], ((0, 1), (0, 0)))
    degrees = np.array([len(block) - 1 for block in blocks])
    pieces = Pieces(breaks=breaks, degrees=degrees, variable=0, lower=lower, upper=upper)
    design = design_of(((replace(pieces, tangent=factors[0].tangent),), *curve.cycles))

    def moved(rows: Floats) -> Floats:
        return np.concatenate(
            [rows[:1], np.vstack(blocks) @ rows[1 : len(trend)], rows[len(trend) :]]
        )

    # An arch is (T_0 − T_2) / 2.
    unit, size = np.eye(len(design)), (n_rows / curve.variance) ** 0.5 / 2
    factor = np.column_stack(
        [moved(fit.factor), *(size * (unit[at] - unit[at + 2]) / 2 for at in arches)]
    )
    return replace(fit, expansion=Expansion(design, moved(fit.expansion.coef)), factor=factor)
