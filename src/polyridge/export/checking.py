"""Evaluate an expression, compare it with the model, and keep only one that agrees."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..errors import DataError
from ..features.columns import Labels, Values
from ..model.fit_result import FitResult
from ..support.arrays import Flags, Floats
from . import tree
from .nesting import nested
from .newton import leja_knots
from .probes import probes

# Rows in range, and as many again that reach outside it.
N_PROBES = 500
# An export may miss a prediction by this share of y's standard deviation.
_TOLERANCE = 1e-9
# It may also miss by this share of Σ|coefficient·term|, where the model's own rounding starts.
# That matters under a huge offset in y, and far along a polynomial that is continued.
_ROUNDING = 256 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Checked:
    """A formula, its worst errors in and out of range, and its worst share of the error allowed."""

    formula: tree.Formula
    inside: float
    outside: float
    share: float


def checked(result: FitResult, digits: int) -> Checked:
    """The model in plain powers if they are accurate enough, and otherwise on Leja's knots."""
    degree = int(result.predictor.curve.series.basis.terms.powers.max(initial=0))
    with np.errstate(all="ignore"):
        best = compare(result, nested(result, np.zeros(degree), digits))
        # The probes are a sample, and languages round differently, so keep a wide margin.
        if max(best.inside, best.outside) > _TOLERANCE / 20 * result.y_deviation:
            other = compare(result, nested(result, leja_knots(degree), digits))
            best = other if other.share < best.share / 2 else best
    if best.share > 1:
        raise DataError(
            f"The export would miss the model's predictions by up to "
            f"{max(best.inside, best.outside):.1g}, and the standard deviation of "
            f"{result.target!r} is {result.y_deviation:.3g}. Fit again with a lower degree, a "
            "larger η, or units that bring the values nearer to 1, or use `polyridge predict`."
        )
    return best


def compare(result: FitResult, formula: tree.Formula) -> Checked:
    series, basis = result.predictor.curve.series, result.predictor.curve.series.basis
    worst, share = [], 0.0
    for outside in (False, True):
        columns = probes(result, N_PROBES, outside)
        x = result.predictor.encoder.encode(columns).x
        expected, found = series(x), _Rows(columns).predict(formula)
        sizes = np.abs(series.cheb_coef) @ np.maximum(np.abs(basis.at(x)), 1)
        errors = np.nan_to_num(np.abs(found - expected), nan=np.inf, posinf=np.inf)
        errors[~np.isfinite(expected)] = 0
        if basis.extrapolation == "error":
            refused = basis.domain.outside(x)
            errors[refused] = np.where(np.isnan(found[refused]), 0, np.inf)
        allowed = _TOLERANCE * result.y_deviation + _ROUNDING * sizes
        shares = np.nan_to_num(errors / allowed, nan=np.inf, posinf=np.inf)
        worst.append(float(errors.max()))
        share = max(share, float(shares[errors > 0].max(initial=0)))
    return Checked(formula, worst[0], worst[1], share)


class _Rows:
    """Evaluates nodes on a column for each feature, in the order that the languages do."""

    def __init__(self, columns: Sequence[Values]) -> None:
        self.columns = columns
        self.variables: dict[tree.Variable, Floats] = {}

    def predict(self, formula: tree.Formula) -> Floats:
        for variable in formula.variables:
            self.variables[variable] = self.value(variable.value)
        values = self.value(formula.value)
        for span in formula.required:
            x = self.numbers(span.place)
            within = (self.value(span.lower) <= x) & (x <= self.value(span.upper))
            values = np.where(within, values, np.nan)
        return values

    def value(self, node: tree.Node) -> Floats:
        match node:
            case tree.Number(value):
                return np.full(len(self.columns[0]), value)
            case tree.Argument(place):
                return self.numbers(place)
            case tree.Variable():
                return self.variables[node]
            case tree.Sum(parts):
                return reduce(operator.add, map(self.value, parts))
            case tree.Product(parts):
                return reduce(operator.mul, map(self.value, parts))
            case tree.Difference(left, right):
                return self.value(left) - self.value(right)
            case tree.Quotient(above, below):
                return self.value(above) / below.value
            case tree.Nearest(span):
                lower, upper = self.value(span.lower), self.value(span.upper)
                return np.clip(self.numbers(span.place), lower, upper)
            case tree.When(test, then):
                return np.where(self.passes(test), self.value(then), 0.0)

    def passes(self, test: tree.Past | tree.Holds) -> Flags:
        if isinstance(test, tree.Past):
            x, bound = self.numbers(test.place), self.value(test.bound)
            return x < bound if test.sign == "<" else x > bound
        column = self.columns[test.place]
        assert isinstance(column, Labels)
        return np.asarray(column.codes == column.levels.index(test.level))

    def numbers(self, place: int) -> Floats:
        column = self.columns[place]
        assert not isinstance(column, Labels)
        return column
