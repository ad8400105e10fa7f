"""Read the complete rows of a table's pieces, as batches or as chunks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from hashlib import blake2b
from typing import Any, cast

import numpy as np

from ...errors import DataError
from ...features.columns import Batch, Kind, Labels, Values, missing
from ...features.encoder import Encoder
from ...features.indicators import Indicators
from ...features.transforms import Transform
from ...features.weighting import Weighting
from ...sums.positions import Positions, picked
from ...sums.rows import Rows, scramble
from ...support.arrays import Flags, Floats, Keys
from ...support.wording import option
from ...tables import Piece, Reading, Table
from .passes import Passes

# Indicators multiply a batch's size by the number of levels, so it is cut to this many values.
_ENCODED_VALUES = 2**23
# The names of columns that were given beside a table. No file or frame has them.
TARGET, WEIGHTS, GROUPS, TIME = "\0y", "\0weights", "\0groups", "\0time"
# A batch also carries each row's position: its piece's place times _PIECE_ROWS, plus its own.
POSITION, _PIECE_ROWS = "\0position", 2**36


class RowError(DataError):
    """A fault in the row at a position. Finding its number takes the earlier pieces' lengths."""

    def __init__(self, position: int, fault: str) -> None:
        super().__init__(position, fault)
        self.position, self.fault = position, fault


@dataclass
class RowCounts:
    """The rows of each piece, and those left out.

    missing, by_column: for a blank. fillable: those of them that lack only features.
    weightless: for a weight of zero.
    """

    lengths: list[int] = field(default_factory=lambda: [0])
    missing: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    fillable: int = 0
    weightless: int = 0

    def merge(self, other: "RowCounts") -> "RowCounts":
        return RowCounts(*(own + vars(other)[name] for name, own in vars(self).items()))

    def row_number(self, position: int) -> int:
        """The number, from 1, of the row at this position among the table's data rows."""
        return sum(self.lengths[: self.place_of(position)]) + int(position) % _PIECE_ROWS + 1

    @staticmethod
    def place_of(position: int) -> int:
        """The place of the piece that holds this position."""
        return int(position) // _PIECE_ROWS


