"""Warnings that come from the search and the solve. Each function finds one kind."""

from collections.abc import Iterator

import numpy as np

from ..model.exploration import Exploration
from ..model.fit_result import FitResult
from ..moments.limits import MAX_TERMS
from ..moments.sums import EXACT_TERMS
from ..selection.degree_search import Selection
from ..settings import MAX_DEGREE
from ..solvers.descent import TOLERANCE
from ..solvers.ridge import Solution
from .row_advice import ROUNDING

_EPSILON = float(np.finfo(np.float64).eps)
# A held-out RMSE within this share of another's is no better.
_NO_BETTER = 0.01


def about(result: FitResult, found: Selection, solution: Solution) -> Iterator[str]:
    explored = result.exploration
    assert explored is not None
    yield from _too_few_rows(result, found, solution)
    yield from _edges(result, explored, found)
    yield from _wrong_tool(result, explored)
    yield from _digits(result, solution)
    if explored.trace is not None and not explored.trace.converged:
        yield (
            f"Gradient descent has not converged after {explored.trace.steps[-1]:,} steps: θ is "
            f"{explored.trace.distance:.1g} of its size from the minimum, not within "
            f"{TOLERANCE:g}. Use a larger η, the smooth penalty, or the exact solver."
        )


def _too_few_rows(result: FitResult, found: Selection, solution: Solution) -> Iterator[str]:
    asked = found.grid.problem.settings.cv
    unit = "rows" if result.groups is None else "groups"
    if result.rows == 1:
        yield "With one row nothing can be held out, so the fit has no honest score."
    elif isinstance(asked, int) and result.folds < asked:
        yield f"There are too few {unit} to fill {asked:,} folds, so {result.folds:,} were used."
    if result.eta == 0 and solution.undetermined:
        blurred = " or are too skewed for float64 to tell so many terms apart"
        yield (
            f"The rows do not determine all {len(result.coefficients):,} coefficients at η = 0 "
            "(too few distinct rows, or features that repeat each other"
            f"{blurred * (len(result.power_coef) > EXACT_TERMS)}). "
            "The fit is the limit as η → 0: of all best fits, that of the least penalty."
        )
    elif result.uncertainty is None and result.rows > 1:
        yield (
            "The fit passes through every row, so no degrees of freedom remain: there are no "
            "standard errors or intervals. Use a lower degree or a larger η."
        )
    if (highest := int(result.series.basis.terms.degrees[-1])) < result.degree:
        yield (
            f"The features have too few distinct values for degree {result.degree}, so the terms "
            f"stop at degree {highest}. Higher ones would be left undetermined."
        )


def _edges(result: FitResult, explored: Exploration, found: Selection) -> Iterator[str]:
    (degree, eta), errors = explored.winner, explored.cv.rmse
    if result.cv is None or result.cv.rmse <= ROUNDING * result.y_deviation:
        return
    n_next = found.shape.count(result.degree + 1)
    if 0 < degree == len(errors) - 1 and n_next > len(result.power_coef):
        before = errors[degree - 1, explored.best_etas[degree - 1]]
        if result.cv.rmse < before:
            fall = 100 * (1 - result.cv.rmse / before)
            remedy = f"A higher --max-degree, such as {result.degree + 1}, may do better."
            if n_next > MAX_TERMS or result.degree == MAX_DEGREE:
                remedy = "A higher degree would pass the limit on terms or on the degree."
            yield (
                f"The best degree, {result.degree}, is at the edge of the search, and the held-out "
                f"error is still falling (by {fall:.2g}% in the last step). "
                f"{remedy}"
            )
    last = len(explored.etas) - 1
    given = found.grid.problem.settings.etas is not None
    at_edge = given and last and eta in (0, last) and result.eta
    if at_edge and result.cv.rmse < (1 - _NO_BETTER) * errors[degree, abs(eta - 1)]:
        yield (
            f"The best η, {result.eta:g}, is at the edge of those given, and the held-out error "
            f"is still falling. Try {'larger' if eta else 'smaller'} ones."
        )


def _wrong_tool(result: FitResult, explored: Exploration) -> Iterator[str]:
    honest = result.nested or result.cv
    if honest is None or honest.r2 is None:
        return
    if honest.r2 < 2 * _NO_BETTER or (result.degree == 0 and len(explored.degrees) > 1):
        cause = "These features do not predict it as a polynomial, or outliers hide the trend."
        if len(explored.etas) == 1 and (result.train.r2 or 0) > 0.5:
            cause = "It overfits: use a lower degree or a larger η, or have them chosen."
        elif result.cv and (result.cv.r2 or 0) > 0.5:
            cause = "The search did well, so look for a row far from the others, or too few rows."
        yield (
            f"The fit is no better than the mean of {result.target!r} on held-out rows "
            f"(R² {honest.r2:.2g}). {cause}"
        )
        return
    line = next((row.cv for row in result.by_degree if row.degree == 1), None)
    if result.degree > 1 and line and result.cv and result.cv.rmse > (1 - _NO_BETTER) * line.rmse:
        yield (
            f"The fit is no better than a straight line on held-out rows (RMSE "
            f"{result.cv.rmse:.4g} against {line.rmse:.4g}). Degree 1 would do as well."
        )


def _digits(result: FitResult, solution: Solution) -> Iterator[str]:
    basis, spread = result.series.basis, result.y_deviation or abs(result.y_mean)
    tolerance = min(1e-6 * spread, max(_NO_BETTER * result.train.rmse, ROUNDING * spread))
    tolerance = max(tolerance, 64 * _EPSILON * abs(result.y_mean))
    farthest = np.maximum(-basis.domain.lower, basis.domain.upper)
    with np.errstate(over="ignore", invalid="ignore"):
        raw_miss = (
            _EPSILON * np.abs(result.power_coef) @ np.prod(farthest**basis.terms.powers, axis=1)
        )
    centred_miss = _EPSILON * np.abs(result.series.cheb_coef).sum()
    underflow = result.power_coef[-1] == 0 and result.series.cheb_coef[-1] != 0 and result.degree
    if solution.stand_in:
        yield (
            "Between the training rows, the exact curve or its bands swing too far for float64, so "
            "tamer ones stand in that are alike at those rows. Trust them only at values like the "
            "training rows', or use a lower degree, a larger η, or the default penalty."
        )
    if centred_miss > max(tolerance, _NO_BETTER * result.train.rmse):
        yield (
            f"The coefficients are so large that rounding may move a prediction by "
            f"{centred_miss:.1g}. Use a lower degree or a larger η."
        )
    elif underflow or not raw_miss <= tolerance:
        amount = (
            f", which may miss by {raw_miss:.1g}" if np.isfinite(raw_miss) and not underflow else ""
        )
        yield (
            f"The raw coefficients do not reproduce the fit in float64{amount}. They are for "
            "reading: to compute, use predict or export, which work from the centred form."
        )
    if solution.doubt > 1e-3:
        yield (
            "The terms are so nearly dependent that the coefficients keep few digits, as happens "
            "with skewed features. Use a lower degree or a larger η, or take logarithms."
        )
