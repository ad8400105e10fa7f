"""Terms that are products of the factors' functions, and their values at some rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..settings import Extrapolation
from ..support.arrays import Floats, Ints, Numbers
from ..support.cached import cached_property
from .factor import Factor

# Rows are evaluated in blocks of about this many values: 8 MB, whatever the table's size.
_BLOCK_VALUES, _BLOCK_ROWS = 2**20, 2**14
# Products are formed this many values at a time, which stay in the processor's cache.
_CACHED_VALUES = 2**16


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of a linear model, for x of shape (n_variables, n_rows).

    The factors' functions are numbered in order by codes from 1, and code 0 is the constant 1.
    terms: (n_terms, width). A row lists a term's codes, filled out with 0. It holds at most one
    function of each factor, though several factors may read one variable.

    Beyond the ranges, a term follows its tangent plane from the nearest point: it is
    Π value_i + Σ rise_i·Π_{j≠i} value_j, where a rise is a function's slope times the step past
    its range, times its factor's `tangent`.
    """

    factors: tuple[Factor, ...]
    terms: Ints

    @classmethod
    def additive(cls, factors: Sequence[Factor]) -> "Design":
        """The constant, and then each function alone."""
        return cls(tuple(factors), np.arange(1 + sum(own.size for own in factors))[:, None])

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def firsts(self) -> Ints:
        """The code of each factor's first function, and last the number of codes."""
        return np.cumsum([1, *(factor.size for factor in self.factors)])

    @cached_property
    def owners(self) -> Ints:
        """For each code, the place of its factor. The constant's is −1."""
        return np.repeat(np.arange(-1, len(self.factors)), np.diff(self.firsts, prepend=0))

    @cached_property
    def variables(self) -> Ints:
        """For each code, the place of its variable. The constant's is −1."""
        return np.array([*(factor.variable for factor in self.factors), -1])[self.owners]

    def extrapolating(self, extrapolation: Extrapolation) -> "Design":
        factors = tuple(factor.extrapolating(extrapolation) for factor in self.factors)
        return replace(self, factors=factors)

    def functions(self, x: Floats) -> Floats:
        """Each code's value at the nearest point in its range, (n_codes, n_rows)."""
        values = np.empty((self.firsts[-1], x.shape[1]))
        values[0] = 1
        for factor, first in zip(self.factors, self.firsts.tolist(), strict=False):
            values[first : first + factor.size] = factor.values(factor.nearest(x[factor.variable]))
        return values

    def rises(self, x: Floats) -> tuple[Ints, Floats]:
        """The rows that follow some tangent, and each code's rise there, (n_codes, n_such_rows)."""
        sloped = [(at, own) for at, own in enumerate(self.factors) if own.tangent]
        beyond = np.zeros(x.shape[1], dtype=bool)
        for _, factor in sloped:
            beyond |= (x[factor.variable] < factor.lower) | (x[factor.variable] > factor.upper)
        rows = np.flatnonzero(beyond)
        rises = np.zeros((self.firsts[-1], len(rows)))
        for at, factor in sloped if len(rows) else ():
            nearest = factor.nearest(own := x[factor.variable, rows])
            if (steps := (own - nearest) * (factor.tangent or 0)).any():
                rises[self.firsts[at] : self.firsts[at + 1]] = factor.slopes(nearest) * steps
        return rows, rises

    def at(self, x: Floats) -> Floats:
        """The value of each term, (n_terms, n_rows)."""
        functions, (rows, rises) = self.functions(x), self.rises(x)
        columns = products(functions, self.terms)
        if len(rows):
            columns[:, rows] += product_rule(functions[:, rows], rises, self.terms)
        return columns

    def blocks(self, x: Floats) -> Iterator[tuple[slice, Floats]]:
        """`at`, for a block of rows at a time."""
        size = min(_BLOCK_ROWS, _BLOCK_VALUES // max(len(self), self.firsts[-1])) or 1
        for start in range(0, x.shape[1], size):
            rows = slice(start, start + size)
            yield rows, self.at(x[:, rows])


def products(functions: Numbers, terms: Ints) -> Numbers:
    """Each term's product of `functions`, (n_terms, n_rows)."""
    found = np.empty((len(terms), functions.shape[1]), dtype=functions.dtype)
    size = max(8, _CACHED_VALUES // max(1, functions.shape[1]))
    for start in range(0, len(terms), size):
        codes, block = terms[start : start + size].T, found[start : start + size]
        np.take(functions, codes[0], axis=0, out=block, mode="clip")
        for column in codes[1:]:
            if column.any():
                block *= functions[column]
    return found


def product_rule(functions: Floats, changes: Floats, terms: Ints) -> Floats:
    """The first-order change of each term's product, given that of each function."""
    value, change = functions[terms[:, 0]], changes[terms[:, 0]]
    for codes in terms.T[1:]:
        change = change * functions[codes] + value * changes[codes]
        value *= functions[codes]
    return np.asarray(change)