@dataclass(frozen=True)
class Columns:
    """Where a table has the encoder's features (`names`) and its target, and the other roles.

    weights: the column that `weighting` reads, unless it is a formula.
    never_filled: features whose blanks stand for the value above them, and so drop their rows.
    spread: whether chunks hold a plain polynomial's inputs, and not the encoder's variables.
    """

    encoder: Encoder
    names: Sequence[str]
    target: str
    weighting: Weighting | None = None
    weights: str | None = None
    groups: Sequence[str] = ()
    time: tuple[str, Kind] | None = None
    never_filled: Sequence[str] = ()
    spread: bool = False

    def pieces(self, table: Table, passes: Passes) -> list[Piece]:
        wanted: dict[str, Kind] = dict.fromkeys(self.groups, "text")
        wanted |= [self.time] if self.time else []
        kinds = (feature.kind for feature in self.encoder.features)
        wanted |= zip(self.names, kinds, strict=True)
        wanted |= {name: "number" for name in (self.target, self.weights) if name is not None}
        return table.pieces(wanted, split=passes.split, nonnegative=self.weights)

    def complete(
        self, piece: Piece, place: int, reading: Reading, counts: RowCounts
    ) -> Iterator[Batch]:
        """The rows that have every value needed and some weight. The others are counted."""
        roles = {self.target, self.weights, *self.groups, self.time and self.time[0]}
        roles |= set(self.never_filled)
        for batch in piece.batches(reading):
            gaps = {
                name: gap
                for name, column in batch.items()
                if (name in roles or not self.encoder.fills_blanks)
                and (gap := missing(column)) is not None
            }
            counts.by_column.update({name: int(gap.sum()) for name, gap in gaps.items()})
            unwanted = np.logical_or.reduce(list(gaps.values()))
            counts.missing += int(unwanted.sum())
            lost = np.logical_or.reduce([gap for name, gap in gaps.items() if name in roles])
            counts.fillable += int(unwanted.sum() - lost.sum())
            if self.weights is not None and self.weighting and self.weighting.kind == "column":
                weightless = (numbers_of(batch[self.weights]) == 0) & ~unwanted
                counts.weightless += int(weightless.sum())
                unwanted = unwanted | weightless
            first, n_rows = place * _PIECE_ROWS + counts.lengths[0], len(batch[self.target])
            counts.lengths[0] += n_rows
            # The rows of one level bring their positions in the whole table with them.
            numbered: Any = {POSITION: range(first, first + n_rows), **batch}
            if not unwanted.all():
                yield rows_of(numbered, ~unwanted) if unwanted.any() else numbered

    def chunks(self, batch: Batch) -> Iterator[Rows]:
        """A batch from `complete`, encoded."""
        encoder = self.encoder
        inputs = Indicators(encoder)
        step = _ENCODED_VALUES // (len(inputs.names if self.spread else encoder.owners) + 1)
        for start in range(0, len(batch[self.target]), step):
            part = rows_of(batch, slice(start, start + step))
            features = [part[name] for name in self.names]
            x = encoder.encode(features, complete=not encoder.fills_blanks).x
            y = encoder.encode_target(numbers_of(part[self.target]))
            for name, feature, at in zip(self.names, encoder.features, encoder.firsts, strict=True):
                if feature.transform:
                    _check_domain(feature.name, feature.transform, part, name, x[at])
            if encoder.target_transform:
                _check_domain(encoder.target, encoder.target_transform, part, self.target, y)
            times = self.time and numbers_of(part[self.time[0]])
            weights, x = self._weights(part, x, y), inputs.spread(x) if self.spread else x
            yield Rows(x, y, weights, self.groups_of(part), _positions(part), times)

    def given_weights(self, batch: Batch) -> Floats | None:
        """The column of weights, if there is one."""
        by_column = self.weighting and self.weighting.kind == "column"
        return numbers_of(batch[self.weights]) if self.weights and by_column else None

    def groups_of(self, batch: Batch) -> Keys | None:
        keys = [keys_of(batch[name]) for name in self.groups]
        return reduce(lambda first, second: scramble(first) ^ second, keys) if keys else None

    def _weights(self, batch: Batch, x: Floats, y: Floats) -> Floats | None:
        weighting = self.weighting
        if weighting is None or weighting.kind == "column":
            return self.given_weights(batch)
        column = None if self.weights is None else numbers_of(batch[self.weights])
        weights = weighting.of_rows(self.encoder, x, y, column)
        if not (usable := np.isfinite(weights) & (weights > 0)).all():
            cure = "Give it an uncertainty above 0"
            if weighting.kind == "formula":
                cure = "Leave out rows at 0, such as a blank standard, or give a column of weights"
            fault = f"its weight, {weighting.described}, is infinite or too small for float64"
            raise RowError(int(_positions(batch)[usable.argmin()]), f"{fault}. {cure}.")
        return weights


def _check_domain(label: str, transform: Transform, batch: Batch, name: str, z: Floats) -> None:
    if not np.isnan(z).any():
        return
    row, values = int(np.isnan(z).argmax()), numbers_of(batch[name])
    shift = float(f"{np.floor(1 - np.nanmin(values)):.12g}")
    shifted = option("--transform", f"{label}={Transform(transform.kind, shift)}")
    raise RowError(
        int(_positions(batch)[row]),
        f"{label!r} is {values[row]:.12g}, and {transform.label(label)} needs a value "
        f"{transform.needs}. Correct that row, or shift the column, as in {shifted}.",
    )


def _positions(batch: Batch) -> Positions:
    return cast(Positions, batch[POSITION])


def rows_of(batch: Batch, rows: Flags | slice) -> Batch:
    found: dict[str, Any] = {
        name: picked(_positions(batch), rows) if name == POSITION else column[rows]
        for name, column in batch.items()
    }
    return found


def keys_of(column: Values) -> Keys:
    """A key for each row, equal where the values are, in any batch and any process."""
    if not isinstance(column, Labels):
        return np.asarray(scramble((column + 0.0).view(np.uint64)))
    texts = (level.encode("utf-8", "surrogatepass") for level in column.levels)
    digests = b"".join(blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8")[column.codes]


def numbers_of(column: Values) -> Floats:
    assert not isinstance(column, Labels)
    return column
