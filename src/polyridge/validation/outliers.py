"""Find the rows of a small table that the other rows cannot account for.

One bad row can bend the fit until its own residual is small, so each row is judged by the fits that
leave it out. Its p-value is averaged over degrees and η, each weighted by its evidence on the other
rows: a row is no outlier if some plausible curve bends to meet it. The worst row is then set aside
and the test repeated, since one outlier can mask another.
"""

from statistics import NormalDist

import numpy as np

from ..settings import Settings
from ..sums.rows import Rows
from ..support.arrays import Floats, Ints
from ..terms.polynomial.series import Basis
from ..terms.polynomial.terms import Shape

# Up to here a table is small. Beyond, one row cannot bend the fit, and its residual tells.
SMALL_TABLE = 200
# The chance that a table of clean, normal rows has a row named.
_FALSE_ALARM = 0.01
# Setting ordinary rows aside can make the rest look precise by chance. So behind each such row the
# test is stricter by the number of ways to pick it, above or below, up to this factor in all.
_MOST_STRICTER = 1e4
# A quick search gives up once the worst row is this ordinary.
_ORDINARY = 0.3
# At most this share of the rows is set aside, and at least this many are kept.
_MOST_SHARE, _LEAST_KEPT = 0.35, 4
_DEGREES = (1, 2, 3, 4, 6, 9, 14, 20)
_MOST_TERMS = 300
_ROUGHER = 1.6
# A fit whose −2·log evidence is this far behind the best has about 1e-11 of its weight.
_NEGLIGIBLE = 50
_RIDGES = np.logspace(-22, 1, 24)
# The noise is taken to be at least this share of half the target's range. Without noise, what a
# polynomial leaves is smooth and peaks at the edges, and would pass for outliers.
LEAST_NOISE = 1e-5


def critical_z(n_rows: int) -> float:
    """The standardized residual that no row of a long, clean table is expected to pass."""
    return -NormalDist().inv_cdf(_FALSE_ALARM / 2 / n_rows)


@np.errstate(all="ignore")
def outlying_rows(rows: Rows, shape: Shape, settings: Settings, thorough: bool) -> Ints:
    """The places of the outliers. A `thorough` search looks behind any number of masking rows."""
    if not np.ptp(rows.y):
        return np.empty(0, dtype=np.int64)
    design, priors, target = _design(rows, shape, settings)
    roots = np.sqrt(rows.weights_or_ones() / rows.weights_or_ones().max())
    kept, removed, n_found = np.arange(len(rows)), list[int](), 0
    while len(kept) > _LEAST_KEPT and len(removed) + 1 <= _MOST_SHARE * len(rows):
        paths = _Paths(design[kept], priors, target[kept], roots[kept], settings.intercept)
        p = len(kept) * _p_values(paths)
        worst = int(p.argmin())
        removed.append(kept[worst])
        stricter = min((2 * len(rows)) ** (len(removed) - n_found - 1), _MOST_STRICTER)
        if p[worst] * stricter < _FALSE_ALARM:
            n_found = len(removed)
        elif not thorough and (p[worst] > _ORDINARY or len(removed) > n_found + 2):
            break
        kept = np.delete(kept, worst)
    return np.array(removed[:n_found], dtype=np.int64)


def _design(rows: Rows, shape: Shape, settings: Settings) -> tuple[Floats, list[Floats], Floats]:
    """The terms, (n_rows, n_terms); their priors for some degrees; and the target, near 1."""
    degrees = [d for d in _DEGREES if d == 1 or shape.count(d) <= _MOST_TERMS]
    if (top := settings.top_degree) is not None:
        degrees = [*(d for d in degrees if d < top and settings.degree is None), top]
    domain, terms = rows.domain(with_origin=not settings.intercept), shape.terms(degrees[-1])
    basis = Basis(terms, domain[:-1])
    values = basis.at(rows.x)
    if not settings.intercept:
        values = values - basis.at(np.zeros((len(rows.x), 1)))
    target = (rows.y - settings.intercept * domain.centre[-1]) / domain.half[-1]
    smooth = np.ldexp(1.0, -terms.degrees)
    priors = [smooth[1:count] for count in sorted({terms.count(degree) for degree in degrees})]
    # Last, a rougher prior, under which a peak or a knee is no outlier.
    return values[1:].T, [*priors, priors[-1] * _ROUGHER ** terms.degrees[1:]], target


