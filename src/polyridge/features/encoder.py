"""Turn the user's columns into a model's variables, and the target there and back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Flags, Floats, Ints
from ..support.cached import cached_property
from ..terms.polynomial.domain import Domain
from .columns import Feature, Labels, Values, missing, with_blank_level
from .transforms import Transform, restored, transformed


@dataclass(frozen=True, eq=False)
class Encoded:
    """Rows as a model sees them.

    x: the variables, (n_variables, n_rows).
    blank: which rows lack a value that is not filled.
    undefined: which rows hold a value outside its transform's domain.
    unseen: for the place of a feature, which rows hold a level, or a blank, that training had not.
    """

    x: Floats
    blank: Flags
    undefined: Flags
    unseen: dict[int, Flags]


@dataclass(frozen=True)
class Encoder:
    """A number or a date gives one variable, once filled and transformed, and a second that marks
    its blanks if training had some. Text gives one, the code of its level.
    """

    target: str
    features: tuple[Feature, ...]
    target_transform: Transform | None = None
    fills_blanks: bool = False

    @cached_property
    def owners(self) -> Ints:
        """For each variable, the place of the feature that it comes from."""
        counts = [1 + feature.marks_blanks for feature in self.features]
        return np.repeat(np.arange(len(counts)), counts)

    @cached_property
    def firsts(self) -> Ints:
        """For each feature, the place of its first variable."""
        return self.owners.searchsorted(np.arange(len(self.features)))

    @cached_property
    def n_codes(self) -> Ints:
        """For each variable, how many codes it takes, or 0 for a number.

        A text feature's last code is for any level never seen. A blank's mark is 0 or 1.
        """
        counts = np.full(len(self.owners), 2)
        counts[self.firsts] = [len(own.levels) + (own.kind == "text") for own in self.features]
        return counts

    @property
    def coded(self) -> Flags:
        return self.n_codes > 0

    @cached_property
    def has_text(self) -> bool:
        return any(feature.kind == "text" for feature in self.features)

    def ranges(self, domain: Domain) -> Domain:
        """The variables' ranges, with every code counted as in range."""
        upper = np.where(self.coded, self.n_codes - 1.0, domain.upper)
        return Domain(np.where(self.coded, 0.0, domain.lower), upper)

    @cached_property
    def fills(self) -> list[float]:
        """Each feature's `fill`, or NaN."""
        return [np.nan if feature.fill is None else feature.fill for feature in self.features]

    @property
    def transforms(self) -> dict[str, str]:
        """Each transformed column, with its transform as `--transform` takes it."""
        named = [(feature.name, feature.transform) for feature in self.features]
        named.append((self.target, self.target_transform))
        return {name: str(transform) for name, transform in named if transform}

    def encode(self, columns: Sequence[Values], complete: bool = False) -> Encoded:
        """The variables for a column of each feature. `complete` ones have no blank."""
        parts, unseen = [], {}
        blank, undefined = np.zeros((2, len(columns[0])), dtype=bool)
        for place, (feature, column) in enumerate(zip(self.features, columns, strict=True)):
            gaps = None if complete else missing(column)
            new: Flags | None
            if gaps is not None and not self.fills_blanks:
                blank |= gaps
            if isinstance(column, Labels):
                levels = with_blank_level(column) if self.fills_blanks else column
                inputs, new = _codes(feature, levels)
            else:
                inputs = _numeric_inputs(feature, self.filled(place, columns, gaps), gaps)
                new = None if feature.marks_blanks or not self.fills_blanks else gaps
                if feature.transform:
                    undefined |= np.isnan(inputs[0]) & ~np.isnan(column)
            parts.append(inputs)
            if new is not None and new.any():
                unseen[place] = new
        x = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return Encoded(x, blank, undefined, unseen)

    def filled(self, place: int, columns: Sequence[Values], gaps: Flags | None) -> Floats:
        """A number or a date in its own units, with a value in its `gaps` if blanks are filled."""
        feature, column = self.features[place], np.asarray(columns[place], dtype=np.float64)
        if gaps is None or feature.fill is None:
            return column
        fills = np.full(np.count_nonzero(gaps), feature.fill)
        for other, slope in feature.fill_slopes:
            values = np.asarray(columns[other], dtype=np.float64)[gaps]
            with np.errstate(over="ignore", invalid="ignore"):
                fills += np.where(np.isnan(values), 0, slope * (values - self.fills[other]))
        column = column.copy()
        column[gaps] = fills.clip(*feature.fill_range) if feature.fill_range else fills
        return column

    def filled_from(self, place: int) -> list[int]:
        """The places of the features whose blanks follow this one."""
        return [at for at, own in enumerate(self.features) if place in dict(own.fill_slopes)]

    def encode_target(self, y: Floats) -> Floats:
        return transformed(self.target_transform, y)

    def decode_target(self, z: Floats) -> Floats:
        return restored(self.target_transform, z)

    def decode(self, place: int, x: Floats) -> Floats:
        """The values of a numeric or date feature in its own units, from all the variables x."""
        return restored(self.features[place].transform, x[self.firsts[place]])


def _numeric_inputs(feature: Feature, column: Floats, gaps: Flags | None) -> Floats:
    values = transformed(feature.transform, column)
    if not feature.marks_blanks:
        return values[None]
    return np.array([values, np.zeros(len(values)) if gaps is None else gaps])


def _codes(feature: Feature, column: Labels) -> tuple[Floats, Flags]:
    """A text feature's variable, and which rows hold a level never seen."""
    known = {level: code for code, level in enumerate(feature.levels)}
    # The column's code for a missing cell, -1, finds the last of these.
    codes = np.array([*(known.get(level, len(known)) for level in column.levels), np.nan])
    found = codes[column.codes]
    return found[None], found == len(known)
