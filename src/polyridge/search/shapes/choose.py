"""Choose a shaped curve, and solve for it."""

from dataclasses import replace

import numpy as np

from ...errors import DataError
from ...model.scores import DegreeScore, finite, score_of
from ...sums.training_data import TrainingData
from ...validation.scores import HeldOut, held_out_score, score_on_sample
from ..choice import Choice, polynomial_fit
from ..heavy_rows import with_capped_weights
from ..nesting import Nested, nested_score
from ..task import Task
from .candidate import Candidate
from .demands import Demands
from .least_squares import fit_least_squares
from .remarks import direction_remarks, tolerance_remarks
from .solution import Refit
from .tolerance import fit_to_tolerance


def choose_shape(task: Task) -> Choice:
    """An outer fold meets a tolerance as nearly as it can, and drops points that it cannot meet."""
    demands = Demands.of(task)
    fit = _by_least_squares if task.settings.tolerance is None else _to_tolerance
    try:
        return fit(task, demands)
    except DataError:
        if not task.settings.inner:
            raise
    settings = replace(task.settings, intercept=True, max_terms=None, etas=None)
    points = demands.points.within(np.inf, np.inf)
    return _by_least_squares(task, replace(demands, settings=settings, points=points, direction=0))


def _to_tolerance(task: Task, demands: Demands) -> Choice:
    """No held-out error takes part in this choice, so the nested score is the only one."""
    data, settings = task.polynomial, task.settings
    found = fit_to_tolerance(data, demands)
    if not np.isfinite(found.best.share):
        raise demands.impossible()
    if not settings.inner:
        found.check()
    solution = Refit(found.best.curves, data, demands).within_tolerance(found)
    degree = max(found.best.curves.degrees)
    choice = Choice(task, polynomial_fit(task, solution), degree, 0.0, "smooth", 1, None)
    choice = replace(choice, solution=solution)
    if settings.inner:
        return choice
    wanted = settings.nested or settings.forward
    nested = nested_score(choose_shape, task, choice) if wanted else Nested()
    train = score_on_sample(data, solution.curve(data.sample.x))
    largest = finite(np.abs(solution.power_coef).max())
    return replace(
        choice,
        n_folds=nested.n_folds or 1,
        cv=nested.held_out,
        nested=nested.held_out,
        by_degree=(DegreeScore(degree, 0.0, train, nested.score_of_all, None, largest),),
        notes=tuple(tolerance_remarks(found, data, nested.held_out)),
    )


def _by_least_squares(task: Task, demands: Demands) -> Choice:
    final = task.polynomial
    data = with_capped_weights(final) or final
    # η is relative to the total weight, and it is the ridge that must stay the same.
    settings, heavier = demands.settings, final.total_weight / data.total_weight
    if settings.etas is not None:
        settings = replace(settings, etas=tuple(eta * heavier for eta in settings.etas))
    demands = replace(demands, settings=settings)
    found = fit_least_squares(data, demands)
    winner, eta = found.winner, found.winner.eta / heavier
    solution = Refit(winner.curves, final, demands).least_squares(eta)
    cv = _held_out(winner, data)
    by_degree = () if settings.inner else (_scores(own, data, heavier) for own in found.by_degree)
    return Choice(
        *(task, polynomial_fit(task, solution), winner.degree, eta, "smooth", found.n_folds, cv),
        solution=solution,
        heavier=heavier,
        by_degree=tuple(by_degree),
        notes=tuple(direction_remarks(winner, data, demands)),
    )


def _held_out(candidate: Candidate, data: TrainingData) -> HeldOut | None:
    if not np.isfinite(candidate.cv):
        return None
    # A long table's error is that of all its rows, and not only of its sample.
    error = None if data.held is not None else float(candidate.cv / data.domain.half[-1]) ** 2
    return HeldOut(candidate.held_out, error)


def _scores(candidate: Candidate, data: TrainingData, heavier: float) -> DegreeScore:
    train = score_on_sample(data, candidate.curve(data.sample.x))
    if data.held is None and data.target_transform is None and (spread := data.target_spread[1]):
        train = score_of(candidate.train, 1 - (candidate.train / spread) ** 2)
    cv = held_out_score(data, _held_out(candidate, data))
    with np.errstate(all="ignore"):
        raw = [p.cheb_coef @ p.basis.in_powers(p.cheb_coef) for p in candidate.curve.pieces]
    largest = finite(np.abs(np.concatenate(raw)).max())
    return DegreeScore(candidate.degree, candidate.eta / heavier, train, cv, None, largest)
