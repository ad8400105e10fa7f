"""Build the nested expression of a model, with its pieces and its extrapolation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..model import rewriting
from ..model.fit_result import FitResult
from ..model.rewriting import Polynomial
from ..support.arrays import Floats
from . import tree
from .inputs import Inputs, transformed_deviation
from .precision import Precision, round_centring
from .tree import Compared, Node, Number, When, minus, times, total

if TYPE_CHECKING:
    from ..terms.polynomial.series import Series

# Brackets that a term's factors may open between them. An input takes at most half of what is
# left. With the rest of an expression this stays within C99's 63 levels, Excel's 64, and the 100
# entries of SQLite's parser stack.
_ROOM = 40
# More parts than this are added up before they join a nest, or each of its levels would deepen a
# parser's tree by their number.
_LOOSE_PARTS = 8
# More pieces than this are halved before they are tried in turn, as each test nests the next.
_LONGEST_CHAIN = 12
# A literal may move a prediction by about this share of y's standard deviation.
_ALLOWANCE = 1e-12


def nested(result: FitResult, knots: Floats, precision: Precision) -> tree.Formula:
    """The model in Newton's form on these knots."""
    given = [rewriting.in_chebyshev(piece) for piece in result.predictor.pieces]
    return _formula(result, given, knots, precision)


def nested_raw(
    result: FitResult, given: Sequence[Polynomial], precision: Precision
) -> tree.Formula:
    """The model with these raw terms for each piece, which are not centred and so stay few."""
    return _formula(result, given, None, precision)


def _formula(
    result: FitResult, given: Sequence[Polynomial], knots: Floats | None, precision: Precision
) -> tree.Formula:
    inputs, pieces = Inputs(result, precision), result.predictor.pieces
    nests = [_Nest(result, inputs, *pair, knots) for pair in zip(pieces, given, strict=True)]
    values = [nest.parts() for nest in nests]
    if len(nests) == 1:
        return inputs.formula(total(values[0] + nests[0].tangents("<", ">")))
    values[0] += nests[0].tangents("<")
    values[-1] += nests[-1].tangents(">")
    breaks = [inputs.bound(0, piece.basis.domain.lower[0]) for piece in pieces[1:]]
    return inputs.formula(_chosen(inputs.nodes[0], breaks, [total(parts) for parts in values]))


def _chosen(x: Node, breaks: Sequence[Node], values: Sequence[Node]) -> Node:
    if len(values) <= _LONGEST_CHAIN:
        return tree.Pieces(x, tuple(breaks), tuple(values))
    cut = len(values) // 2
    halves = _chosen(x, breaks[: cut - 1], values[:cut]), _chosen(x, breaks[cut:], values[cut:])
    return tree.Pieces(x, (breaks[cut - 1],), halves)


