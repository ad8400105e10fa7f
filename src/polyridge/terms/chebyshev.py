"""Polynomials of one variable."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..settings import MAX_DEGREE
from ..support.arrays import Floats
from ..support.cached import cached_property
from .factor import Factor, Form, Written
from .polynomial.domain import Domain
from .powers import written_series
from .tree import Node


@dataclass(frozen=True, eq=False, kw_only=True)
class Chebyshev(Factor):
    """T_1(u) to T_degree(u), where u maps the range to [−1, 1].

    With a `table`, (size, degree + 1), function j is instead Σ table[j, k]·T_k(u).
    """

    kind: ClassVar[str] = "chebyshev"

    degree: int
    table: Floats | None = None

    @property
    def size(self) -> int:
        return self.degree if self.table is None else len(self.table)

    @property
    def order(self) -> int:
        return self.degree

    @cached_property
    def domain(self) -> Domain:
        return Domain(np.array([self.lower]), np.array([self.upper]))

    def values(self, x: Floats) -> Floats:
        return self._mixed(chebyshev_values(self.domain.mapped(x[None])[0], self.degree))

    def slopes(self, x: Floats) -> Floats:
        slopes = chebyshev_slopes(self.domain.mapped(x[None])[0], self.degree)
        return np.asarray(self._mixed(slopes) / self.domain.half)

    def written(self, x: Node, form: Form) -> Written:
        return written_series(self._mixed(np.eye(self.degree + 1)), self.domain, x, form, True)

    def is_well_formed(self) -> bool:
        fits = self.table is None or self.table.shape[1:] == (self.degree + 1,)
        return type(self.degree) is int and 0 <= self.degree <= MAX_DEGREE and fits

    def _mixed(self, polynomials: Floats) -> Floats:
        return polynomials[1:] if self.table is None else self.table @ polynomials


def chebyshev_values(u: Floats, degree: int) -> Floats:
    """T_0(u) to T_degree(u), (degree + 1, *u.shape)."""
    values, doubled = np.empty((degree + 1, *u.shape)), u + u
    values[0], values[1:2] = 1, u
    for k in range(2, degree + 1):
        np.multiply(doubled, values[k - 1], out=values[k])
        values[k] -= values[k - 2]
    return values


def chebyshev_slopes(u: Floats, degree: int) -> Floats:
    """The derivatives of `chebyshev_values`, by the derivative of the recurrence."""
    values, slopes = chebyshev_values(u, degree), np.zeros((degree + 1, *u.shape))
    slopes[1:2] = 1
    for k in range(2, degree + 1):
        slopes[k] = 2 * (u * slopes[k - 1] + values[k - 1]) - slopes[k - 2]
    return slopes
