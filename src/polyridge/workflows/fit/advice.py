"""Warnings that come from the search and the solve. Each function finds one kind."""

from collections.abc import Iterator

import numpy as np

from ...model.exploration import Exploration
from ...model.fit_result import FitResult
from ...search.by_degree.defaults import term_budget
from ...search.by_degree.degree_search import too_few_to_validate
from ...search.choice import Choice
from ...search.nesting import Nested
from ...settings import MAX_DEGREE, Settings
from ...solvers.descent import TOLERANCE, Trace
from ...solvers.ridge import Solution
from ...sums.grams import EXACT_TERMS
from ...sums.limits import MAX_TERMS
from ...sums.training_data import TrainingData
from ...support.text import counted
from ...terms.polynomial.terms import Shape
from ...validation.residuals import ROUNDING

_EPSILON = float(np.finfo(np.float64).eps)
# A held-out RMSE within this share of another's is no better.
_NO_BETTER = 0.01
# With fewer rows, a held-out R² near 0 says little about the features.
_FEW_ROWS = 20


def about_search(result: FitResult, choice: Choice, nested: Nested) -> Iterator[str]:
    data, settings, explored, budget = (
        choice.task.data,
        choice.task.settings,
        result.exploration,
        "",
    )
    if nested.n_far:
        rows = "1 row that lies" if nested.n_far == 1 else f"{nested.n_far} rows that lie"
        yield (
            f"The stated error leaves out {rows} far beyond the others. It does not hold for new "
            "rows that are far outside the training range."
        )
    yield from _too_few_rows(result, choice, data, settings)
    if explored is not None and choice.search is not None and choice.problem is not None:
        shape = choice.search.grid.shape
        budget = _stopped_by_budget(explored, shape, choice.task.polynomial, settings)
        yield from _edges(result, explored, shape, budget, settings)
    yield from _wrong_tool(result, budget, settings)
    if choice.solution is not None and len(choice.solution.curve.pieces) == 1:
        yield from _digits(result, choice.solution, settings)
    if choice.trace is not None and not choice.trace.converged:
        yield _unconverged(result, choice.trace)


def _too_few_rows(
    result: FitResult, choice: Choice, data: TrainingData, settings: Settings
) -> Iterator[str]:
    asked, unit = settings.cv, "rows" if result.groups is None else "groups"
    if result.rows == 1:
        yield "With one row nothing can be held out, so the fit has no honest score."
    elif result.folds == 1 and too_few_to_validate(data, settings):
        yield (
            f"{counted(data.n_rows, 'row')} are too few to validate a choice, so this is the plain "
            f"fit of degree {result.degree}, and no error can be estimated for new rows."
        )
    elif isinstance(asked, int) and result.folds < asked:
        yield f"There are too few {unit} to fill {asked:,} folds, so {result.folds:,} were used."
    if result.eta == 0 and choice.solution and choice.solution.undetermined:
        blurred = " or are too skewed for float64 to tell so many terms apart"
        yield (
            f"The rows do not determine all {result.n_terms:,} coefficients at η = 0 "
            "(too few distinct rows, or features that repeat each other"
            f"{blurred * (len(result.predictor.expansion.coef) > EXACT_TERMS)}). "
            "The fit is the limit as η → 0: of all best fits, that of the least penalty."
        )
    elif result.predictor.uncertainty is None and result.rows > 1:
        remedy = "Use a lower degree or a larger η." if result.degree > 1 and settings.fixed else ""
        yield (
            "The fit passes through every row, so no degrees of freedom remain: there are no "
            f"standard errors or intervals. {remedy or 'More rows would give them.'}"
        )
    if (
        choice.problem
        and choice.solution
        and (highest := choice.solution.series.basis.terms.degrees[-1]) < result.degree
    ):
        yield (
            f"The features have too few distinct values for degree {result.degree}, so the terms "
            f"stop at degree {highest}. Higher ones would be left undetermined."
        )


def _stopped_by_budget(
    explored: Exploration, shape: Shape, data: TrainingData, settings: Settings
) -> str:
    """A sentence, if it was the budget of terms that ended the default search."""
    if settings.top_degree is not None or len(explored.degrees) == 1:
        return ""
    top, budget = explored.degrees[-1], term_budget(data.n_distinct, settings)
    if (n_next := shape.count(top + 1)) <= budget:
        return ""
    return (
        f"The search stopped at degree {top}, since degree {top + 1} has {n_next:,} terms and the "
        f"default budget is {budget:,.0f}. "
    )


def _higher_degree(shape: Shape, top: int, settings: Settings) -> str:
    if shape.count(top + 1) <= MAX_TERMS and top < MAX_DEGREE:
        return f"A higher degree may do better: try --max-degree {top + 1}."
    learned = " Try --penalty adaptive, which picks its terms." * (not settings.automatic)
    return f"A higher degree would pass the limit on terms or on the degree.{learned}"


