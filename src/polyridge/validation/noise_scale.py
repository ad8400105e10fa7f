"""The local size of residuals along an axis, and whether it really varies."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..support.arrays import Floats, Ints, blurred

# A normal distribution's standard deviation over its mean absolute value.
DEVIATION_PER_MEAN = float(np.sqrt(np.pi / 2))
# A residual counts for at most this many medians, which is four standard deviations.
_MOST_MEDIANS = 6
_MOST_BINS = 20
# In a bin of this many rows, the 95% quantile counts as much as the mean size does.
_TRUSTED_ROWS = 100
# Past the outer bins' centres, the trend may change the size by this factor.
_MOST_EXTRAPOLATED = 1.5
# With fewer rows, no test has the power to tell.
_FEWEST_ROWS = 24
# Each of two tests is passed by even noise about once in a thousand times.
_CRITICAL_Z = 3.2
# Sizes within this ratio keep an even 95% interval's coverage within three points.
_LEAST_RATIO = 1.3


@dataclass(frozen=True, eq=False)
class LocalScale:
    """Standard deviations at some knots, joined by straight lines."""

    knots: Floats
    scales: Floats

    @classmethod
    def even(cls, residuals: Floats) -> "LocalScale":
        return cls(np.zeros(1), np.array([_deviation(residuals)]))

    @classmethod
    def along(cls, axis: Floats, residuals: Floats) -> "LocalScale":
        order, edges = _bins(axis)
        bins = np.split(order, edges[1:-1])
        knots = blurred(np.array([np.median(axis[own]) for own in bins]), axis)
        scales = np.array([_tail_deviation(residuals[own]) for own in bins])
        scales = np.maximum(scales, scales.max() * 1e-6)
        if len(bins) < 2 or not scales.all():
            return cls.even(residuals)
        trends = np.sqrt(scales[[0, -1]] / scales[[1, -2]])
        first, last = scales[[0, -1]] * trends.clip(1 / _MOST_EXTRAPOLATED, _MOST_EXTRAPOLATED)
        return cls(np.array([axis.min(), *knots, axis.max()]), np.array([first, *scales, last]))

    @classmethod
    def by_evidence(cls, axis: Floats, residuals: Floats) -> "LocalScale":
        if len(axis) >= _FEWEST_ROWS and _evidence_of_varying(axis, residuals) > _CRITICAL_Z:
            found = cls.along(axis, residuals)
            inner = found.scales[1:-1]
            if len(inner) and inner.max() > _LEAST_RATIO * inner.min():
                return found
        return cls.even(residuals)

    @property
    def varies(self) -> bool:
        return len(self.knots) > 1

    def __call__(self, axis: Floats) -> Floats:
        return np.interp(axis, self.knots, self.scales)


def _deviation(residuals: Floats) -> float:
    """A standard deviation that a few wild residuals cannot inflate."""
    sizes = np.sort(np.abs(residuals))
    most = _MOST_MEDIANS * sizes[len(sizes) // 2]
    return float(np.minimum(sizes, most or np.inf).mean() * DEVIATION_PER_MEAN)


def _tail_deviation(residuals: Floats) -> float:
    """A deviation that leans on the 95% quantile, since tails may be heavier in some bins."""
    sizes, trust = np.abs(residuals), len(residuals) / (len(residuals) + _TRUSTED_ROWS)
    most = _MOST_MEDIANS * np.median(sizes)
    quantile = min(np.quantile(sizes, 0.95, method="weibull"), most or np.inf)
    tail = quantile / NormalDist().inv_cdf(0.975)
    return float(trust * tail + (1 - trust) * _deviation(residuals))


def _bins(axis: Floats) -> tuple[Ints, Ints]:
    """The rows in order, and the edges of bins of about equal size that part no equal values."""
    order = np.argsort(axis)
    n_bins = min(max(int(len(axis) ** 0.4 / 1.5), 2), _MOST_BINS)
    ordered = axis[order]
    values = ordered[np.arange(1, n_bins) * len(axis) // n_bins]
    cuts = np.where(
        values > ordered[0], ordered.searchsorted(values), ordered.searchsorted(values, "right")
    )
    return order, np.array(sorted({0, *cuts.tolist(), len(axis)}))


def _evidence_of_varying(axis: Floats, residuals: Floats) -> float:
    """The larger normal deviate of two tests on the ranks of the residuals' sizes, by bin.

    One looks for a trend. The other is Kruskal and Wallis's, by Wilson and Hilferty's cube root.
    """
    _, places, counts = np.unique(np.abs(residuals), return_inverse=True, return_counts=True)
    order, edges = _bins(axis)
    n_bins, sizes = len(edges) - 1, np.diff(edges)
    if n_bins < 2 or len(counts) < 2:
        return 0.0
    ranks = (counts.cumsum() - (counts + len(axis)) / 2)[places[order]]
    sums = np.add.reduceat(ranks, edges[:-1]) / np.sqrt(ranks @ ranks / len(axis))
    steps = np.arange(n_bins) - np.arange(n_bins) @ sizes / len(axis)
    trend = abs(steps @ sums) / np.sqrt(sizes @ steps**2)
    spread = 2 / (9 * (n_bins - 1))
    between = ((sums**2 / sizes).sum() / (n_bins - 1)) ** (1 / 3)
    return float(max(trend, (between - 1 + spread) / spread**0.5))
