"""What a plain call is told, since it leaves to the user what an automatic call would mend."""

from collections.abc import Iterator

import numpy as np

from ...model.fit_result import FitResult
from ...notes.sentences import beats_the_mean
from ...search.by_degree.defaults import term_budget
from ...search.choice import Choice
from ...settings import MAX_DEGREE
from ...solvers.descent import TOLERANCE
from ...solvers.ridge import Solution
from ...sums.limits import MAX_TERMS
from ...sums.rows import Rows
from ...support.arrays import Ints
from ...support.note import Note
from ...validation.residuals import ROUNDING, Residuals

_EPSILON = float(np.finfo(np.float64).eps)
# A test is reported below this p-value.
SIGNIFICANT = 0.01
# A held-out RMSE within this share of another's is no better.
_NO_BETTER = 0.01
# Residuals follow each other if neighbours correlate by this much, and so many standard errors.
_CORRELATED, _CRITICAL_Z = 0.4, 3.5


def about_plain_fit(result: FitResult, choice: Choice, residuals: Residuals) -> Iterator[Note]:
    solution, trace, lack = choice.solution, choice.trace, result.diagnostics.lack_of_fit
    # A minimax error swings from side to side by design, and is no noise to be tested.
    if result.tolerance is None:
        if lack and lack.p < SIGNIFICANT and lack.is_telling(result.rows):
            yield Note("lack_of_fit", f=lack.f, p=lack.p)
        if result.groups is None and not result.forward and not residuals.exact:
            yield from _dependence(result, residuals)
    if result.eta == 0 and solution and solution.undetermined:
        yield Note("undetermined", n_terms=result.n_terms)
    elif result.predictor.uncertainty is None and result.rows > 1:
        yield Note("no_freedom")
    if choice.problem and solution and solution.series.basis.terms.degrees[-1] < result.degree:
        highest = solution.series.basis.terms.degrees[-1]
        yield Note("few_values", degree=result.degree, highest=highest)
    yield from _search(result, choice)
    if solution is not None and len(solution.curve.pieces) == 1:
        yield from _digits(result, solution)
    if trace is not None and not trace.converged:
        steps = trace.steps[-1]
        yield Note("unconverged", steps=steps, distance=trace.distance, tolerance=TOLERANCE)


def _dependence(result: FitResult, residuals: Residuals) -> Iterator[Note]:
    """Where rows are not independent, shuffled folds flatter the error."""
    rows, encoder = residuals.rows, result.predictor.encoder
    if 1 < len(np.unique(Rows(rows.x, np.zeros(len(rows))).keys(0))) <= len(rows) / 2:
        yield Note("replicates", names=",".join(feature.name for feature in result.features))
    # Rows of one date are shuffled by their keys, so that the table's order does not count.
    orders: dict[str | None, Ints] = {
        feature.name: np.lexsort((rows.keys(0), rows.x[at]))
        for feature, at in zip(encoder.features, encoder.firsts, strict=True)
        if feature.kind == "date"
    }
    orders[None] = rows.positions_or_places().argsort()
    ranks = residuals.studentized.argsort().argsort() - (len(rows) - 1) / 2
    for name, order in orders.items():
        correlation = ranks[order[1:]] @ ranks[order[:-1]] / (ranks @ ranks or 1)
        if correlation > max(_CORRELATED, _CRITICAL_Z / len(rows) ** 0.5):
            code = "follows_order" if name is None else "follows_time"
            yield Note(code, name=name, correlation=correlation)
            return


def over_budget(result: FitResult, choice: Choice) -> Iterator[Note]:
    """A note, if it was the budget of terms that ended a plain call's search."""
    explored, task = result.exploration, choice.task
    if explored and choice.problem and not result.automatic and task.settings.top_degree is None:
        top, budget = explored.degrees[-1], term_budget(task.polynomial.n_distinct, task.settings)
        if len(explored.degrees) > 1 and (n_terms := task.shape.count(top + 1)) > budget:
            yield Note("over_budget", top=top, next=top + 1, n_terms=n_terms, budget=budget)


def _search(result: FitResult, choice: Choice) -> Iterator[Note]:
    explored, cv, degree = result.exploration, result.cv, result.degree
    if not (explored and cv and choice.problem) or cv.rmse <= ROUNDING * result.y_deviation:
        return
    (at, eta), errors = explored.winner, explored.cv.rmse
    n_next, last = choice.task.shape.count(degree + 1), len(explored.etas) - 1
    if 0 < at == len(errors) - 1 and n_next > len(result.predictor.expansion.coef):
        fall = 100 * (1 - cv.rmse / errors[at - 1, explored.best_etas[at - 1]])
        if fall > 0:
            code = (
                "degree_at_edge"
                if n_next <= MAX_TERMS and degree < MAX_DEGREE
                else "degree_at_limit"
            )
            yield Note(code, degree=degree, next=degree + 1, fall=fall)
            yield from over_budget(result, choice) if beats_the_mean(result) else ()
    at_edge = choice.task.settings.etas and last and eta in (0, last) and result.eta
    if at_edge and cv.rmse < (1 - _NO_BETTER) * errors[at, abs(eta - 1)]:
        yield Note("eta_at_edge", eta=result.eta, other="larger" if eta else "smaller")
    line = next((row.cv for row in result.by_degree if row.degree == 1), None)
    if degree > 1 and line and beats_the_mean(result) and cv.rmse > (1 - _NO_BETTER) * line.rmse:
        yield Note("no_better_than_line", own=cv.rmse, line=line.rmse)


def _digits(result: FitResult, solution: Solution) -> Iterator[Note]:
    series = solution.series
    basis, spread = series.basis, result.y_deviation or abs(result.y_mean)
    rmse, mean = solution.rmse, abs(result.y_mean)
    if result.predictor.encoder.target_transform:
        spread, mean = float(np.abs(series.cheb_coef[1:]).sum()), abs(series.cheb_coef[0])
    tolerance = min(1e-6 * spread, max(_NO_BETTER * rmse, ROUNDING * spread))
    tolerance = max(tolerance, 64 * _EPSILON * mean)
    farthest = np.maximum(-basis.domain.lower, basis.domain.upper)
    with np.errstate(over="ignore", invalid="ignore"):
        sizes = np.prod(farthest**basis.terms.powers, axis=1)
        raw_miss = _EPSILON * np.abs(solution.power_coef) @ sizes
    centred_miss = _EPSILON * np.abs(series.cheb_coef).sum()
    underflow = solution.power_coef[-1] == 0 and series.cheb_coef[-1] != 0 and result.degree
    if solution.stand_in:
        yield Note("stand_in")
    if centred_miss > max(tolerance, _NO_BETTER * rmse):
        yield Note("huge_coefficients", miss=centred_miss)
    elif (underflow and not result.max_terms) or not raw_miss <= tolerance:
        yield Note("inexact_raw")
    if solution.doubt > 1e-3:
        yield Note("few_digits")
