"""Many polynomials of one variable at once: where each turns, and where it has a value."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from ...support.arrays import Floats, Ints
from ...support.cached import cached_property

EPSILON = float(np.finfo(np.float64).eps)
# A leading coefficient below this share of the largest moves no root that matters.
_NEGLIGIBLE = 1e-15
# For up to this many polynomials, eigenvalues find the turns sooner than bracketing does.
_FEW = 1000
# A polynomial that all rows share is tabulated at this many places, to start each row close.
_TABLE = 4096
# Newton's method goes on until this share of the rows is solved. False position takes the rest.
_MOSTLY, _NEWTON_STEPS = 0.85, 6
# False position needs about 6 steps. From this one on, every third step bisects, which always ends.
_STEPS_BEFORE_BISECTING, _MOST_STEPS = 8, 250


@dataclass(frozen=True, eq=False)
class CrossSection:
    """Polynomials Σ coef[k]·T_k(u) of one variable, whose range maps to u in [−1, 1].

    `coef` is (degree + 1, n_rows), or has one column that serves every row.
    """

    coef: Floats

    @property
    def shared(self) -> bool:
        return bool(self.coef.shape[1] == 1)

    def __getitem__(self, rows: Ints) -> "CrossSection":
        return self if self.shared else CrossSection(self.coef.take(rows, axis=1))

    @np.errstate(over="ignore", invalid="ignore")
    def rise(self, u: Floats) -> Floats:
        """The value less coef[0], which may be huge. u has the rows along its last axis."""
        if len(self.coef) == 1:
            return np.zeros(np.broadcast(u, self.coef[0]).shape)
        # Clenshaw's recurrence.
        doubled, last, before = u + u, self.coef[-1], np.zeros(1)
        for coefficient in self.coef[-2:0:-1]:
            last, before = doubled * last + (coefficient - before), last
        return np.asarray(u * last - before)

    def __call__(self, u: Floats) -> Floats:
        return np.asarray(self.coef[0] + self.rise(u))

    @cached_property
    def derivative(self) -> "CrossSection":
        return CrossSection(np.asarray(chebyshev.chebder(np.eye(len(self.coef))) @ self.coef))

    def _critical_points(self) -> Floats:
        """Every u where the slope is 0, among others, (degree − 1, n_rows), filled out with 1.

        These are the real parts of all the slope's roots, which keeps one that rounding made
        complex. They are the eigenvalues of its colleague matrix.
        """
        slope = self.derivative.coef
        slope = np.nan_to_num(slope / np.maximum(np.abs(slope).max(axis=0), np.finfo(float).tiny))
        degrees = ((np.abs(slope) > _NEGLIGIBLE) * np.arange(len(slope))[:, None]).max(axis=0)
        found = np.ones((len(slope) - 1, len(degrees)))
        for degree in set(degrees.tolist()) - {0}:
            own = slope[:, degrees == degree]
            matrices = np.tile(
                (np.eye(degree, k=1) + np.eye(degree, k=-1)) / 2, (own.shape[1], 1, 1)
            )
            matrices[:, 1:2, 0] = 1
            matrices[:, :, -1] -= (own[:degree] / (min(degree, 2) * own[degree])).T
            found[:degree, degrees == degree] = np.linalg.eigvals(matrices).real.T
        return found

    @cached_property
    def knots(self) -> Floats:
        """Ascending u from −1 to 1, (k, n_rows), between which each polynomial is monotone."""
        slope, ends = self.derivative.coef, np.ones((1, self.coef.shape[1]))
        # Between angles h apart, a cosine series leaves its chord by h²/8 of its curvature at most.
        orders, angles = np.arange(len(slope)), np.linspace(0, np.pi, 4 * len(slope) + 1)
        values = np.cos(np.outer(angles, orders)) @ slope
        sag = angles[1] ** 2 / 8 * orders**2 @ np.abs(slope)
        turning = np.flatnonzero((values.min(axis=0) < sag) & (values.max(axis=0) > -sag))
        inner = np.ones((len(slope) - 1, ends.shape[1]))
        if len(turning) > _FEW:
            # Between its own knots, a slope has one root at most.
            own = self.derivative[turning]
            signs = own.heights > 0
            for place, (start, end) in enumerate(pairwise(own.knots)):
                rows = np.flatnonzero(signs[place] != signs[place + 1])
                inner[place, turning[rows]] = own[rows].solve(
                    np.zeros(len(rows)), start[rows], end[rows]
                )
        elif len(turning):
            found = self[turning]._critical_points()
            inner[:, turning] = np.where(np.abs(found) < 1, found, 1)
        inner.sort(axis=0)
        return np.vstack([-ends, inner[(inner < 1).any(axis=1)], ends])

    @cached_property
    def heights(self) -> Floats:
        """The values at the knots."""
        return np.array([self(u) for u in self.knots])

    @np.errstate(all="ignore")
    def solve(self, z: Floats, start: Floats, end: Floats) -> Floats:
        """The u at which each row's value is z, from `start` up to `end`, where it is monotone."""
        first, last = self.rise(start), self.rise(end)
        wanted = (z - self.coef[0]).clip(np.minimum(first, last), np.maximum(first, last))
        shares = (wanted - first) / (last - first)
        if self.shared and start.size == 1 and len(self.coef) > 2 and len(z) > _TABLE:
            u = self._looked_up(shares, np.linspace(start.item(), end.item(), _TABLE))
        else:
            u = start + shares * (end - start)
        # In range, a step of Newton's leaves at most its square times half the largest |f''|.
        small = 4 * EPSILON * np.abs(self.coef[1:]).sum(axis=0)
        settled = np.sqrt(small / np.abs(self.derivative.derivative.coef).sum(axis=0))
        for _ in range(_NEWTON_STEPS):
            step = (self.rise(u) - wanted) / self.derivative(u)
            u, done = u - step, np.abs(step) <= settled
            if np.count_nonzero(done) >= _MOSTLY * len(done):
                break
        left = np.flatnonzero(~(done & (u >= start) & (u <= end)))
        if len(left):
            own, wanted = self[left], wanted[left]
            given = (
                np.broadcast_to(each, u.shape)[left] for each in (start, end, first, last, small)
            )
            start, end, first, last, small = given
            u[left] = crossing(
                lambda u, rows: own[rows].rise(u) - wanted[rows],
                *(start, end, first - wanted, last - wanted, small),
            )
        return np.asarray(u)

    def _looked_up(self, shares: Floats, grid: Floats) -> Floats:
        """About where the polynomial has made these shares of its rise along the grid."""
        rises = self.rise(grid)
        made = (rises - rises[0]) / (rises[-1] - rises[0])
        # A table at even steps of the share needs no search.
        table = np.interp(np.arange(_TABLE + 1) / _TABLE, made, grid)
        places = shares * _TABLE
        cells = places.astype(np.int64)
        steps = np.diff(table).take(cells, mode="clip")
        return np.asarray(table.take(cells, mode="clip") + (places - cells) * steps)


