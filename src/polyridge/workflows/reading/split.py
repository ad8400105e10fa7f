"""Set a share of the rows aside for testing, whatever the pieces and batches are.

Each row has a seeded key, from its place among the complete rows or from its group. Those with
keys below a threshold are the test rows. A counting pass finds the threshold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np

from ...errors import DataError
from ...features.columns import Batch
from ...sums.rows import Rows, enlarged, scramble
from ...support.arrays import Floats, Keys
from ...tables import Piece, Reading
from .columns import Columns, RowCounts, rows_of
from .passes import Passes

# Up to this many rows or groups, the share is met as nearly as it can be. Beyond, chance meets it
# to within a thousandth.
_EXACT_UNITS = 1_000_000


@dataclass(frozen=True)
class Split:
    """`starts` holds the number of complete rows before each piece."""

    seed: int
    threshold: int
    starts: Sequence[int]


@dataclass(frozen=True)
class Side:
    """The training rows or the test rows of a table; all its rows if it is not split."""

    columns: Columns
    split: Split | None = None
    test: bool = False

    def batches(
        self, piece: Piece, place: int, reading: Reading, counts: RowCounts
    ) -> Iterator[Batch]:
        batches = self.columns.complete(piece, place, reading, counts)
        if self.split is None:
            yield from batches
            return
        start = self.split.starts[place]
        for batch in batches:
            end, units = start + len(batch[self.columns.target]), self.columns.groups_of(batch)
            units = np.arange(start, end, dtype=np.uint64) if units is None else units
            ours = (_keys(units, self.split.seed) < self.split.threshold) == self.test
            if ours.any():
                yield rows_of(batch, ours)
            start = end

    def chunks(
        self, piece: Piece, place: int, reading: Reading, counts: RowCounts
    ) -> Iterator[Rows]:
        batches = self.batches(piece, place, reading, counts)
        return enlarged(chunk for batch in batches for chunk in self.columns.chunks(batch))


@dataclass(frozen=True, eq=False)
class _Census:
    """The complete rows of each piece, and the distinct groups with their sizes."""

    lengths: list[int]
    groups: Keys
    sizes: Floats

    def merge(self, other: "_Census") -> "_Census":
        groups, places = np.unique(np.append(self.groups, other.groups), return_inverse=True)
        sizes = np.bincount(places, np.append(self.sizes, other.sizes)).astype(np.float64)
        kept = slice(_EXACT_UNITS + 1)
        return _Census(self.lengths + other.lengths, groups[kept], sizes[kept])


def split_off(
    share: float, seed: int, columns: Columns, pieces: Sequence[Piece], passes: Passes
) -> Split:
    census = passes.run("Counting rows", pieces, partial(_count, columns), _Census.merge)
    starts = list(accumulate(census.lengths, initial=0))
    units, sizes = census.groups, census.sizes
    if not columns.groups:
        units = np.arange(min(starts[-1], _EXACT_UNITS + 1), dtype=np.uint64)
        sizes = np.ones(len(units))
    if len(units) > _EXACT_UNITS:
        return Split(seed, int(share * 2**64), starts)
    if len(units) < 2:
        unit = "complete row" if not columns.groups else "group"
        raise DataError(
            f"A test share needs at least two {unit}s, and the table has {len(units)}. "
            "Give more, or leave the test size out."
        )
    keys = _keys(units, seed)
    order = keys.argsort()
    # A tie, as for half of an odd number, goes to the larger test side, as in scikit-learn.
    misses = np.abs(sizes[order].cumsum()[:-1] - share * starts[-1] - 1e-6)
    return Split(seed, int(keys[order[misses.argmin() + 1]]), starts)


def _count(columns: Columns, piece: Piece, place: int, reading: Reading) -> _Census:
    n_rows, census = 0, _Census([], np.empty(0, np.uint64), np.empty(0))
    for batch in columns.complete(piece, place, reading, RowCounts()):
        n_rows += len(batch[columns.target])
        if (groups := columns.groups_of(batch)) is not None:
            census = census.merge(_Census([], groups, np.ones(len(groups))))
    return _Census([n_rows], census.groups, census.sizes)


def _keys(units: Keys, seed: int) -> Keys:
    """Unrelated to the keys that decide the folds, and from one seed to the next."""
    return np.asarray(scramble(scramble(units) ^ scramble(np.array([seed], dtype=np.uint64))))
