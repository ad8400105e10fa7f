"""A polynomial along one input, with the others held: where it turns, and where it has a value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from ...support.arrays import Floats, Ints
from ...terms.polynomial.series import Series

EPSILON = float(np.finfo(np.float64).eps)
# A leading coefficient below this share of the largest moves no root that matters.
_NEGLIGIBLE = 1e-15
# A polynomial that all rows share is tabulated at this many places, to start each row close.
_TABLE = 4096
# Newton's method goes on until this share of the rows is solved. False position takes the rest.
_MOSTLY, _NEWTON_STEPS = 0.85, 6
# False position needs about 6 steps. From this one on, every third step bisects, which always ends.
_STEPS_BEFORE_BISECTING, _MOST_STEPS = 8, 250


@dataclass(frozen=True, eq=False)
class CrossSection:
    """Polynomials Σ coef[k]·T_k(u) of one input, whose range maps to u in [−1, 1].

    `coef` is (degree + 1, n_rows), or has one column that serves every row.
    """

    coef: Floats

    @classmethod
    def of(cls, series: Series, at: int, x: Floats) -> "CrossSection":
        """Along the input `at`, for the other inputs of each row of x."""
        basis, powers = series.basis, series.basis.terms.powers
        if len(x) == 1:
            return cls(series.cheb_coef[:, None])
        others = powers * (np.arange(len(x)) != at)
        index = {tuple(row): place for place, row in enumerate(powers.tolist())}
        shares = np.zeros((powers[:, at].max() + 1, len(powers)))
        shares[powers[:, at], [index[tuple(row)] for row in others.tolist()]] = series.cheb_coef
        x = x.copy()
        x[at] = basis.domain.centre[at]
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(np.hstack([shares[:, :0], *(shares @ part for _, part in basis.blocks(x))]))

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

    @cached_property
    def rounding(self) -> Floats:
        """How far rounding may move a value in range."""
        return np.asarray(4 * EPSILON * np.abs(self.coef).sum(axis=0))

    def critical_points(self) -> Floats:
        """Every u where the slope is 0, among others, (degree − 1, n_rows).

        These are the real parts of all the slope's roots, which keeps one that rounding made
        complex. They are the eigenvalues of its colleague matrix.
        """
        slope = self.derivative.coef
        slope = np.nan_to_num(slope / np.maximum(np.abs(slope).max(axis=0), np.finfo(float).tiny))
        degree = int(np.flatnonzero((np.abs(slope) > _NEGLIGIBLE).any(axis=1)).max(initial=0))
        leading = np.where(np.abs(slope[degree]) > _NEGLIGIBLE, slope[degree], _NEGLIGIBLE)
        if degree < 2:
            return np.asarray(-slope[:degree] / leading)
        matrices = np.tile((np.eye(degree, k=1) + np.eye(degree, k=-1)) / 2, (len(leading), 1, 1))
        matrices[:, 1, 0] = 1
        matrices[:, :, -1] -= (slope[:degree] / (2 * leading)).T
        return np.asarray(np.linalg.eigvals(matrices).real.T)

    @cached_property
    def knots(self) -> Floats:
        """Ascending u from −1 to 1, (k, n_rows), between which each polynomial is monotone."""
        slope, ends = self.derivative.coef, np.ones((1, self.coef.shape[1]))
        # Between angles h apart, a cosine series leaves its chord by h²/8 of its curvature at most.
        orders, angles = np.arange(len(slope)), np.linspace(0, np.pi, 4 * len(slope) + 1)
        values = np.cos(np.outer(angles, orders)) @ slope
        sag = angles[1] ** 2 / 8 * orders**2 @ np.abs(slope)
        turning = np.flatnonzero((values.min(axis=0) < sag) & (values.max(axis=0) > -sag))
        if not len(turning):
            return np.vstack([-ends, ends])
        if self.shared:
            found = self.critical_points()
            return np.vstack([-ends, np.unique(found[np.abs(found) < 1])[:, None], ends])
        # Eigenvalues are slow for many rows. Between its own knots, a slope has one root at most.
        own = self.derivative[turning]
        knots = np.broadcast_to(own.knots, (len(own.knots), len(turning)))
        signs, inner = (
            np.broadcast_to(own.heights > 0, knots.shape),
            np.ones((len(knots) - 1, ends.shape[1])),
        )
        for place, (start, end) in enumerate(pairwise(knots)):
            rows = np.flatnonzero(signs[place] != signs[place + 1])
            inner[place, turning[rows]] = own[rows].solve(
                np.zeros(len(rows)), start[rows], end[rows]
            )
        inner.sort(axis=0)
        return np.vstack([-ends, inner[(inner < 1).any(axis=1)], ends])

    @cached_property
    def heights(self) -> Floats:
        """The values at the knots."""
        return np.array([self(u) for u in self.knots])

    @np.errstate(all="ignore")
    def solve(self, z: Floats, start: Floats, end: Floats) -> Floats:
        """The u at which each row's value is z, between two u where it is monotone and passes z."""
        wanted, first, last = z - self.coef[0], self.rise(start), self.rise(end)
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
        lower, upper = np.minimum(start, end).clip(-1, None), np.maximum(start, end).clip(None, 1)
        left = np.flatnonzero(~(done & (u >= lower) & (u <= upper)))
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
