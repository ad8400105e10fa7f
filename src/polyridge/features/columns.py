"""What a table hands to a fit: typed columns, a batch of rows at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Flags, Floats
from .transforms import Transform

Kind = Literal["number", "date", "text"]
# The level that a blank text cell becomes when blanks are filled. No cell has this label.
BLANK = ""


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


def with_blank_level(column: Labels) -> Labels:
    """The column with its missing cells as a level of their own."""
    codes = np.where(column.codes < 0, np.int32(len(column.levels)), column.codes)
    return Labels(codes, (*column.levels, BLANK))


@dataclass(frozen=True)
class Feature:
    """A column that a model reads.

    A text feature lists its levels, the commonest first, and each level's share of the training
    rows. In a plain polynomial the first is the baseline, and every other has an indicator.

    A number or a date gives one input. Where blanks are filled, `fill` stands for a blank, in the
    column's own units, and then `transform` is applied. If the training rows had blanks there, it
    `marks_blanks` with a second input, an indicator.

    Such a number may have `fill_slopes`, each another number's place and a slope. A blank is then
    fill + Σ slope·(other − the other's fill), over the others that are not blank, and is clipped
    to `fill_range`.

    notation: the unit or the order of dates that the training cells were written in, if any.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()
    transform: Transform | None = None
    fill: float | None = None
    marks_blanks: bool = False
    fill_slopes: tuple[tuple[int, float], ...] = ()
    fill_range: tuple[float, float] | None = None
    notation: str = ""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of a plain polynomial's inputs that this column gives."""
        if self.kind == "text":
            return tuple(f"{self.name}={level or '(blank)'}" for level in self.levels[1:])
        own = self.transform.label(self.name) if self.transform else self.name
        return (own, f"blank({self.name})") if self.marks_blanks else (own,)

    def written(self, value: float, within: float = 0) -> str:
        """A value of a number or a date as a person would write it, to `within` if given."""
        if within:
            value = round(float(value), -int(np.floor(np.log10(within))))
        if self.kind != "date":
            return f"{value + 0.0:.12g}"
        try:
            moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=round(value * 86400))
        except OverflowError:
            return f"{value:.6g} days from 1970"
        return moment.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
