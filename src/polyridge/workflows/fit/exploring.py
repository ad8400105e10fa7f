"""Put the search's candidates and scores into the target's own units."""

import numpy as np

from ...model.exploration import Exploration, Scores
from ...model.scores import DegreeScore, Score, finite, score_on_sample, scores_on_sample
from ...search.by_degree import defaults
from ...search.by_degree.degree_search import DegreeSearch
from ...search.choice import Choice
from ...solvers.ridge_path import Fits
from ...sums.training_data import TrainingData
from ...support.arrays import Floats


def target_spread(choice: Choice, data: TrainingData) -> tuple[float, float]:
    """The target's mean and standard deviation: to the last digit, where the sums have them."""
    problem = choice.problem
    if problem is None or data.target_transform is not None:
        return data.target_spread
    return problem.y_mean, max(float(problem.y_variance), 0) ** 0.5 * problem.y_half


def training_score(choice: Choice, data: TrainingData) -> Score:
    solution = choice.solution
    if data.target_transform is None:
        return Score(solution.rmse, finite(solution.r2))
    return score_on_sample(data, solution.curve(data.sample.x)) or Score(np.finfo(float).max, None)


def explore(choice: Choice, data: TrainingData) -> Exploration | None:
    if choice.search is None:
        return None
    search, solution = choice.search, choice.solution
    grid, (degree, eta) = search.grid, search.winner
    fits, (train, cv) = list(grid.fits), _scores(search, data)
    etas = np.array(choice.etas or grid.etas / choice.heavier)
    if choice.problem is not None:
        # The winner is known more exactly than the other candidates.
        fits[degree] = Fits(fits[degree].cheb_coef.copy(), fits[degree].power_coef.copy())
        fits[degree].cheb_coef[eta] = solution.series.cheb_coef
        fits[degree].power_coef[eta] = solution.power_coef
        score = training_score(choice, data)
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
    if data.target_transform is not None:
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
