"""Find the plainest form of a model, and its shortest digits, that give its predictions.

It is the first form that reproduces the model in range once its digits are rounded.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..model.fit_result import FitResult
from ..model.raw import plainest_forms
from ..model.rewriting import (
    Polynomial,
    Rewriting,
    TooLongError,
    by_stretch,
    own_terms,
    points_in_range,
    sum_and_size,
)
from ..support.arrays import Floats
from ..terms.evaluating import Evaluator
from ..terms.factor import Form
from ..terms.tree import Mark, Node
from .precision import DOUBLE, significant

# The equation may miss a prediction by this share of the RMSE: a fifth of the 1% that we promise.
_SHARE_OF_RMSE = 0.002
# An exact fit has no RMSE to speak of, so it may miss by this share of y's standard deviation.
_SHARE_OF_DEVIATION = 1e-11
# A coefficient that hardly matters still shows its size.
_FEWEST_DIGITS = 3
# On the way there may be this many times the terms that are printed, as others cancel.
_MOST_GROWTH = 100


@dataclass(frozen=True)
class Readable:
    """A polynomial in the inputs for each piece, with the mark of its stretch, or one for all."""

    inputs: list[Node]
    pieces: list[tuple[Mark | None, Polynomial]]


@np.errstate(all="ignore")
def readable(result: FitResult, most_terms: int) -> Readable | None:
    """None if every form that is accurate enough has too many terms."""
    predictor = result.predictor
    expected = predictor.expansion(x := points_in_range(predictor))
    allowed = _SHARE_OF_RMSE * result.train.rmse
    # An equation that was fitted to a tolerance still meets it as printed.
    if result.tolerance_in_percent:
        # The room left in each row is not saved, so the rounding takes a thousandth of the least.
        allowed = min(allowed, result.tolerance_at(predictor.evaluate(x)).min() / 1000)
    elif result.tolerance is not None and (worst := result.diagnostics.max_error):
        allowed = min(allowed, max(result.tolerance - worst.value, 0.0))
    # The polynomial's units for one of the target's, where they are fewest.
    scale = 1.0
    if transform := predictor.encoder.target_transform:
        slopes = np.abs(transform.slope(predictor.evaluate(x)))
        scale = float(np.nan_to_num(np.fmin.reduce(slopes), posinf=0))
    floor = scale * _SHARE_OF_DEVIATION * result.y_deviation
    floor = max(floor, 8 * DOUBLE.epsilon * np.abs(predictor.expansion.coef).sum())
    tolerance = max(scale * allowed, floor)
    for form in _forms(result):
        rewriting, pieces, miss = Rewriting.of_known_levels(predictor, form), [], 0.0
        with suppress(TooLongError):
            whole = rewriting.polynomial(own_terms(predictor.expansion), _MOST_GROWTH * most_terms)
            for mark, terms in by_stretch(whole, rewriting.inputs):
                rows = Evaluator(x)(mark) > 0 if mark else slice(None)
                values = rewriting.values(x)[:, rows]
                # A rare level may be at none of the points.
                marks = [isinstance(own, Mark) for own in rewriting.inputs]
                reach = np.maximum(np.abs(values).max(axis=1, initial=0), marks)
                pieces.append((mark, _rounded(terms, reach, tolerance / 2, floor / 2)))
                found, size = sum_and_size(pieces[-1][1], values)
                # Another order of summing rounds differently, so leave room for any.
                misses = np.abs(found - expected[rows]) + 2 * DOUBLE.epsilon * size
                miss = misses.max(initial=miss)
            short = sum(len(terms) for _, terms in pieces) <= most_terms + 1
            if short and (miss <= tolerance or form == "chebyshev"):
                return Readable(rewriting.inputs, pieces)
    return None


def _forms(result: FitResult) -> list[Form]:
    """An automatic call prints the form that its `coefficients` have."""
    first = result.raw.form if result.automatic else plainest_forms(result)[0]
    return [first, "scaled", "chebyshev"]


def _rounded(terms: Polynomial, reach: Floats, budget: float, noise: float) -> Polynomial:
    """The shortest coefficients that move the sum by at most `budget`, given each input's reach.

    Terms that together stay below `noise` are what rounding left of a zero, and are left out.
    """
    short = {}
    for term, value in terms.items():
        share = reach[list(term)].prod() * len(terms)
        if not abs(value) * share <= noise:
            tries = (significant(value, digits) for digits in range(_FEWEST_DIGITS, 17))
            short[term] = next((own for own in tries if abs(own - value) * share <= budget), value)
    return short
