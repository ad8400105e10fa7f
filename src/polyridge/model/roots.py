"""Every value of one input at which a curve has a given value, for many rows at once."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..polynomial.curve import Curve
from ..support.arrays import Floats, Ints
from .sections import Section

# Beyond the range, the plain polynomial is followed in steps that double, to 2³⁰ half ranges.
_OUTWARDS = 1 + np.ldexp(1.0, np.arange(-3, 31))


@dataclass(frozen=True, eq=False)
class Path:
    """A curve along the input `at`. x holds the other inputs of each row, or one set for all."""

    curve: Curve
    at: int
    x: Floats

    def __getitem__(self, rows: Ints) -> "Path":
        return self if self.x.shape[1] == 1 else Path(self.curve, self.at, self.x[:, rows])

    @cached_property
    def sections(self) -> list[Section]:
        return [Section.of(piece, self.at, self.x) for piece in self.curve.pieces]

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.curve.domain.lower[self.at]), float(self.curve.domain.upper[self.at])

    def inputs(self, values: Floats, rows: Ints) -> Floats:
        """All the inputs of these rows, with `values` for the one that varies."""
        x = np.empty((len(self.x), len(values)))
        x[:] = self.x if self.x.shape[1] == 1 else self.x[:, rows]
        x[self.at] = values
        return x

    def unmapped(self, piece: int, u: Floats) -> Floats:
        """The input at a piece's u. Rounding keeps a place in range, and an end at the end."""
        domain = self.curve.pieces[piece].basis.domain
        lower, upper = domain.lower[self.at], domain.upper[self.at]
        values = domain.centre[self.at] + domain.half[self.at] * u
        if np.abs(u).max(initial=0) < 1:
            return np.asarray(values.clip(lower, upper))
        inside = np.where(u == -1, lower, np.where(u == 1, upper, values.clip(lower, upper)))
        return np.asarray(np.where(np.abs(u) <= 1, inside, values))

    @cached_property
    def knots(self) -> Floats:
        """Ascending inputs, (k, n_rows). The curve is monotone from each to the next."""
        return np.vstack([self.unmapped(p, own.knots) for p, own in enumerate(self.sections)])

    @cached_property
    def heights(self) -> Floats:
        """The curve at its knots."""
        return np.vstack([own(own.knots) for own in self.sections])

    @cached_property
    def rounding(self) -> Floats:
        return np.asarray(np.max([own.rounding for own in self.sections], axis=0))

    def turns(self) -> Floats:
        """The inputs inside the range where the first row's curve changes direction."""
        rises = np.diff(self.heights[:, 0])
        moving = np.flatnonzero(np.abs(rises) > self.rounding[0])
        return np.asarray(self.knots[moving[1:][np.diff(np.sign(rises[moving])) != 0], 0])

    def within(self, z: Floats) -> tuple[Ints, Floats]:
        """The solutions in range, each with its row. Those of one row ascend.

        Where the curve is level at z, the two ends of that stretch stand for all of it.
        """
        rows, values = [np.zeros(0, dtype=np.int64)], [np.zeros(0)]
        touched = np.zeros(len(z), dtype=bool)
        for piece, section in enumerate(self.sections):
            knots, before = section.knots, None
            level = ~section.coef[1:].any(axis=0) & (self.ends[0] < self.ends[1])
            for place, u in enumerate(knots):
                gap = section(u) - z
                touches = np.abs(gap) <= self.rounding
                if before is not None:
                    own = np.flatnonzero(((gap > 0) != (before > 0)) & ~(touches | touched))
                    start, end = (_of(own, knots[at]) for at in (place - 1, place))
                    rows.append(own)
                    values.append(self.unmapped(piece, section[own].solve(z[own], start, end)))
                # Neighbouring knots that both touch are one place, but for rounding.
                own = np.flatnonzero(touches & (~touched | (level & (place == len(knots) - 1))))
                rows.append(own)
                values.append(np.broadcast_to(self.unmapped(piece, _of(own, u)), own.shape))
                before, touched = gap, touches
        return np.concatenate(rows), np.concatenate(values)

    @np.errstate(all="ignore")
    def beyond(self, z: Floats, side: int) -> Floats:
        """The nearest solution below the range (side −1) or above it (1), or NaN."""
        piece, end = (0 if side < 0 else len(self.sections) - 1), np.array([float(side)])
        section, u = self.sections[piece], np.full(len(z), np.nan)
        gap = section(end) - z
        if self.curve.extrapolation == "linear":
            # The tangent is taken at the nearest point in range, in every input.
            nearest = Section.of(
                self.curve.pieces[piece], self.at, self.curve.domain.nearest(self.x)
            )
            slope = nearest.derivative(end)
            u = side - gap / np.where(np.abs(slope) > self.rounding, slope, np.nan)
        elif self.curve.extrapolation == "continue":
            turns = (side * section.critical_points()).clip(1, _OUTWARDS[-1])
            steps = np.repeat(np.append(1, _OUTWARDS)[:, None], turns.shape[1], axis=1)
            for start, stop in pairwise(side * np.sort(np.vstack([steps, turns]), axis=0)):
                own = np.flatnonzero(np.isnan(u) & ((section(stop) - z) * np.sign(gap) <= 0))
                u[own] = section[own].solve(z[own], _of(own, start), _of(own, stop))
        found = (side * u > 1) & np.isfinite(u) & (np.abs(gap) > self.rounding)
        return np.where(found, self.unmapped(piece, u), np.nan)


def _of(rows: Ints, values: Floats) -> Floats:
    """These rows' values, or the one value that serves all rows."""
    return values if len(values) == 1 else values[rows]
