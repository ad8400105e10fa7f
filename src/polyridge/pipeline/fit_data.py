"""From a gathered to a result: search, solve for the winner, and gather what is reported."""

from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import DataError
from ..features.columns import Feature
from ..features.encoder import owners
from ..model.exploration import Exploration, Scores
from ..model.fit_result import FitResult
from ..model.scores import DegreeScore, Importance, Score, finite
from ..model.uncertainty import Uncertainty
from ..moments.rows import Rows
from ..moments.sample import SAMPLE_ROWS, RowSample
from ..moments.summary import Summary, SumPlan, count_rows
from ..polynomial.terms import Terms
from ..selection import defaults
from ..selection.degree_search import Selection, search_rows, search_summary
from ..selection.importance import held_out_without
from ..solvers.descent import Trace, descend
from ..solvers.problem import Problem
from ..solvers.refit import solve_winner
from ..solvers.ridge import Solution
from ..support.arrays import Floats
from ..support.deferred import Deferred
from ..support.threads import single_blas
from . import advice
from .row_advice import about_rows

# Fewer residual degrees of freedom than this are none: Student's t has no useful quantile there.
_LEAST_FREEDOM = 0.05
_THREADLESS_TERMS = 32


@dataclass(frozen=True)
class Names:
    """What the columns of a gathered are called. See `FitResult`."""

    target: str
    features: tuple[Feature, ...]
    weights: str | None
    groups: str | None
    named: bool


def conclude(gathered: Rows | Summary, plan: SumPlan, names: Names) -> FitResult:
    if isinstance(gathered, Rows):
        # The result keeps these rows, so they must not be a view of the user's arrays.
        gathered = gathered[np.arange(len(gathered))]
    with _blas_for(plan.shape.count(plan.degree)):
        return _conclude(gathered, plan, names)


def _conclude(gathered: Rows | Summary, plan: SumPlan, names: Names) -> FitResult:
    settings, n_rows = plan.settings, count_rows(gathered)
    if isinstance(gathered, Rows):
        rows, found = gathered, search_rows(gathered, plan.shape, settings)
        sample = (
            gathered
            if n_rows <= SAMPLE_ROWS
            else RowSample.of(gathered, gathered.keys(0)).typical()
        )
        edges = gathered.edges()
    else:
        rows, found = None, search_summary(gathered, plan.shape, plan.degree, settings)
        sample, edges = gathered.sample.typical(), gathered.edges
    if found.n_folds == 1 and names.groups is not None and found.cv.size > 1 and n_rows > 1:
        raise DataError(
            "All training rows are in one group, so none can be held out to choose the degree and "
            "η. Give at least two groups, leave the groups out, or fix both the degree and η."
        )
    at_degree, at_eta = found.winner
    degree, eta = found.grid.degrees[at_degree], float(found.grid.etas[at_eta])
    problem, solution = solve_winner(found.grid.paths[at_degree], rows, sample, degree, eta)
    trace = None
    if settings.solver == "descent":
        solution, trace = descend(problem, solution, eta)
    if not (np.isfinite(solution.series.cheb_coef).all() and np.isfinite(solution.rmse)):
        raise DataError(
            f"The fit at degree {degree} overflows float64. Use the smooth penalty, a lower "
            "degree, or units that bring the values nearer to 1."
        )

    explored = _explore(found, solution, sample, trace)
    noise = _uncertainty(solution, n_rows)
    y_half, y_variance = problem.y_half, float(problem.y_variance)
    nested = Scores.of(np.array([[found.nested]]), y_variance, y_half).at(0, 0)
    result = FitResult(
        **vars(names),
        rows=n_rows,
        dropped_rows=0,
        test_rows=0,
        folds=found.n_folds,
        degree=degree,
        eta=eta,
        penalty=settings.penalty,
        intercept=settings.intercept,
        solver=settings.solver,
        series=solution.series,
        power_coef=solution.power_coef,
        power_errors=_power_errors(solution, noise, n_rows) if noise else None,
        uncertainty=noise,
        freedom=solution.freedom,
        y_mean=problem.y_mean,
        y_deviation=max(y_variance, 0) ** 0.5 * y_half,
        train=Score(solution.rmse, finite(solution.r2)),
        cv=explored.cv.at(at_degree, at_eta),
        nested=nested,
        test=None,
        by_degree=by_degree(explored),
        ranking=_ranking(found, rows, names.features),
        warnings=(),
        exploration=explored,
    )
    said = about_rows(result, sample, edges, float(problem.weight))
    return replace(result, warnings=(*said, *advice.about(result, found, solution)))


