"""One polynomial, or one for each stretch of a single input."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...settings import Extrapolation
from ...support.arrays import Floats, Ints
from ...support.cached import cached_property
from .domain import Domain
from .series import Series


@dataclass(frozen=True, eq=False)
class Curve:
    """`pieces` in ascending order, each ending where the next starts. The outer ones extrapolate.

    The curve's coefficients are those of all its pieces, one piece after another.
    """

    pieces: tuple[Series, ...]

    @property
    def series(self) -> Series:
        """The polynomial of a curve that has one piece."""
        (only,) = self.pieces
        return only

    @cached_property
    def domain(self) -> Domain:
        return self.pieces[0].basis.domain.covering(self.pieces[-1].basis.domain)

    @property
    def extrapolation(self) -> Extrapolation:
        return self.pieces[0].basis.extrapolation

    @property
    def breaks(self) -> Floats:
        return np.array([piece.basis.domain.lower[0] for piece in self.pieces[1:]])

    @cached_property
    def starts(self) -> Ints:
        """Where each piece's coefficients start, and last their number."""
        return np.cumsum([0, *(len(piece.cheb_coef) for piece in self.pieces)])

    def extrapolating(self, extrapolation: Extrapolation) -> "Curve":
        bases = [replace(piece.basis, extrapolation=extrapolation) for piece in self.pieces]
        return Curve(tuple(map(Series, bases, (piece.cheb_coef for piece in self.pieces))))

    def __call__(self, x: Floats) -> Floats:
        """f at x of shape (n_inputs, n_rows). A row with a NaN gives NaN."""
        if len(self.pieces) == 1:
            return self.series(x)
        values, owners = np.empty(x.shape[1]), self.owners(x)
        for place, piece in enumerate(self.pieces):
            values[owners == place] = piece(x[:, owners == place])
        return values

    def owners(self, x: Floats) -> Ints:
        """The piece of each row. A row at a break belongs to the piece that ends there."""
        if len(self.pieces) == 1:
            return np.zeros(x.shape[1], dtype=np.int64)
        return np.asarray(self.breaks.searchsorted(x[0]))

    def projected(self, matrix: Floats, x: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Some rows at a time, with matrix'·b for their basis values b, as (k, n_rows).

        `matrix` has a row for each coefficient of the curve, and k columns.
        """
        owners = self.owners(x)
        for place, piece in enumerate(self.pieces):
            rows = np.flatnonzero(owners == place)
            own = matrix[self.starts[place] : self.starts[place + 1]]
            for block, values in piece.basis.blocks(x[:, rows]):
                yield rows[block], own.T @ values
