"""Build the ends of an expression: from the features to its inputs, and back to the target."""

import math
from functools import cached_property
from typing import Literal, cast

import numpy as np

from ..model.fit_result import FitResult
from . import tree
from .precision import SPREADSHEET_DIGITS, Precision, significant
from .tree import Argument, Call, Compared, Nearest, Node, Number, Sum, Variable

# For each transform: the function that undoes it, and how a value outside its domain compares to 0.
_TRANSFORMS: dict[str, tuple[tree.Function, Literal["<", "<=", "=="] | None]] = {
    "log": ("exp", "<="),
    "sqrt": ("square", "<"),
    "reciprocal": ("reciprocal", "=="),
    "asinh": ("sinh", None),
}
# A literal that stands for a feature's value may be off by this share of its range.
_ALLOWANCE = 1e-14
# A short bound has this many digits of its range. The tangent makes up for most of the rest.
_SHORT_DIGITS = 5
# Libraries' logarithms differ by a unit in the last place or so. A range is widened by this many,
# so that its own ends are never refused.
_LAST_PLACES = 4


def transformed_deviation(result: FitResult) -> float:
    """y's standard deviation, in the units that the polynomial gives."""
    transform = result.predictor.encoder.target_transform
    if transform is None or not result.y_deviation:
        return result.y_deviation
    return result.y_deviation * abs(float(transform.slope(np.array([result.y_mean]))[0]))


class Inputs:
    """The nodes of the numeric inputs, by their position `at` among all inputs."""

    def __init__(self, result: FitResult, precision: Precision) -> None:
        self.predictor, self.precision = result.predictor, precision
        self.encoder, self.domain = self.predictor.encoder, self.predictor.domain
        self.places: list[int] = self.encoder.owners.tolist()
        self.undefined: list[Compared] = []
        self.nodes = {
            at: self._input(at) for at in np.flatnonzero(~self.encoder.indicators).tolist()
        }

    def literal(self, value: float, allowance: float = 0.0) -> Node:
        """A number, or in a spreadsheet the sum of two where one is off by over `allowance`."""
        short = self.precision.rounded(value)
        if (
            self.precision.digits != SPREADSHEET_DIGITS
            or not short
            or not abs(value - short) > allowance
        ):
            return Number(short)
        return Sum((Number(short), Number(self.precision.rounded(significant(value - short, 3)))))

    def bound(self, at: int, value: float) -> Node:
        if self.precision.short_bounds:
            places = _SHORT_DIGITS - math.floor(math.log10(self.domain.half[at]))
            value = round(float(value), places)
        return self.literal(float(value), _ALLOWANCE * self.domain.half[at])

    @cached_property
    def ranges(self) -> dict[int, Nearest]:
        lower, upper = self.domain.lower, self.domain.upper
        return {
            at: Nearest(x, self.bound(at, lower[at]), self.bound(at, upper[at]))
            for at, x in self.nodes.items()
        }

    @cached_property
    def nearest(self) -> dict[int, Node]:
        return {at: Variable("near", self.places[at], span) for at, span in self.ranges.items()}

    def formula(self, polynomial: Node) -> tree.Formula:
        """The prediction in the target's own units, and when there is none."""
        value, refuses = polynomial, self.predictor.extrapolation == "error"
        if transform := self.encoder.target_transform:
            value = Call(_TRANSFORMS[transform.kind][0], Variable("fitted", None, polynomial))
            value = tree.minus(value, self.literal(transform.shift))
        needed = () if self.encoder.fills_blanks else range(len(self.encoder.features))
        beyond = [test for at in self.nodes for test in self._beyond(at)] if refuses else []
        blank = tuple(map(tree.Blank, needed))
        return tree.Formula(value, blank, tuple(self.undefined), tuple(beyond))

    def _input(self, at: int) -> Node:
        place = self.places[at]
        feature = self.encoder.features[place]
        x: Node = Argument(place, None if feature.fill is None else self._fill(place))
        if feature.transform is None:
            return x if feature.fill is None else Variable("input", place, x)
        edge = self.literal(0.0 - feature.transform.shift)
        if sign := _TRANSFORMS[feature.transform.kind][1]:
            tested, ends = x, feature.fill_range
            if ends and not ends[0] < -feature.transform.shift < ends[1]:
                # Every fill is then in the domain, so the mean can stand for them.
                tested = Argument(place, self.literal(self.encoder.fills[place]))
            self.undefined.append(Compared(tested, sign, edge))
        function = cast(tree.Function, feature.transform.kind)
        return Variable("input", place, Call(function, tree.minus(x, edge)))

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

    def _beyond(self, at: int) -> tuple[Compared, Compared]:
        ends = np.array([self.domain.lower[at], self.domain.upper[at]])
        if transform := self.encoder.features[self.places[at]].transform:
            raw = transform.inverse(ends)
            with np.errstate(invalid="ignore"):
                passed_on = np.abs(transform.slope(raw)) * (np.abs(raw) + abs(transform.shift))
            doubt = np.abs(ends) + np.nan_to_num(passed_on, posinf=0)
            ends += np.array([-1, 1]) * _LAST_PLACES * self.precision.epsilon * doubt
        lower, upper = map(self.literal, ends.tolist())
        return Compared(self.nodes[at], "<", lower), Compared(self.nodes[at], ">", upper)