def by_degree(explored: Exploration) -> tuple[DegreeScore, ...]:
    return tuple(
        DegreeScore(
            degree,
            float(explored.etas[eta]),
            explored.train.at(at, eta),
            explored.cv.at(at, eta),
            explored.test.at(at, eta) if explored.test else None,
            finite(np.abs(explored.power_coef[at][eta]).max()),
        )
        for at, (degree, eta) in enumerate(zip(explored.degrees, explored.best_etas, strict=True))
    )


def _explore(
    found: Selection, solution: Solution, sample: Rows, trace: Trace | None
) -> Exploration:
    grid, (degree, eta) = found.grid, found.winner
    problem, fits = grid.problem, list(grid.fits)
    scale = float(problem.y_variance), problem.y_half
    # What is left of an exact fit is rounding.
    errors = np.where(grid.train < 2.0**-problem.grams.bits, 0.0, grid.train)
    if grid.degrees[0] == 0 and problem.settings.intercept:
        errors[0] = scale[0]  # The mean's R² is 0, and not a rounding away from it.
    train = Scores.of(errors, *scale)
    # The winner is known more exactly than the other candidates.
    fits[degree] = deepcopy(fits[degree])
    fits[degree].cheb_coef[eta] = solution.series.cheb_coef
    fits[degree].power_coef[eta] = solution.power_coef
    train.rmse[degree, eta], train.r2[degree, eta] = solution.rmse, solution.r2
    return Exploration(
        degrees=grid.degrees,
        etas=grid.etas,
        basis=problem.basis,
        cheb_coef=[fit.cheb_coef[:-1] for fit in fits],
        power_coef=[fit.power_coef[:-1] for fit in fits],
        unpenalized=[fit.cheb_coef[-1] for fit in fits],
        freedom=grid.freedom,
        train=train,
        cv=Scores.of(found.cv, *scale),
        best_etas=defaults.best_etas(found.merit),
        winner=found.winner,
        train_sample=sample,
        trace=trace,
    )


def _uncertainty(solution: Solution, n_rows: int) -> Uncertainty | None:
    left = n_rows - solution.freedom
    if left < _LEAST_FREEDOM or not np.isfinite(solution.factor).all():
        return None
    factor = np.asarray(np.linalg.qr(solution.factor.T, mode="r")).T.copy() / n_rows**0.5
    return Uncertainty(solution.rmse * (n_rows / left) ** 0.5, left, factor)


@np.errstate(over="ignore", invalid="ignore")
def _power_errors(solution: Solution, noise: Uncertainty, n_rows: int) -> Floats:
    return np.asarray(solution.spreads * (noise.sigma / n_rows**0.5))


def _ranking(
    found: Selection, rows: Rows | None, features: tuple[Feature, ...]
) -> Deferred[tuple[Importance, ...]]:
    if len(features) < 2 or found.n_folds < 2:
        return Deferred(tuple)
    grid, (degree, eta) = found.grid, found.winner
    terms = grid.problem.basis.terms.up_to(grid.degrees[degree])
    return Deferred(partial(_importance, grid.problem, rows, terms, grid.etas[eta], features))


def _importance(
    problem: Problem, rows: Rows | None, terms: Terms, eta: float, features: tuple[Feature, ...]
) -> tuple[Importance, ...]:
    owner = owners(features)
    drops = [terms.powers @ [own is feature for own in owner] > 0 for feature in features]
    with _blas_for(len(terms)):
        errors = held_out_without(problem, rows, terms, eta, drops)
    full, *without = (np.sqrt(errors) * problem.y_half).tolist()
    ranked = [
        Importance(feature.name, rmse, rmse - full)
        for feature, rmse in zip(features, without, strict=True)
        if np.isfinite(rmse - full)
    ]
    return tuple(sorted(ranked, key=lambda entry: -entry.rise))


def _blas_for(n_terms: int) -> AbstractContextManager[None]:
    """Small problems start no BLAS threads to speak of, and are spared loading SciPy."""
    return single_blas() if n_terms > _THREADLESS_TERMS else nullcontext()
