"""Build the nested expression of an expansion, with its extrapolation.

A factor is multiplied out into its plain inputs where that adds few terms, as in a plain
polynomial. Otherwise each of its functions is worked out once, and the terms multiply those.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..model.rewriting import Polynomial, Rewriting, Row, Term, TooLongError, own_terms
from ..terms import tree
from ..terms.design import Design
from ..terms.factor import Factor, Form
from ..terms.tree import Compared, Mark, Node, Number, Switch, times, total
from .inputs import Formula, Inputs
from .precision import Precision
from .subject import Subject

# Brackets that a nest may open, of which a switch counts as several. With the rest of an expression
# this stays within C99's 63 levels, Excel's 64, and the 100 entries of SQLite's parser stack.
_ROOM, _SWITCH_ROOM = 18, 3
# More parts than this are added up before they join a nest, or each of its levels would deepen a
# parser's tree by their number.
_LOOSE_PARTS = 8
# The constant may be off by this share of y's standard deviation.
_ALLOWANCE = 1e-12
# Multiplying one factor out may double its terms, as a category of two levels and "never seen"
# does, and all factors together may do so twice.
_GROWTH = 2


def nested(subject: Subject, form: Form, precision: Precision) -> Formula:
    inputs = Inputs(subject, precision)
    return inputs.formula(_Nest(subject, inputs, form).expression())


def _without_idle_tangents(design: Design) -> Design:
    """A factor that runs straight beyond its range is its own tangent, unless it meets another."""
    sloped = np.array([*(bool(own.tangent) for own in design.factors), False])[design.owners]
    meeting = set(
        design.owners[design.terms[sloped[design.terms].sum(axis=1) > 1]].ravel().tolist()
    )

    def is_idle(own: Factor) -> bool:
        ends, steps = np.array([own.lower, own.upper]), np.array([-1, 1]) * (own.upper - own.lower)
        tangents = own.values(ends) + own.slopes(ends) * steps
        return bool(steps.any()) and np.allclose(own.values(ends + steps), tangents, 1e-13, 0)

    factors = (
        replace(own, tangent=None)
        if own.tangent == 1 and own.order <= 1 and at not in meeting and is_idle(own)
        else own
        for at, own in enumerate(design.factors)
    )
    return replace(design, factors=tuple(factors))


class _Nest(Rewriting):
    """A negative code stands for a function that is kept whole."""

    def __init__(self, subject: Subject, inputs: Inputs, form: Form) -> None:
        expansion = subject.predictor.expansion
        super().__init__(_without_idle_tangents(expansion.design), form, inputs.nearest)
        self.ends, self.allowance = inputs, _ALLOWANCE * subject.transformed_deviation
        self.given = {term: value for term, value in own_terms(expansion).items() if value}
        self.owners: list[int] = self.design.owners.tolist()
        # For each factor, the terms that hold it: as its own code, and the rest of the term.
        self.holders: dict[int, dict[tuple[int, Term], float]] = defaultdict(dict)
        for term, value in self.given.items():
            for code in term:
                self.holders[self.owners[code]][code, tuple(c for c in term if c != code)] = value
        self.whole: set[int] = set()
        self._functions: dict[int, Row] = {}

    def expression(self) -> Node:
        growth = {at: self._growth(at) for at in sorted(self.holders)}
        alone = sum(len(self.row(term[0])) for term in self.given if len(term) == 1)
        try:
            self.whole = {at for at, own in growth.items() if own > _GROWTH}
            polynomial = self._in_inputs(self.given, _GROWTH**2 * len(self.given) + alone)
        except TooLongError:
            self.whole = {at for at, own in growth.items() if own > 1}
            polynomial = self._in_inputs(self.given)
        constant = polynomial.pop((), None)
        parts = self._parts(polynomial)
        parts += [] if constant is None else [self.ends.literal(constant, self.allowance)]
        # Factors that clip a variable alike share the step past its range.
        sloped: dict[Node, list[int]] = defaultdict(list)
        for at in (at for at in growth if self.design.factors[at].tangent):
            sloped[self.ends.nearest(self.design.factors[at])].append(at)
        return total([*parts, *(part for own in sloped.values() for part in self._tangent(own))])

    def row(self, code: int) -> Row:
        if code < 0 and code not in self._functions:
            function = tree.Variable("f", total(self._parts(dict(self.row(-code)))))
            self._functions[code] = [((self.place(function),), 1.0)]
        return self._functions[code] if code < 0 else super().row(code)

    def _growth(self, at: int) -> float:
        """By how many times this factor's products grow in number if it is multiplied out."""
        products = [(code, rest) for code, rest in self.holders[at] if rest]
        new = {(own, rest) for code, rest in products for own, _ in self.row(code)}
        return sum(bool(own) or rest not in self.given for own, rest in new) / max(len(products), 1)

    def _in_inputs(self, given: Polynomial, most: float = np.inf, alone: int = 1) -> Polynomial:
        """Terms of up to `alone` functions are always multiplied out, as they merge into few."""
        marked = {
            tuple(
                -c if len(term) > alone and self.owners[c] in self.whole else c for c in term
            ): own
            for term, own in given.items()
        }
        return self.polynomial(marked, most)

    def _tangent(self, places: list[int]) -> Iterator[Node]:
        """(x − nearest x)·∂f/∂x at the nearest point, times each factor's share of its slope."""
        sides: list[Polynomial] = [defaultdict(float) for _ in range(3)]
        for at in places:
            factor, first = self.design.factors[at], self.design.firsts[at]
            slopes = factor.slopes(np.array([factor.lower, factor.upper])) * (factor.tangent or 0)
            for (code, rest), value in self.holders[at].items():
                lower, upper = slopes[code - first].tolist()
                for side, slope in zip(sides, (lower, upper, upper - lower), strict=True):
                    side[rest] += slope * value
        below, above, change = (self._in_inputs(side, alone=0) for side in sides)
        x, near = self.ends.nodes[factor.variable], self.ends.nearest(factor)
        past = Compared(x, ">", self.ends.bound(factor.variable, factor.upper))
        parts = self._parts(below)
        if change and len(change) >= len(above):
            parts = [Switch(past, ((1, total(self._parts(above))), (0, total(parts))))]
        elif change:
            parts.append(Switch(past, ((1, total(self._parts(change))),)))
        if parts:
            yield times(total(parts), tree.minus(x, near))

    def _parts(self, polynomial: Polynomial) -> list[Node]:
        """The polynomial by Horner's rule, as parts to add."""
        # Marks go outermost, so that each is tested once.
        left = {
            tuple(sorted(term, key=lambda at: not isinstance(self.inputs[at], Mark))): value
            for term, value in polynomial.items()
        }
        parts: list[Node] = []
        while left:
            given, left = left, {}
            parts = self._nest(given, 0, _ROOM, left) + parts
        return parts

    def _nest(self, terms: Polynomial, depth: int, room: int, left: Polynomial) -> list[Node]:
        """Terms that share their first `depth` inputs. Those with no room go into `left`."""
        groups: dict[int, Polynomial] = defaultdict(dict)
        constants: list[Node] = []
        for term, value in terms.items():
            if len(term) == depth:
                constants.append(Number(value))
            elif room > 0 or len(terms) == 1:
                groups[term[depth]][term] = value
            else:
                left[term] = value
        if not groups and not constants:
            # One term is placed in any case, so that the next round has fewer.
            term = next(iter(terms))
            groups[term[depth]][term] = left.pop(term)
        room -= len(groups) + len(constants) > 1
        parts: list[Node] = []
        switches: dict[Node, list[tuple[int, Node]]] = defaultdict(list)
        for at, group in sorted(groups.items()):
            if isinstance(own := self.inputs[at], Mark):
                value = total(self._nest(group, depth + 1, room - _SWITCH_ROOM, left))
                switches[own.selector].append((own.code, value))
            else:
                parts.append(times(total(self._nest(group, depth + 1, room, left)), own))
        parts += [Switch(selector, tuple(cases)) for selector, cases in switches.items()]
        if depth and len(parts) > _LOOSE_PARTS:
            parts = [parts[0], total(parts[1:])]
        return parts + constants