def _edges(
    result: FitResult, explored: Exploration, shape: Shape, budget: str, settings: Settings
) -> Iterator[str]:
    (degree, eta), errors = explored.winner, explored.cv.rmse
    if result.cv is None or result.cv.rmse <= ROUNDING * result.y_deviation:
        return
    if 0 < degree == len(errors) - 1 and shape.count(result.degree + 1) > len(
        result.predictor.expansion.coef
    ):
        before = errors[degree - 1, explored.best_etas[degree - 1]]
        if result.cv.rmse < before:
            fall = 100 * (1 - result.cv.rmse / before)
            yield (
                f"The best degree, {result.degree}, is at the edge of the search, and the held-out "
                f"error is still falling (by {fall:.2g}% in the last step). "
                f"{budget}{_higher_degree(shape, result.degree, settings)}"
            )
    last = len(explored.etas) - 1
    given = settings.etas is not None
    at_edge = given and last and eta in (0, last) and result.eta
    if at_edge and result.cv.rmse < (1 - _NO_BETTER) * errors[degree, abs(eta - 1)]:
        yield (
            f"The best η, {result.eta:g}, is at the edge of those given, and the held-out error "
            f"is still falling. Try {'larger' if eta else 'smaller'} ones."
        )


def _wrong_tool(result: FitResult, budget: str, settings: Settings) -> Iterator[str]:
    honest = result.nested or result.cv
    if honest is None or honest.r2 is None:
        return
    if honest.r2 < 2 * _NO_BETTER or (
        result.degree == 0 and settings.degree is None and settings.max_degree != 0
    ):
        cause = "These features do not predict it as a polynomial, or outliers hide the trend."
        if result.forward:
            cause = "Earlier rows do not foretell the later ones."
        elif budget:
            cause = f"{budget}Terms of a higher degree may predict it, or nothing does."
        elif len(settings.etas or ()) == 1 and (result.train.r2 or 0) > 0.5:
            cause = "It overfits: use a lower degree or a larger η, or have them chosen."
        elif result.rows < _FEW_ROWS:
            cause = f"With only {result.rows} rows, a trend may be there and yet not show."
        elif result.cv and (result.cv.r2 or 0) > 0.5:
            cause = "The search did well, so look for a row far from the others, or too few rows."
        yield (
            f"The fit is no better than the mean of {result.target!r} on held-out rows "
            f"(R² {honest.r2:.2g}). {cause}"
        )
        return
    table = () if result.exploration is None else result.by_degree
    line = next((row.cv for row in table if row.degree == 1), None)
    curved = result.degree > 1 and not settings.shaped
    if curved and line and result.cv and result.cv.rmse > (1 - _NO_BETTER) * line.rmse:
        yield (
            f"The fit is no better than a straight line on held-out rows (RMSE "
            f"{result.cv.rmse:.4g} against {line.rmse:.4g}). Degree 1 would do as well."
        )


def _digits(result: FitResult, solution: Solution, settings: Settings) -> Iterator[str]:
    series = solution.series
    basis, spread = series.basis, result.y_deviation or abs(result.y_mean)
    rmse, mean = solution.rmse, abs(result.y_mean)
    if result.predictor.encoder.target_transform:
        spread, mean = float(np.abs(series.cheb_coef[1:]).sum()), abs(series.cheb_coef[0])
    tolerance = min(1e-6 * spread, max(_NO_BETTER * rmse, ROUNDING * spread))
    tolerance = max(tolerance, 64 * _EPSILON * mean)
    farthest = np.maximum(-basis.domain.lower, basis.domain.upper)
    with np.errstate(over="ignore", invalid="ignore"):
        raw_miss = (
            _EPSILON * np.abs(solution.power_coef) @ np.prod(farthest**basis.terms.powers, axis=1)
        )
    centred_miss = _EPSILON * np.abs(series.cheb_coef).sum()
    underflow = solution.power_coef[-1] == 0 and series.cheb_coef[-1] != 0 and result.degree
    underflow = underflow and not result.max_terms
    if solution.stand_in:
        yield (
            "Between the training rows, the exact curve or its bands swing too far for float64, so "
            "tamer ones stand in that are alike at those rows. Trust them only at values like the "
            "training rows', or use a lower degree, a larger η, or the default penalty."
        )
    if centred_miss > max(tolerance, _NO_BETTER * rmse):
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
        chosen = settings.degree is None and settings.etas is None
        remedy = (
            "That does not harm the predictions." if chosen else "Use a lower degree or a larger η."
        )
        yield (
            "The terms are so nearly dependent that the coefficients keep few digits, as happens "
            f"with skewed features or more terms than rows. {remedy}"
        )


def _unconverged(result: FitResult, trace: Trace) -> str:
    remedies = [
        "a larger η",
        *["--penalty smooth"] * (result.penalty != "smooth"),
        "--solver exact",
    ]
    unscored = (
        " The held-out scores in the table by degree are those of the exact minimum, so this model "
        "has none."
    )
    return (
        f"Gradient descent has not converged after {trace.steps[-1]:,} steps: θ is "
        f"{trace.distance:.1g} of its size from the minimum, not within {TOLERANCE:g}."
        f"{unscored * (result.cv is None and result.folds > 1)} Use {', or '.join(remedies)}."
    )