class _Paths:
    """The fits for each prior and ridge. Arrays are (n_priors, n_ridges or 1, n_axes or n_rows)."""

    def __init__(
        self, design: Floats, priors: list[Floats], target: Floats, roots: Floats, intercept: bool
    ) -> None:
        constant = intercept * roots / np.sqrt(roots @ roots)
        y, weighted = roots * target, roots[:, None] * design
        y -= constant * (constant @ y)
        self.freedom, self.floor = len(y) - 1 - intercept, (LEAST_NOISE * roots.min()) ** 2 * len(y)
        # The degrees share one QR factorization, which leaves each a small triangle to decompose.
        frame, triangle = np.linalg.qr(weighted - constant[:, None] * (constant @ weighted))
        size = len(triangle)
        turns, singular = np.zeros((len(priors), size, size)), np.zeros((len(priors), 1, size))
        for turn, own, prior in zip(turns, singular, priors, strict=True):
            part = triangle[: len(prior), : len(prior)] * prior
            left, own[0, : len(part)], _ = np.linalg.svd(part, full_matrices=False)
            turn[: len(part), : len(part)] = left.T
        seen, ridges = singular > 1e-12 * singular[..., :1], _RIDGES[:, None] * (roots @ roots)
        self.axes = axes = seen.mT * turns @ frame.T
        self.shrinkage = ridges / (np.square(seen * singular) + ridges)
        self.along = (axes @ y)[:, None]
        self.has_rest = seen.sum(axis=2, keepdims=True) + intercept < len(y)
        self.rest = (y - self.along @ axes) * self.has_rest
        spanned = constant**2 + np.square(axes).sum(axis=1, keepdims=True)
        self.unspanned = np.maximum(1 - spanned, 1e-14) * self.has_rest
        self.cost = self.rest @ self.rest.mT + self.shrinkage @ np.square(self.along.mT)
        self.log_determinant = -np.log(self.shrinkage).sum(axis=2, keepdims=True)

    def left_out(self, priors: slice, ridges: slice) -> tuple[Floats, Floats]:
        """For each row: the others' −2·log evidence, and the share that it adds to their cost."""
        shrinkage, axes = self.shrinkage[priors, ridges], self.axes[priors]
        one_minus_leverage = shrinkage @ np.square(axes)
        one_minus_leverage += self.unspanned[priors]
        # These are the test's largest arrays, so each is turned into the next in place.
        added, cost = (shrinkage * self.along[priors]) @ axes, self.cost[priors, ridges]
        added += self.rest[priors]
        added *= added
        added /= one_minus_leverage
        # Where the others are fitted exactly this cancels, and rounding must not pass for that.
        without = 1e-13 * cost / np.where(self.has_rest[priors], one_minus_leverage, 1)
        without += self.floor
        np.maximum(without, cost - added, out=without)
        added /= without
        neg_log_evidence = np.log(without, out=without)
        neg_log_evidence *= self.freedom
        neg_log_evidence += np.log(one_minus_leverage, out=one_minus_leverage)
        neg_log_evidence += self.log_determinant[priors, ridges]
        return neg_log_evidence, added

    def plausible(self) -> tuple[slice, slice]:
        """The priors and ridges from the first that may have any weight, for any row.

        Without a row, the cost is at most that of all rows, and at least that at the least ridge.
        """
        best = (self.freedom * np.log(self.cost + self.floor) + self.log_determinant).min()
        least = self.left_out(slice(None), slice(1))[0].min(axis=2, keepdims=True)
        least = least - self.log_determinant[:, :1] + self.log_determinant
        priors, ridges, _ = np.nonzero(~(least > best + _NEGLIGIBLE))
        if not len(priors):
            return slice(None), slice(None)
        return slice(priors.min(), None), slice(ridges.min(), None)


def _p_values(paths: _Paths) -> Floats:
    """Each row's two-sided p-value under the fits to the other rows."""
    behind, ratios = paths.left_out(*paths.plausible())
    behind -= np.fmin.reduce(behind, axis=(0, 1))
    weighty = ~(behind.min(axis=2) > _NEGLIGIBLE)
    posterior, ratios = np.exp(-0.5 * behind[weighty]), ratios[weighty]
    # Wallace's normal deviate for Student's t, and Mills's bound on the tail beyond it.
    freedom = paths.freedom
    z = np.sqrt(np.log1p(ratios) * (freedom * ((8 * freedom + 1) / (8 * freedom + 3)) ** 2))
    tails = np.minimum(1, np.sqrt(2 / np.pi) * np.exp(-0.5 * z * z) / z)
    p = np.nansum(posterior * tails, axis=0) / np.nansum(posterior, axis=0)
    return np.where(np.isnan(p), 1.0, p)
