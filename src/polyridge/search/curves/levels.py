"""Join the means by straight lines, where a few whole values of x each have a level of their own.

New rows come at the same values, as with the hours of a day, so those are not held out whole.
"""

import numpy as np

from ...support.arrays import Floats, sorted_distinct
from ...terms.hinges import Hinges
from .frame import Frame, Scales
from .points import Points
from .polynomials import best_polynomial, powers
from .score import ridge
from .search import Found, Options, search

# With fewer values a polynomial can pass through them all, and with more the hinges are slow.
_FEWEST, _MOST, _ROWS_EACH = 6, 100, 3
# No curve explains the means if it misses them, held out, by this share of their spread, and by
# this many standard errors. Noise alone does the second about once in 300 times, or less.
_UNEXPLAINED, _STANDARD_ERRORS = 0.3, 2.0


def are_few_steps(x: Floats) -> bool:
    values = sorted_distinct(x)
    few = _FEWEST <= len(values) <= min(_MOST, len(x) / _ROWS_EACH)
    return bool(few and (values == values.round()).all() and np.median(np.diff(values)) == 1)


def has_own_levels(options: Options, points: Points) -> bool:
    """`points` has the replicates together, and its x `are_few_steps`."""
    if len(points) != len(np.unique(points.x)):
        return False
    frame = Frame(points, Scales())
    noise = (frame.within / max(frame.spare, 1) * np.mean(1 / frame.w)) ** 0.5
    least = max(_UNEXPLAINED * frame.z.std(), _STANDARD_ERRORS * noise)
    # Second differences have √6 times the noise. Most curves are seen to be smooth by them alone.
    if np.diff(frame.z, 2).std() < least * 6**0.5:
        return False
    curve = search(options, points).curve
    held_out = curve.decoded(curve.frame.z - curve.residuals / curve.left)
    return bool(np.mean(np.square(frame.standardized(held_out) - frame.z)) > least**2)


def joined(points: Points) -> Found:
    frame, knots = Frame(points, Scales()), np.unique(points.x)[1:-1]
    hinges = Hinges(knots=knots, powers=np.ones(len(knots), int), tangent=1.0, **frame.ends)
    curve = ridge(frame, (*powers(frame, 1), (hinges,)), (), np.ones(len(knots) + 1))
    return Found(curve, best_polynomial(frame))