@np.errstate(all="ignore")
def crossing(
    function: Callable[[Floats, Ints], Floats],
    old: Floats,
    new: Floats,
    at_old: Floats,
    at_new: Floats,
    small: Floats,
) -> Floats:
    """For each row, where a function is 0 between two places at which its signs differ.

    `function(u, rows)` gives those rows' values, and one within `small` counts as 0. This is false
    position, with Anderson and Björck's cure for an end that never moves.
    """
    found, rows = np.empty(len(old)), np.arange(len(old))
    for step in range(_MOST_STEPS):
        share = at_new / (at_new - at_old)
        done = np.abs(at_new) <= small
        if step >= _STEPS_BEFORE_BISECTING:
            done |= np.abs(new - old) <= EPSILON * np.maximum(np.abs(new), 1)
            share = np.where(done, share, 0.5) if step % 3 == 0 else share
        if not (share.min(initial=0) >= 0 and share.max(initial=0) <= 1):
            share = np.where(np.isfinite(share), share.clip(0, 1), 0.5 * ~done)
        place = new + share * (old - new)
        if done.all():
            break
        # Rows that are done are carried along until there are enough to be worth taking out.
        if 4 * np.count_nonzero(done) > len(done):
            found[rows], left = place, np.flatnonzero(~done)
            rows, place, small = rows[left], place[left], small[left]
            old, new, at_old, at_new = old[left], new[left], at_old[left], at_new[left]
        value = function(place, rows)
        ratio = value / at_new
        crossed = ratio < 0
        at_old = np.where(crossed, at_new, at_old * np.where(ratio < 1, 1 - ratio, 0.5))
        old, new, at_new = np.where(crossed, new, old), place, value
    found[rows] = place
    return found