class _Nest:
    """One piece. Throughout, `at` is the position of an input and `place` that of its feature."""

    def __init__(
        self,
        result: FitResult,
        inputs: Inputs,
        piece: "Series",
        given: Polynomial,
        knots: Floats | None,
    ) -> None:
        self.inputs, self.piece, self.raw = inputs, piece, knots is None
        self.domain, self.features = piece.basis.domain, result.features
        self.allowance = _ALLOWANCE * transformed_deviation(result)
        self.extrapolation = result.predictor.extrapolation
        degrees = (sum(j for at, j in term if at in inputs.nodes) for term in given)
        if self.extrapolation == "linear" and max(degrees, default=0) <= 1:
            self.extrapolation = "continue"  # A plane is its own tangent.
        # Where every level has the same terms, a mark for each spares a test for unseen ones.
        self.every_level = not (result.max_terms or result.penalty == "adaptive")

        self.knots: dict[int, Floats] = {}
        self.centring: dict[int, tuple[float, float]] = {}
        self.u: dict[int, Node] = {}
        tables, firsts = {}, {}
        for at, top in rewriting.top_degrees(given).items():
            place = inputs.places[at]
            if at in inputs.nodes:
                tables[at] = self._numeric(at, np.zeros(top) if knots is None else knots[:top])
                continue
            tables[at] = self._from_given(at, 0, 1, np.zeros(1))
            if shares := self.features[place].shares:
                firsts[at] = int(inputs.encoder.firsts[place])
                marks = rewriting.indicator_in_marks(at - firsts[at] + 1, shares, self.every_level)
                tables[at] = tables[at] @ marks
        self.polynomial = rewriting.rebased(given, tables, firsts)

    def parts(self) -> list[Node]:
        return self._nest(self.polynomial, self.allowance)

    def tangents(self, *sides: str) -> list[Node]:
        """(x − nearest x)·∂f/∂x at the nearest point, for x below or above its range or both."""
        holders = rewriting.by_input(self.polynomial) if self.extrapolation == "linear" else {}
        numeric = (at for at in holders if at in self.u)
        return [part for at in numeric for part in self._tangent(at, holders[at], sides)]

    def _from_given(self, at: int, centre: float, half: float, knots: Floats) -> Floats:
        if self.raw:
            return np.eye(len(knots) + 1)
        return rewriting.chebyshev_in_newton(self.piece, at, centre, half, knots)

    def _numeric(self, at: int, knots: Floats) -> Floats:
        """Set up a numeric input's variable u, and give its table."""
        rounded = self.inputs.precision.rounded
        centre, half = (0.0, 1.0) if self.raw else map(rounded, round_centring(self.domain, at))
        clips = self.extrapolation in ("linear", "constant")
        x = self.inputs.nearest[at] if clips else self.inputs.nodes[at]
        u = minus(x, Number(centre))
        u = u if half == 1 else tree.Quotient(u, Number(half))
        self.u[at] = u if u is x else tree.Variable("u", self.inputs.places[at], u)
        self.knots[at] = np.array([rounded(knot) for knot in knots.tolist()])
        self.centring[at] = centre, half or np.nan
        return self._from_given(at, centre, half, self.knots[at])

    def _nest(self, polynomial: Polynomial, allowance: float, room: int = _ROOM) -> list[Node]:
        """The polynomial, as parts to add. It may be off by `allowance` for each literal."""
        groups: dict[int, dict[int, Polynomial]] = defaultdict(lambda: defaultdict(dict))
        for term, coefficient in polynomial.items():
            if term:
                # Marks go outermost, so that each is tested once.
                first = min(term, key=lambda factor: (factor[0] in self.u, factor))
                rest = tuple(factor for factor in term if factor != first)
                groups[first[0]][first[1]][rest] = coefficient
        parts: list[Node] = []
        for at, group in sorted(groups.items()):
            place = self.inputs.places[at]
            if at in self.u:
                parts += self._horner(at, group, allowance, room)
                continue
            values = {j: total(self._nest(group[j], allowance, room - 4)) for j in sorted(group)}
            if self.features[place].kind == "text":
                levels = (*self.features[place].levels, None)
                parts.append(tree.ByLevel(place, {levels[j - 1]: v for j, v in values.items()}))
            else:
                parts.append(When(tree.Blank(place), values[1]))
        if () in polynomial:
            parts.append(self.inputs.literal(polynomial[()], allowance))
        return parts

    def _horner(
        self, at: int, group: dict[int, Polynomial], allowance: float, room: int
    ) -> Iterator[Node]:
        """Σ group[j]·N_j(u) for j ≥ 1, as one part for each nest."""
        top, longest = max(group), max(1, room // 2)
        factors = [minus(self.u[at], Number(knot)) for knot in self.knots[at][:top].tolist()]
        # On Leja's knots, N_j is of size 2^−j.
        reach = max(-self.domain.lower[at], self.domain.upper[at]) if self.raw else 0.5
        for start in range(0, top, longest):
            parts: list[Node] = []
            for j in range(min(top, start + longest), start, -1):
                own = self._nest(group.get(j, {}), allowance / reach**j, room - (j - start) - 2)
                parts += own if len(own) <= _LOOSE_PARTS else [total(own)]
                parts = [times(total(parts), factors[j - 1])] if parts else []
            yield from (times(part, *factors[:start]) for part in parts)

    def _tangent(self, at: int, holders: Polynomial, sides: tuple[str, ...]) -> list[Node]:
        """In the shorter of two forms: one slope for anywhere, or one for each end."""
        (centre, half), knots, span = self.centring[at], self.knots[at], self.inputs.ranges[at]
        slopes, allowance = (
            rewriting.newton_slopes(knots) / half,
            self.allowance / self.domain.half[at],
        )
        at_ends: dict[Compared, Polynomial] = {}
        for test, end in (
            (Compared(span.x, "<", span.lower), self.domain.lower[at]),
            (Compared(span.x, ">", span.upper), self.domain.upper[at]),
        ):
            if test.sign in sides:
                there = slopes @ rewriting.newton_values(knots, (end - centre) / half)
                at_ends[test] = rewriting.substituted(holders, at, there[:, None])
        anywhere = rewriting.substituted(holders, at, slopes)
        if len(sides) == 2 and len(anywhere) < sum(map(len, at_ends.values())):
            step = tree.Difference(span.x, self.inputs.nearest[at])
            return [times(total(self._nest(anywhere, allowance)), step)]
        return [
            When(test, times(total(self._nest(slope, allowance)), minus(span.x, test.bound)))
            for test, slope in at_ends.items()
            if slope
        ]
