"""Find the rows of a small table that the other rows cannot account for.

One bad row can bend the fit until its own residual is small, so each row is judged by the fits that
leave it out. Its p-value is averaged over degrees and η, each weighted by its evidence on the other
rows: a row is no outlier if some plausible curve bends to meet it. The worst row is then set aside
and the test repeated, since one outlier can mask another.
"""

from statistics import NormalDist

import numpy as np

from ..moments.rows import Rows
from ..polynomial.series import Basis
from ..polynomial.terms import Shape
from ..settings import Settings
from ..support.arrays import Floats, Ints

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
    designs, target = _designs(rows, shape, settings)
    roots = np.sqrt(rows.weights_or_ones() / rows.weights_or_ones().max())
    kept, removed, n_found = np.arange(len(rows)), list[int](), 0
    while len(kept) > _LEAST_KEPT and len(removed) + 1 <= _MOST_SHARE * len(rows):
        own = [design[kept] for design in designs]
        p = len(kept) * _p_values(own, target[kept], roots[kept], settings.intercept)
        worst = int(p.argmin())
        removed.append(kept[worst])
        stricter = min((2 * len(rows)) ** (len(removed) - n_found - 1), _MOST_STRICTER)
        if p[worst] * stricter < _FALSE_ALARM:
            n_found = len(removed)
        elif not thorough and (p[worst] > _ORDINARY or len(removed) > n_found + 2):
            break
        kept = np.delete(kept, worst)
    return np.array(removed[:n_found], dtype=np.int64)


def _designs(rows: Rows, shape: Shape, settings: Settings) -> tuple[list[Floats], Floats]:
    """The smooth penalty's terms, (n_rows, n_terms), for some degrees, and the target near 1."""
    degrees = [d for d in _DEGREES if d == 1 or shape.count(d) <= _MOST_TERMS]
    if (top := settings.top_degree) is not None:
        degrees = [*(d for d in degrees if d < top and settings.degree is None), top]
    domain, terms = rows.domain(with_origin=not settings.intercept), shape.terms(degrees[-1])
    basis = Basis(terms, domain[:-1])
    values = basis.at(rows.x)
    if not settings.intercept:
        values = values - basis.at(np.zeros((len(rows.x), 1)))
    values = np.ldexp(values.T, -terms.degrees)
    target = (rows.y - settings.intercept * domain.centre[-1]) / domain.half[-1]
    counts = sorted({terms.count(degree) for degree in degrees})
    designs = [values[:, 1:count] for count in counts]
    # Last, a rougher prior, under which a peak or a knee is no outlier.
    return [*designs, designs[-1] * _ROUGHER ** terms.degrees[1:]], target


def _p_values(designs: list[Floats], target: Floats, roots: Floats, intercept: bool) -> Floats:
    """Each row's two-sided p-value under the fits to the other rows."""
    constant = intercept * roots / np.sqrt(roots @ roots)
    y = roots * target - constant * (constant @ (roots * target))
    freedom, floor = len(y) - 1 - intercept, (LEAST_NOISE * roots.min()) ** 2 * len(y)
    ridges = _RIDGES[:, None] * (roots @ roots)
    parts = []
    for design in designs:
        weighted = roots[:, None] * design
        weighted -= np.outer(constant, constant @ weighted)
        axes, singular, _ = np.linalg.svd(weighted, full_matrices=False)
        seen = singular > 1e-12 * singular.max(initial=0)
        axes, shrinkage = axes[:, seen].T, ridges / (singular[seen] ** 2 + ridges)
        along = axes @ y
        spanned = len(axes) + intercept >= len(y)
        rest = (y - along @ axes) * (not spanned)
        unspanned = np.maximum(1 - constant**2 - np.square(axes).sum(axis=0), 1e-14) * (not spanned)
        one_minus_leverage = unspanned + shrinkage @ np.square(axes)
        explained = np.square(rest + (shrinkage * along) @ axes) / one_minus_leverage
        cost = (rest @ rest + shrinkage @ along**2)[:, None]
        # Where the other rows are fitted exactly this cancels, and rounding must not pass for that.
        rounding = 1e-13 * cost / (1 if spanned else one_minus_leverage)
        without = np.maximum(cost - explained, rounding + floor)
        log_determinant = np.log(one_minus_leverage) - np.log(shrinkage).sum(axis=1)[:, None]
        parts.append((freedom * np.log(without) + log_determinant, explained / without))
    neg_log_evidence, ratios = (np.concatenate(each) for each in zip(*parts, strict=True))
    posterior = np.exp((np.nanmin(neg_log_evidence, axis=0) - neg_log_evidence) / 2)
    # Wallace's normal deviate for Student's t, and Mills's bound on the tail beyond it.
    z = np.sqrt(freedom * np.log1p(ratios)) * (8 * freedom + 1) / (8 * freedom + 3)
    tails = np.minimum(1, np.sqrt(2 / np.pi) * np.exp(-z * z / 2) / z)
    p = np.nansum(posterior * tails, axis=0) / np.nansum(posterior, axis=0)
    return np.where(np.isnan(p), 1.0, p)
