"""Put the search's candidates and scores into the target's own units."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...model.exploration import Exploration, Scores
from ...model.fit_result import PlainCoefficients
from ...model.scores import DegreeScore, Score, finite
from ...model.uncertainty import Uncertainty
from ...search.by_degree import defaults
from ...search.by_degree.choose import choose_degree
from ...search.by_degree.degree_search import DegreeSearch
from ...search.choice import Choice
from ...search.task import Task
from ...solvers.ridge_path import Fits
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.deferred import Deferred
from ...support.threads import single_blas
from ...validation.scores import score_on_sample, scores_on_sample


def target_spread(choice: Choice) -> tuple[float, float]:
    """The target's mean and standard deviation: to the last digit, where the sums have them."""
    problem, data = choice.problem, choice.task.data
    if problem is None or not data.sums_give_scores:
        return data.target_spread
    return problem.y_mean, max(float(problem.y_variance), 0) ** 0.5 * problem.y_half


def training_score(choice: Choice) -> Score:
    fit, data = choice.fit, choice.task.data
    if choice.train is not None:
        return choice.train
    if data.sums_give_scores and choice.solution is not None:
        return Score(fit.rmse, finite(choice.solution.r2))
    if data.sums_give_scores and data.held is None and (deviation := data.target_spread[1]):
        return Score(fit.rmse, 1 - (fit.rmse / deviation) ** 2)
    found = score_on_sample(data, choice.predictor.fitted(data.sample.x))
    return found or Score(np.finfo(float).max, None)


@np.errstate(over="ignore", invalid="ignore")
def plain_coefficients(choice: Choice, noise: Uncertainty | None) -> PlainCoefficients | None:
    if (solution := choice.solution) is None:
        return None
    powers = np.vstack([piece.basis.terms.powers for piece in solution.curve.pieces])
    scale = None if noise is None else noise.sigma / choice.task.data.n_rows**0.5
    errors = None if scale is None else solution.spreads * scale
    return PlainCoefficients(powers, solution.power_coef, errors)


def deferred_by_degree(
    choice: Choice, explored: Exploration | None
) -> Deferred[tuple[DegreeScore, ...]]:
    """The plain search's table. If the procedure had no use for that search, it runs on demand."""
    if choice.by_degree or explored is not None:
        return Deferred(partial(tuple, choice.by_degree or by_degree(explored)))
    task = choice.task
    settings = replace(task.settings.in_fold(), penalty="smooth", etas=None)
    rows = task.data.of_rows(task.data.thinned_sample())
    return Deferred(partial(_searched_by_degree, replace(task.on(rows), settings=settings)))


def _searched_by_degree(task: Task) -> tuple[DegreeScore, ...]:
    if task.shape.count(1) > defaults.TERM_BUDGET:
        return ()
    with single_blas():
        return by_degree(explore(choose_degree(task)))


def explore(choice: Choice) -> Exploration | None:
    search, solution = choice.search, choice.solution
    if search is None or solution is None:
        return None
    data = choice.task.polynomial
    grid, (degree, eta) = search.grid, search.winner
    fits, (train, cv) = list(grid.fits), _scores(search, data)
    # Too few rows to choose among the given values of η are fitted with the least.
    etas = np.array(choice.etas or grid.etas / choice.heavier)[: len(grid.etas)]
    if choice.problem is not None:
        # The winner is known more exactly than the other candidates.
        fits[degree] = Fits(fits[degree].cheb_coef.copy(), fits[degree].power_coef.copy())
        fits[degree].cheb_coef[eta] = solution.series.cheb_coef
        fits[degree].power_coef[eta] = solution.power_coef
        score = training_score(choice)
        train.rmse[degree, eta], train.r2[degree, eta] = score.rmse, score.r2
        if choice.cv is None:
            cv.rmse[degree, eta] = np.nan
    return Exploration(
        degrees=grid.degrees,
        etas=etas,
        basis=grid.problem.basis,
        cheb_coef=[fit.cheb_coef[:-1] for fit in fits],
        power_coef=[fit.power_coef[:-1] for fit in fits],
        unpenalized=[fit.cheb_coef[-1] for fit in fits],
        freedom=grid.freedom,
        train=train,
        cv=cv,
        best_etas=defaults.best_etas(search.merit),
        winner=search.winner,
        trace=choice.trace,
    )


def by_degree(explored: Exploration | None) -> tuple[DegreeScore, ...]:
    if explored is None:
        return ()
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


def _scores(search: DegreeSearch, data: TrainingData) -> tuple[Scores, Scores]:
    """Each candidate's training and held-out scores."""
    grid, validation = search.grid, search.validation
    if not data.sums_give_scores:
        # The sums know only the transformed errors, so these come from the rows.
        places, etas = range(len(grid.degrees)), np.arange(len(grid.etas))
        fitted = (scores_on_sample(data, _fitted(search, data, at)) for at in places)
        held_out = (scores_on_sample(data, validation.predictions(at, etas)) for at in places)
        train, cv = (np.array(list(each)).swapaxes(0, 1) for each in (fitted, held_out))
        return Scores(*train), Scores(*np.where(np.isnan(validation.errors), np.nan, cv))
    problem = grid.problem
    scale = float(problem.y_variance), problem.y_half
    # What is left of an exact fit is rounding.
    errors = np.where(grid.train < 2.0**-problem.grams.bits, 0.0, grid.train)
    if grid.degrees[0] == 0 and problem.settings.intercept:
        errors[0] = scale[0]  # The mean's R² is 0, and not a rounding away from it.
    return Scores.of(errors, *scale), Scores.of(validation.errors, *scale)


@np.errstate(over="ignore", invalid="ignore")
def _fitted(search: DegreeSearch, data: TrainingData, degree: int) -> Floats:
    coef, blocks = search.grid.fits[degree].cheb_coef[:-1], search.grid.basis(degree).blocks
    return np.hstack([coef @ values for _, values in blocks(data.sample.x)])
