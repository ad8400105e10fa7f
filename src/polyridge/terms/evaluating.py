"""Evaluate an expression in the order, and the precision, that the languages do."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..support.arrays import Floats
from . import tree

_SIGNS: dict[str, Callable[[Floats, Floats], Any]] = {
    "-": np.subtract,
    "/": np.divide,
    "^": np.power,
    "%": np.mod,
    "T": lambda degree, u: np.cos(degree * np.arccos(u.clip(-1, 1))),
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    ">=": np.greater_equal,
    ">": np.greater,
}


class Evaluator:
    """Holds a column for each argument. A node's value is a column or, if constant, a scalar.

    `rounded` gives the number that a language reads for a literal.
    """

    def __init__(
        self,
        columns: Sequence[Floats] | Floats,
        dtype: Any = np.float64,
        rounded: Callable[[float], float] = float,
    ) -> None:
        self.columns, self.dtype, self.rounded = columns, dtype, rounded
        self.variables: dict[tree.Variable, Floats] = {}

    def __call__(self, node: tree.Node) -> Floats:
        return np.asarray(self._value(node), self.dtype)

    def _value(self, node: tree.Node) -> Any:
        match node:
            case tree.Number(value):
                return self.rounded(value)
            case tree.Argument(place, fill):
                x = self.columns[place]
                return x if fill is None else np.where(np.isnan(x), self(fill), x)
            case tree.Variable():
                if node not in self.variables:
                    self.variables[node] = self(node.value)
                return self.variables[node]
            case tree.Sum(parts):
                return reduce(operator.add, map(self, parts))
            case tree.Product(parts):
                return reduce(operator.mul, map(self, parts))
            case tree.Operation(left, sign, right) | tree.Compared(left, sign, right):
                return _SIGNS[sign](self(left), self(right))
            case tree.Call(function, of):
                return getattr(np, function.replace("asinh", "arcsinh"))(self(of))
            case tree.Nearest(of, lower, upper):
                x = self(of) if lower is None else np.maximum(self(of), self(lower))
                return x if upper is None else np.minimum(x, self(upper))
            case tree.Blank(place):
                return np.isnan(self.columns[place])
            case tree.Stretch(of, breaks):
                return np.searchsorted([self(tree.Number(own)) for own in breaks], self(of))
            case tree.Mark(selector, code):
                return self(selector) == code
            case tree.Switch(selector, cases):
                codes = self(selector)
                return sum(np.where(codes == code, self(value), 0) for code, value in cases)
