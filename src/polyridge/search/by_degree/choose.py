"""Choose a degree and η under a fixed penalty, and solve for the winner."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import DataError
from ...features.indicators import Indicators
from ...solvers.descent import descend
from ...solvers.refit import refit
from ...solvers.ridge import Solution
from ...sums.grams import EXACT_TERMS
from ...sums.training_data import TrainingData
from ...support.threads import each
from ...validation.nested import Predict, Refit
from ...validation.scores import HeldOut
from ...validation.splits import FEWER_FOLDS, QUICK_FOLDS
from ..choice import Choice, polynomial_fit
from ..heavy_rows import with_capped_weights
from ..task import Task
from .degree_search import DegreeSearch, search_degrees
from .small_searches import small_winners

# The largest excess of weight that a long table's double-double sums carry, with digits to spare.
_HEAVIEST_IN_SUMS = 2.0**40
# A chosen fit that leaves less than this share of the rows' freedom has no residuals to speak of.
_LEAST_RESIDUAL_SHARE = 0.05
# A descent whose training error is within this share of the minimum's has its scores too.
_AS_GOOD = 0.01
# An automatic call's folds search this far past the winner. Even with 5, all but one of 461
# simulated plain curves had the nested score that the whole range gives.
_DEGREES_BEYOND = 6


def choose_degree(task: Task) -> Choice:
    """The textbook's search. Where it uses folds' sums, they give the nested score on the way."""
    settings, capped = task.settings, with_capped_weights(task.polynomial)
    data, uncapped = (task.polynomial, None) if capped is None else (capped, task.polynomial)
    final, heavier = _final_data(data, uncapped)
    given = settings.etas
    if given is not None:
        # η is relative to the total weight, and it is the ridge that must stay the same.
        excess = (uncapped or data).total_weight / data.total_weight
        settings = replace(settings, etas=tuple(eta * excess for eta in given))
    # A fifth of its rows hardly moves a long table's error, and fewer folds halve the work.
    ample = data.held is None and data.sample.groups is None
    search = search_degrees(
        data, settings, settings.nested * (FEWER_FOLDS if ample else QUICK_FOLDS)
    )
    grid, validation, (at_degree, at_eta) = search.grid, search.validation, search.winner
    if validation.n_folds == 1 and data.n_units == 1 < data.n_rows and grid.freedom.size > 1:
        raise DataError(
            "All training rows are in one group, so none can be held out to choose the degree and "
            "η. Give at least two groups, leave the groups out, or fix both the degree and η."
        )
    degree, eta = grid.degrees[at_degree], float(grid.etas[at_eta]) / heavier
    problem, solution = refit(final, grid.path(at_degree), degree, eta, heavier)
    if not (np.isfinite(solution.series.cheb_coef).all() and np.isfinite(solution.rmse)):
        raise DataError(
            f"The fit at degree {degree} overflows float64. Use the smooth penalty, a lower "
            "degree, or units that bring the values nearer to 1."
        )
    if not settings.fixed:
        solution = _with_noise_estimate(solution, search)

    cv = nested = trace = None
    if validation.n_folds > 1:
        cv = HeldOut(search.held_out_predictions(), float(validation.errors[search.winner]))
        nested = validation.nested
    twin: Refit | None = partial(_refit_each, replace(task, settings=settings), search)
    if settings.solver == "descent":
        exact, (solution, trace) = solution, descend(problem, solution, eta)
        if not trace.converged and solution.rmse > (1 + _AS_GOOD) * exact.rmse:
            cv = nested = twin = None
    eta = eta if given is None else given[at_eta]
    return Choice(
        *(task, polynomial_fit(task, solution), degree, eta, settings.penalty, validation.n_folds),
        *(cv, nested, twin),
        solution=solution,
        search=search,
        problem=problem,
        heavier=heavier,
        etas=given,
        trace=trace,
    )


def _final_data(data: TrainingData, uncapped: TrainingData | None) -> tuple[TrainingData, float]:
    """The rows to solve on: with their true weights, wherever the arithmetic can carry those."""
    if uncapped is None:
        return data, 1.0
    heavier = uncapped.total_weight / data.total_weight
    exact = data.shape.count(data.plan.degree) <= EXACT_TERMS
    if heavier < (2.0**10 if not exact else np.inf if data.held else _HEAVIEST_IN_SUMS):
        return uncapped, heavier
    return data, 1.0


def _refit_each(task: Task, search: DegreeSearch, folds: Sequence[TrainingData]) -> list[Predict]:
    """The search again in each fold, small ones together, and without the final exact solve."""
    top = search.grid.degrees[-1] if task.settings.degree is None else None
    if top is not None and task.settings.automatic:
        top = min(top, search.grid.degrees[search.winner[0]] + _DEGREES_BEYOND)
    inner, inputs = replace(task.settings.in_fold(), max_degree=top), Indicators(task.encoder)
    tables = [task.on(fold).polynomial for fold in folds]
    tables = [with_capped_weights(table) or table for table in tables]
    found = small_winners(tables, inner)

    def winner_of(table: TrainingData) -> Predict:
        series = found.get(table) or search_degrees(table, inner, inner=True).series
        return lambda rows: task.encoder.decode_target(series(inputs.spread(rows.x)))

    return each(winner_of, tables, len(search.grid.problem.basis.terms) > EXACT_TERMS)


def _with_noise_estimate(solution: Solution, search: DegreeSearch) -> Solution:
    """A penalized fit through nearly every row takes the σ of greatest evidence."""
    grid, n_rows = search.grid, search.grid.n_rows
    if (
        not grid.etas[search.winner[1]]
        or n_rows - solution.freedom > _LEAST_RESIDUAL_SHARE * n_rows
    ):
        return solution
    freedom = n_rows - grid.problem.settings.intercept
    if freedom < 1:
        return solution
    sigma = grid.problem.y_half * (grid.cost(*search.winner) * n_rows / freedom) ** 0.5
    return replace(solution, noise=(sigma, freedom))
