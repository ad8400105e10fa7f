"""Set a share of the rows aside for testing, whatever the pieces and batches are.

For a forecast, they are the latest rows. Otherwise each row has a seeded key, from its place among
the complete rows or from its group, and the test rows have the lowest. A pass finds the cut.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from ...errors import DataError
from ...features.columns import Batch
from ...settings import Settings
from ...sums.rows import Rows, enlarged, scramble
from ...support.arrays import Flags, Floats, Keys
from ...tables import Piece, Reading
from ...validation.splits import brief
from .columns import POSITION, Columns, RowCounts, keys_of, rows_of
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

    def is_test(self, columns: Columns, batch: Batch, place: int, start: int) -> Flags:
        """`start` counts the piece's complete rows before the batch."""
        if (units := columns.groups_of(batch)) is None:
            first = self.starts[place] + start
            units = np.arange(first, first + len(batch[columns.target]), dtype=np.uint64)
        return _keys(units, self.seed) < self.threshold


@dataclass(frozen=True, eq=False)
class Latest:
    """The rows from this time on or, where groups are kept whole, these groups."""

    time: float
    groups: Keys | None

    def is_test(self, columns: Columns, batch: Batch, place: int, start: int) -> Flags:
        if (own := columns.groups_of(batch)) is None or self.groups is None:
            return _times(columns, batch) >= self.time
        return np.isin(own, self.groups)


@dataclass(frozen=True)
class Side:
    """The training rows or the test rows of a table; all its rows if it is not split."""

    columns: Columns
    split: Split | Latest | None = None
    test: bool = False
    chunk_share: float = 1.0

    def batches(
        self, piece: Piece, place: int, reading: Reading, counts: RowCounts
    ) -> Iterator[Batch]:
        batches = self.columns.complete(piece, place, reading, counts)
        if self.split is None:
            yield from batches
            return
        start = 0
        for batch in batches:
            ours = self.split.is_test(self.columns, batch, place, start) == self.test
            if ours.any():
                yield rows_of(batch, ours)
            start += len(ours)

    def chunks(
        self, piece: Piece, place: int, reading: Reading, counts: RowCounts
    ) -> Iterator[Rows]:
        batches = self.batches(piece, place, reading, counts)
        chunks = (chunk for batch in batches for chunk in self.columns.chunks(batch))
        return enlarged(chunks, self.chunk_share)


@dataclass(frozen=True, eq=False)
class _Census:
    """The complete rows of each piece, and the distinct groups or times.

    Each of those units has a size, and the times of its first and last row.
    """

    lengths: list[int]
    units: Keys
    sizes: Floats
    firsts: Floats
    lasts: Floats

    def merge(self, other: "_Census") -> "_Census":
        units, places = np.unique(np.append(self.units, other.units), return_inverse=True)
        sizes = np.bincount(places, np.append(self.sizes, other.sizes)).astype(np.float64)
        firsts, lasts = np.full(len(units), np.inf), np.full(len(units), -np.inf)
        np.minimum.at(firsts, places, np.append(self.firsts, other.firsts))
        np.maximum.at(lasts, places, np.append(self.lasts, other.lasts))
        kept = slice(_EXACT_UNITS + 1)
        return _Census(
            self.lengths + other.lengths, units[kept], sizes[kept], firsts[kept], lasts[kept]
        )


def split_off(
    settings: Settings, columns: Columns, pieces: Sequence[Piece], passes: Passes
) -> Split | Latest | None:
    if (share := settings.test_size) is None:
        return None
    count = partial(_count, columns, settings.forward)
    census = passes.run("Counting rows", pieces, count, _Census.merge)
    units, sizes = census.units, census.sizes
    if settings.forward:
        if columns.groups and (len(units) > _EXACT_UNITS or not brief(census.firsts, census.lasts)):
            return split_off(settings, replace(columns, groups=()), pieces, passes)
        time = -_last_of_share(-census.lasts, sizes, share, "different time")
        return Latest(time, units[census.lasts >= time] if columns.groups else None)
    seed, starts = settings.seed, list(accumulate(census.lengths, initial=0))
    if not columns.groups:
        units = np.arange(min(starts[-1], _EXACT_UNITS + 1), dtype=np.uint64)
        sizes = np.ones(len(units))
    if len(units) > _EXACT_UNITS:
        return Split(seed, int(share * 2**64), starts)
    unit = "group" if columns.groups else "complete row"
    return Split(seed, _last_of_share(_keys(units, seed), sizes, share, unit) + 1, starts)


def _last_of_share(keys: Keys | Floats, sizes: Floats, share: float, unit: str) -> Any:
    """The key up to which the units come nearest to this share of the rows."""
    distinct, places = np.unique(keys, return_inverse=True)
    if len(distinct) < 2:
        raise DataError(
            f"A test share needs at least two {unit}s, and the table has {len(distinct)}. "
            "Give more, or leave the test size out."
        )
    # A tie, as for half of an odd number, goes to the larger test side, as in scikit-learn.
    misses = np.abs(np.bincount(places, sizes).cumsum()[:-1] - share * sizes.sum() - 1e-6)
    return distinct[misses.argmin()].item()


def _count(columns: Columns, forward: bool, piece: Piece, place: int, reading: Reading) -> _Census:
    n_rows, census = 0, _Census([], np.empty(0, np.uint64), *np.empty((3, 0)))
    for batch in columns.complete(piece, place, reading, RowCounts()):
        n_rows += len(times := _times(columns, batch))
        if (groups := columns.groups_of(batch)) is not None or forward:
            units = keys_of(times) if groups is None else groups
            census = census.merge(_Census([], units, np.ones(len(units)), times, times))
    return replace(census, lengths=[n_rows])


def _times(columns: Columns, batch: Batch) -> Floats:
    """Without a column of times, the rows are in order."""
    return np.asarray(batch[columns.time[0] if columns.time else POSITION], dtype=np.float64)


def _keys(units: Keys, seed: int) -> Keys:
    """Unrelated to the keys that decide the folds, and from one seed to the next."""
    return np.asarray(scramble(scramble(units) ^ scramble(np.array([seed], dtype=np.uint64))))
