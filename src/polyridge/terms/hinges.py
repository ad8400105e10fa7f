"""Hinges: powers of how far a variable lies past a knot."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..support.arrays import Floats, Ints
from .factor import Factor, Form, Written, between
from .tree import Compared, Mark, Node, Number, hinge


@dataclass(frozen=True, eq=False, kw_only=True)
class Hinges(Factor):
    """Function j is max(0, x − knots[j]) to the power powers[j], which is at most 3.

    The power 0 is a step: 1 from the knot on, and 0 below it.
    """

    kind: ClassVar[str] = "hinges"

    knots: Floats
    powers: Ints

    @property
    def size(self) -> int:
        return len(self.knots)

    @property
    def order(self) -> int:
        return int(self.powers.max(initial=0))

    def values(self, x: Floats) -> Floats:
        past, powers = np.fmax(x - self.knots[:, None], 0), self.powers[:, None]
        values = np.where(powers > 0, past, x >= self.knots[:, None])
        for power in range(1, self.order):
            np.multiply(values, past, out=values, where=powers > power)
        return values

    def slopes(self, x: Floats) -> Floats:
        past, powers = x - self.knots[:, None], self.powers[:, None]
        return np.where(past > 0, powers * past ** np.maximum(powers - 1, 0), 0.0)

    def cuts(self, start: float, end: float) -> Floats:
        return between(self.knots, start, end)

    def written(self, x: Node, form: Form) -> Written:
        monomials = [
            (hinge(x, knot),) * int(power) or (Mark(Compared(x, ">=", Number(knot))),)
            for knot, power in zip(self.knots.tolist(), self.powers, strict=True)
        ]
        return Written(monomials, np.eye(self.size + 1)[1:])

    def is_well_formed(self) -> bool:
        alike = self.knots.ndim == 1 and self.knots.shape == self.powers.shape
        return alike and bool(np.isin(self.powers, range(4)).all())
