"""What a table hands to a fit: typed columns, a batch of rows at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Flags, Floats

Kind = Literal["number", "date", "text"]


@dataclass(frozen=True)
class Labels:
    """A text column: row i holds levels[codes[i]], or nothing where its code is -1."""

    codes: NDArray[np.int32]
    levels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Flags | slice) -> "Labels":
        return Labels(self.codes[rows], self.levels)


# Numbers, and dates in days since 1970-01-01 UTC, are finite or NaN for missing.
Values = Floats | Labels
Batch = Mapping[str, Values]


def missing(column: Values) -> Flags | None:
    """Which rows lack a value, if any does."""
    if isinstance(column, Labels):
        return column.codes < 0 if column.codes.min(initial=0) < 0 else None
    return np.isnan(column) if np.isnan(column.min(initial=0)) else None


@dataclass(frozen=True)
class Feature:
    """A column that a model reads.

    A text feature lists its levels, the commonest first, and each level's share of the training
    rows. The first level is the baseline: every other one gets an indicator input.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the model's inputs that this column gives."""
        if self.kind == "text":
            return tuple(f"{self.name}={level}" for level in self.levels[1:])
        return (self.name,)
