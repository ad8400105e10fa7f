"""Every value of one input at which a curve has a given value, for many rows at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...support.arrays import Flags, Floats, Ints
from ...terms.polynomial.curve import Curve
from .sections import CrossSection

# Beyond the range, the plain polynomial is followed in steps that double, to 2³⁰ half ranges.
_OUTWARDS = 1 + np.ldexp(1.0, np.arange(-3, 31))


@dataclass(frozen=True, eq=False)
class _Bracket:
    """A piece's stretch of u, or without an end its knot, and which rows have a solution there."""

    piece: int
    start: Floats
    end: Floats | None
    holds: Flags


@dataclass(frozen=True, eq=False)
class Path:
    """A curve along the input `at`. x holds the other inputs of each row, or one set for all.

    allowance: how far the rounding of a transform may move a value that is asked for.
    """

    curve: Curve
    at: int
    x: Floats
    allowance: float = 0.0

    def __getitem__(self, rows: Ints | slice) -> "Path":
        return self if self.x.shape[1] == 1 else replace(self, x=self.x[:, rows])

    @cached_property
    def sections(self) -> list[CrossSection]:
        return [CrossSection.of(piece, self.at, self.x) for piece in self.curve.pieces]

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
        return np.vstack([own.heights for own in self.sections])

    @cached_property
    def rounding(self) -> Floats:
        return np.asarray(np.max([own.rounding for own in self.sections], axis=0) + self.allowance)

    def turns(self) -> Floats:
        """The inputs inside the range where the first row's curve changes direction."""
        rises = np.diff(self.heights[:, 0])
        moving = np.flatnonzero(np.abs(rises) > self.rounding[0])
        return np.asarray(self.knots[moving[1:][np.diff(np.sign(rises[moving])) != 0], 0])

    def within(self, z: float) -> Floats:
        """The first row's solutions in range, ascending."""
        first, wanted = np.zeros(1, dtype=np.int64), np.array([z])
        found = [self._solved(at, wanted, first) for at in self._brackets(wanted) if at.holds[0]]
        return np.concatenate([np.zeros(0), *found])

    def single(self, z: Floats) -> tuple[Floats, Ints]:
        """Each row's solution in range, which is NaN unless it has exactly one, and their count."""
        brackets, values = list(self._brackets(z)), np.full(len(z), np.nan)
        counts = np.sum([bracket.holds for bracket in brackets], axis=0, dtype=np.int16)
        alone = counts == 1
        for bracket in brackets:
            if len(rows := np.flatnonzero(bracket.holds & alone)):
                values[rows] = self._solved(bracket, z, rows)
        return values, np.asarray(counts, dtype=np.int64)

    def _brackets(self, z: Floats) -> Iterator[_Bracket]:
        """The knots and the stretches between them, in order, with the rows that each solves.

        Where the curve is level at z, the two ends of that stretch stand for all of it.
        """
        touched = np.zeros(len(z), dtype=bool)
        for piece, section in enumerate(self.sections):
            knots, was_above = section.knots, None
            level = ~section.coef[1:].any(axis=0) & (self.ends[0] < self.ends[1])
            for place, (u, height) in enumerate(zip(knots, section.heights, strict=True)):
                above = height - self.rounding > z
                touches = ~above & (height + self.rounding >= z)
                if was_above is not None:
                    crosses = (above != was_above) & ~(touches | touched)
                    yield _Bracket(piece, knots[place - 1], u, crosses)
                # Neighbouring knots that both touch are one place, but for rounding.
                new = ~touched | level if place == len(knots) - 1 else ~touched
                yield _Bracket(piece, u, None, touches & new)
                was_above, touched = above, touches

    def _solved(self, bracket: _Bracket, z: Floats, rows: Ints) -> Floats:
        u = _of(rows, bracket.start)
        if bracket.end is not None:
            u = self.sections[bracket.piece][rows].solve(z[rows], u, _of(rows, bracket.end))
        return self.unmapped(bracket.piece, u)

    @np.errstate(all="ignore")
    def beyond(self, z: Floats, side: int) -> Floats:
        """The nearest solution below the range (side −1) or above it (1), or NaN."""
        piece, end = (0 if side < 0 else len(self.sections) - 1), np.array([float(side)])
        section, u = self.sections[piece], np.full(len(z), np.nan)
        gap = section(end) - z
        if self.curve.extrapolation == "linear":
            # The tangent is taken at the nearest point in range, in every input.
            nearest = CrossSection.of(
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
