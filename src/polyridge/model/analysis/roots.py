"""Every value of one variable at which an expansion has a given value, for many rows at once."""

from dataclasses import dataclass, replace

import numpy as np

from ...support.arrays import Flags, Floats, Ints, Numbers, sorted_distinct
from ...support.cached import cached_property
from ...terms.chebyshev import chebyshev_values
from ...terms.polynomial.domain import Domain
from .parts import Split, settled
from .sections import EPSILON, CrossSection, crossing

# Beyond the range, the curve is followed in steps that grow by a tenth, to 2³⁰ half ranges, and at
# up to this many places more within two half ranges.
_OUTWARDS, _NEARBY = 2.0 ** np.arange(-8, 30.1, 1 / 8), 2000
# A gap of more than this many roundings is a jump. Two fitted pieces meet more closely.
_JUMP = 1e4
# A stretch below this share of half the range is too short to be called level.
_SHORT = 1e-6


@dataclass(frozen=True, eq=False)
class Path:
    """An expansion along one variable, between its `ends`, as a polynomial on each stretch.

    x: the other variables of each row, or one set for all.
    allowance: how far the rounding of a transform may move a value that is asked for.
    """

    split: Split
    ends: tuple[float, float]
    x: Floats
    allowance: float = 0.0

    def __getitem__(self, rows: Ints | slice) -> "Path":
        return self if self.x.shape[1] == 1 else replace(self, x=self.x[:, rows])

    def inputs(self, values: Floats, rows: Ints) -> Floats:
        """All the variables of these rows, with `values` for the one that varies."""
        x = np.empty((len(self.x), len(values)))
        x[:] = self.x if self.x.shape[1] == 1 else self.x[:, rows]
        x[self.split.at] = values
        return x

    @cached_property
    def stretches(self) -> Domain:
        edges = self.split.edges(*self.ends)
        return Domain(edges[:-1], edges[1:])

    @property
    def half(self) -> float:
        return (self.ends[1] / 2 - self.ends[0] / 2) or 1.0

    @cached_property
    def _amounts(self) -> Numbers:
        return self.split.amounts(self.x)

    @cached_property
    def rounding(self) -> Floats:
        """How far rounding may move each row's values in range."""
        parts = np.abs(settled(self.split.parts_at(self.split.grid(*self.ends, 64)))).max(axis=1)
        return np.asarray(4 * EPSILON * parts @ np.abs(settled(self._amounts)) + self.allowance)

    @cached_property
    def section(self) -> CrossSection:
        """A column for each row on the first stretch, then on the second, and so on.

        Each interpolates at Chebyshev's nodes. These lie inside, so they see no jump at an edge.
        """
        stretches, count = self.stretches, self.split.order + 1
        nodes = np.cos(np.pi * (np.arange(count) + 0.5) / count)
        places = stretches.centre[:, None] + stretches.half[:, None] * nodes
        places = places.clip(stretches.lower[:, None], stretches.upper[:, None])
        # The constant, which may be huge, is added last.
        varying = self._amounts * (np.arange(len(self._amounts)) > 0)[:, None]
        values = self.split.table(varying, places.ravel()).reshape(*places.shape, -1)
        to_coef = (
            chebyshev_values(nodes, count - 1) * (2 - (np.arange(count) == 0))[:, None] / count
        )
        # A large x, such as a timestamp, rounds the nodes. Iterative refinement makes up for that.
        u = stretches.mapped(places)
        coef, basis = to_coef @ values, np.moveaxis(chebyshev_values(u, count - 1), 0, -1)
        for _ in range(3 if np.abs(u - nodes).max() > 8 * EPSILON else 1):
            coef += to_coef @ (values - basis @ coef)
        coef[np.abs(coef) < EPSILON * np.abs(values).max(axis=1, keepdims=True)] = 0
        coef[:, 0] += settled(self._amounts[0])
        return CrossSection(np.moveaxis(coef, 1, 0).reshape(count, -1))

    def _in_order(self, values: Floats) -> Floats:
        """From a value for each of the section's knots to (n_knots, n_rows), along the path."""
        shaped = values.reshape(len(values), -1, self.x.shape[1])
        return shaped.transpose(1, 0, 2).reshape(-1, self.x.shape[1]).copy()

    def _unmapped(self, stretch: Ints, u: Floats) -> Floats:
        """The variable at a stretch's u. Rounding keeps a place inside, and an end at the end."""
        own = self.stretches
        lower, upper = own.lower[stretch], own.upper[stretch]
        values = (own.centre[stretch] + own.half[stretch] * u).clip(lower, upper)
        return np.asarray(np.where(u == -1, lower, np.where(u == 1, upper, values)))

    @cached_property
    def knots(self) -> Floats:
        """Ascending places, (k, n_rows). From each to the next the curve is monotone, or jumps."""
        u = self._in_order(self.section.knots)
        return self._unmapped(np.arange(len(u))[:, None] // len(self.section.knots), u)

    @cached_property
    def heights(self) -> Floats:
        """The curve at its knots. Where two stretches meet without a jump, they agree exactly."""
        heights, count = self._in_order(self.section.heights), len(self.section.knots)
        shared = np.roll(heights[::count], -1, axis=0)
        # A reading that the model gave at an end must be found in range.
        heights[0], shared[-1] = self.split.table(self._amounts, np.array(self.ends))
        shared = shared.repeat(count, axis=0)
        meets = np.abs(heights - shared) <= _JUMP * self.rounding
        return np.where(meets & (self._in_order(self.section.knots) == 1), shared, heights)

    @cached_property
    def level(self) -> Flags:
        """Which stretches are level, (n_stretches, n_rows)."""
        heights = self.heights.reshape(len(self.stretches.lower), -1, self.x.shape[1])
        long = self.stretches.upper - self.stretches.lower > _SHORT * self.half
        return np.asarray((np.ptp(heights, axis=1) <= self.rounding) & long[:, None])

    def turns(self, bounds: tuple[float, float] = (-np.inf, np.inf)) -> Floats:
        """The places inside the range where the first row's curve, once clipped, turns."""
        rises = np.diff(self.heights[:, 0].clip(*bounds))
        moving = np.flatnonzero(np.abs(rises) > self.rounding[0])
        return np.asarray(self.knots[moving[1:][np.diff(np.sign(rises[moving])) != 0], 0])

    def within(self, z: float) -> Floats:
        """The solutions in range, ascending, for a path of one row."""
        slots = np.flatnonzero(self._slots(np.array([z])))
        return self._solved(slots, np.full(len(slots), z), np.zeros_like(slots))

    def single(self, z: Floats) -> tuple[Floats, Ints]:
        """Each row's solution in range, which is NaN unless it has exactly one, and their count."""
        holds, values = self._slots(z), np.full(len(z), np.nan)
        counts = holds.sum(axis=0, dtype=np.int32)
        rows = np.flatnonzero(counts == 1)
        slots = (holds * np.arange(len(holds), dtype=np.int32)[:, None]).max(axis=0)
        values[rows] = self._solved(slots[rows], z[rows], rows)
        return values, np.asarray(counts, dtype=np.int64)

    def _slots(self, z: Floats) -> Flags:
        """Where each reading is met: slot 2k is at knot k, and slot 2k + 1 on the way to the next.

        Where the curve is level at z, the two ends of that stretch stand for all of it.
        """
        count, heights = len(self.section.knots), self.heights
        above = heights - self.rounding > z
        touches = ~above & (heights + self.rounding >= z)
        holds = np.zeros((2 * len(heights), len(z)), dtype=bool)
        holds[1:-1:2] = (above[:-1] != above[1:]) & ~(touches[:-1] | touches[1:])
        holds[2 * count - 1 :: 2 * count] = False  # A jump passes z without meeting it.
        # Neighbouring knots that both touch are one place, but for rounding.
        holds[::2] = touches
        holds[2::2] &= ~touches[:-1]
        level = self.level & touches[count - 1 :: count]
        level[:-1] &= ~level[1:]
        holds[2 * count - 2 :: 2 * count] |= level
        return holds

    def _solved(self, slots: Ints, z: Floats, rows: Ints) -> Floats:
        """The solution in each of these slots, for its reading and its row."""
        rows, u = rows * (self.x.shape[1] > 1), self.section.knots
        values, own = self.knots[slots // 2, rows], np.flatnonzero(slots % 2)
        if len(own):
            # Readings that all lie between the same two knots are solved faster.
            alike = own[:1] if self.x.shape[1] == 1 and not np.ptp(slots[own]) else own
            stretch, knot = np.divmod(slots[alike] // 2, len(u))
            columns = stretch * self.x.shape[1] + rows[alike]
            found = self.section[columns].solve(z[own], u[knot, columns], u[knot + 1, columns])
            values[own] = self._unmapped(stretch, found)
        return np.asarray(values)

    @np.errstate(all="ignore")
    def beyond(self, z: Floats, side: int) -> Floats:
        """The nearest solution below the range (side −1) or above it (1), or NaN."""
        end, unit, shared = self.ends[side > 0], side * self.half, self.x.shape[1] == 1
        nearby = self.split.grid(min(end, end + 2 * unit), max(end, end + 2 * unit), _NEARBY)
        steps = sorted_distinct(np.concatenate([[0], _OUTWARDS, np.abs((nearby - end) / unit)]))
        values = self.split.table(self._amounts, end + unit * steps)
        # A slope of mere rounding leads nowhere.
        values = np.where(
            np.abs(values - values[0]) <= np.outer(steps, self.rounding), values[0], values
        )
        highest, lowest = np.fmax.accumulate(values), np.fmin.accumulate(values)
        reached = (lowest[-1] <= z) & (z <= highest[-1])
        if not len(rows := np.flatnonzero(reached & (np.abs(values[0] - z) > self.rounding))):
            return np.full(len(z), np.nan)
        found, columns, z = np.full(len(z), np.nan), rows * (not shared), z[rows]
        if shared:
            past = np.maximum(highest[:, 0].searchsorted(z), (-lowest[:, 0]).searchsorted(-z))
        else:
            past = ((highest[:, rows] < z) | (lowest[:, rows] > z)).sum(axis=0)

        def gap(distances: Floats, some: Ints) -> Floats:
            parts = self.split.parts_at(end + unit * distances)
            return settled((parts * self._amounts[:, columns[some]]).sum(axis=0)) - z[some]

        before, after = values[past - 1, columns] - z, values[past, columns] - z
        small = 4 * EPSILON * np.abs(z)
        distances = crossing(gap, steps[past - 1], steps[past], before, after, small)
        missed = np.abs(gap(distances, np.arange(len(z))))
        slope = np.abs((after - before) / (steps[past] - steps[past - 1]) / unit)
        met = missed <= _JUMP * (self.rounding[columns] + small + slope * np.spacing(abs(end)))
        found[rows[met]] = end + unit * distances[met]
        return found
