"""The raw monomials that a short equation may hold."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...settings import Extrapolation, Settings
from ...sums.rows import Rows
from ...support.arrays import Flags, Floats, Ints, Numbers
from ...terms.polynomial.domain import Domain
from ...terms.polynomial.terms import Shape

# The default top degree, as for `smooth`: with one input, and with several.
_TOP_DEGREES = 20, 12
# The search starts from every monomial up to the degree that makes this many, and the low powers.
_FIRST_TERMS, _LOW_POWER = 600, 4
# A chosen term is multiplied by at most this many inputs; a wide table starts with as many pairs.
_BREADTH = 24
# A term has at most this many divisors, all of which the model's centred form must hold.
_MOST_DIVISORS = 128
# A raw term stays within 2 to the power of ± this, so that it and its coefficient are finite.
_MOST_BITS = 450


@dataclass(frozen=True, eq=False)
class Monomials:
    """Powers of x / 2^bits, which lies within ±1. Scaling by a power of 2 rounds nothing."""

    shape: Shape
    domain: Domain
    bits: Ints
    top_degree: int
    intercept: bool

    @classmethod
    def of(cls, rows: Rows, shape: Shape, domain: Domain, settings: Settings) -> "Monomials":
        caps = np.minimum(np.count_nonzero(np.diff(np.sort(rows.x)), axis=1), shape.caps)
        if not settings.intercept:
            caps = np.minimum(caps + rows.x.all(axis=1), shape.caps)
        bits = np.frexp(np.maximum(-domain.lower, domain.upper))[1].astype(np.int64)
        top = _TOP_DEGREES[len(caps) > 1] if settings.top_degree is None else settings.top_degree
        return cls(replace(shape, caps=tuple(caps.tolist())), domain, bits, top, settings.intercept)

    def at(self, powers: Ints, x: Numbers) -> Numbers:
        """The monomials' values, (n_terms, n_rows)."""
        values = np.ones((len(powers), x.shape[1]), dtype=x.dtype)
        for place in np.flatnonzero(powers.any(axis=0)):
            holders = np.flatnonzero(powers[:, place])
            own, scaled = powers[holders, place], x[place] / 2.0 ** self.bits[place]
            table = np.cumprod(np.broadcast_to(scaled, (own.max(), len(scaled))), axis=0)
            values[holders] *= table[own - 1]
        return values

    @np.errstate(over="ignore", invalid="ignore")
    def extrapolated(self, powers: Ints, x: Floats, extrapolation: Extrapolation) -> Floats:
        """`at`, continued outside the range as `Basis.at` would."""
        nearest = self.domain.nearest(x)
        if extrapolation != "linear":
            return self.at(powers, x if extrapolation == "continue" else nearest)
        # A tiny imaginary step gives the derivative along it, with no difference taken.
        values = self.at(powers, nearest + 2.0**-60 * 1j * (x - nearest))
        return np.asarray(values.real + 2.0**60 * values.imag)

    def costs(self, powers: Ints) -> Floats:
        """Twice the logarithm of the number of monomials of as many inputs, up to that degree."""
        n_inputs = max(1, sum(map(bool, self.shape.caps)))
        kinds = zip(
            np.count_nonzero(powers, axis=1).tolist(), powers.sum(axis=1).tolist(), strict=True
        )
        return 2 * np.log(
            [float(math.comb(n_inputs, held) * math.comb(degree, held)) for held, degree in kinds]
        )

    def first(self, rows: Rows) -> Ints:
        """The first candidates, led by the constant if there is an intercept."""
        degree, unit = 1, np.eye(len(self.bits), dtype=np.int64)
        while degree < self.top_degree and self.shape.count(degree + 1) <= _FIRST_TERMS:
            degree += 1
        found = [self.shape.terms(degree).powers]
        residual = rows.y - rows.y.mean()
        residual /= np.abs(residual).max() or 1
        u = self._standardized(rows.x)
        for power in range(2, _LOW_POWER + 1):
            scores = self._standardized(u**power, mapped=True) @ residual
            found.append(power * unit[_largest(scores, 4 * _BREADTH)])
        if degree == 1:
            pairs = np.divmod(_largest(np.triu((u * residual) @ u.T).ravel(), _BREADTH), len(u))
            found.append(unit[pairs[0]] + unit[pairs[1]])
        powers = np.vstack(found)
        return powers[self._allowed(powers)]

    def neighbours(self, term: Ints, x: Floats, residual: Floats) -> Ints:
        """A term with one power raised or lowered, or times an input that the residual favours."""
        held = np.flatnonzero(term)
        inputs = np.arange(len(term))
        if len(term) > _BREADTH:
            inputs = _largest(
                self._standardized(x) @ (self.at(term[None], x)[0] * residual), _BREADTH
            )
        places = np.concatenate([inputs, held, held, held])
        powers = np.tile(term, (len(places), 1))
        powers[np.arange(len(places)), places] += np.repeat(
            [1, 1, 2, -1], [len(inputs), *[len(held)] * 3]
        )
        return powers[self._allowed(powers)]

    def _standardized(self, x: Floats, mapped: bool = False) -> Floats:
        u = x if mapped else self.domain.mapped(x)
        u = u - u.mean(axis=1, keepdims=True)
        return np.asarray(u / (u.std(axis=1, keepdims=True) + np.finfo(float).eps))

    def _allowed(self, powers: Ints) -> Flags:
        degrees, indicators = powers.sum(axis=1), np.array(sorted(self.shape.indicators), dtype=int)
        fine = (powers <= self.shape.caps).all(axis=1) & (degrees <= self.top_degree)
        fine &= (degrees >= (not self.intercept)) & ((powers + 1.0).prod(axis=1) <= _MOST_DIVISORS)
        fine &= (degrees <= 1) | (powers @ np.abs(self.bits) <= _MOST_BITS)
        for at in np.flatnonzero(fine & (powers[:, indicators].sum(axis=1) > 1)):
            fine[at] = tuple(indicators[powers[at, indicators] > 0].tolist()) in self.shape.pairs
        return np.asarray(fine)


def _largest(values: Floats, count: int) -> Ints:
    return np.argsort(-np.abs(values), kind="stable")[:count]
