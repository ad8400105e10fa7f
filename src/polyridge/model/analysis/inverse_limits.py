"""The stretch around each solution in which the reading lies within the prediction band.

For a line with even noise, its ends are Fieller's limits.
"""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints
from ..predictor import Predictor
from .parts import scattered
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
# Of a curve with more turns than this, such as a daily cycle, the walk stops at only so many.
_MOST_STOPS = 200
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
        x, weights = (
            self.path.inputs(values, rows),
            None if self.weights is None else self.weights[rows],
        )
        middle, half = self.predictor.band(
            x, self.level, "prediction", weights, self.replicates, self.further[rows]
        )
        return middle - self.z[rows], half + self.path.rounding.max()

    @np.errstate(all="ignore")
    def limits(self, roots: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """The lower and upper limit for solutions of these rows. Infinite if unbounded."""
        scale, (gap, half) = self.path.half, self._gap_and_half(roots, rows)
        nudged, _ = self._gap_and_half(roots + _NUDGE * scale, rows)
        reach = _FIRST_STEP * half * _NUDGE / np.abs(nudged - gap)
        first = np.fmax(np.fmin(reach, _LONGEST_STEP), EPSILON)
        lower, upper = (self._walk(roots, rows, s * scale, first, gap, half) for s in (-1, 1))
        return lower, upper

    def _walk(
        self, roots: Floats, rows: Ints, unit: float, first: Floats, gap: Floats, half: Floats
    ) -> Floats:
        """Walk out from each root until its reading leaves the band. Distances are in `unit`s."""
        # A narrow band may lie beside a curve that gives the mean, and is widened to hold it.
        widened = (_FIRST_STEP * np.abs(gap) - half).clip(0)

        def outside(distances: Floats, own: Ints) -> Floats:
            gap, half = self._gap_and_half(roots[own] + unit * distances, rows[own])
            return np.asarray(np.abs(gap) - half - widened[own])

        # A reading most likely leaves the band where the curve turns, so the walk stops there too.
        knots = self.path.knots[scattered(len(self.path.knots), _MOST_STOPS)]
        stops = ((knots if knots.shape[1] == 1 else knots[:, rows]) - roots) / unit
        edges = stops.max(axis=0)
        furthest = edges if self.predictor.extrapolation == "error" else edges.clip(0) + _FAR
        # Each root's last distance within the band and first outside it, and `outside` at both.
        near, at_far = np.zeros((2, len(roots)))
        far, at_near = first.copy(), np.abs(gap) - half - widened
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
