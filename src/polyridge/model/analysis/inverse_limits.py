"""The stretch around each solution in which the reading lies within the prediction band.

For a line with even noise, its ends are Fieller's limits.
"""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints
from ..predictor import Predictor
from .roots import Path
from .sections import EPSILON, crossing

# The walk out from a solution starts a little beyond where the tangent leaves the band.
_FIRST_STEP = 1.1
# Its steps grow by half, but in range they stay below this share of half the range.
_GROWTH, _LONGEST_STEP = 0.5, 1 / 32
# Further out than this many half ranges the band hardly changes, and steps grow up to this much.
_NEAR, _LEAP = 2, 20
# A limit that lies further out than this many half ranges counts as unbounded.
_FAR = 1e9
# The slope at a solution is taken across this share of half the range.
_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class ReadingBand:
    """The band along a path, for readings z with these weights. NaN leaves a weight to the model.

    further: for each reading, a further standard deviation, from a level never seen.
    """

    predictor: Predictor
    path: Path
    z: Floats
    level: float
    weights: Floats | None
    replicates: int
    further: Floats

    def _gap_and_half(self, values: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """How far the curve is from these rows' readings at `values`, and the band's half width."""
        predictor, x = self.predictor, self.path.inputs(values, rows)
        assert predictor.uncertainty is not None
        middle = predictor.curve(x)
        noise = predictor.noise_of(x, middle, None if self.weights is None else self.weights[rows])
        half = predictor.uncertainty.half_widths(
            predictor.curve, x, self.level, noise / self.replicates, self.further[rows]
        )
        return middle - self.z[rows], half + self.path.rounding.max()

    @np.errstate(all="ignore")
    def limits(self, roots: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """The lower and upper input for solutions of these rows. Infinite if unbounded."""
        scale = self.predictor.domain.half[self.path.at]
        gap, half = self._gap_and_half(roots, rows)
        nudged = self.predictor.curve(self.path.inputs(roots + _NUDGE * scale, rows))
        reach = _FIRST_STEP * half * _NUDGE / np.abs(nudged - self.z[rows] - gap)
        first = np.fmax(np.fmin(reach, _LONGEST_STEP), EPSILON)
        lower, upper = (self._walk(roots, rows, side * scale, first, half) for side in (-1, 1))
        return lower, upper

    def _walk(self, roots: Floats, rows: Ints, unit: float, first: Floats, half: Floats) -> Floats:
        """Walk out from each root until its reading leaves the band. Distances are in `unit`s."""

        def outside(distances: Floats, own: Ints) -> Floats:
            gap, half = self._gap_and_half(roots[own] + unit * distances, rows[own])
            return np.asarray(np.abs(gap) - half)

        # A reading most likely leaves the band where the curve turns, so the walk stops there too.
        knots = self.path.knots
        stops = ((knots if knots.shape[1] == 1 else knots[:, rows]) - roots) / unit
        edges = stops.max(axis=0)
        furthest = edges if self.predictor.extrapolation == "error" else edges.clip(0) + _FAR
        # Each root's last distance within the band and first outside it, and `outside` at both.
        near, far, at_near, at_far = np.zeros(len(roots)), first.copy(), -half, np.zeros(len(roots))
        walking, bounded = np.arange(len(roots)), np.zeros(len(roots), dtype=bool)
        while len(walking):
            ahead = np.where(stops[:, walking] > near[walking], stops[:, walking], np.inf)
            far[walking] = np.minimum(
                np.minimum(far[walking], ahead.min(axis=0)), furthest[walking]
            )
            at_far[walking] = outside(far[walking], walking)
            bounded[walking] = at_far[walking] > 0
            walking = walking[~bounded[walking] & (far[walking] < furthest[walking])]
            near[walking], at_near[walking] = far[walking], at_far[walking]
            past = (near[walking] - edges[walking]).clip(0)
            step = np.maximum(_GROWTH * near[walking], first[walking])
            step = np.minimum(step, _LONGEST_STEP + _GROWTH * past)
            far[walking] += step * (past / _NEAR).clip(1, _LEAP)
        own, distances = np.flatnonzero(bounded), np.full(len(roots), np.inf)
        small = self.path.rounding.max() + 1e3 * EPSILON * half[own]
        distances[own] = crossing(
            lambda distances, some: outside(distances, own[some]),
            *(near[own], far[own], at_near[own], at_far[own], small),
        )
        return np.asarray(roots + unit * distances)
