"""Read the complete rows of a table's pieces, as batches or as chunks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from ..features.columns import Batch, Feature, Kind, Labels, Values, missing
from ..features.encoder import encode
from ..moments.rows import Rows, scramble
from ..support.arrays import Flags, Floats, Keys
from ..tables import Piece, Reading, Table
from .passes import Passes

# Indicators multiply a batch's size by the number of levels, so it is cut to this many values.
_ENCODED_VALUES = 2**23
# The names of columns that were given beside a table. No file or frame has them.
TARGET, WEIGHTS, GROUPS = "\0y", "\0weights", "\0groups"


@dataclass
class Omitted:
    """The rows left out for a missing value, in all and by column, and for a weight of zero."""

    missing: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    weightless: int = 0

    def merge(self, other: "Omitted") -> "Omitted":
        return Omitted(
            self.missing + other.missing,
            self.by_column + other.by_column,
            self.weightless + other.weightless,
        )


@dataclass(frozen=True)
class Columns:
    """Where in a table the model's `features` are (`names`), and its target, weights and groups."""

    features: Sequence[Feature]
    names: Sequence[str]
    target: str
    weights: str | None = None
    groups: str | None = None

    def pieces(self, table: Table, passes: Passes) -> list[Piece]:
        wanted: dict[str, Kind] = {} if self.groups is None else {self.groups: "text"}
        wanted |= {name: own.kind for name, own in zip(self.names, self.features, strict=True)}
        wanted |= {name: "number" for name in (self.target, self.weights) if name is not None}
        return table.pieces(wanted, split=passes.split, nonnegative=self.weights)

    def complete(self, piece: Piece, reading: Reading, omitted: Omitted) -> Iterator[Batch]:
        """The rows that have every value and some weight. The others are counted in `omitted`."""
        for batch in piece.batches(reading):
            gaps = {name: gap for name in batch if (gap := missing(batch[name])) is not None}
            omitted.by_column.update({name: int(gap.sum()) for name, gap in gaps.items()})
            unwanted = np.logical_or.reduce(list(gaps.values()))
            omitted.missing += int(unwanted.sum())
            if self.weights is not None:
                weightless = (_numbers(batch[self.weights]) == 0) & ~unwanted
                omitted.weightless += int(weightless.sum())
                unwanted = unwanted | weightless
            if not unwanted.all():
                yield rows_of(batch, ~unwanted) if unwanted.any() else batch

    def chunks(self, batch: Batch) -> Iterator[Rows]:
        n_inputs = sum(len(feature.inputs) for feature in self.features)
        step = _ENCODED_VALUES // (n_inputs + 1)
        for start in range(0, len(batch[self.target]), step):
            part = rows_of(batch, slice(start, start + step))
            x, _ = encode(self.features, [part[name] for name in self.names])
            yield Rows(x, _numbers(part[self.target]), self.weights_of(part), self.groups_of(part))

    def weights_of(self, batch: Batch) -> Floats | None:
        return None if self.weights is None else _numbers(batch[self.weights])

    def groups_of(self, batch: Batch) -> Keys | None:
        return None if self.groups is None else keys_of(batch[self.groups])


def rows_of(batch: Batch, rows: Flags | slice) -> Batch:
    return {name: column[rows] for name, column in batch.items()}


def keys_of(column: Values) -> Keys:
    """A key for each row, equal where the values are, in any batch and any process."""
    if not isinstance(column, Labels):
        return np.asarray(scramble((column + 0.0).view(np.uint64)))
    texts = (level.encode("utf-8", "surrogatepass") for level in column.levels)
    digests = b"".join(blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8")[column.codes]


def _numbers(column: Values) -> Floats:
    assert not isinstance(column, Labels)
    return column
