"""Evaluate an expression in the order, and the precision, that the languages do."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..features.columns import BLANK, Feature, Labels, Values
from ..support.arrays import Flags, Floats
from . import tree
from .precision import Precision

_FUNCTIONS: dict[tree.Function, Callable[[Floats], Floats]] = {
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "square": lambda z: np.maximum(z, 0) ** 2,
    "reciprocal": np.reciprocal,
    "asinh": np.arcsinh,
    "sinh": np.sinh,
}
_SIGNS = {"<": np.less, "<=": np.less_equal, "==": np.equal, ">": np.greater}


class Evaluator:
    """Holds a column for each feature. A node's value is a column or, if constant, a scalar."""

    def __init__(
        self, features: Sequence[Feature], columns: Sequence[Values], precision: Precision
    ) -> None:
        self.features, self.columns = features, columns
        self.type: Any = precision.type
        self.variables: dict[tree.Variable, Floats] = {}

    def predict(self, formula: tree.Formula) -> Floats:
        refused = np.zeros(len(self.columns[0]), dtype=bool)
        for test in formula.refusals:
            refused |= self.passes(test)
        return np.where(refused, np.nan, self.value(formula.value)).astype(np.float64)

    def value(self, node: tree.Node) -> Floats:
        match node:
            case tree.Number(value):
                return np.array(value, self.type)
            case tree.Argument(place, fill):
                x: Floats = np.asarray(self.columns[place], self.type)
                return x if fill is None else np.where(np.isnan(x), self.value(fill), x)
            case tree.Variable():
                if node not in self.variables:
                    self.variables[node] = self.value(node.value)
                return self.variables[node]
            case tree.Sum(parts):
                return reduce(operator.add, map(self.value, parts))
            case tree.Product(parts):
                return reduce(operator.mul, map(self.value, parts))
            case tree.Difference(left, right):
                return self.value(left) - self.value(right)
            case tree.Quotient(above, below):
                return self.value(above) / self.value(below)
            case tree.Call(function, of):
                return _FUNCTIONS[function](self.value(of))
            case tree.Nearest(of, lower, upper):
                return np.clip(self.value(of), self.value(lower), self.value(upper))
            case tree.When(test, then):
                return np.where(self.passes(test), self.value(then), 0)
            case tree.ByLevel():
                return self.value(node.as_sum())
            case tree.Pieces(of, breaks, values):
                tests = [self.value(of) <= self.value(bound) for bound in breaks]
                *others, last = map(self.value, values)
                return np.select(tests, others, last)

    def passes(self, test: tree.Test) -> Flags:
        if isinstance(test, tree.Compared):
            return np.asarray(_SIGNS[test.sign](self.value(test.x), self.value(test.bound)))
        column = self.columns[test.place]
        if not isinstance(column, Labels):
            return np.isnan(column)
        if isinstance(test, tree.Blank):
            return column.codes < 0
        known = set(self.features[test.place].levels)
        # The code -1 finds the last of these.
        levels = [level if level in known else None for level in (*column.levels, BLANK)]
        return np.array([level == test.level for level in levels])[column.codes]
