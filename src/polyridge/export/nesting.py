"""Build the nested expression of a model, with its extrapolation."""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..model.fit_result import FitResult
from ..support.arrays import Floats
from . import newton
from .centring import round_centring, significant
from .newton import Polynomial
from .tree import (
    Argument,
    Difference,
    Formula,
    Holds,
    Nearest,
    Node,
    Number,
    Past,
    Product,
    Quotient,
    Range,
    Sum,
    Variable,
    When,
)

# Degrees in one nest of brackets. Two nests stay within Excel's 64 levels, C99's 63, and the 100
# entries of SQLite's parser stack.
_LONGEST_NEST = 24
# Each addition deepens a parser's tree, and SQLite stops at 1,000, so long sums go in groups.
_LONGEST_SUM = 40
# A literal may move a prediction by about this share of y's standard deviation.
_SLACK = 1e-12


def nested(result: FitResult, knots: Floats, digits: int) -> Formula:
    """The model in Newton's form on these knots, with no literal longer than `digits`."""
    return _Builder(result, knots, digits).formula()


class _Builder:
    """Throughout, `at` is the position of an input and `place` that of its feature."""

    def __init__(self, result: FitResult, knots: Floats, digits: int) -> None:
        self.result, self.knots, self.digits = result, knots, digits
        self.basis = result.predictor.curve.series.basis
        self.domain = self.basis.domain
        self.places: list[int] = []
        self.tables: list[Floats] = []
        self.slope_tables: dict[int, Floats] = {}
        for place, feature in enumerate(result.features):
            for level in range(1, len(feature.inputs) + 1):
                self._add_input(place, level)

        numeric = list(self.slope_tables)
        self.degree = int(self.basis.terms.powers[:, numeric].sum(axis=1).max())
        self.extrapolation = self.basis.extrapolation
        if self.extrapolation == "linear" and self.degree <= 1:
            self.extrapolation = "continue"  # A plane is its own tangent.
        self.near = {self.places[at]: self._near(at) for at in numeric}
        self.u = {self.places[at]: self._centred(at) for at in numeric}
        self.used: set[Variable] = set()

    def formula(self) -> Formula:
        parts = self._nest(
            newton.rebased(self.result.predictor.curve.series, self.tables, self.places)
        )
        if self.extrapolation == "linear":
            parts += [part for at in self.slope_tables for part in self._tangent(at)]
        variables = [v for v in (*self.near.values(), *self.u.values()) if v in self.used]
        required = self.slope_tables if self.extrapolation == "error" else ()
        return Formula(_sum(parts), tuple(variables), tuple(self._range(at, 0) for at in required))

    def _add_input(self, place: int, level: int) -> None:
        at, feature = len(self.places), self.result.features[place]
        centre, half = float(self.domain.centre[at]), float(self.domain.half[at])
        self.places.append(place)
        if feature.kind == "text":
            self.tables.append(newton.indicator_in_marks(level, feature.shares, centre, half))
            return
        new_centre, new_half = round_centring(self.domain, at)
        scale, shift = new_half / half, (new_centre - centre) / half
        values, slopes = newton.chebyshev_in_newton(scale, shift, self.knots)
        self.tables.append(values)
        self.slope_tables[at] = slopes / half

    def _range(self, at: int, slack: float = _SLACK / 100) -> Range:
        lower, upper = (
            self._number(float(end[at]), slack * self.domain.half[at])
            for end in (self.domain.lower, self.domain.upper)
        )
        return Range(self.places[at], lower, upper)

    def _near(self, at: int) -> Variable:
        return Variable("near", self.places[at], Nearest(self._range(at)))

    @property
    def _clips(self) -> bool:
        return self.extrapolation in ("linear", "constant")

    def _centred(self, at: int) -> Variable:
        place, (centre, half) = self.places[at], round_centring(self.domain, at)
        value = _minus(self.near[place] if self._clips else Argument(place), Number(centre))
        return Variable("u", place, value if half == 1 else Quotient(value, Number(half)))

    def _number(self, value: float, slack: float) -> Node:
        """A literal, or the sum of two where one would be off by more than `slack`."""
        short = significant(value, self.digits)
        if self.digits < 17 and abs(short) < sys.float_info.min:
            return Number(0.0)  # A spreadsheet has no subnormal numbers either.
        if not abs(value - short) > slack:
            return Number(short)
        return Sum((Number(short), Number(significant(value - short, 3))))

    def _nest(self, polynomial: Polynomial, unit: float = 1.0) -> list[Node]:
        """The polynomial, as parts to add. An error in it reaches y multiplied by `unit`."""
        groups: dict[int, dict[int, Polynomial]] = defaultdict(lambda: defaultdict(dict))
        for term, coefficient in polynomial.items():
            if term:
                # Levels go outermost, so that each is tested once.
                first = min(term, key=lambda factor: (factor[0] in self.u, factor))
                rest = tuple(factor for factor in term if factor != first)
                groups[first[0]][first[1]][rest] = coefficient
        parts: list[Node] = []
        for place, group in sorted(groups.items()):
            if place in self.u:
                parts += self._horner(place, group, unit)
            else:
                levels = self.result.features[place].levels
                parts += [
                    When(Holds(place, levels[j - 1]), _sum(self._nest(group[j], unit)))
                    for j in sorted(group)
                ]
        if () in polynomial:
            parts.append(self._number(polynomial[()], _SLACK * self.result.y_deviation / unit))
        return parts

    def _horner(self, place: int, group: dict[int, Polynomial], unit: float) -> Iterator[Node]:
        """Σ group[j]·N_j(u) for j ≥ 1, as one part for each nest."""
        u, top = self.u[place], max(group)
        self.used |= {u, self.near[place]} if self._clips else {u}
        factors = [_minus(u, Number(knot)) for knot in self.knots[:top].tolist()]
        for start in range(0, top, _LONGEST_NEST):
            parts: list[Node] = []
            for j in range(min(top, start + _LONGEST_NEST), start, -1):
                # On Leja's knots, N_j is of size 2^−j.
                parts += self._nest(group.get(j, {}), unit / 2**j)
                parts = [_times(_sum(parts), factors[j - 1])] if parts else []
            yield from (_times(part, *factors[:start]) for part in parts)

    def _tangent(self, at: int) -> list[Node]:
        """(x − nearest x)·∂f/∂x at the nearest point, in the shorter of two forms."""
        place, half, span = self.places[at], float(self.domain.half[at]), self._range(at)
        anywhere = self._slope(at, self.slope_tables[at])
        if not anywhere:
            return []
        # The slope counts only where x is past an end, so it can be worked out at each end.
        ends = np.array([self.domain.lower[at], self.domain.upper[at]]) - self.domain.centre[at]
        degree = len(self.knots)
        slopes = np.polynomial.chebyshev.chebder(np.eye(degree + 1))
        at_ends = np.polynomial.chebyshev.chebval(ends / half, slopes) / half
        below, above = (self._slope(at, at_ends[:, [end]]) for end in (0, 1))
        x = Argument(place)
        if len(anywhere) < len(below) + len(above):
            self.used.add(self.near[place])
            return [_times(_sum(self._nest(anywhere, half)), Difference(x, self.near[place]))]
        tests = Past(place, "<", span.lower), Past(place, ">", span.upper)
        return [
            When(test, _times(_sum(self._nest(slope, half)), _minus(x, test.bound)))
            for test, slope in zip(tests, (below, above), strict=True)
            if slope
        ]

    def _slope(self, at: int, table: Floats) -> Polynomial:
        tables = [*self.tables[:at], table, *self.tables[at + 1 :]]
        return newton.rebased(self.result.predictor.curve.series, tables, self.places, holding=at)


def _sum(parts: list[Node]) -> Node:
    if len(parts) > _LONGEST_SUM:
        starts = range(0, len(parts), _LONGEST_SUM)
        return _sum([_sum(parts[start : start + _LONGEST_SUM]) for start in starts])
    return Sum(tuple(parts)) if len(parts) > 1 else parts[0] if parts else Number(0.0)


def _times(first: Node, *others: Node) -> Node:
    parts = first.parts if isinstance(first, Product) else (first,)
    return Product((*parts, *others))


def _minus(left: Node, right: Node) -> Node:
    if isinstance(right, Number):
        return Sum((left, Number(-right.value))) if right.value else left
    return Difference(left, right)
