"""The polynomials in one input whose products are the learned terms.

An input's factor of power k has degree k, and is orthogonal to the lower ones under a mixture of
the input's own distribution and Chebyshev's. The first part makes a product of factors a pure
interaction on the rows at hand, however skewed they are. The second keeps it bounded between them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...settings import Extrapolation
from ...sums.rows import Rows
from ...support.arrays import Floats, Ints, Numbers
from ...terms.polynomial.domain import Domain
from ...terms.polynomial.terms import Shape

# Higher powers gained nothing on the tuning tables.
TOP_POWER = 24
# Of a wide table, only this many inputs may pass the low power, so that memory stays in bounds.
_ROUGH_INPUTS, _LOW_POWER = 64, 3
# The share of Chebyshev's distribution in the mixture. From 0.05 to 0.4 does as well.
_CHEBYSHEV_SHARE = 0.15
# New rows fall outside the range, where the tangent of T_k has the slope k². So the mixture also
# has this weight at a point beyond each end, as far out as the outermost few rows are spread.
_BEYOND_SHARE, _OUTERMOST = 0.075, 3
# Products are formed in blocks of this many values, which stay in the processor's cache.
_BLOCK_VALUES = 2**16


@dataclass(frozen=True, eq=False)
class Factors:
    """All inputs' factors. A factor's code is its place here; code 0 is the constant 1.

    An input's codes are consecutive, in order of power, and run from 1 to `tops[input]`.
    cheb_coef: (n_codes, top power + 1), each factor in Chebyshev polynomials of its mapped input.
    """

    shape: Shape
    domain: Domain
    tops: Ints
    cheb_coef: Floats

    @classmethod
    def of(cls, rows: Rows, shape: Shape, domain: Domain) -> "Factors":
        shares = rows.weights_or_ones() / rows.weights_or_ones().sum()
        u = domain.mapped(rows.x)
        ordered = np.sort(u, axis=1)
        tops = np.minimum(np.count_nonzero(np.diff(ordered), axis=1), shape.caps).clip(0, TOP_POWER)
        if np.count_nonzero(tops > _LOW_POWER) > _ROUGH_INPUTS:
            explained = _explained(u, rows.y, shares) * (tops > _LOW_POWER)
            others = np.argsort(-explained, kind="stable")[_ROUGH_INPUTS:]
            tops[others] = np.minimum(tops[others], _LOW_POWER)
        cheb_coef = np.zeros((1 + tops.sum(), 1 + tops.max(initial=0)))
        cheb_coef[0, 0] = 1
        factors, inner = cls(shape, domain, tops, cheb_coef), min(_OUTERMOST, len(rows) // 4)
        for inputs, codes in factors._batches(len(rows)):
            gaps = 1 - np.abs(ordered[inputs][:, [inner, -1 - inner]]).clip(0, 1)
            top = codes.shape[1]
            cheb_coef[codes, : top + 1] = _orthogonal(_chebyshev(u[inputs], top), shares, gaps)
        return factors

    @cached_property
    def inputs(self) -> Ints:
        """The input of each code, and −1 for the constant."""
        return np.append(-1, np.repeat(np.arange(len(self.tops)), self.tops))

    @cached_property
    def firsts(self) -> Ints:
        """The code of each input's first power, if it has one."""
        return np.asarray(1 + np.cumsum(self.tops) - self.tops)

    @cached_property
    def powers(self) -> Ints:
        return np.append(0, np.arange(2, len(self.inputs) + 1) - self.firsts[self.inputs[1:]])

    @cached_property
    def is_indicator(self) -> Numbers:
        return np.isin(self.inputs, list(self.shape.indicators))

    def values(self, x: Floats) -> Floats:
        """Each factor, (n_codes, n_rows), for x of shape (n_inputs, n_rows)."""
        u = self.domain.mapped(x)
        values = np.ones((len(self.inputs), x.shape[1]))
        for inputs, codes in self._batches(x.shape[1]):
            top = codes.shape[1]
            values[codes] = self.cheb_coef[codes, : top + 1] @ _chebyshev(u[inputs], top)
        return values

    def terms_at(self, terms: Ints, x: Floats, extrapolation: Extrapolation) -> Floats:
        """The terms, (n_terms, n_rows), continued outside the range as `Basis.at` would."""
        values = self.values(x if extrapolation == "continue" else self.domain.nearest(x))
        found = products(values, terms)
        outside = self.domain.outside(x)
        if extrapolation == "linear" and outside.any():
            step = (x - self.domain.nearest(x))[:, outside] / self.domain.half[:, None]
            k = np.arange(self.cheb_coef.shape[1])
            upper, lower = self.cheb_coef @ k**2, self.cheb_coef @ -(k**2 * (-1.0) ** k)
            step = step[self.inputs]
            changes = step * np.where(step > 0, upper[:, None], lower[:, None])
            values = values[:, outside]
            value, change = values[terms[:, 0]], changes[terms[:, 0]]
            for codes in terms.T[1:]:
                change = change * values[codes] + value * changes[codes]
                value *= values[codes]
            found[:, outside] += change
        return found

    def tables(self) -> Floats:
        """Entry (j, a, b) is the share of T_b in input j's factor of power a."""
        tables = np.zeros((len(self.tops), *self.cheb_coef.shape[1:] * 2))
        tables[:, 0, 0] = 1
        tables[self.inputs[1:], self.powers[1:]] = self.cheb_coef[1:]
        return tables

    def _batches(self, n_rows: int) -> list[tuple[Ints, Ints]]:
        """Inputs of one top power, a cache's worth at a time, each with its row of codes."""
        batches = []
        for top in np.unique(self.tops[self.tops > 0]).tolist():
            alike = np.flatnonzero(self.tops == top)
            size = max(1, 4 * _BLOCK_VALUES // (top * n_rows + 1))
            for inputs in np.split(alike, range(size, len(alike), size)):
                batches.append((inputs, self.firsts[inputs, None] + np.arange(top)))
        return batches


def products(values: Numbers, terms: Ints) -> Numbers:
    """Each term's product of factors, (n_terms, n_rows), from the factors' `values`."""
    found = np.empty((len(terms), values.shape[1]), dtype=values.dtype)
    size = max(8, _BLOCK_VALUES // max(1, values.shape[1]))
    widths = np.count_nonzero(terms, axis=1)
    for start in range(0, len(terms), size):
        codes, block = terms[start : start + size].T, found[start : start + size]
        np.take(values, codes[0], axis=0, out=block, mode="clip")
        for column in codes[1 : widths[start : start + size].max()]:
            block *= values[column]
    return found


def _chebyshev(u: Floats, top: int) -> Floats:
    """T_0 to T_top, (n_inputs, top + 1, n_rows)."""
    table, doubled = np.empty((top + 1, *u.shape)), 2 * u
    table[0], table[1] = 1, u
    for k in range(2, top + 1):
        np.multiply(doubled, table[k - 1], out=table[k])
        table[k] -= table[k - 2]
    return table.transpose(1, 0, 2)


def _orthogonal(table: Floats, shares: Floats, gaps: Floats) -> Floats:
    """The factors' Chebyshev coefficients, (n_inputs, top, top + 1). Their means are 0."""
    k = np.arange(table.shape[1])
    beyond = (1 + gaps[:, :, None] * k**2) * np.array([(-1.0) ** k, k**0])
    gram = (1 - _CHEBYSHEV_SHARE) * (table * shares) @ table.mT + _BEYOND_SHARE * beyond.mT @ beyond
    gram += _CHEBYSHEV_SHARE * np.diag(np.where(k, 0.5, 1))
    coef = np.tril(np.linalg.inv(np.linalg.cholesky(gram)))[:, 1:]
    # Each swings as far over the range as T_k does, so that the prior bounds the fit everywhere.
    coef /= np.linalg.norm(coef[:, :, 1:], axis=2, keepdims=True)
    coef[:, :, 0] -= (coef @ (table @ shares)[:, :, None])[:, :, 0]
    return np.asarray(coef)


def _explained(u: Floats, y: Floats, shares: Floats) -> Floats:
    """A rough measure of how much of y each input's low powers explain."""
    y = y / (np.abs(y).max() or 1)
    weighted, explained = shares * (y - shares @ y), np.zeros(len(u))
    power = np.ones_like(u)
    centred = u - (u @ shares)[:, None]
    for _ in range(_LOW_POWER):
        power *= centred
        variance = power**2 @ shares - (power @ shares) ** 2
        explained += (power @ weighted) ** 2 / np.where(variance > 0, variance, np.inf)
    return explained
