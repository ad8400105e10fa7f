"""A polynomial for each stretch of one variable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..settings import MAX_DEGREE
from ..support.arrays import Floats, Ints
from ..support.cached import cached_property
from .chebyshev import chebyshev_slopes, chebyshev_values
from .factor import Factor, Form, Written, between
from .polynomial.domain import Domain
from .powers import written_series
from .tree import Mark, Node, Stretch


@dataclass(frozen=True, eq=False, kw_only=True)
class Pieces(Factor):
    """For each piece in turn, T_0 to T_degree on its own stretch, and 0 elsewhere.

    A value at a break belongs to the piece that ends there. The outer pieces extrapolate.
    Hinges of high degree would span the same curves, but are ill-conditioned.
    """

    kind: ClassVar[str] = "pieces"

    breaks: Floats
    degrees: Ints

    @property
    def size(self) -> int:
        return int((self.degrees + 1).sum())

    @property
    def order(self) -> int:
        return int(self.degrees.max())

    @cached_property
    def stretches(self) -> Domain:
        return Domain(np.append(self.lower, self.breaks), np.append(self.breaks, self.upper))

    def values(self, x: Floats) -> Floats:
        return self._by_piece(chebyshev_values, x)

    def slopes(self, x: Floats) -> Floats:
        halves = np.repeat(self.stretches.half, self.degrees + 1)
        return np.asarray(self._by_piece(chebyshev_slopes, x) / halves[:, None])

    def cuts(self, start: float, end: float) -> Floats:
        return between(self.breaks, start, end)

    def written(self, x: Node, form: Form) -> Written:
        selector = Stretch(x, tuple(self.breaks.tolist()))
        monomials: list[tuple[Node, ...]] = []
        table = np.zeros((self.size, 1 + self.size))
        for piece, size in enumerate((self.degrees + 1).tolist()):
            # A variable would be worked out for every piece, and not for the chosen one alone.
            own = written_series(np.eye(size), self.stretches[piece : piece + 1], x, form, False)
            start = len(monomials)
            table[start : start + size, 1 + start : 1 + start + size] = own.table
            monomials += [(Mark(selector, piece), *each) for each in [(), *own.monomials]]
        return Written(monomials, table)

    def is_well_formed(self) -> bool:
        return bool(
            self.degrees.dtype.kind == "i"
            and self.degrees.shape == (self.breaks.size + 1,)
            and ((self.degrees >= 0) & (self.degrees <= MAX_DEGREE)).all()
            and (self.stretches.lower <= self.stretches.upper).all()
        )

    def _by_piece(self, basis: Callable[[Floats, int], Floats], x: Floats) -> Floats:
        found, owners, start = np.zeros((self.size, len(x))), self.breaks.searchsorted(x), 0
        for piece, degree in enumerate(self.degrees.tolist()):
            rows = np.flatnonzero(owners == piece)
            u = (x[rows] - self.stretches.centre[piece]) / self.stretches.half[piece]
            found[start : start + degree + 1, rows] = basis(u, degree)
            start += degree + 1
        return found
