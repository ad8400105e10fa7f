"""Build the ends of an expression: from the features to its variables, and back to the target."""

from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from ..features.transforms import Logistic, Transform
from ..terms import tree
from ..terms.factor import Factor
from ..terms.tree import Argument, Call, Compared, Nearest, Node, Number, Operation, Sum, Variable
from .precision import SPREADSHEET, Precision, significant
from .subject import Subject

# How a value outside a transform's domain compares to the domain's edge.
_UNDEFINED: dict[str, Literal["<", "<=", "=="]] = {
    "log": "<=",
    "log10": "<=",
    "sqrt": "<",
    "loglogistic": "<",
    "reciprocal": "==",
}
# A literal that stands for a feature's value may be off by this share of its range.
_ALLOWANCE = 1e-14
# Libraries' logarithms differ by a unit in the last place or so. A range is widened by this many,
# so that its own ends are never refused.
_LAST_PLACES = 4
# At this exponent a logistic curve is 0 to rounding. One far larger would overflow.
_FLAT_EXPONENT = 50.0
_ONE = Number(1.0)


@dataclass(frozen=True)
class Formula:
    """A model's prediction, which is missing if any test of these three kinds is true.

    They are to be tried in this order, since the later ones may not be computable otherwise.
    `undefined` is for a value outside its transform's domain.
    """

    value: Node
    blank: tuple[tree.Blank, ...]
    undefined: tuple[Compared, ...]
    out_of_range: tuple[Compared, ...]

    @property
    def refusals(self) -> tuple[tree.Test, ...]:
        return (*self.blank, *self.undefined, *self.out_of_range)

    @property
    def variables(self) -> dict[Variable, int]:
        return tree.variables_in([*self.out_of_range, self.value])


class Inputs:
    """The node of each of the encoder's variables. Its arguments are the features."""

    def __init__(self, subject: Subject, precision: Precision) -> None:
        self.subject, self.precision = subject, precision
        self.encoder, self.domain = subject.predictor.encoder, subject.predictor.domain
        self.undefined: list[Compared] = []
        self.nodes = [
            self._input(place) if self.encoder.firsts[place] == at else tree.Blank(place)
            for at, place in enumerate(self.encoder.owners.tolist())
        ]
        self._nearest: dict[tuple[int, float, float], Node] = {}

    def literal(self, value: float, allowance: float = 0.0) -> Node:
        """A number, or in a spreadsheet the sum of two where one is off by over `allowance`."""
        short = self.precision.rounded(value)
        if self.precision != SPREADSHEET or not short or not abs(value - short) > allowance:
            return Number(short)
        return Sum((Number(short), Number(significant(value - short, 3))))

    def bound(self, at: int, value: float) -> Node:
        return self.literal(float(value), _ALLOWANCE * self.domain.half[at])

    def nearest(self, factor: Factor) -> Node:
        """Where the factor's formula is evaluated."""
        at, lower, upper = key = factor.variable, factor.lower, factor.upper
        if factor.tangent is not None and key not in self._nearest:
            span = Nearest(self.nodes[at], self.bound(at, lower), self.bound(at, upper))
            self._nearest[key] = Variable("near", span)
        return self.nodes[at] if factor.tangent is None else self._nearest[key]

    def formula(self, value: Node) -> Formula:
        """The prediction in the target's own units, and when there is none."""
        bounds = self.subject.predictor.bounds
        if np.isfinite(bounds).any():
            lower, upper = (
                self.literal(float(end)) if np.isfinite(end) else None for end in bounds
            )
            value = Nearest(Variable("fitted", value), lower, upper)
        if transform := self.encoder.target_transform:
            value = _undone(transform, Variable("fitted", value))
            value = tree.minus(value, self.literal(transform.shift))
        needed = () if self.encoder.fills_blanks else range(len(self.encoder.features))
        beyond = [test for at in range(len(self.nodes)) for test in self._beyond(at)]
        return Formula(value, tuple(map(tree.Blank, needed)), tuple(self.undefined), tuple(beyond))

    def _input(self, place: int) -> Node:
        feature = self.encoder.features[place]
        x: Node = Argument(place, None if feature.fill is None else self._fill(place))
        if feature.transform is None:
            return x if feature.fill is None else Variable("input", x)
        edge = self.literal(0.0 - feature.transform.shift)
        if sign := _UNDEFINED.get(feature.transform.kind):
            tested, ends = x, feature.fill_range
            if ends and not ends[0] < -feature.transform.shift < ends[1]:
                # Every fill is then in the domain, so the mean can stand for them.
                tested = Argument(place, self.literal(self.encoder.fills[place]))
            self.undefined.append(Compared(tested, sign, edge))
        return Variable("input", _applied(feature.transform, tree.minus(x, edge)))

    def _fill(self, place: int) -> Node:
        """What stands for a blank. It reads the other arguments as given, so no fills chain."""
        feature, fills = self.encoder.features[place], self.encoder.fills
        parts = [self.literal(fills[place])]
        for other, slope in feature.fill_slopes:
            mean = self.literal(fills[other])
            parts.append(tree.times(self.literal(slope), tree.minus(Argument(other, mean), mean)))
        if feature.fill_range is None:
            return parts[0]
        return Nearest(tree.total(parts), *map(self.literal, feature.fill_range))

    def _beyond(self, at: int) -> list[Compared]:
        ends = self.subject.defined[:, at].copy()
        if transform := self.encoder.features[self.encoder.owners[at]].transform:
            raw = transform.inverse(ends)
            passed_on = np.abs(transform.slope(raw)) * (np.abs(raw) + abs(transform.shift))
            doubt = np.abs(ends) + np.nan_to_num(passed_on, posinf=0)
            ends += np.array([-1, 1]) * _LAST_PLACES * self.precision.epsilon * doubt
        # An inverse's ends have a margin already.
        allowance = _ALLOWANCE * self.domain.half[at] * bool(self.subject.inverse)
        return [
            Compared(self.nodes[at], ">" if side else "<", self.literal(end, allowance))
            for side, end in enumerate(ends.tolist())
            if np.isfinite(end)
        ]


def _applied(transform: Transform, x: Node) -> Node:
    if isinstance(transform, Logistic):
        midpoint, rate = Number(transform.midpoint), Number(transform.rate)
        if transform.of_logarithm:
            odds = Operation(tree.over(x, midpoint), "^", rate)
            return tree.minus(_ONE, tree.over(_ONE, Sum((_ONE, odds))))
        exponent = Nearest(tree.times(rate, tree.minus(midpoint, x)), None, Number(_FLAT_EXPONENT))
        return tree.over(_ONE, Sum((_ONE, Call("exp", exponent))))
    if transform.kind == "reciprocal":
        return tree.over(_ONE, x)
    return Call(cast(tree.Function, transform.kind), x)


def _undone(transform: Transform, z: Node) -> Node:
    if isinstance(transform, Logistic):
        midpoint, odds = Number(transform.midpoint), tree.over(z, tree.minus(_ONE, z))
        if transform.of_logarithm:
            return tree.times(midpoint, Operation(odds, "^", Number(1 / transform.rate)))
        return Sum((midpoint, tree.over(Call("log", odds), Number(transform.rate))))
    root = Nearest(z, Number(0.0))
    undone: dict[str, Node] = {
        "log": Call("exp", z),
        "log10": Operation(Number(10.0), "^", z),
        "sqrt": tree.Product((root, root)),
        "reciprocal": tree.over(_ONE, z),
        "asinh": Call("sinh", z),
    }
    return undone[transform.kind]
