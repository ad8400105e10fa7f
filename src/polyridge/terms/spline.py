"""Functions that are straight from knot to knot, and so cannot ring between the knots."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..support.arrays import Floats, Ints
from .factor import ROUNDING, Factor, Form, Written, between
from .tree import Node, Number, hinge, minus


@dataclass(frozen=True, eq=False, kw_only=True)
class Spline(Factor):
    """Function j joins the points (knots[i], table[j, i]) by straight lines."""

    kind: ClassVar[str] = "spline"

    knots: Floats
    table: Floats

    @property
    def size(self) -> int:
        return len(self.table)

    @property
    def order(self) -> int:
        return 1

    def values(self, x: Floats) -> Floats:
        starts = self._starts(x)
        values = self.slopes(x, starts)
        values *= x - self.knots[starts]
        values += self.table.take(starts, axis=1)
        return values

    def slopes(self, x: Floats, starts: Ints | None = None) -> Floats:
        slopes = np.diff(self.table) / np.diff(self.knots)
        return np.asarray(slopes.take(self._starts(x) if starts is None else starts, axis=1))

    def cuts(self, start: float, end: float) -> Floats:
        return between(self.knots, start, end)

    def written(self, x: Node, form: Form) -> Written:
        """A line, and a hinge at each inner knot."""
        start, widths = 0.0 if form == "raw" else float(self.knots[0]), np.diff(self.knots)
        slopes, doubt = np.diff(self.table) / widths, ROUNDING * np.abs(self.table[:, 1:]) / widths
        bends = np.diff(slopes)
        bends[np.abs(bends) < doubt[:, 1:] + doubt[:, :-1]] = 0
        level = self.table[:, 0] + slopes[:, 0] * (start - self.knots[0])
        inputs = [minus(x, Number(start)), *(hinge(x, knot) for knot in self.knots[1:-1].tolist())]
        return Written([(own,) for own in inputs], np.column_stack([level, slopes[:, 0], bends]))

    def is_well_formed(self) -> bool:
        rising = self.knots.size > 1 and bool((np.diff(self.knots) > 0).all())
        return rising and self.table.shape[1:] == self.knots.shape

    def _starts(self, x: Floats) -> Ints:
        """The knot at which each value's segment starts."""
        return np.asarray(self.knots[1:-1].searchsorted(x))
