"""Find the plainest form of a polynomial, and its shortest digits, that give its predictions.

It is the first of three forms that reproduces the model in range once its digits are rounded:
raw powers, powers of centred variables, or the model's own Chebyshev terms.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..model import rewriting
from ..model.fit_result import FitResult
from ..model.rewriting import Polynomial
from ..support.arrays import Floats
from .precision import DOUBLE, round_centring, significant
from .probes import probes

if TYPE_CHECKING:
    from ..terms.polynomial.series import Series

# The equation may miss a prediction by this share of the RMSE: a fifth of the 1% that we promise.
_SHARE_OF_RMSE = 0.002
# An exact fit has no RMSE to speak of, so it may miss by this share of y's standard deviation.
_SHARE_OF_DEVIATION = 1e-11
# A coefficient that hardly matters still shows its size.
_FEWEST_DIGITS = 3
_N_PROBES = 200


@dataclass(frozen=True, eq=False)
class Form:
    """A polynomial whose variables are (x − centre) / half: in powers, or T_k of them."""

    terms: Polynomial
    centre: Floats
    half: Floats
    chebyshev: bool = False

    def __call__(self, x: Floats) -> Floats:
        u, total = (x - self.centre[:, None]) / self.half[:, None], np.zeros(x.shape[1])
        for term, coefficient in self.terms.items():
            total += coefficient * np.prod([u[at] ** k for at, k in term], axis=0)
        return total


@np.errstate(all="ignore")
def readable_forms(result: FitResult) -> list[Form]:
    """A form for each of the predictor's pieces."""
    predictor = result.predictor
    x = predictor.encoder.encode(probes(predictor, _N_PROBES * len(predictor.pieces))).x
    allowed = _SHARE_OF_RMSE * result.train.rmse
    # An equation that was fitted to a tolerance still meets it as printed.
    if result.tolerance is not None and (worst := result.diagnostics.max_error):
        allowed = min(allowed, max(result.tolerance - worst.value, 0.0))
    # The polynomial's units for one of the target's, where they are fewest.
    scale = 1.0
    if transform := predictor.encoder.target_transform:
        slopes = np.abs(transform.slope(predictor.evaluate(x)))
        scale = float(np.nan_to_num(np.fmin.reduce(slopes), posinf=0))
    noise, forms = scale * _SHARE_OF_DEVIATION * result.y_deviation, []
    for piece, raw in zip(predictor.pieces, rewriting.in_raw_powers(result), strict=True):
        floor = max(noise, 8 * DOUBLE.epsilon * np.abs(piece.cheb_coef).sum())
        tolerance, own = max(scale * allowed, floor), x[:, ~piece.basis.domain.outside(x)]
        for form in _forms(result, piece, raw):
            reach = _reach(piece, form)
            form = replace(form, terms=_rounded(form.terms, reach, tolerance / 2, floor / 2))
            # Another order of summing rounds differently, so leave room for any.
            any_order = 2 * DOUBLE.epsilon * sum(abs(c) * reach[t] for t, c in form.terms.items())
            if (
                form.chebyshev
                or np.abs(form(own) - piece(own)).max(initial=0) + any_order <= tolerance
            ):
                break
        forms.append(form)
    return forms


def _forms(result: FitResult, piece: "Series", raw: Polynomial) -> Iterator[Form]:
    domain, numeric = piece.basis.domain, ~result.predictor.encoder.indicators
    centre, half = np.zeros(len(numeric)), np.ones(len(numeric))
    yield Form(raw, centre.copy(), half.copy())

    # Indicators stay 0 or 1 in every form.
    given, tables = rewriting.in_chebyshev(piece), {}
    for at, top in rewriting.top_degrees(given).items():
        if numeric[at]:
            centre[at], half[at] = round_centring(domain, at)
        tables[at] = rewriting.chebyshev_in_newton(piece, at, centre[at], half[at], np.zeros(top))
    yield Form(rewriting.rebased(given, tables), centre, half)

    tables = {at: np.eye(len(table)) if numeric[at] else table for at, table in tables.items()}
    centre, half = np.where(numeric, domain.centre, 0), np.where(numeric, domain.half, 1)
    yield Form(rewriting.rebased(given, tables), centre, half, chebyshev=True)


def _reach(piece: "Series", form: Form) -> Polynomial:
    """The largest size of each term in range."""
    if form.chebyshev:
        return dict.fromkeys(form.terms, 1.0)
    domain = piece.basis.domain
    farthest = np.maximum(form.centre - domain.lower, domain.upper - form.centre) / form.half
    return {term: float(np.prod([farthest[at] ** k for at, k in term])) for term in form.terms}


def _rounded(terms: Polynomial, reach: Polynomial, budget: float, noise: float) -> Polynomial:
    """The shortest coefficients that move the sum by at most `budget`, given each term's reach.

    Terms that together stay below `noise` are what rounding left of a zero, and are left out.
    """
    short = {}
    for term, value in terms.items():
        if abs(value) * reach[term] <= noise / len(terms):
            continue
        tries = (significant(value, digits) for digits in range(_FEWEST_DIGITS, 17))
        near = (each for each in tries if abs(each - value) * reach[term] <= budget / len(terms))
        short[term] = next(near, value)
    return short
