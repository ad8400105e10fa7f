"""The rows in order of x, with replicates gathered into points that are held out whole."""

from dataclasses import dataclass

import numpy as np

from ...sums.rows import Rows
from ...support.arrays import Flags, Floats, Ints
from ...support.cached import cached_property

# Near replicates are this many times closer to each other than to the next point.
_CLOSER = 8
# Fewer clusters than this are stretches of a curve with gaps between them.
_FEWEST_CLUSTERS = 4
# Ties among random values are chance. A design has at least this many rows to a point.
ROWS_PER_POINT = 1.3


@dataclass(frozen=True, eq=False)
class Points:
    """x, y, weights: of each row, ascending in x. owners: the point that each row belongs to.

    places: where each row stands among those that were given.
    """

    x: Floats
    y: Floats
    weights: Floats
    owners: Ints
    places: Ints

    @classmethod
    def of(cls, rows: Rows, find_replicates: bool) -> "Points":
        order = np.lexsort((rows.y, rows.x[0]))
        x, starts = rows.x[0, order], np.ones(len(rows) - 1, dtype=bool)
        if rows.groups is not None:
            # Groups that each have a stretch of x to themselves are the points.
            starts = rows.groups[order][1:] != rows.groups[order][:-1]
            find_replicates = starts.sum() >= len(np.unique(rows.groups))
        if find_replicates:
            starts = _starts_of_replicates(x)
        owners = np.append(0, starts.cumsum())
        return cls(x, rows.y[order], rows.weights_or_ones()[order], owners, order)

    def __len__(self) -> int:
        return int(self.owners[-1]) + 1

    def __getitem__(self, kept: Flags) -> "Points":
        owners = np.unique(self.owners[kept], return_inverse=True)[1]
        return Points(self.x[kept], self.y[kept], self.weights[kept], owners, self.places[kept])

    @property
    def replicated(self) -> bool:
        return len(self) < len(self.x)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.owners)

    @cached_property
    def are_copies(self) -> bool:
        """Replicates that agree exactly say nothing of the noise."""
        return not np.diff(self.y)[np.diff(self.owners) == 0].any()

    @cached_property
    def resolution(self) -> float:
        """The step between readings, if many are tied, and otherwise 0."""
        steps = np.diff(np.sort(self.y))
        return float(steps[steps > 0].min()) if 0 < 2 * np.count_nonzero(steps) < len(steps) else 0

    @cached_property
    def skews(self) -> tuple[float, ...]:
        """For x and y: how many times the median the second largest value is. One may be bad."""
        ordered = (self.x, np.sort(self.y))
        return tuple(
            float(own[-2] / own[(len(own) - 1) // 2]) if own[len(own) // 3] > 0 <= own[1] else 1.0
            for own in ordered
        )

    @cached_property
    def smoothed(self) -> Floats:
        """Each row's y, averaged with its replicates, and with its neighbours if there are many."""
        means, window = self.means(self.y, self.weights), np.ones(2 * (len(self) // 30) + 1)
        totals, counts = (np.convolve(own, window, "same") for own in (means, np.ones(len(self))))
        return np.asarray((totals / counts)[self.owners])

    def means(self, values: Floats, weights: Floats) -> Floats:
        if not self.replicated:
            return values
        return np.bincount(self.owners, weights * values) / np.bincount(self.owners, weights)


def _starts_of_replicates(x: Floats) -> Flags:
    """Which rows after the first start a new point. Jitter may be even, or in proportion to x."""
    most = len(x) / ROWS_PER_POINT
    axes = [x]
    if x[0] >= 0 and x[-1] > 0:
        axes.append(np.log(np.maximum(x, x[x > 0][0] / 2)))
    for axis in axes:
        gaps = np.diff(axis)
        ordered = np.sort(gaps)[::-1]
        for last in np.flatnonzero(ordered[:-1] > _CLOSER * ordered[1:]):
            starts = gaps >= ordered[last]
            widest = np.bincount(starts.cumsum(), gaps * ~starts).max()
            if _FEWEST_CLUSTERS <= last + 2 <= most and _CLOSER * widest < ordered[last]:
                return np.asarray(starts)
    distinct = np.diff(x) > 0
    return np.asarray(distinct if distinct.sum() < most else np.ones(len(distinct), dtype=bool))
