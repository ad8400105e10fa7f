"""Sines and cosines of one period."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..support.arrays import Floats, Ints
from .factor import Factor, Form, Written, between
from .tree import Call, Node, Number, Operation, Product, Variable, over, times

# Over one whole wave, a Chebyshev series of this degree is exact to rounding.
_ORDER_OF_A_WAVE = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Harmonics(Factor):
    """sin(2π·k·x / period) and then the cosine, for each k of `multiples` in turn."""

    kind: ClassVar[str] = "harmonics"

    period: float
    multiples: Ints

    @property
    def size(self) -> int:
        return 2 * len(self.multiples)

    @property
    def order(self) -> int:
        return _ORDER_OF_A_WAVE

    def values(self, x: Floats) -> Floats:
        # Whole periods are taken out first, which is exact, so that a large x loses no digits.
        angles = self._rates() * np.fmod(x, self.period)
        return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(self.size, len(x))

    def slopes(self, x: Floats) -> Floats:
        values, rates = self.values(x), self._rates()
        pairs = np.stack([rates * values[1::2], -rates * values[::2]], axis=1)
        return pairs.reshape(self.size, len(x))

    def cuts(self, start: float, end: float) -> Floats:
        wave = self.period / self.multiples.max()
        return between(wave * np.arange(np.floor(start / wave), np.ceil(end / wave)), start, end)

    def written(self, x: Node, form: Form) -> Written:
        period = Number(float(self.period))
        x = Variable("f", Operation(x, "%", period)) if form == "newton" else x
        monomials = []
        for k in self.multiples.tolist():
            angle = over(Product((Number(2.0 * k), Number(np.pi), x)), period)
            angle = times(Number(float(k)), x) if self.period == 2 * np.pi else angle
            monomials += [
                (Variable("f", Call("sin", angle)),),
                (Variable("f", Call("cos", angle)),),
            ]
        return Written(monomials, np.eye(self.size + 1)[1:])

    def is_well_formed(self) -> bool:
        listed = self.multiples.ndim == 1 and self.multiples.dtype.kind == "i"
        return listed and self.period > 0 and bool((self.multiples > 0).all())

    def _rates(self) -> Floats:
        return np.asarray(2 * np.pi / self.period * self.multiples[:, None])
