"""Find breaks for least squares: add the best one, move them all, and repeat while that pays."""

import numpy as np

from ...sums.rows import Rows
from ...support.arrays import Floats
from ...terms.polynomial.domain import Domain
from .demands import Demands

# Breaks are sought for pieces of these degrees. The search then chooses each piece's own.
_DEGREES = (1, 2, 3)
_MOST_PIECES = 10
# More rows than this are averaged in runs of neighbours, which keeps what tells breaks apart.
_MOST_ROWS = 1000
# A new break is tried at this many places before it is moved freely.
_TRIED_PLACES = 48
# The search ends when this many more breaks have not paid for themselves.
_PATIENCE = 2
# Errors below this share of the target's deviation are rounding.
_ROUNDING = 1e-13


def candidate_breaks(rows: Rows, ends: Floats, demands: Demands) -> list[Floats]:
    """For each of a few degrees, the best edges between these ends, if they hold a break.

    The points and the direction play no part here: they are imposed on the pieces afterwards.
    """
    domain, settings = Domain(ends[:1], ends[1:]), demands.settings
    degrees = {min(degree, demands.top_degree) for degree in _DEGREES}
    degrees = degrees if settings.degree is None else {settings.degree}
    thinned = _averaged(
        Rows(domain.mapped(rows.x), rows.y / (np.abs(rows.y).max() or 1), rows.weights)
    )
    found = []
    for degree in sorted(degrees - {0}):
        if len(breaks := _Kinks(thinned, degree).search()):
            inner = domain.centre + domain.half * breaks
            found.append(np.concatenate([domain.lower, inner, domain.upper]))
    return found


def _averaged(rows: Rows) -> Rows:
    """The rows in ascending order, with weights that sum to 1, and not too many."""
    rows = rows[np.lexsort([rows.y, rows.x[0]])]
    starts, weights = np.arange(0, len(rows), 1 + len(rows) // _MOST_ROWS), rows.weights_or_ones()
    totals = np.add.reduceat(weights, starts)
    x, y = (np.add.reduceat(weights * column, starts) / totals for column in (rows.x[0], rows.y))
    return Rows(x[None], y - np.average(y, weights=totals), totals / totals.sum())


class _Kinks:
    """Continuous pieces of one degree: a polynomial, and the powers of (x − b)₊ for each break."""

    def __init__(self, rows: Rows, degree: int) -> None:
        self.x, self.places, self.degree = rows.x[0], np.unique(rows.x[0]), degree
        self.roots = np.sqrt(rows.weights_or_ones())
        self.target = rows.y * self.roots
        self.floor = float(_ROUNDING**2 * self.target @ self.target + np.finfo(np.float64).tiny)

    def search(self) -> Floats:
        breaks = best = np.zeros(0)
        while len(breaks) < min(_MOST_PIECES - 1, len(best) + _PATIENCE):
            if self.error(breaks) < 2 * self.floor or (more := self.added(breaks)) is None:
                break
            breaks = self.moved(more)
            # An early break may have been a compromise between two, and is tried elsewhere.
            others = self.less_one(breaks)
            if len(others) and (again := self.added(others)) is not None:
                breaks = min(breaks, self.moved(again), key=self.error)
            best = min(best, breaks, key=self.criterion)
        while len(best):
            fewer = self.less_one(best)
            fewer = self.moved(fewer) if len(fewer) else fewer
            if self.criterion(fewer) > self.criterion(best):
                break
            best = fewer
        return best

    def criterion(self, breaks: Floats) -> float:
        """Schwarz's, with the place of each break counted twice."""
        n_rows, count = len(self.x), len(breaks) * (self.degree + 2)
        return float(n_rows * np.log(self.error(breaks)) + count * np.log(n_rows))

    def less_one(self, breaks: Floats) -> Floats:
        """Without the break that is missed least."""
        return min((np.delete(breaks, at) for at in range(len(breaks))), key=self.error)

    def allowed(self, breaks: Floats) -> bool:
        """Whether each piece holds more places than it has coefficients."""
        counts = np.diff([0, *self.places.searchsorted(breaks, "right"), len(self.places)])
        return bool(counts.min() > self.degree + 1)

    def basis(self, breaks: Floats) -> Floats:
        """Orthonormal columns that span the pieces."""
        edges = np.concatenate([self.x[:1], breaks, self.x[-1:]])
        columns = self.powers(edges[:-1], edges[1:]).transpose(1, 0, 2).reshape(len(self.x), -1)
        return np.asarray(np.linalg.qr(np.column_stack([self.roots, columns]))[0])

    def powers(self, lowers: Floats, uppers: Floats) -> Floats:
        """Polynomials that start at 0 in each stretch and are level outside it, (k, n, degree)."""
        u = (2 * (self.x - lowers[:, None]) / (uppers - lowers)[:, None] - 1).clip(-1, 1)
        values = np.polynomial.chebyshev.chebvander(u, self.degree)[..., 1:]
        return np.asarray((values - (-1) ** np.arange(1, self.degree + 1)) * self.roots[:, None])

    def residuals(self, breaks: Floats) -> Floats:
        if not self.allowed(breaks):
            return self.target
        basis = self.basis(breaks)
        return np.asarray(self.target - basis @ (self.target @ basis))

    def error(self, breaks: Floats) -> float:
        return float(np.square(self.residuals(breaks)).sum()) + self.floor

    def added(self, breaks: Floats) -> Floats | None:
        """With one more break, at the best of some places."""
        middles = self.places[:-1] / 2 + self.places[1:] / 2
        tried = middles[:: 1 + len(middles) // _TRIED_PLACES]
        tried = np.array([at for at in tried if self.allowed(np.sort(np.append(breaks, at)))])
        if not len(tried):
            return None
        basis, uppers = self.basis(breaks), np.append(breaks, self.x[-1])
        new = self.powers(tried, uppers[breaks.searchsorted(tried)])
        new = np.linalg.qr(new - basis @ (basis.T @ new))[0]
        gains = np.square(self.residuals(breaks) @ new).sum(axis=1)
        return np.sort(np.append(breaks, tried[gains.argmax()]))

    def moved(self, breaks: Floats) -> Floats:
        """The nearest breaks at which the error is least, by Levenberg and Marquardt's method."""
        from scipy.optimize import leastsq

        # The solver's steps are in proportion to its values, so these are kept away from 0.
        found = leastsq(
            lambda shifted: self.residuals(shifted - 2),
            breaks + 2,
            ftol=1e-4,
            xtol=1e-14,
            maxfev=12 * (len(breaks) + 1),
            factor=0.1,
            full_output=True,
        )[0]
        return min(breaks, found - 2, key=self.error)
