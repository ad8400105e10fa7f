"""A polynomial in its centred form, and what it does outside its range."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...settings import Extrapolation
from ...support.arrays import Floats, Numbers, combined
from . import bases
from .digits import like
from .domain import Domain
from .terms import Terms

# Rows are evaluated in blocks of about this many basis values: 16 MB, whatever the table's size.
_BLOCK_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class Basis:
    """The terms as products of Chebyshev polynomials T_k(u), u = (x − centre) / half.

    Extrapolation starts at the ends of `seen`, which is the domain itself unless it is given.
    """

    terms: Terms
    domain: Domain
    extrapolation: Extrapolation = "continue"
    seen: Domain | None = None

    def at(self, x: Floats) -> Floats:
        """The value of each term, (n_terms, n_rows), for x of shape (n_inputs, n_rows).

        Every kind of extrapolation is linear in the coefficients, so it is applied here, once,
        for predictions and intervals alike. `error` is the caller's to raise.
        """
        if self.extrapolation in ("continue", "error"):
            return bases.chebyshev(self.terms, self.domain.mapped(x))
        seen = self.seen or self.domain
        nearest = seen.nearest(x)
        u = self.domain.mapped(nearest)
        values = bases.chebyshev(self.terms, u)
        outside = seen.outside(x)
        if self.extrapolation == "linear" and outside.any():
            step = (x - nearest)[:, outside] / self.domain.half[:, None]
            values[:, outside] += bases.slopes(self.terms, u[:, outside], values[:, outside], step)
        return values

    def blocks(self, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """`at`, for a block of rows at a time."""
        size = min(2**14, _BLOCK_VALUES // len(self.terms))
        for start in range(0, x.shape[1], size):
            rows = slice(start, start + size)
            yield rows, self.at(x[:, rows])

    def in_powers(self, arithmetic: Numbers) -> Numbers:
        """Entry (i, j) is the share of raw term j in Chebyshev term i, in the given arithmetic."""
        centre, half = like(arithmetic, self.domain.centre), like(arithmetic, self.domain.half)
        degree = int(self.terms.powers.max(initial=0))
        return self.terms.expand(bases.chebyshev_in_powers(1 / half, -centre / half, degree))


@dataclass(frozen=True, eq=False)
class Series:
    """f(x) = Σ cheb_coef[j] · basis term j, in the target's own units."""

    basis: Basis
    cheb_coef: Floats

    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, x: Floats) -> Floats:
        """f at x of shape (n_inputs, n_rows). A row with a NaN gives NaN."""
        values = np.empty(x.shape[1])
        for rows, block in self.basis.blocks(x):
            values[rows] = combined(self.cheb_coef, block)
        values[np.isnan(x).any(axis=0)] = np.nan
        return values
