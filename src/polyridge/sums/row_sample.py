"""A sample of a table's distinct rows that no chunking changes: those with the lowest keys."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..support.arrays import Floats, Ints, Keys
from .rows import Rows, join

SAMPLE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class RowSample:
    """Distinct rows in order of key. A row's weight is the total over its `counts` copies."""

    rows: Rows
    keys: Keys
    counts: Ints

    @classmethod
    def of(cls, rows: Rows, keys: Keys) -> "RowSample":
        # Keys are uniform, so the lowest nearly always lie below this cut, and few need sorting.
        share = 1.25 * SAMPLE_ROWS / len(rows)
        if share < 1:
            low = np.flatnonzero(keys < np.uint64(share * 2**64))
            sample = _lowest(rows[low], keys[low], np.ones(len(low)))
            if len(sample.keys) == SAMPLE_ROWS:
                return sample
        return _lowest(rows, keys, np.ones(len(rows)))

    def merge(self, other: "RowSample") -> "RowSample":
        keys = np.concatenate([self.keys, other.keys])
        counts = np.concatenate([self.counts, other.counts])
        return _lowest(join([self.rows, other.rows]), keys, counts.astype(np.float64))

    def changed(self, change: Callable[[Rows], Rows]) -> "RowSample":
        """The same sample after a change to its rows, which may leave some out."""
        rows, kept = change(self.rows), np.ones(len(self.rows), dtype=bool)
        if len(rows) < len(self.rows):
            kept = np.isin(self.rows.positions_or_places(), rows.positions_or_places())
        return RowSample(rows, self.keys[kept], self.counts[kept])

    def typical(self) -> Rows:
        """The rows with their copies restored, thinned to about SAMPLE_ROWS."""
        if self.counts.max() == 1:
            return self.rows
        thinned = self.counts * min(1, SAMPLE_ROWS / self.counts.sum())
        copies = np.diff(np.rint(thinned.cumsum()), prepend=0).astype(np.int64)
        rows = replace(self.rows, weights=self.rows.weights_or_ones() / self.counts)
        return rows[np.repeat(np.arange(len(rows)), copies)]

    def spread_over(self, n_subsets: int) -> tuple[Rows, Ints]:
        """The rows and their subsets, with the copies of each row dealt out among the subsets."""
        copies = np.minimum(self.counts, n_subsets)
        rows = replace(self.rows, weights=self.rows.weights_or_ones() / copies)
        dealt = rows[np.repeat(np.arange(len(rows)), copies)]
        return dealt, np.arange(len(dealt)) % n_subsets


def _lowest(rows: Rows, keys: Keys, counts: Floats) -> RowSample:
    distinct, places = np.unique(keys, return_inverse=True)
    one_of_each = np.empty(len(distinct), dtype=np.int64)
    one_of_each[places] = np.arange(len(rows))
    weights = np.bincount(places, rows.weights_or_ones())[:SAMPLE_ROWS].astype(np.float64)
    return RowSample(
        replace(rows[one_of_each[:SAMPLE_ROWS]], weights=weights),
        distinct[:SAMPLE_ROWS],
        np.bincount(places, counts)[:SAMPLE_ROWS].astype(np.int64),
    )
